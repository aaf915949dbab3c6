"""Atoms that come and go. Monte Carlo is checked against closed forms, and local energies against the whole."""

import math

import numpy as np
import pytest
from cases import CASES
from harness import DEVICE
from test_checking import CHECKING, assert_same_bits

MIXTURE = """
atom_style charge
boundary p p {z}
lattice fcc 0.45
region cell prism 0 4 0 3 0 3 0.7 -0.4 0.3
create_box 3 cell
create_atoms 1 box
displace_atoms all random 0.2 0.2 0 7
set group all type/fraction 2 0.4 11
set type 1 charge 0.3
set type 2 charge -0.5
mass * 1
mass 2 3
velocity all create 1 5 loop geom
region part sphere 2 1.5 1.5 1.4
group first type 1
"""
PAIRS = {
    "tail": "pair_style lj/cut 2.3\npair_coeff * * 1 1\npair_coeff 2 2 0.6 1.1 2\npair_modify tail yes",
    "overlay": """pair_style hybrid/overlay morse 2 coul/dsf 0.4 2.5
        pair_coeff * * morse 0.5 3 1.1
        pair_coeff * * coul/dsf
        neigh_modify exclude group first first
        neigh_modify exclude type 2 2""",
}
ALLOY = f"""
units metal
lattice fcc 4.1
region cell block 0 3 0 3 0 3
create_box 2 cell
create_atoms 1 box
displace_atoms all random 0.05 0.05 0.05 7
set group all type/fraction 2 0.4 11
region hole sphere 1 1 1 1.2
delete_atoms region hole
pair_style eam/fs
pair_coeff * * {CASES / "data" / "two.eam.fs"} Cu Big
thermo_style custom step pe
thermo_modify format float %.12g
thermo 1
"""
WHOLE = "fix nothing all addforce 0 0 0\nfix_modify nothing energy yes"  # the energy of a fix is never local
GAS = "region cell block 0 5 0 4 0 6\ncreate_box 3 cell\nmass * 2\n"
LIQUID = """
lattice fcc 0.6
region cell block 0 4 0 4 0 4
region top block 0 4 0 4 2.9 4
create_box 2 cell
create_atoms 1 box
set group all type/fraction 2 0.5 3
mass * 1
velocity all create 1.5 5 loop geom
pair_style lj/cut 2
pair_coeff * * 1 1
pair_coeff 1 2 0.7 1
"""


def table(run):
    return np.array(run.tables[-1][1:])


def mixture(pair, z="p"):
    return f"{MIXTURE.format(z=z)}{PAIRS[pair]}\n"


