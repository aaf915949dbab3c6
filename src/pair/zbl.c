// pair_style zbl: the screened repulsion of nuclei. The switch brings the energy and two derivatives to zero at the
// cutoff.
#include "base/memory.h"
#include "pair/style.h"

// ANGSTROM and COULOMB come from the unit system. The second is the energy of two protons times their distance.
enum { Z_I, Z_J, ANGSTROM, COULOMB, INNER, CUTOFF };

static MdStatus read_settings(MdPairTerm *term, MD_UNUSED MdArgs *args) {
    const double *p = term->defaults.param;
    return p[INNER] > 0 && p[INNER] <= p[CUTOFF]
               ? MD_OK
               : md_fail("pair_style zbl: the inner cutoff must be positive and at most the cutoff");
}

static MdStatus read_coeff(MdSim *sim, MD_UNUSED MdPairTerm *term, MdArgs *args, double *p) {
    p[ANGSTROM] = sim->units->angstrom;
    p[COULOMB] = sim->units->qqr2e * sim->units->proton_charge * sim->units->proton_charge;
    MD_TRY(md_args_nonnegative(args, "the first atomic number", &p[Z_I]));
    return md_args_nonnegative(args, "the second atomic number", &p[Z_J]);
}

// Each type keeps its own nucleus, unless its pair_coeff has named two.
static void remix(MD_UNUSED MdMixRule rule, const double *a, const double *b, double *mixed) {
    mixed[Z_I] = a[Z_I] == a[Z_J] ? a[Z_I] : NAN;
    mixed[Z_J] = b[Z_I] == b[Z_J] ? b[Z_J] : NAN;
    mixed[ANGSTROM] = a[ANGSTROM];
    mixed[COULOMB] = a[COULOMB];
}

static void derive(const double *p, void *coeffs) {
#define TERM(weight, rate) {weight, rate},
    static const double terms[][2] = {MD_ZBL_TERMS(TERM)};
    double charges = p[COULOMB] * (p[Z_I] * p[Z_J]), width = p[CUTOFF] - p[INNER];
    double screening = MD_ZBL_SCREENING(p[Z_I], p[Z_J], p[ANGSTROM]);
    double energy = 0, slope = 0, curvature = 0, inverse = 1 / p[CUTOFF]; // at the cutoff, without the switch
    for (int k = 0; k < MD_COUNT(terms); k++) {
        double rate = terms[k][1] * screening, part = charges * terms[k][0] * exp(-rate * p[CUTOFF]) * inverse;
        energy += part;
        slope -= part * (rate + inverse);
        curvature += part * (pow(rate + inverse, 2) + inverse * inverse);
    }
    *(MdCoeffs_zbl_d *)coeffs = (MdCoeffs_zbl_d){
        .cutsq = p[CUTOFF] * p[CUTOFF],
        .charges = charges,
        .screening = screening,
        .inner = p[INNER],
        .a = width > 0 ? (width * curvature - 3 * slope) / pow(width, 2) : 0,
        .b = width > 0 ? (2 * slope - width * curvature) / pow(width, 3) : 0,
        .constant = width * (slope / 2 - width * curvature / 12) - energy,
    };
}

MD_PAIR_STYLE(zbl) = {
    "zbl",
    {{"Z_i"},
     {"Z_j"},
     {"the angstrom", 1, 0, .origin = MD_FROM_NOWHERE},
     {"Coulomb's constant", 1, 1, .origin = MD_FROM_NOWHERE},
     {"the inner cutoff", 1, 0, .origin = MD_FROM_STYLE},
     {"the cutoff", 1, 0, .origin = MD_FROM_STYLE}},
    MD_FORMULA(zbl),
    .remix = remix,
    .read_settings = read_settings,
    .read_coeff = read_coeff,
};
