"""EAM against published values and against itself, and what it refuses. tests/cases/metals/ compares it with LAMMPS."""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from eam_files import copper, funcfl, setfl
from harness import BINARY, DEVICE, ROOT, execute, mdrun_command
from test_forces import vector_units

COPPER = "pair_style eam/alloy\npair_coeff * * Cu.eam.alloy Cu Cu\n"
ALLOY = "pair_style eam/fs\npair_coeff * * fine.eam.fs Cu Big\n"
HOT = "velocity all create 1600 376847 loop geom\nneighbor 0.6 bin\ntimestep 0.002\nfix move all nve\n"
# Some pairs are then too close for the pieces that a GPU has in shared memory.
ROUGH = f"displace_atoms all random 0.45 0.45 0.45 7 units box\n{HOT}"


def crystal(cells=3):
    return f"""
        units metal
        lattice fcc 3.615
        region box prism 0 {cells} 0 {cells} 0 {cells} 0 0 0
        create_box 2 box
        create_atoms 1 box basis 2 2
        thermo_style custom step pe etotal press pxx pyy pxy lx fnorm
        thermo_modify format float %.17g
    """


@pytest.fixture(autouse=True)
def potentials(tmp_path, monkeypatch):
    monkeypatch.setenv("LAMMPS_POTENTIALS", str(ROOT / "inputs"))
    (tmp_path / "fine.eam.fs").write_text(setfl(["Cu", "Big"], 400, by_host=True))


def test_the_tool_makes_the_file_of_the_examples():
    def numbers(text):
        return np.array(text.split("fcc")[1].split(), float)

    assert numbers(copper.setfl(1001)) == pytest.approx(numbers((ROOT / "inputs" / "Cu.eam.alloy").read_text()), 1e-10)


@pytest.mark.parametrize("precision", ["double", "mixed"])
def test_copper_has_its_published_properties(mdrun, precision):
    """Those of EAM1 in Mishin et al., Phys. Rev. B 63, 224106 (2001), to the last digit given there."""
    strain = 2e-3
    stretch = "change_box all x scale {} remap\nrun 0\n".format
    run = mdrun(
        f"""{crystal()}{COPPER}
        change_box all x scale 1.01 y scale 1.01 z scale 1.01 remap
        fix relax all box/relax iso 0
        minimize 0 1e-8 100 1000
        unfix relax
        {stretch(1 + strain)}{stretch((1 - strain) / (1 + strain))}{stretch(1 / (1 - strain))}
        change_box all xy final $({strain}*ly) remap units box
        run 0""",
        precision=precision,
    )
    assert run.column("Lx", 0)[-1] / 3 == pytest.approx(3.615, abs=5e-4)
    assert run.column("PotEng", 0)[-1] / 108 == pytest.approx(-3.54, abs=5e-3)
    c11, c12 = ((run.column(p, 2)[0] - run.column(p, 1)[0]) / (2 * strain) / 1e4 for p in ("Pxx", "Pyy"))
    assert [c11, c12, -run.column("Pxy")[0] / strain / 1e4] == pytest.approx([169.9, 122.6, 76.2], abs=0.1)


def test_mixed_precision_conserves_energy(mdrun):
    """At 800 K for 6 ps. The bounds are a few times what the timestep alone causes."""
    run = mdrun(f"{crystal()}{COPPER}{HOT}run 200\nthermo 10\nrun 3000", precision="mixed")
    energy = np.array(run.column("TotEng")) / 108
    assert energy.std() < 2e-5
    assert abs(energy[:100].mean() - energy[-100:].mean()) < 5e-6


@pytest.mark.parametrize("unit", vector_units())
def test_mixed_forces_are_those_of_double(mdrun, tmp_path, monkeypatch, unit):
    """Atoms come close enough to need the bins that are not merged."""
    monkeypatch.setenv("MDRUN_VECTORS", unit)
    script = f"{crystal()}displace_atoms all random 0.5 0.5 0.5 7 units box\n" + "".join(
        f"{pair}run 0\nwrite_dump all custom {k}.txt fx fy fz modify sort id format float %.17g\n"
        for k, pair in enumerate([COPPER, ALLOY])
    )

    def evaluate(precision):
        tables = mdrun(script, precision=precision).tables
        return [table[1] for table in tables], [np.loadtxt(tmp_path / f"{k}.txt", skiprows=9) for k in range(2)]

    (totals, forces), (exact_totals, exact_forces) = evaluate("mixed"), evaluate("double")
    assert np.allclose(totals, exact_totals, rtol=1e-4, atol=0)
    assert np.allclose(forces, exact_forces, rtol=0, atol=1e-5 * np.abs(exact_forces).max())


