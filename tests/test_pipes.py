"""Scripts that arrive line by line, as ASE's and atomman's do."""

import os
import pty
import re
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest
from harness import execute, mdrun_command

SYSTEM = """lattice fcc 0.8442\nregion b block 0 3 0 3 0 3\ncreate_box 1 b\ncreate_atoms 1 box\nmass 1 1
pair_style lj/cut 2.5\npair_coeff * * 1 1\nfix 1 all nve
"""


class Session:
    def __init__(self, job):
        self.job = job

    def send(self, text):
        self.job.stdin.write(text.encode())

    def until(self, start):
        """The next line that starts so."""
        for line in self.job.stdout:
            if line.startswith(start.encode()):
                return line.decode().strip()
        raise AssertionError(f"the output has ended without {start}")


@contextmanager
def session(folder, ranks=1, stdin=subprocess.PIPE):
    options = ["-echo", "log", "-screen", "none", "-log", "/dev/stdout"]  # ASE's
    command = ["timeout", "--foreground", "60", *map(str, mdrun_command(ranks=ranks)), *options]
    with subprocess.Popen(command, cwd=folder, stdin=stdin, stdout=subprocess.PIPE, bufsize=0) as job:
        try:
            yield Session(job)
        finally:
            job.terminate()


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_line_runs_when_it_arrives(tmp_path, ranks):
    with session(tmp_path, ranks) as pipe:
        pipe.until("LAMMPS (22 Jul 2025)\n")
        pipe.send('variable i loop 2\nlabel again\nprint "RESULT $i"\n')
        assert pipe.until("RESULT") == "RESULT 1"
        pipe.send("next i\njump SELF again\n")
        assert pipe.until("RESULT") == "RESULT 2"
        pipe.send("jump SELF later\nprint RESULT\n")
        for part in ["label later\nprint &\r", '\n"""RES', "ULT a\n", 'b"""\r']:
            time.sleep(0.03)
            pipe.send(part)
        assert (pipe.until("RESULT"), pipe.until("b")) == ("RESULT a", "b")
        pipe.send(f"\n{SYSTEM}dump d all custom 1 a.bin id\nrun 0\nprint DONE\n")
        pipe.until("DONE")
        assert (tmp_path / "a.bin").stat().st_size > 108 * 8
        pipe.send("nonsense")
        pipe.job.stdin.close()
        assert "nonsense" in pipe.until("ERROR")
        assert pipe.until("") == "standard input:23: nonsense"
        assert pipe.job.wait() == 1


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_signal_ends_the_wait_with_a_checkpoint(tmp_path, ranks):
    with session(tmp_path, ranks) as pipe:
        pipe.send(SYSTEM + "run 3\nprint DONE\n")
        pipe.until("DONE")
        process = pipe.job.pid
        while children := execute(["pgrep", "-P", process], tmp_path).out.split():  # down to the last rank
            process = int(children[-1])
        os.kill(process, signal.SIGUSR1)
        assert "at step 3" in pipe.until("Stopped by SIGUSR1")
        assert pipe.job.wait() == 0
    assert len(list(tmp_path.iterdir())) == 1


def test_commands_can_be_typed(tmp_path):
    keyboard, terminal = pty.openpty()
    with session(tmp_path, stdin=terminal) as pipe:
        pipe.until("No script is named")
        os.write(keyboard, b"print RESULT\n")
        pipe.until("RESULT")
        os.write(keyboard, b"\x04")
        assert pipe.job.wait() == 0
    os.close(keyboard)
    os.close(terminal)


def test_a_label_that_never_comes_is_an_error(tmp_path):
    with session(tmp_path) as pipe:
        pipe.send("jump SELF never\n")
        pipe.until("jump")
        pipe.job.stdin.close()
        assert "no label 'never'" in pipe.until("ERROR")


def test_a_whole_script_in_a_pipe_is_checked_ahead(tmp_path):
    run = execute(mdrun_command(), tmp_path, stdin=SYSTEM + "run 1\nkspace_style pppm 1e-4\n")
    assert run.status == 1 and "pppm" in run.errors[0] and not run.tables


def test_a_pipe_may_carry_more_than_a_script_may_hold(tmp_path):
    script = ("#" * 60000 + "\n") * 1200 + 'print "RESULT 1"\njump SELF\n'
    run = execute([*mdrun_command(), "-echo", "none"], tmp_path, stdin=script)
    assert run.results == [[1]] and "Cannot go back" in run.errors[0]


def test_only_the_breakdown_stands_before_the_counts_of_atoms(mdrun):
    """atomman reads all of those lines as one table."""
    table = re.search(r"breakdown:\n(.*)\n\nNlocal:", mdrun(SYSTEM + "run 1", ranks=2).log, re.DOTALL)[1]
    assert {line.count("|") for line in table.splitlines()} == {0, 5} and "\n\n" not in table
