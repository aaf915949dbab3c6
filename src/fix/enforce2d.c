// fix enforce2d: no velocity or force along z.
#include "fix/fix.h"
#include "kernel/op/constraint.h"

typedef struct {
    MdFix fix;
    double *off_plane;
    bool idle; // in this run: all atoms are at z = 0 and no other fix can move them, so steps skip the operation
} Enforce2d;

static MdStatus create(MdSim *sim, MdFix *fix, MD_UNUSED MdArgs *args) {
    if (sim->box.dimension != 2)
        return md_fail("fix enforce2d needs dimension 2");
    return md_source_values(sim, &fix->source, 1, &((Enforce2d *)fix)->off_plane);
}

static MdStatus flatten(MdSim *sim, MdFix *fix) {
    return md_plan_atoms(sim, flatten, fix->source.group, &(MdFlatten){0}, MD_NO_SUM);
}

// Pair forces keep atoms in the plane exactly. If no other fix can push them out, planning nothing lets the steps fuse.
static MdStatus setup(MdSim *sim, MdFix *fix) {
    Enforce2d *self = (Enforce2d *)fix;
    double off_plane = 0;
    MD_TRY(flatten(sim, fix));
    MD_TRY(md_plan_atoms(sim, count_off_plane, MD_GROUP_ALL, &(MdFlatten){0}, MD_SUM(self->off_plane, 1)));
    MD_TRY(md_plan_read(sim, &off_plane, self->off_plane, sizeof off_plane));
    self->idle = off_plane == 0;
    for (const MdSource *source = sim->sources; source; source = source->next) {
        const MdFixStyle *style = source->kind == 'f' ? ((const MdFix *)source)->style : fix->style;
        self->idle &= style == fix->style || !(style->hook[MD_POST_FORCE] || style->hook[MD_POST_INTEGRATE]);
    }
    return MD_OK;
}

static MdStatus post_force(MdSim *sim, MdFix *fix) {
    return ((Enforce2d *)fix)->idle ? MD_OK : flatten(sim, fix);
}

MD_FIX_STYLE(enforce2d) = {
    "enforce2d",
    sizeof(Enforce2d),
    create,
    .hook = {[MD_SETUP] = setup, [MD_POST_FORCE] = post_force, [MD_MIN_POST_FORCE] = flatten},
};
