// Takes a frame from the device to the writer threads.
//
// If each rank writes just its own atoms, the main thread only starts the copy of the packed rows. On one rank, atoms
// with consecutive IDs are packed in order, and otherwise the writer sorts. A frame that comes while the writer is busy
// takes another buffer, up to a limit. In all other cases the ranks sort their own rows and deal them out (deal.c).
#include "base/memory.h"
#include "comm/comm.h"
#include "expr/region.h"
#include "io/dump/deal.h"
#include "io/dump/dump.h"
#include "io/thermo.h"
#include "io/writer.h"
#include "kernel/op/dump.h"
#include "kernel/op/values.h"

#include <string.h>

enum { ATOMS, LARGEST_ID, MINUS_SMALLEST_ID, ROWS_TAKEN, SURVEY_VALUES };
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

// The column that says how many rows each atom has, or NULL for one each.
static const MdValue *local_column(const MdDump *dump) {
    for (const MdValue *column = dump->columns; column < dump->columns + dump->column_count; column++)
        if (md_dump_shape(dump, column) == MD_LOCAL)
            return column;
    return NULL;
}

static MdStatus plan_choice(MdSim *sim, MdDump *dump, MdDumpRows *choice) {
    if (!dump->survey)
        MD_TRY(md_globals_new(sim, SURVEY_VALUES, &dump->survey));
    double *survey = dump->survey;
    *choice =
        (MdDumpRows){md_field_find(sim, MD_DUMP_ROW_FIELD), dump->group, .rows_taken = (int *)(survey + ROWS_TAKEN)};
    if (choice->row_field < 0)
        MD_TRY(md_field_add(sim, MD_DUMP_ROW_FIELD, sizeof(int), 1, MD_FIELD_SCRATCH, &choice->row_field));
    if (local_column(dump)) { // its compute has chosen the rows
        choice->group = MD_GROUP_ALL;
        MD_TRY(md_value_plan(sim, local_column(dump), MD_LOCAL, &choice->local));
    }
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
        MD_TRY(md_value_plan(sim, &dump->columns[k], md_dump_shape(dump, &dump->columns[k]), *operands + 1 + k));
    return MD_OK;
}

static int most_rows(const MdSim *sim, const MdDump *dump) {
    return local_column(dump) ? md_value_local_rows(sim, local_column(dump)) : 1;
}

