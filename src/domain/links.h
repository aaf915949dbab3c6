// Which images of which ranks' sub-domains lie within reach of this rank's.
#ifndef MD_DOMAIN_LINKS_H
#define MD_DOMAIN_LINKS_H

#include "kernel/op/halo.h"
#include "system/sim.h"

typedef struct {
    MdHaloLink *links;
    int link_count;
    MdPeer *peers; // the distinct ranks; in a thin box this rank is among them
    int peer_count;
    double inner_lo[3], inner_hi[3]; // no link's window reaches in here
} MdHaloLinks;

// Replaces what `found` holds. Of each peer it sets the rank alone.
MdStatus md_links_find(const MdSim *sim, double radius, MdHaloLinks *found);

#endif
