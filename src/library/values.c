// mdrun_evaluate: thermo keywords, formulas, variables, and the outputs of computes and fixes.
#include "expr/value.h"

#include "base/memory.h"
#include "base/names.h"
#include "expr/substitute.h"
#include "expr/variable.h"
#include "io/thermo.h"
#include "library/data.h"

#include <string.h>

static const char USER[] = "library";

static bool row_holds(const MdSim *sim) {
    return sim->thermo->row_holds && sim->thermo->row_step == sim->step && !sim->run.active;
}

// Where the last row of the thermo table has this keyword, if that row still holds; else NULL.
static const double *find_in_row(const MdSim *sim, const char *name) {
    const MdThermo *thermo = sim->thermo;
    for (int k = 0; k < thermo->shown && row_holds(sim); k++)
        if (thermo->values[k].kind == MD_VALUE_KEYWORD && strcmp(thermo->values[k].text, name) == 0)
            return &thermo->numbers[k];
    return NULL;
}

// Likewise for pe, on the device. The default row does not show it, but has needed it for the total energy.
static const double *find_behind_row(const MdSim *sim, const char *name) {
    const MdSource *energy = strcmp(name, "pe") == 0 && row_holds(sim) ? md_source_find(sim, 'c', "thermo_pe") : NULL;
    return energy && energy->fresh[MD_SCALAR] >= sim->thermo->measured ? energy->scalar : NULL;
}

bool md_library_knows(const Mdrun *instance, const char *name) {
    const MdSim *sim = &instance->sim;
    return find_in_row(sim, name) || find_behind_row(sim, name) ||
           md_name_matches("@(step|atoms|bonds|angles|dt|time)", name) ||
           (!sim->run.active && md_name_matches("@(vol|l[xyz]|[xyz]lo|[xyz]hi|xy|xz|yz)", name));
}

static MdStatus get_scalar(Mdrun *instance, const char *text) {
    MdSim *sim = &instance->sim;
    const double *known = find_in_row(sim, text), *energy = find_behind_row(sim, text);
    double number = 0;
    MdValue value;
    if (known)
        return md_answer_number(instance, *known);
    if (energy) {
        MD_TRY(md_plan_read(sim, &number, energy, sizeof number));
        return md_answer_number(instance, number / md_keywords_norm(sim));
    }
    unsigned kinds = MD_VALUE_KEYWORD | MD_VALUE_REFERENCE;
    if (md_value_matches(text, kinds) && !text[strspn(text, MD_NAME_CHARACTERS)]) {
        MD_TRY(md_value_parse(text, kinds, USER, &value));
        MD_TRY(md_value_get(sim, &value, &number));
    } else {
        MD_TRY(md_formula_value(sim, text, &number));
    }
    return md_answer_number(instance, number);
}

static MdStatus get_vector(Mdrun *instance, const MdValue *value) {
    MdOperand operand;
    int length = 0;
    double *numbers = NULL;
    MD_TRY(md_value_plan_vector(&instance->sim, value, &operand, &length));
    MD_TRY(md_answer_rows(instance, length, 1, &numbers));
    return md_operand_read(&instance->sim, &operand, length, numbers);
}

static MdStatus get_atom_variable(Mdrun *instance, const MdValue *value) {
    MD_SCOPED double *numbers = NULL;
    double *ordered = NULL;
    MD_TRY(md_value_get_atoms(&instance->sim, value, &numbers));
    MD_TRY(md_library_order_atoms(instance));
    MD_TRY(md_answer_rows(instance, instance->order.count, 1, &ordered));
    for (int k = 0; k < instance->order.count; k++)
        ordered[k] = numbers[instance->order.index[k]];
    return MD_OK;
}

// The field has each atom's number of rows, and then its rows of each value in turn.
static MdStatus get_local(Mdrun *instance, const MdSource *source) {
    int columns = md_max(source->atom_columns, 1), width = 1 + columns * source->local_rows;
    MD_SCOPED double *atoms = NULL;
    double *row = NULL;
    int64_t rows = 0, size = 0;
    MD_TRY(md_library_get_field(instance, source->local_field, width));
    size = instance->answer.array.rows * width;
    MD_TRY(MD_NEW(atoms, size));
    memcpy(atoms, instance->answer.values, (size_t)size * sizeof *atoms);
    for (int64_t at = 0; at < size; at += width)
        rows += (int64_t)atoms[at];
    MD_TRY(md_answer_rows(instance, rows, columns, &row));
    for (const double *atom = atoms; atom < atoms + size; atom += width)
        for (int k = 0; k < (int)atom[0]; k++)
            for (int c = 0; c < columns; c++)
                *row++ = atom[1 + c * source->local_rows + k];
    return MD_OK;
}

