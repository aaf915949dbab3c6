// fix evaporate: removes atoms, or their whole molecules, from a region.
#include "expr/region.h"
#include "fix/turnover.h"
#include "kernel/op/average.h"
#include "system/atom_style.h"

#include <limits.h>

enum { ATOMS, SUMS = 1 + MD_BONDED_KINDS };

typedef struct {
    double sum[SUMS];
    int dropped;
} Counts;

typedef struct {
    MdTurnover base;
    int quota, molecules;
    Counts *counts;
} Evaporate;

// Raises the least lot until the quota is left. Lots are spread evenly, so a few rounds do.
static MdStatus choose_atoms(MdSim *sim, const Evaporate *self, MdEvaporate *job) {
    enum { MOST_ROUNDS = 200 }; // in case two lots are equal
    double lot[2] = {0, 1}, from[2] = {0, 0}, found = 0;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        MD_TRY(md_plan_map(sim, evaporate, MD_OWNED, 0, job, MD_SUM(self->counts->sum, 1)));
        MD_TRY(md_plan_read(sim, &found, self->counts->sum, sizeof found));
        if (found == self->quota || (round == 0 && found < self->quota))
            break;
        lot[found < self->quota] = job->least;
        from[found < self->quota] = found;
        job->least = lot[0] + (lot[1] - lot[0]) * (from[0] - self->quota) / (from[0] - from[1]);
    }
    return MD_OK;
}

// The candidate with the highest lot, and its molecule.
static MdStatus choose_molecule(MdSim *sim, const Evaporate *self, MdEvaporate *job) {
    double found[2];
    for (int round = 0; round < 2; round++) {
        MD_TRY(md_plan_map(sim, highest_lot, MD_OWNED, 0, job, MD_MAXIMUM(self->counts->sum, 2)));
        MD_TRY(md_plan_read(sim, found, self->counts->sum, sizeof found));
        job->least = fmax(found[0], 0);
    }
    job->molecule = fmax(found[1], 0);
    return MD_OK;
}

static MdStatus evaporate(MdSim *sim, MdFix *fix) {
    Evaporate *self = (Evaporate *)fix;
    MdEvaporate job = {fix->source.group,
                       (uint32_t)self->base.seed,
                       sim->step,
                       .molecules = self->molecules,
                       .bonded = md_turnover_bonded_fields(sim),
                       .has_bonds = "fix evaporate would remove it alone, but it has bonds. Use 'molecule yes'"};
    Counts counts;
    double gone = 0;
    if (!md_turnover_is_due(sim, &self->base))
        return MD_OK;
    MD_TRY(md_region_plan(sim, self->base.region, self->base.name, &job.region));
    MD_TRY(md_plan_map(sim, copy_values, sizeof counts / sizeof(double), 0, &(MdCopyValues){self->counts->sum},
                       MD_NO_SUM));
    do {
        MD_TRY(self->molecules ? choose_molecule(sim, self, &job) : choose_atoms(sim, self, &job));
        job.dropped = &self->counts->dropped;
        MD_TRY(md_plan_map(sim, evaporate, MD_OWNED, 0, &job, MD_SUM(self->counts->sum, SUMS)));
        MD_TRY(md_plan_read(sim, &counts, self->counts, sizeof counts));
        gone += counts.sum[ATOMS];
        for (int kind = 0; kind < MD_BONDED_KINDS; kind++)
            sim->topology.count[kind] -= (int64_t)counts.sum[1 + kind] / md_bonded_atoms(kind);
    } while (self->molecules && counts.sum[ATOMS] > 0 && gone < self->quota);
    self->base.state.value[0] += gone;
    MD_TRY(md_turnover_publish(sim, &self->base));
    return md_plan_recount(sim, 0, counts.dropped);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Evaporate *self = (Evaporate *)fix;
    MdTurnover *base = &self->base;
    bool whole = false;
    MD_TRY(md_turnover_create(sim, base, 0));
    base->state.first_step = 0;
    fix->changes_count = true;
    MD_TRY(md_args_int(args, "N", 1, INT_MAX, &base->every));
    MD_TRY(md_args_int(args, "M", 1, INT_MAX, &self->quota));
    MD_TRY(md_region_id_arg(sim, args, &base->region));
    MD_TRY(md_args_int(args, "the seed", 1, INT_MAX, &base->seed));
    while (md_args_take(args, "molecule"))
        MD_TRY(md_args_bool(args, "molecule", &whole));
    if (md_args_more(args))
        return md_args_unknown(args);
    if (whole)
        MD_TRY(md_atom_style_field(sim, "molecule", base->name, &self->molecules));
    MD_TRY(md_source_values(sim, &fix->source, sizeof(Counts) / sizeof(double), (double **)&self->counts));
    return md_turnover_publish(sim, base);
}

MD_FIX_STYLE(evaporate) = {"evaporate", sizeof(Evaporate), create, MD_TURNOVER_STYLE(md_turnover_init, evaporate)};
