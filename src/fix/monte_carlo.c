// The commands' common words, the space, and what the energy of a site consists of.
#include "fix/monte_carlo.h"

#include "base/memory.h"
#include "base/names.h"
#include "expr/region.h"
#include "kernel/op/average.h"
#include "kernel/op/count.h"
#include "kernel/op/widom.h"
#include "pair/pair.h"
#include "system/atom_style.h"

#include <limits.h>
#include <string.h>

static void destroy(MdSim *sim, MdSource *source) {
    MdMonteCarlo *self = (MdMonteCarlo *)source;
    MdBuffer *buffers[] = {&self->sweeps, &self->tails,   &self->type_atoms, &self->species,
                           &self->zeroed, &self->indices, &self->window,     &self->saved};
    for (int k = 0; k < MD_COUNT(buffers); k++)
        md_buffer_free(sim, buffers[k]);
    md_turnover_destroy(sim, source);
}

MdStatus md_monte_carlo_create(MdSim *sim, MdMonteCarlo *self, int length) {
    MdSource *source = &self->base.fix.source;
    MD_TRY(md_turnover_create(sim, &self->base, length));
    source->destroy = destroy;
    self->trials = (MdTrials){.move_below = 1, .insert_below = 1, .most = INT64_MAX};
    MD_TRY(md_source_values(sim, source, sizeof(MdLedger) / sizeof(double), (double **)&self->trials.ledger));
    return md_source_values(sim, source, 1, &self->sum);
}

MdStatus md_monte_carlo_bath_args(const MdSim *sim, MdMonteCarlo *self, MdArgs *args) {
    if (self->base.new_atom.type != 0 && sim->box.dimension == 2)
        return md_fail("%s: the system must have three dimensions", self->base.name);
    MD_TRY(md_args_int(args, "the seed", 1, INT_MAX, &self->base.seed));
    MD_TRY(md_args_positive(args, "the temperature", &self->kT));
    self->kT *= sim->units->boltzmann;
    return MD_OK;
}

MdStatus md_monte_carlo_keyword(const MdSim *sim, MdMonteCarlo *self, MdArgs *args) {
    double of_molecules = 0;
    int field = 0;
    if (md_args_take(args, "region"))
        return md_region_id_arg(sim, args, &self->base.region);
    if (md_args_take(args, "charge")) {
        MD_TRY(md_atom_style_field(sim, "q", self->base.name, &field));
        return md_args_real(args, "the charge", &self->base.new_atom.charge);
    }
    if (md_args_take(args, "intra_energy"))
        return md_args_real(args, "intra_energy", &of_molecules);
    if (!md_args_take(args, "full_energy"))
        return md_args_unknown(args);
    self->full_energy = true;
    return MD_OK;
}

// ---- The space

// The points are the same on every step and rank, so the volume depends on the box alone.
static MdStatus measure_space(MdSim *sim, MdMonteCarlo *self) {
    MdMeasureSpace job = {self->trials.space, .strata = 100};
    int points = job.strata * job.strata * job.strata;
    double inside = 0;
    job.space.step = 0;
    MD_TRY(md_plan_map(sim, measure_space, points, 0, &job, MD_SUM(self->sum, 1)));
    MD_TRY(md_plan_read(sim, &inside, self->sum, sizeof inside));
    self->volume = md_box_volume(&job.space.bounds) * inside / points / md_comm_size(sim->comm);
    if (!(self->volume > 0))
        return md_fail("%s: the region %s has no volume within the box", self->base.name, self->base.region);
    return MD_OK;
}

static bool same_shape(const MdBox *a, const MdBox *b) {
    bool same = true;
    for (int d = 0; d < 3; d++)
        same &= a->lo[d] == b->lo[d] && a->hi[d] == b->hi[d] && a->tilt[d] == b->tilt[d];
    return same;
}

