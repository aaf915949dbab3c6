// Thermo keywords: step, temp, press and the rest. For their values, parse them as MD_VALUE_KEYWORD (expr/value.h);
// md_values_get then serves a whole thermo line with one stall. Extensive ones come already normalised.
#ifndef MD_EXPR_KEYWORD_H
#define MD_EXPR_KEYWORD_H

#include "expr/builder.h"

typedef struct MdKeyword {
    const char *name, *title;
    MdStatus (*push)(MdBuilder *builder, int which);
    int which;
    bool integer, extensive;
    bool stalls; // it waits for the device, so it is best evaluated after the others have been planned
} MdKeyword;

// NULL if there is none.
const MdKeyword *md_keyword_find(const char *name);
MdStatus md_push_keyword(MdBuilder *builder, const MdKeyword *keyword);
// Into the keyword's own storage.
MdStatus md_keyword_plan(MdSim *sim, const MdKeyword *keyword, MdOperand *operand);

// thermo_modify temp and press: which computes the keywords read. NULL restores thermo_temp or thermo_press.
// The caller checks the compute's style, and points the pressure at the new temperature.
MdStatus md_keywords_use_temperature(MdSim *sim, const char *id);
MdStatus md_keywords_use_pressure(MdSim *sim, const char *id);
const char *md_keywords_pressure(const MdSim *sim);
// What extensive values are divided by, following sim->keywords.norm: the number of atoms, or 1.
double md_keywords_norm(const MdSim *sim);
void md_keywords_free(MdSim *sim);

#endif
