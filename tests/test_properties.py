"""fix property/atom, store/state and wall/region: what the cases, which compare with LAMMPS, cannot show."""

import numpy as np
import pytest
from test_h5md import liquid, text_frames

OWN = "fix own all property/atom i_a d2_b 2\n"
BOX = "boundary f f f\nregion box block -5 5 -5 5 -5 5\ncreate_box 1 box\n"
DATA = """title\n2 atoms\n1 atom types\n3 colours\n0 5 xlo xhi\n\nAtoms\n\n1 1 1 0 0\n2 1 2 0 0
\nown # i_a d_b\n\n2 -7 0.5 1.5\r\n1\t3 2.5 3.5\n"""


def test_sections_of_added_files(mdrun, tmp_path):
    (tmp_path / "a.data").write_text(DATA)
    script = "read_data a.data fix own colours NULL\nread_data a.data add append fix own colours own\n"
    run = mdrun(OWN + script + 'print "RESULT $(i_a[2]) $(i_a[3]) $(d2_b[1][2]) $(d2_b[4][1])"', ranks=2)
    assert run.results == [[-7, 3, 3.5, 0.5]]


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("-7", "-7.5", "line 14: .*i_a.*-7.5"),
        (" 1.5", "", "line 14: .*needs an atom ID and 3 more"),
        ("2 -7", "9 -7", "line 14: .*no ID 9"),
        ("own #", "Own #", "section 'Own' is not supported.*keyword fix"),
    ],
)
def test_damaged_sections(mdrun, tmp_path, old, new, error):
    (tmp_path / "a.data").write_text(DATA.replace(old, new))
    mdrun(OWN + "read_data a.data fix own colours NULL", error=error)


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        ("fix 2 all property/atom d_a", "have i_a already"),
        ("set atom 1 i_a 0.5", "not an integer"),
        ("set atom 1 d2_b[3] 1", "out of range"),
        ("set atom 1 d2_b 1", "needs one index"),
        ("compute 1 all property/atom i_a\ndump 1 all custom 1 a c_1\nunfix own", "no fix property/atom defines i_a"),
        ("fix 2 all property/atom rmass\nset atom 2*4 mass 1", "[Aa]tom 1.*has no mass"),
        ("clear\nfix 2 all property/atom q\natom_style charge", "adds already"),
        ("region r sphere 0 0 0 0.5\nfix 2 all wall/region r lj93 1 1 1", "on or behind the surface"),
    ],
)
def test_errors(mdrun, lines, error):
    mdrun(liquid(1) + OWN + lines + "\nrun 0", error=error)


def test_stored_values_outlast_a_restart(mdrun):
    """LAMMPS would store the variable anew."""
    store = "variable s atom vx*i_a\nfix s all store/state 0 v_s x\ncompute s all reduce sumsq f_s[*]\n"
    store += "thermo_style custom step c_s[*]\nrun 5\n"
    first = mdrun(liquid() + OWN + "set type 1 i_a 2\n" + store + "write_restart a").tables[0][1]
    second = mdrun(OWN + "read_restart a\nfix move all nve\n" + store, ranks=2)
    assert first[1] > 0 and second.tables[0][2][1:] == pytest.approx(first[1:]) and "not used" not in second.out


def test_inserted_atoms_start_with_zeros_and_the_mass_of_their_type(mdrun):
    script = (
        f"{BOX}mass 1 3\n{OWN}fix m all property/atom rmass\ncreate_atoms 1 single 4 4 4\nset atom 1 i_a 7 mass 2\n"
    )
    script += "fix s all store/state 0 x\nregion r sphere 0 0 0 1\nfix d all deposit 1 1 1 5 region r\nrun 2\n"
    assert mdrun(script + 'print "RESULT $(i_a[1]) $(i_a[2]) $(F_s[2]) $(mass[2])"').results == [[7, 0, 0, 3]]


def wall_forces(mdrun, tmp_path, regions):
    """On random points in the region r, of a wall whose force is 2 (1 - distance)."""
    script = f"{BOX}mass 1 1\nvariable d equal 0.5\n{regions}\ncreate_atoms 1 random 300 7 r\n"
    script += "fix 1 all wall/region r harmonic 1 0 1\nrun 0\n"
    mdrun(script + "write_dump all custom a.dump x y z fx fy fz modify format float %.17g")
    rows = text_frames(tmp_path / "a.dump")[0]
    return rows[:, :3], rows[:, 3:]


@pytest.mark.parametrize("side", ["in", "out"])
def test_an_ellipsoid_pushes_from_its_nearest_point(mdrun, tmp_path, side):
    axes = np.array([4, 1.6, 3])
    x, f = wall_forces(mdrun, tmp_path, f"region r ellipsoid 0 0 0 4 1.6 3 side {side}")
    size = np.linalg.norm(f, axis=1)
    mesh = np.random.default_rng(1).normal(size=(20000, 3))
    mesh *= axes / np.linalg.norm(mesh, axis=1)[:, None]
    nearest = np.sqrt(((x**2).sum(1)[:, None] - 2 * x @ mesh.T + (mesh**2).sum(1)).min(1))
    assert (1 - size / 2 <= nearest + 1e-9).all() and (size > 0).sum() > 40
    x, along, distance = x[size > 0], f[size > 0] / size[size > 0, None], 1 - size[size > 0, None] / 2
    contact = x - along * distance
    np.testing.assert_allclose(((contact / axes) ** 2).sum(1), 1, atol=1e-9)
    np.testing.assert_allclose(np.cross(contact / axes**2, along), 0, atol=1e-9)


def test_the_outside_of_a_union_that_moves(mdrun, tmp_path):
    regions = "region a sphere 2 0 0 2 move v_d NULL NULL\nregion b plane -2 0 0 -1 0 0\nregion r union 2 a b side out"
    x, f = wall_forces(mdrun, tmp_path, regions)
    radial = x - [2.5, 0, 0]
    r = np.linalg.norm(radial, axis=1)[:, None]
    expected = 2 * np.maximum(3 - r, 0) * radial / r + 2 * np.maximum(-1 - x[:, :1], 0) * [1, 0, 0]
    np.testing.assert_allclose(f, expected, atol=1e-12)


def test_a_colloid_feels_what_it_does_from_a_flat_wall(mdrun):
    """The numbers are those of LAMMPS's fix wall/colloid zlo EDGE 9 0.7 1.8."""
    script = f"atom_style sphere\n{BOX}create_atoms 1 single 0 0 0\nset atom 1 diameter 0.5\n"
    script += "fix w all wall/region box colloid 9 0.7 1.8\n"
    script += "".join(f'set atom 1 z {z}\nrun 0\nprint "RESULT $(f_w) $(f_w[3])"\n' for z in (-4.4, -4))
    expected = [[0.0751986661482135, -4.17326086476409], [-0.0274117730264921, 0.0978496827757912]]
    np.testing.assert_allclose(mdrun(script).results, expected, rtol=1e-11)
