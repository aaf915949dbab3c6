// Prints the table in the shape that parsers of LAMMPS logs expect.
#include "io/thermo.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "domain/domain.h"

#include <inttypes.h>
#include <string.h>

enum { MULTI_COLUMNS = 3 };

const char *md_thermo_title(const MdThermo *thermo, int column) {
    const MdValue *value = &thermo->values[column];
    if (thermo->columns[column].title)
        return thermo->columns[column].title;
    return value->kind == MD_VALUE_KEYWORD ? value->keyword->title : value->text;
}

static const char *format_of(const MdThermo *thermo, int column) {
    static const char *const defaults[][2] = {
        [MD_THERMO_ONE] = {"% -14.8g", "%10" PRId64 " "},
        [MD_THERMO_MULTI] = {"%14.4f", "%14" PRId64},
        [MD_THERMO_YAML] = {"%.15g", "%" PRId64},
    };
    const MdThermoColumn *own = &thermo->columns[column];
    bool integer = md_thermo_is_integer(thermo, column);
    if (own->format || thermo->format[integer])
        return own->format ? own->format : thermo->format[integer];
    return own->line_format ? own->line_format : defaults[thermo->layout][integer];
}

static MdStatus print_memory(const MdSim *sim) {
    double megabytes = (double)sim->backend->bytes_held / (1 << 20), extremes[2] = {-megabytes, megabytes};
    MD_TRY(md_comm_reduce(sim->comm, &megabytes, 1, MD_COMM_SUM));
    MD_TRY(md_comm_reduce(sim->comm, extremes, 2, MD_COMM_MAX));
    md_log(sim->log, "Per MPI rank memory allocation (min/avg/max) = %.4g | %.4g | %.4g Mbytes\n", -extremes[0],
           megabytes / md_comm_size(sim->comm), extremes[1]);
    return MD_OK;
}

static void print_centred_titles(const MdSim *sim, const MdThermo *thermo) {
    for (int k = 0; k < thermo->shown; k++) {
        const char *title = md_thermo_title(thermo, k);
        int spare = md_max(0, (md_thermo_is_integer(thermo, k) ? 11 : 14) - (int)strlen(title));
        md_log(sim->log, "%*s%s%*s", spare / 2 + (k > 0), "", title, spare - spare / 2, "");
    }
    md_log(sim->log, "\n");
}

static void print_yaml_titles(const MdSim *sim, const MdThermo *thermo) {
    md_log(sim->log, "---\nkeywords: [");
    for (int k = 0; k < thermo->shown; k++) {
        md_log(sim->log, "'");
        for (const char *c = md_thermo_title(thermo, k); *c; c++)
            md_log(sim->log, *c == '\'' ? "%c'" : "%c", *c);
        md_log(sim->log, "', ");
    }
    md_log(sim->log, "]\ndata:\n");
}

static void print_number(const MdSim *sim, const MdThermo *thermo, int column) {
    if (md_thermo_is_integer(thermo, column))
        md_log(sim->log, format_of(thermo, column), (int64_t)thermo->numbers[column]);
    else
        md_log(sim->log, format_of(thermo, column), thermo->numbers[column]);
}

static void print_line(const MdSim *sim, const MdThermo *thermo) {
    if (thermo->layout == MD_THERMO_MULTI)
        md_log(sim->log, "------------ Step %14" PRId64 " ----- CPU = %12.7g (sec) -------------\n", sim->step,
               sim->step == sim->run.first ? 0 : md_clock() - sim->run.began);
    if (thermo->layout == MD_THERMO_YAML)
        md_log(sim->log, "  - [");
    for (int k = 0; k < thermo->shown; k++) {
        if (thermo->layout == MD_THERMO_MULTI)
            md_log(sim->log, "%s%-8s = ", k && k % MULTI_COLUMNS == 0 ? "\n" : "", md_thermo_title(thermo, k));
        print_number(sim, thermo, k);
        md_log(sim->log, "%s", thermo->layout == MD_THERMO_YAML ? ", " : k + 1 < thermo->shown ? " " : "");
    }
    md_log(sim->log, "%s\n", thermo->layout == MD_THERMO_YAML ? "]" : "");
}

