// The library as its callers see it. This runs on any number of ranks; test_library.py starts it on two.
#include "mdrun.h"

#include <ftw.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

// A liquid below a vacuum. Atom 257 is alone up there, at rest.
#define SLAB                                                                                                           \
    "boundary p p f\nlattice fcc 0.8442\nregion box block 0 4 0 4 -4 12\ncreate_box 1 box\n"                           \
    "region slab block 0 4 0 4 0 3.9\ncreate_atoms 1 region slab\nmass 1 1\nvelocity all create ${heat} 87287 loop "   \
    "geom\n"                                                                                                           \
    "create_atoms 1 single 1 1 19.9 units box\ngroup lone id 257\npair_style lj/cut 2.5\npair_coeff * * 1 1\n"         \
    "fix move all nvt temp 1 1 0.5\nthermo 10\nthermo_modify format float %.17g\n"
#define WRITE(columns, file) "write_dump all custom " file " id " columns " modify sort id format float %.17g\n"

static Mdrun *start(const char *name, const char *heat) {
    char *words[] = {"test",       "--device", "cpu",  "-screen",    "none", "-echo", "none",      "-log",
                     (char *)name, "-var",     "name", (char *)name, "-var", "heat",  (char *)heat};
    Mdrun *instance = NULL;
    assert_int_equal(mdrun_open(&instance, MPI_COMM_WORLD, COUNT(words), words, NULL), MDRUN_OK);
    return instance;
}

static void succeed(Mdrun *instance, const char *text) {
    MdrunError error;
    if (mdrun_commands(instance, text, &error) != MDRUN_OK)
        fail_msg("%s (%s)", error.message, error.place);
}

static void fail_with(Mdrun *instance, const char *text, const char *message) {
    MdrunError error;
    assert_int_equal(mdrun_commands(instance, text, &error), MDRUN_FAILED);
    if (!strstr(error.message, message))
        fail_msg("%s", error.message);
}

static void finish(Mdrun *instance) {
    assert_int_equal(mdrun_close(instance, NULL), MDRUN_OK);
}

// The lines of a file, but only those that hold nothing but numbers.
static char *content(const char *path) {
    char *text = NULL, line[1024];
    size_t bytes = 0;
    FILE *file = fopen(path, "r"), *kept = open_memstream(&text, &bytes);
    assert_non_null(file);
    while (fgets(line, sizeof line, file))
        if (!line[strspn(line, "0123456789+-.e \n")])
            fputs(line, kept);
    fclose(file);
    fclose(kept);
    assert_true(bytes > 200);
    MPI_Barrier(MPI_COMM_WORLD);
    return text;
}

static void assert_same_files(const char *path, const char *other) {
    char *first = content(path), *second = content(other);
    assert_string_equal(first, second);
    free(first);
    free(second);
}

// What the binary files hold ends up in the log and in NAME.last. Gives NULL, or the message of an error.
static void *keep_busy(void *instance) {
    static const char script[] =
        SLAB "dump text all custom 10 ${name}.dump id x y z vx\ndump_modify text format float %.17g\n"
             "dump binary all h5md 5 ${name}.h5md position velocity\nrestart 20 ${name}.*.restart\n"
             "fix mean all ave/time 1 5 5 c_thermo_temp file ${name}.mean format ' %.17g'\nrun 100 post no\nclear\n"
             "read_restart ${name}.80.restart\nfix move all nve\nthermo_modify format float %.17g\nrun 20 post no\n"
             "rerun ${name}.h5md post no dump x y z vx vy vz\n" WRITE("x y z vx vy vz", "${name}.last");
    MdrunError error;
    return mdrun_commands(instance, script, &error) == MDRUN_OK ? NULL : strdup(error.message);
}

static void finish_work(Mdrun *instance, const char *message) {
    if (message)
        fail_msg("%s", message);
    finish(instance);
}

