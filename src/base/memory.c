#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

static MdStatus out_of_memory(size_t count, size_t size) {
    return md_fail_for_good("Out of host memory: cannot allocate %.0f bytes", (double)count * (double)size);
}

void md_prefer_large_pages(void *block, size_t bytes) {
    enum { LARGE_PAGE = 2 << 20 };
    size_t skipped = -(uintptr_t)block % LARGE_PAGE;
    if (bytes >= 16 * (size_t)LARGE_PAGE)
        madvise((char *)block + skipped, (bytes - skipped) / LARGE_PAGE * LARGE_PAGE, MADV_HUGEPAGE);
}

void *md_allocate(size_t count, size_t size) {
    void *block = calloc(count ? count : 1, size);
    if (!block)
        (void)out_of_memory(count, size); // NULL tells of it
    else
        md_prefer_large_pages(block, count * size);
    return block;
}

MdStatus md_reallocate(void *pointer_address, size_t count, size_t size) {
    void **pointer = pointer_address;
    void *block = reallocarray(*pointer, count ? count : 1, size);
    if (!block)
        return out_of_memory(count, size);
    *pointer = block;
    return MD_OK;
}

MdStatus md_text_set(char **text, const char *format, ...) {
    char *formatted = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&formatted, format, values);
    va_end(values);
    if (length < 0)
        return md_fail_for_good("Out of host memory: cannot allocate text");
    free(*text);
    *text = formatted;
    return MD_OK;
}
