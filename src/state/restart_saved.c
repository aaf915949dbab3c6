#include "state/restart_saved.h"

#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "compute/compute.h"
#include "fix/fix.h"
#include "io/output.h"
#include "kernel/op/fields.h"
#include "state/restart.h"

#include <string.h>

// The list "sources" has a line "kind ID style count" for each fix or compute that keeps anything.
typedef struct {
    const char *kind, *id, *style;
    int count;
    double *state;
    bool used;
} Entry;

typedef struct {
    MdOutput output; // never due: it only learns when a run begins
    char *list;
    Entry *entries;
    int count;
    int64_t step;
    uint64_t velocities; // their fingerprint
} Saved;

static MdStatus pass_state(MdArchive *archive, const Entry *entry) {
    MD_SCOPED char *name = NULL;
    MD_TRY(md_text_set(&name, "%s/%s", entry->kind[0] == 'f' ? "fixes" : "computes", entry->id));
    return entry->count ? md_archive_values(archive, name, MD_ARCHIVE_REAL, entry->count, entry->state) : MD_OK;
}

static int state_count(const MdSource *source) {
    return source->kind == 'f' ? ((const MdFix *)source)->state_count : ((const MdCompute *)source)->state_count;
}

static MdStatus write_state(MdSim *sim, MdArchive *archive, MdSource *source) {
    Entry entry = {&source->kind, source->id, .count = state_count(source)};
    MD_SCOPED double *fetched = NULL;
    if (source->kind == 'f') {
        if (md_fix_style(source)->save)
            MD_TRY(md_fix_style(source)->save(sim, (MdFix *)source));
        MD_TRY(MD_NEW(fetched, entry.count));
        MD_TRY(md_plan_read(sim, fetched, ((const MdFix *)source)->state, (size_t)entry.count * sizeof *fetched));
    }
    entry.state = fetched ? fetched : ((const MdCompute *)source)->state;
    return pass_state(archive, &entry);
}

static bool is_saved(const MdSim *sim, int field) {
    return md_field(&sim->atoms.host, field)->flags & MD_FIELD_RESTART;
}

static bool keeps_anything(const MdSim *sim, const MdSource *source) {
    bool any = state_count(source);
    for (int k = 0; k < source->owned_fields.count; k++)
        any |= is_saved(sim, source->owned_fields.field[k]);
    return any;
}

MdStatus md_saved_write(MdSim *sim, MdArchive *archive) {
    MD_SCOPED char *list = NULL;
    MD_TRY(md_text_set(&list, "%s", ""));
    for (MdSource *source = sim->sources; source; source = source->next) {
        int count = state_count(source);
        if (keeps_anything(sim, source))
            MD_TRY(md_text_set(&list, "%s%c %s %s %d\n", list, source->kind, source->id, source->style, count));
        if (count)
            MD_TRY(write_state(sim, archive, source));
    }
    return md_archive_text(archive, "sources", &list);
}

// Independent of the order of the atoms, and of which rank has them.
static MdStatus fingerprint_velocities(MdSim *sim, uint64_t *fingerprint) {
    const MdView *host = &sim->atoms.host;
    MD_TRY(md_host_atoms(sim));
    int64_t halves[2] = {host->count, 0};
    for (int d = 0; d < 3; d++)
        for (int i = 0; i < host->count; i++) {
            uint32_t bits[2];
            memcpy(bits, &md_reals(host, MD_V, d)[i], sizeof bits);
            halves[0] += bits[0] >> 8;
            halves[1] += bits[1] >> 8;
        }
    MD_TRY(md_comm_reduce_long(sim->comm, halves, 2, MD_COMM_SUM));
    *fingerprint = (uint64_t)halves[0] + ((uint64_t)halves[1] << 24);
    return MD_OK;
}

// A run starts with forces from the velocities as they are. The interrupted run got those of this step half a kick
// earlier, which matters for any drag. So evaluate them again as it did, unless the script has set new velocities.
static MdStatus repeat_forces(MdSim *sim, const Saved *saved) {
    MdFieldPair swap = {MD_V, md_field_find(sim, MD_SAVED_FIELD MD_FORCE_VELOCITY)};
    uint64_t velocities = 0;
    if (swap.from < 0 || sim->run.minimizes || sim->step != saved->step)
        return MD_OK;
    MD_TRY(fingerprint_velocities(sim, &velocities));
    if (velocities != saved->velocities)
        return MD_OK;
    MD_TRY(md_plan_map(sim, swap_fields, MD_OWNED, MD_WRITE_V, &swap, MD_NO_SUM));
    MD_TRY(md_plan_forces(sim));
    MD_TRY(md_fixes_call(sim, MD_POST_FORCE));
    return md_plan_map(sim, swap_fields, MD_OWNED, MD_WRITE_V, &swap, MD_NO_SUM);
}

static void drop_entries(Saved *saved) {
    for (int k = 0; k < saved->count; k++)
        free(saved->entries[k].state);
    saved->count = 0;
}

static MdStatus begin_run(MdSim *sim, MdOutput *output) {
    Saved *saved = (Saved *)output;
    MD_TRY(repeat_forces(sim, saved));
    for (int k = 0; k < saved->count; k++) {
        const Entry *entry = &saved->entries[k];
        if (!entry->used)
            md_log(sim->log, "The restart file's state of %s %s (%s) was not used\n",
                   entry->kind[0] == 'f' ? "fix" : "compute", entry->id, entry->style);
    }
    drop_entries(saved);
    if (saved->step < 0 || sim->run.last == sim->step) // after `run 0`, the next run repeats the forces too
        return MD_OK;
    saved->step = -1;
    MD_TRY(md_plan_sync(sim));
    MD_FOR_FIELDS (f, sim, MD_FIELD_USED)
        if (strncmp(sim->atoms.name[f], MD_SAVED_FIELD, strlen(MD_SAVED_FIELD)) == 0)
            md_field_remove(sim, f);
    return MD_OK;
}

