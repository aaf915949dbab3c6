// Run-time noise against the known answers that the authors of Philox publish, and against closed forms.
#include "kernel/op/thermostat.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void known_answers(MD_UNUSED void **state) {
    uint32_t zeros[4] = {0}, digits_of_pi[4] = {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344};
    const uint32_t expected[2][4] = {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                     {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}};
    md_philox(0, 0, zeros);
    md_philox(0xa4093822, 0x299f31d0, digits_of_pi);
    assert_memory_equal(zeros, expected[0], sizeof zeros);
    assert_memory_equal(digits_of_pi, expected[1], sizeof digits_of_pi);
}

// The mean is k and the variance 2k. Each may be off by four standard errors.
static void chi_squared_has_its_moments(MD_UNUSED void **state) {
    enum { DRAWS = 40000 };
    const double counts[] = {1, 2, 7.5, 3000};
    for (int c = 0; c < 4; c++) {
        double k = counts[c], mean = 0, variance = 0;
        for (int64_t step = 0; step < DRAWS; step++) {
            double draw = md_chi_squared(&(MdNoiseKey){.seed = 17, .step = step}, k);
            mean += draw / DRAWS;
            variance += (draw - k) * (draw - k) / DRAWS;
        }
        assert_true(fabs(mean - k) < 4 * sqrt(2 * k / DRAWS));
        assert_true(fabs(variance - 2 * k) < 4 * sqrt(8 * k * (k + 6) / DRAWS));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(known_answers), cmocka_unit_test(chi_squared_has_its_moments)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
