#!/usr/bin/env python3
"""Measures properties of model liquids and prints them, as a Markdown table, beside published values."""

import argparse
import math
import re
import sys
from dataclasses import dataclass, field
from statistics import fmean, stdev

import engine

INPUTS = engine.TOP / "inputs"
LEAST_STEPS = 100


@dataclass(frozen=True)
class Study:
    state: str
    script: str
    steps: int  # in each block; trials for Monte Carlo
    published: dict[str, str]  # by the name under which the script prints it
    variables: dict[str, float] = field(default_factory=dict)


STUDIES = [
    Study(
        "ρ = 0.776, T = 0.85", "in.nist", 80_000, {"energy": "-5.5121(5)", "pressure": "0.0068(18)"}, {"density": 0.776}
    ),
    Study("ρ = 0.860, T = 0.85", "in.nist", 80_000, {"energy": "-6.0305", "pressure": "1.2660"}, {"density": 0.860}),
    Study("ρ = 0.8442, T = 0.722", "in.transport", 80_000, {"viscosity": "about 3.26", "diffusion": "about 0.0325"}),
    Study("DPD, ρ = 8, a = 25", "in.dpd", 5_000, {"temperature": "1", "alpha": "0.101(1)"}, {"density": 8}),
    Study("z = 0.032, T = 1", "in.gcmc", 1_600_000, {"density": "0.6532(5)"}, {"z": 0.032}),
    Study("z = 0.0795, T = 1", "in.gcmc", 1_600_000, {"density": "0.7504(4)"}, {"z": 0.0795}),
    Study("ρ = 0.6532, T = 1", "in.gcmc", 1_600_000, {"activity": "0.032"}, {"z": 0, "density": 0.6532, "cells": 6}),
    Study("ρ = 0.7501, T = 1", "in.gcmc", 1_600_000, {"activity": "0.0795"}, {"z": 0, "density": 0.7501, "cells": 6}),
]


def blocks(log: str, quantity: str) -> list[float]:
    return [float(value) for value in re.findall(rf"^Block \d+:.* {quantity} (\S+)", log, re.MULTILINE)]


def with_error(values: list[float]) -> str:
    """The mean, with two digits of its standard error in brackets."""
    error = stdev(values) / math.sqrt(len(values))
    decimals = max(0, 1 - math.floor(math.log10(error)))
    return f"{fmean(values):.{decimals}f}({round(error * 10**decimals)})"


def measure(command: list[str], study: Study, length: float) -> None:
    steps = max(LEAST_STEPS, 10 * round(length * study.steps / 10))
    for name, value in {**study.variables, "steps": steps}.items():
        command = [*command, "-var", name, str(value)]
    log = engine.run(command, (INPUTS / study.script).read_text()).log
    for quantity, published in study.published.items():
        values = blocks(log, quantity)
        cells = [study.state, quantity, with_error(values), published, f"{len(values)} × {steps:,}"]
        print("|", " | ".join(cells), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mdrun", default=engine.DEFAULT_MDRUN, metavar="PROGRAM")
    parser.add_argument("--device", choices=["auto", "cpu", "gpu"], default="auto")
    parser.add_argument("--precision", choices=["mixed", "double"], default="mixed")
    parser.add_argument("--length", type=float, default=1, help="a factor for the number of steps (default: 1)")
    options = parser.parse_args()
    if not 0 < options.length < math.inf:
        parser.error("the length must be positive")

    command = [engine.locate(options.mdrun), "--device", options.device, "--precision", options.precision]
    print("| State | Quantity | mdrun | Published | Blocks × steps |\n|---|---|---|---|---|")
    for study in STUDIES:
        measure(command, study, options.length)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except engine.EngineError as failure:
        sys.exit(f"validate: {failure}")
