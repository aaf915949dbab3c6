// fix wall/region
#include "kernel/op/wall_region.h"
#include "expr/region.h"
#include "fix/force.h"
#include "system/atom_style.h"

typedef struct {
    MdFix fix;
    char *region;
    MdRegionWall wall;
} RegionWall;

static const char NAME[] = "fix wall/region";

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    free(((RegionWall *)source)->region);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    RegionWall *self = (RegionWall *)fix;
    MdRegionWall *wall = &self->wall;
    fix->source.destroy = destroy;
    MD_TRY(md_region_id_arg(sim, args, &self->region));
    MD_TRY(md_args_choice(args, "style", "lj93 lj126 lj1043 harmonic morse colloid", &wall->style));
    wall->style += MD_WALL_LJ93;
    bool morse = wall->style == MD_WALL_MORSE;
    MD_TRY(md_args_real(args, morse ? "D_0" : "epsilon", &wall->epsilon));
    if (morse)
        MD_TRY(md_args_real(args, "alpha", &wall->alpha));
    MD_TRY(md_args_real(args, morse ? "r_0" : "sigma", &wall->sigma));
    MD_TRY(md_args_positive(args, "the cutoff", &wall->cutoff));
    if (wall->style == MD_WALL_COLLOID)
        MD_TRY(md_atom_style_field(sim, "radius", NAME, &wall->radius));
    wall->inside = "it is on or behind the surface of the region of a fix wall/region";
    MD_TRY(md_force_outputs(sim, fix, 3, MD_REGION_WALL_SUMS));
    fix->virial = fix->source.scalar + MD_REGION_WALL_VIRIAL;
    return MD_OK;
}

static MdStatus apply(MdSim *sim, MdFix *fix) {
    RegionWall *self = (RegionWall *)fix;
    MD_TRY(md_region_plan(sim, self->region, NAME, &self->wall.region));
    MD_TRY(md_force_atom_virial(sim, fix, &self->wall.atom_virial));
    return md_plan_atoms(sim, region_wall, fix->source.group, &self->wall,
                         md_force_report(sim, fix, fix->source.scalar, MD_REGION_WALL_SUMS));
}

MD_FIX_STYLE(wall_region) = {"wall/region", sizeof(RegionWall), create, MD_FORCE_HOOKS(apply), .has_energy = true};
