"""Each mistake gets its warning, once, and the script that is nearest to it but correct gets none."""

import numpy as np
import pytest

CRYSTAL = """
    lattice fcc 0.8442
    region box block 0 3 0 3 0 3
    create_box 2 box
    create_atoms 1 box basis 2 2
    mass * 1
    pair_style lj/cut 2.5
    pair_coeff * * 1 1
    velocity all create 1 1 loop geom
    region left block 0 1.2 INF INF INF INF
    region most block 0.7 3 INF INF INF INF
    group left region left
    group most region most
    group right subtract all left
    compute left left temp
"""
NVE = "fix 1 all nve\n"
NVT = "nvt temp 1 1 0.5\n"
NPT = "fix 1 all npt temp 1 1 0.5 iso 1 1 5\n"
SLAB = "change_box all z delta -1 1 boundary p p f\n"
SHEAR = "compute flow all temp/deform\nchange_box all triclinic\nfix 2 all deform 1 xy erate 0.1 remap "
RECENTER = "fix 2 all recenter INIT INIT INIT\n"
PROFILE = "compute layers all chunk/atom bin/1d z lower 0.5\nfix 3 all ave/chunk 1 1 1 layers vx\n"
RESCALE = "temp/rescale 1 1 1 0.1 1\n"
LANGEVIN = "langevin 1 1 1 7\n"
STYLE = "thermo_style custom step temp\n"

# The warning, a script that earns it, and one that does not.
MISTAKES = {
    "twice": (r"fix 2 (nvt) integrates atoms that an earlier", NVE + "fix 2 left " + NVT, "fix 2 left " + NVT),
    "same_group": ("move twice", "fix 1 left nve\nfix 2 left nve/limit 1", "fix 1 left nve\nfix 1 left nve"),
    "overlap": ("move twice", "fix 1 left nve\nfix 2 most " + NVT, "fix 1 left nve\nfix 2 right " + NVT),
    "never": ("no fix integrates", "fix 1 all " + LANGEVIN, NPT),
    "tail": ("box is not periodic", NVE + SLAB + "pair_modify tail yes", NVE + "pair_modify tail yes"),
    "idle_tail": ("'compute no'", NVE + "pair_modify tail yes compute no", NVE + "pair_modify compute no"),
    "thermo_pressure": (
        "left, which is for group left only",
        NVE + "thermo_modify temp left",
        NVE + STYLE + "thermo_modify temp left",
    ),
    "barostat": (
        "fix 1: the pressure is that of all atoms",
        NPT + "fix_modify 1 temp left",
        NPT + "fix_modify 1 temp left press thermo_press",
    ),
    "thermostat": (
        "acts on group right, but its temperature left is that of group left",
        f"{NVE}fix 2 right {RESCALE}fix_modify 2 temp left",
        f"{NVE}fix 2 left {RESCALE}fix_modify 2 temp left",
    ),
    "bias": (
        "acts on group right",
        f"{NVE}fix 2 right {LANGEVIN}fix_modify 2 temp left",
        f"{NVE}compute c all temp/com\nfix 2 right {LANGEVIN}fix_modify 2 temp c",
    ),
    "velocity": ("another group", NVE + "velocity all scale 2 temp left", NVE + "velocity left scale 2 temp left"),
    "remap": ("the fix has another remap", NVE + SHEAR + "x", NVE + SHEAR + "v"),
    "no_flow": ("there is no fix deform", NVE + "compute flow all temp/deform", NVE),
    "recenter": ("fix 2 (recenter) acts before fix 1", RECENTER + NVE, NVE + RECENTER),
    "swap": (
        "fix 2 (viscosity) swaps velocities just before fix 3",
        f"{NVE}fix 2 all viscosity 1 x z 4\n{PROFILE}",
        f"{NVE}{PROFILE}fix 2 all viscosity 1 x z 4",
    ),
    "same_id": (
        "fix 2 for group right replaces the one for group left",
        f"{NVE}fix 2 left {RESCALE}fix 2 right {RESCALE}",
        f"{NVE}fix 2 left {RESCALE}unfix 2\nfix 2 right {RESCALE}",
    ),
    "thermo_style": (
        "undone an earlier 'thermo_modify lost'",
        f"{NVE}thermo_modify lost ignore\n{STYLE}",
        f"{NVE}thermo_modify lost ignore flush yes\n{STYLE}thermo_modify lost ignore",
    ),
    "timestep": (
        "timestep from 0.002 to 0.001",
        f"clear\ntimestep 0.002\nunits metal{CRYSTAL.replace('0.8442', '2')}{NVE}",
        f"clear\nunits metal\ntimestep 0.002{CRYSTAL.replace('0.8442', '2')}{NVE}",
    ),
    "write_data": (
        "leaves out the coefficients of types 1 and 2",
        NVE + "pair_coeff 2 2 4 1\nwrite_data a.data",
        NVE + "pair_coeff 2 2 4 1\nwrite_data a.data pair ij\npair_coeff 1 2 2 1\nwrite_data a.data",
    ),
}


