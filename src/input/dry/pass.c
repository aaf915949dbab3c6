// Running one command of a dry pass.
#include "input/dry/pass.h"

#include "base/memory.h"
#include "base/names.h"
#include "expr/table.h"
#include "expr/variable.h"
#include "fix/fix.h"

#include <fnmatch.h>
#include <string.h>

// Commands that change no number of the simulation, and those that define and remove nothing.
static const char INERT[] =
    "print if jump label next variable include quit run temper minimize rerun thermo write_* shell log "
    "echo timer info restart partition";
static const char NUMERIC[] = "timestep reset_timestep velocity displace_atoms set neighbor balance";
// The first word of these is a name or a type, or decides how many words others take.
static const char NAMING[] =
    "fix compute dump group region unfix uncompute undump create_box mass pair_coeff molecule labelmap";

void md_dry_begin(MdScript *script) {
    MdDryPass *pass = script->dry;
    pass->time += !script->label;
    pass->guess = MD_NO_GUESS;
    pass->command = NULL;
    pass->foresight.state_unknown = script->sim->skips_runs = pass->off_track;
    script->sim->groups_unknown = pass->inexact || pass->atoms_differ || (pass->chose_by_id && pass->chose_by_place);
}

static bool is(const MdDryCommand *command, const char *names) {
    return md_name_matches(names, command->args->command);
}

// Defines something in place of what a failed command did not, so that later commands get to their own keywords.
static MdStatus stand_in(MdScript *script, const MdArgs *args) {
    static const char block[] = "block 0 20 0 20 -0.5 0.5 units box";
    MD_SCOPED char *line = NULL;
    if (!script->sim->has_box && md_name_matches("create_box read_data read_restart", args->command))
        MD_TRY(md_text_set(&line, "if 1 then 'region dry_pass %s' 'create_box 32 dry_pass'", block));
    else if (args->count && md_name_matches("region group", args->command))
        MD_TRY(md_text_set(&line, "%s %s %s", args->command, args->word[0], args->command[0] == 'r' ? block : "empty"));
    MdScript plain = {.sim = script->sim, .warned_of_typography = true};
    if (line && md_script_execute(&plain, line) != MD_OK)
        md_error_clear();
    return MD_OK;
}

// Whether the pass cannot tell which commands this one leads to, or which variable it defines.
static bool leads_astray(const MdDryPass *pass) {
    const MdDryCommand *command = pass->command;
    if (strcmp(command->args->command, command->outline->command) != 0)
        return true;
    if (is(command, "dimension")) // which decides what others accept
        return command->guess || md_dry_may_skip(pass);
    if (is(command, "jump next"))
        return command->guess;
    if (is(command, "variable"))
        return md_dry_is_guessed(command, 0) || md_dry_is_guessed(command, 1);
    if (!is(command, "if run") || command->guess < MD_TEXT_GUESSED)
        return false;
    for (int k = 1; k < command->outline->count; k++)
        if (strstr(command->outline->word[k], "**"))
            return true;
    return false;
}

// Whether to run a `variable` or `next` command.
static bool prepare_variables(MdScript *script, const MdArgs *args) {
    MdDryPass *pass = script->dry;
    if (strcmp(args->command, "next") == 0) {
        bool known = !md_dry_in_doubt(pass);
        for (int k = 0; k < args->count; k++)
            known &= md_foresight_knows(&pass->foresight, args->word[k], false);
        if (!known)
            pass->unknown_next = pass->open_branches + 1;
        return known;
    }
    if (args->count < 2)
        return true;
    const MdVariable *old = md_variable_find(script->sim, args->word[0]);
    if (md_name_matches(MD_LASTING_STYLES, args->word[1]))
        return !old;
    if (old && old->style != MD_STYLE_STRING && !md_foresight_knows_definition(&pass->foresight, args->word[0]))
        md_variable_delete(script->sim, args->word[0]); // in a real run it may not be there, with its other style
    return true;
}

static MdStatus note_variables(MdScript *script, const MdArgs *args, bool ran, bool trusted) {
    MdDryPass *pass = script->dry;
    bool is_next = strcmp(args->command, "next") == 0;
    if (!ran && !is_next) // it was defined already, or may have been
        return MD_OK;
    for (int k = 2; k < args->count && !is_next; k++) // a run would check the formulas that this one leads to
        pass->off_track |= md_dry_may_skip(pass) && strstr(args->word[k], "v_");
    return md_foresight_note(&pass->foresight, args, trusted && ran, pass->time);
}

static bool has_word(const MdArgs *args, const char *patterns) {
    for (int k = 0; k < args->count; k++)
        if (md_name_matches(patterns, args->word[k]))
            return true;
    return false;
}

static void note_box(MdScript *script, const MdDryCommand *command) {
    const MdSim *sim = script->sim;
    bool runs = is(command, "run temper minimize"), changes = is(command, "read_dump rerun");
    for (const MdSource *source = sim->sources; source && runs; source = source->next)
        changes |= source->kind == 'f' && (((const MdFix *)source)->box_parts || md_fix_style(source)->relaxes_box);
    changes |= md_sim_shrinks(sim) && (runs || (sim->looks != command->looks && !is(command, "create_atoms")));
    script->dry->box_unknown = sim->has_box && (script->dry->box_unknown || changes);
}

