// Writes the frames of dump h5md. Each ends with one commit, so all datasets of a frame appear together.
#include "base/log.h"
#include "base/memory.h"
#include "io/dump/h5md.h"
#include "io/thermo.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_CHUNK_ATOMS = 1 << 16 };

static hid_t file_of(const MdH5md *h5md) {
    return md_hdf5_driver_file(h5md->file->driver);
}

static MdH5mdUnit unit_of(const MdH5md *h5md, MdQuantity quantity) {
    return md_h5md_unit(h5md->sim->units, quantity);
}

// ---- Finding or making the datasets

// Opens or creates `name` in the group at `parent`.
static MdStatus open_series(const MdH5md *h5md, const char *parent, const char *name, bool exists, MdSeriesShape shape,
                            hid_t *series) {
    MD_SCOPED char *path = NULL;
    MD_TRY(md_text_set(&path, "%s/%s", parent, name));
    if (!exists)
        return md_series_create(file_of(h5md), path, &shape, series);
    return md_series_open(file_of(h5md), path, (int64_t)shape.lines, (int64_t)shape.columns, series);
}

static MdStatus open_element(const MdH5md *h5md, const char *path, const MdH5mdClock *clock, bool exists,
                             MdSeriesShape shape, hid_t *value) {
    MD_TRY(open_series(h5md, path, "value", exists, shape, value));
    MD_HDF5_SCOPED hid_t group = H5Gopen2(file_of(h5md), path, H5P_DEFAULT);
    if (md_hdf5_has(group, "step"))
        return MD_OK;
    MD_TRY(md_hdf5_check(H5Olink(clock->step, group, "step", H5P_DEFAULT, H5P_DEFAULT), "cannot link %s", path));
    return md_hdf5_check(H5Olink(clock->time, group, "time", H5P_DEFAULT, H5P_DEFAULT), "cannot link %s", path);
}

// A clock lists what follows it, so that appending cannot leave an element behind.
static MdStatus check_followers(const MdH5md *h5md, const MdH5mdSeries *leader) {
    MD_SCOPED char *names = NULL, *stored = NULL;
    MD_TRY(md_text_set(&names, "%s", leader == h5md->series && h5md->has_box ? "box" : ""));
    for (const MdH5mdSeries *series = leader; series < h5md->series + h5md->series_count; series++)
        if (series->leader == leader)
            MD_TRY(md_text_set(&names, "%s%s%s", names, *names ? " " : "", series->name));
    if (!leader->clock.existed)
        return md_hdf5_write_text(leader->clock.step, "elements", names);
    MD_TRY(md_hdf5_read_text(leader->clock.step, "elements", &stored));
    return strcmp(names, stored) == 0 ? MD_OK : md_fail("its frames have '%s', not '%s'", stored, names);
}

// A run that continues from a checkpoint repeats steps which the file has; one that starts over does not.
static MdStatus find_overlap(const MdH5md *h5md, MdH5mdClock *clock, int64_t step) {
    int64_t first = 0, last = 0;
    MD_TRY(md_series_read(clock->step, (MdSeriesPart){0}, H5T_NATIVE_INT64, &first));
    MD_TRY(md_series_read(clock->step, (MdSeriesPart){clock->rows - 1}, H5T_NATIVE_INT64, &last));
    clock->covered = step > first || step == last ? last : -1;
    if (step < last && clock == &h5md->series->clock)
        md_warn("%s has frames up to step %" PRId64 " already: %s", h5md->file->path, last,
                step > first ? "they stay, and only later ones are added" : "its steps now start over");
    return MD_OK;
}

static MdStatus open_clock(const MdH5md *h5md, MdH5mdSeries *leader, const char *path, int64_t step) {
    MdH5mdClock *clock = &leader->clock;
    MdSeriesShape time = {H5T_IEEE_F64LE, .unit = unit_of(h5md, MD_TIME).name};
    *clock = (MdH5mdClock){.covered = -1, .existed = md_hdf5_has(file_of(h5md), path)};
    MD_TRY(open_series(h5md, path, "step", clock->existed, (MdSeriesShape){H5T_STD_I64LE}, &clock->step));
    MD_TRY(open_series(h5md, path, "time", clock->existed, time, &clock->time));
    MD_TRY(check_followers(h5md, leader));
    clock->rows = md_series_size(clock->step, 0);
    return clock->rows ? find_overlap(h5md, clock, step) : MD_OK;
}

