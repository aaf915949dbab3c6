// Finding what a value names, planning it, and bringing it to the host.
#include "expr/value.h"

#include "base/memory.h"
#include "expr/table.h"
#include "system/atom_style.h"

MdStatus md_attribute_resolve(const MdSim *sim, const char *user, MdOperand *attribute) {
    int field = 0;
    if (attribute->field == MD_ATTRIBUTE_DIAMETER)
        return md_atom_style_field(sim, "radius", user, &attribute->at);
    if (attribute->field < MD_ATTRIBUTE_CHARGE)
        return MD_OK;
    MD_TRY(md_atom_style_field(sim, (const char *[]){"q", "molecule", "radius"}[attribute->field - MD_ATTRIBUTE_CHARGE],
                               user, &field));
    *attribute = (MdOperand){MD_OPERAND_COLUMN, (int16_t)field};
    return MD_OK;
}

static bool is_property(const MdValue *value) {
    return value->kind == MD_VALUE_ATTRIBUTE && value->attribute.field == MD_ATTRIBUTE_PROPERTY;
}

static MdStatus need_property(const MdSim *sim, const MdValue *value, int *field, int *columns) {
    if ((*field = md_field_find(sim, value->id)) < 0)
        return md_fail("%s: no fix property/atom defines %s", value->user, value->id);
    *columns = value->id[1] == '2' ? md_field(&sim->atoms.host, *field)->columns : 0;
    return MD_OK;
}

static MdStatus need_source(const MdSim *sim, const MdValue *value, MdSource **source) {
    return md_source_need(sim, value->kind == MD_VALUE_COMPUTE ? 'c' : 'f', value->id, value->user, source);
}

// NULL if there is none, or the value is of another kind.
static MdSource *find_source(const MdSim *sim, const MdValue *value) {
    if (!(value->kind & (MD_VALUE_COMPUTE | MD_VALUE_FIX)))
        return NULL;
    return md_source_find(sim, value->kind == MD_VALUE_COMPUTE ? 'c' : 'f', value->id);
}

MdStatus md_value_wildcard_limit(MdSim *sim, const MdValue *stem, MdShape shape, int *limit) {
    MdSource *source = NULL;
    MdOperand unused;
    if (stem->kind == MD_VALUE_VARIABLE)
        return md_value_plan_vector(sim, stem, &unused, limit);
    if (is_property(stem)) {
        MD_TRY(need_property(sim, stem, &(int){0}, limit));
    } else {
        MD_TRY(need_source(sim, stem, &source));
        *limit = shape >= MD_PER_ATOM                   ? source->atom_columns
                 : shape == MD_VECTOR || stem->index[0] ? source->columns
                                                        : source->length;
    }
    return *limit ? MD_OK : md_fail("%s: %s has no values for a wildcard to range over", stem->user, stem->text);
}

static MdStatus wrong_shape(const MdValue *value, MdShape shape) {
    static const char *const wanted[MD_SHAPES] = {"a global scalar", "a global vector", "a global array", "per-atom",
                                                  "local"};
    return md_fail("%s: %s is not %s", value->user, value->text, wanted[shape]);
}

// Where a value of a compute or fix lies.
typedef struct {
    MdSource *source;
    MdShape shape; // of the source's output
    MdOperand operand;
    MdValueInfo info;
} Place;

static MdStatus check_index(const MdValue *value, int position, int limit) {
    if (value->index[position] <= limit)
        return MD_OK;
    return md_fail("%s: the index %d of %s is out of range: the last is %d", value->user, value->index[position],
                   value->text, limit);
}

