// The radial distribution function. Atoms count into one of several copies of the histogram, chosen by their index, so
// that neighbouring threads never add to the same address. The counts are whole numbers: their order changes no bit.
#ifndef MD_KERNEL_OP_RDF_H
#define MD_KERNEL_OP_RDF_H

#include "kernel/nearby.h"
#include "kernel/op.h"

typedef struct {
    int first[2], last[2]; // the types of the central atom and of its neighbour
} MdRdfPair;

// The slots are the bins of each pair in turn, then the number of atoms of each type.
typedef struct {
    MdNearby nearby;
    const MdRdfPair *pair;
    int pairs, bins, copies;
    double *counts; // copy c of a slot is at slot * copies + c
    double *totals; // of each slot
    double *array;  // rows of r, then g and the coordination of each pair
} MdRdf;

MD_INLINE bool md_rdf_takes(const MdRdfPair *pair, int centre, int neighbour) {
    return centre >= pair->first[0] && centre <= pair->last[0] && neighbour >= pair->first[1] &&
           neighbour <= pair->last[1];
}

// Two owned atoms are counted once, for both.
MD_INLINE void md_rdf_add(const MdRdf *p, const MdView *s, const MdWalk *w, int type, double per_length,
                          double *counts) {
    int bin = (int)(sqrt(w->r2) * per_length), other = md_types(s)[w->j];
    bool both = w->j != w->i && w->j < s->count;
    for (int k = 0; k < p->pairs && bin < p->bins; k++) {
        int count = md_rdf_takes(&p->pair[k], type, other) + (both && md_rdf_takes(&p->pair[k], other, type));
        if (count)
            md_atomic_add(counts + (int64_t)(k * p->bins + bin) * p->copies, count);
    }
}

// It walks span by span, which keeps the lanes of a GPU together and passes over the earlier atoms at once.
MD_MAP_OP(rdf_count, MdRdf) {
    if (!(md_masks(s)[i] & p->nearby.group))
        return;
    int type = md_types(s)[i];
    double *counts = p->counts + i % p->copies, per_length = 1 / (p->nearby.cutoff / p->bins);
    md_atomic_add(counts + (int64_t)(p->pairs * p->bins + type - 1) * p->copies, 1);
    for (MdWalk w = md_walk_begin(s, i); md_walk_next_span(s, &w);)
        for (w.j = md_max(w.j, i); w.j < w.span.first + w.span.count; w.j++)
            if (md_walk_measure(s, &w) && md_nearby_sees(&p->nearby, s, &w) && md_masks(s)[w.j] & p->nearby.group)
                md_rdf_add(p, s, &w, type, per_length, counts);
}

// For each slot. Leaves the copies empty for the next time.
MD_MAP_OP(rdf_gather, MdRdf) {
    double total = 0, *counts = p->counts + (int64_t)i * p->copies;
    for (int c = 0; c < p->copies; c++)
        total += counts[c];
    for (int c = 0; c < p->copies; c++)
        counts[c] = 0;
    p->totals[i] = total;
}

MD_INLINE double md_rdf_atoms(const MdRdf *p, int first, int last) {
    double atoms = 0;
    for (int type = first; type <= last; type++)
        atoms += p->totals[p->pairs * p->bins + type - 1];
    return atoms;
}

// For each pair: g = count / (centres * partners * shell / V), where no atom is its own partner.
MD_MAP_OP(rdf_normalise, MdRdf) {
    const MdRdfPair pair = p->pair[i];
    double centres = md_rdf_atoms(p, pair.first[0], pair.last[0]);
    double shared = md_rdf_atoms(p, md_max(pair.first[0], pair.first[1]), md_min(pair.last[0], pair.last[1]));
    double partners = centres > 0 ? md_rdf_atoms(p, pair.first[1], pair.last[1]) - shared / centres : 0;
    double width = p->nearby.cutoff / p->bins, within = 0;
    double unit = (s->box->dimension == 3 ? 4 * M_PI / 3 * width : M_PI) * width * width / md_box_volume(s->box);
    for (int bin = 0; bin < p->bins; bin++) {
        double shell = unit * (s->box->dimension == 3 ? 3.0 * bin * (bin + 1) + 1 : 2.0 * bin + 1);
        double per_centre = partners > 0 ? p->totals[i * p->bins + bin] / centres : 0;
        double *row = p->array + (int64_t)bin * (1 + 2 * p->pairs);
        if (i == 0)
            row[0] = (bin + 0.5) * width;
        row[1 + 2 * i] = partners > 0 ? per_centre / (shell * partners) : 0;
        row[2 + 2 * i] = within += per_centre;
    }
}

#endif
