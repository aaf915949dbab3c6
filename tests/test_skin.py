"""A long run may widen its skin. With `--skin script` it rebuilds as LAMMPS does, which tests/cases/ holds it to."""

import re

import numpy as np
import pytest
from test_restart import assert_same_state

LIQUID = """
lattice fcc 0.8442
region box prism 0 6 0 5 0 5 0 0 0
create_box 2 box
create_atoms 1 box
set atom 1*150 type 2
mass * 1
pair_style lj/cut 2.5
pair_coeff * * 1 1
pair_coeff 2 2 0.5 0.9 2.0
velocity all create 2 87287 loop geom
"""
THIN_SKIN = "neighbor 0.1 bin\nthermo_modify format float %.15g\n"
MOTIONS = {
    "nve": "fix move all nve",
    "npt": "fix move all npt temp 1 1 0.5 tri 0 0 0.5",
    "sllod": "fix move all nvt/sllod temp 1 1 0.5\nfix shear all deform 1 xy erate 1.0 remap v",
    "squeezed": "fix move all nve\nfix squeeze all deform 1 x erate -0.1 y erate 0.1 yz erate 0.1 remap none",
    "pulled": "fix move all nve\nfix pull all deform 1 x erate -0.1 z erate 0.2 xz erate 0.3 remap x",
}


def chosen(run):
    return [float(skin) for skin in re.findall(r"^Skin chosen for speed = (\S+)", run.log, re.MULTILINE)]


def builds(run):
    return int(re.findall(r"Neighbor list builds = (\d+)", run.log)[-1])


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("motion", MOTIONS)
def test_no_pair_is_missed(mdrun, motion, ranks):
    """Each frame's energy and coordination are found again with new lists."""
    analyse = """comm_modify cutoff 3.1
        compute near all coord/atom cutoff 3.0
        compute all all reduce sum c_near
        thermo_style custom step pe c_all
        """
    watch = "variable step equal step\nfix stop all halt 1 v_step >= 150 error continue\nthermo 1\n"
    dump = "dump 1 all custom 1 frames id x y z\ndump_modify 1 format float %.17g\n"
    # A fix deform moves the box after the forces, so the frames of those steps are not the ones that had this energy.
    moves = MOTIONS[motion].replace("deform 1", "deform 2")
    run = mdrun(f"{LIQUID}{analyse}{THIN_SKIN}{moves}\n{watch}{dump}run 1000", ranks=ranks)
    assert chosen(run)[0] > 0.1
    odd_steps = run.tables[0][2::2]
    again = mdrun(f"{LIQUID}{analyse}{THIN_SKIN}thermo 1\nrerun frames dump x y z")
    np.testing.assert_allclose(odd_steps, again.tables[0][2::2], rtol=1e-11)


def test_it_rebuilds_less_and_gives_the_same_numbers(mdrun):
    script = f"{LIQUID}{THIN_SKIN}fix move all nve\nthermo 100\nrun 1000"
    kept = mdrun(script, "--skin", "script")
    kept_builds, kept_choice, kept_rows = builds(kept), chosen(kept), kept.tables[0][1:4]
    widened = mdrun(script)
    assert not kept_choice and builds(widened) < 0.75 * kept_builds
    np.testing.assert_allclose(widened.tables[0][1:4], kept_rows, rtol=1e-9)


@pytest.mark.parametrize(
    "end", ["run 999", "neigh_modify check no\nrun 1000", "neigh_modify once yes\ntimestep 1e-5\nrun 1000"]
)
def test_other_runs_keep_the_skin_of_the_script(mdrun, end):
    script = f"{LIQUID}{THIN_SKIN}fix move all nve\n{end}"
    expected = builds(mdrun(script, "--skin", "script"))
    run = mdrun(script)
    assert not chosen(run) and builds(run) == expected


def test_the_next_run_starts_from_the_script_again(mdrun):
    run = mdrun(f"{LIQUID}{THIN_SKIN}fix move all nve\nrun 1000\nrun 0")
    pairs = [int(count) for count in re.findall(r"Total # of neighbors = (\d+)", run.log)]
    assert len(chosen(run)) == 1 and pairs[1] < 0.95 * pairs[0]


@pytest.mark.parametrize(("motion", "ranks", "precision"), [("nve", 1, "mixed"), ("npt", 2, "double")])
def test_a_restart_continues_bit_for_bit(mdrun, tmp_path, motion, ranks, precision):
    """Also where what is left of the run is too short to widen the skin by itself."""
    rest = f"{THIN_SKIN}{MOTIONS[motion]}\nrestart 300 part\nrun 1000 upto start 0 stop 1000\nwrite_restart "
    mdrun(f"{LIQUID}{rest}whole", ranks=ranks, precision=precision)
    assert chosen(mdrun(f"read_restart part.600\n{rest}continued", ranks=ranks, precision=precision))[0] > 0.1
    assert_same_state(tmp_path / "whole", tmp_path / "continued")


def test_the_option_takes_two_words(mdrun):
    mdrun("", "--skin", "0.5", error="--skin.*auto")
