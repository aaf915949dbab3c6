// Heats a crystal while a callback holds each atom on a spring, and prints the energies.
//
//   cc pull.c $(pkg-config --cflags --libs mdrun) -o pull && ./pull
#include <mdrun.h>

#include <stdio.h>
#include <stdlib.h>

static const char SCRIPT[] = "lattice fcc 0.8442\n"
                             "region box block 0 5 0 5 0 5\n"
                             "create_box 1 box\n"
                             "create_atoms 1 box\n"
                             "mass 1 1\n"
                             "velocity all create 1.44 87287 loop geom\n"
                             "pair_style lj/cut 2.5\n"
                             "pair_coeff * * 1 1\n"
                             "compute moved all displace/atom\n"
                             "fix springs all external pf/callback 1 1\n"
                             "fix move all nve\n";

static void check(MdrunStatus status, const MdrunError *error) {
    if (status == MDRUN_OK)
        return;
    fprintf(stderr, "%s\n%s\n", error->message, error->place);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static int pull(void *context) {
    const double stiffness = 10;
    Mdrun *md = context;
    MdrunArray moved; // a row for each atom of this rank: dx, dy, dz and the distance
    if (mdrun_evaluate(md, "c_moved", MDRUN_PER_ATOM, &moved, NULL) != MDRUN_OK)
        return 1;
    double energy = 0, *force = calloc((size_t)moved.rows + 1, sizeof(double[3]));
    for (int64_t i = 0; force && i < moved.rows; i++)
        for (int d = 0; d < 3; d++) {
            double shift = moved.values[i * moved.columns + d];
            force[3 * i + d] = -stiffness * shift;
            energy += 0.5 * stiffness * shift * shift;
        }
    MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    bool failed = mdrun_set(md, "f_springs.force", &(MdrunArray){force, moved.rows, 3}, NULL) != MDRUN_OK ||
                  mdrun_set(md, "f_springs.energy", &(MdrunArray){&energy, 1, 1}, NULL) != MDRUN_OK;
    free(force);
    return failed;
}

static double evaluate(Mdrun *md, const char *formula) {
    MdrunArray result;
    MdrunError error;
    check(mdrun_evaluate(md, formula, MDRUN_SCALAR, &result, &error), &error);
    return result.values[0];
}

int main(int argc, char **argv) {
    char *options[] = {"pull", "-screen", "none", "-log", "pull.log"};
    Mdrun *md = NULL;
    MdrunError error;
    int rank = 0, threads = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    check(mdrun_open(&md, MPI_COMM_WORLD, 5, options, &error), &error);
    check(mdrun_commands(md, SCRIPT, &error), &error);
    check(mdrun_set_callback(md, "springs", pull, md, &error), &error);
    for (int k = 0; k < 5; k++) {
        check(mdrun_commands(md, "run 20", &error), &error);
        double step = evaluate(md, "step"), springs = evaluate(md, "f_springs/atoms"), total = evaluate(md, "etotal");
        if (rank == 0)
            printf("step %3.0f  springs %.4f  total %.4f\n", step, springs, total);
    }
    check(mdrun_close(md, &error), &error);
    MPI_Finalize();
    return 0;
}
