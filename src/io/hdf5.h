// What all users of HDF5 share. The library is not thread-safe and the writer thread uses it, so the main thread must
// call md_hdf5_acquire first. It may then use HDF5 until it writes the next frame of a dump.
#ifndef MD_IO_HDF5_H
#define MD_IO_HDF5_H

#include "io/writer.h"

#include <hdf5.h>
#include <stdbool.h>

// Before MPI_Init.
void md_hdf5_start(void);
// Waits until the writer thread is idle, and fails if a dump has. Not collective.
MdStatus md_hdf5_acquire(MdWriter *writer);
// For the writer thread, before its first call.
void md_hdf5_silence(void);

// Fails, if the result of an HDF5 call is negative, with the formatted text and the cause that HDF5 gives.
MdStatus md_hdf5_check(int64_t result, const char *format, ...) MD_PRINTF(2);

// Closes any kind of identifier unless it is negative, and makes it so. Failures go unseen: close files and written
// datasets yourself.
void md_hdf5_release(hid_t *id);
// Marks a local identifier that is released on every way out of its scope. Initialise it.
#define MD_HDF5_SCOPED __attribute__((cleanup(md_hdf5_release)))

// Whether there is an object at a path of any depth.
bool md_hdf5_has(hid_t file, const char *path);

// Attributes of `count` values of a native type; a count of 0 is a scalar. Reading fails unless the count agrees.
MdStatus md_hdf5_write_attribute(hid_t object, const char *name, hid_t type, int count, const void *values);
MdStatus md_hdf5_read_attribute(hid_t object, const char *name, hid_t type, int count, void *values);
MdStatus md_hdf5_copy_attributes(hid_t from, hid_t to);

// The type of UTF-8 strings of this many bytes. With H5T_VARIABLE, values are `const char *`. Release it.
hid_t md_hdf5_text_type(size_t bytes);
// An attribute of strings, of fixed or variable length; a count of 0 is a scalar.
MdStatus md_hdf5_write_texts(hid_t object, const char *name, bool fixed, int count, const char *const *texts);
// Reads either kind. Replaces *text, which is NULL or from the heap.
MdStatus md_hdf5_read_text(hid_t object, const char *name, char **text);

#endif
