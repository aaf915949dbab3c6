// Thermo keywords: step, temp, press and the rest.
#ifndef MD_EXPR_KEYWORD_H
#define MD_EXPR_KEYWORD_H

#include "system/sim.h"

typedef struct MdKeyword {
    const char *name, *title;
    MdStatus (*value)(MdSim *sim, const struct MdKeyword *keyword, double *value);
    const char *compute; // the ID of the one it reads, or NULL
    int element;         // of that compute's vector, from 1; 0 for its scalar
    bool integer, extensive;
} MdKeyword;

// NULL if there is none.
const MdKeyword *md_keyword_find(const char *name);
// Plans what the keyword needs. Doing so for all keywords first lets one transfer serve their values.
MdStatus md_keyword_prepare(MdSim *sim, const MdKeyword *keyword);

#endif