static MdStatus locate(const MdSim *sim, const MdValue *value, MdShape shape, Place *place) {
    MdSource *source = NULL;
    MD_TRY(need_source(sim, value, &source));
    int first = value->index[0] - 1, second = value->index[1] - 1, indices = (first >= 0) + (second >= 0);
    *place = (Place){source, shape >= MD_PER_ATOM ? shape : (MdShape)(shape + indices), {MD_OPERAND_ADDRESS}};
    if (shape >= MD_PER_ATOM) {
        bool local = shape == MD_LOCAL;
        if (local ? !source->local_rows : source->field < 0)
            return wrong_shape(value, shape);
        if (indices != (source->atom_columns > 0))
            return md_fail("%s: %s has %s values that need %s index", value->user, value->text,
                           local ? "local" : "per-atom", source->atom_columns ? "one" : "no");
        int column = md_min(md_max(first, 0), source->atom_columns);
        place->operand =
            local ? (MdOperand){MD_OPERAND_LOCAL, (int16_t)source->local_field, 1 + column * source->local_rows}
                  : (MdOperand){MD_OPERAND_COLUMN, (int16_t)source->field, column};
        return check_index(value, 0, source->atom_columns);
    }
    const double *outputs[MD_SHAPES] = {source->scalar, source->vector, source->array};
    if (!outputs[place->shape])
        return wrong_shape(value, shape);
    int64_t offset = md_max(first, 0);
    // As in LAMMPS's thermo output, what lies beyond the present end of a growing vector or array is 0.
    int size = place->shape == MD_VECTOR ? source->length : source->rows;
    bool grows = source->varies_in_size && (place->shape == MD_ARRAY || !source->array); // not a vector beside an array
    if (grows && shape == MD_SCALAR && first >= size) {
        place->operand.kind = MD_OPERAND_CONSTANT;
        place->info.extensive = place->shape == MD_VECTOR ? source->vector_extensive & 1 : source->array_extensive;
        return check_index(value, 1, source->columns);
    }
    if (place->shape == MD_SCALAR) {
        place->info.extensive = source->scalar_extensive;
    } else if (place->shape == MD_VECTOR) {
        MD_TRY(check_index(value, 0, source->length));
        place->info = (MdValueInfo){source->length, source->vector_extensive >> md_min((int)offset, 63) & 1};
        place->operand.at = shape == MD_VECTOR;
    } else {
        MD_TRY(check_index(value, 0, shape == MD_VECTOR ? source->columns : source->rows));
        MD_TRY(check_index(value, 1, source->columns));
        place->info = (MdValueInfo){source->rows, source->array_extensive};
        place->operand.at = shape == MD_VECTOR ? source->columns : 0;
        offset = shape == MD_VECTOR ? first : offset * source->columns + second;
    }
    place->operand.address = outputs[place->shape] + offset;
    return MD_OK;
}

static MdStatus resolve_attribute(const MdSim *sim, const MdValue *value, MdOperand *operand) {
    int field = 0, columns = 0;
    *operand = value->attribute;
    if (!is_property(value))
        return md_attribute_resolve(sim, value->user, operand);
    MD_TRY(need_property(sim, value, &field, &columns));
    if (!value->index[0] != !columns || value->index[1])
        return md_fail("%s: %s needs %s index", value->user, value->id, columns ? "one" : "no");
    *operand = (MdOperand){MD_OPERAND_COLUMN, (int16_t)field, md_max(value->index[0] - 1, 0)};
    return check_index(value, 0, columns);
}

static MdStatus need_variable(const MdSim *sim, const MdValue *value, MdShape shape, MdVariable **variable) {
    MD_TRY(md_variable_need(sim, value->id, value->user, variable));
    MD_TRY(md_variable_compile(sim, *variable, MD_MAX_NESTING));
    MdShape own = md_variable_shape(*variable);
    if (value->index[1] || (value->index[0] && own != MD_VECTOR))
        return md_fail("%s: %s has too many indices", value->user, value->text);
    if (value->index[0])
        own = MD_SCALAR;
    return own == shape || (own == MD_SCALAR && shape == MD_PER_ATOM) ? MD_OK : wrong_shape(value, shape);
}

