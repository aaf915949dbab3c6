// Takes Monte Carlo trials through the stages of kernel/op/trials.h.
#include "compute/compute.h"
#include "fix/monte_carlo.h"
#include "kernel/op/average.h"
#include "kernel/op/values.h"
#include "pair/pair.h"

enum { FIRST_VELOCITY_DRAW = 1 << 30 };

static MdStatus plan_zeros(MdSim *sim, void *memory, size_t bytes) {
    return md_plan_map(sim, copy_values, (int)(bytes / sizeof(double)), 0, &(MdCopyValues){memory}, MD_NO_SUM);
}

// Returns the number of lists.
static size_t choose_cells(const MdSim *sim, double cutoff, MdLinkedCells *cells) {
    const double most_cells = 0x1p20, most_lists = fmin(fmax(8.0 * (double)sim->backend->view.stride, 0x1p12), 0x1p30);
    int *lists = cells->lists;
    cells->box = sim->box;
    cells->box.periodic[2] &= sim->box.dimension == 3;
    for (int d = 0; d < 3; d++) {
        double fitting = cutoff > 0 ? MD_LINKED_REACH * md_box_width(&sim->box, d) / cutoff : 0;
        cells->per_length[d] = 1 / md_box_length(&sim->box, d);
        cells->cells[d] = md_max((int)fmin(fitting, most_cells), MD_LINKED_REACH);
        for (lists[d] = 1; lists[d] < cells->cells[d];)
            lists[d] *= 2;
    }
    while ((double)lists[0] * lists[1] * lists[2] > most_lists)
        lists[lists[2] >= md_max(lists[0], lists[1]) ? 2 : lists[1] >= lists[0]] /= 2;
    return (size_t)lists[0] * (size_t)lists[1] * (size_t)lists[2];
}

// Plans the cells, the lists of candidates and the ledger for a batch of so many trials.
static MdStatus open_batch(MdSim *sim, MdMonteCarlo *self, int count) {
    MdTrials *trials = &self->trials;
    const MdView *view = &sim->backend->view;
    if (trials->forces.eam) {
        MD_TRY(md_monte_carlo_plan_rebuild(sim));
        MD_TRY(md_monte_carlo_plan_densities(sim, self));
    }
    MD_TRY(md_turnover_make_room(sim, trials->insert_below > trials->move_below ? count : 0));
    trials->rank = md_comm_rank(sim->comm);
    trials->ranks = md_comm_size(sim->comm);
    MdEnlist job = {
        .wrap = sim->wrap,
        .group = trials->group,
        .region = trials->space.region,
        .species = trials->species,
        .species_count = trials->species_count,
        .has_sides = trials->kind == MD_TRY_SWAP,
        .bonded = md_turnover_bonded_fields(sim),
        .has_bonds = trials->species
                         ? NULL
                         : "fix gcmc could move or delete it, but it has bonds. Leave it out of the fix's group",
        .chunk = (int)sqrt(view->count) + 1,
        .rank = trials->rank,
        .ranks = trials->ranks,
        .candidates = trials->ledger->candidates,
    };
    job.chunks = view->count / job.chunk + 1;
    job.wrap.lost = NULL; // that is for the next rebuild to say
    size_t lists = choose_cells(sim, fmax(sqrt(trials->forces.cutoff2), sim->forces.cutoff), &trials->cells);
    size_t zeroed_bytes = (lists + (size_t)(MD_SIDES * job.ranks + job.chunks)) * sizeof(double);
    MD_TRY(md_buffer_reserve(sim, &self->zeroed, zeroed_bytes));
    MD_TRY(md_buffer_reserve(sim, &self->indices, (size_t)((2 + MD_SIDES) * view->stride) * sizeof(int)));
    trials->cells.head = self->zeroed.data;
    job.by_rank = (double *)self->zeroed.data + lists;
    job.found = (int *)(job.by_rank + (ptrdiff_t)MD_SIDES * job.ranks);
    trials->cells.next = self->indices.data;
    job.side = trials->cells.next + view->stride;
    job.list = trials->list = job.side + view->stride;
    job.cells = trials->cells;

    MD_TRY(plan_zeros(sim, self->zeroed.data, zeroed_bytes));
    MD_TRY(plan_zeros(sim, trials->ledger, sizeof(MdLedger)));
    MD_TRY(md_plan_map(sim, enlist, MD_OWNED, MD_WRITE_X | MD_WRITE_V, &job, MD_MAXIMUM(&trials->ledger->last_id, 1)));
    MD_TRY(md_plan_map(sim, list_candidates, MD_SIDES * job.chunks, 0, &job, MD_NO_SUM));
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(job.by_rank, MD_SIDES * job.ranks)));
    return md_plan_map(sim, number_candidates, MD_SIDES, 0, &job, MD_NO_SUM);
}

