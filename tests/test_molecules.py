"""Molecule files, edits of bonds, local values and bonds in H5MD. tests/cases/molecules/ compares them with LAMMPS."""

import gzip

import h5py
import pytest
from harness import ROOT

COMB = (ROOT / "tests" / "cases" / "data" / "comb.mol").read_text()
BOX = """
atom_style full
region box block 0 8 0 8 0 8
create_box 2 box bond/types 2 angle/types 1
labelmap atom 1 back 2 side
labelmap bond 1 stiff 2 soft
labelmap angle 1 bend
mass * 1
pair_style zero 2
pair_coeff * *
bond_style zero
bond_coeff *
angle_style zero
angle_coeff *
"""
COMBS = BOX + "molecule comb comb.mol\ncreate_atoms 0 single 4 4 4 mol comb 1\ncreate_atoms 0 single 0 0 0 mol comb 2\n"
BONDS = [[0, 1], [1, 2], [1, 4], [2, 5], [3, 2]]  # of comb.mol, from 0
BOTH = BONDS + [[a + 7, b + 7] for a, b in BONDS]


@pytest.fixture(autouse=True)
def comb_file(tmp_path):
    (tmp_path / "comb.mol").write_text(COMB)


def connectivity(path):
    with h5py.File(path) as file:
        groups = file.get("connectivity", {})
        for name, bonds in groups.items():
            assert file[bonds.attrs["particles_group"]] == file["particles"][name]
        return {name: bonds[()].tolist() for name, bonds in groups.items()}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7 0.2 -1.1 -0.7\n", "", "line 17: Coords ends after 6 lines"),
        ("7 0.2 -1.1", "6 0.2 -1.1", "second line for atom 6"),
        ("soft 3 6", "soft 3 3", "atom 3 is twice in one bond"),
        ("5 side", "5 sid", "'sid'"),
        ("0 dihedrals", "1 dihedrals", "dihedrals are not supported"),
        (COMB[COMB.index("Angles") :], "", "without its section Angles"),
        ("7 atoms", "", "number of 'atoms'"),
    ],
    ids=range(7),
)
def test_a_faulty_molecule_file(mdrun, tmp_path, old, new, message):
    (tmp_path / "comb.mol").write_text(COMB.replace(old, new))
    assert message in mdrun(COMBS, "--check", error="problem").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("molecule gone gone.mol", "gone.mol does not exist"),
        ("create_atoms 1 single 1 1 1 mol comb 1", "needs atom type 3"),
        ("labelmap atom 2 back", "label of atom type 1 already"),
        ("labelmap bond 1 1st", "cannot be a type label"),
        ("mass tail 1", "no atom type has the label 'tail'"),
        ("create_bonds single/bond 3 1 7", "from 1 to 2"),
        ("compute a all bond/local v_x", "need each other"),
        ("compute b all property/local btype atype", "'atype' is not supported"),
    ],
)
def test_the_check_finds_a_mistake(mdrun, line, message):
    assert message in mdrun(COMBS + line, "--check", error="problem").out


def test_other_spellings_of_a_molecule_file(mdrun, tmp_path):
    script = COMBS + "write_data a.data"
    mdrun(script)
    plain = (tmp_path / "a.data").read_text()
    spelt = COMB.replace("\n\n", " # a remark\n\n\n").replace(" ", "\t").replace("0.9", "9E-1").replace("\n", "\r\n")
    (tmp_path / "comb.mol").write_bytes(spelt.rstrip().encode())
    mdrun(script)
    assert (tmp_path / "a.data").read_text() == plain


def test_ids_change_and_bonds_stay(mdrun, tmp_path):
    """The second comb is in the corner of the box, so all ranks have some of its atoms."""
    run = mdrun(
        COMBS + "group gone id 1 3 7\ndelete_atoms group gone\nreset_atoms id\n"
        "compute b all property/local batom1 batom2 btype\ndump b all local 1 b.dump index c_b[*]\n"
        "dump a all h5md 1 a.%.h5md position\ndump_modify a nfile 2\nrun 1",
        ranks=4,
    )
    assert "as with 'bond yes'" in run.out
    rows = (tmp_path / "b.dump").read_text().split("ITEM: ENTRIES index c_b[1] c_b[2] c_b[3]\n")[-1]
    assert rows == "1 1 3 2 \n2 5 6 1 \n3 6 7 1 \n4 6 9 2 \n5 7 10 2 \n6 8 7 1 \n"
    assert connectivity(tmp_path / "a.base.h5md") == {"all": [[0, 2]] + [[a + 4, b + 4] for a, b in BONDS]}
    assert connectivity(tmp_path / "a.0.h5md") == {}


