#include "io/atom_file.h"

#include "base/memory.h"
#include "io/lines.h"

#include <inttypes.h>

typedef struct {
    MdAtomFile file;
    MdLines lines;
} Reader;

typedef struct {
    int64_t id;
    int atom;
} Entry;

static MdStatus take_count(MdArgs *words, int64_t *count) {
    MD_TRY(md_args_long(words, "the number of lines", 0, INT64_MAX, count));
    return md_args_more(words) ? md_fail("%s: a set must start with its number of lines", words->command) : MD_OK;
}

static MdStatus take_line(MdLines *lines, int64_t largest_id, Entry *key, double *value) {
    if (lines->ended)
        return md_fail("%s: the file ends within a set", lines->words.command);
    MD_TRY(md_args_long(&lines->words, "the atom's ID", 1, largest_id, &key->id));
    return md_args_real(&lines->words, "the value", value);
}

// Atoms that the set leaves out get 0.
static MdStatus read_set(MdSim *sim, MdAtomFile *file, bool *found) {
    MdLines *lines = &((Reader *)file)->lines;
    const MdView *host = &sim->atoms.host;
    MD_SCOPED Entry *index = NULL;
    int64_t count = 0, largest_id = INT64_MAX;
    MD_TRY(md_lines_next_words(lines));
    if (!(*found = !lines->ended))
        return MD_OK;
    if (take_count(&lines->words, &count) != MD_OK)
        return md_lines_blame(lines);
    MD_TRY(md_edit_atoms(sim));
    if (!sim->dry)
        MD_TRY(md_atoms_largest_id(sim, &largest_id));
    MD_TRY(MD_NEW(index, host->count));
    for (int i = 0; i < host->count; i++) {
        index[i] = (Entry){md_ids(host)[i], i};
        md_reals(host, file->field, 0)[i] = 0;
    }
    qsort(index, (size_t)host->count, sizeof *index, md_compare_ids);
    for (int64_t k = 0; k < count; k++) {
        Entry key = {0};
        double value = 0;
        MD_TRY(md_lines_next_words(lines));
        if (take_line(lines, largest_id, &key, &value) != MD_OK)
            return md_lines_blame(lines);
        const Entry *owned = bsearch(&key, index, (size_t)host->count, sizeof key, md_compare_ids);
        if (owned)
            md_reals(host, file->field, 0)[owned->atom] = value;
    }
    return MD_OK;
}

static void close_reader(MdSim *sim, MdAtomFile *file) {
    if (file->field >= 0)
        md_field_remove(sim, file->field);
    md_lines_close(&((Reader *)file)->lines);
    free(file);
}

MdStatus md_atom_file_open(MdSim *sim, const char *path, MdAtomFile **file) {
    Reader *reader = NULL;
    bool found = false;
    MD_TRY(md_sim_needs_box(sim, "variable atomfile"));
    MD_TRY(MD_NEW(reader, 1));
    reader->file = (MdAtomFile){-1, read_set, close_reader};
    *file = &reader->file;
    MD_TRY(md_lines_open(sim->comm, &reader->lines, path));
    reader->lines.words.command = "variable atomfile";
    MD_TRY(md_field_add(sim, "atomfile", sizeof(double), 1, MD_FIELD_KEPT, &reader->file.field));
    MD_TRY(read_set(sim, *file, &found));
    return found ? MD_OK : md_fail("variable atomfile: the file %s has no values", path);
}
