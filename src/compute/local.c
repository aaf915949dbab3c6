// compute bond/local, angle/local and property/local: a row for each bond or angle whose atoms are all in the group.
// The rows for pairs are in local_pairs.c.
#include "compute/local.h"

#include "bonded/bonded.h"

#include <string.h>

MdStatus md_local_make_room(MdSim *sim, MdLocal *local, int rows) {
    MdSource *source = &local->compute.source;
    MdLocalValues *job = &local->job;
    if (job->rows >= md_max(rows, 1))
        return MD_OK;
    MD_TRY(md_plan_sync(sim));
    md_owned_fields_remove(sim, &source->owned_fields);
    job->rows = 0;
    MD_TRY(md_source_field(sim, source, "values", 1 + job->count * md_max(rows, 1), MD_FIELD_SCRATCH, &job->field));
    source->local_field = job->field;
    source->local_rows = job->rows = md_max(rows, 1);
    return MD_OK;
}

MdStatus md_local_add(MdLocal *local, int quantity) {
    MdSource *source = &local->compute.source;
    MdLocalValues *job = &local->job;
    if (job->count == MD_MOST_LOCAL_VALUES)
        return md_fail("compute %s: the limit is %d values", source->style, MD_MOST_LOCAL_VALUES);
    job->quantity[job->count++] = (uint8_t)quantity;
    job->last = md_max(job->last, quantity);
    source->atom_columns = job->count > 1 ? job->count : 0;
    return MD_OK;
}

static void find_slots(const MdSim *sim, MdLocalValues *job) {
    job->kept = md_topology_field(sim, job->kind);
    job->slots = job->kept < 0 ? 0 : md_field(&sim->atoms.host, job->kept)->columns / md_bonded_atoms(job->kind);
}

// Atoms may have gained bonds since the last time.
static MdStatus make_room(MdSim *sim, MdLocal *local) {
    find_slots(sim, &local->job);
    return md_local_make_room(sim, local, local->job.slots);
}

static bool needs_partners(const MdLocalValues *job) {
    return job->last >= MD_LOCAL_SIZE || job->group != MD_GROUP_ALL;
}

static MdStatus needs_style(const MdSim *sim, const MdSource *source, const MdLocalValues *job) {
    const char *name = md_bonded_name(job->kind);
    if (needs_partners(job) && sim->topology.count[job->kind] && !md_bonded_style_name(sim, job->kind))
        return md_fail("compute %s: there is no %s_style; '%s_style zero' will do", source->style, name, name);
    return MD_OK;
}

MdStatus md_local_plan(MdSim *sim, const MdSource *source, MdLocalValues *job) {
    MD_TRY(needs_style(sim, source, job));
    find_slots(sim, job);
    job->partners = -1;
    job->coeffs = md_bonded_device_coeffs(sim, job->kind);
    job->mvv2e = sim->units->mvv2e;
    if (!needs_partners(job) || !sim->topology.count[job->kind])
        return MD_OK;
    job->partners = md_bonded_partners(sim, job->kind);
    if (job->partners < 0 || !md_plan_has_cells(sim))
        return md_fail("compute %s: the %ss are not known for the system as it is now: use 'run 0' first",
                       source->style, md_bonded_name(job->kind));
    // Since the forces, a fix may have moved the atoms, and a dynamic group may have chosen anew.
    return md_plan_share(sim, job->last >= MD_LOCAL_VIBRATION ? MD_FIELD_LIST(MD_X, MD_MASK, MD_V)
                                                              : MD_FIELD_LIST(MD_X, MD_MASK));
}

static MdStatus init(MdSim *sim, MdCompute *compute) {
    const MdLocal *local = (MdLocal *)compute;
    const MdLocalValues *job = &local->job;
    MD_TRY(needs_style(sim, &compute->source, job));
    for (int k = 0; k < job->count; k++)
        if (job->quantity[k] == MD_LOCAL_ARGUMENT) {
            MD_TRY(md_value_check(sim, &local->formula[k], MD_SCALAR, NULL));
            MD_TRY(md_value_check(sim, &local->argument, MD_SCALAR, NULL));
        }
    return MD_OK;
}

