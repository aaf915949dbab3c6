#include "fix/box_control.h"

#include "fix/coupling.h"

const char *const md_box_part_names[MD_BOX_PARTS] = {"x", "y", "z", "xy", "xz", "yz"};

int md_box_part_arg(MdArgs *args) {
    for (int k = 0; k < MD_BOX_PARTS; k++)
        if (md_args_take(args, md_box_part_names[k]))
            return k;
    return -1;
}

unsigned md_box_parts_of_others(const MdSim *sim, const MdFix *fix) {
    unsigned parts = 0;
    for (const MdSource *source = sim->sources; source; source = source->next)
        if (source->kind == 'f' && source != &fix->source)
            parts |= ((const MdFix *)source)->box_parts;
    return parts;
}

MdStatus md_box_claim(MdSim *sim, MdFix *fix) {
    unsigned contested = fix->box_parts & md_box_parts_of_others(sim, fix);
    if (contested)
        return md_fail("fix %s: another fix also changes the box parameter %s", fix->source.style,
                       md_box_part_names[__builtin_ctz(contested)]);
    sim->box_changes |= fix->box_parts != 0;
    return MD_OK;
}

static unsigned all_lengths(const MdSim *sim) {
    return (1U << sim->box.dimension) - 1;
}

static void set_parts(MdPressureControl *control, unsigned parts, double start, double stop, double period) {
    control->parts |= parts;
    for (int k = 0; k < MD_BOX_PARTS; k++)
        if (parts >> k & 1) {
            control->start[k] = start;
            control->stop[k] = stop;
            control->period[k] = period;
        }
}

MdStatus md_pressure_control_arg(const MdSim *sim, MdArgs *args, MdPressureControl *control) {
    if (md_args_take(args, "couple")) {
        int axes = 0;
        MD_TRY(md_args_choice(args, "couple", "none xy xz yz xyz", &axes));
        control->coupled = (unsigned[]){0, 3, 5, 6, all_lengths(sim)}[axes];
        return MD_OK;
    }
    bool iso = md_args_take(args, "iso"), tri = !iso && md_args_take(args, "tri");
    bool whole = iso || tri || md_args_take(args, "aniso");
    int part = whole ? 0 : md_box_part_arg(args);
    if (part < 0)
        return md_args_unknown(args);
    double start = 0, stop = 0, period = 0;
    MD_TRY(md_args_real(args, control->steady ? "the pressure" : "Pstart", &start));
    if (!control->steady) {
        MD_TRY(md_args_real(args, "Pstop", &stop));
        MD_TRY(md_args_positive(args, "Pdamp", &period));
    }
    set_parts(control, whole ? all_lengths(sim) : 1U << part, start, stop, period);
    if (tri)
        set_parts(control, sim->box.dimension == 3 ? MD_BOX_TILTS : 1U << (3 + MD_XY), 0, 0, period);
    if (whole)
        control->coupled = iso ? all_lengths(sim) : 0;
    control->by_part |= !whole;
    return MD_OK;
}

MdStatus md_pressure_control_check(const MdSim *sim, const MdPressureControl *control, const char *command) {
    if (control->coupled & ~control->parts)
        return md_fail("%s: each axis that is coupled needs a pressure", command);
    for (int k = 0; k < MD_BOX_PARTS; k++) {
        const char *name = md_box_part_names[k];
        int edge = md_part_edge(k), first = __builtin_ctz(control->coupled | 1U << k);
        if (!(control->parts >> k & 1))
            continue;
        if (edge >= sim->box.dimension)
            return md_fail("%s: a 2d box has no %s to control", command, name);
        if (k >= 3 && !sim->box.triclinic)
            return md_fail("%s: controlling %s needs a triclinic box", command, name);
        if (!sim->box.periodic[edge])
            return md_fail("%s: controlling %s needs a periodic boundary along %c", command, name, "xyz"[edge]);
        if (control->coupled >> k & 1 &&
            (control->start[k] != control->start[first] || control->stop[k] != control->stop[first] ||
             control->period[k] != control->period[first]))
            return md_fail("%s: axes that are coupled need the same %s", command,
                           control->steady ? "pressure" : "Pstart, Pstop and Pdamp");
    }
    return MD_OK;
}

bool md_pressure_control_isotropic(const MdSim *sim, const MdPressureControl *control) {
    return control->coupled == all_lengths(sim) && control->parts == control->coupled;
}

MdPressureGoal md_pressure_goal(const MdSim *sim, const MdPressureControl *control, const MdCompute *pressure) {
    MdPressureGoal goal = {control->parts, control->coupled, md_pressure_control_isotropic(sim, control),
                           pressure->source.scalar, pressure->source.vector};
    for (int k = 0; k < MD_BOX_PARTS; k++)
        goal.target[k] = md_target_now(sim, control->start[k], control->stop[k]);
    return goal;
}
