# One thermo line that changes if any atom's ID, type, position, image or velocity does.
variable place atom sin(id)*(x+2*y+3*z+type)
variable images equal xcm(all,x)+2*xcm(all,y)+3*xcm(all,z)+gyration(all)
variable speed atom sin(id)*(vx+2*vy+3*vz)
compute mark all reduce sum v_place v_speed
mass * 1.5
mass 1 1.0
thermo_style custom step atoms c_mark[1] c_mark[2] v_images xlo xhi ylo yhi zlo zhi xy xz yz
thermo_modify norm no format float %.12g
run 0 post no
thermo_style one
uncompute mark
