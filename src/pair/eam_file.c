#include "pair/eam_file.h"

#include "base/memory.h"
#include "pair/potential_file.h"
#include "pair/table_file.h"

#include <stdio.h>

enum { FEWEST_KNOTS = 5, MOST_ELEMENTS = 1000, MOST_REACH = 10 }; // the last: the cutoff over Nr dr
// The Hartree in eV times the Bohr radius in Angstroms, with the digits for which funcfl files were made.
static const double CHARGE_PRODUCT = 27.2 * 0.529;

static MdStatus allocate(MdEamTables *tables) {
    double embedding = (double)tables->elements * tables->rho.knots;
    double bins = fmax(tables->r.knots, tables->cutoff / tables->r.step);
    if (embedding + md_eam_functions(tables) * bins > MD_MOST_TABLE_POINTS)
        return md_fail("the tables up to the cutoff pass the limit of %d points", MD_MOST_TABLE_POINTS);
    MD_TRY(MD_NEW(tables->mass, tables->elements + (int)embedding + md_eam_functions(tables) * tables->r.knots));
    tables->embedding = tables->mass + tables->elements;
    tables->radial = tables->embedding + (int)embedding;
    return MD_OK;
}

static double *radial(const MdEamTables *tables, int function) {
    return tables->radial + (ptrdiff_t)function * tables->r.knots;
}

// ---- Reading

// A line with at least so many words.
static MdStatus take_line(MdPotentialFile *file, int words, const char *what) {
    MD_TRY(md_potential_next_words(file));
    if (file->lines.ended)
        return md_lines_fail(&file->lines, "the file ends before %s; it may be truncated", what);
    return file->lines.words.count >= words ? MD_OK : md_lines_fail(&file->lines, "this line must give %s", what);
}

static MdStatus take_positive(MdPotentialFile *file, const char *what, double *value) {
    MD_TRY(md_potential_real(file, what, value));
    return *value > 0 ? MD_OK : md_lines_fail(&file->lines, "%s must be positive, not %g", what, *value);
}

static MdStatus take_axes(MdPotentialFile *file, MdEamTables *tables) {
    MD_TRY(take_line(file, 5, "Nrho, drho, Nr, dr and the cutoff"));
    MD_TRY(md_potential_int(file, "Nrho", FEWEST_KNOTS, MD_MOST_TABLE_POINTS, &tables->rho.knots));
    MD_TRY(take_positive(file, "drho", &tables->rho.step));
    MD_TRY(md_potential_int(file, "Nr", FEWEST_KNOTS, MD_MOST_TABLE_POINTS, &tables->r.knots));
    MD_TRY(take_positive(file, "dr", &tables->r.step));
    MD_TRY(take_positive(file, "the cutoff", &tables->cutoff));
    if (tables->cutoff > MOST_REACH * tables->r.step * tables->r.knots)
        return md_lines_fail(&file->lines, "the cutoff %g is far beyond the tables, which end at %g", tables->cutoff,
                             tables->r.step * (tables->r.knots - 1));
    tables->largest_rho = (tables->rho.knots - 1) * tables->rho.step;
    return allocate(tables) == MD_OK ? MD_OK : md_lines_blame(&file->lines);
}

// `mass` is NULL for an element that is not kept.
static MdStatus take_mass(MdPotentialFile *file, double *mass) {
    const char *number = "";
    MD_TRY(take_line(file, 2, "an element's atomic number and mass"));
    MD_TRY(md_potential_word(file, "an atomic number", &number));
    if (!md_parse_integer(number, &(int64_t){0}))
        return md_lines_fail(&file->lines, "'%s' is no atomic number; the file may be for another EAM style", number);
    return mass ? take_positive(file, "the mass", mass) : MD_OK;
}

// A table starts on a new line. `values` is NULL to skip it.
static MdStatus take_table(MdPotentialFile *file, const char *name, int count, double factor, double *values) {
    char what[64];
    snprintf(what, sizeof what, "the next value of %s", name);
    file->lines.words.next = file->lines.words.count;
    for (int k = 0; k < count; k++) {
        double value = 0;
        MD_TRY(md_potential_real(file, what, &value));
        if (values)
            values[k] = value * factor;
    }
    return MD_OK;
}

MdStatus md_funcfl_read(const MdSim *sim, const char *path, MdEamTables *tables) {
    MD_POTENTIAL_FILE(file);
    double mass = 0;
    *tables = (MdEamTables){.elements = 1};
    MD_TRY(md_potential_open(sim, &file, path));
    MD_TRY(md_potential_next_line(&file));
    if (take_mass(&file, &mass) != MD_OK || take_axes(&file, tables) != MD_OK)
        return md_fail_within("pair_style eam reads funcfl files; eam/alloy and eam/fs read the others");
    tables->mass[0] = mass;
    MD_TRY(take_table(&file, "the embedding function", tables->rho.knots, file.energy, tables->embedding));
    MD_TRY(take_table(&file, "the effective charge", tables->r.knots, sqrt(file.energy), radial(tables, 1)));
    return take_table(&file, "the density", tables->r.knots, 1, radial(tables, 0));
}

static MdStatus refuse_element(const MdPotentialFile *file, const char *name) {
    MD_SCOPED char *names = NULL;
    MD_TRY(md_args_join(&file->lines.words, 1, &names));
    return md_lines_fail(&file->lines, "there is no element %s; the file has %s", name, names);
}

