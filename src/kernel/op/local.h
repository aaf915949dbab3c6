// compute bond/local, angle/local and property/local. The first atom of a bond and the middle atom of an angle have its
// row, in the layout that md_operand_row reads.
#ifndef MD_KERNEL_OP_LOCAL_H
#define MD_KERNEL_OP_LOCAL_H

#include "kernel/bonded.h"
#include "kernel/formula.h"
#include "kernel/op.h"
#include "kernel/partners.h"

typedef enum {
    MD_LOCAL_ATOM, // three IDs
    MD_LOCAL_TYPE = MD_LOCAL_ATOM + 3,
    MD_LOCAL_SECOND_TYPE, // of a pair
    MD_LOCAL_SIZE,        // a length, or an angle in degrees
    MD_LOCAL_ARGUMENT,    // of a formula: the same, but in radians
    MD_LOCAL_ENERGY,
    MD_LOCAL_FORCE,
    MD_LOCAL_VECTOR, // from the second atom to the first
    MD_LOCAL_FORCE_VECTOR = MD_LOCAL_VECTOR + 3,
    MD_LOCAL_VIBRATION = MD_LOCAL_FORCE_VECTOR + 3, // three kinetic energies
    MD_LOCAL_ROTATION,
    MD_LOCAL_TRANSLATION,
    MD_LOCAL_OMEGA,
    MD_LOCAL_STRETCHING, // the rate at which the length grows
    MD_LOCAL_QUANTITIES
} MdLocalQuantity;

enum { MD_MOST_LOCAL_VALUES = 32 };

typedef struct {
    int kind, slots;
    int kept, partners; // fields; the second is -1 if only IDs and types are wanted, of all atoms
    const MdBondedCoeffs *coeffs;
    uint32_t group;
    double mvv2e;
    int last; // of the quantities
    int field, rows, count;
    uint8_t quantity[MD_MOST_LOCAL_VALUES];
} MdLocalValues;

MD_INLINE void md_local_store(const MdLocalValues *p, const MdView *s, int i, int row, const double *value) {
    for (int k = 0; k < p->count; k++)
        md_reals(s, p->field, 1 + k * p->rows + row)[i] = value[p->quantity[k]];
}

// From atom j to atom i.
MD_INLINE void md_local_arm(const MdView *s, int i, int j, double d[3]) {
    for (int c = 0; c < 3; c++)
        d[c] = md_reals(s, MD_X, c)[i] - md_reals(s, MD_X, c)[j];
    md_box_nearest_image(s->box, d);
}

MD_INLINE void md_local_motion(const MdLocalValues *p, const MdView *s, int i, int j, double *value) {
    double own = md_mass(s, i, md_types(s)[i]), other = md_mass(s, j, md_types(s)[j]), relative[3], centre[3];
    for (int c = 0; c < 3; c++) {
        relative[c] = md_reals(s, MD_V, c)[i] - md_reals(s, MD_V, c)[j];
        centre[c] = (own * md_reals(s, MD_V, c)[i] + other * md_reals(s, MD_V, c)[j]) / (own + other);
    }
    double length = value[MD_LOCAL_SIZE], reduced = own * other / (own + other);
    double along = length > 0 ? md_dot(relative, value + MD_LOCAL_VECTOR) / length : 0;
    double across2 = fmax(md_dot(relative, relative) - along * along, 0.0);
    value[MD_LOCAL_VIBRATION] = 0.5 * p->mvv2e * reduced * along * along;
    value[MD_LOCAL_ROTATION] = 0.5 * p->mvv2e * reduced * across2;
    value[MD_LOCAL_TRANSLATION] = 0.5 * p->mvv2e * (own + other) * md_dot(centre, centre);
    value[MD_LOCAL_OMEGA] = length > 0 ? sqrt(across2) / length : 0;
    value[MD_LOCAL_STRETCHING] = along;
}