static MdStatus open_atom_series(MdH5md *h5md, MdH5mdSeries *series, int64_t step) {
    MD_SCOPED char *path = NULL;
    MD_TRY(md_text_set(&path, "particles/%s/%s", h5md->group, series->name));
    MD_TRY(MD_NEW(series->chunk, h5md->chunk_atoms * series->columns));
    if (series->leader == series)
        MD_TRY(open_clock(h5md, series, path, step));
    MdSeriesShape shape = {
        .type = series->integer          ? H5T_STD_I32LE
                : h5md->single_precision ? H5T_IEEE_F32LE
                                         : H5T_IEEE_F64LE,
        .lines = (hsize_t)h5md->atoms,
        .columns = series->columns > 1 ? (hsize_t)series->columns : 0,
        .chunk_lines = (hsize_t)h5md->chunk_atoms,
        .compression = h5md->dump.compression,
        .unit = unit_of(h5md, series->quantity).name,
    };
    return open_element(h5md, path, &series->leader->clock, series->leader->clock.existed, shape, &series->value);
}

static MdStatus open_box(MdH5md *h5md) {
    MD_SCOPED char *path = NULL;
    const MdH5mdClock *clock = &h5md->series->clock;
    MdSeriesShape shape = {H5T_IEEE_F64LE, 3, 3, .unit = unit_of(h5md, MD_LENGTH).name};
    MD_TRY(md_text_set(&path, "particles/%s/box/edges", h5md->group));
    MD_TRY(open_element(h5md, path, clock, clock->existed, shape, &h5md->edges));
    shape.columns = 0;
    MD_TRY(md_text_set(&path, "parameters/particles/%s/origin", h5md->group));
    return open_element(h5md, path, clock, clock->existed, shape, &h5md->origin);
}

static MdStatus open_file(MdH5mdFile *file, const MdH5md *h5md) {
    const MdH5md *owner = file->owner ? (const MdH5md *)file->owner : h5md;
    MD_SCOPED char *group = NULL;
    MD_TRY(md_hdf5_driver_open(file->path, owner->dump.append, &file->driver));
    if (!md_hdf5_driver_is_new(file->driver))
        return md_h5md_check_file(file_of(h5md), h5md->sim);
    MD_TRY(md_h5md_describe_file(file_of(h5md), h5md->sim, file->author, file->script));
    MD_TRY(md_text_set(&group, "/particles/%s", owner->group));
    if (strcmp(owner->group, "trajectory") == 0)
        return MD_OK;
    return md_hdf5_check(H5Lcreate_soft(group, file_of(h5md), "particles/trajectory", H5P_DEFAULT, H5P_DEFAULT),
                         "cannot link particles/trajectory");
}

static MdStatus open_datasets(MdH5md *h5md, const MdDumpFrame *frame) {
    MD_SCOPED char *ids = NULL;
    if (!frame->atoms)
        return md_fail("the dump has no atoms");
    if (!h5md->file->driver)
        MD_TRY(open_file(h5md->file, h5md));
    int64_t chunks = (frame->atoms + MOST_CHUNK_ATOMS - 1) / MOST_CHUNK_ATOMS;
    h5md->chunk_atoms = (int)((frame->atoms + chunks - 1) / chunks);
    MD_TRY(MD_NEW(h5md->id_chunks, 2 * h5md->chunk_atoms));
    MD_TRY(md_text_set(&ids, "parameters/particles/%s/id", h5md->group));
    h5md->ids_stored = md_hdf5_has(file_of(h5md), ids);
    if (!h5md->ids_stored)
        MD_TRY(md_h5md_describe_group(file_of(h5md), h5md->sim, h5md->group, frame->atoms));
    MD_TRY(md_series_open(file_of(h5md), ids, 0, 0, &h5md->ids));
    h5md->atoms = md_series_size(h5md->ids, 0);
    for (int k = 0; k < h5md->series_count; k++)
        MD_TRY(open_atom_series(h5md, &h5md->series[k], frame->step));
    return h5md->has_box ? open_box(h5md) : MD_OK;
}

// ---- Observables

// Readers take step, time and dt for their own values of those names.
static const char *observable_name(const MdH5md *h5md, int source) {
    const char *column = h5md->sim->thermo->values[source].text;
    if (strcmp(column, "step") == 0 || strcmp(column, "time") == 0)
        return NULL;
    return strcmp(column, "dt") == 0 ? "timestep" : column;
}