def warnings(run):
    return [line for line in run.out.splitlines() if line.startswith("WARNING")]


@pytest.mark.parametrize(("name", "ranks"), [(name, 1) for name in MISTAKES] + [("overlap", 2)])
def test_mistake(mdrun, name, ranks):
    words, wrong, right = MISTAKES[name]
    (warning,) = warnings(mdrun(f"{CRYSTAL}{wrong}\nrun 1\nrun 1", ranks=ranks))
    assert words in warning
    assert warnings(mdrun(f"{CRYSTAL}{right}\nrun 1\nrun 1", ranks=ranks)) == []


def test_only_steps_of_dynamics_need_an_integrator(mdrun):
    script = CRYSTAL + "write_dump all atom a.dump\nrerun a.dump dump x y z\nminimize 0 0 2 2\nrun 0\n"
    assert warnings(mdrun(script)) == []
    assert len(warnings(mdrun(script + "run 1 pre no"))) == 1


def test_mixing_is_noted_but_is_no_warning(mdrun):
    """LAMMPS counts 2 of 3 too."""
    coeffs = "".join(f"pair_coeff {types} 1 1\n" for types in ("1 1", "2 2", "3 3", "1 3"))
    script = CRYSTAL.replace("create_box 2", "create_box 3").replace("pair_coeff * * 1 1", coeffs)
    run = mdrun(script + "pair_modify mix arithmetic\nrun 0\nrun 0\npair_coeff * * 1 1\nrun 0")
    assert [line for line in run.out.splitlines() if "mixing" in line] == [
        "lj/cut: coefficients for 2 of 3 pairs of unlike types were generated by arithmetic mixing"
    ]
    assert warnings(run) == []


# ---- Tables


def write_table(folder, r, energy, force, heading="", digits=".10g"):
    rows = "".join(f"1 {a:{digits}} {b:{digits}} {c:{digits}}\n" for a, b, c in zip(r, energy, force, strict=True))
    (folder / "t").write_text(f"A\nN {len(r)} {heading}\n\n{rows}")


def lennard_jones(points, cutoff=2.5, outer=2.5):
    r = np.linspace(0.7, outer, points)
    return r, 4 * (r**-12 - r**-6) * (r < cutoff), 24 * (2 * r**-13 - r**-7) * (r < cutoff)


READ = CRYSTAL + "pair_style table linear 100\npair_coeff * * t A\n"


@pytest.mark.parametrize("digits", [".15g", ".6g", ".4f"])
@pytest.mark.parametrize("shape", [(8,), (50,), (20000,), (500, 2, 3), (2000, 12, 12)])
def test_sound_table_gets_no_warning(mdrun, tmp_path, shape, digits):
    r, energy, force = lennard_jones(*shape)
    write_table(tmp_path, r, energy, force, f"R 0.7 {r[-1]}", digits)
    assert warnings(mdrun(READ)) == []


