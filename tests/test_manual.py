"""Follows the manual as a reader would: its scripts and commands run, its code is the real code, and its links lead
somewhere."""

import os
import re
import shlex
import sys

import h5py
import numpy as np
import pytest
from harness import BINARY, DEVICE, ROOT, execute, words

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


def save_files(page, folder):
    """Each script names its file in its first comment."""
    for text in blocks(page, "(?:lammps|bash)"):
        (folder / re.search(r"^# (\S+)$", text, re.MULTILINE)[1]).write_text(text)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a shell script on the path. mdrun is there already."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), os.pathsep)

    def put(name, text):
        (tmp_path / "bin" / name).write_text(f"#!/bin/bash\n{text}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    put("mdrun", f'exec {shlex.quote(str(BINARY))} "$@" --device {DEVICE}')
    return put


def shell(commands, folder):
    run = execute(["bash", "-ec", commands], folder)
    assert run.status == 0, run.out[-2000:] + run.err
    return run


def test_the_tutorial(tmp_path, install):
    pytest.importorskip("matplotlib")
    install("mdrun-plot", f'exec {shlex.join([sys.executable, str(ROOT / "tools" / "plot.py")])} "$@"')
    save_files("tutorial.md", tmp_path)
    run = shell("".join(blocks("tutorial.md", "sh")), tmp_path)
    header, *rows = map(words, blocks("tutorial.md", "text")[0].splitlines())  # from LAMMPS
    assert run.tables[0][0] == header
    assert np.array(run.tables[0][1 : 1 + len(rows)]) == pytest.approx(np.array(rows), rel=1e-6)
    assert float(re.search(r"^D = (\S+)", run.out, re.MULTILINE)[1]) == pytest.approx(0.0325, rel=0.2)
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["atoms.png", "rdf.png", "thermo.png"]


def test_the_cluster_job_resubmits_itself_until_it_is_done(tmp_path, install):
    """The first job has no end in sight, and gets its signal once it has written a restart file."""
    install("sbatch", 'echo "submitted $1"')
    install(
        "srun",
        """"$@" -var cells 3 -var every 10 ${LAST:+-var last $LAST} &
        if [[ -z $LAST && $* == *in.continue* ]]; then
            while kill -0 $! && [ ! -e liquid.200.restart ]; do sleep 0.01; done
            kill -USR1 $!
        fi
        wait $!""",
    )
    save_files("cluster-jobs.md", tmp_path)
    first = shell("SLURM_JOB_ID=1 bash job.sh", tmp_path)
    assert "submitted job.sh" in first.out and "WARNING" not in first.out
    last = int(re.search(r"Stopped by SIGUSR1 at step (\d+)", first.out)[1]) // 10 * 10 + 50
    second = shell(f"SLURM_JOB_ID=2 LAST={last} bash job.sh", tmp_path)
    assert "submitted" not in second.out and "WARNING" not in second.out and (tmp_path / "final.data").exists()
    with h5py.File(tmp_path / "liquid.h5md") as file:
        assert list(file["particles/trajectory/position/step"]) == list(range(0, last + 1, 10))

    (tmp_path / "final.data").unlink()
    (tmp_path / "in.continue").write_text("no_such_command")
    failed = execute(["env", "LAST=0", "bash", "job.sh"], tmp_path)
    assert failed.status == 1 and "submitted" not in failed.out


@pytest.mark.filterwarnings("ignore")
def test_mdanalysis_gets_types_and_displacements(tmp_path, install, monkeypatch):
    pytest.importorskip("MDAnalysis")
    save_files("viewing.md", tmp_path)
    shell("mdrun in.mixture; mdrun in.convert", tmp_path)
    text, converted = (
        np.loadtxt((tmp_path / f"{name}.lammpstrj").read_text().splitlines()[-500:])
        for name in ("mixture", "converted")
    )
    assert converted == pytest.approx(text, abs=1e-4)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks("viewing.md", "python")[0], names)
    moved = (text[:, 2:] - names["universe"].trajectory[0].positions)[text[:, 1] == 2]
    assert len(moved) == 100 and names["msd"][-1] == pytest.approx((moved**2).sum(axis=1).mean(), rel=1e-4)


def test_the_recipes_quote_the_sources():
    sources = "\n".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]"))
    quotes = blocks("recipes.md", "c")
    assert quotes and [quote for quote in quotes if quote not in sources] == []


def test_the_recipes_give_what_they_expect(mdrun, monkeypatch):
    monkeypatch.setenv("LAMMPS_POTENTIALS", str(ROOT / "inputs"))
    run = mdrun("clear\n".join(blocks("recipes.md", "lammps")))
    got, expected = zip(*re.findall(r"^Got (.*), expected (.*)", run.out, re.MULTILINE), strict=True)
    assert len(got) == 4 and got == expected


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_links_and_paths_lead_somewhere():
    broken = []
    for page in PAGES:
        text = page.read_text()
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
        for name in re.findall(r"`([\w./]+/\w+\.(?:c|h|cu|cuh|py|sh)|inputs/[\w.]+)`", text):
            if not (ROOT / name).exists() and not (ROOT / "src" / name).exists():
                broken.append(f"{page.name}: {name}")
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
