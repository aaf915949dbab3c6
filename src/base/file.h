// Opening and closing output files. As in the C library, a failure leaves its cause in errno.
#ifndef MD_BASE_FILE_H
#define MD_BASE_FILE_H

#include <stdbool.h>
#include <stdio.h>

// The descriptor that `path` stands for, or -1: N for /dev/fd/N, and that of standard output or standard error for any
// name of the file that it goes to. Opening such a file anew would empty it, or write over the screen output.
int md_file_inherited(const char *path);
// As open and fopen, but an inherited descriptor is duplicated.
int md_file_open(const char *path, int flags);
FILE *md_file_open_stream(const char *path, bool append);

// Quotas and network file systems may report a lost write only on fsync or close. This makes both calls, and leaves the
// file open. What cannot be synced, such as a pipe, passes.
bool md_file_sync(int descriptor);
// Whether all that the stream was given has been written; the second also syncs.
bool md_file_flush(FILE *stream);
bool md_file_sync_stream(FILE *stream);

#endif
