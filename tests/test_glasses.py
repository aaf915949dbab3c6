"""fix ave/dynamics and ave/sk against numpy on a trajectory, and what goes on through restarts."""

import itertools

import h5py
import numpy as np
import pytest
from test_h5md import text_frames

MIXTURE = """
lattice fcc 0.9
region box prism -1 2 0 3 0 4 0.6 -0.3 0.4
create_box 3 box
create_atoms 1 box
set atom 1*40 type 2
set atom 41*60 type 3
group most id 5:144
mass * 1
mass 2 2
pair_style lj/cut 2.0
pair_coeff * * 1 1
velocity all create 3.0 87287
velocity all set 3 0 1 sum yes units box
"""
DISK = """
dimension 2
lattice hex 0.8
region box block 0 8 0 5 -0.5 0.5
create_box 1 box
create_atoms 1 box
mass 1 1
pair_style lj/cut 2.0
pair_coeff * * 1 1
velocity all create 2.0 4711
fix move all nve
"""
FILM = "dump film {} custom {} a.dump type mass xu yu zu\ndump_modify film sort id format float %.17g\n"
EXACT = 'format " %.15g"'


def last_table(path):
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    start = max(k for k, line in enumerate(lines) if len(line.split()) == 2)
    return np.loadtxt(lines[start + 1 :], ndmin=2)


def displacements(positions, lag, every, factor):
    """origins x atoms x 3. The origins are `every` times a power of `factor` apart, and no closer than the lag."""
    spacing = next(every * factor**n for n in itertools.count() if every * factor**n >= lag)
    return (positions[lag:] - positions[:-lag])[::spacing]


def moments(moves, wavenumbers, dimension=3):
    """F_s by its definition: the mean of cos(k.r) over the directions of k, as a quadrature."""
    r2 = (moves**2).sum(-1).ravel()
    cosines, weights = np.polynomial.legendre.leggauss(64)
    if dimension == 2:
        cosines, weights = np.cos(np.pi * (np.arange(64) + 0.5) / 64), np.ones(64)
    fs = [np.average(np.cos(k * np.outer(r2**0.5, cosines)).mean(0), weights=weights) for k in wavenumbers]
    return [r2.mean(), dimension / (dimension + 2) * (r2**2).mean() / r2.mean() ** 2 - 1, *fs]


@pytest.mark.parametrize(("ranks", "precision", "com"), [(1, "mixed", "no"), (3, "double", "yes")])
def test_dynamics(mdrun, tmp_path, ranks, precision, com):
    script = f"""{MIXTURE}fix move all nvt temp 2 2 0.5\nrun 7\n{FILM.format("most", 1)}
        fix d most ave/dynamics 8 8 k 7 2.5 types 3 1*2 ncount 3 com {com} file d.txt {EXACT}
        run 90\nrun 0\nrun 135 pre no\nprint "RESULT $(f_d[2][7]:%.15g)" """
    run = mdrun(script, ranks=ranks, precision=precision)
    frames = text_frames(tmp_path / "a.dump")
    types, masses, positions = frames[0, :, 0], frames[0, :, 1], frames[:, :, 2:]
    if com == "yes":
        positions = positions - np.average(positions, 1, masses)[:, None]
    expected = []
    for lag in 1, 2, 3, 5, 7, 10, 15, 22, 32, 46, 68, 100, 150, 220:
        moves = displacements(positions, lag, 8, 3)
        each = [moments(moves[:, chosen], [7, 2.5]) for chosen in (types == 3, types < 3)]
        expected.append([0.005 * lag, len(moves), *each[0], *each[1]])
    assert last_table(tmp_path / "d.txt") == pytest.approx(np.array(expected), rel=1e-9, abs=1e-11)
    assert run.results == [[pytest.approx(expected[1][6], rel=1e-9)]]
    assert "# Time Origins MSD_3 Alpha2_3 Fs_3_k7 Fs_3_k2.5 MSD_1*2 " in (tmp_path / "d.txt").read_text()


