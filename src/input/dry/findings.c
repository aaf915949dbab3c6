// Which errors and warnings of a dry pass a real run would give too. Errors are told apart by the words that all
// commands use for them.
#include "base/memory.h"
#include "base/names.h"
#include "input/dry/pass.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum { FAILURE_COST = 100 }; // in commands: a loop that keeps failing has little more to show
enum { MOST_FINDINGS = 1000, MOST_WITH_REMARKS = 200 };

// What these accept depends on earlier commands.
static const char DEPENDENT[] = "fix_modify dump_modify write_dump read_data";

static bool says(const char *pattern) {
    return fnmatch(pattern, md_error()->message, FNM_EXTMATCH) == 0;
}

static bool is_among(const MdDryPass *pass, const char *commands) {
    return pass->command && md_name_matches(commands, pass->command->args->command);
}

static MdStatus add(MdDryPass *pass, MdFinding finding, const char *path) {
    if (finding.certainty == MD_CERTAIN && (md_dry_in_doubt(pass) || pass->may_have_quit))
        finding.certainty = MD_IF_REACHED;
    finding.after_steps = pass->has_run;
    bool is_remark = finding.kind == MD_FOUND_REMARK;
    for (MdFinding *old = pass->findings; old < pass->findings + pass->finding_count; old++)
        if (strcmp(old->error.message, finding.error.message) == 0 &&
            (is_remark || strcmp(old->error.place, finding.error.place) == 0)) {
            if (finding.certainty > old->certainty) {
                old->error = finding.error;
                old->certainty = finding.certainty;
            }
            return MD_OK;
        }
    if (pass->finding_count >= (is_remark ? MOST_WITH_REMARKS : MOST_FINDINGS))
        return MD_OK;
    MD_TRY(MD_RESIZE(pass->findings, pass->finding_count + 1));
    pass->findings[pass->finding_count++] = finding;
    return path ? md_text_set(&pass->findings[pass->finding_count - 1].path, "%s", path) : MD_OK;
}

// ---- Errors

static bool is_refused(const char *word) {
    for (const char *at = md_error()->message; *word && (at = strstr(at + 1, word));)
        if (at[-1] == '\'' && strncmp(at + strlen(word), "' is not", strlen("' is not")) == 0)
            return true;
    return false;
}

// Whether what is unsupported stands in the script, and has that meaning whatever the guesses really are.
static bool is_written_out(const MdDryCommand *command) {
    const MdArgs *args = command->args, *outline = command->outline;
    bool found = false, shifted = false;
    for (int k = -1; k < args->count; k++) {
        const char *word = k < 0 ? args->command : args->word[k];
        const char *known = k < 0 ? outline->command : k < outline->count ? outline->word[k] : "**";
        shifted |= strstr(known, "**") != NULL;
        if (is_refused(word) && (shifted || strcmp(word, known) != 0))
            return false;
        found |= is_refused(word);
    }
    return found || command->guess < MD_TEXT_GUESSED;
}

// Whether an error that may be about the values of the words, or about the simulation, counts.
static bool judge_state(const MdScript *script, MdCertainty *certainty) {
    const MdDryPass *pass = script->dry;
    const MdDryCommand *command = pass->command;
    bool lacks_a_name = says("*there is no @(group|region|fix|compute|dump|variable) *");
    if (pass->off_track || (command && command->looks != script->sim->looks) ||
        strstr(md_error()->message, strerror(ENOENT)))
        return false;
    for (int k = 0; command && k < command->args->count && !lacks_a_name; k++)
        if (strncmp(command->args->word[k], "v_", 2) == 0 &&
            !md_foresight_knows(&pass->foresight, command->args->word[k], true) && !says("* is missing"))
            return false;
    bool measures_box = is_among(pass, "region change_box run temper minimize") ||
                        (command && is_among(pass, "fix compute") && command->args->count > 2 &&
                         md_name_matches("wall/* deform chunk/atom", command->args->word[2]));
    if ((pass->inexact || (pass->box_unknown && measures_box)) && command && !lacks_a_name &&
        !says("*@( is missing| is not set|, not *| is outside 1 to *| is in use*| not defined*|there is no *)"))
        *certainty = MD_IF_GUESSED_RIGHT;
    return true;
}