@pytest.mark.parametrize("shape", [(200,), (20000,), (500, 2 ** (1 / 6), 5)])
@pytest.mark.parametrize("factor", [-1, 0, 2, 4.184, "1 / r"])
def test_forces_that_contradict_the_energies(mdrun, tmp_path, shape, factor):
    r, energy, force = lennard_jones(*shape)
    write_table(tmp_path, r, energy, force * (1 / r if factor == "1 / r" else factor))
    (warning,) = warnings(mdrun(READ))
    assert "t: the forces of table A contradict the slope of its energies between r = 0.7 and" in warning


def test_distances_that_contradict_the_heading(mdrun, tmp_path):
    write_table(tmp_path, *lennard_jones(10), "RSQ 0.7 2.5")
    assert warnings(mdrun(READ)) == [
        "WARNING: t: 8 distances of table A differ from those of its RSQ heading, which are used instead"
    ]


# Among 125 atoms at rest, atom 127 flies at atom 126 and feels no force: 2 - 0.01 * step is below 1.005 from step 100.
COLLISION = """
    lattice sc 0.037
    region box block 0 5 0 5 0 5
    create_box 1 box
    create_atoms 1 box
    create_atoms 1 single 6.5 7.5 7.5 units box
    create_atoms 1 single 8.5 7.5 7.5 units box
    mass 1 1
    group bullet id 127
    velocity bullet set -2 0 0 units box
"""
FLAT = "pair_style table linear 10\npair_coeff * * t A\n"
TOO_CLOSE = "atom 12[67]: it has come closer to another atom than the inner cutoff of their pair table"
UNCHECKED = "neigh_modify every 30 check no\n"
COLLISIONS = {
    "plain": (NVE, "Step 100, " + TOO_CLOSE),
    "thermo": (NVE + "thermo 50", "Step 100, " + TOO_CLOSE),
    "no_tally": (NVE + "thermo 50\nthermo_style custom step", "Step 100, " + TOO_CLOSE),
    "nvt": (UNCHECKED + "fix 1 all nvt temp 1 1 1e6", "Step 100, " + TOO_CLOSE),
    "rescaled": (NVE + "fix 2 all temp/berendsen 1 1 1e6", "Step 100, " + TOO_CLOSE),
    "forced": (NVE + UNCHECKED + "fix 2 all aveforce 0 0 0", "Step 100, " + TOO_CLOSE),
    "hybrid": (
        NVE + "pair_style hybrid/overlay soft 3 table linear 10\npair_coeff * * soft 0\npair_coeff * * table t A",
        "Step 100, " + TOO_CLOSE,
    ),
    "unchecked": (NVE + UNCHECKED, "Step 100, " + TOO_CLOSE),
    "at_once": ("displace_atoms bullet move -1 0 0 units box\nthermo_style custom step", "Step 0, " + TOO_CLOSE),
    "minimize": ("displace_atoms bullet move -1 0 0 units box\nminimize 0 0 1 1", "Step 0, " + TOO_CLOSE),
    "other_cause": (
        NVE + "variable f equal exp(710*(step>4))\nfix 2 bullet addforce v_f 0 0",
        "Step 6, atom 127: its position is not finite",
    ),
}


@pytest.mark.parametrize(("precision", "ranks"), [("double", 1), ("mixed", 1), ("mixed", 2)])
@pytest.mark.parametrize("name", COLLISIONS)
def test_pair_closer_than_its_table(mdrun, tmp_path, name, precision, ranks):
    script, error = COLLISIONS[name]
    write_table(tmp_path, [1.005, 2, 3], [0] * 3, [0] * 3)
    mdrun(f"{COLLISION}{FLAT}{script}\nrun 200", error=error, precision=precision, ranks=ranks)
