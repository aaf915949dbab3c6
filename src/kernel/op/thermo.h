// Potential energy and pressure.
#ifndef MD_KERNEL_OP_THERMO_H
#define MD_KERNEL_OP_THERMO_H

#include "kernel/op.h"

typedef struct {
    double *energy;
    const double *pair; // NULL to leave it out
    double tail;        // the tail correction times the volume
} MdPotentialEnergy;

MD_SCALAR_OP(potential_energy, MdPotentialEnergy, MD_WRITES(p->energy), MD_READS(p->pair), MD_READS_BOX) {
    *p->energy = (p->pair ? *p->pair : 0) + p->tail / md_box_volume(s->box);
}

// Any input may be NULL.
typedef struct {
    double *scalar, *tensor;
    const double *temperature, *dof, *kinetic, *pair_virial, *fix_virial;
    double tail; // the correction to each diagonal virial, times the volume
    double boltzmann, nktv2p;
} MdPressure;

// Everything is read before anything is stored, so that a GPU's loads overlap.
MD_SCALAR_OP(pressure, MdPressure, MD_WRITES(p->scalar), MD_WRITES_MANY(p->tensor, 6), MD_READS_BOX,
             MD_READS(p->temperature), MD_READS(p->dof), MD_READS_MANY(p->kinetic, 6), MD_READS_MANY(p->pair_virial, 6),
             MD_READS_MANY(p->fix_virial, 6)) {
    int dimension = s->box->dimension;
    double per_volume = md_reciprocal_d(md_box_volume(s->box)), factor = p->nktv2p * per_volume;
    double trace = p->temperature ? *p->dof * p->boltzmann * *p->temperature : 0, tensor[6];
    for (int k = 0; k < 6; k++) {
        double virial = (p->pair_virial ? p->pair_virial[k] : 0) + (p->fix_virial ? p->fix_virial[k] : 0);
        virial += k < 3 ? p->tail * per_volume : 0;
        trace += k < dimension ? virial : 0;
        tensor[k] = factor * (virial + (p->kinetic ? p->kinetic[k] : 0));
    }
    for (int k = 0; k < 6; k++) {
        bool in_plane = k < 2 || k == 3;
        p->tensor[k] = dimension == 3 || in_plane ? tensor[k] : 0;
    }
    *p->scalar = factor * trace * (dimension == 3 ? 1.0 / 3 : 0.5);
}

#endif
