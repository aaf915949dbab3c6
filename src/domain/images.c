#include "domain/images.h"

#include "base/memory.h"
#include "domain/domain.h"

// One axis of the rank grid. Slabs are numbered on through the periodic images.
typedef struct {
    const double *cuts;
    int ranks, at;
    double reach;    // fractional
    int first, last; // the slabs within reach of this rank's
} Axis;

static int period_of(const Axis *axis, int slab) {
    return (int)floor((double)slab / axis->ranks);
}

static double lower_face(const Axis *axis, int slab) {
    int period = period_of(axis, slab);
    return period + axis->cuts[slab - period * axis->ranks];
}

// Computed from the lower slab's own period, so that both ranks of an image decide alike.
static bool within_reach(const Axis *axis, int lower, int upper) {
    int start = period_of(axis, lower) * axis->ranks;
    return lower_face(axis, upper - start) - lower_face(axis, lower - start + 1) <= axis->reach;
}

static Axis make_axis(const MdSim *sim, int d, double radius) {
    const MdDomain *domain = sim->domain;
    int at = domain->at[d];
    Axis axis = {md_domain_cuts(domain, d), domain->grid.ranks[d], at, radius / md_box_width(&sim->box, d), at, at};
    bool periodic = sim->box.periodic[d];
    while (axis.ranks > 1 && (periodic || axis.first > 0) && within_reach(&axis, axis.first - 1, at))
        axis.first--;
    while (axis.ranks > 1 && (periodic || axis.last < axis.ranks - 1) && within_reach(&axis, at, axis.last + 1))
        axis.last++;
    return axis;
}

static MdStatus add_image(MdHaloImages *found, const Axis axes[3], const int slab[3]) {
    MdHaloImage image = {0};
    int rank = 0;
    for (int d = 0; d < 3; d++) {
        bool level = slab[d] == axes[d].at;
        image.lo[d] = level ? -INFINITY : lower_face(&axes[d], slab[d]) - axes[d].reach;
        image.hi[d] = level ? INFINITY : lower_face(&axes[d], slab[d] + 1) + axes[d].reach;
        image.shift[d] = -period_of(&axes[d], slab[d]);
        rank = rank * axes[d].ranks + slab[d] + image.shift[d] * axes[d].ranks;
    }
    while (image.peer < found->peer_count && found->peers[image.peer].rank != rank)
        image.peer++;
    if (image.peer == found->peer_count) {
        MD_TRY(MD_RESIZE(found->peers, found->peer_count + 1));
        found->peers[found->peer_count++] = (MdPeer){.rank = rank};
    }
    found->images[found->image_count++] = image;
    return MD_OK;
}

MdStatus md_halo_images_find(const MdSim *sim, double radius, MdHaloImages *found) {
    Axis axes[3];
    int64_t slabs = 1;
    for (int d = 0; d < 3; d++) {
        axes[d] = make_axis(sim, d, radius);
        bool split = axes[d].ranks > 1;
        found->inner_lo[d] = split ? axes[d].cuts[axes[d].at] + 1.001 * axes[d].reach : -INFINITY;
        found->inner_hi[d] = split ? axes[d].cuts[axes[d].at + 1] - 1.001 * axes[d].reach : INFINITY;
        slabs *= axes[d].last - axes[d].first + 1;
    }
    MD_TRY(MD_RESIZE(found->images, slabs));
    found->image_count = found->peer_count = 0;
    for (int x = axes[0].first; x <= axes[0].last; x++)
        for (int y = axes[1].first; y <= axes[1].last; y++)
            for (int z = axes[2].first; z <= axes[2].last; z++)
                if (x != axes[0].at || y != axes[1].at || z != axes[2].at)
                    MD_TRY(add_image(found, axes, (int[]){x, y, z}));
    return MD_OK;
}
