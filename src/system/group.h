// Groups: each is one bit of the field MD_MASK.
#ifndef MD_SYSTEM_GROUP_H
#define MD_SYSTEM_GROUP_H

#include "base/args.h"

enum { MD_MAX_GROUPS = 32, MD_GROUP_ALL = 1 };

// How a dynamic group chooses its members among those of its parent.
typedef struct {
    uint32_t parent;
    char *region, *variable, *property; // each may be NULL; the last two have their prefixes
    int every;
} MdGroupRule;

typedef struct {
    char *name[MD_MAX_GROUPS]; // NULL for a free bit
    uint32_t dynamic;          // the groups whose members change during a run
    MdGroupRule rule[MD_MAX_GROUPS];
} MdGroups;

// The group's bit, or 0 if there is none of that name.
uint32_t md_group_find(const MdGroups *groups, const char *name);
// Finds the group, or makes an empty one.
MdStatus md_group_define(MdGroups *groups, const char *name, uint32_t *bit);
const char *md_group_name(const MdGroups *groups, uint32_t bit);
// Takes the name of a group that exists.
MdStatus md_group_arg(const MdGroups *groups, MdArgs *args, uint32_t *bit);
// Forgets a dynamic group's rule.
void md_group_make_static(MdGroups *groups, uint32_t bit);
void md_group_delete(MdGroups *groups, uint32_t bit);
void md_groups_free(MdGroups *groups);

#endif
