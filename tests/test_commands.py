"""docs/commands.md against the commands and styles that the sources declare and the program accepts."""

import re

import pytest
from harness import BINARY, ROOT, execute

PAGE = (ROOT / "docs" / "commands.md").read_text()
SECTIONS = {
    "Commands": ("MD_COMMAND", "{}"),
    "Pair styles": ("MD_PAIR_STYLE", "pair_style {}"),
    "Bond styles": ("MD_BOND_STYLE", "bond_style {}"),
    "Angle styles": ("MD_ANGLE_STYLE", "angle_style {}"),
    "Dump styles": ("const MdDumpStyle md_dump_", "dump a all {} 1 file\nundump a"),
    "Fix styles": ("MD_FIX_STYLE", "fix a all {}"),
    "Compute styles": ("MD_COMPUTE_STYLE", "compute a all {}"),
}


def listed(section):
    table = PAGE.split(f"## {section}\n")[1].split("\n## ")[0]
    return [name for row in re.findall(r"^\|(.*?)\|", table, re.MULTILINE) for name in re.findall("`(.*?)`", row)]


@pytest.mark.parametrize("section", SECTIONS)
def test_all_that_is_declared_is_listed(section):
    sources = "\n".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    declared = set(re.findall(rf"^{SECTIONS[section][0]}\(?(\w+)", sources, re.MULTILINE))
    assert declared and declared - {name.replace("/", "_") for name in listed(section)} == set()


@pytest.mark.parametrize("section", SECTIONS)
def test_all_that_is_listed_is_accepted(mdrun, section):
    names = [name for name in listed(section) if name != "quit"] + ["unheard_of"]
    lines = [SECTIONS[section][1].format(name) + "\nunfix a\nuncompute a" for name in names]
    box = "atom_style angle\nregion r block 0 1 0 1 0 1\ncreate_box 1 r\n"
    run = mdrun(box + "\n".join(lines), "--check", error="problem")
    assert re.findall(r"(?:Command|style) '(\S+)' is not supported", run.out) == ["unheard_of"]


@pytest.mark.parametrize("page", ["usage.md", "mdrun.1"])
def test_every_option_of_the_help_is_described(tmp_path, page):
    options = re.findall(r"^  (--?[a-z][a-z-]+)", execute([BINARY, "--help"], tmp_path).out, re.MULTILINE)
    text = (ROOT / "docs" / page).read_text().replace("\\-", "-")
    assert options and [option for option in options if not re.search(rf"{option}\b", text)] == []
