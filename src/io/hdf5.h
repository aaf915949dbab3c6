// What all users of HDF5 share. The library may not be thread-safe, so every call of it, and of the functions here and
// in io/hdf5_driver.h, needs the one lock of the process.
#ifndef MD_IO_HDF5_H
#define MD_IO_HDF5_H

#include "base/error.h"

#include <hdf5.h>
#include <stdbool.h>

// Before MPI_Init.
void md_hdf5_keep_open(void);

// A thread may take the lock again. So that no two wait for each other, a thread that holds it neither communicates
// nor waits for a writer thread.
// The first returns true; the second gives the lock up if *held, and clears that.
bool md_hdf5_lock(void);
void md_hdf5_unlock(bool *held);
// To the end of the scope.
#define MD_HDF5_LOCKED_IF(needed)                                                                                      \
    __attribute__((cleanup(md_hdf5_unlock), unused)) bool md_hdf5_held = (needed) && md_hdf5_lock()
#define MD_HDF5_LOCKED MD_HDF5_LOCKED_IF(true)

// Fails, if the result of an HDF5 call is negative, with the formatted text and the cause that HDF5 gives.
MdStatus md_hdf5_check(int64_t result, const char *format, ...) MD_PRINTF(2);

// Closes any kind of identifier unless it is negative, and makes it so. Failures go unseen: close files and written
// datasets yourself.
void md_hdf5_release(hid_t *id);
// Marks a local identifier that is released on every way out of its scope. Initialise it.
#define MD_HDF5_SCOPED __attribute__((cleanup(md_hdf5_release)))

// Properties with which a file is opened without HDF5's locks, which some file systems refuse. Release them.
hid_t md_hdf5_access_without_locks(void);
// Opens it so. The message does not name the file.
MdStatus md_hdf5_open_to_read(const char *path, hid_t *file);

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
