// The `variable` command.
#include "expr/variable.h"

#include "base/clock.h"
#include "base/format.h"
#include "base/memory.h"
#include "expr/table.h"
#include "input/script.h"
#include "io/atom_file.h"
#include "io/lines.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static MdStatus take_word(MdVariable *variable, MdArgs *args, const char *what) {
    const char *word = NULL;
    MD_TRY(md_args_word(args, what, &word));
    return md_variable_add_word(variable, word);
}

static MdStatus take_values(MdVariable *variable, MdArgs *args) {
    do
        MD_TRY(take_word(variable, args, "a value"));
    while (md_args_more(args));
    return MD_OK;
}

// Gives a variable of style world, universe or uloop the value of this partition.
static MdStatus deal(MdSim *sim, MdVariable *variable) {
    int count = md_partition_count(&sim->job->partition);
    int64_t values = variable->last - variable->position + 1;
    if (values < count || (variable->style == MD_STYLE_WORLD && values > count))
        return md_fail("variable: '%s' needs %s value for each partition, but it has %" PRId64 " for %d",
                       variable->name, variable->style == MD_STYLE_WORLD ? "one" : "at least one", values, count);
    variable->position += sim->job->partition.index;
    if (variable->style != MD_STYLE_WORLD)
        variable->counter = ++sim->variables->counters;
    return MD_OK;
}

static MdStatus take_loop(MdVariable *variable, MdArgs *args) {
    bool pad = args->count > args->next + 1 && strcmp(args->word[args->count - 1], "pad") == 0;
    variable->position = 1;
    if (args->count - args->next - pad > 1 && variable->style == MD_STYLE_LOOP)
        MD_TRY(md_args_long(args, "the first value", 0, INT32_MAX, &variable->position));
    MD_TRY(md_args_long(args, "the last value", variable->position, INT32_MAX, &variable->last));
    variable->pad = md_args_take(args, "pad") ? snprintf(NULL, 0, "%" PRId64, variable->last) : 0;
    return MD_OK;
}

static MdStatus read_values(const MdSim *sim, MdVariable *variable, MdLines *lines, const char *path) {
    MD_SCOPED char *line = NULL;
    MD_TRY(md_lines_open(sim->comm, lines, path));
    MD_TRY(MD_NEW(line, MD_LONGEST_FILE_LINE + 2));
    for (;;) {
        MD_TRY(md_lines_next_words(lines));
        if (lines->ended)
            return variable->word_count ? MD_OK : md_fail("variable: the file %s has no values", path);
        char *end = line;
        for (int k = 0; k < lines->words.count; k++)
            end += sprintf(end, k ? " %s" : "%s", lines->words.word[k]);
        MD_TRY(md_variable_add_word(variable, line));
    }
}

static MdStatus take_file(const MdSim *sim, MdVariable *variable, MdArgs *args) {
    const char *path = NULL;
    MdLines lines = {0};
    MD_TRY(md_args_word(args, "the file", &path));
    MdStatus status = read_values(sim, variable, &lines, path);
    md_lines_close(&lines);
    return status;
}

// A vector written as [1,2,3].
static MdStatus parse_list(MdVariable *variable) {
    const char *at = variable->words[0] + 1;
    MD_TRY(MD_NEW(variable->elements, strlen(at)));
    for (char separator = ','; separator == ','; at++) {
        char *end = NULL;
        double element = variable->elements[variable->element_count++] = strtod(at, &end);
        bool found = end != at && isfinite(element);
        at = end + strspn(end, " \t\n");
        separator = *at;
        if (!found || (separator != ',' && strcmp(at, "]") != 0))
            return md_fail("variable: the vector '%s' must be a list of numbers such as [1,2,3]", variable->name);
    }
    return MD_OK;
}

static MdStatus take_formula(MdVariable *variable, MdArgs *args) {
    MD_TRY(take_word(variable, args, "the formula"));
    MD_TRY(md_args_join(args, args->next - 1, &variable->words[0]));
    args->next = args->count;
    return variable->style == MD_STYLE_VECTOR && variable->words[0][0] == '[' ? parse_list(variable) : MD_OK;
}

static MdStatus take_format(MdVariable *variable, MdArgs *args) {
    MD_TRY(take_word(variable, args, "the other variable"));
    MD_TRY(take_word(variable, args, "the format"));
    return md_format_set(&variable->words[1], args->word[args->next - 1], false, args->command);
}

static MdStatus take_definition(MdSim *sim, MdVariable *variable, MdArgs *args) {
    switch (variable->style) {
    case MD_STYLE_LOOP:
        return take_loop(variable, args);
    case MD_STYLE_WORLD:
    case MD_STYLE_UNIVERSE:
    case MD_STYLE_ULOOP:
        MD_TRY(variable->style == MD_STYLE_ULOOP ? take_loop(variable, args) : take_values(variable, args));
        return deal(sim, variable);
    case MD_STYLE_FILE:
        return take_file(sim, variable, args);
    case MD_STYLE_ATOMFILE:
        MD_TRY(take_word(variable, args, "the file"));
        return md_atom_file_open(sim, variable->words[0], &variable->file);
    case MD_STYLE_STRING:
    case MD_STYLE_GETENV:
        return take_word(variable, args, "the text");
    case MD_STYLE_FORMAT:
        return take_format(variable, args);
    case MD_STYLE_TIMER:
        variable->number = md_clock();
        return md_comm_broadcast(sim->comm, &variable->number, sizeof variable->number, 0);
    case MD_STYLE_INTERNAL:
        return md_args_real(args, "the value", &variable->number);
    case MD_STYLE_EQUAL:
    case MD_STYLE_VECTOR:
    case MD_STYLE_ATOM:
        return take_formula(variable, args);
    default:
        return take_values(variable, args);
    }
}

MD_COMMAND(variable) {
    const char *name = NULL;
    int style = 0;
    MD_TRY(md_args_id(args, "the name", &name));
    if (md_args_take(args, "delete")) {
        md_variable_delete(sim, name);
        return MD_OK;
    }
    MD_TRY(md_args_choice(args, "style", MD_VARIABLE_STYLES, &style));
    MdVariable *variable = md_variable_find(sim, name);
    if (variable && style <= MD_STYLE_ATOMFILE) {
        args->next = args->count;
        return MD_OK;
    }
    if (variable && (int)variable->style != style)
        return md_fail("variable: '%s' already has another style; delete it first", name);
    MD_SCOPED char *text = NULL; // of a string, which may name its old value
    if (style == MD_STYLE_STRING && md_args_more(args))
        MD_TRY(md_script_substitute(script, args->word[args->next++], &text));
    MD_TRY(md_variable_new(sim, name, (MdVariableStyle)style, &variable));
    if ((text ? md_variable_add_word(variable, text) : take_definition(sim, variable, args)) == MD_OK)
        return MD_OK;
    md_variable_delete(sim, name);
    return MD_ERROR;
}
