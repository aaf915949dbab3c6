#include "system/forces.h"

#include "base/assert.h"
#include "base/memory.h"
#include "system/sim.h"

void md_forces_clear(MdForceField *forces) {
    forces->terms = forces->sweeps = forces->rule.inputs = 0;
    forces->rule.inputs_change = forces->keeps_built = forces->needs_launches = false;
    forces->bonded = NULL;
    forces->follow_variables = NULL;
    forces->rule.special_columns = 0;
    forces->rule.unlisted = forces->rule.hidden = 0;
    forces->ghost_fields = MD_FIELD_LIST(MD_X, MD_ID, MD_TYPE, MD_MASK);
    forces->cutoff = forces->short_cutoff = forces->rule.short_radius = forces->tail_energy = forces->tail_virial = 0;
    free(forces->cutoffs);
    forces->rule.radius2 = forces->cutoffs = NULL;
}

void md_forces_free(MdSim *sim) {
    md_forces_clear(&sim->forces);
    md_buffer_free(sim, &sim->forces.radius2);
}

MdStatus md_forces_set_skin(MdSim *sim, double skin) {
    MdForceField *forces = &sim->forces;
    int count = forces->rule.types * forces->rule.types;
    forces->skin = skin;
    forces->rule.radius = forces->cutoff + skin;
    forces->rule.short_radius = forces->short_cutoff > 0 ? forces->short_cutoff + skin : 0;
    forces->rule.only_short = forces->sweeps > 0;
    for (int k = 0; k < forces->sweeps; k++)
        forces->rule.only_short &= forces->sweep[k].three_body != NULL;
    if (!forces->cutoffs)
        return MD_OK;
    MD_SCOPED double *radius2 = NULL;
    MD_TRY(MD_NEW(radius2, count));
    for (int e = 0; e < count; e++) {
        double cutoff = forces->cutoffs[e];
        radius2[e] = cutoff > 0 ? (cutoff + skin) * (cutoff + skin) : cutoff;
    }
    MD_TRY(md_buffer_upload(sim, &forces->radius2, radius2, (size_t)count * sizeof *radius2));
    forces->rule.radius2 = forces->radius2.data;
    return MD_OK;
}

double md_forces_halo(const MdForceField *forces, double radius) {
    return fmax(fmax(radius, 2 * forces->rule.short_radius), forces->bonded ? forces->bonded->reach : 0);
}

MdStatus md_forces_add_term(MdForceField *forces, MdForceTerm *term) {
    MD_ASSERT(forces->terms < MD_MAX_TERMS);
    forces->term[forces->terms++] = term;
    return MD_OK;
}

MdStatus md_forces_add_sweep(MdForceField *forces, MdSweep **sweep) {
    if (forces->sweeps == MD_MAX_TERMS)
        return md_fail("The pair styles need more than the limit of %d sweeps over the neighbours", MD_MAX_TERMS);
    *sweep = &forces->sweep[forces->sweeps++];
    **sweep = (MdSweep){0};
    return MD_OK;
}

MdStatus md_forces_fetch(MdForceField *forces, int field) {
    MdFieldList *fetched = &forces->ghost_fields;
    int place = 0;
    while (place < fetched->count && fetched->field[place] != field)
        place++;
    if (place == MD_COUNT(fetched->field))
        return md_fail("The ghosts need more than the limit of %d per-atom arrays", place);
    fetched->field[place] = field;
    fetched->count = md_max(fetched->count, place + 1);
    return MD_OK;
}

MdStatus md_forces_add_input(MdForceField *forces, MdSweep *sweep, int field, int column, double scale, bool fetches) {
    MD_ASSERT(sweep->inputs < MD_MAX_INPUTS);
    if (fetches)
        MD_TRY(md_forces_fetch(forces, field));
    sweep->input[sweep->inputs].field = field;
    sweep->input[sweep->inputs].column = column;
    sweep->input[sweep->inputs++].scale = scale;
    forces->rule.inputs = md_max(forces->rule.inputs, sweep->inputs);
    return MD_OK;
}
