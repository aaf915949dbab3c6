// HDF5's own flush is not atomic: it writes in order of address, so a header can announce data that the index does not
// list yet, and an index that splits loses old data for a moment. This file driver lets data through, which nothing
// points to yet, and holds metadata back. A commit writes that from the leaves to the root:
//   1. new blocks, beyond the old end;
//   2. the superblock, which gives the end;
//   3. changed nodes of chunk indexes, parents first, so that a node that splits keeps its entries until they are
//      elsewhere;
//   4. the changed headers, which give the datasets' lengths. They lie close together and go in one write.
// When datasets get shorter, 4 comes before 3. HDF5 would reuse the space that this frees, in which a commit could not
// tell new blocks from old ones; it forgets that space when the file is closed.
// The offsets below are those of the HDF5 file format with a superblock of version 1.
#include "io/hdf5_driver.h"

#include "base/file.h"
#include "base/memory.h"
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

struct MdHdf5Driver {
    hid_t id;
    int descriptor;
    bool shortens;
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
    MdHdf5Driver *driver;
} Handle;

static MdHdf5Driver *driver_of(const H5FD_t *handle) {
    return ((const Handle *)handle)->driver;
}

typedef enum { NEW_BLOCK, SUPERBLOCK, INDEX_NODE, HEADER } Role;

static Role role_of(const MdHdf5Driver *driver, const Block *block) {
    if (block->address == 0)
        return SUPERBLOCK;
    if (block->address >= driver->committed)
        return NEW_BLOCK;
    return block->size > NODE_LEVEL_AT && memcmp(block->bytes, "TREE\1", NODE_LEVEL_AT) == 0 ? INDEX_NODE : HEADER;
}

static void put(MdHdf5Driver *driver, haddr_t address, size_t size, const void *bytes) {
    for (size_t done = 0; done < size && !driver->failure;) {
        ssize_t written = pwrite(driver->descriptor, (const char *)bytes + done, size - done, (off_t)(address + done));
        if (written > 0)
            done += (size_t)written;
        else if (errno != EINTR)
            driver->failure = errno;
    }
}

// As the file will be after the next commit, or with the index nodes as they are.
static bool get(const MdHdf5Driver *driver, bool with_nodes, haddr_t address, size_t size, unsigned char *bytes) {
    ssize_t count = pread(driver->descriptor, bytes, size, (off_t)address);
    if (count < 0)
        return false;
    memset(bytes + count, 0, size - (size_t)count);
    for (const Block *block = driver->held; block < driver->held + driver->held_count; block++) {
        haddr_t from = block->address > address ? block->address : address;
        haddr_t to = block->address + block->size < address + size ? block->address + block->size : address + size;
        if (from < to && (with_nodes || role_of(driver, block) != INDEX_NODE))
            memcpy(bytes + (from - address), block->bytes + (from - block->address), to - from);
    }
    return true;
}

static void hold(MdHdf5Driver *driver, haddr_t address, size_t size, const void *bytes) {
    unsigned char *copy = NULL;
    if (MD_RESIZE(driver->held, driver->held_count + 1) == MD_OK && MD_NEW(copy, size) == MD_OK)
        driver->held[driver->held_count++] = (Block){address, size, memcpy(copy, bytes, size)};
    else
        driver->failure = ENOMEM;
}

static void drop_held(MdHdf5Driver *driver) {
    while (driver->held_count)
        free(driver->held[--driver->held_count].bytes);
}

// ---- The driver

static H5FD_t *driver_open(MD_UNUSED const char *name, MD_UNUSED unsigned flags, hid_t access, MD_UNUSED haddr_t most) {
    Handle *handle = NULL;
    if (MD_NEW(handle, 1) == MD_OK)
        handle->driver = *(MdHdf5Driver *const *)H5Pget_driver_info(access);
    return (H5FD_t *)handle;
}

static herr_t driver_close(H5FD_t *handle) {
    free(handle);
    return 0;
}

static haddr_t driver_get_end(const H5FD_t *handle, MD_UNUSED H5FD_mem_t kind) {
    return driver_of(handle)->end;
}

static herr_t driver_set_end(H5FD_t *handle, MD_UNUSED H5FD_mem_t kind, haddr_t end) {
    driver_of(handle)->end = end;
    return 0;
}

