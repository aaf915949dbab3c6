#include "io/thermo.h"
#include "compute/pressure.h"
#include "compute/thermometer.h"
#include "input/command.h"

MD_COMMAND(thermo) {
    return md_interval_arg(args, 0, &sim->thermo->interval);
}

MD_COMMAND(thermo_style) {
    return md_thermo_style(sim, args);
}

static MdStatus modify_temperature(MdSim *sim, MdArgs *args) {
    const char *id = NULL;
    MdThermometer *thermometer = NULL;
    MdCompute *pressure = NULL;
    MD_TRY(md_args_word(args, "the compute", &id));
    MD_TRY(md_thermometer_need(sim, id, args->command, &thermometer));
    MD_TRY(md_pressure_need(sim, md_keywords_pressure(sim), args->command, &pressure));
    MD_TRY(md_keywords_use_temperature(sim, id));
    return md_pressure_set_temperature(pressure, id);
}

static MdStatus modify_pressure(MdSim *sim, MdArgs *args) {
    const char *id = NULL;
    MdCompute *pressure = NULL;
    MD_TRY(md_args_word(args, "the compute", &id));
    MD_TRY(md_pressure_need(sim, id, args->command, &pressure));
    return md_keywords_use_pressure(sim, id);
}

MD_COMMAND(thermo_modify) {
    sim->thermo->row_holds = false;
    do {
        if (md_args_take(args, "temp"))
            MD_TRY(modify_temperature(sim, args));
        else if (md_args_take(args, "press"))
            MD_TRY(modify_pressure(sim, args));
        else
            MD_TRY(md_thermo_modify(sim, args));
    } while (md_args_more(args));
    return MD_OK;
}
