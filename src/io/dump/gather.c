// Takes a frame from the device to the writer thread.
//
// On one rank the main thread only starts the copy of the packed rows; atoms with consecutive IDs are packed in order,
// and otherwise the writer sorts. A frame that comes while the writer is busy takes another buffer, up to a limit.
// Several ranks each sort their own rows and send them to rank 0 in bounded pieces.
#include "base/memory.h"
#include "comm/comm.h"
#include "expr/region.h"
#include "io/dump/dump.h"
#include "io/thermo.h"
#include "io/writer.h"
#include "kernel/op/dump.h"
#include "kernel/op/values.h"

#include <string.h>

enum { ATOMS, LARGEST_ID, MINUS_SMALLEST_ID, ROWS_TAKEN, SURVEY_VALUES };
enum { MOST_PIECE_BYTES = 32 << 20, LEAST_SHARE = 256 };
enum { MOST_QUEUED_BYTES = 128 << 20, BUFFERS_FOR_BURSTS = 3 };

typedef struct {
    MdWriterJob base;
    MdDump *dump;
    MdPiece piece;
    MdBackend *copier; // if the rows are in a buffer of the dump, on their way; else they are the job's own
    bool in_order;
    double observed[];
} Job;

static MdStatus run_job(MdWriterJob *base) {
    Job *job = (Job *)base;
    MdDump *dump = job->dump;
    if (dump->in_frame && job->piece.first == 0)
        return md_fail("dump %s could not finish an earlier frame, and writes no more: undump it", dump->id);
    dump->in_frame = true;
    if (job->copier)
        MD_TRY(job->copier->ops->wait(job->copier, MD_EVENT_OUTPUT));
    if (!job->in_order)
        MD_TRY(md_rows_sort(&job->piece.rows));
    MD_TRY(dump->style->write(dump, &job->piece));
    dump->in_frame = !md_piece_ends_frame(&job->piece);
    return MD_OK;
}

static void release_job(MdWriterJob *base) {
    Job *job = (Job *)base;
    if (!job->copier)
        free(job->piece.rows.values);
    free(job->piece.rows.order);
    free(job);
}

static size_t bytes_of(const MdRows *rows) {
    return (size_t)rows->count * (size_t)rows->width * sizeof(double);
}

// Takes the piece's rows unless there is a copier, also on failure.
static MdStatus submit(const MdSim *sim, MdDump *dump, const MdPiece *piece, MdBackend *copier, bool in_order) {
    size_t observed_bytes = (size_t)piece->frame.observed_count * sizeof(double);
    Job *job = md_allocate(1, sizeof(Job) + observed_bytes);
    if (!job) {
        free(copier ? NULL : piece->rows.values);
        return MD_ERROR;
    }
    *job = (Job){{NULL, copier ? 0 : bytes_of(&piece->rows), run_job, release_job}, dump, *piece, copier, in_order};
    job->piece.frame.observed = memcpy(job->observed, piece->frame.observed, observed_bytes);
    return md_writer_submit(sim->writer, &job->base, &dump->ticket);
}

static MdStatus plan_threshold(MdSim *sim, MdThreshold *given, int row_field) {
    MdDumpThreshold test = {row_field, given->relation, {0}, given->limit, given->last_field, given->has_last};
    given->has_last = true;
    MD_TRY(md_value_plan(sim, &given->value, MD_PER_ATOM, &test.value));
    return md_plan_map(sim, dump_threshold, MD_OWNED, 0, &test, MD_NO_SUM);
}

static MdStatus plan_choice(MdSim *sim, MdDump *dump, MdDumpRows *choice) {
    if (!dump->survey)
        MD_TRY(md_globals_new(sim, SURVEY_VALUES, &dump->survey));
    double *survey = dump->survey;
    *choice = (MdDumpRows){md_field_find(sim, "dump row"), dump->group, .rows_taken = (int *)(survey + ROWS_TAKEN)};
    if (choice->row_field < 0)
        MD_TRY(md_field_add(sim, "dump row", sizeof(int), 1, MD_FIELD_SCRATCH, &choice->row_field));
    MD_TRY(md_region_plan(sim, dump->region, "dump_modify", &choice->region));
    MD_TRY(md_plan_map(sim, dump_choose, MD_OWNED, 0, choice, MD_NO_SUM));
    for (int k = 0; k < dump->threshold_count; k++)
        MD_TRY(plan_threshold(sim, &dump->thresholds[k], choice->row_field));
    MD_TRY(md_plan_map(sim, dump_count, MD_OWNED, 0, choice, MD_SUM(survey + ATOMS, 1)));
    MD_TRY(md_plan_map(sim, dump_id_range, MD_OWNED, 0, choice, MD_MAXIMUM(survey + LARGEST_ID, 2)));
    return md_plan_scalar(sim, combine, (&(MdCombine){.into = survey + ROWS_TAKEN, .count = 1}));
}

