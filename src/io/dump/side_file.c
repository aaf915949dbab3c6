#include "io/dump/side_file.h"

#include "kernel/portable.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool never(MD_UNUSED const char *path, MD_UNUSED const void *context) {
    return false;
}

MdSideFile md_side_file(void) {
    return (MdSideFile){{never}};
}

const char *md_side_file_settle(const MdSideFile *side, const char *dump_path) {
    const char *name = side->guard.taken ? side->guard.taken : side->name;
    struct stat dump;
    if (stat(dump_path, &dump) == 0)
        chmod(name, dump.st_mode & 0777); // not every file system has modes
    return name;
}

void md_side_file_free(MdSideFile *side) {
    free(side->guard.taken);
    free(side->name);
}
