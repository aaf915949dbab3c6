"""Short scripts that between them reach every kernel and family of styles, for sanitizers and injected faults.

They read the files in cases/data. With the variable `large` at 1, some systems are too large for the persistent kernel.
"""

# Every kernel: fused and tallying forces, one and many types, sums, maps, the general list, streaming tiles
# with and without a pass, and a sparse grid with strays.
PAIRS = """
lattice fcc 0.8442
region box block 0 5 0 5 0 5
create_box 2 box
create_atoms 1 box
group extra id > 385
delete_atoms group extra
mass * 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 2.5
pair_coeff * * 1.0 1.0
fix move all nve
run 12
set type 1 type/fraction 2 0.3 1
pair_coeff 2 2 0.5 0.9 2.0
unfix move
fix move all npt temp 1 1 0.5 iso 1 1 5
fix bath all langevin 1 1 1 1 zero yes
compute rdf all rdf 10
compute near all coord/atom cutoff 1.5
compute most all reduce max c_near
variable speed atom vx^2
compute sum all reduce sum v_speed
thermo_style custom step temp press c_rdf[5][2] c_most c_sum
dump frames all h5md 4 tour.h5 position image velocity force species
run 8
undump frames
pair_style lj/cut 12
run 2
clear
variable edge equal 4+30*v_large
lattice fcc 0.8442
region box block 0 ${edge} 0 ${edge} 0 ${edge}
create_box 1 box
create_atoms 1 box
mass * 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 2.5
pair_coeff * * 1.0 1.0
neigh_modify every 2 check no
fix move all nve
run 3
unfix move
fix move all nvt temp 3 3 1
run 1
clear
lattice fcc 0.8442
region box block 0 900 0 900 0 900
region drop block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 region drop
create_atoms 1 random 600 1 NULL
mass * 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 2.5
pair_coeff * * 1.0 1.0
neigh_modify every 2 check no
fix move all nvt temp 3 3 1
run 3
"""


# The three-body kernels: one and two elements, per-atom tallies, and too little room for bonds. A style alone runs in
# the persistent kernel, and a hybrid outside it.
THREE_BODY = """
variable style index sw tersoff
variable constant index 5.43 4.3
label again
clear
units metal
lattice diamond ${constant}
region box block 0 3 0 2 0 2
create_box 2 box
create_atoms 1 box basis 2 2
group extra id > 91
delete_atoms group extra
mass * 28
velocity all create 3000 87287 loop geom
pair_style ${style}
pair_coeff * * alloy.${style} Si Si
neigh_modify delay 0 every 2 check no
fix move all nve
run 4
pair_coeff * * alloy.${style} Si X
unfix move
fix move all npt temp 3000 3000 0.1 iso 0 0 10
compute pe all pe/atom
compute sum all reduce sum c_pe
thermo_style custom step pe c_sum
run 3
unfix move
fix move all nve
pair_style hybrid/overlay ${style} lj/cut 4
pair_coeff * * ${style} alloy.${style} Si X
pair_coeff * * lj/cut 0.01 2
run 3
next style constant
jump SELF again
"""

# One element and two, in the persistent kernel and outside it.
EAM = "".join(
    f"""
clear
units metal
lattice fcc 3.615
region box block 0 {edge} 0 {edge} 0 {edge}
create_box 2 box
create_atoms 1 box basis 2 2
pair_style eam/alloy
pair_coeff * * three.eam.alloy Cu Cu
velocity all create 1600 87287 loop geom
neighbor 1.0 bin
fix move all nve
run 2
pair_coeff * * three.eam.alloy Cu Big
run 0
"""
    for edge in (4, "$(4+22*v_large)")
)

# DPD with one set of coefficients and in a flow, spheres, and a formula, in tiles that stream.
SOFT = """
atom_style sphere
lattice fcc 3.0
variable edge equal 4+8*v_large
region box prism 0 ${edge} 0 ${edge} 0 ${edge} 0 0 0
create_box 1 box
create_atoms 1 box
set group all diameter 0.6
velocity all create 1.0 87287 loop geom
pair_style dpd 1.0 1.0 34387
pair_coeff * * 25 4.5
fix move all nve
run 3
fix shear all deform 1 xy erate 0.1 remap v
run 2
unfix shear
pair_style lj/cut/sphere 2.0
pair_coeff * * 1
run 2
pair_style lepton 1.2
pair_coeff * * 1/r^4
run 2
unfix move
fix walk all brownian 1 7 gamma_t 1000
run 2
"""

