"""Dumps of all kinds lose nothing: appending after a kill or from an older restart, and errors that come late."""

import gzip
import re
import shutil
import zlib

import h5py
import numpy as np
import pytest
from harness import execute, mdrun_command
from interpose import preload, run_with_failing
from test_h5md import DUMP, contents, is_series, journal, liquid, replay, unpack, values

RESUME = "read_restart r.{}\nvelocity all create 1 5\nfix move all nve\n"
DUMPS = """group b type 2
dump 1 all h5md 5 a.h5md position species velocity every 2 force every 0
dump 2 b h5md 4 a.h5md file_from 1 position
dump_modify 1 append yes compression_level 1
"""


def split_at(step, whole):
    """The contents of a file with the frames up to that step, and of one with the others."""
    parts = {}, {}
    for name, data in whole.items():
        late = whole[name.rsplit("/", 1)[0] + "/step"] > step if is_series(name) else None
        parts[0][name], parts[1][name] = (data, data) if late is None else (data[~late], data[late])
    return parts


def attributes(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update({name: dict(item.attrs)}))
    return found


@pytest.mark.parametrize(("step", "ranks"), [(20, 1), (22, 2), (10, 1), (2, 1)])
def test_h5md_goes_back_to_a_restart(mdrun, tmp_path, step, ranks):
    """To a step that has a frame, to one that has none, to the first frame, and to before it."""
    path, start = tmp_path / "a.h5md", "units real\n" + liquid().replace("0.8442", "1.7") + "timestep 0.01\n"
    mdrun(start + "restart 2 r.*\nrun 10\n" + DUMPS + "run 30")
    path.chmod(0o600)
    kept, moved = split_at(step, contents(path))
    described = attributes(path)
    script = RESUME.format(step) + DUMPS + "run 30 upto"
    mdrun(script.replace("a.h5md", "b.h5md"), ranks=ranks)
    run = mdrun(script, ranks=ranks)

    side = tmp_path / f"a.after{step}.h5md"
    assert re.findall("WARNING.*", run.log) == [
        f"WARNING: a.h5md has frames after step {step}, from which this run goes on: they move to {side.name}"
    ]
    np.testing.assert_equal(contents(side), moved)
    np.testing.assert_equal(attributes(side), described)
    assert side.stat().st_mode & 0o777 == 0o600
    early, late = split_at(step, contents(path))
    new = split_at(step, contents(tmp_path / "b.h5md"))[1]
    for name in kept:
        stored_once = "/force/" in name and step >= 10
        assert np.array_equal(early[name], kept[name]), name
        assert np.array_equal(late[name], new[name][: 0 if stored_once else None]), name
    with h5py.File(side) as file:
        assert file["particles/all/position/step"] == file["observables/temp/step"]

    assert f"they move to {side.name}.2\n" in mdrun(script).log
    np.testing.assert_equal(contents(side), moved)
    np.testing.assert_equal(contents(tmp_path / f"{side.name}.2"), late)


def test_h5md_stays_if_the_new_run_does_not_go_back_or_does_not_fit(mdrun, tmp_path):
    path = tmp_path / "a.h5md"
    mdrun(liquid() + DUMP + "restart 10 r.*\nrun 20")
    before = path.read_bytes()
    mdrun(RESUME.format(10) + DUMP.replace(" velocity", "") + "run 5", error="its frames have 'box position velocity'")
    assert path.read_bytes() == before
    assert "WARNING" not in mdrun(RESUME.format(20) + DUMP + "run 5").out
    assert "start over" in mdrun(RESUME.format(10) + "reset_timestep 0\n" + DUMP + "run 5").out
    assert (
        values(path, "position/step").tolist() == [0, 5, 10, 15, 20, 25, 0, 5] and len(list(tmp_path.glob("a.*"))) == 1
    )


@pytest.mark.parametrize("kind", ["write", "sync", "close"])
def test_h5md_stays_if_the_side_file_cannot_be_written(mdrun, tmp_path, kind):
    mdrun(liquid() + DUMP + "restart 10 r.*\nrun 20")
    before = (tmp_path / "a.h5md").read_bytes()
    run = run_with_failing(kind, "a.after*", RESUME.format(10) + DUMP + "run 5", tmp_path)
    assert run.status == 1 and re.search("a.after10.h5md: .*(quota|No space)", run.errors[0]), run.errors
    assert [path.read_bytes() for path in tmp_path.glob("a.*")] == [before]


