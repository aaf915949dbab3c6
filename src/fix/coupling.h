// What thermostats and barostats share: the computes that they watch, their targets and their noise.
#ifndef MD_FIX_COUPLING_H
#define MD_FIX_COUPLING_H

#include "compute/thermometer.h"
#include "expr/value.h"
#include "fix/fix.h"
#include "kernel/op/thermostat.h"

typedef struct {
    char *id;   // NULL for none
    bool owned; // the fix made it, and deletes it
} MdWatched;

typedef struct {
    MdFix fix;
    MdWatched temperature, pressure;
    MdValue start; // a temperature that ramps to `stop`, or a variable
    double stop;
    double assigned; // by `temper`, in place of those two; or 0
} MdCoupling;

// Makes the compute ID_temp of this style and group, and for a barostat ID_press. With no style it makes none.
MdStatus md_coupling_create(MdSim *sim, MdCoupling *coupling, const char *style, uint32_t group, bool barostat);
// Takes the keyword temp or press of fix_modify.
MdStatus md_coupling_modify(MdSim *sim, MdFix *fix, MdArgs *args);
// Part of the MdFixStyle of every such fix.
#define MD_COUPLING .modify = md_coupling_modify, .is_coupling = true

MdStatus md_coupling_thermometer(const MdSim *sim, const MdCoupling *coupling, MdThermometer **thermometer);
MdStatus md_coupling_pressure(const MdSim *sim, const MdCoupling *coupling, MdCompute **pressure);
// Plans the bias and gives its field, which is MD_NO_BIAS for a plain temperature or none.
MdStatus md_coupling_bias(MdSim *sim, const MdCoupling *coupling, int *bias);

// Takes Tstart, which may be a variable, and Tstop.
MdStatus md_coupling_target_arg(MdArgs *args, MdCoupling *coupling);
MdStatus md_coupling_target(MdSim *sim, const MdCoupling *coupling, MdShape shape, MdOperand *target);

static inline double md_target_now(const MdSim *sim, double start, double stop) {
    return start + md_sim_progress(sim) * (stop - start);
}

static inline double md_coupling_temperature(const MdSim *sim, const MdCoupling *coupling, double start, double stop) {
    return coupling->assigned > 0 ? coupling->assigned : md_target_now(sim, start, stop);
}

// Noise is keyed by the step. So that reset_timestep does not make it repeat, going back starts another round.
typedef struct {
    MdNoiseKey key;
    double *rounds; // in the fix's state; 0 before the first run
} MdNoise;

MdStatus md_noise_seed_arg(MdArgs *args, MdNoise *noise);
// Before each run. `resumed` tells whether the fix has run before, here or in the run that wrote a restart file.
MdStatus md_noise_begin(MdSim *sim, MdNoise *noise, bool *resumed);

static inline MdNoiseKey md_noise_key(const MdSim *sim, MdNoise *noise) {
    noise->key.step = sim->step;
    return noise->key;
}

#endif