def test_dynamics_in_two_dimensions_from_a_later_start(mdrun, tmp_path):
    mdrun(f"{DISK}{FILM.format('all', 1)}fix d all ave/dynamics 1 110 k 6 nlag 1 start 10 file d.txt {EXACT}\nrun 110")
    positions = text_frames(tmp_path / "a.dump")[10:, :, 2:]
    expected = [moments(displacements(positions, lag, 1, 4), [6], 2) for lag in (1, 10, 100)]
    assert last_table(tmp_path / "d.txt")[:, 2:] == pytest.approx(np.array(expected), rel=1e-9)


def test_an_atom_counts_from_the_first_origin_after_it_was_made(mdrun, tmp_path):
    mdrun(f"""region box block 0 9 0 9 0 9\ncreate_box 2 box\nmass * 1\ncreate_atoms 1 single 0 0 0\nfix move all nve
        set type 1 vx 1\nfix d all ave/dynamics 4 20 types 1 2 nlag 2 file d.txt {EXACT}\nrun 6
        create_atoms 2 single 4 4 4\nset type 2 vy 3\nfix rain all deposit 3 2 3 71 region box vz 3 3\nrun 14""")
    time, _, first, _, second, _ = last_table(tmp_path / "d.txt").T
    assert first == pytest.approx(time**2) and second == pytest.approx([*(3 * time[:2]) ** 2, 0])


def test_memory_grows_with_the_logarithm_of_the_length(mdrun, tmp_path):
    mdrun(f"{DISK}fix d all ave/dynamics 1 1 ncount 10\nrun 99\nwrite_restart a\nrun 900\nwrite_restart b")
    for name, levels in ("a", 3), ("b", 4):
        with h5py.File(tmp_path / name) as file:
            names = []
            file.visit(names.append)
        assert sum("f_d.origin" in name for name in names) == levels


