#include "state/archive.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "io/writer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static const char VERSION_NAME[] = "mdrun_restart_version";
enum { VERSION = 3 };
enum { SLICE_BYTES = 1 << 22 }; // of a field, in one message

// A file never changes once it has its name, so it needs none of HDF5's locks, which some file systems refuse.
static hid_t access_without_locks(void) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
    H5Pset_file_locking(access, false, true);
#endif
    return access;
}

MdStatus md_archive_create(const MdSim *sim, MdArchive *archive, const char *path, MdReplaceGuard *guard) {
    *archive = (MdArchive){path, sim->comm, .writes = true, .replacement.guard = guard};
    if (md_comm_rank(archive->comm) == 0) {
        MD_TRY(md_writer_finish(sim->writer));
        archive->locks = md_hdf5_lock();
        MD_TRY(md_replace_begin(&archive->replacement, path));
        MD_HDF5_SCOPED hid_t access = access_without_locks();
        H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18); // the first format with checksums of its own
        archive->file = H5Fcreate(archive->replacement.draft, H5F_ACC_TRUNC, H5P_DEFAULT, access);
        MD_TRY(md_hdf5_check(archive->file, "Cannot write %s", path));
        MD_TRY(md_hdf5_write_attribute(archive->file, VERSION_NAME, H5T_NATIVE_INT, 0, &(int){VERSION}));
    }
    return md_comm_agree(archive->comm);
}

static MdStatus check_kind(const char *path) {
    char start[16] = "";
    FILE *file = fopen(path, "rb");
    if (!file)
        return md_fail("Cannot open %s: %s", path, strerror(errno));
    size_t bytes = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    if (strcmp(start, "LammpS RestartT") == 0)
        return md_fail(
            "%s is a binary restart file of LAMMPS. Convert it with 'lmp -restart2data %s NAME.data pair ij', "
            "and use read_data. That resets the step and the timestep: give reset_timestep and timestep, "
            "and also pair_style, pair_modify and the groups",
            path, path);
    if (bytes < 4 || memcmp(start, "\211HDF", 4) != 0)
        return md_fail("%s is not a restart file of mdrun, or it is damaged", path);
    return MD_OK;
}

static MdStatus open_file(MdArchive *archive) {
    const char *path = archive->path;
    MD_TRY(check_kind(path));
    MD_HDF5_SCOPED hid_t access = access_without_locks();
    archive->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    htri_t marked = archive->file < 0 ? -1 : H5Aexists(archive->file, VERSION_NAME);
    MD_TRY(md_hdf5_check(marked, "%s is damaged or unreadable", path));
    if (!marked)
        return md_fail("%s is an HDF5 file, but not a restart file of mdrun", path);
    MD_TRY(md_hdf5_read_attribute(archive->file, VERSION_NAME, H5T_NATIVE_INT, 0, &archive->version));
    if (archive->version < 1 || archive->version > VERSION)
        return md_fail("%s has restart format %d, but this mdrun reads formats 1 to %d", path, archive->version,
                       VERSION);
    return MD_OK;
}

MdStatus md_archive_open(const MdSim *sim, MdArchive *archive, const char *path) {
    *archive = (MdArchive){path, sim->comm};
    if (md_comm_rank(archive->comm) == 0) {
        MD_TRY(md_writer_finish(sim->writer));
        archive->locks = md_hdf5_lock();
        MD_TRY(open_file(archive));
    }
    return md_comm_broadcast(archive->comm, &archive->version, sizeof archive->version, 0);
}

MdStatus md_archive_commit(MdArchive *archive) {
    if (md_comm_rank(archive->comm) == 0) {
        herr_t closed = H5Fclose(archive->file);
        archive->file = H5I_INVALID_HID;
        MD_TRY(md_hdf5_check(closed, "Cannot write %s", archive->path));
        MD_TRY(md_replace_commit(&archive->replacement));
    }
    return md_comm_agree(archive->comm);
}

void md_archive_close(MdArchive *archive) {
    md_hdf5_release(&archive->file);
    md_hdf5_unlock(&archive->locks);
    md_replace_end(&archive->replacement);
}

MdStatus md_archive_damaged(const MdArchive *archive, const char *name) {
    return md_fail("%s is damaged: '%s' is not as it was written", archive->path, name);
}

// One dataset on rank 0, passed from its first row to its last.
typedef struct {
    const MdArchive *archive;
    const char *name;
    hid_t id, type;
    hsize_t shape[2], done;
    uint32_t checksum;
} Array;

