"""--check, and the same look-ahead before a real run."""

import os
import re
import threading

import pytest
import test_warnings
from cases import CASES, rules, run_case
from harness import mdrun_command
from test_script import CRYSTAL

FOREVER = "run 2000000000\n"


def findings(run):
    return re.findall(r"^(\S+:\d+): .*\n    (.*)$", run.out, re.MULTILINE)


def test_lists_every_problem_with_its_line(mdrun, tmp_path):
    (tmp_path / "part.in").write_text("\nbond_style class2\n")
    script = """atom_style ellipsoid
        read_data missing.data many
        group water residue 1
        include part.in
        pair_style adp
        pair_coeff * * Cu.adp
        variable i loop 5
        label again
        fix 1 water nve gently
        fix 2 water shake 0.0001 20 0 b 1
        run 1000000
        variable hot equal $(temp)
        if "${hot} > 2" then "compute 1 all cnp/atom 1.4" else "kspace_style pppm 1e-4"
        velocity all scale ${hot}
        next i
        jump SELF again
        thermo_modify colour red
        timestep long
    """
    found = findings(mdrun(script, "--check", error="found 12 problems"))
    expected = [(1, "ellipsoid"), (2, "missing.data"), (2, "many"), (3, "residue"), (2, "bond_style"),
                (5, "adp"), (9, "gently"), (10, "shake"), (13, "cnp/atom"), (13, "kspace_style"), (17, "colour"),
                (18, "long")]  # fmt: skip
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
        (CRYSTAL + "run 10\nvelocity all scale $(temp)\nfix 2 nobody nve", "nobody"),
        (CRYSTAL + "if '$(pe) < 0' then 'fix 2 all nve'\nclear\nunfix 2", "no fix '2'"),
        (CRYSTAL + "if '$(pe) < 0' then 'timestep 0.001'\nthermo_style custom c_none\nrun 1", "none"),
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
        "variable n loop $(atoms)\nlabel top\nrun 1\nnext n\njump SELF top\n",
        "variable k equal 0\nlabel top\nvariable k equal $k+1\nif '$k < 1e6' then 'jump SELF top'\n",
        "shell mkdir out\nshell cd out\nwrite_data d\nshell mv d ..\nshell putenv A=1\n",
        "variable n equal 2*3\nif '$n == 6' then 'jump SELF on'\nquit\nlabel on\n",
    ],
)
def test_a_real_run_looks_ahead(mdrun, between):
    script = CRYSTAL + FOREVER + between + "fix 2 all rigid single"
    run = mdrun(script, error="'rigid' is not supported")
    assert f"test.in:{len(script.splitlines())}: fix 2" in run.err and not run.tables


def test_all_ranks_stop_for_it(mdrun):
    mdrun(CRYSTAL + FOREVER + "angle_style mm3", ranks=3, error="angle_style")


@pytest.mark.parametrize(
    ("rest", "warns"),
    [
        ("variable bonds index no\nif '${bonds} == yes' then 'bond_style mm3'", False),
        ("jump SELF end\nbond_style mm3\nlabel end", False),
        ("quit\nbond_style mm3", False),
        ("if '$(step) != 10' then 'bond_style mm3'", True),
        ("variable t equal $(temp)\nvariable u equal 2*v_t\nif '$u < 1.99' then quit\nbond_style mm3", True),
        ("if '$(count(all)) == 108' then 'jump SELF end'\nbond_style mm3\nlabel end", True),
        ("variable k equal 0\nif '$(pe) > 0' then 'variable k equal 1'\nif '$k == 1' then 'bond_style mm3'", True),
        ("variable i loop 30000\nlabel top\nif '$i == 9000' then quit\nnext i\njump SELF top\nbond_style mm3", True),
        ("print 'variable k equal 1' file made.in\ninclude made.in\nif '$k != 1' then 'bond_style mm3'", True),
    ],
)
def test_what_is_never_reached_is_not_refused(mdrun, rest, warns):
    run = mdrun(CRYSTAL + "run 10\n" + rest)
    assert run.column("Step") == [0, 10]
    assert ("WARNING: The script will fail if" in run.out) == warns


def test_a_file_that_the_script_replaces_is_not_read_early(mdrun, tmp_path):
    (tmp_path / "made.in").write_text("bond_style mm3")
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


# ---- Valid scripts. After the run, YES holds and NO does not; a dry pass can know neither.