def test_a_new_atom_is_no_special_neighbour_of_the_one_whose_id_it_gets(mdrun):
    run = mdrun(
        BOX + "create_atoms 1 single 1 1 1\ncreate_atoms 1 single 2 1 1\ncreate_atoms 1 single 6 1 1\n"
        "create_bonds single/bond 1 1 3\ngroup gone id 3\ndelete_atoms group gone bond yes\n"
        "create_atoms 1 single 1 1.5 1\ncreate_bonds many all all 1 0 0.6\nprint 'RESULT $(bonds)'"
    )
    assert run.results == [[1]]


def test_local_columns_must_be_of_the_same_bonds(mdrun):
    script = "compute b all bond/local dist\ncompute a all angle/local theta\ndump d all local 1 a.dump c_b c_a\nrun 0"
    mdrun(COMBS + script, error="not of the same bonds, angles or pairs")


def test_h5md_has_the_bonds_within_each_group_until_they_change(mdrun, tmp_path):
    dumps = "group some id 2:5 9 10\ndump a all h5md 1 a.h5md position\ndump b some h5md 1 b position file_from a\n"
    run = mdrun(
        COMBS + dumps + "run 1\nrun 1\nshell cp a.h5md b.h5md\ncreate_bonds single/bond 1 1 7\nrun 1", "--allow-shell"
    )
    some = [[0, 1], [0, 3], [2, 1], [4, 5]]
    assert connectivity(tmp_path / "b.h5md") == {"all": BOTH, "some": some}
    assert connectivity(tmp_path / "a.h5md") == {"some": some}
    assert run.out.count("the bonds have changed") == 1
    assert h5py.File(tmp_path / "a.h5md")["parameters/particles/all/first_bonds"][()].tolist() == BOTH


def test_a_stored_trajectory_of_version_4(mdrun, tmp_path):
    """It has steps 0 to 2 of COMBS. Going on from step 1 moves the last to a side file."""
    (tmp_path / "a.h5md").write_bytes(gzip.decompress((ROOT / "tests/formats/trajectory_4.h5md.gz").read_bytes()))
    mdrun(COMBS + "read_dump a.h5md 1 x y z\ndump a all h5md 1 a.h5md position\ndump_modify a append yes\nrun 2")
    for name, steps in ("a", [0, 1, 2, 3]), ("a.after1", [2]):
        assert connectivity(tmp_path / f"{name}.h5md") == {"all": BOTH}
        with h5py.File(tmp_path / f"{name}.h5md") as file:
            assert file["parameters"].attrs["format_version"] == 4
            assert file["particles/all/position/step"][()].tolist() == steps


def test_a_stored_restart_of_version_6(mdrun):
    """COMBS wrote it."""
    path = ROOT / "tests" / "formats" / "version_6.restart"
    assert h5py.File(path).attrs["mdrun_restart_version"] == 6
    run = mdrun(
        f"read_restart '{path}'\ngroup s type side\nprint 'RESULT $(count(s)) $(label2type(bond,soft)) $(bonds)'"
    )
    assert run.results == [[6, 2, 10]]


def test_replicate_finds_the_special_neighbours_anew(mdrun):
    """The ends of a chain of three that has lost its middle are an ordinary pair: A (1 + cos(pi / 2)) for each copy."""
    run = mdrun(
        BOX + "create_atoms 1 single 1 1 1\ncreate_atoms 1 single 1.5 2 1\ncreate_atoms 1 single 2 1 1\n"
        "create_bonds single/bond 1 1 2\ncreate_bonds single/bond 1 2 3\ngroup gone id 2\n"
        "delete_atoms group gone bond yes\npair_style soft 2\npair_coeff * * 3\nreplicate 2 1 1\n"
        "thermo_modify norm no\nrun 0\nprint 'RESULT $(pe)'"
    )
    assert run.results == [[pytest.approx(6, rel=1e-5)]]


def test_a_restart_says_that_bonds_stay_switched_off(mdrun):
    again = "write_restart state\nclear\nread_restart state\n"
    run = mdrun(f"{COMBS}delete_bonds all bond soft\n{again}delete_bonds all multi undo\n{again}")
    assert run.out.count("stay switched off") == 1 and "4 bonds and angles stay" in run.out
