// Commands for the screen, the log and the working directory.
#include "base/log.h"
#include "base/memory.h"
#include "base/names.h"
#include "comm/comm.h"
#include "input/script.h"
#include "io/text_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// With no sync, which would slow a loop of these commands a thousandfold.
static MdStatus print_to_file(MdSim *sim, const char *path, bool append, const char *text) {
    MdTextFile file = {0};
    MdStatus status = md_text_file_open(sim, &file, path, append);
    md_text_file_print(&file, "%s\n", text);
    if (status == MD_OK)
        status = md_text_file_close(&file, false);
    md_text_file_release(&file);
    return status;
}

MD_COMMAND(print) {
    const char *given = NULL, *path = NULL;
    bool screen = true, append = false, universe = false; // there is one partition, so `universe` adds nothing
    MD_TRY(md_args_word(args, "the text", &given));
    while (md_args_more(args)) {
        if (md_text_file_take(args, &append)) {
            MD_TRY(md_args_word(args, "the file", &path));
        } else if (md_args_take(args, "screen")) {
            MD_TRY(md_args_bool(args, "screen", &screen));
        } else if (md_args_take(args, "universe")) {
            MD_TRY(md_args_bool(args, "universe", &universe));
        } else {
            return md_args_unknown(args);
        }
    }
    MD_SCOPED char *text = NULL;
    MD_TRY(md_script_substitute(script, given, &text));
    if (screen)
        md_log("%s\n", text);
    if (path)
        MD_TRY(print_to_file(sim, path, append, text));
    return md_log_flush();
}

MD_COMMAND(echo) {
    int targets = 0;
    MD_TRY(md_args_choice(args, "the target", MD_LOG_TARGETS, &targets));
    script->echo = (MdLogTarget)targets;
    return MD_OK;
}

MD_COMMAND(log) {
    const char *path = NULL;
    MD_TRY(md_args_word(args, "the file", &path));
    bool append = md_args_take(args, "append");
    MD_TRY(md_args_end(args));
    return sim->dry ? MD_OK : md_log_open(MD_LOG_FILE, path, append);
}

// With its parents.
static MdStatus make_directory(const char *path) {
    MD_SCOPED char *part = NULL;
    for (size_t end = 0; path[end];) {
        end += 1 + strcspn(path + end + 1, "/");
        MD_TRY(md_text_set(&part, "%.*s", (int)end, path));
        if (mkdir(part, 0777) != 0 && errno != EEXIST)
            return md_fail("shell mkdir: cannot make %s: %s", part, strerror(errno));
    }
    return MD_OK;
}

MD_COMMAND(shell) {
    const char *action = NULL, *path = NULL;
    MD_TRY(md_args_word(args, "the action", &action));
    if (strcmp(action, "cd") == 0) {
        MD_TRY(md_args_word(args, "the directory", &path));
        return chdir(path) == 0 ? MD_OK : md_fail("shell cd: cannot enter %s: %s", path, strerror(errno));
    }
    if (strcmp(action, "mkdir") != 0)
        return md_fail("shell: '%s' is not supported: a script may use cd and mkdir, and starts no program", action);
    md_args_take(args, "-p");
    do {
        MD_TRY(md_args_word(args, "the directory", &path));
        if (md_comm_rank() == 0 && !sim->dry)
            MD_TRY(make_directory(path));
    } while (md_args_more(args));
    return md_comm_agree(); // so that no rank enters the directory before it is there
}

// LAMMPS reports on its own build and internals here. No script can read that, unless it goes to a file.
MD_COMMAND(info) {
    for (; md_args_more(args); args->next++)
        if (md_name_matches("append overwrite", md_args_peek(args)))
            return md_fail("info: writing to a file is not supported");
    md_warn("info is skipped");
    return MD_OK;
}
