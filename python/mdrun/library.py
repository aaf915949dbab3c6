"""libmdrun.so through ctypes: one instance, with its errors as exceptions."""

import atexit
import ctypes
import os
import signal
import sys
import threading
import weakref
from collections.abc import Callable, Generator, Sequence
from ctypes import byref, c_bool, c_char, c_char_p, c_int, c_int64, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

lib = ctypes.CDLL(str(Path(__file__).with_name("libmdrun.so")))
lib.mdrun_keep_hdf5_open()

OK, FAILED, BROKEN, STRANDED = range(4)
TIME_OUT, STOP = 1000, 1001
BY_RANK = -1
CALLBACK = ctypes.CFUNCTYPE(c_int, c_void_p)


class Shape(IntEnum):
    SCALAR = 0
    VECTOR = 1
    ARRAY = 2
    PER_ATOM = 3
    LOCAL = 4
    TEXT = 5


class Error(Exception):
    """A call has failed. The instance goes on working, unless the message says otherwise."""


class MPIAbortException(Error):
    """Another rank does not answer, so the job must end."""


class Unsupported(NotImplementedError):
    """LAMMPS's module has this, and mdrun does not."""


class Failure(ctypes.Structure):
    _fields_ = [("message", c_char * 1024), ("place", c_char * 1024), ("is_reporter", c_bool)]


class Array(ctypes.Structure):
    _fields_ = [("values", c_void_p), ("rows", c_int64), ("columns", c_int), ("is_integer", c_bool), ("text", c_char_p)]

    @classmethod
    def of(cls, given: ArrayLike) -> "Array":
        """A vector becomes one column."""
        numbers = np.ascontiguousarray(given, np.float64)
        array = cls(numbers.ctypes.data, len(numbers), int(np.prod(numbers.shape[1:])) if numbers.ndim > 1 else 1)
        array.numbers = numbers  # keeps them alive
        return array

    def copy(self) -> Any:
        """The text, or rows of float64 or int64."""
        if not self.values:
            return os.fsdecode(self.text)
        numbers = np.empty((self.rows, self.columns))
        ctypes.memmove(numbers.ctypes.data, self.values, numbers.nbytes)
        return numbers.astype(np.int64) if self.is_integer else numbers


def encode(text: object) -> bytes:
    raw = os.fsencode(text if isinstance(text, str | bytes | os.PathLike) else str(text))
    if b"\0" in raw:
        raise Error("ERROR: A command or a name must not hold a zero byte")
    return raw


def guarded(function: Callable[[], object], on_failure: Callable[[BaseException], None]) -> Any:
    """A C callback that gives 1 if the function raises.

    Python runs signal handlers as soon as it is entered, before a function reaches its `try`, and ctypes would only
    print what they raise. A generator is entered within its `try`.
    """

    def serve() -> Generator[int, object, None]:
        status = 0
        while True:
            try:
                while True:
                    yield status
                    status = 0
                    function()
            except GeneratorExit:
                return
            except BaseException as failure:
                status = 1
                on_failure(failure)

    server = serve()
    next(server)
    return CALLBACK(server.send)


def mpi_is_started() -> bool:
    started = c_int()
    lib.MPI_Initialized(byref(started))
    return bool(started)


def start_mpi() -> None:
    """Under a launcher the ranks run one simulation together, as in LAMMPS, even without mpi4py."""
    if {"PMIX_RANK", "PMI_RANK"} & os.environ.keys() and "mpi4py.MPI" not in sys.modules and not mpi_is_started():
        serialized = 2
        lib.MPI_Init_thread(None, None, serialized, byref(c_int()))
        Instance.owns_mpi = True


@atexit.register
def finish() -> None:
    for instance in list(Instance.everyone.values()):
        if not instance.is_running:  # as a daemon thread's may be
            instance.close()
    if Instance.is_stranded:  # the end of MPI would wait for the rank that does not answer
        sys.stdout.flush()
        os._exit(1)
    if Instance.owns_mpi:
        Instance.owns_mpi = False
        lib.MPI_Finalize()


