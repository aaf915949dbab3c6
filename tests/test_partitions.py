"""-partition. partitions/lammps.json has what LAMMPS gives for the scripts beside it, on four ranks."""

import json
import re
import signal

import h5py
import pytest
from harness import ROOT, words
from test_checkpoint import signal_job
from test_h5md import liquid
from test_restart import SYSTEM, assert_same_state

FOLDER = ROOT / "tests" / "partitions"
LAMMPS = json.loads((FOLDER / "lammps.json").read_text())
FOUR = ("-partition", "4x1")
HEATED = f"{SYSTEM}fix move all nvt temp 1 1 0.5\n"


def printed(folder, *patterns):
    """The numbers of each line `RESULT NAME ...`, under "FILE NAME"."""
    lines = [(path.name, words(line)) for p in patterns for path in folder.glob(p) for line in path.open()]
    return {f"{file} {line[1]}": line[2:] for file, line in lines if line[:1] == ["RESULT"]}


def assert_agrees(found, expected):
    assert found.keys() == expected.keys()
    for key, values in expected.items():
        assert found[key] == pytest.approx(values, rel=1e-7, abs=1e-7), key


@pytest.mark.parametrize(("terms", "ranks"), [("4x1", 1), ("2x1 2 1", 5)])
def test_each_partition_has_its_own_values_and_files(mdrun, tmp_path, terms, ranks):
    run = mdrun((FOLDER / "worlds.in").read_text(), "-partition", *terms.split(), ranks=ranks)
    assert_agrees(printed(tmp_path, "log.lammps*", "screen*", "*.log"), LAMMPS["worlds"])
    assert "Running on 4 partitions" in run.out and "Step" not in run.out + run.log


@pytest.mark.parametrize("ranks", [1, 3])
def test_every_job_of_a_queue_is_done_once(mdrun, tmp_path, ranks):
    mdrun((FOLDER / "queue.in").read_text(), *FOUR, "-plog", "own", "-pscreen", "none", ranks=ranks)
    jobs = [(key.split()[1], values) for key, values in printed(tmp_path, "own.*").items() if "job" in key]
    assert len(jobs) == 9 and not list(tmp_path.glob("screen*"))
    assert_agrees(dict(jobs), LAMMPS["queue"])


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_tempering_makes_the_swaps_of_lammps(mdrun, tmp_path, ranks):
    run = mdrun((FOLDER / "temper.in").read_text(), *FOUR, ranks=ranks)
    columns = {
        f"log.lammps {title}": run.column(title, 0) + run.column(title, 1) for title in ("Step", "T0", "T1", "T2", "T3")
    }
    assert_agrees(printed(tmp_path, "log.lammps.*") | columns, LAMMPS["temper"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("variable x world 1 2 3", "one value for each"),
        ("variable x uloop 1", "at least"),
        ("temper 10 3 1 move 0 1", "multiple of the interval"),
        ("fix free all nve\ntemper 10 5 1 free 0 1", "must be of style nvt"),
        ("temper 10 5 1 move 0 1 0", "both ask for slot 0"),
        ("variable n world 10 20\ntemper $n 5 1 move 0 1", "another number of steps"),
        ("partition yes 1 temper 10 5 1 move 0 1", "partition 1 has ended without taking part"),
        ("partition yes 3 run 0", "partition"),
        ("shell putenv A=b", "other partitions of this process"),
    ],
)
def test_mistakes_are_named(mdrun, line, message):
    mdrun(f"{HEATED}{line}\n", "-partition", "2x1", error=rf"Partition [01]: .*{message}")


def test_the_partition_command_counts_from_one(mdrun, tmp_path):
    script = 'partition yes 2*3 print "RESULT in 1"\npartition no 2*3 print "RESULT out 1" universe yes\n'
    run = mdrun(script, *FOUR)
    assert sorted(printed(tmp_path, "screen.*")) == ["screen.0 out", "screen.1 in", "screen.2 in", "screen.3 out"]
    assert run.results == [["out", 1]] * 2


def test_each_partition_has_its_own_folder(mdrun, tmp_path):
    mdrun("variable d world a b\nshell mkdir $d\nshell cd $d\nprint $d file name\n", "-partition", "2x1")
    assert [(tmp_path / name / "name").read_text() for name in "ab"] == ["a\n", "b\n"]


