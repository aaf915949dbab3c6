#!/usr/bin/env python3
"""Times mdrun on the melt and other workloads, and prints each figure beside its target for an H100."""

import argparse
import json
import re
import shlex
import subprocess
import sys
from dataclasses import asdict, dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

import engine
from bench_cases import Case, Timing, Workload, all_cases, rate

# Rough speeds, which only set the number of steps in a timed run.
GPU_STEP_SECONDS, GPU_ATOM_SECONDS, CPU_ATOM_SECONDS, LAMMPS_SLOWDOWN = 6e-6, 1.5e-10, 1.5e-7, 4
KOKKOS_LATENCY = 4  # a further slowdown of the fixed part of a step
CPU_SWEEP = ["melt-4k", "melt-32k", "melt-256k"]
ROW = "{:<17} {:>11} {:>12} {:>7} {:>7}  {:<26} {:<12} {}"


@dataclass
class Outcome:
    case: str
    unit: str
    least: float | None
    most: float | None
    figure: float | None = None
    error: str | None = None
    timings: list[Timing] = field(default_factory=list)

    @property
    def target(self) -> str:
        if self.least is not None:
            return f">= {self.least:g}"
        return "" if self.most is None else f"<= {self.most:g}"

    @property
    def verdict(self) -> str:
        if self.figure is None or not self.target:
            return ""
        met = (self.least is None or self.figure >= self.least) and (self.most is None or self.figure <= self.most)
        return "met" if met else "MISSED"


