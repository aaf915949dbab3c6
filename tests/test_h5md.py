"""dump h5md. Its numbers are compared with those of text dumps, which tests/cases/dumps/ compares with LAMMPS."""

import gzip
import os
import shutil
import struct
import subprocess

import h5py
import numpy as np
import pytest
from harness import ROOT, execute, mdrun_command
from interpose import preload


def liquid(cells=2, region="block", tilts=""):
    return f"""
lattice fcc 0.8442
region box {region} -1 {cells - 1} 0 {cells} 0 {cells} {tilts}
create_box 2 box
create_atoms 1 box
set type 1 type/fraction 2 0.4 11
mass 1 1.0
mass 2 2.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 1.3
pair_coeff * * 1.0 1.0
fix move all nve
thermo_modify format float %.15g
"""


def text_dump(group, every, columns):
    return f"dump text {group} custom {every} a.dump {columns}\ndump_modify text format float %.17g\n"


def text_frames(path):
    """frames x atoms x columns"""
    frames = path.read_text().split("ITEM: TIMESTEP")[1:]
    return np.array([np.loadtxt(frame.splitlines()[9:], ndmin=2) for frame in frames])


def datasets(group):
    for item in group.values():
        yield from datasets(item) if isinstance(item, h5py.Group) else [item]


def contents(path):
    """Every dataset but the script, by each of its paths."""
    with h5py.File(path) as file:
        return {item.name: item[()] for item in datasets(file) if item.name != "/parameters/script"}


def is_series(name):
    return name.endswith(("/value", "/step", "/time"))


def values(path, name):
    with h5py.File(path) as file:
        return file[f"particles/trajectory/{name}"][()]


@pytest.mark.parametrize("ranks", [1, 3])
def test_layout(mdrun, tmp_path, ranks):
    script = liquid(8, "prism", "0.5 -0.25 1") + "# a long script\n" * 5000
    script += text_dump("all", 10, "id type x y z ix iy iz vx vy vz fx fy fz v_e")
    script = "variable e atom x*vy\n" + script
    script += """
dump 1 all h5md 10 a.h5md species position image velocity force v_e author "Zoë %s"
thermo 10
run 20
timestep 0.001
run 10
"""
    run = mdrun(script, ranks=ranks)
    text = text_frames(tmp_path / "a.dump")
    assert text[:, :, 0].tolist() == [list(range(1, 2049))] * 4 and text[:, :, 5:8].any()
    with h5py.File(tmp_path / "a.h5md") as file:
        group, parameters = file["particles/all"], file["parameters"]
        assert file.get("particles/trajectory", getlink=True).path == "/particles/all"
        columns = {"type": 1, "position": slice(2, 5), "image": slice(5, 8), "velocity": slice(8, 11)}
        columns |= {"force": slice(11, 14), "v_e": 14}
        assert set(group) == {"box", "species", "mass", *columns}
        assert np.array_equal(group["species"], text[0, :, 1]) and np.array_equal(group["mass"], text[0, :, 1])
        for name, where in columns.items():
            assert np.array_equal(group[name]["value"], text[:, :, where]), name
            assert group[name]["step"] == group["box/edges/step"] and "unit" not in group[name]["value"].attrs
        assert group["position/step"].dtype == "<i8" and group["position/step"][:].tolist() == [0, 10, 20, 30]
        assert group["position/time"][:] == pytest.approx([0, 0.05, 0.1, 0.11])
        spacing = (4 / 0.8442) ** (1 / 3)
        edges = spacing * np.array([[8, 0, 0], [0.5, 8, 0], [-0.25, 1, 8]])
        assert group["box/edges/value"][:] == pytest.approx(np.array([edges] * 4))
        assert group["box"].attrs["dimension"] == 3 and list(group["box"].attrs["boundary"]) == [b"periodic"] * 3
        assert parameters["particles/all/origin/value"][3] == pytest.approx([-spacing, 0, 0])
        assert np.array_equal(parameters["particles/all/id"], text[0, :, 0]) and list(parameters["mass"]) == [1, 2]
        assert parameters["script"][()].decode() == script and parameters.attrs["format_version"] == 2
        assert list(file["h5md"].attrs["version"]) == [1, 1] and file["h5md/author"].attrs["name"].decode() == "Zoë %s"
        assert "modules" not in file["h5md"], "reduced units have no names"
        assert set(file["observables"]) == {"temp", "epair", "emol", "etotal", "press"}
        logged = run.column("TotEng", 0) + run.column("TotEng", 1)[1:]
        assert file["observables/etotal/value"][:] == pytest.approx(logged, rel=1e-13)


