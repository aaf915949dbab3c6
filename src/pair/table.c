// pair_style table. Splines through the points of a file are sampled at even steps of r^2, and the samples are joined
// as constants, lines or splines: all of them cubics to the formula.
#include "base/memory.h"
#include "pair/spline.h"
#include "pair/style.h"
#include "pair/table_file.h"

#include <float.h>

enum { JOIN, SIZE };                                        // options
enum { LOOKUP, LINEAR, SPLINE, BITMAP };                    // ways to join
enum { LAYOUT, BINS, TYPICAL_ENERGY, START, STEP, CUTOFF }; // START and STEP are values of r^2

static MdStatus read_settings(MdPairTerm *term, MdArgs *args) {
    MD_TRY(md_args_choice(args, "the interpolation", "lookup linear spline bitmap", &term->option[JOIN]));
    if (term->option[JOIN] == BITMAP)
        return md_args_int(args, "the number of bits", 3, 32, &term->option[SIZE]);
    return md_args_int(args, "the number of points", 2, MD_MOST_TABLE_POINTS, &term->option[SIZE]);
}

// A bitmap joins by lines the values of r^2 that have few enough binary digits, so its spacing doubles with each power
// of two. Bins as narrow as its first ones describe the same lines. Returns the digits after the leading one.
static int bitmap_digits(int bits, double inner, double cutoff) {
    double octaves = log2(cutoff * cutoff) - ilogb(inner * inner);
    return bits - (octaves > 1 ? (int)ceil(log2(octaves)) : 0);
}

static void choose_bins(const MdPairTerm *term, double inner, double *p) {
    double cutsq = p[CUTOFF] * p[CUTOFF];
    if (term->option[JOIN] == BITMAP) {
        p[STEP] = ldexp(1, ilogb(inner * inner) - bitmap_digits(term->option[SIZE], inner, p[CUTOFF]));
        p[START] = ceil(inner * inner / p[STEP]) * p[STEP];
        p[BINS] = fmax(ceil((cutsq - p[START]) / p[STEP]), 1);
    } else {
        p[START] = inner * inner;
        p[BINS] = term->option[SIZE] - 1;
        p[STEP] = (cutsq - p[START]) / p[BINS];
    }
}

typedef struct {
    const MdTableSection *file;
    MdSpline energy, force; // of the file, in r
    double cutoff, step;    // the step is one of r^2
    int count;
    double *r2, *sampled_energy, *sampled_force, *curvature; // the force is divided by r
} Sampler;

static MdStatus fit_file(const Sampler *sampler) {
    const MdTableSection *file = sampler->file;
    const double *r = file->r, *force = file->force;
    int last = file->count - 1;
    MD_TRY(md_spline_fit(&sampler->energy, -force[0], -force[last]));
    if (file->has_slopes)
        return md_spline_fit(&sampler->force, file->force_slope[0], file->force_slope[1]);
    return md_spline_fit(&sampler->force, (force[1] - force[0]) / (r[1] - r[0]),
                         (force[last] - force[last - 1]) / (r[last] - r[last - 1]));
}

static double force_over_r(const Sampler *sampler, double r2) {
    return md_spline_at(&sampler->force, sqrt(r2)) / sqrt(r2);
}

// The slope of force / r against r^2 at the first sample (end 0) or the last (end 1). Unless the file gives it, it is a
// difference over a tenth of a step, as in LAMMPS.
static double force_slope(const Sampler *sampler, int end) {
    const MdTableSection *file = sampler->file;
    double r2 = sampler->r2[end * (sampler->count - 1)], value = force_over_r(sampler, r2);
    if (file->has_slopes && (end == 0 || sampler->cutoff == file->r[file->count - 1]))
        return (file->force_slope[end] - value) / (2 * r2);
    double inward = (end ? -0.1 : 0.1) * sampler->step;
    return (force_over_r(sampler, r2 + inward) - value) / inward;
}

static MdStatus join_by_splines(const Sampler *sampler, MdCubics *bins) {
    int last = sampler->count - 1;
    MdSpline spline = {sampler->count, sampler->r2, sampler->sampled_energy, sampler->curvature};
    MD_TRY(md_spline_fit(&spline, -sampler->sampled_force[0] / 2, -sampler->sampled_force[last] / 2));
    for (int k = 0; k < last; k++)
        md_spline_piece(&spline, k, bins[k].cubic[MD_CUBIC_ENERGY]);
    spline.y = sampler->sampled_force;
    MD_TRY(md_spline_fit(&spline, force_slope(sampler, 0), force_slope(sampler, 1)));
    for (int k = 0; k < last; k++)
        md_spline_piece(&spline, k, bins[k].cubic[MD_CUBIC_FORCE]);
    return MD_OK;
}

static void sample(const Sampler *sampler, int k, double r2, double weight) {
    sampler->sampled_energy[k] += weight * md_spline_at(&sampler->energy, sqrt(r2));
    sampler->sampled_force[k] += weight * force_over_r(sampler, r2);
}

static void sample_bitmap(const Sampler *sampler, int k, int digits) {
    double r2 = sampler->r2[k], spacing = ldexp(1, ilogb(r2) - digits), past = fmod(r2, spacing);
    sample(sampler, k, r2 - past, 1 - past / spacing);
    sample(sampler, k, r2 - past + spacing, past / spacing);
}