@pytest.mark.parametrize("precision", ["double", "mixed"])
@pytest.mark.parametrize("unit", vector_units())
def test_tallies_change_no_bit(mdrun, monkeypatch, unit, precision):
    monkeypatch.setenv("MDRUN_VECTORS", unit)
    runs = [f"clear{crystal()}{pair}{ROUGH}thermo {every}\nrun 40\n" for pair in (COPPER, ALLOY) for every in (0, 1)]
    ends = [table[-1] for table in mdrun("".join(runs), precision=precision).tables]
    assert len(ends) == 4 and ends[::2] == ends[1::2]


@pytest.mark.gpu
@pytest.mark.parametrize("precision", ["double", "mixed"])
@pytest.mark.parametrize("cells", [21, 27])  # in the persistent kernel, and outside it
def test_large_crystals_agree_with_the_cpu(mdrun, precision, cells):
    bath = "thermo 5\nrun 10\nunfix move\nfix bath all npt temp 800 800 0.1 iso 0 0 1\nrun 5\n"
    script = "".join(f"clear{crystal(cells)}{pair}{ROUGH}{bath}" for pair in (COPPER, ALLOY))
    script = script.replace(" pxy", "").replace("0.6 bin", "0.3 bin")
    for got, expected in zip(
        mdrun(script, precision=precision).tables, mdrun(script, device="cpu").tables, strict=True
    ):
        scale = np.abs(expected[1:]).max(axis=0) * {"double": 1e-9, "mixed": 1e-4}[precision]
        assert (np.abs(np.subtract(got[1:], expected[1:])) <= scale).all()


@pytest.mark.parametrize("precision", ["double", "mixed"])
def test_many_types_are_as_their_two_elements(mdrun, precision):
    many = crystal().replace("create_box 2", "create_box 18").replace("basis 2 2", "basis 2 18 basis 3 7")
    many += ALLOY.replace("Cu Big", "Cu " * 17 + "Big")
    first, second = mdrun(f"{crystal()}{ALLOY}{HOT}run 10\nclear{many}{HOT}run 10", precision=precision).tables
    assert first == second


def test_the_general_list_gives_the_same(mdrun):
    script = f"{crystal(2)}{ALLOY}{ROUGH}"
    run = mdrun(f"{script}run 3\nclear{script}neighbor 35 bin\nrun 3")
    assert run.out.count("Lists: general list") == 1
    assert np.allclose(run.tables[0][1:], run.tables[1][1:], rtol=1e-10, atol=0)


def test_dimers_and_a_lone_atom(mdrun):
    """They have the energies of the closed forms."""
    atoms = [(1, 1, 1), (3.4, 1, 1), (500, 500, 500), (500, 503, 500), (900, 100, 300)]
    script = "units metal\nregion box block 0 9000 0 9000 0 9000\ncreate_box 2 box\n"
    script += "".join(f"create_atoms 1 single {x} {y} {z}\n" for x, y, z in atoms)
    run = mdrun(f"{script}{COPPER}thermo_modify format float %.17g\nrun 0")
    dimers = sum(copper.pair(r) + 2 * copper.embedding(copper.density(r)) for r in (2.4, 3))
    assert run.column("E_pair") == pytest.approx([dimers + copper.embedding(0)], rel=1e-7)


def test_other_layouts_of_a_file_give_the_same(mdrun, tmp_path):
    plain = setfl(["Cu", "Big"], 20)
    head, body = re.match(r"((?:.*\n){5})([\s\S]*)", plain).groups()
    layouts = [
        plain,
        plain.replace("\n", "\r\n").replace(" ", "\t"),
        head + body.replace("\n", " # a comment\n\n").replace("e-", "E-00") + "Text after the last table\n",
        head + re.sub(r"^((?:\S+ ){4}\S+)$", lambda row: row[1].replace(" ", "\n"), body, flags=re.MULTILINE).strip(),
    ]
    for k, text in enumerate(layouts):
        (tmp_path / f"{k}.eam").write_bytes(text.encode())
    runs = "".join(f"pair_coeff * * {k}.eam Cu Big\nrun 0\n" for k in range(len(layouts)))
    first, *others = mdrun(f"{crystal()}pair_style eam/alloy\n{runs}").tables
    assert others == [first] * 3


