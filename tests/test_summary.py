"""The summary after a run, and --report."""

import json
import os
import re

import pytest
from harness import DEVICE, ROOT, execute, mdrun_command

ATOMS, NEIGHBOURS = 500, 12 + 6 + 24 + 12 + 24  # the fcc shells within 2.8 sigma
CRYSTAL = """
lattice fcc 0.8442
region box block 0 5 0 5 0 5
create_box 1 box
create_atoms 1 box
mass 1 1.0
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
"""
MELT = CRYSTAL + "velocity all create 3.0 87287 loop geom\n"


def report(run):
    return json.loads((run.folder / "report.json").read_text())


def number(run, pattern):
    return float(re.search(pattern.replace("#", r"([-+.e\d]+)"), run.log, re.MULTILINE)[1])


def test_the_standard_melt(tmp_path):
    run = execute([*mdrun_command(), ROOT / "inputs" / "in.lj"], tmp_path)
    last = [run.column(title)[-1] for title in ("Step", "Temp", "E_pair", "Press")]
    assert last == pytest.approx([100, 0.7574531, -5.7585055, 0.20726105], rel=1e-7)
    assert "Neighbor list builds = 5\nDangerous builds not checked\n" in run.log
    assert re.fullmatch(r"Total wall time: 0:\d\d:\d\d", run.log.splitlines()[-1])


@pytest.mark.parametrize("ranks", [1, 2])
def test_counts_of_a_crystal_at_rest(mdrun, ranks):
    run = mdrun(CRYSTAL + "run 10", ranks=ranks)
    assert re.search(rf"^Loop time of \S+ on {ranks} procs for 10 steps with {ATOMS} atoms$", run.log, re.MULTILINE)
    assert number(run, "^Nlocal: +# ave") == ATOMS / ranks
    assert number(run, "^Total . of neighbors = #") == ATOMS * NEIGHBOURS
    assert number(run, "^Ave neighs/atom = #") == NEIGHBOURS
    assert number(run, "^Neighbor list builds = #") == 0
    assert ("Over ranks" in run.log) == (ranks > 1)


@pytest.mark.parametrize(("settings", "builds", "dangerous"), [("delay 0", 15, 0), ("delay 8", 12, 12)])
def test_builds_are_those_of_lammps(mdrun, settings, builds, dangerous):
    run = mdrun(MELT + f"neigh_modify every 1 {settings}\nrun 100")
    assert f"Neighbor list builds = {builds}\nDangerous builds = {dangerous}\n" in run.log


@pytest.mark.parametrize(
    ("units", "label", "per_step"), [("lj", "tau", 0.005), ("real", "ns", 1e-6), ("metal", "ns", 1e-6)]
)
def test_performance_follows_from_the_loop_time(mdrun, units, label, per_step):
    run = mdrun(f"units {units}\n" + CRYSTAL.replace("fcc 0.8442", "fcc 1.6") + "run 20")
    rate = 20 / number(run, "^Loop time of #")
    assert number(run, f"^Performance: # {label}/day") == pytest.approx(rate * per_step * 86400, rel=1e-4, abs=1e-3)
    assert number(run, " # timesteps/s") == pytest.approx(rate, rel=1e-4, abs=1e-3)
    assert number(run, "^# atom-steps/s") == pytest.approx(rate * ATOMS, rel=1e-3)


def test_the_byte_model(mdrun):
    n = 5 if DEVICE == "gpu" else 1  # too large for the persistent kernel, which also counts passes
    atoms, script = ATOMS * n**3, MELT + f"replicate {n} {n} {n}\nneigh_modify every 20 check no\nrun 0\nrun 40 post no"
    run = mdrun(script, "--report", "report.json")
    empty, melt = report(run)["runs"]
    assert (empty["steps"], empty["atom_steps_per_second"]) == (0, 0)
    assert (melt["steps"], melt["atoms"], melt["builds"], melt["dangerous_builds"]) == (40, atoms, 2, None)
    kernels = melt["kernels"]
    assert [kernels[name]["calls"] for name in ("step", "forces", "sort", "list")] == [40, 0, 2, 2]
    list_bytes = kernels["list"]["bytes_written"] / 2
    assert list_bytes >= 2 * melt["over_ranks"]["listed_pairs"]["mean"]
    step = kernels["step"]
    assert step["bytes_written"] == 40 * atoms * 48
    assert step["bytes_read"] == 40 * (atoms * 48 + list_bytes)
    assert step["bytes_per_second"] == pytest.approx((step["bytes_read"] + step["bytes_written"]) / step["seconds"])


@pytest.mark.parametrize("fix", ["nve", "nvt temp 3 3 0.5"])
def test_steps_that_a_rebuild_cancels_are_not_counted(mdrun, fix):
    run = mdrun(MELT + f"unfix 1\nfix 1 all {fix}\nrun 300", "--report", "report.json")
    (melt,) = report(run)["runs"]
    assert melt["builds"] > 20
    assert melt["kernels"]["step"]["calls"] + melt["kernels"]["forces"]["calls"] == 300


@pytest.mark.parametrize("transport", ["ipc", "staged"])
def test_bytes_sent_are_the_ghosts_positions(mdrun, transport):
    script = CRYSTAL + "neigh_modify every 20 check no\nrun 10"
    spread = report(mdrun(script, "--report", "report.json", "--transport", transport, ranks=2))["runs"][0][
        "over_ranks"
    ]
    signals = 10 if transport == "ipc" else 0
    assert spread["bytes_sent"]["mean"] == 10 * 24 * spread["ghosts"]["mean"] + signals > signals
    assert spread["imbalance_seconds"]["min"] == 0
    compute = spread["compute_seconds"]
    assert spread["imbalance_seconds"]["max"] == pytest.approx(compute["max"] - compute["min"])


def test_a_failed_job_leaves_a_whole_report(tmp_path):
    name = 'a "b" \\ %s\té.in'
    (tmp_path / name).write_text(CRYSTAL + "run 1\nrun 'no\\\"number'\n")
    run = execute([*mdrun_command(), "--report", "report.json", name], tmp_path)
    found = report(run)
    assert run.status == 1
    assert (found["script"], len(found["runs"])) == (name, 1)
    assert run.errors == [f"ERROR: {found['error']}"]


def test_bytes_that_are_not_utf8_are_replaced(tmp_path):
    """Latin-1, a surrogate, an overlong form, a number beyond Unicode and a cut character, beside valid ones."""
    name = b"m\xe9l \xed\xa0\x80 \xc0\xaf \xf4\x90\x80\x80 " + "é€😀".encode() + b"\xe2"
    (tmp_path / os.fsdecode(name)).write_bytes(b"run \xff")
    execute([*mdrun_command(), "--report", "report.json", os.fsdecode(name)], tmp_path)
    found = json.loads((tmp_path / "report.json").read_bytes().decode())
    assert found["script"] == name.decode(errors="replace") and "error" in found


def keys(value, prefix=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, prefix)}
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in keys(item, f"{prefix}.{name}")}
    return {prefix}


def test_a_report_has_every_key_of_version_1(mdrun):
    old = json.loads((ROOT / "tests" / "formats" / "report_1.json").read_text())
    new = report(mdrun(CRYSTAL + "run 1", "--report", "report.json"))
    assert new["format"] == old["format"] and keys(old) <= keys(new)


@pytest.mark.parametrize(("path", "error"), [("absent/report.json", "cannot open absent/"), ("/dev/full", "No space")])
def test_a_report_that_cannot_be_written(mdrun, path, error):
    mdrun(CRYSTAL + "run 1", "--report", path, error=error, ranks=2)
