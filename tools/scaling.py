#!/usr/bin/env python3
"""Predicts the speed of a short-ranged liquid on many GPUs from reports of mdrun. docs/scaling.md gives the model."""

import argparse
import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

GHOST_BYTES = 24  # a position
NEIGHBOUR_ROUNDS = 3  # that a rebuild adds: counts and atoms of the migration, counts of ghosts


@dataclass(frozen=True)
class Network:
    name: str
    latency: float  # seconds for one round of messages
    bandwidth: float  # bytes a second out of each GPU
    overlaps: bool  # MPI moves the rows during the interior forces; with IPC the pack operation does, before them


# Nominal figures: half of NVLink 4's 450 GB/s each way, and 80% of one NDR port for each GPU.
NETWORKS = [Network("NVLink", 2e-6, 225e9, overlaps=False), Network("InfiniBand", 10e-6, 40e9, overlaps=True)]


@dataclass(frozen=True)
class Costs:
    """Seconds for a step of one GPU, rebuilds included."""

    fixed: float
    per_atom: float
    split: float  # that a rank with a halo adds: launches and waits for the device
    builds: float  # for each step

    def alone(self, atoms: float) -> float:
        return self.fixed + self.per_atom * atoms


def last_run(path: Path) -> dict[str, Any]:
    runs: list[dict[str, Any]] = [run for run in json.loads(path.read_text())["runs"] if run["steps"]]
    if not runs:
        sys.exit(f"scaling: {path} holds no run with steps")
    return runs[-1]


def fit_costs(small: dict[str, Any], large: dict[str, Any], split: dict[str, Any]) -> Costs:
    small_step, large_step, split_step = (run["seconds"] / run["steps"] for run in (small, large, split))
    if large["atoms"] <= small["atoms"]:
        sys.exit("scaling: the second report must have more atoms than the first")
    per_atom = (large_step - small_step) / (large["atoms"] - small["atoms"])
    fixed = small_step - per_atom * small["atoms"]
    added = split_step - fixed - per_atom * split["atoms"]  # its ranks share one GPU
    return Costs(fixed, per_atom, max(added, 0), large["builds"] / large["steps"])


def step_seconds(costs: Costs, network: Network, gpus: int, atoms: float, options: argparse.Namespace) -> float:
    """For a cube of `atoms` on each GPU."""
    edge = (atoms / options.density) ** (1 / 3)
    ghosts = options.density * (edge + 2 * options.reach) ** 3 - atoms
    interior = options.density * max(edge - 2 * options.reach, 0) ** 3
    halo = network.latency + GHOST_BYTES * ghosts / network.bandwidth
    exposed = max(halo - network.overlaps * costs.per_atom * interior, 0)
    rebuild = (NEIGHBOUR_ROUNDS + 2 * math.log2(gpus)) * network.latency + halo
    return float(costs.alone(atoms) + costs.split + exposed + costs.builds * rebuild)


def print_table(costs: Costs, options: argparse.Namespace) -> None:
    titles = [f"{kind}, {network.name}" for kind in ("Weak", "Strong") for network in NETWORKS]
    print("| GPUs | " + " | ".join(titles) + " |\n" + "|---" * (len(titles) + 1) + "|")
    for gpus in options.gpus:
        cells = []
        for atoms in (options.weak, options.strong / gpus):
            for network in NETWORKS:
                seconds = step_seconds(costs, network, gpus, atoms, options)
                cells.append(f"{gpus * atoms / seconds / 1e9:.4g} ({costs.per_atom * atoms / seconds:.0%})")
        print(f"| {gpus} | " + " | ".join(cells) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("small", type=Path, help="--report of a small system on one rank")
    add("large", type=Path, help="--report of a large system on one rank")
    add("split", type=Path, help="--report of a small system on two ranks that share the GPU under MPS")
    add("--gpus", type=int, nargs="+", default=[8, 64, 256, 1024])
    add("--weak", type=float, default=2_048_000, help="atoms on each GPU (default: %(default)s)")
    add("--strong", type=float, default=131_072_000, help="atoms in all (default: %(default)s)")
    add("--density", type=float, default=0.8442, help="default: %(default)s")
    add("--reach", type=float, default=2.8, help="the cutoff plus the skin (default: %(default)s)")
    options = parser.parse_args()
    costs = fit_costs(*map(last_run, (options.small, options.large, options.split)))
    print(f"Measured for a step: {1e6 * costs.fixed:.1f} us + {1e9 * costs.per_atom:.3f} ns for each atom", end="")
    print(f", and {1e6 * costs.split:.1f} us more with a halo")
    print("Predicted 10^9 atom-steps/s, with the share of a perfect speed-up:\n")
    print_table(costs, options)


if __name__ == "__main__":
    try:
        main()
    except (OSError, json.JSONDecodeError) as failure:
        sys.exit(f"scaling: {failure}")
