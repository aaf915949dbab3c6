// Metropolis trials, one after another. Each turns up to two sites into others, in three stages:
//
//     pick     the rank that holds a chosen atom describes it
//     weigh    each rank adds up the change of energy with the atoms that it holds
//     settle   all ranks take the same decision, and each changes its own atoms
//
// On one rank a team takes a whole batch of trials through them. On several, a sum over the ranks follows each of the
// first two. Until the batch ends, an atom stays with its rank wherever it goes, and there are no ghosts.
#ifndef MD_KERNEL_OP_TRIALS_H
#define MD_KERNEL_OP_TRIALS_H

#include "kernel/linked_cells.h"
#include "kernel/op/exchange.h"
#include "kernel/op/turnover.h"
#include "kernel/team.h"

typedef enum { MD_TRY_MOVE, MD_TRY_INSERT, MD_TRY_DELETE, MD_TRY_SWAP, MD_TRY_RETYPE, MD_TRY_KINDS } MdTrialKind;

enum { MD_SIDES = 2 }; // of a swap. Other trials have only the first

typedef struct {
    int type;
    double mu; // over kT
} MdSpecies;

typedef struct {
    MdSite before[MD_SIDES], after[MD_SIDES];
    double energy; // its change over kT
    double limit;  // below which it is accepted; -INFINITY if it is refused
    double u[4];   // for the kind, an atom, another atom or a type, and the decision
    int kind;
    int index[MD_SIDES], place[MD_SIDES]; // of the atom, and in its list; -1 unless this rank holds it
    int crossed[3];
} MdTrial;

// The candidates of one side are numbered through all ranks.
typedef struct {
    int64_t total, first, own;
} MdCandidates;

// What a batch has come to so far.
typedef struct {
    MdCandidates candidates[MD_SIDES];
    double last_id;
    int added, dropped; // on this rank
    int tried[MD_TRY_KINDS], accepted[MD_TRY_KINDS];
} MdLedger;

typedef struct {
    MdSiteForces forces;
    MdSpace space;
    MdLinkedCells cells;
    MdLedger *ledger;
    MdTrial *trial; // between stages
    int *list;      // of this rank's candidates, for each side `stride` entries
    int64_t first;  // the number of the first trial
    int count;      // of trials
    int rank, ranks;
    uint32_t group;   // of the candidates
    MdTrialKind kind; // MD_TRY_MOVE stands for the three of gcmc

    double move_below, insert_below; // of u[0]
    double displacement;
    double log_activity; // of its product with the volume
    int64_t least, most; // candidates
    MdSite new_atom;

    const MdSpecies *species;
    int species_count;
    bool keeps_kinetic_energy;

    MdWord *saved; // receives the rows of the atoms that a trial changes; may be NULL
} MdTrials;

// ---- Before a batch: the cells, and the lists of candidates in the order of the atoms

typedef struct {
    MdLinkedCells cells;
    MdWrapRule wrap;
    uint32_t group;
    MdRegionTest region;
    const MdSpecies *species;
    int species_count;
    bool has_sides;
    MdBondedFields bonded;
    const char *has_bonds; // NULL if candidates may have some
    int *side;             // of each atom, or -1
    int *found;            // for each side of each chunk of atoms; zeroed
    int chunk, chunks;
    int *list;
    double *by_rank; // likewise for each rank
    int rank, ranks;
    MdLedger *ledger;
} MdEnlist;

MD_INLINE int md_species_of(const MdSpecies *species, int count, int type) {
    while (count-- && species[count].type != type)
        ;
    return count;
}

// With a maximum: the largest ID.
MD_MAP_OP(enlist, MdEnlist) {
    double x[3], fraction[3];
    md_wrap_atom(&p->wrap, s, i, fraction);
    md_get3(s, MD_X, i, x);
    md_link(&p->cells, i, x);
    sum[0] = fmax(sum[0], (double)md_ids(s)[i]);
    int species = p->species ? md_species_of(p->species, p->species_count, md_types(s)[i]) : 0;
    bool is_candidate = species >= 0 && md_atom_selected(p->group, &p->region, s, i);
    p->side[i] = !is_candidate ? -1 : p->has_sides ? species : 0;
    if (!is_candidate)
        return;
    md_atomic_add_int(&p->found[i / p->chunk * MD_SIDES + p->side[i]], 1);
    if (p->has_bonds &&
        md_bonded_slots_used(&p->bonded, MD_BONDS, s, i) + md_bonded_slots_used(&p->bonded, MD_ANGLES, s, i))
        md_fault(s, p->has_bonds, md_ids(s)[i]);
}

