"""Every pair style against itself, and what the pair commands refuse. tests/cases/pair/ compares them with LAMMPS."""

import re

import numpy as np
import pytest
from harness import ROOT
from test_forces import vector_units

# The words after pair_style, and after pair_coeff for two types.
EXAMPLES = {
    "buck": ("buck 2.5", "3000 0.15 1", "2000 0.17 2 2.2"),
    "buck_coul_cut": ("buck/coul/cut 2.5", "3000 0.15 1", "2000 0.17 2 2.2 1.9"),
    "colloid": ("colloid 2.5", "9e4 0.8 0.3 0.3", "4000 0.9 0 0.4 2.2"),
    "cosine_squared": ("cosine/squared 2.5", "1 1.15 wca", "0.5 1.1 2.2"),
    "coul_cut": ("coul/cut 2.5", "", "2.2"),
    "coul_debye": ("coul/debye 1.5 2.5", "", "2.2"),
    "coul_dsf": ("coul/dsf 0.6 2.5", "", ""),
    "dpd": ("dpd 0 1.6 7", "25 4.5", "20 3 1.9"),
    "dpd_tstat": ("dpd/tstat 0 0 1.6 7", "4.5", "3 1.9"),
    "gauss": ("gauss 2.5", "-1 0.5", "2 0.9 2.2"),
    "harmonic_cut": ("harmonic/cut", "20 1.6", "30 2"),
    "lepton": ("lepton 2.5", "'k * exp(-r^2); k = 9'", "4/r^9-r 2.2"),
    "lj96_cut": ("lj96/cut 2.5", "1 1", "0.5 1.1 2.2"),
    "lj_cubic": ("lj/cubic", "1 1", "0.5 1.1"),
    "lj_cut": ("lj/cut 2.5", "1 1", "0.5 1.1 2.2"),
    "lj_cut_coul_cut": ("lj/cut/coul/cut 2.5", "1 1", "0.5 1.1 1.9 2.2"),
    "lj_cut_coul_debye": ("lj/cut/coul/debye 1.5 2.5 1.9", "1 1", "0.5 1.1 2.2"),
    "lj_cut_coul_dsf": ("lj/cut/coul/dsf 0.6 1.9 2.2", "1 1", "0.5 1.1 2.5"),
    "lj_cut_soft": ("lj/cut/soft 2 0.5 2.5", "1 1 0.9", "0.5 1.1 0.4 2.2"),
    "lj_cut_sphere": ("lj/cut/sphere 2.5", "1", "0.5 2.2"),
    "lj_expand": ("lj/expand 2.5", "1 1 -0.1", "0.5 0.8 0.3 2.2"),
    "lj_expand_sphere": ("lj/expand/sphere 1.2", "0.1 0.3", "0.2 0.28 0.9"),
    "lj_gromacs": ("lj/gromacs 1.5 2.5", "1 1", "0.5 1.1 1.3 2.2"),
    "lj_sf": ("lj/sf 2.5", "1 1", "0.5 1.1 2.2"),
    "lj_smooth": ("lj/smooth 1.5 2.5", "1 1", "0.5 1.1 1.3 2.2"),
    "lj_smooth_linear": ("lj/smooth/linear 2.5", "1 1", "0.5 1.1 2.2"),
    "mie_cut": ("mie/cut 2.5", "1 1 12 6", "0.5 1.1 14.5 7 2.2"),
    "morse": ("morse 2.5", "1 4 1.1", "0.5 3 1.2 2.2"),
    "nm_cut": ("nm/cut 2.5", "1 1.1 12 6", "0.5 1.2 9.5 4 2.2"),
    "soft": ("soft 1.6", "20", "30 2"),
    "table": ("table spline 3000", "morse.table MORSE", "morse.table MORSE 2.2"),
    "ufm": ("ufm 2.5", "10 0.7", "20 0.8 2.2"),
    "yukawa": ("yukawa 1.5 2.5", "2", "3 2.2"),
    "zbl": ("zbl 1.5 2.5", "3 3", "8 8"),
    "zero": ("zero 2.5", "", "2.2"),
}
SOURCES = "".join(path.read_text() for path in (ROOT / "src" / "pair").glob("*.c"))
# The many-body styles have tests of their own.
STYLES = sorted(re.findall(r"^MD_PAIR_STYLE\((\w+)\)(?![^;]*many_body)", SOURCES, re.MULTILINE))

