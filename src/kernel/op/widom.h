// Trial insertions that change nothing, and so can all be made at once.
#ifndef MD_KERNEL_OP_WIDOM_H
#define MD_KERNEL_OP_WIDOM_H

#include "kernel/op.h"
#include "kernel/site.h"
#include "kernel/walk.h"

typedef struct {
    MdSiteForces forces;
    MdSpace space;
    MdSite site;
    int strata;
    double lo[3], hi[3]; // the fractions of the box that this rank answers for
} MdWidom;

// Sums the Boltzmann factors.
MD_MAP_OP(widom, MdWidom) {
    double x[3], fraction[3], energy = md_site_own_energy(&p->forces, &p->site, 1);
    md_space_draw(&p->space, i, p->strata, x);
    md_box_fraction(s->box, x, fraction);
    for (int d = 0; d < 3; d++)
        if (fraction[d] < p->lo[d] || fraction[d] >= p->hi[d])
            return;
    MdProbe probe = md_site_probe(&p->forces, &p->site);
    for (MdWalk w = md_walk_around(s, x, -1); p->forces.count && md_walk_next(s, &w);)
        if (w.r2 < p->forces.cutoff2)
            energy += md_site_pair(&p->forces, s, probe, w.j, w.r2);
    sum[0] += exp(-energy);
}

typedef struct {
    MdSpace space;
    int strata;
} MdMeasureSpace;

// Counts the strata whose point is in the space.
MD_MAP_OP(measure_space, MdMeasureSpace) {
    double x[3];
    md_space_try(&p->space, i, MD_FIRST_POINT_DRAW, p->strata, x);
    sum[0] += md_space_holds(&p->space, x);
}

typedef struct {
    double *atoms; // of each type
} MdCountTypes;

MD_MAP_OP(tally_types, MdCountTypes) {
    md_table_add(p->atoms + md_types(s)[i] - 1, 1);
}

#endif
