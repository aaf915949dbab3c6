// group
#include "base/log.h"
#include "input/command.h"
#include "input/select.h"
#include "io/dump/dump.h"
#include "system/atom_style.h"
#include "system/choose.h"

#include <inttypes.h>
#include <string.h>

typedef enum {
    TYPE,
    ID,
    MOLECULE,
    REGION,
    VARIABLE,
    SUBTRACT,
    UNION,
    INTERSECT,
    INCLUDE,
    EMPTY,
    DYNAMIC,
    STATIC,
    CLEAR,
    DELETE
} Style;
static const char STYLES[] =
    "type id molecule region variable subtract union intersect include empty dynamic static clear delete";

typedef struct {
    int64_t first, last, step;
} Sequence;

// `labels` is NULL unless the numbers are types.
static bool take_label(const MdLabels *labels, MdArgs *args, int64_t *number) {
    int type = 0;
    bool found = labels && md_label_take(labels, args, MD_ATOM_TYPES, &type);
    *number = type;
    return found;
}

// A, A:B or A:B:STEP.
static MdStatus read_sequence(const MdLabels *labels, MdArgs *args, Sequence *sequence) {
    MD_SCOPED char *copy = NULL;
    const char *word = NULL;
    int64_t part[3] = {0, 0, 1};
    int parts = 0;
    bool valid = true;
    if (take_label(labels, args, part)) {
        *sequence = (Sequence){part[0], part[0], 1};
        return MD_OK;
    }
    MD_TRY(md_args_word(args, "a value", &word));
    MD_TRY(md_text_set(&copy, "%s", word));
    for (char *rest = copy; rest && valid; parts++)
        valid = parts < 3 && md_parse_integer(strsep(&rest, ":"), &part[parts]) && part[parts] >= 0;
    *sequence = (Sequence){part[0], part[parts > 1], part[2]};
    if (!valid || sequence->step < 1 || sequence->first > sequence->last)
        return md_fail("group: '%s' is not an integer or a sequence such as 1:9 or 1:9:2", word);
    return MD_OK;
}

// Appends the sequences that a comparison stands for; none if the next word is not an operator.
static MdStatus read_comparison(const MdLabels *labels, MdArgs *args, Sequence *sequences, int *count) {
    enum { LESS, AT_MOST, MORE, AT_LEAST, EQUAL, UNEQUAL, BETWEEN };
    int64_t bound = 0, upper = 0;
    int test = 0;
    if (!strspn(md_args_peek(args), "<>=!"))
        return MD_OK;
    MD_TRY(md_args_choice(args, "operator", "< <= > >= == != <>", &test));
    if (!take_label(labels, args, &bound))
        MD_TRY(md_args_long(args, "the bound", -1, INT64_MAX - 1, &bound));
    if (test == BETWEEN && !take_label(labels, args, &upper))
        MD_TRY(md_args_long(args, "the upper bound", -1, INT64_MAX, &upper));
    if (test == LESS || test == AT_MOST || test == UNEQUAL)
        sequences[(*count)++] = (Sequence){0, bound - (test != AT_MOST), 1};
    if (test == MORE || test == AT_LEAST || test == UNEQUAL)
        sequences[(*count)++] = (Sequence){bound + (test != AT_LEAST), INT64_MAX, 1};
    if (test == EQUAL || test == BETWEEN)
        sequences[(*count)++] = (Sequence){bound, test == EQUAL ? bound : upper, 1};
    return md_args_end(args);
}

static MdStatus choose_by_number(MdSim *sim, MdArgs *args, Style style, bool *chosen) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED Sequence *sequences = NULL;
    const MdLabels *labels = style == TYPE ? &sim->labels : NULL;
    int count = 0, molecule = 0;
    if (style == MOLECULE)
        MD_TRY(md_atom_style_field(sim, "molecule", "group", &molecule));
    MD_TRY(MD_NEW(sequences, args->count));
    MD_TRY(read_comparison(labels, args, sequences, &count));
    while (!count || md_args_more(args))
        MD_TRY(read_sequence(labels, args, &sequences[count++]));
    for (int i = 0; i < host->count; i++) {
        int64_t key = style == ID     ? md_ids(host)[i]
                      : style == TYPE ? md_types(host)[i]
                                      : (int64_t)md_reals(host, molecule, 0)[i];
        for (const Sequence *s = sequences; s < sequences + count && !chosen[i]; s++)
            chosen[i] = key >= s->first && key <= s->last && (key - s->first) % s->step == 0;
    }
    return MD_OK;
}

static MdStatus choose_by_groups(MdSim *sim, MdArgs *args, Style style, bool *chosen, uint32_t *barred) {
    uint32_t first = 0, others = 0, bit = 0;
    MD_TRY(md_group_arg(&sim->groups, args, &first));
    while (md_args_more(args) || (!others && style != UNION)) {
        MD_TRY(md_group_arg(&sim->groups, args, &bit));
        others |= bit;
    }
    if ((first | others) & sim->groups.dynamic)
        return md_fail("group: dynamic groups cannot be combined");
    uint32_t needed = style == INTERSECT ? first | others : first;
    *barred = style == SUBTRACT ? others : 0;
    for (int i = 0; i < sim->atoms.host.count; i++) {
        uint32_t mask = md_masks(&sim->atoms.host)[i];
        chosen[i] = style == UNION ? mask & (first | others) : (mask & needed) == needed;
    }
    return MD_OK;
}

