// The JSON file of --report (docs/diagnostics.md). Rank 0 writes it as the job goes; on other ranks, and without
// md_report_open, the report is NULL and these calls do nothing.
#ifndef MD_RUN_REPORT_H
#define MD_RUN_REPORT_H

#include "run/census.h"
#include "run/stats.h"

typedef struct MdReport MdReport;

// Before the devices are opened. `script` is NULL for standard input.
MdStatus md_report_open(const MdComm *comm, const char *path, const char *script, MdReport **opened);
void md_report_devices(MdReport *report, const MdCensus *census);
MdStatus md_report_run(const MdSim *sim, const MdRunStats *stats);
// Leaves NULL. `error` is the message of the failure that has ended the job, or NULL.
MdStatus md_report_close(MdReport **opened, const char *error);

static inline const char *md_precision_name(MdPrecision precision) {
    return precision == MD_MIXED ? "mixed" : "double";
}

#endif
