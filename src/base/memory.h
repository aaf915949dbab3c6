// Host memory whose exhaustion is an ordinary error. Release all of it with free().
#ifndef MD_BASE_MEMORY_H
#define MD_BASE_MEMORY_H

#include "base/error.h"

#include <stddef.h>
#include <stdlib.h>

#define MD_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

// A hint for a block that is not touched yet. Page faults are otherwise half the time of building a large system.
void md_prefer_large_pages(void *block, size_t bytes);
// Zeroed memory, or NULL with the error set. A count of zero still gives a block.
void *md_allocate(size_t count, size_t size);
// As realloc, given the address of the pointer; on failure the old block stays.
MdStatus md_reallocate(void *pointer_address, size_t count, size_t size);
// Replaces *text, which is NULL or from the heap, by the formatted text.
MdStatus md_text_set(char **text, const char *format, ...) MD_PRINTF(2);

static inline void md_text_clear(char **text) {
    free(*text);
    *text = NULL;
}

#define MD_NEW(pointer, count)                                                                                         \
    md_must_use(((pointer) = md_allocate((size_t)(count), sizeof(__typeof__(*(pointer))))) ? MD_OK : MD_ERROR)
#define MD_RESIZE(pointer, count) md_reallocate(&(pointer), (size_t)(count), sizeof(__typeof__(*(pointer))))
// Makes room for one more in a list of `count` that has grown from nothing in this way.
#define MD_GROW(pointer, count) md_must_use((count) & ((count)-1) ? MD_OK : MD_RESIZE(pointer, 2 * (count) + 1))

static inline void md_free_variable(void *pointer_address) {
    free(*(void **)pointer_address);
}

// Marks a local pointer that is freed on every way out of its scope. Initialise it.
#define MD_SCOPED __attribute__((cleanup(md_free_variable)))

#endif
