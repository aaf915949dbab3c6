// The fast conversions against snprintf.
#include "base/conversion.h"
#include "base/memory.h"
#include "kernel/portable.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static const char *const common[] = {"%g",   "%.17g", "%.16e", "%f",   "%.10f", "%20.15g",
                                     "%.0f", "%.0g",  "%.0e",  "%.3G", "%.18g", "%.17e"};

// xorshift64*
static uint64_t draw(uint64_t *state) {
    *state ^= *state >> 12;
    *state ^= *state << 25;
    *state ^= *state >> 27;
    return *state * 0x2545f4914f6cdd1d;
}

static MdConversion parsed(const char *format) {
    MdConversion conversion;
    assert_string_equal(md_conversion_parse(format, &conversion), "");
    return conversion;
}

static void check_real(const char *format, double value) {
    char got[MD_CONVERSION_ROOM], expected[MD_CONVERSION_ROOM];
    MdConversion conversion = parsed(format);
    *md_print_real(got, &conversion, value) = '\0';
    assert_in_range(snprintf(expected, sizeof expected, format, value), 1, sizeof expected - 1);
    if (strcmp(got, expected) != 0)
        fail_msg("%s of %a is '%s', not '%s'", format, value, expected, got);
}

static void check_with_neighbours(const char *format, double value) {
    check_real(format, nextafter(value, -INFINITY));
    check_real(format, value);
    check_real(format, nextafter(value, INFINITY));
}

static void check_all_letters(int precision, double value) {
    for (const char *letter = "efg"; *letter; letter++) {
        char format[16];
        snprintf(format, sizeof format, "%%.%d%c", precision, *letter);
        check_with_neighbours(format, value);
    }
}

static void random_reals(MD_UNUSED void **state) {
    uint64_t seed = 1;
    for (int k = 0; k < 2000000; k++) {
        int exponent = k % 64 ? (int)(draw(&seed) % 190) - 175 : (int)(draw(&seed) % 2100) - 1140;
        check_real(common[draw(&seed) % MD_COUNT(common)], ldexp((double)(int64_t)draw(&seed), exponent));
    }
}

// An odd number over 2^(d + 1) lies exactly between two numbers of d decimals.
static void ties_go_to_the_even_digit(MD_UNUSED void **state) {
    uint64_t seed = 2;
    for (int k = 0; k < 60000; k++) {
        int decimals = (int)(draw(&seed) % 29);
        uint64_t odd = draw(&seed) >> 11;
        double tie = ldexp((double)(odd >> draw(&seed) % 53 | 1), -decimals - 1);
        int digits = decimals + 1 + (int)floor(log10(tie));
        check_all_letters(decimals, tie);
        check_all_letters(md_max(digits - k % 2, 0), tie);
    }
}

static void ties_before_the_point(MD_UNUSED void **state) {
    uint64_t seed = 3;
    for (int k = 0; k < 30000; k++) {
        int digits = 1 + (int)(draw(&seed) % 9);
        double kept = (double)(draw(&seed) % (uint64_t)pow(10, digits));
        check_all_letters(digits - k % 2, (10 * kept + 5) * pow(10, (double)(draw(&seed) % 14)));
    }
}

// There the number of digits changes, and %g its notation.
static void powers_and_what_rounds_to_them(MD_UNUSED void **state) {
    for (int precision = 0; precision <= 29; precision++) {
        for (int power = -35; power <= 35; power++) {
            char text[64];
            snprintf(text, sizeof text, "0.%.*s5e%d", precision, "99999999999999999999999999999", power);
            check_all_letters(precision, strtod(text, NULL));
            check_all_letters(precision, pow(10, power));
        }
        for (int power = -130; power <= 130; power++)
            check_all_letters(precision, ldexp(1, power));
    }
}

// Calls `check` with every set of flags, and some widths and precisions.
static void each_format(const char *letters, void (*check)(const char *format)) {
    static const char *const sizes[] = {"", "1", "9", "30", "999", ".", ".0", "12.1", "8.4", "25.17", ".40", ".999"};
    for (int set = 0; set < 32; set++)
        for (int size = 0; size < MD_COUNT(sizes); size++) {
            char flags[6] = "", format[32];
            for (int k = 0, count = 0; k < 5; k++)
                if (set >> k & 1)
                    flags[count++] = "-+ #0"[k];
            snprintf(format, sizeof format, "%%%s%s%s", flags, sizes[size], letters);
            check(format);
        }
}

static void check_special_reals(const char *format) {
    const double values[] = {0, 1, 0.5, 12.75, 1e-5, 123456789, 1e100, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, INFINITY, NAN};
    for (int k = 0; k < MD_COUNT(values); k++) {
        check_real(format, values[k]);
        check_real(format, -values[k]);
    }
}

static void flags_and_special_reals(MD_UNUSED void **state) {
    for (const char *letter = "eEfFgG"; *letter; letter++)
        each_format((char[]){*letter, '\0'}, check_special_reals);
}

static void check_integer(const char *format, int64_t value) {
    char got[MD_CONVERSION_ROOM], expected[MD_CONVERSION_ROOM];
    MdConversion conversion = parsed(format);
    *md_print_integer(got, &conversion, value) = '\0';
    snprintf(expected, sizeof expected, format, value);
    assert_string_equal(got, expected);
}

static void check_special_integers(const char *format) {
    check_integer(format, INT64_MIN);
    check_integer(format, INT64_MAX);
    for (int64_t power = 1000000000000000000; power; power /= 10) {
        check_integer(format, power);
        check_integer(format, power - 1);
        check_integer(format, -power);
    }
}

static void integers(MD_UNUSED void **state) {
    uint64_t seed = 4;
    each_format(PRId64, check_special_integers);
    each_format(PRIi64, check_special_integers);
    for (int k = 0; k < 200000; k++)
        check_integer("%" PRId64, (int64_t)draw(&seed) >> k % 64);
}

static void words(MD_UNUSED void **state) {
    static const char *const formats[] = {"%s", "%1s", "%6s", "%-6s", "%06s", "%.0s", "%5.2s", "%-5.9s"};
    for (int k = 0; k < MD_COUNT(formats); k++) {
        char got[16], expected[16];
        MdConversion conversion = parsed(formats[k]);
        *md_print_word(got, &conversion, "Uuo") = '\0';
        snprintf(expected, sizeof expected, formats[k], "Uuo");
        assert_string_equal(got, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_reals),
        cmocka_unit_test(ties_go_to_the_even_digit),
        cmocka_unit_test(ties_before_the_point),
        cmocka_unit_test(powers_and_what_rounds_to_them),
        cmocka_unit_test(flags_and_special_reals),
        cmocka_unit_test(integers),
        cmocka_unit_test(words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
