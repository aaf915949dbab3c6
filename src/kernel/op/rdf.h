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
    int pairs, bins, slots, copies;
    int shares;     // into which the rows of cells around an atom are divided, to keep a GPU busy
    double *counts; // copy c of a slot is at c * slots + slot
    double *totals; // of each slot
    double *array;  // rows of r, then g and the coordination of each pair
} MdRdf;

MD_INLINE bool md_rdf_takes(const MdRdfPair *pair, int centre, int neighbour) {
    return centre >= pair->first[0] && centre <= pair->last[0] && neighbour >= pair->first[1] &&
           neighbour <= pair->last[1];
}

// Two owned atoms are counted once, for both.
MD_INLINE void md_rdf_add(const MdRdf *p, const MdView *s, const MdWalk *w, int type, int other, double per_length,
                          double *counts) {
    int bin = (int)(sqrt(w->r2) * per_length);
    bool both = w->j != w->i && w->j < s->count;
    for (int k = 0; k < p->pairs && bin < p->bins; k++) {
        int count = md_rdf_takes(&p->pair[k], type, other) + (both && md_rdf_takes(&p->pair[k], other, type));
        if (count)
            md_atomic_add(counts + k * p->bins + bin, count);
    }
}

// For each share of each atom.
MD_MAP_OP(rdf_count, MdRdf) {
    int atom = i % s->count, share = i / s->count, spans = 0;
    if (!(md_masks(s)[atom] & p->nearby.group))
        return;
    int type = md_types(s)[atom];
    double *counts = p->counts + (int64_t)(i % p->copies) * p->slots, per_length = 1 / (p->nearby.cutoff / p->bins);
    if (share == 0)
        md_atomic_add(counts + p->pairs * p->bins + type - 1, 1);
    MD_FOR_SOME_NEARBY(w, &p->nearby, s, atom, atom, spans++ % p->shares == share) {
        int other = md_types(s)[w.j];
        if (md_masks(s)[w.j] & p->nearby.group)
            md_rdf_add(p, s, &w, type, other, per_length, counts);
    }
}

// For each slot. Leaves the copies empty for the next time.
MD_MAP_OP(rdf_gather, MdRdf) {
    double total = 0, *counts = p->counts + i;
    for (int64_t first = 0; first < p->copies; first += 32) // loads that a GPU makes at once
        for (int c = 0; c < 32; c++)
            total += first + c < p->copies ? counts[(first + c) * p->slots] : 0;
    for (int64_t c = 0; c < p->copies; c++)
        counts[c * p->slots] = 0;
    p->totals[i] = total;
}

MD_INLINE double md_rdf_atoms(const MdRdf *p, int first, int last) {
    double atoms = 0;
    for (int type = first; type <= last; type++)
        atoms += p->totals[p->pairs * p->bins + type - 1];
    return atoms;
}

enum { MD_RDF_PARTS = 32 }; // into which the bins of a pair are divided

// For each part of each pair: g = count / (centres * partners * shell / V), where no atom is its own partner.
MD_MAP_OP(rdf_normalise, MdRdf) {
    int k = i / MD_RDF_PARTS, share = p->bins / MD_RDF_PARTS + 1;
    int first = md_min(i % MD_RDF_PARTS * share, p->bins), end = md_min(first + share, p->bins);
    const MdRdfPair pair = p->pair[k];
    const double *totals = p->totals + (int64_t)k * p->bins;
    double centres = md_rdf_atoms(p, pair.first[0], pair.last[0]);
    double shared = md_rdf_atoms(p, md_max(pair.first[0], pair.first[1]), md_min(pair.last[0], pair.last[1]));
    double partners = centres > 0 ? md_rdf_atoms(p, pair.first[1], pair.last[1]) - shared / centres : 0;
    double width = p->nearby.cutoff / p->bins, within = 0;
    double unit = (s->box->dimension == 3 ? 4 * M_PI / 3 * width : M_PI) * width * width / md_box_volume(s->box);
    for (int bin = 0; bin < first; bin++)
        within += totals[bin];
    for (int bin = first; bin < end; bin++) {
        double shell = unit * (s->box->dimension == 3 ? 3.0 * bin * (bin + 1) + 1 : 2.0 * bin + 1);
        double *row = p->array + (int64_t)bin * (1 + 2 * p->pairs);
        within += totals[bin];
        if (k == 0)
            row[0] = (bin + 0.5) * width;
        row[1 + 2 * k] = partners > 0 ? totals[bin] / (centres * shell * partners) : 0;
        row[2 + 2 * k] = partners > 0 ? within / centres : 0;
    }
}

#endif