@pytest.mark.parametrize("ranks", [1, 2])
def test_group_with_gaps_in_single_precision_compressed(mdrun, tmp_path, ranks):
    script = liquid(5) + "group b type 2\n" + text_dump("b", 5, "id xu yu zu")
    script += "dump 1 b h5md 5 a.h5md position\ndump_modify 1 precision single compression_level 4 unwrap yes\nrun 10"
    mdrun(script, ranks=ranks)
    text = text_frames(tmp_path / "a.dump")
    with h5py.File(tmp_path / "a.h5md") as file:
        assert file["particles/b/position/value"].compression == "gzip"
        assert np.array_equal(file["particles/b/position/value"], text[:, :, 1:].astype(np.float32))
        assert list(file["parameters/particles/b/id"]) == sorted(text[0, :, 0])


def test_frames_of_several_chunks(mdrun, tmp_path):
    script = "lattice sc 1\nregion box block 0 41 0 41 0 41\ncreate_box 1 box\ncreate_atoms 1 box\n"
    mdrun(script + "write_dump all h5md a.h5md position", ranks=2)
    assert np.array_equal(
        values(tmp_path / "a.h5md", "position/value")[0], np.indices([41] * 3).reshape(3, -1).T[:, ::-1]
    )


@pytest.mark.parametrize("name", ["a.h5", "a.%.h5"])
def test_types_that_change_during_a_run_are_not_stored_as_constant(mdrun, tmp_path, name):
    swaps = "fix swap all atom/swap 1 5 9 1 types 1 2\n"  # both types have the same energy, so all are accepted
    run = mdrun(liquid() + swaps + f"dump 1 all h5md 2 {name} position\nrun 2")
    with h5py.File(tmp_path / name.replace("%", "base")) as file:
        assert not {"species", "mass"} & set(file["particles/all"]) and "types have changed" in run.log


def test_intervals_shared_file_and_changing_thermo(mdrun, tmp_path):
    script = """
group b type 2
reset_timestep 4294967290
dump 1 all h5md 5 a.h5md velocity every 2 position
dump 2 b h5md 10 a.h5md file_from 1 position
thermo_style custom step temp dt
run 10
write_dump all h5md a.h5md file_from 1 species
thermo_style custom step pe temp
run 10
"""
    mdrun(liquid() + script)
    got = contents(tmp_path / "a.h5md")
    steps = {
        name: (got[f"/particles/{name}/step"] - 4294967290).tolist()
        for name in ("all/position", "all/velocity", "all/type", "b/box/edges")
    }
    assert list(steps.values()) == [[0, 5, 10, 15, 20], [0, 10, 20], [10], [0, 10, 20]]
    is_b = got["/particles/all/type/value"][0] == 2
    assert np.array_equal(got["/particles/b/position/value"], got["/particles/all/position/value"][::2, is_b])
    assert np.isnan(got["/observables/pe/value"]).tolist() == [True] * 3 + [False] * 2
    assert np.array_equal(got["/observables/timestep/value"], [0.005] * 3 + [np.nan] * 2, equal_nan=True)


