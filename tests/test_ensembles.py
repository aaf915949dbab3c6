"""Thermostats, barostats and driven systems: what a comparison with LAMMPS's numbers (cases/ensembles) cannot show."""

import json

import numpy as np
import pytest
from harness import DEVICE


def liquid(box="block 0 3 0 3 0 3", before="", cutoff=2.5):
    return f"""{before}
lattice fcc 0.8442
region box {box}
create_box 2 box
create_atoms 1 box basis 2 2
mass 1 1.0
mass 2 3.0
pair_style lj/cut {cutoff}
pair_coeff * * 1.0 1.0
velocity all create 1.44 87287 loop geom
"""


TILTED = "prism 0 3 0 3 0 3 1.2 0 0"
NVE = "fix move all nve\n"
BATHS = {
    "nvt": "fix t all nvt temp 1 2 0.1",
    "npt": "fix t all npt temp 1 1 0.1 iso 1 2 0.5",
    "nph_tri": "fix t all nph tri 1 1 0.5",
    "biased": "fix t all npt temp 1 1 0.1 x 1 1 1\ncompute b all temp/profile 1 1 0 z 2\nfix_modify t temp b",
    "langevin": NVE + "fix t all langevin 1 2 0.1 5 zero yes tally yes",
    "csvr": NVE + "fix t all temp/csvr 1 2 0.1 5",
    "sllod": "fix t all nvt/sllod temp 1 1 0.1\nfix d all deform 1 xy erate 0.7 remap v",
}
EXACT_STATE = 'print "RESULT $(temp:%.17g) $(pe:%.17g) $(lx:%.17g) $(xy:%.17g) $(f_t:%.17g)"\n'


@pytest.mark.parametrize("bath", BATHS)
def test_output_changes_no_bit(mdrun, bath):
    script = liquid(TILTED) + BATHS[bath] + "\nthermo_style custom step temp pe press f_t\n"
    watched = "dump d all custom 7 atoms.dump id x vx\nthermo 3\n"
    if bath == "biased":
        watched += "thermo_style custom step temp pe c_b c_t_press f_t\n"
    quiet, busy = (mdrun(script + output + "run 60\n" + EXACT_STATE).results for output in ("", watched))
    assert quiet and quiet == busy


@pytest.mark.parametrize("bath", BATHS)
def test_restart_continues_bit_for_bit(mdrun, bath):
    fixes = BATHS[bath] + "\nthermo_style custom step temp pe f_t\n"
    # Every run starts with new forces, and fix deform has moved the box since the last: only a split run can agree.
    runs = "run 40 start 0 stop 60\nrun 20 start 0 stop 60\n" if bath == "sllod" else "run 60\n"
    whole = mdrun(liquid(TILTED) + fixes + "restart 40 state.*\n" + runs + EXACT_STATE)
    resumed = mdrun("read_restart state.40\n" + fixes + "run 20 start 0 stop 60\n" + EXACT_STATE)
    assert whole.results and resumed.results == whole.results


@pytest.mark.parametrize("bath", ["langevin", "csvr"])
def test_noise_is_the_same_on_any_rank_count(mdrun, bath):
    script = liquid() + BATHS[bath] + "\nthermo_style custom step temp pe f_t\nrun 40\n" + EXACT_STATE
    assert mdrun(script, ranks=4).results[0] == pytest.approx(mdrun(script).results[0], rel=1e-9)


@pytest.mark.parametrize(("bath", "passes"), [("nvt", 1), ("npt", 1), ("plain langevin", 0)])
def test_launches_beside_the_forces(mdrun, tmp_path, bath, passes):
    fixes = BATHS.get(bath, NVE + "fix t all langevin 1 1 0.1 5")
    mdrun(liquid() + fixes + "\nneigh_modify every 5 check no\nrun 100\n", "--report", "report.json")
    kernels = json.loads((tmp_path / "report.json").read_text())["runs"][0]["kernels"]
    passes *= 0 if DEVICE == "gpu" else 100  # there a system this small has them within the persistent kernel
    assert kernels["step"]["calls"] == 100
    assert passes <= kernels["pass"]["calls"] + kernels["map"]["calls"] <= passes + 10


@pytest.mark.parametrize(
    ("fixes", "dof"),
    [
        ("fix t all nvt temp 1.5 1.5 0.05", 93),
        (NVE + "fix t all temp/csvr 1.5 1.5 0.05 9", 93),
        (NVE + "fix t all langevin 1.5 1.5 0.1 9", 96),
    ],
    ids=["nvt", "csvr", "langevin"],
)
def test_kinetic_energy_is_canonical(mdrun, fixes, dof):
    """Its mean is dof kT / 2 and its variance dof (kT)^2 / 2. The bounds are some four standard errors."""
    output = "\ntimestep 0.003\nrun 1000\nthermo_style custom step ke\nthermo_modify norm no\nthermo 20\nrun 60000\n"
    energy = np.array(mdrun(liquid("block 0 2 0 2 0 2", cutoff=2 ** (1 / 6)) + fixes + output).column("KinEng"))
    assert energy.mean() == pytest.approx(dof * 1.5 / 2, rel=0.02)
    assert energy.var() == pytest.approx(dof * 1.5**2 / 2, rel=0.14)


@pytest.mark.parametrize("bath", ["langevin", "csvr"])
def test_the_bath_accounts_for_the_energy(mdrun, bath):
    output = "\npair_modify shift yes\ntimestep 0.001\nthermo_style custom step etotal econserve\nthermo 50\nrun 500\n"
    run = mdrun(liquid() + BATHS[bath] + output)
    assert np.ptp(run.column("TotEng")) > 1
    assert np.ptp(run.column("Econserve")) < 0.02


