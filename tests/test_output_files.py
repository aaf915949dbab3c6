"""What all output files share: replacing an old file, two writers of one name, and names for standard output."""

import json
import os
import stat
import subprocess

import pytest
from harness import execute, mdrun_command
from test_summary import CRYSTAL

BOTH = CRYSTAL + "write_data a.data\nwrite_restart a.restart\n"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_replaced_file_keeps_its_mode_and_group(mdrun, tmp_path):
    files = {tmp_path / "a.data": 0o600, tmp_path / "a.restart": 0o664}
    group = 4321 if os.geteuid() == 0 else max(os.getegid(), *os.getgroups())
    for path, wanted in files.items():
        path.touch()
        os.chown(path, -1, group)
        path.chmod(wanted)
    mdrun(BOTH + "write_data new.data")
    assert {path: mode(path) for path in files} == files
    assert all(path.stat().st_gid == group and path.stat().st_size for path in files)
    assert mode(tmp_path / "new.data") == mode(tmp_path / "test.in")


def test_links_lead_to_files_that_are_not_there_yet(mdrun, tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "a.data").symlink_to("scratch/link")
    (tmp_path / "scratch" / "link").symlink_to("data")
    (tmp_path / "a.restart").symlink_to(tmp_path / "scratch" / "restart")
    mdrun(BOTH + f"write_data {'x' * 255}")
    assert sorted(path.name for path in (tmp_path / "scratch").iterdir()) == ["data", "link", "restart"]
    assert (tmp_path / "a.data").is_symlink() and (tmp_path / "a.restart").is_symlink()
    assert (tmp_path / "scratch" / "data").read_text() == (tmp_path / ("x" * 255)).read_text()


def test_two_jobs_write_one_name(mdrun, tmp_path):
    loop = "variable i loop 30\nlabel again\nwrite_restart same\nwrite_data same.data\nnext i\njump SELF again"
    (tmp_path / "twice.in").write_text(CRYSTAL + loop)
    command = [*mdrun_command(), "-screen", "none", "-log", "none", "twice.in"]
    jobs = [subprocess.Popen(command, cwd=tmp_path) for _ in range(2)]
    assert [job.wait(60) for job in jobs] == [0, 0]
    assert not list(tmp_path.glob("*.partial"))
    count = 'print "RESULT $(atoms)"\n'
    assert mdrun(f"read_restart same\n{count}clear\nread_data same.data nocoeff\n{count}").results == [[500], [500]]


def redirected(folder, script, redirection, *options):
    (folder / "test.in").write_text(f"{CRYSTAL}print BEFORE\n{script}\nprint AFTER\n")
    run = execute(["sh", "-c", f'"$@" {redirection}', "sh", *mdrun_command(), *options, "test.in"], folder)
    return run, (folder / "job.out").read_text()


@pytest.mark.parametrize(
    ("script", "line"),
    [
        ("write_data /dev/stdout", "500 atoms"),
        ("write_data job.out", "500 atoms"),
        ("print TEXT file /dev/stdout screen no", "TEXT"),
        ("print TEXT append /dev/fd/1 screen no", "TEXT"),
        ("fix p all print 9 TEXT file /dev/stdout screen no\nrun 0", "TEXT"),
        ("fix a all ave/time 1 1 1 c_thermo_temp file /dev/stdout\nrun 0", "0 0"),
        ("pair_write 1 1 5 r 1 2 /dev/stdout LJ", "N 5 R 1 2"),
        ("log /dev/stdout\nprint TEXT", "TEXT"),
    ],
)
def test_output_joins_the_redirected_screen(tmp_path, script, line):
    run, text = redirected(tmp_path, script, "> job.out")
    assert run.status == 0, run.err
    assert [found for found in text.splitlines() if found in ("BEFORE", line, "AFTER")] == ["BEFORE", line, "AFTER"]


@pytest.mark.parametrize(("name", "descriptor"), [("/dev/stderr", 2), ("/dev/fd/7", 7)])
def test_other_inherited_files_are_added_to(tmp_path, name, descriptor):
    (tmp_path / "job.out").write_text("earlier\n")
    run, text = redirected(tmp_path, f"write_data {name}", f"{descriptor}>> job.out")
    assert run.status == 0 and text.startswith("earlier\nLAMMPS data file") and text.endswith("\n500 0 0 0\n")


def test_the_report_follows_the_redirected_screen(tmp_path):
    _, text = redirected(tmp_path, "", "> job.out", "--report", "/dev/stdout")
    screen, report = text.split("{", 1)
    assert "BEFORE\nAFTER\n" in screen and json.loads("{" + report)["script"] == "test.in"


@pytest.mark.parametrize(
    "script", ["write_restart /dev/stdout", "fix a all ave/time 1 1 1 c_thermo_temp file /dev/stdout overwrite"]
)
def test_what_would_destroy_the_screen_output_is_refused(tmp_path, script):
    run, text = redirected(tmp_path, script, "> job.out")
    assert run.status == 1 and "needs a file of its own" in run.errors[0] and text.endswith("BEFORE\n")
