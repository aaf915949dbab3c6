"""The Python package, as `make python` leaves it beside the program."""

import ctypes
import gc
import importlib
import json
import os
import runpy
import signal
import sys
import threading

import h5py
import numpy as np
import pytest
from harness import BINARY, DEVICE, MPIRUN, ROOT, execute

PACKAGE = BINARY.parent / "python"
OPTIONS = ["--device", DEVICE, "--precision", "double"]
QUIET = ["-log", "none", "-screen", "none", *OPTIONS]
clients = runpy.run_path(str(ROOT / "tests" / "python" / "clients.py"))
LIQUID, thermo = clients["LIQUID"], clients["thermo"]
EXTERNAL = "fix e all external pf/callback 1 1\n"


@pytest.fixture
def api(tmp_path, monkeypatch):
    if not PACKAGE.exists():
        pytest.skip("`make test` builds the package")
    monkeypatch.syspath_prepend(PACKAGE)
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    return importlib.import_module("mdrun")


@pytest.fixture
def start(api):
    def make(script=LIQUID):
        lmp = api.lammps(cmdargs=QUIET)
        lmp.commands_string(script)
        return lmp

    return make


@pytest.fixture
def arrays():
    """The library that can use the device's arrays."""
    return pytest.importorskip("torch") if DEVICE == "gpu" else np


def python(folder, text, ranks=1):
    launcher = [*MPIRUN, "-np", ranks] if ranks > 1 else []
    return execute(
        [*launcher, sys.executable, "-c", f"import mdrun\nQUIET, LIQUID = {QUIET}, {LIQUID!r}\n{text}"], folder
    )


def by_id(lmp, name):
    return np.reshape(lmp.gather_atoms(name, 1, 3), (-1, 3))


@pytest.mark.parametrize("client", clients["CLIENTS"], ids=lambda client: client.__name__)
def test_a_client_gets_the_numbers_of_lammps(api, client):
    expected = json.loads(clients["RECORD"].read_text())[client.__name__]
    assert clients["results"](api, client, OPTIONS) == pytest.approx(expected, rel=1e-8, abs=1e-8)


def test_the_clients_on_three_ranks_and_on_parts_of_them(api, tmp_path):
    pytest.importorskip("mpi4py")
    run = execute([*MPIRUN, "-np", 3, sys.executable, ROOT / "tests" / "python" / "on_ranks.py", *OPTIONS], tmp_path)
    assert run.status == 0, run.err


def test_a_launcher_joins_the_processes_without_mpi4py(api, tmp_path):
    run = python(tmp_path, "print(mdrun.lammps(cmdargs=QUIET).extract_setting('world_size'), end='')", ranks=2)
    assert (run.status, run.out) == (0, "22"), run.err


def test_ase_and_child_processes_find_it_as_lammps(api, tmp_path):
    pytest.importorskip("ase")
    text = """
import subprocess, sys
mdrun.as_lammps()
subprocess.run([sys.executable, "-c", "import lammps; assert lammps.__name__ == 'mdrun'"], check=True)
from ase import Atoms
from ase.calculators.lammpslib import LAMMPSlib
calculator = LAMMPSlib(lmpcmds=["pair_style lj/cut 5", "pair_coeff * * 1 2"], extra_cmd_args=QUIET[4:])
for count in 2, 3, 2:
    atoms = Atoms(["Ar"] * count, [(1 + 3 * k, 1, 1) for k in range(count)], cell=[20, 20, 20], calculator=calculator)
    print("RESULT", atoms.get_potential_energy(), atoms.get_forces()[0, 0])
"""
    run = python(tmp_path, text)
    energy, force = 4 * ((2 / 3) ** 12 - (2 / 3) ** 6), 8 * ((2 / 3) ** 6 - 2 * (2 / 3) ** 12)
    assert run.status == 0, run.err
    np.testing.assert_allclose(run.results, [[energy, force], [2 * energy, force], [energy, force]], rtol=1e-7)


def test_a_view_follows_the_run_with_the_same_atom_in_each_row(start):
    lmp = start()
    x, v = lmp.numpy.extract_atom("x"), lmp.extract_atom("v")
    raw = lmp.numpy.darray(lmp.extract_atom("f"), 108, 3)
    lmp.command("run 50")
    assert (x == by_id(lmp, "x")).all() and (raw == by_id(lmp, "f")).all() and v[70][:3] == list(by_id(lmp, "v")[70])
    v[70][0] = 5
    assert by_id(lmp, "v")[70, 0] == 5 and lmp.map_atom(71) == 70 and lmp.map_atom(109) == -1
    assert lmp.get_thermo("temp") == pytest.approx((by_id(lmp, "v") ** 2).sum() / (3 * 107))


