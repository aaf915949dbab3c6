#include "io/interval.h"

#include "io/output.h"

#include <inttypes.h>

MdStatus md_interval_arg(MdArgs *args, int64_t least, MdInterval *interval) {
    *interval = (MdInterval){0};
    if (md_value_matches(md_args_peek(args), MD_VALUE_VARIABLE))
        return md_value_arg(args, "the interval", &interval->next);
    return md_args_long(args, "the interval", least, MD_LAST_STEP, &interval->every);
}

MdStatus md_interval_next(MdSim *sim, const MdInterval *interval, int64_t *step) {
    *step = md_next_multiple(sim->step, interval->every);
    if (interval->next.kind != MD_VALUE_VARIABLE)
        return MD_OK;
    double next = 0;
    MD_TRY(md_value_get(sim, &interval->next, &next));
    if (!(floor(next) > (double)sim->step))
        return md_fail("%s: %s must give a step after %" PRId64 ", not %.15g", interval->next.user, interval->next.text,
                       sim->step, next);
    *step = next < 0x1p63 ? (int64_t)next : INT64_MAX;
    return MD_OK;
}
