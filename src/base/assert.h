// Invariants. One that is broken is an error like any other, in every build, and never a crash.
#ifndef MD_BASE_ASSERT_H
#define MD_BASE_ASSERT_H

#include "base/error.h"

#define MD_ASSERT(condition)                                                                                           \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            return md_fail_for_good("Internal error at %s:%d: %s does not hold", __FILE__, __LINE__, #condition);      \
    } while (0)

#endif