static int observed_count(const MdH5md *h5md) {
    return h5md->dump.observes ? h5md->sim->thermo->shown : 0;
}

static void release_observables(MdH5md *h5md) {
    while (h5md->observable_count)
        md_hdf5_release(&h5md->observables[--h5md->observable_count].value);
}

static herr_t list_observable(hid_t group, const char *name, MD_UNUSED const H5L_info_t *link, void *dump) {
    MdH5md *h5md = dump;
    MD_HDF5_SCOPED hid_t element = H5Gopen2(group, name, H5P_DEFAULT);
    if (MD_RESIZE(h5md->observables, h5md->observable_count + 1) != MD_OK)
        return -1;
    MdH5mdObservable *listed = &h5md->observables[h5md->observable_count++];
    *listed = (MdH5mdObservable){H5I_INVALID_HID, -1};
    for (int k = 0; k < observed_count(h5md); k++) {
        const char *own = observable_name(h5md, k);
        listed->source = own && strcmp(own, name) == 0 ? k : listed->source;
    }
    return md_series_open(element, "value", 0, 0, &listed->value) == MD_OK ? 0 : -1;
}

// The thermo line may differ from run to run. The file has every column that it ever had.
static MdStatus open_observables(MdH5md *h5md) {
    for (int k = 0; k < observed_count(h5md); k++) {
        const char *name = observable_name(h5md, k);
        MD_SCOPED char *path = NULL;
        MD_HDF5_SCOPED hid_t value = H5I_INVALID_HID;
        MD_TRY(md_text_set(&path, "observables/%s", name ? name : ""));
        if (name && !md_hdf5_has(file_of(h5md), path))
            MD_TRY(open_element(h5md, path, &h5md->series->clock, false, (MdSeriesShape){H5T_IEEE_F64LE}, &value));
    }
    release_observables(h5md);
    return md_hdf5_check(H5Literate_by_name(file_of(h5md), "observables", H5_INDEX_NAME, H5_ITER_INC, NULL,
                                            list_observable, h5md, H5P_DEFAULT),
                         "cannot list the observables");
}

// ---- Frames

static bool is_due(const MdH5md *h5md, const MdH5mdSeries *leader, int64_t step) {
    int64_t number = h5md->dump.interval.every ? step / h5md->dump.interval.every : h5md->frames;
    return step > leader->clock.covered && (leader->every ? number % leader->every == 0 : !leader->clock.rows);
}

static MdStatus begin_frame(MdH5md *h5md, const MdDumpFrame *frame) {
    md_hdf5_silence();
    if (!h5md->frames)
        MD_TRY(open_datasets(h5md, frame));
    if (frame->atoms != h5md->atoms)
        return md_fail("its frames have %" PRId64 " atoms, and this one has %" PRId64
                       "; use dump custom for atoms that come and go",
                       h5md->atoms, frame->atoms);
    for (MdH5mdSeries *series = h5md->series; series < h5md->series + h5md->series_count; series++)
        series->clock.due = series->leader == series && is_due(h5md, series, frame->step);
    if (!h5md->run_began || !h5md->series->clock.due || h5md->file->owner != &h5md->dump)
        return MD_OK;
    h5md->run_began = false;
    return open_observables(h5md);
}

static MdStatus write_chunks(MdH5md *h5md, int64_t first) {
    MdSeriesPart part = {-1, first, h5md->filled};
    double *stored_ids = h5md->id_chunks + h5md->chunk_atoms;
    if (h5md->ids_stored) {
        MD_TRY(md_series_read(h5md->ids, part, H5T_NATIVE_DOUBLE, stored_ids));
        if (memcmp(stored_ids, h5md->id_chunks, (size_t)h5md->filled * sizeof(double)) != 0)
            return md_fail("its frames have other atoms than this one; use dump custom for atoms that come and go");
    } else {
        MD_TRY(md_series_write(h5md->ids, part, H5T_NATIVE_DOUBLE, h5md->id_chunks));
    }
    for (const MdH5mdSeries *series = h5md->series; series < h5md->series + h5md->series_count; series++) {
        part.row = series->leader->clock.rows;
        if (series->leader->clock.due)
            MD_TRY(md_series_write(series->value, part, H5T_NATIVE_DOUBLE, series->chunk));
    }
    h5md->filled = 0;
    return MD_OK;
}

