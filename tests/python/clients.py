"""Programs that use LAMMPS's module, for test_python.py. Each gets the module, and a way to start an instance.

`python clients.py`, with LAMMPS's own module on the path, records its results in lammps.json.
"""

import ctypes
from pathlib import Path

import numpy as np

RECORD = Path(__file__).with_name("lammps.json")
BOX = """
atom_modify map array
lattice fcc 0.85
region box block 0 3 0 3 0 3
"""
FILL = """
create_atoms 1 box
mass * 1
set atom 1*30 type 2
velocity all create 1.2 5531 loop geom
pair_style lj/cut 2.2
pair_coeff * * 1 1
pair_coeff 2 2 0.7 0.9
neigh_modify delay 0 every 1 check yes
fix move all nve
"""
LIQUID = f"{BOX}create_box 2 box{FILL}"
SOME = [3, 50, 108]


def thermo(lmp):
    return [lmp.get_thermo(keyword) for keyword in ("step", "temp", "pe", "press", "pxy", "lx")]


def gathered(lmp, name, count, kind=1):
    return np.reshape(lmp.gather(name, kind, count), (-1, count))[np.array(SOME) - 1]


def owned(lmp):
    """The IDs of the atoms that this rank has."""
    return lmp.numpy.extract_atom("id")[: lmp.extract_setting("nlocal")]


def over_ranks(lmp, value):
    return lmp.get_mpi_comm().allreduce(value) if lmp.extract_setting("world_size") > 1 else value


def settings(api, start):
    lmp = start(f"units metal\natom_style charge\n{BOX.replace('0.85', '4')}create_box 3 box\ntimestep 0.002")
    lmp.reset_box([-1, 0, 0.5], [11, 12, 13], 0, 0, 0)
    lmp.commands_list(["group few type 2", "variable n internal 2", "variable w string word", "variable l loop 3"])
    lmp.commands_list(["variable v vector [4,5]", "variable f format n %.2f", "dump d all atom 10 unused"])
    lmp.cmd.reset_timestep(40)
    lmp.set_string_variable("w", "two words")
    names = "dt ntimestep boxlo boxyhi xlattice boltz nktv2p mvv2e ftm2v qqr2e qelectron special_lj periodicity"
    words = [lmp.extract_variable(name) for name in "wlf"] + [lmp.expand("${w}, $(v_n+1)")]
    words += [lmp.extract_global(name) for name in ("units", "atom_style", "pair_style")]
    words += [name for kind in ("compute", "dump", "region", "variable") for name in lmp.available_ids(kind)]
    return [
        [lmp.extract_global(name) for name in names.split()],
        [lmp.extract_global_datatype(name) for name in ("dt", "natoms", "nlocal", "units", "boxlo", "none")],
        [lmp.extract_setting(name) for name in "ntypes q_flag rmass_flag tagint IMGMAX none".split()],
        [lmp.extract_atom_datatype(name) for name in ("x", "q", "id", "none")],
        [lmp.extract_atom("radius") is None, lmp.last_thermo() is None],
        [lmp.has_id("group", "few"), lmp.has_style("pair", "lj/cut"), lmp.has_style("fix", "none")],
        [lmp.extract_variable("n"), lmp.extract_variable("v")[:], lmp.eval("v_n*3"), lmp.set_variable("l", 2)],
        [lmp.extract_box(), list(" ".join(words).encode())],
    ]


def outputs(api, start):
    lmp = start(LIQUID + "compute g all rdf 6\ncompute s all stress/atom NULL\ncompute e all pe/atom\ngroup two type 2")
    lmp.commands_list(["fix g all ave/time 5 2 10 c_g[*] mode vector", "fix v all ave/atom 5 2 10 vx", "run 20"])
    lmp.command("variable z atom vz")
    (total := np.zeros(108))[owned(lmp) - 1] = lmp.numpy.extract_variable("z", "two", api.LMP_VAR_ATOM)
    return [
        list(lmp.last_thermo().values()),
        [lmp.last_thermo_step, thermo(lmp), over_ranks(lmp, total)[28:32]],
        lmp.numpy.extract_compute("g", api.LMP_STYLE_GLOBAL, api.LMP_TYPE_ARRAY),
        lmp.extract_compute("thermo_press", api.LMP_STYLE_GLOBAL, api.LMP_TYPE_VECTOR)[:6],
        [lmp.extract_fix("g", api.LMP_STYLE_GLOBAL, kind, 3, 1) for kind in (2, 4, 5)],
        [gathered(lmp, "c_s", 6), gathered(lmp, "c_e", 1), gathered(lmp, "f_v", 1), gathered(lmp, "image", 1, 0)],
    ]


def edits(api, start):
    """Each rank writes to its own atoms, and only one has atom 7."""
    lmp = start(LIQUID + "run 5")
    lmp.extract_atom("mass")[2] = 3.0
    for row in np.flatnonzero(owned(lmp) == 7):
        lmp.extract_atom("x")[row][1] += 0.1
        lmp.numpy.extract_atom("type")[row] = 1
    lmp.command("run 10")
    first = thermo(lmp)
    lmp.numpy.extract_atom("v")[: len(owned(lmp))] *= 0.5
    lmp.command("run 10 pre no")
    ids = (ctypes.c_int * 3)(*SOME)
    lmp.scatter_atoms_subset("v", 1, 3, 3, ids, (ctypes.c_double * 9)(*range(9)))
    lmp.command("run 3")
    order = np.argsort(lmp.gather_atoms_concat("id", 0, 1))
    by_rank = np.reshape(lmp.gather_atoms_concat("v", 1, 3), (-1, 3))
    return [first, thermo(lmp), lmp.gather_atoms_subset("v", 1, 3, 3, ids)[:], by_rank[order[:2]]]


