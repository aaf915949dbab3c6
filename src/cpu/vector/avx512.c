// 512-bit vectors. Neighbours come by 128-bit loads and a transpose, which beats the gather instructions.
#include "cpu/tiles.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef __m512 Vector_f;
typedef __m512d Vector_d;

#define fused_f _mm512_fmadd_ps
#define fused_d _mm512_fmadd_pd
#define lesser_f _mm512_min_ps
#define lesser_d _mm512_min_pd

// From every fourth address.
MD_INLINE __m512 load_quarters(const float *const *from) {
    __m512 low = _mm512_insertf32x4(_mm512_castps128_ps512(_mm_load_ps(from[0])), _mm_load_ps(from[4]), 1);
    return _mm512_insertf32x4(_mm512_insertf32x4(low, _mm_load_ps(from[8]), 2), _mm_load_ps(from[12]), 3);
}

MD_INLINE void transpose_f(const float *const *from, Vector_f out[4]) {
    __m512 a = load_quarters(from), b = load_quarters(from + 1);
    __m512 c = load_quarters(from + 2), d = load_quarters(from + 3);
    __m512 ab_xy = _mm512_shuffle_ps(a, b, 0x44), ab_zt = _mm512_shuffle_ps(a, b, 0xee);
    __m512 cd_xy = _mm512_shuffle_ps(c, d, 0x44), cd_zt = _mm512_shuffle_ps(c, d, 0xee);
    out[0] = _mm512_shuffle_ps(ab_xy, cd_xy, 0x88);
    out[1] = _mm512_shuffle_ps(ab_xy, cd_xy, 0xdd);
    out[2] = _mm512_shuffle_ps(ab_zt, cd_zt, 0x88);
    out[3] = _mm512_shuffle_ps(ab_zt, cd_zt, 0xdd);
}

MD_INLINE __m512d load_halves(const double *low, const double *high) {
    return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_load_pd(low)), _mm256_load_pd(high), 1);
}

MD_INLINE void transpose_d(const double *const *from, Vector_d out[4]) {
    __m512d a = load_halves(from[0], from[2]), b = load_halves(from[1], from[3]);
    __m512d c = load_halves(from[4], from[6]), d = load_halves(from[5], from[7]);
    __m512d ab_xz = _mm512_unpacklo_pd(a, b), ab_yt = _mm512_unpackhi_pd(a, b);
    __m512d cd_xz = _mm512_unpacklo_pd(c, d), cd_yt = _mm512_unpackhi_pd(c, d);
    out[0] = _mm512_shuffle_f64x2(ab_xz, cd_xz, 0x88);
    out[1] = _mm512_shuffle_f64x2(ab_yt, cd_yt, 0x88);
    out[2] = _mm512_shuffle_f64x2(ab_xz, cd_xz, 0xdd);
    out[3] = _mm512_shuffle_f64x2(ab_yt, cd_yt, 0xdd);
}

MD_INLINE Vector_f pick_f(const Vector_f *row, Vector_f type) {
    return _mm512_permutexvar_ps(_mm512_cvttps_epi32(type), *row);
}

// Adding 2^52 leaves an integer in the low bits.
MD_INLINE Vector_d pick_d(const Vector_d *row, Vector_d type) {
    return _mm512_permutexvar_pd((__m512i)(type + 0x1p52), *row);
}

MD_INLINE void add_up_f(Vector_f a, Vector_f b, Vector_f c, Vector_f d, double out[4]) {
    __m512 ab = _mm512_unpacklo_ps(a, b) + _mm512_unpackhi_ps(a, b);
    __m512 cd = _mm512_unpacklo_ps(c, d) + _mm512_unpackhi_ps(c, d);
    __m512 all = _mm512_shuffle_ps(ab, cd, 0x44) + _mm512_shuffle_ps(ab, cd, 0xee);
    __m256 half = _mm512_castps512_ps256(all) + (__m256)_mm512_extractf64x4_pd((__m512d)all, 1);
    _mm256_storeu_pd(out, _mm256_cvtps_pd(_mm256_castps256_ps128(half) + _mm256_extractf128_ps(half, 1)));
}

MD_INLINE void add_up_d(Vector_d a, Vector_d b, Vector_d c, Vector_d d, double out[4]) {
    __m512d ab = _mm512_unpacklo_pd(a, b) + _mm512_unpackhi_pd(a, b);
    __m512d cd = _mm512_unpacklo_pd(c, d) + _mm512_unpackhi_pd(c, d);
    __m512d halves = _mm512_shuffle_f64x2(ab, cd, 0x88) + _mm512_shuffle_f64x2(ab, cd, 0xdd); // ab, ab, cd, cd
    __m512d all = _mm512_shuffle_f64x2(halves, halves, 0x88) + _mm512_shuffle_f64x2(halves, halves, 0xdd);
    _mm256_storeu_pd(out, _mm512_castpd512_pd256(all));
}

MD_INLINE uint16_t *append(uint16_t *entries, Vector_f excess, int first) {
    __mmask16 set = _mm512_movepi32_mask((__m512i)excess);
    __m512i lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    __m512i all = _mm512_add_epi32(_mm512_mullo_epi32(lanes, _mm512_set1_epi32(MD_ENTRY_SCALE)),
                                   _mm512_set1_epi32(first * MD_ENTRY_SCALE));
    _mm256_storeu_si256((__m256i *)entries, _mm512_cvtepi32_epi16(_mm512_mask_compress_epi32(all, set, all)));
    return entries + __builtin_popcount(set);
}

MD_INLINE size_t list_lanes(int *to, Vector_f excess, int first) {
    __mmask16 set = _mm512_movepi32_mask((__m512i)excess);
    __m512i lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    __m512i all = _mm512_add_epi32(lanes, _mm512_set1_epi32(first));
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32(all, set, all));
    return (size_t)__builtin_popcount(set);
}

#include "cpu/vector/loops.h"

MD_VECTOR_UNIT(avx512);
#endif
