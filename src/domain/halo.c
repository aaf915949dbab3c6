#include "domain/halo.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "domain/domain.h"

typedef struct {
    int rank, sent, received; // atoms
} Peer;

typedef struct MdHalo {
    MdHaloLink *links;
    int link_count;
    Peer *peers;
    int peer_count;
    int sent;
    MdFieldSet fields; // in flight
    MdBuffer device_links, next, entries, slots, outgoing, incoming;
} MdHalo;

MdStatus md_halo_new(MdSim *sim) {
    MD_TRY(MD_NEW(sim->domain->halo, 1));
    sim->domain->halo->outgoing.kind = sim->domain->halo->incoming.kind = MD_PINNED_MEMORY;
    return MD_OK;
}

void md_halo_free(MdSim *sim) {
    MdHalo *halo = sim->domain->halo;
    if (!halo)
        return;
    MdBuffer *buffers[] = {&halo->device_links, &halo->next,     &halo->entries,
                           &halo->slots,        &halo->outgoing, &halo->incoming};
    for (int k = 0; k < MD_COUNT(buffers); k++)
        md_buffer_free(sim, buffers[k]);
    free(halo->links);
    free(halo->peers);
    free(halo);
}

// One axis of the rank grid. Slabs are numbered on through the periodic images.
typedef struct {
    const double *cuts;
    int ranks, at;
    double reach;    // fractional
    int first, last; // the slabs within reach of this rank's
} Axis;

static int period_of(const Axis *axis, int slab) {
    return (int)floor((double)slab / axis->ranks);
}

static double lower_face(const Axis *axis, int slab) {
    int period = period_of(axis, slab);
    return period + axis->cuts[slab - period * axis->ranks];
}

// Computed from the lower slab's own period, so that both ranks of a link decide alike.
static bool within_reach(const Axis *axis, int lower, int upper) {
    int start = period_of(axis, lower) * axis->ranks;
    return lower_face(axis, upper - start) - lower_face(axis, lower - start + 1) <= axis->reach;
}

static Axis make_axis(const MdSim *sim, int d, double radius) {
    const MdDomain *domain = sim->domain;
    int at = domain->at[d];
    Axis axis = {md_domain_cuts(domain, d), domain->grid.ranks[d], at, radius / md_box_width(&sim->box, d), at, at};
    bool periodic = sim->box.periodic[d];
    while (axis.ranks > 1 && (periodic || axis.first > 0) && within_reach(&axis, axis.first - 1, at))
        axis.first--;
    while (axis.ranks > 1 && (periodic || axis.last < axis.ranks - 1) && within_reach(&axis, at, axis.last + 1))
        axis.last++;
    return axis;
}

static MdStatus add_link(MdHalo *halo, const Axis axes[3], const int slab[3]) {
    MdHaloLink link;
    int rank = 0;
    for (int d = 0; d < 3; d++) {
        bool level = slab[d] == axes[d].at;
        link.lo[d] = level ? -INFINITY : lower_face(&axes[d], slab[d]) - axes[d].reach;
        link.hi[d] = level ? INFINITY : lower_face(&axes[d], slab[d] + 1) + axes[d].reach;
        link.shift[d] = -period_of(&axes[d], slab[d]);
        rank = rank * axes[d].ranks + slab[d] + link.shift[d] * axes[d].ranks;
    }
    for (link.peer = 0; link.peer < halo->peer_count && halo->peers[link.peer].rank != rank;)
        link.peer++;
    if (link.peer == halo->peer_count) {
        MD_TRY(MD_RESIZE(halo->peers, halo->peer_count + 1));
        halo->peers[halo->peer_count++] = (Peer){.rank = rank};
    }
    MD_TRY(MD_RESIZE(halo->links, halo->link_count + 1));
    halo->links[halo->link_count++] = link;
    return MD_OK;
}

static MdStatus find_links(MdSim *sim, double radius, MdFindBorder *find) {
    MdHalo *halo = sim->domain->halo;
    Axis axes[3];
    for (int d = 0; d < 3; d++) {
        axes[d] = make_axis(sim, d, radius);
        bool split = axes[d].ranks > 1;
        find->inner_lo[d] = split ? axes[d].cuts[axes[d].at] + 1.001 * axes[d].reach : -INFINITY;
        find->inner_hi[d] = split ? axes[d].cuts[axes[d].at + 1] - 1.001 * axes[d].reach : INFINITY;
    }
    halo->link_count = halo->peer_count = 0;
    for (int x = axes[0].first; x <= axes[0].last; x++)
        for (int y = axes[1].first; y <= axes[1].last; y++)
            for (int z = axes[2].first; z <= axes[2].last; z++)
                if (x != axes[0].at || y != axes[1].at || z != axes[2].at)
                    MD_TRY(add_link(halo, axes, (int[]){x, y, z}));
    MD_TRY(md_buffer_upload(sim, &halo->device_links, halo->links, (size_t)halo->link_count * sizeof(MdHaloLink)));
    find->links = halo->device_links.data;
    find->link_count = halo->link_count;
    return MD_OK;
}

