// The queue, halted at every place in turn on the checking back end. It must give the bits of a run that never halts.
//
// A rebuild changes the order of sums, so both runs must rebuild on the same steps. The skin is too wide for any atom
// to move far enough. The checking back end reports a move at chosen tests all the same, and the run on the CPU, which
// makes no tests, is told to rebuild on those steps.
//
// Each place is tried on some of the devices below; with MDRUN_CHECKING=all, on every one.
#include "../checking/checking.h"
#include "kernel/op/values.h"
#include "plan/plan.h"
#include "simulation.h"

#include <stdio.h>
#include <unistd.h>

enum { PLACES = 10, LONG_RUN = 200, ATOMS = 32 };

typedef struct {
    const char *commands;
    int every;  // steps between tests; 0 for 1
    bool blind; // `check no`
    bool repeats;
    // These plan what no style does yet, on either side of each neighbour item. They may be NULL.
    MdStatus (*before_neighbor)(MdSim *sim), (*after_neighbor)(MdSim *sim);
} Kind;

typedef struct {
    MdSim sim;
    const Kind *kind;
    uint64_t moved;
    bool is_reference;
    double *value;
    MdForceTerm term;
} Trial;

typedef struct {
    double vectors[3][3][ATOMS];
    double globals[512];
    char dump[1 << 13];
    int64_t builds, evaluations;
} Outcome;

static int every(const Kind *kind) {
    return md_max(kind->every, 1);
}

