"""Transports, balancing and failures on several ranks. tests/cases/ranks/ compares rank counts with LAMMPS."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from cases import CASES
from harness import DEVICE, mdrun_command
from mock_gpu import run_on_mock
from test_cases import THERMO_TOLERANCE, assert_table

DROP = (CASES / "ranks" / "flying_drop.in").read_text().replace("%.12g", "%.17g")
MELT = (CASES / "ranks" / "agree.in").read_text()
SLAB = """
processors 1 1 *
lattice fcc 0.8442
region box block 0 4 0 4 0 24
region slab block 0 4 0 4 0 7.9
create_box 1 box
create_atoms 1 region slab
mass 1 1.0
velocity all create 1.0 1
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
run 5 # off the lattice planes
"""


def channels(run):
    line = re.search(r"Halo transport for pairs of ranks: (.*)", run.out)[1]
    return {kind: int(count) for count, kind in re.findall(r"(\d+) (\w+)", line) if count != "0"}


def assert_as_lammps(run, case):
    (expected,) = json.loads((CASES / "ranks" / f"{case}.json").read_text())["tables"]
    assert_table(run.tables[-1], expected, THERMO_TOLERANCE["double"])


def mpi_is_cuda_aware():
    info = subprocess.run(["ompi_info", "--parsable", "--all"], capture_output=True, text=True, check=True).stdout
    return "mpi_built_with_cuda_support:value:true" in info


@pytest.mark.parametrize("transport", ["ipc", "direct"])
def test_transports_give_the_same_bits(mdrun, transport):
    if transport == "direct" and DEVICE == "gpu" and not mpi_is_cuda_aware():
        mdrun(DROP, "--transport", transport, ranks=2, error="not CUDA-aware")
        return
    tables = []
    for kind in ("staged", transport):
        run = mdrun(DROP, "--transport", kind, ranks=4, precision="mixed")
        assert channels(run) == {kind: 6}
        tables.append(run.tables)
    assert tables[0] == tables[1]


def test_channels_outlive_clear(mdrun):
    run = mdrun(f"{MELT}\nclear\nprocessors * 1 1\n{DROP}\nclear\n{MELT}", ranks=4)
    assert channels(run) == {"ipc": 6}
    assert_as_lammps(run, "agree")


@pytest.mark.parametrize("card", "86", ids=["out of reach", "wrong data"])
def test_a_card_without_working_ipc_stages(tmp_path, monkeypatch, card):
    monkeypatch.setenv("MOCK_MPI", "Open MPI v5.0.11")
    (tmp_path / "test.in").write_text(MELT)
    run = run_on_mock(tmp_path, ["0", card, "1"], "--precision", "double", "test.in")
    assert channels(run) == {"ipc": 1, "staged": 2}
    assert_as_lammps(run, "agree")
    forced = run_on_mock(tmp_path, ["0", card], "--transport", "ipc", "test.in")
    assert forced.status == 1
    assert len(forced.errors) == 1 and "cannot reach each other's device memory" in forced.errors[0]


@pytest.mark.parametrize(
    ("library", "option", "kind"),
    [
        ("Open MPI v4.1.6", "auto", "staged"),
        ("Open MPI v4.1.6", "direct", "direct"),
        ("Open MPI v5.0.11", "auto", "direct"),
    ],
)
def test_between_nodes_only_confirmed_cuda_support_is_trusted(tmp_path, monkeypatch, library, option, kind):
    monkeypatch.setenv("MOCK_MPI", library)
    monkeypatch.setenv("MOCK_NODES", "1")
    (tmp_path / "test.in").write_text(MELT)
    assert channels(run_on_mock(tmp_path, ["0", "1"], "--transport", option, "test.in")) == {kind: 1}


@pytest.mark.parametrize("axis", "xz")
def test_a_very_thin_sub_domain(mdrun, axis):
    grid = "3 1 1" if axis == "x" else "1 1 3"
    cuts = f"balance 0.5 {axis} 0.4999999999 0.5000000001\nrun"
    assert_as_lammps(mdrun(f"processors {grid}\n" + MELT.replace("run", cuts), ranks=3), "agree")


def test_balance_spreads_a_slab(mdrun):
    run = mdrun(SLAB + "balance 1.1 shift z 10 1.0\nrun 0", ranks=4)
    before, after = map(float, re.search(r"imbalance factor += (.*)", run.log)[1].split())
    assert before > 2.8 and after < 1.02
    assert f"{128 * after:11g} max" in run.log.rpartition("Nlocal:")[2].splitlines()[0]


def test_balance_leaves_a_load_below_the_threshold(mdrun):
    assert "z cuts: 0 0.25 0.5 0.75 1\n" in mdrun(SLAB + "balance 3.5 shift z 10 1.0", ranks=4).log


def test_fix_balance_follows_a_moving_slab(mdrun):
    script = "velocity all set 0 0 30 sum yes units box\nfix b all balance 20 1.02 shift z 10 1.0\n"
    run = mdrun(SLAB + script + "thermo_style custom step f_b f_b[1] f_b[3]\nthermo 20\nrun 100", ranks=4)
    assert min(run.column("f_b[3]")) > 1.3
    assert max(run.column("f_b")) < 1.02
    assert run.column("f_b[1]") == pytest.approx([128 * factor for factor in run.column("f_b")])


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("balance 1.1 z 0.3 0.6", "has 1 cuts along z, not 2"),
        ("balance 1.1 z 1.5", "must rise"),
        ("balance 1.1 shift zz 10 1.1", "different letters"),
        ("fix 2 all balance 10 1.1 shift z 10 1.1 out cuts.txt", "out"),
    ],
)
def test_bad_balance(mdrun, command, error):
    mdrun(SLAB + command, ranks=2, error=error)


def test_an_error_on_one_rank_ends_the_job(mdrun):
    script = "create_atoms 1 single 2 2 20\ngroup lone id 513\nvelocity lone set 0 0 1e7\nrun 1000000000"
    mdrun(SLAB + script, ranks=4, error=r"atom 513: lost atom")


def test_a_failure_in_the_middle_of_an_exchange_ends_the_job(tmp_path):
    (tmp_path / "test.in").write_text(MELT)
    run = run_on_mock(tmp_path, ["0", "7", "1"], "test.in")
    assert (run.status, run.errors) == (1, ["ERROR: The mock card has failed"])


def test_a_killed_rank_ends_the_job(tmp_path):
    (tmp_path / "test.in").write_text(SLAB + 'run 1\nprint "RUNNING"\nthermo 10\nrun 1000000000\n')
    command = [*map(str, mdrun_command(ranks=3)), "test.in"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as job:
        try:
            assert "RUNNING\n" in job.stdout
            pid = job.pid
            while children := Path(f"/proc/{pid}/task/{pid}/children").read_text().split():  # MPICH has a proxy between
                pid = int(children[-1])
            os.kill(pid, signal.SIGKILL)
            job.communicate(timeout=30)
        finally:
            job.terminate()
    assert job.returncode != 0
