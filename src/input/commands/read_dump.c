// Reading trajectories.
#include "base/log.h"
#include "base/memory.h"
#include "input/command.h"
#include "run/rerun.h"

#include <inttypes.h>

static MdStatus load_step(MdSim *sim, const MdLoadRule *rule, MdDumpReader *reader, int64_t step) {
    do
        MD_TRY(reader->next(reader));
    while (!reader->ended && reader->step != step);
    if (reader->ended)
        return md_fail("read_dump: %s has no frame of step %" PRId64, reader->path, step);
    int64_t before = sim->atom_count;
    MD_TRY(md_load_frame(sim, rule, reader));
    md_log(sim->log,
           "  %" PRId64 " atoms before read\n  %" PRId64 " atoms in snapshot\n  %" PRId64 " atoms after read\n", before,
           reader->atoms, sim->atom_count);
    return MD_OK;
}

MD_COMMAND(read_dump) {
    const char *path = NULL;
    int64_t step = 0;
    MdLoadRule rule;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_args_word(args, "the file", &path));
    MD_TRY(md_args_long(args, "the step", 0, MD_LAST_STEP, &step));
    MD_TRY(md_load_args(sim, args, &rule));
    if (sim->dry) // the script may be the one that writes the file
        return MD_OK;
    __attribute__((cleanup(md_dump_reader_close))) MdDumpReader *reader = NULL;
    MD_TRY(md_dump_reader_open(sim, path, &rule.request, &reader));
    return load_step(sim, &rule, reader, step);
}

// Sets *taken to whether the next word is a keyword.
static MdStatus take_keyword(MdArgs *args, MdRerun *rerun, bool *taken) {
    const struct {
        const char *name;
        int64_t *value;
    } steps[] = {{"first", &rerun->first},
                 {"last", &rerun->last},
                 {"every", &rerun->every},
                 {"start", &rerun->start},
                 {"stop", &rerun->stop}};
    *taken = true;
    for (int k = 0; k < MD_COUNT(steps); k++)
        if (md_args_take(args, steps[k].name))
            return md_args_long(args, steps[k].name, 0, MD_LAST_STEP, steps[k].value);
    if (md_args_take(args, "skip"))
        return md_args_int(args, "skip", 1, INT32_MAX, &rerun->skip);
    if (md_args_take(args, "post"))
        return md_args_bool(args, "post", &rerun->post);
    *taken = false;
    return MD_OK;
}

MD_COMMAND(rerun) {
    MdRerun rerun = {args->word + args->next, .last = MD_LAST_STEP, .start = -1, .stop = -1, .skip = 1};
    MD_TRY(md_sim_needs_box(sim, args->command));
    for (bool taken = false; !md_args_take(args, "dump");) {
        bool among_files = args->word + args->next == rerun.paths + rerun.path_count;
        if (!md_args_more(args))
            return md_fail("rerun: expected 'dump' and the fields to read");
        MD_TRY(take_keyword(args, &rerun, &taken));
        if (!taken && !among_files)
            return md_args_unknown(args);
        rerun.path_count += !taken;
        args->next += !taken;
    }
    if (!rerun.path_count)
        return md_fail("rerun: expected a file");
    MD_TRY(md_load_args(sim, args, &rerun.rule));
    return sim->skips_runs ? MD_OK : md_rerun(sim, &rerun);
}
