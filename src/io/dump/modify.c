// The keywords of dump_modify that all styles have.
#include "base/memory.h"
#include "io/dump/dump.h"
#include "io/writer.h"
#include "system/region.h"

void md_dump_drop_thresholds(MdSim *sim, MdDump *dump) {
    for (int k = 0; k < dump->threshold_count; k++)
        if (dump->thresholds[k].last_field >= 0)
            md_field_remove(sim, dump->thresholds[k].last_field);
    free(dump->thresholds);
    dump->thresholds = NULL;
    dump->threshold_count = 0;
}

static MdStatus add_threshold(MdSim *sim, MdDump *dump, MdArgs *args) {
    if (md_args_take(args, "none")) {
        md_dump_drop_thresholds(sim, dump);
        return MD_OK;
    }
    const char *word = NULL;
    MD_TRY(MD_RESIZE(dump->thresholds, dump->threshold_count + 1));
    MdThreshold *added = &dump->thresholds[dump->threshold_count++];
    *added = (MdThreshold){.last_field = -1};
    MD_TRY(md_args_word(args, "a per-atom value", &word));
    MD_TRY(md_value_parse(word, MD_VALUE_ATTRIBUTE | MD_VALUE_REFERENCE, args->command, &added->value));
    MD_TRY(md_value_check(sim, &added->value, MD_PER_ATOM, NULL));
    MD_TRY(md_args_choice(args, "the comparison", "< <= > >= == != |^", &added->relation));
    if (md_args_take(args, "LAST"))
        return md_field_add(sim, "dump threshold", sizeof(double), 1, MD_FIELD_KEPT, &added->last_field);
    return md_args_real(args, "the threshold", &added->limit);
}

static MdStatus variable_arg(MdArgs *args, MdValue *value) {
    const char *word = NULL;
    MD_TRY(md_args_word(args, "v_ and the name of a variable", &word));
    return md_value_parse(word, MD_VALUE_VARIABLE, args->command, value);
}

static MdStatus set_region(MdSim *sim, MdDump *dump, MdArgs *args) {
    MdRegion *region = NULL;
    md_text_clear(&dump->region);
    if (md_args_take(args, "none"))
        return MD_OK;
    MD_TRY(md_region_arg(sim, args, &region));
    return md_text_set(&dump->region, "%s", region->id);
}

static MdStatus set_shards(const MdSim *sim, MdDump *dump, MdShardRule rule) {
    MdShards shards = md_shards_for(sim->comm, dump->path, rule);
    bool same = shards.count == dump->shards.count;
    for (int shard = 0; same && shard < shards.count; shard++)
        same = md_shard_first_rank(&shards, shard) == md_shard_first_rank(&dump->shards, shard);
    if (!same && dump->shards_are_fixed)
        return md_fail("dump_modify: the files of dump %s are in use, so nfile and fileper cannot change them",
                       dump->id);
    md_dump_set_shards(sim, dump, shards);
    return MD_OK;
}

static MdStatus modify_one(MdSim *sim, MdDump *dump, MdArgs *args) {
    bool unused = false, has_rule = false;
    MdShardRule rule = {0};
    MD_TRY(md_shard_rule_take(sim->log, args, dump->path, &rule, &has_rule));
    if (has_rule)
        return set_shards(sim, dump, rule);
    if (md_args_take(args, "every"))
        return md_interval_arg(args, 1, &dump->interval);
    if (md_args_take(args, "every/time"))
        return md_interval_time_arg(args, &dump->interval);
    if (md_args_take(args, "first"))
        return md_args_bool(args, "first", &dump->first);
    if (md_args_take(args, "delay"))
        return md_args_long(args, "the step", 0, INT64_MAX, &dump->delay);
    if (md_args_take(args, "skip"))
        return variable_arg(args, &dump->skip);
    if (md_args_take(args, "thresh"))
        return add_threshold(sim, dump, args);
    if (md_args_take(args, "region"))
        return set_region(sim, dump, args);
    if (md_args_take(args, "pbc"))
        return md_args_bool(args, "pbc", &dump->wrap);
    if (md_args_take(args, "append"))
        return md_args_bool(args, "append", &dump->append);
    if (md_args_take(args, "compression_level"))
        return md_args_int(args, "the level", 0, 9, &dump->compression);
    if (md_args_take(args, "balance"))
        return md_args_bool(args, "balance", &dump->balanced);
    if (md_args_take(args, "flush") || md_args_take(args, "buffer")) // every frame is flushed
        return md_args_bool(args, args->word[args->next - 1], &unused);
    return dump->style->modify(sim, dump, args);
}

MdStatus md_dump_modify(MdSim *sim, MdDump *dump, MdArgs *args) {
    MD_TRY(md_writer_finish(sim->writer));
    if (!dump->style->write)
        args->next = args->count;
    while (md_args_more(args))
        MD_TRY(modify_one(sim, dump, args));
    return MD_OK;
}