static void destroy(MD_UNUSED MdSim *sim, MdOutput *output) {
    Saved *saved = (Saved *)output;
    drop_entries(saved);
    free(saved->entries);
    free(saved->list);
    free(saved);
}

static MdStatus read_entry(MdArchive *archive, char *line, Entry *entry) {
    *entry = (Entry){0};
    entry->kind = strsep(&line, " ");
    entry->id = strsep(&line, " ");
    entry->style = strsep(&line, " ");
    int64_t count = 0;
    if (!line || !md_parse_integer(line, &count) || count < 0 || count > INT32_MAX)
        return md_archive_damaged(archive, "sources");
    entry->count = (int)count;
    MD_TRY(MD_NEW(entry->state, count));
    return pass_state(archive, entry);
}

MdStatus md_saved_read(MdSim *sim, MdArchive *archive) {
    Saved *saved = NULL;
    MD_TRY(MD_NEW(saved, 1));
    *saved = (Saved){{.due = INT64_MAX, .begin = begin_run, .destroy = destroy}, .step = sim->step};
    md_output_add(sim, &saved->output);
    MD_TRY(md_archive_text(archive, "sources", &saved->list));
    char *rest = NULL;
    for (char *line = strtok_r(saved->list, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        MD_TRY(MD_RESIZE(saved->entries, saved->count + 1));
        MD_TRY(read_entry(archive, line, &saved->entries[saved->count++]));
    }
    for (int k = 0; k < saved->count; k++) // the fields of a fix that precedes the box have been read with the atoms
        saved->entries[k].used = saved->entries[k].kind[0] == 'f' && md_source_find(sim, 'f', saved->entries[k].id);
    return fingerprint_velocities(sim, &saved->velocities);
}

static const Saved *saved_of(const MdSim *sim) {
    const MdOutput *output = sim->outputs;
    while (output && output->begin != begin_run)
        output = output->next;
    return (const Saved *)output;
}

bool md_saved_has_run(const MdSim *sim) {
    const Saved *saved = saved_of(sim);
    return saved && saved->step < 0;
}

bool md_saved_is_unclaimed(const MdSim *sim) {
    const Saved *saved = saved_of(sim);
    for (int k = 0; saved && k < saved->count; k++)
        if (!saved->entries[k].used)
            return true;
    return false;
}

static Entry *entry_for(const MdSim *sim, const MdSource *source) {
    const Saved *saved = saved_of(sim);
    for (int k = 0; saved && k < saved->count; k++) {
        Entry *entry = &saved->entries[k];
        if (entry->kind[0] == source->kind && strcmp(entry->id, source->id) == 0 &&
            strcmp(entry->style, source->style) == 0)
            return entry;
    }
    return NULL;
}

static MdStatus restore_field(MdSim *sim, int field) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED char *name = NULL;
    MD_TRY(md_text_set(&name, MD_SAVED_FIELD "%s", sim->atoms.name[field]));
    MdFieldPair copy = {field, md_field_find(sim, name)};
    if (copy.from < 0 || md_field(host, copy.from)->columns != md_field(host, field)->columns ||
        md_field(host, copy.from)->bytes != sizeof(double)) {
        md_warn(sim->log, "The restart file has no values that fit %s", sim->atoms.name[field]);
        return MD_OK;
    }
    return md_plan_map(sim, copy_field, MD_OWNED, 0, &copy, MD_NO_SUM);
}

static MdStatus restore_fix(MdSim *sim, MdFix *fix, const Entry *entry) {
    size_t bytes = (size_t)entry->count * sizeof(double);
    MD_SCOPED double *state = NULL;
    MD_TRY(MD_NEW(state, entry->count));
    memcpy(state, entry->state, bytes);
    if (fix->style->restore)
        fix->style->restore(sim, fix, state);
    return md_plan_write(sim, fix->state, state, bytes);
}

MdStatus md_restart_restore(MdSim *sim, MdSource *source) {
    Entry *entry = entry_for(sim, source);
    if (entry && entry->count && source->kind == 'c' && source->varies_in_size) {
        MD_TRY(MD_RESIZE(((MdCompute *)source)->state, entry->count));
        ((MdCompute *)source)->state_count = entry->count;
    }
    if (!entry || !keeps_anything(sim, source))
        return MD_OK;
    entry->used = true;
    bool fits = entry->count == state_count(source);
    if (!fits && source->kind == 'f') {
        md_warn(sim->log, "Fix %s has other settings than in the restart file, so it starts afresh", source->id);
        return MD_OK;
    }
    md_log(sim->log, "Restoring the state of %s %s from the restart file\n", source->kind == 'f' ? "fix" : "compute",
           source->id);
    if (entry->count && source->kind == 'f')
        MD_TRY(restore_fix(sim, (MdFix *)source, entry));
    else if (entry->count && fits)
        memcpy(((MdCompute *)source)->state, entry->state, (size_t)entry->count * sizeof(double));
    for (int k = 0; k < source->owned_fields.count; k++)
        if (is_saved(sim, source->owned_fields.field[k]))
            MD_TRY(restore_field(sim, source->owned_fields.field[k]));
    return MD_OK;
}
