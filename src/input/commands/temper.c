// temper: parallel tempering, in which partitions swap temperatures and keep their atoms.
//
// The temperatures stand in *slots*, one from each partition. In a round every partition learns the energies of all,
// and works out all the swaps for itself.
#include "base/clock.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/random.h"
#include "fix/coupling.h"
#include "input/script.h"
#include "io/output.h"
#include "kernel/op/temperature.h"
#include "kernel/op/values.h"
#include "plan/skin.h"
#include "run/run.h"
#include "run/stop.h"

#include <inttypes.h>

// What partitions share at the start, and in a round. The first value tells the two apart.
enum { STEPS, EVERY, PAIRING_SEED, SWAP_SEED, TEMPERATURE, SLOT };
enum { ENERGY = STEPS + 1, ENDS, SIGNAL, IS_LATE };
enum { DROPPED_DRAWS = 100 };
// A request to stop waits for the end of a round, where all are at one step, if that takes no longer than so many times
// what the host plans ahead: some seconds.
static const double LONGEST_AWAITED_ROUND = 20;

typedef struct {
    double temperature; // of the slot with this number
    int holder;         // the partition that is in that slot
    int slot;           // of the partition with this number
    MdPark swaps;       // its random numbers
} Entry;

typedef struct {
    int64_t steps, every;
    int pairing_seed, swap_seed, slot; // the last is -1 unless given
    double temperature;
    MdCoupling *thermostat;
    MdValue energy;

    MdPark pairing;
    Entry *table;
    MdShare *shares;
    double *factor; // in device memory
} Temper;

static MdStatus take_thermostat(const MdSim *sim, MdArgs *args, Temper *self) {
    const char *id = NULL;
    MD_TRY(md_args_word(args, "the fix", &id));
    MdSource *fix = md_source_find(sim, 'f', id);
    if (!fix)
        return md_fail("temper: there is no fix '%s'", id);
    if (!md_fix_style(fix)->is_coupling || !md_name_matches("nvt* langevin temp/*", md_fix_style(fix)->name))
        return md_fail("temper: fix '%s' must be of style nvt, langevin or temp/...", id);
    self->thermostat = (MdCoupling *)fix;
    if (self->thermostat->start.kind == MD_VALUE_VARIABLE)
        return md_fail("temper: the temperature of fix '%s' must not be a variable", id);
    return MD_OK;
}

static MdStatus parse(MdSim *sim, MdArgs *args, Temper *self) {
    int count = md_partition_count(&sim->job->partition);
    if (count == 1)
        return md_fail("temper: it needs two partitions or more; see the option -partition");
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_args_long(args, "the number of steps", 0, MD_LAST_STEP - sim->step, &self->steps));
    MD_TRY(md_args_long(args, "the interval", 1, MD_LAST_STEP, &self->every));
    if (self->steps % self->every)
        return md_fail("temper: the number of steps must be a multiple of the interval");
    MD_TRY(md_args_positive(args, "the temperature", &self->temperature));
    MD_TRY(take_thermostat(sim, args, self));
    MD_TRY(md_args_int(args, "the first seed", 0, MD_PARK_LARGEST_SEED, &self->pairing_seed));
    MD_TRY(md_args_int(args, "the second seed", 1, MD_PARK_LARGEST_SEED, &self->swap_seed));
    self->slot = -1;
    if (md_args_more(args))
        MD_TRY(md_args_int(args, "the slot", 0, count - 1, &self->slot));
    MD_TRY(md_args_end(args));
    return md_value_parse("c_thermo_pe", MD_VALUE_COMPUTE, args->command, &self->energy);
}

