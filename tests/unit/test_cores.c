// Core counts and peaks against NVIDIA's data sheets.
#include "run/cores.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define PEAK(...) md_peak_of(&(MdDeviceInfo){__VA_ARGS__})

static void fermi_has_32_cores_in_each_multiprocessor(MD_UNUSED void **state) {
    MdPeak c2050 = PEAK(.major = 2, .multiprocessors = 14, .single_to_double = 2);
    assert_int_equal(c2050.fp32_cores, 448);
    assert_int_equal(c2050.fp64_cores, 224);
    assert_int_equal(c2050.tensor_cores, 0);
    MdPeak gtx465 = PEAK(.major = 2, .multiprocessors = 11);
    assert_int_equal(gtx465.fp32_cores, 352);
}

static void k20(MD_UNUSED void **state) {
    MdPeak peak = PEAK(.major = 3, .minor = 5, .multiprocessors = 13, .single_to_double = 3, .clock = 705e6);
    assert_int_equal(peak.fp32_cores, 2496);
    assert_int_equal(peak.fp64_cores, 832);
    assert_float_equal(peak.fp32_flops / 1e12, 3.52, 0.005);
    assert_float_equal(peak.fp64_flops / 1e12, 1.17, 0.005);
}

static void jetson_agx_xavier(MD_UNUSED void **state) {
    MdPeak peak = PEAK(.major = 7, .minor = 2, .multiprocessors = 8);
    assert_int_equal(peak.fp32_cores, 512);
    assert_int_equal(peak.tensor_cores, 64);
}

static void h100_sxm(MD_UNUSED void **state) {
    MdPeak peak = PEAK(.major = 9, .multiprocessors = 132, .single_to_double = 2, .clock = 1980e6,
                       .memory_clock = 2619e6, .bus_bits = 5120);
    assert_int_equal(peak.fp32_cores, 16896);
    assert_int_equal(peak.fp64_cores, 8448);
    assert_int_equal(peak.tensor_cores, 528);
    assert_float_equal(peak.fp32_flops / 1e12, 66.9, 0.05);
    assert_float_equal(peak.bandwidth / 1e9, 3352, 0.5);
}

static void the_minor_number_matters(MD_UNUSED void **state) {
    MdPeak a100 = PEAK(.major = 8, .multiprocessors = 108);
    MdPeak rtx3090 = PEAK(.major = 8, .minor = 6, .multiprocessors = 82);
    assert_int_equal(a100.fp32_cores, 6912);
    assert_int_equal(rtx3090.fp32_cores, 10496);
}

static void not_every_turing_has_tensor_cores(MD_UNUSED void **state) {
    MdPeak t4 = PEAK(.name = "Tesla T4", .major = 7, .minor = 5, .multiprocessors = 40);
    MdPeak gtx1660 = PEAK(.name = "NVIDIA GeForce GTX 1660", .major = 7, .minor = 5, .multiprocessors = 22);
    assert_int_equal(t4.tensor_cores, 320);
    assert_int_equal(gtx1660.fp32_cores, 1408);
    assert_true(gtx1660.tensor_cores == MD_UNKNOWN);
}

static void an_unknown_capability_is_never_guessed(MD_UNUSED void **state) {
    MdPeak peak = PEAK(.major = 9, .minor = 9, .multiprocessors = 100, .single_to_double = 2, .clock = 1e9);
    assert_true(peak.fp32_cores == MD_UNKNOWN && peak.fp64_cores == MD_UNKNOWN && peak.tensor_cores == MD_UNKNOWN);
    assert_true(peak.fp32_flops == MD_UNKNOWN && peak.fp64_flops == MD_UNKNOWN && peak.bandwidth == MD_UNKNOWN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fermi_has_32_cores_in_each_multiprocessor),
        cmocka_unit_test(k20),
        cmocka_unit_test(jetson_agx_xavier),
        cmocka_unit_test(h100_sxm),
        cmocka_unit_test(the_minor_number_matters),
        cmocka_unit_test(not_every_turing_has_tensor_cores),
        cmocka_unit_test(an_unknown_capability_is_never_guessed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
