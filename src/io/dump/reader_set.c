// Reads a set of shards. Each rank has some of them, in order, and reads each with a reader of its own. Shard 0 gives
// the step and the box.
#include "base/memory.h"
#include "comm/open.h"
#include "io/dump/reader.h"

#include <inttypes.h>

typedef struct {
    char *path;
    MdDumpReader *reader;
    int64_t unread;
} Shard;

typedef struct {
    MdDumpReader base;
    MdComm *comm, alone;
    bool is_h5md;
    Shard *shards;
    int count;
} Reader;

static MdStatus advance(Reader *reader) {
    for (Shard *shard = reader->shards; shard < reader->shards + reader->count; shard++)
        MD_TRY(shard->reader->next(shard->reader));
    return MD_OK;
}

// An H5MD shard may have frames that never became part of the set.
static MdStatus compare(const Reader *reader, const MdDumpReader *shard) {
    const MdDumpReader *first = &reader->base;
    if (first->ended)
        return shard->ended || reader->is_h5md
                   ? MD_OK
                   : md_fail("%s has a frame of step %" PRId64 ", which the first file of %s lacks", shard->path,
                             shard->step, first->path);
    if (shard->ended || shard->step != first->step)
        return md_fail("%s lacks the frame of step %" PRId64 " that the first file of %s has next", shard->path,
                       first->step, first->path);
    if (shard->scaled != first->scaled || shard->unwrapped != first->unwrapped)
        return md_fail("%s has other positions than the first file of %s: scaled or wrapped differently", shard->path,
                       first->path);
    return MD_OK;
}

static MdStatus next_frame(MdDumpReader *base) {
    Reader *reader = (Reader *)base;
    size_t start = offsetof(MdDumpReader, ended);
    MD_TRY(md_comm_agree_after(reader->comm, advance(reader)));
    if (md_comm_rank(reader->comm) == 0)
        memcpy((char *)base + start, (char *)reader->shards->reader + start, sizeof *base - start);
    MD_TRY(md_comm_broadcast(reader->comm, (char *)base + start, sizeof *base - start, 0));
    base->own_atoms = 0;
    for (Shard *shard = reader->shards; shard < reader->shards + reader->count; shard++) {
        MD_TRY(compare(reader, shard->reader));
        shard->unread = shard->reader->atoms;
        if (shard->unread > MD_LARGEST_ID - base->own_atoms)
            return md_fail("%s has too many atoms", shard->path);
        base->own_atoms += shard->unread;
    }
    base->atoms = base->own_atoms;
    return md_comm_reduce_long(reader->comm, &base->atoms, 1, MD_COMM_SUM);
}

static MdStatus read_atoms(MdDumpReader *base, int count, MdDumpAtom *atoms) {
    for (Shard *shard = ((Reader *)base)->shards; count > 0; shard++) {
        int some = shard->unread < count ? (int)shard->unread : count;
        if (some)
            MD_TRY(shard->reader->read(shard->reader, some, atoms));
        shard->unread -= some;
        atoms += some;
        count -= some;
    }
    return MD_OK;
}

static void close_reader(MdDumpReader *base) {
    Reader *reader = (Reader *)base;
    for (Shard *shard = reader->shards; shard < reader->shards + reader->count; shard++) {
        md_dump_reader_close(&shard->reader);
        free(shard->path);
    }
    free(reader->shards);
    free(reader);
}

MdStatus md_set_reader_open(const MdSim *sim, const char *path, const MdSetName *name, int files,
                            const MdDumpRequest *request, MdH5mdMember member, MdDumpReader **opened) {
    int rank = md_comm_rank(sim->comm), ranks = md_comm_size(sim->comm);
    Reader *reader = NULL;
    if (request->format == MD_FORMAT_XYZ)
        return md_fail("Cannot read %s: xyz files have no IDs, so they cannot be read as a set", path);
    MD_TRY(MD_NEW(reader, 1));
    *reader = (Reader){
        {next_frame, read_atoms, close_reader, path, request, .is_set = true}, sim->comm, MD_ALONE, member.shards > 0};
    *opened = &reader->base;
    for (member.shard = (int)md_even_start(files, ranks, rank); member.shard < md_even_start(files, ranks, rank + 1);
         member.shard++) {
        MD_TRY(MD_RESIZE(reader->shards, reader->count + 1));
        Shard *shard = &reader->shards[reader->count++];
        *shard = (Shard){0};
        MD_TRY(md_set_name_shard(name, member.shard, &shard->path));
        MD_TRY(reader->is_h5md ? md_h5md_reader_open(sim, &reader->alone, shard->path, request, member, &shard->reader)
                               : md_text_reader_open(sim, &reader->alone, shard->path, request, &shard->reader));
    }
    return md_comm_agree(sim->comm);
}