// The ID comes first.
static MdStatus plan_columns(MdSim *sim, const MdDump *dump, MdOperand **operands) {
    MD_TRY(MD_NEW(*operands, 1 + dump->column_count));
    **operands = (MdOperand){MD_OPERAND_ATTRIBUTE, MD_ATTRIBUTE_ID};
    for (int k = 0; k < dump->column_count; k++)
        MD_TRY(md_value_plan(sim, &dump->columns[k], MD_PER_ATOM, *operands + 1 + k));
    return MD_OK;
}

// Numbers the chosen atoms and packs them into dump->staged, which gets room for rows->count.
static MdStatus pack(MdSim *sim, MdDump *dump, const MdDumpRows *choice, bool by_id, const MdOperand *operands,
                     const MdRows *rows) {
    MD_TRY(md_buffer_reserve(sim, &dump->staged, bytes_of(rows)));
    MD_TRY(by_id ? md_plan_map(sim, dump_number_by_id, MD_OWNED, 0, choice, MD_NO_SUM)
                 : md_plan_map(sim, dump_number_in_turn, MD_OWNED, 0, choice, MD_NO_SUM));
    for (int first = 0; first < rows->width; first += MD_DUMP_PACK_COLUMNS) {
        MdDumpPack some = {(double *)dump->staged.data + first, choice->row_field, rows->width,
                           md_min(rows->width - first, MD_DUMP_PACK_COLUMNS), dump->wrap};
        memcpy(some.column, operands + first, (size_t)some.columns * sizeof(MdOperand));
        MD_TRY(md_plan_map(sim, dump_pack, MD_OWNED, 0, &some, MD_NO_SUM));
    }
    return md_plan_sync(sim);
}

static MdStatus reserve(MdSim *sim, MdFrameBuffer *buffer, size_t bytes) {
    buffer->pinned.kind = MD_PINNED_MEMORY;
    return md_buffer_reserve(sim, &buffer->pinned, bytes);
}

// Takes the first buffer that the writer is done with, or else waits for the one that it will be done with first.
static MdStatus take_buffer(MdSim *sim, MdDump *dump, size_t bytes, MdFrameBuffer **taken) {
    int allowed = md_max(1, md_min(MD_MOST_FRAME_BUFFERS, (int)(MOST_QUEUED_BYTES / (bytes + 1))));
    // Steps that a variable chooses often come in bursts. Pinning memory takes about as long as writing a frame, so
    // it would not help if it were left until a frame has to wait.
    if (!dump->ticket && dump->interval.next.kind == MD_VALUE_VARIABLE)
        for (int k = 0; k < md_min(allowed, BUFFERS_FOR_BURSTS); k++)
            MD_TRY(reserve(sim, &dump->buffers[k], bytes));
    uint64_t done = md_writer_done(sim->writer);
    *taken = dump->buffers;
    for (int k = 1; k < allowed && (*taken)->ticket > done; k++)
        if (dump->buffers[k].ticket < (*taken)->ticket)
            *taken = &dump->buffers[k];
    MD_TRY(md_writer_wait_for(sim->writer, (*taken)->ticket));
    return reserve(sim, *taken, bytes);
}

static MdStatus hand_over(MdSim *sim, MdDump *dump, MdPiece *piece, bool in_order) {
    MdBackend *b = sim->backend;
    MdFrameBuffer *buffer = NULL;
    MD_TRY(take_buffer(sim, dump, bytes_of(&piece->rows), &buffer));
    piece->rows.values = buffer->pinned.data;
    MD_TRY(b->ops->copy_aside(b, piece->rows.values, dump->staged.data, bytes_of(&piece->rows), MD_EVENT_OUTPUT));
    MdStatus status = submit(sim, dump, piece, b, in_order);
    buffer->ticket = dump->ticket;
    return status;
}

// Each rank offers `share` more rows. The next piece ends at the earliest of their last keys, or with all rows.
static MdStatus agree_on_bound(const MdSim *sim, const MdRows *mine, int sent, int share, MdRowKey *bound) {
    MD_SCOPED MdRowKey *offers = NULL;
    MD_TRY(MD_NEW(offers, md_comm_size(sim->comm)));
    *bound = mine->count - sent > share ? md_row_key(mine, sent + share - 1) : (MdRowKey){UINT64_MAX, UINT64_MAX};
    MD_TRY(md_comm_gather_all(sim->comm, bound, sizeof *bound, offers));
    for (int rank = 0; rank < md_comm_size(sim->comm); rank++)
        *bound = md_row_key_before(offers[rank], *bound) ? offers[rank] : *bound;
    return MD_OK;
}