YES, NO = '"$(temp) < 0.99"', '"$(temp) > 0.99"'
COUNT = "variable k equal 0\nlabel top\nvariable k equal $k+1\n"
THRICE = "if '$k < 3 && $(temp) < 0.99' then 'jump SELF top'\n"
VALID = {
    "index": f'if {NO} then "variable s index nve" else "variable s index nvt"\nfix 2 all $s temp 1 1 0.1',
    "string": f'if {YES} then "variable s string nvt" else "variable s string nve"\nfix 2 all $s temp 1 1 0.1',
    "style": f'if {YES} then "variable s string lj/cut" else "variable s string adp"\npair_style $s 2',
    "repeated word": f'if {YES} then "variable s string nve" else "variable s string 2"\nfix 2 all $s',
    "command": f'if {YES} then "variable c string quit" else "variable c string clear"\n$c\nbond_style mm3',
    "branch": f'if {YES} then "variable c string quit" else "variable c string clear"\nif 1 then $c\nbond_style mm3',
    "two styles": f'if {YES} then "variable a equal 1" else "variable a string x"\nvariable a equal 2',
    "deleted": f'variable a equal 1\nif {NO} then "variable a delete"\nthermo_style custom v_a\nrun 0',
    "deleted index": f'variable s index rigid\nif {YES} then "variable s delete"\nvariable s index nve\nfix 2 all $s',
    "formula": f'variable a equal 1\nif {NO} then "variable a equal sine(1)"\nthermo_style custom v_a\nrun 0',
    "formula within": f'variable a equal 1\nvariable b equal sine(1)\nif {NO} then "variable a equal v_b"\n'
    "thermo_style custom v_a\nrun 0",
    "is variable": f'if {NO} then "variable a equal 1"\nif "$(is_defined(variable,a))" then "bond_style mm3"',
    "is fix": f'variable d equal is_defined(fix,2)\nif {NO} then "fix 2 all nve"\nif "$d" then "bond_style mm3"',
    "variable name": "variable a$(5*(temp<0.99)) equal 1\nprint ${a5}",
    "fix name": "fix f$(temp<0.99) all nve\nunfix f1",
    "fix_modify": f'if {NO} then "fix 2 all nve" else "fix 2 all nvt temp 1 1 1"\nfix_modify 2 temp thermo_temp',
    "types": "variable n equal $(1+(temp<0.99))\nclear\nregion b block 0 1 0 1 0 1\ncreate_box $n b\nmass 2 1\n"
    "dump d all xyz 1 d\ndump_modify d element A B",
    "type": "variable n equal $(1+(temp>0.99))\nclear\nregion b block 0 9 0 9 0 9\ncreate_box 2 b\nmass $n 1\n"
    "mass 2 1\nrun 0",
    "dimension": 'variable y equal $(temp<0.99)\nclear\nif "!$y" then "dimension 2"\nregion b block 0 1 0 1 -1 1\n'
    "create_box 1 b\ncompute c all chunk/atom bin/1d z lower 1 units box",
    "numbers": "neigh_modify every $(3-(temp<0.99)) delay 4\nrun 0",
    "grown box": "fix 2 all deform 1 x scale 2\nrun 2\nregion r block 4 EDGE EDGE EDGE EDGE EDGE",
    "radius": "variable r equal $(temp<0.99)-0.5\nregion s sphere 0 0 0 v_r\ngroup g region s",
    "next in a branch": f'variable i loop 1\nif {NO} then "next i"\njump SELF end\nbond_style mm3\nlabel end',
    "jump in a branch": f'variable i loop 1\nnext i\nif {NO} then "jump SELF a"\nlabel a\njump SELF b\nquit\nlabel b\n'
    "bond_style mm3",
    "rounds": "variable i loop $(1+4*(temp>0.99))\n" + COUNT + "next i\njump SELF top\n"
    "if '$k > 1' then 'bond_style mm3'",
    "later round defines": COUNT + "if '$k == 3' then 'fix 2 all nve'\n" + THRICE + "unfix 2",
    "later round sets": "variable b equal 1\nvariable a equal 0\n" + COUNT + "if '$a' then 'variable b equal 0'\n"
    "if '$k == 2' then 'variable a equal 1'\n" + THRICE + "if '$b' then 'bond_style mm3'",
    "later round quits": COUNT + "if '$k == 3' then quit\n" + THRICE + "bond_style mm3",
    "later round names": COUNT + "compute c$k all ke\nwrite_data d$k\n" + THRICE + "uncompute c3\n"
    "clear\nread_data d3 nocoeff",
    "later round reads": COUNT + "if '$k > 1 && $(temp) < 0.99' then 'include made'\nprint '' file made\n" + THRICE,
    "handler above": f"jump SELF main\nlabel stop\nquit\nlabel main\nif {YES} then 'jump SELF stop'\nbond_style mm3",
    "computed label": "jump SELF to$(temp<0.99)\nlabel to0\nbond_style mm3\nlabel to1",
    "run every": "variable k equal 0\nrun 3 every 1 'variable k equal $k+1'\nif '$k != 3' then 'bond_style mm3'",
    "next()": "variable f file two\nprint $(next(f))\nif '$f == 1' then 'bond_style mm3'",
    "included quit": "print quit file made\ninclude made\nbond_style mm3",
    "included index": "print 'variable s index nve' file made\ninclude made\nvariable s index rigid\nfix 2 all $s",
    "guessed include": "print '' file part1\ninclude part$(temp<0.99)",
    "is_file": 'if "$(is_file(none))" then "include none"',
    "data": "write_data d.*\nclear\nread_data ./d.10 nocoeff",
    "restarts": "shell mkdir r\nrestart 5 r/state\nrun 5\nclear\nread_restart r/state.*",
    "dumps": "dump d all atom 5 d.*.gz\nrun 5\nundump d\nread_dump d.15.gz 15 x y z\nrerun d.10.gz d.15.gz dump x y z",
    "table": "pair_write 1 1 100 r 0.5 2.5 t LJ\npair_style table linear 100\npair_coeff * * t LJ\nrun 0",
    "average": "fix a all print 5 1 file f screen no\nrun 5\nvariable v file f",
    "replaced by another name": "print '' file ./sub/../stale\ninclude stale",
    "cd": "shell cd sub\ninclude inner\nshell cd ..\ninclude sub/inner",
    "cd to a new folder": "shell mkdir a/b\nshell cd a/b\ninclude ../../sub/inner\nprint '' file stale\ninclude stale",
    "cd in a branch": f'if {YES} then "shell cd sub"\ninclude inner',
    "cd fails": "shell cd nowhere\ninclude sub/inner",
    "mv": "shell mv sub/inner stale\ninclude stale",
    "mv into": "shell mkdir a\nshell mv sub/in* a\ninclude a/inner",
    "mv a folder": "shell mv sub other\ninclude other/inner",
    "mv fails": "shell mv sub/inner none/x\ninclude sub/inner",
    "rm in a branch": f'if {NO} then "shell rm sub/inner"\ninclude sub/inner',
    "rm of a folder": "shell rm -rf sub\ninclude sub/inner",
    "putenv": "variable e getenv MDRUN_TEST\nshell putenv MDRUN_TEST=nve\nif 'x$e != xnve' then 'bond_style mm3'",
    "program replaces": "shell echo > stale\ninclude stale",
    "program makes": "shell cp sub/inner new\ninclude new",
}  # fmt: skip


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*") if path.name != "test.in"}


