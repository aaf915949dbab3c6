// The parts of create_atoms.
#ifndef MD_INPUT_CREATE_CREATE_H
#define MD_INPUT_CREATE_CREATE_H

#include "expr/value.h"
#include "kernel/region.h"

typedef struct {
    int type, seed;
    uint32_t group;            // which the new atoms join; 0 if not given
    int64_t last_id;           // before the command
    MdRegionTest region;       // on the host
    double lo[3], hi[3];       // around the part of the box that is in the region
    MdValue test;              // of the keyword `var`, else zeroed
    const char *coordinate[3]; // the variables of the keyword `set`

    // On a lattice
    int basis_type[MD_MAX_BASIS];
    double ratio; // 0 if not given
    int64_t subset;

    // At random
    int64_t count;
    int tries;
    double overlap;
} MdCreation;

// Whether the keyword `var` lets an atom be at x. Collective.
MdStatus md_creation_allows(MdSim *sim, const MdCreation *job, const double x[3], bool *allowed);
// Whether x is at least lo and below hi: box coordinates, or fractional ones if the box is tilted.
bool md_creation_between(const MdBox *box, const double lo[3], const double hi[3], const double x[3]);
bool md_creation_in_box(const MdBox *box, const double x[3]);

// Collective. They leave the new atoms on any rank.
MdStatus md_create_on_lattice(MdSim *sim, const MdCreation *job);
MdStatus md_create_at_random(MdSim *sim, const MdCreation *job);

#endif