// `coeffs` is NULL for one that is switched off.
MD_INLINE void md_local_bond(const MdLocalValues *p, const MdView *s, int i, int j, const MdBondedCoeffs *coeffs,
                             double *value) {
    double *d = value + MD_LOCAL_VECTOR;
    md_local_arm(s, i, j, d);
    value[MD_LOCAL_SIZE] = value[MD_LOCAL_ARGUMENT] = sqrt(md_dot(d, d));
    if (coeffs) {
        MdBondedResult bond = md_any_bond(coeffs, md_dot(d, d));
        value[MD_LOCAL_ENERGY] = bond.energy;
        value[MD_LOCAL_FORCE] = bond.force * value[MD_LOCAL_SIZE];
        for (int c = 0; c < 3; c++)
            value[MD_LOCAL_FORCE_VECTOR + c] = bond.force * d[c];
    }
    if (p->last >= MD_LOCAL_VIBRATION)
        md_local_motion(p, s, i, j, value);
}

MD_INLINE void md_local_angle(const MdView *s, int i, const int end[2], const MdBondedCoeffs *coeffs, double *value) {
    double a[3], b[3];
    md_local_arm(s, i, end[0], a);
    md_local_arm(s, i, end[1], b);
    double cosine = fmin(fmax(md_dot(a, b) / sqrt(md_dot(a, a) * md_dot(b, b)), -1.0), 1.0);
    value[MD_LOCAL_ARGUMENT] = acos(cosine);
    value[MD_LOCAL_SIZE] = value[MD_LOCAL_ARGUMENT] * (180 / M_PI);
    value[MD_LOCAL_ENERGY] = coeffs ? md_any_angle(coeffs, cosine).energy : 0;
}

// The code in a slot of atom i, or 0 unless that atom has its row and the others are in the group. Only one that is
// switched off can be out of reach.
MD_INLINE int md_local_code(const MdLocalValues *p, const MdView *s, int i, int slot, int other[2]) {
    int others = md_bonded_atoms(p->kind) - 1, code = md_ints(s, p->kept, slot * (others + 1))[i];
    if (!code || (code & MD_CODE_PLACE) != (p->kind == MD_ANGLES))
        return 0;
    for (int k = 0; k < others && p->partners >= 0; k++) {
        other[k] = md_partner(md_ints(s, p->partners, 0), s->stride, i, slot * others + k).j;
        if (other[k] < 0 || !(md_masks(s)[other[k]] & p->group))
            return 0;
    }
    return code;
}

MD_MAP_OP(local_values, MdLocalValues) {
    int atoms = md_bonded_atoms(p->kind), place = p->kind == MD_ANGLES, row = 0;
    for (int slot = 0; slot < p->slots && md_masks(s)[i] & p->group; slot++) {
        const int *kept = md_ints(s, p->kept, slot * atoms) + i;
        int other[2] = {0, 0}, code = md_local_code(p, s, i, slot, other), type = code >> MD_CODE_TYPE_SHIFT;
        double value[MD_LOCAL_QUANTITIES] = {0};
        if (!code)
            continue;
        for (int k = 0; k < atoms; k++)
            value[MD_LOCAL_ATOM + k] = (double)(md_ids(s)[i] + (k == place ? 0 : kept[(k + (k < place)) * s->stride]));
        value[MD_LOCAL_TYPE] = code & MD_CODE_OFF ? -type : type;
        const MdBondedCoeffs *coeffs = code & MD_CODE_OFF || !p->coeffs ? NULL : p->coeffs + type;
        if (p->last >= MD_LOCAL_SIZE && p->kind == MD_BONDS)
            md_local_bond(p, s, i, other[0], coeffs, value);
        else if (p->last >= MD_LOCAL_SIZE)
            md_local_angle(s, i, other, coeffs, value);
        md_local_store(p, s, i, row++, value);
    }
    md_reals(s, p->field, 0)[i] = row;
}

typedef struct {
    int field, column, row;
    MdProgram program;
} MdLocalFormula;

// Replaces the argument in one row of each atom by the formula's value.
MD_MAP_OP(local_formula, MdLocalFormula) {
    if (p->row < md_reals(s, p->field, 0)[i])
        md_reals(s, p->field, p->column)[i] = md_program_run(&p->program, s, i, true, NULL);
}

#endif
