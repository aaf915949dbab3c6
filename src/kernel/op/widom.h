// Test insertions, which change nothing and so can all be made at once, and what any trial must know beforehand.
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
    const MdSiteForces *forces = &p->forces;
    MdProbe probe = md_site_probe(forces, &p->site);
    double density = 0;
    for (MdWalk w = md_walk_around(s, x, -1); forces->count && md_walk_next(s, &w);) {
        if (w.r2 >= forces->cutoff2)
            continue;
        energy += md_site_pair(forces, s, probe, w.j, w.r2);
        if (!forces->eam || !md_site_sees(forces, probe, md_types(s)[w.j], md_masks(s) + w.j))
            continue;
        density += md_site_density(forces, probe.type, md_types(s)[w.j], w.r2);
        energy += md_site_embedding_change(forces, s, w.j, md_site_density(forces, md_types(s)[w.j], probe.type, w.r2));
    }
    sum[0] += exp(-energy - (forces->eam ? md_site_embedding(forces, probe.type, density) : 0));
}

MD_MAP_OP(sum_densities, MdSiteForces) {
    MdProbe probe = md_probe(p, md_types(s)[i], md_masks(s)[i], 0);
    double density = 0;
    for (MdWalk w = md_walk_begin(s, i); md_walk_next(s, &w);)
        if (w.r2 < p->cutoff2 && md_site_sees(p, probe, md_types(s)[w.j], md_masks(s) + w.j))
            density += md_site_density(p, probe.type, md_types(s)[w.j], w.r2);
    md_reals(s, p->densities, 0)[i] = density;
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

#endif
