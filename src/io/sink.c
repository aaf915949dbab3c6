// Lines are cut into blocks, which pass through a ring of slots. Any thread takes the next block, and prints and
// compresses it in its slot. The calling thread writes the slots in order, and takes blocks when none is ready.
//
// Each block is compressed on its own and ends on a whole byte, so the blocks join into one deflate stream (RFC 1951),
// around which the header and the trailer of a gzip member (RFC 1952) are written here.
#include "io/sink.h"

#include "base/cpus.h"
#include "base/locale.h"
#include "base/memory.h"
#include "kernel/portable.h"

#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

// Plain text is soon limited by the one thread that writes. Compressing is slow: it is worth more, and smaller blocks.
enum { MOST_THREADS = 64, MOST_PLAIN_THREADS = 16, SLOTS_PER_THREAD = 2 };
enum { PLAIN_BLOCK_BYTES = 1 << 18, COMPRESSED_BLOCK_BYTES = 1 << 16 };

typedef struct {
    char *bytes;
    size_t length, capacity;
} Buffer;

typedef struct {
    Buffer text, compressed;
    z_stream deflater; // set up on first use
    uLong checksum;    // of the text
    bool ready;        // to be written
} Slot;

struct MdSink {
    int descriptor, level;
    Buffer held; // from md_sink_print. It starts the next block
    bool lost_text;
    bool in_member;
    uLong checksum, length; // of the member's text so far
    Slot slots[SLOTS_PER_THREAD * MOST_THREADS];
};

int md_sink_threads(const MdComm *comm, bool while_running) {
    const char *wanted = getenv("MDRUN_OUTPUT_THREADS");
    long threads = wanted ? strtol(wanted, NULL, 10) : 0;
    if (threads < 1)
        threads = md_cpus_spare(md_comm_node_load(comm)) + !while_running;
    return threads < 1 ? 1 : threads > MOST_THREADS ? MOST_THREADS : (int)threads;
}

MdStatus md_sink_new(int descriptor, int level, MdSink **sink) {
    MD_TRY(MD_NEW(*sink, 1));
    (*sink)->descriptor = descriptor;
    (*sink)->level = level;
    return MD_OK;
}

void md_sink_free(MdSink *sink) {
    if (!sink)
        return;
    for (Slot *slot = sink->slots; slot < sink->slots + MD_COUNT(sink->slots); slot++) {
        if (slot->deflater.state)
            deflateEnd(&slot->deflater);
        free(slot->text.bytes);
        free(slot->compressed.bytes);
    }
    free(sink->held.bytes);
    free(sink);
}

// ---- Blocks

static MdStatus make_room(Buffer *buffer, size_t more) {
    if (buffer->length + more <= buffer->capacity)
        return MD_OK;
    size_t capacity = buffer->length + more + buffer->capacity / 2;
    MD_TRY(MD_RESIZE(buffer->bytes, capacity));
    buffer->capacity = capacity;
    return MD_OK;
}

void md_sink_print(MdSink *sink, const char *format, ...) {
    Buffer *held = &sink->held;
    va_list values;
    va_start(values, format);
    size_t room = (size_t)vsnprintf(NULL, 0, format, values) + 1;
    va_end(values);
    sink->lost_text |= make_room(held, room) != MD_OK;
    va_start(values, format);
    if (!sink->lost_text)
        held->length += (size_t)vsnprintf(held->bytes + held->length, room, format, values);
    va_end(values);
}

void md_sink_put(MdSink *sink, const void *bytes, size_t length) {
    Buffer *held = &sink->held;
    sink->lost_text |= make_room(held, length + 1) != MD_OK;
    if (sink->lost_text)
        return;
    memcpy(held->bytes + held->length, bytes, length);
    held->length += length;
}

static MdStatus print_block(Buffer *to, const Buffer *heading, const MdSinkLines *lines, int first, int count) {
    Buffer text = {to->bytes, 0, to->capacity}; // a copy, since the slots of other threads are in the same cache line
    MdStatus status = make_room(&text, heading->length + (size_t)count * lines->usual_bytes);
    if (status == MD_OK && heading->length)
        memcpy(text.bytes, heading->bytes, text.length = heading->length);
    for (int k = 0; k < count && status == MD_OK; k++)
        if ((status = make_room(&text, lines->most_bytes)) == MD_OK)
            text.length = (size_t)(lines->print(text.bytes + text.length, lines->context, first + k) - text.bytes);
    *to = text;
    return status;
}

static MdStatus compress_block(Slot *slot, int level) {
    enum { RAW_WINDOW = -MAX_WBITS, MEMORY_LEVEL = 8, FLUSH_BYTES = 64 };
    z_stream *deflater = &slot->deflater;
    Buffer *out = &slot->compressed;
    if ((deflater->state ? deflateReset(deflater)
                         : deflateInit2(deflater, level, Z_DEFLATED, RAW_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY)))
        return md_fail_for_good("Out of host memory: cannot compress");
    size_t room = deflateBound(deflater, slot->text.length) + FLUSH_BYTES;
    out->length = 0;
    MD_TRY(make_room(out, room));
    deflater->next_in = (Bytef *)slot->text.bytes;
    deflater->avail_in = (uInt)slot->text.length;
    deflater->next_out = (Bytef *)out->bytes;
    deflater->avail_out = (uInt)room;
    if (deflate(deflater, Z_SYNC_FLUSH) != Z_OK || !deflater->avail_out)
        return md_fail("zlib could not compress a block");
    out->length = room - deflater->avail_out;
    slot->checksum = crc32(0, (const Bytef *)slot->text.bytes, (uInt)slot->text.length);
    return MD_OK;
}

// ---- Writing