class Instance:
    everyone: "weakref.WeakValueDictionary[int, Instance]" = weakref.WeakValueDictionary()  # in the order of opening
    owns_mpi = is_stranded = False

    def __init__(self, words: Sequence[object], comm: int | None) -> None:
        self.handle = handle = c_void_p()
        self.lock = threading.RLock()
        self.process = os.getpid()
        self.is_running = False
        self.failure, self.answer = Failure(), Array()
        self.raised: list[BaseException] = []  # in callbacks and signal handlers, during the present commands
        self.functions: dict[str, Callable[[], object]] = {}
        self.callbacks: dict[str, Any] = {}
        raised = self.raised

        def stop(failure: BaseException) -> None:
            raised.append(failure)
            lib.mdrun_interrupt(handle, STOP)

        start_mpi()
        argv = (c_char_p * (1 + len(words)))(b"mdrun", *map(encode, words))
        given = None if comm is None else byref(c_int(comm))
        self.check(lib.mdrun_open_fortran(byref(handle), given, len(argv), argv, byref(self.failure)))
        self.everyone[id(self)] = self
        self.stop = stop
        self.poll = guarded(lambda: None, stop)  # entering Python is enough for its signal handlers to run
        lib.mdrun_set_poll(handle, self.poll, None)

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        if self.process != os.getpid():  # a forked child shares the files, but not the threads or the GPU
            return
        with self.lock:
            if self.is_running:
                raise Error("ERROR: A callback cannot close its instance")
            handle, self.handle.value = c_void_p(self.handle.value), None
            if handle:
                self.check(lib.mdrun_close(handle, byref(self.failure)))

    def check(self, status: int) -> None:
        if status == OK:
            return
        message, place = os.fsdecode(self.failure.message), os.fsdecode(self.failure.place)
        Instance.is_stranded |= status == STRANDED
        kind = MPIAbortException if status == STRANDED else Error
        raise kind(f"ERROR: {message}\n{place.removeprefix('commands:1: ')}".rstrip())

    def attempt(self, function: Any, *arguments: object) -> int:
        """The caller holds the lock."""
        if not self.handle:
            raise Error("ERROR: The instance is closed")
        status: int = function(self.handle, *arguments, byref(self.failure))
        return status

    def call(self, function: Any, *arguments: object) -> None:
        with self.lock:
            self.check(self.attempt(function, *arguments))

    def ask(self, function: Any, name: object, *arguments: object) -> Any:
        with self.lock:
            self.check(self.attempt(function, encode(name), *arguments, byref(self.answer)))
            return self.answer.copy()

    def find(self, name: str) -> Any:
        """As mdrun_get, but None if there is no such thing."""
        with self.lock:
            status = self.attempt(lib.mdrun_get, encode(name), byref(self.answer))
            if status == FAILED and not self.failure.message.startswith(b"During a command"):
                return None
            self.check(status)
            return self.answer.copy()

    def number(self, function: Any, name: object, *arguments: object) -> float:
        with self.lock:
            self.check(self.attempt(function, encode(name), *arguments, byref(self.answer)))
            return ctypes.c_double.from_address(self.answer.values).value

    def integer(self, name: str) -> int:
        return int(self.number(lib.mdrun_get, name))

    def set(self, name: str, values: ArrayLike) -> None:
        self.call(lib.mdrun_set, encode(name), byref(Array.of(values)))

    def set_callback(self, fix: str, function: Callable[[], object]) -> None:
        functions = self.functions  # so that C's pointer stays the same, even if a callback replaces itself
        callback = self.callbacks.get(fix) or guarded(lambda: functions[fix](), self.raised.append)
        self.call(lib.mdrun_set_callback, encode(fix), callback, None)
        self.callbacks[fix], functions[fix] = callback, function

    def on_interrupt(self, *_: object) -> None:
        """The first Ctrl-C lets a callback finish, so that the run ends on a whole step."""
        if self.raised:
            raise KeyboardInterrupt
        self.stop(KeyboardInterrupt())

    def run(self, function: Any, text: object) -> None:
        """mdrun_commands or mdrun_file. The caller holds the lock."""
        if self.is_running:
            raise Error("ERROR: A callback cannot run commands")
        defers = (
            bool(self.callbacks)
            and threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        self.raised.clear()
        try:
            self.is_running = True
            if defers:
                signal.signal(signal.SIGINT, self.on_interrupt)
            status = self.attempt(function, encode(text))
        finally:
            self.is_running = False
            if defers:
                signal.signal(signal.SIGINT, signal.default_int_handler)
        if self.raised and status != STRANDED:
            raise self.raised.pop(0)
        self.check(status)
        if self.integer("quit"):
            exit_status = lib.mdrun_exit_status(self.handle)
            raise KeyboardInterrupt if exit_status == 128 + signal.SIGINT else SystemExit(exit_status)
