"""The tools that measure and predict speed and drift, and CI's check of CUDA calls."""

import json
import re
import sys

import numpy as np
import pytest
from harness import BINARY, DEVICE, MPIRUN, ROOT, execute

TINY = ["--mdrun", BINARY, "--device", DEVICE, "--cells", 4]
BRIEF = [*TINY, "--repeats", 3, "--seconds", 1e-6]


def tool(folder, name, *arguments):
    return execute([sys.executable, ROOT / name, *arguments], folder)


def test_bench_reports_a_failing_case_and_goes_on(tmp_path):
    pytest.importorskip("matplotlib")
    launcher = " ".join([*MPIRUN, "-np"])
    cases = ["cpu-mixed", "melt-4k", "slab", "weak-2"]
    run = tool(tmp_path, "tools/bench.py", *cases, *BRIEF, "--launcher", launcher, "--ranks", 2)
    assert run.status == 1, run.err
    failed, melt, slab, weak = json.loads((tmp_path / "bench.json").read_text())
    assert failed["error"] == "needs --lammps" and "FAILED: needs --lammps" in run.out
    assert melt["figure"] == sorted(melt["timings"][0]["rates"])[1]
    assert [timing["atoms"] for timing in weak["timings"]] == [512, 256]
    assert slab["figure"] > 0
    assert (tmp_path / "bench.png").read_bytes().startswith(b"\x89PNG")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bench.json", "bench.png"]


def test_bench_variants_run(tmp_path):
    pytest.importorskip("matplotlib")
    cases = ["memory", "setup", "double", "check", "kob-andersen", "cutoff-5", "nvt-4k", "langevin-4k", "npt-4k"]
    cases += ["thermo", "h5md", "rdf-msd", "green-kubo", "text-dump", "table", "droplet", "run-0", "minimize"]
    cases += ["eam-32k", "sw-32k", "gcmc-4k", "swap-eam-4k"]
    run = tool(tmp_path, "tools/bench.py", *cases, *BRIEF, "--repeats", 1)
    assert run.status == 0, run.out + run.err
    assert len(json.loads((tmp_path / "bench.json").read_text())) == len(cases)


def test_production_is_the_geometric_mean_of_its_scripts(tmp_path):
    pytest.importorskip("matplotlib")
    scripts = ["couette", "glass", "indent", "interface", "kolmogorov", "sllod", "transport"]
    run = tool(tmp_path, "tools/bench.py", "production-4k", *(f"{name}-4k" for name in scripts), *BRIEF, "--repeats", 1)
    assert run.status == 0, run.out + run.err
    whole, *parts = (case["figure"] for case in json.loads((tmp_path / "bench.json").read_text()))
    assert len(parts) == 7 and whole == pytest.approx(np.prod(parts) ** (1 / 7))


def test_the_table_of_peers_joins_calls_and_names_each_precision(tmp_path):
    """mdrun stands in for LAMMPS, whose flags it takes. The figure of GROMACS is made up."""
    pytest.importorskip("matplotlib")
    lammps = f"{BINARY} --device {DEVICE} -sf kk"
    run = tool(tmp_path, "tools/bench_peers.py", "melt-32k", "chains-32k", *BRIEF, "--lammps", lammps)
    assert run.status == 0, run.out + run.err
    own = json.loads((tmp_path / "peers.json").read_text())[0]
    faster = {**own, "program": "GROMACS", "rate": 1e12}
    (tmp_path / "more.json").write_text(json.dumps([{**own, "rate": 2.5e12}, faster]))
    assert tool(tmp_path, "tools/bench_peers.py", "--merge", "peers.json", "more.json").status == 0
    header, _, melt, chains = (row.split(" | ") for row in (tmp_path / "peers.md").read_text().splitlines()[:4])
    assert header[2:5] == ["mdrun, mixed precision", "LAMMPS Kokkos, double precision", "GROMACS, mixed precision"]
    assert (melt[1], melt[5]) == ("256", "2.5 |") and (chains[1], chains[4]) == ("216", "")
    assert (tmp_path / "peers.png").read_bytes().startswith(b"\x89PNG")


