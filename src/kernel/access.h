// The global values that an operation reads and writes. From these the planner knows which operations may change places
// or run side by side, and a back end knows what must wait for what. The masses need no declaring.
#ifndef MD_KERNEL_ACCESS_H
#define MD_KERNEL_ACCESS_H

#include "kernel/portable.h"

typedef struct {
    const char *first;
    int bytes;
    int16_t pointer; // where the operation's parameters hold `first`; -1 if they do not
    bool writes;     // it may then read too
} MdRange;

enum { MD_MAX_RANGES = 64 };

typedef struct {
    const void *params;
    int count;
    MdRange range[MD_MAX_RANGES];
} MdAccess;

// NULL is nothing.
static inline void md_access_add(MdAccess *access, const void *first, size_t bytes, const void *pointer, bool writes) {
    int16_t offset = (int16_t)(pointer ? (const char *)pointer - (const char *)access->params : -1);
    MdRange range = {(const char *)first, bytes < INT32_MAX ? (int)bytes : INT32_MAX, offset, writes};
    if (first && bytes)
        access->range[access->count++] = range;
}

static inline bool md_ranges_conflict(const MdRange *a, int a_count, const MdRange *b, int b_count) {
    for (const MdRange *r = a; r < a + a_count; r++)
        for (const MdRange *other = b; other < b + b_count; other++)
            if ((r->writes || other->writes) && r->first < other->first + other->bytes &&
                other->first < r->first + r->bytes)
                return true;
    return false;
}

// The declarations, which follow an operation's name. `pointer` is a member of its parameters p. An atom operation must
// reach global values only through such members or s->box, for a back end may point them to a copy.
#define MD_READS(pointer) MD_READS_MANY(pointer, 1)
#define MD_WRITES(pointer) MD_WRITES_MANY(pointer, 1)
#define MD_READS_MANY(pointer, count)                                                                                  \
    md_access_add(access, pointer, (size_t)(count) * sizeof *(pointer), &(pointer), false)
#define MD_WRITES_MANY(pointer, count)                                                                                 \
    md_access_add(access, pointer, (size_t)(count) * sizeof *(pointer), &(pointer), true)
// For a scalar operation: one member or element of what a pointer leads to.
#define MD_READS_PART(part) md_access_add(access, &(part), sizeof(part), NULL, false)
#define MD_WRITES_PART(part) md_access_add(access, &(part), sizeof(part), NULL, true)
#define MD_READS_BOX MD_READS_PART(*s->box)
#define MD_WRITES_BOX MD_WRITES_PART(*s->box)

#endif
