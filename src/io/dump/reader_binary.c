// Reads the layout of binary.h. Rank 0 has the file, and every rank sees all of it.
#include "base/memory.h"
#include "io/dump/binary.h"
#include "io/dump/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { LONGEST_TEXT = 1 << 20, BLOCK_VALUES = 1 << 17 };

typedef struct {
    MdDumpReader base;
    MdComm *comm;
    FILE *file;
    int columns, column_of[MD_READ_FIELDS];
    int64_t unread;         // rows of the frame
    int chunks, chunk_rows; // that are left
    double *block;
} Reader;

static MdStatus damaged(const Reader *reader) {
    return md_fail("Cannot read %s: it is damaged, or not a binary dump in the layout and byte order that mdrun writes",
                   reader->base.path);
}

// With `ended`, the file may end here.
static MdStatus take_or_end(Reader *reader, void *into, size_t bytes, bool *ended) {
    size_t got = reader->file ? fread(into, 1, bytes, reader->file) : 0;
    if (reader->file && ferror(reader->file))
        return md_fail("Cannot read %s: %s", reader->base.path, strerror(errno));
    MD_TRY(md_comm_broadcast(reader->comm, &got, sizeof got, 0));
    if (ended && (*ended = !got))
        return MD_OK;
    if (got < bytes)
        return md_fail("Cannot read %s: the file ends in the middle of a frame", reader->base.path);
    return md_comm_broadcast(reader->comm, into, bytes, 0);
}

static MdStatus take(Reader *reader, void *into, size_t bytes) {
    return take_or_end(reader, into, bytes, NULL);
}

static MdStatus take_int(Reader *reader, int least, int most, int32_t *value) {
    MD_TRY(take(reader, value, sizeof *value));
    return *value >= least && *value <= most ? MD_OK : damaged(reader);
}

static MdStatus take_text(Reader *reader, char **text) {
    int32_t length = 0;
    MD_TRY(take_int(reader, 0, LONGEST_TEXT, &length));
    MD_TRY(MD_RESIZE(*text, length + 1));
    (*text)[length] = '\0';
    return take(reader, *text, (size_t)length);
}

static MdStatus take_box(Reader *reader) {
    MdBox *box = &reader->base.box;
    int32_t triclinic = 0, faces[6];
    double numbers[9] = {0};
    MD_TRY(take_int(reader, 0, 1, &triclinic));
    MD_TRY(take(reader, faces, sizeof faces));
    MD_TRY(take(reader, numbers, (triclinic ? 9 : 6) * sizeof *numbers));
    *box = (MdBox){.triclinic = triclinic};
    for (int d = 0; d < 3; d++) {
        box->lo[d] = numbers[2 * d];
        box->hi[d] = numbers[2 * d + 1];
        box->tilt[d] = numbers[6 + d];
        if (!isfinite(box->lo[d] + box->hi[d] + box->tilt[d]))
            return damaged(reader);
    }
    md_dump_untilt_bounds(box);
    return MD_OK;
}

static MdStatus take_columns(Reader *reader) {
    MD_SCOPED char *text = NULL, **words = NULL;
    char has_time = 0, *rest = NULL;
    MD_TRY(take_int(reader, 1, BLOCK_VALUES, &reader->columns));
    MD_TRY(take_text(reader, &text)); // the units
    MD_TRY(take(reader, &has_time, 1));
    MD_TRY(take(reader, &(double){0}, has_time ? sizeof(double) : 0));
    MD_TRY(take_text(reader, &text));
    MD_TRY(MD_NEW(words, reader->columns));
    MdArgs titles = {.word = words};
    for (char *word = strtok_r(text, " ", &rest); word && titles.count < reader->columns;
         word = strtok_r(NULL, " ", &rest))
        words[titles.count++] = word;
    if (md_dump_find_columns(&reader->base, &titles, reader->column_of) != MD_OK)
        return md_fail_within("Cannot read %s", reader->base.path);
    return MD_OK;
}

