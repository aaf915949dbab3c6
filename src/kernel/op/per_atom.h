// Energies, stresses and attributes of single atoms, and the heat flux that follows from them. All but the last are
// planned for every atom, since those outside the group get zeros. The four of a heat flux fuse into one pass.
#ifndef MD_KERNEL_OP_PER_ATOM_H
#define MD_KERNEL_OP_PER_ATOM_H

#include "kernel/op/temperature.h"
#include "kernel/operand.h"

typedef struct {
    int out;
    uint32_t group;
    int tallies; // a field, or -1 to leave out the pair terms
    int bias;
    double mvv2e; // 0 to leave out the kinetic term
    double nktv2p;
} MdAtomTerms;

MD_ATOM_OP(atom_kinetic_energy, MdAtomTerms, MD_READ_V) {
    md_reals(s, p->out, 0)[a->i] =
        a->mask & p->group ? 0.5 * p->mvv2e * md_mass(s, a->i, a->type) * md_dot(a->v, a->v) : 0;
}

MD_ATOM_OP(atom_potential_energy, MdAtomTerms, 0) {
    md_reals(s, p->out, 0)[a->i] = a->mask & p->group && p->tallies >= 0 ? md_reals(s, p->tallies, 0)[a->i] : 0;
}

// -(m u u + virial), in units of pressure times volume.
MD_ATOM_OP(atom_stress, MdAtomTerms, MD_READ_V) {
    double flow[3], thermal[3], stress[6];
    for (int k = 0; k < 6; k++)
        stress[k] = p->tallies >= 0 ? md_reals(s, p->tallies, 1 + k)[a->i] : 0;
    md_split_velocity(s, p->bias, a, flow, thermal);
    md_add_kinetic(p->mvv2e * md_mass(s, a->i, a->type), thermal, stress);
    for (int k = 0; k < 6; k++)
        md_reals(s, p->out, k)[a->i] = a->mask & p->group ? -p->nktv2p * stress[k] : 0;
}

typedef struct {
    int out, from;    // fields
    int first, count; // columns of the second
    uint32_t group;
    double factor;
} MdAddColumns;

MD_MAP_OP(add_columns, MdAddColumns) {
    for (int k = 0; k < p->count && md_masks(s)[i] & p->group; k++)
        md_reals(s, p->out, k)[i] += p->factor * md_reals(s, p->from, p->first + k)[i];
}

typedef struct {
    int kinetic, potential, stress; // fields
    double per_nktv2p;
} MdHeatFlux;

// J = sum(e v - S v), then its convective part sum(e v).
MD_ATOM_OP(heat_flux, MdHeatFlux, MD_READ_V | MD_SUMS) {
    double energy = md_reals(s, p->kinetic, 0)[a->i] + md_reals(s, p->potential, 0)[a->i];
    for (int d = 0; d < 3; d++) {
        double work = 0;
        for (int e = 0; e < 3; e++) // the columns are xx yy zz xy xz yz
            work += md_reals(s, p->stress, d == e ? d : 2 + d + e)[a->i] * a->v[e];
        sum[d] += energy * a->v[d] - work * p->per_nktv2p;
        sum[3 + d] += energy * a->v[d];
    }
}

typedef struct {
    int out;
    uint32_t group;
    MdBatch batch;
    const double *centre; // from which unwrapped positions count, or NULL
} MdCopyAtomValues;

MD_MAP_OP(copy_atom_values, MdCopyAtomValues) {
    for (int k = 0; k < p->batch.count; k++) {
        const MdOperand *from = &p->batch.value[k];
        double value = md_operand_or_attribute(from, s, i);
        if (p->centre && from->kind == MD_OPERAND_ATTRIBUTE && from->field == MD_ATTRIBUTE_UNWRAPPED)
            value -= p->centre[from->at];
        md_reals(s, p->out, p->batch.first + k)[i] = md_masks(s)[i] & p->group ? value : 0;
    }
}

#endif
