#!/usr/bin/env python3
"""Plots the columns of a log, of the file of an ave/ fix, or one frame of a trajectory, to a PNG file."""

import argparse
import gzip
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice, product
from pathlib import Path
from typing import TextIO

import h5py  # type: ignore[import-untyped]
import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter
from numpy.typing import NDArray

Columns = dict[str, NDArray[np.float64]]
POSITIONS = [[axis + kind for axis in "xy"] for kind in ("", "u", "s", "su")]
ABSCISSAE = ("Coord1", "Coord", "TimeDelta")
COUNTERS = ("Chunk", "Row", "Bin", "Index", "Origins")
KINDS = ("type", "species")


@dataclass
class Table:
    title: str
    columns: Columns
    of_atoms: bool = False
    box: NDArray[np.float64] | None = None  # its rows are the three edges and the lower corner


def columns_of(names: list[str], rows: list[list[str]]) -> Columns:
    """The columns that hold numbers."""
    if any(len(row) != len(names) for row in rows):
        raise ValueError(f"a row does not have the {len(names)} columns {' '.join(names)}")
    cells = np.array(rows, dtype=str).reshape(len(rows), len(names)).T
    return {name: cell.astype(float) for name, cell in zip(names, cells, strict=True) if all(map(is_number, cell[:1]))}


def is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def log_tables(lines: Iterator[list[str]]) -> Iterator[Table]:
    """One for each run. Runs that follow each other with the same columns count as one."""
    runs: list[tuple[list[str], list[list[str]]]] = []
    inside = False
    for words in lines:
        if words[:4] == ["Per", "MPI", "rank", "memory"]:
            names, inside = next(lines, []), True
            if not runs or runs[-1][0] != names:
                runs.append((names, []))
        elif runs and words == runs[-1][0]:
            inside = True
        elif words[:2] == ["Loop", "time"]:
            inside = False
        elif inside and len(words) == len(runs[-1][0]) and all(map(is_number, words)):
            runs[-1][1].append(words)
    return (Table("", columns_of(names, rows)) for names, rows in runs if rows)


def average_tables(lines: Iterator[list[str]]) -> Iterator[Table]:
    """With two lines of comments it is one table of scalars; with three, it has a table for each step."""
    comments: list[list[str]] = []
    words: list[str] = []
    for words in lines:
        if not words[0].startswith("#"):
            break
        comments.append(" ".join(words).lstrip("# ").split())
    else:
        return
    if comments[-1][:1] == ["Timestep:"]:  # of fix ave/correlate/long
        step, rows = comments[-1][-1], [words]
        for words in lines:
            if words[0].startswith("#"):
                yield Table(f"step {step}", columns_of(comments[-2], rows))
                step, rows = words[-1], []
            else:
                rows.append(words)
        yield Table(f"step {step}", columns_of(comments[-2], rows))
        return
    if len(comments) < 3:
        yield Table("", columns_of(comments[-1], [words, *(row for row in lines if not row[0].startswith("#"))]))
        return
    while words:
        if len(words) < 2:
            raise ValueError(f"expected a step and a number of rows, found '{words[0]}'")
        yield Table(f"step {words[0]}", columns_of(comments[-1], list(islice(lines, int(words[1])))))
        words = next(lines, [])


def dump_box(words: list[str], rows: list[list[str]]) -> NDArray[np.float64]:
    """A tilted box comes as the bounds that enclose it, a general one as its edges and its corner."""
    numbers = np.array(rows, dtype=float)
    if "abc" in words:
        return np.vstack([numbers[:, :3], numbers[:, 3]])
    xy, xz, yz = numbers[:, 2] if "xy" in words else np.zeros(3)
    tilts = np.array([[0, 0, 0], [xy, 0, 0], [xz, yz, 0]])
    low, high = numbers[:, 0] - tilts.clip(max=0).sum(0), numbers[:, 1] - tilts.clip(min=0).sum(0)
    return np.vstack([tilts + np.diag(high - low), low])


def dump_tables(lines: Iterator[list[str]]) -> Iterator[Table]:
    item, box = {"TIMESTEP": "", "NUMBER": "0"}, None
    for words in lines:
        if words[:2] == ["ITEM:", "ATOMS"]:
            rows = list(islice(lines, int(item["NUMBER"])))
            yield Table(f"step {item['TIMESTEP']}", columns_of(words[2:], rows), of_atoms=True, box=box)
        elif words[:2] == ["ITEM:", "BOX"]:
            box = dump_box(words, list(islice(lines, 3)))
        elif words[0] == "ITEM:" and words[1:] and words[1] in item:
            item[words[1]] = next(lines, ["0"])[0]