MdStatus md_value_check(const MdSim *sim, const MdValue *value, MdShape shape, MdValueInfo *info) {
    Place place = {0};
    MdVariable *variable = NULL;
    if (value->kind & (MD_VALUE_COMPUTE | MD_VALUE_FIX))
        MD_TRY(locate(sim, value, shape, &place));
    else if (value->kind == MD_VALUE_VARIABLE)
        MD_TRY(need_variable(sim, value, shape, &variable));
    else if (value->kind == MD_VALUE_ATTRIBUTE ? shape != MD_PER_ATOM : shape == MD_VECTOR || shape == MD_LOCAL)
        return wrong_shape(value, shape);
    if (value->kind == MD_VALUE_KEYWORD)
        place.info.integer = value->keyword->integer;
    if (value->kind == MD_VALUE_ATTRIBUTE) {
        MdOperand attribute = value->attribute;
        place.info.integer = attribute.field <= MD_ATTRIBUTE_TYPE || attribute.field == MD_ATTRIBUTE_IMAGE ||
                             attribute.field == MD_ATTRIBUTE_MOLECULE || (is_property(value) && value->id[0] == 'i');
        MD_TRY(resolve_attribute(sim, value, &attribute));
    }
    if (info)
        *info = place.info;
    return MD_OK;
}

bool md_value_is_per_atom(const MdSim *sim, const MdValue *value) {
    if (value->kind == MD_VALUE_VARIABLE) {
        const MdVariable *variable = md_variable_find(sim, value->id);
        return variable && md_variable_shape(variable) == MD_PER_ATOM;
    }
    const MdSource *source = find_source(sim, value);
    return source ? source->field >= 0 : value->kind == MD_VALUE_ATTRIBUTE;
}

int md_value_local_rows(const MdSim *sim, const MdValue *value) {
    const MdSource *source = find_source(sim, value);
    return source ? source->local_rows : 0;
}

static MdStatus plan_source(MdSim *sim, const MdValue *value, MdShape shape, MdOperand *operand, int *length) {
    Place place;
    MD_TRY(locate(sim, value, shape, &place));
    MD_TRY(md_source_update(sim, place.source, place.shape));
    MD_TRY(locate(sim, value, shape, &place)); // the update may have changed the size and the place of the values
    *operand = place.operand;
    *length = place.info.length;
    return MD_OK;
}

static MdStatus plan(MdSim *sim, const MdValue *value, MdShape shape, MdOperand *operand, int *length) {
    MdVariable *variable = NULL;
    if (value->kind & (MD_VALUE_COMPUTE | MD_VALUE_FIX))
        return plan_source(sim, value, shape, operand, length);
    if (value->kind == MD_VALUE_VARIABLE) {
        MD_TRY(need_variable(sim, value, shape, &variable));
        if (value->index[0])
            return md_variable_plan_element(sim, variable, value->index[0], operand);
        return md_variable_plan(sim, variable, value->group ? value->group : MD_GROUP_ALL, operand, length);
    }
    MD_TRY(md_value_check(sim, value, shape, NULL));
    if (value->kind == MD_VALUE_KEYWORD)
        return md_keyword_plan(sim, value->keyword, operand);
    *operand = (MdOperand){.constant = value->constant};
    return value->kind == MD_VALUE_ATTRIBUTE ? resolve_attribute(sim, value, operand) : MD_OK;
}

MdStatus md_value_plan(MdSim *sim, const MdValue *value, MdShape shape, MdOperand *operand) {
    int length = 0;
    return plan(sim, value, shape, operand, &length);
}

MdStatus md_value_plan_vector(MdSim *sim, const MdValue *value, MdOperand *operand, int *length) {
    return plan(sim, value, MD_VECTOR, operand, length);
}

bool md_value_is_program(const MdSim *sim, const MdValue *value) {
    return value->kind == MD_VALUE_VARIABLE && md_value_is_per_atom(sim, value);
}

MdStatus md_value_plan_program(MdSim *sim, const MdValue *value, MdProgram *program) {
    MdVariable *variable = NULL;
    MD_TRY(need_variable(sim, value, MD_PER_ATOM, &variable));
    MD_BUILDER(builder, sim, &variable->storage);
    builder.group = value->group ? value->group : MD_GROUP_ALL;
    MD_TRY(md_push_variable(&builder, variable));
    return md_pop_program(&builder, program);
}

