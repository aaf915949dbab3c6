"""What test_python.py runs on three ranks with mpi4py. The arguments are mdrun's options."""

import json
import sys

import clients
import mdrun
import numpy as np
import pytest
from mpi4py import MPI

world, options = MPI.COMM_WORLD, ["-log", "none", "-screen", "none", *sys.argv[1:]]
expected = json.loads(clients.RECORD.read_text())
for client in clients.CLIENTS:
    found = clients.results(mdrun, client, sys.argv[1:])
    assert found == pytest.approx(expected[client.__name__], rel=1e-8, abs=1e-8), client.__name__

# Two simulations, of two ranks and of one.
part = world.Split(world.rank // 2)
with mdrun.lammps(cmdargs=options, comm=part) as lmp:
    lmp.commands_string(clients.LIQUID + "fix e all external pf/callback 1 1")
    assert lmp.extract_setting("world_size") == part.size

    def failing(caller, step, count, ids, x, f):
        if step == 3 and part.rank == part.size - 1:
            raise KeyError("of one rank")

    lmp.set_fix_external_callback("e", failing)
    with pytest.raises(KeyError if part.rank == part.size - 1 else mdrun.Error):
        lmp.command("run 10")
    lmp.commands_list(["unfix e", "run 10 upto"])
    if part.rank == 0:  # as clients do for printing
        assert lmp.get_thermo("step") == 10 and lmp.get_thermo("pe") < 0 and len(lmp.numpy.extract_atom("x"))
    if not lmp.has_gpu_device:
        lmp.command("fix e all external pf/callback 1 1")
        lmp.device.set_callback("e", lambda step: (None, np.from_dlpack(lmp.device["id"]) * 1.0))
        lmp.command("run 1")
        assert lmp.extract_fix("e", 0, 0) == 108 * 109 / 2
    if part.size > 1:
        with pytest.raises(mdrun.Error, match="different calls"):
            lmp.close() if part.rank else lmp.command("run 1")
