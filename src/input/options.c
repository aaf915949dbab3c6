#include "input/options.h"

#include "base/memory.h"
#include "base/names.h"
#include "expr/variable.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char md_options_help[] =
    "Usage: mdrun [options] SCRIPT\n"
    "Runs a LAMMPS input script. It may also be named with -in, or come on standard input.\n"
    "\n"
    "  --device auto|cpu|gpu        where to run (auto: on a GPU if there is one)\n"
    "  --precision mixed|double     of the pair arithmetic (mixed)\n"
    "  --skin auto|script           of the neighbour lists (auto: a long run may widen it)\n"
    "  --transport auto|ipc|direct|staged   of ghosts between ranks (auto: the fastest for each pair)\n"
    "  --devices                    describe the GPUs and exit\n"
    "  --check                      list what is wrong or unsupported; run no steps, write no file\n"
    "  --report FILE                write timings, rates, bandwidth and devices as JSON\n"
    "  --checkpoint NAME            where a signal writes its checkpoint; * stands for the step\n"
    "  --allow-shell                let the shell command start other programs\n"
    "  --help, --version\n"
    "\n"
    "  -in, -i FILE                 the script\n"
    "  -var, -v NAME VALUE...       define an index variable\n"
    "  -log, -l FILE|none           the log (log.lammps)\n"
    "  -screen, -sc FILE|none       the screen output (standard output)\n"
    "  -echo, -e none|screen|log|both   where commands are repeated (log)\n"
    "  -partition, -p NxM|M...      run the script N times at once, on M ranks each; or in one process\n"
    "  -plog, -pscreen FILE|none    each partition's log and screen output; its number is appended\n"
    "  -sf, -pk, -k, -nocite        accepted for the sake of job scripts; they change nothing\n";

enum { SCRIPT, DEVICE, PRECISION, SKIN, TRANSPORT, REPORT, CHECKPOINT, ALLOW_SHELL, VAR, LOG, SCREEN, ECHO };
enum { PARTITION = ECHO + 1, PLOG, PSCREEN, IGNORED, IGNORED_LIST, UNSUPPORTED };
enum { MOST_PARTITION_RANKS = 1000000 };
enum { ACTION = 256 }; // plus an MdAction

typedef struct {
    const char *name;
    bool has_value;
    int meaning;
} Option;

static const Option known[] = {
    {"device", true, DEVICE},
    {"precision", true, PRECISION},
    {"skin", true, SKIN},
    {"transport", true, TRANSPORT},
    {"devices", false, ACTION + MD_ACTION_DEVICES},
    {"check", false, ACTION + MD_ACTION_CHECK},
    {"report", true, REPORT},
    {"checkpoint", true, CHECKPOINT},
    {"allow-shell", false, ALLOW_SHELL},
    {"ch", false, ACTION + MD_ACTION_CHECK}, // short for --check, not for --checkpoint
    {"che", false, ACTION + MD_ACTION_CHECK},
    {"chec", false, ACTION + MD_ACTION_CHECK},
    {"version", false, ACTION + MD_ACTION_VERSION},
    {"help", false, ACTION + MD_ACTION_HELP},
    {"h", false, ACTION + MD_ACTION_HELP},
    {"in", true, SCRIPT},
    {"i", true, SCRIPT},
    {"var", true, VAR},
    {"v", true, VAR},
    {"log", true, LOG},
    {"l", true, LOG},
    {"screen", true, SCREEN},
    {"sc", true, SCREEN},
    {"echo", true, ECHO},
    {"e", true, ECHO},
    {"partition", true, PARTITION},
    {"p", true, PARTITION},
    {"plog", true, PLOG},
    {"pscreen", true, PSCREEN},
    {"pa", true, IGNORED_LIST}, // short for -package
    {"suffix", true, IGNORED_LIST},
    {"sf", true, IGNORED_LIST},
    {"package", true, IGNORED_LIST},
    {"pk", true, IGNORED_LIST},
    {"kokkos", true, IGNORED_LIST},
    {"k", true, IGNORED_LIST},
    {"nocite", false, IGNORED},
    {"nc", false, IGNORED},
    {"nonbuf", false, IGNORED},
    {"nb", false, IGNORED},
    {"cite", true, IGNORED},
    {"c", true, IGNORED},
    {"r", false, UNSUPPORTED}, // LAMMPS's -reorder FILE must not pass for --report
};

