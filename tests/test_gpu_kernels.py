"""The GPU's kernels with warps and blocks that are nearly empty, and under compute-sanitizer."""

import json
import re
import shutil

import pytest
from cases import CASES
from harness import execute, mdrun_command
from test_three_body import crystal

pytestmark = pytest.mark.gpu

COUNTS = [33, 128, 129, 131, 257]

# Without pair forces the temperature stays as it was set; each rescaling changes it, so that a stale sum shows.
NEARLY_EMPTY_BLOCKS = f"""
variable n index {" ".join(map(str, COUNTS))}
label again
clear
lattice sc 0.8
region box block 0 7 0 7 0 7
create_box 1 box
create_atoms 1 box
group extra id > $n
delete_atoms group extra
mass 1 1.0
velocity all create 1.0 87287
fix move all nve
thermo 1
run 2
velocity all scale 2.5
run 2
next n
jump SELF again
"""

# Every kernel: fused and tallying forces, one and many types, sums, maps, the general list, streaming tiles
# with and without a pass, and a sparse grid with strays.
TOUR = """
lattice fcc 0.8442
region box block 0 5 0 5 0 5
create_box 2 box
create_atoms 1 box
group extra id > 385
delete_atoms group extra
mass * 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 2.5
pair_coeff * * 1.0 1.0
fix move all nve
run 12
set type 1 type/fraction 2 0.3 1
pair_coeff 2 2 0.5 0.9 2.0
unfix move
fix move all npt temp 1 1 0.5 iso 1 1 5
fix bath all langevin 1 1 1 1 zero yes
compute rdf all rdf 10
compute near all coord/atom cutoff 1.5
compute most all reduce max c_near
variable speed atom vx^2
compute sum all reduce sum v_speed
thermo_style custom step temp press c_rdf[5][2] c_most c_sum
dump frames all h5md 4 tour.h5 position image velocity force species
run 8
undump frames
pair_style lj/cut 12
run 2
clear
lattice fcc 0.8442
region box block 0 ${cells} 0 ${cells} 0 ${cells}
create_box 1 box
create_atoms 1 box
mass * 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 2.5
pair_coeff * * 1.0 1.0
neigh_modify every 2 check no
fix move all nve
run 3
unfix move
fix move all nvt temp 3 3 1
run 1
clear
lattice fcc 0.8442
region box block 0 900 0 900 0 900
region drop block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 region drop
create_atoms 1 random 600 1 NULL
mass * 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 2.5
pair_coeff * * 1.0 1.0
neigh_modify every 2 check no
fix move all nvt temp 3 3 1
run 3
"""


# The three-body kernels: one and two elements, per-atom tallies, and too little room for bonds. A style alone runs in
# the persistent kernel, and a hybrid outside it.
THREE_BODY_TOUR = """
variable style index sw tersoff
variable constant index 5.43 4.3
label again
clear
units metal
lattice diamond ${constant}
region box block 0 3 0 2 0 2
create_box 2 box
create_atoms 1 box basis 2 2
group extra id > 91
delete_atoms group extra
mass * 28
velocity all create 3000 87287 loop geom
pair_style ${style}
pair_coeff * * alloy.${style} Si Si
neigh_modify delay 0 every 2 check no
fix move all nve
run 4
pair_coeff * * alloy.${style} Si X
unfix move
fix move all npt temp 3000 3000 0.1 iso 0 0 10
compute pe all pe/atom
compute sum all reduce sum c_pe
thermo_style custom step pe c_sum
run 3
unfix move
fix move all nve
pair_style hybrid/overlay ${style} lj/cut 4
pair_coeff * * ${style} alloy.${style} Si X
pair_coeff * * lj/cut 0.01 2
run 3
next style constant
jump SELF again
"""

# One element and two, in the persistent kernel and outside it.
EAM_TOUR = "".join(
    f"""
clear
units metal
lattice fcc 3.615
region box block 0 {edge} 0 {edge} 0 {edge}
create_box 2 box
create_atoms 1 box basis 2 2
pair_style eam/alloy
pair_coeff * * three.eam.alloy Cu Cu
velocity all create 1600 87287 loop geom
neighbor 1.0 bin
fix move all nve
run 2
pair_coeff * * three.eam.alloy Cu Big
run 0
"""
    for edge in (4, 26)
)

# DPD with one set of coefficients and in a flow, spheres, and a formula, in tiles that stream.
SOFT_TOUR = """
atom_style sphere
lattice fcc 3.0
region box prism 0 12 0 12 0 12 0 0 0
create_box 1 box
create_atoms 1 box
set group all diameter 0.6
velocity all create 1.0 87287 loop geom
pair_style dpd 1.0 1.0 34387
pair_coeff * * 25 4.5
fix move all nve
run 3
fix shear all deform 1 xy erate 0.1 remap v
run 2
unfix shear
pair_style lj/cut/sphere 2.0
pair_coeff * * 1
run 2
pair_style lepton 1.2
pair_coeff * * 1/r^4
run 2
"""

