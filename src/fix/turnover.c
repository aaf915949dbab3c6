#include "fix/turnover.h"

#include "io/dump/dump.h"
#include "system/atom_style.h"
#include "system/region.h"

#include <stdio.h>
#include <string.h>

static const double NEW_RADIUS = 0.5; // as from create_atoms

MdStatus md_turnover_create(MdSim *sim, MdTurnover *self, int length) {
    MdFix *fix = &self->fix;
    snprintf(self->name, sizeof self->name, "fix %s", fix->style->name);
    self->state.first_step = (double)(sim->step + 1);
    fix->source.destroy = md_turnover_destroy;
    fix->state_count = sizeof self->state / sizeof(double);
    MD_TRY(md_source_values(sim, &fix->source, (size_t)fix->state_count, &fix->state));
    *(length ? &fix->source.vector : &fix->source.scalar) = ((MdTurnoverState *)fix->state)->value;
    fix->source.length = length;
    return md_turnover_publish(sim, self);
}

void md_turnover_destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    free(((MdTurnover *)source)->region);
}

void md_turnover_restore(MD_UNUSED const MdSim *sim, MdFix *fix, double *state) {
    memcpy(&((MdTurnover *)fix)->state, state, sizeof(MdTurnoverState));
}

MdStatus md_turnover_type_arg(const MdSim *sim, MdTurnover *self, MdArgs *args) {
    int type = 0;
    for (int k = args->next; k < args->count; k++) // which makes the type an offset
        if (strcmp(args->word[k], "mol") == 0)
            return md_fail("%s: the keyword mol is not supported: it inserts single atoms only", self->name);
    MD_TRY(md_type_arg(sim, args, MD_ATOM_TYPES, &type));
    self->new_atom = (MdSite){.type = type, .mask = MD_GROUP_ALL | self->fix.source.group};
    return MD_OK;
}

static bool remembers_atoms(const MdSim *sim, const MdSource *source) {
    bool any = false;
    for (int k = 0; k < source->owned_fields.count; k++)
        any |= md_field(&sim->atoms.host, source->owned_fields.field[k])->flags & MD_FIELD_RESTART;
    return any;
}

// Their cutoffs follow from the largest atom of each type at the start of the run.
static bool pairs_have_radii(const MdSim *sim) {
    bool any = false;
    for (int k = 0; k < sim->forces.sweeps; k++)
        any |= sim->forces.sweep[k].inputs && sim->forces.sweep[k].input->field == sim->atoms.radius_field;
    return any;
}

MdStatus md_turnover_init(MdSim *sim, MdFix *fix) {
    MdTurnover *self = (MdTurnover *)fix;
    MdRegion *region = NULL;
    int type = (int)self->new_atom.type;
    self->new_atom.mass = sim->atoms.radius_field ? md_sphere_volume(NEW_RADIUS) : sim->mass[type];
    if (type && self->new_atom.mass == 0)
        return md_fail("%s: new atoms get the mass of type %d as their rmass, but it is not set", self->name, type);
    if (self->region)
        MD_TRY(md_region_need(sim, self->region, self->name, &region));
    if (sim->run.minimizes)
        return MD_OK;
    if (pairs_have_radii(sim) && (type || !fix->changes_count))
        return md_fail("%s is not possible with a pair style that reads the radii of the atoms", self->name);
    if (!fix->changes_count)
        return MD_OK;
    uint32_t joined = (uint32_t)self->new_atom.mask;
    const MdDump *dump = md_dump_with_fixed_atoms(sim, joined | fix->source.group | MD_GROUP_ALL);
    if (dump)
        return md_fail("%s changes the number of atoms, but all frames of dump %s (%s) must have the same. Use dump "
                       "custom, or a group that keeps its atoms",
                       self->name, dump->id, dump->style->name);
    for (const MdSource *source = sim->sources; source; source = source->next)
        if (source->group & joined && !source->adopt && remembers_atoms(sim, source))
            return md_fail("%s adds atoms to the group of %s %s (%s), which has no starting values for them",
                           self->name, source->kind == 'f' ? "fix" : "compute", source->id, source->style);
    return MD_OK;
}

bool md_turnover_is_due(const MdSim *sim, const MdTurnover *self) {
    return (sim->step - (int64_t)self->state.first_step) % self->every == 0;
}

MdBondedFields md_turnover_bonded_fields(const MdSim *sim) {
    return (MdBondedFields){{md_topology_field(sim, MD_BONDS), md_topology_field(sim, MD_ANGLES)}};
}

int md_turnover_charges(const MdSim *sim) {
    return md_max(md_field_find(sim, "q"), 0);
}

MdStatus md_turnover_make_room(MdSim *sim, int atoms) {
    MD_TRY(md_plan_sync(sim));
    int64_t wanted = (int64_t)sim->backend->view.count + atoms;
    return wanted > sim->backend->view.stride ? md_atoms_reserve_device(sim, wanted + wanted / 16) : MD_OK;
}

MdStatus md_turnover_settle(MdSim *sim, MdCompleteAtoms how, int added, int dropped) {
    how.charges = md_turnover_charges(sim);
    how.radii = sim->atoms.radius_field;
    how.radius = NEW_RADIUS;
    how.step = sim->step;
    MD_TRY(md_plan_map(sim, complete_atoms, added, MD_WRITE_V, &how, MD_NO_SUM));
    return md_plan_recount(sim, added, dropped);
}

MdStatus md_turnover_introduce(MdSim *sim) {
    for (MdSource *source = sim->sources; source; source = source->next)
        if (source->adopt)
            MD_TRY(source->adopt(sim, source));
    return MD_OK;
}

MdStatus md_turnover_publish(MdSim *sim, MdTurnover *self) {
    return md_plan_write(sim, self->fix.state, &self->state, sizeof self->state);
}