def test_arrays_outlive_their_atoms(start, arrays):
    lmp = start(LIQUID + "run 1")
    x = by_id(lmp, "x")
    pointer, view, lent = lmp.extract_atom("x"), lmp.numpy.extract_atom("v"), arrays.from_dlpack(lmp.device["x"])
    unused = lmp.device["v"].__dlpack__()
    lmp.commands_list(["replicate 6 6 5", "run 0"])
    with pytest.raises(IndexError, match="extract the array again"):
        pointer[lmp.get_natoms() - 1]
    with pytest.raises(IndexError, match="extract the array again"):
        lmp.numpy.darray(pointer, lmp.get_natoms(), 3)
    lmp.command("clear")
    view[:] = 1
    lmp.commands_string(LIQUID + "run 1")
    assert (by_id(lmp, "x") == x).all()
    last = arrays.from_dlpack(lmp.device["x"])
    lmp.close()
    del lmp, unused
    gc.collect()
    lent[:] = 1
    assert float(lent.sum()) == 3 * 108 and float(last.sum()) == pytest.approx(x.sum()) and pointer[0][:3] == list(x[0])


BAD_CALLS = {
    "lmp.command('no_such')": "no_such",
    "lmp.command('print a\\0b')": "zero byte",
    "lmp.file('missing $x')": "missing \\$x",
    "lmp.eval('1+')": "1\\+",
    "lmp.extract_compute('no', 0, 0)": "no compute 'no'",
    "lmp.extract_compute('thermo_pe', 1, 1)": "no per-atom values",
    "lmp.extract_variable('no', None, 0)": "no variable 'no'",
    "lmp.gather_atoms('x', 1, 1)": "3 values",
    "lmp.gather_atoms('x', 0, 3)": "holds doubles",
    "lmp.gather_atoms('q', 1, 1)": "no per-atom array 'q'",
    "lmp.gather_atoms_subset('x', 1, 3, 2, [1, 200])": "1 of the IDs",
    "lmp.scatter_atoms('x', 1, 3, [0] * 9)": "needs 324 numbers",
    "lmp.scatter_atoms('x', 1, 3, [float('nan')] * 324)": "cannot be nan",
    "lmp.scatter_atoms('id', 0, 1, [1] * 108)": "cannot be written",
    "lmp.numpy.extract_atom('type').fill(3); lmp.command('run 1')": "type cannot be 3",
    "lmp.numpy.extract_atom('mass').fill(-1); lmp.command('run 1')": "must be positive",
    "lmp.create_atoms(1, [5], [1], [0, 0, 0])": "two atoms would have the ID 5",
    "lmp.create_atoms(2, None, [1, 3], [0] * 6)": "no atom type 3",
    "lmp.reset_box([0] * 3, [9] * 3, 0, 0, 0)": "there are atoms",
    "lmp.set_fix_external_callback('move', print)": "no fix external",
    "lmp.fix_external_set_energy_global('no', 1)": "no fix external",
    "lmp.device['type'] = [1.0] * 108": "no array of real numbers",
    "lmp.device['x'].column(3).__dlpack__()": "no column 3",
}


def test_a_bad_call_says_why_and_changes_nothing(api, start):
    lmp, spared = start(), start(LIQUID + "run 10")
    for call, message in BAD_CALLS.items():
        with pytest.raises(api.Error, match=f"(?s)^ERROR: .*{message}"):
            exec(call)
    lmp.command("run 10")
    assert thermo(lmp) == thermo(spared)
    lmp.commands_list(["group gap id 4", "delete_atoms group gap compress no", EXTERNAL])
    for call, message in {"lmp.gather_atoms('x', 1, 3)": "gaps", "lmp.command('run 1')": "no callback"}.items():
        with pytest.raises(api.Error, match=message):
            exec(call)
    with pytest.warns(UserWarning, match="not a thermo keyword"):
        assert lmp.get_thermo("no") == 0
    with pytest.raises(NotImplementedError, match="neighbour lists"):
        lmp.find_pair_neighlist("lj/cut")
    with pytest.raises(SystemExit, match="3"):
        lmp.command("quit 3")
    lmp.close()
    with pytest.raises(api.Error, match="closed"):
        lmp.get_natoms()


def test_get_thermo_follows_what_changes_its_value(start):
    lmp = start(LIQUID + "run 0")
    energy = lmp.get_thermo("etotal")
    lmp.command("thermo_modify norm no")
    assert lmp.get_thermo("etotal") == pytest.approx(108 * energy)
    lmp.commands_list(["run 0", "velocity all scale 2"])
    assert lmp.get_thermo("temp") == pytest.approx(2)
    lmp.command("run 0")
    lmp.scatter_atoms("v", 1, 3, (ctypes.c_double * 324)())
    assert lmp.get_thermo("temp") == 0


def test_every_style_that_is_listed_by_hand_exists(api, start):
    lmp = start()
    uses = {"atom": "clear\natom_style", "minimize": "min_style", "dump": "dump d all", "region": "region r"}
    for category, command in reversed(uses.items()):
        for style in lmp.available_styles(category):
            try:
                lmp.commands_string(f"{command} {style}")
            except api.Error as error:
                assert "missing" in str(error) and category in ("dump", "region")


