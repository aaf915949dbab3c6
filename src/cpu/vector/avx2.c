// 256-bit vectors. Neighbours come by 128-bit loads and a transpose, which beats the gather instructions.
#include "cpu/tiles.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef __m256 Vector_f;
typedef __m256d Vector_d;

#define fused_f _mm256_fmadd_ps
#define fused_d _mm256_fmadd_pd
#define lesser_f _mm256_min_ps
#define lesser_d _mm256_min_pd

MD_INLINE __m256 load_halves(const void *low, const void *high) {
    return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_load_ps(low)), _mm_load_ps(high), 1);
}

MD_INLINE void transpose_f(const float *const *from, Vector_f out[4]) {
    __m256 a = load_halves(from[0], from[4]);
    __m256 b = load_halves(from[1], from[5]);
    __m256 c = load_halves(from[2], from[6]);
    __m256 d = load_halves(from[3], from[7]);
    __m256 ab_xy = _mm256_shuffle_ps(a, b, 0x44), ab_zt = _mm256_shuffle_ps(a, b, 0xee);
    __m256 cd_xy = _mm256_shuffle_ps(c, d, 0x44), cd_zt = _mm256_shuffle_ps(c, d, 0xee);
    out[0] = _mm256_shuffle_ps(ab_xy, cd_xy, 0x88);
    out[1] = _mm256_shuffle_ps(ab_xy, cd_xy, 0xdd);
    out[2] = _mm256_shuffle_ps(ab_zt, cd_zt, 0x88);
    out[3] = _mm256_shuffle_ps(ab_zt, cd_zt, 0xdd);
}

MD_INLINE void transpose_d(const double *const *from, Vector_d out[4]) {
#pragma GCC unroll 2
    for (int k = 0; k < 4; k += 2) {
        __m256d a = (__m256d)load_halves(from[0] + k, from[2] + k);
        __m256d b = (__m256d)load_halves(from[1] + k, from[3] + k);
        out[k] = _mm256_unpacklo_pd(a, b);
        out[k + 1] = _mm256_unpackhi_pd(a, b);
    }
}

MD_INLINE Vector_f pick_f(const Vector_f *row, Vector_f type) {
    return _mm256_permutevar8x32_ps(*row, _mm256_cvttps_epi32(type));
}

// A double is the floats 2 * type and 2 * type + 1. Adding 2^52 leaves an integer in the low bits.
MD_INLINE Vector_d pick_d(const Vector_d *row, Vector_d type) {
    __m256i halves = (__m256i)fused_d(type, _mm256_set1_pd(0x1p33 + 2), _mm256_set1_pd(0x1p52 + 0x1p32));
    return (__m256d)_mm256_permutevar8x32_ps((__m256)*row, halves);
}

MD_INLINE void add_up_f(Vector_f a, Vector_f b, Vector_f c, Vector_f d, double out[4]) {
    __m256 ab = _mm256_unpacklo_ps(a, b) + _mm256_unpackhi_ps(a, b);
    __m256 cd = _mm256_unpacklo_ps(c, d) + _mm256_unpackhi_ps(c, d);
    __m256 all = _mm256_shuffle_ps(ab, cd, 0x44) + _mm256_shuffle_ps(ab, cd, 0xee);
    _mm256_storeu_pd(out, _mm256_cvtps_pd(_mm256_castps256_ps128(all) + _mm256_extractf128_ps(all, 1)));
}

MD_INLINE void add_up_d(Vector_d a, Vector_d b, Vector_d c, Vector_d d, double out[4]) {
    __m256d ab = _mm256_hadd_pd(a, b), cd = _mm256_hadd_pd(c, d);
    _mm256_storeu_pd(out, _mm256_permute2f128_pd(ab, cd, 0x20) + _mm256_permute2f128_pd(ab, cd, 0x31));
}

// For each set of lanes, their entries packed to the front, and then zeros. The lane in place k has as many lanes
// before it as end with no more than k of the set.
#define BEFORE(set, k, lane) (__builtin_popcount((set) & ((2 << (lane)) - 1)) <= (k))
#define BEFORE_4(set, k, lane)                                                                                         \
    (BEFORE(set, k, lane) + BEFORE(set, k, lane + 1) + BEFORE(set, k, lane + 2) + BEFORE(set, k, lane + 3))
#define PLACE(set, k) ((BEFORE_4(set, k, 0) + BEFORE_4(set, k, 4)) % 8 * MD_ENTRY_SCALE)
#define SET(s)                                                                                                         \
    { PLACE(s, 0), PLACE(s, 1), PLACE(s, 2), PLACE(s, 3), PLACE(s, 4), PLACE(s, 5), PLACE(s, 6), PLACE(s, 7) }
#define SETS_4(s) SET(s), SET(s + 1), SET(s + 2), SET(s + 3)
#define SETS_16(s) SETS_4(s), SETS_4(s + 4), SETS_4(s + 8), SETS_4(s + 12)
#define SETS_64(s) SETS_16(s), SETS_16(s + 16), SETS_16(s + 32), SETS_16(s + 48)
static const _Alignas(16) uint16_t packed_lanes[256][8] = {SETS_64(0), SETS_64(64), SETS_64(128), SETS_64(192)};

MD_INLINE uint16_t *append(uint16_t *entries, Vector_f excess, int first) {
    unsigned set = (unsigned)_mm256_movemask_ps(excess);
    __m128i lanes = _mm_load_si128((const __m128i *)packed_lanes[set]);
    _mm_storeu_si128((__m128i *)entries, _mm_add_epi16(lanes, _mm_set1_epi16((short)(first * MD_ENTRY_SCALE))));
    return entries + __builtin_popcount(set);
}

MD_INLINE size_t list_lanes(int *to, Vector_f excess, int first) {
    unsigned set = (unsigned)_mm256_movemask_ps(excess);
    __m256i entries = _mm256_cvtepu16_epi32(_mm_load_si128((const __m128i *)packed_lanes[set]));
    _Static_assert(MD_ENTRY_SCALE == 2, "one shift undoes it");
    _mm256_storeu_si256((__m256i *)to, _mm256_add_epi32(_mm256_srli_epi32(entries, 1), _mm256_set1_epi32(first)));
    return (size_t)__builtin_popcount(set);
}

#include "cpu/vector/loops.h"

MD_VECTOR_UNIT(avx2);
#endif
