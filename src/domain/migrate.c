// The parts of a rebuild that change which atoms a rank owns, or the box.
#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "domain/domain.h"

#include <inttypes.h>

static bool shrinks(char boundary) {
    return boundary == 's' || boundary == 'm';
}

bool md_domain_shrinks(const MdSim *sim) {
    bool any = false;
    for (int d = 0; d < 3; d++)
        any |= shrinks(sim->boundary[d][0]) || shrinks(sim->boundary[d][1]);
    return any;
}

MdStatus md_domain_shrink_wrap(MdSim *sim) {
    if (!sim->atom_count)
        return MD_OK;
    MdBackend *b = sim->backend;
    MdBox *box = &sim->box;
    double extent[6];
    MdReduction reduction = {sim->domain->extent, 6, .maximum = true};
    MD_TRY(b->ops->map(b, md_op_id_extent, &(MdExtent){box->triclinic}, b->view.count, &reduction));
    MD_TRY(md_device_copy(sim, extent, reduction.into, sizeof extent));
    MD_TRY(md_comm_reduce(extent, 6, MD_COMM_MAX));
    for (int d = 0; d < 3; d++) {
        double origin = box->triclinic ? box->lo[d] : 0, scale = box->triclinic ? md_box_length(box, d) : 1;
        double lo = origin - scale * extent[d] - sim->shrink_margin[d];
        double hi = origin + scale * extent[3 + d] + sim->shrink_margin[d];
        if (!isfinite(hi - lo))
            continue; // wrapping names the atom
        if (shrinks(sim->boundary[d][0]))
            box->lo[d] = sim->boundary[d][0] == 'm' ? fmin(lo, sim->least_box[d][0]) : lo;
        if (shrinks(sim->boundary[d][1]))
            box->hi[d] = sim->boundary[d][1] == 'm' ? fmax(hi, sim->least_box[d][1]) : hi;
    }
    return md_device_copy(sim, b->view.box, box, sizeof *box);
}

static MdStatus count_lost(MdSim *sim, int lost_here) {
    int64_t lost = lost_here;
    if (sim->lost == MD_LOST_ERROR)
        return MD_OK;
    MD_TRY(md_comm_reduce_long(&lost, 1, MD_COMM_SUM));
    if (lost && sim->lost == MD_LOST_WARN && !sim->domain->warned_of_loss) {
        md_warn("Lost atoms: original %" PRId64 " current %" PRId64, sim->atom_count, sim->atom_count - lost);
        sim->domain->warned_of_loss = true;
    }
    sim->atom_count -= lost;
    return MD_OK;
}

// Sends counts[r] atoms to each rank r, and appends those that arrive.
static MdStatus trade(MdSim *sim, const MdRankGrid *grid, const int *counts, int *remaining) {
    MdDomain *domain = sim->domain;
    MdView *view = &sim->backend->view;
    int size = md_comm_size(), words = md_row_words(view, sim->atoms.kept);
    size_t row_bytes = (size_t)words * sizeof(MdWord);
    MD_SCOPED int *first = NULL;
    MD_TRY(MD_NEW(first, size + 1));
    for (int r = 0; r < size; r++)
        first[r + 1] = first[r] + counts[r];
    domain->outgoing.kind = MD_PINNED_MEMORY;
    MD_TRY(md_buffer_reserve(sim, &domain->outgoing, (size_t)first[size] * row_bytes));
    MD_TRY(md_buffer_upload(sim, &domain->counts, first, (size_t)size * sizeof(int)));
    MdPackLeavers pack = {*grid, md_comm_rank(), words, sim->atoms.kept, domain->counts.data, domain->outgoing.data};
    MD_TRY(md_device_map(sim, pack_leavers, &pack, first[size] ? view->count : 0));
    MD_TRY(sim->backend->ops->wait(sim->backend, -1));

    MD_SCOPED void *rows = NULL;
    int64_t arrivals = 0;
    MD_TRY(md_comm_route(domain->outgoing.data, counts, row_bytes, &rows, &arrivals));
    MD_TRY(md_atoms_reserve_device(sim, view->count + arrivals));
    MD_TRY(md_buffer_upload(sim, &domain->incoming, rows, (size_t)arrivals * row_bytes));
    MdUnpackRows unpack = {sim->atoms.kept, words, view->count, NULL, domain->incoming.data};
    MD_TRY(md_device_map(sim, unpack_rows, &unpack, (int)arrivals));
    view->count += (int)arrivals;
    *remaining += (int)arrivals - first[size];
    return MD_OK;
}

MdStatus md_domain_migrate(MdSim *sim, int *remaining) {
    MdDomain *domain = sim->domain;
    MdView *view = &sim->backend->view;
    int size = md_comm_size();
    MdRankGrid grid = domain->grid;
    size_t cut_bytes = (size_t)(grid.ranks[0] + grid.ranks[1] + grid.ranks[2] + 3) * sizeof(double);
    MD_TRY(md_buffer_upload(sim, &domain->device_cuts, domain->cuts, cut_bytes));
    grid.cuts = domain->device_cuts.data;

    MD_SCOPED int *counts = NULL;
    size_t count_bytes = (size_t)(size + 1) * sizeof(int);
    MD_TRY(MD_NEW(counts, size + 1));
    MD_TRY(md_buffer_upload(sim, &domain->counts, counts, count_bytes));
    MdFindLeavers find = {sim->wrap, grid, md_comm_rank(), size, domain->counts.data};
    MD_TRY(md_device_map(sim, find_leavers, &find, view->count));
    MD_TRY(md_device_copy(sim, counts, domain->counts.data, count_bytes));
    uint64_t halt = 0;
    MD_TRY(md_device_wait(sim, -1, &halt));

    view->ghosts = 0;
    *remaining = view->count - counts[size];
    MD_TRY(count_lost(sim, counts[size]));
    return size > 1 ? trade(sim, &grid, counts, remaining) : MD_OK;
}
