"""Variables and formulas, where LAMMPS's recorded results cannot serve: faults, limits and noise."""

import json

import pytest

CRYSTAL = """
lattice fcc 0.8442
region box block 0 4 0 4 0 4
create_box 1 box
create_atoms 1 box
mass 1 1.0
pair_style lj/cut 2.5
pair_coeff * * 1.0 1.0
fix move all nve
"""


def summed(formula, mode="sum"):
    return f"""{CRYSTAL}variable a atom {formula}
compute s all reduce {mode} v_a
thermo_style custom step c_s
thermo_modify norm no format float %.15g
thermo 1
"""


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("1/0", "division by zero"),
        ("1%0", "modulo by zero"),
        ("0^-1", "zero to a negative power"),
        ("sqrt(-1)", "square root of a negative"),
        ("ln(0)", "logarithm of zero"),
        ("acos(1.5)", "outside -1 to 1"),
        ("1/(count(all)-256)", "division by zero"),
        ("v_a+1", "refers to itself"),
        ("v_none", "no variable 'none'"),
        ("v_word", "'word' is 'text', where a number is needed"),
        ("c_none", "no compute 'none'"),
        ("c_thermo_temp[7]", "index 7 .* out of range"),
        ("v_list[4]", "has 3 elements"),
        ("v_list[0]", "an index must be from 1"),
        ("sort(v_list)[4]", "has 3 elements"),
        ("rsort(v_list)[0]", "an index must be from 1"),
        ("sum(v_list)[1]", "an operator is expected"),
        ("sum(v_list+c_thermo_temp)", "lengths 3 and 6"),
        ("v_list", "needs the style vector"),
        ("x", "needs the style atom"),
        ("x[257]", "no atom with the ID 257"),
        ("xcm(all,w)", "component 'w'"),
        ("count(none)", "no group 'none'"),
        ("(1+2", r"ends where '\)' is expected"),
        ("1,5", "an operator is expected at ',5'"),
        ("1e999", "finite decimal number"),
        ("atan2(1)", "too few arguments"),
        ("sine(1)", r"sine\(\) is not supported"),
        ("tmep", "'tmep' is not a supported"),
        ("stagger(2,5)", "no rising series"),
        ("vdisplace(0,1)", "between runs"),
        pytest.param("(" * 5000 + "1" + ")" * 5000, "nested more than 200 deep", id="parentheses"),
    ],
)
def test_faulty_formula(mdrun, formula, message):
    others = "variable word string text\nvariable list vector [1,2,3]\n"
    mdrun(f"{CRYSTAL}{others}variable a equal {formula}\nprint ${{a}}\n", error=message)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("variable a equal 1 2\nprint $a", "an operator is expected at '2'"),
        ("variable a index 1\nvariable a equal 2", "another style"),
        ("variable a equal 1\nnext a", "no next value"),
        ("variable a vector [1,,2]", "list of numbers"),
        ("variable b equal 1\nvariable a format b %s", "one conversion"),
        ("variable a format a %g\nprint $a", "refers to itself"),
        ("variable a file none.txt", "none.txt"),
        ("print $(vol)", "before the simulation box"),
        ('if "a > b" then "print x"', "compares words"),
        ('if "1 + 1 == 2" then "print x"', "arithmetic"),
        pytest.param(
            "".join(f"variable v{k} equal v_v{k + 1}\n" for k in range(300)) + "print ${v0}",
            "nested more than 200 deep",
            id="chain",
        ),
    ],
)
def test_faulty_command(mdrun, script, message):
    mdrun(script + "\n", error=message)


@pytest.mark.parametrize(
    ("text", "message"),
    [("2\n1 1.0\n", "ends within a set"), ("1\n257 1.0\n", "from 1 to 256"), ("1 1.0\n", "number of lines")],
)
def test_faulty_atom_file(mdrun, tmp_path, text, message):
    (tmp_path / "values").write_text(text)
    mdrun(f"{CRYSTAL}variable a atomfile values\n", error=message)


