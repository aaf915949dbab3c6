// dump dcd: CHARMM's binary trajectories, as LAMMPS writes them. A file is a list of Fortran *records*, each between
// two copies of its length. A frame is four of them: the cell, and then all x, all y and all z in single precision.
#include "io/dump/dcd.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "io/dump/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

enum { TITLE_BYTES = 80, CHARMM_VERSION = 24, MOST_ATOMS = INT32_MAX / sizeof(float) };

typedef struct {
    int32_t opening;
    char magic[4];
    int32_t frames, first_step, interval, last_step, unused[5];
    float timestep;
    int32_t has_cell, more_unused[8], version, closing;
    int32_t titles_opening, titles;
    char title[2][TITLE_BYTES];
    int32_t titles_closing, atoms_opening, atoms, atoms_closing;
} Header;

enum {
    FIRST_RECORD = offsetof(Header, closing) - offsetof(Header, magic),
    TITLES_RECORD = offsetof(Header, titles_closing) - offsetof(Header, titles)
};

typedef struct {
    MdDump dump;
    MdDumpStream file;
    Header header;
    float *coordinates; // of the frame
} Dcd;

static int64_t frame_bytes(const Header *header) {
    return (int64_t)(8 * sizeof(int32_t) + 6 * sizeof(double) + 3 * sizeof(float) * (size_t)header->atoms);
}

static MdStatus read_header(FILE *file, Header *header) {
    bool fits = fread(header, sizeof *header, 1, file) == 1 && header->opening == FIRST_RECORD &&
                memcmp(header->magic, "CORD", sizeof header->magic) == 0 && header->has_cell &&
                header->titles_opening == TITLES_RECORD && header->atoms >= 0;
    return fits ? MD_OK : md_fail("it is not a DCD file of mdrun's or LAMMPS's");
}

MdStatus md_dcd_measure(FILE *file, int64_t size, int64_t *whole) {
    Header header;
    MD_TRY(read_header(file, &header));
    *whole = size - (size - (int64_t)sizeof header) % frame_bytes(&header);
    return MD_OK;
}

static MdStatus cannot_write(const Dcd *dcd) {
    return md_fail("Cannot write the dump file %s: %s", dcd->file.path, strerror(errno));
}

// Takes over the header of a file that is appended to.
static MdStatus resume(Dcd *dcd) {
    FILE *file = fopen(dcd->file.path, "re");
    if (!file)
        return cannot_write(dcd);
    MdStatus status = read_header(file, &dcd->header);
    fclose(file);
    MD_TRY(status);
    dcd->header.frames = (int32_t)((dcd->file.whole - (off_t)sizeof(Header)) / frame_bytes(&dcd->header));
    return MD_OK;
}

static MdStatus open_file(const MdSim *sim, Dcd *dcd) {
    MD_TRY(md_dump_stream_open(&dcd->file, &dcd->dump, sim->step));
    // The header changes with each frame, so the file must be seekable, and appending must not force writes to its end.
    if (dcd->file.whole < 0 || dcd->file.inherited)
        return md_fail("dump dcd: %s must be a regular file", dcd->file.path);
    if (fcntl(dcd->file.descriptor, F_SETFL, 0) != 0)
        return cannot_write(dcd);
    if (dcd->file.whole)
        return resume(dcd);
    dcd->header = (Header){FIRST_RECORD,
                           {'C', 'O', 'R', 'D'},
                           .timestep = (float)sim->dt,
                           .has_cell = true,
                           .version = CHARMM_VERSION,
                           FIRST_RECORD,
                           TITLES_RECORD,
                           2,
                           {"Written by mdrun"},
                           TITLES_RECORD,
                           sizeof(int32_t),
                           .atoms_closing = sizeof(int32_t)};
    return MD_OK;
}

// Readers take the time of a frame from it. That of write_dump is 0.
static MdStatus check_interval(Dcd *dcd) {
    int32_t every = (int32_t)dcd->dump.interval.every;
    if (!dcd->header.frames)
        dcd->header.interval = every;
    if (!every || !dcd->header.interval || every == dcd->header.interval)
        return MD_OK;
    return md_fail("dump %s: the frames of %s are %d steps apart, and that cannot change", dcd->dump.id, dcd->file.path,
                   dcd->header.interval);
}

static MdStatus begin(MdSim *sim, MdDump *dump) {
    Dcd *dcd = (Dcd *)dump;
    bool opens = dump->shard >= 0 && !sim->dry && !dcd->file.sink;
    if (dump->interval.next.kind || dump->interval.in_time)
        return md_fail("dump %s: the frames of a DCD file must be a fixed number of steps apart", dump->id);
    MD_TRY(md_comm_agree_after(sim->comm, opens ? open_file(sim, dcd) : MD_OK));
    return md_comm_agree_after(sim->comm, check_interval(dcd));
}

