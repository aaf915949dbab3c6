// Making and deleting dumps, and choosing their steps.
#include "io/dump/dump.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/names.h"
#include "comm/comm.h"
#include "io/writer.h"

#include <stdio.h>
#include <string.h>

static const MdDumpStyle image = {"image", sizeof(MdDump)}, movie = {"movie", sizeof(MdDump)};
static const MdDumpStyle *const styles[] = {&md_dump_atom, &md_dump_custom, &md_dump_xyz,   &md_dump_extxyz,
                                            &md_dump_cfg,  &md_dump_dcd,    &md_dump_local, &md_dump_h5md,
                                            &image,        &movie};

static MdStatus schedule(MdSim *sim, MdOutput *output) {
    return md_interval_next(sim, &((MdDump *)output)->interval, &output->due);
}

// A variable such as step+4 depends on when it is asked, so it is asked on each of its steps that a rerun jumps over.
static MdStatus catch_up(MdSim *sim, MdOutput *output) {
    if (((MdDump *)output)->interval.next.kind != MD_VALUE_VARIABLE)
        return schedule(sim, output);
    int64_t step = sim->step;
    MdStatus status = MD_OK;
    while (status == MD_OK && output->due <= step) {
        sim->step = output->due;
        status = schedule(sim, output);
    }
    sim->step = step;
    return status;
}

static MdStatus prepare(MdSim *sim, MdDump *dump) {
    MD_TRY(md_writer_finish(sim->writer));
    MD_TRY(dump->style->begin(sim, dump));
    dump->has_gathered = false;
    for (int k = 0; k < dump->column_count; k++)
        MD_TRY(md_value_check(sim, &dump->columns[k], md_dump_shape(dump, &dump->columns[k]), NULL));
    if (abs(dump->sort) > dump->column_count)
        return md_fail("dump %s: cannot sort by column %d of %d", dump->id, abs(dump->sort), dump->column_count);
    return MD_OK;
}

static MdStatus begin(MdSim *sim, MdOutput *output) {
    MdDump *dump = (MdDump *)output;
    output->due = INT64_MAX;
    if (!dump->style->write)
        return MD_OK;
    MD_TRY(prepare(sim, dump));
    bool wanted = md_interval_divides(sim, &dump->interval) || (dump->first && dump->last_step < 0);
    if (dump->last_step == sim->step || !wanted)
        return schedule(sim, output);
    output->due = sim->step;
    dump->interval.due_time = -INFINITY;
    return MD_OK;
}

static MdStatus publish(MdSim *sim, MdDump *dump, bool waits) {
    return dump->style->publish ? dump->style->publish(sim, dump, waits) : MD_OK;
}

// Asking whether all shards have a frame takes a reduction, so the gaps between the questions double.
static MdStatus idle(MdSim *sim, MdOutput *output) {
    enum { FIRST_GAP = 8 };
    int64_t since = sim->step - ((MdDump *)output)->last_step;
    return since >= FIRST_GAP && !(since & (since - 1)) ? publish(sim, (MdDump *)output, false) : MD_OK;
}

static MdStatus flush(MdSim *sim, MdOutput *output) {
    MD_TRY(publish(sim, (MdDump *)output, true));
    return md_comm_agree_after(sim->comm, md_writer_finish(sim->writer));
}

static MdStatus write_frame(MdSim *sim, MdDump *dump) {
    double skip = 0;
    if (dump->skip.kind)
        MD_TRY(md_value_get(sim, &dump->skip, &skip));
    dump->last_step = sim->step;
    if (skip != 0 || sim->step < dump->delay || sim->dry)
        return MD_OK;
    bool is_first = !dump->survey;
    MD_TRY(md_dump_gather(sim, dump));
    // A file that cannot be written at all should stop the run now, and not at the next frame.
    return is_first ? flush(sim, &dump->output) : md_writer_wait_for(sim->writer, 0);
}

static MdStatus write_and_schedule(MdSim *sim, MdOutput *output) {
    MdDump *dump = (MdDump *)output;
    MD_TRY(md_interval_confirm(sim, &dump->interval, &output->due));
    if (output->due != sim->step)
        return MD_OK;
    if (dump->style->write && dump->last_step != sim->step)
        MD_TRY(write_frame(sim, dump));
    return schedule(sim, output);
}

