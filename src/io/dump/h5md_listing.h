// All the links of an H5MD file, to copy its structure or to cut its frames.
#ifndef MD_IO_DUMP_H5MD_LISTING_H
#define MD_IO_DUMP_H5MD_LISTING_H

#include "io/hdf5.h"

typedef struct {
    char *path;
    H5L_info_t info;
    bool is_series;
    int64_t kept, rows; // of a series: the rows from `kept` on are later than the listing's step
} MdH5mdLink;

// Groups come before what is in them.
typedef struct {
    int64_t step; // set it first
    MdH5mdLink *links;
    int count;
} MdH5mdListing;

MdStatus md_h5md_list(hid_t file, MdH5mdListing *listing);
void md_h5md_listing_free(MdH5mdListing *listing);
#define MD_SCOPED_LISTING __attribute__((cleanup(md_h5md_listing_free))) MdH5mdListing

// Makes the counterpart of a dataset in `to`, without attributes. If it leaves *copy alone, the dataset is copied.
typedef MdStatus MdH5mdCopier(hid_t dataset, const MdH5mdLink *link, hid_t to, const void *context, hid_t *copy);
// Gives the file `to` the same groups, links and attributes.
MdStatus md_h5md_copy(hid_t file, const MdH5mdListing *listing, hid_t to, MdH5mdCopier *copier, const void *context);

#endif
