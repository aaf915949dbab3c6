// Finds things by name in logarithmic time. Each is a struct that starts with the `char *` of its name.
#ifndef MD_BASE_INDEX_H
#define MD_BASE_INDEX_H

#include "base/error.h"

// Zero it to start. It holds no memory once everything is removed.
typedef struct {
    void *root;
} MdIndex;

// The thing takes the place of one with the same name.
MdStatus md_index_put(MdIndex *index, void *thing);
// NULL if there is none.
void *md_index_find(const MdIndex *index, const char *name);
// Does nothing if another has taken its place.
void md_index_remove(MdIndex *index, const void *thing);

#endif
