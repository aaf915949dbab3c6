"""Dumps and restarts with % in their names. Sets are compared with single files, which are tested against LAMMPS."""

import shutil
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest
from harness import ROOT, mdrun_command
from interpose import run_with_failing
from test_checkpoint import WAIT, signal_job
from test_h5md import contents, is_series, liquid, text_frames, values
from test_library import use
from test_restart import FIXES, SYSTEM, assert_same_state

THERMO = "thermo_style custom step atoms temp pe press\nthermo_modify format float %.15g\nthermo 5\n"
APPEND = "dump 1 all h5md 5 a.%.h5md position velocity every 2\ndump_modify 1 append yes\n"


def names(folder, pattern):
    return sorted(path.name for path in folder.glob(pattern))


def shards(folder, name):
    """The first frame of each text file."""
    return [text_frames(folder / path)[0] for path in names(folder, name.replace("%", "?"))]


def assert_same_frames(base, single):
    got, expected = contents(base), contents(single)
    assert got.keys() == expected.keys()
    for name, value in expected.items():
        assert got[name].dtype == value.dtype and np.array_equal(got[name], value), name


# ---- Text


def test_text_files_hold_the_atoms_that_they_hold_in_lammps(mdrun, tmp_path):
    """LAMMPS gives these files on five ranks. Each rank has one layer of cells, which is 36 consecutive IDs."""
    script = """
processors 1 1 *
lattice fcc 0.8442
region box block 0 3 0 3 0 5
create_box 1 box
create_atoms 1 box
mass 1 1.0
displace_atoms all move 0.1 0.1 0.1 units box
group some id 1:180:7 2 3 4 5 6
dump 1 all custom 1 own.% id proc
dump 2 all custom 1 nfile.% id
dump_modify 2 nfile 3
dump 3 all atom 1 per.%.*
dump_modify 3 fileper 2 pad 3
dump 4 some custom 1 many.% id
dump_modify 4 nfile 9
dump 5 some custom 1 even.% id
dump_modify 5 sort id balance yes
run 0
"""
    mdrun(script, ranks=5)
    for name, counts in {"own.%": [36] * 5, "nfile.%": [72, 72, 36], "per.%.000": [72, 72, 36]}.items():
        files = shards(tmp_path, name)
        assert [len(rows) for rows in files] == counts and np.concatenate(files)[:, 0].tolist() == [*range(1, 181)]
    assert [set(rows[:, 1]) for rows in shards(tmp_path, "own.%")] == [{0}, {1}, {2}, {3}, {4}]
    assert [len(rows) for rows in shards(tmp_path, "many.%")] == [11, 5, 5, 5, 5]
    assert [len(rows) for rows in shards(tmp_path, "even.%")] == [7, 6, 6, 6, 6]
    assert (tmp_path / "nfile.2").read_text().splitlines()[3] == "36"


def test_sorted_text_files_join_to_the_single_file(mdrun, tmp_path):
    """With gaps in the IDs and ties in the column, in several pieces for each shard."""
    script = liquid(12) + "group some id 1:6912:3 2:5000:3 6000:6912\n"
    orders = {"id": "id nfile 2", "speed": "-3 fileper 3", "type": "2", "off": "off nfile 2"}
    for name, how in orders.items():
        script += f"write_dump some custom {name}.% id type vx proc modify format float %.17g sort {how}\n"
    mdrun(script + "write_dump some custom one id type vx modify format float %.17g", ranks=4)
    (one,) = text_frames(tmp_path / "one")
    assert one[:, 0].tolist() == sorted({*range(1, 6913, 3), *range(2, 5001, 3), *range(6000, 6913)})
    for name, key in {"id": one[:, 0], "speed": -one[:, 2], "type": one[:, 1]}.items():
        files = shards(tmp_path, f"{name}.%")
        assert np.array_equal(np.concatenate(files)[:, :3], one[np.argsort(key, kind="stable")]), name
        assert len(files) == (4 if name == "type" else 2) and np.ptp([len(rows) for rows in files]) <= 1
    first, second = shards(tmp_path, "off.%")
    assert set(first[:, 3]) == {0, 1} and set(second[:, 3]) == {2, 3} and len(first) + len(second) == len(one)
    assert (np.diff(first[:, 0]) > 0).all() and (np.diff(second[:, 0]) > 0).all()


