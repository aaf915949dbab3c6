// 128-bit vectors in the compiler's own notation: SSE2, Neon and others.
#include "cpu/tiles.h"

#include <string.h>

typedef float Vector_f __attribute__((vector_size(16)));
typedef double Vector_d __attribute__((vector_size(16)));

MD_INLINE Vector_f fused_f(Vector_f a, Vector_f b, Vector_f c) {
    return a * b + c;
}

MD_INLINE Vector_d fused_d(Vector_d a, Vector_d b, Vector_d c) {
    return a * b + c;
}

MD_INLINE Vector_f lesser_f(Vector_f a, Vector_f b) {
    __auto_type less = a < b;
    return (Vector_f)((less & (__typeof__(less))a) | (~less & (__typeof__(less))b));
}

MD_INLINE Vector_d lesser_d(Vector_d a, Vector_d b) {
    __auto_type less = a < b;
    return (Vector_d)((less & (__typeof__(less))a) | (~less & (__typeof__(less))b));
}

MD_INLINE void transpose_f(const float *const *from, Vector_f out[4]) {
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        out[k] = (Vector_f){from[0][k], from[1][k], from[2][k], from[3][k]};
}

MD_INLINE void transpose_d(const double *const *from, Vector_d out[4]) {
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        out[k] = (Vector_d){from[0][k], from[1][k]};
}

MD_INLINE Vector_f pick_f(const Vector_f *row, Vector_f type) {
    const float *value = (const float *)row;
    return (Vector_f){value[(int)type[0]], value[(int)type[1]], value[(int)type[2]], value[(int)type[3]]};
}

MD_INLINE Vector_d pick_d(const Vector_d *row, Vector_d type) {
    const double *value = (const double *)row;
    return (Vector_d){value[(int)type[0]], value[(int)type[1]]};
}

MD_INLINE double total_f(Vector_f v) {
    return (v[0] + v[1]) + (v[2] + v[3]);
}

MD_INLINE void add_up_f(Vector_f a, Vector_f b, Vector_f c, Vector_f d, double out[4]) {
    memcpy(out, (double[4]){total_f(a), total_f(b), total_f(c), total_f(d)}, 4 * sizeof *out);
}

MD_INLINE void add_up_d(Vector_d a, Vector_d b, Vector_d c, Vector_d d, double out[4]) {
    memcpy(out, (double[4]){a[0] + a[1], b[0] + b[1], c[0] + c[1], d[0] + d[1]}, 4 * sizeof *out);
}

MD_INLINE uint16_t *append(uint16_t *entries, Vector_f excess, int first) {
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; lane++) {
        *entries = (uint16_t)((first + lane) * MD_ENTRY_SCALE);
        entries += excess[lane] < 0;
    }
    return entries;
}

MD_INLINE size_t list_lanes(int *to, Vector_f excess, int first) {
    size_t count = 0;
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; lane++) {
        to[count] = first + lane;
        count += excess[lane] < 0;
    }
    return count;
}

// Few x86 processors need this unit, so there it saves the compiler's time.
#ifdef __x86_64__
#define EACH_PAIR_WITH_LOOPS(X) X(lj_cut)
#endif

#include "cpu/vector/loops.h"

MD_VECTOR_UNIT(portable);
