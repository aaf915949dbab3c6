# A liquid slab of two types, open along z.
boundary p p f
lattice fcc 0.8442
region box block 0 3 0 3 -0.7 3.3
create_box 2 box
region fill block INF INF INF INF -0.1 2.6
create_atoms 1 region fill basis 2 2
mass 1 1.0
mass 2 1.7
pair_style lj/cut 2.5
pair_coeff * * 1.0 1.0
velocity all create 0.8 87287 loop geom
region low block INF INF INF INF INF 0.7
region left block 0.2 1.7 INF INF INF INF
group low region low
group high subtract all low
thermo 10
