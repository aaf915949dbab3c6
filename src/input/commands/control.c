// Commands that decide which command comes next.
#include "base/memory.h"
#include "expr/variable.h"
#include "input/dry/pass.h"
#include "run/simulation.h"

#include <string.h>

// Takes the commands up to the next elif or else, and runs them if `chosen`. Only a dry pass has doubts.
static MdStatus branch(MdScript *script, MdArgs *args, bool chosen, bool in_doubt) {
    int first = args->next;
    while (md_args_more(args) && strcmp(md_args_peek(args), "elif") != 0 && strcmp(md_args_peek(args), "else") != 0)
        args->next++;
    if (args->next == first)
        return md_fail("if: a branch has no command");
    MdStatus status = MD_OK;
    if (in_doubt)
        script->dry->open_branches++;
    for (int k = first; k < args->next && chosen && status == MD_OK; k++)
        status = md_script_execute(script, args->word[k]);
    if (in_doubt)
        script->dry->open_branches--;
    return status;
}

static MdStatus test(MdScript *script, const char *condition, bool *holds, bool *unknown) {
    MD_SCOPED char *text = NULL;
    if (script->dry)
        script->dry->guess = *unknown ? MD_NUMBER_GUESSED : MD_NO_GUESS;
    MD_TRY(md_script_substitute(script, condition, &text));
    *unknown = *holds = script->dry && script->dry->guess;
    return *unknown ? MD_OK : md_condition_value(text, holds);
}

MD_COMMAND(if) {
    bool done = false, in_doubt = false, guessed = script->dry && script->dry->guess;
    do {
        const char *condition = NULL;
        bool holds = false, unknown = guessed;
        MD_TRY(md_args_word(args, "the condition", &condition));
        if (args->next == 1 && !md_args_take(args, "then"))
            return md_fail("if: 'then' must follow the condition, which needs quotes if it has spaces");
        if (!done)
            MD_TRY(test(script, condition, &holds, &unknown));
        in_doubt |= unknown;
        MD_TRY(branch(script, args, holds, in_doubt));
        done |= holds && !unknown;
    } while (md_args_take(args, "elif"));
    return md_args_take(args, "else") ? branch(script, args, !done, in_doubt) : MD_OK;
}

static MdStatus switch_file(const MdSim *sim, MdReader *reader, const char *path) {
    MdReader other;
    MdStatus status = md_reader_open(sim->comm, &other, path);
    md_reader_close(status == MD_OK ? reader : &other);
    if (status == MD_OK)
        *reader = other;
    return status;
}

MD_COMMAND(jump) {
    const char *path = NULL, *label = NULL;
    MD_TRY(md_args_word(args, "the file", &path));
    if (md_args_more(args))
        MD_TRY(md_args_word(args, "the label", &label));
    MD_TRY(md_args_end(args));
    if (script->skips_jump) {
        script->skips_jump = false;
        if (script->dry && md_dry_may_skip(script->dry)) // then a later jump is the one to be skipped
            script->dry->unknown_next = 1;
        return MD_OK;
    }
    bool self = strcmp(path, "SELF") == 0, take = true;
    if (script->dry)
        MD_TRY(md_dry_jump(script, self ? script->reader->name : path, label, &take));
    if (!take)
        return MD_OK;
    MD_TRY(self ? md_reader_rewind(script->reader) : switch_file(sim, script->reader, path));
    return label ? md_text_set(&script->label, "%s", label) : MD_OK;
}

MD_COMMAND(label) {
    const char *label = NULL;
    MD_TRY(md_args_word(args, "the name", &label));
    if (script->label && strcmp(script->label, label) == 0)
        md_text_clear(&script->label);
    return MD_OK;
}

MD_COMMAND(next) {
    bool exhausted = false;
    MD_TRY(md_variable_next(sim, args, &exhausted));
    script->skips_jump |= exhausted;
    return MD_OK;
}

MD_COMMAND(include) {
    const char *given = NULL;
    MD_SCOPED char *path = NULL;
    MD_TRY(md_args_word(args, "the file", &given));
    MD_TRY(md_args_end(args));
    MD_TRY(md_script_substitute(script, given, &path));
    MdReader reader;
    MdStatus status = md_reader_open(sim->comm, &reader, path);
    if (status == MD_OK)
        status = md_script_run(script, &reader);
    md_reader_close(&reader);
    return status;
}

MD_COMMAND(partition) {
    int position = sim->job->partition.index + 1, first = 0, last = 0;
    bool inside = false;
    MD_TRY(md_args_bool(args, "the first word", &inside));
    MD_TRY(md_args_range(args, "the partition", md_partition_count(&sim->job->partition), &first, &last));
    if (!md_args_more(args))
        return md_fail("partition: the command is missing");
    if (strcmp(md_args_peek(args), "partition") == 0)
        return md_fail("partition: the command cannot be another partition command");
    MdArgs outer = *args, inner = {md_args_peek(args), args->word + args->next + 1, args->count - args->next - 1};
    args->next = args->count;
    if (inside != (first <= position && position <= last))
        return MD_OK;
    return script->dry ? md_dry_dispatch_rest(script, &outer) : md_script_dispatch(script, &inner);
}

MD_COMMAND(clear) {
    MdBackend *backend = sim->backend;
    MD_TRY(md_args_end(args));
    MD_TRY(md_simulation_close_files(sim));
    md_simulation_stop(sim);
    return md_simulation_start(sim, backend);
}

MD_COMMAND(quit) {
    if (md_args_more(args))
        MD_TRY(md_args_int(args, "the exit status", 0, 255, &script->exit_status));
    if (script->dry && md_dry_in_doubt(script->dry))
        script->dry->may_have_quit = true;
    else
        script->quits = true;
    return MD_OK;
}
