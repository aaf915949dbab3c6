// libmdrun: simulations that run LAMMPS input scripts, any number of them in one process.
//
// The library never starts or ends MPI, installs no signal handler and never exits. Instances share no simulation
// state. One thread at a time may use an instance, and it need not always be the same. Unless it says otherwise a call
// is collective: every rank of the instance makes it, with the same arguments. docs/library.md lists all names.
//
// What remains shared by the whole process:
//   - The working directory and the environment, which `shell cd` and `shell putenv` change for everyone.
//   - Standard input, output and error. Give each instance its own -log and -screen.
//   - The CPU time in the summary of a run, which is that of all threads.
//   - HDF5. Instances take turns in it, and switch off its printing of errors. Unless it was built to be thread-safe,
//     other code must stay out of it while a call of this library is in progress.
//   - MPI. Instances of several ranks that work at the same time need MPI_THREAD_MULTIPLE. At that level the
//     GPUs of a node share their sums through MPI, which is slower than through peer memory.
//   - CUDA. A call leaves the instance's GPU as the current device of its thread. A kernel that crashes breaks all
//     instances on that GPU.
// The caller's locale has no effect.
#ifndef MDRUN_H
#define MDRUN_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct Mdrun Mdrun;

typedef enum {
    MDRUN_OK,
    MDRUN_FAILED,  // all ranks have the same error, and the instance can go on
    MDRUN_BROKEN,  // likewise, but it has no sound state left: every later call says so. Close it
    MDRUN_STRANDED // another rank has not answered within 3 seconds of the error. Close the instance, and abort MPI
} MdrunStatus;

// A call that fails fills this in, unless it is given NULL.
typedef struct {
    char message[1024]; // one line
    char place[1024];   // "file:line: text" of the command to blame, or empty
    bool is_reporter;   // true on the one rank that should show it
} MdrunError;

// Optional, before MPI_Init. It keeps HDF5 from shutting down with the process or with MPI, which crashes if a file
// could not be closed. HDF5 then closes none of the caller's files at exit either.
void mdrun_keep_hdf5_open(void);

// Makes an instance on the ranks of `comm`, with the options of the mdrun program; argv[0] is skipped. It opens no file
// and no device yet. With MPI_COMM_NULL there is one rank, and MPI need not be running. A failure leaves NULL.
MdrunStatus mdrun_open(Mdrun **instance, MPI_Comm comm, int argc, char *const argv[], MdrunError *error);
// For other languages: the same with a Fortran handle. NULL is MPI_COMM_WORLD if MPI is running, and else one rank.
MdrunStatus mdrun_open_fortran(Mdrun **instance, const MPI_Fint *comm, int argc, char *const argv[], MdrunError *error);

// Runs the lines of a script. The first call opens the log and the device. An error skips the remaining lines, and so
// do `quit` and mdrun_interrupt.
MdrunStatus mdrun_commands(Mdrun *instance, const char *text, MdrunError *error);
MdrunStatus mdrun_file(Mdrun *instance, const char *path, MdrunError *error);

// Instead of mdrun_commands: does all that the mdrun program does with the options, and closes the files. Before it
// starts on a script it calls `ready`, unless that is NULL. Afterwards the instance can only be closed.
MdrunStatus mdrun_main(Mdrun *instance, void (*ready)(Mdrun *instance), MdrunError *error);

// Asks for a checkpoint and the end of the script, as SIGUSR1, SIGTERM or SIGINT does of the program. One rank is
// enough, and any thread or signal handler may call it. It returns whether the system has taken a step.
bool mdrun_interrupt(Mdrun *instance, int signal);
// In place of a signal. The first ends the run and skips later ones, as `timer timeout` does. The second ends the call
// that is in progress, without a checkpoint.
enum { MDRUN_TIME_OUT = 1000, MDRUN_STOP };
// For a caller that cannot interrupt from a signal handler: commands call `poll` about 20 times a second. It may call
// only mdrun_interrupt. Not collective.
void mdrun_set_poll(Mdrun *instance, void (*poll)(void *context), void *context);
// What the program would exit with after the last call, if that has not failed: 0 but for `quit` or an interruption.
// Not collective.
int mdrun_exit_status(const Mdrun *instance);

// ---- Data, after the first mdrun_commands

// Numbers row by row, or a text. What the library fills in belongs to the instance, and lasts until the next call.
typedef struct {
    const double *values;
    int64_t rows;
    int columns;
    bool is_integer;
    const char *text;
} MdrunArray;

// Not collective. A setting such as "natoms" or "boxlo", a variable without a formula such as "v_name", or a per-atom
// array such as "x", which has this rank's atoms in the order of their IDs.
MdrunStatus mdrun_get(Mdrun *instance, const char *name, MdrunArray *array, MdrunError *error);
// Not collective. A per-atom array likewise, "mass", a string or internal variable, or a part of a fix external.
MdrunStatus mdrun_set(Mdrun *instance, const char *name, const MdrunArray *array, MdrunError *error);

typedef enum { MDRUN_SCALAR, MDRUN_VECTOR, MDRUN_ARRAY, MDRUN_PER_ATOM, MDRUN_LOCAL, MDRUN_TEXT } MdrunShape;

// "c_ID", "f_ID" or "v_name". A scalar may be any formula, such as "pe", and in a text $ is substituted.
MdrunStatus mdrun_evaluate(Mdrun *instance, const char *name, MdrunShape shape, MdrunArray *array, MdrunError *error);

// The per-atom values of `count` IDs, on every rank. Without `ids` they are those of all atoms, whose IDs must have no
// gaps unless `count` is MDRUN_BY_RANK.
enum { MDRUN_BY_RANK = -1 };
MdrunStatus mdrun_gather(Mdrun *instance, const char *name, const int64_t *ids, int64_t count, MdrunArray *array,
                         MdrunError *error);
MdrunStatus mdrun_scatter(Mdrun *instance, const char *name, const int64_t *ids, const MdrunArray *array,
                          MdrunError *error);

// A row has the ID or 0, the type, the position, the velocity, and perhaps three image flags. Atoms beyond a face that
// is not periodic are left out, unless it shrink-wraps and `keeps_outside` is set.
MdrunStatus mdrun_create_atoms(Mdrun *instance, const MdrunArray *atoms, bool keeps_outside, MdrunError *error);

// Not collective. The callback of a `fix external`. It may get, set, evaluate, gather, scatter, lend and take, and
// gives its forces to "f_ID.force". Unless it returns 0 the run fails.
MdrunStatus mdrun_set_callback(Mdrun *instance, const char *fix, int (*callback)(void *context), void *context,
                               MdrunError *error);

// ---- Per-atom arrays on the device, by DLPack. Their rows are in the device's order, which every run changes.

// Not collective. Gives one column, or with -1 all, as a DLManagedTensorVersioned or else a DLManagedTensor. It shows
// the atoms until the next command or the end of the callback. Its memory lasts until its deleter is called.
MdrunStatus mdrun_lend(Mdrun *instance, const char *name, int column, bool versioned, void **tensor, MdrunError *error);
// Fills an array from this rank's DLTensor. Within a callback, the tensor must last until the next one or the run's
// end.
MdrunStatus mdrun_take(Mdrun *instance, const char *name, const void *tensor, MdrunError *error);

// Closes the files, and frees the instance even if that fails. It accepts NULL. Call it before MPI_Finalize.
MdrunStatus mdrun_close(Mdrun *instance, MdrunError *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
