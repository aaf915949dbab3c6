// The parts of a rebuild that change which atoms a rank owns.
#include "base/assert.h"
#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "domain/domain.h"
#include "domain/halo.h"

#include <inttypes.h>

static void count_lost(MdSim *sim, int64_t lost) {
    if (lost && sim->lost == MD_LOST_WARN && !sim->domain->warned_of_loss) {
        md_warn(sim->log, "Lost atoms: original %" PRId64 " current %" PRId64, sim->atom_count, sim->atom_count - lost);
        sim->domain->warned_of_loss = true;
    }
    sim->atom_count -= lost;
}

static int64_t sum_over_ranks(const MdSim *sim, const int *counts) {
    int64_t sum = 0;
    for (int r = 0; r < md_comm_size(sim->comm); r++)
        sum += counts[r];
    return sum;
}

static int64_t leaving_past_peers(const MdSim *sim, const int *leaving) {
    int count = 0;
    const MdPeer *peers = md_halo_peers(sim, &count);
    int64_t far = sum_over_ranks(sim, leaving);
    for (int p = 0; p < count; p++)
        far -= leaving[peers[p].rank];
    return far;
}

// Atoms nearly always go to a peer of the halo, and then only peers need to tell each other how many come.
static MdStatus count_arrivals(const MdSim *sim, bool any_far, int *leaving, int *arriving) {
    if (any_far)
        return md_comm_transpose(sim->comm, leaving, arriving);
    int count = 0;
    const MdPeer *peers = md_halo_peers(sim, &count);
    MD_SCOPED MdMessage *messages = NULL;
    MD_TRY(MD_NEW(messages, 2 * count));
    for (int p = 0; p < count; p++) {
        messages[p] = (MdMessage){peers[p].rank, &leaving[peers[p].rank], sizeof(int)};
        messages[count + p] = (MdMessage){peers[p].rank, &arriving[peers[p].rank], sizeof(int)};
    }
    return md_comm_exchange(sim->comm, messages, count, messages + count, count);
}

// Into domain->outgoing, in the order of their new ranks.
static MdStatus pack_leavers(MdSim *sim, const MdRankGrid *grid, const int *leaving, int words) {
    MdDomain *domain = sim->domain;
    int size = md_comm_size(sim->comm);
    MD_SCOPED int *first = NULL;
    MD_TRY(MD_NEW(first, size + 1));
    for (int r = 0; r < size; r++)
        first[r + 1] = first[r] + leaving[r];
    if (!first[size])
        return MD_OK;
    size_t bytes = (size_t)first[size] * (size_t)words * sizeof(MdWord);
    MD_TRY(md_buffer_reserve(sim, &domain->rows, bytes));
    MD_TRY(md_buffer_reserve(sim, &domain->outgoing, bytes));
    MD_TRY(md_buffer_upload(sim, &domain->counts, first, (size_t)size * sizeof(int)));
    MdPackLeavers pack = {*grid, md_comm_rank(sim->comm), words, domain->counts.data, domain->rows.data};
    MD_TRY(md_device_map(sim, pack_leavers, &pack, sim->backend->view.count));
    return md_device_copy(sim, domain->outgoing.data, domain->rows.data, bytes);
}

// Sends the leavers and appends the atoms that arrive.
static MdStatus trade(MdSim *sim, const MdRankGrid *grid, const int *leaving, const int *arriving) {
    MdDomain *domain = sim->domain;
    MdView *view = &sim->backend->view;
    int words = md_row_words(view, MD_FIELD_KEPT);
    int64_t arrivals = sum_over_ranks(sim, arriving);
    size_t row_bytes = (size_t)words * sizeof(MdWord), bytes = (size_t)arrivals * row_bytes;
    MD_TRY(pack_leavers(sim, grid, leaving, words));
    MD_TRY(md_buffer_reserve(sim, &domain->incoming, bytes));
    MD_TRY(
        md_comm_exchange_rows(sim->comm, domain->outgoing.data, leaving, domain->incoming.data, arriving, row_bytes));
    if (!arrivals)
        return MD_OK;
    MD_TRY(md_atoms_reserve_device(sim, view->count + arrivals));
    MD_TRY(md_buffer_upload(sim, &domain->rows, domain->incoming.data, bytes));
    MdUnpackRows unpack = {words, view->count, domain->rows.data};
    MD_TRY(md_device_map(sim, unpack_rows, &unpack, (int)arrivals));
    view->count += (int)arrivals;
    return MD_OK;
}

MdStatus md_domain_migrate(MdSim *sim, int *remaining) {
    MdDomain *domain = sim->domain;
    MdView *view = &sim->backend->view;
    int size = md_comm_size(sim->comm);
    MdRankGrid grid = domain->grid;
    MD_TRY(md_table_update(sim, &domain->device_cuts, domain->cuts, md_domain_cut_bytes(domain)));
    grid.cuts = domain->device_cuts.device.data;

    MD_SCOPED int *leaving = NULL; // for each rank, then the atoms lost
    MD_SCOPED int *arriving = NULL;
    size_t count_bytes = (size_t)(size + 1) * sizeof(int);
    MD_TRY(MD_NEW(leaving, size + 1));
    MD_TRY(MD_NEW(arriving, size));
    MD_TRY(md_buffer_upload(sim, &domain->counts, leaving, count_bytes));
    double began = md_comm_begin_exchange(sim->comm); // the upload has waited for the steps before
    MdFindLeavers find = {sim->wrap, grid, md_comm_rank(sim->comm), size, domain->counts.data};
    MD_TRY(md_device_map(sim, find_leavers, &find, view->count));
    MD_TRY(md_device_copy(sim, leaving, domain->counts.data, count_bytes));
    MD_TRY(md_device_wait(sim, -1));

    // The one collective of a rebuild, which also tells every rank of a fault.
    enum { LOST, FAR, OWNED, TOTALS };
    int64_t total[TOTALS] = {leaving[size], leaving_past_peers(sim, leaving), view->count};
    MD_TRY(md_comm_reduce_long(sim->comm, total, TOTALS, MD_COMM_SUM));
    MD_ASSERT(total[OWNED] == sim->atom_count);
    MD_ASSERT(!leaving[find.rank] && sum_over_ranks(sim, leaving) + leaving[size] <= view->count);
    count_lost(sim, total[LOST]);
    view->ghosts = 0;
    MD_TRY(count_arrivals(sim, total[FAR] > 0, leaving, arriving));
    MD_TRY(trade(sim, &grid, leaving, arriving));
    *remaining = view->count - (int)sum_over_ranks(sim, leaving) - leaving[size];
    md_comm_end_exchange(sim->comm, began);
    return MD_OK;
}
