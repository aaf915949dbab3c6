// Takes the frame that a kill has cut short off the end of a text or binary dump, so that more can be appended.
#ifndef MD_IO_DUMP_REPAIR_H
#define MD_IO_DUMP_REPAIR_H

#include "base/log.h"

typedef enum { MD_ITEM_FRAMES, MD_XYZ_FRAMES, MD_LINES_ONLY, MD_BYTES_ONLY, MD_BINARY_FRAMES, MD_DCD_FRAMES } MdFraming;

// What it cuts off goes into a side file, with a warning. It does nothing to a file that is whole or not there.
MdStatus md_dump_repair(MdLog *log, const char *path, MdFraming framing);

#endif