def new_atoms(api, start):
    lmp = start("atom_modify map yes\nboundary p f p\nregion box block 0 8 0 8 0 8\ncreate_box 1 box\nmass 1 1")
    x = [1, 1, 1, 7, 2, 9.5, 3, 8.5, 3]  # the second is wrapped, and the third is left out
    made = [lmp.create_atoms(3, [2, 1, 3], [1, 1, 1], x, None, [lmp.encode_image_flags(1, 0, -1)] * 3)]
    made.append(lmp.create_atoms(1, None, [1], [-1, 4, 4], [1, 2, 3]))
    return [made, *(lmp.gather_atoms(name, name != "image", 3)[:] for name in ("x", "v", "image"))]


def bonds(api, start):
    room = "bond/types 2 angle/types 1 extra/bond/per/atom 2 extra/angle/per/atom 2 extra/special/per/atom 4"
    lmp = start(f"atom_style angle\n{BOX}create_box 2 box {room}{FILL}bond_style harmonic\nbond_coeff * 9 1")
    lmp.commands_list([f"create_bonds single/{words}" for words in ("bond 1 1 2", "bond 2 2 3", "angle 1 1 2 3")])
    lmp.commands_list(["compute b all bond/local dist engpot", "set atom 3 mol 8", "run 5"])
    lengths = lmp.extract_compute("b", api.LMP_STYLE_LOCAL, api.LMP_SIZE_ROWS)
    total = lmp.numpy.extract_compute("b", api.LMP_STYLE_LOCAL, api.LMP_TYPE_ARRAY).sum(axis=0)
    total = over_ranks(lmp, np.append(total, lengths))
    return [
        sorted(lmp.numpy.gather_bonds().tolist()),
        lmp.gather_angles()[1][:],
        total,
        gathered(lmp, "molecule", 1, 0),
    ]


def callback(api, start):
    """Every second step calls, every third applies, and only a group feels the force."""
    lmp = start(LIQUID + "group two type 2\nfix e two external pf/callback 2 3\ncompute e all pe/atom")
    steps = []

    def force(caller, step, count, ids, x, f):
        steps.append(step)
        f[:] = 0.1 * (ids[:, None] % 5) - lmp.numpy.extract_atom("v")[:count]
        lmp.fix_external_set_energy_global("e", step + 0.5)
        lmp.fix_external_set_virial_global("e", [10, 20, 30, 40, 50, 60])
        lmp.fix_external_set_energy_peratom("e", (0.01 * ids).tolist())
        lmp.fix_external_set_vector("e", 2, lmp.extract_global("ntimestep") * caller)

    lmp.fix_external_set_vector_length("e", 2)
    lmp.fix_external_set_vector("e", 1, 7)
    lmp.set_fix_external_callback("e", force, 3)
    lmp.command("run 12")
    applied = [thermo(lmp), gathered(lmp, "c_e", 1), gathered(lmp, "f_e", 3)]
    lmp.command("run 4")
    return [steps, applied, thermo(lmp), [lmp.extract_fix("e", 0, 1, k) for k in range(2)]]


def retyping(api, start):
    """The energy of a step is that of its forces, although the callback has changed the atoms since."""
    lmp = start(LIQUID + "neigh_modify check no\nfix e all external pf/callback 1 1")

    def force(caller, step, count, ids, x, f):
        f[:] = 0
        lmp.numpy.extract_atom("type")[:count] = 1 + (ids + step) % 2

    lmp.set_fix_external_callback("e", force)
    lmp.command("run 0")
    first = thermo(lmp)
    lmp.command("run 3")
    return [first, thermo(lmp)]


def force_array(api, start):
    lmp = start(LIQUID + "fix e all external pf/array 1\nfix_modify e energy no\nrun 0")
    lmp.numpy.fix_external_get_force("e")[:] = np.sin(owned(lmp))[:, None] * [1, 2, 3]
    lmp.fix_external_set_energy_global("e", 100)
    lmp.command("run 40")
    return thermo(lmp)


def relaxation(api, start):
    """A callback in a minimisation, and then under a barostat."""
    lmp = start(LIQUID + "run 10\nunfix move\nfix e all external pf/callback 1 1")

    def force(caller, step, count, ids, x, f):
        k = 2 * np.pi / lmp.extract_global("boxxhi")
        f[:], energy = k * np.sin(k * x), np.cos(k * x).sum()
        lmp.fix_external_set_energy_global("e", over_ranks(lmp, energy))

    lmp.set_fix_external_callback("e", force)
    lmp.command("minimize 0 0 8 80")
    relaxed = thermo(lmp)
    lmp.commands_list(["fix move all npt temp 1 1 0.5 iso 1 1 2", "run 10"])
    return [relaxed, thermo(lmp)]


CLIENTS = [settings, outputs, edits, new_atoms, bonds, callback, retyping, force_array, relaxation]


def flatten(nested):
    if isinstance(nested, list | tuple):
        return [number for part in nested for number in flatten(part)]
    return np.ravel(nested).astype(float).tolist()


def results(api, client, options=()):
    def start(script):
        lmp = api.lammps(cmdargs=["-log", "none", "-screen", "none", *options])
        lmp.commands_string(script)
        return lmp

    return flatten(client(api, start))


if __name__ == "__main__":
    import lammps

    lines = [f'"{client.__name__}": {[float(f"{x:.12g}") for x in results(lammps, client)]}' for client in CLIENTS]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