// For each side of each chunk.
MD_MAP_OP(list_candidates, MdEnlist) {
    int side = i % MD_SIDES, chunk = i / MD_SIDES, place = 0, first = chunk * p->chunk;
    for (int earlier = side; earlier < i; earlier += MD_SIDES)
        place += p->found[earlier];
    for (int j = first, end = first + md_min(p->chunk, s->count - first); j < end; j++)
        if (p->side[j] == side)
            p->list[side * s->stride + place++] = j;
    if (chunk == p->chunks - 1)
        p->by_rank[p->rank * MD_SIDES + side] = place;
}

// For each side.
MD_MAP_OP(open_ledger, MdEnlist) {
    MdCandidates *candidates = &p->ledger->candidates[i];
    for (int rank = 0; rank < p->ranks; rank++) {
        int64_t count = (int64_t)p->by_rank[rank * MD_SIDES + i];
        candidates->total += count;
        candidates->first += rank < p->rank ? count : 0;
        candidates->own += rank == p->rank ? count : 0;
    }
}

// ---- The stages

MD_INLINE void md_trial_pick(const MdTrials *p, const MdView *s, const MdLedger *ledger, int64_t number, MdTrial *t) {
    const MdSite nothing = {{0, 0, 0}, 0, 0, 0, 0, 0, 0};
    md_philox_uniform(p->space.seed, p->space.step, number, 0, t->u);
    t->kind = t->u[0] < p->move_below ? p->kind : t->u[0] < p->insert_below ? MD_TRY_INSERT : MD_TRY_DELETE;
    for (int side = 0; side < MD_SIDES; side++) {
        const MdCandidates *candidates = &ledger->candidates[side];
        int64_t place = (int64_t)(t->u[1 + side] * (double)candidates->total) - candidates->first;
        MdSite *site = &t->before[side];
        *site = nothing;
        t->index[side] = t->place[side] = -1;
        if (t->kind == MD_TRY_INSERT || place < 0 || place >= candidates->own)
            continue;
        int i = t->index[side] = p->list[side * s->stride + place];
        t->place[side] = (int)place;
        md_get3(s, MD_X, i, site->x);
        site->type = md_types(s)[i];
        site->mask = md_masks(s)[i];
        site->id = (double)md_ids(s)[i];
        site->charge = p->forces.charges ? md_reals(s, p->forces.charges, 0)[i] : 0;
        site->mass = md_mass(s, i, md_types(s)[i]);
        site->rank = p->rank;
    }
}

// To a point of the ball around it that is in the region. False if that is outside the box, or none is found.
MD_INLINE bool md_trial_displace(const MdTrials *p, int64_t number, MdTrial *t) {
    enum { MOST_DRAWS = 10000 };
    double *x = t->after[0].x, u[4], fraction[3];
    for (uint32_t draw = MD_FIRST_POINT_DRAW; draw < MOST_DRAWS; draw++) {
        md_philox_uniform(p->space.seed, p->space.step, number, draw, u);
        for (int d = 0; d < 3; d++) {
            u[d] = 2 * u[d] - 1;
            x[d] = t->before[0].x[d] + p->displacement * u[d];
        }
        if (md_dot(u, u) > 1 || !md_in_region(&p->space.region, x))
            continue;
        md_box_wrap(&p->cells.box, x, t->crossed, fraction);
        return !md_box_lost(&p->cells.box, x, fraction);
    }
    return false;
}

