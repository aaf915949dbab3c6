// Each rank's rows for one shard are a span of its sorted rows. In each round, every shard gets its next piece: the
// ranks find the key at which that piece ends, and send their rows before it. No rank sees the keys of the others.
#include "io/dump/deal.h"

#include "base/memory.h"
#include "kernel/portable.h"

enum { MOST_PIECE_BYTES = 32 << 20, LEAST_PIECE_ROWS = 1024, PIECES_OF_A_SHARE = 4, WORD_BITS = 64 };

typedef struct {
    int begin, end; // of the rows that this rank has yet to send
    int64_t atoms;  // of the shard, from all ranks
    int64_t sent;   // of those

    // Of find_cuts
    int64_t wanted, found;
    MdRowKey key;
    int cut;
} Span;

static int first_not_before(const MdRows *rows, const Span *span, MdRowKey key) {
    int low = span->begin;
    for (int high = span->end; low < high;) {
        int middle = low + (high - low) / 2;
        if (md_row_key_before(md_row_key(rows, middle), key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static MdRowKey with_bit(MdRowKey key, int bit) {
    *(bit < WORD_BITS ? &key.id : &key.column) |= (uint64_t)1 << bit % WORD_BITS;
    return key;
}

// Sets this bit in each key that then has no more rows before it than are wanted.
static MdStatus try_bit(const MdDeal *deal, const MdRows *rows, Span *spans, int bit, int64_t *before) {
    for (int s = 0; s < deal->shards.count; s++)
        before[s] = first_not_before(rows, &spans[s], with_bit(spans[s].key, bit)) - spans[s].begin;
    MD_TRY(md_comm_reduce_long(deal->comm, before, deal->shards.count, MD_COMM_SUM));
    for (int s = 0; s < deal->shards.count; s++)
        if (spans[s].found < spans[s].wanted && before[s] <= spans[s].wanted) {
            spans[s].key = with_bit(spans[s].key, bit);
            spans[s].found = before[s];
        }
    return MD_OK;
}

// Cuts each span so that the ranks together have `wanted` rows before the cut. Spans with as many `found` have their
// key already. For the others it is built from the highest bit down, with one reduction for each bit.
static MdStatus find_cuts(const MdDeal *deal, const MdRows *rows, Span *spans) {
    MD_SCOPED int64_t *before = NULL;
    MD_TRY(MD_NEW(before, deal->shards.count));
    for (int bit = rows->sort ? 2 * WORD_BITS - 1 : WORD_BITS - 1; bit >= 0; bit--) {
        bool is_open = false;
        for (int s = 0; s < deal->shards.count; s++)
            is_open |= spans[s].found < spans[s].wanted;
        if (is_open && (bit >= WORD_BITS || deal->largest_id >> bit))
            MD_TRY(try_bit(deal, rows, spans, bit, before));
    }
    for (int s = 0; s < deal->shards.count; s++)
        spans[s].cut = first_not_before(rows, &spans[s], spans[s].key);
    return MD_OK;
}

static bool knows_keys(const MdDeal *deal) {
    return deal->in_ranges && deal->first_id;
}

// Prepares find_cuts. `passed` rows of the frame come before the span, and it has `left` on all ranks.
static void aim(const MdDeal *deal, Span *span, int64_t passed, int64_t wanted, int64_t left) {
    bool is_known = knows_keys(deal);
    span->wanted = wanted < left ? wanted : left;
    span->found = wanted >= left || is_known ? span->wanted : 0;
    span->key = wanted >= left ? (MdRowKey){UINT64_MAX, UINT64_MAX}
                               : (MdRowKey){0, is_known ? (uint64_t)(deal->first_id + passed + wanted) : 0};
}

static MdStatus divide_into_ranges(const MdDeal *deal, const MdRows *rows, Span *spans) {
    int count = deal->shards.count;
    for (int s = 0; s < count; s++) {
        spans[s].end = rows->count;
        aim(deal, &spans[s], 0, md_shard_first_atom(deal->atoms, count, s + 1), deal->atoms);
    }
    MD_TRY(find_cuts(deal, rows, spans));
    for (int s = 0; s < count; s++) {
        spans[s].begin = s ? spans[s - 1].cut : 0;
        spans[s].end = spans[s].cut;
        spans[s].atoms = spans[s].found - (s ? spans[s - 1].found : 0);
    }
    return MD_OK;
}

static MdStatus divide_by_rank(const MdDeal *deal, const MdRows *rows, Span *spans) {
    MD_SCOPED int64_t *atoms = NULL;
    int own = md_shard_of_rank(&deal->shards, md_comm_rank(deal->comm));
    MD_TRY(MD_NEW(atoms, deal->shards.count));
    atoms[own] = spans[own].end = rows->count;
    MD_TRY(md_comm_reduce_long(deal->comm, atoms, deal->shards.count, MD_COMM_SUM));
    for (int s = 0; s < deal->shards.count; s++)
        spans[s].atoms = atoms[s];
    return MD_OK;
}

// Sends the rows before the cuts, through a buffer with room for them.
static MdStatus send_pieces(const MdDeal *deal, const MdRows *mine, const Span *spans, char *outgoing, bool is_first) {
    size_t row_bytes = (size_t)mine->width * sizeof(double);
    MD_SCOPED int *counts = NULL;
    MD_TRY(MD_NEW(counts, md_comm_size(deal->comm)));
    char *next = outgoing;
    for (int s = 0; s < deal->shards.count; s++) {
        counts[md_shard_first_rank(&deal->shards, s)] = spans[s].cut - spans[s].begin;
        for (int k = spans[s].begin; k < spans[s].cut; k++)
            next = mempcpy(next, md_row(mine, k), row_bytes);
    }
    MD_SCOPED void *received = NULL;
    int64_t count = 0;
    MD_TRY(md_comm_route(deal->comm, outgoing, counts, row_bytes, &received, &count));
    int own = md_shard_written_by(&deal->shards, md_comm_rank(deal->comm));
    if (own < 0 || !(count || is_first))
        return MD_OK;
    MdRows piece = {received, (int)count, mine->width, mine->sort};
    received = NULL;
    return deal->take(deal->context, piece, spans[own].sent, spans[own].atoms);
}

MdStatus md_deal_rows(const MdDeal *deal, const MdRows *mine) {
    int count = deal->shards.count;
    MD_SCOPED Span *spans = NULL;
    MD_TRY(MD_NEW(spans, count));
    MD_TRY(deal->in_ranges ? divide_into_ranges(deal, mine, spans) : divide_by_rank(deal, mine, spans));
    // A piece is at most a rank's share of the frame. Smaller ones are faster, unless their ends must be searched for.
    int64_t part = deal->atoms / md_comm_size(deal->comm) / (knows_keys(deal) ? PIECES_OF_A_SHARE : 1) + 2;
    int most = md_max(1, MOST_PIECE_BYTES / (mine->width * (int)sizeof(double)));
    int piece_rows = md_max(part < most ? (int)part : most, LEAST_PIECE_ROWS);
    MD_SCOPED double *outgoing = NULL;
    MD_TRY(MD_NEW(outgoing, (int64_t)fmin(mine->count, (double)piece_rows * count) * mine->width));
    for (bool is_first = true, goes_on = true; goes_on; is_first = false) {
        int64_t passed = 0;
        for (Span *span = spans; span < spans + count; passed += span++->atoms)
            aim(deal, span, passed + span->sent, piece_rows, span->atoms - span->sent);
        MD_TRY(find_cuts(deal, mine, spans));
        for (const Span *span = spans; span < spans + count; span++)
            if (span->found < span->wanted || span->cut - span->begin > span->found)
                return md_fail("Cannot sort a frame in which atoms have the same ID");
        MD_TRY(send_pieces(deal, mine, spans, (char *)outgoing, is_first));
        goes_on = false;
        for (Span *span = spans; span < spans + count; span++) {
            span->begin = span->cut;
            span->sent += span->found;
            goes_on |= span->sent < span->atoms;
        }
    }
    return MD_OK;
}
