#ifndef MD_IO_DUMP_DCD_H
#define MD_IO_DUMP_DCD_H

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

// How many of the file's `size` bytes belong to its header and whole frames. Fails if it is another kind of file.
MdStatus md_dcd_measure(FILE *file, int64_t size, int64_t *whole);

#endif
