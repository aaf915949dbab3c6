"""Scripts in tests/cases/, each beside a .json file of what LAMMPS 22 Jul 2025 gave on one rank.

Compared are the thermo tables, the printed RESULT lines and the files named *.out. Files in tests/cases/data/ are
copied beside each script. A script may hold these lines:

    #! results: TOLERANCE    compare the RESULT lines only, to this relative tolerance (noise, minimisers)
    #! floor: SCALE          the least scale (see test_cases.py), up to 1, for values that are zero but for rounding
    #! error: REGEX          it must fail with this message; there is no .json file
    #! warning: REGEX        it must also print this warning
    #! ranks: N ...          the rank counts to try besides 1, instead of 4

To record:  python3 tests/cases.py LAMMPS_BINARY SCRIPT...
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from harness import execute, words

CASES = Path(__file__).resolve().parent / "cases"


def rules(script):
    return dict(re.findall(r"^#! (\w+): *(.*)$", script.read_text(), re.MULTILINE))


def run_case(command, script, folder):
    for source in [script, *CASES.glob("data/*")]:
        shutil.copyfile(source, folder / source.name)
    return execute([*command, "-in", script.name], folder)


def outcome(run):
    files = {path.name: list(map(words, path.read_text().splitlines())) for path in sorted(run.folder.glob("*.out"))}
    return {"tables": run.tables, "results": run.results, "files": files}


def one_row_to_a_line(value):
    """As JSON."""
    if isinstance(value, dict):
        items, (opening, closing) = [f"{json.dumps(k)}:{one_row_to_a_line(v)}" for k, v in value.items()], "{}"
    elif value and isinstance(value[0], list):
        items, (opening, closing) = [one_row_to_a_line(item) for item in value], "[]"
    else:
        return json.dumps(value, separators=(",", ":"))
    return opening + "\n" + ",\n".join(items) + "\n" + closing if items else opening + closing


def record(lammps, script):
    with tempfile.TemporaryDirectory() as folder:
        run = run_case([lammps], script, Path(folder))
        if run.status:
            sys.exit(f"{script}: LAMMPS failed: {run.errors}")
        script.with_suffix(".json").write_text(one_row_to_a_line(outcome(run)) + "\n")


if __name__ == "__main__":
    for name in sys.argv[2:]:
        record(sys.argv[1], Path(name))
