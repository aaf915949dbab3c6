#include "fix/nose_hoover.h"

#include "kernel/op/nose_hoover.h"

#include <limits.h>

enum { MOST_LOOPS = 1000 };

typedef struct {
    unsigned on, off; // tilts that scalexy, scalexz and scaleyz have named
    double ptemp;
} Requests;

static MdStatus take_temperature(MdArgs *args, MdNoseHooverSettings *settings) {
    MD_TRY(md_args_positive(args, "Tstart", &settings->start));
    MD_TRY(md_args_positive(args, "Tstop", &settings->stop));
    return md_args_positive(args, "Tdamp", &settings->atoms.period);
}

static MdStatus take_tilt_scaling(MdArgs *args, int tilt, Requests *requests) {
    bool scaled = false;
    unsigned bit = 1U << (3 + tilt);
    MD_TRY(md_args_bool(args, "the scaling of a tilt", &scaled));
    requests->on = scaled ? requests->on | bit : requests->on & ~bit;
    requests->off = scaled ? requests->off & ~bit : requests->off | bit;
    return MD_OK;
}

static MdStatus take_keyword(const MdSim *sim, MdArgs *args, MdNoseHooverSettings *settings, Requests *requests) {
    static const char *const scalings[] = {[MD_XY] = "scalexy", [MD_XZ] = "scalexz", [MD_YZ] = "scaleyz"};
    if (md_args_take(args, "temp"))
        return take_temperature(args, settings);
    if (md_args_take(args, "drag"))
        return md_args_nonnegative(args, "drag", &settings->drag);
    if (md_args_take(args, "ptemp"))
        return md_args_positive(args, "ptemp", &requests->ptemp);
    if (md_args_take(args, "dilate"))
        return md_group_arg(&sim->groups, args, &settings->dilated);
    if (md_args_take(args, "tchain")) {
        settings->short_by_default = false;
        return md_args_int(args, "tchain", 1, MD_MAX_LINKS, &settings->atoms.links);
    }
    if (md_args_take(args, "pchain"))
        return md_args_int(args, "pchain", 0, MD_MAX_LINKS, &settings->box.links);
    if (md_args_take(args, "tloop"))
        return md_args_int(args, "tloop", 1, settings->sllod ? 1 : MOST_LOOPS, &settings->atoms.loops);
    if (md_args_take(args, "ploop"))
        return md_args_int(args, "ploop", 1, MOST_LOOPS, &settings->box.loops);
    if (md_args_take(args, "nreset"))
        return md_args_int(args, "nreset", 0, INT_MAX, &settings->reset_every);
    if (md_args_take(args, "mtk"))
        return md_args_bool(args, "mtk", &settings->mtk);
    if (md_args_take(args, "flip"))
        return md_args_bool(args, "flip", &settings->flips);
    if (md_args_take(args, "fixedpoint"))
        return md_args_reals(args, "the fixed point", 3, settings->fixed_point);
    if (settings->sllod && md_args_take(args, "psllod"))
        return md_args_bool(args, "psllod", &settings->whole_velocity);
    for (int tilt = 0; tilt < 3; tilt++)
        if (md_args_take(args, scalings[tilt]))
            return take_tilt_scaling(args, tilt, requests);
    return md_pressure_control_arg(sim, args, &settings->control);
}

// Unless told otherwise, a tilt that is there and has no pressure of its own stretches with its edge.
static MdStatus choose_scaled_tilts(const MdSim *sim, const char *command, const Requests *requests,
                                    MdNoseHooverSettings *settings) {
    for (int k = 3; k < MD_BOX_PARTS; k++) {
        int edge = md_part_edge(k);
        bool possible = sim->box.periodic[edge] && edge < sim->box.dimension && !(settings->control.parts >> k & 1);
        bool usual = sim->box.tilt[k - 3] != 0 && !(requests->off >> k & 1), asked = requests->on >> k & 1;
        if (asked && !possible)
            return md_fail("%s: scale%s needs a periodic %c axis, and no pressure on that tilt", command,
                           md_box_part_names[k], "xyz"[edge]);
        if (possible && (asked || usual) && settings->control.parts >> edge & 1)
            settings->scaled_tilts |= 1U << k;
    }
    return MD_OK;
}

MdStatus md_nose_hoover_args(const MdSim *sim, MdArgs *args, MdNoseHooverSettings *settings) {
    Requests requests = {0};
    const MdPressureControl *control = &settings->control;
    settings->atoms = (MdChainSettings){settings->sllod ? 1 : 3, 1};
    settings->short_by_default = settings->sllod;
    settings->box = (MdChainSettings){3, 1, INFINITY};
    settings->dilated = MD_GROUP_ALL;
    settings->mtk = settings->flips = true;
    for (int d = 0; d < 3; d++)
        settings->fixed_point[d] = 0.5 * (sim->box.lo[d] + sim->box.hi[d]);
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, args, settings, &requests));

    if (settings->thermostat != (settings->start > 0))
        return md_fail("%s: the keyword temp is %s", args->command, settings->thermostat ? "needed" : "not allowed");
    if (settings->barostat != (control->parts != 0))
        return md_fail("%s: a pressure, such as with iso, is %s", args->command,
                       settings->barostat ? "needed" : "not allowed");
    MD_TRY(md_pressure_control_check(sim, control, args->command));
    if (!settings->thermostat) {
        settings->atoms.links = 0;
        settings->start = settings->stop = requests.ptemp;
    }
    if (!settings->barostat)
        settings->box.links = 0;
    for (int k = 0; k < MD_BOX_PARTS; k++)
        if (control->parts >> k & 1)
            settings->box.period = fmin(settings->box.period, control->period[k]);
    return choose_scaled_tilts(sim, args->command, &requests, settings);
}
