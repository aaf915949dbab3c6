"""Minimisation, beyond what the recorded cases show."""

import re

import h5py
import pytest
from harness import words

POTENTIAL = "mass 1 1.0\npair_style lj/smooth/linear 2.5\npair_coeff * * 1.0 1.0\n"
CRYSTAL = f"""
lattice fcc 1.0
region box prism 0 3 0 3 0 3 0 0 0
create_box 1 box
create_atoms 1 box
{POTENTIAL}
displace_atoms all random 0.05 0.05 0.05 12
"""


def test_the_summary_is_that_of_lammps(mdrun):
    """The numbers are what LAMMPS 22 Jul 2025 prints for this script."""
    expected = """Minimization stats:
      Stopping criterion = energy tolerance
      Energy initial, next-to-last, final =
         -5.68947810757857  -6.57124319511033  -6.57188288288742
      Force two-norm initial, final = 354.37543 1.8591078
      Force max component initial, final = 68.295793 0.28780461
      Final line search alpha, max atom move = 0.094423607 0.02717555
      Iterations, force evaluations = 7 14"""
    out = mdrun(f"{CRYSTAL}minimize 1e-4 0 100 1000").out
    got = out[out.index("Minimization stats:") :].split()[: len(expected.split())]
    assert words(" ".join(got)) == [pytest.approx(x, rel=1e-6) if isinstance(x, float) else x for x in words(expected)]


@pytest.mark.parametrize("ranks", [1, 4])
def test_every_method_recovers_from_overlapping_atoms(mdrun, ranks):
    methods = ["cg", "sd", "quickmin", "fire"]
    methods += [f"fire\nmin_modify integrator {name}" for name in ["verlet", "leapfrog", "eulerexplicit"]]
    start = f"clear\nregion box block 0 6 0 6 0 6\ncreate_box 1 box\ncreate_atoms 1 random 190 4711 NULL\n{POTENTIAL}"
    methods = methods[: 8 // ranks]
    script = "".join(f"{start}min_style {method}\nminimize 1e-3 0 1000 10000\n" for method in methods)
    tables = mdrun(script, ranks=ranks, precision="mixed").tables
    assert len(tables) == len(methods)
    for header, first, last in tables:
        energy = header.index("E_pair")
        assert first[energy] > 1e5 and last[energy] < -4


def test_mixed_precision_converges_as_double_does_and_then_returns(mdrun):
    report = 'print "RESULT $(fnorm) $(pe)"\n'
    run = mdrun(f"{CRYSTAL}minimize 0 1e-10 1000 10000\n{report}fix move all nve\nrun 2", precision="mixed")
    assert run.results[0][0] < 1e-10
    assert re.findall(r"in (\w+) precision", run.out) == ["double", "mixed"]
    assert run.column("E_pair")[0] == pytest.approx(run.results[0][1], rel=1e-5)


def test_the_box_reaches_a_stress_that_is_not_hydrostatic(mdrun):
    relax = "fix relax all box/relax x 1 y 2 z 3 xy 0.2 xz -0.1 yz 0.3 vmax 0.01 nreset 5\n"
    report = 'print "RESULT $(pxx) $(pyy) $(pzz) $(pxy) $(pxz) $(pyz)"'
    minimize = "minimize 0 1e-7 200 10000\n"
    run = mdrun(f"{CRYSTAL}{relax}{minimize * 8}{report}")
    assert run.results[0] == pytest.approx([1, 2, 3, 0.2, -0.1, 0.3], abs=0.01)


def test_restart_files_are_written_on_the_way_and_at_the_end(mdrun, tmp_path):
    last = int(mdrun(f"{CRYSTAL}restart 4 state\nminimize 1e-9 0 100 1000").column("Step")[-1])
    assert sorted(h5py.File(path)["step"][0] for path in tmp_path.glob("state.*")) == [*range(4, last, 4), last]


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ("min_style hftn", "'hftn' is not supported"),
        ("min_style fire\nfix relax all box/relax iso 0", "box/relax needs min_style cg or sd"),
        ("fix relax all box/relax x 1 y 2 couple xy", "coupled need the same pressure"),
        ("create_atoms 1 single 1 1 1\ncreate_atoms 1 single 1 1 1", "not finite.*overlap"),
    ],
)
def test_errors(mdrun, commands, message):
    mdrun(f"{CRYSTAL}{commands}\nminimize 0 0 5 50", error=message)
