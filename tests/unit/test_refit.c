// Refitted tables against the closed forms that they come from.
#include "kernel/cubics.h"
#include "pair/refit.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { BINS = 2000, ROOM = BINS + 1, MARGIN = BINS / 2 + 2, START = 120 };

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
    return md_cubics_find_f(md_cubics_layout(0, digits, false), BINS - 0.5F, BINS, &t);
}

static void smooth_table_needs_few_pieces(MD_UNUSED void **state) {
    MdCubics bins[BINS], pieces[ROOM];
    tabulate(bins, 7);
    int digits = md_refit(&(MdTabulated){bins, BINS, START}, false, pieces, ROOM);
    assert_in_range(last_piece(digits), 1, 200);
    for (int k = 0; k <= 7 * BINS; k++) {
        float at = (float)k / 7, t = 0;
        const double *cubic =
            pieces[md_cubics_find_f(md_cubics_layout(0, digits, false), at, BINS, &t)].cubic[MD_CUBIC_FORCE];
        double x = START + (double)at;
        assert_true(fabs(MD_CUBIC_AT(fma, cubic, t) - pow(x, -7)) <= 1e-5 * pow(fmax(0.9 * x, START), -7));
    }
}

static void one_rough_bin_is_kept(MD_UNUSED void **state) {
    for (int which = 0; which < 2; which++) {
        MdCubics bins[BINS], pieces[ROOM];
        tabulate(bins, 1);
        bins[1500].cubic[which][0] *= 1.0001;
        assert_int_equal(last_piece(md_refit(&(MdTabulated){bins, BINS, START}, false, pieces, ROOM)), BINS - 1);
        assert_memory_equal(pieces, bins, sizeof bins);
    }
}

// As in every table that pair_write ends at the cutoff.
static void kink_at_the_end_costs_a_mirrored_table_little(MD_UNUSED void **state) {
    MdCubics bins[BINS], pieces[MARGIN + ROOM];
    tabulate(bins, 7);
    for (int bin = BINS - 10; bin < BINS; bin++)
        bins[bin].cubic[MD_CUBIC_FORCE][0] *= bin % 2;
    int digits = md_refit(&(MdTabulated){bins, BINS, START}, true, pieces + MARGIN, ROOM);
    for (int k = 0; k < 7 * BINS; k++) {
        float at = ((float)k + 0.5F) / 7, t = 0;
        int piece = md_cubics_find_f(md_cubics_layout(MARGIN, digits, true), at, BINS - 1e-3F, &t);
        double x = START + (double)at, missing = k / 7 >= BINS - 10 && k / 7 % 2 == 0 ? pow(floor(x), -7) : 0;
        double value = MD_CUBIC_AT(fma, pieces[piece].cubic[MD_CUBIC_FORCE], t);
        assert_in_range(piece, MARGIN - 100, MARGIN + 100);
        assert_true(fabs(value - (pow(x, -7) - missing)) <= 1e-5 * pow(fmax(0.9 * x, START), -7));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(smooth_table_needs_few_pieces),
                                       cmocka_unit_test(kink_at_the_end_costs_a_mirrored_table_little),
                                       cmocka_unit_test(one_rough_bin_is_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
