// fix vector: keeps every sample of some global scalars, or the latest `nmax`.
#include "fix/averaging.h"
#include "kernel/op/average.h"

enum { FIRST_CAPACITY = 1024 };

typedef struct {
    MdAveraging averaging;
    int most;
    double *table;
    int capacity, first, rows; // in samples
} Vector;

static void set_outputs(Vector *vector) {
    MdSource *source = &vector->averaging.fix.source;
    int columns = vector->averaging.count;
    *(columns == 1 ? &source->vector : &source->array) = vector->table + (size_t)vector->first * columns;
    *(columns == 1 ? &source->length : &source->rows) = vector->rows;
    source->columns = columns == 1 ? 0 : columns;
}

// Moves the samples to the start of the table, which grows if they fill more than half of it.
static MdStatus make_room(MdSim *sim, Vector *vector) {
    MdAveraging *averaging = &vector->averaging;
    double *old = vector->table, *larger = NULL;
    if (vector->rows > vector->first) {
        MD_TRY(md_averaging_table(sim, averaging, 2.0 * vector->capacity * averaging->count, &larger));
        vector->capacity *= 2;
        vector->table = larger;
    }
    MdCopyValues copy = {vector->table, old + (size_t)vector->first * averaging->count};
    vector->first = 0;
    MD_TRY(md_plan_map(sim, copy_values, vector->rows * averaging->count, 0, &copy, MD_NO_SUM));
    return md_source_drop_values(sim, &averaging->fix.source, larger ? old : NULL);
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    Vector *vector = (Vector *)fix;
    MdAveraging *averaging = &vector->averaging;
    if (!md_averaging_due(sim, averaging))
        return MD_OK;
    if (vector->first + vector->rows == vector->capacity)
        MD_TRY(make_room(sim, vector));
    set_outputs(vector); // a value may refer to this fix
    MD_TRY(
        md_averaging_store(sim, averaging, vector->table + (size_t)(vector->first + vector->rows) * averaging->count));
    if (vector->rows == vector->most)
        vector->first++;
    else
        vector->rows++;
    set_outputs(vector);
    return MD_OK;
}

static void start_over(MdSource *source) {
    Vector *vector = (Vector *)source;
    md_averaging_start_over(source);
    vector->first = vector->rows = 0;
    set_outputs(vector);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Vector *vector = (Vector *)fix;
    MdAveraging *averaging = &vector->averaging;
    MdValueInfo info;
    md_averaging_start(averaging);
    fix->source.start_over = start_over;
    MD_TRY(md_args_int(args, "Nevery", 1, INT32_MAX, &averaging->every));
    averaging->frequency = averaging->every;
    MD_TRY(md_averaging_values(sim, averaging, args, MD_SCALAR));
    vector->most = INT32_MAX;
    if (md_args_take(args, "nmax"))
        MD_TRY(md_args_int(args, "nmax", 1, INT32_MAX, &vector->most));
    MD_TRY(md_value_check(sim, averaging->values, MD_SCALAR, &info));
    fix->source.array_extensive = info.extensive;
    fix->source.vector_extensive = info.extensive ? ~0ULL : 0;
    fix->source.varies_in_size = true;
    vector->capacity = FIRST_CAPACITY;
    MD_TRY(md_averaging_table(sim, averaging, (double)vector->capacity * averaging->count, &vector->table));
    set_outputs(vector);
    return MD_OK;
}

MD_FIX_STYLE(vector) = {"vector", sizeof(Vector), create, MD_AVERAGING_HOOKS(end_of_step)};
