"""Free energies and single pairs, beyond what tests/cases/energies compares with LAMMPS."""

import itertools
import math

import numpy as np
import pytest
from cases import CASES

LIQUID = """
lattice fcc 0.8
region box block 0 3 0 3 0 3
create_box 2 box
create_atoms 1 box
set atom 1*20 type 2
mass * 1
velocity all create 1.5 1 loop geom
"""
THERMO = "thermo_style custom step pe press {}\nthermo_modify format float %.17g norm no\nthermo 10\n"
LJ = "pair_style lj/cut 2.2\npair_coeff * * 1 1\n"


def test_a_tail_follows_its_factor(mdrun):
    run = mdrun(f"""{LIQUID}
        variable on equal step/20
        pair_style hybrid/scaled v_on lj/cut 2.2
        pair_coeff * * lj/cut 1 1
        pair_modify tail yes
        {THERMO.format("etail")}run 20""")
    whole = 8 / 3 * math.pi * 0.8 * 108 * (2.2**-9 / 3 - 2.2**-3)
    assert run.column("E_tail") == pytest.approx([0, whole / 2, whole], rel=1e-12)


@pytest.mark.parametrize(
    "pair",
    [
        "pair_style hybrid/scaled v_on lj/cut 2.2\npair_coeff * * lj/cut 1 1",
        "pair_style hybrid/scaled v_on colloid 2.2\npair_coeff * * colloid 1 0.5 0.9 0.9",
        f"{LJ}fix off all adapt 1 pair lj/cut epsilon * * v_on",
        "pair_style lepton 2.2\npair_coeff * * v_on*10*exp(-r^2)",
    ],
    ids=["scaled", "overlaps", "adapt", "lepton"],
)
def test_insertions_see_the_potential_of_their_step(mdrun, pair):
    run = mdrun(f"""{LIQUID}
        variable on equal step<10
        {pair}
        fix try all widom 1 50 1 123 2 full_energy
        {THERMO.format("f_try[2]")}run 10""")
    assert run.column("f_try[2]")[-1] == 1


def test_measuring_leaves_the_trajectory_alone(mdrun):
    script = f"""atom_style charge
        {LIQUID}
        set type 2 charge 0.3
        pair_style hybrid/overlay lj/cut 2.2 coul/cut 2
        pair_coeff * * lj/cut 1 1
        pair_coeff 2 2 lj/cut 0.5 1
        pair_coeff * * coul/cut
        variable d equal 0.1
        fix move all nve
        compute fep all fep 1 pair lj/cut sigma * * v_d atom charge 1 v_d
        compute lj all pair lj/cut
        {THERMO.format("")}"""
    plain = mdrun(script + "run 30").tables
    assert mdrun(script + "fix a all ave/time 1 5 5 c_fep[1] c_lj\nrun 30").tables == plain


def test_a_switch_goes_on_from_a_restart(mdrun):
    setup = f"""variable on equal 0.3+step/100
        fix move all nve
        fix tie all ti/spring 30 25 5
        {THERMO.format("f_tie f_tie[1]")}"""
    pair = "pair_style hybrid/scaled v_on lj/cut/soft 2 0.5 2.2 0.25 ufm 2\n"
    pair += "pair_coeff * * lj/cut/soft 1 1 0.8\npair_coeff * * ufm 9 0.7\n"
    whole = mdrun(f"{LIQUID}{pair}{setup}restart 20 a.restart b.restart\nrun 30\nrestart 0\nrun 20").tables
    resumed = mdrun(f"read_restart a.restart\n{setup}run 10\nrun 20").tables
    assert resumed[1] == whole[1]


def test_a_restart_keeps_the_special_weights_of_a_sub_style(mdrun):
    start = f"""atom_style full
        bond_style harmonic
        angle_style harmonic
        special_bonds lj 0 0.5 1
        read_data {CASES}/data/branched.data
        pair_style hybrid lj/cut 2
        pair_coeff * * lj/cut 1 0.95
        pair_modify pair lj/cut special lj 0 0.2 1
        write_restart a.restart
        """
    run = THERMO.format("") + "run 0"
    assert mdrun(start + run).tables == mdrun("read_restart a.restart\n" + run).tables
    mdrun(start + "special_bonds lj 0 1 1\nrun 0", error="1-3 weight of lj/cut must be 1")


