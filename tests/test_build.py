"""What make builds and installs on other machines. Their compilers and tools are stand-ins that log their arguments."""

import os
import re
import subprocess
import sys
import zipfile

import pytest
from harness import ROOT

CUDA_12_4 = "50 52 53 60 61 62 70 72 75 80 86 87 89 90"
CUDA_12_9 = f"{CUDA_12_4} 100 101 103 120 121"
CUDA_13 = "75 80 86 87 88 89 90 100 110 103 120 121"
WRITE_OUTPUT = """
while [ $# -gt 1 ] && [ "$1" != -o ]; do shift; done
case ${2:-} in '' | /dev/null) ;; *) echo '#!/bin/sh' > "$2" && chmod +x "$2" ;; esac
"""


class Machine:
    def __init__(self, folder):
        self.folder = folder
        # The rest of the environment holds the settings of the make that started the tests.
        self.environment = {name: os.environ[name] for name in ("HOME", "LD_LIBRARY_PATH") if name in os.environ}
        self.environment["PATH"] = f"{folder}:{os.environ['PATH']}"
        self.equip()
        self.program("cc", f'case "$*" in *"-o /dev/null") exit 1 ;; esac{WRITE_OUTPUT}')  # links nothing unasked
        for name in "apt-get", "mpirun", "python3":
            self.program(name, "")
        self.program("sudo", '"$@"')

    def program(self, name, body):
        (self.folder / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {self.folder}/calls\n{body}\n')
        (self.folder / name).chmod(0o755)

    def equip(self, toolkit=CUDA_13, cards="", host="x86_64"):
        self.program("nvcc", f"[ $1 = --list-gpu-code ] && printf 'sm_%s\\n' {toolkit}{WRITE_OUTPUT}")
        self.program("nvidia-smi", f"printf '%s\\n' {cards}" if cards else "echo No devices were found; exit 6")
        self.program("uname", f"echo {host}")

    def make(self, *arguments, status=0):
        """Gives what it printed, and keeps in `calls` what it ran."""
        (self.folder / "calls").write_text("")
        few = ["SOURCES=src/main.c", "FORMULAS=", "UNIT_TESTS="]
        command = ["make", f"BUILD={self.folder}/build", f"PREFIX={self.folder}/installed", *few, *arguments]
        done = subprocess.run(command, cwd=ROOT, env=self.environment, capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stdout[-2000:] + done.stderr
        self.calls = (self.folder / "calls").read_text()
        return done.stdout + done.stderr


def architectures(commands, kind="sm"):
    return " ".join(sorted(set(re.findall(rf"code={kind}_(\d+)", commands)), key=int))


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    ("toolkit", "host", "expected"),
    [
        (CUDA_12_4, "x86_64", "60 70 75 80 86 90"),
        (CUDA_12_4, "aarch64", "60 70 72 75 80 86 87 90"),
        (CUDA_12_9, "aarch64", "60 70 72 75 80 86 87 90 100 101 120 121"),
        (CUDA_13, "x86_64", "75 80 86 90 100 110 120"),
        (CUDA_13, "aarch64", "75 80 86 87 88 90 100 110 120 121"),
    ],
)
def test_plain_make_covers_every_card(machine, toolkit, host, expected):
    machine.equip(toolkit, "9.0", host)
    commands = machine.make("-n")
    assert (architectures(commands), architectures(commands, "compute")) == (expected, expected.split()[-1])


@pytest.mark.parametrize(
    ("toolkit", "cards", "expected"),
    [(CUDA_13, "9.0 8.9 9.0", "89 90"), (CUDA_13, "", "80"), (CUDA_12_4, "12.0", "90"), (CUDA_13, "7.0 9.0", "90")],
)
def test_quickstart_builds_for_this_machine(machine, toolkit, cards, expected):
    machine.equip(toolkit, cards)
    printed = machine.make("quickstart")
    assert architectures(machine.calls) == architectures(machine.calls, "compute") == expected
    assert 'plain "make" for all' in printed
    assert ("GPU of architecture 70" in printed) == ("7.0" in cards)


def test_later_targets_keep_the_architectures(machine):
    machine.equip(cards="8.6")
    machine.make("check")
    assert architectures(machine.calls) == "86"
    machine.make("-n")
    machine.make("install", "test", "test-gpu", "bench")
    assert architectures(machine.calls) == ""
    machine.make()
    assert architectures(machine.calls) == "75 80 86 90 100 110 120"
    machine.make("quickstart")
    assert architectures(machine.calls) == ""


def test_quickstart_drops_a_build_that_is_unfinished_or_for_another_card(machine):
    machine.equip(cards="9.0")
    machine.make("CUDA_ARCH=80")
    machine.make("quickstart")
    assert architectures(machine.calls) == "90"
    machine.make("CUDA_ARCH=all", f"{machine.folder}/build/gpu/device.o")
    machine.make("quickstart")
    assert architectures(machine.calls) == "90"


@pytest.mark.parametrize(
    ("known", "settings", "flags"),
    [
        ("ompi-c mpich hdf5 zlib", [], "-lompi-c.pc -lhdf5.pc -lzlib.pc"),
        ("mpich hdf5 zlib", [], "-lmpich.pc -lhdf5.pc -lzlib.pc"),
        ("ompi-c mpich hdf5 zlib", ["MPI=mpich"], "-lmpich.pc -lhdf5.pc -lzlib.pc"),
        ("ompi-c hdf5 zlib", ["CC=mpicc"], "-lhdf5.pc -lzlib.pc"),
        ("", ["CC=mpicc"], "-lhdf5 -lz"),
        ("ompi-c hdf5 zlib", ["MPI_LIBS=-la", "HDF5_LIBS=-lb", "ZLIB_LIBS=-lc"], "-la -lb -lc"),
    ],
)
def test_library_flags(machine, known, settings, flags):
    machine.program("mpicc", WRITE_OUTPUT)
    machine.program(
        "pkg-config", f'case " {known} " in *" $2 "*) [ $1 != --libs ] || echo -l$2.pc ;; *) exit 1 ;; esac'
    )
    machine.make("CUDA=0", *settings)
    assert re.findall(r" (-l\S+)", machine.calls.splitlines()[-1]) == [*flags.split(), "-lm"]


def test_a_missing_library_is_named(machine):
    machine.program("cc", f'case "$*" in *-lnowhere*) exit 1 ;; esac{WRITE_OUTPUT}')
    printed = machine.make("HDF5_LIBS=-lnowhere", status=2)
    assert "HDF5_CFLAGS" in printed and "MPI" not in printed and "apt-get" not in machine.calls
    machine.make("dependencies", "HDF5_LIBS=-lnowhere")
    assert "--no-install-recommends libhdf5-dev\n" in machine.calls


def bare_python(machine):
    """A real Python that has no packages, and a pip that has only stand-ins for them. Its pytest says where it ran."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", machine.folder / "bare"], check=True)
    for name in "pytest", "pytest_xdist", "numpy", "h5py", "matplotlib":
        with zipfile.ZipFile(machine.folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{name}.py", "import sys; print('Tested in', sys.prefix)")
            wheel.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
            wheel.writestr(
                f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
            )
            wheel.writestr(f"{name}-1.dist-info/RECORD", "")
    machine.environment |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(machine.folder)}
    machine.program("python3", f'exec {machine.folder}/bare/bin/python "$@"')


def test_check_makes_a_virtual_environment_that_test_finds(machine):
    pytest.importorskip("ensurepip")
    bare_python(machine)
    assert "pytest, numpy and h5py" in machine.make("test", "CUDA=0", status=2)
    for target in "check", "test":
        assert f"Tested in {machine.folder}/build/venv" in machine.make(target, "CUDA=0")
        assert "apt-get" not in machine.calls


def test_test_installs_nothing_and_needs_no_matplotlib(machine):
    bare_python(machine)
    wheels = [f"{machine.folder}/{name}-1-py3-none-any.whl" for name in ("pytest", "numpy", "h5py")]
    machine.environment["PYTHONPATH"] = ":".join(wheels)
    assert f"Tested in {machine.folder}/bare" in machine.make("test", "CUDA=0")
    assert "apt-get" not in machine.calls and not (machine.folder / "build" / "venv").exists()


def test_check_asks_apt_for_the_venv_module(machine):
    bare_python(machine)
    machine.program("python3", f'case "$*" in *ensurepip) exit 1 ;; esac; exec {machine.folder}/bare/bin/python "$@"')
    assert "the venv module" in machine.make("check", status=2)  # since this apt-get installs nothing
    assert f"--no-install-recommends python3.{sys.version_info.minor}-venv\n" in machine.calls
