// Reads what dump h5md writes: the group that particles/trajectory points to. Rank 0 reads and tells the others.
#include "base/memory.h"
#include "comm/comm.h"
#include "io/dump/h5md_layout.h"
#include "io/dump/reader.h"
#include "io/writer.h"

#include <string.h>

// Where each of md_h5md_elements goes.
static const int first_field[MD_H5MD_ELEMENTS] = {MD_READ_POSITION, MD_READ_IMAGE, MD_READ_VELOCITY, MD_READ_FORCE,
                                                  MD_READ_TYPE};

typedef struct {
    MdDumpReader base;
    const MdSim *sim;
    MdComm *comm;
    MdH5mdMember member;                                             // that the file must be, if it is read as a shard
    hid_t file, steps, ids, edges, origin, values[MD_H5MD_ELEMENTS]; // 0 for what is not read
    int64_t row, atoms_read;
} Reader;

// `parent` is "" or "parameters": what comes before /particles/GROUP.
static MdStatus set_path(const Reader *reader, const char *parent, const char *name, const char *dataset, char **path) {
    char group[MD_H5MD_PATH_BYTES];
    md_h5md_main_group(reader->file, group);
    return md_text_set(path, "%s%s/%s%s", parent, group, name, dataset);
}

// The steps are those of the first element that is opened.
static MdStatus open_values(Reader *reader, const char *parent, const char *name, int64_t lines, int64_t columns,
                            hid_t *values) {
    MD_SCOPED char *path = NULL;
    MD_HDF5_SCOPED hid_t steps = H5I_INVALID_HID;
    MD_TRY(set_path(reader, parent, name, "/value", &path));
    MD_TRY(md_series_open(reader->file, path, lines, columns, values));
    MD_TRY(set_path(reader, parent, name, "/step", &path));
    MD_TRY(md_series_open(reader->file, path, 0, 0, reader->steps ? &steps : &reader->steps));
    bool in_step = steps < 0 || md_series_size(steps, 0) == md_series_size(reader->steps, 0);
    return in_step ? MD_OK : md_fail("%s is not stored at the same steps as the rest", name);
}

static int columns_of(int element) {
    return first_field[element] == MD_READ_TYPE ? 1 : 3;
}

static MdStatus open_file(Reader *reader) {
    MdDumpReader *base = &reader->base;
    MD_TRY(md_hdf5_open_to_read(base->path, &reader->file));
    MdH5mdContent content = {reader->file};
    MD_TRY(md_h5md_check_file(&content, reader->sim));
    if (reader->member.shards)
        MD_TRY(md_h5md_member_check(reader->file, reader->member));
    if (base->request->wanted[MD_READ_CHARGE])
        return md_fail("it has no charges");
    MD_SCOPED char *ids = NULL;
    MD_TRY(set_path(reader, "parameters", "id", "", &ids));
    MD_TRY(md_series_open(reader->file, ids, 0, 0, &reader->ids));
    base->atoms = md_series_size(reader->ids, 0);
    for (int e = 0; e < MD_H5MD_ELEMENTS; e++)
        if (memchr(base->request->wanted + first_field[e], true, (size_t)columns_of(e)))
            MD_TRY(open_values(reader, "", md_h5md_stored_name(&content, md_h5md_elements[e].name), base->atoms,
                               columns_of(e) > 1 ? 3 : 0, &reader->values[e]));
    base->has_box = md_hdf5_has(reader->file, "particles/trajectory/box/edges");
    if (!base->has_box)
        return reader->steps ? MD_OK : md_fail("it has no box");
    MD_TRY(open_values(reader, "", "box/edges", 3, 3, &reader->edges));
    return open_values(reader, "parameters", "origin", 3, 0, &reader->origin);
}

static MdStatus read_box(Reader *reader) {
    double edges[3][3], origin[3], factor = md_h5md_unit(reader->sim->units, MD_LENGTH).factor;
    MdBox *box = &reader->base.box;
    MD_TRY(md_series_read(reader->edges, (MdSeriesPart){reader->row}, H5T_NATIVE_DOUBLE, edges));
    MD_TRY(md_series_read(reader->origin, (MdSeriesPart){reader->row}, H5T_NATIVE_DOUBLE, origin));
    *box = (MdBox){.tilt = {edges[1][0] / factor, edges[2][0] / factor, edges[2][1] / factor}};
    box->triclinic = reader->sim->box.triclinic;
    for (int d = 0; d < 3; d++) {
        box->lo[d] = origin[d] / factor;
        box->hi[d] = (origin[d] + edges[d][d]) / factor;
        box->triclinic |= box->tilt[d] != 0;
        if (!isfinite(box->hi[d] + box->tilt[d]) || !(md_box_length(box, d) > 0))
            return md_fail("its box has no finite extent in %c", 'x' + d);
    }
    return MD_OK;
}

