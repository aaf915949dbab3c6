"""Checkpoints on signals, and jobs that share a folder."""

import os
import re
import shutil
import signal
import subprocess
import time

import h5py
import pytest
from harness import mdrun_command
from test_restart import SYSTEM, VERSION_1, assert_same_state

WAIT = "echo none\nprint ready file ready\nlabel wait\njump SELF wait\n"


def signal_job(folder, script, sent, ranks=1, options=()):
    """Signals one rank alone, once the script has made the file `ready`. Gives the exit status."""
    (folder / "test.in").write_text(script)
    command = mdrun_command(ranks)
    at = len(command) - len(mdrun_command())
    command[at:at] = ["sh", "-c", 'echo $$ > pid.${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-0}}; exec "$@"', "sh"]
    command += [*options, "-screen", "none", "test.in"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL) as job:
        try:
            deadline = time.monotonic() + 60
            while not (folder / "ready").exists():
                assert job.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)
            os.kill(int((folder / f"pid.{ranks - 1}").read_text()), sent)
            return job.wait(60)
        finally:
            job.terminate()


def interrupt(folder, script, sent, ranks=1):
    """Gives the exit status, and the step and name of the checkpoint."""
    status = signal_job(folder, script, sent, ranks)
    log = (folder / "log.lammps").read_text()
    step, name = re.search(rf"Stopped by {sent.name} at step (\d+)\. Checkpoint: (\S+)", log).groups()
    assert h5py.File(folder / name)["step"][0] == int(step)
    assert not (folder / "finished").exists()
    return status, int(step), name


@pytest.mark.parametrize(
    ("sent", "ranks", "status"), [(signal.SIGUSR1, 3, 0), (signal.SIGTERM, 1, 143), (signal.SIGINT, 1, 130)]
)
def test_a_signal_leaves_a_checkpoint_that_continues_exactly(mdrun, tmp_path, sent, ranks, status):
    fixes = "fix move all nve\nfix heat all langevin 1 1 0.5 48279\n"
    ready = "variable once equal (step<1)*1+(step>=1)*2000000000\nrestart v_once ready never\n"
    script = f"{SYSTEM}{fixes}{ready}run 1000000000\nwrite_restart finished"
    got, step, name = interrupt(tmp_path, script, sent, ranks)
    assert got == status
    assert_same_state(tmp_path / name, tmp_path / "never")  # the next name of the restart command
    rest = f"run {step + 1000} upto\nwrite_restart"  # long, as the first job was, so that it chooses its skin too
    again = f"{SYSTEM}{fixes}{ready}restart {step} periodic\n{rest} whole\n"
    mdrun(f"{again}clear\nread_restart {name}\n{fixes}restart {step} periodic\n{rest} continued", ranks=ranks)
    assert_same_state(tmp_path / "whole", tmp_path / "continued")


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGUSR1, 0), (signal.SIGTERM, 143)])
def test_a_signal_between_runs_leaves_a_checkpoint(tmp_path, sent, status):
    script = f"{SYSTEM}run 3\necho none\nwrite_restart ready\nlabel wait\njump SELF wait\nwrite_restart finished"
    assert interrupt(tmp_path, script, sent)[:2] == (status, 3)


@pytest.mark.parametrize(("sent", "ranks"), [(signal.SIGTERM, 1), (signal.SIGINT, 3)])
def test_a_signal_ends_an_endless_set_up(tmp_path, sent, ranks):
    endless = "create_atoms 1 random 1000 1 NULL overlap 3 maxtry 2000000000"
    script = f"{SYSTEM}run 3\nclear{SYSTEM}write_data kept\nwrite_restart ready\n{endless}"
    assert signal_job(tmp_path, script, sent, ranks) == 128 + sent
    assert "write_restart ready" in (tmp_path / "log.lammps").read_text()
    assert (tmp_path / "kept").read_text().splitlines()[-1].startswith("256 ")
    assert not list(tmp_path.glob("checkpoint*"))


def test_a_signal_ends_a_rerun(tmp_path):
    """Its frames are many and slow, and it makes the file `ready` on the second."""
    script = f"{SYSTEM}group one id 1\ndump d one atom 1 frames\nrun 2000\nundump d\npair_coeff * * 1 1 30\n"
    script += "variable second equal (step<1)*1+(step>=1)*1e9\nrestart v_second ready never\nreset_timestep 0\n"
    status, step, _ = interrupt(tmp_path, f"{script}rerun frames dump x y z\nwrite_restart finished", signal.SIGTERM)
    assert status == 143 and step < 2000


def stop(folder, script, *options, ranks=1):
    """Sends SIGUSR1 once the script is through. Gives the log."""
    (folder / "ready").unlink(missing_ok=True)
    assert signal_job(folder, f"{script}\n{WAIT}", signal.SIGUSR1, ranks, options) == 0
    return (folder / "log.lammps").read_text()


def steps_of(folder):
    return {
        path.name: h5py.File(path)["step"][0] for path in folder.rglob("*") if path.is_file() and h5py.is_hdf5(path)
    }