static void destroy(MdSim *sim, MdOutput *output) {
    MdDump *dump = (MdDump *)output;
    (void)md_writer_finish(sim->writer); // jobs remain only if a run has failed; its frames so far are still written
    if (dump->style->destroy)
        dump->style->destroy(dump);
    md_dump_free_buffers(sim, dump);
    md_dump_drop_thresholds(sim, dump);
    free(dump->columns);
    free(dump->scalars);
    free(dump->region);
    free(dump->path);
    free(dump->id);
    free(dump);
}

static MdStatus close_file(MdSim *sim, MdDump *dump) {
    MD_TRY(flush(sim, &dump->output));
    bool closes = dump->style->close && !dump->in_frame; // else `destroy` cuts that frame off
    return md_comm_agree_after(sim->comm, closes ? dump->style->close(dump) : MD_OK);
}

MdStatus md_dump_close(MdSim *sim, MdDump *dump) {
    MdStatus status = close_file(sim, dump);
    md_output_delete(sim, &dump->output);
    return status;
}

MdStatus md_dumps_close(MdSim *sim) {
    for (MdOutput *output = sim->outputs, *next = NULL; output; output = next) {
        next = output->next;
        if (output->destroy == destroy)
            MD_TRY(md_dump_close(sim, (MdDump *)output));
    }
    return MD_OK;
}

MdStatus md_dumps_flush(MdSim *sim) {
    for (MdOutput *output = sim->outputs; output; output = output->next)
        if (output->destroy == destroy)
            MD_TRY(publish(sim, (MdDump *)output, true));
    return md_comm_agree_after(sim->comm, md_writer_finish(sim->writer));
}

// A command that has failed may have left a dump on some ranks only.
MdStatus md_dumps_rescue(MdSim *sim) {
    int64_t sets = 0;
    bool same = false;
    for (const MdOutput *output = sim->outputs; output; output = output->next)
        sets += output->destroy == destroy && md_shards_named(((const MdDump *)output)->path);
    MD_TRY(md_comm_compare(sim->comm, &sets, 1, &same));
    return same && sets ? md_dumps_flush(sim) : MD_OK;
}

const char *md_dump_id(const MdOutput *output) {
    return output->destroy == destroy ? ((const MdDump *)output)->id : NULL;
}

static MdDump *find(const MdSim *sim, const char *id) {
    for (MdOutput *output = sim->outputs; output; output = output->next)
        if (output->destroy == destroy && strcmp(((MdDump *)output)->id, id) == 0)
            return (MdDump *)output;
    return NULL;
}

MdStatus md_dump_arg(const MdSim *sim, MdArgs *args, MdDump **dump) {
    const char *id = NULL;
    MD_TRY(md_args_word(args, "the ID of a dump", &id));
    return (*dump = find(sim, id)) ? MD_OK : md_fail("%s: there is no dump with the ID '%s'", args->command, id);
}

const char *md_dump_of_group(const MdSim *sim, uint32_t group) {
    for (const MdOutput *output = sim->outputs; output; output = output->next)
        if (output->destroy == destroy && ((const MdDump *)output)->group == group)
            return ((const MdDump *)output)->id;
    return NULL;
}

const MdDump *md_dump_with_fixed_atoms(const MdSim *sim, uint32_t groups) {
    for (const MdOutput *output = sim->outputs; output; output = output->next) {
        const MdDump *dump = (const MdDump *)output;
        if (output->destroy == destroy && dump->style->has_fixed_atoms && dump->group & groups)
            return dump;
    }
    return NULL;
}

MdStatus md_dump_check_path(const MdSim *sim, const MdDump *dump) {
    for (const MdOutput *output = sim->outputs; output; output = output->next) {
        const MdDump *other = (const MdDump *)output;
        if (output->destroy == destroy && other != dump && strcmp(other->path, dump->path) == 0)
            return md_fail("dump %s writes %s already; undump it first", other->id, dump->path);
    }
    return MD_OK;
}

void md_dump_set_shards(const MdSim *sim, MdDump *dump, MdShards shards) {
    dump->shards = shards;
    dump->shard = md_shard_written_by(&shards, md_comm_rank(sim->comm));
}

MdStatus md_dump_add_columns(MdDump *dump, const char *words) {
    for (int length = 0; *words; words += length + (words[length] == ' ')) {
        char word[MD_VALUE_TEXT];
        length = (int)strcspn(words, " ");
        snprintf(word, sizeof word, "%.*s", length, words);
        MD_TRY(MD_RESIZE(dump->columns, dump->column_count + 1));
        MD_TRY(
            md_value_parse(word, MD_VALUE_ATTRIBUTE | MD_VALUE_CONSTANT, "dump", &dump->columns[dump->column_count]));
        dump->column_count++;
    }
    return MD_OK;
}

