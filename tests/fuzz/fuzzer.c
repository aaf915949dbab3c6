// The libFuzzer harness for every parser; run.sh starts it. MDRUN_FUZZ names the parser. An input may fail with a
// message, but must not crash, hang, leak, or fail without one.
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

// Commands that have the parser read the file INPUT, or that prepare for it.
static const struct {
    const char *name, *commands;
} targets[] = {
    {"script", NULL},
    {"formula", SYSTEM "compute t all temp\ncompute k all ke/atom\nvariable e equal 2\nvariable a atom x\n"
                       "variable v vector [1,2,3]\nrun 0"},
    {"data", "pair_style lj/cut 2.5\nread_data " INPUT},
    {"table", SYSTEM "pair_style table spline 20\npair_coeff * * " INPUT " LISTED"},
    {"dump", SYSTEM "read_dump " INPUT " 0 x y z box yes add yes"},
};

static const char *target, *commands;
static MdBackend *backend;

int LLVMFuzzerInitialize(MD_UNUSED int *argc, MD_UNUSED char ***argv) {
    target = getenv("MDRUN_FUZZ");
    int k = 0;
    while (k < MD_COUNT(targets) && (!target || strcmp(targets[k].name, target) != 0))
        k++;
    if (k == MD_COUNT(targets) || md_cpu_open(MD_DOUBLE, &backend) != MD_OK)
        abort();
    commands = targets[k].commands;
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

// As the formula of an equal-style or an atom-style variable. The input's length decides which.
static MdStatus evaluate(MdScript *script, const char *formula) {
    bool per_atom = strlen(formula) % 2;
    char *words[] = {"f", per_atom ? "atom" : "equal", (char *)formula};
    MD_TRY(md_script_dispatch(script, &(MdArgs){"variable", words, MD_COUNT(words)}));
    return md_script_execute(script, per_atom ? "group chosen variable f" : "print ${f}");
}

static MdStatus run_commands(MdSim *sim, const char *input) {
    MdScript script = {.sim = sim};
    MD_SCOPED char *text = NULL;
    MD_TRY(md_text_set(&text, "%s", commands));
    MD_TRY(md_simulation_start(sim, backend));
    for (char *rest = text; rest;)
        MD_TRY(md_script_execute(&script, strsep(&rest, "\n")));
    return strcmp(target, "formula") == 0 ? evaluate(&script, input) : MD_OK;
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
    MD_SCOPED char *text = strndup(data, size);
    if (!commands && leaves_folder(text))
        return 0;
    FILE *file = fopen(INPUT, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    md_error_clear();
    if ((commands ? run_commands(&sim, text) : check_script(&sim)) != MD_OK && !md_error()->message[0])
        abort();
    md_simulation_stop(&sim);
    md_variables_free(&sim);
    return 0;
}