// For a batch that is open.
static MdStatus describe_round(MdSim *sim, MdMonteCarlo *self, int64_t first, int count, MdRound *round) {
    enum { WINDOW_ON_RANKS = 8 }; // a longer one would take more meetings than it saves
    int window = self->trials.ranks > 1 ? WINDOW_ON_RANKS : sim->backend->has_own_memory ? MD_TEAM_INDICES : 1;
    *round = (MdRound){self->trials, first, count, md_min(window, count), .rounds = 1};
    MD_TRY(md_buffer_reserve(sim, &self->window,
                             (size_t)window * (sizeof(MdTrial) + sizeof(MdTrialSums) + sizeof(MdSite[MD_SIDES]))));
    round->trial = self->window.data;
    round->sums = (MdTrialSums *)(round->trial + round->window);
    round->picked = (MdSite *)(round->sums + round->window);
    round->parts_moves =
        !self->trials.forces.eam && md_monte_carlo_box_spans(sim, 2 * sqrt(self->trials.forces.cutoff2));
    return MD_OK;
}

static MdStatus plan_stages(MdSim *sim, MdRound *round, unsigned stages) {
    int teams = stages & MD_SETTLE ? 1 : round->window;
    round->stages = stages;
    return md_plan_map(sim, trials, teams * MD_TEAM_INDICES, MD_WRITE_X | MD_WRITE_V | MD_STORE_MASK, round, MD_NO_SUM);
}

static MdStatus plan_weighing(MdSim *sim, MdRound *round) {
    enum { SITE_VALUES = sizeof(MdSite) / sizeof(double), SUMS = sizeof(MdTrialSums) / sizeof(double) };
    int sides = round->trials.kind == MD_TRY_SWAP ? MD_SIDES : 1;
    if (round->trials.ranks > 1)
        MD_TRY(plan_stages(sim, round, MD_PICK));
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(round->picked->x, sides * round->window * SITE_VALUES)));
    MD_TRY(plan_stages(sim, round, MD_WEIGH));
    return md_plan_combine_ranks(sim, MD_SUM(&round->sums->energy, round->window * SUMS));
}

static MdStatus close_batch(MdSim *sim, const MdMonteCarlo *self, int64_t first, const MdLedger *ledger) {
    MdCompleteAtoms how = {.spread = self->insertion_kT / sim->units->mvv2e,
                           .seed = (uint32_t)self->base.seed,
                           .draw = FIRST_VELOCITY_DRAW + 3 * (uint32_t)first}; // an ID can return within a step
    if (ledger->accepted[MD_TRY_INSERT] || ledger->accepted[MD_TRY_DELETE])
        return md_turnover_settle(sim, how, ledger->added, ledger->dropped);
    md_plan_force_rebuild(sim, false);
    return MD_OK;
}

// ---- Local energies

// The host plans as many rounds as it expects to need, and then looks whether they have been enough.
static MdStatus finish_batch(MdSim *sim, MdMonteCarlo *self, MdRound *round, MdLedger *ledger) {
    const double margin = 1.1, most_rounds = 512;
    if (round->trials.ranks == 1 && round->window == 1) {
        round->rounds = round->count;
        MD_TRY(plan_stages(sim, round, MD_WEIGH | MD_SETTLE));
        return md_plan_read(sim, ledger, round->trials.ledger, sizeof *ledger);
    }
    for (ledger->done = 0; ledger->done < round->count;) {
        double pace = self->pace > 0 ? self->pace : round->window;
        for (int left = (int)fmin(ceil(margin * (round->count - ledger->done) / pace), most_rounds); left; left--) {
            MD_TRY(plan_weighing(sim, round));
            MD_TRY(plan_stages(sim, round, MD_SETTLE));
        }
        MD_TRY(md_plan_read(sim, ledger, round->trials.ledger, sizeof *ledger));
        self->pace = (double)ledger->done / ledger->rounds;
    }
    return MD_OK;
}

static MdStatus run_locally(MdSim *sim, MdMonteCarlo *self, int64_t count, MdTrialCounts *outcome) {
    enum { LEAST_BATCH = 16384 }; // a batch needs room for as many atoms, and ends with a sort
    int most = (int)fmin(fmax((double)sim->atom_count / 16, LEAST_BATCH), MD_MAX_RANK_ATOMS / 16.0);
    for (int64_t first = 0; first < count; first += most) {
        int batch = count - first < most ? (int)(count - first) : most;
        MdRound round;
        MdLedger ledger;
        MD_TRY(open_batch(sim, self, batch));
        MD_TRY(describe_round(sim, self, first, batch, &round));
        MD_TRY(finish_batch(sim, self, &round, &ledger));
        MD_TRY(close_batch(sim, self, first, &ledger));
        for (int kind = 0; kind < MD_TRY_KINDS; kind++) {
            outcome->tried[kind] += ledger.tried[kind];
            outcome->accepted[kind] += ledger.accepted[kind];
        }
    }
    return MD_OK;
}

// ---- The energy of the whole system