@pytest.mark.parametrize("ranks", [2, 4])
def test_reading_sets_gives_what_single_files_give(mdrun, tmp_path, ranks):
    dumps = """
dump 1 all custom 5 t.%.gz id type x y z vx vy vz
dump_modify 1 format float %.17g sort id
dump 2 all h5md 5 a.%.h5md position velocity species
run 10
"""
    mdrun(
        liquid(3) + dumps + "undump 1\nundump 2\nclear\n" + liquid(3) + dumps.replace("%.g", "g").replace("%.h", "h"),
        ranks=3,
    )
    script = ""
    for name, keyword in [("t.gz", ""), ("t.%.gz", "nfile 3"), ("a.%.h5md", ""), ("a.base.h5md", "")]:
        fields = f"x y z vx vy vz {keyword}"
        script += f"clear\n{liquid(3)}{THERMO}rerun {name} dump {fields}\n"
        for add in ["keep", "yes"]:
            script += "group some id 5:100:3\ndelete_atoms group some compress no\n"
            script += f"read_dump {name} 5 {fields} add {add}\n"
            script += f"write_dump all custom {add}.{name.replace('%', 'set')}.txt id type x vx\n"
    single, *sets = (np.array(table[1:]) for table in mdrun(script, ranks=ranks).tables)
    assert len(single) == 3 and len(sets) == 3
    for table in sets:
        assert table == pytest.approx(single, rel=1e-12)
    for add, last in [("keep", 108), ("yes", 140)]:
        assert len(names(tmp_path, f"{add}.*")) == 4 and text_frames(tmp_path / f"{add}.t.gz.txt")[0, -1, 0] == last
        assert len({path.read_text() for path in tmp_path.glob(f"{add}.*")}) == 1


def test_text_sets_that_cannot_be_read(mdrun, tmp_path):
    mdrun(liquid() + "dump 1 all atom 5 t.%\nrun 5", ranks=2)
    mdrun(liquid() + "rerun t.% dump x y z", error="need the keyword nfile")
    mdrun(liquid() + "rerun t.0 dump x y z nfile 2", error="nfile needs a name with %")
    mdrun(liquid() + "rerun t.% dump x y z nfile 3", error="Cannot open t.2")
    text = (tmp_path / "t.1").read_text()
    (tmp_path / "t.1").write_text(text[: text.rindex("ITEM: TIMESTEP")])
    mdrun(liquid() + "rerun t.% dump x y z nfile 2", error="t.1 lacks the frame of step 5")
    (tmp_path / "t.1").write_text(text[:-20])
    script = liquid() + "dump 1 all atom 5 t.%\ndump_modify 1 append yes\nrun 0\ndump_modify 1 nfile 1"
    assert "cut off 1 of the files t.%" in mdrun(script, ranks=2, error="files of dump 1 are in use").log


# ---- H5MD


def test_the_base_reads_as_a_single_file(mdrun, tmp_path):
    """One group has fewer atoms than there are shards, and types change in the last shard alone."""
    script = liquid(3).replace("set type 1 type/fraction 2 0.4 11", "set atom 108 type 2") + """
group two id 7 100
compute pe all pe/atom
delete_atoms random count 9 no all NULL 5 compress no
dump 1 all h5md 5 NAME position image velocity every 2 species c_pe
dump_modify 1 element Ar Kr precision single compression_level 1 RULE
dump 2 two h5md 10 unused position file_from 1
run 20
set atom 100*107 type 2
run 10
clear
"""  # fmt: skip
    (tmp_path / "here").mkdir()
    outputs = {"here/a.%.50%b.h5md": "fileper 1", "here/n.%.h5md": "nfile 2", "a.h5md": ""}
    run = mdrun("".join(script.replace("NAME", name).replace("RULE", rule) for name, rule in outputs.items()), ranks=3)
    assert run.log.count("no time-independent `species`") == 6
    moved = (tmp_path / "here").rename(tmp_path / "there")
    assert names(moved, "n.*") == ["n.0.h5md", "n.1.h5md", "n.base.h5md"] and len(names(moved, "a.*")) == 4
    assert_same_frames(moved / "a.base.50%b.h5md", tmp_path / "a.h5md")
    assert_same_frames(moved / "n.base.h5md", tmp_path / "a.h5md")
    ids = [h5py.File(moved / f"a.{k}.50%b.h5md")["parameters/particles/all/id"][()] for k in range(3)]
    assert [len(part) for part in ids] == [33] * 3 and (np.diff(np.concatenate(ids)) > 0).all()


