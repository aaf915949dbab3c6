"""The workloads of tools/bench.py, and the figures that mdrun is meant to reach with them on an H100."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from statistics import geometric_mean, median

from bench_production import SCRIPTS
from engine import DENSITY, TOP, crystal

Cells = tuple[int, int, int]

SIZES = {"4k": 10, "32k": 20, "256k": 40, "2m": 80, "16m": 160}  # the edge in fcc cells
MELT_TARGETS = {"4k": 0.6e9, "32k": 2.8e9, "256k": 5.2e9, "2m": 6.0e9, "16m": 6.5e9}

NVE = "fix 1 all nve"
EVERY_20 = "neigh_modify delay 0 every 20 check no"
CHECK = "neigh_modify delay 0 every 1 check yes\nthermo 1000"
ENSEMBLES = {
    "nvt": "fix 1 all nvt temp 0.75 0.75 0.5",
    "langevin": f"{NVE}\nfix 2 all langevin 0.75 0.75 1.0 48279",
    "npt": "fix 1 all npt temp 0.75 0.75 0.5 iso 1.0 1.0 5.0",
}
GREEN_KUBO = """
compute ke all ke/atom
compute pe all pe/atom
compute stress all stress/atom NULL virial
compute flux all heat/flux ke pe stress
variable pxy equal pxy
variable pxz equal pxz
variable pyz equal pyz
fix viscosity all ave/correlate 5 200 1000 v_pxy v_pxz v_pyz type auto ave running file stress.dat
fix conductivity all ave/correlate 5 200 1000 c_flux[1] c_flux[2] c_flux[3] type auto ave running file flux.dat
"""
RDF_AND_MSD = """
compute rdf all rdf 100
compute msd all msd
fix rdf all ave/time 100 1 100 c_rdf[*] mode vector ave running file rdf.dat overwrite
fix msd all ave/time 100 1 100 c_msd[4] file msd.dat
"""
GLASS_ANALYSIS = """
fix dynamics all ave/dynamics 1000 10000 k 7.25 5.75 types 1 2 file dynamics.dat overwrite
fix sk all ave/sk 1000 10000 100 20.0 types 1 2 file sk.dat overwrite
"""


def lennard_jones(cutoff: float) -> str:
    return f"velocity all create 1.44 87287 loop geom\npair_style lj/cut {cutoff}\npair_coeff * * 1.0 1.0\n"


def melt(cells: Cells) -> str:
    return crystal(cells) + lennard_jones(2.5)


def long_cutoff(cells: Cells) -> str:
    return crystal(cells) + lennard_jones(5.0)


def kob_andersen(cells: Cells) -> str:
    return f"""{crystal(cells, density=1.2, types=2)}
set type 1 type/fraction 2 0.2 12345
{lennard_jones(2.5)}
pair_coeff 1 2 1.5 0.8 2.0
pair_coeff 2 2 0.5 0.88 2.2
"""


def tabulated(cells: Cells) -> str:
    return f"""{melt(cells)}
pair_write 1 1 2000 r 0.6 2.5 lj.table LJ
pair_style table spline 2000
pair_coeff 1 1 lj.table LJ 2.5
"""


def dpd_fluid(cells: Cells) -> str:
    return f"""{crystal(cells, density=3.0)}
velocity all create 1.0 87287 loop geom
comm_modify vel yes
pair_style dpd 1.0 1.0 34387
pair_coeff 1 1 25.0 4.5
timestep 0.01
"""


def copper(cells: Cells) -> str:
    x, y, z = cells
    return f"""
units metal
lattice fcc 3.615
region box block 0 {x} 0 {y} 0 {z}
create_box 1 box
create_atoms 1 box
pair_style eam/alloy
pair_coeff * * "{TOP / "inputs" / "Cu.eam.alloy"}" Cu
velocity all create 1600 376847 loop geom
neighbor 1.0 bin
neigh_modify every 1 delay 5 check yes
timestep 0.005"""


# The parameters of Tersoff, Phys. Rev. B 39, 5566 (1989), and of Stillinger and Weber, Phys. Rev. B 31, 5262 (1985).
SILICON = {
    "tersoff": "3 1 0 100390 16.217 -0.59825 0.78734 1.1e-6 1.7322 471.18 2.85 0.15 2.4799 1830.8",
    "sw": "2.1683 2.0951 1.8 21 1.2 -0.333333333333 7.049556277 0.6022245584 4 0 0",
}


def silicon(style: str) -> Callable[[Cells], str]:
    return lambda cells: (
        f"""
