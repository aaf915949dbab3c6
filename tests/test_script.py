"""The command line, the reader and the shape of the log."""

import os
import pty
import re
import subprocess

import pytest
from harness import execute, mdrun_command

CRYSTAL = """
lattice fcc 0.8
region box block 0 3 0 3 0 3
create_box 1 box
create_atoms 1 box
mass 1 1
velocity all create 1 1
pair_style lj/cut 2.5
pair_coeff * * 1 1
fix move all nve
"""
SHOW = 'variable x index none\nprint "RESULT $x"\n'


@pytest.mark.parametrize(
    "words",
    [
        "-var x 4 a.in",
        "a.in -v x 4 -5",
        "-i a.in -var x 4 -nocite",
        "-v x 4 -sf gpu -k on g 1 -pk gpu 1 split -1 a.in",
        "--in=a.in -sf hybrid gpu omp -var x 4",
    ],
)
def test_options_come_in_any_order(tmp_path, words):
    (tmp_path / "a.in").write_text(SHOW)
    assert execute([*mdrun_command(), *words.split()], tmp_path).results == [[4]]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--frobnicate", "option --frobnicate is not supported"),
        ("-partition 2x2", "-partition needs a script that is named"),
        ("-partition 2x0 a.in", "'2x0' is not a term such as 8x2"),
        ("-partition 2000000x1 a.in", "at most 1000000 ranks"),
        ("-plog none a.in", "-plog and -pscreen need -partition"),
        ("-r order.txt", "option -r is not supported"),
        ("--precision half", "choose from: mixed double"),
        ("-log", "-log needs a value"),
        ("-var x", "needs a name and a value"),
        ("a.in b.in", "Two scripts"),
        ("missing.in", "Cannot open the script missing.in"),
        (".", "Is a directory"),
    ],
)
def test_bad_command_line_keeps_the_old_log(tmp_path, words, message):
    (tmp_path / "log.lammps").write_text("old")
    run = execute([*mdrun_command(), *words.split()], tmp_path)
    assert (run.status, len(run.errors), run.log) == (1, 1, "old")
    assert message in run.errors[0]


def test_help_and_version(tmp_path):
    assert execute([*mdrun_command(), "-h"], tmp_path).out.startswith("Usage: mdrun")
    assert re.fullmatch(r"mdrun \d+\.\d+\.\d+\n", execute([*mdrun_command(), "--version"], tmp_path).out)
    assert not list(tmp_path.iterdir())


def test_standard_input_can_loop_on_several_ranks(tmp_path):
    script = 'variable i loop 3\nlabel again\nprint "RESULT $i"\nnext i\njump SELF again'
    assert execute(mdrun_command(ranks=2), tmp_path, stdin=script).results == [[1], [2], [3]]


def test_log_screen_and_echo(mdrun, tmp_path):
    run = mdrun("print one\nlog b.log\necho none\nprint two\nlog a.log append\nprint three\n", "-l", "a.log",
                "-sc", "screen", "-e", "screen")  # fmt: skip
    assert run.out == ""
    assert "print one\none\nlog b.log\necho none\ntwo\nthree\n" in (tmp_path / "screen").read_text()
    assert "\none\nthree\n" in (tmp_path / "a.log").read_text()
    assert (tmp_path / "b.log").read_text() == "two\n"
    assert not (tmp_path / "log.lammps").exists()


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_scripts_as_editors_save_them(mdrun, newline):
    script = '\ufeffvariable\tx  index &  \n\t4\n\nprint """RESULT $x\nRESULT 5"""'
    assert mdrun(script.replace("\n", newline)).results == [[4], [5]]


def test_typographic_characters_warn_once_and_not_in_comments(mdrun):
    assert "WARNING" not in mdrun("print a # it\u2019s \u22121\nprint 'caf\u00e9 \u2013 5 \u00c5'").out
    run = mdrun("\nprint \u201cRESULT \u22121 # 2\u201d\nprint\u00a0b", ranks=2)
    assert run.results == [[-1, "#", 2]]
    assert re.findall("WARNING: (.*) has typographic", run.out) == ["Line 2 of test.in"]


