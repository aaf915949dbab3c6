// write_restart, read_restart and restart.
#include "state/restart.h"
#include "base/memory.h"
#include "domain/domain.h"
#include "input/command.h"
#include "state/lineage.h"
#include "state/path.h"

#include <string.h>

static MdStatus take_name(MdArgs *args, char **name) {
    const char *word = NULL;
    MD_TRY(md_args_word(args, "the file", &word));
    return md_text_set(name, "%s", word);
}

// noinit tells LAMMPS not to check the set-up first.
static MdStatus take_keywords(const MdSim *sim, MdArgs *args, const char *name, MdShardRule *rule) {
    for (bool taken = false; md_args_more(args);) {
        MD_TRY(md_shard_rule_take(sim->log, args, name, rule, &taken));
        if (!taken && !md_args_take(args, "noinit"))
            return md_args_unknown(args);
    }
    return MD_OK;
}

MD_COMMAND(write_restart) {
    MD_SCOPED char *name = NULL, *path = NULL;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(take_name(args, &name));
    MdShardRule rule = {0};
    MD_TRY(take_keywords(sim, args, name, &rule));
    MD_TRY(md_path_for_step(&path, name, sim->step));
    MD_TRY(md_edit_atoms(sim));
    MD_TRY(md_domain_fit_box(sim));
    return md_restart_write(sim, &(MdArchiveTarget){NULL, path, rule}, false);
}

MD_COMMAND(read_restart) {
    MD_SCOPED char *name = NULL, *path = NULL;
    MD_TRY(md_sim_needs_no_box(sim, args->command));
    MD_TRY(take_name(args, &name));
    if (!md_args_take(args, "remap")) // atoms always go to the rank that owns them
        md_args_take(args, "noremap");
    MD_TRY(md_args_end(args));
    MD_TRY(md_path_latest(sim->comm, &path, name));
    MD_TRY(md_restart_read(sim, path));
    return md_lineage_check_matches(sim, name);
}

MD_COMMAND(restart) {
    MD_SCOPED char *name = NULL, *other_name = NULL;
    MdInterval interval;
    MD_TRY(md_interval_arg(args, 0, &interval));
    if (!interval.every && !interval.next.kind) {
        md_restart_cancel(sim);
        return MD_OK;
    }
    MD_TRY(take_name(args, &name));
    if ((args->count - args->next) % 2)
        MD_TRY(take_name(args, &other_name));
    else if (!strchr(name, '*'))
        MD_TRY(md_text_set(&name, "%s.*", name));
    MdShardRule rule = {0};
    MD_TRY(take_keywords(sim, args, other_name && md_shards_named(other_name) ? other_name : name, &rule));
    return md_restart_schedule(sim, &interval, name, other_name, rule);
}
