// fix halt: ends a run when a condition holds.
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "expr/value.h"
#include "fix/fix.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/statvfs.h>

enum { TIME_LIMIT, DISK_FREE, VARIABLE };
enum { HARD, SOFT, CONTINUE };

typedef struct {
    MdFix fix;
    int64_t every, tested; // the iteration of a minimiser that was tested last
    int attribute, comparison, consequence;
    MdValue variable;
    double limit;
    bool message, universe;
    char *path;
} Halt;

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    free(((Halt *)source)->path);
}

static MdStatus take_keyword(Halt *halt, MdArgs *args) {
    const char *path = NULL;
    if (md_args_take(args, "error"))
        return md_args_choice(args, "error", "hard soft continue", &halt->consequence);
    if (md_args_take(args, "message"))
        return md_args_bool(args, "message", &halt->message);
    if (md_args_take(args, "universe"))
        return md_args_bool(args, "universe", &halt->universe);
    if (!md_args_take(args, "path"))
        return md_args_unknown(args);
    MD_TRY(md_args_word(args, "the path", &path));
    return md_text_set(&halt->path, "%s", path);
}

static MdStatus create(MD_UNUSED MdSim *sim, MdFix *fix, MdArgs *args) {
    Halt *halt = (Halt *)fix;
    fix->source.destroy = destroy;
    halt->attribute = VARIABLE;
    halt->consequence = SOFT;
    halt->message = true;
    MD_TRY(md_args_long(args, "the interval", 1, INT64_MAX, &halt->every));
    if (md_value_matches(md_args_peek(args), MD_VALUE_VARIABLE))
        MD_TRY(md_value_arg(args, "the attribute", &halt->variable));
    else
        MD_TRY(md_args_choice(args, "attribute", "tlimit diskfree v_name", &halt->attribute));
    MD_TRY(md_args_choice(args, "operator", "< <= > >= == != |^", &halt->comparison));
    MD_TRY(md_args_real(args, "the limit", &halt->limit));
    while (md_args_more(args))
        MD_TRY(take_keyword(halt, args));
    return MD_OK;
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    Halt *halt = (Halt *)fix;
    halt->tested = sim->step;
    return halt->attribute == VARIABLE ? md_value_check(sim, &halt->variable, MD_SCALAR, NULL) : MD_OK;
}

// The same on all ranks: seconds in this run, megabytes free, or the variable.
static MdStatus measure(MdSim *sim, const Halt *halt, double *value) {
    if (halt->attribute == VARIABLE)
        return md_value_get(sim, &halt->variable, value);
    *value = md_clock() - sim->run.began;
    if (halt->attribute == DISK_FREE && md_comm_rank(sim->comm) == 0) {
        const char *path = halt->path ? halt->path : ".";
        struct statvfs disk;
        if (statvfs(path, &disk) != 0)
            return md_fail("fix halt: cannot find the free space at %s: %s", path, strerror(errno));
        *value = (double)disk.f_bavail * (double)disk.f_frsize / (1 << 20);
    }
    return md_comm_broadcast(sim->comm, value, sizeof *value, 0);
}

static bool holds(int comparison, double a, double b) {
    const bool results[] = {(a < b), (a <= b), (a > b), (a >= b), a == b, a != b, (a == 0) != (b == 0)};
    return results[comparison];
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    const Halt *halt = (Halt *)fix;
    double value = 0;
    if (sim->step % halt->every != 0)
        return MD_OK;
    MD_TRY(measure(sim, halt, &value));
    bool is_met = holds(halt->comparison, value, halt->limit), halts = is_met;
    if (halt->universe && sim->job->partition.universe)
        MD_TRY(md_universe_halt(sim->comm, &sim->job->partition, is_met, &halts));
    if (!halts)
        return MD_OK;
    MD_SCOPED char *message = NULL;
    if (is_met)
        MD_TRY(md_text_set(&message, "Fix halt condition for fix-id %s met on step %" PRId64 " with value %.15g",
                           fix->source.id, sim->step, value));
    else
        MD_TRY(md_text_set(&message, "Another partition has halted fix-id %s on step %" PRId64, fix->source.id,
                           sim->step));
    if (halt->consequence == HARD)
        return md_fail("%s", message);
    if (halt->message)
        md_log(sim->log, "%s\n", message);
    sim->run.halts = true;
    sim->skips_runs |= halt->consequence == SOFT;
    return MD_OK;
}

// After the first evaluation of each iteration.
static MdStatus min_post_force(MdSim *sim, MdFix *fix) {
    Halt *halt = (Halt *)fix;
    bool is_new = halt->tested != sim->step;
    halt->tested = sim->step;
    return is_new ? end_of_step(sim, fix) : MD_OK;
}

MD_FIX_STYLE(halt) = {"halt", sizeof(Halt), create,
                      .hook = {[MD_INIT] = init, [MD_END_OF_STEP] = end_of_step, [MD_MIN_POST_FORCE] = min_post_force}};
