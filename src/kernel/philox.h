// Run-time noise: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC11). A draw is a function of the seed, the step, the
// atom's ID and a number that tells draws of one step apart, so it is the same on any rank count and after a restart.
#ifndef MD_KERNEL_PHILOX_H
#define MD_KERNEL_PHILOX_H

#include "kernel/portable.h"

// Turns the counter into four random words.
MD_INLINE void md_philox(uint32_t key0, uint32_t key1, uint32_t word[4]) {
    for (int round = 0; round < 10; round++) {
        uint64_t first = (uint64_t)0xD2511F53u * word[0], second = (uint64_t)0xCD9E8D57u * word[2];
        word[0] = (uint32_t)(second >> 32) ^ word[1] ^ key0;
        word[1] = (uint32_t)second;
        word[2] = (uint32_t)(first >> 32) ^ word[3] ^ key1;
        word[3] = (uint32_t)first;
        key0 += 0x9E3779B9u;
        key1 += 0xBB67AE85u;
    }
}

// Four numbers that are uniform in (0, 1), with 32 bits each. Global draws use the ID 0.
MD_INLINE void md_philox_uniform(uint32_t seed, int64_t step, int64_t id, uint32_t draw, double uniform[4]) {
    uint32_t word[4] = {(uint32_t)id, (uint32_t)((uint64_t)id >> 32), (uint32_t)step, (uint32_t)((uint64_t)step >> 32)};
    md_philox(seed, draw, word);
    for (int k = 0; k < 4; k++)
        uniform[k] = (word[k] + 0.5) * (1 / 4294967296.0);
}

// A standard normal number from two uniform ones (Box and Muller).
MD_INLINE double md_normal_from(double first, double second) {
    return sqrt(-2 * log(first)) * cos(2 * M_PI * second);
}

#endif