static MdStatus find_space(MdSim *sim, MdMonteCarlo *self) {
    MdSpace *space = &self->trials.space;
    MdRegion *region = NULL;
    *space = (MdSpace){sim->box, sim->box, .seed = (uint32_t)self->base.seed, .step = sim->step};
    MD_TRY(md_region_plan(sim, self->base.region, self->base.name, &space->region));
    if (!self->base.region || self->base.new_atom.type == 0) {
        self->volume = md_box_volume(&sim->box);
        return MD_OK;
    }
    MD_TRY(md_region_need(sim, self->base.region, self->base.name, &region));
    if (region->varies)
        return md_fail("%s: the region %s must not move or change", self->base.name, region->id);
    double lo[3], hi[3];
    MdBox *bounds = &space->bounds;
    md_region_bounds(sim, region, lo, hi);
    md_box_bounds(&sim->box, bounds->lo, bounds->hi);
    for (int d = 0; d < 3; d++) {
        bounds->lo[d] = fmax(bounds->lo[d], lo[d]);
        bounds->hi[d] = fmax(fmin(bounds->hi[d], hi[d]), bounds->lo[d]);
        bounds->tilt[d] = 0;
    }
    if (self->volume > 0 && same_shape(bounds, &self->measured[0]) &&
        (!sim->box.triclinic || same_shape(&sim->box, &self->measured[1])))
        return MD_OK;
    self->measured[0] = *bounds;
    self->measured[1] = sim->box;
    return measure_space(sim, self);
}

MdStatus md_monte_carlo_init(MdSim *sim, MdFix *fix) {
    MdMonteCarlo *self = (MdMonteCarlo *)fix;
    MD_TRY(md_turnover_init(sim, fix));
    return self->base.new_atom.type != 0 ? find_space(sim, self) : MD_OK;
}

// ---- The energy

// As in LAMMPS.
static bool counts_all(const MdSim *sim, const MdMonteCarlo *self) {
    const MdPair *pair = sim->pair;
    return self->full_energy || self->trials.species || !pair || pair->hybrid || md_pair_has_tails(sim) ||
           pair->term->style->many_body || md_name_matches("lj/cut/coul/dsf dpd/tstat", pair->term->style->name);
}

bool md_monte_carlo_box_spans(const MdSim *sim, double width) {
    bool spans = true;
    for (int d = 0; d < sim->box.dimension; d++)
        spans &= !sim->box.periodic[d] || md_box_width(&sim->box, d) >= width;
    return spans;
}

static bool is_local(const MdSim *sim, const MdMonteCarlo *self) {
    const MdForceField *forces = &sim->forces;
    bool local = !(forces->bonded && self->trials.species); // a type matters to the weighted pairs
    int embedding = 0;
    for (const MdSweep *sweep = forces->sweep; sweep < forces->sweep + forces->sweeps; sweep++) {
        local &= !sweep->three_body;
        embedding += sweep->embeds;
    }
    // An atom must not see its own image, nor, with EAM, two images of a site.
    local &= embedding <= !forces->bonded && md_monte_carlo_box_spans(sim, (1 + embedding) * forces->cutoff);
    for (int k = 0; k < forces->rule.exclusions; k++)
        local &= forces->rule.excluded[k][1] && forces->rule.excluded[k][2] == MD_ANY_MOLECULES;
    for (const MdSource *source = sim->sources; source && self->counts_all; source = source->next)
        local &= !source->adds_energy;
    return local;
}

static MdStatus describe_pairs(MdSim *sim, MdMonteCarlo *self) {
    const MdForceField *field = &sim->forces;
    MdSiteForces *forces = &self->trials.forces;
    MdSweep sweeps[MD_MAX_TERMS];
    int count = 0;
    for (const MdSweep *sweep = field->sweep; sweep < field->sweep + field->sweeps; sweep++)
        if (sweep[sweep->embeds].energy != 0) // a term with the factor 0 must not find overlaps
            sweeps[count++] = *sweep;
    for (int k = 0; k < count; k++) {
        if (sweeps[k].input->field != forces->charges) // those of DPD and EAM are for the forces alone
            sweeps[k].inputs = 0;
        if (self->counts_all)
            forces->self_energy += sweeps[k].self_energy * sweeps[k].energy * pow(sweeps[k].input->scale, 2) / self->kT;
    }
    MD_TRY(md_buffer_upload(sim, &self->sweeps, sweeps, (size_t)count * sizeof *sweeps));
    forces->sweeps = self->sweeps.data;
    for (; forces->count < count; forces->count++)
        forces->eam = sweeps[forces->count].embeds ? forces->sweeps + forces->count + 1 : forces->eam;
    if (forces->eam && !self->densities)
        MD_TRY(md_source_field(sim, &self->base.fix.source, "densities", 1, MD_FIELD_SCRATCH, &self->densities));
    forces->densities = self->densities;
    forces->radius2 = field->rule.radius2;
    for (int k = 0; k < field->rule.exclusions; k++)
        for (int side = 0; side < 2; side++) {
            forces->excluding |= field->rule.excluded[k][side];
            forces->excluded[md_lowest_bit(field->rule.excluded[k][side])] |= field->rule.excluded[k][!side];
        }
    return MD_OK;
}

