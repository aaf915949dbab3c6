// Regions and dynamic groups during a run.
#ifndef MD_KERNEL_OP_SELECTION_H
#define MD_KERNEL_OP_SELECTION_H

#include "kernel/op.h"
#include "kernel/operand.h"
#include "kernel/region.h"

typedef struct {
    double *into; // a number of a node
    MdOperand value;
    double scale;
} MdRegionValue;

MD_SCALAR_OP(set_region_value, MdRegionValue, MD_WRITES(p->into), MD_READS_OPERAND(p->value)) {
    *p->into = p->scale * md_operand(&p->value, s, 0);
}

MD_INLINE bool md_atom_in_region(const MdRegionTest *region, const MdView *s, int i) {
    double x[3];
    if (!region->nodes)
        return true;
    md_get3(s, MD_X, i, x);
    return md_in_region(region, x);
}

MD_INLINE bool md_atom_selected(uint32_t group, const MdRegionTest *region, const MdView *s, int i) {
    return md_masks(s)[i] & group && md_atom_in_region(region, s, i);
}

typedef struct {
    MdRegionTest region;
    int field; // gets 1 for atoms inside, else 0
} MdMarkRegion;

MD_ATOM_OP(mark_region, MdMarkRegion, MD_READ_X, MD_READS_REGION(p->region)) {
    md_reals(s, p->field, 0)[a->i] = md_in_region(&p->region, a->x);
}

typedef struct {
    uint32_t group, parent;
    MdRegionTest region;
    MdOperand allowed[2]; // neither may be 0
} MdRegroup;

MD_MAP_OP(regroup, MdRegroup) {
    uint32_t mask = md_masks(s)[i];
    bool member = md_atom_selected(p->parent, &p->region, s, i) && md_operand(&p->allowed[0], s, i) != 0 &&
                  md_operand(&p->allowed[1], s, i) != 0;
    md_masks(s)[i] = member ? mask | p->group : mask & ~p->group;
}

#endif