MdStatus md_thermo_measure(MdSim *sim) {
    MdThermo *thermo = sim->thermo;
    if (thermo->measured == md_plan_epoch(sim))
        return MD_OK;
    if (sim->lost != MD_LOST_ERROR)
        MD_TRY(md_plan_sync(sim)); // the number of atoms is known only once the rebuilds have run
    MD_TRY(md_values_get(sim, thermo->values, thermo->shown, thermo->numbers));
    MD_TRY(md_plan_sync(sim)); // even if the host knows every column, a line stands for steps that were done
    for (int k = 0; k < thermo->shown; k++) {
        MdValueInfo info = {0};
        if (thermo->values[k].kind == MD_VALUE_VARIABLE)
            continue;
        MD_TRY(md_value_check(sim, &thermo->values[k], MD_SCALAR, &info));
        if (info.extensive)
            thermo->numbers[k] /= md_keywords_norm(sim);
        if (!isfinite(thermo->numbers[k]))
            return md_fail("Step %" PRId64 ": %s is not finite. Atoms may overlap, or the timestep may be too long",
                           sim->step, md_thermo_title(thermo, k));
    }
    thermo->measured = md_plan_epoch(sim);
    return MD_OK;
}

MdStatus md_thermo_check(const MdSim *sim) {
    for (int k = 0; k < sim->thermo->count; k++)
        MD_TRY(md_value_check(sim, &sim->thermo->values[k], MD_SCALAR, NULL));
    return MD_OK;
}

static MdStatus begin(MdSim *sim, MdOutput *output) {
    MdThermo *thermo = sim->thermo;
    bool shows_volume = sim->box_changes || md_sim_shrinks(sim) || sim->domain->balancer; // as in LAMMPS
    thermo->shown = thermo->count + (!thermo->custom && shows_volume);
    MD_TRY(md_thermo_check(sim));
    output->due = sim->step;
    thermo->has_row = thermo->row_holds = false;
    if (!sim->run.continues)
        MD_TRY(print_memory(sim));
    if (thermo->layout == MD_THERMO_ONE)
        print_centred_titles(sim, thermo);
    if (thermo->layout == MD_THERMO_YAML)
        print_yaml_titles(sim, thermo);
    return MD_OK;
}

static MdStatus schedule(MdSim *sim, MdOutput *output) {
    return md_interval_next(sim, &sim->thermo->interval, &output->due);
}

static MdStatus write_line(MdSim *sim, MdOutput *output) {
    MD_TRY(md_thermo_measure(sim));
    print_line(sim, sim->thermo);
    sim->thermo->has_row = sim->thermo->row_holds = true;
    sim->thermo->row_step = sim->step;
    MD_TRY(md_log_flush(sim->log));
    return sim->step == sim->run.last ? MD_OK : schedule(sim, output);
}

static MdStatus end(MdSim *sim, MD_UNUSED MdOutput *output) {
    if (sim->thermo->layout == MD_THERMO_YAML)
        md_log(sim->log, "...\n");
    return MD_OK;
}

void md_thermo_free_columns(MdThermo *thermo) {
    for (int k = 0; thermo->columns && k <= thermo->count; k++) {
        free(thermo->columns[k].title);
        free(thermo->columns[k].format);
        free(thermo->columns[k].line_format);
    }
    free(thermo->columns);
    free(thermo->values);
    free(thermo->numbers);
    free(thermo->format[false]);
    free(thermo->format[true]);
    *thermo = (MdThermo){thermo->output, thermo->interval};
}

static void destroy(MdSim *sim, MD_UNUSED MdOutput *output) {
    md_thermo_free_columns(sim->thermo);
    free(sim->thermo);
}

MdStatus md_thermo_new(MdSim *sim) {
    MD_TRY(MD_NEW(sim->thermo, 1));
    sim->thermo->output = (MdOutput){
        .at_end = true, .begin = begin, .write = write_line, .schedule = schedule, .end = end, .destroy = destroy};
    md_output_add(sim, &sim->thermo->output);
    return md_thermo_style(sim, &(MdArgs){"thermo_style", (char *[]){"one"}, 1});
}
