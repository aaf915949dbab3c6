// One Metropolis trial. It turns up to two sites into others.
#ifndef MD_KERNEL_TRIAL_H
#define MD_KERNEL_TRIAL_H

#include "kernel/op/candidates.h"
#include "kernel/op/exchange.h"

typedef enum { MD_TRY_MOVE, MD_TRY_INSERT, MD_TRY_DELETE, MD_TRY_SWAP, MD_TRY_RETYPE, MD_TRY_KINDS } MdTrialKind;

typedef struct {
    MdSite before[MD_SIDES], after[MD_SIDES];
    double limit; // it is accepted if the energy over kT grows by less; -INFINITY if it is refused
    double u[4];  // for the kind, an atom, another atom or a type, and the decision
    int kind;
    int index[MD_SIDES], place[MD_SIDES]; // of the atom, and in its list; -1 unless this rank holds it
    int crossed[3];
} MdTrial;

// Its sums over the atoms around it.
typedef struct {
    double energy;
    double density[MD_SIDES]; // of the sites after it, for EAM
} MdTrialSums;

// What a batch has come to so far.
typedef struct {
    MdCandidates candidates[MD_SIDES];
    double last_id;
    int added, dropped; // on this rank
    int done, rounds;
    int tried[MD_TRY_KINDS], accepted[MD_TRY_KINDS];
} MdLedger;

