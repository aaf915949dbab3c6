// Commands for the screen and the log.
#include "base/log.h"
#include "base/memory.h"
#include "base/names.h"
#include "input/script.h"
#include "io/text_file.h"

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
    bool screen = true, append = false, universe = false;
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
        md_log(sim->log, "%s\n", text);
    if (path)
        MD_TRY(print_to_file(sim, path, append, text));
    if (universe && sim->job->partition.universe) {
        MD_TRY(md_text_set(&text, "%s\n", text));
        MD_TRY(md_universe_print(sim->comm, &sim->job->partition, text));
    }
    return md_log_flush(sim->log);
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
    return sim->dry ? MD_OK : md_log_open(sim->log, MD_LOG_FILE, path, append);
}

// LAMMPS reports on its own build and internals here. No script can read that, unless it goes to a file.
MD_COMMAND(info) {
    for (; md_args_more(args); args->next++)
        if (md_name_matches("append overwrite", md_args_peek(args)))
            return md_fail("info: writing to a file is not supported");
    md_warn(sim->log, "info is skipped");
    return MD_OK;
}
