"""Binary dumps, against files that LAMMPS 22 Jul 2025 wrote for the same scripts: those in tests/recorded/."""

import pytest
from harness import ROOT

RECORDED = ROOT / "tests" / "recorded"
# All numbers are exact in binary, and the atoms stay in LAMMPS's order.
GLIDING = """boundary p p f\nlattice sc 1\nregion b block 0 2 0 2 0 2\ncreate_box 2 b\ncreate_atoms 1 box\nmass * 1
set atom 3 type 2\nvelocity all set 0.25 0.5 0.125\ntimestep 0.125\nfix 1 all nve
comm_modify cutoff 1\natom_modify sort 0 0\n"""
BINARY = """dump 1 all atom 2 atom.bin\ndump_modify 1 image yes\nrun 2\nundump 1
change_box all triclinic xy final 0.5 xz final -0.25 units box
dump 2 all custom 2 custom.bin id type x vy\ndump_modify 2 units yes time yes colname x place thresh id > 2\nrun 2\n"""


@pytest.mark.parametrize("ranks", [1, 2])
def test_bin_files_are_those_of_lammps(mdrun, tmp_path, ranks):
    mdrun(GLIDING + BINARY, ranks=ranks)
    for name in "atom.bin", "custom.bin":
        assert (tmp_path / name).read_bytes() == (RECORDED / name).read_bytes(), name


def test_reading_the_files_of_lammps(mdrun, tmp_path):
    script = f"read_dump {RECORDED}/atom.bin 2 x y z\nwrite_dump all atom a.bin modify image yes\n"
    script += f"change_box all triclinic\nthermo_style custom step xz xhi\nrerun {RECORDED}/custom.bin dump vy\n"
    assert mdrun(GLIDING + script, ranks=2).tables[0][1:] == [[2, -0.25, 2], [4, -0.25, 2]]
    whole = (RECORDED / "atom.bin").read_bytes()
    assert (tmp_path / "a.bin").read_bytes() == whole[len(whole) // 2 :]
    (tmp_path / "a.bin").write_bytes(whole[:-9])
    mdrun(GLIDING + "rerun a.bin dump x y z", error="a.bin.*middle of a frame")


@pytest.mark.parametrize("missing", [1, 520, 670])
def test_appending_cuts_off_an_unfinished_frame(mdrun, tmp_path, missing):
    whole = (RECORDED / "atom.bin").read_bytes()
    (tmp_path / "a.bin").write_bytes(whole[:-missing])
    run = mdrun(GLIDING + "run 2\nwrite_dump all atom a.bin modify image yes append yes")
    assert (tmp_path / "a.bin").read_bytes() == whole and "a.bin.cut" in run.out


def test_appending_leaves_a_file_of_another_kind_alone(mdrun, tmp_path):
    (tmp_path / "a.bin").write_text("ITEM: TIMESTEP\n")
    mdrun(GLIDING + "write_dump all atom a.bin modify append yes", error="not a binary dump")
    assert (tmp_path / "a.bin").read_text() == "ITEM: TIMESTEP\n"


# ---- DCD

TILTED = GLIDING + "change_box all triclinic xy final 0.5 xz final -0.25 yz final 0.75 units box\n"
DCD = "set atom 2 image 1 -2 0\nreset_timestep 3\ndump 1 all dcd 2 unwrapped.dcd\ndump_modify 1 unwrap yes\n"


def without_titles(path):
    content = path.read_bytes()
    return content[:100] + content[260:]


@pytest.mark.parametrize("ranks", [1, 2])
def test_dcd_files_are_those_of_lammps(mdrun, tmp_path, ranks):
    mdrun(TILTED + DCD + "run 3\nrun 2", ranks=ranks)
    assert without_titles(tmp_path / "unwrapped.dcd") == without_titles(RECORDED / "unwrapped.dcd")


def test_appending_to_a_dcd_file_after_a_kill(mdrun, tmp_path):
    path = tmp_path / "unwrapped.dcd"
    path.write_bytes((RECORDED / path.name).read_bytes()[:-30])
    resumed = DCD.replace("dump 1", "run 4\ndump 1") + "dump_modify 1 append yes\nrun 1"
    assert "unwrapped.dcd.cut" in mdrun(TILTED + resumed).out
    assert path.read_bytes() == (RECORDED / path.name).read_bytes()
    mdrun(TILTED + "create_atoms 1 single 0.5 0.5 0.5\n" + resumed, error="has 9 atoms.* must have 8")
    assert path.read_bytes() == (RECORDED / path.name).read_bytes()
