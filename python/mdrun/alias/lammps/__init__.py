"""What `import lammps` finds in the processes that are started after mdrun.as_lammps()."""

import mdrun

mdrun.as_lammps()