// Sets the sites after the trial. Returns the logarithm of its chance if its pairs cost nothing.
MD_INLINE double md_trial_propose(const MdTrials *p, const MdView *s, const MdLedger *ledger, int64_t number,
                                  MdTrial *t) {
    int64_t candidates = ledger->candidates[0].total;
    MdSite *after = t->after;
    for (int side = 0; side < MD_SIDES; side++)
        after[side] = t->before[side];
    t->crossed[0] = t->crossed[1] = t->crossed[2] = 0;
    if (t->kind == MD_TRY_INSERT) {
        *after = p->new_atom;
        after->id = fmax(ledger->last_id, 0.0) + 1;
        after->rank = (int)(number % p->ranks);
        md_space_draw(&p->space, number, 0, after->x);
        return candidates >= p->most
                   ? -INFINITY
                   : p->log_activity - log((double)(candidates + 1)) - md_site_own_energy(&p->forces, after, 1);
    }
    if (!candidates || (t->kind == MD_TRY_SWAP && !ledger->candidates[1].total))
        return -INFINITY;
    if (t->kind == MD_TRY_MOVE)
        return md_trial_displace(p, number, t) ? 0 : -INFINITY;
    if (t->kind == MD_TRY_DELETE) {
        after->type = 0;
        return candidates <= p->least
                   ? -INFINITY
                   : log((double)candidates) - p->log_activity - md_site_own_energy(&p->forces, t->before, -1);
    }
    if (t->kind == MD_TRY_SWAP) {
        for (int side = 0; side < MD_SIDES; side++) {
            after[side].type = t->before[!side].type;
            after[side].charge = t->before[!side].charge;
            after[side].mass = t->before[!side].mass;
        }
        return 0;
    }
    int from = md_species_of(p->species, p->species_count, (int)after->type);
    int to = (int)(t->u[2] * (p->species_count - 1));
    to += to >= from;
    after->type = p->species[to].type;
    after->mass = s->mass_field ? after->mass : s->mass[p->species[to].type];
    return p->species[to].mu - p->species[from].mu;
}

// This member's share. It leaves out the atoms of the trial, whose energy with each other does not change.
MD_INLINE double md_trial_site_energy(const MdTrials *p, const MdView *s, const MdTrial *t, const MdSite *site,
                                      int member) {
    MdProbe probe = md_site_probe(&p->forces, site);
    double energy = 0, from[3], d[3];
    int home[3];
    md_linked_cell(&p->cells, site->x, home);
    for (int cell = member; cell < MD_LINKED_SPAN * MD_LINKED_SPAN * MD_LINKED_SPAN; cell += MD_TEAM)
        for (int j = md_linked_visit(&p->cells, home, site->x, cell, from) - 1; j >= 0; j = p->cells.next[j] - 1) {
            for (int c = 0; c < 3; c++)
                d[c] = from[c] - md_reals(s, MD_X, c)[j];
            if (md_dot(d, d) < p->forces.cutoff2 && j != t->index[0] && j != t->index[1])
                energy += md_site_pair(&p->forces, s, probe, j, md_dot(d, d));
        }
    return energy;
}

// An atom may leave an overlap, but not for another: so the one that it is in counts for less.
MD_INLINE void md_trial_weigh(const MdTrials *p, const MdView *s, const MdLedger *ledger, int64_t number, MdTrial *t,
                              int member) {
    double energy = 0;
    t->limit = md_trial_propose(p, s, ledger, number, t) - log(t->u[3]);
    for (int k = 0; k < 2 * MD_SIDES && t->limit > -INFINITY && p->forces.cutoff2 > 0; k++) {
        const MdSite *site = k % 2 ? &t->after[k / 2] : &t->before[k / 2];
        double share = site->type != 0 ? md_trial_site_energy(p, s, t, site, member) : 0;
        energy += k % 2 ? share : -fmin(share, 1e-6 * MD_OVERLAP);
    }
    t->energy = md_team_sum(energy);
}

// On the rank that holds it, for the atom i of one side.
MD_INLINE void md_trial_change_atom(const MdTrials *p, const MdView *s, const MdTrial *t, int side, int i) {
    const MdSite *before = &t->before[side], *after = &t->after[side];
    if (p->saved && before->type != 0)
        md_row_pack(s, MD_FIELD_KEPT, i, p->saved + side * md_row_words(s, MD_FIELD_KEPT));
    if (t->kind == MD_TRY_MOVE || t->kind == MD_TRY_DELETE)
        md_unlink(&p->cells, i, before->x);
    if (t->kind == MD_TRY_MOVE || t->kind == MD_TRY_INSERT)
        md_link(&p->cells, i, after->x);
    md_site_place(after, p->forces.charges, s, i);
    for (int d = 0; d < 3; d++) {
        if (t->crossed[d])
            md_ints(s, MD_IMAGE, d)[i] += t->crossed[d];
        if (p->keeps_kinetic_energy)
            md_reals(s, MD_V, d)[i] *= sqrt(before->mass / after->mass);
    }
}