MASS_UNITS = {"si": 6.02214e26, "cgs": 6.02214e23, "micro": 6.02214e11, "nano": 6.02214e5}  # in g/mol; others 1
# One unit of length, time and force of each system in MDAnalysis's Angstrom, ps and kJ/(mol Angstrom).
UNITS = {
    "lj": (1, 1, 1),
    "real": (1, 1e-3, 4.184),
    "metal": (1, 1, 96.4853),
    "si": (1e10, 1e12, 6.02214e10),
    "cgs": (1e8, 1e12, 6.02214e5),
    "electron": (0.529177, 1e-3, 2625.50 / 0.529177),
    "micro": (1e4, 1e6, 60.2214),
    "nano": (10, 1e3, 0.0602214),
}


@pytest.mark.filterwarnings("ignore:there is no reference attributes")
def test_mdanalysis_reads_every_unit_system(mdrun, tmp_path):
    analysis = pytest.importorskip("MDAnalysis")
    script = """
clear
units {0}
dimension 2
region box prism 0 8 0 6 -0.5 0.5 6 0 0
create_box 1 box
create_atoms 1 single 2 1 0
create_atoms 1 single 3 1 0
mass 1 1
velocity all set 0.5 0 0
pair_style lj/cut 2.5
pair_coeff * * 1 1
timestep 0.25
dump 1 all h5md 2 {0}.h5md position image velocity force species
thermo_style custom step time dt pe
thermo_modify norm no
run 4
"""
    mdrun("".join(map(script.format, UNITS)))
    for name, (length, time, force) in UNITS.items():
        reduced = {"n_atoms": 2, "convert_units": False} if name == "lj" else {}
        universe = analysis.Universe(tmp_path / f"{name}.h5md", **reduced)
        assert [frame.time for frame in universe.trajectory] == pytest.approx([0, 0.5 * time, time]), name
        frame = universe.trajectory[2]
        assert frame.dimensions == pytest.approx([8 * length, 72**0.5 * length, length, 90, 90, 45], rel=1e-5)
        assert frame.positions[1] == pytest.approx([3 * length, length, 0], rel=1e-5)
        assert frame.velocities[0, 0] == pytest.approx(0.5 * length / time, rel=1e-5)
        assert frame.forces[:, 0] == pytest.approx([-24 * force, 24 * force], rel=1e-5)
        assert frame.data["step"] == 4 and frame.data["pe"] == pytest.approx(0, abs=1e-5)
        assert values(tmp_path / f"{name}.h5md", "mass") == pytest.approx([MASS_UNITS.get(name, 1)] * 2, rel=1e-5)


DUMP = "dump 1 all h5md 5 a.h5md position velocity\ndump_modify 1 append yes\n"


def test_append(mdrun, tmp_path):
    path = tmp_path / "a.h5md"
    mdrun(liquid() + DUMP + "run 10\nrun 10\nrun 10")
    whole = contents(path)
    path.unlink()
    mdrun(liquid() + DUMP + "run 10\nrun 10")
    # As after a kill, this run takes up from an earlier step than the last in the file.
    run = mdrun(liquid() + "run 10\n" + DUMP + "run 10\nundump 1\n" + DUMP + "run 10")
    assert run.out.count("WARNING") == run.log.count("WARNING: a.h5md has frames after step 10") == 1
    np.testing.assert_equal(contents(path), whole)
    assert "start over" in mdrun(liquid() + DUMP + "run 5").out
    assert values(path, "position/step").tolist() == [*range(0, 35, 5), 0, 5]


@pytest.mark.parametrize(
    ("script", "error"),
    [
        (liquid(3) + DUMP, "its frames have 32 atoms, and this one has 108"),
        (liquid() + DUMP.replace(" velocity", ""), "have 'box position velocity', not 'box position'"),
        ("units real\n" + liquid().replace("0.8442", "1.7") + DUMP, "its units are lj, not real"),
        (liquid() + "group none empty\ndump 1 none h5md 5 a.h5md position\n", "has no atoms"),
    ],
    ids=["atoms", "elements", "units", "empty"],
)
def test_failure_leaves_the_old_file(mdrun, tmp_path, script, error):
    mdrun(liquid() + DUMP + "run 10")
    before = (tmp_path / "a.h5md").read_bytes()
    mdrun(script + "reset_timestep 20\nrun 0", error=f"Cannot write step 20 to the dump file a.h5md: .*{error}")
    assert (tmp_path / "a.h5md").read_bytes() == before and len(list(tmp_path.glob("a.h5md*"))) == 1


