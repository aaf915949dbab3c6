// What a dry pass puts in for variables and formulas.
#include "base/memory.h"
#include "expr/table.h"
#include "input/dry/pass.h"

#include <string.h>

// Gives the text that the pass has, and how far it can be trusted.
static MdStatus look_up(MdScript *script, const char *what, bool is_formula, char **text, MdGuess *guess) {
    const MdDryPass *pass = script->dry;
    const MdVariable *variable = is_formula ? NULL : md_variable_find(script->sim, what);
    bool known = md_foresight_knows(&pass->foresight, what, is_formula);
    bool is_word = variable && variable->style < MD_STYLE_FORMAT;
    bool is_number = is_formula || (variable && !is_word && md_variable_shape(variable) == MD_SCALAR);
    bool tries = known || is_word || (!pass->off_track && text);
    MD_SCOPED char *own = NULL;
    text = text ? text : &own;
    if (tries && md_look_up(script->sim, what, is_formula, text) == MD_OK) {
        is_number |= is_word && md_parse_real(*text, &(double){0});
        *guess = known ? MD_NO_GUESS : is_number ? MD_NUMBER_GUESSED : MD_TEXT_GUESSED;
        return MD_OK;
    }
    if (known && !pass->off_track && !md_dry_in_doubt(pass))
        return MD_ERROR;
    md_error_clear();
    *guess = is_number ? MD_NUMBER_GUESSED : MD_TEXT_GUESSED;
    return md_text_set(text, "1");
}

MdStatus md_dry_look_up(void *context, const char *what, bool is_formula, char **text) {
    MdScript *script = context;
    MdGuess guess = MD_NO_GUESS;
    MD_TRY(look_up(script, what, is_formula, text, &guess));
    script->dry->guess = guess > script->dry->guess ? guess : script->dry->guess;
    return MD_OK;
}

static MdStatus look_up_for_outline(void *context, const char *what, bool is_formula, char **text) {
    MdGuess guess = MD_NO_GUESS;
    MD_TRY(look_up(context, what, is_formula, NULL, &guess));
    if (guess)
        return md_text_set(text, guess == MD_NUMBER_GUESSED ? "*" : "**");
    return md_look_up(((MdScript *)context)->sim, what, is_formula, text);
}

MdStatus md_dry_outline(MdScript *script, const char *line, MdWords *outline) {
    MD_SCOPED char *text = NULL;
    MD_TRY(md_text_set(&text, "%s", line));
    MD_TRY(md_substitute(&text, look_up_for_outline, script));
    return md_words_split(text, outline);
}

bool md_dry_is_guessed(const MdDryCommand *command, int position) {
    const MdArgs *args = command->args, *outline = command->outline;
    if (!command->guess || position >= args->count)
        return false;
    for (int k = 0; k <= position && k < outline->count; k++)
        if (strstr(outline->word[k], "**"))
            return true;
    return position >= outline->count || strcmp(args->word[position], outline->word[position]) != 0;
}
