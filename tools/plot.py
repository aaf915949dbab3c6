#!/usr/bin/env python3
"""Plots the columns of a log, of a fix ave/time or ave/chunk file, or one frame of a trajectory, to a PNG file."""

import argparse
import gzip
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import h5py  # type: ignore[import-untyped]
import numpy as np
from matplotlib import rcParams
from matplotlib.figure import Figure
from numpy.typing import NDArray

Columns = dict[str, NDArray[np.float64]]
POSITIONS = [[axis + kind for axis in "xy"] for kind in ("", "u", "s", "su")]


@dataclass
class Table:
    title: str
    columns: Columns
    of_atoms: bool = False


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
    if len(comments) < 3:
        yield Table("", columns_of(comments[-1], [words, *(row for row in lines if not row[0].startswith("#"))]))
        return
    while words:
        if len(words) < 2:
            raise ValueError(f"expected a step and a number of rows, found '{words[0]}'")
        yield Table(f"step {words[0]}", columns_of(comments[-1], list(islice(lines, int(words[1])))))
        words = next(lines, [])


def dump_tables(lines: Iterator[list[str]]) -> Iterator[Table]:
    item = {"TIMESTEP": "", "NUMBER": "0"}
    for words in lines:
        if words[:2] == ["ITEM:", "ATOMS"]:
            rows = list(islice(lines, int(item["NUMBER"])))
            yield Table(f"step {item['TIMESTEP']}", columns_of(words[2:], rows), of_atoms=True)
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


def h5md_table(path: Path, frame: int) -> Table:
    """Velocities and forces become their magnitudes."""
    with h5py.File(path) as file:
        group = file["particles/trajectory"]
        step = group["position/step"][frame]
        columns: Columns = dict(zip("xyz", group["position/value"][frame].T, strict=True))
        for name, element in group.items():
            if isinstance(element, h5py.Dataset):
                columns[name] = element[:]
            elif name not in ("box", "position", "image") and len(rows := np.flatnonzero(element["step"][:] <= step)):
                values = element["value"][rows[-1]]
                columns[name] = np.linalg.norm(values, axis=1) if values.ndim > 1 else values
        return Table(f"step {step}", columns, of_atoms=True)


def column(table: Table, name: str) -> NDArray[np.float64]:
    if name not in table.columns:
        raise ValueError(f"there is no column {name}; there are: {' '.join(table.columns)}")
    return table.columns[name]


def draw_curves(table: Table, x: str | None, ys: list[str]) -> Figure:
    x = x or ("Coord1" if "Coord1" in table.columns else next(iter(table.columns)))
    ys = ys or [name for name in table.columns if name not in (x, "Chunk")]
    figure = Figure((7, 1.5 + 1.5 * len(ys)), layout="constrained")
    panels = figure.subplots(len(ys), sharex=True, squeeze=False)[:, 0]
    for axes, y in zip(panels, ys, strict=True):
        axes.plot(column(table, x), column(table, y), ".-" if len(column(table, x)) < 100 else "-")
        axes.set_ylabel(y)
    panels[-1].set_xlabel(x)
    return figure


def draw_atoms(table: Table, x: str | None, ys: list[str], color: str | None) -> Figure:
    """Seen along the third axis, with the nearest atoms on top."""
    plane = next((names for names in POSITIONS if names[0] in table.columns), POSITIONS[0])
    x, y = x or plane[0], ys[0] if ys else plane[1]
    color = color or next((name for name in ("type", "species") if name in table.columns), None)
    depths = [name for axis in "xyz" if (name := axis + x[1:]) in table.columns and name not in (x, y)]
    order = np.argsort(table.columns[depths[0]] if depths else column(table, x))
    figure = Figure((7, 6), layout="constrained")
    axes = figure.subplots()
    size = np.clip(1e5 / max(1, len(order)), 0.2, 60)
    shades = column(table, color)[order] if color else None
    dots = axes.scatter(column(table, x)[order], column(table, y)[order], size, shades, linewidths=0)
    axes.set(xlabel=x, ylabel=y, aspect="equal" if x[0] in "xyz" and y[0] in "xyz" else "auto")
    if color:
        figure.colorbar(dots, label=color)
    return figure


def draw(options: argparse.Namespace) -> Figure:
    path = options.file
    table = h5md_table(path, options.frame) if h5py.is_hdf5(path) else text_table(path, options.frame)
    if table.of_atoms:
        figure = draw_atoms(table, options.x, options.columns, options.color)
    else:
        figure = draw_curves(table, options.x, options.columns)
    figure.suptitle(f"{path.name}  {table.title}".strip())
    return figure


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a log, an ave/time or ave/chunk file, a text dump or an H5MD file")
    parser.add_argument("columns", nargs="*", default=[], help="what to plot upwards (default: all, or y for atoms)")
    parser.add_argument("-x", help="what to plot to the right (default: the step, the bin's position, or x for atoms)")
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