def xyz_tables(lines: Iterator[list[str]], raw: TextIO) -> Iterator[Table]:
    for words in lines:
        title = raw.readline().strip()
        rows = [row[:4] for row in islice(lines, int(words[0]))]
        types = {name: str(k + 1) for k, name in enumerate(sorted({row[0] for row in rows}))}
        rows = [[types[row[0]], *row[1:]] for row in rows]
        yield Table(title, columns_of(["type", "x", "y", "z"], rows), of_atoms=True)


def text_table(path: Path, frame: int) -> Table:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        start = next((words for words in map(str.split, file) if words), [""])
        file.seek(0)
        lines = (words for words in map(str.split, file) if words)
        if start[0] == "ITEM:":
            tables = dump_tables(lines)
        elif start[0].startswith("#"):
            tables = average_tables(lines)
        else:
            tables = xyz_tables(lines, file) if start[0].isdigit() else log_tables(lines)
        return pick(tables, frame)


def pick(tables: Iterator[Table], frame: int) -> Table:
    """As tables[frame], without holding them all."""
    kept = deque(tables, -frame) if frame < 0 else deque(islice(tables, frame, frame + 1))
    if len(kept) < max(1, -frame):
        raise ValueError("it has no table or frame" + ("" if frame == -1 else f" number {frame}"))
    return kept[0]


def latest(element: h5py.Group | None, step: int) -> NDArray[np.float64] | None:
    """Its last value up to this step."""
    if element is None or not len(rows := np.flatnonzero(element["step"][:] <= step)):
        return None
    return np.asarray(element["value"][rows[-1]])


def h5md_table(path: Path, frame: int) -> Table:
    """Velocities and forces become their magnitudes."""
    with h5py.File(path) as file:
        group = file["particles/trajectory"]
        step = group["position/step"][frame]
        columns: Columns = dict(zip("xyz", group["position/value"][frame].T, strict=True))
        for name, element in group.items():
            if isinstance(element, h5py.Dataset):
                columns[name] = element[:]
            elif name not in ("box", "position", "image") and (values := latest(element, step)) is not None:
                columns[name] = np.linalg.norm(values, axis=1) if values.ndim > 1 else values
        target = getattr(file.get(group.name, getlink=True), "path", group.name)
        edges, corner = latest(group.get("box/edges"), step), latest(file.get(f"parameters{target}/origin"), step)
        box = None if edges is None or corner is None else np.vstack([edges, corner])
        return Table(f"step {step}", columns, of_atoms=True, box=box)


def column(table: Table, name: str) -> NDArray[np.float64]:
    if name not in table.columns:
        raise ValueError(f"there is no column {name}; there are: {' '.join(table.columns)}")
    return table.columns[name]


def abscissa(table: Table) -> str:
    """The row's number comes last: what rises evenly beside it, such as the r of g(r), says more."""
    first, *others = table.columns
    if first == "Row" and others[1:]:
        steps = np.diff(table.columns[others[0]])
        if len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.01, atol=0):
            return others[0]
    return next((name for name in ABSCISSAE if name in others), first)


def draw_curves(tables: dict[Path, Table], x: str | None, ys: list[str]) -> Figure:
    first = next(iter(tables.values()))
    x = x or abscissa(first)
    dull = (x, *COUNTERS, "Ncount" if x == "TimeDelta" else x)
    ys = ys or [name for name in first.columns if name not in dull]
    figure = Figure((7, max(4, 1.5 + 1.5 * len(ys))), layout="constrained")
    panels = figure.subplots(len(ys), sharex=True, squeeze=False)[:, 0]
    for axes, y in zip(panels, ys, strict=True):
        for path, table in tables.items():
            axes.plot(column(table, x), column(table, y), ".-" if len(column(table, x)) < 100 else "-", label=str(path))
        axes.set_ylabel(y)
    panels[-1].set_xlabel(x)
    if len(tables) > 1:
        panels[0].legend()
    return figure