// As getopt_long_only has it, which cannot be used since its state is the process's: one dash or two, any
// abbreviation that fits one name only, and a value after = or in the next word.
static MdStatus take_option(MdArgs *line, int *meaning, char **value) {
    char *word = line->word[line->next++], *name = word + 1 + (word[1] == '-'), *end = strchrnul(name, '=');
    size_t length = (size_t)(end - name);
    const Option *found = NULL;
    int matches = 0;
    for (const Option *option = known; option < known + MD_COUNT(known); option++) {
        if (strncmp(option->name, name, length) != 0)
            continue;
        found = option;
        matches = option->name[length] ? matches + 1 : 1;
        if (!option->name[length])
            break;
    }
    if (matches != 1 || found->meaning == UNSUPPORTED || (*end && !found->has_value))
        return md_fail("The option %s is not supported; see --help", word);
    if (found->has_value && !*end && !md_args_more(line))
        return md_fail("The option %s needs a value; see --help", word);
    *meaning = found->meaning;
    *value = *end ? end + 1 : found->has_value ? line->word[line->next++] : NULL;
    return MD_OK;
}

// The word that was taken last and those after it, up to the next option.
static MdArgs take_list(MdArgs *line) {
    int first = line->next - 1;
    double number = 0;
    while (md_args_more(line) && (md_args_peek(line)[0] != '-' || md_parse_real(md_args_peek(line), &number)))
        line->next++;
    return (MdArgs){"-var", line->word + first, line->next - first};
}

static MdStatus choose(const char *option, char *value, const char *choices, int *position) {
    return md_args_choice(&(MdArgs){option, &value, 1}, "the value", choices, position);
}

static MdStatus set(MdOptions *options, int option, char *value) {
    int choice = 0;
    switch (option) {
    case SCRIPT:
        if (options->script)
            return md_fail("Two scripts are named, %s and %s; see --help", options->script, value);
        options->script = value;
        return MD_OK;
    case DEVICE:
        MD_TRY(choose("--device", value, "auto cpu gpu", &choice));
        options->device = (MdDeviceChoice)choice;
        return MD_OK;
    case PRECISION:
        MD_TRY(choose("--precision", value, "mixed double", &choice));
        options->precision = (MdPrecision)choice;
        return MD_OK;
    case SKIN:
        MD_TRY(choose("--skin", value, "auto script", &choice));
        options->keeps_skin = choice;
        return MD_OK;
    case TRANSPORT:
        MD_TRY(choose("--transport", value, MD_TRANSPORT_NAMES, &choice));
        options->transport = (MdTransport)choice;
        return MD_OK;
    case ECHO:
        MD_TRY(choose("-echo", value, MD_LOG_TARGETS, &choice));
        options->echo = (MdLogTarget)choice;
        return MD_OK;
    case REPORT:
    case LOG:
    case SCREEN:
        *(option == REPORT ? &options->report : option == LOG ? &options->log : &options->screen) = value;
        return MD_OK;
    case CHECKPOINT:
        options->checkpoint = value;
        return MD_OK;
    case PLOG:
    case PSCREEN:
        *(option == PLOG ? &options->partition_log : &options->partition_screen) = value;
        return MD_OK;
    case ALLOW_SHELL:
        options->allows_shell = true;
        return MD_OK;
    default:
        return MD_OK;
    }
}

static bool is_partition_term(const char *word) {
    return md_name_matches("+([0-9])?(x+([0-9]))", word);
}

