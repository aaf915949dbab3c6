"""docs/commands.md against the commands and styles that the sources declare and the program accepts."""

import re

import pytest
from harness import ROOT

PAGE = (ROOT / "docs" / "commands.md").read_text()
SECTIONS = {
    "Commands": ("MD_COMMAND", "{}"),
    "Pair styles": ("MD_PAIR_STYLE", "pair_style {}"),
    "Fix styles": ("MD_FIX_STYLE", "fix a all {}"),
    "Compute styles": ("MD_COMPUTE_STYLE", "compute a all {}"),
}


def listed(section):
    table = PAGE.split(f"## {section}\n")[1].split("\n## ")[0]
    return [name for row in re.findall(r"^\|(.*?)\|", table, re.MULTILINE) for name in re.findall("`(.*?)`", row)]


@pytest.mark.parametrize("section", SECTIONS)
def test_all_that_is_declared_is_listed(section):
    sources = "\n".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    declared = set(re.findall(rf"^{SECTIONS[section][0]}\((\w+)", sources, re.MULTILINE))
    assert declared and declared - {name.replace("/", "_") for name in listed(section)} == set()


@pytest.mark.parametrize("section", SECTIONS)
def test_all_that_is_listed_is_accepted(mdrun, section):
    names = [name for name in listed(section) if name != "quit"] + ["unheard_of"]
    lines = [SECTIONS[section][1].format(name) + "\nunfix a\nuncompute a" for name in names]
    run = mdrun("region r block 0 1 0 1 0 1\ncreate_box 1 r\n" + "\n".join(lines), "--check", error="problem")
    assert re.findall(r"(?:Command|style) '(\S+)' is not supported", run.out) == ["unheard_of"]


def test_the_pages_that_it_names_exist():
    assert [page for page in re.findall(r"\]\((\w+\.md)\)", PAGE) if not (ROOT / "docs" / page).exists()] == []