static bool rebuilds(const Trial *trial, int64_t step) {
    int64_t test = step / every(trial->kind) - 1;
    return step % every(trial->kind) == 0 && (trial->kind->blind || trial->moved >> test % 64 & 1);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
MdStatus __real_md_plan_neighbor(MdSim *sim);
MdStatus __wrap_md_plan_neighbor(MdSim *sim) {
    const Trial *trial = (Trial *)sim;
    if (trial->is_reference && rebuilds(trial, sim->step))
        md_plan_force_rebuild(sim, false);
    if (trial->kind->before_neighbor)
        MD_TRY(trial->kind->before_neighbor(sim));
    MD_TRY(__real_md_plan_neighbor(sim));
    return trial->kind->after_neighbor ? trial->kind->after_neighbor(sim) : MD_OK;
}
// NOLINTEND(bugprone-reserved-identifier)

static MdStatus take_outcome(MdSim *sim, Outcome *outcome) {
    MdPlanCounts counts;
    memset(outcome, 0, sizeof *outcome);
    MD_TRY(md_plan_counts(sim, &counts));
    outcome->builds = counts.builds;
    outcome->evaluations = counts.kernel[MD_KERNEL_STEP].calls + counts.kernel[MD_KERNEL_FORCES].calls;
    MD_TRY(md_host_atoms(sim));
    for (int field = MD_X; field <= MD_F; field++)
        for (int d = 0; d < 3; d++)
            memcpy(outcome->vectors[field][d], md_reals(&sim->atoms.host, field, d), ATOMS * sizeof(double));
    assert_in_range(sim->globals.used, 1, MD_COUNT(outcome->globals));
    memcpy(outcome->globals, sim->globals.mirror, (size_t)sim->globals.used * sizeof(double));
    return md_simulation_close_files(sim);
}

// Without settings, on the CPU back end.
static MdCheckingCounts run(const Kind *kind, int steps, uint64_t moved, const MdCheckingSettings *settings,
                            Outcome *outcome) {
    char script[2048], dump[] = "/tmp/mdrun-halts-XXXXXX";
    int file = strstr(kind->commands, "${dump}") ? mkstemp(dump) : -1;
    Trial trial = {.kind = kind, .moved = moved, .is_reference = !settings};
    MdBackend *backend = NULL;
    snprintf(script, sizeof script,
             CRYSTAL "variable dump string %s\n timestep 0.001\n neighbor 1 bin\n"
                     "neigh_modify every %d check %s once %s\n %s\n run %d post no",
             dump, every(kind), kind->blind ? "no" : "yes", settings ? "no" : "yes", kind->commands, steps);
    assert_ok(settings ? md_checking_open(settings, MD_DOUBLE, &backend) : md_cpu_open(MD_DOUBLE, &backend));
    assert_ok(start_simulation(&trial.sim, backend));
    assert_ok(md_globals_new(&trial.sim, 1, &trial.value));
    assert_ok(run_text(&trial.sim, script));
    assert_ok(take_outcome(&trial.sim, outcome));
    MdCheckingCounts counts = settings ? md_checking_counts(backend) : (MdCheckingCounts){0};
    assert_ok(stop_simulation(&trial.sim));
    if (file >= 0) {
        assert_true(read(file, outcome->dump, sizeof outcome->dump) > 0);
        close(file);
        unlink(dump);
    }
    return counts;
}

// ---- Devices

static const int lags[] = {0, 1, 2, 3, 5, 8, MD_RANDOM_LAG, MD_LONGEST_LAG};
static const uint64_t fulls[] = {0, 0x5555555555555555, 0xaaaaaaaaaaaaaaaa, UINT64_MAX};
static const struct {
    bool moves_to_spare;
    uint64_t persistent;
} kernels[] = {{false, 0}, {true, 0}, {true, UINT64_MAX}, {true, 0x5555555555555555}, {true, 0xaaaaaaaaaaaaaaaa}};
enum { DEVICES = MD_COUNT(lags) * MD_COUNT(fulls) * MD_COUNT(kernels), DEVICE_STRIDE = 37 };

static MdCheckingSettings device(int number, uint64_t moved) {
    int kernel = number % MD_COUNT(kernels), rest = number / MD_COUNT(kernels);
    return (MdCheckingSettings){.seed = (uint64_t)number + moved,
                                .lag = lags[rest % MD_COUNT(lags)],
                                .moves_to_spare = kernels[kernel].moves_to_spare,
                                .audits = MD_AUDIT_NONE,
                                .persistent = kernels[kernel].persistent,
                                .full = fulls[rest / MD_COUNT(lags) % MD_COUNT(fulls)],
                                .moved = moved};
}

// ---- The walk

typedef struct {
    const Kind *kind;
    int devices, next_device;
    MdCheckingCounts met;
} Walk;

static void try_place(Walk *walk, int steps, uint64_t moved) {
    const Kind *kind = walk->kind;
    Outcome expected, found;
    int builds = 0;
    for (int step = 1; step <= steps; step++)
        builds += rebuilds(&(Trial){.kind = kind, .moved = moved}, step);
    run(kind, steps, moved, NULL, &expected);
    assert_int_equal(expected.builds, builds);
    for (int k = 0; k < walk->devices; k++) {
        int number = walk->next_device = (walk->next_device + DEVICE_STRIDE) % DEVICES;
        MdCheckingSettings settings = device(number, moved);
        MdCheckingCounts counts = run(kind, steps, moved, &settings, &found);
        if (counts.tests != (kind->blind ? 0 : steps / every(kind)))
            fail_msg("%d tests in %d steps, with moves %#lx on device %d", counts.tests, steps, moved, number);
        if (memcmp((const char *)&found, (const char *)&expected, sizeof found) != 0)
            fail_msg("Another outcome of %d steps, with moves %#lx on device %d", steps, moved, number);
        assert_int_equal(counts.halts[MD_HALT_MOVED], kind->blind ? 0 : builds);
        walk->met.halts[MD_HALT_FULL] += counts.halts[MD_HALT_FULL];
        walk->met.skipped += counts.skipped;
        walk->met.repeated += counts.repeated;
        walk->met.persistent += counts.persistent;
        walk->met.swapped += counts.swapped;
    }
}

// One move, or two, at any tests; then runs that are longer than the host plans ahead.
static void every_place(void **state) {
    const Kind *kind = *state;
    const char *extent = getenv("MDRUN_CHECKING");
    Walk walk = {kind, extent && strcmp(extent, "all") == 0 ? DEVICES : kind->blind ? 40 : 3};
    for (int first = 0; first < (kind->blind ? 1 : PLACES); first++)
        for (int second = first; second < (kind->blind ? 1 : PLACES); second++)
            try_place(&walk, PLACES * every(kind), (uint64_t)1 << first | (uint64_t)1 << second);
    try_place(&walk, PLACES * every(kind), UINT64_MAX);
    try_place(&walk, LONG_RUN, 0xc000100000830011);
    try_place(&walk, LONG_RUN, 0x4000000000000000 >> (every(kind) > 1 ? 40 : 0));
    assert_true(walk.met.halts[MD_HALT_FULL] && walk.met.skipped);
    assert_true(!kind->repeats || (walk.met.repeated && walk.met.persistent && walk.met.swapped));
}

// ---- Kinds of step

static MdStatus count_steps(MdSim *sim) {
    return md_plan_scalar(sim, combine, (&(MdCombine){((Trial *)sim)->value, NULL, 1, .keep = 1, .constant = 1}));
}

static MdStatus plan_busy_term(MdSim *sim, MD_UNUSED const MdForceTerm *term) {
    MD_TRY(count_steps(sim));
    return md_plan_sweep(sim, &sim->forces.sweep[0]);
}

// The evaluation of the forces begins with an operation that could join the one before it.
static MdStatus use_busy_term(MdSim *sim) {
    Trial *trial = (Trial *)sim;
    trial->term.plan = plan_busy_term;
    sim->forces.term[0] = &trial->term;
    return count_steps(sim);
}

#define NVE "fix move all nve\n"
#define KIND(name, ...)                                                                                                \
    {                                                                                                                  \
#name, every_place, NULL, NULL, &(Kind) {                                                                      \
            __VA_ARGS__                                                                                                \
        }                                                                                                              \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        KIND(nve, NVE, .repeats = true),
        KIND(nve_tested_every_third_step, NVE, .every = 3, .repeats = true),
        KIND(nve_without_tests, NVE, .every = 3, .blind = true, .repeats = true),
        KIND(walls_and_added_forces,
             "change_box all boundary p p f z delta -1 1\n" NVE "fix wall all wall/reflect zlo EDGE\n"
             "fix pull heavy addforce 1 0 0\n fix drag all viscous 0.3",
             .repeats = true),
        KIND(langevin, NVE "fix heat all langevin 1 1 0.5 4827"),
        KIND(nvt, "fix move all nvt temp 1 2 0.1"),
        KIND(npt, "fix move all npt temp 1 1 0.1 aniso 1 2 5"),
        KIND(npt_without_tests, "fix move all npt temp 1 1 0.1 iso 1 2 5", .every = 2, .blind = true),
        KIND(berendsen, NVE "fix box all press/berendsen iso 1 1 100\n fix heat all temp/berendsen 1 1 0.1"),
        KIND(tallying, NVE "compute e all pe/atom\n compute most all reduce max c_e\n"
                           "fix mean all ave/time 2 1 2 c_thermo_pe c_thermo_press ave running\n"
                           "fix peak all ave/time 5 1 5 c_most ave running"),
        KIND(hybrid, NVE "pair_style hybrid/overlay lj/cut 1.5 yukawa 1 1.4\n pair_coeff * * lj/cut 1 1\n"
                         "pair_coeff * * yukawa 2\n fix mean all ave/time 3 1 3 c_thermo_pe ave running"),
        KIND(maps_and_output, NVE "fix warm heavy heat 3 0.5\n region low block INF INF INF INF INF 1\n"
                                  "group low dynamic all region low every 2\n fix pull low addforce 1 0 0\n"
                                  "group one id 5\n dump d one custom 4 ${dump} x vx fx\n"
                                  "dump_modify d header no format float %.17g\n thermo 7"),
        KIND(a_term_that_starts_with_an_operation, NVE, .after_neighbor = use_busy_term),
        KIND(a_test_in_a_launch_of_its_own, NVE, .before_neighbor = count_steps),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
