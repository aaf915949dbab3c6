#include "state/archive_array.h"

#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static const char VERSION_NAME[] = "mdrun_restart_version";

// ---- Files. One never changes once it has its name, so it needs none of HDF5's file locks.

MdStatus md_archive_file_create(MdArchiveFile *file, const char *path, int version) {
    MD_HDF5_LOCKED;
    file->writes = true;
    file->version = version;
    MD_TRY(md_text_set(&file->path, "%s", path));
    MD_TRY(md_replace_begin(&file->replacement, path));
    MD_HDF5_SCOPED hid_t access = md_hdf5_access_without_locks();
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18); // the first format with checksums of its own
    file->id = H5Fcreate(file->replacement.draft, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    MD_TRY(md_hdf5_check(file->id, "Cannot write %s", path));
    return md_hdf5_write_attribute(file->id, VERSION_NAME, H5T_NATIVE_INT, 0, &version);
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

MdStatus md_archive_file_open(MdArchiveFile *file, const char *path) {
    MD_HDF5_LOCKED;
    MD_TRY(md_text_set(&file->path, "%s", path));
    MD_TRY(check_kind(path));
    MD_HDF5_SCOPED hid_t access = md_hdf5_access_without_locks();
    file->id = H5Fopen(path, H5F_ACC_RDONLY, access);
    htri_t marked = file->id < 0 ? -1 : H5Aexists(file->id, VERSION_NAME);
    MD_TRY(md_hdf5_check(marked, "%s is damaged or unreadable", path));
    if (!marked)
        return md_fail("%s is an HDF5 file, but not a restart file of mdrun", path);
    MD_TRY(md_hdf5_read_attribute(file->id, VERSION_NAME, H5T_NATIVE_INT, 0, &file->version));
    if (file->version < 1 || file->version > MD_RESTART_VERSION)
        return md_fail("%s has restart format %d, but this mdrun reads formats 1 to %d", path, file->version,
                       MD_RESTART_VERSION);
    return MD_OK;
}

MdStatus md_archive_file_finish(MdArchiveFile *file) {
    MD_HDF5_LOCKED;
    herr_t closed = H5Fclose(file->id);
    file->id = H5I_INVALID_HID;
    return md_hdf5_check(closed, "Cannot write %s", file->path);
}

bool md_archive_file_has(const MdArchiveFile *file, const char *name) {
    MD_HDF5_LOCKED;
    return md_hdf5_has(file->id, name);
}

void md_archive_file_release(MdArchiveFile *file) {
    MD_HDF5_LOCKED_IF(file->id > 0);
    md_hdf5_release(&file->id);
    md_replace_end(&file->replacement);
    free(file->path);
    *file = (MdArchiveFile){0};
}

MdStatus md_archive_file_damaged(const char *path, const char *name) {
    return md_fail("%s is damaged: '%s' is not as it was written", path, name);
}

// ---- Datasets

void md_archive_array_release(MdArchiveArray *array) {
    MD_HDF5_LOCKED_IF(array->id > 0);
    md_hdf5_release(&array->id);
}

static MdStatus check(const MdArchiveArray *array, int64_t result) {
    return md_hdf5_check(result, array->file->writes ? "Cannot write %s, at '%s'" : "%s is damaged, at '%s'",
                         array->file->path, array->name);
}

static hid_t native(MdArchiveType type) {
    const hid_t types[] = {H5T_NATIVE_UCHAR, H5T_NATIVE_INT, H5T_NATIVE_INT64, H5T_NATIVE_DOUBLE};
    return types[type];
}

MdStatus md_archive_array_begin(MdArchiveArray *array, MdArchiveType type, int64_t rows, int columns) {
    MD_HDF5_LOCKED;
    array->type = native(type);
    array->shape[0] = (hsize_t)rows;
    array->shape[1] = (hsize_t)columns;
    MD_HDF5_SCOPED hid_t space = H5Screate_simple(columns > 1 ? 2 : 1, array->shape, NULL);
    if (array->file->writes) {
        MD_HDF5_SCOPED hid_t links = H5Pcreate(H5P_LINK_CREATE);
        H5Pset_create_intermediate_group(links, true);
        array->id = H5Dcreate2(array->file->id, array->name, array->type, space, links, H5P_DEFAULT, H5P_DEFAULT);
        return check(array, array->id);
    }
    array->id = H5Dopen2(array->file->id, array->name, H5P_DEFAULT);
    MD_TRY(check(array, array->id));
    MD_HDF5_SCOPED hid_t stored = H5Dget_space(array->id);
    return H5Sextent_equal(space, stored) > 0 ? MD_OK : md_archive_file_damaged(array->file->path, array->name);
}

MdStatus md_archive_array_pass(MdArchiveArray *array, int64_t rows, void *values) {
    MD_HDF5_LOCKED;
    if (!rows)
        return MD_OK;
    hsize_t shape[2] = {(hsize_t)rows, array->shape[1]};
    MD_HDF5_SCOPED hid_t here = H5Screate_simple(shape[1] > 1 ? 2 : 1, shape, NULL);
    MD_HDF5_SCOPED hid_t there = H5Dget_space(array->id);
    H5Sselect_hyperslab(there, H5S_SELECT_SET, (hsize_t[]){array->done, 0}, NULL, shape, NULL);
    MD_TRY(check(array, array->file->writes ? H5Dwrite(array->id, array->type, here, there, H5P_DEFAULT, values)
                                            : H5Dread(array->id, array->type, here, there, H5P_DEFAULT, values)));
    array->done += shape[0];
    array->checksum = (uint32_t)crc32_z(array->checksum, values, shape[0] * shape[1] * H5Tget_size(array->type));
    return MD_OK;
}

MdStatus md_archive_array_end(MdArchiveArray *array) {
    MD_HDF5_LOCKED;
    if (!array->file->writes) {
        uint32_t stored = 0;
        MD_TRY(md_hdf5_read_attribute(array->id, "crc32", H5T_NATIVE_UINT32, 0, &stored));
        return stored == array->checksum ? MD_OK : md_archive_file_damaged(array->file->path, array->name);
    }
    MD_TRY(md_hdf5_write_attribute(array->id, "crc32", H5T_NATIVE_UINT32, 0, &array->checksum));
    herr_t closed = H5Dclose(array->id);
    array->id = H5I_INVALID_HID;
    return check(array, closed);
}

MdStatus md_archive_file_values(const MdArchiveFile *file, const char *name, MdArchiveType type, int64_t count,
                                void *values) {
    MD_SCOPED_ARCHIVE_ARRAY array = {file, name};
    MD_TRY(md_archive_array_begin(&array, type, count, 1));
    MD_TRY(md_archive_array_pass(&array, count, values));
    return md_archive_array_end(&array);
}

MdStatus md_archive_file_bytes(const MdArchiveFile *file, const char *name, int64_t *bytes) {
    MD_HDF5_LOCKED;
    MD_SCOPED_ARCHIVE_ARRAY array = {file, name, H5Dopen2(file->id, name, H5P_DEFAULT)};
    MD_TRY(check(&array, array.id));
    *bytes = (int64_t)H5Dget_storage_size(array.id);
    return MD_OK;
}

bool md_archive_peek(const char *path, const char *name, int64_t *value) {
    MD_SCOPED_ARCHIVE_FILE file = {0};
    struct stat status;
    bool readable =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && md_archive_file_open(&file, path) == MD_OK &&
        (!md_archive_file_has(&file, name) || md_archive_file_values(&file, name, MD_ARCHIVE_LONG, 1, value) == MD_OK);
    md_error_clear();
    return readable;
}
