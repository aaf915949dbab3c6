// compute temp/profile and temp/chunk: the mean velocity in bins. It feeds thermostats, so the bins add up integers,
// whose sum does not depend on the order of the atoms.
#ifndef MD_KERNEL_OP_PROFILE_H
#define MD_KERNEL_OP_PROFILE_H

#include "kernel/op/temperature.h"

// A bin's sums start with its momentum.
enum { MD_PROFILE_MASS = 3, MD_PROFILE_ATOMS, MD_PROFILE_SUMS };

typedef struct {
    int bias, bins[3];
    int chunks; // 0, or a field with each atom's chunk, which then is its bin
    bool streams[3];
    double most_atoms;
    double *largest; // |momentum| and mass of any atom
    int64_t *units;  // the sums of this rank, in fixed point; zero between uses
    double *sums;
} MdProfile;

MD_INLINE int md_profile_sums(const MdProfile *p) {
    return MD_PROFILE_SUMS * p->bins[0] * p->bins[1] * p->bins[2];
}

// Of atom i at x; -1 if it is in no chunk.
MD_INLINE int md_profile_bin(const MdProfile *p, const MdView *s, int i, const double x[3]) {
    const MdBox *box = s->box;
    double fraction[3];
    int bin = 0;
    if (p->chunks)
        return (int)md_reals(s, p->chunks, 0)[i] - 1;
    md_box_fraction(box, x, fraction);
    for (int d = 2; d >= 0; d--) {
        double lo = box->triclinic ? 0 : box->lo[d], length = box->triclinic ? 1 : md_box_length(box, d);
        double at = box->triclinic ? fraction[d] : x[d];
        if (box->periodic[d])
            at -= length * md_box_side(box, x, fraction, d);
        bin = bin * p->bins[d] + (int)fmin(fmax((at - lo) * (p->bins[d] / length), 0.0), p->bins[d] - 1.0);
    }
    return bin;
}

// The fixed-point units in one of sum k: the most with which all atoms in one bin do not overflow it.
MD_INLINE double md_profile_scale(const MdProfile *p, int k) {
    double bound = k == MD_PROFILE_ATOMS ? 0 : p->most_atoms * p->largest[k == MD_PROFILE_MASS];
    return bound > 0 ? 4e18 / bound : 1;
}

MD_ATOM_OP(profile_largest, MdProfile, MD_READ_V | MD_SUMS) {
    double mass = md_mass(s, a->i, a->type);
    for (int d = 0; d < 3; d++)
        sum[0] = fmax(sum[0], fabs(mass * a->v[d]));
    sum[1] = fmax(sum[1], mass);
}

MD_ATOM_OP(profile_add, MdProfile, MD_READ_X | MD_READ_V, MD_READS_BOX, MD_READS_MANY(p->largest, 2),
           MD_WRITES_MANY(p->units, md_profile_sums(p))) {
    double mass = md_mass(s, a->i, a->type);
    int bin = md_profile_bin(p, s, a->i, a->x);
    if (bin < 0)
        return;
    int64_t *units = p->units + MD_PROFILE_SUMS * bin;
    for (int k = 0; k < MD_PROFILE_SUMS; k++) {
        double term = k == MD_PROFILE_ATOMS ? 1 : k == MD_PROFILE_MASS ? mass : mass * md_component(a->v, k);
        if (k >= MD_PROFILE_MASS || p->streams[k])
            md_table_add_long(units + k, (int64_t)llrint(term * md_profile_scale(p, k)));
    }
}

MD_INLINE void md_profile_collect(const MdProfile *p, int first_bin, int end_bin) {
    double unit[MD_PROFILE_SUMS];
    for (int k = 0; k < MD_PROFILE_SUMS; k++)
        unit[k] = 1 / md_profile_scale(p, k);
    for (int at = MD_PROFILE_SUMS * first_bin; at < MD_PROFILE_SUMS * end_bin; at += MD_PROFILE_SUMS) {
        int64_t units[MD_PROFILE_SUMS];
        for (int k = 0; k < MD_PROFILE_SUMS; k++)
            units[k] = p->units[at + k];
        for (int k = 0; k < MD_PROFILE_SUMS; k++) {
            p->sums[at + k] = (double)units[k] * unit[k];
            p->units[at + k] = 0;
        }
    }
}

// Over the bins; and for all at once, which needs no kernel of its own.
MD_MAP_OP(profile_collect, MdProfile) {
    md_profile_collect(p, i, i + 1);
}

MD_SCALAR_OP(profile_collect_all, MdProfile, MD_READS_MANY(p->largest, 2), MD_WRITES_MANY(p->units, md_profile_sums(p)),
             MD_WRITES_MANY(p->sums, md_profile_sums(p))) {
    md_profile_collect(p, 0, md_profile_sums(p) / MD_PROFILE_SUMS);
}

MD_ATOM_OP(profile_bias, MdProfile, MD_READ_X, MD_READS_BOX, MD_READS_MANY(p->sums, md_profile_sums(p))) {
    int bin = md_profile_bin(p, s, a->i, a->x);
    const double *sums = p->sums + MD_PROFILE_SUMS * md_max(bin, 0);
    double per_mass = bin >= 0 && sums[MD_PROFILE_MASS] > 0 ? 1 / sums[MD_PROFILE_MASS] : 0;
    for (int d = 0; d < 3; d++)
        md_reals(s, p->bias, d)[a->i] = bin < 0 ? 0 : sums[d] * per_mass;
}

// The array of `out bin`: each bin's atoms and temperature.
typedef struct {
    MdProfile profile;
    uint32_t group;
    double *array;
    const MdReading *reading;
    double extra_dof, mvv2e, boltzmann;
} MdProfileTable;

// Over the bins.
MD_MAP_OP(profile_table_clear, MdProfileTable) {
    p->array[2 * i] = p->array[2 * i + 1] = 0;
}

MD_MAP_OP(profile_table_add, MdProfileTable) {
    if (!(md_masks(s)[i] & p->group))
        return;
    double x[3], thermal[3];
    md_get3(s, MD_X, i, x);
    for (int d = 0; d < 3; d++)
        thermal[d] = md_reals(s, MD_V, d)[i] - md_reals(s, p->profile.bias, d)[i];
    double twice = p->mvv2e * md_mass(s, i, md_types(s)[i]) * md_dot(thermal, thermal);
    md_table_add(p->array + 2 * md_profile_bin(&p->profile, s, i, x) + 1, twice);
}

// Over the bins, which share extra_dof in proportion to their atoms.
MD_MAP_OP(profile_table_finish, MdProfileTable) {
    const bool *streams = p->profile.streams;
    double atoms = p->profile.sums[MD_PROFILE_SUMS * i + MD_PROFILE_ATOMS];
    double dof = atoms * (s->box->dimension - p->extra_dof / p->reading->atoms) - streams[0] - streams[1] - streams[2];
    p->array[2 * i] = atoms;
    p->array[2 * i + 1] = dof > 0 ? p->array[2 * i + 1] / (dof * p->boltzmann) : 0;
}

#endif
