// fix wall/reflect, wall/lj93, wall/lj126, wall/lj1043 and wall/harmonic.
#include "kernel/op/wall.h"
#include "fix/force.h"

#include <string.h>

typedef struct {
    MdValue position, epsilon, sigma;
    bool at_edge;
} WallValues;

typedef struct {
    MdFix fix;
    MdWalls walls;
    WallValues values[MD_MAX_WALLS];
} Walls;

static MdStatus read_wall(const MdSim *sim, Walls *self, MdArgs *args) {
    MdWalls *walls = &self->walls;
    int face = 0;
    MD_TRY(md_args_choice(args, "keyword", "xlo xhi ylo yhi zlo zhi", &face));
    MdWall wall = {face / 2, face % 2 ? 1 : -1};
    for (int k = 0; k < walls->count; k++)
        if (walls->wall[k].axis == wall.axis && walls->wall[k].side == wall.side)
            return md_fail("%s: the wall %s is given twice", args->command, args->word[args->next - 1]);
    if (wall.axis >= sim->box.dimension)
        return md_fail("%s: a 2d system has no wall along z", args->command);

    WallValues *values = &self->values[walls->count];
    values->at_edge = md_args_take(args, "EDGE");
    if (values->at_edge)
        values->position.constant = face % 2 ? sim->box.hi[wall.axis] : sim->box.lo[wall.axis];
    else
        MD_TRY(md_value_arg(args, "the position", &values->position));
    if (walls->style != MD_WALL_REFLECT) {
        MD_TRY(md_value_arg(args, "epsilon", &values->epsilon));
        MD_TRY(md_value_arg(args, "sigma", &values->sigma));
        MD_TRY(md_args_positive(args, "the cutoff", &wall.cutoff));
    }
    walls->wall[walls->count++] = wall;
    return MD_OK;
}

static MdStatus read_arguments(const MdSim *sim, Walls *self, MdArgs *args) {
    MdWalls *walls = &self->walls;
    bool periodic = false, pushes = walls->style != MD_WALL_REFLECT;
    double unit[3];
    memcpy(unit, sim->lattice.spacing, sizeof unit);
    while (md_args_more(args) || !walls->count) {
        if (md_args_take(args, "units"))
            MD_TRY(md_lattice_units_arg(&sim->lattice, args, unit));
        else if (pushes && md_args_take(args, "pbc"))
            MD_TRY(md_args_bool(args, "pbc", &periodic));
        else if (pushes && md_args_take(args, "fld"))
            MD_TRY(md_args_choice(args, "fld", "no off false", &(int){0}));
        else
            MD_TRY(read_wall(sim, self, args));
    }
    for (int k = 0; k < walls->count; k++) {
        int axis = walls->wall[k].axis;
        walls->wall[k].scale = self->values[k].at_edge ? 1 : unit[axis];
        if (sim->box.periodic[axis] && !periodic)
            return md_fail("%s: the box is periodic along %c, so it cannot have a wall there", args->command,
                           "xyz"[axis]);
    }
    return MD_OK;
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Walls *self = (Walls *)fix;
    MdWalls *walls = &self->walls;
    walls->style = fix->style->variant;
    MD_TRY(read_arguments(sim, self, args));
    if (walls->style == MD_WALL_REFLECT)
        return MD_OK;
    walls->inside = "it is on or behind the surface of a wall";
    MD_TRY(md_force_outputs(sim, fix, walls->count, MD_WALL_VIRIAL + 6));
    fix->virial = fix->source.scalar + MD_WALL_VIRIAL;
    return MD_OK;
}

static MdStatus apply(MdSim *sim, MdFix *fix) {
    Walls *self = (Walls *)fix;
    for (int k = 0; k < self->walls.count; k++) {
        MdWall *wall = &self->walls.wall[k];
        MD_TRY(md_value_plan(sim, &self->values[k].position, MD_SCALAR, &wall->position));
        MD_TRY(md_value_plan(sim, &self->values[k].epsilon, MD_SCALAR, &wall->epsilon));
        MD_TRY(md_value_plan(sim, &self->values[k].sigma, MD_SCALAR, &wall->sigma));
    }
    if (self->walls.style == MD_WALL_REFLECT)
        return md_plan_atoms(sim, reflect, fix->source.group, &self->walls, MD_NO_SUM);
    MD_TRY(md_force_atom_virial(sim, fix, &self->walls.atom_virial));
    return md_plan_atoms(sim, wall_force, fix->source.group, &self->walls,
                         md_force_report(sim, fix, fix->source.scalar, MD_WALL_SUMS));
}

MD_FIX_STYLE(wall_reflect) = {"wall/reflect", sizeof(Walls), create, .hook[MD_POST_INTEGRATE] = apply,
                              .variant = MD_WALL_REFLECT};
MD_FIX_STYLE(wall_lj93) = {"wall/lj93",           sizeof(Walls),      create,
                           MD_FORCE_HOOKS(apply), .has_energy = true, .variant = MD_WALL_LJ93};
MD_FIX_STYLE(wall_lj126) = {"wall/lj126",          sizeof(Walls),      create,
                            MD_FORCE_HOOKS(apply), .has_energy = true, .variant = MD_WALL_LJ126};
MD_FIX_STYLE(wall_lj1043) = {"wall/lj1043",         sizeof(Walls),      create,
                             MD_FORCE_HOOKS(apply), .has_energy = true, .variant = MD_WALL_LJ1043};
MD_FIX_STYLE(wall_harmonic) = {"wall/harmonic",       sizeof(Walls),      create,
                               MD_FORCE_HOOKS(apply), .has_energy = true, .variant = MD_WALL_HARMONIC};
