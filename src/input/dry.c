#include "input/dry.h"

#include "base/memory.h"
#include "base/names.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_COMMANDS = 20000 }; // from then on no loop is repeated
enum { FAILURE_COST = 100 };    // in commands: a loop that keeps failing has little more to show
enum { MOST_FINDINGS = 1000, DEEPEST_VISIT = 4 };

static const char READERS[] = "read_* rerun include jump variable pair_coeff";

// ---- Values

MdStatus md_dry_look_up(void *context, const char *what, bool is_formula, char **text) {
    MdScript *script = context;
    MdDryPass *pass = script->dry;
    bool known = md_foresight_knows(&pass->foresight, what, is_formula);
    pass->guessed |= !known || (pass->off_track && is_formula && strstr(what, "is_"));
    if ((known || !pass->off_track) && md_look_up(script->sim, what, is_formula, text) == MD_OK)
        return MD_OK;
    if (known && !pass->off_track && !md_dry_in_doubt(pass))
        return MD_ERROR;
    md_error_clear();
    pass->guessed = true;
    return md_text_set(text, "1");
}

// ---- The way through the script

bool md_dry_in_doubt(const MdDryPass *pass) {
    for (int k = 0; k < pass->label_count; k++)
        if (pass->labels[k].awaited)
            return true;
    return pass->lost || pass->open_branches;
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

static MdStatus pass_label(MdScript *script, const char *word) {
    MdDryLabel *label = NULL;
    MD_TRY(find_label(script, word, &label));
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
    if (script->depth > DEEPEST_VISIT || script->dry->time >= MOST_COMMANDS)
        return MD_OK;
    MdStatus status = md_reader_open(&reader, file);
    if (status == MD_OK && word)
        status = md_text_set(&script->label, "%s", word);
    if (status == MD_OK)
        status = md_script_run(script, &reader);
    md_reader_close(&reader);
    return status;
}

MdStatus md_dry_jump(MdScript *script, const char *file, const char *word, bool *take) {
    MdDryPass *pass = script->dry;
    bool doubt = md_dry_in_doubt(pass) || pass->guessed;
    if (strcmp(file, script->reader->name) != 0) {
        *take = !doubt && pass->time < MOST_COMMANDS;
        return *take ? MD_OK : visit(script, file, word);
    }
    MdDryLabel start = {.line = 1}, *label = &start;
    if (word)
        MD_TRY(find_label(script, word, &label));
    bool back = label->line && label->line <= script->reader->lines_read;
    *take = !doubt && (!back || pass->time < MOST_COMMANDS);
    if (*take)
        return MD_OK;
    label->awaited = !back;
    if (back)
        md_foresight_forget_since(&pass->foresight, label->time);
    // What follows a loop that is cut short is certain only if `next` is its one way out.
    pass->lost |= !doubt && (pass->last_exit >= label->time || pass->last_next < label->time);
    return MD_OK;
}

// ---- Commands

void md_dry_begin(MdScript *script) {
    MdDryPass *pass = script->dry;
    pass->time += !script->label;
    pass->guessed = false;
    pass->looks = script->sim->looks;
    script->sim->skips_runs = pass->off_track;
}

static bool any_word(const MdArgs *args, const char *patterns) {
    for (int k = 0; k < args->count; k++)
        if (md_name_matches(patterns, args->word[k]))
            return true;
    return false;
}

static bool will_be_written(const MdDryPass *pass, const char *path) {
    for (const char *at = pass->written; at && *path && (at = strstr(at + 1, path));)
        if (at[-1] == '\n' && at[strlen(path)] == '\n')
            return true;
    return false;
}

// A pipe must be left for the real run, and a file that the script writes first is not yet what it will be.
static bool cannot_read(const MdDryPass *pass, const MdArgs *args) {
    struct stat status;
    for (int k = 0; k < args->count && md_name_matches(READERS, args->command); k++)
        if (stat(args->word[k], &status) == 0 && (S_ISFIFO(status.st_mode) || will_be_written(pass, args->word[k])))
            return true;
    return false;
}

static MdStatus note_files(MdDryPass *pass, const MdArgs *args) {
    if (!md_name_matches("write_* pair_write dump restart shell", args->command) &&
        !(md_name_matches("print fix", args->command) && any_word(args, "file append")))
        return MD_OK;
    MD_TRY(md_text_set(&pass->written, "%s", pass->written ? pass->written : "\n"));
    for (int k = 0; k < args->count; k++)
        if (access(args->word[k], F_OK) == 0 && !will_be_written(pass, args->word[k]))
            MD_TRY(md_text_set(&pass->written, "%s%s\n", pass->written, args->word[k]));
    return MD_OK;
}

static MdStatus take_note(MdScript *script, const MdArgs *args, bool trusted) {
    MdDryPass *pass = script->dry;
    const char *command = args->command;
    MD_TRY(note_files(pass, args));
    if (md_name_matches("pair_style read_restart", command))
        pass->pair_unknown = !trusted;
    pass->last_next = strcmp(command, "next") == 0 ? pass->time : pass->last_next;
    if (strcmp(command, "if") == 0 && any_word(args, "*jump* *quit*"))
        pass->last_exit = pass->time;
    if (strcmp(command, "label") == 0 && args->count)
        return pass_label(script, args->word[0]);
    if (md_name_matches("variable next", command))
        return md_foresight_note(&pass->foresight, args, trusted, pass->time);
    pass->off_track |=
        md_dry_in_doubt(pass) && !md_name_matches("print if jump label quit run thermo write_*", command);
    return MD_OK;
}

// Defines something in place of what a failed command did not, so that later commands get to their own keywords.
static MdStatus stand_in(MdScript *script, const MdArgs *args) {
    static const char block[] = "block 0 20 0 20 -0.5 0.5 units box";
    MD_SCOPED char *line = NULL;
    if (!script->sim->has_box && md_name_matches("create_box read_data read_restart", args->command))
        MD_TRY(md_text_set(&line, "if 1 then 'region dry_pass %s' 'create_box 32 dry_pass'", block));
    else if (args->count && md_name_matches("region group", args->command))
        MD_TRY(md_text_set(&line, "%s %s %s", args->command, args->word[0], args->command[0] == 'r' ? block : "empty"));
    MdScript plain = {.sim = script->sim};
    if (line && md_script_execute(&plain, line) != MD_OK)
        md_error_clear();
    return MD_OK;
}

MdStatus md_dry_dispatch(MdScript *script, MdArgs *args) {
    MdDryPass *pass = script->dry;
    bool trusted = !pass->guessed && !md_dry_in_doubt(pass), skipped = cannot_read(pass, args);
    MdStatus status = skipped ? MD_OK : md_script_dispatch(script, args);
    if (status != MD_OK)
        MD_TRY(md_dry_record(script, args->command));
    if (status != MD_OK || skipped) {
        pass->off_track = true;
        pass->lost |= strcmp(args->command, "jump") == 0;
        if (strcmp(args->command, "include") == 0) {
            md_foresight_forget_since(&pass->foresight, 0);
            pass->pair_unknown = true;
        }
        MD_TRY(stand_in(script, args));
    }
    return take_note(script, args, trusted && status == MD_OK && !skipped);
}

// ---- Findings. Errors are told apart by the words that all commands use for them.

static bool says(const char *pattern) {
    return fnmatch(pattern, md_error()->message, FNM_EXTMATCH) == 0;
}

static bool is_real(const MdScript *script, const char *command, bool unsupported) {
    const MdDryPass *pass = script->dry;
    if (pass->pair_unknown && md_name_matches("pair_coeff pair_modify", command))
        return false;
    if (unsupported)
        return !pass->guessed || !says("*'+([-+.e0-9])' is not supported*");
    if (pass->guessed)
        return false;
    if (says("* must be @(a number|an integer|positive|yes or no), not *"))
        return true;
    bool reads_file =
        md_name_matches("read_* rerun include jump", command) || strstr(md_error()->message, strerror(ENOENT));
    return !pass->off_track && pass->looks == script->sim->looks && !(reads_file && pass->written);
}

static MdStatus add_finding(MdDryPass *pass, const MdFinding *finding) {
    for (int k = 0; k < pass->finding_count; k++) {
        MdFinding *old = &pass->findings[k];
        if (strcmp(old->error.place, finding->error.place) == 0 &&
            strcmp(old->error.message, finding->error.message) == 0) {
            old->certain |= finding->certain;
            return MD_OK;
        }
    }
    if (pass->finding_count == MOST_FINDINGS)
        return MD_OK;
    MD_TRY(MD_RESIZE(pass->findings, pass->finding_count + 1));
    pass->findings[pass->finding_count++] = *finding;
    return MD_OK;
}

MdStatus md_dry_record(MdScript *script, const char *command) {
    MdDryPass *pass = script->dry;
    md_script_locate(script);
    MdFinding finding = {*md_error(), says("*not supported*"), !md_dry_in_doubt(pass)};
    bool real = is_real(script, command, finding.unsupported);
    md_error_clear();
    pass->off_track = true;
    pass->time += FAILURE_COST;
    return real ? add_finding(pass, &finding) : MD_OK;
}

void md_dry_free(MdDryPass *pass) {
    for (int k = 0; k < pass->label_count; k++)
        free(pass->labels[k].name);
    free(pass->labels);
    free(pass->written);
    free(pass->findings);
    md_foresight_free(&pass->foresight);
}
