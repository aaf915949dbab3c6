"""The GPU's kernels with warps and blocks that are nearly empty, and under compute-sanitizer."""

import json
import re
import shutil

import pytest
from cases import CASES
from harness import execute, mdrun_command
from test_three_body import crystal
from tours import TOURS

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
@pytest.mark.parametrize("tour", TOURS)
def test_compute_sanitizer(tmp_path, monkeypatch, tool, tour):
    script, runs = TOURS[tour]
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not on the path")
    monkeypatch.setenv("CUDA_MPS_PIPE_DIRECTORY", str(tmp_path))  # the tool cannot watch a client of MPS
    shutil.copytree(CASES / "data", tmp_path, dirs_exist_ok=True)
    sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", 9]
    run = execute([*sanitizer, *mdrun_command(precision="mixed"), "-var", "large", 1], tmp_path, stdin=script)
    assert run.status == 0, run.out[-3000:] + run.err
    assert len(run.tables) == runs