static void put_record(MdSink *sink, const void *bytes, size_t length) {
    md_sink_put(sink, &(int32_t){(int32_t)length}, sizeof(int32_t));
    md_sink_put(sink, bytes, length);
    md_sink_put(sink, &(int32_t){(int32_t)length}, sizeof(int32_t));
}

// The lengths of the edges and the cosines of the angles: a, gamma, b, beta, alpha, c.
static void put_cell(MdSink *sink, const MdBox *box) {
    double b[3] = {box->tilt[MD_XY], md_box_length(box, 1)};
    double c[3] = {box->tilt[MD_XZ], box->tilt[MD_YZ], md_box_length(box, 2)};
    double lb = sqrt(md_dot(b, b)), lc = sqrt(md_dot(c, c));
    double cell[] = {md_box_length(box, 0), b[0] / lb, lb, c[0] / lc, md_dot(b, c) / lb / lc, lc};
    put_record(sink, cell, sizeof cell);
}

static MdStatus begin_frame(Dcd *dcd, const MdDumpFrame *frame) {
    Header *header = &dcd->header;
    if (frame->atoms > MOST_ATOMS)
        return md_fail("dump %s: a DCD file holds at most %d atoms", dcd->dump.id, MOST_ATOMS);
    if (dcd->file.whole && frame->atoms != header->atoms)
        return md_fail("dump %s: step %" PRId64 " has %" PRId64 " atoms, but all frames of %s must have %d",
                       dcd->dump.id, frame->step, frame->atoms, dcd->file.path, header->atoms);
    MD_TRY(MD_RESIZE(dcd->coordinates, 3 * frame->atoms + 1));
    MD_TRY(md_dump_stream_begin_frame(&dcd->file, &dcd->dump, frame->step));
    if (dcd->file.whole)
        return MD_OK;
    header->atoms = (int32_t)frame->atoms;
    header->first_step = (int32_t)frame->step;
    md_sink_put(dcd->file.sink, header, sizeof *header);
    return MD_OK;
}

// The header counts a frame only once that is whole.
static MdStatus end_frame(Dcd *dcd, const MdDumpFrame *frame) {
    Header *header = &dcd->header;
    put_cell(dcd->file.sink, &frame->box);
    for (int d = 0; d < 3; d++)
        put_record(dcd->file.sink, dcd->coordinates + d * frame->atoms, (size_t)frame->atoms * sizeof(float));
    MD_TRY(md_dump_stream_end_frame(&dcd->file, &dcd->dump, frame->step));
    header->frames++;
    header->last_step = (int32_t)frame->step;
    return pwrite(dcd->file.descriptor, header, sizeof *header, 0) == sizeof *header ? MD_OK : cannot_write(dcd);
}

static MdStatus write_piece(MdDump *dump, const MdPiece *piece) {
    Dcd *dcd = (Dcd *)dump;
    if (piece->first == 0)
        MD_TRY(begin_frame(dcd, &piece->frame));
    for (int row = 0; row < piece->rows.count; row++)
        for (int d = 0; d < 3; d++)
            dcd->coordinates[d * piece->frame.atoms + piece->first + row] = (float)md_row(&piece->rows, row)[1 + d];
    return md_piece_ends_frame(piece) ? end_frame(dcd, &piece->frame) : MD_OK;
}

static MdStatus create(MD_UNUSED MdSim *sim, MdDump *dump, MD_UNUSED MdArgs *args) {
    if (strpbrk(dump->path, "*%") || fnmatch("*.@(gz|zst|bin|lammpsbin)", dump->path, FNM_EXTMATCH) == 0)
        return md_fail("dump dcd: the file must be a single one, and not compressed or .bin, unlike %s", dump->path);
    ((Dcd *)dump)->file.framing = MD_DCD_FRAMES;
    return md_dump_add_columns(dump, "x y z");
}

static MdStatus modify(MD_UNUSED MdSim *sim, MdDump *dump, MdArgs *args) {
    bool unwraps = false;
    if (md_args_take(args, "sort"))
        return md_args_choice(args, "sort", "id", &(int){0});
    if (!md_args_take(args, "unwrap"))
        return md_args_unknown(args);
    MD_TRY(md_args_bool(args, "unwrap", &unwraps));
    dump->column_count = 0;
    return md_dump_add_columns(dump, unwraps ? "xu yu zu" : "x y z");
}

static MdStatus close_file(MdDump *dump) {
    return md_dump_stream_close(&((Dcd *)dump)->file);
}

static void destroy(MdDump *dump) {
    md_dump_stream_free(&((Dcd *)dump)->file);
    free(((Dcd *)dump)->coordinates);
}

const MdDumpStyle md_dump_dcd = {
    "dcd", sizeof(Dcd), create, modify, begin, write_piece, close_file, destroy, .has_fixed_atoms = true};