static void release_array(Array *array) {
    md_hdf5_release(&array->id);
}
#define SCOPED_ARRAY __attribute__((cleanup(release_array))) Array

static MdStatus check(const Array *array, int64_t result) {
    return md_hdf5_check(result, array->archive->writes ? "Cannot write %s, at '%s'" : "%s is damaged, at '%s'",
                         array->archive->path, array->name);
}

static hid_t native(MdArchiveType type) {
    const hid_t types[] = {H5T_NATIVE_UCHAR, H5T_NATIVE_INT, H5T_NATIVE_INT64, H5T_NATIVE_DOUBLE};
    return types[type];
}

static size_t bytes_of(MdArchiveType type) {
    return type == MD_ARCHIVE_CHAR ? 1 : type == MD_ARCHIVE_INT ? 4 : 8;
}

static MdStatus begin_array(Array *array, MdArchiveType type, int64_t rows, int columns) {
    array->type = native(type);
    array->shape[0] = (hsize_t)rows;
    array->shape[1] = (hsize_t)columns;
    MD_HDF5_SCOPED hid_t space = H5Screate_simple(columns > 1 ? 2 : 1, array->shape, NULL);
    if (array->archive->writes) {
        MD_HDF5_SCOPED hid_t links = H5Pcreate(H5P_LINK_CREATE);
        H5Pset_create_intermediate_group(links, true);
        array->id = H5Dcreate2(array->archive->file, array->name, array->type, space, links, H5P_DEFAULT, H5P_DEFAULT);
        return check(array, array->id);
    }
    array->id = H5Dopen2(array->archive->file, array->name, H5P_DEFAULT);
    MD_TRY(check(array, array->id));
    MD_HDF5_SCOPED hid_t stored = H5Dget_space(array->id);
    return H5Sextent_equal(space, stored) > 0 ? MD_OK : md_archive_damaged(array->archive, array->name);
}

static MdStatus pass_rows(Array *array, int64_t rows, void *values) {
    if (!rows)
        return MD_OK;
    hsize_t shape[2] = {(hsize_t)rows, array->shape[1]};
    MD_HDF5_SCOPED hid_t here = H5Screate_simple(shape[1] > 1 ? 2 : 1, shape, NULL);
    MD_HDF5_SCOPED hid_t there = H5Dget_space(array->id);
    H5Sselect_hyperslab(there, H5S_SELECT_SET, (hsize_t[]){array->done, 0}, NULL, shape, NULL);
    MD_TRY(check(array, array->archive->writes ? H5Dwrite(array->id, array->type, here, there, H5P_DEFAULT, values)
                                               : H5Dread(array->id, array->type, here, there, H5P_DEFAULT, values)));
    array->done += shape[0];
    array->checksum = (uint32_t)crc32_z(array->checksum, values, shape[0] * shape[1] * H5Tget_size(array->type));
    return MD_OK;
}

static MdStatus end_array(Array *array) {
    if (!array->archive->writes) {
        uint32_t stored = 0;
        MD_TRY(md_hdf5_read_attribute(array->id, "crc32", H5T_NATIVE_UINT32, 0, &stored));
        return stored == array->checksum ? MD_OK : md_archive_damaged(array->archive, array->name);
    }
    MD_TRY(md_hdf5_write_attribute(array->id, "crc32", H5T_NATIVE_UINT32, 0, &array->checksum));
    herr_t closed = H5Dclose(array->id);
    array->id = H5I_INVALID_HID;
    return check(array, closed);
}

static MdStatus pass_values(const MdArchive *archive, const char *name, MdArchiveType type, int64_t count,
                            void *values) {
    SCOPED_ARRAY array = {archive, name};
    MD_TRY(begin_array(&array, type, count, 1));
    MD_TRY(pass_rows(&array, count, values));
    return end_array(&array);
}

MdStatus md_archive_values(MdArchive *archive, const char *name, MdArchiveType type, int64_t count, void *values) {
    if (md_comm_rank(archive->comm) == 0)
        MD_TRY(pass_values(archive, name, type, count, values));
    return archive->writes ? MD_OK : md_comm_broadcast(archive->comm, values, (size_t)count * bytes_of(type), 0);
}

bool md_archive_peek(const char *path, const char *name, int64_t *value) {
    __attribute__((cleanup(md_archive_close))) MdArchive archive = {path, .locks = md_hdf5_lock()};
    struct stat status;
    bool readable =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && open_file(&archive) == MD_OK &&
        (!md_hdf5_has(archive.file, name) || pass_values(&archive, name, MD_ARCHIVE_LONG, 1, value) == MD_OK);
    md_error_clear();
    return readable;
}

