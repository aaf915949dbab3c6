// Files of tabulated potentials, which pair_style table reads and pair_write writes.
#ifndef MD_PAIR_TABLE_FILE_H
#define MD_PAIR_TABLE_FILE_H

#include "system/sim.h"

enum { MD_MOST_TABLE_POINTS = 1 << 22 };

typedef enum { MD_EVEN_IN_R, MD_EVEN_IN_R2, MD_AS_LISTED } MdTableSpacing;

typedef struct {
    int count;
    MdTableSpacing spacing;
    double inner, outer;
    bool has_slopes;
    double force_slope[2];      // at both ends
    double *r, *energy, *force; // in one block: free r
} MdTableSection;

// The distance of point k, from 0, of an evenly spaced section.
double md_table_distance(const MdTableSection *section, int k);
// Collective. Converts between real and metal units. Free section->r also if it fails.
MdStatus md_table_read(const MdSim *sim, const char *path, const char *keyword, MdTableSection *section);
// Collective. Appends an evenly spaced section under a comment.
MdStatus md_table_append(const MdSim *sim, const char *path, const char *comment, const char *keyword,
                         const MdTableSection *section);

#endif
