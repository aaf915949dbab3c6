// The table of variables.
#include "expr/variable.h"

#include "base/memory.h"
#include "expr/table.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

MdStatus md_variables_start(MdSim *sim) {
    return sim->variables ? MD_OK : MD_NEW(sim->variables, 1);
}

MdVariable *md_variable_find(const MdSim *sim, const char *name) {
    return sim->variables ? md_index_find(&sim->variables->index, name) : NULL;
}

MdStatus md_variable_need(const MdSim *sim, const char *name, const char *user, MdVariable **variable) {
    *variable = md_variable_find(sim, name);
    return *variable ? MD_OK : md_fail("%s: there is no variable '%s'", user, name);
}

static void delete_variable(MdSim *sim, MdVariable *variable) {
    if (!variable)
        return;
    md_index_remove(&sim->variables->index, variable);
    *variable->link = variable->next;
    if (variable->next)
        variable->next->link = variable->link;
    md_storage_release(sim, &variable->storage);
    if (variable->file)
        variable->file->close(sim, variable->file);
    md_formula_free(&variable->formula);
    for (int k = 0; k < variable->word_count; k++)
        free(variable->words[k]);
    free(variable->words);
    free(variable->elements);
    free(variable->name);
    free(variable);
}

void md_variable_delete(MdSim *sim, const char *name) {
    delete_variable(sim, md_variable_find(sim, name));
}

MdStatus md_variable_new(MdSim *sim, const char *name, MdVariableStyle style, MdVariable **variable) {
    MD_TRY(md_variables_start(sim));
    MdVariables *all = sim->variables;
    MdVariable *old = md_variable_find(sim, name), *made = md_allocate(1, sizeof *made);
    if (!made || md_text_set(&made->name, "%s", name) != MD_OK || md_index_put(&all->index, made) != MD_OK) {
        free(made ? made->name : NULL);
        free(made);
        return MD_ERROR;
    }
    made->style = style;
    md_storage_name(&made->storage, "Variable", name);
    delete_variable(sim, old);
    made->link = &all->first;
    made->next = all->first;
    if (made->next)
        made->next->link = &made->next;
    *variable = all->first = made;
    return MD_OK;
}

MdStatus md_variable_add_word(MdVariable *variable, const char *word) {
    MD_TRY(MD_RESIZE(variable->words, variable->word_count + 1));
    variable->last = variable->word_count++;
    variable->words[variable->last] = NULL;
    return md_text_set(&variable->words[variable->last], "%s", word);
}

MdStatus md_variable_preset(MdSim *sim, const char *name, char **words, int count) {
    MdVariable *variable = NULL;
    MD_TRY(md_args_id(&(MdArgs){"-var", (char **)&name, 1}, "the name", &name));
    if (count < 1)
        return md_fail("-var: the value of '%s' is missing", name);
    if (md_variable_find(sim, name))
        return MD_OK;
    MD_TRY(md_variable_new(sim, name, MD_STYLE_INDEX, &variable));
    for (int k = 0; k < count; k++)
        MD_TRY(md_variable_add_word(variable, words[k]));
    return MD_OK;
}

MdStatus md_variable_set(MdSim *sim, const char *name, double value) {
    MdVariable *variable = md_variable_find(sim, name);
    if (!variable || variable->style != MD_STYLE_INTERNAL)
        return md_fail("There is no variable '%s' of style internal", name);
    variable->number = value;
    return MD_OK;
}

MdStatus md_variable_advance(MdSim *sim, MdVariable *variable, bool *exhausted) {
    bool found = variable->position++ < variable->last;
    if (variable->file)
        MD_TRY(variable->file->read(sim, variable->file, &found));
    if (!found)
        md_variable_delete(sim, variable->name);
    *exhausted |= !found;
    return MD_OK;
}

static MdStatus check_next(const MdSim *sim, MdArgs args) {
    MdVariable *first = NULL, *variable = NULL;
    do {
        const char *name = NULL;
        MD_TRY(md_args_word(&args, "the variable", &name));
        MD_TRY(md_variable_need(sim, name, args.command, &variable));
        first = first ? first : variable;
        if (variable->style > MD_STYLE_ATOMFILE || variable->style == MD_STYLE_WORLD)
            return md_fail("next: variable '%s' is of a style that has no next value", name);
        if (variable->style != first->style && !(variable->counter && first->counter))
            return md_fail("next: variables '%s' and '%s' are not of the same style", first->name, name);
    } while (md_args_more(&args));
    return MD_OK;
}

// Puts variables of style universe and uloop just before the first value that no partition has had.
static MdStatus skip_taken(MdSim *sim, const MdArgs *args) {
    const MdPartition *partition = &sim->job->partition;
    int counter = INT_MAX;
    int64_t draws = 0;
    for (int k = args->next; k < args->count; k++)
        counter = md_min(counter, md_variable_find(sim, args->word[k])->counter);
    if (!counter || !partition->universe)
        return MD_OK;
    MD_TRY(md_universe_draw(sim->comm, partition, counter, &draws));
    for (int k = args->next; k < args->count; k++) {
        MdVariable *variable = md_variable_find(sim, args->word[k]);
        variable->position = partition->count + draws - (variable->style == MD_STYLE_UNIVERSE);
    }
    MD_SCOPED char *news = NULL;
    MD_TRY(md_text_set(&news, "Increment via next: value %" PRId64 " on partition %d\n", partition->count + draws + 1,
                       partition->index));
    return md_universe_print(sim->comm, partition, news);
}

MdStatus md_variable_next(MdSim *sim, MdArgs *args, bool *exhausted) {
    MD_TRY(check_next(sim, *args));
    MD_TRY(skip_taken(sim, args));
    *exhausted = false;
    for (; md_args_more(args); args->next++) {
        MdVariable *variable = md_variable_find(sim, md_args_peek(args));
        if (variable)
            MD_TRY(md_variable_advance(sim, variable, exhausted));
    }
    return MD_OK;
}

void md_variables_release(MdSim *sim) {
    for (MdVariable *variable = sim->variables ? sim->variables->first : NULL, *next; variable; variable = next) {
        next = variable->next;
        md_storage_release(sim, &variable->storage);
        if (variable->file)
            md_variable_delete(sim, variable->name);
    }
}

void md_variables_free(MdSim *sim) {
    while (sim->variables && sim->variables->first)
        md_variable_delete(sim, sim->variables->first->name);
    free(sim->variables);
    sim->variables = NULL;
}
