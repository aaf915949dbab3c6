// HDF5's own flush is not atomic: it writes in order of address, so a header can announce data that the index does not
// list yet, and an index that splits loses old data for a moment. This file driver lets data through, which nothing
// points to yet, and holds metadata back. A commit writes that from the leaves to the root:
//   1. new blocks, beyond the old end;
//   2. the superblock, which gives the end;
//   3. changed nodes of chunk indexes, parents first, so that a node that splits has its entries until they are
//   elsewhere;
//   4. the changed headers, which give the datasets' lengths. They lie close together and go in one write.
// The offsets below are those of the HDF5 file format with a superblock of version 1.
#include "io/atomic_file.h"

#include "base/memory.h"
#include "io/replace.h"
#include "kernel/portable.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SUPERBLOCK_VERSION = 1, END_ADDRESS_AT = 44, NODE_LEVEL_AT = 5 };
enum { HALF_NODE_CHUNKS = 128 }; // any value but HDF5's default gives that superblock
enum { NEAR = 1 << 16 };         // headers within this many bytes of each other are written together
// A reader refuses addresses past the end that it saw on opening. While the file grows, the superblock therefore claims
// this much more than is used, as a hole.
enum { HEADROOM = 16 << 20 };

typedef struct {
    haddr_t address;
    size_t size;
    unsigned char *bytes;
} Block;

struct MdAtomicFile {
    hid_t id;
    int descriptor;
    MdReplacement replacement; // of a new file
    haddr_t end, committed;    // of the space in use: now, and at the last commit
    haddr_t claimed;           // by the superblock
    haddr_t needed;            // by what this process has written; 0 until it has
    Block *held;
    int held_count;
    int failure; // errno. HDF5 never learns of it, since it cannot close a file after a failed write
};

typedef struct {
    H5FD_t base;
    MdAtomicFile *file;
} Handle;

static MdAtomicFile *file_of(const H5FD_t *handle) {
    return ((const Handle *)handle)->file;
}

static void put(MdAtomicFile *file, haddr_t address, size_t size, const void *bytes) {
    for (size_t done = 0; done < size && !file->failure;) {
        ssize_t written = pwrite(file->descriptor, (const char *)bytes + done, size - done, (off_t)(address + done));
        if (written > 0)
            done += (size_t)written;
        else if (errno != EINTR)
            file->failure = errno;
    }
}

// As the file will be after the next commit.
static bool get(const MdAtomicFile *file, haddr_t address, size_t size, unsigned char *bytes) {
    ssize_t count = pread(file->descriptor, bytes, size, (off_t)address);
    if (count < 0)
        return false;
    memset(bytes + count, 0, size - (size_t)count);
    for (const Block *block = file->held; block < file->held + file->held_count; block++) {
        haddr_t from = block->address > address ? block->address : address;
        haddr_t to = block->address + block->size < address + size ? block->address + block->size : address + size;
        if (from < to)
            memcpy(bytes + (from - address), block->bytes + (from - block->address), to - from);
    }
    return true;
}

static void hold(MdAtomicFile *file, haddr_t address, size_t size, const void *bytes) {
    unsigned char *copy = NULL;
    if (MD_RESIZE(file->held, file->held_count + 1) == MD_OK && MD_NEW(copy, size) == MD_OK)
        file->held[file->held_count++] = (Block){address, size, memcpy(copy, bytes, size)};
    else
        file->failure = ENOMEM;
}

static void drop_held(MdAtomicFile *file) {
    while (file->held_count)
        free(file->held[--file->held_count].bytes);
}

// ---- The driver

static H5FD_t *driver_open(MD_UNUSED const char *name, MD_UNUSED unsigned flags, hid_t access, MD_UNUSED haddr_t most) {
    Handle *handle = NULL;
    if (MD_NEW(handle, 1) == MD_OK)
        handle->file = *(MdAtomicFile *const *)H5Pget_driver_info(access);
    return (H5FD_t *)handle;
}

static herr_t driver_close(H5FD_t *handle) {
    free(handle);
    return 0;
}