@pytest.mark.parametrize("name", VALID)
def test_a_valid_script_is_never_refused(mdrun, tmp_path, name):
    (tmp_path / "sub").mkdir()
    for file, text in {"sub/inner": "print inner", "stale": "bond_style mm3", "two": "1\n2\n"}.items():
        (tmp_path / file).write_text(text)
    script, before = CRYSTAL + "run 10\n" + VALID[name], contents(tmp_path)
    assert "does not exist" not in mdrun(script, "--check", "--allow-shell").out
    assert contents(tmp_path) == before
    assert mdrun(script, "--allow-shell").column("Step", 0) == [0, 10]


def test_a_doubtful_problem_is_listed_but_is_no_failure(mdrun):
    run = mdrun(CRYSTAL + f"if {NO} then 'bond_style mm3'", "--check")
    ((_, said),) = findings(run)
    assert said.endswith("(if the run gets there)") and "sure to meet" in run.out


# ---- Missing files


@pytest.mark.parametrize(
    "script",
    [
        "read_data absent",
        "read_restart absent",
        "restart 5 other\nread_restart absent.*",
        "include absent",
        "variable name string absent\ninclude '${name}'",
        "jump absent",
        "variable v file absent",
        CRYSTAL + "variable v atomfile absent",
        CRYSTAL + "read_dump absent 0 x y z",
        CRYSTAL + "rerun test.in absent first 1 dump x y z",
        CRYSTAL + "pair_style table linear 10\npair_coeff * * absent LJ",
        CRYSTAL + "pair_style hybrid table linear 10 table spline 10\npair_coeff * * table 2 absent LJ",
        CRYSTAL + "write_data absent.*\nprint a file absent2\nrun 10\nclear\nread_data absent",
        "include absent\nprint '' file absent",
        "print '' file absent\nshell rm absent\ninclude absent",
        "print '' file absent\nshell mv absent b\ninclude absent",
        "print '' file absent\nshell mkdir a\nshell cd a\ninclude absent",
    ],
)
def test_names_a_missing_file(mdrun, script):
    ((_, said),) = findings(mdrun(script, "--check", error="found 1 problem"))
    assert re.search(r"the file absent\S* does not exist", said)


