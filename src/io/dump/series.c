#include "io/dump/series.h"

#include <math.h>

enum { MOST_AXES = 3, SMALL_CHUNK_VALUES = 512 };

static hid_t storage_of(const MdSeriesShape *shape, int axes) {
    hid_t storage = H5Pcreate(H5P_DATASET_CREATE);
    hsize_t row_values = (axes > 1 ? shape->lines : 1) * (axes > 2 ? shape->columns : 1);
    if (shape->chunk_lines)
        H5Pset_chunk(storage, axes, (hsize_t[]){1, shape->chunk_lines, shape->columns});
    else
        H5Pset_chunk(storage, axes, (hsize_t[]){SMALL_CHUNK_VALUES / row_values, shape->lines, shape->columns});
    if (shape->compression > 0) {
        H5Pset_shuffle(storage);
        H5Pset_deflate(storage, (unsigned)shape->compression);
    }
    if (H5Tget_class(shape->type) == H5T_FLOAT)
        H5Pset_fill_value(storage, H5T_NATIVE_DOUBLE, &(double){NAN});
    H5Pset_obj_track_times(storage, false);
    return storage;
}

MdStatus md_series_create(hid_t file, const char *path, const MdSeriesShape *shape, hid_t *series) {
    int axes = 1 + (shape->lines > 0) + (shape->columns > 0);
    MD_HDF5_SCOPED hid_t space = H5Screate_simple(axes, (hsize_t[]){0, shape->lines, shape->columns},
                                                  (hsize_t[]){H5S_UNLIMITED, shape->lines, shape->columns});
    MD_HDF5_SCOPED hid_t storage = storage_of(shape, axes), linking = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(linking, true);
    *series = H5Dcreate2(file, path, shape->type, space, linking, storage, H5P_DEFAULT);
    MD_TRY(md_hdf5_check(*series, "cannot create %s", path));
    return shape->unit ? md_hdf5_write_text(*series, "unit", shape->unit) : MD_OK;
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

MdStatus md_series_write(hid_t series, MdSeriesPart part, hid_t type, const void *values) {
    hsize_t size[] = {(hsize_t)part.row + 1, (hsize_t)md_series_size(series, 1), (hsize_t)md_series_size(series, 2)};
    if (part.row >= 0 && part.first == 0)
        MD_TRY(md_hdf5_check(H5Dset_extent(series, size), "cannot extend a dataset"));
    MD_HDF5_SCOPED hid_t space = H5Dget_space(series), memory = select_part(space, part);
    MD_HDF5_SCOPED hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    // Rows only ever follow, so a node of the index that splits stays as full as it can.
    H5Pset_btree_ratios(transfer, 1, 1, 1);
    return md_hdf5_check(H5Dwrite(series, type, memory, space, transfer, values), "cannot write a dataset");
}

MdStatus md_series_read(hid_t series, MdSeriesPart part, hid_t type, void *values) {
    MD_HDF5_SCOPED hid_t space = H5Dget_space(series), memory = select_part(space, part);
    return md_hdf5_check(H5Dread(series, type, memory, space, H5P_DEFAULT, values), "cannot read a dataset");
}
