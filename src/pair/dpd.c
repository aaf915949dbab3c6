// pair_style dpd and dpd/tstat
#include "kernel/op/dpd.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "pair/pair.h"
#include "plan/plan.h"

enum { START, STOP, A, GAMMA, CUTOFF }; // the first two are temperatures
enum { SEED };                          // an option

typedef struct {
    int inputs; // a field
    double *bath;
    int64_t step;    // of the last noise
    uint32_t rounds; // going back in steps starts another, so that reset_timestep does not make the noise repeat
} Dpd;

static MdStatus read_settings(MdPairTerm *term, MdArgs *args) {
    if (term->defaults.param[START] < 0 || term->defaults.param[STOP] < 0)
        return md_fail("%s: for %s, a temperature must not be negative", args->command, term->style->name);
    return md_args_int(args, "the seed", 1, INT32_MAX, &term->option[SEED]);
}

static const char *problem(const double *p) {
    return p[GAMMA] < 0 ? "gamma must not be negative" : NULL;
}

static void derive(const double *p, void *coeffs) {
    *(MdCoeffs_dpd_d *)coeffs =
        (MdCoeffs_dpd_d){p[CUTOFF] * p[CUTOFF], p[A], p[GAMMA], sqrt(p[GAMMA]), 1 / p[CUTOFF], p[CUTOFF] / 2};
}

static double temperature(const MdSim *sim, const MdPairTerm *term) {
    const double *p = term->defaults.param;
    bool ramps = term->style->param[STOP].origin == MD_FROM_STYLE;
    return p[START] + (ramps ? md_sim_progress(sim) * (p[STOP] - p[START]) : 0);
}

// Only the loops that look at types add the flow.
static MdStatus follow_flow(MdSim *sim, MdPairTerm *term) {
    if (sim->wrap.group != MD_GROUP_ALL)
        return md_fail("pair_style %s: fix deform with remap v must act on the group all", term->style->name);
    if (!term->sweep->is_uniform)
        return MD_OK;
    MD_TRY(md_plan_sync(sim));
    return md_pair_allow_changes(sim, term);
}

static MdStatus prepare(MdSim *sim, MdForceTerm *base) {
    enum { FIRST_DRAW = 1 << 30 }; // apart from those of thermostats with the same seed
    MdPairTerm *term = (MdPairTerm *)base;
    Dpd *dpd = term->model;
    uint32_t draw = FIRST_DRAW + dpd->rounds * MD_MAX_TERMS + (uint32_t)(term - sim->pair->term);
    MdDpdInputs inputs = {
        {(uint32_t)term->option[SEED], draw, sim->step},
        .inputs = dpd->inputs,
        .bath = dpd->bath,
        .narrow = term->sweep->is_mixed,
        .length = term->sweep->length,
        .energy = term->energy_unit,
        .kT = sim->units->boltzmann * temperature(sim, term),
        .dt = sim->dt,
        .time = sim->time_on_device ? sim->device_time : NULL,
        .rate = sim->wrap.remap_velocity ? sim->wrap.rate : NULL,
    };
    dpd->step = sim->step;
    if (inputs.rate)
        MD_TRY(follow_flow(sim, term));
    MD_TRY(md_plan_map(sim, dpd_inputs, MD_OWNED, MD_FEEDS_SWEEP, &inputs, MD_NO_SUM));
    return md_plan_share(sim, MD_FIELD_LIST(dpd->inputs));
}

static MdStatus connect(MdSim *sim, MdPairTerm *term) {
    Dpd *dpd = term->model;
    if (!dpd) {
        MD_TRY(MD_NEW(dpd, 1));
        term->model = dpd;
    }
    if (!dpd->inputs)
        MD_TRY(md_field_add(sim, "dpd", 8, MD_DPD_KEY + 1, MD_FIELD_SCRATCH, &dpd->inputs));
    if (sim->dt == 0)
        return md_fail("pair_style %s needs a timestep that is not zero", term->style->name);
    MD_TRY(md_comm_reduce_long(sim->comm, &dpd->step, 1, MD_COMM_MAX)); // after a failed run the ranks' differ
    dpd->rounds += sim->step < dpd->step;
    MD_TRY(md_buffer_upload(sim, &term->device_table, (double[MD_DPD_SETTINGS]){0}, sizeof(double[MD_DPD_SETTINGS])));
    term->sweep->table = dpd->bath = term->device_table.data;
    term->base.prepare = prepare;
    sim->forces.rule.inputs_change = true;
    for (int column = 0; column <= MD_DPD_KEY; column++)
        MD_TRY(md_forces_add_input(&sim->forces, term->sweep, dpd->inputs, column, 1, false));
    return MD_OK;
}

static void release(MdSim *sim, MdPairTerm *term) {
    const Dpd *dpd = term->model;
    if (dpd->inputs)
        md_field_remove(sim, dpd->inputs);
    free(term->model);
}

// Gamma is a force for each unit of velocity, and velocities are not reduced.
#define DPD(name, stop, a)                                                                                             \
    {                                                                                                                  \
        name,                                                                                                          \
            {{"the temperature", .origin = MD_FROM_STYLE},                                                             \
             {"the last temperature", .origin = (stop)},                                                               \
             {"A", -1, 1, .origin = (a)},                                                                              \
             {"gamma", -1, 1},                                                                                         \
             MD_PARAM_CUTOFF},                                                                                         \
            MD_FORMULA(dpd), .problem = problem, .read_settings = read_settings, .connect = connect,                   \
                             .release = release                                                                        \
    }

MD_PAIR_STYLE(dpd) = DPD("dpd", MD_FROM_NOWHERE, MD_FROM_COEFF);
MD_PAIR_STYLE(dpd_tstat) = DPD("dpd/tstat", MD_FROM_STYLE, MD_FROM_NOWHERE);
