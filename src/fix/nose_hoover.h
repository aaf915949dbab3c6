// fix nvt, npt, nph and nvt/sllod: nose_hoover_args.c reads their keywords and nose_hoover.c plans their steps.
#ifndef MD_FIX_NOSE_HOOVER_H
#define MD_FIX_NOSE_HOOVER_H

#include "fix/box_control.h"

typedef struct {
    int links, loops; // no links: no such chain
    double period;
} MdChainSettings;

typedef struct {
    bool thermostat, barostat, sllod; // from the style
    double start, stop;               // the target temperature
    MdChainSettings atoms, box;
    bool short_by_default; // nvt/sllod without the keyword tchain
    double drag;
    bool whole_velocity; // p-SLLOD

    MdPressureControl control;
    uint32_t dilated; // the group that follows the box
    unsigned scaled_tilts;
    double fixed_point[3];
    bool mtk, flips;
    int reset_every;
} MdNoseHooverSettings;

// Fills in all but the first three members.
MdStatus md_nose_hoover_args(const MdSim *sim, MdArgs *args, MdNoseHooverSettings *settings);

#endif