@pytest.mark.parametrize("text", ["it\u2019s", "'it\u2019s'", '"a \u201cb\u201d"', '"it\u2019s $(1)"'])
def test_typographic_quotes_that_would_not_pair_up_are_text(mdrun, text):
    assert text.strip("'\"").replace("$(1)", "1") in mdrun(f"print {text}").out.splitlines()


def test_typographic_signs_and_spaces_in_a_data_file(mdrun, tmp_path):
    box = "".join(f"\u22122 2 {axis}lo {axis}hi\n" for axis in "xyz")
    (tmp_path / "data").write_text(f"title\n\n1\u00a0atoms\n1 atom types\n{box}\nAtoms\n\n1 1 \u22121.5\u20090 0\n")
    assert mdrun('read_data data\nprint "RESULT $(x[1]) $(ylo)"').results == [[-1.5, -2]]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('print "open', 'quotation mark " is not closed'),
        ('print """open\n\n', 'quotation mark """ is not closed'),
        ('print "a"b', "space must follow"),
        ("print ${open", r"\$\{ is not closed"),
        ("print $(1+(2)", r"\$\( is not closed"),
        ("print $", "name is missing"),
        ("print $(1:%s)", "one conversion"),
        ("variable a string xx\nlabel l\nvariable a string $a$a\njump SELF l", "limit of 1048576"),
        ("include test.in", "nested more than 32"),
        pytest.param("print " + "x" * 2**20, "limit of 1048576", id="long"),
        ("p\0r\0i\0n\0t\0", "UTF-16"),
        ("timestep \u20130.005", "character that is not ASCII"),
        ("jump SELF nowhere\nprint a", "no label 'nowhere'"),
        ("if 1 quit", "'then' must follow"),
        ("if 1 then else quit", "branch has no command"),
        ("pair_styel lj/cut 2.5", "did you mean 'pair_style'"),
        ("pair_style lj/ctu/gpu 2.5", "did you mean 'lj/cut'"),
        ("kspace_style pppm 1e-4", "LAMMPS feature for long-range"),
        ("bond_style harmonic", "atom_style atomic has no bonds"),
        ("dihedral_style harmonic", "LAMMPS feature for dihedrals"),
        ("special_bonds lj 0 0", "a weight"),
        ("info all out overwrite info.txt", "writing to a file is not supported"),
        ("timestep 0,005", "decimal point and no comma"),
        (CRYSTAL + "mass 1 -1", "mass must be positive"),
        ("pair_style meam/spline/gpu", "LAMMPS feature for many-body"),
        (CRYSTAL + "fix 1 all nvk", "'nvk' is not supported: it is a LAMMPS"),
        ("compute m all msd", "msd: the simulation box is not defined"),
        ("fix m all rigid single", "'rigid' is not supported"),
        ("dump d all xyz 1 d.xyz\ndump_modify d element Ar", "element: the simulation box is not defined"),
        ("neigh_modify exclude type 1 2" + CRYSTAL + "run 0", "type 2 is outside 1 to 1"),
        ("thermo_style custom step tmep", "'tmep' is not supported"),
        ("thermo_modify format float %s", "one conversion for a real number"),
        ("thermo_modify format int %d%n", "one conversion for an integer"),
        ("thermo_modify colname 7 x", "outside 1 to 6"),
        ("thermo_modify temp thermo_pe", "not a temperature"),
        (CRYSTAL + "run 5\nrun 3 upto", "before the current step"),
        (CRYSTAL + "run 5 stop 4", "stop is before"),
        (CRYSTAL + "variable n equal 2\nthermo v_n\nrun 5", "must give a step after 2"),
        (CRYSTAL + "fix_modify move energy yes", "not supported by fix nve"),
        (CRYSTAL + "unfix move\nunfix move", "no fix 'move'"),
        (CRYSTAL + "fix h all halt 2 tlimit >= 0 error hard\nrun 5", "met on step 2"),
        (CRYSTAL + "fix p all print 1 x file /dev/full", "No space left"),
        (CRYSTAL + "velocity all set 1e200 0 0\nrun 0", "Temp is not finite"),
        (CRYSTAL + "unfix move\nfix 2 all nph iso 1e7 1e7 0.1\nrun 50", r"Step \d+: the box has collapsed.*barostat"),
    ],
)
def test_errors(mdrun, script, message):
    mdrun(script, error=message)


