// Temperature, energy and pressure.
#ifndef MD_KERNEL_OP_THERMO_H
#define MD_KERNEL_OP_THERMO_H

#include "kernel/op.h"

// Adds m v v in the order xx, yy, zz, xy, xz, yz.
MD_INLINE void md_add_kinetic(double mass, const double v[3], double *sum) {
    for (int d = 0; d < 3; d++)
        sum[d] += mass * v[d] * v[d];
    sum[3] += mass * v[0] * v[1];
    sum[4] += mass * v[0] * v[2];
    sum[5] += mass * v[1] * v[2];
}

typedef struct {
    double mvv2e;
} MdKinetic;

// The kinetic tensor, then the number of atoms.
MD_ATOM_OP(kinetic, MdKinetic, MD_READ_V) {
    md_add_kinetic(p->mvv2e * s->mass[a->type], a->v, sum);
    sum[6] += 1;
}

typedef struct {
    double *temperature, *dof;
    const double *sums; // of `kinetic`
    double extra_dof, boltzmann;
} MdTemperature;

MD_SCALAR_OP(temperature, MdTemperature) {
    *p->dof = s->box->dimension * p->sums[6] - p->extra_dof;
    *p->temperature = *p->dof > 0 ? (p->sums[0] + p->sums[1] + p->sums[2]) / (*p->dof * p->boltzmann) : 0;
}

typedef struct {
    double *energy;
    const double *pair; // NULL to leave it out
    double tail;        // the tail correction times the volume
} MdPotentialEnergy;

MD_SCALAR_OP(potential_energy, MdPotentialEnergy) {
    *p->energy = (p->pair ? *p->pair : 0) + p->tail / md_box_volume(s->box);
}

// Any input may be NULL.
typedef struct {
    double *scalar, *tensor;
    const double *temperature, *dof, *kinetic, *pair_virial, *fix_virial;
    double tail; // the correction to each diagonal virial, times the volume
    double boltzmann, nktv2p;
} MdPressure;

MD_SCALAR_OP(pressure, MdPressure) {
    int dimension = s->box->dimension;
    double volume = md_box_volume(s->box), factor = p->nktv2p / volume;
    double trace = p->temperature ? *p->dof * p->boltzmann * *p->temperature : 0;
    for (int k = 0; k < 6; k++) {
        double virial = (p->pair_virial ? p->pair_virial[k] : 0) + (p->fix_virial ? p->fix_virial[k] : 0);
        virial += k < 3 ? p->tail / volume : 0;
        trace += k < dimension ? virial : 0;
        bool in_plane = k < 2 || k == 3;
        p->tensor[k] = dimension == 3 || in_plane ? factor * (virial + (p->kinetic ? p->kinetic[k] : 0)) : 0;
    }
    *p->scalar = factor * trace / dimension;
}

#endif
