"""Lennard-Jones and Coulomb forces, energy and virial against a sum over all pairs, on seeded random configurations."""

import functools
import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from harness import DEVICE

TOLERANCE = {"double": 1e-10, "mixed": 1e-4}  # of the sum of the sizes of all terms
AT_CUTOFF = {"double": 1e-10, "mixed": 1e-5}  # pairs that are this near to it may fall on either side
MOST_SUMMED = 1500  # of a larger system, only some atoms' forces are checked
SKIN = 0.3


@dataclass(frozen=True)
class Shape:
    """Atoms are scattered around the sites of a grid of unit spacing."""

    sites: tuple
    cutoff: float
    boundary: str = "p p p"
    tilt: tuple = (0, 0, 0)  # xy, xz, yz, in box lengths
    types: int = 1
    filled: float = 1
    vacuum: tuple = (1, 1, 1)  # the box is this many times longer
    copies: int = 0  # of the atoms, at random places in the vacuum
    vapour: int = 0  # atoms all over the box, half of them in pairs
    origin: float = 0
    seed: int = 0
    charged: bool = False

    @property
    def dimension(self):
        return 2 if self.sites[2] == 1 else 3


def random_shape(seed):
    rng = np.random.default_rng(seed)
    flat = seed % 4 == 3
    sites = (*rng.integers(2, 25, 2), 1) if flat else tuple(rng.integers(2, 9, 3))
    boundary = " ".join([*rng.choice(list("pppf"), 2), "p" if flat else rng.choice(list("pppf"))])
    tilt = rng.uniform(-0.45, 0.45, 3) * (seed % 2) * (1, not flat, not flat)
    return Shape(
        sites, np.exp(rng.uniform(0, 1.6)), boundary, tuple(tilt), types=int(rng.choice([1, 1, 2, 3, 5])),
        filled=rng.uniform(0.4, 1), origin=rng.uniform(-20, 20), seed=seed,
    )  # fmt: skip


SHAPES = {
    **{f"random{seed}": random_shape(seed) for seed in range(16)},
    "tiny_cutoff": Shape((6, 6, 6), 0.01),
    "short_cutoff": Shape((10, 10, 10), 0.95),
    "past_the_box": Shape((2, 3, 2), 7.5, tilt=(0.3, -0.2, 0.4), types=2),
    "too_many_for_a_tile": Shape((3, 3, 3), 21.0, types=2),
    "many_types": Shape((7, 7, 7), 2.5, types=19),
    "far_away": Shape((7, 6, 7), 2.5, origin=1e6),
    "droplet": Shape((8, 8, 8), 2.5, vacuum=(9, 9, 9)),
    "speck": Shape((5, 5, 5), 2.5, vacuum=(3000, 3000, 3000)),
    "slab": Shape((18, 18, 8), 2.5, "p p f", vacuum=(1, 1, 6), types=2),
    "drop_in_coarse_cells": Shape((9, 9, 9), 2.5, vacuum=(11, 11, 11)),
    "drops": Shape((7, 8, 6), 2.5, vacuum=(90, 120, 150), copies=3, types=2),
    "drop_in_vapour": Shape((10, 10, 10), 2.5, vacuum=(40, 40, 40), vapour=400),
    "large_drop_in_vapour": Shape((30, 30, 30), 2.5, vacuum=(20, 20, 20), vapour=400),
    "tilted_drops": Shape((8, 7, 6), 2.5, "p f p", (0.4, -0.3, 0.2), vacuum=(70, 80, 90), copies=2, vapour=40),
    "wire_along_x": Shape((90, 4, 4), 2.5, vacuum=(1, 900, 900)),
    "wire_along_z": Shape((4, 4, 90), 2.5, "f p p", vacuum=(900, 900, 1)),
    "thin_wire": Shape((4, 2, 30), 2.5, vacuum=(2000, 1, 200)),
    "film": Shape((2, 26, 26), 2.5, vacuum=(5000, 1, 1)),
    "islands": Shape((20, 20, 1), 3.0, vacuum=(300, 400, 1), copies=2, vapour=100),
    "thin_gas": Shape((2, 2, 2), 2.5, vacuum=(300, 300, 300), vapour=1400),
    "thin_gas_in_a_plane": Shape((2, 2, 1), 2.5, "p f p", vacuum=(900, 900, 1), vapour=1400),
    "too_many_cells": Shape((5, 5, 5), 2.5, "f f f", vacuum=(1e6, 1e6, 1e6)),
    "gas": Shape((40, 40, 40), 2.5, filled=0.01),
    "many_tiles": Shape((30, 26, 22), 2.5, tilt=(0.2, 0, -0.3), types=2),
    "crowded": Shape((22, 22, 22), 6.5),
    "sheet": Shape((90, 70, 1), 3.0, "p f p"),
}
FEW_NEIGHBORS = {
    "soft_mixture": Shape((11, 11, 11), 1.15, tilt=(0.3, -0.2, 0.4), types=33, filled=0.8),
    "soft_far_away": Shape((9, 9, 9), 1.1, "p f p", origin=1e6, filled=0.8),
    "soft_thread": Shape((600, 1, 2), 1.1, filled=0.7),
    "soft_sheet": Shape((40, 30, 1), 1.5, tilt=(0.4, 0, 0), types=3),
}
SHAPES |= FEW_NEIGHBORS
CHARGED = "random1", "random3", "past_the_box", "too_many_for_a_tile", "many_types", "speck", "thin_gas", "many_tiles"
for name in CHARGED:
    SHAPES[f"charged_{name}"] = replace(SHAPES[name], charged=True)