static MdStatus pack_local(MdSim *sim, const MdDump *dump, const MdDumpRows *choice, const MdDumpPack *some) {
    MdDumpLocalPack job = {*some, choice->local, most_rows(sim, dump),
                           "dump local: the columns are not of the same bonds, angles or pairs"};
    return md_plan_map(sim, dump_pack_local, MD_OWNED, 0, &job, MD_NO_SUM);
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
        MD_TRY(local_column(dump) ? pack_local(sim, dump, choice, &some)
                                  : md_plan_map(sim, dump_pack, MD_OWNED, 0, &some, MD_NO_SUM));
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

typedef struct {
    const MdSim *sim;
    MdDump *dump;
    MdDumpFrame frame;
} Receiver;

static MdStatus take_piece(void *context, MdRows rows, int64_t first, int64_t atoms) {
    const Receiver *receiver = context;
    MdPiece piece = {receiver->frame, first, rows};
    piece.frame.atoms = atoms;
    return submit(receiver->sim, receiver->dump, &piece, NULL, false);
}

static MdStatus merge_ranks(MdSim *sim, MdDump *dump, MdDeal deal, const MdPiece *piece) {
    MdRows mine = piece->rows;
    deal.take = take_piece;
    deal.context = &(Receiver){sim, dump, piece->frame};
    MD_TRY(reserve(sim, dump->buffers, bytes_of(&mine)));
    mine.values = dump->buffers->pinned.data;
    MD_TRY(md_device_copy(sim, mine.values, dump->staged.data, bytes_of(&mine)));
    MdStatus status = md_rows_sort(&mine) == MD_OK ? md_deal_rows(&deal, &mine) : MD_ERROR;
    free(mine.order);
    return status;
}

MdStatus md_dump_gather(MdSim *sim, MdDump *dump) {
    MdBackend *b = sim->backend;
    MdDumpRows choice;
    MD_SCOPED MdOperand *operands = NULL;
    MD_SCOPED double *scalars = NULL;
    double survey[SURVEY_VALUES];
    MD_TRY(plan_choice(sim, dump, &choice));
    MD_TRY(plan_columns(sim, dump, &operands));
    if (dump->observes)
        MD_TRY(md_thermo_measure(sim));
    MD_TRY(MD_NEW(scalars, dump->scalar_count));
    MD_TRY(md_values_get(sim, dump->scalars, dump->scalar_count, scalars));
    MD_TRY(md_plan_read(sim, survey, dump->survey, sizeof survey));
    if (dump->style->before_frame)
        MD_TRY(dump->style->before_frame(sim, dump, (int64_t)survey[ATOMS]));

    int columns = dump->column_count - (dump->has_gathered && !sim->run.retyped ? dump->columns_once : 0);
    dump->has_gathered = true;
    bool alone = md_comm_size(sim->comm) == 1;
    int each = most_rows(sim, dump);
    bool consecutive =
        !dump->sort && !local_column(dump) && survey[LARGEST_ID] + survey[MINUS_SMALLEST_ID] + 1 == survey[ATOMS];
    MdDeal deal = {sim->comm, dump->shards, dump->sorted || dump->balanced || dump->shards.count == 1,
                   (int64_t)survey[ATOMS]};
    deal.first_id = consecutive ? (int64_t)-survey[MINUS_SMALLEST_ID] : 0;
    deal.largest_id = deal.atoms ? ((int64_t)survey[LARGEST_ID] + 1) * each - 1 : 0;
    if (deal.largest_id > MD_LARGEST_ID)
        return md_fail("dump %s: the atom IDs are too large to sort its rows by; use reset_atoms id", dump->id);
    bool by_id = alone && consecutive, stays = alone || (!deal.in_ranges && deal.shards.count == deal.shards.ranks);
    choice.first_id = -survey[MINUS_SMALLEST_ID];
    MdPiece piece = {
        .frame = {sim->step, deal.atoms, deal.atoms, md_sim_time(sim), sim->box,
                  .observed = dump->observes ? sim->thermo->numbers : scalars,
                  .observed_count = dump->observes ? sim->thermo->shown : dump->scalar_count},
        .rows = {NULL, (int)fmin(survey[ATOMS], (double)b->view.count * each), 1 + columns, dump->sort},
    };
    memcpy(piece.frame.boundary, sim->boundary, sizeof sim->boundary);
    if (stays && dump->ticket > md_writer_done(sim->writer)) // the last frame may not have left dump->staged yet
        MD_TRY(b->ops->wait(b, MD_EVENT_OUTPUT));
    MD_TRY(pack(sim, dump, &choice, by_id, operands, &piece.rows));
    double began = md_output_begin_wait(sim);
    if (!alone)
        MD_TRY(md_plan_read(sim, &piece.rows.count, choice.rows_taken, sizeof piece.rows.count));
    if (stays)
        piece.frame.atoms = piece.rows.count;
    MD_TRY(stays ? hand_over(sim, dump, &piece, by_id) : merge_ranks(sim, dump, deal, &piece));
    md_output_end_wait(sim, began);
    return MD_OK;
}

void md_dump_free_buffers(MdSim *sim, MdDump *dump) {
    md_buffer_free(sim, &dump->staged);
    for (int k = 0; k < MD_MOST_FRAME_BUFFERS; k++)
        md_buffer_free(sim, &dump->buffers[k].pinned);
    md_globals_free(sim, dump->survey, SURVEY_VALUES);
}
