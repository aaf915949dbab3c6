"""The class `lammps`. LAMMPS's manual describes its methods, and docs/python.md says where mdrun differs."""

import functools
import os
import platform
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from ctypes import byref, c_bool, c_int64, c_void_p
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import catalogue, library
from . import constants as const
from .device import Device
from .library import Array, Error, Instance, Shape, Unsupported, encode, lib
from .numpy_wrapper import numpy_wrapper
from .views import View, Views, as_ctypes, as_pointer, narrow, pack_images, unpack_images

Self = TypeVar("Self", bound="lammps")
Text = str | bytes

ATOM_TYPES = {
    **dict.fromkeys(["id", "type", "mask", "image", "molecule"], const.LAMMPS_INT),
    **dict.fromkeys(["mass", "q", "radius", "rmass"], const.LAMMPS_DOUBLE),
    **dict.fromkeys(["x", "v", "f"], const.LAMMPS_DOUBLE_2D),
    **{"i_": const.LAMMPS_INT, "i2_": const.LAMMPS_INT_2D, "d_": const.LAMMPS_DOUBLE, "d2_": const.LAMMPS_DOUBLE_2D},
}
VARIABLE_TYPES = {
    **dict.fromkeys(["equal", "internal", "timer"], const.LMP_VAR_EQUAL),
    **dict.fromkeys(["atom", "atomfile"], const.LMP_VAR_ATOM),
    "vector": const.LMP_VAR_VECTOR,
}


def flat(data: Any, count: int, what: str) -> Any:
    """The first numbers of a sequence, an array or a pointer."""
    numbers = np.asarray(data[:count] if hasattr(data, "contents") else data).ravel()
    if len(numbers) < count:
        raise Error(f"ERROR: {what} needs {count} numbers, and has {len(numbers)}")
    return numbers[:count]


class Lacking(Unsupported, AttributeError):
    """So that `hasattr` says no."""


class Commands:
    """`lmp.cmd.run(100, pre="no")` runs `run 100 pre no`."""

    def __init__(self, lmp: "lammps") -> None:
        self._lmp = lmp

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name.startswith("_"):
            raise AttributeError(name)

        def run(*words: object, **keywords: object) -> None:
            line = [name, *words]
            for keyword, value in keywords.items():
                line += [keyword, ("yes" if value else "no") if isinstance(value, bool) else value]
            if any(map(callable, line)):
                raise Unsupported("mdrun cannot make a variable from a Python function")
            self._lmp.command(" ".join(map(str, line)))

        return run


