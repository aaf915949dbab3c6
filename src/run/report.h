// The JSON file of --report (docs/diagnostics.md). Rank 0 writes it as the job goes; on other ranks, and without
// md_report_open, these calls do nothing.
#ifndef MD_RUN_REPORT_H
#define MD_RUN_REPORT_H

#include "run/census.h"
#include "run/stats.h"

// Before the devices are opened. `script` is NULL for standard input.
MdStatus md_report_open(const char *path, const char *script);
void md_report_devices(const MdCensus *census);
MdStatus md_report_run(const MdSim *sim, const MdRunStats *stats);
// Also due after a failure, whose message it records.
MdStatus md_report_close(MdStatus outcome);

static inline const char *md_precision_name(MdPrecision precision) {
    return precision == MD_MIXED ? "mixed" : "double";
}

#endif
