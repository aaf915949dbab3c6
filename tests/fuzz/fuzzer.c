// The libFuzzer harness for every parser; run.sh starts it. MDRUN_FUZZ names the parser. An input may fail with a
// message, but must not crash, hang, leak, or fail without one. MDRUN_FUZZ_ERRORS=1 shows the messages.
#include "base/memory.h"
#include "comm/open.h"
#include "expr/variable.h"
#include "input/check.h"
#include "input/script.h"
#include "io/writer.h"
#include "run/simulation.h"

#include <stdio.h>
#include <string.h>

#define INPUT "input"
#define SYSTEM "lattice sc 1\nregion box block 0 2 0 2 0 2\ncreate_box 2 box\ncreate_atoms 1 box\nmass * 1\n"
#define VALUES                                                                                                         \
    SYSTEM "compute t all temp\ncompute k all ke/atom\nvariable e equal 2\nvariable a atom x\n"                        \
           "variable v vector [1,2,3]\nrun 0\n"
#define CRYSTAL(units, style)                                                                                          \
    "units " units "\nlattice fcc 3.8\nregion box block 0 1 0 1 0 1\ncreate_box 2 box\ncreate_atoms 1 box basis 2 2\n" \
    "mass * 28\nneighbor 0.2 bin\npair_style " style "\n"
#define EMPTY_BOX(style)                                                                                               \
    "atom_style " style "\nregion box block 0 9 0 9 -0.5 6\ncreate_box 4 box bond/types 3 angle/types 2\n"             \
    "labelmap atom 1 back 2 side\n"
#define BONDED_LABELS "labelmap bond 1 stiff 2 soft\nlabelmap angle 1 bend\n"
#define BONDED_STYLES "pair_style soft 1.5\nbond_style hybrid harmonic fene\nangle_style harmonic\n"
#define TRIMER                                                                                                         \
    EMPTY_BOX("angle")                                                                                                 \
    "create_atoms 1 single 1 1 1\ncreate_atoms 1 single 2 1 1\ncreate_atoms 2 single 2 2 1\nmass * 1\n"                \
    "create_bonds single/bond 1 1 2\ncreate_bonds single/angle 1 1 2 3\nvariable k equal 2\n"
#define PROPERTIES "fix own all property/atom i_a d2_b 2\nfix more all property/atom mol q rmass ghost yes\n"
#define STEP "\nfix move all nve\nrun 1"

// The commands read the file INPUT. A line that ends in @ gets the input as its last word instead. Where a parser has
// several rows, the first byte of the input picks one: 0 the first, 1 the second, and so on.
typedef struct {
    const char *parser, *commands;
} Target;
static const Target targets[] = {
    {"script", NULL},
    {"formula", VALUES "variable f equal @\nprint ${f}"},
    {"formula", VALUES "variable f atom @\ngroup chosen variable f"},
    {"data", "pair_style lj/cut 2.5\nread_data " INPUT},
    {"data", PROPERTIES "read_data " INPUT " fix own colours NULL fix more NULL Extras"},
    {"table", SYSTEM "pair_style table spline 20\npair_coeff * * " INPUT " LISTED"},
    {"dump", SYSTEM "read_dump " INPUT " 0 x y z box yes add yes"},
    {"dump", SYSTEM "read_dump " INPUT ".bin 1 x y z vx ix box yes add keep"}, // run.sh makes that a link
    {"potential", CRYSTAL("metal", "eam") "pair_coeff 1 1 " INPUT "\npair_coeff 2 2 ../sample.eam" STEP},
    {"potential", CRYSTAL("real", "eam/alloy") "pair_coeff * * " INPUT " Big Cu" STEP},
    {"potential", CRYSTAL("metal", "eam/fs") "pair_coeff * * " INPUT " Cu Big" STEP},
    {"potential", CRYSTAL("metal", "sw") "pair_coeff * * " INPUT " Si X" STEP},
    {"potential", CRYSTAL("metal", "tersoff") "pair_coeff * * " INPUT " Si X" STEP},
    {"potential", CRYSTAL("real", "tersoff/zbl") "pair_coeff * * " INPUT " X Si" STEP},
    {"molecule", EMPTY_BOX("full") BONDED_LABELS "molecule m " INPUT " toff 1\ncreate_atoms 0 random 2 7 NULL mol m 3"},
    {"molecule", EMPTY_BOX("bond") "molecule m " INPUT "\ncreate_atoms 1 random 2 7 NULL mol m 3 overlap 0.5"},
    {"molecule", "atom_style sphere\nregion box block 0 9 0 9 0 9\ncreate_box 1 box\nmolecule m " INPUT " scale 2\n"
                 "create_atoms 0 single 1 1 1 mol m 3"},
    {"bonds", "atom_style full\n" BONDED_STYLES "special_bonds lj 0 0.5 1\nread_data " INPUT STEP},
    {"bonds", EMPTY_BOX("full") BONDED_LABELS "read_data " INPUT " add append offset 1 1 0 0 0 nocoeff"},
    {"bonds", "atom_style full\nread_data " INPUT " nocoeff\nreplicate 2 1 1\nreset_atoms mol all"},
    {"lepton", TRIMER "pair_style lepton 2\npair_coeff * * @" STEP},
    {"lepton", TRIMER "pair_style zero 2\npair_coeff * *\nbond_style lepton\nbond_coeff * 0.9 @" STEP},
    {"lepton", TRIMER "pair_style zero 2\npair_coeff * *\nangle_style lepton\nangle_coeff * 100 @" STEP},
};