@pytest.mark.parametrize("ranks", [1, 4])
def test_a_fault_of_one_atom_names_it_and_the_step(mdrun, ranks):
    script = summed("1/(abs(id-200)+abs(step-3))")
    mdrun(script + "run 5\n", ranks=ranks, error="Step 3, atom 200: Variable 'a': division by zero")


def test_a_circle_through_a_compute_is_refused(mdrun):
    mdrun(summed("x+c_s") + "run 0\n", error="refers to itself")


def test_a_branch_not_taken_cannot_fail(mdrun):
    run = mdrun(summed("ternary(id>1,(id-1)/(id-1),5)+(id>1&&1/(id-1)>0.4)") + "run 0\n")
    assert run.column("c_s") == [255 + 5 + 2]


def test_a_force_is_evaluated_for_its_group_alone(mdrun):
    script = "group some id 2:5\nvariable f atom 12/(id-1)\nfix push some addforce v_f 0 0\nrun 0\n"
    run = mdrun(CRYSTAL + script + 'print "RESULT $(fcm(some,x))"\n')
    assert run.results == [[pytest.approx(12 + 6 + 4 + 3)]]


def test_a_formula_longer_than_one_program(mdrun):
    run = mdrun(summed("+".join(f"{k}*id" for k in range(1, 101))) + "run 0\n")
    assert run.column("c_s") == [5050 * 256 * 257 / 2]


LAYERS = """
variable i loop 150
label make
variable v$i atom id==$i
{user}
next i
jump SELF make
"""


def test_more_arrays_than_a_kernel_has_parameters(mdrun):
    """Each layer is one atom, whose average over time must follow it through sorts and migration."""
    layers = LAYERS.format(user="fix f$i all ave/atom 1 20 20 v_v$i")
    run = mdrun(
        f"""{CRYSTAL}{layers}
        velocity all set 40 30 20 units box
        fix move all nve
        variable sum atom id*(f_f1+f_f77+f_f150)
        compute s all reduce sum v_sum
        run 20
        print "RESULT $(c_s)"
        """,
        ranks=2,
    )
    assert run.results == [[1 + 77 + 150]]


def test_a_reduced_variable_takes_no_array(mdrun, tmp_path):
    def memory(layers):
        mdrun(CRYSTAL + "replicate 3 3 3\n" + layers + "run 1\n", "--report", "report.json")
        return json.loads((tmp_path / "report.json").read_text())["runs"][0]["device_bytes_per_atom"]

    reduced = LAYERS.format(user="compute c$i all reduce sum v_v$i\nfix f$i all ave/time 1 1 1 c_c$i")
    assert memory(reduced) - memory("") < 8


def test_smallest_absolute_value(mdrun):
    assert mdrun(summed("id-100.25", "minabs") + "run 0\n").column("c_s") == [0.25]


@pytest.mark.parametrize(
    ("formula", "mean_square"), [("random(0,3,7)", 3), ("normal(1,2,7)", 5), ("random(0,1,7)-random(0,1,7)", 1 / 6)]
)
def test_noise_has_its_moments_on_any_rank_count(mdrun, formula, mean_square):
    script = summed(formula, "avesq") + "run 39\n"
    squares = mdrun(script).column("c_s")
    assert len(set(squares)) == 40
    assert sum(squares) / 40 == pytest.approx(mean_square, rel=0.06)  # over four standard errors
    assert mdrun(script, ranks=2).column("c_s") == pytest.approx(squares, rel=1e-12)


def test_variables_outlive_clear(mdrun):
    definitions = "variable list vector [1,2,4]\nvariable n equal count(all)+sum(v_list)\n"
    show = 'print "RESULT $n"\n'
    run = mdrun(definitions + CRYSTAL + show + "clear\n" + CRYSTAL.replace("0 4\n", "0 5\n") + show)
    assert run.results == [[256 + 7], [320 + 7]]


def test_a_formula_is_checked_long_before_its_first_sample(mdrun):
    script = CRYSTAL + "variable b equal sine(2)\nvariable a equal 2*v_b\nfix a all ave/time 1 1 1000 v_a start 500\n"
    mdrun(script + "run 1\n", error=r"Variable 'b': the function sine\(\) is not supported")
