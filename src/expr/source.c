#include "expr/source.h"

#include "base/memory.h"

#include <string.h>

typedef struct MdOwnedValues {
    struct MdOwnedValues *next;
    double *values;
    size_t count;
} MdOwnedValues;

MdSource *md_source_find(const MdSim *sim, char kind, const char *id) {
    MdSource *source = sim->sources;
    while (source && (source->kind != kind || strcmp(source->id, id) != 0))
        source = source->next;
    return source;
}

MdStatus md_source_need(const MdSim *sim, char kind, const char *id, const char *user, MdSource **source) {
    *source = md_source_find(sim, kind, id);
    return *source ? MD_OK : md_fail("%s: there is no %s '%s'", user, kind == 'c' ? "compute" : "fix", id);
}

static MdSource **link_to(MdSim *sim, const MdSource *source) {
    MdSource **link = &sim->sources;
    while (*link != source)
        link = &(*link)->next;
    return link;
}

MdStatus md_source_new(MdSim *sim, char kind, const char *id, size_t bytes, MdSource **source) {
    MdSource *old = md_source_find(sim, kind, id), *made = md_allocate(1, bytes);
    if (!made || md_text_set(&made->id, "%s", id) != MD_OK) {
        free(made);
        return MD_ERROR;
    }
    made->kind = kind;
    made->field = -1;
    made->next = old;
    *source = *link_to(sim, old) = made;
    if (old)
        md_source_delete(sim, old);
    return MD_OK;
}

static void free_values(MdSim *sim, MdOwnedValues **link) {
    MdOwnedValues *owned = *link;
    *link = owned->next;
    md_globals_free(sim, owned->values, owned->count);
    free(owned);
}

void md_source_delete(MdSim *sim, MdSource *source) {
    *link_to(sim, source) = source->next;
    if (source->destroy)
        source->destroy(sim, source);
    while (source->owned_values)
        free_values(sim, &source->owned_values);
    for (int f = 0; f < MD_MAX_FIELDS; f++)
        if (source->owned_fields >> f & 1)
            md_field_remove(sim, f);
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
    MD_TRY(md_field_add(sim, full_name, sizeof(double), columns, flags, field));
    source->owned_fields |= MD_FIELD(*field);
    return MD_OK;
}

MdStatus md_source_per_atom(MdSim *sim, MdSource *source, int columns) {
    source->atom_columns = columns > 1 ? columns : 0;
    return md_source_field(sim, source, "values", columns, MD_FIELD_SCRATCH, &source->field);
}

MdStatus md_source_update(MdSim *sim, MdSource *source, MdShape shape) {
    source->read_step = sim->step;
    if (source->kind == 'f')
        md_plan_keep_reports(sim);
    if (!source->update || source->fresh[shape] == md_plan_epoch(sim))
        return MD_OK;
    if (source->busy)
        return md_fail("%c_%s refers to itself: the definition is circular", source->kind, source->id);
    source->busy = true;
    MdStatus status = source->update(sim, source, shape);
    source->busy = false;
    MD_TRY(status);
    source->fresh[shape] = md_plan_epoch(sim);
    return MD_OK;
}