static const Target *rows;
static int row_count;
static MdBackend *backend;

int LLVMFuzzerInitialize(MD_UNUSED int *argc, MD_UNUSED char ***argv) {
    const char *parser = getenv("MDRUN_FUZZ");
    for (int k = 0; parser && k < MD_COUNT(targets); k++)
        if (strcmp(targets[k].parser, parser) == 0 && !row_count++)
            rows = targets + k;
    if (!rows || md_cpu_open(MD_MIXED, &backend) != MD_OK)
        abort();
    return 0;
}

// A script only gets the dry pass of --check, which runs no step and writes no file.
static MdStatus check_script(const MdSim *sim) {
    MdReader reader = {0};
    MdStatus status = md_reader_open(sim->comm, &reader, INPUT);
    if (status == MD_OK)
        status = md_check_list(sim, &(MdOptions){0}, &reader);
    md_reader_close(&reader);
    return status;
}

// The input is not split, and no variable in it is replaced.
static MdStatus execute(MdScript *script, char *line, char *input) {
    if (!strchr(line, '@'))
        return md_script_execute(script, line);
    char *command = strsep(&line, " "), *words[4];
    int count = 0;
    while (line)
        words[count++] = strsep(&line, " ");
    words[count - 1] = input;
    return md_script_dispatch(script, &(MdArgs){command, words, count});
}

static MdStatus run_commands(MdSim *sim, const char *commands, char *input) {
    MdScript script = {.sim = sim};
    MD_SCOPED char *text = NULL;
    MD_TRY(md_text_set(&text, "%s", commands));
    MD_TRY(md_simulation_start(sim, backend));
    for (char *rest = text; rest;)
        MD_TRY(execute(&script, strsep(&rest, "\n"), input));
    return MD_OK;
}

// Scripts name files to read and folders to enter. Keep them to the fuzzer's own folder.
static bool leaves_folder(const char *text) {
    for (const char *slash = text; (slash = strchr(slash, '/')); slash++)
        if (slash == text || strchr(" \t\n\v\f\r\"'(),}", slash[-1]))
            return true;
    return strstr(text, "..") || strstr(text, "shell");
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    MdSim sim = {&MD_ALONE, &(MdLog){0}, &MD_IDLE_WRITER, &(MdJob){.stop = &(MdStopFlag){0}}};
    const char *commands = rows->commands;
    if (row_count > 1 && size) {
        commands = rows[(unsigned)(*data++ - '0') % row_count].commands;
        size--;
    }
    MD_SCOPED char *text = strndup(data, size);
    if (!commands && leaves_folder(text))
        return 0;
    FILE *file = fopen(INPUT, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    md_error_clear();
    MdStatus status = commands ? run_commands(&sim, commands, text) : check_script(&sim);
    if (status != MD_OK && !md_error()->message[0])
        abort();
    if (status != MD_OK && getenv("MDRUN_FUZZ_ERRORS"))
        fprintf(stderr, "%s\n", md_error()->message);
    md_simulation_stop(&sim);
    md_variables_free(&sim);
    return 0;
}