def test_files_of_others_are_not_appended_to(mdrun, tmp_path):
    (tmp_path / "a.h5md").write_text("notes")
    mdrun(liquid() + DUMP + "run 0", error="HDF5 cannot open it")
    assert (tmp_path / "a.h5md").read_text() == "notes"
    h5py.File(tmp_path / "a.h5md", "w").close()
    mdrun(liquid() + DUMP + "run 0", error="another program has written it")


def test_replacing_a_file_that_a_reader_holds(mdrun, tmp_path):
    script = liquid() + "dump 1 all h5md 5 a.h5md position\nrun {}"
    mdrun(script.format(10))
    with h5py.File(tmp_path / "a.h5md") as old:
        mdrun(script.format(5))
        assert np.isfinite(old["particles/all/position/value"][2]).all()
    assert values(tmp_path / "a.h5md", "position/step").tolist() == [0, 5]


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        ("dump 1 all h5md 5 no/a.h5md position", "no/a.h5md: No such file"),
        ("dump 1 all h5md 5 . position", "not a regular file"),
        ("dump 1 all h5md 5 a.*.h5md position", "one file"),
        ("dump 1 all h5md 5 a.h5md velocity image", "image needs position"),
        ("dump 1 all h5md 5 a.h5md position charge", "charge"),
        ("dump 1 all h5md 5 a.h5md position\ndump 2 all h5md 5 a.h5md force", "dump 1 writes a.h5md"),
        ("variable v atom id==step+1\ndump 1 all h5md 5 a.h5md position\ndump_modify 1 thresh v_v > 0", "other atoms"),
    ],
)
def test_errors(mdrun, lines, error):
    mdrun(liquid() + lines + "\nrun 10", error=error)


def test_dump_before_the_box(mdrun, tmp_path):
    dump = "dump 1 all h5md 5 a.h5md position species\n"
    mdrun(dump + "dump_modify 1 element Ar Kr", error="box is not defined")
    mdrun(dump + liquid() + "dump_modify 1 element Ar Kr\nrun 0")
    assert set(contents(tmp_path / "a.h5md")["/particles/.ase_all/species/value"][0]) == {18, 36}


def test_full_disk_keeps_the_earlier_frames(mdrun, tmp_path):
    mdrun(liquid(5) + "dump 1 all h5md 1 a.h5md position\nrun 400")
    whole = values(tmp_path / "a.h5md", "position/value")
    limited = ["prlimit", f"--fsize={whole.nbytes}", *mdrun_command(), "-in", "test.in"]
    run = execute(limited, tmp_path)
    kept = values(tmp_path / "a.h5md", "position/value")
    assert run.status == 1 and run.errors == [
        f"ERROR: Cannot write step {len(kept)} to the dump file a.h5md: File too large"
    ]
    assert len(kept) > 300 and np.array_equal(kept, whole[: len(kept)])


def journal(path):
    data, at = path.read_bytes(), 0
    while at < len(data):
        kind, offset, size = struct.unpack_from("qqq", data, at)
        at += 24 + size
        yield ("write", "resize", "rename")[kind], offset, data[at - size : at]


def replay(file, kind, offset, data):
    if kind == "resize":
        file.truncate(offset)
    os.pwrite(file.fileno(), data, offset)


def assert_first_frames(path, whole):
    """Gives their number."""
    with h5py.File(path) as file:
        got = {name: file[name][()] for name in whole}
    frames = len(got["/particles/all/position/step"])
    assert all(np.array_equal(got[name], whole[name][:frames]) for name in whole), f"with {frames} frames"
    return frames


