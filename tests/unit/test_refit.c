// Refitted tables against the closed forms that they come from.
#include "kernel/cubics.h"
#include "pair/refit.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { BINS = 2000, ROOM = BINS + 1, START = 120 };

// Both functions are x^-power, where x counts bins from 0; each bin has the Taylor series about its start.
static void tabulate(MdCubics *bins, double power) {
    for (int bin = 0; bin < BINS; bin++) {
        double x = START + bin, term = pow(x, -power);
        for (int k = 0; k < 4; k++) {
            bins[bin].cubic[0][k] = bins[bin].cubic[1][k] = term;
            term *= -(power + k) / (k + 1) / x;
        }
    }
}

static int last_piece(int digits) {
    float t = 0;
    return md_cubics_find_f(md_cubics_layout(0, digits), BINS - 0.5F, &t);
}

static void smooth_table_needs_few_pieces(MD_UNUSED void **state) {
    MdCubics bins[BINS], pieces[ROOM];
    tabulate(bins, 7);
    int digits = md_refit(&(MdTabulated){bins, BINS, START}, pieces, ROOM);
    assert_in_range(last_piece(digits), 1, 200);
    for (int k = 0; k <= 7 * BINS; k++) {
        float at = (float)k / 7, t = 0;
        const double *cubic = pieces[md_cubics_find_f(md_cubics_layout(0, digits), at, &t)].cubic[MD_CUBIC_FORCE];
        double x = START + (double)at;
        assert_true(fabs(MD_CUBIC_AT(fma, cubic, t) - pow(x, -7)) <= 1e-5 * pow(fmax(0.9 * x, START), -7));
    }
}

static void one_rough_bin_is_kept(MD_UNUSED void **state) {
    for (int which = 0; which < 2; which++) {
        MdCubics bins[BINS], pieces[ROOM];
        tabulate(bins, 1);
        bins[1500].cubic[which][0] *= 1.0001;
        assert_int_equal(last_piece(md_refit(&(MdTabulated){bins, BINS, START}, pieces, ROOM)), BINS - 1);
        assert_memory_equal(pieces, bins, sizeof bins);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(smooth_table_needs_few_pieces),
                                       cmocka_unit_test(one_rough_bin_is_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