def test_names_every_missing_file(mdrun, tmp_path):
    (tmp_path / "list").write_text("a\nb\n")
    script = "variable f file list\nlabel top\nclear\nread_data $f\nnext f\njump SELF top"
    found = findings(mdrun(script, "--check", error="found 2 problems"))
    assert [re.search("the file (.) ", said)[1] for _, said in found] == ["a", "b"]


def test_a_real_run_warns_early_of_a_missing_file(mdrun):
    run = mdrun(CRYSTAL + "run 10\ninclude absent", error="Cannot open the script absent")
    assert run.out.index("the file absent does not exist") < run.out.index("Step")


def test_lists_every_unsupported_sub_style(mdrun):
    styles = (
        "meam/spline lj/cut 2.5 reaxff lib/control.x checkqeq no table linear 9 beck 3 4 coul/long 9 lj/class2 9 soft 1"
    )
    for hybrid, first in ("hybrid/overlay", []), ("hybrid/molecular", ["hybrid/molecular"]):
        ((_, said),) = findings(mdrun(f"pair_style {hybrid} {styles}", "--check", error="1 problem"))
        assert re.findall("'(.*?)'", said) == [*first, "meam/spline", "reaxff", "beck", "coul/long", "lj/class2"]


# ---- Warnings


def warnings(run):
    return [line for line in run.out.splitlines() if line.startswith("WARNING")]


def test_shows_the_warnings_of_a_real_run_once_each(mdrun, tmp_path):
    (tmp_path / "part.in").write_text("\ninfo system\n")
    script = (
        "boundary p p f" + CRYSTAL + "create_atoms 1 single 0 0 9\nreplicate 1 1 2\nshell rm none\ninclude part.in\n"
    )
    real = warnings(mdrun(script))
    places = ["test.in:11", "test.in:12", "test.in:13", "part.in:2"]
    expected = [f"{warning} ({place})" for warning, place in zip(real, places, strict=True)]
    assert warnings(mdrun(script + "include part.in\ninfo system", "--check")) == expected


@pytest.mark.parametrize(
    "rest",
    [
        "delete_atoms random count 3000 no all NULL 1",
        "create_atoms 1 random 5000 1 NULL",
        "unfix move\nregion r block 2 8 2 8 2 8\ngroup a region r\ngroup b id 1:400\nfix a a nve\nfix b b nve\nrun 1",
        "fix 2 all deform 1 x scale 2\nrun 2\nunfix 2\ncreate_atoms 1 single 14.2 0.2 0.2",
        "create_atoms 1 single $(-1+1.2*(count(all)==4000)) 0.2 0.2",
    ],
)
def test_shows_no_warning_that_comes_from_the_sample(mdrun, rest):
    script = CRYSTAL.replace("0 3", "0 10") + rest
    assert warnings(mdrun(script, "--check")) == warnings(mdrun(script)) == []


@pytest.mark.parametrize("name", test_warnings.MISTAKES)
def test_shows_each_mistake_in_a_set_up(mdrun, name):
    words, wrong, _ = test_warnings.MISTAKES[name]
    (warning,) = warnings(mdrun(f"{test_warnings.CRYSTAL}{wrong}\nrun 1\nrun 1", "--check"))
    assert words in warning and re.search(r"\(test.in:\d+\)$", warning)


@pytest.mark.parametrize("start", ["run 0", "minimize 0 0 1 1", "write_dump all atom d\nrerun d dump x y z"])
def test_shows_what_the_set_up_of_any_run_notes(mdrun, start):
    script = CRYSTAL.replace("create_box 1", "create_box 2").replace("mass 1", "mass *")
    script = script.replace("* * 1 1", "1 1 1 1\npair_coeff 2 2 1 1") + start
    assert f"mixing (test.in:{len(script.splitlines())})" in mdrun(script, "--check").out


def test_warnings_go_on_after_a_branch_that_changes_little(mdrun):
    script = CRYSTAL + f"run 10\nif {NO} then quit\nif {YES} then 'timestep 0.001'\nvelocity all scale $(temp)\n"
    (warning,) = warnings(mdrun(script + "unfix move\nrun 10", "--check"))
    assert warning.endswith("(test.in:16) (if the run gets there)")
