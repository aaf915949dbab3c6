"""mdrun from Python: the class `lammps` works as that of LAMMPS's module does. See docs/python.md."""

import os
import sys
from pathlib import Path

from . import constants, core, numpy_wrapper
from .constants import *  # noqa: F403
from .core import lammps as lammps
from .device import DeviceArray as DeviceArray
from .library import Error as Error
from .library import MPIAbortException as MPIAbortException
from .library import Unsupported as Unsupported

__version__ = (Path(__file__).parent / "VERSION").read_text().strip()


def as_lammps() -> None:
    """Makes `import lammps` give this package, in this process and in the Python processes that it starts."""
    package = sys.modules[__name__]
    if getattr(sys.modules.get("lammps"), "lammps", lammps) is not lammps:
        raise Error("ERROR: LAMMPS's own module is already imported. Call mdrun.as_lammps() before that")
    sys.modules["lammps"] = package
    for module in (constants, core, numpy_wrapper):
        sys.modules[module.__name__.replace(__name__, "lammps", 1)] = module
    alias = str(Path(__file__).parent / "alias")
    paths = [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path not in ("", alias)]
    os.environ["PYTHONPATH"] = os.pathsep.join([alias, *paths])
    if alias not in sys.path:  # which multiprocessing hands on in place of the variable
        sys.path.insert(0, alias)


class PyLammps:
    """LAMMPS has deprecated this class, and mdrun leaves it out."""

    def __init__(self, *args: object, **keywords: object) -> None:
        raise Unsupported("mdrun has no PyLammps. Use the class lammps, and lmp.cmd for commands as methods")


IPyLammps = PyLammps
