"""Chunks and averages, where LAMMPS's recorded results cannot serve."""

import pytest
from test_variables import CRYSTAL

STEP = CRYSTAL + "variable s equal step\n"


def rows(path):
    return [line.split() for line in path.read_text().splitlines() if not line.startswith("#")]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("fix a all ave/time 3 1 10 v_s", "multiple of Nevery"),
        ("fix a all ave/time 5 3 10 v_s", "must not exceed Nfreq"),
        ("fix a all ave/time 1 1 1 temp", "'temp' is not supported"),
        ("fix a all ave/time 1 1 1 v_s mode vector", "v_s is not a global vector"),
        ("fix a all ave/time 1 1 1 c_thermo_pe[*]", "no values for a wildcard"),
        ("fix a all ave/time 1 1 1 v_s format %s", "one conversion"),
        ("fix a all ave/time 1 1 1 v_s file none/a.out", "Cannot open none/a.out"),
        ("fix a all ave/time 1 1 1 v_s\nvariable s delete", "no variable 's'"),
        ("variable v vector [1,2]\nfix a all ave/time 1 1 1 c_thermo_temp v_v mode vector", "length 2, where 6"),
        ("fix a all ave/correlate 1 12 10 v_s", "Nfreq must be at least"),
        ("fix a all ave/correlate 1 2000000000 10 v_s ave running", "beyond the limit"),
        ("fix a all ave/histo 1 1 1 0 1 5 vx", "mode vector"),
        ("fix a all ave/histo 1 1 1 1 0 5 v_s", "lo must be below hi"),
        ("fix a all ave/atom 1 1 1 c_thermo_temp", "is not per-atom"),
        ("fix a all ave/chunk 1 1 1 thermo_temp vx", "not a compute chunk/atom"),
        ("compute c all chunk/atom bin/1d x lower 1e-9\nfix a all ave/chunk 1 1 1 c vx", "more bins than the limit"),
        ("compute c all chunk/atom bin/2d x lower 1 x lower 1", "same axis twice"),
        ("compute c all chunk/atom molecule", "atom_style atomic has no molecule"),
        ("compute c all chunk/atom c_c\nfix a all ave/chunk 1 1 1 c vx", "c_c refers to itself"),
        ("compute c all chunk/atom type\ncompute p all property/chunk c coord1", "only 0 coordinates"),
        ("compute r all reduce sum vx vy replace 1 2", "needs a minimum or a maximum"),
    ],
)
def test_refusal(mdrun, script, message):
    mdrun(f"{STEP}{script}\nrun 1\n", error=message)


@pytest.mark.parametrize(("keywords", "density", "warnings"), [("", 1, 1), ("nchunk every", 0.5, 0)])
def test_a_density_in_an_earlier_box_gets_one_warning(mdrun, tmp_path, keywords, density, warnings):
    run = mdrun(f"""{CRYSTAL}compute c all chunk/atom type {keywords}
fix a all ave/chunk 1 1 1 c density/number file a.out
run 0
change_box all x scale 2 remap
run 2
""")
    table = rows(tmp_path / "a.out")
    assert float(table[-1][2]) / float(table[1][2]) == pytest.approx(density, rel=1e-5)
    assert run.log.count("those of an earlier box") == warnings


def test_yaml_file(mdrun, tmp_path):
    mdrun(STEP + "fix a all ave/time 1 2 5 v_s file a.yaml\nrun 10\n")
    body = (tmp_path / "a.yaml").read_text().splitlines()[2:]
    assert body == ["---", "keywords: ['Step', 'v_s', ]", "data:", "  - [5, 4.5, ]", "  - [10, 9.5, ]", "..."]


def test_a_reset_of_the_step_drops_the_unfinished_period(mdrun, tmp_path):
    mdrun(STEP + "fix a all ave/time 1 4 10 v_s file a.out\nrun 18\nreset_timestep 0\nrun 10\n")
    assert rows(tmp_path / "a.out") == [["10", "8.5"], ["10", "8.5"]]


# The numbers 1, 3, 5 and 7 have 64 atoms each. LAMMPS writes beyond its arrays when it both limits and compresses.
@pytest.mark.parametrize(
    ("keywords", "numbers", "counts"),
    [
        ("limit 4 max compress yes", [1, 3], [64, 64]),
        ("limit 4 max compress yes discard no", [1, 3], [64, 192]),
        ("compress yes limit 3 max", [1, 3, 5], [64, 64, 64]),
        ("compress yes limit 5 exact", [1, 3, 5, 7, 0], [64, 64, 64, 64, 0]),
    ],
)
def test_limit_and_compress_act_in_their_order(mdrun, tmp_path, keywords, numbers, counts):
    mdrun(f"""{CRYSTAL}variable n atom 1+2*(id%4)
compute c all chunk/atom v_n {keywords}
fix a all ave/chunk 1 1 1 c mass file a.out
run 0
""")
    assert [(int(row[1]), int(row[2])) for row in rows(tmp_path / "a.out")[1:]] == list(
        zip(numbers, counts, strict=True)
    )
