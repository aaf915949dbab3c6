#include "input/foresight.h"

#include "base/memory.h"
#include "base/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MOST_VISITS = 1000 }; // to variables, for one answer: they may refer to each other in a circle

static const char PURE_WORDS[] = "PI version on off true false yes no sqrt exp ln log abs sign sin cos tan asin acos "
                                 "atan atan2 ceil floor round ternary sum min max ave trap slope sort rsort";

typedef struct MdForeseen {
    char *name;
    char *formula; // all that its value depends on
    bool unknown;
    long changed;
} MdForeseen;

static MdForeseen *find(const MdForesight *foresight, const char *name) {
    for (int k = 0; k < foresight->count; k++)
        if (strcmp(foresight->variables[k].name, name) == 0)
            return &foresight->variables[k];
    return NULL;
}

static MdStatus touch(MdForesight *foresight, const char *name, bool trusted, long time, MdForeseen **variable) {
    if (!(*variable = find(foresight, name))) {
        MD_TRY(MD_RESIZE(foresight->variables, foresight->count + 1));
        *variable = &foresight->variables[foresight->count];
        **variable = (MdForeseen){0};
        MD_TRY(md_text_set(&(*variable)->name, "%s", name));
        foresight->count++;
    }
    (*variable)->unknown |= !trusted;
    (*variable)->changed = time;
    return MD_OK;
}

static MdStatus note_definition(MdForesight *foresight, const MdArgs *args, bool trusted, long time) {
    const char *style = args->word[1], *text = args->count > 2 ? args->word[2] : "";
    MdForeseen *variable = NULL;
    MD_TRY(touch(foresight, args->word[0], trusted, time, &variable));
    if (md_name_matches("index loop world", style)) // these leave an existing variable as it is
        return MD_OK;
    variable->unknown =
        !trusted || strchr(text, '$') || !md_name_matches("equal vector format string getenv delete", style);
    if (strcmp(style, "format") == 0)
        return md_text_set(&variable->formula, "v_%s", text);
    return md_text_set(&variable->formula, "%s", md_name_matches("equal vector", style) ? text : "");
}

MdStatus md_foresight_note(MdForesight *foresight, const MdArgs *args, bool trusted, long time) {
    if (strcmp(args->command, "variable") == 0)
        return args->count < 2 ? MD_OK : note_definition(foresight, args, trusted, time);
    MdForeseen *variable = NULL;
    for (int k = 0; k < args->count; k++)
        MD_TRY(touch(foresight, args->word[k], trusted, time, &variable));
    return MD_OK;
}

void md_foresight_forget_since(MdForesight *foresight, long time) {
    for (int k = 0; k < foresight->count; k++)
        foresight->variables[k].unknown |= foresight->variables[k].changed >= time;
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '.')
        length++;
    return length;
}

static bool knows_formula(const MdForesight *foresight, const char *formula, int *visits);

static bool knows_variable(const MdForesight *foresight, const char *name, int *visits) {
    const MdForeseen *variable = find(foresight, name);
    if (!variable) // from the command line
        return true;
    return !variable->unknown && ++*visits < MOST_VISITS &&
           (!variable->formula || knows_formula(foresight, variable->formula, visits));
}

static bool knows_formula(const MdForesight *foresight, const char *formula, int *visits) {
    while (*formula && *formula != ':') {
        char word[256];
        size_t length = word_length(formula);
        snprintf(word, sizeof word, "%.*s", (int)length, formula);
        if (md_name_matches("is_@(defined|active|available|os)", word))
            length = strcspn(formula, ")");
        else if (strncmp(word, "v_", 2) == 0 ? !knows_variable(foresight, word + 2, visits)
                                             : isalpha((unsigned char)word[0]) && !md_name_matches(PURE_WORDS, word))
            return false;
        formula += length ? length : 1;
    }
    return true;
}

bool md_foresight_knows(const MdForesight *foresight, const char *what, bool is_formula) {
    int visits = 0;
    return is_formula ? knows_formula(foresight, what, &visits) : knows_variable(foresight, what, &visits);
}

void md_foresight_free(MdForesight *foresight) {
    for (int k = 0; k < foresight->count; k++) {
        free(foresight->variables[k].name);
        free(foresight->variables[k].formula);
    }
    free(foresight->variables);
}
