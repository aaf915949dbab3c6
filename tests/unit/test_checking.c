// Each check of the checking back end can fail, and names the operation.
#include "../checking/checking.h"
#include "kernel/op/average.h"
#include "kernel/op/constraint.h"
#include "kernel/op/fields.h"
#include "kernel/op/selection.h"
#include "kernel/op/thermostat.h"
#include "kernel/op/values.h"
#include "plan/plan.h"
#include "simulation.h"

typedef struct {
    MdSim sim;
    MdBackend *b;
    const void *given; // the test's own data
    double *values;    // 1, 2, 3, 4
} Bench;

static int start(void **state) {
    Bench *bench = test_calloc(1, sizeof *bench);
    MdCheckingSettings settings = {.lag = MD_LONGEST_LAG, .persistent = UINT64_MAX, .full = UINT64_MAX};
    bench->given = *state;
    *state = bench;
    assert_ok(md_checking_open(&settings, MD_DOUBLE, &bench->b));
    assert_ok(start_simulation(&bench->sim, bench->b));
    assert_ok(run_text(&bench->sim, CRYSTAL "displace_atoms all random 0.1 0.1 0.1 77\n run 0 post no"));
    assert_ok(md_globals_new(&bench->sim, 4, &bench->values));
    assert_ok(md_plan_write(&bench->sim, bench->values, (double[]){1, 2, 3, 4}, 4 * sizeof(double)));
    return 0;
}

static int stop(void **state) {
    assert_ok(stop_simulation(&((Bench *)*state)->sim));
    test_free(*state);
    return 0;
}

static void assert_refused(MdStatus status, const char *words) {
    assert_int_equal(status, MD_ERROR);
    if (!strstr(md_error()->message, words))
        fail_msg("'%s' lacks '%s'", md_error()->message, words);
}

// ---- Wrong bodies for scale_thermal, which declares MD_WRITE_V and reads *factor, and for combine

typedef struct {
    MdOpBody body;
    const char *blame; // NULL if it is right
} Impostor;