// The chosen atoms are to join the group. Then those in any of the `barred` groups are to leave it.
static MdStatus choose(MdSim *sim, MdArgs *args, Style style, uint32_t bit, bool **chosen, uint32_t *barred) {
    MdRegion *region = NULL;
    if (style == INCLUDE) {
        MD_TRY(md_args_choice(args, "include", "molecule", &(int){0}));
        MD_TRY(md_select_atoms(sim, bit, NULL, chosen));
        return md_choose_molecules(sim, "group", *chosen);
    }
    if (style == VARIABLE)
        return md_select_by_variable(sim, args, chosen);
    if (style == REGION) {
        MD_TRY(md_region_arg(sim, args, &region));
        return md_select_atoms(sim, MD_GROUP_ALL, region, chosen);
    }
    MD_TRY(md_host_atoms(sim));
    MD_TRY(MD_NEW(*chosen, sim->atoms.host.count));
    if (style <= MOLECULE)
        return choose_by_number(sim, args, style, *chosen);
    return style <= INTERSECT ? choose_by_groups(sim, args, style, *chosen, barred) : MD_OK;
}

// The script gives its name without i_ or d_.
static MdStatus take_property(const MdSim *sim, MdArgs *args, char **property) {
    const char *name = NULL;
    MD_TRY(md_args_id(args, "the name of a property", &name));
    for (const char *prefix = "id"; *prefix; prefix++) {
        MD_TRY(md_text_set(property, "%c_%s", *prefix, name));
        if (md_field_find(sim, *property) >= 0)
            return MD_OK;
    }
    return md_fail("group: no fix property/atom defines i_%s or d_%s", name, name);
}

static MdStatus make_dynamic(MdSim *sim, MdArgs *args, uint32_t bit) {
    MdGroupRule *rule = &sim->groups.rule[__builtin_ctz(bit)];
    md_group_make_static(&sim->groups, bit);
    sim->groups.dynamic |= bit;
    rule->every = 1;
    MD_TRY(md_group_arg(&sim->groups, args, &rule->parent));
    if (rule->parent & sim->groups.dynamic)
        return md_fail("group: the parent of a dynamic group cannot be dynamic");
    while (md_args_more(args)) {
        MdRegion *region = NULL;
        MdValue value;
        if (md_args_take(args, "region")) {
            MD_TRY(md_region_arg(sim, args, &region));
            MD_TRY(md_text_set(&rule->region, "%s", region->id));
        } else if (md_args_take(args, "var")) {
            MD_TRY(md_variable_name_arg(args, &value));
            MD_TRY(md_text_set(&rule->variable, "%s", value.text));
        } else if (md_args_take(args, "property")) {
            MD_TRY(take_property(sim, args, &rule->property));
        } else if (md_args_take(args, "every")) {
            MD_TRY(md_args_int(args, "every", 1, INT32_MAX, &rule->every));
        } else {
            return md_args_unknown(args);
        }
    }
    md_log(sim->log, "dynamic group %s defined\n", md_group_name(&sim->groups, bit));
    return MD_OK;
}

static MdStatus delete_group(MdSim *sim, uint32_t bit) {
    const char *name = md_group_name(&sim->groups, bit);
    for (const MdSource *source = sim->sources; source; source = source->next)
        if (source->group == bit)
            return md_fail("group: %s is in use by %s %s", name, source->kind == 'f' ? "fix" : "compute", source->id);
    if (md_dump_of_group(sim, bit))
        return md_fail("group: %s is in use by dump %s", name, md_dump_of_group(sim, bit));
    for (int k = 0; k < MD_MAX_GROUPS; k++)
        if (sim->groups.rule[k].parent == bit)
            return md_fail("group: %s is the parent of dynamic group %s", name, sim->groups.name[k]);
    md_group_delete(&sim->groups, bit);
    return MD_OK;
}

static MdStatus change(MdSim *sim, MdArgs *args, int style, uint32_t bit) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED bool *chosen = NULL;
    int64_t count = 0;
    if (style == DYNAMIC)
        return make_dynamic(sim, args, bit);
    if (style == STATIC)
        md_group_make_static(&sim->groups, bit);

    uint32_t barred = style >= CLEAR ? bit : 0;
    MD_TRY(choose(sim, args, style, bit, &chosen, &barred));
    MD_TRY(md_edit_atoms(sim));
    for (int i = 0; i < host->count; i++) {
        uint32_t *mask = &md_masks(host)[i];
        if (chosen[i])
            *mask |= bit;
        if (*mask & barred)
            *mask &= ~bit;
        chosen[i] = *mask & bit;
    }
    if (style == DELETE)
        return delete_group(sim, bit);
    MD_TRY(md_choose_count(sim, chosen, &count));
    md_log(sim->log, "%" PRId64 " atoms in group %s\n", count, md_group_name(&sim->groups, bit));
    return MD_OK;
}

MD_COMMAND(group) {
    const char *name = NULL;
    int style = 0;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_args_word(args, "the ID", &name));
    MD_TRY(md_args_choice(args, "style", STYLES, &style));
    uint32_t bit = md_group_find(&sim->groups, name);
    if (style >= CLEAR && !bit)
        return md_fail("group: there is no group '%s'", name);
    if (style >= DYNAMIC && bit == MD_GROUP_ALL)
        return md_fail("group: the group all cannot be changed");
    bool is_new = !bit;
    MD_TRY(md_group_define(&sim->groups, name, &bit));
    MdStatus status = change(sim, args, style, bit);
    if (status == MD_OK || sim->dry) // the look-ahead goes on with what there is of the group
        return status;
    if (is_new)
        md_group_delete(&sim->groups, bit);
    else if (style == DYNAMIC)
        md_group_make_static(&sim->groups, bit);
    return MD_ERROR;
}
