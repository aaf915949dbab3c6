"""Seven scripts that are written as production jobs are. Each takes the edge n in fcc cells, and lacks its last run."""

SCRIPTS = {
    "couette": """
# Couette flow between rigid atomic walls, profile-biased thermostat
boundary p p s
lattice fcc 0.8
region box block 0 $n 0 $n 0 $n
create_box 2 box
create_atoms 1 box
mass * 1.0
region lo block INF INF INF INF INF 1.1
region hi block INF INF INF INF $(v_n-1.1) INF
group lo region lo
group hi region hi
group walls union lo hi
group fluid subtract all walls
set group walls type 2
pair_style lj/cut 2.5
pair_coeff * * 1.0 1.0
pair_coeff 1 2 0.8 1.0
neigh_modify every 1 delay 0 check yes exclude type 2 2
compute tf fluid temp/partial 0 1 0
compute tp fluid temp/profile 1 0 0 z 10
velocity fluid create 1.5 482748 dist gaussian
velocity hi set 1.0 0 0 units box
fix 1 all nve
fix 2 lo setforce 0 0 0
fix 3 hi setforce 0 0 0
fix 4 fluid langevin 1.1 1.1 1.0 699483
fix_modify 4 temp tf
thermo_style custom step c_tf c_tp pe f_2[1] f_3[1]
thermo 500
run 500
reset_timestep 0
compute z fluid chunk/atom bin/1d z lower 0.5 units box
fix prof fluid ave/chunk 10 100 1000 z vx density/number file couette.profile
fix wall all ave/time 10 100 1000 f_2[1] f_3[1] f_3[3] file couette.force
dump 1 all custom 5000 couette.dump id type x y z vx
thermo 1000
""",
    "transport": """
# Green-Kubo viscosity and thermal conductivity of liquid argon after NPT equilibration
lattice fcc 0.8
region box block 0 $n 0 $n 0 $n
create_box 1 box
create_atoms 1 box
mass 1 1.0
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
velocity all create 2.5 87287
fix 1 all npt temp 2.0 1.0 0.5 iso 1.5 1.5 5.0
thermo 500
run 500
unfix 1
reset_timestep 0
fix 1 all nve
compute ke all ke/atom
compute pe all pe/atom
compute st all stress/atom NULL virial
compute J all heat/flux ke pe st
compute vacf all vacf
variable pxy equal pxy
variable pxz equal pxz
variable pyz equal pyz
fix SS all ave/correlate 5 200 1000 v_pxy v_pxz v_pyz type auto file gk.ss ave running overwrite
fix JJ all ave/correlate 5 200 1000 c_J[1] c_J[2] c_J[3] type auto file gk.jj ave running overwrite
variable eta equal (trap(f_SS[3])+trap(f_SS[4])+trap(f_SS[5]))/3*vol*5*dt
thermo_style custom step temp pe press c_vacf[4] v_eta
thermo 1000
""",
    "indent": """
# Nanoindentation of Morse copper with a moving sphere
units metal
boundary p p s
lattice fcc 3.615
region box block 0 $n 0 $n 0 $n
create_box 1 box
create_atoms 1 box
mass 1 63.546
pair_style morse 6.0
pair_coeff 1 1 0.3429 1.3588 2.866
neighbor 1.0 bin
region base block INF INF INF INF INF 1.1
region bath block INF INF INF INF 1.1 3.1
group base region base
group bath region bath
group mobile subtract all base
compute tm mobile temp
velocity mobile create 600 4928 temp tm
timestep 0.002
fix 1 mobile nve
fix 2 base setforce 0 0 0
fix 3 bath langevin 300 300 0.5 9182 zero yes
thermo 500
run 500
reset_timestep 0
variable R equal $(0.3*lx)
variable z0 equal $(bound(all,zmax)+v_R+0.5)
variable z equal v_z0-0.25*v_R*(1-cos(PI*step/20000))
fix ind all indent 10.0 sphere $(lx/2) $(ly/2) v_z $R units box
compute cs all centro/atom fcc
compute pe all pe/atom
fix load all ave/time 10 10 100 v_z f_ind[3] file indent.load
dump 1 all custom 1000 indent.dump id x y z c_cs c_pe
dump_modify 1 thresh c_cs > 3.0
thermo_style custom step c_tm pe v_z f_ind[3]
thermo 1000
""",
    "glass": """
# Kob-Andersen 80:20 at rho=1.2: melt, cool, NVT production with MSD, RDF and log-spaced dump
lattice fcc 1.2
region box block 0 $n 0 $n 0 $n
create_box 2 box
create_atoms 1 box
set type 1 type/ratio 2 0.2 4711
mass * 1.0
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
pair_coeff 1 2 1.5 0.8 2.0
pair_coeff 2 2 0.5 0.88 2.2
pair_modify shift yes
neighbor 0.3 bin
group A type 1
group B type 2
velocity all create 4.0 87287 mom yes rot yes dist gaussian
timestep 0.004
fix 1 all nvt temp 4.0 0.5 0.4
thermo 500
run 1000
unfix 1
reset_timestep 0
timestep 0.005
fix 1 all nvt temp 0.5 0.5 0.5
fix mom all momentum 1000 linear 1 1 1
compute msdA A msd com yes
compute msdB B msd com yes
compute rdf all rdf 200 1 1 1 2 2 2 cutoff 2.5
fix msd all ave/time 100 1 100 c_msdA[4] c_msdB[4] file ka_msd.dat
fix rdf all ave/time 200 5 1000 c_rdf[*] file ka_rdf.dat mode vector
variable s equal logfreq(10,3,10)
dump 1 all custom 1000 ka.dump id type xu yu zu
dump_modify 1 every v_s first yes sort id
thermo_style custom step temp pe press c_msdA[4] c_msdB[4]
thermo 1000
""",
    "kolmogorov": """
# Periodic-perturbation viscosity: a variable-driven body force, oscillating in time
lattice fcc 0.8
region box block 0 $n 0 $n 0 $n
create_box 1 box
create_atoms 1 box
mass 1 1.0
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
velocity all create 2.5 87287
compute tyz all temp/partial 0 1 1
fix 1 all nvt temp 1.2 1.2 0.5
fix_modify 1 temp tyz
thermo 500
run 500
reset_timestep 0
variable fx atom 0.05*sin(2*PI*z/lz)*cos(2*PI*time/50)
fix drive all addforce v_fx 0 0
variable u atom 2*vx*sin(2*PI*z/lz)
compute u all reduce ave v_u
fix u all ave/time 10 10 100 c_u file kolmogorov.u
thermo_style custom step c_tyz pe press c_u
thermo 1000
""",
    "interface": """
# LJ vapour-liquid slab: surface tension, density and pressure profiles
lattice fcc 0.78
region box block 0 $n 0 $n $(-v_n) $(2*v_n)
create_box 1 box
region liq block INF INF INF INF 0 $(v_n-0.01)
create_atoms 1 region liq
mass 1 1.0
pair_style lj/cut 3.5
pair_coeff 1 1 1.0 1.0
velocity all create 0.85 123 dist gaussian
fix 1 all nvt temp 0.85 0.85 0.5
fix 2 all recenter NULL NULL INIT
thermo 500
run 500
reset_timestep 0
compute st all stress/atom NULL
compute z all chunk/atom bin/1d z lower 0.25 units box
fix prof all ave/chunk 10 100 1000 z density/number c_st[1] c_st[2] c_st[3] norm none file slab.profile
variable gamma equal 0.5*lz*(pzz-0.5*(pxx+pyy))
fix g all ave/time 10 100 1000 v_gamma file slab.gamma
dump 1 all custom 5000 slab.dump id type x y z
thermo_style custom step temp pe pxx pyy pzz v_gamma
thermo 1000
""",
    "sllod": """
# Shear viscosity of the LJ triple-point liquid by SLLOD
lattice fcc 0.8442
region box prism 0 $n 0 $n 0 $n 0 0 0
create_box 1 box
create_atoms 1 box
mass 1 1.0
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
velocity all create 2.5 87287
fix 1 all nvt temp 2.5 0.722 0.2
timestep 0.004
thermo 500
run 500
unfix 1
reset_timestep 0
variable rate equal 0.1
velocity all ramp vx 0 $(v_rate*ly) y 0 $(ly) sum yes units box
fix 1 all nvt/sllod temp 0.722 0.722 0.2
fix 2 all deform 1 xy erate ${rate} remap v
compute p all pressure 1_temp
variable eta equal -c_p[4]/v_rate
fix eta all ave/time 10 100 1000 v_eta ave running file sllod.eta
compute y all chunk/atom bin/1d y lower 0.05 units reduced
fix prof all ave/chunk 50 20 1000 y vx file sllod.profile
thermo_style custom step c_1_temp pe c_p[4] xy f_eta
thermo 1000
""",
}
