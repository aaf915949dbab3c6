"""`lmp.numpy`: the calls that give arrays, with NumPy's in place of those of ctypes."""

import ctypes
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .library import Unsupported
from .views import check_index

if TYPE_CHECKING:
    from .core import lammps


class numpy_wrapper:
    def __init__(self, lmp: "lammps") -> None:
        self.lmp = lmp

    def extract_atom(
        self, name: str, dtype: int | None = None, nelem: int | None = None, dim: int | None = None
    ) -> Any:
        """A live array of this rank's atoms in the order of their IDs, or None if there is no such array."""
        view = self.lmp._view(name)
        return view and view.lend()[: view.rows if nelem is None else nelem]

    def extract_compute(self, cid: str, cstyle: int, ctype: int) -> Any:
        return self.lmp._output(f"c_{cid}", cstyle, ctype)

    def extract_fix(self, fid: str, fstyle: int, ftype: int, nrow: int = 0, ncol: int = 0) -> Any:
        return self.lmp._fix_output(fid, fstyle, ftype, nrow, ncol)

    def extract_variable(self, name: str, group: str | None = None, vartype: int | None = None) -> Any:
        return self.lmp._variable(name, group, vartype)

    def gather_bonds(self) -> Any:
        return np.reshape(self.lmp.gather_bonds()[1], (-1, 3))

    def gather_angles(self) -> Any:
        return np.reshape(self.lmp.gather_angles()[1], (-1, 4))

    def gather_dihedrals(self) -> Any:
        return np.reshape(self.lmp.gather_dihedrals()[1], (-1, 5))

    gather_impropers = gather_dihedrals

    def fix_external_get_force(self, fix_id: str) -> Any:
        view = self.lmp._external_force(fix_id)
        return view.lend()[: view.rows]

    def fix_external_set_energy_peratom(self, fix_id: str, eatom: ArrayLike) -> None:
        self.lmp.fix_external_set_energy_peratom(fix_id, eatom)

    def fix_external_set_virial_peratom(self, fix_id: str, vatom: ArrayLike) -> None:
        self.lmp.fix_external_set_virial_peratom(fix_id, vatom)

    def iarray(self, c_int_type: Any, raw_ptr: Any, nelem: int, dim: int = 1) -> Any:
        """The memory that a pointer from another call leads to."""
        if not raw_ptr:
            return None
        if hasattr(raw_ptr, "memory"):  # it comes from as_pointer
            check_index(raw_ptr, slice(nelem))
        first = raw_ptr.contents if dim == 1 else raw_ptr[0].contents
        memory = (c_int_type * (nelem * dim)).from_address(ctypes.addressof(first))
        memory.pointer = raw_ptr  # keeps a live array live
        return np.frombuffer(memory, c_int_type).reshape((nelem, dim) if dim > 1 else nelem)

    def darray(self, raw_ptr: Any, nelem: int, dim: int = 1) -> Any:
        return self.iarray(ctypes.c_double, raw_ptr, nelem, dim)

    def get_neighlist(self, *arguments: object) -> Any:
        raise Unsupported("mdrun does not give out its neighbour lists")

    get_neighlist_element_neighbors = get_neighlist