def test_kill_before_each_write(mdrun, tmp_path):
    """The root of the index of chunks splits at frame 257, and a leaf at frame 512."""
    script = liquid(1) + "thermo_style custom step temp\ndump 1 all h5md 1 a.h5md position\n{}run 515"
    (tmp_path / "test.in").write_text(script.format(""))
    assert execute([*preload("journal", tmp_path), *mdrun_command(), "-in", "test.in"], tmp_path).status == 0
    names = ["position/step", "position/time", "position/value", "box/edges/value"]
    whole = contents(tmp_path / "a.h5md")
    whole = {name: whole[name] for name in ["/observables/temp/value", *(f"/particles/all/{name}" for name in names)]}

    killed, seen, commits, in_split = tmp_path / "killed", [], 0, []
    with killed.open("wb", buffering=0) as file:
        for kind, offset, data in journal(tmp_path / "journal"):
            replay(file, kind, offset, data)
            commits += kind == "write" and offset == 0
            if (seen or kind == "rename") and (commits <= 5 or 255 <= commits <= 258 or commits >= 510):
                seen.append(assert_first_frames(killed, whole))
                assert seen[-1] >= commits - 1
                if commits == 512 and data.startswith(b"TREE") and len(in_split) < 4:
                    in_split.append(shutil.copyfile(killed, tmp_path / f"split{len(in_split)}"))
    assert killed.read_bytes() == (tmp_path / "a.h5md").read_bytes(), "the journal has every write"
    assert {1, 2, 3, 4, 256, 257, 511, 512} <= set(seen) and seen[-1] == 516 and len(in_split) == 4

    for path in in_split:
        path.rename(tmp_path / "a.h5md")
        mdrun(script.replace("dump 1", "run 510\ndump 1").format("dump_modify 1 append yes\n") + " upto")
        assert not list(tmp_path.glob("a.after*"))
        assert assert_first_frames(tmp_path / "a.h5md", whole) == 516


def test_reading_during_a_run_and_after_a_kill(tmp_path):
    path = tmp_path / "a.h5md"
    (tmp_path / "test.in").write_text(liquid(3) + "dump 1 all h5md 20 a.h5md position\nrun 1000000000")
    with subprocess.Popen([*mdrun_command(), "-in", "test.in"], cwd=tmp_path, stdout=subprocess.DEVNULL) as job:
        try:
            counts = set()
            while len(counts) < 5:
                assert job.poll() is None
                if path.exists():
                    positions = values(path, "position/value")
                    assert np.isfinite(positions[:-1]).all()
                    counts.add(len(positions))
        finally:
            job.kill()
    got = contents(path)
    assert np.isfinite(got["/particles/all/position/value"]).all()
    assert len(got["/particles/all/position/value"]) >= max(counts)


@pytest.mark.parametrize(("units", "ranks"), [("lj", 1), ("nano", 3)])
def test_rerun_gives_what_the_text_dump_gives(mdrun, units, ranks):
    script = f"units {units}\ntimestep 0.005\n" + liquid(3, "prism", "0.5 0 0").replace(
        "0.8442", "1.7" if units != "lj" else "0.8442"
    )
    script += text_dump("all", 10, "id type x y z vx vy vz ix iy iz")
    script += """
dump 1 all h5md 10 a.h5md position image velocity species
variable far equal xcm(all,x)
thermo_style custom step temp pe press xlo xy v_far
thermo_modify format float %.15g
thermo 10
run 30
undump text
undump 1
rerun a.dump dump x y z vx vy vz ix iy iz
dump 1 all h5md 10 b.h5md force
rerun a.h5md dump x y z vx vy vz ix iy iz
undump 1
read_dump a.h5md 10 x y z vx vy vz ix iy iz purge yes replace no add keep
run 0
"""
    text, h5md, single = (np.array(table[1:]) for table in mdrun(script, ranks=ranks).tables[1:])
    assert len(text) == 4 and h5md == pytest.approx(text, rel=1e-10, abs=1e-12)
    assert single[0] == pytest.approx(text[1], rel=1e-10, abs=1e-12)