// If a signal or an error has taken a partition away, this one is to stop too.
static MdStatus share(MdSim *sim, Temper *self, const MdShare *mine, bool *is_complete) {
    int absent = -1;
    MD_TRY(md_universe_share(sim->comm, &sim->job->partition, mine, self->shares, &absent));
    *is_complete = absent < 0;
    for (int k = 0; k < sim->job->partition.count && *is_complete; k++)
        if (self->shares[k].value[STEPS] != mine->value[STEPS])
            return md_fail("temper: partition %d has another number of steps", k);
    if (*is_complete)
        return MD_OK;
    MD_TRY(md_stop_poll_signals(sim));
    return sim->run.stops ? MD_OK : md_fail("temper: partition %d has ended without taking part", absent);
}

// The header, or the step and the slot of each partition.
static MdStatus print_row(MdSim *sim, const Temper *self, bool is_header) {
    enum { WIDEST = 24 };
    const MdPartition *partition = &sim->job->partition;
    MD_SCOPED char *row = NULL;
    if (partition->index != 0)
        return MD_OK;
    MD_TRY(MD_NEW(row, (partition->count + 1) * WIDEST));
    char *end = row + (is_header ? sprintf(row, "Step") : sprintf(row, "%" PRId64, sim->step));
    for (int k = 0; k < partition->count; k++)
        end += is_header ? sprintf(end, " T%d", k) : sprintf(end, " %d", self->table[k].slot);
    *end = '\n';
    return md_universe_print(sim->comm, partition, row);
}

static MdStatus fill_table(const MdSim *sim, Temper *self) {
    int count = sim->job->partition.count;
    for (int k = 0; k < count; k++)
        self->table[k].holder = -1;
    for (int k = 0; k < count; k++) {
        const double *given = self->shares[k].value;
        Entry *entry = &self->table[k];
        if (given[EVERY] != (double)self->every || given[PAIRING_SEED] != self->pairing_seed)
            return md_fail("temper: partition %d has another interval or first seed", k);
        entry->temperature = given[TEMPERATURE];
        entry->slot = (int)given[SLOT];
        if (self->table[entry->slot].holder >= 0)
            return md_fail("temper: partitions %d and %d both ask for slot %d", self->table[entry->slot].holder, k,
                           entry->slot);
        self->table[entry->slot].holder = k;
        entry->swaps = md_park_seed((int)given[SWAP_SEED]);
        for (int draw = 0; draw < DROPPED_DRAWS; draw++)
            md_park_uniform(&entry->swaps);
    }
    if (self->pairing_seed)
        self->pairing = md_park_seed(self->pairing_seed);
    return MD_OK;
}

// The partition with the lower number draws.
static void try_swap(const MdSim *sim, Temper *self, Entry *lower, Entry *upper) {
    int a = md_min(lower->holder, upper->holder), b = md_max(lower->holder, upper->holder);
    Entry *table = self->table;
    double gain = (self->shares[a].value[ENERGY] - self->shares[b].value[ENERGY]) *
                  (1 / table[table[a].slot].temperature - 1 / table[table[b].slot].temperature) / sim->units->boltzmann;
    if (gain < 0 && md_park_uniform(&table[a].swaps) >= exp(gain))
        return;
    int slot = table[a].slot;
    table[a].slot = table[b].slot;
    table[b].slot = slot;
    table[table[a].slot].holder = a;
    table[table[b].slot].holder = b;
}

static MdStatus swap_pairs(MdSim *sim, Temper *self) {
    const MdPartition *partition = &sim->job->partition;
    const int *own = &self->table[partition->index].slot, old = *own;
    int64_t round = (sim->step - sim->run.first) / self->every - 1;
    int first = self->pairing_seed ? md_park_uniform(&self->pairing) >= 0.5 : (int)(round % 2);
    for (int slot = first; slot + 1 < partition->count; slot += 2)
        try_swap(sim, self, &self->table[slot], &self->table[slot + 1]);
    if (*own != old) {
        self->thermostat->assigned = self->table[*own].temperature;
        double factor = sqrt(self->thermostat->assigned / self->table[old].temperature);
        MD_TRY(md_plan_scalar(sim, combine, (&(MdCombine){self->factor, NULL, 1, .constant = factor})));
        MD_TRY(
            md_plan_atoms(sim, scale_thermal, MD_GROUP_ALL, (&(MdScaleThermal){self->factor, MD_NO_BIAS}), MD_NO_SUM));
    }
    return print_row(sim, self, false);
}

