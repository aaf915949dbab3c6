"""Neither fusion, nor output, nor running again changes a bit of the trajectory."""

import pytest

MELT = """
lattice fcc 0.8442
region box block 0 7 0 6 0 {length}
create_box 2 box
create_atoms 1 box
set type 1 type/fraction 2 0.2 77
mass 1 1.0
mass 2 {mass}
velocity all create 2.0 4711 loop geom
pair_style lj/cut 2.5
pair_coeff * * 1.0 1.0
pair_coeff 2 2 {epsilon} 1.0
neigh_modify {rule}
fix move all nve
{extra}
run 130
write_dump all custom state.txt id x y z vx vy vz fx fy fz modify sort id format float %.17g
"""

VARIANTS = ["", "thermo 1", "thermo 7", "fix idle all addforce 0 0 0"]


@pytest.mark.parametrize(
    ("precision", "ranks", "rule", "mass", "epsilon", "length"),
    [
        ("mixed", 1, "every 20 check no", 1, 1, 8),
        ("mixed", 1, "every 1 check yes", 3, 0.5, 8),
        ("double", 1, "every 2 delay 4 check yes", 1, 1, 8),
        # Too many atoms for the persistent kernel: a GPU's force kernel runs many steps in a launch, and then only one.
        pytest.param("mixed", 1, "every 1 check yes", 3, 0.5, 480, marks=pytest.mark.gpu),
        pytest.param("double", 1, "every 7 check no", 1, 1, 400, marks=pytest.mark.gpu),
        pytest.param("mixed", 1, "every 1 check yes", 1, 1, 2400, marks=pytest.mark.gpu),
        ("mixed", 2, "every 1 check yes", 1, 1, 8),
    ],
)
def test_the_same_bits(mdrun, precision, ranks, rule, mass, epsilon, length):
    def final_state(extra):
        script = MELT.format(rule=rule, extra=extra, mass=mass, epsilon=epsilon, length=length)
        return (mdrun(script, precision=precision, ranks=ranks).folder / "state.txt").read_text()

    first = final_state("")
    assert len(first.splitlines()) > 7 * 6 * length * 4
    assert [final_state(extra) == first for extra in VARIANTS] == [True] * len(VARIANTS)
