#include "expr/source.h"

#include "base/memory.h"

#include <string.h>

typedef struct MdOwnedValues {
    struct MdOwnedValues *next;
    double *values;
    size_t count;
} MdOwnedValues;

MdSource *md_source_find(const MdSim *sim, char kind, const char *id) {
    return md_index_find(kind == 'f' ? &sim->fixes : &sim->computes, id);
}

MdStatus md_source_need(const MdSim *sim, char kind, const char *id, const char *user, MdSource **source) {
    *source = md_source_find(sim, kind, id);
    return *source ? MD_OK : md_fail("%s: there is no %s '%s'", user, kind == 'c' ? "compute" : "fix", id);
}

static MdIndex *index_of(MdSim *sim, char kind) {
    return kind == 'f' ? &sim->fixes : &sim->computes;
}

// `next` is NULL for the end.
static void insert_before(MdSim *sim, MdSource *source, MdSource *next) {
    MdSource *follower = next ? next : sim->sources ? sim->sources : source;
    source->next = next;
    source->before = follower->before;
    *(next == sim->sources ? &sim->sources : &source->before->next) = source;
    follower->before = source;
}

static void take_out(MdSim *sim, const MdSource *source) {
    (source->next ? source->next : sim->sources)->before = source->before;
    *(source == sim->sources ? &sim->sources : &source->before->next) = source->next;
}

MdStatus md_source_new(MdSim *sim, char kind, const char *id, size_t bytes, MdSource **source) {
    MdSource *old = md_source_find(sim, kind, id), *made = md_allocate(1, bytes);
    if (!made || md_text_set(&made->id, "%s", id) != MD_OK || md_index_put(index_of(sim, kind), made) != MD_OK) {
        free(made ? made->id : NULL);
        free(made);
        return MD_ERROR;
    }
    made->kind = kind;
    made->field = -1;
    insert_before(sim, made, old);
    if (old)
        md_source_delete(sim, old);
    *source = made;
    return MD_OK;
}

static void free_values(MdSim *sim, MdOwnedValues **link) {
    MdOwnedValues *owned = *link;
    *link = owned->next;
    md_globals_free(sim, owned->values, owned->count);
    free(owned);
}

void md_source_delete(MdSim *sim, MdSource *source) {
    take_out(sim, source);
    md_index_remove(index_of(sim, source->kind), source);
    if (source->destroy)
        source->destroy(sim, source);
    while (source->owned_values)
        free_values(sim, &source->owned_values);
    md_owned_fields_remove(sim, &source->owned_fields);
    free(source->id);
    free(source);
}

MdStatus md_source_abandon(MdSim *sim, MdSource *source) {
    // A dry pass goes on, and would run what has been planned for the source after it is gone.
    if (sim->dry)
        MD_TRY(md_plan_sync(sim));
    md_source_delete(sim, source);
    return MD_ERROR;
}

MdStatus md_source_values(MdSim *sim, MdSource *source, size_t count, double **values) {
    MdOwnedValues *owned = NULL;
    MD_TRY(MD_NEW(owned, 1));
    *owned = (MdOwnedValues){source->owned_values, NULL, count};
    source->owned_values = owned;
    MD_TRY(md_globals_new(sim, count, &owned->values));
    *values = owned->values;
    return MD_OK;
}

MdStatus md_source_drop_values(MdSim *sim, MdSource *source, double *values) {
    if (!values)
        return MD_OK;
    MD_TRY(md_plan_sync(sim));
    MdOwnedValues **link = &source->owned_values;
    while ((*link)->values != values)
        link = &(*link)->next;
    free_values(sim, link);
    return MD_OK;
}

MdStatus md_source_renew_values(MdSim *sim, MdSource *source, size_t count, double **values) {
    MD_TRY(md_source_drop_values(sim, source, *values));
    *values = NULL;
    return md_source_values(sim, source, count ? count : 1, values);
}

MdStatus md_source_field(MdSim *sim, MdSource *source, const char *name, int columns, unsigned flags, int *field) {
    MD_SCOPED char *full_name = NULL;
    MD_TRY(md_text_set(&full_name, "%c_%s.%s", source->kind, source->id, name));
    return md_owned_field_add(sim, &source->owned_fields, full_name, columns, flags, field);
}

MdStatus md_source_per_atom(MdSim *sim, MdSource *source, int columns) {
    source->atom_columns = columns > 1 ? columns : 0;
    return md_source_field(sim, source, "values", columns, MD_FIELD_SCRATCH, &source->field);
}

MdStatus md_source_adopt_zeros(MD_UNUSED MdSim *sim, MD_UNUSED MdSource *source) {
    return MD_OK;
}

MdStatus md_source_update(MdSim *sim, MdSource *source, MdShape shape) {
    source->read_step = sim->step;
    if (source->kind == 'f')
        md_plan_keep_reports(sim);
    uint64_t *fresh = &source->fresh[shape == source->with_scalar ? MD_SCALAR : shape];
    if (!source->update || *fresh == md_plan_epoch(sim))
        return MD_OK;
    if (source->busy)
        return md_fail("%c_%s refers to itself: the definition is circular", source->kind, source->id);
    source->busy = true;
    MdStatus status = source->update(sim, source, shape);
    source->busy = false;
    MD_TRY(status);
    *fresh = md_plan_epoch(sim);
    return MD_OK;
}