CRYSTAL = """
    atom_style charge
    lattice fcc 0.8442
    region box block 0 3 0 3 0 3
    create_box 2 box
    create_atoms 1 box basis 2 2
    mass * 1
    set type 1 charge 0.7
    set type 2 charge -1.6
"""
SPHERES = """
    atom_style sphere
    lattice fcc 0.8442
    region box block 0 3 0 3 0 3
    create_box 2 box
    create_atoms 1 box basis 2 2
    variable d atom 0.8+0.1*sin(id)
    set group all diameter v_d density 3
"""
WRITE_TABLE = """
    pair_style morse 3
    pair_coeff * * 1 4 1.1
    pair_write 1 1 2000 r 0.5 2.5 morse.table MORSE
"""
TABLE = "# UNITS: lj\n\nA\nN 3\n\n1 0.5 4 8\n2 1.5 1 2\n3 2.5 0 0\n"


def crystal_for(style):
    return SPHERES if "sphere" in style else CRYSTAL


def choose(style, both=True):
    words, first, second = EXAMPLES[style]
    return f"pair_style {words}\npair_coeff * * {first}\n" + f"pair_coeff * 2 {second}\n" * both


def test_every_style_has_an_example():
    assert STYLES == sorted(EXAMPLES)


@pytest.mark.parametrize("style", STYLES)
def test_force_and_virial_follow_from_the_energy(mdrun, style):
    """Central differences of the energy as one atom moves, and as the box swells."""
    step = 1e-6
    moves = "".join(f"displace_atoms probe move {k * step} 0 0 units box\nrun 0\n" for k in (1, -2, 1))
    swells = "".join(
        f"change_box all x scale {factor} y scale {factor} z scale {factor} remap\nrun 0\n"
        for factor in (1 + step, (1 - step) / (1 + step))
    )
    run = mdrun(f"""{crystal_for(style)}{WRITE_TABLE}{choose(style)}
        displace_atoms all random 0.1 0.1 0.1 7 units box
        group probe id 5
        variable force equal fcm(probe,x)
        thermo_style custom step pe v_force press vol
        thermo_modify norm no format float %.17g
        {moves}{swells}""")
    _, energy, force, pressure, volume = np.array([table[1] for table in run.tables]).T
    assert style in ("zero", "dpd_tstat") or min(abs(force[2]), abs(pressure[2])) > 1e-2
    assert force[2] == pytest.approx(-(energy[0] - energy[1]) / (2 * step), rel=1e-5)
    assert pressure[2] == pytest.approx(-(energy[3] - energy[4]) / (volume[3] - volume[4]), rel=1e-5)


@pytest.mark.parametrize("precision", ["double", "mixed"])
@pytest.mark.parametrize(("both", "density"), [(False, "0.8442"), (True, "0.8442"), (True, "0.15")])
@pytest.mark.parametrize("unit", vector_units())
def test_tallies_change_no_bit(mdrun, monkeypatch, unit, both, density, precision):
    """Thermo output on every step also keeps the steps from being fused."""
    monkeypatch.setenv("MDRUN_VECTORS", unit)
    script = "".join(
        f"""clear{crystal_for(style).replace("0.8442", density)}{WRITE_TABLE * (style == "table")}{choose(style, both)}
        velocity all create 1.44 87287 loop geom
        fix move all nve
        thermo_style custom step temp pe press
        thermo_modify format float %.17g
        thermo {every}
        run 30
        """
        for style in STYLES
        for every in (0, 1)
    )
    ends = [table[-1] for table in mdrun(script, precision=precision).tables]
    assert len(ends) == 2 * len(STYLES)
    assert dict(zip(STYLES, ends[::2], strict=True)) == dict(zip(STYLES, ends[1::2], strict=True))


def test_restart_keeps_every_style(mdrun):
    hybrid = """
        pair_style hybrid/overlay lj/cut 2.5 yukawa 1.5 2 lj/cut 1.5
        pair_coeff * * lj/cut 2 0.3 1
        pair_coeff 1 1 none
        pair_coeff 2 2 lj/cut 1 1 1
        pair_coeff 1 2 yukawa 2
        pair_modify pair lj/cut 2 tail yes
    """
    choices = [choose(style) + "pair_modify shift yes\n" for style in STYLES if style != "table"] + [hybrid]
    show = "thermo_modify format float %.17g\nrun 0\n"
    run = mdrun(
        "".join(
            f"clear{crystal_for(pair)}{pair}{show}write_restart a\nclear\nread_restart a\n{show}" for pair in choices
        )
    )
    assert len(run.tables) == 2 * len(choices)
    assert run.tables[::2] == run.tables[1::2]