static MdStatus read_header(Reader *reader) {
    MD_TRY(md_writer_finish(reader->sim->writer));
    MD_HDF5_LOCKED;
    if (!reader->file)
        MD_TRY(open_file(reader));
    reader->atoms_read = 0;
    if ((reader->base.ended = ++reader->row >= md_series_size(reader->steps, 0)))
        return MD_OK;
    MD_TRY(md_series_read(reader->steps, (MdSeriesPart){reader->row}, H5T_NATIVE_INT64, &reader->base.step));
    if (reader->base.step < 0 || reader->base.step > MD_LAST_STEP)
        return md_fail("a step is out of range");
    return reader->base.has_box ? read_box(reader) : MD_OK;
}

static MdStatus next_frame(MdDumpReader *base) {
    MdComm *comm = ((Reader *)base)->comm;
    if (md_comm_rank(comm) == 0 && read_header((Reader *)base) != MD_OK)
        return md_fail_within("Cannot read %s", base->path);
    size_t start = offsetof(MdDumpReader, ended);
    return md_comm_broadcast(comm, (char *)base + start, sizeof *base - start, 0);
}

static MdStatus read_block(Reader *reader, int count, MdDumpAtom *atoms) {
    MD_SCOPED double *values = NULL;
    MdSeriesPart part = {-1, reader->atoms_read, count};
    reader->atoms_read += count;
    MD_TRY(md_writer_finish(reader->sim->writer));
    MD_HDF5_LOCKED;
    MD_TRY(MD_NEW(values, 3 * count));
    MD_TRY(md_series_read(reader->ids, part, H5T_NATIVE_DOUBLE, values));
    for (int k = 0; k < count; k++)
        atoms[k][MD_READ_ID] = values[k];
    part.row = reader->row;
    for (int e = 0; e < MD_H5MD_ELEMENTS; e++) {
        if (!reader->values[e])
            continue;
        MD_TRY(md_series_read(reader->values[e], part, H5T_NATIVE_DOUBLE, values));
        double factor = md_h5md_unit(reader->sim->units, md_h5md_elements[e].quantity).factor;
        for (int k = 0, columns = columns_of(e); k < count * columns; k++)
            atoms[k / columns][first_field[e] + k % columns] = values[k] / factor;
    }
    return MD_OK;
}

static MdStatus read_atoms(MdDumpReader *base, int count, MdDumpAtom *atoms) {
    MdComm *comm = ((Reader *)base)->comm;
    if (md_comm_rank(comm) == 0 && read_block((Reader *)base, count, atoms) != MD_OK)
        return md_fail_within("Cannot read %s", base->path);
    return md_comm_broadcast(comm, atoms, (size_t)count * sizeof *atoms, 0);
}

static void close_reader(MdDumpReader *base) {
    Reader *reader = (Reader *)base;
    MD_HDF5_LOCKED_IF(reader->file);
    for (int e = 0; e < MD_H5MD_ELEMENTS; e++)
        md_hdf5_release(&reader->values[e]);
    hid_t *others[] = {&reader->steps, &reader->ids, &reader->edges, &reader->origin, &reader->file};
    for (int k = 0; k < MD_COUNT(others); k++)
        md_hdf5_release(others[k]);
    free(reader);
}

MdStatus md_h5md_reader_open(const MdSim *sim, MdComm *comm, const char *path, const MdDumpRequest *request,
                             MdH5mdMember member, MdDumpReader **opened) {
    Reader *reader = NULL;
    MD_TRY(MD_NEW(reader, 1));
    *reader = (Reader){{next_frame, read_atoms, close_reader, path, request, .unwrapped = request->unwrapped},
                       sim,
                       comm,
                       member,
                       .row = -1};
    *opened = &reader->base;
    return MD_OK;
}
