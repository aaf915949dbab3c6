#include "input/dry/foresight.h"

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
    struct MdForeseen *next;
    enum { FROM_FORMULA, FROM_ENVIRONMENT, FROM_FILE, FROM_RUN } origin;
    char *formula; // all that its value depends on, or NULL
    bool unknown;  // its definition
    long changed;
} MdForeseen;

static MdForeseen *find(const MdForesight *foresight, const char *name) {
    return md_index_find(&foresight->index, name);
}

static void set_unknown(MdForesight *foresight, MdForeseen *variable, bool unknown) {
    foresight->unknowns += unknown - variable->unknown;
    variable->unknown = unknown;
}

static MdStatus touch(MdForesight *foresight, const char *name, bool trusted, long time, MdForeseen **touched) {
    MdForeseen *variable = find(foresight, name);
    if (!variable) {
        MD_TRY(MD_NEW(variable, 1));
        variable->next = foresight->variables;
        foresight->variables = variable;
        MD_TRY(md_text_set(&variable->name, "%s", name));
        MD_TRY(md_index_put(&foresight->index, variable));
    }
    set_unknown(foresight, variable, variable->unknown || !trusted);
    variable->changed = time;
    *touched = variable;
    return MD_OK;
}

static MdStatus note_definition(MdForesight *foresight, const MdArgs *args, bool trusted, long time) {
    const char *style = args->word[1];
    MdForeseen *variable = NULL;
    MD_TRY(touch(foresight, args->word[0], trusted, time, &variable));
    if (!md_name_matches(MD_LASTING_STYLES, style))
        set_unknown(foresight, variable, !trusted);
    variable->origin = strcmp(style, "getenv") == 0                     ? FROM_ENVIRONMENT
                       : strcmp(style, "file") == 0                     ? FROM_FILE
                       : md_name_matches("timer internal atom*", style) ? FROM_RUN
                                                                        : FROM_FORMULA;
    md_text_clear(&variable->formula);
    if (strcmp(style, "format") == 0 && args->count > 2)
        return md_text_set(&variable->formula, "v_%s", args->word[2]);
    return md_name_matches("equal vector", style) ? md_args_join(args, 2, &variable->formula) : MD_OK;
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
    for (MdForeseen *variable = foresight->variables; variable; variable = variable->next)
        if (variable->changed >= time)
            set_unknown(foresight, variable, true);
}

bool md_foresight_knows_definition(const MdForesight *foresight, const char *name) {
    const MdForeseen *variable = find(foresight, name);
    return !variable || !variable->unknown;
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
    bool origin_unknown[] = {
        [FROM_ENVIRONMENT] = foresight->environment_unknown, [FROM_FILE] = foresight->lines_unknown, [FROM_RUN] = true};
    return !variable->unknown && !origin_unknown[variable->origin] && ++*visits < MOST_VISITS &&
           (!variable->formula || knows_formula(foresight, variable->formula, visits));
}

// Given the text from is_defined on.
static bool knows_if_defined(const MdForesight *foresight, const char *call) {
    char name[256];
    if (sscanf(call, "is_defined ( variable , %255[^) ]", name) == 1)
        return md_foresight_knows_definition(foresight, name);
    return !foresight->state_unknown;
}

static bool knows_formula(const MdForesight *foresight, const char *formula, int *visits) {
    while (*formula && *formula != ':') {
        char word[256];
        size_t length = word_length(formula);
        snprintf(word, sizeof word, "%.*s", (int)length, formula);
        if (strcmp(word, "is_defined") == 0 && !knows_if_defined(foresight, formula))
            return false;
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

bool md_foresight_explains(const MdForesight *foresight, const char *message) {
    for (const char *at = message; *at; at++) {
        char name[256];
        bool is_name = sscanf(at, "v_%255[" MD_NAME_CHARACTERS "]", name) == 1 ||
                       (strcasestr(message, "variable") && sscanf(at, "'%255[^']", name) == 1);
        if (is_name && !md_foresight_knows_definition(foresight, name))
            return true;
    }
    return false;
}

void md_foresight_free(MdForesight *foresight) {
    for (MdForeseen *variable = foresight->variables, *next; variable; variable = next) {
        next = variable->next;
        if (variable->name)
            md_index_remove(&foresight->index, variable);
        free(variable->name);
        free(variable->formula);
        free(variable);
    }
}
