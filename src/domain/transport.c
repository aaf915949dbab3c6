// An IPC inbox has two halves, used in turn. A rank packs exchange n + 2 only after it has the peer's signal for n + 1,
// which the peer sends when its device has packed n + 1, and so has unpacked n. No half is thus written while it is
// read.
#include "domain/transport.h"

#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"

#include <inttypes.h>

enum { LEAST_WORDS = 512, MOST_PATTERN_WORDS = 1 << 20 };

// Both ends see the same counts, so they decide to grow at the same moment without a message.
typedef struct {
    MdTransport kind; // MD_TRANSPORT_AUTO until first used
    size_t room;      // words each way
    MdWord *outbox, *inbox;
} Channel;

// The handshake that opens or grows an IPC channel.
typedef struct {
    int rank;
    MdWord *old_inbox;
    MdIpcHandle mine, theirs;
    bool i_attached, they_attached;
    bool i_read, they_read; // the test pattern
} Renewal;

static MdBackend *device;
static MdTransport forced, without_ipc;
static Channel *channels; // by rank
static int exchanges;     // modulo 2
static bool announced;

MdStatus md_transport_start(MdBackend *backend, MdTransport wanted) {
    device = backend;
    forced = wanted;
    int64_t support = backend->info.is_gpu ? md_comm_cuda_support() : MD_CUDA_WORKS;
    MD_TRY(md_comm_reduce_long(&support, 1, MD_COMM_MIN));
    if (wanted == MD_TRANSPORT_DIRECT && support == MD_CUDA_UNSUPPORTED)
        return md_fail("--transport direct: this MPI library is not CUDA-aware");
    bool direct = wanted == MD_TRANSPORT_DIRECT || (wanted == MD_TRANSPORT_AUTO && support == MD_CUDA_WORKS);
    without_ipc = direct ? MD_TRANSPORT_DIRECT : MD_TRANSPORT_STAGED;
    return MD_NEW(channels, md_comm_size());
}

static MdMemoryKind memory_of(const Channel *channel) {
    return channel->kind == MD_TRANSPORT_STAGED ? MD_PINNED_MEMORY : MD_DEVICE_MEMORY;
}

// Leaves an IPC inbox, to which the peer may still be attached.
static void drop_buffers(Channel *channel) {
    if (channel->kind != MD_TRANSPORT_IPC) {
        if (channel->outbox != channel->inbox)
            device->ops->release(device, memory_of(channel), channel->outbox);
        device->ops->release(device, memory_of(channel), channel->inbox);
    } else if (channel->outbox) {
        device->ops->detach(device, channel->outbox);
    }
    channel->outbox = channel->inbox = NULL;
}

void md_transport_stop(void) {
    for (int rank = 0; channels && rank < md_comm_size(); rank++)
        drop_buffers(&channels[rank]);
    free(channels);
    channels = NULL;
}

static MdStatus fail_to_force_ipc(int rank) {
    return md_fail("--transport ipc: ranks %d and %d cannot reach each other's device memory", md_comm_rank(), rank);
}

static MdStatus choose_kind(int rank, MdTransport *kind) {
    bool itself = rank == md_comm_rank(), near = md_comm_on_this_node(rank);
    if (forced == MD_TRANSPORT_IPC && !near)
        return fail_to_force_ipc(rank);
    bool ipc = near && (forced == MD_TRANSPORT_AUTO || forced == MD_TRANSPORT_IPC);
    *kind = itself ? MD_TRANSPORT_DIRECT : ipc ? MD_TRANSPORT_IPC : without_ipc;
    return MD_OK;
}

// A rank that is its own peer unpacks what it has packed.
static MdStatus renew_buffers(int rank) {
    Channel *channel = &channels[rank];
    size_t bytes = channel->room * sizeof(MdWord);
    drop_buffers(channel);
    MD_TRY(device->ops->allocate(device, memory_of(channel), bytes, (void **)&channel->inbox));
    if (rank != md_comm_rank())
        return device->ops->allocate(device, memory_of(channel), bytes, (void **)&channel->outbox);
    channel->outbox = channel->inbox;
    return MD_OK;
}