def test_mdanalysis_reads_the_base(mdrun, tmp_path):
    analysis = pytest.importorskip("MDAnalysis")
    dumps = "shell mkdir d0 d1 dbase\ndump 1 all h5md 5 d%/a.h5md position velocity\n"
    dumps += "dump 2 all h5md 5 a.h5md position velocity\nrun 5\nshell cd d0\nrun 5"
    mdrun("units real\n" + liquid().replace("0.8442", "1.7") + dumps, ranks=2)
    joined, single = (analysis.Universe(str(tmp_path / name)).trajectory for name in ("dbase/a.h5md", "a.h5md"))
    assert len(joined) == 3
    for got, expected in zip(joined, single, strict=True):
        assert got == expected and got.data["step"] == expected.data["step"]


def test_a_missing_or_foreign_shard_never_reads_as_data(mdrun, tmp_path):
    mdrun(liquid() + "dump 1 all h5md 5 a.%.h5md position image\ndump 2 all h5md 5 b.%.h5md position\nrun 5", ranks=2)
    (tmp_path / "a.1.h5md").unlink()
    mdrun(liquid() + "rerun a.base.h5md dump x y z", error="Cannot read a.1.h5md: .*No such file")
    positions = values(tmp_path / "a.base.h5md", "position/value")
    assert np.isfinite(positions[:, :16]).all() and np.isnan(positions[:, 16:]).all()
    assert (values(tmp_path / "a.base.h5md", "image/value")[:, 16:] == -(2**31)).all()
    for other, message in [("b.1.h5md", "does not belong to the same set"), ("a.0.h5md", "is not shard 1")]:
        shutil.copy(tmp_path / other, tmp_path / "a.1.h5md")
        mdrun(liquid() + "rerun a.%.h5md dump x y z", error=f"a.1.h5md: it {message}")
        try:
            assert np.isnan(values(tmp_path / "a.base.h5md", "position/value")[:, 16:]).all()
        except OSError:
            pass  # as some versions of HDF5 have it


def test_a_running_or_killed_job_shows_the_frames_that_all_shards_have(tmp_path):
    """The second frame must appear although no third follows."""
    base = tmp_path / "a.base.h5md"
    dumps = "dump 1 all h5md 1 a.%.h5md position\nvariable once equal (step<50)*50+(step>=50)*2000000000\n"
    dumps += "dump 2 all h5md 1 b.%.h5md position\ndump_modify 2 every v_once first yes\nrun 1000000000"
    (tmp_path / "test.in").write_text(liquid(3) + dumps)
    command = mdrun_command(3)
    at = len(command) - len(mdrun_command())
    command[at:at] = ["sh", "-c", 'echo $$ >> pids; exec "$@"', "sh"]
    with subprocess.Popen([*command, "-screen", "none", "test.in"], cwd=tmp_path, stderr=subprocess.DEVNULL) as job:
        try:
            deadline, rare = time.monotonic() + 60, tmp_path / "b.base.h5md"
            while not (base.exists() and rare.exists() and len(values(rare, "position/step")) == 2):
                assert job.poll() is None and time.monotonic() < deadline
                assert not base.exists() or np.isfinite(values(base, "position/value")).all()
            subprocess.run(["kill", "-KILL", *(tmp_path / "pids").read_text().split()], check=False)
            job.wait(60)
        finally:
            job.terminate()
    parts = [values(tmp_path / f"a.{k}.h5md", "position/value") for k in range(3)]
    shown = values(base, "position/value")
    assert 50 < len(shown) and min(map(len, parts)) - len(shown) in (0, 1)  # 1 between a commit and a rename
    assert np.array_equal(shown, np.concatenate([part[: len(shown)] for part in parts], axis=1))


def test_an_error_in_the_run_keeps_the_last_frame(mdrun, tmp_path):
    script = liquid() + "dump 1 all h5md 5 a.%.h5md position\nvariable bad equal sqrt(6-step)\n"
    mdrun(script + 'fix say all print 1 "${bad}"\nrun 20', ranks=2, error="square root")
    assert values(tmp_path / "a.base.h5md", "position/step").tolist() == [0, 5]