class lammps:
    """One simulation. `cmdargs` are the options of the mdrun program, and `comm` is a communicator of mpi4py."""

    has_mpi_support = has_exceptions = has_gzip_support = True
    has_png_support = has_jpeg_support = has_ffmpeg_support = has_curl_support = False

    def __init__(
        self, name: str = "", cmdargs: Sequence[Text] | None = None, ptr: object = None, comm: Any = None
    ) -> None:
        if ptr is not None:
            raise Unsupported("mdrun cannot adopt an instance that was made elsewhere")
        if isinstance(cmdargs, str):
            raise TypeError("cmdargs is a list of words")
        mpi = sys.modules.get("mpi4py.MPI")
        if comm is None and mpi and mpi.Is_initialized() and not mpi.Is_finalized():
            comm = mpi.COMM_WORLD
        self.comm = comm
        if comm is not None and comm.Get_size() > 1 and not library.mpi_is_started():
            raise Error("ERROR: mpi4py uses another MPI library than the one that mdrun was built with")
        self._instance = Instance(cmdargs or [], comm.py2f() if comm is not None and library.mpi_is_started() else None)
        self._views = Views(self._instance)
        self._keywords: set[str] = set()
        self._vectors: dict[str, Any] = {}
        self._run(lib.mdrun_commands, "")

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._instance.close()

    def finalize(self) -> None:
        self.close()

    @property
    def numpy(self) -> numpy_wrapper:
        return numpy_wrapper(self)

    @property
    def cmd(self) -> Commands:
        return Commands(self)

    @functools.cached_property  # which a subclass may overwrite
    def device(self) -> Device:
        """The per-atom arrays on the device. LAMMPS has nothing like it."""
        return Device(self._views)

    if not TYPE_CHECKING:  # which would then accept any name

        def __getattr__(self, name):
            if name not in catalogue.LACKING:
                raise AttributeError(f"'lammps' object has no attribute '{name}'")
            raise Lacking(f"mdrun has no {name}: {catalogue.LACKING[name]}")

    # ---- Commands

    def _run(self, function: Any, text: object) -> None:
        with self._instance.lock:
            self._views.push()
            try:
                self._instance.run(function, text)
            except BaseException:
                with suppress(Error):  # the first failure counts
                    self._views.pull()
                raise
            self._views.pull()

    def command(self, cmd: Text | None) -> None:
        line = encode(cmd or "")
        self._run(lib.mdrun_commands, line if b'"""' in line else line.replace(b"\n", b" ").replace(b"\r", b" "))

    def commands_list(self, cmdlist: Iterable[Text]) -> None:
        self._run(lib.mdrun_commands, b"\n".join(encode(line).rstrip(b"\r\n") for line in cmdlist))

    def commands_string(self, multicmd: Text) -> None:
        self._run(lib.mdrun_commands, multicmd)

    def file(self, path: Text | os.PathLike[str] | None) -> None:
        if path:
            self._run(lib.mdrun_file, path)

    @property
    def is_running(self) -> bool:
        return self._instance.is_running

    def force_timeout(self) -> None:
        """Ends the present run and skips later ones. A callback or another thread may call it."""
        if self.is_running:
            lib.mdrun_interrupt(self._instance.handle, library.TIME_OUT)
        else:
            self.command("timer timeout 0")

    def error(self, error_type: int, error_text: str) -> None:
        if error_type & (const.LMP_ERROR_ONE | const.LMP_ERROR_ALL):
            raise Error(f"ERROR: {error_text}")
        warnings.warn(error_text, stacklevel=2)

    def flush_buffers(self, *_: object) -> None:
        """There is nothing to do: each call flushes the log, and computes are evaluated whenever they are asked for."""

    clearstep_compute = addstep_compute = addstep_compute_all = flush_buffers

    def set_show_error(self, flag: bool) -> bool:
        """Errors are raised and logged, but never printed."""
        return False

    # ---- Settings

    def _setting(self, name: str) -> Any:
        """A number, a list, a text or None."""
        if name in catalogue.FIXED_SETTINGS:
            return catalogue.FIXED_SETTINGS[name]
        if name[:3] == "box" and name[3:] in ("xlo", "ylo", "zlo", "xhi", "yhi", "zhi"):
            return self._setting("box" + name[4:])["xyz".index(name[3])]
        found = None if name in ATOM_TYPES else self._instance.find(catalogue.SYNONYMS.get(name, name))
        if found is None or isinstance(found, str):
            return found
        return found.item() if found.size == 1 else found.ravel().tolist()

    def extract_setting(self, name: str) -> int:
        found = self._setting(name)
        return found if isinstance(found, int) else -1

    def extract_global(self, name: str, dtype: int | None = None) -> Any:
        return self._setting(name)

    def extract_global_datatype(self, name: str) -> int:
        found = self._setting(name)
        if name in catalogue.LONG_INTEGERS:
            return const.LAMMPS_INT64
        kinds = {int: const.LAMMPS_INT, float: const.LAMMPS_DOUBLE, str: const.LAMMPS_STRING}
        return kinds.get(type(found[0] if isinstance(found, list) else found), const.LAMMPS_NONE)

    def get_natoms(self) -> int:
        return self._instance.integer("natoms")

    def extract_box(self) -> tuple[list[float], list[float], float, float, float, list[int], int]:
        if not self._setting("box_exist"):
            return [0.0] * 3, [0.0] * 3, 0.0, 0.0, 0.0, [0] * 3, 0
        lo, hi, xy, yz, xz, periodic, changes = map(
            self._setting, "boxlo boxhi xy yz xz periodicity box_change".split()
        )
        return lo, hi, xy, yz, xz, periodic, changes

    def reset_box(self, boxlo: Sequence[float], boxhi: Sequence[float], xy: float, yz: float, xz: float) -> None:
        if self.get_natoms():
            raise Error("ERROR: reset_box is not possible once there are atoms: use the command change_box")
        axes = "xyz"[: self._setting("dimension")]
        words = [f"{axis} final {float(boxlo[d])!r} {float(boxhi[d])!r}" for d, axis in enumerate(axes)]
        tilts = {"xy": xy, "yz": yz, "xz": xz}
        words += [f"{k} final {float(tilt)!r}" for k, tilt in tilts.items() if tilt or self._setting("triclinic")]
        self.command(f"change_box all {' '.join(words)} units box")

    def version(self) -> int:
        """That of the LAMMPS whose calls this class follows. `mdrun.__version__` is mdrun's own."""
        return catalogue.LAMMPS_VERSION

    def get_os_info(self) -> str:
        return f"{platform.platform()}\nmdrun {self._setting('version')} on {self._setting('device')}\n"

    def get_mpi_comm(self) -> Any:
        return self.comm

    @property
    def has_gpu_device(self) -> bool:
        return self._instance.integer("gpu") >= 0

    def get_gpu_device_info(self) -> str:
        return str(self._setting("device")) if self.has_gpu_device else ""

    @property
    def accelerator_config(self) -> dict[str, dict[str, list[str]]]:
        return {package: {"api": [], "precision": []} for package in ("GPU", "KOKKOS", "INTEL", "OPENMP")}

    @property
    def installed_packages(self) -> list[str]:
        return list(catalogue.PACKAGES)

    def has_package(self, name: str) -> bool:
        return name in catalogue.PACKAGES

    def available_styles(self, category: str) -> list[str]:
        listed = self._instance.find(f"styles {category}") or ""
        return sorted({*listed.split(), *catalogue.STYLES.get(category, "").split()})

    def has_style(self, category: str, name: str) -> bool:
        return name in self.available_styles(category)

    def available_ids(self, category: str) -> list[str]:
        return str(self._instance.find(f"ids {category}") or "").split()

    def has_id(self, category: str, name: str) -> bool:
        return name in self.available_ids(category)

    def available_plugins(self, category: str | None = None) -> list[str]:
        return []

    # ---- Thermo, variables, computes and fixes

    def _evaluate(self, name: str, shape: Shape) -> Any:
        with self._instance.lock:
            self._views.push()
            if shape == Shape.SCALAR:
                return self._instance.number(lib.mdrun_evaluate, name, shape)
            return self._instance.ask(lib.mdrun_evaluate, name, shape)

    def get_thermo(self, name: str) -> float:
        if name not in self._keywords:
            if not self._instance.find(f"keyword {name}"):
                warnings.warn(f"'{name}' is not a thermo keyword, so get_thermo gives 0", stacklevel=2)
                return 0.0
            self._keywords.add(name)
        return float(self._evaluate(name, Shape.SCALAR))

    @property
    def last_thermo_step(self) -> int:
        return self._instance.integer("last_thermo_step")

    def last_thermo(self) -> dict[str, float] | None:
        with self._instance.lock:
            numbers, whole = self._instance.find("last_thermo").tolist()
            titles = os.fsdecode(self._instance.answer.text or b"").split("\n")
        return {titles[k]: int(number) if whole[k] else number for k, number in enumerate(numbers)} or None

    def expand(self, line: Text) -> str:
        return str(self._evaluate(os.fsdecode(line), Shape.TEXT))

    def eval(self, expr: str) -> float:
        return float(self._evaluate(expr, Shape.SCALAR))

    def _variable(self, name: str, group: str | None, vartype: int | None) -> Any:
        style = self._instance.find(f"variable {name}")
        if style is None and vartype is None:
            return None
        if style is None:
            raise Error(f"ERROR: There is no variable '{name}'")
        kind = VARIABLE_TYPES.get(style, const.LMP_VAR_STRING)
        if kind == const.LMP_VAR_ATOM:
            return self._evaluate(f"v_{name} {group or 'all'}", Shape.PER_ATOM)[:, 0]
        if kind == const.LMP_VAR_VECTOR:
            return self._evaluate(f"v_{name}", Shape.VECTOR)[:, 0]
        if style == "equal" or (kind == const.LMP_VAR_STRING and vartype == const.LMP_VAR_EQUAL):
            return self._evaluate(f"v_{name}", Shape.SCALAR)
        return self.expand(f"${{{name}}}") if style == "format" else self._setting(f"v_{name}")

    def extract_variable(self, name: str, group: str | None = None, vartype: int | None = None) -> Any:
        found = self._variable(name, group, vartype)
        return as_ctypes(found) if isinstance(found, np.ndarray) else found

    def set_string_variable(self, name: str, value: object) -> int:
        if self._instance.find(f"variable {name}") != "string":
            return -1
        self._instance.call(lib.mdrun_set, encode(f"v_{name}"), byref(Array(text=encode(value))))
        return 0

    set_variable = set_string_variable

    def set_internal_variable(self, name: str, value: float) -> int:
        if self._instance.find(f"variable {name}") != "internal":
            return -1
        self._instance.set(f"v_{name}", [value])
        return 0

    def _output(self, name: str, style: int, kind: int) -> Any:
        """Of a compute or a fix: a number, a size, or a copy of the values."""
        if style not in range(3) or kind not in range(6):
            raise Error(f"ERROR: {name} has nothing of the style {style} and the type {kind}")
        is_vector = kind in (const.LMP_TYPE_VECTOR, const.LMP_SIZE_VECTOR)
        if style == const.LMP_STYLE_GLOBAL and kind == const.LMP_TYPE_SCALAR:
            return self._evaluate(name, Shape.SCALAR)
        shapes = [Shape.VECTOR if is_vector else Shape.ARRAY, Shape.PER_ATOM, Shape.LOCAL]
        values = self._evaluate(name, shapes[style])
        columns = 0 if style != const.LMP_STYLE_GLOBAL and values.shape[1] == 1 else values.shape[1]
        if kind == const.LMP_SIZE_COLS:
            return columns
        if kind not in (const.LMP_TYPE_VECTOR, const.LMP_TYPE_ARRAY):
            return None if style == const.LMP_STYLE_ATOM else len(values)
        if style != const.LMP_STYLE_GLOBAL and is_vector == bool(columns):
            raise Error(f"ERROR: {name} has {'an array, not a vector' if columns else 'a vector, not an array'}")
        return values[:, 0] if is_vector else values

    def extract_compute(self, cid: str, cstyle: int, ctype: int) -> Any:
        found = self._output(f"c_{cid}", cstyle, ctype)
        return as_pointer(found) if isinstance(found, np.ndarray) else found

    def _fix_output(self, fid: str, style: int, kind: int, row: int, column: int) -> Any:
        found = self._output(f"f_{fid}", style, kind)
        if style != const.LMP_STYLE_GLOBAL or not isinstance(found, np.ndarray):
            return found
        index = (row, column)[: found.ndim]
        if not all(0 <= k < size for k, size in zip(index, found.shape, strict=True)):
            raise Error(f"ERROR: Fix {fid} has no element {index}: its shape is {found.shape}")
        return float(found[index])

    def extract_fix(self, fid: str, fstyle: int, ftype: int, nrow: int = 0, ncol: int = 0) -> Any:
        found = self._fix_output(fid, fstyle, ftype, nrow, ncol)
        return as_pointer(found) if isinstance(found, np.ndarray) else found

    # ---- This rank's atoms

    def _view(self, name: str) -> View | None:
        with self._instance.lock:
            return self._views.open(name) if self.extract_atom_datatype(name) != const.LAMMPS_NONE else None

    def extract_atom(self, name: str, dtype: int | None = None) -> Any:
        """A pointer to a live array of this rank's atoms in the order of their IDs, or None if there is none."""
        view = self._view(name)
        return view and as_pointer(view.lend())

    def extract_atom_datatype(self, name: str) -> int:
        return ATOM_TYPES.get("".join(name.partition("_")[:2]), const.LAMMPS_NONE)

    def extract_atom_size(self, name: str, dtype: int) -> int:
        view = self._view(name)
        if view is None:
            return -1
        return view.memory.shape[1] if dtype == const.LMP_SIZE_COLS and view.memory.ndim == 2 else view.rows

    def map_atom(self, atomid: int) -> int:
        ids = self._instance.find("id")[:, 0]
        row = int(np.searchsorted(ids, atomid))
        return row if row < len(ids) and ids[row] == atomid else -1

    def encode_image_flags(self, ix: int, iy: int, iz: int) -> int:
        return int(pack_images([ix, iy, iz]))

    def decode_image_flags(self, image: int) -> list[int]:
        return [int(flag) for flag in unpack_images(image)]

    # ---- All atoms

    def _change(self, function: Any, *arguments: object) -> None:
        with self._instance.lock:
            self._views.push()
            self._instance.call(function, *arguments)
            self._views.pull()

    def _gather(self, name: str, dtype: int, count: int, ids: Any = None, rows: int = 0) -> Any:
        if dtype not in (0, 1):
            raise Error("ERROR: The type to gather is 0 for integers or 1 for doubles")
        with self._instance.lock:
            self._views.push()
            address = None if ids is None else c_void_p(ids.ctypes.data)
            values = self._instance.ask(lib.mdrun_gather, name, address, c_int64(rows))
        if name == "image" and count == 1:
            values = pack_images(values)[:, None]
        if values.shape[1] != count:
            raise Error(f"ERROR: {name} has {values.shape[1]} values for each atom, not {count}")
        if dtype == 0 and values.dtype != np.int64:
            raise Error(f"ERROR: {name} holds doubles, which have the type 1")
        return as_ctypes(values.astype(np.float64, copy=False) if dtype else narrow(values))

    def gather(self, name: str, dtype: int, count: int) -> Any:
        return self._gather(name, dtype, count)

    def gather_concat(self, name: str, dtype: int, count: int) -> Any:
        return self._gather(name, dtype, count, rows=library.BY_RANK)

    def gather_subset(self, name: str, dtype: int, count: int, ndata: int, ids: Any) -> Any:
        return self._gather(name, dtype, count, flat(ids, ndata, "ids").astype(np.int64), ndata)

    def _scatter(self, name: str, count: int, rows: int, ids: Any, data: Any) -> None:
        values = flat(data, rows * count, f"Scattering {name}").reshape(rows, count)
        if name == "image" and count == 1:
            values = unpack_images(values[:, 0])
        if name.startswith("f_") and "." not in name:  # only the forces of a fix external can be written
            name += ".force"
        address = None if ids is None else c_void_p(ids.ctypes.data)
        self._change(lib.mdrun_scatter, encode(name), address, byref(Array.of(values)))

    def scatter(self, name: str, dtype: int, count: int, data: Any) -> None:
        self._scatter(name, count, self.get_natoms(), None, data)

    def scatter_subset(self, name: str, dtype: int, count: int, ndata: int, ids: Any, data: Any) -> None:
        self._scatter(name, count, ndata, flat(ids, ndata, "ids").astype(np.int64), data)

    gather_atoms, gather_atoms_concat, gather_atoms_subset = gather, gather_concat, gather_subset
    scatter_atoms, scatter_atoms_subset = scatter, scatter_subset

    def _gather_bonded(self, kind: str) -> tuple[int, Any]:
        rows = self._evaluate(kind, Shape.ARRAY)
        return len(rows), as_ctypes(narrow(rows))

    def gather_bonds(self) -> tuple[int, Any]:
        return self._gather_bonded("bonds")

    def gather_angles(self) -> tuple[int, Any]:
        return self._gather_bonded("angles")

    def gather_dihedrals(self) -> tuple[int, Any]:
        return 0, as_ctypes(np.zeros(0, np.int32))

    gather_impropers = gather_dihedrals

    def create_atoms(
        self, n: int, atomid: Any, atype: Any, x: Any, v: Any = None, image: Any = None, shrinkexceed: bool = False
    ) -> int:
        """Gives the number of atoms that were made."""

        def given(data: Any) -> bool:
            return data is not None and (hasattr(data, "contents") or len(data) > 0)

        rows = np.zeros((n, 11 if given(image) else 8))
        rows[:, 1], rows[:, 2:5] = flat(atype, n, "atype"), flat(x, 3 * n, "x").reshape(n, 3)
        if given(atomid):
            rows[:, 0] = flat(atomid, n, "atomid")
        if given(v):
            rows[:, 5:8] = flat(v, 3 * n, "v").reshape(n, 3)
        if given(image):
            rows[:, 8:] = unpack_images(flat(image, n, "image"))
        before = self.get_natoms()
        self._change(lib.mdrun_create_atoms, byref(Array.of(rows)), c_bool(shrinkexceed))
        return self.get_natoms() - before

    # ---- fix external

    def set_fix_external_callback(self, fix_id: str, callback: Callable[..., object], caller: object = None) -> None:
        """`callback(caller, step, nlocal, ids, x, f)` fills f. If it raises, the run ends with that exception."""
        views, instance = self._views, self._instance

        def serve() -> None:
            views.pull()
            ids, x, f = map(views.numpy, ("id", "x", f"f_{fix_id}.force"))
            callback(caller, instance.integer("ntimestep"), len(ids), ids, x, f)
            del ids, x, f
            views.push()

        instance.set_callback(fix_id, serve)

    def _external_force(self, fix_id: str) -> View:
        with self._instance.lock:
            view = self._views.open(f"f_{fix_id}.force")
        if view is None:
            raise Error(f"ERROR: There is no fix external with the ID '{fix_id}'")
        return view

    def fix_external_get_force(self, fix_id: str) -> Any:
        return as_pointer(self._external_force(fix_id).lend())

    def fix_external_set_energy_global(self, fix_id: str, eng: float) -> None:
        self._instance.set(f"f_{fix_id}.energy", [eng])

    def fix_external_set_virial_global(self, fix_id: str, virial: ArrayLike) -> None:
        self._instance.set(f"f_{fix_id}.virial", flat(virial, 6, "The virial"))

    def fix_external_set_energy_peratom(self, fix_id: str, eatom: ArrayLike) -> None:
        self._instance.set(f"f_{fix_id}.atom_energy", flat(eatom, self._instance.integer("nlocal"), "eatom"))

    def fix_external_set_virial_peratom(self, fix_id: str, vatom: ArrayLike) -> None:
        values = flat(vatom, 6 * self._instance.integer("nlocal"), "vatom")
        self._instance.set(f"f_{fix_id}.atom_virial", values.reshape(-1, 6))

    def fix_external_set_vector_length(self, fix_id: str, length: int) -> None:
        self._instance.set(f"f_{fix_id}.vector", np.zeros(length))
        self._vectors[fix_id] = np.zeros(length)

    def fix_external_set_vector(self, fix_id: str, idx: int, val: float) -> None:
        """The index counts from 1."""
        vector = self._vectors.get(fix_id, np.zeros(0))
        if not 1 <= idx <= len(vector):
            raise Error(f"ERROR: The vector of fix {fix_id} has {len(vector)} elements, so none with the index {idx}")
        vector[idx - 1] = val
        self._instance.set(f"f_{fix_id}.vector", vector)
