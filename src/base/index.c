#include "base/index.h"

#include <search.h>
#include <string.h>

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

MdStatus md_index_put(MdIndex *index, void *thing) {
    void **place = tsearch(thing, &index->root, by_name);
    if (!place)
        return md_fail_for_good("Out of host memory: cannot list '%s'", *(char **)thing);
    *place = thing;
    return MD_OK;
}

void *md_index_find(const MdIndex *index, const char *name) {
    void **place = tfind(&name, &index->root, by_name);
    return place ? *place : NULL;
}

void md_index_remove(MdIndex *index, const void *thing) {
    if (md_index_find(index, *(char *const *)thing) == thing)
        tdelete(thing, &index->root, by_name);
}
