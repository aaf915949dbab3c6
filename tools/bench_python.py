"""What bench.py runs in place of the program, to time calls of the Python package.

Its arguments are a kind of call, and then mdrun's options. It leaves the time in the log.
"""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

import mdrun

CALLS, REPEATS = 100, 7


def evaluate(lmp: mdrun.lammps) -> Callable[[], object]:
    def call() -> None:
        lmp.command("run 0")
        lmp.gather_atoms("f", 1, 3)
        lmp.get_thermo("pe")

    return call


def move(lmp: mdrun.lammps) -> Callable[[], object]:
    """As an optimiser does."""
    x, then = lmp.gather_atoms("x", 1, 3), evaluate(lmp)

    def call() -> None:
        lmp.scatter_atoms("x", 1, 3, x)
        then()

    return call


def callback(lmp: mdrun.lammps) -> Callable[[], object]:
    """A hundred steps with a fix external that does next to nothing on the host."""

    def force(caller: None, step: int, count: int, ids: Any, x: Any, f: Any) -> None:
        f[0, 0] = 1e-9 * step

    lmp.command("fix outside all external pf/callback 1 1")
    lmp.set_fix_external_callback("outside", force)
    return lambda: lmp.command(f"run {CALLS}")


def main(kind: str, *words: str) -> None:
    at = words.index("-in")
    with mdrun.lammps(cmdargs=[*words[:at], *words[at + 2 :]]) as lmp:
        lmp.file(words[at + 1])
        lmp.command("log none")
        call = {"evaluate": evaluate, "move": move, "callback": callback}[kind](lmp)
        seconds = []
        for _ in range(REPEATS):
            began = time.perf_counter()
            for _ in range(1 if kind == "callback" else CALLS):
                call()
            seconds.append((time.perf_counter() - began) / CALLS)
        lmp.commands_list(["log log.lammps", f'print "Seconds a call: {median(seconds)}"'])
