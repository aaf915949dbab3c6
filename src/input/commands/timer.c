// timer: a limit on the wall time. Its other keywords choose how LAMMPS times a run, and change nothing here.
#include "base/clock.h"
#include "base/memory.h"
#include "base/names.h"
#include "input/command.h"

#include <string.h>

// Seconds, MM:SS or HH:MM:SS.
static MdStatus take_timeout(MdTimer *timer, MdArgs *args) {
    const char *word = NULL;
    MD_TRY(md_args_word(args, "the timeout", &word));
    timer->limited = !md_name_matches("off unlimited", word);
    MD_SCOPED char *text = NULL;
    MD_TRY(md_text_set(&text, "%s", word));
    double seconds = 0, part = 0;
    char *rest = timer->limited ? text : NULL;
    for (int parts = 1; rest; parts++) {
        if (!md_parse_real(strsep(&rest, ":"), &part) || part < 0 || parts > 3)
            return md_fail("timer: the timeout must be seconds, MM:SS, HH:MM:SS or off, not '%s'", word);
        seconds = 60 * seconds + part;
    }
    timer->deadline = md_clock() + seconds;
    timer->expired = timer->limited && seconds == 0;
    return MD_OK;
}

MD_COMMAND(timer) {
    while (md_args_more(args)) {
        if (md_args_take(args, "timeout")) {
            MD_TRY(take_timeout(&sim->timer, args));
            sim->skips_runs = sim->timer.expired;
        } else if (md_args_take(args, "every")) {
            MD_TRY(md_args_int(args, "every", 1, INT32_MAX, &sim->timer.every));
        } else if (md_name_matches("off loop normal full sync nosync", md_args_peek(args))) {
            args->next++;
        } else {
            return md_args_unknown(args);
        }
    }
    return MD_OK;
}
