// fix print: a line of text with its variables substituted, every so many steps.
#include "base/log.h"
#include "base/memory.h"
#include "expr/substitute.h"
#include "fix/fix.h"
#include "io/interval.h"
#include "io/text_file.h"

typedef struct {
    MdFix fix;
    MdInterval interval;
    int64_t due;
    char *text;
    bool screen;
    MdTextFile file;
} Print;

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    Print *print = (Print *)source;
    free(print->text);
    md_text_file_release(&print->file);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Print *print = (Print *)fix;
    const char *text = NULL, *path = NULL, *title = NULL;
    bool append = false;
    fix->source.destroy = destroy;
    fix->file = &print->file;
    print->screen = true;
    MD_TRY(md_interval_arg(args, 1, &print->interval));
    MD_TRY(md_args_word(args, "the text", &text));
    MD_TRY(md_text_set(&print->text, "%s", text));
    while (md_args_more(args)) {
        if (md_text_file_take(args, &append)) {
            MD_TRY(md_args_word(args, "the file", &path));
        } else if (md_args_take(args, "screen")) {
            MD_TRY(md_args_bool(args, "screen", &print->screen));
        } else if (md_args_take(args, "title")) {
            MD_TRY(md_args_word(args, "the title", &title));
        } else {
            return md_args_unknown(args);
        }
    }
    if (path)
        MD_TRY(md_text_file_open(sim, &print->file, path, append));
    if (title)
        md_text_file_print(&print->file, "%s\n", title);
    else
        md_text_file_print(&print->file, "# Fix print output for fix %s\n", fix->source.id);
    return md_text_file_flush(&print->file);
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    Print *print = (Print *)fix;
    if (sim->step != print->due)
        return MD_OK;
    MD_SCOPED char *line = NULL;
    MD_TRY(md_text_set(&line, "%s", print->text));
    MD_TRY(md_substitute(&line, md_look_up, sim));
    if (print->screen)
        md_log(sim->log, "%s\n", line);
    if (print->file.inherited) // so that the lines keep their order
        MD_TRY(md_log_flush(sim->log));
    md_text_file_print(&print->file, "%s\n", line);
    MD_TRY(md_text_file_flush(&print->file));
    return md_interval_next(sim, &print->interval, &print->due);
}

static MdStatus setup(MdSim *sim, MdFix *fix) {
    Print *print = (Print *)fix;
    if (!print->interval.every || sim->step % print->interval.every != 0)
        return md_interval_next(sim, &print->interval, &print->due);
    print->due = sim->step;
    return end_of_step(sim, fix);
}

MD_FIX_STYLE(print) = {"print", sizeof(Print), create, .hook = {[MD_SETUP] = setup, [MD_END_OF_STEP] = end_of_step}};
