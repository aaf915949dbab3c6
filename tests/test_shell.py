"""The shell command. Expected files and values are what LAMMPS 22 Jul 2025 leaves."""

import os
import re
import tempfile
from pathlib import Path

import pytest
from test_script import CRYSTAL


def files(folder):
    found = (path for path in folder.rglob("*") if path.name not in ("test.in", "log.lammps"))
    return {str(path.relative_to(folder)): path.read_text().strip() if path.is_file() else None for path in found}


@pytest.mark.parametrize("ranks", [1, 2])
def test_acts_on_files_once(mdrun, tmp_path, ranks):
    script = "".join(f"print {name} file {name}\n" for name in ["a", "b", "c.x", "d.x", "e", "f", "g"])
    script += """shell mkdir one/two empty gone
        shell mv a one/z
        shell mv b one/two
        shell mv *.x one
        shell mv e f
        shell rm -f g none
        shell rmdir gone
        shell mv one/two three"""
    run = mdrun(script, ranks=ranks)
    left = {"one/z": "a", "three/b": "b", "one/c.x": "c.x", "one/d.x": "d.x", "f": "e"}
    assert files(tmp_path) == {"one": None, "three": None, "empty": None, **left}
    assert "WARNING" not in run.out


def test_a_failure_is_one_warning_and_loses_nothing(mdrun, tmp_path):
    actions = [
        "cd none",
        "rm none",
        "rm full",
        "rm *",
        "rmdir full",
        "mv none",
        "mv full/a",
        "mkdir full/a",
        "putenv =1",
    ]
    script = "shell mkdir full\nprint a file full/a\n"
    script += "".join(f"shell {action}{' none/b' * action.startswith('mv')}\n" for action in actions)
    assert re.findall("WARNING: shell (.*) has failed", mdrun(script, ranks=2).out) == actions
    assert files(tmp_path) == {"full": None, "full/a": "a"}


def test_moves_a_file_to_another_file_system(mdrun, tmp_path):
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second file system")
    (tmp_path / "a").write_text("text")
    (tmp_path / "a").chmod(0o640)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        mdrun(f"shell mv a {other}")
        assert (files(tmp_path), files(Path(other))) == ({}, {"a": "text"})
        assert (Path(other) / "a").stat().st_mode & 0o777 == 0o640


def test_putenv_reaches_variables_and_programs(mdrun, tmp_path):
    script = """variable a getenv MDRUN_A
        variable b getenv MDRUN_B
        print "RESULT <$a>"
        shell putenv MDRUN_A=1=2 MDRUN_B=3
        print "RESULT <$a> <$b>"
        shell putenv MDRUN_B
        print "RESULT <$b>"
        shell 'echo $MDRUN_A' >> said"""
    assert mdrun(script, "--allow-shell", ranks=2).results == [["<>"], ["<1=2>", "<3>"], ["<>"]]
    assert files(tmp_path) == {"said": "1=2"}


def test_a_program_needs_the_option(mdrun, tmp_path):
    run = mdrun(CRYSTAL + "run 10\nshell echo > made", error="'echo' is not supported without --allow-shell")
    assert not run.tables and not files(tmp_path)
    mdrun(CRYSTAL + "if '$(atoms) > 0' then 'shell echo > made'", error="--allow-shell")
    assert not files(tmp_path)


def test_a_program_that_fails_is_a_warning(mdrun):
    assert "WARNING: shell exit 3 has ended with the status 3" in mdrun("shell exit 3", "--allow-shell").out


def test_a_program_finds_open_files_whole(mdrun, tmp_path):
    script = """dump d all atom 1 a.dump
        dump z all atom 1 a.gz
        fix p all print 1 "$(step)" file a.print screen no
        fix t all ave/time 1 1 1 c_thermo_temp file a.time
        run 20
        shell mkdir copies
        shell cp a.* log.lammps copies"""
    mdrun(CRYSTAL + script, "--allow-shell")
    for name in "a.dump", "a.gz", "a.print", "a.time":
        assert (tmp_path / "copies" / name).read_bytes() == (tmp_path / name).read_bytes() != b""
    assert (tmp_path / "copies/log.lammps").read_text().endswith("log.lammps copies\n")


@pytest.mark.parametrize("words", ["", "cd", "cd a b", "mv a", "mv a b c", "rm", "rmdir", "mkdir", "putenv"])
def test_the_wrong_number_of_words(mdrun, words):
    mdrun(f"shell {words}", error="is missing|takes")