GOOD = setfl(["Cu", "Big"], 10)
READ = "pair_style eam/alloy\npair_coeff * * a.eam Cu Big\n"


@pytest.mark.parametrize(
    ("text", "commands", "error"),
    [
        (GOOD, READ.replace("Big", "Zr"), "a.eam, line 4: there is no element Zr; the file has Cu Big"),
        (GOOD.rsplit("\n", 2)[0], READ, "a.eam, line 20: the file ends before the next value of a pair term"),
        ("", READ, "a.eam.*the file ends before the number of elements"),
        (GOOD.replace("-0.1 ", "-1.0D-01 ", 1).replace("-0.099995", "-1.0D-01"), READ, "line 7.*1.0D-01.*with E"),
        (GOOD.replace("2 Cu", "3 Cu"), READ, "line 4.*announces 3 elements, but names 2"),
        (GOOD.replace(" 10 0.5", " 4000000 0.5", 1), READ, "line 5.*limit"),
        (GOOD.replace(" 5.6\n", " 560\n"), READ, "line 5: the cutoff 560 is far beyond the tables, which end at 5.04"),
        (GOOD.replace("2 27.0", "2 0"), READ, "line 11: the mass must be positive"),
        (GOOD.replace("metal", "si"), READ, "line 1.*si units, but the script uses metal"),
        (GOOD, READ.replace("alloy", "fs"), "line 14.*for another EAM style"),
        (GOOD, "pair_style eam\npair_coeff * * a.eam", "reads funcfl files.*a.eam, line 4"),
        (funcfl("Cu", 10, 5, 2), "pair_style eam\npair_coeff 1 2 a.eam", "a file for each type"),
        (funcfl("Cu", 10, 5, 2), "pair_style eam\npair_coeff 1 1 a.eam\nmass 2 1\nrun 0", "no pair_coeff for types"),
        (GOOD, READ.replace("* *", "1 1"), r"the types must be \* \*"),
        (GOOD, READ.replace(" Big", ""), "each of the 2 types.*but has 1"),
        (GOOD, READ.replace("Big", "NULL") + "mass 2 1\nrun 0", "no pair_coeff for types"),
        (GOOD, READ + "write_restart a\nclear\nread_restart a\nrun 0", "eam/alloy has no pair_coeff"),
        (GOOD, READ + "pair_write 1 1 10 r 1 5 a.table A", "eam/alloy is a many-body potential"),
        (GOOD, READ + "compute g all group/group all\nthermo_style custom c_g\nrun 0", "group/group.*many-body"),
        (GOOD, READ + "variable s equal 1\nfix a all adapt 1 pair eam/alloy scale * * v_s\nrun 0", "no parameter"),
        (GOOD, READ + "create_atoms 1 single 0 0 0\nrun 0", "not finite"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_errors(mdrun, tmp_path, text, commands, error):
    (tmp_path / "a.eam").write_text(text)
    mdrun(crystal(2) + commands, error=error)


def test_the_tensile_test_yields(tmp_path):
    options = [ROOT / "inputs" / "in.tension", "-var", "cells", 4, "-var", "steps", 2000]
    run = execute([*mdrun_command(precision="mixed"), *options], tmp_path)
    assert run.status == 0, run.err
    _, strain, stress = np.loadtxt(tmp_path / "stress.txt").T
    assert strain[-1] == pytest.approx(0.2, abs=0.002)
    assert 6 < stress.max() < 13 and stress[-1] < 0.7 * stress.max()
    assert f"Strength in GPa: {stress.max():.2f}" in run.out


def test_published_files_agree_with_lammps(tmp_path):
    folder = Path(os.environ.get("MDRUN_POTENTIALS", "/usr/share/lammps/potentials"))
    lammps = os.environ.get("LAMMPS", "lmp")
    if not folder.is_dir() or not shutil.which(lammps):
        pytest.skip("needs LAMMPS and its potential files: set LAMMPS and MDRUN_POTENTIALS")
    options = [folder, "--lammps", lammps, "--mdrun", BINARY, "--device", DEVICE]
    run = execute([sys.executable, ROOT / "tools" / "potentials.py", *options], tmp_path, timeout=600)
    assert run.status == 0, run.out + run.err