@pytest.mark.parametrize("misdeed", ["1 / 0", "lmp.command('run 1')", "lmp.close()", "lmp.eval('c_no')"])
def test_a_callback_that_fails_ends_the_run(api, start, misdeed):
    lmp = start(LIQUID + EXTERNAL)
    lmp.set_fix_external_callback("e", lambda _, step, *rest: step == 5 and eval(misdeed, {"lmp": lmp}))
    with pytest.raises(ZeroDivisionError if misdeed == "1 / 0" else api.Error):
        lmp.command("run 100")
    lmp.commands_list(["unfix e", "run 10"])
    assert lmp.get_thermo("step") == 15


def test_an_h5md_dump_notices_types_that_a_callback_has_changed(start):
    def retype(_, step, *rest):
        lmp.numpy.extract_atom("type")[0] = 1 + step % 2

    lmp = start(LIQUID + EXTERNAL + "dump 1 all h5md 1 a.h5md position")
    lmp.set_fix_external_callback("e", retype)
    lmp.command("run 1")
    lmp.close()
    with h5py.File("a.h5md") as file:
        assert "species" not in file["particles/all"]


@pytest.mark.parametrize("calls_back", [False, True])
def test_ctrl_c_ends_a_run_on_a_whole_step(start, tmp_path, calls_back):
    lmp = start(
        LIQUID + "neigh_modify every 5 check no\nfix heat all nvt temp 1 1 1\nunfix move\n" + EXTERNAL * calls_back
    )
    if calls_back:
        lmp.set_fix_external_callback("e", lambda _, step, *rest: step == 7 and signal.raise_signal(signal.SIGINT))
    else:
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        lmp.commands_list(["run 100000000", "clear"])
    signal.signal(signal.SIGINT, before)
    step = lmp.extract_global("ntimestep")
    assert lmp.last_thermo_step == step and (step == 8 or not calls_back) and not list(tmp_path.iterdir())
    lmp.command("run 10")
    assert lmp.get_thermo("step") == step + 10


def test_force_timeout_skips_runs_but_not_other_commands(start):
    lmp = start(LIQUID + EXTERNAL)
    lmp.set_fix_external_callback("e", lambda _, step, *rest: step == 4 and lmp.is_running and lmp.force_timeout())
    lmp.commands_list(["run 100", "run 100", "timer timeout off", "run 2"])
    assert lmp.get_thermo("step") == 7


def test_device_arrays_are_the_engines_memory(api, start, arrays):
    lmp = start(LIQUID + "run 30")
    ids, x, v = (arrays.from_dlpack(lmp.device[name]) for name in ("id", "x", "v"))
    order = np.array(ids.tolist()) - 1
    assert (by_id(lmp, "x")[order] == x.tolist()).all()
    assert arrays.from_dlpack(lmp.device["x"].column(2)).tolist() == x[:, 2].tolist()
    before = lmp.get_thermo("temp")
    v *= 2
    assert lmp.get_thermo("temp") == pytest.approx(4 * before)
    lmp.device["v"] = arrays.asarray(x, dtype=arrays.float32)
    assert (by_id(lmp, "v") == by_id(lmp, "x").astype(np.float32)).all()
    for bad, message in [(x[1:], "107 rows"), (x[:, :2], "3 columns"), (ids, "floats"), (x * np.nan, "not finite")]:
        with pytest.raises(api.Error, match=message):
            lmp.device["v"] = bad
    lmp.command("run 1")


def test_a_force_on_the_device_equals_the_same_from_a_formula(start, arrays):
    formula = "variable k equal 2*PI/lx\nvariable f atom sin(v_k*x)\nvariable e atom cos(v_k*x)/v_k\n"
    formula += "fix e all addforce v_f 0 0 energy v_e\nfix_modify e energy yes\nrun 60"
    lmp, expected = start(LIQUID + EXTERNAL), start(LIQUID + formula)
    k = 2 * np.pi / lmp.get_thermo("lx")

    def force(step):
        x = arrays.from_dlpack(lmp.device["x"])
        forces = arrays.zeros_like(x)
        forces[:, 0] = arrays.sin(k * x[:, 0])
        return forces, arrays.cos(k * x[:, 0]) / k, arrays.ones_like(x[:2].reshape(6))

    lmp.device.set_callback("e", force)
    lmp.command("run 60")
    virial = np.array([0, 0, 0, 1, 1, 0]) / lmp.get_thermo("vol")
    assert thermo(lmp) == pytest.approx(thermo(expected) + virial, rel=1e-9)


def test_the_example_in_c_keeps_its_energy(api, tmp_path):
    flags = execute(["pkg-config", "--cflags", "--libs", "ompi-c"], tmp_path).out.split()
    if not flags or "libmpi.so" not in execute(["ldd", BINARY], tmp_path).out:
        pytest.skip("it needs a build with Open MPI, and that library's pkg-config file")
    library = [f"-I{ROOT}/src", f"-L{BINARY.parent}", f"-Wl,-rpath,{BINARY.parent}", "-lmdrun"]
    assert execute(["cc", ROOT / "examples" / "pull.c", *library, *flags], tmp_path).status == 0
    rows = [line.split() for line in execute([*MPIRUN, "-np", 2, "./a.out"], tmp_path).out.splitlines()]
    springs, totals = np.array([[row[3], row[5]] for row in rows], float).T
    assert len(rows) == 5 and springs.min() > 0.1 and np.ptp(totals) < 0.02
