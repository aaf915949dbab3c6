"""Refusals and promises of the commands that build a system, and of the fixes that add forces."""

import json
import os

import numpy as np
import pytest

BOX = "region box block 0 4 0 4 0 4\ncreate_box 2 box\nmass * 1\n"
CRYSTAL = "lattice sc 1\n" + BOX + "create_atoms 1 box\n"
OPEN = "boundary f p p\n" + CRYSTAL
FLAT = (
    "dimension 2\nlattice sq 0.8\nregion box block 0 8 0 8 -0.5 0.5\ncreate_box 1 box\ncreate_atoms 1 box\nmass * 1\n"
)
VAST = "lattice fcc 0.8\nregion box block 0 {0} 0 {0} 0 {0}\ncreate_box 1 box\n"

REFUSALS = [
    ("boundary pf p p", "both faces along x"),
    ("atom_style ellipsoid", "feature for particles that rotate"),
    ("lattice hex 1", "not one for 3 dimensions"),
    ("lattice sc 1 orient x 1 1 0", "right angles"),
    ("lattice sc 1 orient z 0 0 -1", "right-handed"),
    ("lattice custom 1 a3 1 1 0 basis 0 0 0", "one plane"),
    ("region a block 1 0 0 1 0 1", "lower bound"),
    ("region a block 0 1 0 1 0 1 open 7", "open face must be from 1 to 6"),
    ("region a plane 0 0 0 0 0 1\ncreate_box 1 a", "no bounding box"),
    ("dimension 2\nregion a block 0 1 0 1 1 2\ncreate_box 1 a", "straddle"),
    ("processors 2 1 1\n" + BOX, "processors"),
    (BOX + "region a union 2 box a\ngroup g region a", "contains itself"),
    (BOX + "create_atoms 1 box", "need a lattice"),
    (BOX + "region far sphere 9 9 9 1\ncreate_atoms 1 random 5 1 far", "outside the box"),
    (BOX + "create_atoms 1 random 1e15 1 NULL", "limit"),
    (VAST.format("1e6") + "create_atoms 1 box", "limit"),
    (VAST.format("1e300"), "volume"),
    (
        VAST.format("1e5") + "region skin block INF 1 INF INF INF INF side out\ncreate_atoms 1 region skin subset 5 1",
        "sites",
    ),
    (VAST.format(20) + "create_atoms 1 box\nmass 1 1\npair_style zero 2000\npair_coeff * *\nrun 0", "lists need"),
    (VAST.format(20) + "create_atoms 1 box\nmass 1 1\ncomm_modify cutoff 3000\nrun 0", "images of atoms"),
    (CRYSTAL + "create_atoms 1 box subset 65 1", "larger than the 64"),
    (CRYSTAL + "variable t atom id\nset group all type v_t", "out of range"),
    (CRYSTAL + "set group all charge 1", "atomic has no q"),
    (CRYSTAL + "group g id 5:1", "sequence"),
    (CRYSTAL + "group g id 1\nfix 1 g nve\ngroup g delete", "in use by fix 1"),
    (CRYSTAL + "group g id 1\ndump 1 g atom 1 a.dump\ngroup g delete", "in use by dump 1"),
    (CRYSTAL + "velocity all scale 1", "temperature of 0"),
    (CRYSTAL + "group g id 1\ndelete_atoms group g compress no\nvelocity all create 1 1", "without gaps"),
    (CRYSTAL + "delete_atoms random count 65 yes all NULL 1", "65 atoms out of 64"),
    (CRYSTAL + "change_box all xy final 1", "triclinic"),
    (CRYSTAL + "change_box all x final 2 1", "positive"),
    (CRYSTAL + "fix 1 all enforce2d", "dimension 2"),
    (CRYSTAL + "fix 1 all wall/reflect xlo 0", "periodic along x"),
    (OPEN + "fix 1 all wall/lj93 xlo 0.5 1 1 2.5\nrun 0", "behind the surface of a wall"),
    (FLAT + "velocity all set 0 0 1", "vz must be 0"),
]


@pytest.mark.parametrize(("script", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_refusal(mdrun, script, message):
    mdrun(script + "\n", error=message)


@pytest.mark.skipif(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") > 4e11, reason="it might fit")
def test_a_system_larger_than_memory_is_refused(mdrun):
    mdrun(VAST.format(780) + "create_atoms 1 box\n", error="need at least .* GB of memory")


def test_a_small_region_of_a_vast_box_is_filled(mdrun):
    run = mdrun(VAST.format("1e6") + 'region a block 0 2 0 2 0 2\ncreate_atoms 1 region a\nprint "RESULT $(atoms)"\n')
    assert run.results == [[63]]


def test_random_atoms_keep_their_distance_across_batches_and_ranks(mdrun):
    script = """region box block 0 10 0 10 0 10
create_box 1 box
create_atoms 1 random 600 5 NULL overlap 0.95
variable i loop 600
label next
print "RESULT $(x[v_i]) $(y[v_i]) $(z[v_i])"
next i
jump SELF next
"""
    x = np.array(mdrun(script, ranks=3).results)
    apart = x[:, None] - x
    distances = np.linalg.norm(apart - 10 * np.round(apart / 10), axis=2)[np.triu_indices(600, 1)]
    assert 0.95 <= distances.min() < 0.955


def test_a_2d_run_has_fused_steps(mdrun):
    script = FLAT + "pair_style lj/cut 2.5\npair_coeff * * 1 1\nfix 1 all nve\nfix 2 all enforce2d\nrun 20\n"
    run = mdrun(script, "--report", "report.json")
    kernels = json.loads((run.folder / "report.json").read_text())["runs"][0]["kernels"]
    assert kernels["step"]["calls"] == 20
    assert kernels["pass"]["calls"] < 5
