#include "pair/parameter.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

MdStatus md_parameters_arg(const MdSim *sim, MdArgs *args, MdParameter **list, int *count) {
    const char *style = NULL, *name = NULL, *variable = NULL;
    MD_TRY(MD_RESIZE(*list, *count + 1));
    MdParameter *parameter = *list + (*count)++;
    *parameter = (MdParameter){0};
    MD_TRY(md_args_word(args, "the pair style", &style));
    const char *colon = strchr(style, ':');
    int64_t number = 0;
    if (colon && (!md_parse_integer(colon + 1, &number) || number < 1 || number > MD_MAX_TERMS))
        return md_fail("%s: '%s' does not end with the number of a sub-style", args->command, style);
    parameter->number = (int)number;
    snprintf(parameter->style, sizeof parameter->style, "%.*s", (int)strcspn(style, ":"), style);
    MD_TRY(md_args_word(args, "the parameter", &name));
    snprintf(parameter->name, sizeof parameter->name, "%s", name);
    for (int k = 0; k < 2; k++)
        MD_TRY(md_types_arg(sim, args, MD_ATOM_TYPES, &parameter->first[k], &parameter->last[k]));
    MD_TRY(md_args_word(args, "the variable", &variable));
    return md_value_parse(variable, MD_VALUE_VARIABLE, args->command, &parameter->value);
}

void md_parameters_free(MdParameter *list, int count) {
    for (int k = 0; k < count; k++)
        free(list[k].original);
    free(list);
}

MdStatus md_parameter_find(const MdSim *sim, MdParameter *parameter) {
    const char *user = parameter->value.user;
    MD_TRY(md_value_check(sim, &parameter->value, MD_SCALAR, NULL));
    MD_TRY(md_pair_find_term(sim, user, parameter->style, parameter->number, &parameter->term));
    const MdPairStyle *style = parameter->term->style;
    int k = 0;
    while (k < md_pair_params(style) && !(style->param[k].adapt && !strcasecmp(style->param[k].adapt, parameter->name)))
        k++;
    if (k == md_pair_params(style))
        return md_fail("%s: pair style %s has no parameter '%s' that can change", user, style->name, parameter->name);
    parameter->param = k;
    MD_TRY(MD_RESIZE(parameter->original, sim->types * sim->types));
    for (int i = parameter->first[0] - 1; i < parameter->last[0]; i++)
        for (int j = md_max(i, parameter->first[1] - 1); j < parameter->last[1]; j++) {
            MdPairEntry entry;
            MD_TRY(md_pair_resolve(sim, parameter->term, i, j, &entry));
            if (!entry.set)
                return md_fail("%s: %s does not act between types %d and %d", user, parameter->style, i + 1, j + 1);
            parameter->original[md_pair_index(sim, i, j)] = entry.param[k];
        }
    return MD_OK;
}

void md_parameter_set(const MdSim *sim, const MdParameter *parameter, double factor, double offset) {
    for (int i = parameter->first[0] - 1; i < parameter->last[0]; i++)
        for (int j = md_max(i, parameter->first[1] - 1); j < parameter->last[1]; j++) {
            int e = md_pair_index(sim, i, j);
            parameter->term->entries[e].param[parameter->param] = factor * parameter->original[e] + offset;
        }
}

MdStatus md_parameters_plan(MdSim *sim, const MdParameter *list, int count) {
    for (int k = 0; k < count; k++)
        if (!k || list[k].term != list[k - 1].term)
            MD_TRY(md_pair_plan_change(sim, list[k].term));
    return MD_OK;
}