# Bonds and angles in the persistent kernel and outside it, with and without fractional weights.
CHAINS = """
atom_style full
bond_style harmonic
angle_style harmonic
special_bonds fene
read_data branched.data
pair_style lj/cut 1.12
pair_coeff * * 1 1
velocity all create 1.0 87287 loop geom
neigh_modify every 2 check no
fix move all nve
run 5
if ${large} then "replicate 10 10 9"
fix bath all langevin 1 1 1 7
run 3
special_bonds lj 0 0.5 1
run 1
"""

# Values for each pair and bond, free energies, and bonds as formulas.
ENERGIES = """
atom_style full
bond_style harmonic
angle_style harmonic
special_bonds lj 0 0.5 1
read_data branched.data
variable on equal ramp(0.2,1)
variable change equal 0.01
pair_style hybrid/scaled v_on lj/cut/soft 2 0.5 1.5 0.5 ufm 1.5
pair_coeff * * lj/cut/soft 1 0.9 0.8
pair_coeff * * ufm 10 0.5
velocity all create 1.0 87287 loop geom
fix move all nve
fix tie all ti/spring 20 4 1
compute part all pair ufm
compute fep all fep 1 pair lj/cut/soft lambda 1 2 v_change
compute pairs all pair/local dist eng
compute bonds all bond/local dist
compute angles all angle/local theta
compute sums all reduce sum c_pairs[2] c_bonds c_angles inputs local
compute types all count/type bond
compute molecules all chunk/atom molecule
compute sizes all gyration/chunk molecules
dump lengths all local 2 lengths.dump c_bonds
thermo_style custom step pe c_part c_fep[1] c_sums[*] c_types[1] c_sizes[1]
run 2
bond_style lepton
bond_coeff * 1 100*r^2
angle_style lepton
angle_coeff * 110 5*theta^2
run 2
"""

LIQUID = """
clear
lattice fcc 0.6
region box block 0 4 0 4 0 4
region top block 0 4 0 4 2.9 4
create_box 2 box
create_atoms 1 box basis 2 2
mass * 1
velocity all create 1.5 87287 loop geom
pair_style lj/cut 2
pair_coeff * * 1 1
pair_coeff 1 2 0.7 1
fix move all nve
"""

# Stored values, a region as a wall, the analysis of liquids, and binary trajectories.
ANALYSIS = f"""{LIQUID}
region pore sphere 2 2 2 3.6
fix wall all wall/region pore harmonic 1 1 0.5
fix own all property/atom i_layer d2_axis 2
fix first all store/state 2 xu vx d2_axis[1] com yes
compute moved all msd/nongauss
compute six all hexorder/atom
compute slabs all chunk/atom bin/1d z lower 0.25 units reduced
compute heat all temp/chunk slabs temp com yes
compute planes all stress/mop/profile z lower 2 total
compute most all reduce max c_six[1] f_first[1]
fix memory all ave/correlate/long 1 4 c_thermo_press file memory.txt
fix dynamics all ave/dynamics 2 4 k 7 types 1 2 com yes file dynamics.txt
fix sk all ave/sk 2 4 6 9 types 1 2 file sk.txt
dump dcd all dcd 2 a.dcd
dump xyz all extxyz 2 a.xyz
dump_modify xyz element Ne Ar
dump binary all atom 2 a.bin
thermo_style custom step pe c_moved[3] c_heat c_planes[1][4] c_most[*]
run 4
write_restart a.restart
"""

# Trials with local energies, with those of the whole system, and with EAM.
TURNOVER = f"""{LIQUID}
fix g all gcmc 1 10 20 1 5 1.5 -2 0.4
fix s all atom/swap 1 10 6 1.5 types 1 2
fix w all widom 1 50 1 7 1.5
fix d all deposit 2 2 1 3 region top near 0.5
fix e all evaporate 1 3 top 4
run 2
{LIQUID}
fix pull all addforce 0 0 0.1
fix_modify pull energy yes
fix g all gcmc 1 3 3 1 5 1.5 -2 0.4 full_energy
run 1
clear
units metal
lattice fcc 4.1
region box block 0 3 0 3 0 3
create_box 2 box
create_atoms 1 box basis 2 2
pair_style eam/fs
pair_coeff * * two.eam.fs Cu Big
fix s all atom/swap 1 10 6 9000 types 1 2
fix w all widom 1 20 2 35 9000
run 1
"""

# Each with its number of runs.
TOURS = {
    "pairs": (PAIRS, 6),
    "three_body": (THREE_BODY, 6),
    "eam": (EAM, 4),
    "soft": (SOFT, 5),
    "chains": (CHAINS, 3),
    "energies": (ENERGIES, 2),
    "analysis": (ANALYSIS, 1),
    "turnover": (TURNOVER, 3),
}
