#include "fix/force.h"

#include "kernel/op/values.h"

MdStatus md_force_outputs(MdSim *sim, MdFix *fix, int length, int count) {
    MdSource *source = &fix->source;
    MD_TRY(md_source_values(sim, source, (size_t)count, &source->scalar));
    source->vector = length ? source->scalar + 1 : NULL;
    source->length = length;
    source->scalar_extensive = true;
    source->vector_extensive = ~0ULL;
    return MD_OK;
}

MdReduction md_force_report(const MdSim *sim, MdFix *fix, double *values, int count) {
    fix->read_early |= fix->source.read_step == sim->step;
    return fix->read_early ? MD_SUM(values, count) : MD_REPORT(values, count);
}

MdStatus md_force_atom_virial(MdSim *sim, const MdFix *fix, int *field) {
    *field = fix->source.atom_virial;
    return *field ? md_plan_map(sim, clear_field, MD_OWNED, 0, &(MdClearField){*field}, MD_NO_SUM) : MD_OK;
}

MdStatus md_force_operands(MdSim *sim, const MdValue *values, int count, MdShape shape, MdOperand *operands) {
    for (int k = 0; k < count; k++)
        MD_TRY(md_value_plan(sim, &values[k], shape, &operands[k]));
    return MD_OK;
}
