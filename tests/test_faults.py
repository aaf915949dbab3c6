"""Allocations and writes fail in turn, on one rank of two; see faults.c.

An even sample of the sites is tried. MDRUN_FAULTS sets its size for each kind and rank: all take some minutes.
"""

import gzip
import os
import shutil

import numpy as np
import pytest
from harness import MPIRUN, execute, mdrun_command
from interpose import preload
from test_h5md import contents, liquid

SAMPLE = int(os.environ.get("MDRUN_FAULTS", 8))
SCRIPT = f"""{liquid(3)}
variable speed atom sqrt(vx^2+vy^2+vz^2)
compute energy all pe/atom
compute most all reduce max c_energy
fix heat all langevin 1 1 1 7
fix mean all ave/time 5 1 5 c_most file mean.txt
dump text all custom 5 a.dump id x v_speed
dump zipped all atom 5 a.dump.gz
dump frames all h5md 5 a.h5md position velocity c_energy
neigh_modify every 5 check no
restart 5 a.restart b.restart
thermo 5
run 10
print "done" file printed.txt
write_data a.data
undump text
undump zipped
undump frames
unfix mean
restart 0
rerun a.h5md dump x y z
"""


def run_in(folder, rank, **site):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "test.in").write_text(SCRIPT)
    faulty = preload("faults", folder.parent, FAULT_RANK=rank, **site)
    return execute([*MPIRUN, "-np", 2, *faulty, *mdrun_command(), "-in", "test.in"], folder, timeout=30)


def assert_begins_like(folder, whole):
    """Whatever was written is what a healthy run writes first, in whole frames."""
    for path in folder.glob("a.dump*"):
        read = (lambda p: gzip.decompress(p.read_bytes())) if path.suffix == ".gz" else (lambda p: p.read_bytes())
        text, full = read(path), read(whole / path.name)
        assert full.startswith(text) and full[len(text) :][:14] in (b"", b"ITEM: TIMESTEP"), path.name
    if (folder / "a.h5md").exists():
        got, full = contents(folder / "a.h5md"), contents(whole / "a.h5md")
        frames = len(got["/particles/all/position/step"])
        for name in full:
            assert np.array_equal(got[name], full[name][: None if name.endswith(("id", "mass")) else frames]), name
    if (folder / "a.data").exists():
        assert (folder / "a.data").read_bytes() == (whole / "a.data").read_bytes()
    for path in folder.glob("*.restart"):
        assert contents(path).keys() == contents(whole / path.name).keys()


def fails_cleanly(healthy, rank, kind, site):
    run = run_in(healthy.folder.with_name("faulty"), rank, FAULT_SITE=site)
    assert_begins_like(run.folder, healthy.folder)
    assert "MPI_ABORT" in run.err or not list(run.folder.glob("*.partial")), "only an abort may leave a draft"
    if run.status == 0:  # the look-ahead may give up, and a trajectory may keep its hole: nothing is lost by that
        assert run.tables == healthy.tables and not run.errors, site
        np.testing.assert_equal(contents(run.folder / "a.h5md"), contents(healthy.folder / "a.h5md"))
        for name in "a.dump", "a.dump.gz", "mean.txt", "printed.txt", "a.data":
            assert (run.folder / name).read_bytes() == (healthy.folder / name).read_bytes(), (site, name)
        return False
    assert run.status == 1 and len(run.errors) == 1, (site, run.status, run.errors, run.err)
    assert ("memory" if kind == "allocation" else "No space left") in run.errors[0], (site, run.errors)
    return True


@pytest.mark.parametrize(("kind", "rank"), [("allocation", 0), ("allocation", 1), ("write", 0)])
def test_each_failure_is_one_error(tmp_path, kind, rank):
    whole = tmp_path / "whole"
    healthy = run_in(whole, rank)
    assert healthy.status == 0
    calls = [line.split() for line in (whole / "sites").read_text().splitlines()]
    sites = list(dict.fromkeys(site for its_kind, site in calls if its_kind == kind))
    assert len(sites) > 15
    failed = [fails_cleanly(healthy, rank, kind, site) for site in sites[:: max(1, len(sites) // SAMPLE)]]
    assert sum(failed) > len(failed) / 2
