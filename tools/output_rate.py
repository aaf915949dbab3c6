#!/usr/bin/env python3
"""Measures how fast mdrun writes dumps and restarts, as single files and as sets of shards.

    tools/output_rate.py build/mdrun --ranks 1 4 8 --folder /scratch/me

The atoms are a shaken lattice without forces, so a step costs next to nothing. Their IDs are not in the order of the
ranks. Times include waiting for the disk at the end. Unknown options, such as --device, go to mdrun.
"""

import argparse
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SYSTEM = """
lattice fcc 0.8442
region box block 0 {cells} 0 {cells} 0 {cells}
create_box 1 box
create_atoms 1 box
mass 1 1.0
displace_atoms all random 0.1 0.1 0.1 5
velocity all create 1.0 7
neighbor 2.0 bin
run 0 post no
variable began timer
"""
CASES = {
    "none": "run {frames} post no",
    "h5md": "dump 1 all h5md 1 {name} position velocity\nrun {steps} post no\nundump 1",
    "text": "dump 1 all custom 1 {name} id type x y z\nrun {steps} post no\nundump 1",
    "restart": "restart 1 {name}\nrun {frames} post no",
}
# Runs one rank, and prints the most memory that it has held.
WATCH = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); "
    "print('PEAK', resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


def measure(options: argparse.Namespace, passed_on: list[str], ranks: int, case: str, name: str) -> tuple[float, ...]:
    """Gives the seconds, the bytes of the files, and the largest peak memory of a rank in bytes."""
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        script = SYSTEM.format(cells=options.cells)
        script += CASES[case].format(name=name, frames=options.frames, steps=options.frames - 1)
        script += '\nvariable ended timer\nprint "SECONDS $(v_ended-v_began)"\n'
        (Path(folder) / "in").write_text(script)
        command = [*shlex.split(options.launcher), str(ranks), sys.executable, "-c", WATCH, options.mdrun.resolve()]
        done = subprocess.run(
            [*command, *passed_on, "-log", "none", "in"], cwd=folder, capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(done.stdout[-2000:] + done.stderr)
        size = sum(path.stat().st_size for path in Path(folder).glob("out*"))
    peak = max(map(int, re.findall(r"PEAK (\d+)", done.stdout)))
    return float(re.findall(r"^SECONDS (\S+)", done.stdout, re.MULTILINE)[0]), size, 1024 * peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mdrun", type=Path)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 4, 8])
    parser.add_argument("--cells", type=int, default=64, help="along an edge; each holds 4 atoms")
    parser.add_argument("--frames", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3, help="the median counts")
    parser.add_argument("--folder", default=".", help="on the file system to measure")
    parser.add_argument("--launcher", default="mpirun --bind-to none -np", help="the number of ranks follows it")
    options, passed_on = parser.parse_known_args()
    print(f"{4 * options.cells**3} atoms, {options.frames} frames\n")
    print("| Output | Ranks | Name | ms a frame | MB/s | Peak MB of a rank |\n|---|---|---|---|---|---|")
    for case in CASES:
        for ranks in options.ranks:
            for name in ["-"] if case == "none" else ["out", "out.%"]:
                runs = [measure(options, passed_on, ranks, case, name) for _ in range(options.repeats)]
                seconds, size, peak = map(statistics.median, zip(*runs, strict=True))
                figures = [1e3 * seconds / options.frames, size / seconds / 1e6, peak / 1e6]
                print(f"| {case} | {ranks} | `{name}` |", *(f"{figure:.0f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
