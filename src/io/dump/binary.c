#include "io/dump/binary.h"

#include "system/region.h"

#include <fnmatch.h>
#include <string.h>

enum { MOST_CHUNK_VALUES = 1 << 27 }; // so that a reader can count a chunk's bytes in an int

bool md_binary_dump_named(const char *path) {
    return fnmatch("*.@(bin|lammpsbin)", path, FNM_EXTMATCH) == 0;
}

bool md_binary_dump_starts(int64_t first) {
    return first == -(int64_t)strlen("DUMPATOM") || first == -(int64_t)strlen("DUMPCUSTOM");
}

// ---- Writing

static void put_int(MdSink *sink, int64_t value) {
    md_sink_put(sink, &(int32_t){(int32_t)value}, sizeof(int32_t));
}

static void put_text(MdSink *sink, const char *text) {
    put_int(sink, (int64_t)strlen(text));
    md_sink_put(sink, text, strlen(text));
}

static void put_box(MdSink *sink, const MdDumpFrame *frame) {
    static const char faces[] = "pfsm";
    const MdBox *box = &frame->box;
    double below[3] = {0}, above[3] = {0};
    md_tilted_bounds(box->tilt, below, above);
    put_int(sink, box->triclinic);
    for (int face = 0; face < 6; face++)
        put_int(sink, strchr(faces, frame->boundary[face / 2][face % 2]) - faces);
    for (int d = 0; d < 3; d++)
        md_sink_put(sink, (double[]){box->lo[d] + below[d], box->hi[d] + above[d]}, 2 * sizeof(double));
    md_sink_put(sink, box->tilt, box->triclinic ? sizeof box->tilt : 0);
}

void md_binary_dump_put_header(MdSink *sink, const MdDump *dump, const MdDumpFrame *frame, const char *units,
                               bool shows_time, const char *titles) {
    const char *magic = dump->style == &md_dump_atom ? "DUMPATOM" : "DUMPCUSTOM";
    md_sink_put(sink, &(int64_t){-(int64_t)strlen(magic)}, sizeof(int64_t));
    md_sink_put(sink, magic, strlen(magic));
    put_int(sink, MD_BINARY_BYTE_ORDER);
    put_int(sink, MD_BINARY_REVISION);
    md_sink_put(sink, (int64_t[]){frame->step, frame->atoms}, 2 * sizeof(int64_t));
    put_box(sink, frame);
    put_int(sink, dump->column_count);
    put_text(sink, units ? units : "");
    md_sink_put(sink, &(char){(char)shows_time}, 1);
    md_sink_put(sink, &frame->time, shows_time ? sizeof frame->time : 0);
    put_text(sink, titles);
    put_int(sink, 1 + (frame->atoms - 1) / (MOST_CHUNK_VALUES / dump->column_count));
}

static char *copy_row(char *to, const void *context, int row) {
    const MdPiece *piece = context;
    int columns = piece->rows.width - 1, chunk_rows = MOST_CHUNK_VALUES / columns;
    int64_t left = piece->frame.atoms - piece->first - row;
    if ((piece->first + row) % chunk_rows == 0)
        to = mempcpy(to, &(int32_t){columns * (left < chunk_rows ? (int)left : chunk_rows)}, sizeof(int32_t));
    return mempcpy(to, md_row(&piece->rows, row) + 1, (size_t)columns * sizeof(double));
}

MdSinkLines md_binary_dump_rows(MdSink *sink, const MdPiece *piece) {
    size_t bytes = (size_t)(piece->rows.width - 1) * sizeof(double);
    if (!piece->frame.atoms)
        put_int(sink, 0);
    return (MdSinkLines){piece->rows.count, bytes, bytes + sizeof(int32_t), copy_row, piece};
}

// ---- Finding the end of the last whole frame. Beyond the end of the file all numbers are -1.

static int64_t take_int(FILE *file) {
    int32_t value = 0;
    return fread(&value, sizeof value, 1, file) == 1 ? value : -1;
}

static bool skip(FILE *file, int64_t count, size_t bytes_each) {
    return count >= 0 && fseeko(file, count * (off_t)bytes_each, SEEK_CUR) == 0;
}

// From the byte order mark on.
static bool skip_frame(FILE *file) {
    if (take_int(file) != MD_BINARY_BYTE_ORDER || take_int(file) != MD_BINARY_REVISION ||
        !skip(file, 2, sizeof(int64_t)))
        return false;
    int bounds = take_int(file) ? 9 : 6;
    bool whole = skip(file, 6 + 1, sizeof(int32_t)) && skip(file, bounds, sizeof(double)) && // faces and columns
                 skip(file, take_int(file), 1) && skip(file, fgetc(file), sizeof(double)) && // units and time
                 skip(file, take_int(file), 1);
    int64_t chunks = take_int(file);
    for (int64_t k = 0; whole && k < chunks; k++)
        whole = skip(file, take_int(file), sizeof(double));
    return whole && chunks > 0;
}

MdStatus md_binary_dump_measure(FILE *file, int64_t size, int64_t *whole) {
    int64_t minus_length = 0;
    for (*whole = 0; fread(&minus_length, sizeof minus_length, 1, file) == 1; *whole = ftello(file)) {
        bool is_frame = md_binary_dump_starts(minus_length);
        if (!is_frame && !*whole)
            return md_fail("it is not a binary dump");
        if (!is_frame || !skip(file, -minus_length, 1) || !skip_frame(file) || ftello(file) > size)
            break;
    }
    return MD_OK;
}
