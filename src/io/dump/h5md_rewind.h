// Takes an H5MD file back to an earlier step, for a run that goes on from there.
#ifndef MD_IO_DUMP_H5MD_REWIND_H
#define MD_IO_DUMP_H5MD_REWIND_H

#include "base/log.h"
#include "io/hdf5.h"

MdStatus md_h5md_has_frames_after(hid_t file, int64_t step, bool *has);
// Moves those frames, of all elements, into a new H5MD file beside it, and warns. The file must not be open.
MdStatus md_h5md_rewind(MdLog *log, const char *path, int64_t step);

#endif