// LAMMPS has variants for compression and parallel writing, which give the same content.
static MdStatus style_arg(MdArgs *args, const MdDumpStyle **style) {
    const char *word = NULL;
    MD_SCOPED char *name = NULL;
    int position = 0;
    MD_TRY(md_args_word(args, "the style", &word));
    MD_TRY(md_text_set(&name, "%s", word));
    char *variant = strchr(name, '/');
    if (variant && (strcmp(variant, "/gz") == 0 || strcmp(variant, "/mpiio") == 0))
        *variant = '\0';
    if (strcmp(name, "xtc") == 0)
        return md_fail("%s: style 'xtc' is not supported; use dcd, which VMD and MDAnalysis also read", args->command);
    MD_TRY(md_name_find(args->command, name, styles, MD_COUNT(styles), &position));
    *style = styles[position];
    return MD_OK;
}

// Takes the group and the style.
static MdStatus add(MdSim *sim, const char *id, MdArgs *args, MdDump **added) {
    const MdDumpStyle *style = NULL;
    uint32_t group = 0;
    MD_TRY(md_group_arg(&sim->groups, args, &group));
    MD_TRY(style_arg(args, &style));
    MdDump *dump = *added = md_allocate(1, style->bytes);
    if (!dump)
        return MD_ERROR;
    *dump = (MdDump){.style = style, .log = sim->log, .group = group, .last_step = -1, .compression = -1};
    dump->output = (MdOutput){.begin = begin,
                              .write = write_and_schedule,
                              .idle = idle,
                              .schedule = catch_up,
                              .end = flush,
                              .destroy = destroy};
    md_output_add(sim, &dump->output);
    return md_text_set(&dump->id, "%s", id);
}

// Takes the file and the style's arguments.
static MdStatus create(MdSim *sim, MdDump *dump, MdArgs *args, const char *script) {
    const char *path = NULL;
    MD_TRY(md_args_word(args, "the file", &path));
    MD_TRY(md_text_set(&dump->path, "%s", path));
    dump->script = script;
    md_dump_set_shards(sim, dump, md_shards_for(sim->comm, path, (MdShardRule){0}));
    if (dump->style->write)
        return dump->style->create(sim, dump, args);
    if (!sim->job->warned_of_pictures)
        md_warn(sim->log, "dump image and dump movie are skipped: mdrun draws no pictures during a run");
    sim->job->warned_of_pictures = !sim->dry;
    args->next = args->count;
    return MD_OK;
}

static MdStatus define(MdSim *sim, const char *id, MdArgs *args, const char *script, MdDump **dump) {
    MD_TRY(add(sim, id, args, dump));
    MD_TRY(md_args_long(args, "the interval", 1, MD_LAST_STEP, &(*dump)->interval.every));
    return create(sim, *dump, args, script);
}

// The look-ahead goes on after a failure, and must find no dump half made.
MdStatus md_dump_create(MdSim *sim, MdArgs *args, const char *script) {
    const char *id = NULL;
    MdDump *dump = NULL;
    MD_TRY(md_args_word(args, "the ID", &id));
    if (find(sim, id))
        return md_fail("dump: the ID '%s' is in use; undump it first", id);
    MdStatus status = define(sim, id, args, script, &dump);
    if (status != MD_OK && dump)
        md_output_delete(sim, &dump->output);
    return status;
}

static MdStatus write_once(MdSim *sim, MdDump *dump, MdArgs *args, const char *script) {
    MdArgs own = *args;
    for (own.count = args->next; own.count < args->count && strcmp(args->word[own.count], "modify") != 0;)
        own.count++;
    MD_TRY(create(sim, dump, &own, script));
    MD_TRY(md_args_end(&own));
    args->next = own.count;
    if (md_args_take(args, "modify"))
        MD_TRY(md_dump_modify(sim, dump, args));
    if (!dump->style->write)
        return MD_OK;
    MD_TRY(prepare(sim, dump));
    MD_TRY(write_frame(sim, dump));
    return close_file(sim, dump);
}

MdStatus md_dump_once(MdSim *sim, MdArgs *args, const char *script) {
    MdDump *dump = NULL;
    MdStatus status = add(sim, "write_dump", args, &dump);
    if (status == MD_OK)
        status = write_once(sim, dump, args, script);
    if (dump)
        md_output_delete(sim, &dump->output);
    return status;
}
