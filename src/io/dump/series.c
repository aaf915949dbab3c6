#include "io/dump/series.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_AXES = 3 };

static hid_t storage_of(const MdSeriesShape *shape, int axes) {
    hid_t storage = H5Pcreate(H5P_DATASET_CREATE);
    hsize_t chunk[] = {1, shape->chunk_lines ? shape->chunk_lines : shape->lines, shape->columns};
    H5Pset_obj_track_times(storage, false);
    if (!axes)
        return storage;
    H5Pset_chunk(storage, axes, chunk + shape->constant);
    if (shape->compression > 0) {
        H5Pset_shuffle(storage);
        H5Pset_deflate(storage, (unsigned)shape->compression);
    }
    H5Pset_fletcher32(storage);
    H5T_class_t class = H5Tget_class(shape->type);
    if (class != H5T_STRING)
        H5Pset_fill_value(storage, H5T_NATIVE_DOUBLE, &(double){class == H5T_FLOAT ? NAN : (double)INT32_MIN});
    return storage;
}

MdStatus md_series_create(hid_t file, const char *path, const MdSeriesShape *shape, hid_t *series) {
    int axes = !shape->constant + (shape->lines > 0) + (shape->columns > 0);
    hsize_t size[] = {0, shape->lines, shape->columns}, most[] = {H5S_UNLIMITED, shape->lines, shape->columns};
    MD_HDF5_SCOPED hid_t space = H5Screate_simple(axes, size + shape->constant, most + shape->constant);
    MD_HDF5_SCOPED hid_t storage = storage_of(shape, axes), linking = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(linking, true);
    *series = H5Dcreate2(file, path, shape->type, space, linking, storage, H5P_DEFAULT);
    MD_TRY(md_hdf5_check(*series, "cannot create %s", path));
    // H5MD asks for a fixed length, on which MDAnalysis fails.
    return shape->unit ? md_hdf5_write_texts(*series, "unit", false, 0, &shape->unit) : MD_OK;
}

MdStatus md_series_write_constant(hid_t file, const char *path, hid_t type, int count, const void *values) {
    MD_HDF5_SCOPED hid_t dataset = H5I_INVALID_HID;
    MD_TRY(md_series_create(file, path, &(MdSeriesShape){type, (hsize_t)count, .constant = true}, &dataset));
    return md_hdf5_check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), "cannot write %s", path);
}

MdStatus md_series_open(hid_t file, const char *path, int64_t lines, int64_t columns, hid_t *series) {
    if (!md_hdf5_has(file, path))
        return md_fail("it has no %s", path);
    MD_TRY(md_hdf5_check(*series = H5Dopen2(file, path, H5P_DEFAULT), "cannot open %s", path));
    MD_HDF5_SCOPED hid_t space = H5Dget_space(*series);
    bool fits = H5Sget_simple_extent_ndims(space) == 1 + (lines > 0) + (columns > 0) &&
                md_series_size(*series, 1) == lines && md_series_size(*series, 2) == columns;
    return fits ? MD_OK : md_fail("%s has another shape than expected", path);
}

int64_t md_series_size(hid_t series, int axis) {
    hsize_t size[MOST_AXES] = {0};
    MD_HDF5_SCOPED hid_t space = H5Dget_space(series);
    H5Sget_simple_extent_dims(space, size, NULL);
    return (int64_t)size[axis];
}

// Selects the part in the dataset's space, and gives the space that it has in memory.
static hid_t select_part(hid_t space, MdSeriesPart part) {
    hsize_t start[MOST_AXES] = {0}, count[MOST_AXES] = {0};
    int axes = H5Sget_simple_extent_dims(space, count, NULL), line_axis = part.row >= 0;
    if (part.row >= 0) {
        start[0] = (hsize_t)part.row;
        count[0] = 1;
    }
    if (part.count) {
        start[line_axis] = (hsize_t)part.first;
        count[line_axis] = (hsize_t)part.count;
    }
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
    return H5Screate_simple(axes, count, NULL);
}

MdStatus md_series_resize(hid_t series, int64_t rows) {
    hsize_t size[MOST_AXES] = {0};
    MD_HDF5_SCOPED hid_t space = H5Dget_space(series);
    H5Sget_simple_extent_dims(space, size, NULL);
    size[0] = (hsize_t)rows;
    return md_hdf5_check(H5Dset_extent(series, size), "cannot resize a dataset");
}

// Rows only ever follow, so a node of the index that splits stays as full as it can.
hid_t md_series_transfer(void) {
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_btree_ratios(transfer, 1, 1, 1);
    return transfer;
}

MdStatus md_series_write(hid_t series, MdSeriesPart part, hid_t type, const void *values) {
    if (part.row >= 0 && part.first == 0)
        MD_TRY(md_series_resize(series, part.row + 1));
    MD_HDF5_SCOPED hid_t space = H5Dget_space(series), memory = select_part(space, part);
    MD_HDF5_SCOPED hid_t transfer = md_series_transfer();
    return md_hdf5_check(H5Dwrite(series, type, memory, space, transfer, values), "cannot write a dataset");
}

MdStatus md_series_read(hid_t series, MdSeriesPart part, hid_t type, void *values) {
    MD_HDF5_SCOPED hid_t space = H5Dget_space(series), memory = select_part(space, part);
    if (md_hdf5_check(H5Dread(series, type, memory, space, H5P_DEFAULT, values), "it is damaged or unreadable") ==
        MD_OK)
        return MD_OK;
    char path[MD_ERROR_LENGTH] = "";
    H5Iget_name(series, path, sizeof path);
    return part.row < 0 ? md_fail_within("%s", path) : md_fail_within("%s, frame %" PRId64, path, part.row);
}

MdStatus md_series_copy(hid_t series, int64_t first, int64_t end, hid_t file, const char *path, hid_t *copy) {
    MD_HDF5_SCOPED hid_t type = H5Dget_type(series), storage = H5Dget_create_plist(series);
    hsize_t chunk[MOST_AXES] = {1, 1, 1};
    int64_t lines = md_series_size(series, 1);
    if (H5Pget_chunk(storage, MOST_AXES, chunk) > MOST_AXES || H5Pget_layout(storage) != H5D_CHUNKED)
        return md_fail("%s has another shape than expected", path);
    MdSeriesShape shape = {type, (hsize_t)lines, (hsize_t)md_series_size(series, 2), chunk[1]};
    H5Pget_filter_by_id2(storage, H5Z_FILTER_DEFLATE, NULL, &(size_t){1}, (unsigned *)&shape.compression, 0, NULL,
                         NULL);
    MD_TRY(md_series_create(file, path, &shape, copy));
    MD_SCOPED char *values = NULL;
    MD_TRY(MD_NEW(values, chunk[1] * chunk[2] * H5Tget_size(type)));
    for (int64_t row = first; row < end && row < md_series_size(series, 0); row++)
        for (int64_t line = 0; line == 0 || line < lines; line += (int64_t)chunk[1]) {
            int64_t count = (int64_t)fmin((double)(lines - line), (double)chunk[1]);
            MD_TRY(md_series_read(series, (MdSeriesPart){row, line, count}, type, values));
            MD_TRY(md_series_write(*copy, (MdSeriesPart){row - first, line, count}, type, values));
        }
    return MD_OK;
}