static MdStatus get_output(Mdrun *instance, const MdValue *value, MdShape shape) {
    MdSim *sim = &instance->sim;
    MdSource *source = NULL;
    double *numbers = NULL;
    MD_TRY(md_source_need(sim, value->text[0], value->id, USER, &source));
    if (value->index[0] || (shape == MD_ARRAY   ? !source->array
                            : shape == MD_LOCAL ? !source->local_rows
                                                : source->field < 0))
        return md_fail("%s: %s has no %s", USER, value->text,
                       shape == MD_ARRAY   ? "global array"
                       : shape == MD_LOCAL ? "local values"
                                           : "per-atom values");
    MD_TRY(md_source_update(sim, source, shape));
    MD_TRY(md_plan_sync(sim));
    if (shape == MD_LOCAL)
        return get_local(instance, source);
    if (shape == MD_PER_ATOM)
        return md_library_get_field(instance, source->field, md_max(source->atom_columns, 1));
    MD_TRY(md_answer_rows(instance, source->rows, source->columns, &numbers));
    return md_plan_read(sim, numbers, source->array, (size_t)source->rows * (size_t)source->columns * sizeof *numbers);
}

static MdStatus get_text(Mdrun *instance, const char *text) {
    MdAnswer *answer = &instance->answer;
    MD_TRY(md_text_set(&answer->text, "%s", text));
    MD_TRY(md_substitute(&answer->text, md_look_up, &instance->sim));
    answer->array.text = answer->text;
    return MD_OK;
}

// A row has the type and then the IDs. All ranks get all rows.
static MdStatus get_bonded(Mdrun *instance, MdBondedKind kind) {
    MdSim *sim = &instance->sim;
    MD_SCOPED MdBonded *list = NULL;
    int64_t count = 0, before = 0, total = 0, columns = kind == MD_BONDS ? 3 : 4;
    double *rows = NULL;
    MD_TRY(md_host_atoms(sim));
    MD_TRY(md_topology_list(sim, kind, &list, &count));
    if (count)
        qsort(list, (size_t)count, sizeof *list, md_compare_ids);
    MD_TRY(md_comm_prefix(sim->comm, count, &before, &total));
    if (total > INT32_MAX / columns)
        return md_fail("There are too many %ss to gather", md_bonded_name(kind));
    MD_TRY(md_answer_rows(instance, total, (int)columns, &rows));
    memset(rows, 0, (size_t)(total * columns) * sizeof *rows);
    for (int64_t k = 0; k < count; k++)
        for (int c = 0; c < columns; c++)
            rows[(before + k) * columns + c] = c ? (double)list[k].atom[c - 1] : list[k].type;
    instance->answer.array.is_integer = true;
    return md_comm_reduce(sim->comm, rows, (int)(total * columns), MD_COMM_SUM);
}

MdStatus md_library_evaluate(Mdrun *instance, const char *name, MdrunShape shape) {
    MdSim *sim = &instance->sim;
    MdValue value;
    if (shape == MDRUN_SCALAR)
        return get_scalar(instance, name);
    if (shape == MDRUN_TEXT)
        return get_text(instance, name);
    if (shape == MDRUN_ARRAY && md_name_matches("bonds angles", name))
        return get_bonded(instance, name[0] == 'b' ? MD_BONDS : MD_ANGLES);
    if (shape == MDRUN_PER_ATOM && (md_library_field(sim, name) >= 0 || !md_value_matches(name, MD_VALUE_REFERENCE))) {
        int field = 0;
        MD_TRY(md_library_need_field(sim, name, &field));
        return md_library_get_field(instance, field, md_field(&sim->atoms.host, field)->columns);
    }
    MD_SCOPED char *reference = NULL; // "v_name group" evaluates a variable for one group
    const char *group = strchrnul(name, ' ');
    MD_TRY(md_text_set(&reference, "%.*s", (int)(group - name), name));
    MD_TRY(md_value_parse(reference, MD_VALUE_REFERENCE, USER, &value));
    if (*group && !(value.group = md_group_find(&sim->groups, group + 1)))
        return md_fail("%s: there is no group '%s'", USER, group + 1);
    if (shape == MDRUN_VECTOR)
        return get_vector(instance, &value);
    if (value.kind != MD_VALUE_VARIABLE)
        return get_output(instance, &value,
                          shape == MDRUN_ARRAY   ? MD_ARRAY
                          : shape == MDRUN_LOCAL ? MD_LOCAL
                                                 : MD_PER_ATOM);
    return shape == MDRUN_PER_ATOM ? get_atom_variable(instance, &value)
                                   : md_fail("%s: a variable has no array and no local values", USER);
}