static MdStatus fill_bins(const MdPairTerm *term, const MdTableSection *file, const double *p, MdCubics *bins) {
    int join = term->option[JOIN], count = (int)p[BINS] + 1;
    MD_SCOPED double *block = NULL;
    MD_TRY(MD_NEW(block, 2 * file->count + 4 * count));
    double *r2 = block + 2 * file->count, *energy = r2 + count, *force = energy + count;
    Sampler sampler = {
        .file = file,
        .energy = {file->count, file->r, file->energy, block},
        .force = {file->count, file->r, file->force, block + file->count},
        .cutoff = p[CUTOFF],
        .step = p[STEP],
        .count = count,
        .r2 = r2,
        .sampled_energy = energy,
        .sampled_force = force,
        .curvature = force + count,
    };
    MD_TRY(fit_file(&sampler));
    for (int k = 0; k < count; k++) {
        r2[k] = p[START] + (k + (join == LOOKUP ? 0.5 : 0)) * p[STEP];
        if (join == BITMAP)
            sample_bitmap(&sampler, k, bitmap_digits(term->option[SIZE], file->inner, p[CUTOFF]));
        else
            sample(&sampler, k, r2[k], 1);
    }
    if (join == SPLINE)
        return join_by_splines(&sampler, bins);
    for (int k = 0; k < count - 1; k++)
        bins[k] = join == LOOKUP
                      ? (MdCubics){{{force[k]}, {energy[k]}}}
                      : (MdCubics){{{force[k], force[k + 1] - force[k]}, {energy[k], energy[k + 1] - energy[k]}}};
    return MD_OK;
}

// The geometric mean, which a steep core does not dominate.
static double typical_energy(const MdTableSection *file) {
    double sum = 0, count = 0;
    for (int k = 0; k < file->count; k++)
        if (file->energy[k] != 0) {
            sum += log(fabs(file->energy[k]));
            count++;
        }
    return count ? exp(sum / count) : 0;
}

static MdStatus add_table(const MdSim *sim, MdPairTerm *term, const MdTableSection *file, MdArgs *args, double *p) {
    p[CUTOFF] = file->outer;
    if (md_args_more(args))
        MD_TRY(md_args_real(args, "the cutoff", &p[CUTOFF]));
    if (p[CUTOFF] <= file->inner || p[CUTOFF] > file->outer)
        return md_fail("%s: the cutoff %g is outside the table, which spans %g to %g", args->command, p[CUTOFF],
                       file->inner, file->outer);
    choose_bins(term, file->inner, p);
    // Rounding may put a pair at the cutoff this many bins past the last.
    double spare = ceil(8 * FLT_EPSILON * p[CUTOFF] * p[CUTOFF] / p[STEP]);
    if (term->points + p[BINS] > MD_MOST_TABLE_POINTS || !(spare <= MD_MOST_TABLE_POINTS))
        return md_fail("%s: the tables together pass the limit of %d points", args->command, MD_MOST_TABLE_POINTS);
    // The bins must end at the cutoff, and floats must be able to tell how many there are.
    bool mirrored = sim->precision == MD_MIXED && term->option[JOIN] != BITMAP && spare <= 1 && p[BINS] > 16;
    int count = (int)p[BINS], margin = mirrored ? md_refit_margin(count) : 0, room = count + (int)spare, digits = 0;
    int first = term->bin_count + margin;
    MD_TRY(MD_RESIZE(term->bins, first + room));
    MdCubics *bins = term->bins + first;
    memset(bins - margin, 0, (size_t)margin * sizeof *bins);
    MD_TRY(fill_bins(term, file, p, bins));
    for (int k = count; k < room; k++)
        bins[k] = md_cubics_after(&bins[count - 1]);
    if (sim->precision == MD_MIXED) {
        MD_TRY(MD_RESIZE(term->refitted, first + room));
        memset(term->refitted + first - margin, 0, (size_t)margin * sizeof *bins);
        digits = md_refit(&(MdTabulated){bins, count, p[START] / p[STEP]}, mirrored, term->refitted + first, room);
    }
    p[LAYOUT] = md_cubics_layout(first, digits, mirrored);
    p[TYPICAL_ENERGY] = typical_energy(file);
    term->bin_count = first + room;
    term->points += room;
    return MD_OK;
}

static MdStatus read_coeff(MdSim *sim, MdPairTerm *term, MdArgs *args, double *p) {
    const char *path = NULL, *keyword = NULL;
    MD_TRY(md_args_word(args, "the file", &path));
    MD_TRY(md_args_word(args, "the name of the table", &keyword));
    MdTableSection file = {0};
    MdStatus status = md_table_read(sim, path, keyword, &file);
    if (status == MD_OK)
        status = add_table(sim, term, &file, args, p);
    free(file.r);
    return status;
}

static void derive(const double *p, void *coeffs) {
    *(MdCoeffs_table_d *)coeffs = (MdCoeffs_table_d){p[CUTOFF] * p[CUTOFF], p[START], 1 / p[STEP], p[LAYOUT]};
}

MD_PAIR_STYLE(table) = {
    "table",
    {{"the layout"}, {"the bins"}, {"a typical energy", 0, 1}, {"the start", 2}, {"the step", 2}, {"the cutoff", 1}},
    MD_FORMULA(table),
    .absent_from_data_files = true,
    .reads_file = true,
    .read_settings = read_settings,
    .read_coeff = read_coeff,
};