def by_types(rng, types, low, high):
    values = rng.uniform(low, high, (types, types))
    return np.triu(values) + np.triu(values, 1).T


def lennard_jones(epsilon, sigma, cutoff, style="lj/cut"):
    epsilon, sigma, cutoff = np.broadcast_arrays(epsilon, sigma, cutoff)
    return f"pair_style {style} 1\n" + "\n".join(
        f"pair_coeff {i + 1} {j + 1} {epsilon[i, j]:.17g} {sigma[i, j]:.17g} {cutoff[i, j]:.17g}"
        for i, j in itertools.combinations_with_replacement(range(len(cutoff)), 2)
    )


class System:
    def __init__(self, shape):
        rng = np.random.default_rng(shape.seed)
        self.shape = shape
        self.periodic = np.array([face == "p" for face in shape.boundary.split()]) & (np.arange(3) < shape.dimension)
        lengths = np.multiply(shape.sites, shape.vacuum).astype(float)
        self.edges = np.diag(lengths)
        self.edges[[1, 2, 2], [0, 0, 1]] = shape.tilt * np.minimum(lengths[[0, 0, 1]], lengths[[1, 2, 2]])
        self.corner = np.array([shape.origin, shape.origin, shape.origin if shape.dimension == 3 else -0.5])

        sites = np.indices(shape.sites).reshape(3, -1).T
        sites = rng.permutation(sites)[: max(2, int(shape.filled * len(sites)))]
        scatter = rng.uniform(-0.12, 0.12, sites.shape) * (1, 1, shape.dimension == 3)
        fractions = (sites + 0.5 + scatter - 2.5 * self.periodic) / lengths % 1  # across the periodic faces
        if shape.copies or shape.vapour:
            places = rng.random((shape.copies + shape.vapour * 3 // 4, 3))
            places[:, 2] = places[:, 2] if shape.dimension == 3 else 0
            drops, lone = places[: shape.copies], fractions[0] + places[shape.copies :]
            partners = lone[: shape.vapour // 4] + (1, 1, shape.dimension == 3) / lengths
            fractions = np.concatenate([fractions, *(fractions + drop for drop in drops), lone, partners]) % 1
        self.x = self.corner + fractions @ self.edges
        self.type = rng.integers(shape.types, size=len(self.x))

        self.epsilon, self.sigma = by_types(rng, shape.types, 0.5, 1.5), by_types(rng, shape.types, 0.7, 0.9)
        self.cutoff = shape.cutoff * (by_types(rng, shape.types, 0.6, 1) if shape.types > 1 else np.ones((1, 1)))
        self.charge = rng.uniform(-2, 2, len(self.x)) * shape.charged
        self.checked = np.arange(len(self.x) if len(self.x) <= MOST_SUMMED else 120)
        self.sum_pairs()

    def pairs(self):
        """Each checked atom with all others and their images within the longest cutoff: i, j and the vector."""
        inverse = np.linalg.inv(self.edges)
        periods = np.floor(self.shape.cutoff * np.linalg.norm(inverse, axis=0) + 0.501).astype(int) * self.periodic
        shifts = np.array(list(itertools.product(*(range(-n, n + 1) for n in periods)))) @ self.edges
        for i in self.checked:
            d = self.x[i] - self.x
            d = (d - (np.round(d @ inverse) * self.periodic) @ self.edges)[:, None] + shifts
            r2 = np.einsum("jsk,jsk->js", d, d)
            j, shift = np.nonzero((r2 > 0) & (r2 < (1.001 * self.shape.cutoff) ** 2))
            yield np.full(len(j), i), j, d[j, shift]

    def sum_pairs(self):
        """Columns are the force, then half of the energy and of the virial."""
        self.i, j, d = map(np.concatenate, zip(*self.pairs(), strict=True))
        types, r = (self.type[self.i], self.type[j]), np.linalg.norm(d, axis=1)
        epsilon, six = self.epsilon[types], (self.sigma[types] / r) ** 6
        coulomb = self.charge[self.i] * self.charge[j] / r
        force = ((24 * epsilon * six * (2 * six - 1) + coulomb) / r**2)[:, None] * d
        virial = force[:, [0, 1, 2, 0, 0, 1]] * d[:, [0, 1, 2, 1, 2, 2]]
        self.terms = np.column_stack([force, 2 * epsilon * six * (six - 1) + coulomb / 2, virial / 2])
        self.sizes = (24 * epsilon * six * (2 * six + 1) + abs(coulomb))[:, None] * np.column_stack(
            [1 / r] * 3 + [r**0 / 2] * 7
        )
        self.beyond = r / self.cutoff[types] - 1

    def by_atom(self, values):
        return np.column_stack([np.bincount(self.i, column, len(self.checked)) for column in values.T])

    def expected(self, precision):
        """The sums of each checked atom, and how far they may be off."""
        inside, doubtful = self.beyond[:, None] < 0, abs(self.beyond[:, None]) < AT_CUTOFF[precision]
        tolerance = TOLERANCE[precision] + 1e-14 * abs(self.shape.origin)  # the last digit of a position
        return self.by_atom(self.terms * inside), self.by_atom(self.sizes * (tolerance * inside + doubtful))

    def data_file(self):
        lines = ["", f"{len(self.x)} atoms", f"{self.shape.types} atom types"]
        for k, axis in enumerate("xyz"):
            lines.append(f"{self.corner[k]:.17g} {self.corner[k] + self.edges[k, k]:.17g} {axis}lo {axis}hi")
        if any(self.shape.tilt):
            lines.append("{:.17g} {:.17g} {:.17g} xy xz yz".format(*self.edges[[1, 2, 2], [0, 0, 1]]))
        lines += ["", "Atoms", ""]
        rows = np.column_stack([self.charge, self.x]) if self.shape.charged else self.x
        lines += [f"{i + 1} {self.type[i] + 1} " + " ".join(f"{x:.17g}" for x in row) for i, row in enumerate(rows)]
        return "\n".join(lines) + "\n"

    def script(self, name):
        style = "lj/cut/coul/cut" if self.shape.charged else "lj/cut"
        return f"""
            clear
            dimension {self.shape.dimension}
            boundary {self.shape.boundary}
            atom_style {"charge" if self.shape.charged else "atomic"}
            read_data {name}.data
            mass * 1
            {lennard_jones(self.epsilon, self.sigma, self.cutoff, style)}
            thermo_style custom step pe pxx pyy pzz pxy pxz pyz vol
            thermo_modify norm no format float %.17g
            dump forces all custom 1 {name}.dump fx fy fz
            dump_modify forces sort id format float %.17g
            run 0
        """


@functools.cache
def system(name):
    return System(SHAPES[name])


def vector_units():
    """The instruction sets of the CPU back end that this processor has."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {"portable": set(), "avx2": {"avx2", "fma"}, "avx512": {"avx512dq", "avx512vl"}}
    return [unit for unit in needs if needs[unit] <= flags] if DEVICE == "cpu" else [""]


@pytest.mark.parametrize("precision", ["double", "mixed"])
@pytest.mark.parametrize(("ranks", "unit"), [*((1, unit) for unit in vector_units()), (3, ""), (4, "")])
def test_all_pairs(mdrun, tmp_path, monkeypatch, ranks, unit, precision):
    monkeypatch.setenv("MDRUN_VECTORS", unit)
    for name in SHAPES:
        (tmp_path / f"{name}.data").write_text(system(name).data_file())
    run = mdrun("".join(system(name).script(name) for name in SHAPES), ranks=ranks, precision=precision)
    for name, (_, row) in zip(SHAPES, run.tables, strict=True):
        sums, slack = system(name).expected(precision)
        forces = np.loadtxt(tmp_path / f"{name}.dump", skiprows=9)
        assert len(forces) == len(system(name).x), name
        assert np.all(abs(forces[: len(sums)] - sums[:, :3]) <= slack[:, :3]), name
        if len(forces) == len(sums):
            totals = np.array([row[1], *(pressure * row[-1] for pressure in row[2:-1])])
            assert np.all(abs(totals - sums[:, 3:].sum(0)) <= slack[:, 3:].sum(0)), name


@pytest.mark.skipif(DEVICE != "cpu", reason="only the CPU has the flat list")
@pytest.mark.parametrize("name", [*FEW_NEIGHBORS, "many_types", "slab"])
def test_few_neighbors_take_the_flat_list(mdrun, tmp_path, name):
    (tmp_path / f"{name}.data").write_text(system(name).data_file())
    assert ("Lists: flat" in mdrun(system(name).script(name) + "run 1").out) == (name in FEW_NEIGHBORS)


@pytest.mark.parametrize("precision", ["double", "mixed"])
@pytest.mark.parametrize("unit", vector_units())
@pytest.mark.parametrize("kinds", [1, 3, 19])
@pytest.mark.parametrize("style", ["lj/cut", "lj/cut/coul/cut"])
def test_lists_end_exactly_at_the_radius(mdrun, tmp_path, monkeypatch, style, kinds, unit, precision):
    """Lone pairs start a hair inside or outside the list radius and close in. Only the listed ones feel a force.

    On the CPU the first style takes the flat list, and the second takes tiles."""
    monkeypatch.setenv("MDRUN_VECTORS", unit)
    rng = np.random.default_rng(1)
    centres = 8.0 * np.indices((5, 5, 5)).reshape(3, -1).T + rng.uniform(0, 0.5, (125, 3))
    directions = rng.normal(size=centres.shape)
    directions /= np.linalg.norm(directions, axis=1)[:, None]
    types, listed = rng.integers(kinds, size=(len(centres), 2)), rng.random(len(centres)) < 0.5
    cutoffs = by_types(rng, kinds, 1.5, 2.5)
    distances = (cutoffs[types[:, 0], types[:, 1]] + SKIN) * np.where(listed, 1 - 1e-11, 1 + 1e-11)
    atoms, velocities = [], []
    for centre, direction, pair, distance in zip(centres, directions, types, distances, strict=True):
        for side, kind in zip((-0.5, 0.5), pair, strict=True):
            number = len(atoms) + 1
            atoms.append(
                "{} {} 0 {:.17g} {:.17g} {:.17g}".format(number, kind + 1, *(centre + side * distance * direction))
            )
            velocities.append("{} {} {} {}".format(number, *(-side * direction)))
    header = ["", f"{len(atoms)} atoms", f"{kinds} atom types", *(f"0 40 {axis}lo {axis}hi" for axis in "xyz")]
    (tmp_path / "pairs.data").write_text("\n".join([*header, "\nAtoms\n", *atoms, "\nVelocities\n", *velocities, ""]))
    mdrun(
        f"""
        atom_style charge
        read_data pairs.data
        mass * 1
        {lennard_jones(1, 1, cutoffs, style)}
        neighbor {SKIN} bin
        neigh_modify every 100 check no
        fix move all nve
        timestep 0.25
        dump forces all custom 2 forces.dump fx fy fz
        dump_modify forces sort id delay 2
        run 2
        """,
        precision=precision,
    )
    forces = np.loadtxt(tmp_path / "forces.dump", skiprows=9)
    assert list(forces.any(axis=1)) == list(np.repeat(listed, 2))


@pytest.mark.parametrize("unit", [1, 1e-10])
@pytest.mark.parametrize("types", [2, 8, 19])
@pytest.mark.parametrize("cutoff", [1.1, 2.5])
def test_a_mixture_lists_each_pair_within_its_radius(mdrun, tmp_path, cutoff, types, unit):
    mixture = System(Shape((13, 12, 11), cutoff, types=types))
    mixture.x, mixture.edges = unit * mixture.x, unit * mixture.edges
    (tmp_path / "mixture.data").write_text(mixture.data_file())
    run = mdrun(
        f"""
        read_data mixture.data
        mass * 1
        {lennard_jones(1, unit * mixture.sigma, unit * mixture.cutoff)}
        neighbor {unit * SKIN} bin
        run 0
        neigh_modify exclude type 2 2
        run 0
        """
    )
    d, lengths = mixture.x[:, None] - mixture.x, np.diag(mixture.edges)
    distances = np.linalg.norm(d - np.round(d / lengths) * lengths, axis=2)
    listed = (distances > 0) & (distances <= unit * (mixture.cutoff[mixture.type[:, None], mixture.type] + SKIN))
    excluded = np.outer(mixture.type == 1, mixture.type == 1)
    counts = [int(count) for count in re.findall(r"Total # of neighbors = (\d+)", run.out)]
    assert counts == [listed.sum(), (listed & ~excluded).sum()]


@pytest.mark.parametrize("lists", ["once yes", "every 2000 check no", "delay 2000"])
def test_a_crystal_keeps_its_energy_far_from_where_it_was_listed(mdrun, lists):
    run = mdrun(
        f"""
        lattice sc 1
        region box block 0 8 0 8 0 8
        create_box 1 box
        create_atoms 1 box
        mass 1 1e12
        velocity all set 40 0 0 units box
        pair_style soft 1.2
        pair_coeff * * 1
        neigh_modify {lists}
        fix move all nve
        thermo_style custom step pe
        thermo 10
        run 1000
        """,
        precision="mixed",
    )
    assert run.column("PotEng") == pytest.approx([3 * (1 + np.cos(np.pi / 1.2))] * 101, rel=1e-4)


@pytest.mark.parametrize("precision", ["double", "mixed"])
def test_lists_and_tiles_grow_as_a_crystal_implodes(mdrun, precision):
    """Its forces are too weak to bend a path, so each atom flies straight to a fraction of its first position."""
    run = mdrun(
        """
        lattice sc 1 origin 0.5 0.5 0.5
        region box block -8 8 -8 8 -8 8
        create_box 1 box
        create_atoms 1 box
        mass 1 1e12
        variable u atom -x
        variable v atom -y
        variable w atom -z
        velocity all set v_u v_v v_w units box
        pair_style soft 1.1
        pair_coeff * * 1
        fix move all nve
        thermo_style custom step pe
        thermo_modify norm no format float %.17g
        thermo 50
        run 150
        """,
        precision=precision,
    )
    offsets = np.indices((31, 31, 31)).reshape(3, -1).T - 15
    pairs, distances = np.prod(16 - abs(offsets), axis=1) / 2, np.linalg.norm(offsets, axis=1)
    assert run.column("Step") == [0, 50, 100, 150]
    for step, energy in run.tables[0][2:]:
        r = distances * (1 - 0.005 * step)
        expected = np.sum(pairs * (1 + np.cos(np.pi * r / 1.1)) * ((r > 0) & (r < 1.1)))
        assert energy == pytest.approx(expected, rel={"double": 1e-9, "mixed": 1e-5}[precision])


@pytest.mark.skipif(DEVICE != "cpu", reason="only the CPU has vector units")
def test_unknown_vector_unit(mdrun, monkeypatch):
    monkeypatch.setenv("MDRUN_VECTORS", "mmx")
    mdrun("", error="MDRUN_VECTORS: 'mmx'")
