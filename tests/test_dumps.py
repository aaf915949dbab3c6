"""Text dumps, rerun and read_dump: what the cases in tests/cases/dumps/ cannot show."""

import gzip
import re

import numpy as np
import pytest
from harness import execute, mdrun_command
from test_h5md import liquid, text_frames


def test_gzip_appends_and_equals_plain_text(mdrun, tmp_path):
    dumps = (
        "dump 1 all atom 5 a.dump\ndump 2 all atom/gz 5 a.dump.gz\ndump_modify 1 append yes\ndump_modify 2 append yes\n"
    )
    for _ in range(2):
        mdrun(liquid() + dumps + "run 10")
    assert len(text_frames(tmp_path / "a.dump")) == 6
    assert gzip.decompress((tmp_path / "a.dump.gz").read_bytes()) == (tmp_path / "a.dump").read_bytes()


def test_order_over_many_pieces_and_columns(mdrun, tmp_path):
    dumps = f"""
dump 1 all custom 1 a.dump id type vx {"y " * 40} z
dump 2 all custom 1 b.%.dump id type vx
dump 3 all custom 1 c.dump id type
dump_modify 1 format float %.17g
dump_modify 2 format float %.17g sort -3 nfile 1
dump_modify 3 sort 2
run 0
"""
    mdrun(liquid(9) + dumps, ranks=3)
    by_id, by_speed, by_type = (text_frames(tmp_path / name)[0] for name in ("a.dump", "b.0.dump", "c.dump"))
    assert by_id[:, 0].tolist() == list(range(1, 2917))
    assert (by_id[:, 3:-1] == by_id[:, 3:4]).all() and (np.diff(by_id[::4, -1]) >= 0).all() and by_id[-1, -1] > 14
    assert np.array_equal(by_speed, by_id[np.argsort(-by_id[:, 2]), :3])
    assert np.array_equal(by_type, by_id[np.argsort(by_id[:, 1], kind="stable"), :2])


def test_dumps_do_not_change_the_trajectory(mdrun):
    script = liquid(3) + "{}\nrun 60"
    dumps = "dump 1 all h5md 7 a.h5md position\ndump 2 all custom 3 a.dump id fx"
    assert mdrun(script.format(dumps)).tables == mdrun(script.format("")).tables


def test_pictures_are_skipped_with_one_warning(mdrun, tmp_path):
    dumps = "dump 1 all image 5 a.*.jpg type type zoom 1.6\ndump_modify 1 pad 3 adiam 1 2\n"
    dumps += "dump 2 all movie 5 a.mpg type type\n"
    run = mdrun(liquid() + dumps + "run 5\nundump 1\nwrite_dump all image b.jpg type type modify backcolor white")
    assert run.out.count("WARNING") == 1 and not list(tmp_path.glob("*pg"))


def test_check_writes_no_file(mdrun, tmp_path):
    dumps = "dump 1 all atom 5 a.dump\ndump 2 all h5md 5 a.h5md position\nrun 5\nwrite_dump all xyz a.xyz\n"
    mdrun(liquid() + dumps + "rerun a.dump dump x y z", "--check")
    assert not list(tmp_path.glob("a.*"))


def test_charges_and_molecules(mdrun, tmp_path):
    script = "atom_style full\n" + liquid(1) + "set atom 2 charge -0.5\nset atom 3 mol 7\n"
    script += "write_dump all custom a.dump id mol q\nset atom * charge 1\nread_dump a.dump 0 q\n"
    mdrun(script + "write_dump all custom b.dump id mol q")
    assert (tmp_path / "b.dump").read_text().endswith("id mol q\n1 0 0\n2 0 -0.5\n3 7 0\n4 0 0\n")


def test_full_disk_keeps_whole_frames(mdrun, tmp_path):
    mdrun(liquid(5) + "dump 1 all atom 1 a.dump\nrun 300")
    whole = (tmp_path / "a.dump").read_text()
    run = execute(["prlimit", f"--fsize={len(whole) - 1000}", *mdrun_command(), "-in", "test.in"], tmp_path)
    assert run.status == 1 and run.errors == ["ERROR: Cannot write step 300 to the dump file a.dump: File too large"]
    assert (tmp_path / "a.dump").read_text() == whole[: whole.rindex("ITEM: TIMESTEP")]


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        ("dump 1 all xtc 5 a", "style 'xtc' is not supported; use dcd"),
        ("dump 1 all dcd 5 a.*.dcd", "must be a single one"),
        ("dump 1 all dcd 5 a\nrun 0\ndump_modify 1 every 3", "5 steps apart"),
        ("dump 1 all dcd 5 a\nrun 0\ndelete_atoms group all\nrun 5", "step 5 has 0 atoms.* must have 4"),
        ("dump 1 all extxyz 5 a", "name the element"),
        ("dump 1 all xyz 5 a.bin", "binary"),
        ("dump 1 all atom 5 a\ndump 1 all atom 5 b", "in use"),
        ("dump 1 all custom 5 a id omegax", "'omegax' is not supported"),
        ("dump 1 all custom 5 a id radius", "atom_style"),
        ("dump 1 all custom 5 a id c_thermo_temp", "thermo_temp"),
        ("dump 1 all custom 5 a id x\ndump_modify 1 format line '%d %s'", "real number"),
        ("dump 1 all custom 5 a element\ndump_modify 1 format 1 %n", "element's name"),
        ("dump 1 all atom 5 a\ndump_modify 1 format line '%d %d %g'", "fewer conversions"),
        ("dump 1 all custom 5 a id x\ndump_modify 1 sort 3", "column 3 of 2"),
        ("dump 1 all xyz 5 a\ndump_modify 1 element Ar", "for each type"),
        ("variable t equal time\ndump 1 all atom 5 a\ndump_modify 1 every/time v_t", "v_t must give a time after 0"),
        ("undump 1", "no dump"),
    ],
)
def test_errors(mdrun, lines, error):
    mdrun(liquid(1) + lines + "\nrun 0", error=error)