@pytest.mark.parametrize(
    ("name", "shape"), [("parameters/particles/all/id", (32, 9)), ("particles/all/position/step", (1, 500))]
)
def test_reading_a_misshapen_file(mdrun, tmp_path, name, shape):
    mdrun(liquid() + DUMP + "run 0")
    with h5py.File(tmp_path / "a.h5md", "r+") as file:
        del file[name]
        file[name] = np.ones(shape)
    mdrun(liquid() + "rerun a.h5md dump x y z", error=f"Cannot read a.h5md: .*{name} has another shape")


def unpack(name, path):
    path.write_bytes(gzip.decompress((ROOT / "tests" / "formats" / f"{name}.h5md.gz").read_bytes()))


@pytest.mark.parametrize(
    ("name", "version", "more"),
    [("trajectory_1", 1, ""), ("trajectory_1_species", 1, " species"), ("trajectory_2", 2, " species")],
)
def test_file_of_each_version(mdrun, tmp_path, name, version, more):
    """They have steps 0 and 5 of DUMP for liquid(), whose temperature LAMMPS gives."""
    path, dump = tmp_path / "a.h5md", DUMP.replace("velocity", "velocity" + more)
    unpack(name, path)
    old = contents(path)
    how = "purge yes replace no add keep" if more else ""
    script = liquid() + f"read_dump a.h5md 5 x y z vx vy vz {how}\n" + dump + "run 5"
    assert mdrun(script).column("Temp") == pytest.approx([2.87589786904588, 2.36568348100451], rel=1e-9)
    new = contents(path)
    assert new.keys() == old.keys() and values(path, "velocity/step").tolist() == [0, 5, 10]
    for key in old:
        assert np.array_equal(new[key][: len(old[key])], old[key]), key
        assert len(new[key]) == (3 if is_series(key) else len(old[key])), key
    with h5py.File(path, "r+") as file:
        assert file["parameters"].attrs["format_version"] == version
        file["parameters"].attrs["format_version"] = 5
    mdrun(script, error="a.h5md: it has format version 5")


def test_strings_and_units_as_h5md_has_them(mdrun, tmp_path):
    mdrun("units metal\n" + liquid().replace("0.8442", "1.7") + "write_dump all h5md a.h5md position species")
    with h5py.File(tmp_path / "a.h5md") as file:
        kinds = set()
        file.visititems(lambda _, item: kinds.update((name, item.attrs.get_id(name).dtype.kind) for name in item.attrs))
        assert {name for name, kind in kinds if kind == "O"} == {"unit"} and ("boundary", "S") in kinds
        assert not [item for item in datasets(file) if item.dtype.kind == "O"]
        module = file["h5md/modules/units"].attrs
        assert list(module["version"]) == [1, 0] and module["system"] == b"SI"
        assert file["particles/all/mass"].attrs["unit"] == "g mol-1"