def test_error_names_the_line_of_an_included_file(mdrun, tmp_path):
    (tmp_path / "part.in").write_text("print a\n\ntimestep &\nfast\n")
    assert "\npart.in:3: timestep fast\n" in mdrun("include part.in", ranks=2, error="must be a number").err


def test_shell_and_exit_status(tmp_path):
    script = "shell mkdir a/b c\nshell cd a/b\nprint here file note\nquit 7\nprint never file note"
    assert execute(mdrun_command(ranks=2), tmp_path, stdin=script).status == 7
    assert (tmp_path / "a/b/note").read_text() == "here\n" and (tmp_path / "c").is_dir()


def test_computes_and_dumps_that_need_the_types_may_come_before_the_box(mdrun, tmp_path):
    """LAMMPS accepts these there, but then knows no type."""
    early = (
        "compute g all rdf 5\ncompute c all coord/atom cutoff 1.4\ndump x all xyz 1 x\ndump h all h5md 1 h position\n"
    )
    run = mdrun(early + CRYSTAL + 'run 0\nprint "RESULT $(C_c[1]) $(c_g[3][3])"')
    assert run.results == [[12, 12]]  # the first shell of fcc
    assert (tmp_path / "x").read_text().splitlines()[2] == "1 0 0 0" and (tmp_path / "h").exists()


def test_accelerator_settings_change_nothing(mdrun):
    tuned = "package gpu 1 neigh no\nsuffix gpu\nnewton off\natom_style atomic/kk\nrun_style verlet/kk"
    tuned += CRYSTAL.replace("lj/cut", "lj/cut/kk/device").replace("nve", "nve/omp") + "compute t all temp/kk\n"
    assert mdrun(tuned + "run 5").tables == mdrun(CRYSTAL + "run 5").tables


# As LAMMPS 22 Jul 2025 prints them.
SHAPES = {
    "one": """
   Step          Temp          E_pair         E_mol          TotEng         Press     |
         0   1             -6.3647465      0             -4.8786354     -5.416374     |
""",
    "multi": """
------------ Step              0 ----- CPU =            0 (sec) -------------|
TotEng   =        -4.8786 KinEng   =         1.4861 Temp     =         1.0000 |
PotEng   =        -6.3647 E_bond   =         0.0000 E_angle  =         0.0000 |
E_dihed  =         0.0000 E_impro  =         0.0000 E_vdwl   =        -6.3647 |
E_coul   =         0.0000 E_long   =         0.0000 Press    =        -5.4164|
""",
    "custom step atoms temp\nthermo_modify line yaml format float %.3f": """
---|
keywords: ['Step', 'Atoms', 'Temp', ]|
data:|
  - [0, 108, 1.000, ]|
...|
""",
    "custom step temp pe\nthermo_modify format line '%3ld %5.2f %g' format 3 %.1e": """
   Step          Temp          PotEng    |
  0  1.00 -6.4e+00|
""",
}


@pytest.mark.parametrize("style", SHAPES)
def test_table_has_the_shape_of_lammps(mdrun, style):
    log = mdrun(f"{CRYSTAL}thermo_style {style}\nrun 0").log
    table = re.search(
        r"^Per MPI rank memory allocation \(min/avg/max\) = .* Mbytes(\n.*)Loop time of", log, re.M | re.S
    )
    assert table[1] == SHAPES[style].replace("|", "")


def test_progress_shows_on_a_terminal_only(mdrun, tmp_path):
    assert mdrun(CRYSTAL + "fix h all halt 100 tlimit > 0.7\nrun 2000000000").err == ""
    ours, theirs = pty.openpty()
    subprocess.run([*mdrun_command(), "test.in"], cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    assert re.match(rb"\rStep \d+ of 2000000000, \S+ atom-steps/s, \d+:\d\d:\d\d left", os.read(ours, 4096))
    os.close(ours)
