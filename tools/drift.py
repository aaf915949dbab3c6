#!/usr/bin/env python3
"""Measures the drift of the total energy in long NVE runs of a Lennard-Jones liquid, in mixed and double precision."""

import argparse
import math
import shlex
import sys
from statistics import fmean, linear_regression, variance

import engine

FAR_CELL = math.ceil(1e6 / (4 / engine.DENSITY) ** (1 / 3))  # the first lattice cell past 10^6 sigma
SAMPLES = 200
PER_STEPS = 100_000
ALLOWED_RATIO = 2
SIGMAS = 2


def script(options: argparse.Namespace, first_cell: int, seed: int) -> str:
    return f"""{engine.crystal((options.cells,) * 3, first_cell=first_cell)}
velocity all create 1.44 {seed}
pair_style lj/cut 2.5
pair_coeff * * 1.0 1.0
pair_modify shift yes
neighbor 0.3 bin
neigh_modify delay 0 every 1 check yes
fix 1 all nve
thermo_style custom step etotal
thermo_modify format float %.15g
run {options.steps // 50}
thermo {max(1, options.steps // SAMPLES)}
run {options.steps}
"""


def slope(log: str) -> float:
    """Of the energy per atom in the last thermo table, over PER_STEPS steps."""
    table = log.rpartition("TotEng")[2].partition("Loop time")[0]
    rows = [row for row in map(str.split, table.splitlines()) if len(row) == 2 and row[0].isdigit()]
    return PER_STEPS * linear_regression([float(row[0]) for row in rows], [float(row[1]) for row in rows]).slope


def allowed_drift(slopes: dict[str, list[float]]) -> float:
    """For mixed precision: ALLOWED_RATIO times that of the worst other, plus SIGMAS errors of the difference.

    The scatter between seeds is the wandering of the energy, which all engines share, so it is pooled.
    """
    worst = max(abs(fmean(values)) for name, values in slopes.items() if name != "mixed")
    error = math.sqrt(fmean(variance(values) / len(values) for values in slopes.values()))
    return ALLOWED_RATIO * worst + SIGMAS * math.hypot(1, ALLOWED_RATIO) * error


def measure(options: argparse.Namespace, commands: dict[str, list[str]], place: str, first_cell: int) -> bool:
    """Prints the drift of each engine; True if that of mixed precision is allowed."""
    slopes = {}
    for name, command in commands.items():
        runs = (engine.run(command, script(options, first_cell, seed)) for seed in range(1, options.seeds + 1))
        slopes[name] = [slope(run.log) for run in runs]
        error = math.sqrt(variance(slopes[name]) / options.seeds)
        print(f"{place:<16} {name:<8} {fmean(slopes[name]):+.2e} +- {error:.1e}", flush=True)
    allowed = allowed_drift(slopes)
    passed = abs(fmean(slopes["mixed"])) <= allowed
    print(f"{place:<16} {'passed' if passed else 'FAILED'}: mixed precision may drift by up to {allowed:.2e}")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mdrun", default=engine.DEFAULT_MDRUN, metavar="PROGRAM")
    parser.add_argument("--device", choices=["auto", "cpu", "gpu"], default="auto")
    parser.add_argument("--lammps", metavar="COMMAND", help="LAMMPS with its flags, to measure too")
    parser.add_argument("--cells", type=int, default=10, help="edge of the box in fcc cells (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=100_000, help="default: %(default)s")
    parser.add_argument("--seeds", type=int, default=3, help="independent runs for each figure (default: %(default)s)")
    options = parser.parse_args()
    if options.seeds < 2 or options.steps < 1:
        parser.error("it takes at least two seeds and one step")

    mdrun = [engine.locate(options.mdrun), "--device", options.device]
    commands = {precision: [*mdrun, "--precision", precision] for precision in ("mixed", "double")}
    if options.lammps:
        program, *flags = shlex.split(options.lammps)
        commands["LAMMPS"] = [engine.locate(program), *flags]
    print(f"Drift in epsilon for each atom over {PER_STEPS:,} steps: mean and standard error of {options.seeds} runs")
    passed = [measure(options, commands, *place) for place in [("at the origin", 0), ("10^6 away", FAR_CELL)]]
    return int(not all(passed))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except engine.EngineError as failure:
        sys.exit(f"drift: {failure}")
