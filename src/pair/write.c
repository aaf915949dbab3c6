// pair_write
#include "base/memory.h"
#include "pair/pair.h"
#include "pair/table_file.h"

#include <stdio.h>

static MdStatus add_term(MdSim *sim, MdPairTerm *term, double factor, const int type[2], const double charge[2],
                         MdTableSection *section) {
    MdPairEntry entry;
    if (term->style->complete)
        return md_fail("pair_write: the energy of %s depends on the two atoms, not only on their types",
                       term->style->name);
    if (term->style->survey)
        MD_TRY(term->style->survey(sim, term));
    MD_TRY(md_pair_resolve(sim, term, type[0] - 1, type[1] - 1, &entry));
    MdPairCoeffs coeffs = md_pair_derive(term, &entry, 1, 1);
    for (int k = 0; k < section->count; k++) {
        double r = section->r[k], energy = 0;
        if (r * r >= coeffs.value[0])
            break;
        section->force[k] +=
            factor * r * md_pair_evaluate(term, &coeffs, r * r, md_sim_coulomb(sim) * charge[0] * charge[1], &energy);
        section->energy[k] += factor * energy;
        if (isnan(energy))
            return md_fail("pair_write: %s has no value at the distance %g", term->style->name, r);
    }
    return MD_OK;
}

static MdStatus take_points(MdArgs *args, MdTableSection *section) {
    int spacing = 0;
    MD_TRY(md_args_int(args, "the number of points", 2, MD_MOST_TABLE_POINTS, &section->count));
    MD_TRY(md_args_choice(args, "the spacing", "r rsq", &spacing));
    section->spacing = spacing;
    MD_TRY(md_args_positive(args, "the inner distance", &section->inner));
    MD_TRY(md_args_positive(args, "the outer distance", &section->outer));
    return section->inner < section->outer ? MD_OK
                                           : md_fail("pair_write: the inner distance must be less than the outer");
}

MdStatus md_pair_write(MdSim *sim, MdArgs *args) {
    MD_TRY(md_sim_needs_box(sim, args->command));
    if (!sim->pair)
        return md_fail("pair_write: there is no pair_style yet");
    MD_TRY(md_pair_needs_pairwise(sim, args->command));
    int type[2];
    const char *path = NULL, *keyword = NULL;
    MdTableSection section = {0};
    for (int k = 0; k < 2; k++)
        MD_TRY(md_type_arg(sim, args, MD_ATOM_TYPES, &type[k]));
    MD_TRY(take_points(args, &section));
    MD_TRY(md_args_word(args, "the file", &path));
    MD_TRY(md_args_word(args, "the name of the table", &keyword));
    double charge[2] = {1, 1};
    for (int k = md_args_more(args) ? 0 : 2; k < 2; k++)
        MD_TRY(md_args_real(args, "a charge", &charge[k]));
    MD_TRY(md_args_end(args));

    MD_SCOPED double *block = NULL;
    MD_TRY(MD_NEW(block, 3 * section.count));
    section.r = block;
    section.energy = section.r + section.count;
    section.force = section.energy + section.count;
    for (int k = 0; k < section.count; k++)
        section.r[k] = md_table_distance(&section, k);
    double factors[MD_MAX_TERMS];
    MD_TRY(md_pair_get_factors(sim, factors));
    for (int k = 0; k < sim->pair->terms; k++)
        MD_TRY(add_term(sim, &sim->pair->term[k], factors[k], type, charge, &section));
    char comment[128];
    snprintf(comment, sizeof comment, "Pair potential %s for atom types %d %d: i,r,energy,force", sim->pair->name,
             type[0], type[1]);
    return sim->dry ? MD_OK : md_table_append(sim, path, comment, keyword, &section);
}