def draw_box(axes: Axes, box: NDArray[np.float64], x: str, y: str) -> None:
    if not any({x, y} <= {axis + kind for axis in "xyz"} for kind in ("", "u", "s", "su")):
        return
    corners = np.array(list(product((0, 1), repeat=3)))
    points = corners if "s" in x else corners @ box[:3] + box[3]
    for a, b in combinations(range(8), 2):
        if abs(corners[a] - corners[b]).sum() == 1:
            axes.plot(*points[[a, b]][:, ["xyz".index(x[0]), "xyz".index(y[0])]].T, color="black", linewidth=0.8)


def draw_atoms(table: Table, x: str | None, ys: list[str], color: str | None) -> Figure:
    """Seen along the third axis, with the nearest atoms on top."""
    plane = next((names for names in POSITIONS if names[0] in table.columns), POSITIONS[0])
    x, y = x or plane[0], ys[0] if ys else plane[1]
    color = color or next((name for name in KINDS if name in table.columns), None)
    depths = [name for axis in "xyz" if (name := axis + x[1:]) in table.columns and name not in (x, y)]
    order = np.argsort(table.columns[depths[0]] if depths else column(table, x))
    figure = Figure((7, 6), layout="constrained")
    axes = figure.subplots()
    size = np.clip(1e5 / max(1, len(order)), 0.2, 60)
    shades = column(table, color)[order] if color else None
    dots = axes.scatter(column(table, x)[order], column(table, y)[order], size, shades, linewidths=0)
    axes.set(xlabel=x, ylabel=y, aspect="equal" if x[0] in "xyz" and y[0] in "xyz" else "auto")
    if table.box is not None:
        draw_box(axes, table.box, x, y)
    if color in KINDS and shades is not None and 0 < len(kinds := np.unique(shades)) <= 10:
        dots.set_cmap(ListedColormap(colormaps["tab10"](np.arange(len(kinds)))))
        dots.set_norm(BoundaryNorm(np.append(kinds, kinds[-1] + 1) - 0.5, len(kinds)))
        handles, labels = dots.legend_elements(num=kinds.tolist(), fmt="{x:g}")
        figure.legend(handles, labels, title=color, loc="outside right center")
    elif color:
        figure.colorbar(dots, label=color)
    return figure


def read(path: Path, frame: int) -> Table:
    return h5md_table(path, frame) if h5py.is_hdf5(path) else text_table(path, frame)


def draw(options: argparse.Namespace) -> Figure:
    tables = {path: read(path, options.frame) for path in [options.file, *options.also]}
    table = tables[options.file]
    if not table.of_atoms:
        figure = draw_curves(tables, options.x, options.columns)
    elif options.also or options.log:
        raise ValueError("--also and --log are for curves, not for atoms")
    else:
        figure = draw_atoms(table, options.x, options.columns, options.color)
    for axes, axis in product(figure.axes, options.log or ""):
        (axes.set_xscale if axis == "x" else axes.set_yscale)("log", nonpositive="mask")
        ruler = axes.xaxis if axis == "x" else axes.yaxis
        ruler.set_major_formatter("{x:g}")  # the usual labels are formulas, which main() switches off
        ruler.set_minor_formatter(LogFormatter())
    figure.suptitle("" if options.also else f"{options.file.name}  {table.title}".strip())
    return figure


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a log, the file of an ave/ fix, a text dump or an H5MD file")
    parser.add_argument("columns", nargs="*", default=[], help="what to plot upwards (default: all, or y for atoms)")
    parser.add_argument("-x", help="what to plot to the right (default: the step, time or position)")
    parser.add_argument("--log", choices=["x", "y", "xy"], help="the axes that are logarithmic")
    parser.add_argument("--also", type=Path, action="append", default=[], metavar="FILE", help="adds its curves")
    parser.add_argument("--color", help="the column that colours atoms (default: their type)")
    parser.add_argument("--frame", type=int, default=-1, help="which frame or table, from 0 (default: -1, the last)")
    parser.add_argument("-o", "--output", type=Path, help="default: the file's name with .png added")
    return parser.parse_intermixed_args(arguments)


def main() -> None:
    options = parse(sys.argv[1:])
    output = options.output or Path(f"{options.file}.png")
    rcParams["text.parse_math"] = False  # a $ in a name is just that
    try:
        draw(options).savefig(output, format="png", dpi=120)
    except (OSError, EOFError, LookupError, ValueError) as error:
        sys.exit(f"ERROR: {options.file}: {error}")
    print(output)


if __name__ == "__main__":
    main()
