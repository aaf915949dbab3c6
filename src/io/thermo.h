// The thermo table. thermo.c prints it; thermo_settings.c has the commands.
#ifndef MD_IO_THERMO_H
#define MD_IO_THERMO_H

#include "io/interval.h"
#include "io/output.h"

typedef enum { MD_THERMO_ONE, MD_THERMO_MULTI, MD_THERMO_YAML } MdThermoLayout;

// Each is NULL unless thermo_modify has set it.
typedef struct {
    char *title;
    char *format, *line_format; // for this column alone, and its word of `format line`
} MdThermoColumn;

typedef struct MdThermo {
    MdOutput output;
    MdInterval interval;
    MdThermoLayout layout;
    bool custom;
    int count; // of the style. One more column follows them: the volume, which fixed styles show if it changes
    int shown;
    MdValue *values;
    MdThermoColumn *columns;
    double *numbers;
    uint64_t measured; // their epoch
    bool has_row;      // they have been printed
    int64_t row_step;  // on this step
    bool row_holds;    // and nothing has changed them since
    char *format[2];   // for real numbers and for integers
    unsigned dropped;  // settings of thermo_modify that a new style has undone since the last run
} MdThermo;

MdStatus md_thermo_new(MdSim *sim);
// Fails unless all that the columns name exists.
MdStatus md_thermo_check(const MdSim *sim);
// Collective, during a run. Brings `numbers` up to date.
MdStatus md_thermo_measure(MdSim *sim);
const char *md_thermo_title(const MdThermo *thermo, int column);
void md_thermo_free_columns(MdThermo *thermo);

static inline bool md_thermo_is_integer(const MdThermo *thermo, int column) {
    return thermo->values[column].kind == MD_VALUE_KEYWORD && thermo->values[column].keyword->integer;
}

MdStatus md_thermo_style(MdSim *sim, MdArgs *args);
// Before a run: the keyword of a setting that affects results, which a new style has undone and nothing has set again.
// NULL if there is none.
const char *md_thermo_take_dropped(MdSim *sim);
// Takes one keyword with its values. `temp` and `press` change computes, so the command handles them.
MdStatus md_thermo_modify(MdSim *sim, MdArgs *args);

#endif
