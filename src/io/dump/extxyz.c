#include "io/dump/extxyz.h"

#include "base/format.h"
#include "base/memory.h"
#include "base/names.h"
#include "io/thermo.h"

#include <inttypes.h>
#include <string.h>

// As in LAMMPS, a frame has those of these that some keyword of the thermo line needs.
static const struct {
    const char *key, *keywords;
    int count;
    const char *values[9];
} quantities[] = {
    {"Potential_energy",
     "pe e@(total|nthalpy|conserve|couple|vdwl|coul|pair|long|tail|bond|angle|dihed|imp|mol)",
     1,
     {"c_thermo_pe"}},
    {"Temperature", "temp ke etotal enthalpy econserve", 1, {"temp"}},
    {"Stress", "p[xyz][xyz]", 9, {"pxx", "pxy", "pxz", "pxy", "pyy", "pyz", "pxz", "pyz", "pzz"}},
};

static bool thermo_shows(const MdThermo *thermo, const char *keywords) {
    for (int k = 0; k < thermo->count; k++)
        if (thermo->values[k].kind == MD_VALUE_KEYWORD && md_name_matches(keywords, thermo->values[k].text))
            return true;
    return false;
}

MdStatus md_extxyz_choose_scalars(const MdSim *sim, MdDump *dump) {
    bool known = sim->run.active || md_plan_has_cells(sim); // write_dump has none unless it follows a run
    dump->scalar_count = 0;
    for (int q = 0; q < MD_COUNT(quantities) && known; q++)
        for (int k = 0; k < quantities[q].count && thermo_shows(sim->thermo, quantities[q].keywords); k++) {
            MD_TRY(MD_RESIZE(dump->scalars, dump->scalar_count + 1));
            MD_TRY(md_value_parse(quantities[q].values[k], MD_VALUE_COMPUTE | MD_VALUE_KEYWORD, "dump extxyz",
                                  &dump->scalars[dump->scalar_count++]));
        }
    return MD_OK;
}

static void print_scalars(MdSink *sink, const MdDump *dump, const MdDumpFrame *frame) {
    char text[MD_EXACT_TEXT];
    for (int q = 0, next = 0; q < MD_COUNT(quantities) && next < dump->scalar_count; q++) {
        const char *quote = quantities[q].count > 1 ? "\"" : "";
        if (strcmp(dump->scalars[next].text, quantities[q].values[0]) != 0)
            continue;
        md_sink_print(sink, " %s=%s", quantities[q].key, quote);
        for (int k = 0; k < quantities[q].count; k++)
            md_sink_print(sink, "%s%s", k ? " " : "", md_format_exact(text, frame->observed[next++]));
        md_sink_print(sink, "%s", quote);
    }
}

void md_extxyz_print_header(MdSink *sink, const MdDump *dump, const MdDumpFrame *frame, bool shows_time) {
    static const char *const properties[][2] = {{"vx", "vel:R:3"}, {"fx", "forces:R:3"}, {"mass", "mass:R:1"}};
    const MdBox *box = &frame->box;
    md_sink_print(sink, "%" PRId64 "\nTimestep=%" PRId64, frame->atoms, frame->step);
    if (shows_time)
        md_sink_print(sink, " Time=%.6f", frame->time);
    md_sink_print(sink, " pbc=\"%c %c %c\"", "FT"[!!box->periodic[0]], "FT"[!!box->periodic[1]],
                  "FT"[!!box->periodic[2]]);
    md_sink_print(sink, " Lattice=\"%g 0 0 %g %g 0 %g %g %g\"", md_box_length(box, 0), box->tilt[MD_XY],
                  md_box_length(box, 1), box->tilt[MD_XZ], box->tilt[MD_YZ], md_box_length(box, 2));
    print_scalars(sink, dump, frame);
    md_sink_print(sink, " Properties=species:S:1:pos:R:3");
    for (int c = 0; c < dump->column_count; c++)
        for (int k = 0; k < MD_COUNT(properties); k++)
            if (strcmp(dump->columns[c].text, properties[k][0]) == 0)
                md_sink_print(sink, ":%s", properties[k][1]);
    md_sink_print(sink, "\n");
}
