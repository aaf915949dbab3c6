#include "base/memory.h"
#include "base/sort.h"
#include "kernel/portable.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// The order starts reversed, so of equal keys the later must come first.
static void check(int count, uint64_t least, uint64_t values, uint64_t stride) {
    enum { MOST = 5000 };
    uint64_t keys[MOST] = {0};
    int order[MOST];
    for (int k = 0; k < count; k++) {
        keys[k] = least + (k * 0x9e3779b97f4a7c15 >> 7) % values * stride;
        order[k] = count - 1 - k;
    }
    assert_int_equal(md_sort_by_keys(keys, order, count), MD_OK);
    for (int k = 0; k < count; k++)
        assert_in_range(order[k], 0, count - 1);
    for (int k = 1; k < count; k++)
        assert_true(keys[order[k - 1]] == keys[order[k]] ? order[k - 1] > order[k]
                                                         : keys[order[k - 1]] < keys[order[k]]);
}

static void sorts_and_is_stable(MD_UNUSED void **state) {
    const int counts[] = {0, 1, 2, 3, 5000};
    for (int k = 0; k < MD_COUNT(counts); k++) {
        check(counts[k], 7, 1, 1);
        check(counts[k], 1, 3000, 1);
        check(counts[k], UINT64_MAX - 2999, 3000, 1);
        check(counts[k], 1000, 100, (uint64_t)1 << 40);
        check(counts[k], 0, UINT64_MAX, 127);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorts_and_is_stable)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