// The terms from `term` on. NxM is N partitions of M ranks, and M is one.
static MdStatus add_partitions(MdOptions *options, const char *term) {
    for (MdArgs *line = &options->line;; term = line->word[line->next++]) {
        const char *times = strchr(term, 'x');
        double count = times ? (double)strtol(term, NULL, 10) : 1,
               size = (double)strtol(times ? times + 1 : term, NULL, 10);
        if (!is_partition_term(term) || count < 1 || size < 1)
            return md_fail("-partition: '%s' is not a term such as 8x2, for eight partitions of two ranks", term);
        double ranks = count * size;
        for (int k = 0; k < options->partitions; k++)
            ranks += options->partition_sizes[k];
        if (ranks > MOST_PARTITION_RANKS)
            return md_fail("-partition: there can be at most %d ranks", MOST_PARTITION_RANKS);
        MD_TRY(MD_RESIZE(options->partition_sizes, options->partitions + (int)count));
        for (int k = 0; k < count; k++)
            options->partition_sizes[options->partitions++] = (int)size;
        if (!is_partition_term(md_args_peek(line)))
            return MD_OK;
    }
}

static MdStatus check_partitions(const MdOptions *options) {
    if (!options->partitions && (options->partition_log || options->partition_screen))
        return md_fail("The options -plog and -pscreen need -partition");
    if (options->partitions && !options->script && options->action <= MD_ACTION_CHECK)
        return md_fail("The option -partition needs a script that is named, as with -in");
    return MD_OK;
}

// In `mdrun -var x 4 in.lj` the script looks like one more value. A list's last word is taken for the script if it
// names a file, no other script is named, and standard input is not a file.
static bool ends_with_script(const MdArgs *list, int needed) {
    struct stat status;
    if (list->count <= needed || (fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode)))
        return false;
    return stat(list->word[list->count - 1], &status) == 0 && S_ISREG(status.st_mode);
}

static MdStatus copy_words(int argc, char *const argv[], MdArgs *line) {
    MD_TRY(MD_NEW(line->word, argc));
    for (; line->count < argc - 1; line->count++)
        MD_TRY(md_text_set(&line->word[line->count], "%s", argv[1 + line->count]));
    return MD_OK;
}

MdStatus md_options_parse(int argc, char *const argv[], MdOptions *options) {
    *options = (MdOptions){.log = "log.lammps", .precision = MD_MIXED, .echo = MD_LOG_FILE};
    MdArgs *line = &options->line, ignored = {0}, *with_script = NULL;
    MD_TRY(copy_words(argc, argv, line));
    MD_TRY(MD_NEW(options->variables, argc));
    while (md_args_more(line) && !md_args_take(line, "--")) {
        int option = SCRIPT;
        char *value = line->word[line->next];
        if (value[0] == '-' && value[1])
            MD_TRY(take_option(line, &option, &value));
        else
            line->next++;
        if (option >= ACTION) {
            options->action = (MdAction)md_max((int)options->action, option - ACTION);
            continue;
        }
        if (option != VAR && option != IGNORED_LIST) {
            MD_TRY(option == PARTITION ? add_partitions(options, value) : set(options, option, value));
            continue;
        }
        MdArgs list = take_list(line);
        if (option == VAR && (list.count < 2 || list.word[0] != value))
            return md_fail("The option -var needs a name and a value, as separate words");
        if (option == VAR)
            options->variables[options->variable_count++] = list;
        if (ends_with_script(&list, option == VAR ? 2 : 1)) {
            ignored = list;
            with_script = option == VAR ? &options->variables[options->variable_count - 1] : &ignored;
        }
    }
    while (md_args_more(line)) // after --
        MD_TRY(set(options, SCRIPT, line->word[line->next++]));
    if (!options->script && with_script)
        options->script = with_script->word[--with_script->count];
    return check_partitions(options);
}

void md_options_free(MdOptions *options) {
    for (int k = 0; k < options->line.count; k++)
        free(options->line.word[k]);
    free(options->line.word);
    free(options->variables);
    free(options->partition_sizes);
}

MdStatus md_options_preset(const MdOptions *options, MdSim *sim) {
    for (int k = 0; k < options->variable_count; k++) {
        const MdArgs *list = &options->variables[k];
        MD_TRY(md_variable_preset(sim, list->word[0], list->word + 1, list->count - 1));
    }
    return MD_OK;
}