IONS = """
    atom_style charge
    region box block 0 9 0 9 0 9
    create_box 1 box
    mass 1 1
    create_atoms 1 single 0 0 0
    create_atoms 1 single {} 0 0
    set atom 1 charge 2
    set atom 2 charge -3
"""
SHOW_COULOMB = 'run 0\nprint "RESULT $(2*ecoul) $(evdwl)"\n'


@pytest.mark.parametrize("precision", ["double", "mixed"])
@pytest.mark.parametrize("style", ["coul/cut", "coul/debye 0"])
def test_bare_charges_may_come_close(mdrun, style, precision):
    """Here the powers of a Lennard-Jones part would overflow a float."""
    r = 2.0**-22
    run = mdrun(IONS.format(r) + f"pair_style {style} 1\npair_coeff * *\n{SHOW_COULOMB}", precision=precision)
    assert run.results == [pytest.approx([-6 / r, 0], rel=1e-6)]


def test_restart_keeps_the_dielectric_unless_the_script_has_one(mdrun):
    script = IONS.format(2) + "pair_style coul/cut 3\npair_coeff * *\ndielectric 1.5\nwrite_restart a\n"
    for lines in "read_restart a", "dielectric 6\nread_restart a", "read_restart a\ndielectric 1":
        script += f"clear\n{lines}\n{SHOW_COULOMB}"
    assert mdrun(script, ranks=2).results == [pytest.approx([energy, 0]) for energy in (-2, -0.5, -3)]


def test_pair_write_with_charges(mdrun, tmp_path):
    script = "units metal" + IONS.format(2) + "pair_style coul/debye 0.5 3\npair_coeff * *\ndielectric 2\n"
    mdrun(script + "pair_write 1 1 3 r 1 3.5 unit A\npair_write 1 1 3 r 1 3.5 given A 2 -0.4")
    r = np.array([1, 2.25, 3.5])
    for name, charges in ("unit", 1), ("given", -0.8):
        energy = 14.399645 / 2 * charges * np.exp(-0.5 * r) / r * (r < 3)
        rows = np.loadtxt((tmp_path / name).read_text().splitlines()[-3:])
        assert rows[:, 2:] == pytest.approx(np.column_stack([energy, energy * (0.5 + 1 / r)]), rel=1e-12)


@pytest.mark.parametrize(
    ("style", "coeffs", "like", "any_pair"),
    [
        ("coul/debye 0.5 3", "", "1", "1 1 3"),
        ("lj/cut/coul/cut 3", "2 1", "1 2 1", "1 1 2 1 3"),
        ("lj/cut/coul/debye 0.5 3 4", "2 1", "1 2 1", "1 1 2 1 3 4"),  # LAMMPS loses the 4
        ("buck/coul/cut 3", "9 0.2 1", "1 9 0.2 1", "1 1 9 0.2 1 3 3"),
        ("lj/cut/coul/dsf 0.5 3", "2 1", None, None),
    ],
)
def test_coefficients_with_charges_in_data_files(mdrun, tmp_path, style, coeffs, like, any_pair):
    mdrun(IONS.format(2) + f"pair_style {style}\npair_coeff * * {coeffs}\nwrite_data a\nwrite_data b pair ij")
    for name, line in ("a", like), ("b", any_pair):
        assert re.findall(r"Coeffs # \S+\n\n(.*)", (tmp_path / name).read_text()) == ([line] if line else [])


@pytest.mark.parametrize(
    ("commands", "error"),
    [
        ("pair_style coul/cut 2\npair_coeff * *\nrun 0", "coul/cut needs charges.*atom_style charge"),
        ("fix f all efield 1 0 0", "fix efield: atom_style atomic has no q"),
    ],
)
def test_refusal_without_charges(mdrun, commands, error):
    mdrun(re.sub(".*charge.*", "", CRYSTAL) + commands, error=error, ranks=2)


def test_soft_atoms_may_coincide(mdrun):
    pair = "region box block 0 9 0 9 0 9\ncreate_box 1 box\nmass 1 1\n" + "create_atoms 1 single 1 1 1\n" * 2
    run = mdrun(pair + "pair_style soft 1\npair_coeff * * 3\nrun 0", precision="mixed")
    assert (run.column("E_pair"), run.column("Press")) == ([pytest.approx(3)], [0])