#define ATOM_IMPOSTOR(name, blame, statement)                                                                          \
    static void name##_body(const void *params, MD_UNUSED const MdView *s, MD_UNUSED MdAtom *a,                        \
                            MD_UNUSED double *sum) {                                                                   \
        MD_UNUSED const MdScaleThermal *p = params;                                                                    \
        statement;                                                                                                     \
    }                                                                                                                  \
    static Impostor name = {{.on_atom = name##_body}, blame}

#define SCALAR_IMPOSTOR(name, blame, statement)                                                                        \
    static void name##_body(const void *params, MD_UNUSED const MdView *s) {                                           \
        MD_UNUSED const MdCombine *p = params;                                                                         \
        statement;                                                                                                     \
    }                                                                                                                  \
    static Impostor name = {{.on_values = name##_body}, blame}

// Where `factor` is, found without that pointer: the parameters hold its distance from the real box.
static const double *by_detour(const MdScaleThermal *p, const MdView *s) {
    return (const double *)s->box + p->bias;
}

#define READS "reads a global value that it does not declare"
#define WRITES "writes a value that it does not declare"
ATOM_IMPOSTOR(atom_keeps_to_its_word, NULL, a->v[0] *= *p->factor * s->mass[a->type]);
ATOM_IMPOSTOR(atom_reads_too_far, "scale_thermal " READS, a->v[0] *= p->factor[1]);
ATOM_IMPOSTOR(atom_only_compares, "scale_thermal " READS, a->v[0] *= p->factor[1] > 0);
ATOM_IMPOSTOR(atom_reads_the_box, "scale_thermal " READS, a->v[0] *= s->box->dimension);
ATOM_IMPOSTOR(atom_takes_a_detour, "scale_thermal reaches a global value other than", a->v[0] *= *by_detour(p, s));
ATOM_IMPOSTOR(atom_writes_what_it_reads, "scale_thermal " WRITES, *(double *)p->factor += 1);
ATOM_IMPOSTOR(atom_writes_the_same_value, "scale_thermal " WRITES, s->box->dimension = 3);
ATOM_IMPOSTOR(atom_reads_its_position, "scale_thermal reads a position", a->v[0] = a->x[0]);
ATOM_IMPOSTOR(atom_reads_memory, "scale_thermal reads a position", a->v[0] += md_reals(s, MD_V, 1)[a->i]);
ATOM_IMPOSTOR(atom_moves, "scale_thermal changes a position", a->x[2] = 1);
ATOM_IMPOSTOR(atom_pushes, "scale_thermal changes a force", a->f[2] = 1);
ATOM_IMPOSTOR(atom_regroups, "scale_thermal changes a mask", a->mask ^= 2);
ATOM_IMPOSTOR(atom_regroups_in_memory, "scale_thermal " WRITES, md_masks(s)[a->i] ^= 2);
ATOM_IMPOSTOR(atom_sums, "scale_thermal changes the sums", sum[3] += 0);
ATOM_IMPOSTOR(atom_touches_another, "scale_thermal depends on the order", *md_reals(s, MD_CORE_FIELDS, 0) = a->i);
SCALAR_IMPOSTOR(scalar_keeps_to_its_word, NULL, *p->into += *p->from * s->mass[1]);
SCALAR_IMPOSTOR(scalar_reads_too_far, "combine " READS, *p->into = p->from[1]);
SCALAR_IMPOSTOR(scalar_reads_an_atom, "combine " READS, *p->into = *md_reals(s, MD_V, 0));
SCALAR_IMPOSTOR(scalar_faults_by_the_box, "combine " READS, s->box->dimension == 3 ? (void)0 : md_fault(s, "flat", 0));
SCALAR_IMPOSTOR(scalar_writes_its_input, "combine " WRITES, *(double *)p->from = 7);
SCALAR_IMPOSTOR(scalar_writes_the_box, "combine " WRITES, s->box->lo[0] -= 1);

static void impostor(void **state) {
    Bench *bench = *state;
    MdSim *sim = &bench->sim;
    const Impostor *wrong = bench->given;
    double *two = bench->values + 1;
    int field = 0;
    assert_ok(md_field_add(sim, "notes", 8, 1, MD_FIELD_SCRATCH, &field));
    md_checking_replace(bench->b, wrong->body.on_atom ? md_op_id_scale_thermal : md_op_id_combine, wrong->body);
    MdScaleThermal scale = {two, (int)(two - (double *)bench->b->view.box)};
    assert_ok(wrong->body.on_atom ? md_plan_atoms(sim, scale_thermal, MD_GROUP_ALL, &scale, MD_NO_SUM)
                                  : md_plan_scalar(sim, combine, (&(MdCombine){bench->values, two, 1})));
    if (wrong->blame)
        assert_refused(md_plan_sync(sim), wrong->blame);
    else
        assert_ok(md_plan_sync(sim));
}

// ---- Right bodies, wrongly declared

static void a_velocity_changes_without_its_flag(void **state) {
    MdSim *sim = &((Bench *)*state)->sim;
    assert_ok(
        md_plan_atom_op(sim, MD_OP_WITH(kick, (&(MdVerlet){1, 1})), MD_GROUP_ALL, MD_READ_F | MD_READ_V, MD_NO_SUM));
    assert_refused(md_plan_sync(sim), "kick changes a velocity");
}

static void a_value_is_in_host_memory(void **state) {
    Bench *bench = *state;
    assert_ok(md_plan_scalar(&bench->sim, combine, (&(MdCombine){bench->values, &(double){1}, 1})));
    assert_refused(md_plan_sync(&bench->sim), "combine declares values that are not in device memory");
}

typedef struct {
    int field;
    unsigned flag;
    const char *blame;
} Store;

static Store map_moves = {MD_X, MD_STORE_X, "clear_field changes a position"};
static Store map_brakes = {MD_V, MD_STORE_V, "clear_field changes a velocity"};
static Store map_pushes = {MD_F, MD_STORE_F, "clear_field changes a force"};
static Store map_regroups = {MD_MASK, MD_STORE_MASK, "regroup changes a mask"};

static void map_without_its_flag(void **state) {
    Bench *bench = *state;
    MdSim *sim = &bench->sim;
    const Store *store = bench->given;
    MdRegroup everybody = {4, MD_GROUP_ALL, .allowed = {{.constant = 1}, {.constant = 1}}};
    unsigned others = MD_STORES & ~store->flag;
    assert_ok(store->field == MD_MASK
                  ? md_plan_map(sim, regroup, MD_OWNED, others, &everybody, MD_NO_SUM)
                  : md_plan_map(sim, clear_field, MD_OWNED, others, &(MdClearField){store->field}, MD_NO_SUM));
    assert_refused(md_plan_sync(sim), store->blame);
}

static void a_map_writes_the_box(void **state) {
    Bench *bench = *state;
    MdCopyValues copy = {bench->b->view.box->lo, bench->values};
    assert_ok(md_plan_map(&bench->sim, copy_values, 1, MD_STORES, &copy, MD_NO_SUM));
    assert_refused(md_plan_sync(&bench->sim), "the map copy_values changes the box");
}

// ---- What has become meaningless

#define STALE " reads forces that have expired, or a scratch field or a spare after a sort"

static int scratch_field_before_a_sort(MdSim *sim) {
    int field = 0;
    assert_ok(md_field_add(sim, "notes", 8, 3, MD_FIELD_SCRATCH, &field));
    assert_ok(md_plan_map(sim, copy_field, MD_OWNED, 0, (&(MdFieldPair){field, MD_V}), MD_NO_SUM));
    assert_ok(md_plan_setup(sim));
    assert_ok(md_plan_forces(sim));
    return field;
}

static void an_atom_reads_a_scratch_field_after_a_sort(void **state) {
    MdSim *sim = &((Bench *)*state)->sim;
    MdLangevinForce stored = {scratch_field_before_a_sort(sim)};
    assert_ok(md_plan_atoms(sim, langevin_apply, MD_GROUP_ALL, &stored, MD_NO_SUM));
    assert_refused(md_plan_sync(sim), "langevin_apply" STALE);
}

static void a_map_reads_a_scratch_field_after_a_sort(void **state) {
    MdSim *sim = &((Bench *)*state)->sim;
    MdFieldPair back = {MD_V, scratch_field_before_a_sort(sim)};
    assert_ok(md_plan_map(sim, copy_field, MD_OWNED, MD_WRITE_V, &back, MD_NO_SUM));
    assert_refused(md_plan_sync(sim), "copy_field" STALE);
}

static void a_map_reads_a_spare(void **state) {
    Bench *bench = *state;
    MdCopyValues copy = {bench->values, bench->b->view.field[MD_V]};
    assert_ok(md_plan_setup(&bench->sim));
    assert_ok(md_plan_map(&bench->sim, copy_values, 1, 0, &copy, MD_NO_SUM));
    assert_refused(md_plan_sync(&bench->sim), "copy_values" STALE);
}

static void forces_are_read_after_they_expire(void **state) {
    Bench *bench = *state;
    assert_ok(bench->b->ops->pass(bench->b, &(MdPass){.forces_expire = true}));
    assert_ok(md_plan_atoms(&bench->sim, kick, MD_GROUP_ALL, (&(MdVerlet){1, 1}), MD_NO_SUM));
    assert_refused(md_plan_sync(&bench->sim), "kick" STALE);
}

// ---- Calls that backend.h forbids

static MdStatus launch_forces(Bench *bench, bool adds) {
    MdForceJob job = {&bench->sim.forces.sweep[0], {adds, .tally_field = -1}, .steps = 1};
    MD_TRY(bench->b->ops->forces(bench->b, &job));
    return bench->b->ops->wait(bench->b, -1);
}

static void a_sweep_adds_to_expired_forces(void **state) {
    Bench *bench = *state;
    assert_ok(launch_forces(bench, true));
    assert_ok(bench->b->ops->pass(bench->b, &(MdPass){.forces_expire = true}));
    assert_refused(launch_forces(bench, true), "adds to forces that have expired");
}

static void list_in_vain(Bench *bench) {
    MdBackend *b = bench->b;
    assert_ok(b->ops->list(b, &bench->sim.forces.rule, &bench->sim.box, false, false));
    assert_int_equal(md_device_halt(&bench->sim), 0);
    assert_ok(b->ops->wait(b, -1));
    assert_int_equal(md_device_halt(&bench->sim), b->view.ticket * MD_HALT_REASONS + MD_HALT_FULL);
}

static void lists_are_used_before_they_have_grown(void **state) {
    Bench *bench = *state;
    list_in_vain(bench);
    bench->b->view.resumed = md_device_halt(&bench->sim);
    assert_refused(launch_forces(bench, false), "without lists that fit");
}

static void a_sort_follows_a_halt(void **state) {
    Bench *bench = *state;
    list_in_vain(bench);
    assert_ok(bench->b->ops->sort(bench->b, &(MdSortJob){0}));
    assert_refused(bench->b->ops->wait(bench->b, -1), "although the device has halted");
}

static void lists_get_an_old_box(void **state) {
    Bench *bench = *state;
    MdBox old = bench->sim.box;
    old.hi[1] += 0.1;
    assert_refused(bench->b->ops->list(bench->b, &bench->sim.forces.rule, &old, true, false), "another box");
}

static void a_call_comes_before_end_persistent(void **state) {
    MdBackend *b = ((Bench *)*state)->b;
    b->in_persistent = true;
    assert_ok(b->ops->pass(b, &(MdPass){0}));
    b->in_persistent = false;
    assert_refused(b->ops->record(b, MD_EVENT_LISTS), "`record` comes before end_persistent");
}

static void the_field_table_is_old(void **state) {
    Bench *bench = *state;
    bench->b->view.table[MD_V].flags ^= MD_FIELD_RESTART;
    assert_refused(bench->b->ops->pass(bench->b, &(MdPass){0}), "field table has not been sent");
}

static void a_block_is_released_twice(void **state) {
    MdBackend *b = ((Bench *)*state)->b;
    void *block = NULL;
    assert_ok(b->ops->allocate(b, MD_DEVICE_MEMORY, 8, &block));
    b->ops->release(b, MD_DEVICE_MEMORY, block);
    b->ops->release(b, MD_DEVICE_MEMORY, block);
    assert_refused(b->ops->wait(b, -1), "is not allocated");
}

// The second of two operations reads what the first writes.
static MdStatus launch_dependent_pair(Bench *bench, MdOpId id, int bytes, int atom_ops) {
    _Alignas(8) char params[MD_OP_BYTES] = {0};
    MdRange written = {(char *)bench->values, 8, -1, true}, read = {(char *)bench->values, 8, -1, false};
    MdPass pass = {.bytes = 2 * bytes, .atom_ops = atom_ops, .ops = 2};
    pass.op[0] = (MdPassOp){id, .bytes = bytes, .ranges = 1, .params = params, .range = &written};
    pass.op[1] = (MdPassOp){id, .bytes = bytes, .ranges = 1, .params = params, .range = &read};
    return bench->b->ops->pass(bench->b, &pass);
}

static void dependent_operations_share_a_wave_or_a_pass(void **state) {
    assert_refused(launch_dependent_pair(*state, md_op_id_combine, sizeof(MdCombine), 0), "is in no later wave");
    md_error_clear();
    assert_refused(launch_dependent_pair(*state, md_op_id_kick, sizeof(MdVerlet), 2), "reads what the other adds to");
}

// ---- It is late

static void work_waits_for_the_host(void **state) {
    Bench *bench = *state;
    MdBackend *b = bench->b;
    double *pinned = NULL;
    assert_ok(b->ops->allocate(b, MD_PINNED_MEMORY, 3 * sizeof *pinned, (void **)&pinned));
    assert_ok(md_device_map(&bench->sim, copy_values, (&(MdCopyValues){pinned, bench->values}), 1));
    assert_ok(b->ops->record(b, MD_EVENT_HALO));
    assert_ok(md_device_map(&bench->sim, copy_values, (&(MdCopyValues){pinned + 1, bench->values + 1}), 1));
    assert_true(pinned[0] == 0);
    assert_ok(b->ops->wait(b, MD_EVENT_HALO));
    assert_true(pinned[0] == 1 && pinned[1] == 0);
    assert_ok(b->ops->copy_aside(b, pinned + 2, bench->values + 2, sizeof *pinned, MD_EVENT_OUTPUT));
    assert_ok(b->ops->wait(b, -1));
    assert_true(pinned[1] == 2 && isnan(pinned[2]));
    assert_ok(b->ops->wait(b, MD_EVENT_OUTPUT));
    assert_true(pinned[2] == 3);
    b->ops->release(b, MD_PINNED_MEMORY, pinned);
}

// ---- The planner keeps these rules

static void an_atom_does_not_see_what_a_later_operation_adds(void **state) {
    Bench *bench = *state;
    MdSim *sim = &bench->sim;
    MdSpeedLimit limit = {.speed = 1e-9, .count = bench->values};
    double sums[2];
    assert_ok(md_plan_atoms(sim, scale_thermal, MD_GROUP_ALL, (&(MdScaleThermal){limit.count, MD_NO_BIAS}), MD_NO_SUM));
    assert_ok(md_plan_atoms(sim, limited_kick, MD_GROUP_ALL, &limit, MD_NO_SUM));
    assert_ok(md_plan_read(sim, sums, bench->values, sizeof sums));
    assert_true(sums[0] == 1 + 32 && sums[1] == 2);
}

static void a_scalar_operation_does_not_overtake_a_reader(void **state) {
    Bench *bench = *state;
    MdSim *sim = &bench->sim;
    MdKinetic kinetic = {1, MD_NO_BIAS};
    double *factor = bench->values + 1, found[3];
    assert_ok(md_plan_atoms(sim, kinetic_energy, MD_GROUP_ALL, &kinetic, MD_SUM(bench->values, 1)));
    assert_ok(md_plan_atoms(sim, scale_thermal, MD_GROUP_ALL, (&(MdScaleThermal){factor, MD_NO_BIAS}), MD_NO_SUM));
    assert_ok(md_plan_scalar(sim, combine, (&(MdCombine){factor, .count = 1, .constant = 10})));
    assert_ok(md_plan_atoms(sim, kinetic_energy, MD_GROUP_ALL, &kinetic, MD_SUM(bench->values + 2, 1)));
    assert_ok(md_plan_read(sim, found, bench->values, sizeof found));
    assert_true(found[0] > 0 && found[1] == 10 && found[2] == 2 * 2 * found[0]);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)
#define WITH(test, given)                                                                                              \
    { #given, test, start, stop, &given }

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH(impostor, atom_keeps_to_its_word),
        WITH(impostor, atom_reads_too_far),
        WITH(impostor, atom_only_compares),
        WITH(impostor, atom_reads_the_box),
        WITH(impostor, atom_takes_a_detour),
        WITH(impostor, atom_writes_what_it_reads),
        WITH(impostor, atom_writes_the_same_value),
        WITH(impostor, atom_reads_its_position),
        WITH(impostor, atom_reads_memory),
        WITH(impostor, atom_moves),
        WITH(impostor, atom_pushes),
        WITH(impostor, atom_regroups),
        WITH(impostor, atom_regroups_in_memory),
        WITH(impostor, atom_sums),
        WITH(impostor, atom_touches_another),
        WITH(impostor, scalar_keeps_to_its_word),
        WITH(impostor, scalar_reads_too_far),
        WITH(impostor, scalar_reads_an_atom),
        WITH(impostor, scalar_faults_by_the_box),
        WITH(impostor, scalar_writes_its_input),
        WITH(impostor, scalar_writes_the_box),
        TEST(a_velocity_changes_without_its_flag),
        TEST(a_value_is_in_host_memory),
        WITH(map_without_its_flag, map_moves),
        WITH(map_without_its_flag, map_brakes),
        WITH(map_without_its_flag, map_pushes),
        WITH(map_without_its_flag, map_regroups),
        TEST(a_map_writes_the_box),
        TEST(an_atom_reads_a_scratch_field_after_a_sort),
        TEST(a_map_reads_a_scratch_field_after_a_sort),
        TEST(a_map_reads_a_spare),
        TEST(forces_are_read_after_they_expire),
        TEST(a_sweep_adds_to_expired_forces),
        TEST(lists_are_used_before_they_have_grown),
        TEST(a_sort_follows_a_halt),
        TEST(lists_get_an_old_box),
        TEST(a_call_comes_before_end_persistent),
        TEST(the_field_table_is_old),
        TEST(a_block_is_released_twice),
        TEST(dependent_operations_share_a_wave_or_a_pass),
        TEST(work_waits_for_the_host),
        TEST(an_atom_does_not_see_what_a_later_operation_adds),
        TEST(a_scalar_operation_does_not_overtake_a_reader),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
