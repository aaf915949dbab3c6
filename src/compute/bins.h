// The bin/ styles of compute chunk/atom: from the script's words to the bins of kernel/chunk.h.
#ifndef MD_COMPUTE_BINS_H
#define MD_COMPUTE_BINS_H

#include "base/args.h"
#include "kernel/chunk.h"
#include "system/sim.h"

enum { MD_MAX_CHUNKS = 1 << 26 };

typedef enum { MD_DISCARD_NO, MD_DISCARD_YES, MD_DISCARD_MIXED } MdDiscard;

// A place along an axis.
typedef struct {
    enum { MD_AT_LOWER, MD_AT_CENTER, MD_AT_UPPER, MD_AT_VALUE } kind;
    double value;
} MdBinPlace;

typedef struct {
    MdBins bins;          // as given, with no layers yet along the axes of the box
    MdBinPlace origin[3]; // for each axis of the bins
    MdBinPlace bound[3][2];
    MdDiscard discard;
    enum { MD_UNITS_LATTICE, MD_UNITS_BOX, MD_UNITS_REDUCED } units;
} MdBinSettings;

// Takes a style and its arguments if it is one with bins. Otherwise it sets the defaults, and bins.axes stays 0.
MdStatus md_bins_style_arg(const MdSim *sim, MdArgs *args, MdBinSettings *settings);
// Takes bound, discard, pbc or units.
MdStatus md_bins_keyword_arg(MdArgs *args, MdBinSettings *settings);
// After the last keyword.
MdStatus md_bins_finish(const MdSim *sim, MdBinSettings *settings);
// The bins that cover this box, and how many they are.
MdStatus md_bins_lay_out(const MdBinSettings *settings, const MdBox *box, MdBins *bins, int *count);

#endif
