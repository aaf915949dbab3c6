// Takes an H5MD file back to an earlier step, for a run that goes on from there.
#ifndef MD_IO_DUMP_H5MD_REWIND_H
#define MD_IO_DUMP_H5MD_REWIND_H

#include "base/log.h"
#include "io/dump/side_file.h"
#include "io/hdf5.h"

MdStatus md_h5md_has_frames_after(hid_t file, int64_t step, bool *has);
// Moves those frames, of all elements, into a new H5MD file beside it, and warns. The file must not be open.
MdStatus md_h5md_rewind(MdLog *log, const char *path, int64_t step);

// The stages of that, in order, for a set of shards. The first replaces *name, which is NULL or from the heap.
MdStatus md_h5md_side_name(char **name, const char *path, int64_t step);
MdStatus md_h5md_keep_later_frames(const char *path, int64_t step, MdSideFile *side);
MdStatus md_h5md_warn_of_move(MdLog *log, const char *path, int64_t step, const char *side);
MdStatus md_h5md_cut_after(const char *path, int64_t step);
// Cuts off the frames that the file `model` does not have. Fails if that has more.
MdStatus md_h5md_cut_like(const char *path, const char *model);

#endif