MdStatus md_value_plan_bound(MdSim *sim, const MdValue *value, const MdValue *bound, MdOperand column,
                             MdProgram *program) {
    MdVariable *variable = NULL, *internal = NULL;
    MD_TRY(need_variable(sim, value, MD_SCALAR, &variable));
    MD_TRY(need_variable(sim, bound, MD_SCALAR, &internal));
    if (internal->style != MD_STYLE_INTERNAL || value->index[0])
        return md_fail("%s: %s must be of the style equal, and %s of the style internal", value->user, value->text,
                       bound->text);
    MD_BUILDER(builder, sim, &variable->storage);
    builder.bound = internal;
    builder.binding = column;
    MD_TRY(md_push_variable(&builder, variable));
    return md_pop_program(&builder, program);
}

MdStatus md_values_plan(MdSim *sim, const MdValue *values, int count, int first, MdShape shape, MdBatch *batch,
                        int *length) {
    *batch = (MdBatch){first, md_min(count - first, MD_BATCH)};
    for (int k = 0; k < batch->count; k++) {
        const MdValue *value = &values[first + k];
        int found = 0;
        MD_TRY(plan(sim, value, shape, &batch->value[k], &found));
        if (shape != MD_VECTOR)
            continue;
        if (*length >= 0 && found != *length)
            return md_fail("%s: %s has the length %d, where %d is needed", value->user, value->text, found, *length);
        *length = found;
    }
    return MD_OK;
}

void md_value_hold(MdSim *sim, const MdValue *value, int64_t until) {
    MdSource *source = find_source(sim, value);
    if (source && source->hold)
        source->hold(sim, source, until);
}

MdStatus md_operand_read(MdSim *sim, const MdOperand *operand, int count, double *numbers) {
    MD_SCOPED double *block = NULL;
    MdOperand local = *operand;
    if (operand->kind == MD_OPERAND_ADDRESS && count > 0) {
        size_t span = (size_t)(count - 1) * (size_t)operand->at + 1;
        MD_TRY(MD_NEW(block, span));
        MD_TRY(md_plan_read(sim, block, operand->address, span * sizeof(double)));
        local.address = block;
    }
    for (int k = 0; k < count; k++)
        numbers[k] = md_operand(&local, &sim->atoms.host, k);
    return MD_OK;
}

MdStatus md_values_get(MdSim *sim, const MdValue *values, int count, double *numbers) {
    MD_SCOPED MdOperand *operands = NULL;
    MD_TRY(MD_NEW(operands, count));
    for (int late = 0; late <= 1; late++)
        for (int k = 0; k < count; k++)
            if ((values[k].keyword && values[k].keyword->stalls) == late)
                MD_TRY(md_value_plan(sim, &values[k], MD_SCALAR, &operands[k]));
    for (int k = 0; k < count; k++)
        MD_TRY(md_operand_read(sim, &operands[k], 1, &numbers[k]));
    return MD_OK;
}

MdStatus md_value_get(MdSim *sim, const MdValue *value, double *number) {
    return md_values_get(sim, value, 1, number);
}

// Brings an operand's values for the owned atoms to the host.
static MdStatus fetch_atoms(MdSim *sim, MdStorage *storage, MdOperand operand, double **numbers) {
    MD_BUILDER(builder, sim, storage);
    MD_TRY(md_push(&builder, operand, MD_PER_ATOM, 0));
    MD_TRY(md_pop(&builder, MD_PER_ATOM, &operand, NULL));
    MD_TRY(md_host_atoms(sim));
    int count = sim->atoms.host.count;
    MD_TRY(MD_NEW(*numbers, count));
    if (operand.kind == MD_OPERAND_COLUMN && !(md_field(&sim->atoms.host, operand.field)->flags & MD_FIELD_HOSTED))
        return md_plan_read(sim, *numbers, md_reals(&sim->backend->view, operand.field, operand.at),
                            (size_t)count * sizeof(double));
    return md_operand_read(sim, &operand, count, *numbers);
}

MdStatus md_value_get_atoms(MdSim *sim, const MdValue *value, double **numbers) {
    MdOperand operand;
    MdStorage storage = {0};
    MD_TRY(md_value_plan(sim, value, MD_PER_ATOM, &operand));
    MdStatus status = fetch_atoms(sim, &storage, operand, numbers);
    md_storage_release(sim, &storage);
    return status;
}
