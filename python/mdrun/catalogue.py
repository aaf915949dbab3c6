"""The answers that are the same for every simulation."""

from .constants import LMP_MAX_GROUP
from .views import IMAGE_BITS, IMAGE_MASK, IMAGE_ZERO

LAMMPS_VERSION = 20250722  # whose commands and calls mdrun follows

# For extract_setting. The sizes are those of the integers in this package's arrays, which have no ghost atoms.
FIXED_SETTINGS = {
    **{"bigint": 8, "tagint": 4, "imageint": 4, "MAX_GROUP": LMP_MAX_GROUP, "nthreads": 1},
    **{"IMGMASK": IMAGE_MASK, "IMGBITS": IMAGE_BITS, "IMG2BITS": 2 * IMAGE_BITS, "IMGMAX": IMAGE_ZERO},
    **dict.fromkeys("nghost newton_pair newton_bond comm_style comm_mode ghost_velocity".split(), 0),
    **dict.fromkeys("kokkos_active kokkos_nthreads kokkos_ngpus nellipsoids nlines ntris nbodies".split(), 0),
    **dict.fromkeys("ndihedrals nimpropers ndihedraltypes nimpropertypes".split(), 0),
    **dict.fromkeys("mu_flag ellipsoid_flag omega_flag torque_flag angmom_flag peri_flag".split(), 0),
}
SYNONYMS = {"nall": "nlocal", "nmax": "nlocal", "universe_rank": "world_rank", "universe_size": "world_size"}
LONG_INTEGERS = "ntimestep atimestep natoms nbonds nangles ndihedrals nimpropers".split()

# Beside those that the library lists.
STYLES = {
    "atom": "angle atomic bond charge full molecular sphere",
    "integrate": "verlet",
    "minimize": "cg fire quickmin sd",
    "region": "block cone cylinder ellipsoid intersect plane prism sphere union",
    "dump": "atom cfg custom dcd extxyz h5md local xyz",
    "pair": "hybrid hybrid/overlay hybrid/scaled",
    "bond": "hybrid",
    "angle": "hybrid",
}
# Clients ask for these before they use bonds, EAM or H5MD. mdrun has the commonest styles of each, not all.
PACKAGES = ["H5MD", "MANYBODY", "MOLECULE"]

LACKING = {
    **dict.fromkeys(
        "get_neighlist get_neighlist_size get_neighlist_element_neighbors find_pair_neighlist find_fix_neighlist "
        "find_compute_neighlist".split(),
        "it does not give out its neighbour lists",
    ),
    **dict.fromkeys(["extract_pair", "extract_pair_dimension"], "use the command write_coeff or pair_write"),
    "create_molecule": "use the command molecule",
    "ipython": "it draws no images",
    "lib": "its C interface is that of mdrun.h",
    "lmp": "its C interface is that of mdrun.h",
}
