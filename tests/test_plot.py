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


@pytest.mark.parametrize(
    "text, expected",
    [
        ("# a\n# b\n# Row r g\n9 3\n1 0.1 0\n2 0.3 2\n3 0.5 1", {"g": [[0.1, 0], [0.3, 2], [0.5, 1]]}),
        ("# a\n# b\n# Row u\n9 3\n1 1\n2 2\n3 3", {"u": [[1, 1], [2, 2], [3, 3]]}),
        ("# a\n# b\n# Index TimeDelta Ncount c\n9 2\n1 0 8 3\n2 5 7 2", {"c": [[0, 3], [5, 2]]}),
        ("# a\n# b\n# Bin Coord Count\n9 2 7 0 0 1\n1 0.25 3\n2 0.75 4", {"Count": [[0.25, 3], [0.75, 4]]}),
        ("# a\n# Time c\n# Timestep: 0\n0 9\n# Timestep: 9\n0 3\n0.5 2", {"c": [[0, 3], [0.5, 2]]}),
    ],
    ids=["rdf", "vector", "correlate", "histo", "long"],
)
def test_the_abscissa(draw, tmp_path, text, expected):
    (tmp_path / "a").write_text(text)
    assert curves(draw(tmp_path / "a")) == expected


def test_two_files_on_logarithmic_axes(draw, tmp_path):
    (tmp_path / "a").write_text(CHUNKS)
    (tmp_path / "b").write_text(CHUNKS.replace("2.5", "7"))
    (axes,) = draw(tmp_path / "a", "vx", "--also", tmp_path / "b", "--log", "x").axes
    assert [line.get_ydata().tolist() for line in axes.lines] == [[-0.5, 2.5], [-0.5, 7]]
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "linear")
    assert axes.xaxis.get_major_formatter()(0.01) == "0.01"


def test_a_tilted_box_and_its_types(draw, mdrun, tmp_path):
    mdrun("""region cell prism 1 5 2 7 0 6 -1 2 0.5\ncreate_box 7 cell\nmass * 1
        create_atoms 2 single 3 3 1\ncreate_atoms 7 single 3 4 2\ncreate_atoms 2 single 3 5 3
        dump 1 all h5md 1 a.h5md position species\ndump 2 all custom 1 a.dump type x y z\nrun 0""")
    corners = {(1 + 4 * a - b + 2 * c, 2 + 5 * b + 0.5 * c) for a in (0, 1) for b in (0, 1) for c in (0, 1)}
    for name in "a.dump", "a.h5md":
        figure = draw(tmp_path / name)
        (axes,) = figure.axes
        assert len(axes.lines) == 12 and {tuple(end) for line in axes.lines for end in line.get_xydata()} == corners
        assert [text.get_text() for text in figure.legends[0].texts] == ["2", "7"]
        first, second, third = map(tuple, axes.collections[0].to_rgba(axes.collections[0].get_array()))
        assert first == third != second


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