MdStatus md_archive_text(MdArchive *archive, const char *name, char **text) {
    if (archive->writes)
        return md_archive_values(archive, name, MD_ARCHIVE_CHAR, (int64_t)strlen(*text), *text);
    int64_t length = 0;
    if (md_comm_rank(archive->comm) == 0) {
        SCOPED_ARRAY array = {archive, name, H5Dopen2(archive->file, name, H5P_DEFAULT)};
        MD_TRY(check(&array, array.id));
        length = (int64_t)H5Dget_storage_size(array.id);
    }
    MD_TRY(md_comm_broadcast(archive->comm, &length, sizeof length, 0));
    MD_TRY(MD_RESIZE(*text, length + 1));
    (*text)[length] = '\0';
    return md_archive_values(archive, name, MD_ARCHIVE_CHAR, length, *text);
}

// Some atoms of one rank, as rows.
typedef struct {
    const MdView *host;
    int field, owner, first, count;
    size_t element;
    char *rows;
} Slice;

static void copy_slice(const Slice *slice, bool to_rows) {
    const MdView *host = slice->host;
    char *row = slice->rows;
    for (int i = slice->first; i < slice->first + slice->count; i++)
        for (int c = 0; c < md_field(host, slice->field)->columns; c++, row += slice->element) {
            char *element =
                (char *)md_field_block(host, slice->field) + (size_t)(c * host->stride + i) * slice->element;
            memcpy(to_rows ? row : element, to_rows ? element : row, slice->element);
        }
}

static MdStatus send_slice(MdComm *comm, const Slice *slice, int from, int to) {
    int rank = md_comm_rank(comm);
    size_t bytes = (size_t)slice->count * md_field(slice->host, slice->field)->columns * slice->element;
    MdMessage message = {rank == from ? to : from, slice->rows, bytes};
    MD_TRY(md_comm_agree(comm));
    return from == to ? MD_OK : md_comm_exchange(comm, &message, rank == from, &message, rank == to);
}

static MdStatus pass_slice(Array *array, const Slice *slice) {
    MdComm *comm = array->archive->comm;
    bool writes = array->archive->writes, mine = slice->owner == md_comm_rank(comm);
    if (writes && mine)
        copy_slice(slice, true);
    if (writes)
        MD_TRY(send_slice(comm, slice, slice->owner, 0));
    if (md_comm_rank(comm) == 0)
        MD_TRY(pass_rows(array, slice->count, slice->rows));
    if (!writes)
        MD_TRY(send_slice(comm, slice, 0, slice->owner));
    if (!writes && mine)
        copy_slice(slice, false);
    return MD_OK;
}

MdStatus md_archive_field(MdArchive *archive, const char *name, const MdView *host, int field) {
    MdArchiveType type = field == MD_ID                                   ? MD_ARCHIVE_LONG
                         : md_field(host, field)->bytes == sizeof(double) ? MD_ARCHIVE_REAL
                                                                          : MD_ARCHIVE_INT;
    MD_SCOPED int *counts = NULL;
    MD_SCOPED char *rows = NULL;
    MD_TRY(MD_NEW(counts, md_comm_size(archive->comm)));
    MD_TRY(MD_NEW(rows, SLICE_BYTES));
    MD_TRY(md_comm_gather_all(archive->comm, &host->count, sizeof host->count, counts));
    int64_t total = 0;
    for (int r = 0; r < md_comm_size(archive->comm); r++)
        total += counts[r];

    SCOPED_ARRAY array = {archive, name};
    if (md_comm_rank(archive->comm) == 0)
        MD_TRY(begin_array(&array, type, total, md_field(host, field)->columns));
    Slice slice = {host, field, .element = bytes_of(type), .rows = rows};
    int most = SLICE_BYTES / (md_field(host, field)->columns * (int)slice.element);
    for (slice.owner = 0; slice.owner < md_comm_size(archive->comm); slice.owner++)
        for (slice.first = 0; slice.first < counts[slice.owner]; slice.first += slice.count) {
            slice.count = md_min(most, counts[slice.owner] - slice.first);
            MD_TRY(pass_slice(&array, &slice));
        }
    if (md_comm_rank(archive->comm) == 0)
        MD_TRY(end_array(&array));
    return md_comm_agree(archive->comm);
}