// One sweep counts each peer's entries, a second records them.
static MdStatus find_border(MdSim *sim, MdFindBorder *find) {
    MdHalo *halo = sim->domain->halo;
    size_t bytes = (size_t)halo->peer_count * sizeof(int);
    MD_SCOPED int *next = NULL;
    MD_TRY(MD_NEW(next, halo->peer_count));
    MD_TRY(md_buffer_upload(sim, &halo->next, next, bytes));
    find->next = halo->next.data;
    MD_TRY(md_device_map(sim, find_border, find, sim->backend->view.count));
    MD_TRY(md_device_copy(sim, next, find->next, bytes));
    halo->sent = 0;
    for (int p = 0; p < halo->peer_count; p++) {
        halo->peers[p].sent = next[p];
        next[p] = halo->sent;
        halo->sent += halo->peers[p].sent;
    }
    MD_TRY(md_device_copy(sim, find->next, next, bytes));
    MD_TRY(md_buffer_reserve(sim, &halo->entries, (size_t)halo->sent * sizeof(MdHaloEntry)));
    find->entries = halo->entries.data;
    return md_device_map(sim, find_border, find, sim->backend->view.count);
}

static MdStatus trade_counts(MdSim *sim) {
    MdHalo *halo = sim->domain->halo;
    MdView *view = &sim->backend->view;
    int peers = halo->peer_count;
    MD_SCOPED MdMessage *messages = NULL;
    MD_TRY(MD_NEW(messages, 2 * peers));
    for (int p = 0; p < peers; p++) {
        messages[p] = (MdMessage){halo->peers[p].rank, &halo->peers[p].sent, sizeof(int)};
        messages[peers + p] = (MdMessage){halo->peers[p].rank, &halo->peers[p].received, sizeof(int)};
    }
    MD_TRY(md_comm_agree());
    MD_TRY(md_comm_exchange(messages, peers, messages + peers, peers));
    int64_t ghosts = 0;
    for (int p = 0; p < peers; p++)
        ghosts += halo->peers[p].received;
    MD_TRY(md_atoms_reserve_device(sim, view->count + ghosts));
    view->ghosts = (int)ghosts;
    view->grid.first_ghost = view->count;
    return md_buffer_reserve(sim, &halo->slots, (size_t)ghosts * sizeof(int));
}

MdStatus md_halo_begin(MdSim *sim, MdFieldSet fields) {
    MdHalo *halo = sim->domain->halo;
    MdBackend *b = sim->backend;
    int words = md_row_words(&b->view, fields);
    halo->fields = fields;
    MD_TRY(md_buffer_reserve(sim, &halo->outgoing, (size_t)halo->sent * (size_t)words * sizeof(MdWord)));
    MD_TRY(md_buffer_reserve(sim, &halo->incoming, (size_t)b->view.ghosts * (size_t)words * sizeof(MdWord)));
    MdPackBorder pack = {halo->device_links.data, halo->entries.data, fields, words, halo->outgoing.data};
    MD_TRY(md_device_map(sim, pack_border, &pack, halo->sent));
    return b->ops->mark(b, MD_MARK_HALO);
}

// The mark also shows that the device has finished with the previous incoming rows.
static MdStatus transfer(MdSim *sim) {
    MdHalo *halo = sim->domain->halo;
    size_t row_bytes = (size_t)md_row_words(&sim->backend->view, halo->fields) * sizeof(MdWord);
    int peers = halo->peer_count;
    MD_SCOPED MdMessage *messages = NULL;
    MD_TRY(MD_NEW(messages, 2 * peers));
    char *out = halo->outgoing.data, *in = halo->incoming.data;
    for (int p = 0; p < peers; p++) {
        const Peer *peer = &halo->peers[p];
        messages[p] = (MdMessage){peer->rank, out, (size_t)peer->sent * row_bytes};
        messages[peers + p] = (MdMessage){peer->rank, in, (size_t)peer->received * row_bytes};
        out += messages[p].bytes;
        in += messages[peers + p].bytes;
    }
    MD_TRY(sim->backend->ops->wait(sim->backend, MD_MARK_HALO));
    return md_comm_exchange(messages, peers, messages + peers, peers);
}

static MdStatus unpack(MdSim *sim, const int *slots) {
    MdHalo *halo = sim->domain->halo;
    const MdView *view = &sim->backend->view;
    MdUnpackRows rows = {halo->fields, md_row_words(view, halo->fields), view->count, slots, halo->incoming.data};
    return md_device_map(sim, unpack_rows, &rows, view->ghosts);
}

MdStatus md_halo_finish(MdSim *sim) {
    MD_TRY(transfer(sim));
    return unpack(sim, sim->domain->halo->slots.data);
}

MdStatus md_halo_build(MdSim *sim, double radius) {
    MdHalo *halo = sim->domain->halo;
    MdFindBorder find = {0};
    MD_TRY(find_links(sim, radius, &find));
    MD_TRY(find_border(sim, &find));
    MD_TRY(trade_counts(sim));
    MD_TRY(md_halo_begin(sim, sim->atoms.ghost));
    MD_TRY(transfer(sim));
    // Unpacked as they came, for the sort to see; then again, to where it says they belong.
    MD_TRY(unpack(sim, NULL));
    MD_TRY(sim->backend->ops->sort(sim->backend, &(MdSortJob){.ghosts = true, .slots = halo->slots.data}));
    return unpack(sim, halo->slots.data);
}
