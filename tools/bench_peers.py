#!/usr/bin/env python3
"""Times mdrun beside LAMMPS and GROMACS, and writes the README's table and plot."""

import argparse
import json
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import bench
import bench_gromacs
import engine
from bench_cases import Workload, all_cases, melt

TITLES = {"melt": "Lennard-Jones melt", "couette": "Couette flow", "eam": "Copper (EAM)", "chains": "Polymer melt"}
CASES = ["melt-32k", "melt-2m", "couette-4k", "eam-32k", "eam-2m", "chains-32k", "chains-2m"]
GROMACS_SLOWDOWN = 4


@dataclass(frozen=True)
class Result:
    case: str
    atoms: int
    program: str
    precision: str
    rate: float  # atom-steps/s
    detail: str  # mdrun's device, or a peer's version

    @property
    def column(self) -> str:
        return f"{self.program}, {self.precision} precision"

    @property
    def title(self) -> str:
        return TITLES.get(self.case.partition("-")[0], self.case)


def measure(timer: bench.Bench, program: str, case: str, workload: Workload) -> Result:
    options = timer.options
    if program == "mdrun":
        timing, precision = timer.time_mdrun(workload), workload.precision
    elif program == "lammps":
        if workload.system is melt:  # a tenth faster on a GPU
            workload = workload.adding("atom_modify sort 100 2.8", workload.period)
        timing, precision = timer.time_lammps(replace(workload, lammps=True)), options.lammps_precision
        program = "LAMMPS Kokkos" if "kk" in options.lammps.split() else "LAMMPS"
    else:
        steps = options.repeats * timer.steps(replace(workload, period=200, slowdown=GROMACS_SLOWDOWN))
        gmx, on_gpu = engine.locate(options.gromacs), timer.device == "gpu"
        timing, precision = bench_gromacs.time_melt(gmx, workload.cells[0], steps, on_gpu, options.timeout)
        program = "GROMACS"
    return Result(case, timing.atoms, program, precision, timing.rate, timing.device)


def arrange(results: list[Result]) -> tuple[list[str], list[dict[str, Result]]]:
    """The columns, and a row for each case. A later result replaces an earlier one."""
    rows: dict[str, dict[str, Result]] = {}
    for result in results:
        rows.setdefault(result.case, {})[result.column] = result
    return list(dict.fromkeys(result.column for result in results)), list(rows.values())


def table(results: list[Result]) -> str:
    columns, rows = arrange(results)
    lines = [["10⁹ atom-steps/s", "Atoms", *columns, "mdrun over the fastest other"], ["---"] * (len(columns) + 3)]
    for row in rows:
        first = next(iter(row.values()))
        rates = [f"{row[name].rate / 1e9:#.3g}" if name in row else "" for name in columns]
        own, others = ([r.rate for r in row.values() if (r.program == "mdrun") == wanted] for wanted in (True, False))
        ratio = f"{max(own) / max(others):.1f}" if own and others else ""
        lines.append([first.title, f"{first.atoms:,}", *rates, ratio])
    details = "; ".join(dict.fromkeys(result.detail for result in results))
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{details}.\n"


def plot(results: list[Result], path: Path) -> None:
    from matplotlib.figure import Figure

    columns, rows = arrange(results)
    figure = Figure(figsize=(8, 1.2 + 0.55 * len(rows)), layout="constrained")
    axes = figure.add_subplot(xlabel="10⁹ atom-steps/s")
    height = 0.8 / len(columns)
    for k, name in enumerate(columns):
        rates = {y + k * height: row[name].rate / 1e9 for y, row in enumerate(rows) if name in row}
        bars = axes.barh(list(rates), list(rates.values()), height, align="edge", label=name)
        axes.bar_label(bars, fmt="%.3g", padding=2, fontsize=8)
    firsts = [next(iter(row.values())) for row in rows]
    axes.set_yticks([y + 0.4 for y in range(len(rows))], [f"{r.title}\n{r.atoms:,} atoms" for r in firsts])
    axes.margins(x=0.08, y=0.02)
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=len(columns), frameon=False, fontsize=9)
    figure.savefig(path, dpi=120)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", default=CASES, metavar="CASE", help="as for bench.py (default: those of the README)")
    bench.add_timing_options(parser)
    add("--lammps-precision", default="double", metavar="WORD", help="of that build of LAMMPS (default: double)")
    add("--gromacs", metavar="PROGRAM", help="gmx, to time the melt")
    add("--merge", type=Path, nargs="+", metavar="JSON", help="time nothing, and join the results of earlier calls")
    add("--out", type=Path, default=Path("."), metavar="FOLDER", help="for peers.json, peers.md and peers.png")
    parser.set_defaults(repeats=3)
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    options.out.mkdir(parents=True, exist_ok=True)
    results = [Result(**each) for path in options.merge or [] for each in json.loads(path.read_text())]
    failed = False
    if not options.merge:
        timer = bench.Bench(options)
        for case in bench.choose(all_cases([], options.cells), options.cases, with_lammps=False):
            programs = ["mdrun"] + ["lammps"] * bool(options.lammps)
            for program in programs + ["gromacs"] * bool(options.gromacs and case.name.startswith("melt-")):
                try:
                    results.append(measure(timer, program, case.name, case.workloads[0]))
                    print(f"{case.name:<14} {program:<8} {results[-1].rate:.3e} atom-steps/s", flush=True)
                except engine.EngineError as error:
                    print(f"{case.name:<14} {program:<8} FAILED: {error}", flush=True)
                    failed = True
                (options.out / "peers.json").write_text(json.dumps([asdict(r) for r in results], indent=2) + "\n")
    if results:
        (options.out / "peers.md").write_text(table(results), encoding="utf-8")
        plot(results, options.out / "peers.png")
    return int(failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (engine.EngineError, OSError) as failure:
        sys.exit(f"bench_peers: {failure}")
