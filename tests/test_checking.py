"""Whole runs on the checking back end of tests/checking/. They must pass its checks and give the CPU's bits.

MDRUN_CHECKING=all audits every call of every operation, and runs every case on two ranks too.
CHECKING_SEED=N changes how the back end behaves in each test.
"""

import os
import re
import shutil
import signal
import zlib

import pytest
import test_checkpoint
from cases import CASES, rules
from harness import BINARY, DEVICE, execute, mdrun_command
from test_restart import FIXES, SYSTEM, assert_same_state
from test_three_body import crystal

CHECKING = BINARY.parent / "tests" / "checking" / "mdrun"
pytestmark = pytest.mark.skipif(DEVICE != "cpu" or not CHECKING.exists(), reason="for `make test`, which builds it")

EXHAUSTIVE = os.environ.get("MDRUN_CHECKING") == "all"
ALL_CASES = sorted(str(script.relative_to(CASES).with_suffix("")) for script in CASES.rglob("*.in"))
ON_TWO_RANKS = ["analysis/order", "bonds/styles", "ensembles/npt", "pair/hybrid", "ranks/balance", "soft/dpd"]
STATE = """
if "$(atoms) > 0" then &
"write_dump all custom state.txt id type x y z ix iy iz vx vy vz modify append yes sort id format float %.17g"
"""


def checking_command(seed, ranks=1, precision="double", record=None):
    """As mdrun_command."""
    launcher = mdrun_command(ranks)[: -len(mdrun_command())]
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
    """Gives all that both runs have left."""
    expected = all_that_is_left([*mdrun_command(ranks, precision), *options], script, folder / "plain")
    got = all_that_is_left([*checking_command(seed, ranks, precision, record), *options], script, folder / "checking")
    assert got["errors"] == expected["errors"]
    assert [name for name in got | expected if got.get(name) != expected.get(name)] == []
    return got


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
    left = assert_same_bits(folder, script.read_text(), seed, ranks, precision, record=record)
    assert left["status"] == ("error" in rules(script))


@pytest.mark.parametrize("name", ALL_CASES)
def test_a_case_gives_the_same_bits(name, tmp_path, records):
    check_case(name, tmp_path, record=records / name.replace("/", "."))


@pytest.mark.parametrize("name", ALL_CASES if EXHAUSTIVE else ON_TWO_RANKS)
def test_a_case_on_two_ranks_gives_the_same_bits(name, tmp_path):
    check_case(name, tmp_path, ranks=2)


def test_every_atom_and_scalar_operation_is_audited(tmp_path, records):
    """A new operation needs a script in tests/cases/ that runs it. Cases that have not been run yet are run here."""

    def never_audited():
        lines = re.findall(r"audits (\w+) (\d+)\n", "".join(record.read_text() for record in records.iterdir()))
        return {op for op, _ in lines} - {op for op, audits in lines if int(audits)} if lines else None

    for name in reversed(ALL_CASES):
        record = records / name.replace("/", ".")
        if not record.exists() and never_audited() != set():
            check_case(name, tmp_path / name, record=record)
    assert never_audited() == set()


@pytest.mark.parametrize("seed", [0, 2])
def test_an_atom_moves_too_far_before_the_ghosts_have_come(tmp_path, monkeypatch, seed):
    """The box is long enough for interior atoms, and even seeds move atoms to the spare."""
    monkeypatch.delenv("CHECKING_SEED", raising=False)
    script = SYSTEM.replace("0 4 0 4 0 4", "0 3 0 3 0 14") + f"{FIXES['nve']}\nthermo 25\nrun 60\n"
    script += "fix heat all langevin 2 2 0.5 48279\nrun 40\n"
    script += (
        "pair_style hybrid/overlay lj/cut 2.5 yukawa 1 2\npair_coeff * * lj/cut 1 1\npair_coeff * * yukawa 2\nrun 40"
    )
    record = tmp_path / "record"
    left = assert_same_bits(tmp_path, script, seed, ranks=2, options=["--transport", "staged"], record=record)
    assert left["status"] == 0
    assert int(re.search(r"early halts (\d+)", record.read_text())[1]) >= 3


def test_a_changing_factor_stays_out_of_the_persistent_kernel(tmp_path, monkeypatch):
    """That kernel keeps the factor of its first sweep. With this seed, every list build offers it."""
    monkeypatch.delenv("CHECKING_SEED", raising=False)
    script = f"""{crystal("sw")}
        variable on equal 1-step/40
        pair_style hybrid/scaled v_on sw
        pair_coeff * * sw alloy.sw Si
        velocity all create 1000 87287 loop geom
        fix move all nve
        run 40"""
    assert assert_same_bits(tmp_path, script, seed=1)["status"] == 0


@pytest.mark.parametrize(
    ("seed", "ranks", "rule"), [(0, 1, "every 5 check no"), (2, 1, "check yes"), (4, 2, "check yes")]
)
def test_a_fault_that_the_host_learns_of_late_ends_the_run_alike(tmp_path, seed, ranks, rule):
    script = f"{SYSTEM}{FIXES['nve']}\nneigh_modify {rule}\nvariable fails equal sqrt(c_thermo_temp*(37.5-step))\n"
    script += "fix push all addforce v_fails 0 0\nthermo 30\ndump d all custom 10 frames id x fx\nrun 300"
    left = assert_same_bits(tmp_path, script, seed, ranks)
    assert left["status"] == 1 and "Step 38" in left["errors"][0]
    assert left["frames"].count(b"TIMESTEP") == 4


@pytest.mark.parametrize(("fixes", "seed", "ranks"), [("nve", 0, 1), ("npt", 1, 1), ("langevin", 2, 1), ("nvt", 0, 2)])
def test_the_cpu_continues_from_a_restart_exactly(mdrun, tmp_path, fixes, seed, ranks):
    run = f"{FIXES[fixes]}\nrestart 25 periodic\nrun 80 upto start 0 stop 80\n"
    (tmp_path / "whole.in").write_text(f"{SYSTEM}{run}write_restart whole\n")
    assert execute([*checking_command(seed, ranks), "-in", "whole.in"], tmp_path).errors == []
    mdrun(f"read_restart periodic.25\n{run}write_restart continued\n", ranks=ranks)
    assert_same_state(tmp_path / "whole", tmp_path / "continued")


@pytest.mark.parametrize(("sent", "ranks", "status"), [(signal.SIGTERM, 1, 143), (signal.SIGUSR1, 2, 0)])
def test_the_cpu_continues_from_a_checkpoint_exactly(mdrun, tmp_path, monkeypatch, sent, ranks, status):
    monkeypatch.setattr(test_checkpoint, "mdrun_command", lambda ranks=1: checking_command(2, ranks))
    test_checkpoint.test_a_signal_leaves_a_checkpoint_that_continues_exactly(mdrun, tmp_path, sent, ranks, status)
