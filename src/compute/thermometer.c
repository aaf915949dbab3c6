#include "compute/thermometer.h"

#include "fix/fix.h"

MdStatus md_thermometer_find_bias(MdSim *sim, MdThermometer *thermometer) {
    if (!thermometer->find_bias || thermometer->bias_epoch == md_plan_epoch(sim))
        return MD_OK;
    MD_TRY(thermometer->find_bias(sim, thermometer));
    thermometer->bias_epoch = md_plan_epoch(sim);
    return MD_OK;
}

MdStatus md_thermometer_update(MdSim *sim, MdThermometer *thermometer) {
    return md_source_update(sim, &thermometer->compute.source, MD_SCALAR);
}

MdStatus md_thermometer_measure(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdThermometer *thermometer = (MdThermometer *)source;
    const MdCompute *compute = &thermometer->compute;
    MdReading *reading = thermometer->reading;
    int dimension = sim->box.dimension, components = dimension - thermometer->omitted_axes;
    MD_TRY(md_thermometer_find_bias(sim, thermometer));
    MdKinetic kinetic = {sim->units->mvv2e, thermometer->bias};
    MD_TRY(md_plan_atoms(sim, kinetic, compute->source.group, &kinetic, MD_SUM(reading->tensor, MD_KINETIC_SUMS)));
    MdTemperature temperature = {
        reading,
        thermometer->has_count && sim->run.active ? thermometer->counted + MD_KINETIC_SUMS - 1 : &reading->atoms,
        components,
        compute->extra_dof * components / dimension + thermometer->streaming_dof,
        sim->units->boltzmann,
        "a temperature has fewer than zero degrees of freedom: too few atoms for its extra/dof or its bins",
    };
    return md_plan_scalar(sim, temperature, &temperature);
}

MdStatus md_thermometer_create(MdSim *sim, MdThermometer *thermometer, MdFindBias *find_bias) {
    MdCompute *compute = &thermometer->compute;
    MdSource *source = &compute->source;
    MD_TRY(md_source_values(sim, source, sizeof(MdReading) / sizeof(double), &source->vector));
    MD_TRY(md_source_values(sim, source, MD_KINETIC_SUMS, &thermometer->counted));
    thermometer->reading = (MdReading *)source->vector;
    source->scalar = &thermometer->reading->temperature;
    source->length = 6;
    source->vector_extensive = ~0ULL;
    source->update = md_thermometer_measure;
    source->with_scalar = MD_VECTOR;
    compute->dof = &thermometer->reading->dof;
    compute->extra_dof = sim->box.dimension;
    thermometer->find_bias = find_bias;
    thermometer->bias = MD_NO_BIAS;
    return find_bias ? md_source_field(sim, source, "bias", 3, MD_FIELD_SCRATCH, &thermometer->bias) : MD_OK;
}

MdStatus md_thermometer_flags_arg(const MdSim *sim, MdArgs *args, bool flags[3]) {
    for (int d = 0, flag = 0; d < 3; d++) {
        MD_TRY(md_args_int(args, "the flag of a component", 0, 1, &flag));
        flags[d] = flag;
    }
    return flags[2] && sim->box.dimension == 2 ? md_fail("%s: a 2d system has no vz", args->command) : MD_OK;
}

// As in LAMMPS, the degrees of freedom follow the atoms that come and go only from the next run on, unless dynamic/dof
// is on.
MdStatus md_thermometer_init(MdSim *sim, MdCompute *compute) {
    MdThermometer *thermometer = (MdThermometer *)compute;
    uint32_t group = compute->source.group;
    thermometer->has_count = (sim->lost != MD_LOST_ERROR || md_fixes_change_count(sim)) && !thermometer->recounts &&
                             !compute->dynamic_dof && !(group & sim->groups.dynamic);
    if (!thermometer->has_count)
        return MD_OK;
    MdKinetic kinetic = {sim->units->mvv2e, MD_NO_BIAS};
    return md_plan_atoms(sim, kinetic, group, &kinetic, MD_SUM(thermometer->counted, MD_KINETIC_SUMS));
}

MdStatus md_thermometer_need(const MdSim *sim, const char *id, const char *user, MdThermometer **thermometer) {
    MdCompute *compute = NULL;
    MD_TRY(md_compute_need(sim, id, user, &compute));
    *thermometer = (MdThermometer *)compute;
    return compute->dof ? MD_OK : md_fail("%s: compute '%s' is not a temperature", user, id);
}
