#include "system/group.h"

#include "base/memory.h"

#include <string.h>

uint32_t md_group_find(const MdGroups *groups, const char *name) {
    for (int k = 0; k < MD_MAX_GROUPS; k++)
        if (groups->name[k] && strcmp(groups->name[k], name) == 0)
            return 1U << k;
    return 0;
}

MdStatus md_group_define(MdGroups *groups, const char *name, uint32_t *bit) {
    *bit = md_group_find(groups, name);
    for (int k = 0; k < MD_MAX_GROUPS && !*bit; k++)
        if (!groups->name[k]) {
            MD_TRY(md_text_set(&groups->name[k], "%s", name));
            *bit = 1U << k;
        }
    return *bit ? MD_OK : md_fail("Group %s would be one more than the limit of %d groups", name, MD_MAX_GROUPS);
}

const char *md_group_name(const MdGroups *groups, uint32_t bit) {
    return groups->name[__builtin_ctz(bit)];
}

MdStatus md_group_arg(const MdGroups *groups, MdArgs *args, uint32_t *bit) {
    const char *name = NULL;
    MD_TRY(md_args_word(args, "the group", &name));
    *bit = md_group_find(groups, name);
    return *bit ? MD_OK : md_fail("%s: there is no group '%s'", args->command, name);
}

void md_group_make_static(MdGroups *groups, uint32_t bit) {
    MdGroupRule *rule = &groups->rule[__builtin_ctz(bit)];
    free(rule->region);
    free(rule->variable);
    free(rule->property);
    *rule = (MdGroupRule){0};
    groups->dynamic &= ~bit;
}

void md_group_delete(MdGroups *groups, uint32_t bit) {
    md_group_make_static(groups, bit);
    md_text_clear(&groups->name[__builtin_ctz(bit)]);
}

void md_groups_free(MdGroups *groups) {
    for (int k = 0; k < MD_MAX_GROUPS; k++)
        md_group_delete(groups, 1U << k);
}
