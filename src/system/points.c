// Cells at least as wide as the distance are hashed into buckets, so a sparse box costs no more than a full one.
#include "system/points.h"

#include "base/memory.h"

#include <string.h>

enum { MOST_CELLS = 1 << 20, MOST_POINTS = 1 << 30 };

typedef struct MdPoint {
    double s[3]; // fractional
    int next;
} MdPoint;

MdPoints md_points_start(const MdBox *box, double distance) {
    MdPoints set = {*box, distance};
    for (int d = 0; d < 3; d++)
        set.cells[d] = d < box->dimension ? fmin(fmax(floor(md_box_width(box, d) / distance), 1), MOST_CELLS) : 1;
    return set;
}

static void cell_of(const MdPoints *set, const double s[3], int cell[3]) {
    for (int d = 0; d < 3; d++) {
        double within = set->box.periodic[d] ? s[d] - floor(s[d]) : s[d];
        cell[d] = (int)fmin(fmax(within * set->cells[d], 0), set->cells[d] - 1);
    }
}

// Neighbours along x get neighbouring buckets.
static int *bucket_of(const MdPoints *set, const int cell[3]) {
    uint64_t row = ((uint64_t)cell[2] * MOST_CELLS + (uint64_t)cell[1]) * 0x9E3779B97F4A7C15ULL;
    return set->first + (((row >> 32) + (uint64_t)cell[0]) & (uint64_t)(set->buckets - 1));
}

static void chain(MdPoints *set, int k) {
    int cell[3];
    cell_of(set, set->points[k].s, cell);
    int *bucket = bucket_of(set, cell);
    set->points[k].next = *bucket;
    *bucket = k + 1;
}

MdStatus md_points_add(MdPoints *set, const double x[3]) {
    if (set->count == MOST_POINTS)
        return md_fail("The test for overlaps has a limit of %d atoms on each rank", MOST_POINTS);
    if (set->count == set->buckets) {
        int buckets = md_max(2 * set->buckets, 256);
        MD_TRY(MD_RESIZE(set->points, buckets));
        MD_TRY(MD_RESIZE(set->first, buckets));
        set->buckets = buckets;
        memset(set->first, 0, (size_t)buckets * sizeof *set->first);
        for (int k = 0; k < set->count; k++)
            chain(set, k);
    }
    md_box_fraction(&set->box, x, set->points[set->count].s);
    chain(set, set->count++);
    return MD_OK;
}

static bool are_near(const MdPoints *set, const double a[3], const double b[3]) {
    double s[3], apart[3];
    for (int d = 0; d < 3; d++)
        s[d] = a[d] - b[d] - (set->box.periodic[d] ? rint(a[d] - b[d]) : 0);
    md_box_vector(&set->box, s[0], s[1], s[2], apart);
    return md_dot(apart, apart) < set->distance * set->distance;
}

bool md_points_near(const MdPoints *set, const double x[3]) {
    static const int STEPS[] = {0, -1, 1};
    double s[3];
    int home[3], cell[3];
    md_box_fraction(&set->box, x, s);
    cell_of(set, s, home);
    for (int around = 0; around < (set->box.dimension == 3 ? 27 : 9) && set->count; around++) {
        for (int d = 0, rest = around; d < 3; d++, rest /= 3) {
            int cells = (int)set->cells[d], at = home[d] + STEPS[rest % 3];
            cell[d] = at < 0 ? cells - 1 : at < cells ? at : 0;
        }
        for (int k = *bucket_of(set, cell); k; k = set->points[k - 1].next)
            if (are_near(set, s, set->points[k - 1].s))
                return true;
    }
    return false;
}

void md_points_clear(MdPoints *set) {
    free(set->first);
    free(set->points);
    *set = md_points_start(&set->box, set->distance);
}
