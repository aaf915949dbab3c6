// Runs the commands, line by line.
#include "input/script.h"

#include "base/memory.h"
#include "base/names.h"
#include "base/typography.h"
#include "command_list.h"
#include "expr/substitute.h"
#include "input/dry/pass.h"
#include "input/words.h"
#include "io/thermo.h"
#include "plan/edits.h"
#include "plan/plan.h"
#include "run/stop.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { DEEPEST_NESTING = 32 };

typedef struct {
    const char *name;
    MdCommand *run;
} Entry;

#define DECLARE(name) MdCommand md_command_##name;
MD_EACH_COMMAND(DECLARE)
#define ENTRY(name) &(const Entry){#name, md_command_##name},
static const Entry *const commands[] = {MD_EACH_COMMAND(ENTRY)};

// Whether `run ... pre no` may follow the command without any set-up.
static bool is_harmless(const char *command) {
    return md_name_matches("print variable if partition jump label next include echo log shell run thermo thermo_style "
                           "thermo_modify dump dump_modify undump restart timer",
                           command);
}

static MdStatus run_command(MdScript *script, MdArgs *args) {
    int position = 0;
    MdLostRule lost = script->sim->lost;
    MdThermo *thermo = script->sim->thermo;
    if ((script->undisturbed || thermo->row_holds) && !is_harmless(args->command))
        script->undisturbed = thermo->row_holds = false;
    MD_TRY(md_name_find(NULL, args->command, commands, MD_COUNT(commands), &position));
    if (script->sim->incomplete && !script->sim->dry && commands[position]->run != md_command_clear)
        return md_fail("%s, so the system is incomplete: use 'clear' first", script->sim->incomplete);
    MD_TRY(commands[position]->run(script->sim, args, script));
    script->sim->incomplete = NULL;
    script->undisturbed &= script->sim->lost == lost;
    MD_TRY(md_args_end(args));
    MD_TRY(md_plan_end_command(script->sim));
    return md_stop_after_command(script->sim, &script->quits, &script->exit_status);
}

static bool is_ascii(const char *word) {
    while (*word && isascii(*word))
        word++;
    return !*word;
}

MdStatus md_script_dispatch(MdScript *script, MdArgs *args) {
    if (run_command(script, args) == MD_OK)
        return MD_OK;
    // Text pasted from a document can hold more characters that only look right than LAMMPS replaces.
    for (int k = -1; k < args->count; k++) {
        const char *word = k < 0 ? args->command : args->word[k];
        if (!is_ascii(word) && !strpbrk(word, "/ ") && strstr(md_error()->message, word))
            return md_fail_within("'%s' holds a character that is not ASCII", word);
    }
    return MD_ERROR;
}

static bool is_label(const char *line) {
    char start[64] = "";
    snprintf(start, sizeof start, "%s", line + strspn(line, MD_BLANKS));
    md_typography_replace(start, false);
    line = start + strspn(start, MD_BLANKS);
    return strncmp(line, "label", strlen("label")) == 0 && isspace((unsigned char)line[strlen("label")]);
}

static void warn_of_typography(MdScript *script) {
    if (!script->warned_of_typography)
        md_warn(script->sim->log,
                "Line %ld of %s has typographic quotes, minus signs or spaces. Here and below they are read as plain "
                "ones, but for quotes that would not pair up",
                script->line->number, script->line->file);
    script->warned_of_typography = true;
}

MdStatus md_script_substitute(MdScript *script, const char *given, char **text) {
    MD_TRY(md_text_set(text, "%s", given));
    return script->dry ? md_substitute(text, md_dry_look_up, script) : md_substitute(text, md_look_up, script->sim);
}

static MdStatus run_line(MdScript *script, const char *line) {
    if (script->quits || (script->label && !is_label(line)))
        return MD_OK;
    if (!script->label)
        md_log_to(script->sim->log, script->echo, "%s\n", line);
    MD_SCOPED char *bare = NULL, *text = NULL;
    MD_WORDS(words);
    bool typographic = false;
    MD_TRY(md_words_bare(line, &bare, &typographic));
    if (typographic)
        warn_of_typography(script);
    MD_TRY(script->label ? md_text_set(&text, "%s", bare) : md_script_substitute(script, bare, &text));
    if (strcmp(text, bare) != 0)
        md_log_to(script->sim->log, script->echo, "%s\n", text);

    MD_TRY(md_words_split(text, &words));
    if (!words.args.command)
        return MD_OK;
    if (script->dry)
        return md_dry_dispatch(script, &words.args, bare);
    MD_TRY(
        md_log_flush(script->sim->log)); // so that the log of a job that is killed ends with the command that it was in
    MD_TRY(md_plan_agree_on_edits(script->sim, 0)); // no rank runs a command that another will not
    return md_script_dispatch(script, &words.args);
}

MdStatus md_script_execute(MdScript *script, const char *line) {
    if (script->depth == DEEPEST_NESTING)
        return md_fail("Files and commands are nested more than %d deep. A file may include itself", DEEPEST_NESTING);
    if (script->dry)
        md_dry_begin(script);
    script->depth++;
    MdStatus status = run_line(script, line);
    script->depth--;
    return status != MD_OK && script->dry ? md_dry_record(script) : status;
}

void md_script_locate(const MdScript *script) {
    const MdScriptLine *line = script->line;
    md_error_locate(line->file ? line->file : "", line->number, line->text ? line->text : "");
}

// Whoever feeds a pipe may be waiting for the output so far.
MdStatus md_script_await(MdScript *script, MdReader *reader) {
    MD_TRY(md_log_flush(script->sim->log));
    MD_TRY(md_reader_receive(script->sim->comm, reader));
    return md_stop_after_command(script->sim, &script->quits, &script->exit_status);
}

// While a label is sought, the line to blame stays that of the jump.
static MdStatus run_next(MdScript *script) {
    MdScriptLine *line = script->line;
    MD_SCOPED char *skipped = NULL;
    char **text = script->label ? &skipped : &line->text;
    bool taken = false;
    if (script->dry)
        md_dry_advance(script);
    if (!script->label) {
        line->number = script->reader->lines_read + 1;
        MD_TRY(md_text_set(&line->file, "%s", script->reader->name));
    }
    MD_TRY(md_reader_line(script->reader, text, &taken));
    MD_TRY(taken ? md_script_execute(script, *text) : md_script_await(script, script->reader));
    if (script->label && !md_reader_more(script->reader))
        return md_fail("jump: there is no label '%s' in %s", script->label, script->reader->name);
    return MD_OK;
}

MdStatus md_script_run(MdScript *script, MdReader *reader) {
    MdReader *outer_reader = script->reader;
    MdScriptLine line = {0}, *outer_line = script->line;
    MdStatus status = MD_OK;
    script->reader = reader;
    script->line = &line;
    while (status == MD_OK && !script->quits && md_reader_more(reader))
        status = run_next(script);
    if (status != MD_OK)
        md_script_locate(script);
    if (script->dry)
        status = md_dry_end_file(script, status);
    script->reader = outer_reader;
    script->line = outer_line;
    free(line.file);
    free(line.text);
    md_text_clear(&script->label);
    return status;
}