static haddr_t driver_get_end(const H5FD_t *handle, MD_UNUSED H5FD_mem_t kind) {
    return file_of(handle)->end;
}

static herr_t driver_set_end(H5FD_t *handle, MD_UNUSED H5FD_mem_t kind, haddr_t end) {
    file_of(handle)->end = end;
    return 0;
}

static haddr_t driver_get_size(const H5FD_t *handle, MD_UNUSED H5FD_mem_t kind) {
    return file_of(handle)->claimed;
}

static herr_t driver_read(H5FD_t *handle, MD_UNUSED H5FD_mem_t kind, MD_UNUSED hid_t transfer, haddr_t address,
                          size_t size, void *bytes) {
    return get(file_of(handle), address, size, bytes) ? 0 : -1;
}

static herr_t driver_write(H5FD_t *handle, H5FD_mem_t kind, MD_UNUSED hid_t transfer, haddr_t address, size_t size,
                           const void *bytes) {
    (kind == H5FD_MEM_DRAW ? put : hold)(file_of(handle), address, size, bytes);
    return 0;
}

static hid_t driver(void) {
    static hid_t id;
    static const H5FD_class_t class = {
#if H5_VERSION_GE(1, 13, 2)
        .version = H5FD_CLASS_VERSION,
        .value = 511, // of the range for unregistered drivers
#endif
        .name = "mdrun",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_STRONG,
        .fapl_size = sizeof(MdAtomicFile *),
        .open = driver_open,
        .close = driver_close,
        .get_eoa = driver_get_end,
        .set_eoa = driver_set_end,
        .get_eof = driver_get_size,
        .read = driver_read,
        .write = driver_write,
        .fl_map = H5FD_FLMAP_DICHOTOMY,
    };
    return id > 0 ? id : (id = H5FDregister(&class));
}

// ---- Commits

typedef enum { NEW_BLOCK, SUPERBLOCK, INDEX_NODE, HEADER } Role;

static Role role_of(const MdAtomicFile *file, const Block *block) {
    if (block->address == 0)
        return SUPERBLOCK;
    if (block->address >= file->committed)
        return NEW_BLOCK;
    return block->size > NODE_LEVEL_AT && memcmp(block->bytes, "TREE\1", NODE_LEVEL_AT) == 0 ? INDEX_NODE : HEADER;
}

static void claim_space(MdAtomicFile *file) {
    if (file->failure || file->end + HEADROOM / 2 <= file->claimed)
        return;
    if (ftruncate(file->descriptor, (off_t)(file->end + HEADROOM)) == 0)
        file->claimed = file->end + HEADROOM;
    else if (file->end > file->claimed && ftruncate(file->descriptor, (off_t)(file->claimed = file->end)) != 0)
        file->failure = errno;
}

// Those of level 0 are the leaves. Gives the highest level below this one, or -1.
static int put_index_nodes(MdAtomicFile *file, int level) {
    int below = -1;
    for (const Block *block = file->held; block < file->held + file->held_count; block++) {
        int own = role_of(file, block) == INDEX_NODE ? block->bytes[NODE_LEVEL_AT] : -1;
        if (own == level)
            put(file, block->address, block->size, block->bytes);
        below = own < level && own > below ? own : below;
    }
    return below;
}

// Writes the last cluster of headers that start before `limit`. Gives its start, or 0 if there is none.
static haddr_t put_headers(MdAtomicFile *file, haddr_t limit) {
    haddr_t start = 0, end = 0;
    for (;;) {
        const Block *next = NULL;
        for (const Block *block = file->held; block < file->held + file->held_count; block++)
            if (role_of(file, block) == HEADER && block->address < limit && (!next || block->address > next->address))
                next = block;
        if (!next || next->address + next->size + NEAR < start)
            break;
        end = next->address + next->size > end ? next->address + next->size : end;
        limit = start = next->address;
    }
    MD_SCOPED unsigned char *bytes = NULL;
    if (MD_NEW(bytes, end - start) != MD_OK || !get(file, start, end - start, bytes))
        file->failure = errno;
    put(file, start, end - start, bytes);
    return start;
}

