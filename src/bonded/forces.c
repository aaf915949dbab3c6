// The bonded term of the force field: bonds, angles, and the special neighbours that have fractional weights.
#include "base/memory.h"
#include "bonded/bonded.h"
#include "expr/lepton.h"
#include "kernel/op/partners.h"
#include "pair/pair.h"
#include "pair/weigh.h"
#include "plan/plan.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    int kept, partners, slots; // two fields; no slots if it has no forces
    MdBuffer coeffs;           // of weighted pairs, their sweeps
    int count;                 // of the structs in that buffer, without the copies for sub-styles
    int sub_styles;            // of a hybrid, or 0
} Part;

typedef struct MdBondedRun {
    MdBondedTerm term;
    Part part[MD_BONDED_PARTS];
    unsigned weighted; // a bit for each distance in bonds
    MdWeightedSweep sweeps[MD_MOST_WEIGHTED];
    MdSweep sent[MD_MAX_TERMS]; // those of the force field, from which they were made
    MdAtomsById table;
    MdBuffer heads;
    char *variables; // the values that the tables were made with; NULL if no formula has any
} Run;

static Run *run_of(const MdSim *sim) {
    return sim->bonded ? sim->bonded->run : NULL;
}

// ---- Rebuilds and steps

#define REMEDY "is out of reach, or no longer exists. If they are meant to be so far apart, raise 'comm_modify cutoff'"

static MdStatus find_partners(MdSim *sim) {
    Run *run = run_of(sim);
    const MdView *view = &sim->backend->view;
    int atoms = view->count + view->ghosts;
    while (INT64_C(1) << run->table.bits < atoms)
        run->table.bits++;
    MD_TRY(md_buffer_reserve(sim, &run->heads, sizeof(uint64_t) << run->table.bits));
    run->table.heads = run->heads.data;
    run->table.rebuild++;
    MD_TRY(md_device_map(sim, hash_ids, &run->table, atoms));
    for (int kind = 0; kind < MD_BONDED_KINDS; kind++) {
        const Part *part = &run->part[kind];
        MdFindPartners find = {
            run->table,     kind,
            part->slots,    part->kept,
            part->partners, kind == MD_BONDS ? "one atom of this bond " REMEDY : "one atom of their angle " REMEDY};
        if (part->slots)
            MD_TRY(md_device_map(sim, find_partners, &find, view->count));
    }
    if (!run->weighted)
        return MD_OK;
    MdFindWeighted find = {run->table, sim->forces.rule, run->weighted, run->part[MD_WEIGHTED].partners};
    return md_device_map(sim, find_weighted, &find, view->count);
}

static MdBondedJob job_for(const Run *run, int kind, int tally_field) {
    const Part *part = &run->part[kind];
    return (MdBondedJob){part->coeffs.data,
                         "their FENE bond is stretched to twice its limit. The timestep may be too long",
                         kind == MD_BONDS ? "the force of their bond is not finite"
                                          : "the force of their angle is not finite",
                         part->count,
                         part->partners,
                         part->slots,
                         kind,
                         tally_field};
}

static MdWeightedPairs pairs_for(const MdSim *sim, bool only_tallies, int tally_field) {
    const Part *part = &run_of(sim)->part[MD_WEIGHTED];
    MdWeightedPairs pairs = {part->coeffs.data, part->count, part->partners, part->slots, only_tallies, tally_field};
    for (int k = 0; k < sim->forces.sweeps; k++)
        pairs.energy[k] = sim->forces.sweep[k].energy;
    return pairs;
}

static MdStatus send_sweeps(MdSim *sim) {
    Run *run = run_of(sim);
    Part *part = &run->part[MD_WEIGHTED];
    memcpy(run->sent, sim->forces.sweep, sizeof run->sent);
    part->count = md_pair_weigh(sim, run->sweeps);
    return md_buffer_upload(sim, &part->coeffs, run->sweeps, sizeof run->sweeps);
}

static MdStatus plan_forces(MdSim *sim) {
    Run *run = run_of(sim);
    for (int k = 0; k < sim->forces.sweeps; k++) // these travel with the operation
        run->sent[k].energy = sim->forces.sweep[k].energy;
    // A style that changes anything else of its sweep during a run has waited for the device.
    if (run->weighted && memcmp((const char *)run->sent, (const char *)sim->forces.sweep, sizeof run->sent) != 0)
        MD_TRY(send_sweeps(sim));
    MdWeightedPairs pairs = pairs_for(sim, false, -1);
    MdBondedJob bonds = job_for(run, MD_BONDS, -1), angles = job_for(run, MD_ANGLES, -1);
    if (pairs.slots)
        MD_TRY(md_plan_map(sim, weighted_pairs, MD_OWNED, MD_WRITE_F, &pairs, MD_NO_SUM));
    if (bonds.slots)
        MD_TRY(md_plan_atoms(sim, bond_forces, MD_GROUP_ALL, &bonds, MD_NO_SUM));
    return angles.slots ? md_plan_atoms(sim, angle_forces, MD_GROUP_ALL, &angles, MD_NO_SUM) : MD_OK;
}

