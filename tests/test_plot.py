"""tools/plot.py, judged by the numbers that its figures hold."""

import runpy
import sys

import numpy as np
import pytest
from harness import ROOT, execute, mdrun_command
from test_h5md import liquid, text_dump, text_frames

pytest.importorskip("matplotlib")

TOOL = ROOT / "tools" / "plot.py"
CHUNKS = """# Chunk-averaged data for fix 1 and group all
# Timestep Number-of-chunks Total-count
# Chunk Coord1 Ncount vx
10 2 7
  1 0.25 3 0.5
  2 0.75 4 1.5
20 2 7
  1 0.25 5 -0.5
  2 0.75 2 2.5
"""


@pytest.fixture(scope="module")
def draw():
    tool = runpy.run_path(str(TOOL))
    return lambda *arguments: tool["draw"](tool["parse"](list(map(str, arguments))))


def curves(figure):
    return {axes.get_ylabel(): axes.lines[0].get_xydata().tolist() for axes in figure.axes}


def test_averages(draw, tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"# Time-averaged data for fix 1\r\n# TimeStep c_a v_b\r\n10 1 2\r\n\r\n20\t3 4e0")
    assert curves(draw(path)) == {"c_a": [[10, 1], [20, 3]], "v_b": [[10, 2], [20, 4]]}
    path.write_text(CHUNKS)
    assert curves(draw(path, "vx")) == {"vx": [[0.25, -0.5], [0.75, 2.5]]}
    assert curves(draw(path, "--frame", 0, "vx", "-x", "Ncount")) == {"vx": [[3, 0.5], [4, 1.5]]}
    with pytest.raises(ValueError, match="no column vy; there are: Chunk Coord1 Ncount vx"):
        draw(path, "vy")


def test_log_and_frames(draw, mdrun, tmp_path):
    dumps = "dump 1 all h5md 5 a.h5md position species\ndump 2 all xyz 5 a.xyz.gz\n" + text_dump("all", 5, "type x y z")
    run = mdrun(liquid() + dumps + "run 5\nrun 5")
    rows = [row[:2] for table in run.tables for row in table[1:]]
    assert curves(draw(tmp_path / "log.lammps", "Temp")) == {"Temp": rows}
    atoms = text_frames(tmp_path / "a.dump")[1]
    atoms = atoms[np.argsort(atoms[:, 3])]
    for name in "a.dump", "a.h5md", "a.xyz.gz":
        dots = draw(tmp_path / name, "--frame", -2).axes[0].collections[0]
        assert np.column_stack([dots.get_array(), dots.get_offsets()]).data == pytest.approx(atoms[:, :3], abs=1e-5)


def test_the_example_as_its_comment_says(tmp_path):
    assert execute([*mdrun_command(), ROOT / "inputs" / "in.melt_h5md", "-var", "steps", 0], tmp_path).status == 0
    assert execute([sys.executable, TOOL, "melt.h5md", "--color", "velocity"], tmp_path).out == "melt.h5md.png\n"
    assert (tmp_path / "melt.h5md.png").read_bytes().startswith(b"\x89PNG")