static void two_threads_give_the_bits_of_each_alone(__attribute__((unused)) void **state) {
    static const char *const names[] = {"a", "b"}, *const heats[] = {"1.0", "1.5"};
    static const char *const files[] = {"a", "a.dump", "a.mean", "a.last", "b", "b.dump", "b.mean", "b.last"};
    Mdrun *instances[2];
    pthread_t threads[2];
    char *alone[COUNT(files)];
    for (int k = 0; k < 2; k++) {
        instances[k] = start(names[k], heats[k]);
        finish_work(instances[k], keep_busy(instances[k]));
    }
    for (int f = 0; f < COUNT(files); f++)
        alone[f] = content(files[f]);
    assert_string_not_equal(alone[1], alone[5]);

    for (int k = 0; k < 2; k++)
        instances[k] = start(names[k], heats[k]);
    for (int k = 0; k < 2; k++)
        assert_int_equal(pthread_create(&threads[k], NULL, keep_busy, instances[k]), 0);
    for (int k = 0; k < 2; k++) {
        void *message = NULL;
        pthread_join(threads[k], &message);
        finish_work(instances[k], message);
    }
    for (int f = 0; f < COUNT(files); f++) {
        char *together = content(files[f]);
        assert_string_equal(together, alone[f]);
        free(together);
        free(alone[f]);
    }
}

// The atom passes the top of the box, at 20.155, on step 6, and the rebuild of step 20 finds that.
static void it_goes_on_after_a_lost_atom(__attribute__((unused)) void **state) {
    static const char setup[] = SLAB "neigh_modify every 20 delay 0 check no\n"
                                     "velocity lone set 0 0 10 units box\n";
    Mdrun *hurt = start("hurt", "1.0"), *spared = start("spared", "1.0"), *fresh = start("fresh", "1.0");
    succeed(hurt, setup);
    fail_with(hurt, "run 100", "Step 20, atom 257: lost atom");
    succeed(hurt,
            "delete_atoms group lone\n" WRITE("x y z ix iy", "hurt.20") "write_restart hurt.restart\nrun 50\n" WRITE(
                "x y z vx vy vz", "hurt.70"));

    succeed(spared, setup);
    succeed(spared, "thermo_modify lost ignore\nrun 20\n" WRITE("x y z ix iy", "spared.20"));
    succeed(fresh, "read_restart hurt.restart\nfix move all nvt temp 1 1 0.5\nneigh_modify every 20 delay 0 check no\n"
                   "run 50\n" WRITE("x y z vx vy vz", "fresh.70"));
    finish(hurt);
    finish(spared);
    finish(fresh);
    assert_same_files("hurt.20", "spared.20");
    assert_same_files("hurt.70", "fresh.70");
}

// Only rank 0 opens files.
static void it_goes_on_after_a_file_has_failed(__attribute__((unused)) void **state) {
    Mdrun *hurt = start("hurt", "1.0"), *spared = start("spared", "1.0");
    succeed(hurt, SLAB "restart 30 nowhere/*.restart");
    fail_with(hurt, "run 100", "Cannot write nowhere/30.restart");
    succeed(hurt, "restart 0\nrun 100 upto\n" WRITE("x y z vx vy vz", "hurt.100"));
    succeed(spared,
            SLAB "restart 30 spared.*.restart\nrun 30\nrestart 0\nrun 70\n" WRITE("x y z vx vy vz", "spared.100"));
    finish(hurt);
    finish(spared);
    assert_same_files("hurt.100", "spared.100");
}

static void an_error_tells_its_place_and_quit_its_status(__attribute__((unused)) void **state) {
    Mdrun *instance = start("errors", "1.0");
    MdrunError error;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    assert_int_equal(mdrun_commands(instance, "units lj\ntimestep fast\nquit 1", &error), MDRUN_FAILED);
    assert_string_equal(error.place, "commands:2: timestep fast");
    assert_int_equal(error.is_reporter, rank == 0);
    succeed(instance, "quit 7\nnonsense");
    assert_int_equal(mdrun_exit_status(instance), 7);
    fail_with(instance, "nonsense", "nonsense");
    assert_int_equal(mdrun_main(instance, NULL, NULL), MDRUN_FAILED);
    finish(instance);

    assert_int_equal(mdrun_open(&instance, MPI_COMM_WORLD, 2, (char *[]){"test", "--nonsense"}, &error), MDRUN_FAILED);
    assert_null(instance);
    assert_string_equal(error.message, "The option --nonsense is not supported; see --help");
}

