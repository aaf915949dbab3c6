// The vector loops, for a file that has defined its instruction set: the types Vector_f and Vector_d, and
//
//     fused(a, b, c)              a * b + c
//     lesser(a, b)                a < b ? a : b
//     transpose(from, out)        out[k] = from[lane][k] in each lane, for k up to 3; the addresses are aligned to that
//     pick(row, type)             row[type] in each lane
//     add_up(a, b, c, d, out)     the sum over the lanes of each, as four doubles
//
// each with _f and _d, and append(entries, excess, first), which writes the entries of slots first, first + 1, ...
// for the lanes where `excess` is negative and returns their end.
#ifndef MD_CPU_VECTOR_LOOPS_H
#define MD_CPU_VECTOR_LOOPS_H

#include "cpu/tiles.h"
#include "kernel/pair.h"

#include <string.h>

// glibc's libmvec has these for vectors, but math.h says so only under -ffast-math.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define VECTOR_FUNCTION(name)                                                                                          \
    __attribute__((simd("notinbranch"))) double name(double);                                                          \
    __attribute__((simd("notinbranch"))) float name##f(float);
VECTOR_FUNCTION(exp)
VECTOR_FUNCTION(log)
VECTOR_FUNCTION(sin)
#endif

// The formulas that get loops of their own (pairs.h).
#ifndef EACH_PAIR_WITH_LOOPS
#define EACH_PAIR_WITH_LOOPS MD_EACH_PAIR
#endif

#define UNROLLED _Pragma("GCC unroll 16")

enum { FLOAT_LANES = sizeof(Vector_f) / sizeof(float) };

#define Real float
#define OF(name) name##_f
#include "cpu/vector/pairs.h"
#include "cpu/vector/stage.h"
#undef Real
#undef OF

#define Real double
#define OF(name) name##_d
#include "cpu/vector/pairs.h" // NOLINT(readability-duplicate-include)
#include "cpu/vector/stage.h" // NOLINT(readability-duplicate-include)
#undef Real
#undef OF

MD_INLINE int search_rows(const MdListSearch *search, const float x[3], uint16_t *entries, float *closest, bool typed) {
    const MdListSearch s = *search;
    Vector_f own[3] = {spread_f(x[0]), spread_f(x[1]), spread_f(x[2])};
    Vector_f start = -load_f(s.radius2), least = spread_f(INFINITY);
    uint16_t *end = entries;
    for (int row = 0; row < s.rows; row++)
        for (size_t slot = (size_t)s.range[row][0], last = (size_t)s.range[row][1]; slot < last; slot += FLOAT_LANES) {
            Vector_f excess = typed ? pick_f(&start, load_f(s.type + slot)) : start;
            UNROLLED
            for (int c = 0; c < 3; c++) {
                Vector_f d = own[c] - load_f(s.x[c] + slot);
                excess = fused_f(d, d, excess);
            }
            least = lesser_f((Vector_f)((Mask_f)excess & INT32_MAX), least);
            end = append(end, excess, (int)slot);
        }
    float lowest = INFINITY;
#pragma omp simd reduction(min : lowest)
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        lowest = least[lane] < lowest ? least[lane] : lowest;
    *closest = lowest;
    return (int)(end - entries);
}

static int search(const MdListSearch *s, const float x[3], uint16_t *entries, float *closest) {
    return s->typed ? search_rows(s, x, entries, closest, true) : search_rows(s, x, entries, closest, false);
}

#define MD_VECTOR_UNIT(name)                                                                                           \
    const MdVectorUnit md_vector_##name = {                                                                            \
        #name, FLOAT_LANES, search, {[MD_MIXED] = {prepare_f, stage_f}, [MD_DOUBLE] = {prepare_d, stage_d}}}

#endif