// What the trials of a batch have in common.
typedef struct {
    MdSiteForces forces;
    MdSpace space;
    MdLinkedCells cells;
    MdLedger *ledger;
    int *list; // of this rank's candidates, for each side `stride` entries
    int rank, ranks;
    uint32_t group;   // of the candidates
    MdTrialKind kind; // unless it is an insertion or a deletion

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

// ---- Choosing it

// Only the rank that holds an atom describes it.
MD_INLINE void md_trial_pick(const MdTrials *p, const MdView *s, int64_t number, MdTrial *t) {
    const MdSite nothing = {{0, 0, 0}, 0, 0, 0, 0, 0, 0};
    md_philox_uniform(p->space.seed, p->space.step, number, 0, t->u);
    t->kind = t->u[0] < p->move_below ? p->kind : t->u[0] < p->insert_below ? MD_TRY_INSERT : MD_TRY_DELETE;
    for (int side = 0; side < MD_SIDES; side++) {
        const MdCandidates *candidates = &p->ledger->candidates[side];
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
MD_INLINE double md_trial_propose(const MdTrials *p, const MdView *s, int64_t number, MdTrial *t) {
    int64_t candidates = p->ledger->candidates[0].total;
    MdSite *after = t->after;
    for (int side = 0; side < MD_SIDES; side++)
        after[side] = t->before[side];
    t->crossed[0] = t->crossed[1] = t->crossed[2] = 0;
    if (t->kind == MD_TRY_INSERT) {
        *after = p->new_atom;
        after->id = fmax(p->ledger->last_id, 0.0) + 1;
        after->rank = (int)(number % p->ranks);
        md_space_draw(&p->space, number, 0, after->x);
        return candidates >= p->most
                   ? -INFINITY
                   : p->log_activity - log((double)(candidates + 1)) - md_site_own_energy(&p->forces, after, 1);
    }
    if (!candidates || (t->kind == MD_TRY_SWAP && !p->ledger->candidates[1].total))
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

// ---- Its energy

// The sites in the order before, after, before, after.
MD_INLINE const MdSite *md_trial_site(const MdTrial *t, int k) {
    return k % 2 ? &t->after[k / 2] : &t->before[k / 2];
}

// In a box at least two cutoffs wide, no other image can be within the cutoff.
MD_INLINE double md_nearest_distance2(const MdBox *box, const double a[3], const double b[3]) {
    double d[3] = {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
    md_box_nearest_image(box, d);
    return md_dot(d, d);
}

// The change of atom j's density, if site k is the first that has it within the cutoff; else 0.
MD_INLINE double md_trial_density_change(const MdTrials *p, const MdView *s, const MdTrial *t, int k, int j) {
    const MdSiteForces *forces = &p->forces;
    double x[3], change = 0;
    md_get3(s, MD_X, j, x);
    for (int other = 0; other < 2 * MD_SIDES; other++) {
        const MdSite *site = md_trial_site(t, other);
        double r2 = site->type != 0 ? md_nearest_distance2(&p->cells.box, site->x, x) : INFINITY;
        if (r2 >= forces->cutoff2)
            continue;
        if (other < k)
            return 0;
        if (md_site_sees(forces, md_site_probe(forces, site), md_types(s)[j], md_masks(s) + j))
            change += (other % 2 ? 1 : -1) * md_site_density(forces, md_types(s)[j], (int)site->type, r2);
    }
    return change;
}

// Adds this member's share of what site k contributes, or with NULL `sums` changes the densities around it. It leaves
// out the atoms of the trial, whose pair energy with each other does not change.
MD_INLINE void md_trial_visit(const MdTrials *p, const MdView *s, const MdTrial *t, int k, int member,
                              MdTrialSums *sums) {
    const MdSiteForces *forces = &p->forces;
    MdProbe probe = md_site_probe(forces, md_trial_site(t, k));
    if (!probe.type || forces->cutoff2 == 0)
        return;
    MdAround around = md_linked_around(&p->cells, md_trial_site(t, k)->x, member);
    double pairs = 0, from[3], d[3];
    int own = t->index[0], partner = t->index[1];
    MD_FOR_LINKED (j, from, &p->cells, around) {
        for (int c = 0; c < 3; c++)
            d[c] = from[c] - md_reals(s, MD_X, c)[j];
        double r2 = md_dot(d, d);
        if (r2 >= forces->cutoff2 || j == own || j == partner)
            continue;
        pairs += sums ? md_site_pair(forces, s, probe, j, r2) : 0;
        if (!forces->eam)
            continue;
        double change = md_trial_density_change(p, s, t, k, j);
        if (change != 0 && sums)
            sums->energy += md_site_embedding_change(forces, s, j, change);
        else if (change != 0)
            md_reals(s, forces->densities, 0)[j] += change;
        if (sums && k % 2 && md_site_sees(forces, probe, md_types(s)[j], md_masks(s) + j))
            sums->density[k / 2] += md_site_density(forces, probe.type, md_types(s)[j], r2);
    }
    if (sums) // an atom may leave an overlap, but not for another: so the one that it is in counts for less
        sums->energy += k % 2 ? pairs : -fmin(pairs, 1e-6 * MD_OVERLAP);
}

// For a team, after md_trial_pick: proposes the trial, and sums over this rank's atoms.
MD_INLINE MdTrialSums md_trial_weigh(const MdTrials *p, const MdView *s, int64_t number, MdTrial *t, int member) {
    const MdSiteForces *forces = &p->forces;
    MdTrialSums sums = {0, {0, 0}};
    t->limit = md_trial_propose(p, s, number, t) - log(t->u[3]);
    for (int k = 0; k < 2 * MD_SIDES && t->limit > -INFINITY; k++)
        md_trial_visit(p, s, t, k, member, &sums);
    sums.energy = md_team_sum(sums.energy);
    for (int side = 0; side < MD_SIDES && forces->eam; side++) {
        sums.density[side] = md_team_sum(sums.density[side]);
        if (t->index[side] >= 0)
            sums.energy -=
                md_site_embedding(forces, (int)t->before[side].type, md_reals(s, forces->densities, 0)[t->index[side]]);
    }
    return sums;
}

// For EAM, once the sums are those of all ranks: embeds the sites after the trial.
MD_INLINE void md_trial_embed(const MdTrials *p, const MdTrial *t, MdTrialSums *sums) {
    for (int side = 0; side < MD_SIDES && t->limit > -INFINITY; side++) {
        const MdSite *site = &t->after[side], *other = &t->after[!side];
        uint32_t mask = (uint32_t)other->mask;
        if (t->kind == MD_TRY_SWAP &&
            md_site_sees(&p->forces, md_site_probe(&p->forces, site), (int)other->type, &mask))
            sums->density[side] += md_site_density(&p->forces, (int)site->type, (int)other->type,
                                                   md_nearest_distance2(&p->cells.box, site->x, other->x));
        sums->energy += md_site_embedding(&p->forces, (int)site->type, sums->density[side]);
    }
}

// ---- Making it

// On the rank that holds it, for the atom i of one side.
MD_INLINE void md_trial_change_atom(const MdTrials *p, const MdView *s, const MdTrial *t, int side, int i) {
    const MdSite before = t->before[side], after = t->after[side];
    uint64_t *from = before.type != 0 ? md_linked_head_at(&p->cells, before.x) : NULL;
    uint64_t *to = after.type != 0 ? md_linked_head_at(&p->cells, after.x) : NULL;
    if (p->saved && from)
        md_row_pack(s, MD_FIELD_KEPT, i, p->saved + (ptrdiff_t)side * md_row_words(s, MD_FIELD_KEPT));
    if (from && from != to)
        md_unlink(&p->cells, from, i);
    if (to && to != from)
        md_link(&p->cells, to, i);
    md_site_place(&after, p->forces.charges, s, i);
    for (int d = 0; d < 3; d++) {
        if (t->crossed[d])
            md_ints(s, MD_IMAGE, d)[i] += t->crossed[d];
        if (p->keeps_kinetic_energy)
            md_reals(s, MD_V, d)[i] *= sqrt(before.mass / after.mass);
    }
}

MD_INLINE void md_candidates_change(MdCandidates *candidates, int change, int holder, int rank) {
    candidates->total += change;
    candidates->first += holder < rank ? change : 0;
    candidates->own += holder == rank ? change : 0;
}

// For one member.
MD_INLINE void md_trial_enact(const MdTrials *p, const MdView *s, const MdTrial *t, const MdTrialSums *sums) {
    MdLedger *ledger = p->ledger;
    bool swaps = t->kind == MD_TRY_SWAP, inserts = t->kind == MD_TRY_INSERT, deletes = t->kind == MD_TRY_DELETE;
    for (int side = 0; side < MD_SIDES * swaps + deletes; side++) {
        int *list = p->list + side * s->stride;
        md_candidates_change(&ledger->candidates[side], -1, (int)t->before[side].rank, p->rank);
        if (t->index[side] >= 0)
            list[t->place[side]] = list[ledger->candidates[side].own];
    }
    for (int side = 0; side <= swaps; side++) {
        int holder = (int)t->after[side].rank, joined = swaps && !side;
        if (holder == p->rank) {
            int i = inserts ? s->count + ledger->added++ : t->index[side];
            md_trial_change_atom(p, s, t, side, i);
            if (p->forces.eam)
                md_reals(s, p->forces.densities, 0)[i] = sums->density[side];
            if (swaps || inserts)
                p->list[joined * s->stride + ledger->candidates[joined].own] = i;
            if (deletes)
                ledger->dropped++;
        }
        if (swaps || inserts)
            md_candidates_change(&ledger->candidates[joined], 1, holder, p->rank);
    }
    if (p->forces.tails && (inserts || deletes))
        p->forces.type_atoms[(int)(t->before->type + t->after->type) - 1] += inserts - deletes;
    if (inserts)
        ledger->last_id = t->after->id;
    md_atomic_add_int(&ledger->accepted[t->kind], 1);
}

#endif