static void note_atoms(MdDryPass *pass, const MdDryCommand *command) {
    const MdArgs *args = command->args;
    pass->has_run |= is(command, "run temper minimize rerun read_dump");
    pass->atoms_differ |= is(command, "reset_atoms reset_ids read_dump rerun");
    if (!is(command, "group set create_atoms delete_atoms"))
        return;
    pass->atoms_differ |= pass->has_run || has_word(args, "variable v_* *ratio *subset *fraction random overlap");
    pass->chose_by_id |= has_word(args, "id atom");
    pass->chose_by_place |= !is(command, "create_atoms") && has_word(args, "region type mol molecule");
}

// What follows from a command for the later ones. `exact` says that it has run with the words of a real run.
static MdStatus take_note(MdScript *script, const MdDryCommand *command, bool exact) {
    MdDryPass *pass = script->dry;
    bool may_skip = md_dry_may_skip(pass);
    MD_TRY(md_dry_files_note(&pass->files, command->outline));
    if (is(command, "shell")) {
        pass->foresight.environment_unknown |=
            md_dry_is_guessed(command, 0) || (command->args->count && strcmp(command->args->word[0], "putenv") == 0);
        pass->files.lost |= md_dry_is_guessed(command, 0);
        MD_TRY(md_dry_files_note_shell(script->sim->log, &pass->files, command->outline, !md_dry_in_doubt(pass)));
    }
    if (is(command, "label") && command->args->count)
        MD_TRY(md_dry_pass_label(script, command->args->word[0]));
    if (is(command, "pair_style read_restart clear"))
        pass->pair_unknown = !exact || may_skip;
    note_box(script, command);
    note_atoms(pass, command);
    if (is(command, "clear") && exact && !may_skip)
        pass->off_track = pass->inexact = pass->atoms_differ = pass->chose_by_id = pass->chose_by_place = false;
    if (is(command, INERT) || (exact && !md_dry_in_doubt(pass)))
        return MD_OK;
    pass->inexact = true;
    pass->off_track |= is(command, "pair_coeff") && md_dry_is_guessed(command, 1);
    pass->off_track |= !is(command, NUMERIC) && (may_skip || command->guess == MD_TEXT_GUESSED ||
                                                 (is(command, NAMING) && md_dry_is_guessed(command, 0)));
    return MD_OK;
}

static MdStatus run_command(MdScript *script, MdArgs *args, MdDryCommand *command) {
    MdDryPass *pass = script->dry;
    MD_SCOPED char *path = NULL;
    MdFileState file = MD_FILE_AS_IS;
    bool of_variables = is(command, "variable next"), is_script = is(command, "include jump");
    if (leads_astray(pass))
        pass->lost = pass->off_track = true;
    bool runs = !of_variables || prepare_variables(script, args);
    if (runs)
        MD_TRY(md_dry_find_inputs(script, args, &path, &file));
    command->reads_suspect = file == MD_FILE_SUSPECT;
    pass->lost |= file && is_script;
    pass->off_track |= file && !is(command, "rerun read_dump") && !(is_script && file == MD_FILE_SUSPECT);
    if (is_script && file > MD_FILE_SUSPECT) {
        md_foresight_forget_since(&pass->foresight, 0);
        pass->pair_unknown = true;
        pass->files.program_ran |= file != MD_FILE_MISSING; // it may write anything
        runs = false;
    }

    pass->guess = command->guess;
    MdStatus status = runs ? md_script_dispatch(script, args) : MD_OK;
    if (pass->command == command) // it has run no others
        command->guess = pass->guess;
    pass->command = command;
    if (status != MD_OK) {
        MD_TRY(md_dry_record(script));
        if (script->quits)
            return MD_OK;
        pass->lost |= is_script;
        MD_TRY(stand_in(script, args));
    }
    bool exact = status == MD_OK && !command->guess && !file;
    if (of_variables)
        MD_TRY(note_variables(script, args, runs, exact && !md_dry_in_doubt(pass)));
    return take_note(script, command, exact);
}

MdStatus md_dry_dispatch(MdScript *script, MdArgs *args, const char *line) {
    MdDryPass *pass = script->dry;
    MD_WORDS(outline);
    pass->asks_for_files |= strstr(line, "is_file") != NULL;
    pass->foresight.lines_unknown |= fnmatch("*next*( )\\(*", line, FNM_EXTMATCH) == 0;
    if (pass->guess)
        MD_TRY(md_dry_outline(script, line, &outline));
    MdDryCommand command = {args, outline.args.command ? &outline.args : args, pass->guess,
                            .looks = script->sim->looks};
    pass->command = &command;
    MdStatus status = run_command(script, args, &command);
    pass->command = NULL;
    return status;
}

static MdArgs rest_from(const MdArgs *args, int first) {
    return (MdArgs){args->word[first], args->word + first + 1, args->count - first - 1};
}

MdStatus md_dry_dispatch_rest(MdScript *script, const MdArgs *outer) {
    const MdDryCommand *whole = script->dry->command;
    MdArgs args = rest_from(outer, outer->next);
    MdArgs outline = whole->outline->count > outer->next ? rest_from(whole->outline, outer->next) : args;
    MdDryCommand command = {&args, &outline, whole->guess, .looks = whole->looks};
    script->dry->command = &command;
    MdStatus status = run_command(script, &args, &command);
    script->dry->command = NULL;
    return status;
}

void md_dry_free(MdDryPass *pass) {
    for (int k = 0; k < pass->label_count; k++)
        free(pass->labels[k].name);
    for (int k = 0; k < pass->finding_count; k++)
        free(pass->findings[k].path);
    free(pass->labels);
    free(pass->findings);
    md_dry_files_free(&pass->files);
    md_foresight_free(&pass->foresight);
}
