#include "fix/coupling.h"

#include "base/memory.h"
#include "compute/pressure.h"

#include <limits.h>
#include <string.h>

static void release(MdSim *sim, MdWatched *watched) {
    MdSource *own = watched->owned ? md_source_find(sim, 'c', watched->id) : NULL;
    if (own)
        md_source_delete(sim, own);
    free(watched->id);
    *watched = (MdWatched){0};
}

static void destroy(MdSim *sim, MdSource *source) {
    release(sim, &((MdCoupling *)source)->pressure);
    release(sim, &((MdCoupling *)source)->temperature);
}

MdStatus md_coupling_create(MdSim *sim, MdCoupling *coupling, const char *style, uint32_t group, bool barostat) {
    MdWatched *temperature = &coupling->temperature, *pressure = &coupling->pressure;
    coupling->fix.source.destroy = destroy;
    if (!style)
        return MD_OK;
    MD_TRY(md_text_set(&temperature->id, "%s_temp", coupling->fix.source.id));
    MD_TRY(md_compute_define(sim, "%s %s %s", temperature->id, md_group_name(&sim->groups, group), style));
    temperature->owned = true;
    if (!barostat)
        return MD_OK;
    MD_TRY(md_text_set(&pressure->id, "%s_press", coupling->fix.source.id));
    MD_TRY(md_compute_define(sim, "%s all pressure %s", pressure->id, temperature->id));
    pressure->owned = true;
    return MD_OK;
}

static MdStatus watch(MdSim *sim, MdWatched *watched, const char *id) {
    if (watched->id && strcmp(watched->id, id) == 0)
        return MD_OK;
    release(sim, watched);
    return md_text_set(&watched->id, "%s", id);
}

MdStatus md_coupling_modify(MdSim *sim, MdFix *fix, MdArgs *args) {
    MdCoupling *coupling = (MdCoupling *)fix;
    MdThermometer *thermometer = NULL;
    MdCompute *pressure = NULL;
    const char *id = NULL;
    if (coupling->pressure.id && md_args_take(args, "press")) {
        MD_TRY(md_args_word(args, "the compute", &id));
        MD_TRY(md_pressure_need(sim, id, args->command, &pressure));
        return watch(sim, &coupling->pressure, id);
    }
    if (!md_args_take(args, "temp"))
        return md_args_unknown(args);
    MD_TRY(md_args_word(args, "the compute", &id));
    MD_TRY(md_thermometer_need(sim, id, args->command, &thermometer));
    MD_TRY(watch(sim, &coupling->temperature, id));
    if (!coupling->pressure.id)
        return MD_OK;
    MD_TRY(md_coupling_pressure(sim, coupling, &pressure));
    return md_pressure_set_temperature(pressure, id);
}

MdStatus md_coupling_thermometer(const MdSim *sim, const MdCoupling *coupling, MdThermometer **thermometer) {
    return md_thermometer_need(sim, coupling->temperature.id, coupling->fix.source.style, thermometer);
}

MdStatus md_coupling_pressure(const MdSim *sim, const MdCoupling *coupling, MdCompute **pressure) {
    return md_pressure_need(sim, coupling->pressure.id, coupling->fix.source.style, pressure);
}

MdStatus md_coupling_bias(MdSim *sim, const MdCoupling *coupling, int *bias) {
    MdThermometer *thermometer = NULL;
    *bias = MD_NO_BIAS;
    if (!coupling->temperature.id)
        return MD_OK;
    MD_TRY(md_coupling_thermometer(sim, coupling, &thermometer));
    *bias = thermometer->bias;
    return md_thermometer_find_bias(sim, thermometer);
}

MdStatus md_coupling_target_arg(MdArgs *args, MdCoupling *coupling) {
    MD_TRY(md_value_arg(args, "Tstart", &coupling->start));
    coupling->start.group = coupling->fix.source.group;
    if (coupling->start.kind == MD_VALUE_VARIABLE)
        return md_args_real(args, "Tstop", &coupling->stop);
    if (coupling->start.constant < 0)
        return md_fail("%s: Tstart must be zero or positive", args->command);
    return md_args_nonnegative(args, "Tstop", &coupling->stop);
}

MdStatus md_coupling_target(MdSim *sim, const MdCoupling *coupling, MdShape shape, MdOperand *target) {
    if (coupling->start.kind == MD_VALUE_VARIABLE)
        return md_value_plan(sim, &coupling->start, shape, target);
    *target = (MdOperand){.constant = md_coupling_temperature(sim, coupling, coupling->start.constant, coupling->stop)};
    return MD_OK;
}

MdStatus md_noise_seed_arg(MdArgs *args, MdNoise *noise) {
    int seed = 0;
    MD_TRY(md_args_int(args, "the seed", 1, INT_MAX, &seed));
    noise->key.seed = (uint32_t)seed;
    return MD_OK;
}

MdStatus md_noise_begin(MdSim *sim, MdNoise *noise, bool *resumed) {
    double rounds = 0;
    MD_TRY(md_plan_read(sim, &rounds, noise->rounds, sizeof rounds));
    *resumed = rounds > 0;
    rounds += !*resumed || sim->step < noise->key.step;
    MD_TRY(md_comm_reduce(sim->comm, &rounds, 1, MD_COMM_MAX)); // a failed run leaves ranks with different steps
    noise->key.round = (uint32_t)rounds;
    noise->key.step = sim->step;
    return md_plan_write(sim, noise->rounds, &rounds, sizeof rounds);
}
