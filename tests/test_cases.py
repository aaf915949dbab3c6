"""mdrun against the recorded results of LAMMPS; see cases.py."""

import json
import re

import pytest
from cases import CASES, outcome, rules, run_case
from harness import DEVICE, mdrun_command

THERMO_TOLERANCE = {"double": 1e-7, "mixed": 1e-3}  # of a column's largest value, or of 1
FILE_TOLERANCE = 2e-5  # in double; text files have six digits


def variants():
    for script in sorted(CASES.rglob("*.in")):
        name = str(script.relative_to(CASES).with_suffix(""))
        runs = [(1, "double"), (1, "mixed")]
        for ranks in map(int, rules(script).get("ranks", "4").split()):
            runs += [(ranks, "double"), (ranks, "mixed")] if DEVICE == "gpu" else [(ranks, "double")]
        for ranks, precision in dict.fromkeys(runs):
            yield pytest.param(script, ranks, precision, id=f"{name}-{ranks}-{precision}")


def assert_close(what, got, expected, slack):
    """slack(column, value) is how far a number may be off."""
    assert len(got) == len(expected), f"{what}: number of rows"
    for number, (row, reference) in enumerate(zip(got, expected, strict=True), 1):
        wanted = [
            pytest.approx(value, rel=0, abs=slack(column, value)) if isinstance(value, float) else value
            for column, value in enumerate(reference)
        ]
        assert row == wanted, f"{what}, row {number}"


def assert_table(got, expected, tolerance):
    scales = [max(1, *map(abs, column[1:])) for column in zip(*expected, strict=True)]
    assert_close("thermo", got, expected, lambda column, _: tolerance * scales[column] if column else 0)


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
    got, expected = outcome(run), json.loads(script.with_suffix(".json").read_text())
    assert expected["results"] or (expected["tables"] and "results" not in rule), "nothing to compare"
    if "results" in rule:
        assert_close("RESULT", got["results"], expected["results"], lambda _, x: float(rule["results"]) * abs(x))
        return

    tolerance = THERMO_TOLERANCE[precision]
    for table, reference in zip(got["tables"], expected["tables"], strict=True):
        assert_table(table, reference, tolerance)
    assert_close("RESULT", got["results"], expected["results"], lambda _, x: tolerance * max(1, abs(x)))
    assert got["files"].keys() == expected["files"].keys()
    for name in got["files"] if precision == "double" else []:
        assert_close(name, got["files"][name], expected["files"][name], lambda _, x: FILE_TOLERANCE * max(1, abs(x)))
