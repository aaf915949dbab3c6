#include "base/random.h"

#include <math.h>
#include <string.h>

enum { MODULUS = 2147483647, MULTIPLIER = 16807 };

MdPark md_park_seed(int seed) {
    return (MdPark){.state = seed};
}

// Jenkins' one-at-a-time hash over signed bytes, cut to 27 bits.
MdPark md_park_at(int seed, const double x[3]) {
    int8_t bytes[sizeof seed + 3 * sizeof(double)];
    memcpy(bytes, &seed, sizeof seed);
    memcpy(bytes + sizeof seed, x, 3 * sizeof(double));
    uint32_t hash = 0;
    for (size_t k = 0; k < sizeof bytes; k++) {
        hash = 1025 * (hash + (uint32_t)bytes[k]);
        hash ^= hash >> 6;
    }
    hash *= 9;
    hash ^= hash >> 11;
    hash = 32769 * hash % (1U << 27);
    MdPark park = md_park_seed(hash ? (int)hash : 1);
    for (int k = 0; k < 5; k++)
        md_park_uniform(&park);
    return park;
}

double md_park_uniform(MdPark *park) {
    park->state = park->state * MULTIPLIER % MODULUS;
    return (double)park->state * (1.0 / MODULUS);
}

// Marsaglia's polar method: two uniform numbers give two normal ones, or none.
static bool polar_pair(double first, double second, double *normal, double *spare) {
    double p = 2 * first - 1, q = 2 * second - 1, r = p * p + q * q;
    if (r == 0 || r >= 1)
        return false;
    double factor = sqrt(-2 * log(r) / r);
    *spare = p * factor;
    *normal = q * factor;
    return true;
}

double md_park_gaussian(MdPark *park) {
    double normal = park->spare;
    park->has_spare = !park->has_spare;
    for (bool found = !park->has_spare; !found;) {
        double first = md_park_uniform(park);
        found = polar_pair(first, md_park_uniform(park), &normal, &park->spare);
    }
    return normal;
}

// Marsaglia, Zaman and Tsang (1990): a lagged Fibonacci sequence less an arithmetic one.
MdRanmar md_ranmar_seed(int seed) {
    MdRanmar ranmar = {.carry = 362436, .at = MD_RANMAR_WORDS - 1};
    int quotient = (seed - 1) / 30082, remainder = (seed - 1) % 30082;
    int a = quotient / 177 % 177 + 2, b = quotient % 177 + 2, c = remainder / 169 % 178 + 1, d = remainder % 169;
    for (int bit = 0; bit < 24 * MD_RANMAR_WORDS; bit++) {
        int product = a * b * c % 179;
        a = b, b = c, c = product;
        d = (53 * d + 1) % 169;
        ranmar.word[bit / 24] = 2 * ranmar.word[bit / 24] + (c * d % 64 >= 32);
    }
    md_ranmar_uniform(&ranmar);
    return ranmar;
}

double md_ranmar_uniform(MdRanmar *ranmar) {
    enum { LAG = 33, MASK = (1 << 24) - 1, STEP = 7654321, PERIOD = 16777213 };
    int *word = &ranmar->word[ranmar->at];
    *word = (*word - ranmar->word[(ranmar->at + LAG) % MD_RANMAR_WORDS]) & MASK;
    ranmar->at = (ranmar->at ? ranmar->at : MD_RANMAR_WORDS) - 1;
    ranmar->carry += ranmar->carry < STEP ? PERIOD - STEP : -STEP;
    return ((*word - ranmar->carry) & MASK) * 0x1p-24;
}

double md_ranmar_gaussian(MdRanmar *ranmar) {
    double normal = ranmar->spare;
    ranmar->has_spare = !ranmar->has_spare;
    for (bool found = !ranmar->has_spare; !found;) {
        double first = md_ranmar_uniform(ranmar);
        found = polar_pair(first, md_ranmar_uniform(ranmar), &normal, &ranmar->spare);
    }
    return normal;
}
