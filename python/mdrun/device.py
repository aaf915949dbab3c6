"""Per-atom arrays where the engine keeps them, for PyTorch, CuPy, JAX and NumPy, by the DLPack protocol."""

import ctypes
import sys
import threading
from collections.abc import Callable
from ctypes import byref, c_bool, c_char_p, c_int, c_void_p, py_object
from typing import Any

import numpy as np

from .library import encode, lib
from .views import Views

ON_CPU, ON_CUDA = 1, 2
PLAIN, VERSIONED = b"dltensor", b"dltensor_versioned"
DELETER_OFFSET = {PLAIN: 56, VERSIONED: 16}  # in bytes

new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
capsule_is = ctypes.PYFUNCTYPE(c_int, py_object, c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))

# Capsules that no consumer is known to have taken. They have no destructor, since one in Python is not safe.
offered: list[tuple[object, bytes]] = []
withdrawing = threading.Lock()  # instances on other threads share the list


def withdraw_offers() -> None:
    """A consumer renames its capsule. One that was dropped without that is returned here."""
    for _ in range(len(offered)):
        capsule, name = offered.pop(0)
        if not capsule_is(capsule, name):
            continue
        alone = object()
        if sys.getrefcount(capsule) > sys.getrefcount(alone):
            offered.append((capsule, name))
        else:
            tensor = capsule_pointer(capsule, name)
            ctypes.CFUNCTYPE(None, c_void_p).from_address(tensor + DELETER_OFFSET[name])(tensor)


class DeviceArray:
    """Stands for one per-atom array. Each `from_dlpack` of it gives the memory in which the atoms now are."""

    def __init__(self, views: Views, name: str, column: int = -1) -> None:
        self._views, self._name, self._column = views, name, column

    def column(self, index: int) -> "DeviceArray":
        """One component, whose memory has no gaps. JAX needs that."""
        if index < 0:
            raise IndexError("columns count from 0")
        return DeviceArray(self._views, self._name, index)

    def __dlpack_device__(self) -> tuple[int, int]:
        gpu = self._views.instance.integer("gpu")
        return (ON_CPU, 0) if gpu < 0 else (ON_CUDA, gpu)

    def __dlpack__(
        self,
        *,
        stream: object = None,  # the engine's work is complete, so any stream may follow
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("mdrun lends its arrays where they are. Copy the result, or use extract_atom")
        name = VERSIONED if max_version and max_version[0] >= 1 else PLAIN
        tensor, instance = c_void_p(), self._views.instance
        with instance.lock:
            with withdrawing:
                withdraw_offers()
            self._views.push()
            instance.call(lib.mdrun_lend, encode(self._name), self._column, c_bool(name == VERSIONED), byref(tensor))
        capsule = new_capsule(tensor, name, None)
        offered.append((capsule, name))
        return capsule


class Device:
    """`lmp.device["x"]` is an array on the device, and `lmp.device["v"] = array` fills one from there."""

    def __init__(self, views: Views) -> None:
        self._views = views

    def __getitem__(self, name: str) -> DeviceArray:
        return DeviceArray(self._views, name)

    def __setitem__(self, name: str, array: Any) -> None:
        with self._views.instance.lock:
            self._views.push()
            capsule = self._take(name, array)
            self._views.instance.find("natoms")  # completes the work, so that the array may go
            del capsule
            self._views.pull()

    def _take(self, name: str, array: Any) -> object:
        """Gives what keeps the array alive."""
        if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
            array = np.require(array, requirements="W")  # NumPy exports no other
        capsule = array.__dlpack__()
        self._views.instance.call(lib.mdrun_take, encode(name), c_void_p(capsule_pointer(capsule, PLAIN)))
        return capsule

    def set_callback(self, fix_id: str, callback: Callable[[int], Any]) -> None:
        """Makes `callback(step)` give the forces of a `fix external pf/callback`, as an array on the device.

        It may return `forces`, `(forces, energy)` or `(forces, energy, virial)`. The rows of the last two are summed
        over all ranks. None leaves a part as it was.
        """
        views = self._views
        names = [f"f_{fix_id}.{part}" for part in ("force", "energy", "virial")]
        held: list[object] = []

        def serve() -> None:
            held.clear()
            views.pull()
            result = callback(views.instance.integer("ntimestep"))
            views.push()
            parts = result if isinstance(result, tuple) else (result,)
            if len(parts) > len(names):
                raise TypeError("a device callback returns the forces, and perhaps the energy and the virial")
            held.extend(self._take(name, part) for name, part in zip(names, parts, strict=False) if part is not None)

        views.instance.set_callback(fix_id, serve)
