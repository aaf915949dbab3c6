"""Runs in boxes that are mostly empty. The forces of many such shapes are in test_forces.py."""

import filecmp
import re

import numpy as np
import pytest

CUTOFF, SKIN = 1.6, 0.3
EDGES = {"dense": 60, "sparse": 3000}  # of a box whose grid is so


def write_data(path, x, v, edge):
    def rows(values, middle):
        return [f"{i + 1} {middle}" + " ".join(f"{value:.17g}" for value in row) for i, row in enumerate(values)]

    header = ["", f"{len(x)} atoms", "1 atom types", *(f"0 {edge} {axis}lo {axis}hi" for axis in "xyz")]
    path.write_text("\n".join([*header, "\nAtoms\n", *rows(x, "1 "), "\nVelocities\n", *rows(v, ""), ""]))


def cube(side, rng):
    sites = np.indices((side, side, side)).reshape(3, -1).T - (side - 1) / 2
    return rng.permutation(sites + rng.uniform(-0.1, 0.1, sites.shape))


def distances(x, period=None):
    """Between all atoms; infinite for an atom and itself."""
    d = x[:, None] - x
    r = np.linalg.norm(d - np.round(d / period) * period if period else d, axis=2)
    np.fill_diagonal(r, np.inf)
    return r


def soft_energy(r):
    return np.sum(1 + np.cos(np.pi * r[r < CUTOFF] / CUTOFF)) / 2


def free_flight(boundary="p p p", settings=""):
    """Its forces are too weak to bend a path."""
    return f"""
        boundary {boundary}
        read_data atoms.data
        mass 1 1e16
        pair_style soft {CUTOFF}
        pair_coeff * * 1
        neighbor {SKIN} bin
        fix move all nve
        timestep 0.01
        thermo_style custom step atoms pe
        thermo_modify norm no format float %.17g {settings}
        thermo 50
        run 200
    """


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("grid", EDGES)
@pytest.mark.parametrize("direction", ["evaporates", "condenses"])
def test_a_drop_at_a_periodic_corner(mdrun, tmp_path, direction, grid, ranks):
    """The atoms fly apart in pairs, and occupy ever more tiles; or they come together from a thin gas."""
    rng = np.random.default_rng(1)
    x = cube(8, rng)
    v = np.tile(rng.normal(0, 6, x.shape), (2, 1))
    x = np.concatenate([x, x + 0.4])
    if direction == "condenses":
        x, v = x + 2 * v, -v
    write_data(tmp_path / "atoms.data", x % EDGES[grid], v, EDGES[grid])
    run = mdrun(free_flight(), ranks=ranks)
    expected = [soft_energy(distances(x + 0.01 * step * v, EDGES[grid])) for step in range(0, 201, 50)]
    assert run.column("PotEng") == pytest.approx(expected, rel=1e-9)


def test_a_shrink_wrapped_grid_becomes_sparse(mdrun, tmp_path):
    rng = np.random.default_rng(5)
    x = cube(12, rng) + 6
    v = rng.normal(0, 60, x.shape) * (rng.random((len(x), 1)) < 0.2)
    write_data(tmp_path / "atoms.data", x, v, 12)
    run = mdrun(free_flight("s s s"))
    expected = [soft_energy(distances(x + 0.01 * step * v)) for step in range(0, 201, 50)]
    assert run.column("PotEng") == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("ranks", [1, 2])
def test_atoms_leave_a_sparse_grid(mdrun, tmp_path, ranks):
    x = cube(9, np.random.default_rng(2)) + 5
    v = np.zeros_like(x)
    v[::3, 0] = -40
    write_data(tmp_path / "atoms.data", x, v, EDGES["sparse"])
    run = mdrun(free_flight("f f f", "lost ignore"), ranks=ranks)
    staying = x[v[:, 0] == 0]
    assert run.column("Atoms")[-1] == len(staying)
    assert run.column("PotEng")[-1] == pytest.approx(soft_energy(distances(staying)), rel=1e-9)


def test_a_lost_atom_ends_a_run_in_a_sparse_grid(mdrun, tmp_path):
    x = cube(5, np.random.default_rng(3)) + 5
    write_data(tmp_path / "atoms.data", x, np.full_like(x, -10), EDGES["sparse"])
    mdrun(free_flight("f f f"), error="lost atom")


@pytest.mark.parametrize("ranks", [1, 3, 8])
def test_lists_and_analyses_of_distant_drops(mdrun, tmp_path, ranks):
    """The drops lie across a corner, and across the faces between ranks."""
    rng, edge = np.random.default_rng(4), 30000
    x = np.concatenate([cube(7, rng) + place * edge for place in (0, 1 / 3, 1 / 2)]) % edge
    write_data(tmp_path / "atoms.data", x, 0 * x, edge)
    run = mdrun(
        f"""
        read_data atoms.data
        mass 1 1
        pair_style soft {CUTOFF}
        pair_coeff * * 1
        neighbor {SKIN} bin
        compute near all coord/atom cutoff 1.4
        dump counts all custom 1 counts.dump c_near
        dump_modify counts sort id
        run 0
        """,
        ranks=ranks,
    )
    r = distances(x, edge)
    assert list(np.loadtxt(tmp_path / "counts.dump", skiprows=9)) == list((r < 1.4).sum(1))
    assert re.findall(r"Total # of neighbors = (\d+)", run.out) == [str((r <= CUTOFF + SKIN).sum())]
    assert "general list" not in run.out


@pytest.mark.parametrize("precision", ["double", "mixed"])
@pytest.mark.parametrize("cells", [20, 500])
def test_a_boiling_drop_continues_bit_for_bit(mdrun, tmp_path, cells, precision):
    def last_steps(name):
        return f"""
            fix bath all nvt temp 4 4 0.5
            restart 200 {name}.*.restart
            dump last all custom 400 {name}.dump id x y z vx vy vz
            dump_modify last delay 400 format float %.17g
            run 400 upto
        """

    mdrun(
        f"""
        lattice fcc 0.8442
        region box block -{cells} {cells} -{cells} {cells} -{cells} {cells}
        region ball sphere 0 0 0 5
        create_box 1 box
        create_atoms 1 region ball
        mass 1 1
        velocity all create 4 1
        pair_style lj/cut 2.5
        pair_coeff 1 1 1 1
        {last_steps("whole")}
        clear
        read_restart whole.200.restart
        {last_steps("continued")}
        """,
        precision=precision,
    )
    assert filecmp.cmp(tmp_path / "whole.dump", tmp_path / "continued.dump", shallow=False)
