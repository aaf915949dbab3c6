// fix external: forces, and perhaps their energy and virial, from the program that uses the library.
#include "fix/external.h"

#include "fix/force.h"
#include "kernel/op/external.h"
#include "kernel/op/values.h"

extern MD_FIX_STYLE(external);

MdStatus md_external_need(const MdSim *sim, const char *id, MdExternal **external) {
    MdSource *source = md_source_find(sim, 'f', id);
    *external = (MdExternal *)source;
    if (!source || md_fix_style(source) != &md_fix_style_external)
        return md_fail("There is no fix external with the ID '%s'", id);
    return MD_OK;
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    MdExternal *self = (MdExternal *)fix;
    MdSource *source = &fix->source;
    int is_array = 0;
    MD_TRY(md_args_choice(args, "mode", "pf/callback pf/array", &is_array));
    if (!is_array)
        MD_TRY(md_args_int(args, "Ncall", 1, INT32_MAX, &self->call_every));
    MD_TRY(md_args_int(args, "Napply", 1, INT32_MAX, &self->apply_every));
    MD_TRY(md_force_outputs(sim, fix, 0, 1 + 2 * 6));
    self->given_virial = source->scalar + 1;
    source->virial = fix->virial = self->given_virial + (self->apply_every > 1 ? 6 : 0);
    source->adds_energy = true;
    source->atom_columns = 3;
    MD_TRY(md_source_field(sim, source, "force", 3, MD_FIELD_KEPT, &source->field));
    MD_TRY(md_source_field(sim, source, "atom_energy", 1, MD_FIELD_KEPT, &source->atom_energy));
    return md_source_field(sim, source, "atom_virial", 6, MD_FIELD_KEPT, &source->atom_virial);
}

static MdStatus init(MD_UNUSED MdSim *sim, MdFix *fix) {
    const MdExternal *self = (MdExternal *)fix;
    if (self->call_every && !self->call)
        return md_fail("fix external: %s has no callback. A program that uses the library must set one before the run",
                       fix->source.id);
    return MD_OK;
}

static MdStatus call(MdSim *sim, MdExternal *self) {
    const double *totals = NULL;
    // Asking after the wait would evaluate the forces a second time, and for the atoms as the callback has left them.
    if (sim->run.minimizes || sim->box_changes || sim->step == sim->run.first)
        MD_TRY(md_plan_tally(sim, &totals));
    MD_TRY(md_plan_sync(sim));
    sim->run.next_poll = sim->step; // a callback may be slow, or ask to stop
    sim->run.retyped = true;
    MD_TRY(self->call(self));
    return sim->run.edited ? md_fix_keep_tallies(sim, &self->fix) : MD_OK;
}

static MdStatus apply(MdSim *sim, MdFix *fix) {
    MdExternal *self = (MdExternal *)fix;
    bool applies = sim->step % self->apply_every == 0;
    if (self->call_every && sim->step % self->call_every == 0)
        MD_TRY(call(sim, self));
    if (self->apply_every > 1 && fix->source.virial) {
        MdCombine counted = {fix->virial, applies ? self->given_virial : NULL, 6, .factor = 1};
        MD_TRY(md_plan_scalar(sim, combine, &counted));
    }
    MdGivenForce job = {.inside.constant = 1};
    for (int d = 0; d < 3; d++)
        job.force[d] = (MdOperand){MD_OPERAND_COLUMN, (int16_t)fix->source.field, d};
    return applies ? md_plan_atoms(sim, add_force, fix->source.group, &job, MD_NO_SUM) : MD_OK;
}

MD_FIX_STYLE(external) = {
    "external",
    sizeof(MdExternal),
    create,
    .hook = {[MD_INIT] = init, [MD_SETUP] = apply, [MD_POST_FORCE] = apply, [MD_MIN_POST_FORCE] = apply},
    .has_energy = true,
};