# Bonds and angles in the persistent kernel and outside it, with and without fractional weights.
CHAINS_TOUR = """
atom_style full
bond_style harmonic
angle_style harmonic
special_bonds fene
read_data branched.data
pair_style lj/cut 1.12
pair_coeff * * 1 1
velocity all create 1.0 87287 loop geom
neigh_modify every 2 check no
fix move all nve
run 5
replicate 10 10 9
fix bath all langevin 1 1 1 7
run 3
special_bonds lj 0 0.5 1
run 1
"""


# These are too large for the persistent kernel, and have so few neighbours that the list build scans.
BRANCHED = """
atom_style full
bond_style harmonic
angle_style harmonic
special_bonds fene
read_data branched.data
replicate 10 10 9
pair_style lj/cut 1.12
pair_coeff * * 1 1
velocity all create 1.0 87287 loop geom
"""
# One layer, whose atoms see their own images and those of their bonded neighbours.
NET = """
atom_style bond
lattice custom 1 a3 0 0 1.2 basis 0 0 0
region box block 0 350 0 350 0 1
create_box 1 box bond/types 1 extra/bond/per/atom 4 extra/special/per/atom 24
create_atoms 1 box
mass 1 1
pair_style lj/cut 1.6
pair_coeff * * 1 1
neighbor 0.1 bin
bond_style harmonic
bond_coeff 1 100 1
special_bonds fene
create_bonds many all all 1 0.9 1.1
velocity all create 1.0 87287 loop geom
"""
FEW_NEIGHBOURS = {
    "bonded": BRANCHED,
    "three_bonds_away": BRANCHED + "special_bonds lj 0 0.5 0",
    "radii_by_type": BRANCHED + "pair_coeff 1 2 0.5 0.9 1.0",
    "exclusions": BRANCHED + "neigh_modify exclude molecule/intra all",
    "tilted": BRANCHED + "change_box all triclinic xy final 2 yz final -3 remap units box",
    "thin": NET,
}


@pytest.mark.parametrize("precision", ["mixed", "double"])
@pytest.mark.parametrize("system", FEW_NEIGHBOURS)
def test_short_lists_have_the_pairs_of_the_cpu(mdrun, tmp_path, system, precision):
    shutil.copy(CASES / "data" / "branched.data", tmp_path)
    script = FEW_NEIGHBOURS[system] + "\nfix move all nve\nfix bath all langevin 1 1 1 7\nrun 0\nrun 20\n"

    def outcome(**how):
        run = mdrun(script, **how)
        pairs = re.search(r"Total # of neighbors = (\d+)", run.out)[1]
        return pairs, [run.column(title)[-1] for title in ("Temp", "E_pair", "E_mol", "Press")]

    pairs, values = outcome(device="cpu")
    assert outcome(precision=precision) == (pairs, pytest.approx(values, rel=1e-4 if precision == "mixed" else 1e-7))


@pytest.mark.parametrize(
    "commands",
    [
        "fix move all nve\ngroup some type 1\nfix bath some langevin 1 2 1 7",
        "fix move all nve\nfix bath all langevin 1 1 1 7 scale 2 3 tally yes\npair_coeff 1 2 0.5 0.9",
        "fix move all npt temp 1 1 0.5 iso 1 1 5",
        "fix move all nvt temp 1 1 0.5",
        "fix move all nve\npair_style hybrid/overlay soft 1 lj/cut 1.12\n"
        "pair_coeff * * soft 2\npair_coeff * * lj/cut 1 1",
    ],
)
def test_added_forces_have_the_bits_of_their_operations(mdrun, tmp_path, commands):
    """On steps that tally, the force kernel calls the operations."""
    shutil.copy(CASES / "data" / "branched.data", tmp_path)
    script = "".join(
        f"clear{BRANCHED}{commands}\nthermo_modify format float %.17g\nthermo {every}\nrun 30\n" for every in (1, 0)
    )
    tallied, plain = mdrun(script, precision="mixed").tables
    assert tallied[-1] == plain[-1]


def test_sums_over_nearly_empty_blocks(mdrun):
    run = mdrun(NEARLY_EMPTY_BLOCKS)
    temperatures = [run.column("Temp", table) for table in range(len(run.tables))]
    assert temperatures == [[1.0] * 3, [2.5] * 3] * len(COUNTS)


