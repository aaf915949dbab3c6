// Which images of which ranks' sub-domains lie within reach of this rank's.
#ifndef MD_DOMAIN_IMAGES_H
#define MD_DOMAIN_IMAGES_H

#include "kernel/op/halo.h"
#include "system/sim.h"

typedef struct {
    MdHaloImage *images;
    int image_count;
    MdPeer *peers; // the distinct ranks; in a thin box this rank is among them
    int peer_count;
    double inner_lo[3], inner_hi[3]; // no image's window reaches in here
} MdHaloImages;

// Replaces what `found` holds. Of each peer it sets the rank alone.
MdStatus md_halo_images_find(const MdSim *sim, double radius, MdHaloImages *found);

#endif