@pytest.mark.parametrize(("ranks", "keyword", "reach"), [(1, "type", 2.6), (2, "radius", 2.3)])
def test_each_pair_has_one_row_in_a_box_smaller_than_the_cutoff(mdrun, ranks, keyword, reach):
    x = np.random.default_rng(5).random((5, 3)) * 1.2 + 0.4
    edges = np.array([[2.1, 0, 0], [0.3, 2.2, 0], [0, 0.2, 4]])
    atoms = "\n".join(f"create_atoms 1 single {a} {b} {c}" for a, b, c in x)
    run = mdrun(
        f"""atom_style sphere
        region box prism 0 2.1 0 2.2 0 4 0.3 0 0.2
        create_box 1 box
        {atoms}
        set type 1 diameter 2.3
        pair_style harmonic/cut
        pair_coeff 1 1 3 2.6
        compute who all property/local patom1 patom2 cutoff {keyword}
        compute what all pair/local dx dy dz fz eng cutoff {keyword}
        dump pairs all local 1 pairs.txt c_who[*] c_what[*]
        dump_modify pairs format float %.12g
        run 0""",
        ranks=ranks,
    )
    expected = []
    for i, j in itertools.combinations_with_replacement(range(len(x)), 2):
        for shift in itertools.product(range(-2, 3), repeat=3):
            d = x[i] - x[j] - np.array(shift) @ edges
            r = np.linalg.norm(d)
            if r < reach and (i < j or shift[::-1] > (0, 0, 0)):
                expected.append([i + 1, j + 1, *d, 6 * (2.6 - r) * d[2] / r, 3 * (2.6 - r) ** 2])
    rows = np.loadtxt(run.folder / "pairs.txt", skiprows=9)
    assert np.array(sorted(rows.round(9).tolist())) == pytest.approx(np.array(sorted(np.round(expected, 9).tolist())))


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ("variable a atom x\npair_style hybrid/scaled v_a soft 1\npair_coeff * * soft 1\nrun 0", "v_a"),
        ("pair_style hybrid/scaled lj/cut 2 soft 1", "factor"),
        (
            "variable a equal c_c\npair_style hybrid/scaled v_a soft 1 1 gauss 2\npair_coeff * * soft 1\n"
            "pair_coeff * * gauss 1 1\ncompute c all pair gauss\nrun 0",
            "cannot depend directly",
        ),
        ("compute c all pair morse", "morse"),
        ("compute c all bond", "needs bond_style hybrid"),
        ("compute c all property/local patom1 natom1", "natom1"),
        ("compute c all fep 1 pair lj/cut sigma 1 1 v_d tail yes\nrun 0", "pair_modify tail yes"),
        ("run 0\ncompute c all fep 1 pair lj/cut sigma 1 1 v_d\nprint $(c_c[1])", "run 0"),
    ],
)
def test_errors(mdrun, commands, message):
    mdrun(f"{LIQUID}{LJ}variable d equal 0.1\n{commands}", error=message)


@pytest.mark.parametrize(
    "pair",
    [
        "pair_style hybrid/scaled v_a lj/cut 2.2\npair_coeff * * lj/cut 1 1",
        f"{LJ}fix soften all adapt 1 pair lj/cut epsilon * * v_a",
    ],
    ids=["scaled", "adapt"],
)
def test_a_variable_of_the_potential_sees_no_forces(mdrun, pair):
    """LAMMPS has cleared them by then."""
    run = mdrun(f"""{LIQUID}
        group some type 2
        variable a equal 1+0.001*(fcm(some,x)+fx[3])
        {pair}
        fix move all nve
        {THERMO.format("")}run 40""")
    assert run.column("PotEng")[-1] == pytest.approx(-5.22098685636 * 108, rel=1e-10)


@pytest.mark.parametrize(
    ("reader", "energy"),
    [
        ("pair_style hybrid/scaled v_a lj/cut 2.2\npair_coeff * * lj/cut 1 1", -485.928979999),
        (f"{LJ}fix soften all adapt 1 pair lj/cut epsilon * * v_a", -485.928979999),
        (f"{LJ}fix push some move variable NULL NULL NULL v_a NULL NULL", -636.669174084),
    ],
    ids=["scaled", "adapt", "move"],
)
def test_pe_before_the_forces_is_that_of_the_last_step_whatever_is_printed(mdrun, reader, energy):
    """The energies are LAMMPS's with `thermo 1`."""
    run = mdrun(f"""{LIQUID}
        group some type 2
        group rest type 1
        variable a equal 1
        fix move rest nve
        {reader}
        fix watch all print 1 "$(temp)" screen no
        {THERMO.format("")}run 0
        variable a equal 1+pe/2000
        run 10""")
    assert run.column("PotEng")[-1] == pytest.approx(energy, rel=1e-10)
