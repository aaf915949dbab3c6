// compute temp/profile: the mean velocity in bins. It feeds thermostats, so the bins add up integers, whose sum does
// not depend on the order of the atoms.
#ifndef MD_KERNEL_OP_PROFILE_H
#define MD_KERNEL_OP_PROFILE_H

#include "kernel/op/temperature.h"

// A bin's sums start with its momentum.
enum { MD_PROFILE_MASS = 3, MD_PROFILE_ATOMS, MD_PROFILE_SUMS };

typedef struct {
    int bias, bins[3];
    bool streams[3];
    uint32_t group;
    double most_atoms;
    double *largest; // |momentum| and mass of any atom
    int64_t *units;  // the sums of this rank, in fixed point; zero between uses
    double *sums;
} MdProfile;

MD_INLINE int md_profile_bin(const MdProfile *p, const MdView *s, int i) {
    const MdBox *box = s->box;
    double x[3], fraction[3];
    int bin = 0;
    md_get3(s, MD_X, i, x);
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

MD_MAP_OP(profile_largest, MdProfile) {
    double mass = s->mass[md_types(s)[i]];
    for (int d = 0; d < 3; d++)
        sum[0] = fmax(sum[0], fabs(mass * md_reals(s, MD_V, d)[i]));
    sum[1] = fmax(sum[1], mass);
}

MD_MAP_OP(profile_add, MdProfile) {
    if (!(md_masks(s)[i] & p->group))
        return;
    double mass = s->mass[md_types(s)[i]];
    int64_t *units = p->units + MD_PROFILE_SUMS * md_profile_bin(p, s, i);
    for (int k = 0; k < MD_PROFILE_SUMS; k++) {
        double term = k == MD_PROFILE_ATOMS ? 1 : k == MD_PROFILE_MASS ? mass : mass * md_reals(s, MD_V, k)[i];
        if (k >= MD_PROFILE_MASS || p->streams[k])
            md_atomic_add_long(units + k, (int64_t)llrint(term * md_profile_scale(p, k)));
    }
}

// Over all sums of all bins.
MD_MAP_OP(profile_collect, MdProfile) {
    p->sums[i] = (double)p->units[i] / md_profile_scale(p, i % MD_PROFILE_SUMS);
    p->units[i] = 0;
}

MD_MAP_OP(profile_bias, MdProfile) {
    const double *sums = p->sums + MD_PROFILE_SUMS * md_profile_bin(p, s, i);
    for (int d = 0; d < 3; d++)
        md_reals(s, p->bias, d)[i] = sums[MD_PROFILE_MASS] > 0 ? sums[d] / sums[MD_PROFILE_MASS] : 0;
}

// The array of `out bin`: each bin's atoms and temperature.
typedef struct {
    MdProfile profile;
    double *array;
    const MdReading *reading;
    double extra_dof, mvv2e, boltzmann;
} MdProfileTable;

// Over the bins.
MD_MAP_OP(profile_table_clear, MdProfileTable) {
    p->array[2 * i] = p->array[2 * i + 1] = 0;
}

MD_MAP_OP(profile_table_add, MdProfileTable) {
    if (!(md_masks(s)[i] & p->profile.group))
        return;
    double thermal[3];
    for (int d = 0; d < 3; d++)
        thermal[d] = md_reals(s, MD_V, d)[i] - md_reals(s, p->profile.bias, d)[i];
    double twice = p->mvv2e * s->mass[md_types(s)[i]] * md_dot(thermal, thermal);
    md_atomic_add(p->array + 2 * md_profile_bin(&p->profile, s, i) + 1, twice);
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
