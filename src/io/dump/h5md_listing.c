#include "io/dump/h5md_listing.h"

#include "base/memory.h"
#include "io/dump/series.h"

#include <string.h>

void md_h5md_listing_free(MdH5mdListing *listing) {
    while (listing->count)
        free(listing->links[--listing->count].path);
    free(listing->links);
}

// A series is one of the three datasets of an element.
static MdStatus find_cut(hid_t file, int64_t step, MdH5mdLink *link) {
    MD_SCOPED char *path = NULL;
    MD_HDF5_SCOPED hid_t steps = H5I_INVALID_HID;
    const char *slash = strrchr(link->path, '/');
    if (!slash || link->info.type != H5L_TYPE_HARD)
        return MD_OK;
    MD_TRY(md_text_set(&path, "%.*s/step", (int)(slash - link->path), link->path));
    if (!(link->is_series = md_hdf5_has(file, path)))
        return MD_OK;
    MD_TRY(md_series_open(file, path, 0, 0, &steps));
    for (link->kept = link->rows = md_series_size(steps, 0); link->kept > 0 && step < INT64_MAX; link->kept--) {
        int64_t stored = 0;
        MD_TRY(md_series_read(steps, (MdSeriesPart){link->kept - 1}, H5T_NATIVE_INT64, &stored));
        if (stored <= step)
            break;
    }
    return MD_OK;
}

static herr_t list_link(hid_t file, const char *path, const H5L_info_t *info, void *data) {
    MdH5mdListing *listing = data;
    if (MD_RESIZE(listing->links, listing->count + 1) != MD_OK)
        return -1;
    MdH5mdLink *link = &listing->links[listing->count++];
    *link = (MdH5mdLink){.info = *info};
    return md_text_set(&link->path, "%s", path) == MD_OK && find_cut(file, listing->step, link) == MD_OK ? 0 : -1;
}

MdStatus md_h5md_list(hid_t file, MdH5mdListing *listing) {
    return md_hdf5_check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, list_link, listing), "cannot list its content");
}

// The first hard link to the same object. Every version of HDF5 has the object's address at the start of `u`.
static const MdH5mdLink *first_link(const MdH5mdListing *listing, const MdH5mdLink *link) {
    const MdH5mdLink *first = listing->links;
    while (first->info.type != H5L_TYPE_HARD || memcmp(&first->info.u, &link->info.u, sizeof(haddr_t)) != 0)
        first++;
    return first;
}

static MdStatus copy_object(hid_t file, const MdH5mdLink *link, hid_t to, MdH5mdCopier *copier, const void *context) {
    MD_HDF5_SCOPED hid_t object = H5Oopen(file, link->path, H5P_DEFAULT), copy = 0;
    MD_TRY(md_hdf5_check(object, "cannot open %s", link->path));
    if (H5Iget_type(object) == H5I_GROUP)
        copy = H5Gcreate2(to, link->path, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    else
        MD_TRY(copier(object, link, to, context, &copy));
    MD_TRY(md_hdf5_check(copy ? copy : H5Ocopy(file, link->path, to, link->path, H5P_DEFAULT, H5P_DEFAULT),
                         "cannot copy %s", link->path));
    return copy ? md_hdf5_copy_attributes(object, copy) : MD_OK;
}

static MdStatus copy_soft_link(hid_t file, const MdH5mdLink *link, hid_t to) {
    MD_SCOPED char *target = NULL;
    MD_TRY(MD_NEW(target, link->info.u.val_size + 1));
    H5Lget_val(file, link->path, target, link->info.u.val_size, H5P_DEFAULT);
    return md_hdf5_check(H5Lcreate_soft(target, to, link->path, H5P_DEFAULT, H5P_DEFAULT), "cannot link %s",
                         link->path);
}

MdStatus md_h5md_copy(hid_t file, const MdH5mdListing *listing, hid_t to, MdH5mdCopier *copier, const void *context) {
    for (const MdH5mdLink *link = listing->links; link < listing->links + listing->count; link++) {
        const MdH5mdLink *first = link->info.type == H5L_TYPE_HARD ? first_link(listing, link) : NULL;
        if (!first)
            MD_TRY(copy_soft_link(file, link, to));
        else if (first == link)
            MD_TRY(copy_object(file, link, to, copier, context));
        else
            MD_TRY(md_hdf5_check(H5Lcreate_hard(to, first->path, to, link->path, H5P_DEFAULT, H5P_DEFAULT),
                                 "cannot link %s", link->path));
    }
    return MD_OK;
}