def lennard_jones(r):
    return 4 * (r**-12 - r**-6), 24 * (2 * r**-13 - r**-7)


def rippled(r):
    """Too fine for a refit."""
    return 3 - r + 1e-5 * np.cos(100 * r), 1 + 1e-3 * np.sin(100 * r)


@pytest.mark.parametrize("precision", ["double", "mixed"])
@pytest.mark.parametrize("unit", vector_units())
def test_tables_keep_their_stated_error(mdrun, tmp_path, monkeypatch, unit, precision):
    """Lone pairs at distances that floats hold exactly, from the inner cutoff to beyond the outer."""
    monkeypatch.setenv("MDRUN_VECTORS", unit)
    shapes, points, r = (lennard_jones, rippled), np.linspace(0.75, 2.5, 20000), np.arange(192, 660) / 256
    for kind, shape in enumerate(shapes, 1):
        rows = np.column_stack([np.ones_like(points), points, *shape(points)])
        np.savetxt(tmp_path / f"t{kind}", rows, "%.17g", header=f"A\nN {len(points)}\n", comments="")
    atoms = "".join(
        f"create_atoms {kind} single {8 * kind + x} {k % 22 * 4} {k // 22 * 4}\n"
        for kind in (1, 2)
        for k, distance in enumerate(r)
        for x in (0, distance)
    )
    script = f"""region box block 0 24 0 88 0 88
        create_box 2 box
        mass * 1
        {atoms}
        pair_style table spline 4000
        pair_coeff * * t1 A
        pair_coeff 2 2 t2 A
        compute pe all pe/atom
        dump 1 all custom 1 pairs c_pe fx
        dump_modify 1 sort id format float %.17g
        run 0"""
    mdrun(script, precision=precision)
    found = np.loadtxt(tmp_path / "pairs", skiprows=9)[1::2].reshape(2, -1, 2) * [2, 1]
    nearby = np.clip(np.sqrt(np.linspace(0.9, 1.1, 21))[:, None] * r, 0.75, 2.5)
    for shape, got in zip(shapes, found, strict=True):
        for column in range(2):
            size = np.abs(shape(nearby)[column]).max(axis=0)
            assert np.all(np.abs(got[:, column] - shape(r)[column] * (r < 2.5)) <= 1e-5 * size)


def test_table_converts_metal_to_real_units(mdrun, tmp_path):
    energies = []
    for units in ("real", "metal"):
        (tmp_path / "t").write_text(TABLE.replace("lj", units))
        script = f"units real{CRYSTAL.replace('0.8442', '2')}pair_style table linear 50\npair_coeff * * t A\nrun 0"
        energies += mdrun(script).column("E_pair")
    assert energies[1] / energies[0] == pytest.approx(23.060549, rel=1e-6)


@pytest.mark.parametrize(
    ("table", "error"),
    [
        (TABLE.replace("A\n", "B\n"), "no table named 'A'"),
        (TABLE.replace("N 3", "N 4"), "ends within a table"),
        (TABLE.replace("N 3", "R 1 2"), "line 4: .*must give N"),
        (TABLE.replace("N 3", "N 3000000000"), "line 4: .*N"),
        (TABLE.replace("1.5", "0.5"), "line 7: .*must be positive and rise"),
        (TABLE.replace("1 2\n", "1 two\n"), "line 7: .*the force"),
        (TABLE.replace("lj", "si"), "in si units"),
        (TABLE.replace("0.5", "1.4"), "Step 0, atom .*closer .* pair table"),
    ],
)
def test_bad_table(mdrun, tmp_path, table, error):
    (tmp_path / "t").write_text(table)
    mdrun(CRYSTAL + "pair_style table linear 50\npair_coeff * * t A\nrun 0", error=error)


ADAPT = "pair_style lj/cut 2\npair_coeff * * 1 1\nvariable a equal 1\nfix f all adapt 1 "


