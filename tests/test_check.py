"""--check, and the same look-ahead before a real run."""

import os
import re
import threading

import pytest
from cases import CASES, rules, run_case
from harness import mdrun_command
from test_script import CRYSTAL

FOREVER = "run 2000000000\n"


def findings(run):
    return re.findall(r"^(\S+:\d+): .*\n    (.*)$", run.out, re.MULTILINE)


def test_lists_every_problem_with_its_line(mdrun, tmp_path):
    (tmp_path / "part.in").write_text("\nbond_style harmonic\n")
    script = """atom_style sphere
        read_data missing.data many
        group water residue 1
        include part.in
        pair_style eam
        pair_coeff * * Cu.eam
        variable i loop 5
        label again
        fix 1 water nve gently
        fix 2 water shake 0.0001 20 0 b 1
        run 1000000
        variable hot equal $(temp)
        if "${hot} > 2" then "compute 1 all cna/atom 1.4" else "kspace_style pppm 1e-4"
        velocity all scale ${hot}
        next i
        jump SELF again
        thermo_modify colour red
        timestep long
    """
    found = findings(mdrun(script, "--check", error="found 11 problems"))
    expected = [(1, "sphere"), (2, "many"), (3, "residue"), (2, "bond_style"), (5, "eam"), (9, "gently"),
                (10, "shake"), (13, "cna/atom"), (13, "kspace_style"), (17, "colour"), (18, "long")]  # fmt: skip
    for (place, message), (line, word) in zip(found, expected, strict=True):
        assert place == f"{'part' if word == 'bond_style' else 'test'}.in:{line}" and word in message


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (CRYSTAL.replace("mass 1 1", "") + "run 10", "mass"),
        (CRYSTAL + "thermo_style custom step c_none\nrun 10", "none"),
        (CRYSTAL + "run 10\nfix 2 nobody nve", "nobody"),
        ("print ${nothing}", "nothing"),
        ("jump SELF nowhere", "no label"),
    ],
)
def test_finds_mistakes(mdrun, script, message):
    ((_, said),) = findings(mdrun(script, "--check", error="found 1 problem"))
    assert message in said


@pytest.mark.parametrize("script", sorted(CASES.rglob("*.in")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_passes_what_runs_and_writes_nothing(script, tmp_path):
    run = run_case([*mdrun_command(), "--check"], script, tmp_path)
    assert run.status == 0 or (run.status == 1 and "error" in rules(script)), run.out + run.err
    assert {path.name for path in tmp_path.iterdir()} == {script.name, *(path.name for path in CASES.glob("data/*"))}


def test_needs_neither_the_atoms_nor_the_ranks_of_the_real_run(mdrun):
    huge = "processors 4 4 2" + CRYSTAL.replace("0 3", "0 160") + "replicate 4 4 4\n" + FOREVER
    assert "no problem" in mdrun(huge, "--check").out
    vast = "processors 2 * *" + CRYSTAL.replace("0 3", "0 5000") + "balance 1 x 0.4\nfix 2 nobody nve"
    assert "nobody" in findings(mdrun(vast, "--check", error="found 1 problem"))[0][1]


@pytest.mark.parametrize(
    "between",
    [
        "",
        "variable i loop 1000000\nlabel top\nrun 10\nnext i\njump SELF top\n",
        "label top\nrun 10\nif '$(temp) < 1' then 'jump SELF cold'\njump SELF top\nlabel cold\n",
        "if '$(pe) < 0' then 'timestep 0.001'\nwrite_restart state\nclear\nread_restart state\n",
        "variable n equal 2*3\nif '$n == 6' then 'jump SELF on'\nquit\nlabel on\n",
    ],
)
def test_a_real_run_looks_ahead(mdrun, between):
    script = CRYSTAL + FOREVER + between + "fix 2 all rigid single"
    run = mdrun(script, error="'rigid' is not supported")
    assert f"test.in:{len(script.splitlines())}: fix 2" in run.err and not run.tables


def test_all_ranks_stop_for_it(mdrun):
    mdrun(CRYSTAL + FOREVER + "angle_style harmonic", ranks=3, error="angle_style")


@pytest.mark.parametrize(
    ("rest", "warns"),
    [
        ("variable bonds index no\nif '${bonds} == yes' then 'bond_style fene'", False),
        ("jump SELF end\nbond_style fene\nlabel end", False),
        ("quit\nbond_style fene", False),
        ("if '$(step) != 10' then 'bond_style fene'", True),
        ("variable t equal $(temp)\nvariable u equal 2*v_t\nif '$u < 1.99' then quit\nbond_style fene", True),
        ("if '$(count(all)) == 108' then 'jump SELF end'\nbond_style fene\nlabel end", True),
        ("variable k equal 0\nif '$(pe) > 0' then 'variable k equal 1'\nif '$k == 1' then 'bond_style fene'", True),
        ("variable i loop 30000\nlabel top\nif '$i == 9000' then quit\nnext i\njump SELF top\nbond_style fene", True),
        ("print 'variable k equal 1' file made.in\ninclude made.in\nif '$k != 1' then 'bond_style fene'", True),
    ],
)
def test_what_is_never_reached_is_not_refused(mdrun, rest, warns):
    run = mdrun(CRYSTAL + "run 10\n" + rest)
    assert run.column("Step") == [0, 10]
    assert ("WARNING: The script will fail if" in run.out) == warns


def test_a_file_that_the_script_replaces_is_not_read_early(mdrun, tmp_path):
    (tmp_path / "made.in").write_text("bond_style fene")
    assert mdrun("print 'variable k equal 1' file made.in\ninclude made.in\nprint 'RESULT $k'").results == [[1]]


def test_a_pipe_is_left_for_the_real_run(mdrun, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=['print "RESULT 1"'], daemon=True).start()
    assert mdrun("include pipe").results == [[1]]


def test_the_pass_survives_a_formula_that_fails_after_planning_work(mdrun):
    system = "lattice sc 1\nregion b block 0 2 0 2 0 2\ncreate_box 1 b\ncreate_atoms 1 box\nmass 1 1\n"
    deep = "vx+(vy*(" * 8 + "1" + "))" * 8
    mdrun(f'{system}print "$({deep})"\nrun 0', error="a value for each atom")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("dump d all xyz 30.out\ndump_modify d maxfiles 2", "the interval"),
        ("dump d all custom 5\ndump_modify d sort id\nrun 0", "the file"),
        ("lattice fcc 0.8x\ncreate_atoms 1 box", "the scale"),
    ],
)
def test_a_failed_command_leaves_the_pass_nothing_half_made(mdrun, mistake, message):
    mdrun(f"{CRYSTAL}\n{mistake}\n", error=message)
