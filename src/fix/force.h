// What the fixes that change forces share.
#ifndef MD_FIX_FORCE_H
#define MD_FIX_FORCE_H

#include "expr/value.h"
#include "fix/fix.h"

// For a style that acts after every evaluation of the forces, in dynamics and in minimisation.
#define MD_FORCE_HOOKS(apply) .hook = {[MD_SETUP] = (apply), [MD_POST_FORCE] = (apply), [MD_MIN_POST_FORCE] = (apply)}

// Makes `count` device values, of which the first is the fix's scalar and the next `length` its vector. All are
// extensive.
MdStatus md_force_outputs(MdSim *sim, MdFix *fix, int length, int count);
// As MD_REPORT, but no longer optional once the outputs have been read earlier in a step than the fix acts.
MdReduction md_force_report(const MdSim *sim, MdFix *fix, double *values, int count);
// Clears and gives the field for each atom's share of the virial, or gives 0 if nothing needs the shares.
MdStatus md_force_atom_virial(MdSim *sim, const MdFix *fix, int *field);
// Plans `count` values of one shape.
MdStatus md_force_operands(MdSim *sim, const MdValue *values, int count, MdShape shape, MdOperand *operands);

#endif