@pytest.mark.parametrize(
    ("commands", "error"),
    [
        ("pair_style morse 2\npair_coeff 1 1 1 1 1\npair_coeff 2 2 1 1 1\nrun 0", "1 and 2, and morse cannot mix"),
        ("pair_style lj/cut 2\npair_coeff 1 1 1 1\npair_coeff 2 2 -1 1\nrun 0", "cannot mix"),
        ("pair_style lj/cut 2\npair_coeff 1 * 1 1\nrun 0", "no pair_coeff for types 2 and 2"),
        ("pair_style lj/cut 2\npair_coeff * * 1 1 -2", "must not be negative"),
        ("pair_style lj/gromacs 3 2\npair_coeff * * 1 1", "inner cutoff"),
        ("pair_style mie/cut 2\npair_coeff * * 1 1 6 6", "differ"),
        ("pair_style lj/cut 2\npair_coeff * * 1 1\npair_modify shift yes tail yes\nrun 0", "together with shift"),
        ("pair_style hybrid lj/cut 2 soft 1\npair_coeff * * soft 1\nrun 0", "no pair_coeff uses the sub-style lj/cut"),
        ("pair_style hybrid lj/cut 2 soft 1\npair_coeff 1 1 soft 1\npair_coeff 2 2 lj/cut 1 1\nrun 0", "cannot mix"),
        ("pair_style hybrid soft 1\npair_coeff * * morse 1 1 1", "'morse' is not in use"),
        ("pair_style hybrid hybrid soft 1", "cannot be a sub-style"),
        ("pair_style hybrid" + " soft 1" * 17, "limit is 16"),
        (WRITE_TABLE + "pair_style table linear 9\npair_coeff * * morse.table MORSE 3", "outside the table"),
        (WRITE_TABLE + "pair_write 1 1 9 r 1 2 nowhere/t A", "cannot open nowhere/t"),
        (ADAPT + "pair lj/cut cutoff * * v_a\nrun 0", "no parameter 'cutoff'"),
        (ADAPT + "pair soft a * * v_a\nrun 0", "'soft' is not in use"),
        (ADAPT + "atom charge v_a", "atom"),
        ("pair_style lj/cut/coul/cut 2 -3", "Coulomb cutoff"),
        ("pair_style coul/cut 2\npair_coeff * * 2 0.5", "0.5"),
        ("pair_style lj/cut/coul/dsf 0.5 2\npair_coeff * * 1 1 2 3", "3"),
        ("pair_style coul/dsf 0.5 0\npair_coeff * *", "cutoff must be positive"),
        ("pair_style coul/cut 2\npair_coeff * *\nprint $(ecoul)", "run 0"),
        ("pair_style hybrid coul/dsf 1 2 soft 1\npair_coeff * * soft 1\npair_coeff 1 1 coul/dsf\nrun 0", "type 2"),
        ("pair_style lj/cut/coul/long 2", "long-range"),
        ("pair_style coul/wolf 0.2 2", "mdrun lacks"),
        ("variable u atom x\nfix f all efield 1 0 0 energy v_u", "constant field"),
        ("variable u atom x\nfix f all efield v_u 0 0 energy v_u potential v_u", "not both"),
        ("variable u atom x\nfix f all efield v_u 0 0\nminimize 0 0 1 1", "energy or potential"),
    ],
)
def test_refusal(mdrun, commands, error):
    mdrun(CRYSTAL + commands, error=error)


@pytest.mark.parametrize("devices", ["one/node 0", "one/gpu 1", "multi/gpu 2"])
def test_the_gpu_arguments_of_2010_are_accepted(mdrun, devices):
    script = "lattice fcc 0.8442\nregion box block 0 3 0 3 0 3\ncreate_box 1 box\ncreate_atoms 1 box\nmass 1 1\n"
    run = mdrun(script + f"pair_style lj/cut/gpu {devices} 2.5\npair_coeff 1 1 1 1\nrun 0\n")
    assert run.column("E_pair") == pytest.approx([-6.7733681])  # step 0 of the LAMMPS melt


def test_a_table_is_found_in_the_folders_of_potentials(mdrun, tmp_path, monkeypatch):
    (tmp_path / "far").mkdir()
    (tmp_path / "far" / "a.table").write_text("\n" + TABLE.replace("lj", "metal"))
    monkeypatch.setenv("LAMMPS_POTENTIALS", f"{tmp_path}/nowhere::{tmp_path}/far")
    script = """units real
        region box block 0 9 0 9 0 9
        create_box 1 box
        create_atoms 1 single 1 1 1
        create_atoms 1 single 2.5 1 1
        mass 1 1
        pair_style table spline 2000
        pair_coeff 1 1 elsewhere/a.table A
        run 0
    """
    assert mdrun(script).column("E_pair") == pytest.approx([23.060549], rel=1e-5)
    mdrun(script, "--check")
    mdrun(script.replace("a.table", "b.table"), error="elsewhere/b.table.*LAMMPS_POTENTIALS")
    assert "b.table does not exist" in mdrun(script.replace("a.table", "b.table"), "--check", error="1 problem").out
