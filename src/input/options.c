#include "input/options.h"

#include "base/memory.h"
#include "expr/variable.h"

#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

const char md_options_help[] =
    "Usage: mdrun [options] SCRIPT\n"
    "Runs a LAMMPS input script. It may also be named with -in, or come on standard input.\n"
    "\n"
    "  --device auto|cpu|gpu        where to run (auto: on a GPU if there is one)\n"
    "  --precision mixed|double     of the pair arithmetic (mixed)\n"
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
    "  -sf, -pk, -k, -nocite        accepted for the sake of job scripts; they change nothing\n";

enum { SCRIPT = 1, DEVICE, PRECISION, TRANSPORT, REPORT, CHECKPOINT, ALLOW_SHELL, VAR, LOG, SCREEN, ECHO };
enum { IGNORED = ECHO + 1, IGNORED_LIST, UNSUPPORTED };
enum { ACTION = 256 }; // plus an MdAction

static const struct option known[] = {
    {"device", required_argument, NULL, DEVICE},
    {"precision", required_argument, NULL, PRECISION},
    {"transport", required_argument, NULL, TRANSPORT},
    {"devices", no_argument, NULL, ACTION + MD_ACTION_DEVICES},
    {"check", no_argument, NULL, ACTION + MD_ACTION_CHECK},
    {"report", required_argument, NULL, REPORT},
    {"checkpoint", required_argument, NULL, CHECKPOINT},
    {"allow-shell", no_argument, NULL, ALLOW_SHELL},
    {"ch", no_argument, NULL, ACTION + MD_ACTION_CHECK}, // short for --check, not for --checkpoint
    {"che", no_argument, NULL, ACTION + MD_ACTION_CHECK},
    {"chec", no_argument, NULL, ACTION + MD_ACTION_CHECK},
    {"version", no_argument, NULL, ACTION + MD_ACTION_VERSION},
    {"help", no_argument, NULL, ACTION + MD_ACTION_HELP},
    {"h", no_argument, NULL, ACTION + MD_ACTION_HELP},
    {"in", required_argument, NULL, SCRIPT},
    {"i", required_argument, NULL, SCRIPT},
    {"var", required_argument, NULL, VAR},
    {"v", required_argument, NULL, VAR},
    {"log", required_argument, NULL, LOG},
    {"l", required_argument, NULL, LOG},
    {"screen", required_argument, NULL, SCREEN},
    {"sc", required_argument, NULL, SCREEN},
    {"echo", required_argument, NULL, ECHO},
    {"e", required_argument, NULL, ECHO},
    {"suffix", required_argument, NULL, IGNORED_LIST},
    {"sf", required_argument, NULL, IGNORED_LIST},
    {"package", required_argument, NULL, IGNORED_LIST},
    {"pk", required_argument, NULL, IGNORED_LIST},
    {"kokkos", required_argument, NULL, IGNORED_LIST},
    {"k", required_argument, NULL, IGNORED_LIST},
    {"nocite", no_argument, NULL, IGNORED},
    {"nc", no_argument, NULL, IGNORED},
    {"nonbuf", no_argument, NULL, IGNORED},
    {"nb", no_argument, NULL, IGNORED},
    {"cite", required_argument, NULL, IGNORED},
    {"c", required_argument, NULL, IGNORED},
    {"r", no_argument, NULL, UNSUPPORTED}, // LAMMPS's -reorder FILE must not pass for --report
    {0},
};

// The option's argument and the words after it, up to the next option.
static MdArgs take_list(int argc, char **argv) {
    int first = optind - 1;
    double number = 0;
    while (optind < argc && (argv[optind][0] != '-' || md_parse_real(argv[optind], &number)))
        optind++;
    return (MdArgs){"-var", argv + first, optind - first};
}

static MdStatus choose(const char *option, const char *choices, int *position) {
    return md_args_choice(&(MdArgs){option, &optarg, 1}, "the value", choices, position);
}

static MdStatus set(MdOptions *options, int option, const char *word) {
    int choice = 0;
    switch (option) {
    case SCRIPT:
        if (options->script)
            return md_fail("Two scripts are named, %s and %s; see --help", options->script, optarg);
        options->script = optarg;
        return MD_OK;
    case DEVICE:
        MD_TRY(choose("--device", "auto cpu gpu", &choice));
        options->device = (MdDeviceChoice)choice;
        return MD_OK;
    case PRECISION:
        MD_TRY(choose("--precision", "mixed double", &choice));
        options->precision = (MdPrecision)choice;
        return MD_OK;
    case TRANSPORT:
        MD_TRY(choose("--transport", MD_TRANSPORT_NAMES, &choice));
        options->transport = (MdTransport)choice;
        return MD_OK;
    case ECHO:
        MD_TRY(choose("-echo", MD_LOG_TARGETS, &choice));
        options->echo = (MdLogTarget)choice;
        return MD_OK;
    case REPORT:
    case LOG:
    case SCREEN:
        *(option == REPORT ? &options->report : option == LOG ? &options->log : &options->screen) = optarg;
        return MD_OK;
    case CHECKPOINT:
        options->checkpoint = optarg;
        return MD_OK;
    case ALLOW_SHELL:
        options->allows_shell = true;
        return MD_OK;
    case IGNORED:
        return MD_OK;
    case ':':
        return md_fail("The option %s needs a value; see --help", word);
    default:
        return md_fail("The option %s is not supported; see --help", word);
    }
}

// In `mdrun -var x 4 in.lj` the script looks like one more value. A list's last word is taken for the script if it
// names a file, no other script is named, and standard input is not a file.
static bool ends_with_script(const MdArgs *list, int needed) {
    struct stat status;
    if (list->count <= needed || (fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode)))
        return false;
    return stat(list->word[list->count - 1], &status) == 0 && S_ISREG(status.st_mode);
}

MdStatus md_options_parse(int argc, char **argv, MdOptions *options) {
    *options = (MdOptions){.log = "log.lammps", .precision = MD_MIXED, .echo = MD_LOG_FILE};
    MD_TRY(MD_NEW(options->variables, argc));
    MdArgs ignored = {0}, *with_script = NULL;
    for (int option; (option = getopt_long_only(argc, argv, "-:", known, NULL)) != -1;) {
        if (option >= ACTION) {
            options->action = (MdAction)md_max((int)options->action, option - ACTION);
            continue;
        }
        if (option != VAR && option != IGNORED_LIST) {
            MD_TRY(set(options, option, argv[optind - 1]));
            continue;
        }
        MdArgs list = take_list(argc, argv);
        if (option == VAR && (list.count < 2 || list.word[0] != optarg))
            return md_fail("The option -var needs a name and a value, as separate words");
        if (option == VAR)
            options->variables[options->variable_count++] = list;
        if (ends_with_script(&list, option == VAR ? 2 : 1)) {
            ignored = list;
            with_script = option == VAR ? &options->variables[options->variable_count - 1] : &ignored;
        }
    }
    for (; optind < argc; optind++) { // after --
        optarg = argv[optind];
        MD_TRY(set(options, SCRIPT, optarg));
    }
    if (!options->script && with_script)
        options->script = with_script->word[--with_script->count];
    return MD_OK;
}

MdStatus md_options_preset(const MdOptions *options, MdSim *sim) {
    for (int k = 0; k < options->variable_count; k++) {
        const MdArgs *list = &options->variables[k];
        MD_TRY(md_variable_preset(sim, list->word[0], list->word + 1, list->count - 1));
    }
    return MD_OK;
}