MD_INLINE void md_candidates_change(MdCandidates *candidates, int change, int holder, int rank) {
    candidates->total += change;
    candidates->first += holder < rank ? change : 0;
    candidates->own += holder == rank ? change : 0;
}

// Every member keeps the ledger, and the one that `leads` changes memory.
MD_INLINE void md_trial_enact(const MdTrials *p, const MdView *s, MdLedger *ledger, const MdTrial *t, bool leads) {
    bool swaps = t->kind == MD_TRY_SWAP, inserts = t->kind == MD_TRY_INSERT, deletes = t->kind == MD_TRY_DELETE;
    for (int side = 0; side < swaps + swaps + deletes; side++) {
        int *list = p->list + side * s->stride;
        md_candidates_change(&ledger->candidates[side], -1, (int)t->before[side].rank, p->rank);
        if (leads && t->index[side] >= 0)
            list[t->place[side]] = list[ledger->candidates[side].own];
    }
    for (int side = 0; side <= swaps; side++) {
        int holder = (int)t->after[side].rank, i = inserts ? s->count + ledger->added : t->index[side];
        int joined = swaps && !side;
        if (leads && holder == p->rank) {
            md_trial_change_atom(p, s, t, side, i);
            if (swaps || inserts)
                p->list[joined * s->stride + ledger->candidates[joined].own] = i;
        }
        if (swaps || inserts)
            md_candidates_change(&ledger->candidates[joined], 1, holder, p->rank);
    }
    if (leads && p->forces.tails && (inserts || deletes))
        p->forces.type_atoms[(int)(t->before->type + t->after->type) - 1] += inserts - deletes;
    ledger->added += inserts && t->after->rank == p->rank;
    ledger->dropped += deletes && t->after->rank == p->rank;
    ledger->last_id = fmax(ledger->last_id, t->after->id);
    ledger->accepted[t->kind]++;
}

typedef enum { MD_PICK = 1, MD_WEIGH = 2, MD_SETTLE = 4 } MdTrialStage;

typedef struct {
    MdTrials trials;
    unsigned stages;
} MdTrialStages;

MD_MAP_OP(trials, MdTrialStages) {
    if (i >= MD_TEAM)
        return;
    const MdTrials *job = &p->trials;
    MdLedger ledger = *job->ledger;
    MdTrial t = *job->trial;
    for (int64_t number = job->first; number < job->first + job->count; number++) {
        if (p->stages & MD_PICK)
            md_trial_pick(job, s, &ledger, number, &t);
        if (p->stages & MD_WEIGH)
            md_trial_weigh(job, s, &ledger, number, &t, i);
        if (!(p->stages & MD_SETTLE))
            continue;
        ledger.tried[t.kind]++;
        if (t.energy < t.limit) {
            md_trial_enact(job, s, &ledger, &t, i == 0);
            md_team_wait();
        }
    }
    md_team_wait();
    if (i == 0) {
        *job->ledger = ledger;
        *job->trial = t;
    }
}

// ---- Taking back a trial after a rebuild: its atoms are dropped, and the rows that it has saved are added again

typedef struct {
    double id[MD_SIDES];
    int *dropped;
} MdDropAtoms;

MD_MAP_OP(drop_atoms, MdDropAtoms) {
    if ((double)md_ids(s)[i] != p->id[0] && (double)md_ids(s)[i] != p->id[1])
        return;
    md_types(s)[i] = 0;
    md_atomic_add_int(p->dropped, 1);
}

typedef struct {
    const MdWord *rows;
} MdAddRows;

MD_MAP_OP(add_rows, MdAddRows) {
    md_row_unpack(s, MD_FIELD_KEPT, s->count + i, p->rows + i * md_row_words(s, MD_FIELD_KEPT));
}

#endif