static void fill_chunks(MdH5md *h5md, const MdRows *rows, int first, int count) {
    for (int k = 0; k < count; k++)
        h5md->id_chunks[h5md->filled + k] = md_row(rows, first + k)[0];
    for (const MdH5mdSeries *series = h5md->series; series < h5md->series + h5md->series_count; series++) {
        double factor = unit_of(h5md, series->quantity).factor, *next = series->chunk + h5md->filled * series->columns;
        for (int k = 0; k < count; k++) {
            const double *values = md_row(rows, first + k) + series->column;
            for (int c = 0; c < series->columns; c++)
                *next++ = factor * values[c];
        }
    }
    h5md->filled += count;
}

static MdStatus write_globals(const MdH5md *h5md, const MdDumpFrame *frame) {
    MdSeriesPart row = {h5md->series->clock.rows};
    double length = unit_of(h5md, MD_LENGTH).factor, edges[3][3], origin[3];
    for (int d = 0; d < 3; d++) {
        md_box_vector(&frame->box, length * (d == 0), length * (d == 1), length * (d == 2), edges[d]);
        origin[d] = length * frame->box.lo[d];
    }
    if (h5md->has_box) {
        MD_TRY(md_series_write(h5md->edges, row, H5T_NATIVE_DOUBLE, edges));
        MD_TRY(md_series_write(h5md->origin, row, H5T_NATIVE_DOUBLE, origin));
    }
    for (int k = 0; k < h5md->observable_count; k++) {
        const MdH5mdObservable *observable = &h5md->observables[k];
        double value = observable->source < 0 ? NAN : frame->observed[observable->source];
        MD_TRY(md_series_write(observable->value, row, H5T_NATIVE_DOUBLE, &value));
    }
    return MD_OK;
}

static MdStatus end_frame(MdH5md *h5md, const MdDumpFrame *frame) {
    double time = unit_of(h5md, MD_TIME).factor * frame->time;
    if (h5md->series->clock.due)
        MD_TRY(write_globals(h5md, frame));
    for (int k = 0; k < h5md->series_count; k++) {
        MdH5mdClock *clock = &h5md->series[k].clock;
        if (!clock->due)
            continue;
        MD_TRY(md_series_write(clock->step, (MdSeriesPart){clock->rows}, H5T_NATIVE_INT64, &frame->step));
        MD_TRY(md_series_write(clock->time, (MdSeriesPart){clock->rows++}, H5T_NATIVE_DOUBLE, &time));
        clock->covered = -1;
    }
    h5md->frames++;
    h5md->ids_stored = true;
    return md_hdf5_driver_commit(h5md->file->driver);
}

static MdStatus write_piece(MdH5md *h5md, const MdPiece *piece) {
    if (piece->first == 0)
        MD_TRY(begin_frame(h5md, &piece->frame));
    for (int done = 0; done < piece->rows.count;) {
        int count = md_min(piece->rows.count - done, h5md->chunk_atoms - h5md->filled);
        fill_chunks(h5md, &piece->rows, done, count);
        done += count;
        if (h5md->filled == h5md->chunk_atoms || piece->first + done == h5md->atoms)
            MD_TRY(write_chunks(h5md, piece->first + done - h5md->filled));
    }
    return md_piece_ends_frame(piece) ? end_frame(h5md, &piece->frame) : MD_OK;
}

MdStatus md_h5md_write(MdDump *dump, const MdPiece *piece) {
    MdH5md *h5md = (MdH5md *)dump;
    if (write_piece(h5md, piece) == MD_OK)
        return MD_OK;
    return md_fail_within("Cannot write step %" PRId64 " to the dump file %s", piece->frame.step, h5md->file->path);
}

void md_h5md_release(MdH5md *h5md) {
    for (MdH5mdSeries *series = h5md->series; series < h5md->series + h5md->series_count; series++) {
        md_hdf5_release(&series->value);
        md_hdf5_release(&series->clock.step);
        md_hdf5_release(&series->clock.time);
        free(series->chunk);
    }
    md_hdf5_release(&h5md->ids);
    md_hdf5_release(&h5md->edges);
    md_hdf5_release(&h5md->origin);
    release_observables(h5md);
    free(h5md->observables);
    free(h5md->id_chunks);
}
