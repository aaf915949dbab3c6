"""Whole runs on the checking back end of tests/checking/. They must pass its checks and give the CPU's bits.

MDRUN_CHECKING=all audits every call of every operation, and runs every case on two ranks too.
CHECKING_SEED=N changes how the back end behaves in each test.
"""

import os
import re
import shutil
import zlib

import pytest
from cases import CASES, rules
from harness import BINARY, DEVICE, execute, mdrun_command

CHECKING = BINARY.parent / "tests" / "checking" / "mdrun"
pytestmark = pytest.mark.skipif(DEVICE != "cpu" or not CHECKING.exists(), reason="for `make test`, which builds it")

EXHAUSTIVE = os.environ.get("MDRUN_CHECKING") == "all"
ALL_CASES = sorted(str(script.relative_to(CASES).with_suffix("")) for script in CASES.rglob("*.in"))
ON_TWO_RANKS = ["melt/check_yes"]
STATE = """
if "$(atoms) > 0" then &
"write_dump all custom state.txt id type x y z ix iy iz vx vy vz modify append yes sort id format float %.17g"
"""


def checking_command(seed, ranks=1, precision="double", record=None):
    """As mdrun_command."""
    *launcher, _ = mdrun_command(ranks)[: -len(mdrun_command()) + 1]
    settings = [f"CHECKING_SEED={seed + int(os.environ.get('CHECKING_SEED', 0))}"]
    settings += [f"CHECKING_RECORD={record}"] if record else []
    return [*launcher, "env", *settings, CHECKING, "--device", "gpu", "--precision", precision]


def with_every_bit(script):
    """It prints thermo output in full, and writes the atoms before each `clear` and at the end."""
    script = re.sub(r"%\.\d+g", "%.17g", script)
    return re.sub(r"^clear$", f"{STATE}clear", script, flags=re.MULTILINE) + STATE


def all_that_is_left(command, script, folder):
    shutil.copytree(CASES / "data", folder)
    (folder / "test.in").write_text(with_every_bit(script))
    run = execute([*command, "-in", "test.in"], folder, timeout=900)
    left = {"errors": run.errors, "status": run.status, "tables": repr(run.tables), "results": repr(run.results)}
    left["counts"] = re.findall(r"^(?:WARNING|Neighbor list builds|Dangerous builds|Total # of neigh).*", run.out, re.M)
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.name != "log.lammps" and not path.read_bytes().startswith(b"\x89HDF"):
            left[str(path.relative_to(folder))] = path.read_bytes()
    return left


def assert_same_bits(folder, script, seed, ranks=1, precision="double", options=(), record=None):
    """Gives the exit status."""
    expected = all_that_is_left([*mdrun_command(ranks, precision), *options], script, folder / "plain")
    got = all_that_is_left([*checking_command(seed, ranks, precision, record), *options], script, folder / "checking")
    assert got["errors"] == expected["errors"]
    assert [name for name in got | expected if got.get(name) != expected.get(name)] == []
    return got["status"]


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    """A folder that the workers of xdist share."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "audits"
    folder.mkdir(exist_ok=True)
    return folder


def check_case(name, folder, ranks=1, record=None):
    script, seed = CASES / f"{name}.in", zlib.crc32(name.encode())
    precision = "mixed" if seed >> 16 & 1 else "double"
    status = assert_same_bits(folder, script.read_text(), seed, ranks, precision, record=record)
    assert status == ("error" in rules(script))


@pytest.mark.parametrize("name", ALL_CASES)
def test_a_case_gives_the_same_bits(name, tmp_path, records):
    check_case(name, tmp_path, record=records / name.replace("/", "."))


@pytest.mark.parametrize("name", ALL_CASES if EXHAUSTIVE else ON_TWO_RANKS)
def test_a_case_on_two_ranks_gives_the_same_bits(name, tmp_path):
    check_case(name, tmp_path, ranks=2)


def test_every_atom_and_scalar_operation_is_audited(tmp_path, records):
    """A new operation needs a script in tests/cases/ that runs it. Cases that have not been run yet are run here."""

    def never_audited():
        lines = [line.split() for record in records.iterdir() for line in record.read_text().splitlines()]
        return {op for op, _ in lines} - {op for op, audits in lines if int(audits)} if lines else None

    for name in reversed(ALL_CASES):
        record = records / name.replace("/", ".")
        if never_audited() != set() and not record.exists():
            check_case(name, tmp_path / name, record=record)
    assert never_audited() == set()