def test_appending_after_a_restart(mdrun, tmp_path):
    """Shard 1 is a frame ahead, as after a kill."""
    first = liquid() + APPEND + "restart 10 r.%\nrun {}\n"
    aside = "shell mkdir old\nshell cp a.0.h5md a.base.h5md old\nrun 5"
    mdrun(first.format(20) + aside, "--allow-shell", ranks=2)
    whole = contents(tmp_path / "a.base.h5md")
    for name in ["a.0.h5md", "a.base.h5md"]:
        shutil.copy(tmp_path / "old" / name, tmp_path)
    resume = "read_restart r.%.10\nfix move all nve\n" + APPEND + "restart 10 r.%\nrun 25 upto"
    mdrun(resume, error="its set has 2 shards, not 1")
    mdrun(resume.replace("position", "position force"), ranks=2, error="its frames have")
    assert not names(tmp_path, "*after*")
    assert "they move to a.base.after10.h5md" in mdrun(resume, ranks=2).log
    got, side = contents(tmp_path / "a.base.h5md"), contents(tmp_path / "a.base.after10.h5md")
    for name in filter(is_series, whole):
        assert np.array_equal(got[name], whole[name]), name
    assert side["/particles/all/position/step"].tolist() == [15, 20]
    assert np.array_equal(side["/particles/all/position/value"], whole["/particles/all/position/value"][3:5])
    (tmp_path / "a.1.h5md").unlink()
    mdrun(resume, ranks=2, error="Cannot append to the dump file a.1.h5md")


def test_a_stored_set_of_version_3(mdrun, tmp_path):
    """It has steps 0 and 5 of liquid() on two ranks. The temperatures are those of LAMMPS."""
    subprocess.run(["tar", "-xf", ROOT / "tests" / "formats" / "trajectory_3.tar.gz"], cwd=tmp_path, check=True)
    assert h5py.File(tmp_path / "a.base.h5md")["parameters"].attrs["format_version"] == 3
    script = liquid() + "read_dump a.%.h5md 5 x y z vx vy vz\n" + APPEND.replace(" every 2", "") + "run 5"
    assert mdrun(script, ranks=2).column("Temp") == pytest.approx([2.87589786904588, 2.36568348100451], rel=1e-9)
    assert values(tmp_path / "a.base.h5md", "velocity/step").tolist() == [0, 5, 10]


# ---- Restarts


def test_a_restart_set_passes_through_any_rank_count(mdrun, tmp_path):
    rules = "write_restart a.%\nwrite_restart b.% nfile 2\nwrite_restart c.%.base fileper 3\n"
    mdrun(f"{SYSTEM}fix move all nve\nrun 20\nwrite_restart single\n{rules}", ranks=4)
    assert names(tmp_path, "[bc].*") == ["b.0", "b.1", "b.base", "c.0.base", "c.1.base", "c.base.base"]
    assert sum(len(h5py.File(tmp_path / f"a.{k}")["atoms/id"]) for k in range(4)) == 256
    sources = ["a.%", "b.base", "c.base.base"]
    script = "".join(f"read_restart {name}\nwrite_restart copy{k}\nclear\n" for k, name in enumerate(sources))
    for ranks in (1, 3):
        mdrun(script, ranks=ranks)
        for k in range(3):
            assert_same_state(tmp_path / "single", tmp_path / f"copy{k}")
    mdrun("read_restart a.2", error="one shard of a restart")
    shutil.copy(tmp_path / "b.1", tmp_path / "a.1")
    mdrun("read_restart a.%", ranks=2, error="a.1 is not the shard 1 that was written with a.base")
    (tmp_path / "b.1").unlink()
    mdrun("read_restart b.%", error="Cannot open b.1")
    mdrun("read_restart single\nwrite_restart a.%")
    assert names(tmp_path, "a.*") == ["a.0", "a.1", "a.base"], "the old set's shards go, and no other file"