@pytest.mark.parametrize(("kib", "cutoff"), [(64, 3.5), (96, 4.5), (100, 5)])
def test_long_cutoffs_keep_their_tiles_in_less_shared_memory(mdrun, monkeypatch, kib, cutoff):
    script = f"""
        lattice fcc 0.8442
        region box block 0 30 0 30 0 30
        create_box 1 box
        create_atoms 1 box
        mass 1 1.0
        velocity all create 1.44 87287 loop geom
        pair_style lj/cut {cutoff}
        pair_coeff * * 1.0 1.0
        fix move all nve
        run 20
        """
    expected = mdrun(script).column("TotEng")
    monkeypatch.setenv("MDRUN_SHARED_KIB", str(kib))
    run = mdrun(script, precision="mixed")
    assert "tiles of up to" in run.out
    assert run.column("TotEng") == pytest.approx(expected, rel=1e-5)


NVT = "nvt temp 3000 3000 0.1"
NPT = "npt temp 3000 3000 0.1 tri 0 0 1"


def hot_crystal(style, elements, cells, skin=0.3):
    """The persistent kernel's last worker has fewer atoms than the others."""
    return f"""{crystal(style, cells, elements=elements)}
        group extra id 1:5
        delete_atoms group extra
        velocity all create 3000 87287 loop geom
        neighbor {skin} bin
        """


# On an H100 these sizes give an atom 8, 4, 2 and 1 lanes. The wide skin makes a warp take several groups of centres.
@pytest.mark.parametrize(
    ("style", "elements", "cells", "skin"),
    [
        ("sw", "Si", 1, 0.3),
        ("tersoff/zbl", "Si X", 8, 0.3),
        ("sw", "Si X", 12, 0.3),
        ("tersoff", "Si", 16, 0.3),
        ("sw", "Si", 18, 0.3),
        ("tersoff", "Si", 5, 9),
    ],
)
def test_three_body_persistent_kernel_agrees_with_separate_kernels(mdrun, tmp_path, style, elements, cells, skin):
    """Double precision takes the separate kernels."""
    shutil.copytree(CASES / "data", tmp_path, dirs_exist_ok=True)
    script = hot_crystal(style, elements, cells, skin)
    script += "".join(f"fix move all {fix}\nrun 30\nunfix move\n" for fix in ("nve", NVT, NPT))
    expected = mdrun(script)
    run = mdrun(script, "--report", "report.json", precision="mixed")
    for title in ("Temp", "PotEng", "Lx", "Fnorm"):
        assert run.column(title) == pytest.approx(expected.column(title), rel=1e-4)
    assert run.column("Pxy") == pytest.approx(expected.column("Pxy"), abs=10)
    if skin > 1:  # no rebuild interrupts the steps, and the persistent kernel has their passes within it
        assert json.loads((tmp_path / "report.json").read_text())["runs"][1]["kernels"]["pass"]["calls"] < 10


@pytest.mark.parametrize(("style", "cells", "fix"), [("sw", 8, "nve"), ("tersoff", 12, NVT), ("sw", 16, NPT)])
def test_three_body_persistent_kernel_keeps_its_bits(mdrun, tmp_path, style, cells, fix):
    """Whatever is put out, and after a restart."""
    shutil.copytree(CASES / "data", tmp_path, dirs_exist_ok=True)
    per_atom = "compute pe all pe/atom\ncompute sum all reduce sum c_pe\nfix mean all ave/time 3 1 3 c_sum"
    script = "".join(
        f"{hot_crystal(style, 'Si', cells)}fix move all {fix}\n{output}\nrun 60\nwrite_restart half\nrun 60\n"
        for output in (per_atom, "thermo 1", "")
    )
    script += f"""clear
        read_restart half
        pair_style {style}
        pair_coeff * * alloy.{style} Si
        neighbor 0.3 bin
        fix move all {fix}
        thermo_style custom step temp pe etotal press pxx pyy pxy lx fnorm
        thermo_modify format float %.17g
        run 60
        """
    last = [table[-1] for table in mdrun(script, precision="mixed").tables]
    assert last[1] == last[3] == last[5] == last[6]


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
@pytest.mark.parametrize(
    ("script", "runs"),
    [(TOUR, 6), (THREE_BODY_TOUR, 6), (EAM_TOUR, 4), (SOFT_TOUR, 4), (CHAINS_TOUR, 3)],
    ids=["pairs", "three_body", "eam", "soft", "chains"],
)
def test_compute_sanitizer(tmp_path, tool, script, runs):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not on the path")
    shutil.copytree(CASES / "data", tmp_path, dirs_exist_ok=True)
    sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", 9]
    run = execute([*sanitizer, *mdrun_command(precision="mixed"), "-var", "cells", 34], tmp_path, stdin=script)
    assert run.status == 0, run.out[-3000:] + run.err
    assert len(run.tables) == runs