static MdStatus describe_tails(MdSim *sim, MdMonteCarlo *self) {
    MD_SCOPED double *tails = NULL;
    size_t entries = (size_t)sim->types * (size_t)sim->types;
    MD_TRY(MD_NEW(tails, entries));
    for (int e = 0; e < sim->types * sim->types; e++) {
        MdTail tail;
        MD_TRY(md_pair_tail(sim, e / sim->types, e % sim->types, &tail));
        tails[e] = tail.energy / (md_box_volume(&sim->box) * self->kT);
    }
    MD_TRY(md_buffer_upload(sim, &self->tails, tails, entries * sizeof *tails));
    MD_TRY(md_buffer_reserve(sim, &self->type_atoms, (size_t)sim->types * sizeof(double)));
    self->trials.forces.tails = self->tails.data;
    double *atoms = self->trials.forces.type_atoms = self->type_atoms.data;
    MdCountByType count = {.local.group = MD_GROUP_ALL, .of_atoms = true, .types = sim->types, .counts = atoms};
    MD_TRY(md_plan_map(sim, copy_values, sim->types, 0, &(MdCopyValues){atoms}, MD_NO_SUM));
    MD_TRY(md_plan_map(sim, count_by_type, MD_OWNED, 0, &count, MD_NO_SUM));
    return md_plan_combine_ranks(sim, MD_SUM(atoms, sim->types));
}

MdStatus md_monte_carlo_prepare(MdSim *sim, MdMonteCarlo *self) {
    const double nearest = 0.005; // of the cutoff: at that distance a force is still within the range of a float
    MdTrials *trials = &self->trials;
    self->counts_all = counts_all(sim, self);
    if (self->counts_all) // as in LAMMPS, fix adapt has then already acted for this step
        MD_TRY(md_fixes_call(sim, MD_PRE_FORCE));
    if (sim->forces.follow_variables) {
        md_plan_discard_forces(sim);
        MD_TRY(sim->forces.follow_variables(sim));
    }
    MD_TRY(md_plan_sync(sim));
    self->is_local = is_local(sim, self);
    double overlap = fmax(self->overlap, self->is_local || trials->species ? 0 : nearest * sim->forces.cutoff);
    double cutoff = fmax(overlap, self->is_local && sim->forces.sweeps ? sim->forces.cutoff : 0);
    trials->forces = (MdSiteForces){.types = sim->types,
                                    .cutoff2 = cutoff * cutoff,
                                    .overlap2 = overlap * overlap,
                                    .per_kT = 1 / self->kT,
                                    .charges = md_turnover_charges(sim)};
    trials->new_atom = self->base.new_atom;
    if (self->is_local)
        MD_TRY(describe_pairs(sim, self));
    if (md_pair_has_tails(sim) && !trials->species)
        MD_TRY(describe_tails(sim, self));
    return find_space(sim, self);
}

MdStatus md_monte_carlo_plan_rebuild(MdSim *sim) {
    md_plan_force_rebuild(sim, false);
    return md_plan_neighbor(sim);
}

MdStatus md_monte_carlo_plan_densities(MdSim *sim, const MdMonteCarlo *self) {
    MD_TRY(md_plan_map(sim, sum_densities, MD_OWNED, 0, &self->trials.forces, MD_NO_SUM));
    return md_plan_share(sim, MD_FIELD_LIST(self->densities));
}