FRAME = """ITEM: TIMESTEP
7
ITEM: NUMBER OF ATOMS
2
ITEM: BOX BOUNDS pp pp pp
0 5
0 5
0 5
ITEM: ATOMS id type x y z
2 1 1.5 1 1
1 1 0.5 1 1
"""
READ = "read_dump a.dump 7 x y z trim yes add keep\nrun 0"


def test_reading_a_file_from_windows(mdrun, tmp_path):
    (tmp_path / "a.dump").write_bytes(FRAME.replace(" ", "\t").replace("\n", " \r\n\r\n").rstrip().encode())
    assert mdrun(liquid(1) + READ).column("E_pair") == [0]  # two atoms, one sigma apart


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("1 1 0.5 1 1\n", "", "line 10: the file ends in the middle of a frame"),
        ("0.5 1 1", "0.5 1", "line 11: expected 5 numbers"),
        ("0.5", "0,5", "line 11: .*0,5"),
        ("2 1 1.5", "1 1 1.5", "atom 1 appears twice"),
        ("2 1 1.5", "9 3 1.5", "atom 9 cannot have type 3"),
        (" z", " w", "line 9: there is no column z"),
        ("y z", "ys zs", "in the same way"),
        ("0 5\n0 5", "0 5\n5 5", "no extent in y"),
        ("pp pp pp", "pp pp pp abc origin", "line 5: general triclinic"),
        ("pp pp pp", "yz xz xy pp pp pp", "line 5: .*order xy xz yz"),
        ("pp pp pp", "pp pp pp xy xz yz", "line 6: .*the tilt"),
        ("\n7", "\n8", "no frame of step 7"),
        ("ITEM: TIMESTEP", "2", "line 1: expected ITEM: TIMESTEP"),
    ],
)
def test_damaged_files(mdrun, tmp_path, old, new, error):
    (tmp_path / "a.dump").write_text(FRAME.replace(old, new))
    mdrun(liquid(1) + READ, error=error)


def test_tilts_that_would_be_misread(mdrun, tmp_path):
    tilted = FRAME.replace("0 5\n0 5\n0 5", "0 6 1\n0 5 0\n0 5 0")
    (tmp_path / "a.dump").write_text(tilted + tilted.replace("\n7", "\n8"))
    assert mdrun(liquid(1) + "rerun a.dump dump x y z").out.count("WARNING: a.dump, line 6: 1 is not read as") == 1
    (tmp_path / "a.dump").write_text(tilted.replace("pp\n", "pp xy xz yz\n").replace("x y z", "xs ys zs"))
    mdrun(liquid(1) + "read_dump a.dump 7 x z box no", error="x cannot be read without y")


def test_frames_by_time_are_evenly_spaced(mdrun, tmp_path):
    """LAMMPS adds step 61 to the first, as 0.3 / 0.1 rounds to below 3, and leaves every fifth out of the second."""
    script = "dump 1 all atom 1 a.* \ndump_modify 1 every/time 0.1\nrun 60\n"
    mdrun(liquid(1) + script + "dump 2 all atom 1 b.*\ndump_modify 2 every/time 0.003\nrun 20")
    steps = {name: sorted(int(path.suffix[1:]) for path in tmp_path.glob(f"{name}.*")) for name in "ab"}
    assert steps == {"a": [0, 20, 40, 60, 80], "b": list(range(60, 81))}


def test_extxyz_has_what_the_thermo_line_needs(mdrun, tmp_path):
    script = "thermo_style custom step temp pe pxx pxy pyz\nthermo_modify norm no format float %.17g\n"
    script += "write_dump all extxyz b.xyz modify element Ar Kr\ndump 1 all extxyz 3 a.xyz\n"
    run = mdrun(liquid() + script + "dump_modify 1 element Ar Kr\nrun 3")
    line = re.search(
        'Timestep=3 .* Potential_energy=(.*) Temperature=(.*) Stress="(.*)"', (tmp_path / "a.xyz").read_text()
    )
    stress = np.array(line[3].split(), float).reshape(3, 3)
    assert [3, float(line[2]), float(line[1]), stress[0, 0], stress[1, 0], stress[1, 2]] == run.tables[0][-1]
    assert np.array_equal(stress, stress.T) and "Temperature" not in (tmp_path / "b.xyz").read_text()