static MdStatus plan_tallies(MdSim *sim, bool per_atom) {
    Run *run = run_of(sim);
    for (int k = 0; k < MD_BONDED_PARTS; k++) {
        int *field = &run->term.tally_field[k];
        if (!run->part[k].slots)
            continue;
        if (per_atom && *field < 0)
            MD_TRY(md_field_add(sim, "bonded.tallies", 8, MD_TALLIES, MD_FIELD_SCRATCH, field));
        MdReduction totals = MD_SUM(run->term.totals[k], MD_TOTALS);
        if (k == MD_WEIGHTED) {
            MdWeightedPairs pairs = pairs_for(sim, true, per_atom ? *field : -1);
            MD_TRY(md_plan_map(sim, weighted_pairs, MD_OWNED, 0, &pairs, totals));
        } else {
            MdBondedJob job = job_for(run, k, per_atom ? *field : -1);
            MD_TRY(md_plan_map(sim, bonded_tallies, MD_OWNED, 0, &job, totals));
        }
    }
    return MD_OK;
}

static MdStatus tally_weighted(MdSim *sim, double *totals) {
    MdWeightedPairs pairs = pairs_for(sim, true, -1);
    return pairs.slots ? md_plan_map(sim, weighted_pairs, MD_OWNED, 0, &pairs, MD_SUM(totals, MD_TOTALS)) : MD_OK;
}

MdStatus md_bonded_plan_energies(MdSim *sim, MdBondedKind kind, int count, double *energies) {
    const Run *run = run_of(sim);
    int mark = 0;
    if (!run || run->part[kind].sub_styles != count)
        return md_fail("No run has used this %s_style: use 'run 0' first", md_bonded_name(kind));
    MD_TRY(md_plan_begin_with_forces(sim, &mark));
    for (int k = 0; k < count; k++) {
        MdBondedJob job = job_for(run, kind, -1);
        job.coeffs += job.extent + k * (sim->topology.types[kind] + 1);
        MD_TRY(md_plan_map(sim, bonded_tallies, MD_OWNED, 0, &job, MD_SUM(energies + k, 1)));
    }
    md_plan_end_with_forces(sim, mark);
    return MD_OK;
}

// ---- Before and after a run

void md_bonded_end(MdSim *sim) {
    Run *run = run_of(sim);
    sim->forces.bonded = NULL;
    if (!run)
        return;
    for (int k = 0; k < MD_BONDED_PARTS; k++) {
        Part *part = &run->part[k];
        if (part->partners)
            md_field_remove(sim, part->partners);
        if (run->term.tally_field[k] >= 0)
            md_field_remove(sim, run->term.tally_field[k]);
        if (run->term.totals[k])
            md_globals_free(sim, run->term.totals[k], MD_TOTALS);
        md_buffer_free(sim, &part->coeffs);
    }
    if (run->table.next)
        md_field_remove(sim, run->table.next);
    md_buffer_free(sim, &run->heads);
    free(run->variables);
    free(run);
    sim->bonded->run = NULL;
}

const MdBondedCoeffs *md_bonded_device_coeffs(const MdSim *sim, MdBondedKind kind) {
    return run_of(sim) ? run_of(sim)->part[kind].coeffs.data : NULL;
}

int md_bonded_partners(const MdSim *sim, MdBondedKind kind) {
    return run_of(sim) && run_of(sim)->part[kind].slots ? run_of(sim)->part[kind].partners : -1;
}

// Each slot of the kept field has `width` columns, and names so many `others`.
static MdStatus start_part(MdSim *sim, int which, int kept, int width, int others) {
    Run *run = run_of(sim);
    Part *part = &run->part[which];
    int slots = md_field(&sim->atoms.host, kept)->columns / width;
    MD_TRY(md_field_add(sim, "bonded.partners", 4, 2 * others * slots, MD_FIELD_SCRATCH, &part->partners));
    MD_TRY(md_globals_new(sim, MD_TOTALS, &run->term.totals[which]));
    part->kept = kept;
    part->slots = slots;
    return MD_OK;
}

