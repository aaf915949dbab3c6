// The way of a dry pass through the script.
#include "base/memory.h"
#include "input/dry/pass.h"

#include <string.h>

enum { DEEPEST_VISIT = 4 };

static bool awaits_a_label(const MdDryPass *pass) {
    for (int k = 0; k < pass->label_count; k++)
        if (pass->labels[k].awaited)
            return true;
    return false;
}

bool md_dry_may_skip(const MdDryPass *pass) {
    return pass->lost || pass->open_branches || awaits_a_label(pass);
}

bool md_dry_in_doubt(const MdDryPass *pass) {
    return md_dry_may_skip(pass) || pass->loop.reader || pass->open_repeats;
}

static MdStatus find_label(MdScript *script, const char *word, MdDryLabel **label) {
    MdDryPass *pass = script->dry;
    MD_SCOPED char *name = NULL;
    MD_TRY(md_text_set(&name, "%s %s", script->reader->name, word));
    for (int k = 0; k < pass->label_count; k++)
        if (strcmp((*label = &pass->labels[k])->name, name) == 0)
            return MD_OK;
    MD_TRY(MD_RESIZE(pass->labels, pass->label_count + 1));
    *(*label = &pass->labels[pass->label_count++]) = (MdDryLabel){name};
    name = NULL;
    return MD_OK;
}

MdStatus md_dry_pass_label(MdScript *script, const char *word) {
    MdDryLabel *label = NULL;
    MD_TRY(find_label(script, word, &label));
    if (label->line && label->line < script->reader->lines_read) // jumps go to the first of that name
        return MD_OK;
    label->line = script->reader->lines_read;
    if (!script->label)
        label->time = script->dry->time;
    label->awaited = false;
    return MD_OK;
}

// Another file that the script may jump to is looked at as if it were included.
static MdStatus visit(MdScript *script, const char *file, const char *word) {
    MdReader reader = {0};
    script->dry->lost = true;
    if (script->depth > DEEPEST_VISIT || script->dry->time >= MD_DRY_COMMANDS)
        return MD_OK;
    MdStatus status = md_reader_open(script->sim->comm, &reader, file);
    if (status == MD_OK && word)
        status = md_text_set(&script->label, "%s", word);
    if (status == MD_OK)
        status = md_script_run(script, &reader);
    md_reader_close(&reader);
    return status;
}

// For a jump back that happens an unknown number of times: whether another round can show more.
static bool goes_round(MdScript *script, const MdDryLabel *label) {
    MdDryPass *pass = script->dry;
    MdDryLoop *loop = &pass->loop;
    long line = script->reader->lines_read;
    md_foresight_forget_since(&pass->foresight, label->time);
    pass->off_track |= !label->time; // those lines have not run yet
    if (!loop->reader)
        *loop = (MdDryLoop){script->reader, line + 1, line};
    if (loop->reader != script->reader) // the rounds of the file that includes this one cover it
        return false;
    if (label->line >= loop->first && (line < loop->last || pass->foresight.unknowns == loop->unknowns))
        return false;
    loop->first = label->line < loop->first ? label->line : loop->first;
    loop->unknowns = pass->foresight.unknowns;
    pass->lost |= pass->time >= 2 * MD_DRY_COMMANDS;
    return pass->time < 2 * MD_DRY_COMMANDS;
}

MdStatus md_dry_jump(MdScript *script, const char *file, const char *word, bool *take) {
    MdDryPass *pass = script->dry;
    bool conditional = pass->open_branches || pass->open_repeats || pass->unknown_next;
    bool doubt = conditional || md_dry_in_doubt(pass);
    if (pass->unknown_next > pass->open_branches)
        pass->unknown_next = 0;
    if (strcmp(file, script->reader->name) != 0) {
        *take = !doubt && pass->time < MD_DRY_COMMANDS;
        return *take ? MD_OK : visit(script, file, word);
    }
    MdDryLabel start = {.line = 1, .time = 1}, *label = &start;
    if (word)
        MD_TRY(find_label(script, word, &label));
    bool back = label->line && label->line <= script->reader->lines_read;
    *take = !doubt && (!back || pass->time < MD_DRY_COMMANDS);
    if (*take)
        return MD_OK;
    label->awaited = !back;
    *take = back && goes_round(script, label);
    pass->lost |= !*take && !conditional && !awaits_a_label(pass); // no way leads to the next line
    return MD_OK;
}

MdStatus md_dry_repeat(MdScript *script, const MdArgs *args, int first) {
    MdDryPass *pass = script->dry;
    long began = pass->time + 1;
    int depth = pass->open_repeats, unknowns = -1;
    MdStatus status = MD_OK;
    for (int round = 0; first < args->count && (round < 2 || pass->foresight.unknowns > unknowns); round++) {
        unknowns = pass->foresight.unknowns;
        for (int k = first; k < args->count && status == MD_OK; k++)
            status = md_script_execute(script, args->word[k]);
        md_foresight_forget_since(&pass->foresight, began);
        pass->open_repeats = depth + 1;
    }
    pass->open_repeats = depth;
    return status;
}

void md_dry_advance(MdScript *script) {
    MdDryLoop *loop = &script->dry->loop;
    if (loop->reader == script->reader && script->reader->lines_read >= loop->last)
        *loop = (MdDryLoop){0};
}

MdStatus md_dry_end_file(MdScript *script, MdStatus status) {
    MdDryPass *pass = script->dry;
    pass->command = NULL;
    if (status != MD_OK)
        status = md_dry_record(script);
    if (pass->loop.reader == script->reader)
        pass->loop = (MdDryLoop){0};
    return status;
}
