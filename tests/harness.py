"""Runs mdrun, or LAMMPS, on a script and reads what it left."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("MDRUN", ROOT / "build" / "mdrun")).resolve()
DEVICE = os.environ.get("MDRUN_DEVICE", "cpu")
MPIRUN = os.environ.get("MPIRUN", "mpirun").split()
if "open-mpi" in subprocess.getoutput(f"{MPIRUN[0]} --version"):
    MPIRUN += ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]
    MPIRUN += ["--mca", "odls_base_sigkill_timeout", "0"]  # or a job that fails lingers for two seconds
# Probing for network hardware and other devices takes longer than most tests.
os.environ.setdefault("OMPI_MCA_pml", "ob1")
os.environ.setdefault("HWLOC_COMPONENTS", "-linuxio,-pci")
os.environ.setdefault("HWLOC_PLUGINS_PATH", os.devnull)
if "PYTEST_XDIST_WORKER" in os.environ and DEVICE == "gpu":  # other tests share the card: see docs/scaling.md
    os.environ.setdefault("MDRUN_PEER_SECONDS", "0")
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "2")  # MPS has only so many for all its clients


def words(line):
    """The words of a line, as numbers where they are."""

    def convert(word):
        try:
            return float(word)
        except ValueError:
            return word

    return [convert(word) for word in line.split()]


@dataclass
class Run:
    folder: Path
    status: int
    out: str
    err: str

    @property
    def log(self):
        return (self.folder / "log.lammps").read_text()

    @property
    def errors(self):
        return [line for line in (self.out + self.err).splitlines() if line.startswith("ERROR")]

    @property
    def results(self):
        """The lines that the script printed with `print "RESULT ..."`."""
        return [words(line)[1:] for line in self.out.splitlines() if line.startswith("RESULT")]

    @property
    def tables(self):
        """Each thermo table, as its header and then its rows."""
        found, inside = [], False
        for row in map(words, self.log.splitlines()):
            if row[:1] == ["Step"]:
                found.append([row])
                inside = True
            elif row[:3] == ["Loop", "time", "of"]:
                inside = False
            elif inside and len(row) == len(found[-1][0]) and isinstance(row[0], float):
                found[-1].append(row)
        return found

    def column(self, title, table=-1):
        header, *rows = self.tables[table]
        return [row[header.index(title)] for row in rows]


def execute(command, folder, stdin=None, timeout=120):
    done = subprocess.run(
        [str(word) for word in command], cwd=folder, input=stdin or "", capture_output=True, text=True,
        errors="replace", timeout=timeout, check=False,
    )  # fmt: skip
    return Run(Path(folder), done.returncode, done.stdout, done.stderr)


def mdrun_command(ranks=1, precision="double", device=DEVICE):
    launcher = [*MPIRUN, "-np", str(ranks)] if ranks > 1 else []
    return [*launcher, BINARY, "--device", device, "--precision", precision]