def test_jobs_that_stop_together_keep_their_checkpoints(mdrun, tmp_path):
    script = f"{SYSTEM}mass 1 $m\nrun 3\n" + WAIT.replace("file ready", "file ready.$m")
    (tmp_path / "array.in").write_text(script)
    command = [*mdrun_command(), "-screen", "none", "-log", "none", "-in", "array.in", "-var", "m"]
    jobs = [subprocess.Popen([*command, mass], cwd=tmp_path) for mass in "123"]
    try:
        deadline = time.monotonic() + 60
        while len(list(tmp_path.glob("ready.*"))) < 3:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        for job in jobs:
            job.send_signal(signal.SIGUSR1)
        assert [job.wait(60) for job in jobs] == [0, 0, 0]
    finally:
        for job in jobs:
            job.kill()
    files = list(tmp_path.glob("checkpoint*"))
    assert sorted(h5py.File(path)["masses"][0] for path in files) == [1, 2, 3]
    assert "matches files of different jobs" in mdrun("read_restart checkpoint.*.restart").out


def test_a_name_that_is_locked_or_holds_anything_else_is_left(tmp_path):
    (tmp_path / "checkpoint.3.restart").write_text("notes")
    (tmp_path / "checkpoint.3.restart.2.lock").mkdir()
    log = stop(tmp_path, f"{SYSTEM}run 3", ranks=2)
    assert "Checkpoint: checkpoint.3.restart.3\n" in log and "WARNING: checkpoint.3.restart belongs to another" in log
    assert steps_of(tmp_path) == {"checkpoint.3.restart.3": 3}
    assert (tmp_path / "checkpoint.3.restart").read_text() == "notes"


def test_a_job_replaces_its_own_file(tmp_path):
    stop(tmp_path, f"{SYSTEM}run 3\nwrite_restart checkpoint.*.restart\nmass 1 7")
    assert steps_of(tmp_path) == {"checkpoint.3.restart": 3}
    assert h5py.File(tmp_path / "checkpoint.3.restart")["masses"][0] == 7


def test_a_chain_may_use_one_name_but_its_branch_may_not(tmp_path):
    stop(tmp_path, f"{SYSTEM}run 3", "--checkpoint", "state")
    shutil.copy(tmp_path / "state", tmp_path / "first")
    stop(tmp_path, "read_restart state\nrun 4", "--checkpoint", "state")
    stop(tmp_path, "read_restart first\nrun 5", "--checkpoint", "state")
    assert steps_of(tmp_path) == {"first": 3, "state": 7, "state.2": 8}


def test_a_given_name_counts_from_the_first_folder(tmp_path):
    script = f"shell mkdir work\nshell cd work\nclear{SYSTEM}run 3\nprint ready file ../ready"
    stop(tmp_path, script, "--checkpoint", "job_*.h5")
    assert (tmp_path / "job_3.h5").exists() and steps_of(tmp_path) == {"job_3.h5": 3}


@pytest.mark.parametrize(("name", "cause"), [("absent/c.*", "No such file"), (".", "not the name of a file")])
def test_a_bad_name_is_found_before_the_run(mdrun, name, cause):
    run = mdrun(f"{SYSTEM}run 1", "--checkpoint", name, ranks=2, error=f"--checkpoint: .*{cause}")
    assert not run.tables


def test_the_names_of_the_restart_command_get_a_copy(tmp_path):
    log = stop(tmp_path, f"{SYSTEM}restart 4 melt.*.h5\nrestart 3 a b\nrun 10")
    expected = {"melt.4.h5": 4, "melt.8.h5": 8, "melt.10.h5": 10, "a": 9, "b": 10, "checkpoint.10.restart": 10}
    assert steps_of(tmp_path) == expected and "Also written as melt.10.h5\n" in log


def test_a_chain_of_jobs_gets_no_warning(mdrun, tmp_path):
    """It starts from a file of version 1, and one of its jobs is stopped before it takes a step."""
    for step in 10, 20:
        shutil.copy(VERSION_1, tmp_path / f"melt.{step}")
    job = "read_restart melt.*\nfix move all nvt temp 1 1 0.5\nrestart 4 melt\n"
    logs = [stop(tmp_path, job + run) for run in ("run 5", "run 5", "", "run 5")]
    assert not any("different jobs" in log for log in logs)
    run = mdrun('read_restart melt.*\nprint "RESULT $(step)"\nclear\nread_restart checkpoint.*.restart', ranks=2)
    assert run.results == [[35]] and "WARNING" not in run.out


@pytest.mark.parametrize("second", [SYSTEM, "read_restart melt.2\n"], ids=["unrelated", "branch"])
def test_a_wildcard_over_two_jobs_warns(mdrun, second):
    mdrun(f"{SYSTEM}restart 2 melt\nrun 6")
    mdrun(f"{second}restart 5 melt\nrun 5 upto")
    assert re.search(r"WARNING.*different jobs.* reads melt\.6.* melt\.5", mdrun("read_restart melt.*", ranks=2).out)


def test_state_that_no_fix_has_taken_yet_is_not_lost(tmp_path):
    shutil.copy(VERSION_1, tmp_path / "start")
    assert "at step 20. Checkpoint: start\n" in stop(tmp_path, "read_restart start")
    assert steps_of(tmp_path) == {"start": 20}