static MdStatus plan_formula(MdSim *sim, const MdLocal *local, int k) {
    const MdLocalValues *job = &local->job;
    for (int row = 0; row < job->rows; row++) {
        MdLocalFormula formula = {job->field, 1 + k * job->rows + row, row};
        MdOperand argument = {MD_OPERAND_COLUMN, (int16_t)job->field, formula.column};
        MD_TRY(md_value_plan_bound(sim, &local->formula[k], &local->argument, argument, &formula.program));
        MD_TRY(md_plan_map(sim, local_formula, MD_OWNED, 0, &formula, MD_NO_SUM));
    }
    return MD_OK;
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdLocal *local = (MdLocal *)source;
    MdLocalValues *job = &local->job;
    MD_TRY(init(sim, &local->compute));
    MD_TRY(make_room(sim, local));
    MD_TRY(md_local_plan(sim, source, job));
    MD_TRY(md_plan_map(sim, local_values, MD_OWNED, 0, job, MD_NO_SUM));
    for (int k = 0; k < job->count; k++)
        if (job->quantity[k] == MD_LOCAL_ARGUMENT)
            MD_TRY(plan_formula(sim, local, k));
    return MD_OK;
}

static MdStatus take_argument(MdLocal *local, MdArgs *args) {
    MD_TRY(md_args_choice(args, "set", local->job.kind == MD_BONDS ? "dist" : "theta", &(int){0}));
    return md_variable_name_arg(args, &local->argument);
}

// There is one of the `quantities` for each of the `names`.
static MdStatus create(MdSim *sim, MdLocal *local, MdArgs *args, MdBondedKind kind, const char *names,
                       const uint8_t *quantities) {
    MdSource *source = &local->compute.source;
    MdLocalValues *job = &local->job;
    MD_TRY(md_topology_needs(sim, kind, args->command));
    *job = (MdLocalValues){kind, .group = source->group};
    bool has_formulas = false;
    do {
        int choice = 0;
        bool is_formula = *quantities == MD_LOCAL_SIZE && md_value_matches(md_args_peek(args), MD_VALUE_VARIABLE);
        if (!is_formula)
            MD_TRY(md_args_choice(args, "value", names, &choice));
        MD_TRY(md_local_add(local, is_formula ? MD_LOCAL_ARGUMENT : quantities[choice]));
        if (is_formula)
            MD_TRY(md_value_arg(args, "a variable", &local->formula[job->count - 1]));
        has_formulas |= is_formula;
    } while (md_args_more(args) && strcmp(md_args_peek(args), "set") != 0);
    if (md_args_take(args, "set"))
        MD_TRY(take_argument(local, args));
    if (has_formulas != (local->argument.kind != 0))
        return md_fail("%s: a variable and the keyword set need each other", args->command);
    source->update = update;
    return make_room(sim, local);
}

static MdStatus create_for_bonds(MdSim *sim, MdCompute *compute, MdArgs *args) {
    uint8_t quantities[MD_LOCAL_QUANTITIES] = {MD_LOCAL_SIZE};
    for (int k = MD_LOCAL_ENERGY; k < MD_LOCAL_QUANTITIES; k++)
        quantities[1 + k - MD_LOCAL_ENERGY] = (uint8_t)k;
    return create(sim, (MdLocal *)compute, args, MD_BONDS,
                  "dist engpot force dx dy dz fx fy fz engvib engrot engtrans omega velvib", quantities);
}

static MdStatus create_for_angles(MdSim *sim, MdCompute *compute, MdArgs *args) {
    return create(sim, (MdLocal *)compute, args, MD_ANGLES, "theta eng", (uint8_t[]){MD_LOCAL_SIZE, MD_LOCAL_ENERGY});
}

static MdStatus create_properties(MdSim *sim, MdCompute *compute, MdArgs *args) {
    static const uint8_t quantities[] = {MD_LOCAL_TYPE, MD_LOCAL_ATOM, MD_LOCAL_ATOM + 1, MD_LOCAL_ATOM + 2};
    if (md_args_peek(args)[0] == 'p' || md_args_peek(args)[0] == 'n')
        return md_local_create_for_pairs(sim, compute, args);
    if (md_args_peek(args)[0] == 'a')
        return create(sim, (MdLocal *)compute, args, MD_ANGLES, "atype aatom1 aatom2 aatom3", quantities);
    if (md_args_peek(args)[0] == 'b')
        return create(sim, (MdLocal *)compute, args, MD_BONDS, "btype batom1 batom2", quantities);
    return md_fail("%s: '%s' is no value of bonds, angles, pairs or neighbours", args->command, md_args_peek(args));
}

static MdStatus init_properties(MdSim *sim, MdCompute *compute) {
    return compute->source.update == update ? init(sim, compute) : md_local_init_for_pairs(sim, compute);
}

MD_COMPUTE_STYLE(bond_local) = {"bond/local", sizeof(MdLocal), create_for_bonds, init};
MD_COMPUTE_STYLE(angle_local) = {"angle/local", sizeof(MdLocal), create_for_angles, init};
MD_COMPUTE_STYLE(property_local) = {"property/local", sizeof(MdLocal), create_properties, init_properties};
