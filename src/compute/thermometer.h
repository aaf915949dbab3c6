// What all temperature computes share: T = sum(m u^2) / (dof kB), where u is an atom's velocity less its bias.
// A style with a bias only says how to find it; see kernel/op/temperature.h.
#ifndef MD_COMPUTE_THERMOMETER_H
#define MD_COMPUTE_THERMOMETER_H

#include "compute/compute.h"
#include "kernel/op/temperature.h"

typedef struct MdThermometer MdThermometer;

// Plans the operations that store the bias of every owned atom, in the compute's group or not.
typedef MdStatus MdFindBias(MdSim *sim, MdThermometer *thermometer);

struct MdThermometer {
    MdCompute compute;
    MdReading *reading; // in device memory
    int bias;           // as kernel/op/temperature.h has it
    MdFindBias *find_bias;
    uint64_t bias_epoch;

    // dof = (dimension - omitted_axes) * (atoms - extra_dof / dimension) - streaming_dof
    int omitted_axes;
    double streaming_dof;
    bool recounts;   // which atoms count changes during a run
    double *counted; // kinetic sums from the start of the run
    bool has_count;
};

// For a style's `create`. `find_bias` may be NULL.
MdStatus md_thermometer_create(MdSim *sim, MdThermometer *thermometer, MdFindBias *find_bias);
// Takes a 0 or 1 for each component of the velocity.
MdStatus md_thermometer_flags_arg(const MdSim *sim, MdArgs *args, bool flags[3]);
// A style's `init`.
MdStatus md_thermometer_init(MdSim *sim, MdCompute *compute);

// As md_compute_need, but it must be a temperature.
MdStatus md_thermometer_need(const MdSim *sim, const char *id, const char *user, MdThermometer **thermometer);
// These plan whatever makes the reading and the bias, or the bias alone, current.
MdStatus md_thermometer_update(MdSim *sim, MdThermometer *thermometer);
MdStatus md_thermometer_find_bias(MdSim *sim, MdThermometer *thermometer);
// The `update` of a thermometer's source.
MdStatus md_thermometer_measure(MdSim *sim, MdSource *source, MdShape shape);

#endif
