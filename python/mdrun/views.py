"""Per-atom arrays that behave like LAMMPS's live ones.

The atoms are on the device, so the caller gets a copy in Python's memory. For as long as anything refers to it, its
changes go to the engine before each call, and the engine's come back after it.
"""

import ctypes
import functools
import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .library import Error, Instance

IMAGE_BITS, IMAGE_MASK, IMAGE_ZERO = 10, 1023, 512
IMAGE_SHIFTS = IMAGE_BITS * np.arange(3)
LEAST_CAPACITY = 16384  # rows; a view stays live for as long as the atoms fit


def pack_images(images: ArrayLike) -> Any:
    return (((np.asarray(images, np.int64) + IMAGE_ZERO) & IMAGE_MASK) << IMAGE_SHIFTS).sum(axis=-1)


def unpack_images(packed: ArrayLike) -> Any:
    return (np.asarray(packed, np.int64)[..., None] >> IMAGE_SHIFTS & IMAGE_MASK) - IMAGE_ZERO


def narrow(numbers: NDArray[Any]) -> NDArray[np.int32]:
    if numbers.size and numbers.max() > np.iinfo(np.int32).max:
        raise Error("ERROR: The values do not fit the 32-bit integers of this call")
    return numbers.astype(np.int32)


def element_of(numbers: NDArray[Any]) -> Any:
    return ctypes.c_int if numbers.dtype == np.int32 else ctypes.c_double


@functools.lru_cache(64)
def array_type(element: Any, length: int) -> Any:
    """ctypes forgets these, and is slow to make them."""
    return element * length


def as_ctypes(numbers: NDArray[Any]) -> Any:
    """A flat ctypes array on the same memory."""
    return array_type(element_of(numbers), numbers.size).from_buffer(numbers)


def check_index(pointer: Any, index: Any) -> Any:
    first, end = (index.start or 0, index.stop or 0) if isinstance(index, slice) else (index, index + 1)
    if first < 0 or end > len(pointer.memory):
        raise IndexError("the index is outside the array. If atoms were added, extract the array again")
    return index


@functools.cache
def pointer_type(element: Any) -> Any:
    """A ctypes pointer that refuses an index outside its memory."""
    plain: Any = ctypes.POINTER(element)

    members = {
        "_type_": element,
        "__getitem__": lambda self, index: plain.__getitem__(self, check_index(self, index)),
        "__setitem__": lambda self, index, value: plain.__setitem__(self, check_index(self, index), value),
    }
    return type(plain)(plain.__name__, (plain,), members)


def as_pointer(numbers: NDArray[Any]) -> Any:
    """As C's `double *` or `double **`. It keeps the numbers alive."""
    element = element_of(numbers)
    memory = numbers if numbers.size else np.zeros(1, numbers.dtype)
    if numbers.ndim == 2:
        memory = memory.ctypes.data + numbers.strides[0] * np.arange(max(len(numbers), 1), dtype=np.uintp)
        element = ctypes.POINTER(element)
    first = element.from_buffer(memory)
    first.numbers = numbers
    pointer = pointer_type(element)(first)
    pointer.memory = memory[: len(numbers)]
    return pointer


class View:
    def __init__(self, name: str) -> None:
        self.name = name
        self.memory: NDArray[Any] = np.zeros(0)
        self.rows = 0
        self.seen = b""  # the rows, as the engine has them
        self.lease: Any = lambda: None  # gives what all of the caller's arrays are based on, while there are any

    def pull(self, instance: Instance) -> bool:
        """Tells whether the array exists."""
        found = instance.find(self.name)
        self.rows, self.seen = 0, b""
        if found is None:
            return False
        if self.name == "image":
            found = pack_images(found)
        elif found.shape[1] == 1:
            found = found[:, 0]
        if found.dtype == np.int64:
            found = narrow(found)
        fits = (found.dtype, found.shape[1:]) == (self.memory.dtype, self.memory.shape[1:])
        if not fits or len(found) >= len(self.memory):
            self.memory = np.zeros((max(2 * len(found), LEAST_CAPACITY), *found.shape[1:]), found.dtype)
            self.lease = lambda: None
        self.rows, self.seen = len(found), found.tobytes()
        self.memory[: self.rows] = found
        return True

    def push(self, instance: Instance) -> None:
        rows = self.memory[: self.rows]
        now = rows.tobytes()
        if now == self.seen:
            return
        try:
            instance.set(self.name, unpack_images(rows) if self.name == "image" else rows)
        except Error:
            self.pull(instance)
            raise
        self.seen = now

    def lend(self) -> NDArray[Any]:
        """All the memory, of which the first `rows` are in use."""
        lease = self.lease()
        if lease is None:
            lease = as_ctypes(self.memory)
            self.lease = weakref.ref(lease)
        return np.frombuffer(lease, self.memory.dtype).reshape(self.memory.shape)


class Views:
    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.known: dict[str, View] = {}  # their memory stays, for callers that have kept a bare address
        self.live: dict[str, View] = {}

    def open(self, name: str) -> View | None:
        view = self.known.get(name) or View(name)
        if name in self.live:
            view.push(self.instance)
        if not view.pull(self.instance):
            return None
        self.live[name] = self.known[name] = view
        return view

    def numpy(self, name: str) -> Any:
        view = self.open(name)
        return view and view.lend()[: view.rows]

    def push(self) -> None:
        for view in list(self.live.values()):
            view.push(self.instance)
            if view.lease() is None:
                del self.live[view.name]

    def pull(self) -> None:
        for view in self.live.values():
            view.pull(self.instance)
