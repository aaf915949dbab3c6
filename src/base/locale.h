// Numbers are read and written in the C locale, whichever the caller of the library has chosen.
#ifndef MD_BASE_LOCALE_H
#define MD_BASE_LOCALE_H

#include <locale.h>

// Gives the thread's locale so far. The C locale is built into the C library, so making it cannot fail.
static inline locale_t md_locale_enter(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void md_locale_leave(const locale_t *before) {
    freelocale(uselocale(*before));
}

// For this thread, to the end of the scope.
#define MD_IN_C_LOCALE __attribute__((cleanup(md_locale_leave), unused)) locale_t md_locale_before = md_locale_enter()

#endif