static bool judge(const MdScript *script, MdFinding *finding) {
    const MdDryPass *pass = script->dry;
    const MdDryCommand *command = pass->command;
    bool guessed = command ? command->guess : pass->guess, unsupported = finding->kind == MD_FOUND_UNSUPPORTED;
    if (pass->pair_unknown && is_among(pass, "pair_coeff pair_modify"))
        return false;
    if (md_foresight_explains(&pass->foresight, md_error()->message))
        return false;
    if (guessed && !(unsupported && command && is_written_out(command)))
        return false;
    if (!unsupported && !says("* must be @(a number|an integer|positive|yes or no), not *"))
        return judge_state(script, &finding->certainty);
    if ((pass->off_track && is_among(pass, DEPENDENT)) || (pass->command && pass->command->reads_suspect))
        finding->certainty = MD_IF_GUESSED_RIGHT;
    return true;
}

MdStatus md_dry_record(MdScript *script) {
    MdDryPass *pass = script->dry;
    md_script_locate(script);
    MdFinding finding = {*md_error(), says("*not supported*") ? MD_FOUND_UNSUPPORTED : MD_FOUND_MISTAKE, MD_CERTAIN};
    bool counts = finding.error.lasts || judge(script, &finding);
    script->quits |= finding.error.lasts;
    md_error_clear();
    pass->off_track = true;
    pass->time += FAILURE_COST;
    return counts ? add(pass, finding, NULL) : MD_OK;
}

MdStatus md_dry_record_missing(MdScript *script, const char *name, const char *path) {
    MdDryPass *pass = script->dry;
    if (pass->asks_for_files && (md_dry_in_doubt(pass) || pass->may_have_quit))
        return MD_OK;
    md_error_set("%s: the file %s does not exist at this point, and no command before makes it",
                 pass->command->args->command, name);
    md_script_locate(script);
    MdFinding finding = {*md_error(), MD_FOUND_MISSING, MD_CERTAIN};
    md_error_clear();
    return add(pass, finding, path);
}

// In a loop, a branch that is taken only in later rounds may read what is written further down.
void md_dry_conclude(MdDryPass *pass) {
    int kept = 0;
    for (int k = 0; k < pass->finding_count; k++) {
        MdFinding *finding = &pass->findings[k];
        if (finding->path && finding->certainty < MD_CERTAIN && md_dry_files_may_make(&pass->files, finding->path))
            free(finding->path);
        else
            pass->findings[kept++] = *finding;
    }
    pass->finding_count = kept;
}

// ---- Warnings

// Whether the command has looked at atoms that are only a sample, or at a box that may be another. What sets up a run
// or reads a data file keeps such warnings to itself when MdSim.dry is set.
static bool has_seen_the_sample(const MdScript *script) {
    const MdDryPass *pass = script->dry;
    if (pass->command->looks == script->sim->looks || is_among(pass, "run temper minimize rerun read_data"))
        return false;
    return !is_among(pass, "create_atoms") || pass->inexact || pass->box_unknown;
}

MdStatus md_dry_hear(void *context, const char *line) {
    const MdScript *script = context;
    MdDryPass *pass = script->dry;
    if (!script->line)
        return MD_OK;
    if (pass->command && !is_among(pass, "info dump shell") &&
        (pass->off_track || has_seen_the_sample(script) ||
         (pass->command->guess && !is_among(pass, "run temper minimize"))))
        return MD_OK;
    MdFinding finding = {.kind = MD_FOUND_REMARK, .certainty = MD_CERTAIN};
    snprintf(finding.error.message, sizeof finding.error.message, "%s", line);
    snprintf(finding.error.place, sizeof finding.error.place, "%s:%ld", script->line->file, script->line->number);
    return add(pass, finding, NULL);
}