static MdStatus next_chunk(Reader *reader) {
    int32_t values = 0;
    if (!reader->chunks--)
        return damaged(reader);
    MD_TRY(take_int(reader, 0, INT32_MAX, &values));
    reader->chunk_rows = values / reader->columns;
    return values % reader->columns || reader->chunk_rows > reader->unread ? damaged(reader) : MD_OK;
}

// Puts from one to `wanted` rows into the block.
static MdStatus take_rows(Reader *reader, int wanted, int *rows) {
    while (!reader->chunk_rows)
        MD_TRY(next_chunk(reader));
    *rows = md_min(md_min(wanted, reader->chunk_rows), BLOCK_VALUES / reader->columns);
    reader->chunk_rows -= *rows;
    reader->unread -= *rows;
    return take(reader, reader->block, (size_t)*rows * reader->columns * sizeof(double));
}

static MdStatus next_frame(MdDumpReader *base) {
    Reader *reader = (Reader *)base;
    int64_t first = 0, counts[2];
    char magic[sizeof "DUMPCUSTOM"];
    while (reader->unread)
        MD_TRY(take_rows(reader, INT32_MAX, &(int){0}));
    while (reader->chunks) // those of ranks without atoms
        MD_TRY(next_chunk(reader));
    MD_TRY(take_or_end(reader, &first, sizeof first, &base->ended));
    if (base->ended || !md_binary_dump_starts(first))
        return base->ended ? MD_OK : damaged(reader);
    MD_TRY(take(reader, magic, (size_t)-first));
    MD_TRY(take_int(reader, MD_BINARY_BYTE_ORDER, MD_BINARY_BYTE_ORDER, &(int32_t){0}));
    MD_TRY(take_int(reader, MD_BINARY_REVISION, MD_BINARY_REVISION, &(int32_t){0}));
    MD_TRY(take(reader, counts, sizeof counts));
    if (counts[0] < 0 || counts[0] > MD_LAST_STEP || counts[1] < 0 || counts[1] > INT64_MAX / 2)
        return damaged(reader);
    base->step = counts[0];
    base->atoms = reader->unread = counts[1];
    MD_TRY(take_box(reader));
    MD_TRY(take_columns(reader));
    return take_int(reader, 0, INT32_MAX, &reader->chunks);
}

static MdStatus read_atoms(MdDumpReader *base, int count, MdDumpAtom *atoms) {
    Reader *reader = (Reader *)base;
    for (int done = 0, rows = 0; done < count; done += rows) {
        MD_TRY(take_rows(reader, count - done, &rows));
        for (int field = 0; field < MD_READ_FIELDS; field++)
            for (int row = 0; row < rows && base->request->wanted[field]; row++) {
                double value = reader->block[row * reader->columns + reader->column_of[field]];
                if (!isfinite(value))
                    return md_fail("Cannot read %s: step %" PRId64 " has %g for %s", base->path, base->step, value,
                                   md_dump_field_names[field]);
                atoms[done + row][field] = value;
            }
    }
    return MD_OK;
}

static void close_reader(MdDumpReader *base) {
    Reader *reader = (Reader *)base;
    if (reader->file)
        fclose(reader->file);
    free(reader->block);
    free(reader);
}

MdStatus md_binary_reader_open(MdComm *comm, const char *path, const MdDumpRequest *request, MdDumpReader **opened) {
    Reader *reader = NULL;
    MD_TRY(MD_NEW(reader, 1));
    *reader = (Reader){{next_frame, read_atoms, close_reader, path, request, .has_box = true}, comm};
    *opened = &reader->base;
    if (md_comm_rank(comm) == 0 && !(reader->file = fopen(path, "re")))
        return md_fail("Cannot open %s: %s", path, strerror(errno));
    return MD_NEW(reader->block, BLOCK_VALUES);
}
