// The side file is whole and on the disk before the trajectory loses a frame. A kill in between leaves both with the
// frames, and the next run makes another side file.
#include "io/dump/h5md_rewind.h"

#include "base/log.h"
#include "base/memory.h"
#include "io/dump/series.h"
#include "io/dump/side_file.h"
#include "io/hdf5_driver.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    char *path;
    H5L_info_t info;
    bool is_series;
    int64_t kept, rows; // of a series: the rows before `kept` stay, and the others move
} Link;

// Groups come before what is in them.
typedef struct {
    int64_t step;
    Link *links;
    int count;
} Listing;

static void free_listing(Listing *listing) {
    while (listing->count)
        free(listing->links[--listing->count].path);
    free(listing->links);
}

// A series is one of the three datasets of an element.
static MdStatus find_cut(hid_t file, int64_t step, Link *link) {
    MD_SCOPED char *path = NULL;
    MD_HDF5_SCOPED hid_t steps = H5I_INVALID_HID;
    const char *slash = strrchr(link->path, '/');
    if (!slash || link->info.type != H5L_TYPE_HARD)
        return MD_OK;
    MD_TRY(md_text_set(&path, "%.*s/step", (int)(slash - link->path), link->path));
    if (!(link->is_series = md_hdf5_has(file, path)))
        return MD_OK;
    MD_TRY(md_series_open(file, path, 0, 0, &steps));
    for (link->kept = link->rows = md_series_size(steps, 0); link->kept > 0; link->kept--) {
        int64_t stored = 0;
        MD_TRY(md_series_read(steps, (MdSeriesPart){link->kept - 1}, H5T_NATIVE_INT64, &stored));
        if (stored <= step)
            break;
    }
    return MD_OK;
}

static herr_t list_link(hid_t file, const char *path, const H5L_info_t *info, void *data) {
    Listing *listing = data;
    if (MD_RESIZE(listing->links, listing->count + 1) != MD_OK)
        return -1;
    Link *link = &listing->links[listing->count++];
    *link = (Link){.info = *info};
    return md_text_set(&link->path, "%s", path) == MD_OK && find_cut(file, listing->step, link) == MD_OK ? 0 : -1;
}

static MdStatus list(hid_t file, Listing *listing) {
    return md_hdf5_check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, list_link, listing), "cannot list its content");
}

MdStatus md_h5md_has_frames_after(hid_t file, int64_t step, bool *has) {
    __attribute__((cleanup(free_listing))) Listing listing = {step};
    MD_TRY(list(file, &listing));
    *has = false;
    for (const Link *link = listing.links; link < listing.links + listing.count; link++)
        *has |= link->kept < link->rows;
    return MD_OK;
}

// ---- The side file

// The first hard link to the same object. Every version of HDF5 has the object's address at the start of `u`.
static const Link *first_link(const Listing *listing, const Link *link) {
    const Link *first = listing->links;
    while (first->info.type != H5L_TYPE_HARD || memcmp(&first->info.u, &link->info.u, sizeof(haddr_t)) != 0)
        first++;
    return first;
}

static MdStatus copy_object(hid_t file, hid_t side, const Link *link) {
    MD_HDF5_SCOPED hid_t object = H5Oopen(file, link->path, H5P_DEFAULT), copy = H5I_INVALID_HID;
    MD_TRY(md_hdf5_check(object, "cannot open %s", link->path));
    if (H5Iget_type(object) == H5I_GROUP)
        copy = H5Gcreate2(side, link->path, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    else if (link->is_series)
        MD_TRY(md_series_copy(object, link->kept, link->rows, side, link->path, &copy));
    else
        return md_hdf5_check(H5Ocopy(file, link->path, side, link->path, H5P_DEFAULT, H5P_DEFAULT), "cannot copy %s",
                             link->path);
    MD_TRY(md_hdf5_check(copy, "cannot copy %s", link->path));
    return md_hdf5_copy_attributes(object, copy);
}

static MdStatus copy_link(hid_t file, hid_t side, const Listing *listing, const Link *link) {
    MD_SCOPED char *target = NULL;
    if (link->info.type == H5L_TYPE_HARD) {
        const Link *first = first_link(listing, link);
        if (first == link)
            return copy_object(file, side, link);
        return md_hdf5_check(H5Lcreate_hard(side, first->path, side, link->path, H5P_DEFAULT, H5P_DEFAULT),
                             "cannot link %s", link->path);
    }
    MD_TRY(MD_NEW(target, link->info.u.val_size + 1));
    H5Lget_val(file, link->path, target, link->info.u.val_size, H5P_DEFAULT);
    return md_hdf5_check(H5Lcreate_soft(target, side, link->path, H5P_DEFAULT, H5P_DEFAULT), "cannot link %s",
                         link->path);
}

static MdStatus fill_side_file(hid_t file, const Listing *listing, MdHdf5Driver *side) {
    for (const Link *link = listing->links; link < listing->links + listing->count; link++)
        MD_TRY(copy_link(file, md_hdf5_driver_file(side), listing, link));
    return md_hdf5_driver_commit(side);
}

static MdStatus write_side_file(MdLog *log, hid_t file, const Listing *listing, const char *path) {
    __attribute__((cleanup(md_side_file_free))) MdSideFile side = md_side_file();
    MdHdf5Driver *driver = NULL;
    const char *dot = strrchr(path, '.'), *extension = dot && !strchr(dot, '/') ? dot : strchr(path, '\0');
    MD_TRY(md_text_set(&side.name, "%.*s.after%" PRId64 "%s", (int)(extension - path), path, listing->step, extension));
    MdStatus status = md_hdf5_driver_open(side.name, MD_HDF5_REPLACE, &side.guard, &driver);
    if (status == MD_OK)
        status = fill_side_file(file, listing, driver);
    if (md_hdf5_driver_close(&driver) != MD_OK || status != MD_OK)
        return md_fail_within("cannot keep its later frames in %s", side.name);
    md_warn(log, "%s has frames after step %" PRId64 ", from which this run goes on: they move to %s", path,
            listing->step, md_side_file_settle(&side, path));
    return md_log_flush(log);
}

// ---- The trajectory

static MdStatus move_frames(MdLog *log, MdHdf5Driver *driver, const char *path, int64_t step) {
    __attribute__((cleanup(free_listing))) Listing listing = {step};
    hid_t file = md_hdf5_driver_file(driver);
    MD_TRY(list(file, &listing));
    MD_TRY(write_side_file(log, file, &listing, path));
    for (const Link *link = listing.links; link < listing.links + listing.count; link++) {
        MD_HDF5_SCOPED hid_t series = link->is_series ? H5Dopen2(file, link->path, H5P_DEFAULT) : H5I_INVALID_HID;
        if (link->is_series && md_series_size(series, 0) > link->kept)
            MD_TRY(md_series_resize(series, link->kept));
    }
    return md_hdf5_driver_commit(driver);
}

MdStatus md_h5md_rewind(MdLog *log, const char *path, int64_t step) {
    MdHdf5Driver *driver = NULL;
    MdStatus status = md_hdf5_driver_open(path, MD_HDF5_SHORTEN, NULL, &driver);
    if (status == MD_OK)
        status = move_frames(log, driver, path, step);
    return md_hdf5_driver_close(&driver) == MD_OK ? status : MD_ERROR;
}
