#include "io/dump/h5md.h"

#include "base/memory.h"
#include "io/dump/h5md_species.h"
#include "io/writer.h"

#include <string.h>

// For the columns of the dump from `column` on.
static MdStatus add_series(MdH5md *h5md, const MdH5mdElement *element, int column, int columns) {
    for (int k = 0; k < h5md->series_count; k++)
        if (strcmp(h5md->series[k].name, element->name) == 0)
            return md_fail("dump h5md: %s is given twice", element->name);
    MD_TRY(MD_RESIZE(h5md->series, h5md->series_count + 1));
    MdH5mdSeries *added = &h5md->series[h5md->series_count++];
    *added = (MdH5mdSeries){"", 1 + column, columns, element->quantity, element->integer, .every = 1};
    snprintf(added->name, sizeof added->name, "%s", element->name);
    return MD_OK;
}

static MdStatus take_series(MdSim *sim, MdH5md *h5md, MdArgs *args) {
    MdDump *dump = &h5md->dump;
    int column = dump->column_count, first = h5md->series_count, every = 1;
    const MdH5mdElement *element = md_h5md_elements;
    while (element < md_h5md_elements + MD_H5MD_ELEMENTS && !md_args_take(args, element->name))
        element++;
    if (element < md_h5md_elements + MD_H5MD_ELEMENTS) {
        MD_TRY(md_dump_add_columns(dump, element->columns));
        MD_TRY(add_series(h5md, element, column, dump->column_count - column));
    } else {
        MD_TRY(md_values_arg(sim, args, MD_VALUE_REFERENCE, MD_PER_ATOM, &dump->columns, &dump->column_count));
        for (; column < dump->column_count; column++)
            MD_TRY(add_series(h5md, &(MdH5mdElement){dump->columns[column].text}, column, 1));
    }
    if (h5md->series_count == first)
        return md_args_unknown(args);
    if (md_args_take(args, "every"))
        MD_TRY(md_args_int(args, "the number of frames", 0, INT32_MAX, &every));
    for (int k = first; k < h5md->series_count; k++)
        h5md->series[k].every = every;
    return MD_OK;
}

static MdH5mdSeries *find_series(MdH5md *h5md, int element) {
    for (int k = 0; k < h5md->series_count; k++)
        if (!h5md->series[k].for_ase && strcmp(h5md->series[k].name, md_h5md_elements[element].name) == 0)
            return &h5md->series[k];
    return NULL;
}

// H5MD has the box and the images follow the positions.
static MdStatus assign_clocks(MdH5md *h5md) {
    if (!h5md->series_count)
        return md_fail("dump h5md: expected position, velocity, force, species or a per-atom value");
    MdH5mdSeries *position = find_series(h5md, MD_H5MD_POSITION), first = h5md->series[0];
    if (position) {
        h5md->series[0] = *position;
        *position = position == h5md->series ? *position : first;
    }
    MdH5mdSeries *image = find_series(h5md, MD_H5MD_IMAGE);
    if (image && !position)
        return md_fail("dump h5md: image needs position");
    if (image)
        image->every = h5md->series[0].every;
    for (MdH5mdSeries *series = h5md->series; series < h5md->series + h5md->series_count; series++)
        for (series->leader = h5md->series; series->leader->every != series->every;)
            series->leader++;
    return MD_OK;
}

// Types and masses seldom change during a run, so their columns are left out of its later frames.
static MdStatus add_properties(MdH5md *h5md) {
    MdDump *dump = &h5md->dump;
    const MdH5mdSeries *species = find_series(h5md, MD_H5MD_SPECIES);
    dump->columns_once = species ? 1 : 2;
    MD_TRY(md_dump_add_columns(dump, species ? "mass" : "type mass"));
    h5md->atoms.properties[MD_H5MD_TYPE].column = species ? species->column : dump->column_count - 1;
    h5md->atoms.properties[MD_H5MD_MASS].column = dump->column_count;
    if (!species)
        return MD_OK;
    MdH5mdSeries numbers = *species;
    numbers.for_ase = true;
    MD_TRY(MD_RESIZE(h5md->series, h5md->series_count + 1));
    h5md->series[h5md->series_count++] = numbers;
    return MD_OK;
}

static MdStatus share_file(MdSim *sim, MdH5md *h5md, MdArgs *args) {
    MdDump *other = NULL;
    MD_TRY(md_dump_arg(sim, args, &other));
    if (other->style != &md_dump_h5md || other == &h5md->dump || h5md->file)
        return md_fail("dump h5md: file_from needs one other dump of the style h5md");
    h5md->file = ((MdH5md *)other)->file;
    h5md->file->users++;
    md_dump_set_shards(sim, &h5md->dump, other->shards);
    h5md->dump.shards_are_fixed = true;
    return MD_OK;
}

static MdStatus own_file(MdH5md *h5md, const char *author) {
    if (strchr(h5md->dump.path, '*'))
        return md_fail("dump h5md: all frames go into one file, whose name cannot have *");
    MD_TRY(md_dump_check_path(h5md->sim, &h5md->dump));
    MD_TRY(MD_NEW(h5md->file, 1));
    *h5md->file = (MdH5mdFile){.users = 1, .shards = h5md->dump.shards, .owner = &h5md->dump, .start = -1};
    MD_TRY(md_text_set(&h5md->file->name, "%s", h5md->dump.path));
    MD_TRY(md_text_set(&h5md->file->path, "%s", h5md->dump.path));
    MD_TRY(md_text_set(&h5md->file->author, "%s", author));
    return md_text_set(&h5md->file->script, "%s", h5md->dump.script);
}

