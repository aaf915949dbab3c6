// The command line.
#ifndef MD_INPUT_OPTIONS_H
#define MD_INPUT_OPTIONS_H

#include "base/args.h"
#include "base/log.h"
#include "domain/transport.h"
#include "run/devices.h"
#include "system/sim.h"

typedef enum { MD_ACTION_RUN, MD_ACTION_CHECK, MD_ACTION_DEVICES, MD_ACTION_HELP, MD_ACTION_VERSION } MdAction;

typedef struct {
    MdArgs line; // a copy of the words, into which the strings below point
    MdAction action;
    const char *script; // NULL for standard input
    const char *log, *screen, *report;
    const char *checkpoint;           // NULL for the default name
    int partitions, *partition_sizes; // 0 without -partition; the ranks of each
    const char *partition_log, *partition_screen;
    bool allows_shell, keeps_skin;
    MdDeviceChoice device;
    MdPrecision precision;
    MdTransport transport;
    MdLogTarget echo;
    MdArgs *variables; // the words of each -var
    int variable_count;
} MdOptions;

extern const char md_options_help[];

// md_options_free is due even after a failure.
MdStatus md_options_parse(int argc, char *const argv[], MdOptions *options);
void md_options_free(MdOptions *options);
// Defines the variables of -var.
MdStatus md_options_preset(const MdOptions *options, MdSim *sim);

#endif
