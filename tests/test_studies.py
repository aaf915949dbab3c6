"""The studies in inputs/, small and brief. The bounds only say that each is the system which it claims to be."""

import re
import sys

import numpy as np
import pytest
from harness import BINARY, DEVICE, ROOT, execute, mdrun_command


def study(folder, name, cells, steps):
    script = ROOT / "inputs" / f"in.{name}"
    run = execute([*mdrun_command(precision="mixed"), script, "-var", "cells", cells, "-var", "steps", steps], folder)
    assert run.status == 0, run.err
    return run


def printed(run, title):
    return float(re.search(rf"^{title}.*: (\S+)$", run.out, re.MULTILINE)[1])


def test_the_supercooled_liquid_has_a_plateau(tmp_path):
    study(tmp_path, "glass", 4, 1000)
    hot, cold = (np.loadtxt(tmp_path / f"dynamics.{name}.txt", skiprows=4) for name in ("1.0", "0.5"))
    assert hot[-1, 0] == cold[-1, 0] == 5 and hot[-1, 4] < 0.15 and 0.35 < cold[-1, 4] < 0.8
    k, _, _, large, *_ = np.loadtxt(tmp_path / "sk.0.5.txt", skiprows=4).T
    assert k[large.argmax()] == pytest.approx(7.25, abs=0.4)


def test_argon_has_its_measured_density_and_structure(tmp_path):
    assert printed(study(tmp_path, "argon", 4, 2000), "Density") == pytest.approx(1.40, abs=0.04)
    rdf = np.loadtxt(tmp_path / "rdf.txt", skiprows=4)
    assert rdf[rdf[:, 2].argmax(), 1] == pytest.approx(3.7, abs=0.15)


def test_the_slab_is_a_liquid_beside_a_vapour(tmp_path):
    assert -1 < printed(study(tmp_path, "slab", 3, 2000), "Surface tension") < 2
    _, z, _, density = np.loadtxt(tmp_path / "profile.txt", skiprows=4).T
    assert density[abs(z) < 2].mean() == pytest.approx(0.77, abs=0.07)
    assert density[abs(z) > 9].mean() < 0.03


def test_validation_is_near_the_published_values(tmp_path):
    options = ["--mdrun", BINARY, "--device", DEVICE, "--length", 0.005]
    run = execute([sys.executable, ROOT / "tools" / "validate.py", *options], tmp_path)
    assert run.status == 0, run.err
    rows = [re.search(r"\| (\w+) \| (-?[\d.]+)\(\d+\) \|", line) for line in run.out.splitlines()[2:]]
    assert [row[1] for row in rows] == [
        "energy",
        "pressure",
        "energy",
        "pressure",
        "viscosity",
        "diffusion",
        "temperature",
        "alpha",
        *["density"] * 2,
        *["activity"] * 2,
    ]
    thin_energy, _, dense_energy, _, _, diffusion, temperature, alpha, *monte_carlo = (float(row[2]) for row in rows)
    assert [thin_energy, dense_energy] == pytest.approx([-5.5121, -6.0305], abs=0.06)
    assert diffusion == pytest.approx(0.0325, rel=0.35)
    assert [temperature, alpha] == pytest.approx([1, 0.101], rel=0.03)
    assert monte_carlo[:2] == pytest.approx([0.6532, 0.7504], abs=0.04)
    assert np.log(monte_carlo[2:]) == pytest.approx(np.log([0.032, 0.0795]), abs=0.6)
