// Type labels: names that scripts and files may use in place of the numbers of atom, bond and angle types.
#ifndef MD_SYSTEM_LABELS_H
#define MD_SYSTEM_LABELS_H

#include "base/args.h"
#include "kernel/topology.h"

typedef struct MdSim MdSim;

typedef enum { MD_ATOM_TYPES, MD_BOND_TYPES, MD_ANGLE_TYPES, MD_TYPE_KINDS } MdTypeKind;
extern const char *const md_type_kinds[MD_TYPE_KINDS]; // "atom", "bond", "angle"

static inline MdTypeKind md_bonded_type_kind(MdBondedKind kind) {
    return kind == MD_BONDS ? MD_BOND_TYPES : MD_ANGLE_TYPES;
}

// Zero it to start.
typedef struct {
    char **name[MD_TYPE_KINDS]; // by type, from 1; NULL for a type without a label
    int room[MD_TYPE_KINDS];
} MdLabels;

int md_type_count(const MdSim *sim, MdTypeKind kind);

// NULL if the type has none.
const char *md_label_of(const MdLabels *labels, MdTypeKind kind, int type);
// The type, or 0.
int md_label_find(const MdLabels *labels, MdTypeKind kind, const char *label);
// Fails if the word cannot be a label, or is that of another type.
MdStatus md_label_set(MdLabels *labels, MdTypeKind kind, int type, const char *label, const char *user);
static inline bool md_labels_exist(const MdLabels *labels) {
    return labels->room[MD_ATOM_TYPES] || labels->room[MD_BOND_TYPES] || labels->room[MD_ANGLE_TYPES];
}
// Whether there are types of this kind, and each has a label.
bool md_labels_are_complete(const MdSim *sim, MdTypeKind kind);
void md_labels_free(MdLabels *labels);

// Takes one type, by number or label.
MdStatus md_type_arg(const MdSim *sim, MdArgs *args, MdTypeKind kind, int *type);
// Takes a label, or a range as md_args_range does.
MdStatus md_types_arg(const MdSim *sim, MdArgs *args, MdTypeKind kind, int *first, int *last);
// Whether the next word is meant for md_types_arg, and is no keyword.
bool md_types_follow(const MdSim *sim, const MdArgs *args, MdTypeKind kind);
// Takes the next word if it is a label.
bool md_label_take(const MdLabels *labels, MdArgs *args, MdTypeKind kind, int *type);

#endif