def structure_factors(frames, edges, bins, kmax, sets):
    """From all wave vectors, each with or without its opposite."""
    multiples = np.array(list(itertools.product(range(-9, 10), repeat=len(edges))))
    waves = 2 * np.pi * multiples[len(multiples) // 2 + 1 :] @ np.linalg.inv(edges).T
    waves = waves[np.linalg.norm(waves, axis=1) < kmax]
    k = np.linalg.norm(waves, axis=1)
    phases = np.exp(1j * frames[:, :, 2 : 2 + len(edges)] @ waves.T)
    whole, *parts = (phases[:, chosen].sum(1) for chosen in [slice(None), *sets])
    pairs = [(whole, whole), *itertools.combinations_with_replacement(parts, 2)]
    products = np.array([(a * b.conj()).real.mean(0) / frames.shape[1] for a, b in pairs])
    members = [np.floor(k * bins / kmax) == n for n in range(bins)]
    return np.array([[k[m].mean(), m.sum() * len(frames), *products[:, m].mean(1)] for m in members if m.any()])


@pytest.mark.parametrize("ranks", [1, 3])
def test_structure_factor(mdrun, tmp_path, ranks):
    mdrun(
        f"""{MIXTURE}fix move all nve\n{FILM.format("most", 20)}
        fix all most ave/sk 20 60 16 8 types 1 3 nvec 999 file all.txt {EXACT}
        fix last most ave/sk 20 60 16 8 nvec 999 ave one file last.txt {EXACT}
        fix few most ave/sk 20 60 16 8 nvec 5 file few.txt\nrun 120""",
        ranks=ranks,
    )
    frames = text_frames(tmp_path / "a.dump")
    edges = (4 / 0.9) ** (1 / 3) * np.array([[3, 0, 0], [0.6, 3, 0], [-0.3, 0.4, 4]])
    expected = structure_factors(frames, edges, 16, 8, [frames[0, :, 0] == 1, frames[0, :, 0] == 3])
    assert last_table(tmp_path / "all.txt") == pytest.approx(expected, rel=1e-5, abs=1e-6)
    last = structure_factors(frames[4:], edges, 16, 8, [])
    assert last_table(tmp_path / "last.txt") == pytest.approx(last, rel=1e-5, abs=1e-6)
    assert last_table(tmp_path / "few.txt")[:, 1].tolist() == np.minimum(expected[:, 1], 5 * 7).tolist()


def test_structure_factor_in_two_dimensions_from_a_rerun(mdrun, tmp_path):
    mdrun(f"""{DISK}{FILM.format("all", 10)}dump again all custom 10 b.dump id x y\ndump_modify again format float %.17g
        run 30\nundump film\nundump again\nfix s all ave/sk 10 30 9 4.5 nvec 999 file s.txt {EXACT}
        rerun b.dump dump x y""")
    edges = (2 / 0.8 / 3**0.5) ** 0.5 * np.diag([8, 5 * 3**0.5])
    expected = structure_factors(text_frames(tmp_path / "a.dump"), edges, 9, 4.5, [])
    assert last_table(tmp_path / "s.txt") == pytest.approx(expected, rel=1e-5, abs=1e-6)


AVERAGES = f"""fix move all nve
fix d all ave/dynamics 4 100 k 7 types 1 2 com yes file d.txt {EXACT}
fix s all ave/sk 10 100 8 8 types 1 2 file s.txt {EXACT}
fix c all ave/correlate/long 1 100 c_thermo_temp nlen 4 file c.txt {EXACT} overwrite
"""


@pytest.mark.parametrize("ranks", [1, 2])
def test_averages_continue_through_a_restart(mdrun, tmp_path, ranks):
    def tables():
        return last_table(tmp_path / "d.txt"), last_table(tmp_path / "s.txt"), np.loadtxt(tmp_path / "c.txt")

    mdrun(f"{MIXTURE}{AVERAGES}restart 30 saved\nrun 100", ranks=ranks)
    whole = tables()
    mdrun(f"read_restart saved.30\n{AVERAGES}run 100 upto", ranks=3 - ranks)
    for got, expected in zip(tables(), whole, strict=True):
        assert got == pytest.approx(expected, rel=1e-5, abs=1e-6)
    run = mdrun(f"read_restart saved.30\n{AVERAGES.replace('k 7', 'k 6')}run 100 upto")
    assert "Fix d has other settings than in the restart file" in run.out
    assert last_table(tmp_path / "d.txt")[-1, :2].tolist() == [pytest.approx(68 * 0.005), 1]


def test_a_thermostat_by_chunks_is_one_by_the_same_bins(mdrun):
    """LAMMPS gives this temperature no degrees of freedom, so that its thermostats do nothing with it."""
    script = MIXTURE + "compute c all chunk/atom bin/1d z lower 0.25 units reduced\ncompute t all {}\n"
    script += "fix move all nvt temp 1 1 0.1\nfix_modify move temp t\nthermo_style custom step c_t pe ecouple\nrun 50"
    by_chunks, by_bins = (
        mdrun(script.format(style)).tables[0][-1]
        for style in ("temp/chunk c com yes cdof -3", "temp/profile 1 1 1 z 4")
    )
    assert by_chunks == pytest.approx(by_bins, rel=1e-7) and by_chunks[3] > 0.1


def test_hexatic_order_of_all_neighbours_within_a_cutoff(mdrun):
    script = DISK + "compute q all hexorder/atom nnn NULL cutoff 1.5\ncompute a all reduce min c_q[*]\n"
    assert mdrun(script + "thermo_style custom step c_a[*]\nrun 0").tables[0][1] == pytest.approx([0, 1, 0])


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("fix d all ave/dynamics 10 15", "multiple of Nevery"),
        ("fix d all ave/dynamics 10 10 types 1*2 2", "type 2 is named twice"),
        ("fix d all ave/dynamics 1 1\nwrite_dump all atom a\nrerun a dump x y z", "does not work in a rerun"),
        ("fix s all ave/sk 1 1 10 0.5\nrun 0", "no wave vector below kmax"),
        ("fix s all ave/sk 1 1 1000 9 nvec 2000", "limit is 1048576 wave vectors"),
        ("fix c all ave/correlate/long 1 1 c_thermo_temp nlen 5", "multiple of ncount"),
        ("compute p all stress/mop/profile z lower 1 total\nrun 0", "rectangular box"),
    ],
)
def test_refusals(mdrun, script, message):
    mdrun(MIXTURE + script, error=message)