@pytest.mark.parametrize("old", ["version 1", "compression_level 0", "compression_level 1"])
def test_kill_at_any_moment_of_going_back(mdrun, tmp_path, old):
    """The index of chunks loses whole nodes, and the node that is then the last splits again."""
    path, killed = tmp_path / "a.h5md", tmp_path / "killed"
    dump = DUMP if old == "version 1" else DUMP.replace("h5md 5", "h5md 1").replace("yes", f"yes {old}")
    if old == "version 1":
        unpack("trajectory_1", path)
        step, script = 10, liquid() + "run 5\n" + dump + "restart 10 r.*\nrun 20"
    else:
        step, script = 510, liquid(1) + "thermo_style custom step temp\n" + dump + "restart 510 r.*\nrun 800"
    mdrun(script)
    before = contents(path)
    shutil.copyfile(path, killed)
    script = RESUME.format(step) + "thermo_style custom step temp\n" + dump + "run 5"
    (tmp_path / "test.in").write_text(script)
    assert execute([*preload("journal", tmp_path), *mdrun_command(), "-in", "test.in"], tmp_path).status == 0
    after = contents(path)
    np.testing.assert_equal(contents(tmp_path / f"a.after{step}.h5md"), split_at(step, before)[1])
    first, *changes = journal(tmp_path / "journal")
    assert first[0] == "rename", "the side file is in place before the trajectory changes"

    names = [name for name in before if is_series(name) and "/particles/all/" in name and name.endswith("value")]
    names += ["/particles/all/position/step", "/particles/all/position/time", "/observables/temp/value"]
    lengths, pruning = [], []
    with killed.open("r+b", buffering=0) as file:
        for change in changes:
            replay(file, *change)
            with h5py.File(killed) as state:
                lengths.append(len(state[names[0]]))
                expected = before if lengths[-1] == len(before[names[0]]) else after
                rows = [slice(0, 1), slice(max(0, lengths[-1] - 8), lengths[-1])]
                for name in names:
                    assert len(state[name]) == lengths[-1], name
                    assert all(np.array_equal(state[name][r], expected[name][r]) for r in rows), name
            if lengths[-1] == len(split_at(step, before)[0][names[0]]) and change[2].startswith(b"TREE"):
                pruning.append(killed.read_bytes())
    assert killed.read_bytes() == path.read_bytes() and lengths[-1] == len(after[names[0]]) > min(lengths)

    for state in pruning[:: max(1, len(pruning) // 4)]:
        path.write_bytes(state)
        mdrun(script)
        np.testing.assert_equal(contents(path), after)
    assert pruning


# ---- Text

STYLES = {
    "atom": ("atom 5 {}", "time yes units yes"),
    "custom": ("custom 5 {} id", "sort id"),
    "xyz": ("xyz 5 {}", "element Ar Kr"),
    "extxyz": ("extxyz 5 {}", "element Ar Kr vel no forces no"),
}


def text_script(style, names, steps):
    kind, options = STYLES[style]
    dumps = [
        f"dump {k} all {kind.format(name)}\ndump_modify {k} append yes {options}\n" for k, name in enumerate(names)
    ]
    return liquid(1) + "".join(dumps) + f"run {steps}"


def frames_of(mdrun, tmp_path, style):
    """Three frames, each as mdrun compresses it."""
    mdrun(text_script(style, ["whole.gz"], 10))
    members, data = [], (tmp_path / "whole.gz").read_bytes()
    while data:
        inflater = zlib.decompressobj(31)
        if text := inflater.decompress(data):
            members.append((text, data[: len(data) - len(inflater.unused_data)]))
        data = inflater.unused_data
    assert len(members) == 3
    return zip(*members, strict=True)


def readable(data):
    return zlib.decompressobj(31).decompress(data)


@pytest.mark.parametrize("style", STYLES)
def test_appending_to_text_that_is_cut_anywhere(mdrun, tmp_path, style):
    texts, members = frames_of(mdrun, tmp_path, style)
    whole, ends = b"".join(texts), np.cumsum([0, *map(len, texts)])
    cases = {}  # name: what the kill has left, and how much text is in that
    for size in {*range(1, len(whole), 23), *ends, *(ends[1:] - 1), ends[1] + 1, ends[2] + 1}:
        cases[f"{size}.dump"] = whole[:size], size
    for size in {*range(1, 12), *range(12, len(members[2]), 29), *range(len(members[2]) - 9, len(members[2]) + 1)}:
        cases[f"{size}.own.gz"] = b"".join(members[:2]) + members[2][:size], ends[2] + len(readable(members[2][:size]))
    one_member = gzip.compress(whole, mtime=1)
    for size in {1, 5, *range(40, len(one_member), 37), len(one_member) - 3, len(one_member)}:
        cases[f"{size}.foreign.gz"] = one_member[:size], len(readable(one_member[:size]))
    cases["later.gz"] = gzip.compress(whole[:-9]), len(whole) - 9
    for name, (data, _) in cases.items():
        (tmp_path / name).write_bytes(data)

    run = mdrun(text_script(style, cases, 0))
    for name, (data, size) in cases.items():
        got, side = (tmp_path / name).read_bytes(), tmp_path / f"{name}.cut"
        text = gzip.decompress(got) if name.endswith("gz") else got
        assert text == whole[: max(ends[ends <= size])] + texts[0], name
        cut = side.read_bytes() if side.exists() else b""
        assert data.endswith(cut) and got.startswith(data[: len(data) - len(cut)]), name
        assert run.log.count(f"WARNING: {name} ends in the middle of a frame") == bool(cut), name
        assert bool(cut) == (data not in (one_member, b"".join(members), *(whole[:end] for end in ends))), name


def test_appending_to_large_frames_lines_and_notes(mdrun, tmp_path):
    dumps = (
        "dump 1 all atom 1 a.dump\ndump 2 all atom 1 b.*.dump.gz\ndump 3 all atom 1 c.dump\ndump 4 all xyz 1 d.xyz\n"
    )
    dumps += "dump_modify 3 header no\n" + "".join(f"dump_modify {k} append yes\n" for k in "1234")
    script = liquid(14) + dumps + "run 0"
    mdrun(script)
    paths = [tmp_path / name for name in ("a.dump", "b.0.dump.gz", "c.dump", "d.xyz")]
    frames = [path.read_bytes() for path in paths]
    assert len(frames[0]) > 1 << 18, "more than the block in which the end is sought"
    for path, frame in zip(paths[:3], frames, strict=False):
        path.write_bytes(frame * 2 + frame[:-300])
    paths[3].write_bytes(frames[3] + b"# a note\n")
    (tmp_path / "a.dump.cut").write_text("earlier")
    mdrun(script, ranks=2)
    assert paths[0].read_bytes() == frames[0] * 3
    assert gzip.decompress(paths[1].read_bytes()) == frames[0] * 3
    assert paths[2].read_bytes() == frames[2] * 2 + frames[2][: frames[2].rindex(b"\n", 0, -300) + 1] + frames[2]
    assert paths[3].read_bytes() == frames[3] + b"# a note\n" + frames[3]
    assert (tmp_path / "a.dump.cut").read_text() == "earlier" and (tmp_path / "a.dump.cut.2").read_bytes() == frames[0][
        :-300
    ]


def test_dump_to_the_redirected_screen(tmp_path):
    (tmp_path / "test.in").write_text(liquid(1) + "print BEFORE\nwrite_dump all xyz /dev/stdout\nprint AFTER")
    assert execute(["sh", "-c", '"$@" > out', "sh", *mdrun_command(), "-in", "test.in"], tmp_path).status == 0
    assert re.search(r"\nBEFORE\n4\n Atoms. Timestep: 0\n(.*\n){4}AFTER\n", (tmp_path / "out").read_text())


# ---- Errors that only close or fsync report

LATE = {
    "undump": "dump 1 all atom 5 lost\nrun 5\nundump 1\nprint AFTER",
    "clear": "dump 1 all custom 5 lost.gz id\nrun 5\nclear\nprint AFTER",
    "end": "dump 1 all xyz 5 lost\nrun 5",
    "quit": "dump 1 all xyz 5 lost\nrun 5\nquit",
    "write_dump": "write_dump all atom lost\nprint AFTER",
    "one file for each frame": "dump 1 all atom 5 lost.*\nrun 5\nprint AFTER",
    "h5md undump": "dump 1 all h5md 5 lost position\nrun 5\nundump 1\nprint AFTER",
    "h5md end": "dump 1 all h5md 5 lost position\ndump 2 all h5md 5 lost file_from 1 force\nrun 5\nundump 1\nrun 5",
    "h5md write_dump": "write_dump all h5md lost position\nprint AFTER",
}


@pytest.mark.parametrize("kind", ["close", "sync"])
@pytest.mark.parametrize("case", LATE)
def test_late_errors(tmp_path, kind, case):
    """The draft of an H5MD file is not made to fail, since its first frame would then be the one to report."""
    run = run_with_failing(kind, "lost" if "h5md" in case else "lost*", liquid(1) + LATE[case], tmp_path)
    assert run.status == 1 and len(run.errors) == 1 and re.search("lost.*quota", run.errors[0]), run.errors
    assert "\nAFTER" not in run.out
