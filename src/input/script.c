// Reads a script and runs its commands.
#include "base/memory.h"
#include "comm/comm.h"
#include "command_list.h"
#include "input/command.h"
#include "plan/plan.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define DECLARE(name) MdCommand md_command_##name;
MD_EACH_COMMAND(DECLARE)
#define ENTRY(name) {#name, md_command_##name},
static const struct {
    const char *name;
    MdCommand *run;
} commands[] = {MD_EACH_COMMAND(ENTRY)};

static MdStatus run_line(MdSim *sim, const char *text) {
    MD_SCOPED char *line = NULL;
    MD_SCOPED char **words = NULL;
    MD_TRY(md_text_set(&line, "%.*s", (int)strcspn(text, "#"), text));
    MD_TRY(MD_NEW(words, strlen(line) + 1));
    char *rest = NULL;
    MdArgs args = {strtok_r(line, " \t\r", &rest), words};
    if (!args.command)
        return MD_OK;
    while ((words[args.count] = strtok_r(NULL, " \t\r", &rest)))
        args.count++;
    for (int k = 0; k < MD_COUNT(commands); k++)
        if (strcmp(commands[k].name, args.command) == 0) {
            MD_TRY(commands[k].run(sim, &args, NULL));
            MD_TRY(md_args_end(&args));
            return md_plan_end_command(sim);
        }
    return md_fail("Command '%s' is not supported", args.command);
}

static MdStatus read_text(const char *path, char **text) {
    int64_t length = 0;
    if (md_comm_rank() == 0) {
        FILE *file = path ? fopen(path, "r") : stdin;
        if (!file)
            return md_fail("Cannot open the script %s: %s", path, strerror(errno));
        size_t capacity = 0;
        length = getdelim(text, &capacity, '\0', file);
        length = length < 0 ? 0 : length;
        fclose(file);
    }
    MD_TRY(md_comm_broadcast(&length, sizeof length, 0));
    MD_TRY(MD_RESIZE(*text, length + 1));
    (*text)[length] = '\0';
    return md_comm_broadcast(*text, (size_t)length, 0);
}

MdStatus md_script_run(MdSim *sim, const char *path) {
    MD_SCOPED char *text = NULL;
    MD_TRY(read_text(path, &text));
    long number = 1;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")); number++)
        if (run_line(sim, line) != MD_OK) {
            md_error_locate(path ? path : "standard input", number, line);
            return MD_ERROR;
        }
    return MD_OK;
}