static MdStatus offer_inbox(int rank, Renewal *renewal) {
    Channel *channel = &channels[rank];
    *renewal = (Renewal){.rank = rank, .old_inbox = channel->inbox};
    drop_buffers(channel);
    MD_TRY(device->ops->allocate(device, MD_IPC_MEMORY, 2 * channel->room * sizeof(MdWord), (void **)&channel->inbox));
    return device->ops->share(device, channel->inbox, &renewal->mine);
}

// Each peer receives, at the offset `theirs` of its renewal, what is at `mine` of this rank's.
static MdStatus swap_members(Renewal *renewals, int count, size_t mine, size_t theirs, size_t bytes) {
    MD_SCOPED MdMessage *messages = NULL;
    MD_TRY(MD_NEW(messages, 2 * count));
    for (int k = 0; k < count; k++) {
        messages[k] = (MdMessage){renewals[k].rank, (char *)&renewals[k] + mine, bytes};
        messages[count + k] = (MdMessage){renewals[k].rank, (char *)&renewals[k] + theirs, bytes};
    }
    return md_comm_exchange(messages, count, messages + count, count);
}

static MdStatus give_up_ipc(int rank, MdWord *inbox) {
    device->ops->release(device, MD_IPC_MEMORY, inbox);
    if (forced == MD_TRANSPORT_IPC)
        return fail_to_force_ipc(rank);
    // Within a node a CUDA-aware MPI would try the same IPC, and abort.
    channels[rank].kind = MD_TRANSPORT_STAGED;
    return renew_buffers(rank);
}

// Cards can report that they reach each other, and yet deliver wrong data. So a link first carries a test pattern.
static MdTestPattern pattern_between(int from, int to, MdWord *words) {
    return (MdTestPattern){words, (uint64_t)from << 32 | (uint64_t)to};
}

static int pattern_words(const Channel *channel) {
    return (int)fmin(2.0 * (double)channel->room, MOST_PATTERN_WORDS);
}

static MdStatus write_pattern(int rank) {
    const Channel *channel = &channels[rank];
    MdTestPattern pattern = pattern_between(md_comm_rank(), rank, channel->outbox);
    MD_TRY(device->ops->map(device, md_op_id_write_test_pattern, &pattern, pattern_words(channel), &(MdReduction){0}));
    return device->ops->wait(device, -1);
}

static MdStatus read_pattern(int rank, bool *right) {
    const Channel *channel = &channels[rank];
    MD_SCOPED MdWord *words = NULL;
    MD_TRY(MD_NEW(words, pattern_words(channel)));
    MD_TRY(device->ops->copy(device, words, channel->inbox, (size_t)pattern_words(channel) * sizeof *words));
    MdTestPattern pattern = pattern_between(rank, md_comm_rank(), words);
    *right = true;
    for (int k = 0; k < pattern_words(channel); k++)
        *right &= words[k].bits == md_test_pattern_word(&pattern, k);
    return MD_OK;
}

static MdStatus shake_hands(Renewal *renewals, int count) {
    // A peer detaches from the old inbox before it sends its new handle.
    MD_TRY(swap_members(renewals, count, offsetof(Renewal, mine), offsetof(Renewal, theirs), sizeof(MdIpcHandle)));
    for (Renewal *renewal = renewals; renewal < renewals + count; renewal++) {
        Channel *channel = &channels[renewal->rank];
        device->ops->release(device, MD_IPC_MEMORY, renewal->old_inbox);
        MD_TRY(device->ops->attach(device, &renewal->theirs, (void **)&channel->outbox));
        renewal->i_attached = channel->outbox != NULL;
        if (renewal->i_attached)
            MD_TRY(write_pattern(renewal->rank));
    }
    MD_TRY(
        swap_members(renewals, count, offsetof(Renewal, i_attached), offsetof(Renewal, they_attached), sizeof(bool)));
    for (Renewal *renewal = renewals; renewal < renewals + count; renewal++)
        if (renewal->they_attached)
            MD_TRY(read_pattern(renewal->rank, &renewal->i_read));
    MD_TRY(swap_members(renewals, count, offsetof(Renewal, i_read), offsetof(Renewal, they_read), sizeof(bool)));
    for (const Renewal *renewal = renewals; renewal < renewals + count; renewal++) {
        if (renewal->i_read && renewal->they_read)
            continue;
        // An inbox that the peer did attach stays until the back end closes.
        MdWord *unused = renewal->they_attached ? NULL : channels[renewal->rank].inbox;
        drop_buffers(&channels[renewal->rank]);
        MD_TRY(give_up_ipc(renewal->rank, unused));
    }
    return MD_OK;
}

