// An instance of the library: everything that a simulation needs beside its own state.
#ifndef MD_LIBRARY_INSTANCE_H
#define MD_LIBRARY_INSTANCE_H

#include "comm/open.h"
#include "input/options.h"
#include "input/script.h"
#include "io/writer.h"
#include "mdrun.h"

// What the last call has given to the caller, and the memory for it.
typedef struct {
    MdrunArray array;
    double *values;
    int64_t room;
    char *text;
} MdAnswer;

// This rank's atoms by rising ID.
typedef struct {
    int count, *index;
    int64_t *id;
    uint64_t epoch; // of the plan, in which it holds; 0 for none
} MdAtomOrder;

struct Mdrun {
    MdComm comm;
    MdLog log;
    MdWriter writer;
    MdStopFlag stop;
    MdJob job;
    MdOptions options;
    MdBackend *backend;
    MdSim sim;
    MdScript script;
    double began; // md_clock() when the log was opened

    enum { MD_NEW_INSTANCE, MD_TAKES_COMMANDS, MD_FINISHED } phase;
    MdrunStatus damage; // MDRUN_OK, or what every later call returns
    MdrunError cause;   // of the damage

    enum { MD_IDLE, MD_BUSY, MD_IN_CALLBACK } activity;
    MdError callback_error; // of a collective call within the callback that is running
    MdAnswer answer;
    MdAtomOrder order;
    MdBuffer staging; // for a field on its way to the host
    bool has_lent;    // the caller may have touched device arrays since the last call
};

// All are collective. After a failure the caller must see to the agreement (comm/comm.h).

// Opens the log and the device, if they are not open yet, and runs the text or else the file.
MdStatus md_instance_run_text(Mdrun *instance, const char *text, const char *path);
// Carries out the options, from the opening of the script to the closing of the log.
MdStatus md_instance_run_program(Mdrun *instance, void (*ready)(Mdrun *instance));
// Runs the script on each of the partitions that the options ask for. The log must be open.
MdStatus md_partitions_run(Mdrun *parent, void (*ready)(Mdrun *instance));
// Closes every file, and reports any write that was lost.
MdStatus md_instance_finish(Mdrun *instance);

#endif
