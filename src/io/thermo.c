#include "io/thermo.h"

#include "base/log.h"
#include "base/memory.h"
#include "expr/value.h"
#include "io/output.h"

#include <inttypes.h>
#include <string.h>

typedef struct MdThermo {
    MdOutput output;
    int64_t every;
    const MdKeyword **columns;
    int count, digits;
} MdThermo;

static MdStatus begin(MdSim *sim, MdOutput *output) {
    MdThermo *thermo = sim->thermo;
    output->due = sim->step;
    double megabytes = (double)sim->backend->bytes_held / (1 << 20);
    md_log("Per MPI rank memory allocation (min/avg/max) = %.4g | %.4g | %.4g Mbytes\n", megabytes, megabytes,
           megabytes);
    for (int k = 0; k < thermo->count; k++)
        md_log("%*s ", thermo->columns[k]->integer ? 10 : 14, thermo->columns[k]->title);
    md_log("\n");
    return MD_OK;
}

static MdStatus write_line(MdSim *sim, MdOutput *output) {
    MdThermo *thermo = sim->thermo;
    output->due = md_next_multiple(sim->step, thermo->every);
    for (int k = 0; k < thermo->count; k++) {
        const MdKeyword *keyword = thermo->columns[k];
        double value = 0;
        MD_TRY(md_value_get(sim, &(MdValue){MD_VALUE_KEYWORD, .keyword = keyword}, &value));
        if (keyword->integer)
            md_log("%10" PRId64 " ", (int64_t)value);
        else
            md_log("%14.*g ", thermo->digits, value);
    }
    md_log("\n");
    return MD_OK;
}

static void destroy(MdSim *sim, MD_UNUSED MdOutput *output) {
    free(sim->thermo->columns);
    free(sim->thermo);
}

static MdStatus set_columns(MdThermo *thermo, MdArgs *args) {
    thermo->digits = 8;
    MD_TRY(MD_RESIZE(thermo->columns, args->count));
    for (thermo->count = 0; md_args_more(args); args->next++)
        if (!(thermo->columns[thermo->count++] = md_keyword_find(md_args_peek(args))))
            return md_args_unknown(args);
    return MD_OK;
}

MdStatus md_thermo_new(MdSim *sim) {
    char *names[] = {"step", "temp", "epair", "emol", "etotal", "press"};
    MD_TRY(MD_NEW(sim->thermo, 1));
    sim->thermo->output = (MdOutput){.at_end = true, .begin = begin, .write = write_line, .destroy = destroy};
    md_output_add(sim, &sim->thermo->output);
    return set_columns(sim->thermo, &(MdArgs){"thermo_style", names, MD_COUNT(names)});
}

MdStatus md_thermo_every(MdSim *sim, MdArgs *args) {
    return md_args_long(args, "the interval", 0, INT32_MAX, &sim->thermo->every);
}

MdStatus md_thermo_style(MdSim *sim, MdArgs *args) {
    return md_args_take(args, "custom") ? set_columns(sim->thermo, args) : md_args_unknown(args);
}

MdStatus md_thermo_modify(MdSim *sim, MdArgs *args) {
    if (!md_args_take(args, "format") || !md_args_take(args, "float") || !md_args_take(args, "%.12g"))
        return md_args_unknown(args);
    sim->thermo->digits = 12;
    return MD_OK;
}