units metal
lattice diamond 5.431
region box block 0 {cells[0]} 0 {cells[1]} 0 {cells[2]}
create_box 1 box
create_atoms 1 box
mass 1 28.06
print "Si Si Si {SILICON[style]}" file Si.{style} screen no
pair_style {style}
pair_coeff * * Si.{style} Si
velocity all create 1000 376847 loop geom
neighbor 1.0 bin
neigh_modify every 1 delay 5 check yes"""
    )


def binary_liquid(cells: Cells) -> str:
    return f"""{crystal(cells, density=0.6532, types=2)}
set type 1 type/fraction 2 0.5 12345
{lennard_jones(2.5)}
fix 1 all nvt temp 1.0 1.0 0.2
run 200
unfix 1"""


def copper_alloy(cells: Cells) -> str:
    """Both types are copper, so every swap is accepted, which takes longest."""
    system = copper(cells).replace("create_box 1", "create_box 2").replace('alloy" Cu', 'alloy" Cu Cu')
    return f"{system}\nset type 1 type/fraction 2 0.5 12345"


def wca(cells: Cells, density: float, sigmas: list[float]) -> str:
    lines = [crystal(cells, density=density, types=len(sigmas)), "pair_style lj/cut 1"]
    for kind, sigma in enumerate(sigmas, 1):
        lines.append(f"set group all type/fraction {kind} {1 / kind} {1000 + kind}")
        lines.append(f"pair_coeff {kind} {kind} 1.0 {sigma} {sigma * 2 ** (1 / 6)}")
    return "\n".join([*lines, "pair_modify shift yes mix arithmetic", "velocity all create 1.0 87287 loop geom"])


def wca_mixture(cells: Cells) -> str:
    return wca(cells, DENSITY, [0.85 + 0.2 * k / 31 for k in range(32)])


def dilute_wca(cells: Cells) -> str:
    return wca(cells, 0.2, [1.0])


def droplet(cells: Cells) -> str:
    edge = cells[0]
    return f"""
lattice fcc {DENSITY}
region box block {-10 * edge} {10 * edge} {-10 * edge} {10 * edge} {-10 * edge} {10 * edge}
region ball sphere 0 0 0 {0.6 * edge}
create_box 1 box
create_atoms 1 region ball
mass * 1.0
{lennard_jones(2.5)}velocity all scale 0.7"""


def chains(cells: Cells) -> str:
    """A Kremer-Grest melt of straight chains, as long as the box, with about as many beads as those cells have."""
    edge = round((4 * cells[0] * cells[1] * cells[2]) ** (1 / 3))
    bonds = "\n".join(f"create_bonds single/bond 1 {bead} {bead + 1}" for bead in range(1, edge))
    return f"""
atom_style bond
special_bonds fene
lattice sc {DENSITY}
region box block 0 {edge} 0 1 0 1
create_box 1 box bond/types 1 extra/bond/per/atom 2 extra/special/per/atom 2
create_atoms 1 box
mass 1 1.0
pair_style lj/cut 1.12
pair_coeff * * 1 1
bond_style fene
bond_coeff * 30 1.5 1 1
comm_modify cutoff 1.52
{bonds}
replicate 1 {edge} {edge}
velocity all create 1.0 60217 loop geom
neighbor 0.4 bin
timestep 0.012"""


def production(name: str) -> Callable[[Cells], str]:
    return lambda cells: f"variable n index {cells[0]}\n{SCRIPTS[name]}"


def timed(command: str, calls: int) -> str:
    """Prints the seconds for each of the calls that a command makes, after some steps to melt the crystal."""
    return f"""{NVE}