def test_langevin_zero_adds_no_net_force(mdrun):
    script = (
        liquid() + 'fix t all langevin 1 1 0.1 5 zero {}\nvelocity all set 0 0 0\nrun 3\nprint "RESULT $(fcm(all,y))"'
    )
    assert abs(mdrun(script.format("yes")).results[0][0]) < 1e-9
    assert abs(mdrun(script.format("no")).results[0][0]) > 1


def test_langevin_needs_a_target_for_its_group_alone(mdrun):
    script = f"""{liquid()}{NVE}group heavy type 2
variable T atom 2*sqrt(2*type-3)
fix t heavy langevin {{}} 2 0.5 5 angmom no omega off gjf no
run 10
"""
    expected = mdrun(script.format(2)).column("Temp")
    assert mdrun(script.format("v_T")).column("Temp") == pytest.approx(expected, rel=1e-6)


def test_langevin_follows_a_temperature_for_each_atom_and_a_bias(mdrun):
    run = mdrun(f"""{liquid("block 0 4 0 4 0 4")}{NVE}pair_style zero 0.5
pair_coeff * *
variable T atom 2*type
group heavy type 2
compute across all temp/partial 0 1 1
compute heavy heavy temp/partial 0 1 1
compute along all temp/partial 1 0 0
fix t all langevin v_T 0 0.05 5 scale 2 0.5
fix_modify t temp across
thermo_style custom step c_across c_heavy c_along
thermo 10
run 2000
""")
    assert np.mean(run.column("c_across")[10:]) == pytest.approx(2.5 * 512 / 510, rel=0.03)
    assert np.mean(run.column("c_heavy")[10:]) == pytest.approx(4 * 128 / 126, rel=0.05)
    assert np.ptp(run.column("c_along")) == 0


def test_noise_does_not_repeat_after_reset_timestep(mdrun):
    again = 'reset_timestep 0\nrun 2\nprint "RESULT $(fcm(all,x))"\n'
    first, second = mdrun(liquid() + "fix t all langevin 1 1 0.1 5\n" + 2 * again).results
    assert abs(first[0] - second[0]) > 1


def test_shear_flips_beside_a_barostat(mdrun):
    fixes = "fix t all npt temp 1 1 0.1 x 1 1 1 scalexy no\nfix d all deform 1 xy erate 1.0\n"
    run = mdrun(liquid(TILTED) + fixes + "thermo_style custom step xy lx ly pe\nthermo 20\nrun 400\n")
    xy, lx, ly = (np.array(run.column(title)) for title in ("Xy", "Lx", "Ly"))
    periods = (xy[0] + ly * 0.005 * np.array(run.column("Step")) - xy) / lx
    assert periods == pytest.approx(periods.round(), abs=1e-6) and periods[-1] > 1.5
    assert max(abs(xy / lx)) < 0.55


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("fix t all nvt iso 1 1 1", "temp is needed"),
        ("fix t all npt temp 1 1 1", "a pressure.* is needed"),
        ("fix t all nph temp 1 1 1 iso 1 1 1", "temp is not allowed"),
        ("fix t all nvt temp 0 1 1", "Tstart.*positive"),
        ("fix t all nvt temp 1 1 1 tchain 21", "from 1 to 20"),
        ("fix t all npt temp 1 1 1 iso 1 1 1 update dipole", "update"),
        ("fix t all nph tri 1 1 1", "needs a triclinic box"),
        ("fix t all nph x 1 1 1 y 2 2 1 couple xy", "coupled need the same"),
        ("fix t all nph x 1 1 1 couple xy", "coupled needs a pressure"),
        ("velocity all set 0 0 0\nfix t all nph iso 1 1 1", "ptemp"),
        ("fix t all nph iso 1 1 1\nfix d all deform 1 y scale 2", "also changes the box parameter y"),
        ("fix t all nvt temp 1 1 1\nfix_modify t temp thermo_pe", "not a temperature"),
        ("fix t all nph iso 1 1 1\nfix_modify t press thermo_temp", "not a pressure"),
        ("fix t all nvt temp 1 1 1\nuncompute t_temp", "no compute 't_temp'"),
        ("fix t all nvt/sllod temp 1 1 1", "remap v"),
        ("fix t all langevin 1 1 1 5 gjf vhalf", "gjf 'vhalf' is not supported"),
        ("variable T equal 1-step\nfix t all langevin v_T 1 1 5", "Step 2.*negative"),
        ("velocity all set 0 0 0\nfix t all temp/berendsen 1 1 1", "temperature of 0"),
        ("fix t all press/berendsen iso 1e6 1e6 0.1", "collapse"),
        ("fix d all deform 1 x erate -100", "would end at"),
        ("fix d all deform 1 x wiggle -50 0.1", "would become"),
        ("fix d all deform 1 x volume", "another axis"),
        ("fix d all deform 1 xy erate 1", "triclinic"),
        ("fix d all deform 1 x scale 2\nfix e all deform 1 y scale 2", "only one"),
        ("fix h all heat 1 -1e6", "negative"),
        ("region r sphere 0.2 0.2 0.2 0.01\nfix h all ehex 1 1 region r", "no atoms"),
        ("fix v all viscosity 1 x y 5", "even"),
        ("compute t all temp/profile 1 1 1 xyz 9 9 9\nthermo_style custom c_t", "degrees of freedom"),
        ("compute t all temp/profile 1 1 1 xyz 9999 9999 9999", "limit"),
    ],
)
def test_refusals(mdrun, lines, message):
    mdrun(liquid(cutoff=1.2) + lines + "\nrun 5\n", error=message)