static MdStatus write_bytes(const MdSink *sink, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t count = write(sink->descriptor, (const char *)bytes + done, length - done);
        if (count < 0 && errno != EINTR)
            return md_fail("%s", strerror(errno));
        done += count < 0 ? 0 : (size_t)count;
    }
    return MD_OK;
}

static MdStatus begin_member(MdSink *sink) {
    static const unsigned char header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3}; // no name, no time; Unix
    sink->in_member = true;
    sink->checksum = sink->length = 0;
    return write_bytes(sink, header, sizeof header);
}

static MdStatus end_member(MdSink *sink) {
    unsigned char end[10] = {3, 0}; // an empty block that is marked as the last
    uint32_t trailer[] = {htole32((uint32_t)sink->checksum), htole32((uint32_t)sink->length)};
    memcpy(end + 2, trailer, sizeof trailer);
    sink->in_member = false;
    return write_bytes(sink, end, sizeof end);
}

static MdStatus write_block(MdSink *sink, const Slot *slot) {
    if (sink->level == MD_SINK_PLAIN)
        return write_bytes(sink, slot->text.bytes, slot->text.length);
    sink->checksum = crc32_combine(sink->checksum, slot->checksum, (z_off_t)slot->text.length);
    sink->length += slot->text.length;
    return write_bytes(sink, slot->compressed.bytes, slot->compressed.length);
}

// ---- Threads

// The threads of one call of md_sink_write_lines.
typedef struct {
    MdSink *sink;
    const MdSinkLines *lines;
    int block_lines, blocks, slots;

    pthread_mutex_t lock; // for what follows, and for `ready` in the slots
    pthread_cond_t slot_ready, slot_free;
    int taken, written; // blocks
    bool failed;
    MdError error;
} Team;

static void note(Team *team, MdStatus status) {
    if (status == MD_OK || team->failed)
        return;
    team->failed = true;
    team->error = *md_error();
}

// These two are called with the lock held, which they give up while they work. They tell whether there was any work.
static bool fill_next_slot(Team *team) {
    if (team->taken == team->blocks || team->taken == team->written + team->slots)
        return false;
    MdSink *sink = team->sink;
    int block = team->taken++, first = block * team->block_lines;
    Slot *slot = &sink->slots[block % team->slots];
    pthread_mutex_unlock(&team->lock);
    MdStatus status = print_block(&slot->text, block ? &(Buffer){0} : &sink->held, team->lines, first,
                                  md_min(team->lines->count - first, team->block_lines));
    if (status == MD_OK && sink->level != MD_SINK_PLAIN)
        status = compress_block(slot, sink->level);
    pthread_mutex_lock(&team->lock);
    note(team, status);
    slot->ready = true;
    pthread_cond_signal(&team->slot_ready);
    return true;
}

static bool write_next_slot(Team *team) {
    Slot *slot = &team->sink->slots[team->written % team->slots];
    if (!slot->ready)
        return false;
    pthread_mutex_unlock(&team->lock);
    MdStatus status = write_block(team->sink, slot);
    pthread_mutex_lock(&team->lock);
    note(team, status);
    slot->ready = false;
    team->written++;
    pthread_cond_signal(&team->slot_free);
    return true;
}

static void *help(void *context) {
    MD_IN_C_LOCALE;
    Team *team = context;
    pthread_mutex_lock(&team->lock);
    while (team->taken < team->blocks && !team->failed)
        if (!fill_next_slot(team))
            pthread_cond_wait(&team->slot_free, &team->lock);
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

static void lead(Team *team) {
    pthread_mutex_lock(&team->lock);
    while (team->written < team->blocks && !team->failed)
        if (!write_next_slot(team) && !fill_next_slot(team))
            pthread_cond_wait(&team->slot_ready, &team->lock);
    pthread_cond_broadcast(&team->slot_free);
    pthread_mutex_unlock(&team->lock);
}

// Gives how many have started. The work gets done with any number. Signals are for the threads of the library's caller.
static int start_helpers(Team *team, pthread_t *helpers, int wanted) {
    sigset_t all, before;
    int started = 0;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    while (started < wanted && pthread_create(&helpers[started], NULL, help, team) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

MdStatus md_sink_write_lines(MdSink *sink, const MdSinkLines *lines, int threads) {
    bool plain = sink->level == MD_SINK_PLAIN;
    if (sink->lost_text)
        return md_fail_for_good("Out of host memory");
    if (!plain && !sink->in_member)
        MD_TRY(begin_member(sink));
    if (!lines->count && !sink->held.length)
        return MD_OK;
    Team team = {sink, lines, .lock = PTHREAD_MUTEX_INITIALIZER, .slot_ready = PTHREAD_COND_INITIALIZER,
                 .slot_free = PTHREAD_COND_INITIALIZER};
    team.block_lines = 1 + (int)((plain ? PLAIN_BLOCK_BYTES : COMPRESSED_BLOCK_BYTES) / (lines->usual_bytes + 1));
    team.blocks = lines->count ? 1 + (lines->count - 1) / team.block_lines : 1;
    threads = md_min(md_min(threads, team.blocks), plain ? MOST_PLAIN_THREADS : MOST_THREADS);
    team.slots = SLOTS_PER_THREAD * threads;

    pthread_t helpers[MOST_THREADS];
    int started = start_helpers(&team, helpers, threads - 1);
    lead(&team);
    for (int k = 0; k < started; k++)
        pthread_join(helpers[k], NULL);
    sink->held.length = 0;
    if (!team.failed)
        return MD_OK;
    *md_error() = team.error;
    return MD_ERROR;
}

MdStatus md_sink_flush(MdSink *sink) {
    MD_TRY(md_sink_write_lines(sink, &(MdSinkLines){0}, 1));
    return sink->in_member ? end_member(sink) : MD_OK;
}