// What ends one partition's run ends those of all. There is then no swap, so the last row tells where each one is.
static void end_together(MdSim *sim, const Temper *self) {
    for (int k = 0; k < sim->job->partition.count; k++) {
        const double *heard = self->shares[k].value;
        if (heard[SIGNAL] != 0)
            md_stop_request(sim->job->stop, (int)heard[SIGNAL]);
        if (heard[IS_LATE] != 0 && !sim->timer.expired) {
            md_warn(sim->log, "Wall time limit reached");
            sim->timer.expired = sim->skips_runs = true;
        }
        sim->run.stops |= heard[ENDS] != 0 || heard[IS_LATE] != 0;
    }
}

static MdStatus after_step(MdSim *sim, void *context) {
    Temper *self = context;
    MdShare mine = {{-1}};
    bool is_complete = false;
    if ((sim->step - sim->run.first) % self->every && !sim->run.stops && !sim->run.halts)
        return MD_OK;
    MD_TRY(md_value_get(sim, &self->energy, &mine.value[ENERGY]));
    MD_TRY(md_stop_poll_signals(sim));
    mine.value[ENDS] = sim->run.stops || sim->run.halts;
    mine.value[SIGNAL] = sim->job->stop->signal;
    mine.value[IS_LATE] = sim->timer.limited && md_clock() >= sim->timer.deadline;
    MD_TRY(share(sim, self, &mine, &is_complete));
    if (is_complete)
        end_together(sim, self);
    return sim->run.stops ? md_outputs_write(sim, !sim->run.halts) : swap_pairs(sim, self);
}

static MdStatus run(MdSim *sim, Temper *self) {
    const MdPartition *partition = &sim->job->partition;
    MdRunState request = {.last = sim->step + self->steps, .start = sim->step, .stop = sim->step + self->steps};
    if (sim->dry)
        return sim->skips_runs ? MD_OK : md_run_dynamics(sim, request);
    int seed = (int)(((int64_t)self->swap_seed + partition->first_rank - 1) % MD_PARK_LARGEST_SEED + 1);
    MdShare mine = {{(double)self->steps, (double)self->every, self->pairing_seed, seed, self->temperature,
                     self->slot < 0 ? partition->index : self->slot}};
    if (sim->skips_runs) // and so do all
        mine.value[EVERY] = 0;
    bool is_complete = false;
    sim->run.stops = false;
    MD_TRY(MD_NEW(self->table, partition->count));
    MD_TRY(MD_NEW(self->shares, partition->count));
    MD_TRY(md_globals_new(sim, 1, &self->factor));
    MD_TRY(share(sim, self, &mine, &is_complete));
    for (int k = 0; k < partition->count; k++)
        if (!is_complete || self->shares[k].value[EVERY] == 0)
            return MD_OK;
    MD_TRY(fill_table(sim, self));
    if (self->slot >= 0)
        self->thermostat->assigned = self->table[self->slot].temperature;
    MD_TRY(print_row(sim, self, true));
    MD_TRY(print_row(sim, self, false));

    double atom_steps = (double)self->every * (double)sim->atom_count / md_comm_size(sim->comm);
    request.next_poll = atom_steps <= LONGEST_AWAITED_ROUND * sim->backend->atom_steps_ahead ? INT64_MAX : 0;
    request.is_long = self->steps >= MD_LONG_RUN;
    request.after_step = after_step;
    request.context = self;
    return md_run_dynamics(sim, request);
}

MD_COMMAND(temper) {
    Temper self = {0};
    MdStatus status = parse(sim, args, &self);
    if (status == MD_OK)
        status = run(sim, &self);
    md_globals_free(sim, self.factor, 1);
    free(self.table);
    free(self.shares);
    return status;
}
