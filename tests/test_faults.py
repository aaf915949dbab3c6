"""Allocations, writes, closes, syncs and CUDA calls fail in turn, mostly on one rank of two; see faults.c.

An even sample of the sites is tried. MDRUN_FAULTS sets its size for each kind and rank: all take some minutes.
"""

import gzip
import json
import os
import re
import shutil

import numpy as np
import pytest
from cases import CASES
from harness import BINARY, MPIRUN, ROOT, execute, mdrun_command
from interpose import preload, run_with_failing
from test_h5md import contents, is_series, liquid
from tours import TOURS

SAMPLE = int(os.environ.get("MDRUN_FAULTS", 8))
SCRIPT = f"""{liquid(3)}
variable speed atom sqrt(vx^2+vy^2+vz^2)
compute energy all pe/atom
compute most all reduce max c_energy
neigh_modify every 2 check yes
fix heat all langevin 1 1 1 7
fix mean all ave/time 5 1 5 c_most file mean.txt
dump text all custom 5 a.dump id x v_speed
dump zipped all atom 5 a.dump.gz
dump frames all h5md 5 a.h5md position velocity c_energy
restart 5 a.restart b.restart
thermo 5
run 10
print "done" file printed.txt
write_data a.data
undump text
undump zipped
undump frames
unfix mean
restart 0
rerun a.h5md dump x y z
"""


def run_in(folder, rank, ranks=2, program=BINARY, **site):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "test.in").write_text(SCRIPT)
    faulty = preload("faults", folder.parent, FAULT_RANK=rank, **site)
    return execute(
        [*MPIRUN, "-np", ranks, *faulty, program, *mdrun_command()[1:], "-in", "test.in"], folder, timeout=30
    )


def sites_of(folder, kind):
    """But for allocations within NVIDIA's runtime: it is linked into the program, and does not check them."""
    calls = [line.split() for line in (folder / "sites").read_text().splitlines()]
    callers = {site: caller for its_kind, site, caller in calls if its_kind == kind}
    names = execute(["addr2line", "-f", "-e", BINARY], folder, stdin="\n".join(callers.values())).out.splitlines()[::2]
    return [site for site, name in zip(callers, names, strict=True) if not name.startswith("libcudart")]


def assert_begins_like(folder, whole):
    """Whatever was written is what a healthy run writes first, in whole frames."""
    for path in folder.glob("a.dump*"):
        read = (lambda p: gzip.decompress(p.read_bytes())) if path.suffix == ".gz" else (lambda p: p.read_bytes())
        text, full = read(path), read(whole / path.name)
        assert full.startswith(text) and full[len(text) :][:14] in (b"", b"ITEM: TIMESTEP"), path.name
    if (folder / "a.h5md").exists():
        got, full = contents(folder / "a.h5md"), contents(whole / "a.h5md")
        frames = len(got["/particles/all/position/step"])
        for name in full:
            assert np.array_equal(got[name], full[name][: frames if is_series(name) else None]), name
    if (folder / "a.data").exists():
        assert (folder / "a.data").read_bytes() == (whole / "a.data").read_bytes()
    for path in folder.glob("*.restart"):
        assert contents(path).keys() == contents(whole / path.name).keys()


def fails_cleanly(healthy, rank, cause, site, **how):
    run = run_in(healthy.folder.with_name("faulty"), rank, FAULT_SITE=site, **how)
    assert_begins_like(run.folder, healthy.folder)
    assert "MPI_ABORT" in run.err.upper() or not list(run.folder.glob("*.partial")), "only an abort may leave a draft"
    if run.status == 0:  # the look-ahead may give up, and a trajectory may keep its hole: nothing is lost by that
        assert run.tables == healthy.tables and not run.errors, site
        np.testing.assert_equal(contents(run.folder / "a.h5md"), contents(healthy.folder / "a.h5md"))
        for name in "a.dump", "a.dump.gz", "mean.txt", "printed.txt", "a.data":
            assert (run.folder / name).read_bytes() == (healthy.folder / name).read_bytes(), (site, name)
        return False
    assert run.status == 1 and len(run.errors) == 1, (site, run.status, run.errors, run.err)
    assert cause in run.errors[0], (site, run.errors)
    return True