static MdStatus send_in_pieces(const MdSim *sim, MdDump *dump, const MdRows *mine, MdPiece piece) {
    size_t row_bytes = (size_t)mine->width * sizeof(double);
    double piece_rows = fmin((double)piece.frame.atoms / md_comm_size(sim->comm), MOST_PIECE_BYTES / (double)row_bytes);
    int share = md_max((int)(piece_rows / md_comm_size(sim->comm)), LEAST_SHARE);
    MD_SCOPED char *outgoing = md_allocate((size_t)share, row_bytes);
    MD_SCOPED int *counts = NULL;
    MD_TRY(outgoing ? MD_NEW(counts, md_comm_size(sim->comm)) : MD_ERROR);
    MdRowKey bound = {0};
    for (int sent = 0; bound.id != UINT64_MAX; piece.first += piece.rows.count) {
        MD_TRY(agree_on_bound(sim, mine, sent, share, &bound));
        for (counts[0] = 0; sent < mine->count && !md_row_key_before(bound, md_row_key(mine, sent)); sent++)
            memcpy(outgoing + (size_t)counts[0]++ * row_bytes, md_row(mine, sent), row_bytes);
        MD_SCOPED void *received = NULL;
        int64_t count = 0;
        MD_TRY(md_comm_route(sim->comm, outgoing, counts, row_bytes, &received, &count));
        if (md_comm_rank(sim->comm) > 0)
            continue;
        piece.rows = (MdRows){received, (int)count, mine->width, mine->sort};
        received = NULL;
        MD_TRY(submit(sim, dump, &piece, NULL, false));
    }
    return MD_OK;
}

static MdStatus merge_ranks(MdSim *sim, MdDump *dump, const int *rows_taken, const MdPiece *piece) {
    MdRows mine = piece->rows;
    MD_TRY(reserve(sim, dump->buffers, bytes_of(&mine)));
    mine.values = dump->buffers->pinned.data;
    MD_TRY(md_plan_read(sim, &mine.count, rows_taken, sizeof mine.count));
    MD_TRY(md_device_copy(sim, mine.values, dump->staged.data, bytes_of(&mine)));
    MdStatus status = md_rows_sort(&mine) == MD_OK ? send_in_pieces(sim, dump, &mine, *piece) : MD_ERROR;
    free(mine.order);
    return status;
}

MdStatus md_dump_gather(MdSim *sim, MdDump *dump) {
    MdBackend *b = sim->backend;
    MdDumpRows choice;
    MD_SCOPED MdOperand *operands = NULL;
    double survey[SURVEY_VALUES];
    MD_TRY(plan_choice(sim, dump, &choice));
    MD_TRY(plan_columns(sim, dump, &operands));
    if (dump->observes)
        MD_TRY(md_thermo_measure(sim));
    MD_TRY(md_plan_read(sim, survey, dump->survey, sizeof survey));

    int columns = dump->column_count - (dump->has_gathered ? dump->columns_once : 0);
    dump->has_gathered = true;
    bool alone = md_comm_size(sim->comm) == 1;
    bool by_id = alone && !dump->sort && survey[LARGEST_ID] + survey[MINUS_SMALLEST_ID] + 1 == survey[ATOMS];
    choice.first_id = -survey[MINUS_SMALLEST_ID];
    MdPiece piece = {
        .frame = {sim->step, (int64_t)survey[ATOMS], md_sim_time(sim), sim->box, .observed = sim->thermo->numbers,
                  .observed_count = dump->observes ? sim->thermo->shown : 0},
        .rows = {NULL, (int)fmin(survey[ATOMS], b->view.count), 1 + columns, dump->sort},
    };
    memcpy(piece.frame.boundary, sim->boundary, sizeof sim->boundary);
    if (alone && dump->ticket > md_writer_done(sim->writer)) // the last frame may not have left dump->staged yet
        MD_TRY(b->ops->wait(b, MD_EVENT_OUTPUT));
    MD_TRY(pack(sim, dump, &choice, by_id, operands, &piece.rows));
    double began = md_output_begin_wait(sim);
    MD_TRY(alone ? hand_over(sim, dump, &piece, by_id) : merge_ranks(sim, dump, choice.rows_taken, &piece));
    md_output_end_wait(sim, began);
    return MD_OK;
}

void md_dump_free_buffers(MdSim *sim, MdDump *dump) {
    md_buffer_free(sim, &dump->staged);
    for (int k = 0; k < MD_MOST_FRAME_BUFFERS; k++)
        md_buffer_free(sim, &dump->buffers[k].pinned);
    md_globals_free(sim, dump->survey, SURVEY_VALUES);
}