static void put_held(MdAtomicFile *file) {
    const Block *stop = file->held + file->held_count;
    for (const Block *block = file->held; block < stop; block++)
        if (role_of(file, block) == NEW_BLOCK)
            put(file, block->address, block->size, block->bytes);
    claim_space(file);
    file->needed = file->failure ? file->needed : file->end;
    for (const Block *block = file->held; block < stop; block++)
        if (role_of(file, block) == SUPERBLOCK) {
            memcpy(block->bytes + END_ADDRESS_AT, &(uint64_t){htole64(file->claimed)}, sizeof(uint64_t));
            put(file, 0, block->size, block->bytes);
        }
    for (int level = UINT8_MAX; level >= 0;)
        level = put_index_nodes(file, level);
    for (haddr_t limit = file->committed; limit;)
        limit = put_headers(file, limit);
}

MdStatus md_atomic_file_commit(MdAtomicFile *file) {
    MD_TRY(md_hdf5_check(H5Fflush(file->id, H5F_SCOPE_LOCAL), "HDF5 cannot flush"));
    put_held(file);
    drop_held(file);
    if (file->failure)
        return md_fail("%s", strerror(file->failure));
    MD_TRY(md_replace_commit(&file->replacement));
    file->committed = file->end;
    return MD_OK;
}

// ---- Opening and closing

static MdStatus open_descriptor(MdAtomicFile *file, const char *path, bool append) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return md_fail("it is not a regular file");
    if (exists && append && old.st_size > 0) {
        file->claimed = (haddr_t)old.st_size;
        file->descriptor = open(path, O_RDWR | O_CLOEXEC);
    } else {
        MD_TRY(md_replace_begin(&file->replacement, path));
        file->descriptor = open(file->replacement.draft, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    }
    return file->descriptor < 0 ? md_fail("%s", strerror(errno)) : MD_OK;
}

MdStatus md_atomic_file_open(const char *path, bool append, MdAtomicFile **opened) {
    MD_TRY(MD_NEW(*opened, 1));
    MdAtomicFile *file = *opened;
    file->descriptor = -1;
    MD_TRY(open_descriptor(file, path, append));
    MD_HDF5_SCOPED hid_t creation = H5Pcreate(H5P_FILE_CREATE), access = H5Pcreate(H5P_FILE_ACCESS);
    MD_TRY(md_hdf5_check(H5Pset_driver(access, driver(), &file), "HDF5 refuses the driver"));
    H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
    H5Pset_cache(access, 0, 1, 0, 1); // none for chunks, since each byte is written once
    H5Pset_istore_k(creation, HALF_NODE_CHUNKS);
    file->id = !file->claimed ? H5Fcreate(path, H5F_ACC_TRUNC, creation, access) : H5Fopen(path, H5F_ACC_RDWR, access);
    MD_TRY(md_hdf5_check(file->id, "HDF5 cannot open it"));
    H5F_info2_t info;
    if (H5Fget_info2(file->id, &info) < 0 || info.super.version != SUPERBLOCK_VERSION)
        return md_fail("another program has written it");
    file->committed = file->claimed ? file->end : 0;
    return MD_OK;
}

hid_t md_atomic_file_id(const MdAtomicFile *file) {
    return file->id;
}

bool md_atomic_file_is_new(const MdAtomicFile *file) {
    return !file->committed;
}

void md_atomic_file_close(MdAtomicFile *file) {
    if (!file)
        return;
    file->failure = ECANCELED; // what HDF5 writes on closing goes nowhere
    md_hdf5_release(&file->id);
    if (file->needed) {
        file->failure = 0;
        put(file, END_ADDRESS_AT, sizeof(uint64_t), &(uint64_t){htole64(file->needed)});
        if (!file->failure && ftruncate(file->descriptor, (off_t)file->needed) != 0)
            file->failure = errno; // a hole that stays does no harm
    }
    if (file->descriptor >= 0)
        close(file->descriptor);
    drop_held(file);
    free(file->held);
    md_replace_end(&file->replacement);
    free(file);
}