// Appends the table of type t to the `count` structs.
static MdStatus prepare_type(MdSim *sim, const MdBondedType *type, int t, MdBondedCoeffs **coeffs, int *count) {
    MD_SCOPED void *table = NULL;
    size_t bytes = 0, each = sizeof **coeffs;
    MD_TRY(type->style->prepare(sim, type, (*coeffs)[t].value, &table, &bytes));
    size_t added = (bytes + each - 1) / each;
    if (!added)
        return MD_OK;
    if (((size_t)*count + added) * each > INT32_MAX)
        return md_fail("The tables of the style %s need more than the limit of 2 GB", type->style->name);
    MD_TRY(MD_RESIZE(*coeffs, (size_t)*count + added));
    memset(*coeffs + *count, 0, added * each);
    memcpy(*coeffs + *count, table, bytes);
    (*coeffs)[t].table_at = (*count - t) * (int)each;
    *count += (int)added;
    return MD_OK;
}

// Appends a copy of the types for each sub-style, in which those of the others have no force.
static MdStatus copy_for_sub_styles(const MdBondedStyles *styles, const Part *part, MdBondedCoeffs **coeffs) {
    int at = part->count;
    MD_TRY(MD_RESIZE(*coeffs, at + part->sub_styles * (styles->types + 1)));
    for (int k = 0; k < part->sub_styles; k++)
        for (int t = 0; t <= styles->types; t++, at++) {
            (*coeffs)[at] = t && styles->type[t].style == styles->sub[k].style ? (*coeffs)[t] : (MdBondedCoeffs){0};
            (*coeffs)[at].table_at -= (at - t) * (int)sizeof **coeffs;
        }
    return MD_OK;
}

static MdStatus send_coeffs(MdSim *sim, MdBondedKind kind) {
    const MdBondedStyles *styles = &sim->bonded->styles[kind];
    Part *part = &run_of(sim)->part[kind];
    const char *name = md_bonded_name(kind);
    int types = sim->topology.types[kind];
    MD_SCOPED MdBondedCoeffs *coeffs = NULL;
    MD_TRY(MD_NEW(coeffs, types + 1));
    part->count = types + 1;
    for (int t = 1; t <= types; t++) {
        const MdBondedType *type = styles->type ? &styles->type[t] : NULL;
        if (!type || !type->style)
            return md_fail("The coefficients of %s type %d are not set: use %s_coeff", name, t, name);
        coeffs[t].formula = type->style->formula;
        if (type->style->prepare)
            MD_TRY(prepare_type(sim, type, t, &coeffs, &part->count));
        else if (type->style->derive)
            type->style->derive(type->param, coeffs[t].value);
        else
            memcpy(coeffs[t].value, type->param, sizeof type->param);
    }
    part->sub_styles = styles->hybrid ? styles->count : 0;
    MD_TRY(copy_for_sub_styles(styles, part, &coeffs));
    size_t all = (size_t)part->count + (size_t)part->sub_styles * (size_t)(types + 1);
    return md_buffer_upload(sim, &part->coeffs, coeffs, all * sizeof *coeffs);
}

// Tells whether the variables of the formulas have other values than at the last call.
static MdStatus note_variables(MdSim *sim, bool *changed) {
    Run *run = run_of(sim);
    MD_SCOPED char *values = NULL;
    MD_TRY(md_text_set(&values, "%s", ""));
    for (const MdBondedStyles *styles = sim->bonded->styles; styles < sim->bonded->styles + MD_BONDED_KINDS; styles++)
        for (int t = 1; t <= styles->types; t++)
            if (styles->type[t].text)
                MD_TRY(md_lepton_describe_variables(sim, styles->type[t].text, &values));
    *changed = strcmp(values, run->variables ? run->variables : "") != 0;
    return *changed ? md_text_set(&run->variables, "%s", values) : MD_OK;
}

static MdStatus follow_variables(MdSim *sim) {
    bool changed = false;
    MD_TRY(note_variables(sim, &changed));
    if (changed)
        MD_TRY(md_plan_sync(sim));
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS && changed; kind++)
        if (run_of(sim)->part[kind].count)
            MD_TRY(send_coeffs(sim, kind));
    return MD_OK;
}

static MdStatus start_kind(MdSim *sim, MdBondedKind kind) {
    const MdBondedStyles *styles = &sim->bonded->styles[kind];
    const char *name = md_bonded_name(kind);
    int atoms = md_bonded_atoms(kind);
    if (!styles->count) {
        if (sim->topology.count[kind])
            md_warn(sim->log, "There are %ss but no %s_style, so they have no force", name, name);
        return MD_OK;
    }
    MD_TRY(send_coeffs(sim, kind));
    return sim->topology.count[kind] ? start_part(sim, kind, md_topology_field(sim, kind), atoms, atoms - 1) : MD_OK;
}

