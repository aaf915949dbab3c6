// A chain of Metropolis trials. Each depends on all before it, but most are rejected or far apart. So a *round* tries a
// *window* of the next ones at once, and keeps those before the first that an accepted one could have changed:
//
//     pick     the rank that holds a chosen atom describes it. Then comes a sum over the ranks; one rank skips this
//     weigh    a team for each trial adds up its energy with this rank's atoms. Again there is a sum over the ranks
//     settle   one team on each rank takes the same decisions, and changes that rank's atoms
//
// The chain is the same for any size of the window. Until its batch ends, an atom stays with its rank wherever it goes,
// and there are no ghosts.
#ifndef MD_KERNEL_OP_TRIALS_H
#define MD_KERNEL_OP_TRIALS_H

#include "kernel/trial.h"

typedef enum { MD_PICK = 1, MD_WEIGH = 2, MD_SETTLE = 4 } MdRoundStage;

typedef struct {
    MdTrials trials;
    int64_t first; // the number of the batch's first trial
    int count, window;
    MdTrial *trial; // these three are for each of the window, the last once for each side
    MdTrialSums *sums;
    MdSite *picked;
    bool parts_moves; // a move changes only the trials whose nearest image is within the cutoff
    unsigned stages;
    int rounds; // more than 1 only with a window of 1
} MdRound;

// For trial k of the window.
MD_INLINE void md_round_try(const MdRound *p, const MdView *s, int64_t number, int k, int member) {
    MdTrial t;
    md_trial_pick(&p->trials, s, number, &t);
    for (int side = 0; side < MD_SIDES && p->trials.ranks > 1; side++)
        if (p->stages & MD_WEIGH)
            t.before[side] = p->picked[side * p->window + k];
        else if (member == 0)
            p->picked[side * p->window + k] = t.before[side];
    if (!(p->stages & MD_WEIGH))
        return;
    MdTrialSums sums = md_trial_weigh(&p->trials, s, number, &t, member);
    if (member == 0) {
        p->trial[k] = t;
        p->sums[k] = sums;
    }
}

// Whether an accepted trial may have changed a later one. All but these kinds change the lists of candidates.
MD_INLINE bool md_round_disturbs(const MdRound *p, const MdTrial *accepted, const MdTrial *later) {
    bool near = !p->parts_moves || (accepted->kind != MD_TRY_MOVE && accepted->kind != MD_TRY_RETYPE);
    for (int a = 0; a < 2; a++)
        for (int b = 0; b < 2; b++)
            near |= md_trial_site(later, b)->type != 0 &&
                    md_nearest_distance2(&p->trials.cells.box, md_trial_site(accepted, a)->x,
                                         md_trial_site(later, b)->x) <= p->trials.forces.cutoff2;
    return near;
}

// The window has `end` trials.
MD_INLINE void md_round_settle(const MdRound *p, const MdView *s, int end, int member) {
    const MdTrials *trials = &p->trials;
    for (int k = member; k < end && trials->forces.eam; k += MD_TEAM)
        md_trial_embed(trials, &p->trial[k], &p->sums[k]);
    for (int made = -1;;) {
        int k = member;
        while (k < end && (k <= made || !(p->sums[k].energy < p->trial[k].limit)))
            k += MD_TEAM;
        if ((made = md_team_least(k)) >= end)
            break;
        const MdTrial *t = &p->trial[made];
        for (int site = 0; site < 2 * MD_SIDES && trials->forces.eam; site++)
            md_trial_visit(trials, s, t, site, member, NULL);
        for (k = member; k < end && (k <= made || !md_round_disturbs(p, t, &p->trial[k]));)
            k += MD_TEAM;
        end = md_min(md_team_least(k), end);
        if (member == 0)
            md_trial_enact(trials, s, t, &p->sums[made]);
    }
    for (int k = member; k < end; k += MD_TEAM)
        md_atomic_add_int(&trials->ledger->tried[p->trial[k].kind], 1);
    if (member == 0) {
        trials->ledger->done += end;
        trials->ledger->rounds++;
    }
}

// A team for each trial of the window, or one to settle. It does nothing once the batch is done.
MD_MAP_OP(trials, MdRound) {
    int k = i / MD_TEAM_INDICES, member = i % MD_TEAM_INDICES;
    for (int round = 0; round < p->rounds && member < MD_TEAM; round++) {
        int done = p->trials.ledger->done, left = md_min(p->count - done, p->window);
        if (k >= left)
            return;
        if (p->stages & (MD_PICK | MD_WEIGH))
            md_round_try(p, s, p->first + done + k, k, member);
        md_team_wait();
        if (p->stages & MD_SETTLE)
            md_round_settle(p, s, left, member);
        md_team_wait();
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
    md_row_unpack(s, MD_FIELD_KEPT, s->count + i, p->rows + (ptrdiff_t)i * md_row_words(s, MD_FIELD_KEPT));
}

#endif
