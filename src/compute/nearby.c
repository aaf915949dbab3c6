#include "compute/nearby.h"

MdStatus md_nearby_plan(MdSim *sim, const MdSource *source, double cutoff, MdNearby *nearby) {
    const MdForceField *forces = &sim->forces;
    *nearby = (MdNearby){forces->rule, cutoff > 0 ? cutoff : forces->cutoff, source->group, source->field};
    if (!md_plan_has_cells(sim))
        return md_fail("compute %s: neighbours are not known for the system as it is now: use 'run 0' first",
                       source->style);
    if (nearby->cutoff == 0)
        return md_fail("compute %s needs a pair style, or a cutoff of its own", source->style);
    double radius = nearby->cutoff + sim->neighbor.skin;
    if (radius > fmax(forces->cutoff + sim->neighbor.skin, sim->neighbor.ghost_cutoff) * (1 + 1e-12))
        return md_fail("compute %s: its cutoff is longer than the pair style's. Add 'comm_modify cutoff %.13g'",
                       source->style, radius);
    // Since the forces, a fix may have moved the atoms, and a dynamic group may have chosen anew.
    return md_plan_share(sim, MD_FIELD_LIST(MD_X, MD_MASK));
}