static MdStatus make_room(const MdPeer *peers, int count, int words) {
    MD_SCOPED Renewal *renewals = NULL;
    int renewal_count = 0;
    for (const MdPeer *peer = peers; peer < peers + count; peer++) {
        Channel *channel = &channels[peer->rank];
        size_t needed = (size_t)md_max(peer->box[MD_OUTBOX].count, peer->box[MD_INBOX].count) * (size_t)words;
        if (channel->kind == MD_TRANSPORT_AUTO)
            MD_TRY(choose_kind(peer->rank, &channel->kind));
        else if (needed <= channel->room)
            continue;
        channel->room = needed + needed / 2 + LEAST_WORDS;
        if (channel->kind == MD_TRANSPORT_IPC) {
            MD_TRY(MD_RESIZE(renewals, renewal_count + 1));
            MD_TRY(offer_inbox(peer->rank, &renewals[renewal_count++]));
        } else {
            MD_TRY(renew_buffers(peer->rank));
        }
    }
    return renewal_count ? shake_hands(renewals, renewal_count) : MD_OK;
}

MdStatus md_transport_prepare(MdPeer *peers, int count, int words, int *turn) {
    MD_TRY(make_room(peers, count, words));
    for (MdPeer *peer = peers; peer < peers + count; peer++) {
        const Channel *channel = &channels[peer->rank];
        for (size_t half = 0; half < 2; half++) {
            size_t offset = channel->kind == MD_TRANSPORT_IPC ? half * channel->room : 0;
            peer->box[MD_OUTBOX].words[half] = channel->outbox + offset;
            peer->box[MD_INBOX].words[half] = channel->inbox + offset;
        }
    }
    *turn = exchanges;
    exchanges = !exchanges;
    return MD_OK;
}

MdStatus md_transport_deliver(const MdPeer *peers, int count, int words) {
    MD_SCOPED MdMessage *messages = NULL;
    MD_SCOPED char *signals = NULL;
    MD_TRY(MD_NEW(messages, 2 * count));
    MD_TRY(MD_NEW(signals, 2 * count));
    for (int p = 0; p < count; p++) {
        int rank = peers[p].rank;
        const Channel *channel = &channels[rank];
        size_t out = (size_t)peers[p].box[MD_OUTBOX].count * (size_t)words * sizeof(MdWord);
        size_t in = (size_t)peers[p].box[MD_INBOX].count * (size_t)words * sizeof(MdWord);
        if (channel->kind == MD_TRANSPORT_IPC) {
            // Signals go both ways even if rows go only one way: they also say that the other half is free.
            messages[p] = (MdMessage){rank, &signals[p], out || in};
            messages[count + p] = (MdMessage){rank, &signals[count + p], out || in};
            md_comm_traffic()->bytes += (double)out;
        } else if (rank != md_comm_rank()) {
            messages[p] = (MdMessage){rank, channel->outbox, out};
            messages[count + p] = (MdMessage){rank, channel->inbox, in};
        }
    }
    return md_comm_exchange(messages, count, messages + count, count);
}

MdStatus md_transport_announce(void) {
    if (announced)
        return MD_OK;
    announced = true;
    int64_t of[MD_TRANSPORT_STAGED + 1] = {0};
    for (int rank = 0; rank < md_comm_rank(); rank++)
        of[channels[rank].kind]++;
    MD_TRY(md_comm_reduce_long(of, MD_COUNT(of), MD_COMM_SUM));
    md_log("Halo transport for pairs of ranks: %" PRId64 " ipc, %" PRId64 " direct, %" PRId64 " staged\n",
           of[MD_TRANSPORT_IPC], of[MD_TRANSPORT_DIRECT], of[MD_TRANSPORT_STAGED]);
    return MD_OK;
}
