"""Text that several threads print and compress: its bytes are those of printf, on any number of threads."""

import gzip
import json
import re
import subprocess
import zlib

import pytest
from harness import execute, mdrun_command
from interpose import run_with_failing
from test_h5md import liquid, text_frames, values

LARGE = liquid(16)  # 16,384 atoms make several blocks


def written(folder, pattern):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


def test_threads_change_no_byte(mdrun, tmp_path, monkeypatch):
    """The long lines make more blocks than the threads have slots."""
    outputs = f"""
dump 1 all atom 1 a.atom
dump 2 all custom 1 a.custom id {"x vy fz " * 5}
dump 3 all xyz 1 a.xyz
dump 4 all atom 1 a.atom.gz
dump_modify 2 format float %.17g sort -3 thresh x > 0
dump_modify 4 compression_level 1
run 1
write_data a.data
write_data a.data.gz
"""
    files = []
    for threads in 1, 2, 7:
        monkeypatch.setenv("MDRUN_OUTPUT_THREADS", str(threads))
        mdrun(LARGE + outputs)
        files.append(written(tmp_path, "a.*"))
    assert len(files[0]) == 6 and files[0] == files[1] == files[2]
    for name in "a.atom", "a.data":
        unpacked = subprocess.run(["gzip", "-dc", tmp_path / f"{name}.gz"], capture_output=True, check=True).stdout
        assert unpacked == gzip.decompress(files[0][f"{name}.gz"]) == files[0][name]
    first_member = zlib.decompressobj(31).decompress(files[0]["a.atom.gz"])
    assert first_member == files[0]["a.atom"][: files[0]["a.atom"].rindex(b"ITEM: TIMESTEP")]
    mdrun("pair_style lj/cut 1.3\nread_data a.data.gz\nwrite_data b.data\nread_dump a.atom.gz 1 x y z")
    sections = [(tmp_path / name).read_text().split("Velocities")[1] for name in ("a.data", "b.data")]
    assert sections[0] == sections[1]


@pytest.mark.parametrize("ranks", [1, 2])
def test_formats_give_what_python_prints(mdrun, tmp_path, monkeypatch, ranks):
    formats = ["%%%-7d|", "<%4s>", "%g", "%+015.6f", "%.16e%%", "%#.3G", "%30.25g", "%.0f"]
    outputs = f"""
dump 1 all custom 1 a.dump id element x y z vx vy vz
dump_modify 1 header no element Ar K format line "{" ".join(formats)}"
dump 2 all h5md 1 a.h5md position velocity species
run 0
"""
    monkeypatch.setenv("MDRUN_OUTPUT_THREADS", "3")
    mdrun(LARGE + outputs, ranks=ranks)
    types, velocities = (values(tmp_path / "a.h5md", f"{name}/value")[0] for name in ("type", "velocity"))
    positions = values(tmp_path / "a.h5md", "position/value")[0]
    rows = zip(range(1, len(types) + 1), types, positions, velocities, strict=True)
    expected = [" ".join(formats) % (number, ["Ar", "K"][kind - 1], *x, *v) for number, kind, x, v in rows]
    assert (tmp_path / "a.dump").read_text().splitlines() == expected


def test_queued_frames_keep_their_own_atoms(mdrun, tmp_path):
    """Compressing is slower than these steps, so frames pile up. In the second run, each is written before the next."""
    start = liquid(6) + "variable next equal step+1\n"
    dump = "dump 1 all custom 1 {} id x vx\ndump_modify 1 every v_next format float %.17g compression_level 9\n"
    mdrun(start + dump.format("a.gz") + "run 40")
    mdrun(start + dump.format("b.dump") + "run 40 pre no post no every 1 NULL")
    assert len(text_frames(tmp_path / "b.dump")) == 40
    assert gzip.decompress((tmp_path / "a.gz").read_bytes()) == (tmp_path / "b.dump").read_bytes()


def test_compressed_files_without_atoms_or_frames(mdrun, tmp_path):
    dumps = "group none empty\ndump 1 all atom 1 a.gz\ndump 2 none atom 1 b.gz\ndump 3 none atom 1 c.gz\n"
    mdrun(liquid(1) + dumps + "dump_modify 1 delay 9\ndump_modify 2 header no\nrun 1")
    assert subprocess.run(["gzip", "-t", "a.gz", "b.gz", "c.gz"], cwd=tmp_path, check=False).returncode == 0
    texts = {name: gzip.decompress(data) for name, data in written(tmp_path, "*.gz").items()}
    assert texts["a.gz"] == texts["b.gz"] == b"" and texts["c.gz"].count(b"ITEM: NUMBER OF ATOMS\n0\n") == 2


@pytest.mark.parametrize("name", ["a.dump", "a.gz"])
def test_the_disk_fills_while_threads_print(mdrun, tmp_path, monkeypatch, name):
    """The limit is in the middle of the last frame. It is large, since it holds for MPI's own files too."""
    monkeypatch.setenv("MDRUN_OUTPUT_THREADS", "4")
    dump = f"dump 1 all custom 1 {name} id {'x ' * 9}\ndump_modify 1 format float %25g compression_level 0\n"
    mdrun(LARGE + dump + "run 1")
    whole, read = (tmp_path / name).read_bytes(), gzip.decompress if name == "a.gz" else bytes
    run = execute(["prlimit", f"--fsize={len(whole) * 3 // 4}", *mdrun_command(), "-in", "test.in"], tmp_path)
    assert run.status == 1 and run.errors == [f"ERROR: Cannot write step 1 to the dump file {name}: File too large"]
    assert read((tmp_path / name).read_bytes()) == read(whole)[: read(whole).rindex(b"ITEM: TIMESTEP")]


def test_write_data_fails_while_threads_print(tmp_path, monkeypatch):
    monkeypatch.setenv("MDRUN_OUTPUT_THREADS", "4")
    run = run_with_failing("write", "a.data*", LARGE + "write_data a.data", tmp_path)
    assert run.errors == ["ERROR: Cannot write a.data: No space left on device"] and not written(tmp_path, "a.*")


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(("start", "end"), [("dump 1 all atom 2 a.dump", "undump 1"), ("restart 2 a.*", "restart 0")])
def test_the_summary_has_the_wait_for_output(mdrun, tmp_path, start, end, ranks):
    run = mdrun(liquid() + f"{start}\nrun 4\n{end}\nrun 4", "--report", "report.json", ranks=ranks)
    busy, quiet = (each["over_ranks"] for each in json.loads((tmp_path / "report.json").read_text())["runs"])
    assert 0 < busy["output_seconds"]["max"] < busy["loop_seconds"]["max"] and quiet["output_seconds"]["max"] == 0
    shown = [float(mean) for mean in re.findall(r"^Output +\| \S+ +\| (\S+)", run.log, re.MULTILINE)]
    assert shown == pytest.approx([busy["output_seconds"]["mean"], 0], rel=1e-4)