// For each of the file's *count elements, kept[] gets its number among those that some type names, or -1.
static MdStatus take_elements(MdPotentialFile *file, const char *const *name, int *element, int *count, int *kept,
                              MdEamTables *tables) {
    const MdArgs *words = &file->lines.words;
    int types = file->sim->types;
    MD_TRY(take_line(file, 2, "the number of elements and their names"));
    MD_TRY(md_potential_int(file, "the number of elements", 1, MOST_ELEMENTS, count));
    if (words->count != 1 + *count)
        return md_lines_fail(&file->lines, "the line announces %d elements, but names %d", *count, words->count - 1);
    for (int type = 0; type < types; type++)
        element[type] = -1;
    for (int k = 0; k < *count; k++) {
        kept[k] = -1;
        for (int type = 0; type < types; type++)
            if (name[type] && element[type] < 0 && strcmp(name[type], words->word[1 + k]) == 0)
                element[type] = kept[k] = tables->elements;
        tables->elements += kept[k] >= 0;
    }
    for (int type = 0; type < types; type++)
        if (name[type] && element[type] < 0)
            return refuse_element(file, name[type]);
    return MD_OK;
}

static MdStatus take_section(MdPotentialFile *file, int count, const int *kept, int own, const MdEamTables *tables) {
    MD_TRY(take_mass(file, own < 0 ? NULL : tables->mass + own));
    MD_TRY(take_table(file, "an embedding function", tables->rho.knots, file->energy,
                      own < 0 ? NULL : tables->embedding + (ptrdiff_t)own * tables->rho.knots));
    for (int k = 0; k < (tables->by_host ? count : 1); k++) {
        int host = tables->by_host ? kept[k] : own;
        MD_TRY(take_table(file, "a density", tables->r.knots, 1,
                          md_min(own, host) < 0 ? NULL : radial(tables, md_eam_density(tables, own, host))));
    }
    return MD_OK;
}

MdStatus md_setfl_read(const MdSim *sim, const char *path, bool by_host, const char *const *name, int *element,
                       MdEamTables *tables) {
    MD_POTENTIAL_FILE(file);
    int count = 0, kept[MOST_ELEMENTS];
    *tables = (MdEamTables){.by_host = by_host};
    MD_TRY(md_potential_open(sim, &file, path));
    for (int comment = 0; comment < 3; comment++)
        MD_TRY(md_potential_next_line(&file));
    MD_TRY(take_elements(&file, name, element, &count, kept, tables));
    MD_TRY(take_axes(&file, tables));
    for (int a = 0; a < count; a++)
        MD_TRY(take_section(&file, count, kept, kept[a], tables));
    for (int a = 0; a < count; a++)
        for (int b = 0; b <= a; b++) {
            bool keeps = kept[a] >= 0 && kept[b] >= 0;
            MD_TRY(take_table(&file, "a pair term", tables->r.knots, file.energy,
                              keeps ? radial(tables, md_eam_pair(tables, kept[a], kept[b])) : NULL));
        }
    return MD_OK;
}

// ---- Merging funcfl files

static bool same_axis(MdEamAxis a, MdEamAxis b) {
    return a.knots == b.knots && a.step == b.step;
}

bool md_funcfl_same(const MdEamTables *a, const MdEamTables *b) {
    bool same = same_axis(a->rho, b->rho) && same_axis(a->r, b->r);
    for (int k = 0; same && a->mass + k < radial(a, 2); k++)
        same = a->mass[k] == b->mass[k];
    return same;
}

// The cubic through four neighbouring knots. Past the last knot, its value.
static double resample(MdEamAxis axis, const double *values, double x) {
    double at = x / axis.step;
    int k = md_max((int)fmin(at, axis.knots - 3), 1);
    double t = fmin(at - k, 2);
    const double *y = values + k;
    return (t - 1) * (t - 2) * (3 * (t + 1) * y[0] - t * y[-1]) / 6 +
           t * (t + 1) * ((t - 1) * y[2] - 3 * (t - 2) * y[1]) / 6;
}

static void widen(MdEamAxis *common, double *extent, MdEamAxis axis) {
    common->step = fmax(common->step, axis.step);
    *extent = fmax(*extent, (axis.knots - 1) * axis.step);
    common->knots = (int)(*extent / common->step + 0.5); // as in LAMMPS, one too few to reach the extent
}

MdStatus md_funcfl_merge(const MdEamTables *files, int count, MdEamTables *merged) {
    double extent = 0;
    *merged = (MdEamTables){.elements = count, .cutoff = merged->cutoff};
    for (int a = 0; a < count; a++) {
        widen(&merged->rho, &merged->largest_rho, files[a].rho);
        widen(&merged->r, &extent, files[a].r);
    }
    if (allocate(merged) != MD_OK)
        return md_fail_within("pair_style eam");
    for (int a = 0; a < count; a++) {
        for (int k = 0; k < merged->rho.knots; k++)
            merged->embedding[a * merged->rho.knots + k] =
                resample(files[a].rho, files[a].embedding, k * merged->rho.step);
        for (int k = 0; k < merged->r.knots; k++) {
            double r = k * merged->r.step, charge = resample(files[a].r, radial(&files[a], 1), r);
            radial(merged, md_eam_density(merged, a, a))[k] = resample(files[a].r, radial(&files[a], 0), r);
            for (int b = 0; b <= a; b++)
                radial(merged, md_eam_pair(merged, a, b))[k] =
                    CHARGE_PRODUCT * charge * resample(files[b].r, radial(&files[b], 1), r);
        }
    }
    return MD_OK;
}