def test_drift_is_the_slope_of_the_energy(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    import drift

    log = "Step TotEng\n0 9\n5 1\nLoop time\nStep TotEng\n0 -4.0\n1000 -4.001\nWARNING: x\n2000 -4.002\nLoop time of 1"
    assert drift.slope(log) == pytest.approx(-0.1)
    run = tool(tmp_path, "tools/drift.py", *TINY, "--steps", 100, "--seeds", 2)
    here, far = (re.findall(rf"{place} +(?:mixed|double) +(\S+) \+-", run.out) for place in ("origin", "away"))
    assert len(here) == 2 and all(map(float, here)), run.out + run.err
    assert list(map(float, far)) == pytest.approx(list(map(float, here)), rel=0.1)


def test_drift_is_judged_with_its_errors(monkeypatch):
    """Made-up slopes of three seeds, with a standard error of 1."""
    monkeypatch.syspath_prepend(ROOT / "tools")
    import drift

    def share_failing(mixed, double):
        trials = np.random.default_rng(1).normal([[mixed], [double]], 3**0.5, (2000, 2, 3)).tolist()
        return np.mean([abs(np.mean(m)) > drift.allowed_drift({"mixed": m, "double": d}) for m, d in trials])

    assert share_failing(0, 0) < 0.01
    assert share_failing(40, 20) < 0.08  # at the allowed ratio
    assert share_failing(12, 0) > 0.98
    assert share_failing(55, 20) > 0.98


def test_the_scaling_model_recovers_its_costs(tmp_path):
    """At a density and a reach of 1, each of two ranks in a cube of edge L has 2 L^2 ghosts."""
    runs = {"small": (1e3, 1, 10.1), "large": (1e6, 1, 110), "split": (1e3, 2, 30.5), "wide": (1e6, 2, 170)}
    runs |= {"nodes": (1e3, 2, 80.5), "four": (1e6, 4, 250)}
    for name, (atoms, ranks, microseconds) in runs.items():
        run = {"atoms": int(atoms), "steps": 100, "seconds": 1e-4 * microseconds, "builds": 0}
        (tmp_path / name).write_text(json.dumps({"ranks": ranks, "runs": [run]}))
    model = ["tools/scaling.py", "small", "large", "split", "--density", 1, "--reach", 1, "--weak", 8e6, "--gpus", 64]
    assert "10.0 us + 0.100 ns for each atom, and 20.4 us more" in tool(tmp_path, *model).out
    model += ["--split-large", "wide", "--two-nodes", "nodes"]
    out = tool(tmp_path, *model, "--compare", "four").out
    assert "20.0 us more with a halo, 1.000 ns for each ghost and 50.0 us for MPI" in out
    assert "| 1,000,000 | 4 | 250.0 | 223.9 | -10% |" in out  # 110 + 20 (1 + 0.8 * 100 / 130) + 81.6
    # The interior forces hide the halo: 10 + 800 + 20 + 242.4 us. Sums add their 30 us and a collective of 120.
    assert "| 64 | 477.4 (75%) |" in out
    assert "| 64 | 418.8 (65%) |" in tool(tmp_path, *model, "--sums", 30).out


def test_unchecked_cuda_calls_fail_ci(tmp_path):
    (tmp_path / "good.cu").write_text(
        '// cudaFree(p)\nMD_CUDA(gpu,\n  cudaMalloc(&p, 1), "cudaMalloc(p)");\ncudaStream_t s;'
    )
    assert tool(tmp_path, ".ci/check_cuda_calls.py", ".").status == 0
    (tmp_path / "bad.cu").write_text(
        "cudaFree(p);\nk<<<1, 1>>>();\nMD_CUDA(gpu, f(), cudaDeviceReset());\ncudaMalloc<int>(&p, 1);"
    )
    run = tool(tmp_path, ".ci/check_cuda_calls.py", ".")
    assert run.status == 1
    assert re.findall(r"bad.cu:(\d): unchecked", run.out) == ["1", "2", "3", "4"]
