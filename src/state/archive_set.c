// A set takes the place of an older one in a single step, the renaming of its base:
//   1. the shards go on the disk under staged names, which hold the set's ID and so replace nothing;
//   2. the base gets its name;
//   3. the shards get theirs.
// A reader looks for a staged name first. So a kill before 2 leaves the old set whole, and one after it the new.
#include "state/archive_set.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    char text[64];
} StagedName;

static StagedName staged_name(int64_t set, int shard) {
    StagedName name;
    snprintf(name.text, sizeof name.text, "restart.%016" PRIx64 ".%d.staged", (uint64_t)set, shard);
    return name;
}

static int own_shard(const MdArchive *archive) {
    return md_shard_written_by(&archive->shards, md_comm_rank(archive->comm));
}

static MdStatus pass_number(const MdArchiveFile *file, const char *name, int64_t *value) {
    return md_archive_file_values(file, name, MD_ARCHIVE_LONG, 1, value);
}

// ---- Writing

static MdStatus create_shard(MdArchive *archive, int64_t shard) {
    MD_SCOPED char *path = NULL;
    MD_TRY(md_set_name_shard(&archive->name, (int)shard, &path));
    archive->shard.replacement.guard = archive->base.replacement.guard; // a protected file may yet be passed over
    MD_TRY(md_archive_file_create(&archive->shard, path, archive->version));
    archive->shard.replacement.guard = NULL; // the base decides that
    MD_TRY(pass_number(&archive->shard, "set", &archive->set));
    return pass_number(&archive->shard, "shard", &shard);
}

MdStatus md_archive_set_create(MdArchive *archive) {
    int64_t count = archive->shards.count;
    MD_TRY(md_shards_new_id(archive->comm, &archive->set));
    MD_TRY(md_archive_values(archive, "set", MD_ARCHIVE_LONG, 1, &archive->set));
    MD_TRY(md_archive_values(archive, "shards", MD_ARCHIVE_LONG, 1, &count));
    MD_TRY(md_archive_values(archive, "shard_atoms", MD_ARCHIVE_LONG, count, archive->atoms));
    return md_comm_agree_after(archive->comm,
                               own_shard(archive) >= 0 ? create_shard(archive, own_shard(archive)) : MD_OK);
}

static MdStatus stage_shard(MdArchive *archive) {
    MD_TRY(md_archive_file_finish(&archive->shard));
    return md_replace_stage(&archive->shard.replacement, staged_name(archive->set, own_shard(archive)).text);
}

typedef struct {
    bool has_name;
    char suffix[16];             // that a guard has added to the name
    int64_t old_set, old_shards; // of the base that it has replaced
} Outcome;

static MdStatus name_base(MdArchive *archive, Outcome *outcome) {
    MdReplacement *replacement = &archive->base.replacement;
    if (md_archive_peek(archive->name.base, "set", &outcome->old_set) && outcome->old_set)
        md_archive_peek(archive->name.base, "shards", &outcome->old_shards);
    MdStatus status = md_replace_commit(replacement);
    outcome->has_name = !replacement->target; // it may have failed after that
    if (replacement->guard && replacement->guard->taken) {
        snprintf(outcome->suffix, sizeof outcome->suffix, "%s", strrchr(replacement->guard->taken, '.'));
        outcome->old_shards = 0;
    }
    return status;
}

// Whatever is left of the old set. A file that cannot be removed does no harm.
static MdStatus remove_old_shards(const MdArchive *archive, const Outcome *outcome) {
    MD_SCOPED char *path = NULL, *staged = NULL;
    for (int shard = md_comm_rank(archive->comm); shard < outcome->old_shards; shard += md_comm_size(archive->comm)) {
        int64_t set = 0;
        MD_TRY(md_set_name_shard(&archive->name, shard, &path));
        MD_TRY(md_replace_staged_path(path, staged_name(outcome->old_set, shard).text, &staged));
        unlink(staged);
        if (shard >= archive->shards.count && md_archive_peek(path, "set", &set) && set == outcome->old_set)
            unlink(path);
    }
    return MD_OK;
}

static MdStatus name_shard(MdArchive *archive, const Outcome *outcome) {
    MdReplacement *replacement = &archive->shard.replacement;
    if (own_shard(archive) >= 0) {
        MD_TRY(md_text_set(&replacement->target, "%s%s", replacement->target, outcome->suffix));
        MD_TRY(md_replace_commit(replacement));
    }
    return remove_old_shards(archive, outcome);
}

MdStatus md_archive_set_commit(MdArchive *archive) {
    MdComm *comm = archive->comm;
    Outcome outcome = {0};
    MD_TRY(md_comm_agree_after(comm, own_shard(archive) >= 0 ? stage_shard(archive) : MD_OK));
    archive->shard.replacement.keeps_draft = true;
    MdStatus status = md_comm_rank(comm) == 0 ? name_base(archive, &outcome) : MD_OK;
    MD_TRY(md_comm_broadcast(comm, &outcome, sizeof outcome, 0));
    archive->shard.replacement.keeps_draft = outcome.has_name;
    MD_TRY(md_comm_agree_after(comm, status));
    return md_comm_agree_after(comm, name_shard(archive, &outcome));
}

// ---- Reading

MdStatus md_archive_set_open(MdArchive *archive) {
    int64_t count = 0;
    if (md_comm_rank(archive->comm) == 0) {
        if (md_archive_file_has(&archive->base, "shard"))
            return md_fail("%s is one shard of a restart: give the name with %% in place of its number",
                           archive->name.base);
        MD_TRY(md_set_name_find_mark(&archive->name));
    }
    MD_TRY(md_comm_broadcast(archive->comm, &archive->name.mark, sizeof archive->name.mark, 0));
    MD_TRY(md_archive_values(archive, "set", MD_ARCHIVE_LONG, 1, &archive->set));
    MD_TRY(md_archive_values(archive, "shards", MD_ARCHIVE_LONG, 1, &count));
    if (!archive->set || count < 1 || count > INT32_MAX)
        return md_archive_damaged(archive, "shards");
    archive->shards.count = (int)count;
    MD_TRY(MD_NEW(archive->atoms, count));
    return md_archive_values(archive, "shard_atoms", MD_ARCHIVE_LONG, count, archive->atoms);
}

MdStatus md_archive_shard_open(const MdArchive *archive, int shard, MdArchiveFile *file) {
    MD_SCOPED char *path = NULL, *staged = NULL;
    int64_t set = 0, number = -1;
    MD_TRY(md_set_name_shard(&archive->name, shard, &path));
    MD_TRY(md_replace_staged_path(path, staged_name(archive->set, shard).text, &staged));
    MD_TRY(md_archive_file_open(file, access(staged, F_OK) == 0 ? staged : path));
    if (md_archive_file_has(file, "shard")) {
        MD_TRY(pass_number(file, "set", &set));
        MD_TRY(pass_number(file, "shard", &number));
    }
    if (set != archive->set || number != shard)
        return md_fail("%s is not the shard %d that was written with %s", file->path, shard, archive->name.base);
    return MD_OK;
}
