#include "fix/dynamic_group.h"

#include "expr/region.h"
#include "expr/value.h"
#include "kernel/op/selection.h"

static MdStatus update(MdSim *sim, uint32_t group, const MdGroupRule *rule) {
    const char *conditions[] = {rule->variable, rule->property};
    MdRegroup job = {group, rule->parent};
    MdValue value;
    MD_TRY(md_region_plan(sim, rule->region, "group dynamic", &job.region));
    for (int k = 0; k < 2; k++) {
        job.allowed[k].constant = 1;
        if (!conditions[k])
            continue;
        MD_TRY(md_value_parse(conditions[k], MD_VALUE_VARIABLE | MD_VALUE_ATTRIBUTE, "group dynamic", &value));
        MD_TRY(md_value_plan(sim, &value, MD_PER_ATOM, &job.allowed[k]));
    }
    return md_plan_map(sim, regroup, MD_OWNED, MD_STORE_MASK, &job, MD_NO_SUM);
}

MdStatus md_dynamic_groups_update(MdSim *sim, bool all) {
    for (int k = 0; k < MD_MAX_GROUPS; k++)
        if (sim->groups.dynamic >> k & 1 && (all || sim->step % sim->groups.rule[k].every == 0))
            MD_TRY(update(sim, 1U << k, &sim->groups.rule[k]));
    return MD_OK;
}
