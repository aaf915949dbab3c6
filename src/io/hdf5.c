#include "io/hdf5.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

// HDF5 crashes when it shuts down with a file that could not be closed. It would do so at exit, and a parallel build
// also in MPI_Finalize if it was opened after MPI_Init.
void md_hdf5_keep_open(void) {
    pthread_mutex_lock(&lock);
    H5dont_atexit();
    H5open();
    pthread_mutex_unlock(&lock);
}

bool md_hdf5_lock(void) {
    pthread_mutex_lock(&lock);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL); // a thread-safe build has this setting for each thread
    return true;
}

void md_hdf5_unlock(bool *held) {
    if (!*held)
        return;
    *held = false;
    H5Eclear2(H5E_DEFAULT); // or a thread that ends would leak its last errors
    pthread_mutex_unlock(&lock);
}

// Keeps the innermost entry of the error stack. Of a failed system call, that is the quoted text of errno.
static herr_t keep_cause(unsigned depth, const H5E_error2_t *entry, void *cause) {
    static const char quote[] = "error message = '";
    if (depth > 0 || !entry->desc)
        return 0;
    const char *quoted = strstr(entry->desc, quote), *text = quoted ? quoted + strlen(quote) : entry->desc;
    snprintf(cause, MD_ERROR_LENGTH, "%.*s", (int)strcspn(text, quoted ? "'" : ""), text);
    return 0;
}

MdStatus md_hdf5_check(int64_t result, const char *format, ...) {
    if (result >= 0)
        return MD_OK;
    char text[MD_ERROR_LENGTH], cause[MD_ERROR_LENGTH] = "HDF5 gives no cause";
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_cause, cause);
    return md_fail("%s: %s", text, cause);
}

void md_hdf5_release(hid_t *id) {
    if (*id > 0)
        H5Idec_ref(*id);
    *id = H5I_INVALID_HID;
}

hid_t md_hdf5_access_without_locks(void) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
    H5Pset_file_locking(access, false, true);
#endif
    return access;
}

MdStatus md_hdf5_open_to_read(const char *path, hid_t *file) {
    MD_HDF5_SCOPED hid_t access = md_hdf5_access_without_locks();
    return md_hdf5_check(*file = H5Fopen(path, H5F_ACC_RDONLY, access), "HDF5 cannot open it");
}

bool md_hdf5_has(hid_t file, const char *path) {
    return H5Oexists_by_name(file, path, H5P_DEFAULT) > 0;
}

MdStatus md_hdf5_write_attribute(hid_t object, const char *name, hid_t type, int count, const void *values) {
    MD_HDF5_SCOPED hid_t space = H5Screate_simple(count > 0, &(hsize_t){(hsize_t)count}, NULL);
    MD_HDF5_SCOPED hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    return md_hdf5_check(attribute < 0 ? attribute : H5Awrite(attribute, type, values),
                         "Cannot write the HDF5 attribute %s", name);
}

MdStatus md_hdf5_read_attribute(hid_t object, const char *name, hid_t type, int count, void *values) {
    MD_HDF5_SCOPED hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    MD_TRY(md_hdf5_check(attribute, "Cannot read the HDF5 attribute %s", name));
    MD_HDF5_SCOPED hid_t space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) != (count ? count : 1))
        return md_fail("The HDF5 attribute %s has the wrong number of values", name);
    return md_hdf5_check(H5Aread(attribute, type, values), "Cannot read the HDF5 attribute %s", name);
}

static herr_t copy_attribute(hid_t from, const char *name, const H5A_info_t *info, void *to) {
    MD_HDF5_SCOPED hid_t old = H5Aopen(from, name, H5P_DEFAULT), stored = H5Aget_type(old), type = H5Tcopy(stored);
    MD_HDF5_SCOPED hid_t space = H5Aget_space(old);
    MD_HDF5_SCOPED hid_t copy = H5Acreate2(*(hid_t *)to, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    MD_SCOPED char *values = NULL;
    if (copy < 0 || MD_NEW(values, info->data_size) != MD_OK || H5Aread(old, type, values) < 0)
        return -1;
    herr_t result = H5Awrite(copy, type, values);
#if H5_VERSION_GE(1, 12, 0)
    H5Treclaim(type, space, H5P_DEFAULT, values);
#else
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, values);
#endif
    return result;
}

MdStatus md_hdf5_copy_attributes(hid_t from, hid_t to) {
    return md_hdf5_check(H5Aiterate2(from, H5_INDEX_NAME, H5_ITER_INC, NULL, copy_attribute, &to),
                         "Cannot copy an HDF5 attribute");
}

hid_t md_hdf5_text_type(size_t bytes) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, bytes);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

MdStatus md_hdf5_write_texts(hid_t object, const char *name, bool fixed, int count, const char *const *texts) {
    size_t bytes = 0, strings = count ? (size_t)count : 1;
    for (size_t k = 0; k < strings; k++)
        bytes = strlen(texts[k]) < bytes ? bytes : strlen(texts[k]) + 1;
    MD_HDF5_SCOPED hid_t type = md_hdf5_text_type(fixed ? bytes : H5T_VARIABLE);
    MD_SCOPED char *packed = NULL;
    MD_TRY(MD_NEW(packed, strings * bytes));
    for (size_t k = 0; k < strings; k++)
        memcpy(packed + k * bytes, texts[k], strlen(texts[k]) + 1);
    return md_hdf5_write_attribute(object, name, type, count, fixed ? (const void *)packed : (const void *)texts);
}

MdStatus md_hdf5_read_text(hid_t object, const char *name, char **text) {
    MD_HDF5_SCOPED hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    MD_TRY(md_hdf5_check(attribute, "Cannot read the HDF5 attribute %s", name));
    MD_HDF5_SCOPED hid_t stored_type = H5Aget_type(attribute);
    bool fixed = H5Tis_variable_str(stored_type) <= 0;
    MD_HDF5_SCOPED hid_t type = md_hdf5_text_type(fixed ? H5Tget_size(stored_type) + 1 : H5T_VARIABLE);
    if (fixed) {
        md_text_clear(text);
        MD_TRY(MD_NEW(*text, H5Tget_size(type)));
        return md_hdf5_read_attribute(object, name, type, 0, *text);
    }
    char *stored = NULL;
    MD_TRY(md_hdf5_read_attribute(object, name, type, 0, (void *)&stored));
    MdStatus status = md_text_set(text, "%s", stored ? stored : "");
    H5free_memory(stored);
    return status;
}