static void an_instance_needs_no_mpi(__attribute__((unused)) void **state) {
    char *words[] = {"test", "--device", "cpu", "-screen", "none", "-log", "none", "-var", "heat", "1"};
    Mdrun *instance = NULL;
    assert_int_equal(mdrun_open(&instance, MPI_COMM_WORLD, COUNT(words), words, NULL), MDRUN_FAILED);
    assert_int_equal(mdrun_open(&instance, MPI_COMM_NULL, COUNT(words), words, NULL), MDRUN_OK);
    succeed(instance, SLAB "run 20\nquit $(step)");
    assert_int_equal(mdrun_exit_status(instance), 20);
    finish(instance);
}

static int push_all(void *instance) {
    MdrunArray ids;
    double force[3 * 257] = {0};
    if (mdrun_get(instance, "id", &ids, NULL) != MDRUN_OK)
        return 1;
    for (int64_t k = 0; k < ids.rows; k++)
        force[3 * k] = ids.values[k];
    return (int)mdrun_set(instance, "f_push.force", &(MdrunArray){force, ids.rows, 3}, NULL);
}

static void a_callback_reaches_each_atom_and_a_tensor_outlives_the_instance(void **state) {
    struct Versioned {
        uint32_t version[2];
        void *owner;
        void (*deleter)(struct Versioned *self);
        uint64_t flags;
        int64_t *data;
    } *tensor = NULL;
    Mdrun *instance = start("none", "1");
    MdrunArray got;
    (void)state;
    assert_int_equal(mdrun_get(instance, "natoms", &got, NULL), MDRUN_FAILED); // before the first commands
    succeed(instance, SLAB "fix push all external pf/callback 1 1");
    assert_int_equal(mdrun_set_callback(instance, "push", push_all, instance, NULL), MDRUN_OK);
    succeed(instance, "run 3");
    assert_int_equal(mdrun_gather(instance, "f", (int64_t[]){257}, 1, &got, NULL), MDRUN_OK);
    assert_true(got.rows == 1 && got.columns == 3 && got.values[0] == 257 && got.values[1] == 0);

    assert_int_equal(mdrun_get(instance, "nlocal", &got, NULL), MDRUN_OK);
    int64_t owned = (int64_t)got.values[0], sum = 0;
    assert_int_equal(mdrun_lend(instance, "id", -1, true, (void **)&tensor, NULL), MDRUN_OK);
    finish(instance);
    for (int64_t k = 0; k < owned; k++)
        sum += tensor->data[k];
    tensor->deleter(tensor);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    assert_int_equal(sum, 257 * 258 / 2);
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int kind, __attribute__((unused)) struct FTW *place) {
    return remove(path);
}

int main(int argc, char **argv) {
    const struct CMUnitTest before_mpi[] = {cmocka_unit_test(an_instance_needs_no_mpi)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_threads_give_the_bits_of_each_alone),
        cmocka_unit_test(it_goes_on_after_a_lost_atom),
        cmocka_unit_test(it_goes_on_after_a_file_has_failed),
        cmocka_unit_test(a_callback_reaches_each_atom_and_a_tensor_outlives_the_instance),
        cmocka_unit_test(an_error_tells_its_place_and_quit_its_status),
    };
    char folder[] = "/tmp/mdrun-test-XXXXXX";
    int threads = 0, rank = 0, failures = cmocka_run_group_tests(before_mpi, NULL, NULL);
    if (!getenv("PMIX_RANK")) { // as src/main.c has it
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    }
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && !mkdtemp(folder))
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (chdir(folder) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    MPI_Finalize();
    return failures;
}
