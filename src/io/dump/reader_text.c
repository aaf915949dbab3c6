// Reads what dump atom, custom and xyz write.
#include "base/log.h"
#include "base/memory.h"
#include "io/dump/binary.h"
#include "io/dump/reader.h"
#include "io/lines.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

typedef struct {
    MdDumpReader base;
    MdLog *log;
    MdLines lines;
    int64_t unread, frames;
    int columns, column_of[MD_READ_FIELDS];
    bool warned;
} Reader;

static MdStatus next_line(Reader *reader) {
    MD_TRY(md_lines_next_words(&reader->lines));
    return reader->lines.ended ? md_lines_fail(&reader->lines, "the file ends in the middle of a frame") : MD_OK;
}

static MdStatus blame(const Reader *reader, MdStatus status) {
    return status == MD_OK ? MD_OK : md_lines_blame(&reader->lines);
}

static bool take_item(Reader *reader, const char *name) {
    MdArgs *words = &reader->lines.words;
    words->next = 0;
    return md_args_take(words, "ITEM:") && md_args_take(words, name);
}

static MdStatus need_item(Reader *reader, const char *name) {
    return take_item(reader, name) ? MD_OK : md_lines_fail(&reader->lines, "expected ITEM: %s", name);
}

static MdStatus read_count(Reader *reader, const char *item, const char *what, int64_t *count) {
    MD_TRY(need_item(reader, item));
    MD_TRY(next_line(reader));
    MD_TRY(blame(reader, md_args_long(&reader->lines.words, what, 0, INT64_MAX / 2, count)));
    return next_line(reader);
}

// Of the words after ITEM: BOX, only the names of the tilts count. They may stand before or after the boundaries.
static MdStatus read_box_words(Reader *reader, bool *triclinic) {
    const char *last_tilt = "";
    for (MdArgs *words = &reader->lines.words; md_args_more(words); words->next++) {
        const char *word = md_args_peek(words);
        if (strcmp(word, "abc") == 0)
            return md_lines_fail(&reader->lines, "general triclinic boxes are not supported");
        if (fnmatch("@(xy|xz|yz)", word, FNM_EXTMATCH) != 0)
            continue;
        if (strcmp(last_tilt, word) >= 0)
            return md_lines_fail(&reader->lines, "the tilts must come in the order xy xz yz");
        last_tilt = word;
    }
    *triclinic = *last_tilt;
    return MD_OK;
}

static void warn_of_unnamed_tilt(Reader *reader) {
    double number = 0;
    if (reader->warned || !md_parse_real(md_args_peek(&reader->lines.words), &number) || number == 0)
        return;
    reader->warned = true;
    md_warn(reader->log,
            "%s, line %" PRId64 ": %g is not read as a tilt, because ITEM: BOX BOUNDS lacks the words xy xz yz",
            reader->lines.path, reader->lines.number, number);
}

static MdStatus read_box(Reader *reader) {
    MdArgs *words = &reader->lines.words;
    MdBox *box = &reader->base.box;
    bool triclinic = false;
    MD_TRY(need_item(reader, "BOX"));
    MD_TRY(read_box_words(reader, &triclinic));
    *box = (MdBox){.triclinic = triclinic};
    for (int d = 0; d < 3; d++) {
        MD_TRY(next_line(reader));
        MD_TRY(blame(reader, md_args_real(words, "the lower bound", &box->lo[d])));
        MD_TRY(blame(reader, md_args_real(words, "the upper bound", &box->hi[d])));
        if (triclinic)
            MD_TRY(blame(reader, md_args_real(words, "the tilt", &box->tilt[d])));
        else
            warn_of_unnamed_tilt(reader);
    }
    md_dump_untilt_bounds(box);
    return next_line(reader);
}

static MdStatus find_columns(Reader *reader, const MdArgs *titles) {
    reader->columns = titles->count - titles->next;
    return blame(reader, md_dump_find_columns(&reader->base, titles, reader->column_of));
}

static MdStatus read_native_header(Reader *reader) {
    while (take_item(reader, "UNITS") || take_item(reader, "TIME")) {
        MD_TRY(next_line(reader));
        MD_TRY(next_line(reader));
    }
    MD_TRY(read_count(reader, "TIMESTEP", "the step", &reader->base.step));
    MD_TRY(read_count(reader, "NUMBER", "the number of atoms", &reader->base.atoms));
    MD_TRY(read_box(reader));
    MD_TRY(need_item(reader, "ATOMS"));
    reader->base.has_box = true;
    return find_columns(reader, &reader->lines.words);
}

// Atoms are numbered in the order of their lines, and frames from 0.
static MdStatus read_xyz_header(Reader *reader) {
    MdArgs *words = &reader->lines.words;
    MD_TRY(blame(reader, md_args_long(words, "the number of atoms", 0, INT64_MAX / 2, &reader->base.atoms)));
    MD_TRY(md_lines_next(&reader->lines));
    reader->base.step = reader->frames++;
    MD_TRY(find_columns(reader, &(MdArgs){"", (char *[]){"type", "x", "y", "z", "id"}, 5}));
    reader->columns--;
    return MD_OK;
}

static MdStatus next_frame(MdDumpReader *base) {
    Reader *reader = (Reader *)base;
    for (; reader->unread > 0; reader->unread--)
        MD_TRY(next_line(reader));
    MD_TRY(md_lines_next_words(&reader->lines));
    if ((base->ended = reader->lines.ended))
        return MD_OK;
    MD_TRY(base->request->format == MD_FORMAT_XYZ ? read_xyz_header(reader) : read_native_header(reader));
    reader->unread = base->atoms;
    return MD_OK;
}

static MdStatus read_atom(Reader *reader, MdDumpAtom atom) {
    MdArgs *words = &reader->lines.words;
    const MdDumpRequest *request = reader->base.request;
    if (words->count < reader->columns)
        return md_fail("expected %d numbers for an atom, found %d words", reader->columns, words->count);
    atom[MD_READ_ID] = (double)(reader->base.atoms - reader->unread);
    for (int field = 0; field < MD_READ_FIELDS; field++) {
        words->next = reader->column_of[field];
        if (request->wanted[field] && words->next < reader->columns)
            MD_TRY(md_args_real(words, md_dump_field_names[field], &atom[field]));
    }
    return MD_OK;
}

static MdStatus read_atoms(MdDumpReader *base, int count, MdDumpAtom *atoms) {
    Reader *reader = (Reader *)base;
    for (int k = 0; k < count; k++) {
        MD_TRY(next_line(reader));
        reader->unread--;
        MD_TRY(blame(reader, read_atom(reader, atoms[k])));
    }
    return MD_OK;
}

static void close_reader(MdDumpReader *base) {
    md_lines_close(&((Reader *)base)->lines);
    free(base);
}

MdStatus md_text_reader_open(const MdSim *sim, MdComm *comm, const char *path, const MdDumpRequest *request,
                             MdDumpReader **opened) {
    Reader *reader = NULL;
    if (request->format == MD_FORMAT_NATIVE && md_binary_dump_named(path))
        return md_binary_reader_open(comm, path, request, opened);
    MD_TRY(MD_NEW(reader, 1));
    reader->base = (MdDumpReader){next_frame, read_atoms, close_reader, path, request};
    reader->log = sim->log;
    *opened = &reader->base;
    MD_TRY(md_lines_open(comm, &reader->lines, path));
    reader->lines.words.command = "dump file";
    return MD_OK;
}
