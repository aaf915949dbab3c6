// Adding atoms after the last one of a rank, and marking atoms for the next sort to drop (fix/turnover.h).
#ifndef MD_KERNEL_OP_TURNOVER_H
#define MD_KERNEL_OP_TURNOVER_H

#include "kernel/op/selection.h"
#include "kernel/site.h"
#include "kernel/topology.h"

typedef struct {
    MdSite site;
    int charges;
} MdAddAtom;

MD_MAP_OP(add_atom, MdAddAtom) {
    md_site_place(&p->site, p->charges, s, s->count + i);
}

typedef struct {
    int charges, radii; // fields, or 0
    double radius, v[3];
    double spread; // kT / mvv2e, for a random velocity
    uint32_t seed, draw;
    int64_t step;
} MdCompleteAtoms;

// Gives the added atoms all that their sites do not have.
MD_MAP_OP(complete_atoms, MdCompleteAtoms) {
    int added = s->count + i;
    for (int f = MD_IMAGE; f < s->fields; f++) {
        MdField field = *md_field(s, f);
        for (int c = 0; field.flags & MD_FIELD_KEPT && f != p->charges && f != s->mass_field && c < field.columns; c++)
            if (field.bytes == sizeof(double))
                md_reals(s, f, c)[added] = f == p->radii ? p->radius : 0;
            else
                md_ints(s, f, c)[added] = 0;
    }
    double width = md_types(s)[added] ? sqrt(p->spread / md_mass(s, added, md_types(s)[added])) : 0;
    for (int d = 0; d < 3; d++) {
        double u[4];
        md_philox_uniform(p->seed, p->step, md_ids(s)[added], p->draw + (uint32_t)d, u);
        md_reals(s, MD_V, d)[added] = p->v[d] + width * md_normal_from(u[0], u[1]);
    }
}

typedef struct {
    double x[3];
    int up;          // the vertical axis
    double lateral2; // only atoms within this squared distance across it count for the height
} MdSurvey;

enum { MD_SURVEY_ID, MD_SURVEY_HEIGHT, MD_SURVEY_MINUS_R2, MD_SURVEY_VALUES };

// With a maximum: the largest ID, the highest atom, and the nearest one.
MD_MAP_OP(survey, MdSurvey) {
    double x[3], d[3], across[3];
    md_get3(s, MD_X, i, x);
    for (int c = 0; c < 3; c++) {
        d[c] = p->x[c] - x[c];
        across[c] = c < p->up ? d[c] : 0;
    }
    md_box_nearest_image(s->box, d);
    md_box_nearest_image(s->box, across);
    sum[MD_SURVEY_ID] = fmax(sum[MD_SURVEY_ID], (double)md_ids(s)[i]);
    if (md_dot(across, across) <= p->lateral2)
        sum[MD_SURVEY_HEIGHT] = fmax(sum[MD_SURVEY_HEIGHT], md_component(x, p->up));
    sum[MD_SURVEY_MINUS_R2] = fmax(sum[MD_SURVEY_MINUS_R2], -md_dot(d, d));
}

// The fields of an atom's bonds and angles, each -1 if there is none.
typedef struct {
    int field[MD_BONDED_KINDS];
} MdBondedFields;

MD_INLINE int md_bonded_slots_used(const MdBondedFields *bonded, int kind, const MdView *s, int i) {
    int field = bonded->field[kind], used = 0;
    for (int c = 0; field >= 0 && c < md_field(s, field)->columns; c += md_bonded_atoms(kind))
        used += md_ints(s, field, c)[i] != 0;
    return used;
}

// Each candidate draws a lot between 0 and 1, and those with the highest go.
typedef struct {
    uint32_t group, seed;
    int64_t step;
    MdRegionTest region;
    double least;    // lot
    int molecules;   // their field, or 0 if atoms go alone
    double molecule; // whose atoms go too, unless it is 0
    MdBondedFields bonded;
    const char *has_bonds;
    int *dropped; // counts on this rank. If it is NULL, the atoms stay
} MdEvaporate;

// -1 for an atom that is no candidate.
MD_INLINE double md_evaporation_lot(const MdEvaporate *p, const MdView *s, int i) {
    double u[4];
    if (!md_types(s)[i] || !md_atom_selected(p->group, &p->region, s, i))
        return -1;
    md_philox_uniform(p->seed, p->step, md_ids(s)[i], 0, u);
    return u[0] + (u[1] - 0.5) * 0x1p-32;
}

// With a maximum: the highest lot, and the molecule of those from the least on.
MD_MAP_OP(highest_lot, MdEvaporate) {
    double lot = md_evaporation_lot(p, s, i);
    sum[0] = fmax(sum[0], lot);
    sum[1] = fmax(sum[1], lot >= p->least ? md_reals(s, p->molecules, 0)[i] : 0);
}

// Sums the atoms, and their shares of bonds and of angles.
MD_MAP_OP(evaporate, MdEvaporate) {
    bool follows = p->molecule != 0 && md_reals(s, p->molecules, 0)[i] == p->molecule;
    if (!follows && md_evaporation_lot(p, s, i) < p->least)
        return;
    sum[0] += 1;
    if (!p->dropped)
        return;
    int bonds = md_bonded_slots_used(&p->bonded, MD_BONDS, s, i);
    int angles = md_bonded_slots_used(&p->bonded, MD_ANGLES, s, i);
    if (bonds + angles && !follows) {
        md_fault(s, p->has_bonds, md_ids(s)[i]);
        return;
    }
    sum[1 + MD_BONDS] += bonds;
    sum[1 + MD_ANGLES] += angles;
    md_types(s)[i] = 0;
    md_atomic_add_int(p->dropped, 1);
}

#endif