@pytest.mark.parametrize(("kind", "rank"), [("allocation", 0), ("allocation", 1), ("write", 0)])
def test_each_failure_is_one_error(tmp_path, kind, rank):
    whole = tmp_path / "whole"
    healthy = run_in(whole, rank)
    assert healthy.status == 0
    sites = sites_of(whole, kind)
    assert len(sites) > 15
    cause = "memory" if kind == "allocation" else "No space left"
    failed = [fails_cleanly(healthy, rank, cause, site) for site in sites[:: max(1, len(sites) // SAMPLE)]]
    assert sum(failed) > len(failed) / 2


@pytest.mark.parametrize("kind", ["allocation", pytest.param("cudaMalloc", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("tour", TOURS)
def test_each_family_of_styles_fails_with_one_error(tmp_path, tour, kind):
    program = BINARY if kind == "allocation" else BINARY.parent / "tests" / "cuda_faults"

    def run(**site):
        faulty = preload("faults", tmp_path.parent, FAULT_RANK=0, **site)
        return execute([*faulty, program, *mdrun_command()[1:], "-var", "large", 0], tmp_path, stdin=TOURS[tour][0])

    shutil.copytree(CASES / "data", tmp_path, dirs_exist_ok=True)
    healthy = run()
    expected, sites = healthy.tables, sites_of(tmp_path, kind)
    assert healthy.status == 0 and len(expected) == TOURS[tour][1], healthy.errors
    failures = 0
    for site in sites[:: -max(1, 4 * len(sites) // SAMPLE)]:
        faulty = run(FAULT_SITE=site)
        if faulty.status == 0:  # the look-ahead may give up
            assert faulty.tables == expected and not faulty.errors, site
            continue
        assert faulty.status == 1 and len(faulty.errors) == 1, (site, faulty.status, faulty.errors, faulty.err)
        assert "memory" in faulty.errors[0], (site, faulty.errors)
        failures += 1
    assert failures


def test_the_look_ahead_ends_when_clear_finds_no_memory(tmp_path):
    def run(script, **site):
        return execute([*preload("faults", tmp_path.parent, FAULT_RANK=0, **site), *mdrun_command()], tmp_path, script)

    run("units lj\nunits lj\n")
    others = sites_of(tmp_path, "allocation")
    run("clear\nunits lj\n")
    site = [site for site in sites_of(tmp_path, "allocation") if site not in others][0]
    assert run("clear\nunits lj\n", FAULT_SITE=site).status == 0


@pytest.mark.parametrize("kind", ["close", "sync"])
@pytest.mark.parametrize("command", ["write_data", "write_restart"])
def test_a_late_error_leaves_the_old_file(tmp_path, kind, command):
    (tmp_path / "kept").write_text("old")
    run = run_with_failing(kind, "kept*", f"{liquid(3)}\n{command} kept\n", tmp_path)
    assert run.status == 1 and len(run.errors) == 1 and re.search("kept.*quota", run.errors[0]), run.errors
    assert [path.read_text() for path in tmp_path.glob("kept*")] == ["old"]


FIX_FILES = {
    "print": "fix f all print 1 text file lost",
    "ave/time": "fix f all ave/time 1 1 1 c_thermo_temp file lost",
    "ave/histo": "fix f all ave/histo 1 1 1 0 1 2 x mode vector file lost",
    "ave/correlate": "fix f all ave/correlate 1 2 2 c_thermo_temp file lost",
    "ave/chunk": "compute c all chunk/atom type\nfix f all ave/chunk 1 1 1 c vx file lost",
}
LATE_ERRORS = {
    **{style: (f"{fix}\nrun 2",) for style, fix in FIX_FILES.items()},
    "unfix": (FIX_FILES["print"] + "\nunfix f",),
    "redefined": (FIX_FILES["print"] + "\nfix f all print 1 text",),
    "clear": (FIX_FILES["ave/time"] + "\nclear",),
    "quit": (FIX_FILES["print"] + "\nquit",),
    "pair_write": ("pair_write 1 1 5 r 1 2 lost LJ",),
    "log": ("", "-log", "lost"),
    "other log": ("log lost\nlog none",),
    "screen": ("", "-screen", "lost"),
}


@pytest.mark.parametrize(
    ("kind", "case"),
    [pytest.param(kind, case, id=f"{kind}-{name}") for name, case in LATE_ERRORS.items() for kind in ("close", "sync")]
    + [pytest.param("close", ("print text file lost",), id="close-print command")],
)
def test_a_late_error_fails_the_job(tmp_path, kind, case):
    run = run_with_failing(kind, "lost", f"{liquid(3)}\n{case[0]}\n", tmp_path, *case[1:], "--report", "report.json")
    assert run.status == 1 and len(run.errors) == 1 and "quota" in run.errors[0], run.errors
    assert "quota" in json.loads((tmp_path / "report.json").read_text())["error"]


@pytest.mark.parametrize("kind", ["close", "sync"])
def test_a_late_error_of_the_report_or_of_standard_output(tmp_path, kind):
    run = run_with_failing(kind, "lost", "", tmp_path, "--report", "lost")
    assert run.status == 1 and re.search("ERROR: Cannot write the report: .*quota", run.log)
    faulty = preload("faults", tmp_path.parent, FAULT_RANK=0, FAULT_KIND=kind, FAULT_FILE="lost")
    run = execute(["sh", "-c", '"$@" > lost', "sh", *faulty, *mdrun_command(), "test.in"], tmp_path)
    assert run.status == 1 and re.search("screen output: .*quota", run.errors[0])


WRAPPED = sorted(set(re.findall(r"^WRAP\((\w+)", (ROOT / "tests" / "cuda_faults.cu").read_text(), re.MULTILINE)))
OF_REPLICAS = ["cudaMallocAsync", "cudaFreeAsync"]


def test_every_cuda_call_can_be_made_to_fail():
    used = {
        name for path in (ROOT / "gpu").rglob("*.cu*") for name in re.findall(r"\b(cuda[A-Z]\w*)\(", path.read_text())
    }
    only_after_a_failure = {"cudaGetErrorName", "cudaGetErrorString", "cudaGetLastError", "cudaMemGetInfo"}
    assert used - only_after_a_failure == set(WRAPPED)


@pytest.mark.gpu
@pytest.mark.parametrize("call", [call for call in WRAPPED if call not in OF_REPLICAS])
def test_each_failing_cuda_call_is_one_error(tmp_path, call):
    """Its first and last site and a sample between. What only a lone rank calls is tried there."""
    how = {"program": BINARY.parent / "tests" / "cuda_faults"}
    for ranks in 2, 1:
        healthy = run_in(tmp_path / "whole", ranks - 1, ranks, **how)
        assert healthy.status == 0, healthy.err
        if sites := sites_of(healthy.folder, call):
            break
    assert sites
    for site in {*sites[:: max(1, 4 * len(sites) // SAMPLE)], sites[-1]}:
        failed = fails_cleanly(healthy, ranks - 1, "CUDA failed while", site, ranks=ranks, **how)
        assert failed == (call not in ("cudaIpcGetMemHandle", "cudaIpcOpenMemHandle")), (
            site
        )  # without those, halos go through the host


@pytest.mark.gpu
@pytest.mark.parametrize("call", OF_REPLICAS)
def test_a_failing_cuda_call_of_a_replica_is_one_error(tmp_path, call):
    def run(**site):
        program = [*preload("faults", tmp_path.parent, FAULT_RANK=0, **site), BINARY.parent / "tests" / "cuda_faults"]
        return execute([*program, *mdrun_command()[1:], "-partition", "2x1", "-in", "test.in"], tmp_path)

    (tmp_path / "test.in").write_text(f"{liquid(3)}\nrun 10\n")
    assert run().status == 0
    sites = sites_of(tmp_path, call)
    for site in sites[0], sites[-1]:
        failed = run(FAULT_SITE=site)
        assert failed.status == 1 and len(failed.errors) == 1, failed.errors
        assert re.search("Partition [01]: .*CUDA failed while", failed.errors[0])
