"""Runs a script through mdrun or LAMMPS in a scratch folder, for the measuring tools."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parent.parent  # the source tree, or PREFIX/share/mdrun
BESIDE = [TOP / "build" / "mdrun", TOP.parent.parent / "bin" / "mdrun"]
DEFAULT_MDRUN = next((str(path) for path in BESIDE if path.exists()), "mdrun")
DENSITY = 0.8442


class EngineError(Exception):
    """A program could not be started, failed or ran out of time."""


@dataclass(frozen=True)
class Output:
    log: str
    report: dict[str, Any]  # what mdrun wrote for `--report report.json`, or empty
    wall_seconds: float


def locate(program: str) -> str:
    """An absolute path, since programs run in another folder."""
    found = shutil.which(program)
    if found is None:
        raise EngineError(f"cannot find the program {program}")
    return os.path.abspath(found)


def run(command: list[str], script: str, timeout: float | None = None) -> Output:
    # The folder is below the current one, which ranks on other nodes can see too.
    with tempfile.TemporaryDirectory(prefix="mdrun-", dir=".") as name:
        folder = Path(name)
        (folder / "in.script").write_text(script)
        began = time.monotonic()
        with subprocess.Popen(
            [*command, "-in", "in.script", "-screen", "none"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process:
            try:
                printed = process.communicate(timeout=timeout)[0]
            except subprocess.TimeoutExpired:
                process.terminate()  # a launcher passes this on to its ranks
                try:
                    process.communicate(timeout=5)
                except subprocess.TimeoutExpired:
                    process.kill()
                raise EngineError(f"no result after {timeout:g} s") from None
        seconds = time.monotonic() - began
        log, report = (read_if_there(folder / file) for file in ("log.lammps", "report.json"))
    if process.returncode:
        errors = [line for line in (printed + log).splitlines() if line.startswith("ERROR")]
        raise EngineError(errors[0] if errors else f"exit status {process.returncode}: {printed.strip()[-300:]}")
    return Output(log, json.loads(report or "{}"), seconds)


def read_if_there(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def crystal(cells: tuple[int, int, int], density: float = DENSITY, types: int = 1, first_cell: int = 0) -> str:
    """The start of a script: a box full of fcc cells."""
    bounds = " ".join(f"{first_cell} {first_cell + count}" for count in cells)
    return f"""
units lj
lattice fcc {density}
region box block {bounds}
create_box {types} box
create_atoms 1 box
mass * 1.0
"""