class Bench:
    """Runs each workload once, however many cases need it."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.mdrun = engine.locate(options.mdrun)
        self.device: str = options.device or self.find_device()
        self.done: dict[Workload, Timing | engine.EngineError] = {}

    def find_device(self) -> str:
        listing = subprocess.run([self.mdrun, "--devices"], capture_output=True, text=True, check=False)
        return "cpu" if listing.stdout.startswith("No GPU") else "gpu"

    def steps(self, workload: Workload) -> int:
        if (workload.device or self.device) == "gpu":
            seconds = GPU_STEP_SECONDS * (KOKKOS_LATENCY if workload.lammps else 1) + GPU_ATOM_SECONDS * workload.atoms
        else:
            seconds = CPU_ATOM_SECONDS * workload.atoms
        seconds *= workload.slowdown * (LAMMPS_SLOWDOWN if workload.lammps else 1)
        return workload.period * max(1, round(float(self.options.seconds) / seconds / workload.period))

    def script(self, workload: Workload) -> str:
        runs = [workload.warm_up, *[self.steps(workload)] * self.options.repeats] if workload.period else [0]
        lines = [workload.system(workload.cells), workload.settings]
        return "\n".join(lines + [f"run {steps}" for steps in runs]) + "\n"

    def time_mdrun(self, workload: Workload) -> Timing:
        command = [self.mdrun, "--device", workload.device or self.device, "--precision", workload.precision]
        if workload.ranks > 1:
            program, *words = shlex.split(self.options.launcher)
            command = [engine.locate(program), *words, str(workload.ranks), *command]
            command += ["--transport", workload.transport or self.options.transport]
        if workload.replicas > 1:
            return self.time_replicas(command, workload)
        output = engine.run([*command, "--report", "report.json"], self.script(workload), self.options.timeout)
        runs = output.report["runs"]
        last = runs[-1]
        traffic = sum(kernel["bytes_read"] + kernel["bytes_written"] for kernel in last["kernels"].values())
        printed = re.search(r"^Seconds a call: (\S+)", output.log, re.M)
        return Timing(
            last["atoms"],
            last["steps"],
            [run["atom_steps_per_second"] for run in runs[-self.options.repeats :] if workload.period],
            output.wall_seconds,
            device=last["device"],
            listed_pairs=last["over_ranks"]["listed_pairs"]["mean"] * workload.ranks,
            bytes_per_atom=last["device_bytes_per_atom"],
            call_seconds=float(printed[1]) if printed else 0,
            bytes_per_second=traffic * workload.ranks / last["seconds"],
        )

    def time_replicas(self, command: list[str], workload: Workload) -> Timing:
        """By the wall clock, from the start of the process to its end."""
        partitions = ["-partition", f"{workload.replicas}x1"]
        seconds = engine.run([*command, *partitions], self.script(workload), self.options.timeout).wall_seconds
        atoms, steps = (
            workload.replicas * workload.atoms,
            workload.warm_up + self.options.repeats * self.steps(workload),
        )
        return Timing(atoms, steps, [atoms * steps / seconds], seconds, device=self.device)

    def time_python(self, workload: Workload) -> Timing:
        """The package is the one that `make python` has left beside the program, or else the one that is installed."""
        paths = [str(Path(__file__).resolve().parent), str(Path(self.mdrun).parent / "python")]
        program = f"import sys; sys.path[:0] = {paths}; import bench_python; bench_python.main(*sys.argv[1:])"
        command = [sys.executable, "-c", program, workload.python, "--device", self.device]
        output = engine.run(command, self.script(workload), self.options.timeout)
        seconds = float(re.findall(r"^Seconds a call: (\S+)", output.log, re.M)[0])
        return Timing(workload.atoms, 0, [], output.wall_seconds, self.device, call_seconds=seconds)

    def time_lammps(self, workload: Workload) -> Timing:
        if not self.options.lammps:
            raise engine.EngineError("needs --lammps")
        program, *flags = shlex.split(self.options.lammps)
        if workload.device == "cpu" or (self.device == "cpu" and not flags):
            flags = ["-sf", "opt"]
        output = engine.run([engine.locate(program), *flags], self.script(workload), self.options.timeout)
        loops = re.findall(r"^Loop time of (\S+) on \d+ procs for (\d+) steps with (\d+) atoms", output.log, re.M)
        if not loops:
            raise engine.EngineError(f"{program} wrote no loop time")
        rates = [int(steps) * int(atoms) / float(seconds) for seconds, steps, atoms in loops[1:]]
        return Timing(int(loops[-1][2]), int(loops[-1][1]), rates, output.wall_seconds, output.log.splitlines()[0])

    def measure(self, case: Case) -> Outcome:
        outcome = Outcome(case.name, case.unit, case.least, case.most)
        for workload in case.workloads:
            if workload not in self.done:
                try:
                    own = self.time_python if workload.python else self.time_mdrun
                    self.done[workload] = (self.time_lammps if workload.lammps else own)(workload)
                except engine.EngineError as error:
                    self.done[workload] = error
            result = self.done[workload]
            if isinstance(result, engine.EngineError):
                return replace(outcome, error=str(result))
            outcome.timings.append(result)
        return replace(outcome, figure=case.figure(*outcome.timings))


def choose(cases: list[Case], patterns: list[str], with_lammps: bool) -> list[Case]:
    chosen: dict[str, Case] = {}
    for pattern in patterns:
        matches = [case for case in cases if fnmatch(case.name, pattern)]
        if not matches:
            sys.exit(f"bench: no case matches {pattern}; --list shows them")
        for case in matches:
            chosen[case.name] = case
            if with_lammps and case.name.startswith("melt-"):
                name = case.name.replace("melt", "lammps")
                chosen[name] = Case(name, case.unit, (replace(case.workloads[0], lammps=True),), rate)
    return list(chosen.values())


def format_row(outcome: Outcome) -> str:
    if outcome.figure is None:
        return f"{outcome.case:<17} FAILED: {outcome.error}"
    timing = outcome.timings[0]
    speed, spread, bandwidth = "", "", ""
    if timing.rates:
        speed = f"{timing.rate:.3e}"
        spread = f"{(max(timing.rates) - min(timing.rates)) / timing.rate:.1%}"
        bandwidth = f"{timing.bytes_per_second / 1e9:.1f}" if timing.bytes_per_second else ""
    figure = f"{outcome.figure:.4g} {outcome.unit}"
    return ROW.format(
        outcome.case, f"{timing.atoms:,}", speed, spread, bandwidth, figure, outcome.target, outcome.verdict
    )


def plot(outcomes: list[Outcome], path: Path) -> None:
    """Speed against size for the sweeps, and against rank count for the scaling cases."""
    from matplotlib.figure import Figure

    panels: dict[str, dict[str, list[tuple[int, Timing]]]] = {}
    for outcome in outcomes:
        series, _, suffix = outcome.case.partition("-")
        if outcome.figure is not None and series in ("melt", "lammps", "strong", "weak"):
            timing = outcome.timings[0]
            axis, x = ("ranks", int(suffix)) if suffix.isdigit() else ("atoms", timing.atoms)
            label = {"melt": f"mdrun, {timing.device}", "lammps": "LAMMPS"}.get(series, f"{series} scaling")
            panels.setdefault(axis, {}).setdefault(label, []).append((x, timing))
    if not panels:
        return
    figure = Figure(figsize=(6 * len(panels), 4), layout="constrained")
    for number, (axis, lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), number, xscale="log", xlabel=axis, ylabel="atom-steps/s")
        for label, points in lines.items():
            errors = [[t.rate - min(t.rates) for _, t in points], [max(t.rates) - t.rate for _, t in points]]
            axes.errorbar([x for x, _ in points], [t.rate for _, t in points], errors, marker="o", label=label)
        axes.set_yscale("log" if axis == "ranks" else "linear")
        axes.set_ylim(bottom=None if axis == "ranks" else 0)
        axes.legend()
    figure.savefig(path, dpi=150)


def positive(word: str) -> int:
    if int(word) < 1:
        raise ValueError(word)
    return int(word)


def add_timing_options(parser: argparse.ArgumentParser) -> None:
    """Those that a Bench reads."""
    add = parser.add_argument
    add("--mdrun", default=engine.DEFAULT_MDRUN, metavar="PROGRAM")
    add("--device", choices=["cpu", "gpu"], help="default: a GPU if there is one")
    add("--lammps", metavar="COMMAND", help="LAMMPS with its flags, to time beside mdrun")
    add("--transport", default="auto", help="as mdrun's")
    add("--launcher", default="mpirun -np", help="the rank count follows it (default: %(default)s)")
    add("--cells", type=positive, metavar="N", help="use a box of N^3 fcc cells in every case")
    add("--repeats", type=positive, default=5, help="timed runs in each process (default: %(default)s)")
    add("--seconds", type=float, default=0.3, help="rough length of a timed run (default: %(default)s)")
    add("--timeout", type=float, default=600, help="seconds allowed for each process (default: %(default)s)")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="names or patterns such as 'nvt-*' (default: the size sweep)")
    add("--list", action="store_true", help="show the cases and their targets")
    add_timing_options(parser)
    add("--ranks", type=positive, nargs="+", default=[], metavar="N", help="run the cases strong-N and weak-N")
    add("--out", type=Path, default=Path("."), metavar="FOLDER", help="for bench.json and bench.png")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    cases = all_cases(options.ranks, options.cells)
    if options.list:
        for case in cases:
            target = Outcome(case.name, case.unit, case.least, case.most).target
            print(f"{case.name:<17} {case.workloads[0].atoms:>13,} atoms  {target:<12} {case.unit}")
        return 0
    bench = Bench(options)
    default = ["strong-*", "weak-*"] if options.ranks else ["melt-*"] if bench.device == "gpu" else CPU_SWEEP
    chosen = choose(cases, options.cases or default, bool(options.lammps))
    options.out.mkdir(parents=True, exist_ok=True)

    print(ROW.format("case", "atoms", "atom-steps/s", "spread", "GB/s", "figure", "target", ""), flush=True)
    outcomes: list[Outcome] = []
    for case in chosen:
        outcome = bench.measure(case)
        if bench.device == "cpu" and not case.name.startswith("cpu-"):
            outcome = replace(outcome, least=None, most=None)  # those targets are for a GPU
        outcomes.append(outcome)
        print(format_row(outcome), flush=True)
        (options.out / "bench.json").write_text(json.dumps([asdict(each) for each in outcomes], indent=2) + "\n")
    plot(outcomes, options.out / "bench.png")
    return int(any(outcome.error for outcome in outcomes))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (engine.EngineError, OSError) as failure:
        sys.exit(f"bench: {failure}")
