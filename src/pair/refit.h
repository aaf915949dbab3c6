// Fewer pieces for a tabulated function in mixed precision, laid out as kernel/cubics.h says.
#ifndef MD_PAIR_REFIT_H
#define MD_PAIR_REFIT_H

typedef struct {
    double cubic[2][4]; // by MD_CUBIC_FORCE and MD_CUBIC_ENERGY, in the bins since the start of the piece
} MdCubics;

typedef struct {
    const MdCubics *bins;
    int count;
    double start; // the argument at the start of the first bin, in bins
} MdTabulated;

// Fills `room` pieces, which are no fewer than the bins; those past the end have the value at the end. Returns the
// fewest digits with which both cubics stay within 1e-5 of the largest magnitude that they have within 10% of the
// argument. At worst each bin stays a piece.
int md_refit(const MdTabulated *function, MdCubics *pieces, int room);

// A piece that keeps the value with which this one ends.
MdCubics md_cubics_after(const MdCubics *bin);

#endif
