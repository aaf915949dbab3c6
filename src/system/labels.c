#include "system/labels.h"

#include "base/memory.h"
#include "system/sim.h"

#include <ctype.h>
#include <string.h>

const char *const md_type_kinds[MD_TYPE_KINDS] = {"atom", "bond", "angle"};

int md_type_count(const MdSim *sim, MdTypeKind kind) {
    return kind == MD_ATOM_TYPES ? sim->types : sim->topology.types[kind - MD_BOND_TYPES];
}

const char *md_label_of(const MdLabels *labels, MdTypeKind kind, int type) {
    return type > 0 && type < labels->room[kind] ? labels->name[kind][type] : NULL;
}

int md_label_find(const MdLabels *labels, MdTypeKind kind, const char *label) {
    for (int type = 1; type < labels->room[kind]; type++)
        if (labels->name[kind][type] && strcmp(labels->name[kind][type], label) == 0)
            return type;
    return 0;
}

static bool may_be_label(const char *word) {
    return *word && !isdigit((unsigned char)*word) && !strchr("*#", *word) && !strpbrk(word, " \t\r\n");
}

MdStatus md_label_set(MdLabels *labels, MdTypeKind kind, int type, const char *label, const char *user) {
    int other = md_label_find(labels, kind, label);
    if (!may_be_label(label))
        return md_fail("%s: '%s' cannot be a type label, which is one word that starts with no digit, * or #", user,
                       label);
    if (other && other != type)
        return md_fail("%s: '%s' is the label of %s type %d already", user, label, md_type_kinds[kind], other);
    if (type >= labels->room[kind])
        MD_TRY(MD_RESIZE(labels->name[kind], type + 1));
    while (type >= labels->room[kind])
        labels->name[kind][labels->room[kind]++] = NULL;
    return md_text_set(&labels->name[kind][type], "%s", label);
}

bool md_labels_are_complete(const MdSim *sim, MdTypeKind kind) {
    for (int type = 1; type <= md_type_count(sim, kind); type++)
        if (!md_label_of(&sim->labels, kind, type))
            return false;
    return md_type_count(sim, kind) > 0;
}

void md_labels_free(MdLabels *labels) {
    for (int kind = 0; kind < MD_TYPE_KINDS; kind++) {
        for (int type = 1; type < labels->room[kind]; type++)
            free(labels->name[kind][type]);
        free(labels->name[kind]);
    }
    *labels = (MdLabels){0};
}

bool md_label_take(const MdLabels *labels, MdArgs *args, MdTypeKind kind, int *type) {
    int found = may_be_label(md_args_peek(args)) ? md_label_find(labels, kind, md_args_peek(args)) : 0;
    if (found) {
        *type = found;
        args->next++;
    }
    return found;
}

static MdStatus refuse_unknown_label(const MdSim *sim, const MdArgs *args, MdTypeKind kind) {
    const char *word = md_args_peek(args);
    if (!sim->labels.room[kind] || !may_be_label(word) || md_parse_real(word, &(double){0}))
        return MD_OK;
    return md_fail("%s: no %s type has the label '%s'", args->command, md_type_kinds[kind], word);
}

MdStatus md_type_arg(const MdSim *sim, MdArgs *args, MdTypeKind kind, int *type) {
    static const char *const what[MD_TYPE_KINDS] = {"the type", "the bond type", "the angle type"};
    if (md_label_take(&sim->labels, args, kind, type))
        return MD_OK;
    MD_TRY(refuse_unknown_label(sim, args, kind));
    return md_args_int(args, what[kind], 1, sim->has_box ? md_type_count(sim, kind) : MD_MAX_TYPES, type);
}

bool md_types_follow(const MdSim *sim, const MdArgs *args, MdTypeKind kind) {
    const char *word = md_args_peek(args);
    return word[0] && (strchr("0123456789*", word[0]) || md_label_find(&sim->labels, kind, word));
}

MdStatus md_types_arg(const MdSim *sim, MdArgs *args, MdTypeKind kind, int *first, int *last) {
    static const char *const what[MD_TYPE_KINDS] = {"type", "bond type", "angle type"};
    if (md_label_take(&sim->labels, args, kind, first)) {
        *last = *first;
        return MD_OK;
    }
    MD_TRY(refuse_unknown_label(sim, args, kind));
    return md_args_range(args, what[kind], md_type_count(sim, kind), first, last);
}