// Over kT. The tail correction in it stays as it was before the trials.
static MdStatus evaluate(MdSim *sim, const MdMonteCarlo *self, double *energy) {
    MdCompute *total = NULL;
    MD_TRY(md_compute_need(sim, "thermo_pe", self->base.name, &total));
    MD_TRY(md_monte_carlo_plan_rebuild(sim));
    MD_TRY(md_plan_forces(sim));
    for (MdSource *source = sim->sources; source && self->counts_all; source = source->next)
        if (source->adds_energy && md_fix_style(source)->hook[MD_POST_FORCE])
            MD_TRY(md_fix_style(source)->hook[MD_POST_FORCE](sim, (MdFix *)source));
    MD_TRY(md_source_update(sim, &total->source, MD_SCALAR));
    MD_TRY(md_plan_read(sim, energy, total->source.scalar, sizeof *energy));
    *energy /= self->kT;
    return MD_OK;
}

static MdStatus take_back(MdSim *sim, const MdMonteCarlo *self, const MdTrial *trial) {
    const MdTrials *trials = &self->trials;
    int *dropped = &trials->ledger->dropped, held[MD_SIDES] = {trial->index[0] >= 0, trial->index[1] >= 0}, found = 0;
    MdAddRows rows = {trials->saved + (held[0] ? 0 : md_row_words(&sim->backend->view, MD_FIELD_KEPT))};
    MD_TRY(md_turnover_make_room(sim, MD_SIDES));
    MD_TRY(plan_zeros(sim, trials->ledger, sizeof(MdLedger)));
    MD_TRY(md_plan_map(sim, drop_atoms, MD_OWNED, 0,
                       (&(MdDropAtoms){{trial->after[0].id, trial->after[1].id}, dropped}), MD_NO_SUM));
    MD_TRY(md_plan_map(sim, add_rows, held[0] + held[1], MD_WRITE_X | MD_WRITE_V | MD_STORE_MASK, &rows, MD_NO_SUM));
    if (trials->forces.tails && (trial->kind == MD_TRY_INSERT || trial->kind == MD_TRY_DELETE)) {
        double *atoms = trials->forces.type_atoms + (int)(trial->before->type + trial->after->type) - 1;
        MD_TRY(
            md_plan_scalar(sim, combine, (&(MdCombine){atoms, NULL, 1, 1, 0, trial->kind == MD_TRY_DELETE ? 1 : -1})));
    }
    MD_TRY(md_plan_read(sim, &found, dropped, sizeof found));
    return md_plan_recount(sim, held[0] + held[1], found);
}

// `energy` is that of the system as it is.
static MdStatus try_whole(MdSim *sim, MdMonteCarlo *self, int64_t number, bool probe, double *energy,
                          MdTrialCounts *outcome) {
    MdRound round;
    MdLedger ledger;
    struct {
        MdTrial trial;
        MdTrialSums sums;
    } found;
    MdTrial *trial = &found.trial;
    double after = 0;
    MD_TRY(open_batch(sim, self, 1));
    MD_TRY(describe_round(sim, self, number, 1, &round));
    MD_TRY(plan_weighing(sim, &round));
    MD_TRY(md_plan_read(sim, &found, round.trial, sizeof found));
    outcome->tried[trial->kind]++;
    if (trial->limit == -INFINITY || found.sums.energy > 0) // it is refused, or overlaps
        return MD_OK;
    MD_TRY(md_plan_write(sim, &round.trial->limit, &(double){INFINITY}, sizeof(double)));
    MD_TRY(plan_stages(sim, &round, MD_SETTLE));
    MD_TRY(md_plan_read(sim, &ledger, self->trials.ledger, sizeof ledger));
    MD_TRY(close_batch(sim, self, number, &ledger));
    MD_TRY(evaluate(sim, self, &after));
    outcome->boltzmann += exp(trial->limit - (after - *energy)) * trial->u[3];
    if (probe || !(after - *energy < trial->limit))
        return take_back(sim, self, trial);
    outcome->accepted[trial->kind]++;
    *energy = after;
    return MD_OK;
}

static MdStatus run_whole(MdSim *sim, MdMonteCarlo *self, int64_t count, bool probe, MdTrialCounts *outcome) {
    double energy = 0;
    MD_TRY(evaluate(sim, self, &energy));
    size_t words = (size_t)md_row_words(&sim->backend->view, MD_FIELD_KEPT);
    MD_TRY(md_buffer_reserve(sim, &self->saved, MD_SIDES * words * sizeof(MdWord)));
    self->trials.saved = self->saved.data;
    for (int64_t number = 0; number < count; number++)
        MD_TRY(try_whole(sim, self, number, probe, &energy, outcome));
    md_plan_force_rebuild(sim, false);
    return MD_OK;
}

MdStatus md_monte_carlo_run(MdSim *sim, MdMonteCarlo *self, int64_t count, bool probe, MdTrialCounts *outcome) {
    const MdSiteForces *forces = &self->trials.forces;
    *outcome = (MdTrialCounts){0};
    self->trials.saved = NULL;
    MD_TRY(self->is_local ? run_locally(sim, self, count, outcome) : run_whole(sim, self, count, probe, outcome));
    if (!forces->tails || probe)
        return MD_OK;
    MD_TRY(md_plan_read(sim, sim->pair->type_atoms, forces->type_atoms, (size_t)sim->types * sizeof(double)));
    return md_pair_sum_tails(sim);
}