// The end of an angle must see the other end. If a bond's style gives no length, it may be as long as the lists reach.
static double ghost_reach(const MdSim *sim) {
    const MdBondedStyles *styles = &sim->bonded->styles[MD_BONDS];
    double longest = styles->types ? 0 : sim->forces.rule.radius;
    for (int t = 1; t <= styles->types; t++) {
        const MdBondedType *type = &styles->type[t];
        double length = type->style->longest ? type->style->longest(type->param) : 0;
        longest = fmax(longest, length > 0 ? length : sim->forces.rule.radius);
    }
    return fmax(longest, sim->neighbor.ghost_cutoff) * (run_of(sim)->part[MD_ANGLES].slots ? 2 : 1);
}

static MdStatus start_weighted(MdSim *sim) {
    Run *run = run_of(sim);
    MD_TRY(send_sweeps(sim));
    for (int k = 0; k < run->part[MD_WEIGHTED].count; k++)
        for (int distance = 1; distance <= 3; distance++)
            run->weighted |= (run->sweeps[k].weight[distance] != 0) << distance & sim->forces.rule.unlisted;
    return run->weighted ? start_part(sim, MD_WEIGHTED, sim->forces.rule.specials, 1, 1) : MD_OK;
}

static MdStatus start_specials(MdSim *sim) {
    const MdTopology *topology = &sim->topology;
    MdListRule *rule = &sim->forces.rule;
    bool charged = false;
    if (md_topology_specials(sim) < 0)
        return MD_OK;
    if (topology->trims[0] || topology->trims[1])
        return md_fail("special_bonds: 'angle yes' and 'dihedral yes' are not supported");
    MD_TRY(md_pair_check_weights(sim));
    for (int k = 0; sim->pair && k < sim->pair->terms; k++)
        charged |= sim->pair->term[k].style->charged;
    for (int distance = 1; distance <= 3; distance++) {
        double plain = topology->weight[0][distance - 1], coulomb = topology->weight[1][distance - 1];
        rule->unlisted |= (plain != 1 || (charged && coulomb != 1)) << distance;
    }
    if (!rule->unlisted)
        return MD_OK;
    md_topology_set_rule(sim, rule);
    for (const MdSweep *sweep = sim->forces.sweep; sweep < sim->forces.sweep + sim->forces.sweeps; sweep++)
        if (sweep->three_body || (sweep->embeds && rule->unlisted != rule->hidden))
            return md_fail("special_bonds: with this many-body pair style, all weights must be %s",
                           sweep->embeds ? "0 or 1, and the same for lj and coul" : "1");
    return sim->forces.sweeps ? start_weighted(sim) : MD_OK;
}

MdStatus md_bonded_init(MdSim *sim) {
    md_bonded_end(sim);
    if (!sim->topology.types[MD_BONDS] && !sim->topology.types[MD_ANGLES])
        return MD_OK;
    if (!sim->bonded)
        MD_TRY(MD_NEW(sim->bonded, 1));
    MD_TRY(MD_NEW(sim->bonded->run, 1));
    Run *run = run_of(sim);
    run->term = (MdBondedTerm){find_partners, plan_forces, plan_tallies, .tally_field = {-1, -1, -1},
                               .tally_weighted = tally_weighted};
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        MD_TRY(start_kind(sim, kind));
    MD_TRY(note_variables(sim, &(bool){false}));
    run->term.prepare = run->variables ? follow_variables : NULL;
    MD_TRY(start_specials(sim));
    if (!run->part[MD_BONDS].slots && !run->part[MD_ANGLES].slots && !run->weighted)
        return MD_OK;
    MD_TRY(md_field_add(sim, "bonded.next", 4, 1, MD_FIELD_SCRATCH, &run->table.next));
    run->term.reach = ghost_reach(sim);
    sim->forces.bonded = &run->term;
    // Weighted pairs are a map. After a three-body sweep the persistent kernel has no positions of other atoms.
    sim->forces.needs_launches |= run->weighted || (sim->forces.sweeps && sim->forces.sweep->three_body);
    sim->backend->view.alarm->strained = 0;
    return MD_OK;
}

MdStatus md_bonded_report(MdSim *sim) {
    if (!sim->forces.bonded)
        return MD_OK;
    int64_t atom = sim->backend->view.alarm->strained;
    sim->backend->view.alarm->strained = 0;
    MD_TRY(md_comm_reduce_long(sim->comm, &atom, 1, MD_COMM_MAX));
    if (atom)
        md_warn(sim->log,
                "FENE bonds, among them one of atom %" PRId64 ", were stretched beyond 95%% of their limit during this "
                "run. They then act as harmonic springs, and energy is not conserved",
                atom);
    return MD_OK;
}
