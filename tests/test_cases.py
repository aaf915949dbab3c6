"""mdrun against the recorded results of LAMMPS; see cases.py.

A number may be off by a tolerance times its scale. Scales come from the expected values alone, so that small units
are checked as closely as reduced ones:

- in a thermo table, the largest value of the column. A pressure is a small difference of large terms, so the pressures
  of a case also lend each other their scales, up to 1;
- in a RESULT line, the number itself;
- in a file, the largest value of the column. In double, a number gets no more than 1 of that from the others.
"""

import copy
import json
import re
from collections import defaultdict

import pytest
from cases import CASES, outcome, rules, run_case
from harness import DEVICE, mdrun_command

THERMO_TOLERANCE = {"double": 1e-7, "mixed": 1e-3}
FILE_TOLERANCE = {"double": 2e-5, "mixed": 1e-3}  # text files have six digits
PRESSURES = {"Press", "Pxx", "Pyy", "Pzz", "Pxy", "Pxz", "Pyz"}


def variants():
    for script in sorted(CASES.rglob("*.in")):
        name = str(script.relative_to(CASES).with_suffix(""))
        runs = [(1, "double"), (1, "mixed")]
        for ranks in map(int, rules(script).get("ranks", "4").split()):
            runs += [(ranks, "double"), (ranks, "mixed")] if DEVICE == "gpu" else [(ranks, "double")]
        for ranks, precision in dict.fromkeys(runs):
            yield pytest.param(script, ranks, precision, id=f"{name}-{ranks}-{precision}")


def assert_close(what, got, expected, slack):
    """slack(row, column, value) is how far a number may be off."""
    assert len(got) == len(expected), f"{what}: number of rows"
    for row, (found, wanted) in enumerate(zip(got, expected, strict=True)):
        assert len(found) == len(wanted), f"{what}, row {row + 1}: {found} is not {wanted}"
        for column, (a, b) in enumerate(zip(found, wanted, strict=True)):
            numbers = isinstance(a, float) and isinstance(b, float)
            close = a == b or (numbers and abs(a - b) <= slack(row, column, b))
            hint = " (if this is zero but for rounding, see `floor` in cases.py)" * (numbers and abs(b) < 1e-9)
            assert close, f"{what}, row {row + 1}, column {column + 1}: {a} is not {b}{hint}"


def column_sizes(table):
    return [(title, max(map(abs, values))) for title, *values in zip(*table, strict=True)]


def assert_table(got, expected, tolerance, floor=0, pressure=0):
    scales = [max(size, floor, pressure * (title in PRESSURES)) for title, size in column_sizes(expected)]
    assert_close("thermo", got, expected, lambda _, column, __: tolerance * scales[column] if column else 0)


def kinds_of_rows(rows):
    """Rows share their columns if they have the same form and follow the same heading, as the atoms of a dump do."""
    heading = ()
    for row in rows:
        form = tuple(word if isinstance(word, str) else None for word in row)
        heading = form if form and form[0] else heading
        yield heading, form


def assert_file(name, got, expected, precision, floor):
    kinds, sizes = list(kinds_of_rows(expected)), defaultdict(float)
    for kind, row in zip(kinds, expected, strict=True):
        for column, value in enumerate(row):
            if isinstance(value, float):
                sizes[kind, column] = max(sizes[kind, column], abs(value))

    def slack(row, column, value):
        size = sizes[kinds[row], column]
        return FILE_TOLERANCE[precision] * max(abs(value), floor, size if precision == "mixed" else min(size, 1))

    assert_close(name, got, expected, slack)


def assert_outcome(got, expected, rule, precision):
    assert expected["results"] or (expected["tables"] and "results" not in rule), "nothing to compare"
    if "results" in rule:
        assert_close("RESULT", got["results"], expected["results"], lambda _, __, x: float(rule["results"]) * abs(x))
        return
    tolerance, floor = THERMO_TOLERANCE[precision], float(rule.get("floor", 0))
    assert floor <= 1
    pressures = [size for table in expected["tables"] for title, size in column_sizes(table) if title in PRESSURES]
    assert len(got["tables"]) == len(expected["tables"]), "number of thermo tables"
    for table, reference in zip(got["tables"], expected["tables"], strict=True):
        assert_table(table, reference, tolerance, floor, min(max(pressures, default=0), 1))
    assert_close("RESULT", got["results"], expected["results"], lambda _, __, x: tolerance * max(abs(x), floor))
    assert got["files"].keys() == expected["files"].keys()
    for name, rows in got["files"].items():
        assert_file(name, rows, expected["files"][name], precision, floor)


def recorded(script):
    return json.loads(script.with_suffix(".json").read_text())


@pytest.mark.parametrize(("script", "ranks", "precision"), list(variants()))
def test_case(script, ranks, precision, tmp_path):
    rule = rules(script)
    run = run_case(mdrun_command(ranks, precision), script, tmp_path)
    if "error" in rule:
        assert run.status == 1
        assert len(run.errors) == 1 and re.search(rule["error"], run.errors[0], re.IGNORECASE), run.errors
        return
    assert run.status == 0, run.err
    assert "warning" not in rule or re.search(f"^WARNING.*({rule['warning']})", run.out, re.IGNORECASE | re.MULTILINE)
    assert_outcome(outcome(run), recorded(script), rule, precision)


# ---- The comparison can fail


@pytest.mark.parametrize("precision", ["double", "mixed"])
def test_each_column_in_si_units_counts(precision):
    script = CASES / "edges" / "si_units.in"
    expected = recorded(script)
    sizes = column_sizes(expected["tables"][0])
    assert min(size for _, size in sizes if size) < 1e-15
    for column in (column for column, (_, size) in enumerate(sizes) if size):
        got = copy.deepcopy(expected)
        for row in got["tables"][0][1:]:
            row[column] *= 1 + 2 * THERMO_TOLERANCE[precision]
        with pytest.raises(AssertionError, match=f"thermo.*column {column + 1}:"):
            assert_outcome(got, expected, rules(script), precision)


@pytest.mark.parametrize("precision", ["double", "mixed"])
@pytest.mark.parametrize("wrong", [1.002e-21, 0.0, float("nan"), "1e-21x"])
def test_a_small_number_in_a_result_or_a_file_counts(precision, wrong):
    def outcome_with(result=1e-21, energy=1e-21):
        dump = [["ITEM:", "BOX"], [0.0, 1e-9], ["ITEM:", "ATOMS", "id", "c_pe"], [1.0, energy]]
        return {"tables": [], "results": [[300.0, result]], "files": {"a.out": dump}}

    assert_outcome(outcome_with(), outcome_with(), {}, precision)
    for place, got in ("RESULT", outcome_with(result=wrong)), ("a.out", outcome_with(energy=wrong)):
        with pytest.raises(AssertionError, match=place):
            assert_outcome(got, outcome_with(), {}, precision)