def test_a_run_continues_exactly_from_a_set(mdrun, tmp_path):
    run = f"{FIXES['tethered']}\nrestart 25 r.*.%\nrestart 20 even.% odd.% nfile 2\nrun 60 upto\n"
    script = f"{SYSTEM}{run}write_restart whole\n"
    for k, name in enumerate(["r.*.%", "odd.%"]):
        script += f"clear\nread_restart {name}\nprint 'RESULT $(step)'\n{run.replace('even', 'x').replace('odd', 'y')}"
        script += f"write_restart continued{k}\n"
    assert mdrun(script, ranks=3).results == [[50], [40]]
    assert_same_state(tmp_path / "whole", tmp_path / "continued0")
    assert_same_state(tmp_path / "whole", tmp_path / "continued1")


@pytest.mark.parametrize(("rank", "name", "step"), [(1, "*.staged", 0), (0, "r.base", 0), (1, "r.1", 5)])
def test_a_kill_leaves_the_old_set_or_the_new(mdrun, tmp_path, rank, name, step):
    mdrun(f"{SYSTEM}write_restart r.%\nwrite_restart at0\nfix move all nve\nrun 5\nwrite_restart at5", ranks=2)
    assert run_with_failing("kill", name, "read_restart at5\nwrite_restart r.%", tmp_path, rank=rank, ranks=2).status
    mdrun("read_restart r.%\nwrite_restart copy\nwrite_restart r.%")
    assert_same_state(tmp_path / f"at{step}", tmp_path / "copy")
    assert step == 0 or not names(tmp_path, "*.staged")


def test_checkpoints_of_two_jobs_stay_apart(mdrun, tmp_path):
    for step in (1, 2):
        script = f"{SYSTEM}fix move all nve\nrestart 100 r.% nfile 1\nrun {step}\nwrite_restart at{step}\n{WAIT}"
        assert signal_job(tmp_path, script, signal.SIGUSR1, 2, ["--checkpoint", "stop.%"]) == 0
        (tmp_path / "ready").unlink()
    assert names(tmp_path, "stop.*") == [f"stop.{part}{end}" for part in (0, 1, "base") for end in ("", ".2")]
    assert names(tmp_path, "r.*") == ["r.0.1", "r.0.2", "r.base.1", "r.base.2"]
    sources = {"stop.%": 1, "stop.base.2": 2, "r.%.*": 2}
    mdrun("".join(f"read_restart {name}\nwrite_restart copy{k}\nclear\n" for k, name in enumerate(sources)))
    for k, step in enumerate(sources.values()):
        assert_same_state(tmp_path / f"at{step}", tmp_path / f"copy{k}")


# ---- Errors on one rank


def test_instances_go_on_after_a_frame_that_only_one_shard_refuses(tmp_path):
    """The last atom gives way to one with a higher ID. Two instances on threads share HDF5's lock."""
    swap = "create_atoms 1 single 0.25 0.25 0.25\ngroup old id 32\ndelete_atoms group old compress no\nunfix move\n"

    def calls(name):
        start = f"{liquid()}dump 1 all h5md 5 {name}.%.h5md position\nrestart 2 {name}.%.r\nrun 10\n{swap}"
        return [start, ("run 5", f"{name}.1.h5md: .*other atoms"), ("run 5", "writes no more"), "undump 1\nrun 2"]

    use(tmp_path, ranks=2, a=calls("a"), b=calls("b"))
    assert values(tmp_path / "a.base.h5md", "position/step").tolist() == [0, 5, 10]
    assert_same_frames(tmp_path / "a.base.h5md", tmp_path / "b.base.h5md")


@pytest.mark.parametrize(
    ("command", "kind", "rank", "name"),
    [
        ("dump 1 all atom 2 a.%", "write", 1, "a.1"),
        ("dump 1 all h5md 2 a.% position", "write", 1, "a.1"),
        ("dump 1 all h5md 2 a.% position", "write", 0, "a.base"),
        ("restart 2 a.% a.%", "sync", 1, "a.1"),
    ],
)
def test_a_full_disk_on_one_rank(tmp_path, command, kind, rank, name):
    pattern = name if "h5md" in command and rank else f"{name}*"  # the first frame then gets through
    run = run_with_failing(kind, pattern, f"{liquid()}{command}\nrun 100", tmp_path, rank=rank, ranks=2)
    assert run.status == 1 and len(run.errors) == 1 and name in run.errors[0], run.errors
    assert not names(tmp_path, "*.partial") and not names(tmp_path, "*.staged")
    if pattern == "a.1":
        assert values(tmp_path / "a.base", "position/step").tolist() == [0]
    else:
        assert not (tmp_path / "a.base").exists()
