// Without src/expr/value.c, commands take numbers only.
#include "expr/value.h"
#include "expr/variable.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak)) MdStatus
#define REFUSE                                                                                                         \
    { return md_fail("Variables are not supported"); }

WEAK md_value_arg(MdArgs *args, const char *what, MdValue *value) {
    *value = (MdValue){MD_VALUE_CONSTANT};
    return md_args_real(args, what, &value->constant);
}
WEAK md_variable_set(MdSim *sim, const char *name, double value) REFUSE WEAK
    md_value_get(MdSim *sim, const MdValue *value, double *number) REFUSE WEAK
    md_value_parse(const char *word, unsigned kinds, const char *user, MdValue *value) REFUSE WEAK
    md_value_get_atoms(MdSim *sim, const MdValue *value, double **numbers) REFUSE