@pytest.mark.parametrize(("pair", "z", "ranks"), [("tail", "p", 1), ("overlay", "f", 1), ("tail", "p", 3)])
def test_local_energies_give_the_chain_of_the_whole_energy(mdrun, pair, z, ranks):
    """With one trial at a time both ways choose the same atoms, if no move has come before it in that step."""
    script = """
        fix g first gcmc 2 1 0 1 31 1.5 -1.5 0.5 charge 0.3 full_energy
        fix s all atom/swap 2 1 33 1.5 types 1 2
        fix r all atom/swap 3 1 34 1.5 types 1 2 3 mu 0 0.5 1 semi-grand yes region part
        fix m all gcmc 3 0 1 1 32 1.5 0 0.6 full_energy region part
        fix w all widom 2 1 2 35 9 charge -0.5 full_energy
        thermo_style custom step atoms pe ke f_g[4] f_g[6] f_m[2] f_s[2] f_r[2] f_w[2]
        thermo_modify format float %.12g norm no
        thermo 2
        run 120"""
    local, whole = (table(mdrun(mixture(pair, z) + extra + script, ranks=ranks)) for extra in ("", WHOLE))
    assert local[-1, 4:9].min() > 0 and local[:, 9].max() > 0.1
    assert local == pytest.approx(whole, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("ranks", [1, 2])
def test_local_eam_gives_the_chain_of_the_whole_energy(mdrun, ranks):
    script = """
        fix g all gcmc 1 1 0 2 31 9000 -12 0.5
        fix s all atom/swap 1 1 33 600 types 1 2
        fix m all gcmc 1 0 1 1 32 3000 0 0.6
        fix w all widom 1 1 2 35 90000
        thermo_style custom step pe f_g[4] f_g[6] f_m[2] f_s[2] f_w[2]
        thermo_modify format float %.12g
        run 50"""
    local, whole = (table(mdrun(ALLOY + extra + script, ranks=ranks)) for extra in ("", WHOLE))
    assert 0 < local[-1, 2:6].min() and local[-1, 2:6].max() < 45
    assert local == pytest.approx(whole, rel=1e-6, abs=1e-9)


def test_a_cold_eam_chain_never_raises_the_energy(mdrun):
    """Each trial must see the densities that those before it have left."""
    script = "fix g all gcmc 1 10 200 2 31 1e-6 0 0.2\nfix s all atom/swap 1 40 33 1e-6 types 1 2\nrun 40"
    change = np.diff(mdrun(ALLOY + script).column("PotEng"))
    assert change.max() < 0


@pytest.mark.skipif(
    DEVICE != "cpu" or not CHECKING.exists(), reason="for `make test`, which builds the checking back end"
)
@pytest.mark.parametrize("ranks", [1, 2])
def test_a_window_of_trials_gives_the_chain_of_single_ones(tmp_path, ranks):
    """On one rank the CPU takes trials one by one, and a device with its own memory many at once."""
    script = f"""{LIQUID}
        fix 1 all nve
        fix g all gcmc 2 30 200 1 5 1.5 -2 0.4
        fix r all atom/swap 2 100 6 1.5 types 1 2 mu 0 0 semi-grand yes
        fix s all atom/swap 2 20 6 1.5 types 1 2
        fix w all widom 2 50 1 7 1.5
        fix d all deposit 2 2 1 3 region top near 0.4
        fix e all evaporate 2 3 top 4
        run 4
        clear
        {ALLOY}
        fix g all gcmc 1 10 10 2 31 9000 -12 0.5
        run 2
        {WHOLE}
        run 1"""
    assert assert_same_bits(tmp_path, script, 1, ranks)["status"] == 0


@pytest.mark.parametrize(("ranks", "precision"), [(1, "mixed"), (4, "double")])
def test_cold_chains_never_raise_the_energy(mdrun, ranks, precision):
    script = """
        fix g all gcmc 1 6 6 1 31 1e-9 0 1.5 charge 0.3
        fix s all atom/swap 1 5 33 1e-9 types 1 2
        thermo_style custom step pe f_g[2] f_g[4] f_g[6] f_s[2]
        thermo_modify format float %.12g norm no
        thermo 1
        run 60"""
    rows = table(mdrun(mixture("overlay") + script, ranks=ranks, precision=precision))
    assert rows[-1, 2:].min() > 0
    assert np.diff(rows[:, 1]).max() < 1e-4


@pytest.mark.parametrize(
    ("units", "settings", "activity"),
    [
        ("lj", "2 -1 1", math.exp(-0.5)),
        ("lj", "2 9 1 pressure 2.5 fugacity_coeff 0.4", 0.5),
        # The thermal wavelength of 2 u at 300 K is 0.7127 A.
        ("metal", "300 -0.04 1", math.exp(-0.04 / 0.025852) / 0.7127**3),
    ],
)
def test_an_ideal_gas_has_poisson_statistics(mdrun, units, settings, activity):
    run = mdrun(f"""units {units}
        {GAS}
        region ball sphere 2 2 6 2
        group gas empty
        fix g gas gcmc 1 100 20 2 9 {settings} region ball tfac_insert 1.5
        compute_modify thermo_temp dynamic/dof yes extra/dof 0
        variable outside equal atoms-count(gas,ball)
        thermo_style custom step atoms temp v_outside
        thermo 1
        run 1500""")
    _, atoms, temperature, outside = table(run)[10:].T
    mean = activity * 2 / 3 * math.pi * 8  # half of the ball is in the box
    assert atoms.mean() == pytest.approx(mean, rel=0.04) and atoms.var() == pytest.approx(mean, rel=0.15)
    assert np.average(temperature, weights=atoms) == pytest.approx(1.5 * float(settings.split()[0]), rel=0.04)
    assert not outside.any()


def test_the_energy_of_a_fix_counts_only_with_full_energy(mdrun):
    script = f"""boundary p p f
        {GAS}
        pair_style zero 1
        pair_coeff * *
        fix down all addforce 0 0 -0.5
        fix_modify down energy yes
        fix w all widom 1 2000 1 9 1 KEYWORD
        run 1
        print "RESULT $(f_w[2])"
        """
    assert mdrun(script.replace("KEYWORD", "")).results == [[1]]
    assert mdrun(script.replace("KEYWORD", "full_energy")).results[0] == pytest.approx(
        [(1 - math.exp(-3)) / 3], rel=0.06
    )


def test_a_pore_holds_as_much_argon_as_in_lammps(mdrun):
    """The figures are from two runs of 6,000 steps with LAMMPS 22 Jul 2025."""
    run = mdrun("""
        units real
        boundary p p f
        region cell block 0 14 0 14 0 14
        region pore block 0 14 0 14 1.5 12.5
        create_box 1 cell
        mass 1 40
        pair_style lj/cut 6.5
        pair_coeff * * 0.238 3.4
        fix walls all wall/lj93 zlo EDGE 1.0 3.4 7 zhi EDGE 1.0 3.4 7
        fix_modify walls energy yes
        fix g all gcmc 1 10 4 1 1 400 -8.6 1.5 region pore overlap_cutoff 1 full_energy
        variable n equal atoms
        fix mean all ave/time 1 900 1000 v_n c_thermo_pe
        run 1000
        print "RESULT $(f_mean[1]) $(f_mean[2]) $(f_g[2]/f_g[1]) $(f_g[4]/f_g[3])"
        """)
    assert run.results[0] == pytest.approx([14.21, -9.38, 0.617, 0.320], rel=0.07)


def test_gcmc_keeps_within_min_and_max_and_fills_the_groups(mdrun):
    run = mdrun(f"""{GAS}
        group a empty
        group b empty
        group c empty
        fix g all gcmc 1 5000 0 2 9 1 -2.5 0 min 8 max 11 group a grouptype 2 b grouptype 1 c
        variable wrong equal 2*atoms-count(a)-count(b)+count(c)
        thermo_style custom step atoms v_wrong
        thermo 1
        run 60""")
    assert set(run.column("Atoms")[1:]) == {8, 9, 10, 11} and not any(run.column("v_wrong"))


def test_each_mu_belongs_to_the_type_in_its_place(mdrun):
    run = mdrun(f"""{GAS}
        create_atoms 1 random 3000 5 NULL
        mass 3 5
        velocity all create 1 5
        fix s all atom/swap 1 30000 9 2 types 3 1 2 mu 2 0 1 semi-grand yes
        variable two atom type==2
        variable three atom type==3
        compute share all reduce ave v_two v_three
        thermo_style custom step ke c_share[*]
        run 1""")
    (_, before, *_), (_, after, *shares) = table(run)
    assert shares == pytest.approx(np.exp([0.5, 1]) / np.exp([0, 0.5, 1]).sum(), abs=0.03)
    assert after == pytest.approx(before)


def test_widom_finds_the_excluded_volume_on_any_ranks(mdrun):
    """Around one atom with the energy A (1 + cos(pi r / cutoff)), across the faces of a tilted box."""
    script = """
        region cell prism 0 5 0 4.5 0 6 1 0 -1
        create_box 1 cell
        create_atoms 1 single 0.3 0.2 3.1
        mass 1 1
        pair_style soft 2
        pair_coeff * * 3
        fix w all widom 1 30000 1 9 1.5
        run 1
        print "RESULT $(f_w[1]) $(f_w[2]) $(f_w[3])"
        """
    r = (np.arange(2000) + 0.5) / 1000
    factor = 1 + np.sum(np.expm1(-2 * (1 + np.cos(np.pi * r / 2))) * 4 * np.pi * r**2) / 1000 / 135
    (one,), (four,) = (mdrun(script, ranks=ranks).results for ranks in (1, 4))
    assert one == pytest.approx([-1.5 * math.log(factor), factor, 135], rel=0.01)
    assert four == pytest.approx(one, rel=1e-12)


def test_evaporation_takes_its_quota_evenly_and_alike_on_any_ranks(mdrun, tmp_path):
    script = f"""{GAS}
        create_atoms 1 random 4000 5 NULL
        region low block 0 5 0 4 0 3
        fix e all evaporate 2 333 low 9
        run 7
        write_dump all custom left id z modify sort id"""
    left = []
    for ranks in (1, 3):
        mdrun(script, ranks=ranks)
        left.append(np.loadtxt(tmp_path / "left", skiprows=9))
    assert len(left[0]) == 4000 - 999 and np.array_equal(*left)
    assert left[0][left[0][:, 1] < 3].mean(axis=0) == pytest.approx([2000, 1.5], rel=0.07)


TRIMERS = """
atom_style angle
region cell block 0 12 0 12 0 12
region low block 0 12 0 12 0 6
create_box 1 cell bond/types 1 angle/types 1 extra/bond/per/atom 2 extra/angle/per/atom 1 extra/special/per/atom 2
molecule m trimer
create_atoms 0 random 40 5 NULL mol m 7
mass 1 1
pair_style soft 1
pair_coeff * * 1
bond_style harmonic
bond_coeff 1 5 1
angle_style harmonic
angle_coeff 1 1 120
"""


@pytest.fixture
def trimers(tmp_path):
    sections = "Coords\n\n1 0 0 0\n2 1 0 0\n3 1 1 0\n\nTypes\n\n1 1\n2 1\n3 1\n\nBonds\n\n1 1 1 2\n2 1 2 3\n\n"
    (tmp_path / "trimer").write_text(f"A trimer\n\n3 atoms\n2 bonds\n1 angles\n\n{sections}Angles\n\n1 1 1 2 3\n")
    return TRIMERS


def test_molecules_evaporate_whole(mdrun, trimers):
    script = """
        fix 1 all nve
        fix e all evaporate 2 4 low 9 molecule yes
        thermo_style custom step atoms bonds angles f_e
        run 6"""
    assert list(table(mdrun(trimers + script, ranks=2))[-1]) == [6, 102, 68, 34, 18]


@pytest.mark.parametrize(
    ("fix", "error"),
    [
        ("evaporate 1 1 low 9", "it has bonds. Use 'molecule yes'"),
        ("gcmc 1 1 1 1 9 1 0 1", "it has bonds. Leave it out"),
    ],
)
def test_an_atom_with_bonds_does_not_go_alone(mdrun, trimers, fix, error):
    mdrun(f"{trimers}fix 1 all {fix}\nrun 1", error=error)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_restart_continues_bit_for_bit(mdrun, ranks):
    fixes = """
        fix 1 all nvt temp 1.5 1.5 0.5
        compute_modify 1_temp dynamic/dof yes
        fix d all deposit 5 2 7 3 region top near 0.45 gaussian 2 2 3 1 attempt 50 id next
        fix e all evaporate 6 2 top 4
        fix g all gcmc 4 30 10 1 5 1.5 -2 0.3
        fix s all atom/swap 3 10 6 1.5 types 1 2
        fix w all widom 7 100 1 7 1.5
        compute moved all msd
        thermo_style custom step atoms pe ke c_moved[4] f_d f_e f_g[*] f_s[*] f_w[*]
        thermo_modify format float %.17g
        restart 20 r.*
        thermo 20
        run 40 upto"""
    straight = table(mdrun(LIQUID + fixes, ranks=ranks))
    resumed = table(mdrun(f"read_restart r.20\nlattice fcc 0.6\nregion top block 0 4 0 4 2.9 4{fixes}", ranks=ranks))
    assert straight[-1, 5] == 5 and straight[-1, 10] > 0
    assert np.array_equal(resumed[-1], straight[-1]) and np.array_equal(resumed[0, 5:], straight[1, 5:])


def test_a_new_atom_follows_fix_move_from_where_it_came(mdrun):
    run = mdrun(f"""{GAS}
        region spot sphere 2 2 2 1e-6
        fix m all move linear 3 0 0
        run 10
        fix d all deposit 1 1 1 9 region spot
        run 21
        print "RESULT $(x[1])"
        """)
    assert run.results == [[pytest.approx(2 + 3 * 20 * 0.005, abs=1e-5)]]


def test_no_atoms_are_added_beyond_the_cutoffs_of_spheres(mdrun):
    system = (
        "atom_style sphere\nregion r block 0 5 0 5 0 5\ncreate_box 1 r\npair_style lj/cut/sphere 2\npair_coeff * * 1"
    )
    mdrun(f"{system}\nfix d all deposit 1 1 1 9 region r\nrun 1", error="reads the radii")


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        (
            "dump d all h5md 5 a.h5 position\nfix 1 all evaporate 5 1 top 9",
            "all frames of dump d .h5md. must have the same",
        ),
        ("fix s all spring/self 1\nfix 1 all deposit 1 1 5 9 region top", "fix s .spring/self., which has no starting"),
        ("fix 1 all deposit 1 0 5 9 region top mol m", "mol is not supported"),
        ("fix 1 all deposit 1 1 5 9", "needs the keyword region"),
        ("region far block 0 9 0 1 0 1\nfix 1 all deposit 1 1 5 9 region far", "must lie within the box"),
        ("region far block 8 9 0 1 0 1\nfix 1 all widom 1 1 1 9 1 region far", "no volume within the box"),
        ("fix 1 all gcmc 1 1 1 1 9 1 0 1 charge 1", "atom_style"),
        ("fix 1 all gcmc 1 1 1 1 9 0 0 1", "temperature"),
        ("fix 1 all atom/swap 1 1 9 1 types 1", "needs two types"),
        ("fix 1 all atom/swap 1 1 9 1 types 1 2 semi-grand yes mu 1", "a mu for each"),
    ],
)
def test_mistakes_are_found_before_the_run(mdrun, lines, error):
    assert not mdrun(f"{LIQUID}{lines}\nrun 10", error=error).tables


@pytest.mark.parametrize(
    ("style", "coeffs", "factor"), [("lj/cut/coul/dsf", "1 1", 1.12628742528), ("coul/dsf", "", 1.0)]
)
def test_a_trial_counts_the_self_energy_where_lammps_does(mdrun, style, coeffs, factor):
    run = mdrun(f"""atom_style charge
        {GAS}
        pair_style {style} 0.3 2
        pair_coeff * * {coeffs}
        fix w all widom 1 2 1 5 2 charge 0.7
        thermo_style custom step f_w[2]
        run 1""")
    assert run.column("f_w[2]")[-1] == pytest.approx(factor, rel=1e-7)
