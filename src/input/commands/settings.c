// Commands that set one property of the simulation.
#include "input/command.h"

MD_COMMAND(units) {
    const char *name = NULL;
    MD_TRY(md_sim_needs_no_box(sim, args->command));
    MD_TRY(md_args_word(args, "the unit system", &name));
    const MdUnits *units = md_units_find(name);
    if (!units)
        return md_fail("units: there is no unit system '%s'", name);
    sim->units = units;
    sim->dt = units->timestep;
    sim->neighbor.skin = units->skin;
    return MD_OK;
}

MD_COMMAND(timestep) {
    sim->time_base = md_sim_time(sim);
    sim->time_step = sim->step;
    return md_args_real(args, "the timestep", &sim->dt);
}

MD_COMMAND(mass) {
    int first = 0, last = 0;
    double mass = 0;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_args_range(args, "type", sim->types, &first, &last));
    MD_TRY(md_args_positive(args, "the mass", &mass));
    for (int type = first; type <= last; type++)
        sim->mass[type] = mass;
    return MD_OK;
}

MD_COMMAND(neighbor) {
    int style = 0; // all list the same pairs
    MD_TRY(md_args_nonnegative(args, "the skin", &sim->neighbor.skin));
    return md_args_choice(args, "style", "bin nsq multi", &style);
}

MD_COMMAND(neigh_modify) {
    MdNeighborSettings *settings = &sim->neighbor;
    do {
        if (md_args_take(args, "every"))
            MD_TRY(md_args_int(args, "every", 1, INT32_MAX, &settings->every));
        else if (md_args_take(args, "delay"))
            MD_TRY(md_args_int(args, "delay", 0, INT32_MAX, &settings->delay));
        else if (md_args_take(args, "check"))
            MD_TRY(md_args_bool(args, "check", &settings->check));
        else if (md_args_take(args, "once"))
            MD_TRY(md_args_bool(args, "once", &settings->once));
        else
            return md_args_unknown(args);
    } while (md_args_more(args));
    return MD_OK;
}