static MdStatus create(MdSim *sim, MdDump *dump, MdArgs *args) {
    MdH5md *h5md = (MdH5md *)dump;
    const char *author = "N/A";
    bool unused = false;
    h5md->sim = sim;
    h5md->has_box = dump->sorted = true;
    MD_TRY(md_writer_finish(sim->writer));
    MD_TRY(md_text_set(&h5md->group, "%s", md_group_name(&sim->groups, dump->group)));
    while (md_args_more(args)) {
        if (md_args_take(args, "file_from"))
            MD_TRY(share_file(sim, h5md, args));
        else if (md_args_take(args, "author"))
            MD_TRY(md_args_word(args, "the author", &author));
        else if (md_args_take(args, "box"))
            MD_TRY(md_args_bool(args, "box", &h5md->has_box));
        else if (md_args_take(args, "create_group")) // it is made if it is missing
            MD_TRY(md_args_bool(args, "create_group", &unused));
        else
            MD_TRY(take_series(sim, h5md, args));
    }
    if (h5md->file && h5md->file->owner && h5md->file->owner->group == dump->group)
        h5md->has_box = false;
    MD_TRY(add_properties(h5md));
    MD_TRY(assign_clocks(h5md));
    return h5md->file ? MD_OK : own_file(h5md, author);
}

static MdStatus take_symbols(MdH5md *h5md, MdArgs *args) {
    MD_TRY(md_sim_needs_box(h5md->sim, "dump_modify element"));
    for (int type = 1; type <= h5md->sim->types; type++) {
        const char *word = NULL;
        MD_TRY(md_args_word(args, "an element's name for each type", &word));
        MD_TRY(md_text_set(&h5md->file->symbols[type], "%s", word));
        h5md->file->atomic_numbers[type] = (uint8_t)md_atomic_number(word);
    }
    return MD_OK;
}

static MdStatus modify(MD_UNUSED MdSim *sim, MdDump *dump, MdArgs *args) {
    MdH5md *h5md = (MdH5md *)dump;
    int choice = 0;
    bool unwrap = false;
    if (md_args_take(args, "sort"))
        return md_args_choice(args, "the order", "id off", &choice);
    if (h5md->frames)
        return md_fail("%s: '%s' cannot change once dump %s has a frame", args->command, md_args_peek(args), dump->id);
    if (md_args_take(args, "element"))
        return take_symbols(h5md, args);
    if (md_args_take(args, "precision")) {
        MD_TRY(md_args_choice(args, "the precision", "double single", &choice));
        h5md->single_precision = choice;
        return MD_OK;
    }
    if (!md_args_take(args, "unwrap"))
        return md_args_unknown(args);
    MD_TRY(md_args_bool(args, "unwrap", &unwrap));
    if (unwrap && find_series(h5md, MD_H5MD_IMAGE))
        return md_fail("%s: unwrapped positions cannot be stored together with image", args->command);
    const MdH5mdSeries *position = find_series(h5md, MD_H5MD_POSITION);
    for (int d = 0; d < 3 && position; d++)
        dump->columns[position->column - 1 + d].attribute.field =
            unwrap ? MD_ATTRIBUTE_UNWRAPPED : MD_ATTRIBUTE_POSITION;
    return MD_OK;
}

static MdStatus begin(MdSim *sim, MdDump *dump) {
    MdH5md *h5md = (MdH5md *)dump;
    MdH5mdFile *file = h5md->file;
    h5md->run_began = true;
    if (file->owner) {
        file->shards = file->owner->shards;
        file->owner->shards_are_fixed = true;
    }
    md_dump_set_shards(sim, dump, file->shards);
    dump->observes = file->owner == dump && sim->run.active;
    if (!file->driver && (file->start < 0 || sim->step < file->start)) {
        file->start = sim->step;
        file->restarted = sim->restarted;
    }
    return MD_OK;
}

static MdStatus close_file(MdDump *dump) {
    MdH5md *h5md = (MdH5md *)dump;
    MdH5mdFile *file = h5md->file;
    MD_HDF5_LOCKED_IF(dump->shard >= 0);
    md_h5md_release(h5md);
    if (file->users > 1)
        return MD_OK;
    if (md_hdf5_driver_close(&file->driver) != MD_OK)
        return md_fail_within("Cannot write the dump file %s", file->path);
    return file->set.is_open && dump->shard == 0 ? md_replace_sync(file->set.name.base) : MD_OK;
}

static void destroy(MdDump *dump) {
    MdH5md *h5md = (MdH5md *)dump;
    MD_HDF5_LOCKED_IF(dump->shard >= 0);
    MdH5mdFile *file = h5md->file;
    md_h5md_release(h5md);
    free(h5md->series);
    free(h5md->group);
    free(h5md->bonds.pairs);
    if (file && file->owner == dump)
        file->owner = NULL;
    if (file && file->set.unpublished == dump) {
        file->set.unpublished = NULL;
        file->set.is_broken = true;
    }
    if (!file || --file->users > 0)
        return;
    (void)md_hdf5_driver_close(&file->driver); // still open only if the job has failed
    for (int type = 1; type <= MD_MAX_TYPES; type++)
        free(file->symbols[type]);
    md_set_name_free(&file->set.name);
    free(file->name);
    free(file->path);
    free(file->author);
    free(file->script);
    free(file);
}

const MdDumpStyle md_dump_h5md = {"h5md",
                                  sizeof(MdH5md),
                                  create,
                                  modify,
                                  begin,
                                  md_h5md_write,
                                  close_file,
                                  destroy,
                                  md_h5md_before_frame,
                                  md_h5md_publish,
                                  .has_fixed_atoms = true};
