// Functions that give the next step of a series, for `thermo v_name` and `dump_modify every v_name`.
#include "expr/formula.h"

enum { MOST_ARGUMENTS = 6 };
static const double NEVER = (double)INT64_MAX;

// Each gives the first member of its series after `step`, or NaN if the arguments a[] make no series.

// a1 after each multiple of a0, and those multiples.
static double stagger(int64_t step, const int64_t *a) {
    if (a[1] <= 0 || a[0] <= a[1])
        return NAN;
    int64_t base = step / a[0] * a[0];
    return (double)(base + (step - base < a[1] ? a[1] : a[0]));
}

// The first a1 multiples of a0 times each power of a2.
static double logfreq(int64_t step, const int64_t *a) {
    if (a[0] <= 0 || a[1] <= 0 || a[1] >= a[2])
        return NAN;
    int64_t unit = a[0];
    while (step / a[2] >= unit)
        unit *= a[2];
    return (double)unit * (double)(step / unit < a[1] ? step / unit + 1 : a[2]);
}

// a1 even strides between a0 times each power of a2 and the next.
static double logfreq2(int64_t step, const int64_t *a) {
    if (a[0] <= 0 || a[1] <= 0 || a[2] <= 1)
        return NAN;
    double next = (double)a[0], gap = next * (double)(a[2] - 1) / (double)a[1];
    for (int64_t strides = 1; next <= (double)step; strides++) {
        next += gap;
        gap *= strides % a[1] ? 1 : (double)a[2];
    }
    return ceil(next);
}

// a1 points in geometric progression from a0 to a2, at least one step apart.
static double logfreq3(int64_t step, const int64_t *a) {
    if (a[0] <= 0 || a[1] <= 1 || a[2] - a[0] + 1 < a[1])
        return NAN;
    double next = (double)a[0], geometric = next, ratio = pow((double)a[2] / next, 1 / (double)(a[1] - 1));
    for (int64_t least = a[0] + 1; next <= (double)step; least++) {
        geometric *= ratio;
        next = fmax((double)least, ceil(geometric));
    }
    return step >= a[2] ? NEVER : fmin(next, (double)a[2]);
}

// From a0 to a1, every a2 steps.
static double stride(int64_t step, const int64_t *a) {
    if (a[0] > a[1] || a[2] <= 0)
        return NAN;
    int64_t next = step < a[0] ? a[0] : step + a[2] - (step - a[0]) % a[2];
    return next > a[1] ? NEVER : (double)next;
}

// The same, but every a5 steps from a3 to a4.
static double stride2(int64_t step, const int64_t *a) {
    double coarse = stride(step, a), fine = stride(step, a + 3);
    if (isnan(coarse) || isnan(fine) || a[3] < a[0] || a[4] > a[1])
        return NAN;
    if (step < a[3] || step > a[4])
        return fmin(coarse, fine);
    return fine < NEVER ? fine : stride(a[4], a);
}

static MdStatus next_step(MdBuilder *builder, const MdToken *call) {
    static double (*const series[])(int64_t, const int64_t *) = {stagger, logfreq, logfreq2, logfreq3, stride, stride2};
    int64_t arguments[MOST_ARGUMENTS];
    for (int k = call->arguments - 1; k >= 0; k--)
        MD_TRY(md_pop_integer(builder, "a number of steps", 0, 1LL << 53, &arguments[k]));
    double next = series[call->function - md_schedule_functions](builder->sim->step, arguments);
    if (isnan(next))
        return md_builder_fail(builder, "the arguments of %s() give no rising series of steps", call->function->name);
    return md_push_constant(builder, next);
}

// In the order of `series`.
const MdFunction md_schedule_functions[] = {
    {"stagger", 2, 2, next_step},
    {"logfreq", 3, 3, next_step},
    {"logfreq2", 3, 3, next_step},
    {"logfreq3", 3, 3, next_step},
    {"stride", 3, 3, next_step},
    {"stride2", 6, 6, next_step},
    {0},
};
