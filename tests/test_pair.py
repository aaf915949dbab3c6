"""Every pair style against itself, and what the pair commands refuse. tests/cases/pair/ compares them with LAMMPS."""

import re

import numpy as np
import pytest
from harness import ROOT

# The words after pair_style, and after pair_coeff for two types.
EXAMPLES = {
    "buck": ("buck 2.5", "3000 0.15 1", "2000 0.17 2 2.2"),
    "gauss": ("gauss 2.5", "-1 0.5", "2 0.9 2.2"),
    "lj96_cut": ("lj96/cut 2.5", "1 1", "0.5 1.1 2.2"),
    "lj_cubic": ("lj/cubic", "1 1", "0.5 1.1"),
    "lj_cut": ("lj/cut 2.5", "1 1", "0.5 1.1 2.2"),
    "lj_expand": ("lj/expand 2.5", "1 1 -0.1", "0.5 0.8 0.3 2.2"),
    "lj_gromacs": ("lj/gromacs 1.5 2.5", "1 1", "0.5 1.1 1.3 2.2"),
    "lj_sf": ("lj/sf 2.5", "1 1", "0.5 1.1 2.2"),
    "lj_smooth_linear": ("lj/smooth/linear 2.5", "1 1", "0.5 1.1 2.2"),
    "mie_cut": ("mie/cut 2.5", "1 1 12 6", "0.5 1.1 14.5 7 2.2"),
    "morse": ("morse 2.5", "1 4 1.1", "0.5 3 1.2 2.2"),
    "soft": ("soft 1.6", "20", "30 2"),
    "table": ("table spline 3000", "morse.table MORSE", "morse.table MORSE 2.2"),
    "yukawa": ("yukawa 1.5 2.5", "2", "3 2.2"),
    "zero": ("zero 2.5", "", "2.2"),
}
SOURCES = "".join(path.read_text() for path in (ROOT / "src" / "pair").glob("*.c"))
STYLES = sorted(re.findall(r"^MD_PAIR_STYLE\((\w+)\)", SOURCES, re.MULTILINE))

CRYSTAL = """
    lattice fcc 0.8442
    region box block 0 3 0 3 0 3
    create_box 2 box
    create_atoms 1 box basis 2 2
    mass * 1
"""
WRITE_TABLE = """
    pair_style morse 3
    pair_coeff * * 1 4 1.1
    pair_write 1 1 2000 r 0.5 2.5 morse.table MORSE
"""
TABLE = "# UNITS: lj\n\nA\nN 3\n\n1 0.5 4 8\n2 1.5 1 2\n3 2.5 0 0\n"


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
    run = mdrun(f"""{CRYSTAL}{WRITE_TABLE}{choose(style)}
        displace_atoms all random 0.1 0.1 0.1 7 units box
        group probe id 5
        variable force equal fcm(probe,x)
        thermo_style custom step pe v_force press vol
        thermo_modify norm no format float %.17g
        {moves}{swells}""")
    _, energy, force, pressure, volume = np.array([table[1] for table in run.tables]).T
    assert style == "zero" or min(abs(force[2]), abs(pressure[2])) > 1e-2
    assert force[2] == pytest.approx(-(energy[0] - energy[1]) / (2 * step), rel=1e-5)
    assert pressure[2] == pytest.approx(-(energy[3] - energy[4]) / (volume[3] - volume[4]), rel=1e-5)


@pytest.mark.parametrize("precision", ["double", "mixed"])
@pytest.mark.parametrize("both", [False, True])
def test_tallies_change_no_bit(mdrun, both, precision):
    """Thermo output on every step also keeps the steps from being fused."""
    script = "".join(
        f"""clear{CRYSTAL}{WRITE_TABLE * (style == "table")}{choose(style, both)}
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
        "".join(f"clear{CRYSTAL}{pair}{show}write_restart a\nclear\nread_restart a\n{show}" for pair in choices)
    )
    assert len(run.tables) == 2 * len(choices)
    assert run.tables[::2] == run.tables[1::2]


def test_soft_atoms_may_coincide(mdrun):
    pair = "region box block 0 9 0 9 0 9\ncreate_box 1 box\nmass 1 1\n" + "create_atoms 1 single 1 1 1\n" * 2
    run = mdrun(pair + "pair_style soft 1\npair_coeff * * 3\nrun 0", precision="mixed")
    assert (run.column("E_pair"), run.column("Press")) == ([pytest.approx(3)], [0])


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
    ],
)
def test_refusal(mdrun, commands, error):
    mdrun(CRYSTAL + commands, error=error)


@pytest.mark.parametrize("devices", ["one/node 0", "one/gpu 1", "multi/gpu 2"])
def test_the_gpu_arguments_of_2010_are_accepted(mdrun, devices):
    script = "lattice fcc 0.8442\nregion box block 0 3 0 3 0 3\ncreate_box 1 box\ncreate_atoms 1 box\nmass 1 1\n"
    run = mdrun(script + f"pair_style lj/cut/gpu {devices} 2.5\npair_coeff 1 1 1 1\nrun 0\n")
    assert run.column("E_pair") == pytest.approx([-6.7733681])  # step 0 of the LAMMPS melt