@pytest.mark.parametrize("options", ["precision double", "precision single compression_level 1"])
def test_a_flipped_bit_in_any_dataset_is_an_error(mdrun, tmp_path, options):
    path = tmp_path / "a.h5md"
    script = liquid() + "delete_atoms random count 1 yes all NULL 1\nchange_box all boundary p p s\n"
    mdrun(script + f"dump 1 all h5md 5 a.h5md position image velocity force species\ndump_modify 1 {options}\nrun 5")
    whole = path.read_bytes()
    with h5py.File(path) as file:
        names = [item.name for item in datasets(file) if item.name != "/parameters/script"]
        chunks = {file[name].id.get_chunk_info(file[name].id.get_num_chunks() - 1): name for name in names}
    assert {"value", "step", "time", "id", "species", "mass"} < {name.split("/")[-1] for name in chunks.values()}
    for chunk, name in chunks.items():
        damaged = bytearray(whole)
        damaged[chunk.byte_offset + (chunk.size - 4) // 2] ^= 4
        path.write_bytes(damaged)
        with h5py.File(path) as file, pytest.raises(OSError, match="filter"):
            file[name][()]
        if name.endswith(("image/value", "edges/value", "/step", "/id")):
            mdrun(script + "rerun a.h5md dump x y z ix iy iz", error="Cannot read a.h5md: /pa.* damaged")


def test_checksums_of_extreme_chunks(mdrun, tmp_path):
    """mdrun makes the checksums and HDF5 checks them. Images of -1 are all ones, for which the sums are largest."""
    script = "lattice sc 1\nregion box block 0 41 0 41 0 41\ncreate_box 1 box\ncreate_atoms 1 box\n"
    script += "set group all image -1 -1 -1\ndump 1 all h5md 1 a.h5md position image velocity species\n"
    mdrun(script + "dump_modify 1 element Ar\nmass 1 1\nrun 0")
    got = contents(tmp_path / "a.h5md")
    assert (got["/particles/all/image/value"] == -1).all() and not got["/particles/all/velocity/value"].any()
    assert (got["/particles/.ase_all/species/value"] == 18).all()


@pytest.mark.parametrize(
    ("symbols", "names", "numbers"),
    [("", [b"1", b"3"], [0, 0]), ("Ar H Kr", [b"Ar", b"Kr"], [18, 36]), ("C N OW", [b"C", b"OW"], [6, 0])],
)
def test_species_for_vmd_and_znh5md(mdrun, tmp_path, symbols, names, numbers):
    """What each of them looks up. Type 2 has no atoms."""
    script = "boundary p f p\n" + liquid().replace("2 box", "3 box\nmass 3 7") + "set type 2 type 3\n"
    script += text_dump("all", 1, "type") + "dump 1 all h5md 1 a.h5md species position\n"
    script += (
        "group Few id 1\ndump 2 all h5md 1 a.h5md file_from 1 velocity\ndump 3 Few h5md 1 a.h5md file_from 1 species\n"
    )
    mdrun(script + (f"dump_modify 1 element {symbols}\n" if symbols else "") + "run 1")
    is_3 = (text_frames(tmp_path / "a.dump")[0, :, 0] == 3).astype(int)
    with h5py.File(tmp_path / "a.h5md") as file:
        group, vmd, ase = (
            file["particles/all"],
            file["parameters/vmd_structure"],
            next(iter(file["particles"].values())),
        )
        assert np.array_equal(group["species"], 1 + 2 * is_3) and np.array_equal(group["mass"], 1 + 6 * is_3)
        assert list(vmd["indexOfSpecies"]) == [1, 3] and list(vmd["type"]) == [b"1", b"3"]
        assert list(vmd["name"]) == names and list(vmd["atomicnumber"]) == numbers
        assert isinstance(ase.get("position", getlink=True), h5py.SoftLink), "or VMD would find each atom twice"
        assert set(ase) == {"box", "position", "species", "type", "velocity"} and ase["velocity"] == group["velocity"]
        assert np.array_equal(ase["species/value"], [np.array(numbers)[is_3]] * 2)
        assert ase["box/pbc/value"][:].tolist() == [[1, 0, 1]] * 2


@pytest.mark.parametrize("ranks", [1, 2])
def test_species_and_mass_go_when_they_no_longer_hold(mdrun, tmp_path, ranks):
    dumps = "dump 1 all h5md 5 a.h5md position species\ndump 2 all h5md 5 b.h5md position\n"
    script = liquid(6) + dumps + "dump 3 all h5md 5 c.h5md position\nrun 5\nrun 5\nmass 2 3\nrun 5\nundump 3\n"
    assert mdrun(script + "set group all type 2\nrun 10", ranks=ranks).out.count("WARNING") == 5
    got = {name: contents(tmp_path / f"{name}.h5md") for name in "abc"}
    first = got["c"]["/particles/all/species"]
    assert (
        set(first) == {1, 2}
        and got["a"]["/particles/all/species/value"].tolist() == [list(first)] * 4 + [[2] * 864] * 2
    )
    assert not [key for key in got["b"] if key.startswith("/particles/all/species")]
    for each in got.values():
        assert "/particles/all/mass" not in each and np.array_equal(each["/parameters/particles/all/mass"], first)
