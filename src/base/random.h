// The Park-Miller and RANMAR generators, seeded and drawn from as LAMMPS does, so that set-up commands give its
// numbers.
#ifndef MD_BASE_RANDOM_H
#define MD_BASE_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t state; // 1 to 2^31 - 2
    bool has_spare;
    double spare;
} MdPark;

MdPark md_park_seed(int seed);
// A stream that depends on the exact bits of a position.
MdPark md_park_at(int seed, const double x[3]);
double md_park_uniform(MdPark *park);
double md_park_gaussian(MdPark *park);

enum { MD_PARK_LARGEST_SEED = INT32_MAX - 1, MD_RANMAR_LARGEST_SEED = 900000000, MD_RANMAR_WORDS = 97 };

typedef struct {
    int word[MD_RANMAR_WORDS], carry; // of 24 bits
    int at;
    bool has_spare;
    double spare;
} MdRanmar;

MdRanmar md_ranmar_seed(int seed);
double md_ranmar_uniform(MdRanmar *ranmar);
double md_ranmar_gaussian(MdRanmar *ranmar);

#endif