@pytest.mark.parametrize("precision", ["mixed", "double"])
def test_bits_do_not_depend_on_the_speed_of_the_others(mdrun, tmp_path, precision):
    for others in (0, 2000):
        script = f"variable k world 0 1 2\nvariable steps world 1200 {others} {others // 2}\n{HEATED}"
        mdrun(f"{script}run ${{steps}}\nwrite_restart {others}.$k\n", "-partition", "3x1", precision=precision)
    assert_same_state(tmp_path / "0.0", tmp_path / "2000.0")


@pytest.mark.gpu
@pytest.mark.parametrize("cells", [4, 10, 20])
def test_many_replicas_on_a_gpu_agree_with_the_cpu(mdrun, tmp_path, cells):
    """They have tiles, a sort and waits of their own, which depend on their size."""
    script = f"{liquid(cells)}\nneigh_modify every 1 delay 0 check yes\nfix heat all temp/berendsen 2 2 1\nrun 60\n"
    expected = mdrun(script, device="cpu").tables[-1][-1]
    mdrun(script, "-partition", "40x1", precision="mixed")
    logs = [(tmp_path / f"log.lammps.{k}").read_text() for k in range(40)]
    (last,) = {log.rpartition("\nLoop time")[0].splitlines()[-1] for log in logs}
    assert words(last) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("ranks", "command"), [(1, "run 1000000000"), (2, "temper 1000000000 10 1 move 0 1")])
def test_a_signal_leaves_a_checkpoint_of_each(tmp_path, ranks, command):
    # Only a partition that has got this far has a system to save, and `temper` waits for all.
    script = f"{HEATED}temper 10 10 1 move 0 1\nprint ready file ready\n{command}\n"
    assert signal_job(tmp_path, script, signal.SIGTERM, ranks, ("-partition", "3x1")) == 143
    for k in range(3):
        log = (tmp_path / f"log.lammps.{k}").read_text()
        step = int(re.search(rf"Stopped by SIGTERM at step (\d+)\. Checkpoint: checkpoint\.\1\.restart\.{k}", log)[1])
        assert h5py.File(tmp_path / f"checkpoint.{step}.restart.{k}")["step"][0] == step


@pytest.mark.parametrize(("terms", "ranks"), [("3x1", 1), ("1 2 1", 4)])
def test_an_error_stops_the_others_with_whole_files(mdrun, tmp_path, terms, ranks):
    script = f"variable k world 0 1 2\n{HEATED}dump d all h5md 10 $k.h5 position\ntemper 20 10 1 move 0 1\n"
    script += "partition yes 2 read_data absent\nrun 1000000000\n"
    mdrun(script, "-partition", *terms.split(), ranks=ranks, error="Partition 1: .*read_data")
    for k in range(3):
        assert list(h5py.File(tmp_path / f"{k}.h5")["particles/all/position/step"][:3]) == [0, 10, 20]
    for k in (0, 2):
        assert "Stopped by an error in another partition" in (tmp_path / f"log.lammps.{k}").read_text()
        assert list(tmp_path.glob(f"checkpoint.*.restart.{k}"))


def test_fix_halt_can_stop_all(mdrun, tmp_path):
    script = f"variable limit world 20 1e9\nvariable now equal step\n{HEATED}"
    script += "fix stop all halt 10 v_now >= ${limit} universe yes\nrun 1000000000\n"
    mdrun(script, "-partition", "2x1")
    assert "Another partition has halted" in (tmp_path / "log.lammps.1").read_text()


def test_ranks_that_do_not_match_are_refused(mdrun):
    mdrun("", "-partition", "2x2", ranks=3, error="asks for 4 ranks, but there are 3")


@pytest.mark.parametrize(
    ("options", "ranks", "expected"),
    [
        ("-p 3x1 2 1 -var n 9", 1, 5),
        ("-p 32x1", 1, 16),
        ("--partition=40x1", 1, 32),
        ("-partition 7x1", 2, 4),
        ("-p 2x1", 2, 2),
    ],
)
def test_a_process_asks_for_a_connection_for_each_replica(mdrun, tmp_path, monkeypatch, options, ranks, expected):
    """With more, a few ranks would use up those of MPS."""
    monkeypatch.delenv("CUDA_DEVICE_MAX_CONNECTIONS", raising=False)
    script = 'variable c getenv CUDA_DEVICE_MAX_CONNECTIONS\nprint "RESULT asked $c"'
    mdrun(script, *options.split(), ranks=ranks, device="cpu")
    assert printed(tmp_path, "log.lammps.0") == {"log.lammps.0 asked": [expected]}
