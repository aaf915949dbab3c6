// Passes a per-atom field between the ranks and the shards. Each shard has a *keeper*, the one rank that touches its
// file. The other ranks of the shard exchange their rows with that one, in slices. If there are more shards than ranks,
// each rank keeps several, and nothing is sent.
//
// A keeper whose file has failed goes on with the exchanges, and reports at the end, so no rank is left waiting.
#include "base/memory.h"
#include "state/archive_set.h"

enum { SLICE_BYTES = 1 << 22 };

// The shards from `first` up to `end`, and the ranks from `keeper` up to `end_rank` that have their atoms.
typedef struct {
    int first, end, keeper, end_rank;
} Team;

static Team team_of(const MdArchive *archive) {
    const MdShards *shards = &archive->shards;
    int rank = md_comm_rank(archive->comm);
    if (shards->count > shards->ranks)
        return (Team){(int)md_even_start(shards->count, shards->ranks, rank),
                      (int)md_even_start(shards->count, shards->ranks, rank + 1), rank, rank + 1};
    int shard = md_shard_of_rank(shards, rank);
    return (Team){shard, shard + 1, md_shard_first_rank(shards, shard), md_shard_first_rank(shards, shard + 1)};
}

MdStatus md_archive_share(MdArchive *archive, int64_t atoms, int64_t *share) {
    if (!archive->set) {
        MD_TRY(MD_RESIZE(archive->atoms, 1));
        *archive->atoms = atoms;
    }
    Team team = team_of(archive);
    int64_t kept = 0;
    for (int shard = 0; shard < archive->shards.count; shard++) {
        if (archive->atoms[shard] < 0 || archive->atoms[shard] > atoms)
            return md_archive_damaged(archive, "atom_count");
        atoms -= archive->atoms[shard];
        kept += shard >= team.first && shard < team.end ? archive->atoms[shard] : 0;
    }
    int ranks = team.end_rank - team.keeper, place = md_comm_rank(archive->comm) - team.keeper;
    *share = md_even_start(kept, ranks, place + 1) - md_even_start(kept, ranks, place);
    return atoms ? md_archive_damaged(archive, "atom_count") : MD_OK;
}

typedef struct {
    MdArchive *archive;
    const char *name;
    const MdView *host;
    int field;
    MdArchiveType type;
    Team team;
    int *counts;     // the atoms of each rank
    char *rows;      // of one slice
    int own_passed;  // atoms of this rank
    MdStatus status; // of this rank's files
} Passage;

static void copy_own(Passage *passage, int count) {
    const MdView *host = passage->host;
    size_t element = md_archive_type_bytes(passage->type);
    bool to_rows = passage->archive->writes;
    char *row = passage->rows;
    for (int i = passage->own_passed; i < passage->own_passed + count; i++)
        for (int c = 0; c < md_field(host, passage->field)->columns; c++, row += element) {
            char *value = (char *)md_field_block(host, passage->field) + (size_t)(c * host->stride + i) * element;
            memcpy(to_rows ? row : value, to_rows ? value : row, element);
        }
    passage->own_passed += count;
}

// On the keeper, and on the rank that has these `atoms`.
static MdStatus pass_atoms_of(Passage *passage, MdArchiveArray *array, int owner, int64_t atoms) {
    MdComm *comm = passage->archive->comm;
    int rank = md_comm_rank(comm), keeper = passage->team.keeper;
    bool writes = passage->archive->writes, sends = rank == (writes ? owner : keeper);
    size_t row_bytes = md_field(passage->host, passage->field)->columns * md_archive_type_bytes(passage->type);
    for (int64_t most = (int64_t)(SLICE_BYTES / row_bytes); atoms > 0; atoms -= most) {
        int count = (int)(atoms < most ? atoms : most);
        MdMessage message = {rank == owner ? keeper : owner, passage->rows, (size_t)count * row_bytes};
        if (writes && rank == owner)
            copy_own(passage, count);
        if (!writes && rank == keeper && passage->status == MD_OK)
            passage->status = md_archive_array_pass(array, count, passage->rows);
        if (owner != keeper)
            MD_TRY(md_comm_exchange(comm, &message, sends, &message, !sends));
        if (writes && rank == keeper && passage->status == MD_OK)
            passage->status = md_archive_array_pass(array, count, passage->rows);
        if (!writes && rank == owner)
            copy_own(passage, count);
    }
    return MD_OK;
}

static MdStatus keep_shard(Passage *passage, int shard) {
    const MdArchive *archive = passage->archive;
    const Team *team = &passage->team;
    MD_SCOPED_ARCHIVE_FILE opened = {0};
    MD_SCOPED_ARCHIVE_ARRAY array = {!archive->set     ? &archive->base
                                     : archive->writes ? &archive->shard
                                                       : &opened,
                                     passage->name};
    int64_t atoms = archive->atoms[shard];
    if (passage->status == MD_OK && array.file == &opened)
        passage->status = md_archive_shard_open(archive, shard, &opened);
    if (passage->status == MD_OK)
        passage->status =
            md_archive_array_begin(&array, passage->type, atoms, md_field(passage->host, passage->field)->columns);
    for (int owner = team->keeper; owner < team->end_rank; owner++)
        MD_TRY(pass_atoms_of(passage, &array, owner, team->end - team->first > 1 ? atoms : passage->counts[owner]));
    if (passage->status == MD_OK)
        passage->status = md_archive_array_end(&array);
    return MD_OK;
}

MdStatus md_archive_field(MdArchive *archive, const char *name, const MdView *host, int field) {
    MdArchiveType type = field == MD_ID                                   ? MD_ARCHIVE_LONG
                         : md_field(host, field)->bytes == sizeof(double) ? MD_ARCHIVE_REAL
                                                                          : MD_ARCHIVE_INT;
    MD_SCOPED int *counts = NULL;
    MD_SCOPED char *rows = NULL;
    MD_TRY(MD_NEW(counts, md_comm_size(archive->comm)));
    MD_TRY(MD_NEW(rows, SLICE_BYTES));
    MD_TRY(md_comm_gather_all(archive->comm, &host->count, sizeof host->count, counts));
    Passage passage = {archive, name, host, field, type, team_of(archive), counts, rows};
    int rank = md_comm_rank(archive->comm);
    if (rank != passage.team.keeper)
        MD_TRY(pass_atoms_of(&passage, NULL, rank, host->count));
    else
        for (int shard = passage.team.first; shard < passage.team.end; shard++)
            MD_TRY(keep_shard(&passage, shard));
    return md_comm_agree_after(archive->comm, passage.status);
}