run 200
minimize 0 0 1 1
variable start timer
{command}
variable end timer
print "Seconds a call: $((v_end-v_start)/{calls})"
"""


def slab(cells: Cells) -> str:
    x, y, z = cells
    return f"""
units lj
lattice fcc {DENSITY}
region box block 0 {x} 0 {y} 0 {3 * z}
region liquid block 0 {x} 0 {y} 0 {z - 0.25}
region vapour block 0.5 {x - 0.5} 0.5 {y - 0.5} {z + 1} {3 * z - 1}
create_box 1 box
create_atoms 1 region liquid
lattice sc 0.005
create_atoms 1 region vapour
mass * 1.0
{lennard_jones(2.5)}"""


@dataclass(frozen=True)
class Workload:
    """What one process does."""

    cells: Cells
    system: Callable[[Cells], str] = melt
    settings: str = f"{EVERY_20}\n{NVE}"
    period: int = 20  # a timed run is a whole number of these; 0 for set-up alone
    slowdown: float = 1  # roughly, against the melt on one rank: it only sets the length of a run
    precision: str = "mixed"
    ranks: int = 1
    replicas: int = 1
    transport: str | None = None
    device: str | None = None  # instead of the one chosen on the command line
    lammps: bool = False
    python: str = ""  # the kind of call that bench_python.py times, after the script
    basis: int = 4  # atoms in a cell
    warm_up: int = 200  # steps

    @property
    def atoms(self) -> int:
        return self.basis * self.cells[0] * self.cells[1] * self.cells[2]

    def adding(self, commands: str, period: int) -> "Workload":
        return replace(self, settings=f"{self.settings}\n{commands}", period=period)


@dataclass(frozen=True)
class Timing:
    """What came of a workload. Other programs give the first five, with their version as the device."""

    atoms: int
    steps: int  # of each timed run
    rates: list[float]  # atom-steps/s of each
    wall_seconds: float
    device: str
    listed_pairs: float = 0
    bytes_per_atom: float = 0
    call_seconds: float = 0  # what a script of `timed` prints
    bytes_per_second: float = 0  # the modelled traffic of all kernels over the loop time

    @property
    def rate(self) -> float:
        return median(self.rates) if self.rates else 0


@dataclass(frozen=True)
class Case:
    name: str
    unit: str
    workloads: tuple[Workload, ...]  # the one under test, then any to compare it with
    figure: Callable[..., float]  # from the Timing of each workload
    least: float | None = None
    most: float | None = None


def rate(timing: Timing) -> float:
    return timing.rate


def microseconds(*timings: Timing) -> float:
    return geometric_mean(1e6 * timing.atoms / timing.rate for timing in timings)


def relative_rate(timing: Timing, base: Timing) -> float:
    return timing.rate / base.rate


def relative_steps(timing: Timing, base: Timing) -> float:
    return relative_rate(timing, base) * base.atoms / timing.atoms


def extra_percent(timing: Timing, base: Timing) -> float:
    return 100 * (base.rate / timing.rate - 1)


def relative_pair_time(timing: Timing, base: Timing) -> float:
    def pairs_per_second(of: Timing) -> float:
        return of.rate / of.atoms * of.listed_pairs

    return pairs_per_second(base) / pairs_per_second(timing)


def size_cases(size: dict[str, Workload]) -> Iterator[Case]:
    for name, target in MELT_TARGETS.items():
        yield Case(f"melt-{name}", "atom-steps/s", (size[name],), rate, least=target)
    yield Case("memory", "bytes/atom", (size["2m"],), lambda timing: timing.bytes_per_atom, most=500)
    yield Case("setup", "s", (replace(size["16m"], period=0),), lambda timing: timing.wall_seconds, most=10)
    yield Case("capacity", "atoms", (size["100m"],), lambda timing: timing.atoms, least=1e8)


def variant_cases(size: dict[str, Workload]) -> Iterator[Case]:
    base = size["2m"]
    for name, workload, target in [
        ("double", replace(base, precision="double", slowdown=2.5), 2.2e9),
        ("check", replace(base, settings=f"{CHECK}\n{NVE}", slowdown=1.5), 2.048e12 / 410),
        ("kob-andersen", replace(base, system=kob_andersen, slowdown=2), 3.0e9),
    ]:
        yield Case(name, "atom-steps/s", (workload,), rate, least=target)
    for name, workload in [
        ("slab", replace(base, system=slab)),
        ("cutoff-5", replace(base, system=long_cutoff, slowdown=7)),
    ]:
        yield Case(name, "x time per pair", (workload, base), relative_pair_time, most=2)


def ensemble_cases(size: dict[str, Workload]) -> Iterator[Case]:
    most_microseconds = {"nve": (4.5, 410), "langevin": (6.5, 435), "nvt": (10, 475), "npt": (17, 600)}
    for name, fixes in {"nve": NVE, **ENSEMBLES}.items():
        small, large = (replace(size[key], settings=f"{CHECK}\n{fixes}", slowdown=2.5) for key in ("4k", "2m"))
        steps, atom_steps = round(1e6 / most_microseconds[name][0]), 2.048e12 / most_microseconds[name][1]
        yield Case(f"{name}-4k", "steps/s", (small,), lambda timing: timing.rate / timing.atoms, least=steps)
        yield Case(f"{name}-2m", "atom-steps/s", (large,), rate, least=atom_steps)


def production_cases(size: dict[str, Workload]) -> Iterator[Case]:
    systems = {name: production(name) for name in SCRIPTS}
    for key, most in [("4k", 12.5), ("256k", 110)]:
        jobs = {name: Workload(size[key].cells, system, "", 1000, slowdown=2) for name, system in systems.items()}
        yield Case(f"production-{key}", "us a step", tuple(jobs.values()), microseconds, most=most)
        for name, job in jobs.items():
            yield Case(f"{name}-{key}", "us a step", (job,), microseconds)
    dumping = f"{CHECK}\n{ENSEMBLES['nvt']}\ndump 1 all atom 100 frames.dump"
    for name, workload, most in [
        ("text-dump", replace(size["256k"], settings=dumping, period=2000, slowdown=2), 128),
        ("table", replace(size["2m"], system=tabulated, slowdown=1.5), 585),
        ("droplet", Workload(size["droplet"].cells, droplet, NVE, 1000, slowdown=3), 50),
    ]:
        yield Case(name, "us a step", (workload,), microseconds, most=most)
    for name, commands, most in [
        ("run-0", timed("run 0\n" * 500, 500), 120),
        ("minimize", timed("minimize 0 0 500 500", 500), 25),
    ]:
        workload = replace(size["4k"], settings=commands, period=0)
        yield Case(name, "us a call", (workload,), lambda timing: 1e6 * timing.call_seconds, most=most)


def python_cases(size: dict[str, Workload]) -> Iterator[Case]:
    for kind, unit, most in [
        ("evaluate", "us a call", 300),
        ("move", "us a call", None),
        ("callback", "us a step", None),
    ]:
        workload = replace(size["4k"], period=0, python=kind)
        yield Case(f"python-{kind}", unit, (workload,), lambda timing: 1e6 * timing.call_seconds, most=most)


def output_cases(size: dict[str, Workload]) -> Iterator[Case]:
    for name, base, commands, period, most in [
        ("thermo", size["2m"], "thermo 100", 100, 5),
        ("h5md", size["2m"], "dump 1 all h5md 1000 melt.h5 position", 10000, 5),
        ("rdf-msd", size["256k"], RDF_AND_MSD, 100, 15),
    ]:
        yield Case(name, "% more time", (base.adding(commands, period), base), extra_percent, most=most)
    for key in "4k", "256k":
        base = Workload(size[key].cells, kob_andersen, f"{CHECK}\n{ENSEMBLES['nvt']}", period=10000, slowdown=2)
        yield Case(f"dynamics-{key}", "% more time", (base.adding(GLASS_ANALYSIS, 10000), base), extra_percent, most=10)
    checked = replace(size["4k"], settings=f"{CHECK}\n{NVE}", slowdown=1.5)
    for name, base in [("green-kubo", size["4k"]), ("green-kubo-check", checked)]:
        sampled = replace(base.adding(GREEN_KUBO, 1000), slowdown=2 * base.slowdown)
        yield Case(name, "x without", (sampled, base), relative_rate, least=0.5)


def cpu_cases(size: dict[str, Workload]) -> Iterator[Case]:
    mixed, large = (replace(size[key], device="cpu") for key in ("32k", "256k"))
    lammps = replace(mixed, lammps=True)
    yield Case("cpu-mixed", "x LAMMPS OPT", (mixed, lammps), relative_rate, least=3)
    yield Case("cpu-double", "x LAMMPS OPT", (replace(mixed, precision="double"), lammps), relative_rate, least=1)
    soft = replace(mixed, settings=f"{CHECK}\n{NVE}", slowdown=0.3)
    for name, workload in [
        ("cpu-wca-mixture", replace(soft, system=wca_mixture)),
        ("cpu-wca-dilute", replace(soft, system=dilute_wca)),
        ("cpu-table", replace(mixed, system=tabulated)),
    ]:
        yield Case(name, "x LAMMPS OPT", (workload, replace(workload, lammps=True)), relative_rate, least=2)
    yield Case("cpu-2-ranks", "x one rank", (replace(large, ranks=2), large), relative_rate, least=1.7)


def eam_cases(size: dict[str, Workload]) -> Iterator[Case]:
    small, large = (Workload(size[key].cells, copper, NVE, slowdown=3) for key in ("32k", "2m"))
    core = replace(small, device="cpu")
    yield Case("eam-32k", "atom-steps/s", (small,), rate, least=0.8e9)
    yield Case("eam-2m", "atom-steps/s", (large,), rate, least=1.8e9)
    yield Case("eam-memory", "bytes/atom", (large,), lambda timing: timing.bytes_per_atom, most=600)
    yield Case("cpu-eam", "x LAMMPS OPT", (core, replace(core, lammps=True)), relative_rate, least=2)


def dpd_cases(size: dict[str, Workload]) -> Iterator[Case]:
    large = Workload(size["2m"].cells, dpd_fluid, NVE, slowdown=2)
    yield Case("dpd-2m", "atom-steps/s", (large,), rate, least=2.5e9)


def silicon_cases(size: dict[str, Workload]) -> Iterator[Case]:
    for style, least in [("tersoff", (2.0e9, 5.0e9)), ("sw", (1.7e9, 4.2e9))]:
        small, large = (
            Workload((round(0.8 * size[key].cells[0]),) * 3, silicon(style), NVE, slowdown=2, basis=8)
            for key in ("32k", "2m")
        )
        core = replace(small, device="cpu", slowdown=4)
        yield Case(f"{style}-32k", "atom-steps/s", (small,), rate, least=least[0])
        yield Case(f"{style}-2m", "atom-steps/s", (large,), rate, least=least[1])
        yield Case(f"{style}-memory", "bytes/atom", (large,), lambda timing: timing.bytes_per_atom, most=600)
        yield Case(f"cpu-{style}", "x LAMMPS", (core, replace(core, lammps=True)), relative_rate, least=2)


def chain_cases(size: dict[str, Workload]) -> Iterator[Case]:
    bath = f"{CHECK}\n{NVE}\nfix 2 all langevin 1.0 1.0 10.0 33871"
    small, large = (Workload(size[key].cells, chains, bath, slowdown=2) for key in ("32k", "2m"))
    core = replace(small, device="cpu", slowdown=0.5)
    yield Case("chains-32k", "atom-steps/s", (small,), rate, least=1.3e9)
    yield Case("chains-2m", "atom-steps/s", (large,), rate, least=3.5e9)
    yield Case("cpu-chains", "x LAMMPS", (core, replace(core, lammps=True)), relative_rate, least=2)


def replica_cases(size: dict[str, Workload]) -> Iterator[Case]:
    liquid = replace(size["4k"], settings=ENSEMBLES["nvt"], period=20000, slowdown=8)
    halved = (liquid.cells[0] // 2,) * 3
    yield Case("replicas-32", "atom-steps/s", (replace(liquid, replicas=32),), rate, least=2.0e9)
    yield Case("replicas-256", "atom-steps/s", (replace(liquid, cells=halved, replicas=256, period=5000),), rate)


def per_second(each_step: int) -> Callable[[Timing], float]:
    return lambda timing: each_step * timing.rate / timing.atoms


def monte_carlo_cases(size: dict[str, Workload]) -> Iterator[Case]:
    def trials(key: str, system: Callable[[Cells], str], fix: str, slowdown: float) -> Workload:
        return Workload(size[key].cells, system, f"fix mc all {fix}", period=1, slowdown=slowdown, warm_up=1)

    insertions = trials("32k", binary_liquid, "widom 1 1000000 1 77 1.0", 300)
    yield Case("widom-32k", "insertions/s", (insertions,), per_second(1_000_000), least=1e8)
    for name, system, count, fix in [
        ("gcmc", binary_liquid, 2000, "gcmc 1 1000 1000 1 77 1.0 -3.442 0.3"),
        ("swap", binary_liquid, 200, "atom/swap 1 200 77 1.0 types 1 2"),
        ("swap-eam", copper_alloy, 200, "atom/swap 1 200 77 600 types 1 2"),
    ]:
        own = trials("4k", system, fix, 300)
        yield Case(f"{name}-4k", "trials/s", (own,), per_second(count))
        yield Case(
            f"{name}-lammps", "x LAMMPS", (own, replace(own, device="cpu", lammps=True)), relative_steps, least=10
        )


def shared_gpu_cases(size: dict[str, Workload]) -> Iterator[Case]:
    base = size["16m"]
    for ranks, target in [(2, 0.85), (8, 0.70)]:
        for transport, least in [("ipc", target), ("staged", None)]:
            shared = replace(base, ranks=ranks, transport=transport)
            yield Case(f"shared-{ranks}-{transport}", "x one rank", (shared, base), relative_rate, least=least)
    yield Case("shared-melt-32k", "us a step", (replace(size["32k"], ranks=2, slowdown=3),), microseconds, most=25)
    for name, key, most in [("nvt", "32k", 50), ("nvt", "256k", 120), ("npt", "256k", 170)]:
        two = replace(size[key], settings=f"{CHECK}\n{ENSEMBLES[name]}", period=1000, ranks=2, slowdown=4)
        yield Case(f"shared-{name}-{key}", "us a step", (two,), microseconds, most=most)


def stretched(cells: Cells, ranks: int) -> Cells:
    """A box `ranks` times as large, as near to a cube as its prime factors allow."""
    edges, factor = list(cells), 2
    while ranks > 1:
        if ranks % factor:
            factor += 1
        else:
            edges[edges.index(min(edges))] *= factor
            ranks //= factor
    x, y, z = sorted(edges)
    return x, y, z


def scaling_cases(size: dict[str, Workload], rank_counts: list[int]) -> Iterator[Case]:
    for name, base in [("strong", size["16m"]), ("weak", size["2m"])]:
        for ranks in rank_counts:
            cells = stretched(base.cells, ranks) if name == "weak" else base.cells
            spread = replace(base, cells=cells, ranks=ranks, slowdown=1 / ranks)
            yield Case(f"{name}-{ranks}", "x one rank", (spread, base), relative_rate)


def all_cases(rank_counts: list[int], edge: int | None) -> list[Case]:
    """With `edge`, every case has a box of that many cells instead of its own."""
    size = {name: Workload((edge or own,) * 3) for name, own in {**SIZES, "100m": 293, "droplet": 25}.items()}
    groups = [size_cases, variant_cases, ensemble_cases, production_cases, output_cases, cpu_cases]
    groups += [eam_cases, dpd_cases, silicon_cases, chain_cases, replica_cases, monte_carlo_cases]
    groups += [python_cases, shared_gpu_cases]
    return [*(case for group in groups for case in group(size)), *scaling_cases(size, rank_counts)]