static haddr_t driver_get_size(const H5FD_t *handle, MD_UNUSED H5FD_mem_t kind) {
    return driver_of(handle)->claimed;
}

static herr_t driver_read(H5FD_t *handle, MD_UNUSED H5FD_mem_t kind, MD_UNUSED hid_t transfer, haddr_t address,
                          size_t size, void *bytes) {
    return get(driver_of(handle), true, address, size, bytes) ? 0 : -1;
}

static herr_t driver_write(H5FD_t *handle, H5FD_mem_t kind, MD_UNUSED hid_t transfer, haddr_t address, size_t size,
                           const void *bytes) {
    MdHdf5Driver *driver = driver_of(handle);
    if (kind != H5FD_MEM_DRAW)
        hold(driver, address, size, bytes);
    else if (!driver->shortens) // HDF5 would blank the rows that go, in a chunk that stays, while they still count
        put(driver, address, size, bytes);
    return 0;
}

static hid_t driver_class(void) {
    static hid_t id;
    static const H5FD_class_t class = {
#if H5_VERSION_GE(1, 13, 2)
        .version = H5FD_CLASS_VERSION,
        .value = 511, // of the range for unregistered drivers
#endif
        .name = "mdrun",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_STRONG,
        .fapl_size = sizeof(MdHdf5Driver *),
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

static void claim_space(MdHdf5Driver *driver) {
    if (driver->failure || driver->end + HEADROOM / 2 <= driver->claimed)
        return;
    if (ftruncate(driver->descriptor, (off_t)(driver->end + HEADROOM)) == 0)
        driver->claimed = driver->end + HEADROOM;
    else if (driver->end > driver->claimed &&
             ftruncate(driver->descriptor, (off_t)(driver->claimed = driver->end)) != 0)
        driver->failure = errno;
}

// Those of level 0 are the leaves. Gives the highest level below this one, or -1.
static int put_index_nodes(MdHdf5Driver *driver, int level) {
    int below = -1;
    for (const Block *block = driver->held; block < driver->held + driver->held_count; block++) {
        int own = role_of(driver, block) == INDEX_NODE ? block->bytes[NODE_LEVEL_AT] : -1;
        if (own == level)
            put(driver, block->address, block->size, block->bytes);
        below = own < level && own > below ? own : below;
    }
    return below;
}

// Writes the last cluster of headers that start before `limit`. Gives its start, or 0 if there is none.
static haddr_t put_headers(MdHdf5Driver *driver, haddr_t limit) {
    haddr_t start = 0, end = 0;
    for (;;) {
        const Block *next = NULL;
        for (const Block *block = driver->held; block < driver->held + driver->held_count; block++)
            if (role_of(driver, block) == HEADER && block->address < limit && (!next || block->address > next->address))
                next = block;
        if (!next || next->address + next->size + NEAR < start)
            break;
        end = next->address + next->size > end ? next->address + next->size : end;
        limit = start = next->address;
    }
    MD_SCOPED unsigned char *bytes = NULL;
    if (MD_NEW(bytes, end - start) != MD_OK || !get(driver, false, start, end - start, bytes))
        driver->failure = errno;
    put(driver, start, end - start, bytes);
    return start;
}

static void put_all_nodes(MdHdf5Driver *driver) {
    for (int level = UINT8_MAX; level >= 0;)
        level = put_index_nodes(driver, level);
}

static void put_all_headers(MdHdf5Driver *driver) {
    for (haddr_t limit = driver->committed; limit;)
        limit = put_headers(driver, limit);
}

static void put_held(MdHdf5Driver *driver) {
    const Block *stop = driver->held + driver->held_count;
    for (const Block *block = driver->held; block < stop; block++)
        if (role_of(driver, block) == NEW_BLOCK)
            put(driver, block->address, block->size, block->bytes);
    claim_space(driver);
    if (!driver->failure && !driver->shortens)
        driver->needed = driver->end;
    for (const Block *block = driver->held; block < stop; block++)
        if (role_of(driver, block) == SUPERBLOCK) {
            memcpy(block->bytes + END_ADDRESS_AT, &(uint64_t){htole64(driver->claimed)}, sizeof(uint64_t));
            put(driver, 0, block->size, block->bytes);
        }
    (driver->shortens ? put_all_headers : put_all_nodes)(driver);
    (driver->shortens ? put_all_nodes : put_all_headers)(driver);
}

MdStatus md_hdf5_driver_commit(MdHdf5Driver *driver) {
    MD_TRY(md_hdf5_check(H5Fflush(driver->id, H5F_SCOPE_LOCAL), "HDF5 cannot flush"));
    put_held(driver);
    drop_held(driver);
    if (driver->failure)
        return md_fail("%s", strerror(driver->failure));
    MD_TRY(md_replace_commit(&driver->replacement));
    driver->committed = driver->needed = driver->end;
    return MD_OK;
}

// ---- Opening and closing

static MdStatus open_descriptor(MdHdf5Driver *driver, const char *path, bool append) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return md_fail("it is not a regular file");
    if (exists && append && old.st_size > 0) {
        driver->claimed = (haddr_t)old.st_size;
        driver->descriptor = open(path, O_RDWR | O_CLOEXEC);
    } else {
        MD_TRY(md_replace_begin(&driver->replacement, path));
        driver->descriptor = open(driver->replacement.draft, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    }
    return driver->descriptor < 0 ? md_fail("%s", strerror(errno)) : MD_OK;
}

MdStatus md_hdf5_driver_open(const char *path, MdHdf5Mode mode, MdReplaceGuard *guard, MdHdf5Driver **opened) {
    MD_TRY(MD_NEW(*opened, 1));
    MdHdf5Driver *driver = *opened;
    driver->descriptor = -1;
    driver->shortens = mode == MD_HDF5_SHORTEN;
    driver->replacement.guard = guard;
    MD_TRY(open_descriptor(driver, path, mode != MD_HDF5_REPLACE));
    MD_HDF5_SCOPED hid_t creation = H5Pcreate(H5P_FILE_CREATE), access = H5Pcreate(H5P_FILE_ACCESS);
    MD_TRY(md_hdf5_check(H5Pset_driver(access, driver_class(), &driver), "HDF5 refuses the driver"));
    H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
    H5Pset_cache(access, 0, 1, 0, 1); // none for chunks, since each byte is written once
    H5Pset_istore_k(creation, HALF_NODE_CHUNKS);
    driver->id =
        !driver->claimed ? H5Fcreate(path, H5F_ACC_TRUNC, creation, access) : H5Fopen(path, H5F_ACC_RDWR, access);
    MD_TRY(md_hdf5_check(driver->id, "HDF5 cannot open it"));
    H5F_info2_t info;
    if (H5Fget_info2(driver->id, &info) < 0 || info.super.version != SUPERBLOCK_VERSION)
        return md_fail("another program has written it, or it is the base of a set of shards");
    driver->committed = driver->claimed ? driver->end : 0;
    return MD_OK;
}

hid_t md_hdf5_driver_file(const MdHdf5Driver *driver) {
    return driver->id;
}

bool md_hdf5_driver_is_new(const MdHdf5Driver *driver) {
    return !driver->committed;
}

MdStatus md_hdf5_driver_close(MdHdf5Driver **opened) {
    MdHdf5Driver *driver = *opened;
    if (!driver)
        return MD_OK;
    *opened = NULL;
    driver->failure = ECANCELED; // what HDF5 writes on closing goes nowhere
    md_hdf5_release(&driver->id);
    if (driver->needed) {
        driver->failure = 0;
        put(driver, END_ADDRESS_AT, sizeof(uint64_t), &(uint64_t){htole64(driver->needed)});
        if (!driver->failure && ftruncate(driver->descriptor, (off_t)driver->needed) != 0)
            driver->failure = errno; // a hole that stays does no harm
    }
    MdStatus status = !driver->needed || md_file_sync(driver->descriptor) ? MD_OK : md_fail("%s", strerror(errno));
    if (driver->descriptor >= 0 && close(driver->descriptor) != 0)
        status = md_fail("%s", strerror(errno));
    drop_held(driver);
    free(driver->held);
    md_replace_end(&driver->replacement);
    free(driver);
    return status;
}
