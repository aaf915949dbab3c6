#include "io/shards.h"

#include "base/memory.h"

#include <errno.h>
#include <sys/random.h>
#include <unistd.h>

MdStatus md_shard_rule_take(MdLog *log, MdArgs *args, const char *name, MdShardRule *rule, bool *taken) {
    bool counts_files = md_args_take(args, "nfile");
    if (!(*taken = counts_files || md_args_take(args, "fileper")))
        return MD_OK;
    const char *keyword = args->word[args->next - 1];
    int number = 0;
    MD_TRY(md_args_int(args, keyword, 1, INT32_MAX, &number));
    *rule = counts_files ? (MdShardRule){.files = number} : (MdShardRule){.ranks_per_file = number};
    if (!md_shards_named(name))
        md_warn(log, "%s: %s has no effect, because the name %s has no %%", args->command, keyword, name);
    return MD_OK;
}

MdShards md_shards_for(const MdComm *comm, const char *name, MdShardRule rule) {
    int ranks = md_comm_size(comm);
    if (!md_shards_named(name))
        return (MdShards){1, ranks};
    if (rule.ranks_per_file)
        return (MdShards){(ranks - 1) / rule.ranks_per_file + 1, ranks, rule.ranks_per_file};
    return (MdShards){rule.files && rule.files < ranks ? rule.files : ranks, ranks};
}

int md_shard_of_rank(const MdShards *shards, int rank) {
    return shards->ranks_per_file ? rank / shards->ranks_per_file
                                  : (int)((int64_t)rank * shards->count / shards->ranks);
}

int md_shard_first_rank(const MdShards *shards, int shard) {
    if (shard == shards->count)
        return shards->ranks;
    return shards->ranks_per_file ? shard * shards->ranks_per_file
                                  : (int)md_even_start(shards->ranks, shards->count, shard);
}

int md_shard_written_by(const MdShards *shards, int rank) {
    int shard = md_shard_of_rank(shards, rank);
    return md_shard_first_rank(shards, shard) == rank ? shard : -1;
}

int64_t md_even_start(int64_t total, int parts, int k) {
    return total / parts * k + (total % parts * k + parts - 1) / parts;
}

// These are the ranges of `sort id` in LAMMPS, if the IDs are consecutive.
int64_t md_shard_first_atom(int64_t atoms, int shards, int shard) {
    if (atoms <= shards)
        return shard < atoms ? shard : atoms;
    return (md_even_start(2 * atoms - 1, shards, shard) + 1) / 2;
}

MdStatus md_shard_path(char **path, const char *name, int shard) {
    const char *mark = strchr(name, '%');
    if (!mark)
        return md_text_set(path, "%s", name);
    return shard == MD_SHARD_BASE ? md_text_set(path, "%.*sbase%s", (int)(mark - name), name, mark + 1)
                                  : md_text_set(path, "%.*s%d%s", (int)(mark - name), name, shard, mark + 1);
}

MdStatus md_set_name_make(MdSetName *set, const char *folder, const char *name) {
    set->mark = md_shards_named(name) ? (int)(strcspn(name, "%") + (folder ? strlen(folder) + 1 : 0)) : -1;
    MD_TRY(md_shard_path(&set->base, name, MD_SHARD_BASE));
    return folder ? md_text_set(&set->base, "%s/%s", folder, set->base) : MD_OK;
}

MdStatus md_set_name_find_mark(MdSetName *set) {
    MD_SCOPED char *path = NULL;
    int found = -1;
    if (set->mark >= 0)
        return MD_OK;
    for (const char *at = set->base; (at = strstr(at, "base")); at++) {
        set->mark = (int)(at - set->base);
        MD_TRY(md_set_name_shard(set, 0, &path));
        found = access(path, F_OK) == 0 ? set->mark : found;
    }
    set->mark = found >= 0 ? found : set->mark;
    if (set->mark >= 0)
        return MD_OK;
    return md_fail("%s is the base of a set of shards, so its name must have 'base' where theirs have a number",
                   set->base);
}

MdStatus md_set_name_shard(const MdSetName *set, int shard, char **path) {
    return md_text_set(path, "%.*s%d%s", set->mark, set->base, shard, set->base + set->mark + strlen("base"));
}

void md_set_name_free(MdSetName *set) {
    md_text_clear(&set->base);
}

MdStatus md_shards_new_id(MdComm *comm, int64_t *id) {
    if (md_comm_rank(comm) == 0 && getrandom(id, sizeof *id, 0) < 0)
        return md_fail("Cannot draw the ID of a set of files: %s", strerror(errno));
    *id |= 1;
    return md_comm_broadcast(comm, id, sizeof *id, 0);
}
