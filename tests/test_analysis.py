"""Analysis computes against closed forms, and their refusals. tests/cases/analysis/ compares them with LAMMPS."""

import pytest
from test_script import CRYSTAL


def averages(mdrun, script, values, **how):
    run = mdrun(f"{script}\ncompute a all reduce ave {values}\nthermo_style custom step c_a[*]\nrun 0", **how)
    return run.tables[-1][1][1:]


def test_order_of_fcc_is_that_of_steinhardt(mdrun):
    script = CRYSTAL + "compute q all orientorder/atom degrees 2 4 6 wl/hat yes\ncompute c all centro/atom fcc"
    assert averages(mdrun, script, "c_q[*] c_c") == pytest.approx([0.19094, 0.57452, -0.15932, -0.01316, 0], abs=1e-5)


def test_neighbours_reach_past_the_pair_cutoff_and_the_box(mdrun):
    """The first seven shells of fcc hold 12, 6, 24, 12, 24, 8 and 48 atoms; the box is one cell."""
    script = CRYSTAL.replace("0 3", "0 1") + "comm_modify cutoff 3.6\ncompute z all coord/atom cutoff 3.3"
    assert averages(mdrun, script, "c_z type") == [134, 1]


def test_a_chain_through_all_ranks_is_one_cluster(mdrun):
    script = """processors 4 1 1
        boundary f f f
        lattice sc 1
        region box block -0.5 39.5 -0.5 2.5 -0.5 0.5
        create_box 1 box
        create_atoms 1 box
        region gap block -1 38.5 0.5 1.5 -1 1
        delete_atoms region gap
        mass 1 1
        pair_style zero 1.2
        pair_coeff * *
        compute l all cluster/atom 1.1
    """
    assert averages(mdrun, script, "c_l type", ranks=4) == [1, 1]


def test_atoms_made_later_start_from_where_they_are_made(mdrun):
    script = CRYSTAL + "compute d all displace/atom\ndisplace_atoms all move 2 0 0 units box\n"
    script += "create_atoms 1 single 0.25 0.25 0.25"
    assert averages(mdrun, script, "c_d[1] c_d[4]") == pytest.approx([2 * 108 / 109] * 2)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("compute c all rdf 10 cutoff 4\nthermo_style custom c_c[1][1]\nrun 0", "comm_modify cutoff 4.3"),
        ("compute c all rdf 10 1", "type is missing"),
        ("compute c all rdf 10 1 2", "outside 1 to 1"),
        ("compute c all rdf 4000000 1 1 1 1", "limit is 4194304"),
        ("compute c all vacf 1", "'1' is not supported"),
        ("compute c all centro/atom 7", "must be even"),
        ("compute c all orientorder/atom nnn 33", "from 1 to 32"),
        ("compute c all orientorder/atom components 5", "one of the degrees"),
        ("compute q all orientorder/atom\ncompute c all coord/atom orientorder q 0.5", "with components"),
        ("compute k all ke/atom\ncompute c all heat/flux k k k", "must have the style pe/atom"),
        ("compute c all property/atom q", "atomic has no q"),
        ("compute c all group/group all\nprint $(c_c)", "run 0"),
        (
            "fix a all addforce 1 0 0\nfix_modify a virial yes\nrun 0\n"
            "compute s all stress/atom NULL\ncompute c all reduce sum c_s[1]\nprint $(c_c)",
            "share of fix a is not known",
        ),
    ],
)
def test_errors(mdrun, script, message):
    mdrun(CRYSTAL + script, error=message)
