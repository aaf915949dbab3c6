"""Times the Lennard-Jones melt in GROMACS, with the settings that suit it best."""

import os
import random
import re
import subprocess
import tempfile
from pathlib import Path

from bench_cases import Timing
from engine import DENSITY, EngineError

# In nm, g/mol and kJ/mol, with an epsilon of 1. A .gro file has three decimals, which hold this lattice exactly.
LATTICE, MASS, BOLTZMANN = 0.572, 40, 0.00831446
SIGMA = LATTICE / (4 / DENSITY) ** (1 / 3)
WARM_UP_STEPS = 200
GPU_FLAGS = ["-ntomp", str(len(os.sched_getaffinity(0))), "-pin", "on", "-nb", "gpu", "-update", "gpu"]

# GROMACS is fastest with its own list buffer, rebuilt every 100 steps and pruned in between. It prunes only under a
# thermostat, so this one is too slow to act. The default tolerance would let the liquid cool by a fifth.
SETTINGS = f"""
integrator = md
dt = {0.005 * SIGMA * MASS**0.5}
comm-mode = none
nstcalcenergy = 100000
nstenergy = 0
nstlog = 0
coulombtype = cut-off
rcoulomb = {2.5 * SIGMA}
rvdw = {2.5 * SIGMA}
vdw-modifier = none
nstlist = 100
verlet-buffer-tolerance = 2e-5
verlet-buffer-pressure-tolerance = -1
tcoupl = v-rescale
tc-grps = System
tau-t = 1e9
nsttcouple = 100000
ref-t = {0.72 / BOLTZMANN}
"""
TOPOLOGY = f"""
[defaults]
1 2
[atomtypes]
AR {MASS} 0 A {SIGMA} 1
[moleculetype]
AR 0
[atoms]
1 AR 1 AR AR 1 0
[system]
melt
[molecules]
"""


def write_crystal(path: Path, edge: int) -> None:
    """GROMACS's own velocities come out too hot for millions of atoms. So every lattice plane gets the same velocities,
    with no momentum and T = 1.44, in a new order."""
    noise = random.Random(87287)
    drawn = [[noise.gauss(0, 1) for _ in "xyz"] for _ in range(edge**2)]
    scale = (3 * 1.44 / MASS * edge**2 / sum(c * c for v in drawn for c in v)) ** 0.5
    velocities = ["".join(f"{factor * c:8.4f}" for c in v) for v in drawn for factor in (scale, -scale)]
    at = [f"{k * LATTICE / 2:8.3f}" for k in range(2 * edge)]
    planes = [[y + z for j, y in enumerate(at) for z in at[(odd + j) % 2 :: 2]] for odd in (0, 1)]
    with path.open("w") as file:
        file.write(f"fcc\n{4 * edge**3}\n")
        for i, x in enumerate(at):
            noise.shuffle(velocities)
            file.writelines(
                f"    1AR      AR    1{x}{yz}{v}\n" for yz, v in zip(planes[i % 2], velocities, strict=True)
            )
        file.write(f" {edge * LATTICE:.3f}" * 3 + "\n")


def time_melt(gmx: str, edge: int, steps: int, on_gpu: bool, timeout: float) -> tuple[Timing, str]:
    """The timing, and the precision that the log names."""
    atoms = 4 * edge**3
    prepare = [gmx, "grompp", "-maxwarn", "1"]  # it warns about the thermostat
    run = [gmx, "mdrun", "-nsteps", str(WARM_UP_STEPS + steps - 1), "-resetstep", str(WARM_UP_STEPS), "-noconfout"]
    run += ["-ntmpi", "1", *(GPU_FLAGS if on_gpu else ["-ntomp", "1"])]
    environment = {**os.environ, "GMX_CUDA_GRAPH": "1"}
    with tempfile.TemporaryDirectory(prefix="mdrun-", dir=".") as name:
        folder = Path(name)
        write_crystal(folder / "conf.gro", edge)
        (folder / "grompp.mdp").write_text(SETTINGS)
        (folder / "topol.top").write_text(f"{TOPOLOGY}AR {atoms}\n")
        for command in (prepare, run):
            try:
                done = subprocess.run(
                    command, cwd=folder, env=environment, capture_output=True, text=True, timeout=timeout, check=False
                )
            except subprocess.TimeoutExpired:
                raise EngineError(f"no result after {timeout:g} s") from None
            if done.returncode:
                raise EngineError(" ".join(done.stderr[-700:].split()))
        log = (folder / "md.log").read_text(errors="replace")
    found = re.search(r"^GROMACS version: +([\d.]+).*^Precision: +(\w+).*^ +Time: +\S+ +(\S+)", log, re.M | re.S)
    if not found:
        raise EngineError("GROMACS wrote no time")
    seconds = float(found[3])
    return Timing(atoms, steps, [atoms * steps / seconds], seconds, f"GROMACS {found[1]}"), found[2]
