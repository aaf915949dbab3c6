// The restart command: files that are written every so many steps.
#include "state/restart_schedule.h"

#include "base/memory.h"
#include "fix/fix.h"
#include "kernel/op/fields.h"
#include "state/path.h"

typedef enum { NUMBERED, ALTERNATING } Kind;

typedef struct {
    MdOutput output;
    Kind kind;
    MdInterval interval;
    char *name[2];
    MdShardRule rule;
    int turn;
} Schedule;

static MdStatus choose_next(MdSim *sim, MdOutput *output) {
    return md_interval_next(sim, &((Schedule *)output)->interval, &output->due);
}

static bool fixes_change_forces(const MdSim *sim) {
    for (const MdSource *source = sim->sources; source; source = source->next)
        if (source->kind == 'f' && ((const MdFix *)source)->style->hook[MD_POST_FORCE])
            return true;
    return false;
}

MdStatus md_restart_keep_velocities(MdSim *sim, MD_UNUSED MdOutput *output) {
    MdFieldPair copy = {.from = MD_V};
    if (!fixes_change_forces(sim) || md_field_find(sim, MD_FORCE_VELOCITY) >= 0)
        return MD_OK;
    MD_TRY(md_plan_sync(sim));
    MD_TRY(md_field_add(sim, MD_FORCE_VELOCITY, sizeof(double), 3, MD_FIELD_KEPT | MD_FIELD_RESTART, &copy.to));
    return md_plan_map(sim, copy_field, MD_OWNED, 0, &copy, MD_NO_SUM);
}

void md_restart_drop_velocities_now(MdSim *sim) {
    int field = md_field_find(sim, MD_FORCE_VELOCITY);
    if (field >= 0)
        md_field_remove(sim, field);
}

void md_restart_drop_velocities(MdSim *sim) {
    for (const MdOutput *other = sim->outputs; other; other = other->next)
        if (other->before_forces == md_restart_keep_velocities && other->due == sim->step)
            return;
    md_restart_drop_velocities_now(sim);
}

static MdStatus write_file(MdSim *sim, MdOutput *output) {
    Schedule *schedule = (Schedule *)output;
    MD_SCOPED char *path = NULL;
    MD_TRY(md_path_for_step(&path, schedule->name[schedule->turn], sim->step));
    MD_TRY(md_restart_write(sim, &(MdArchiveTarget){NULL, path, schedule->rule}, true));
    schedule->turn ^= schedule->kind == ALTERNATING;
    MD_TRY(choose_next(sim, output));
    md_restart_drop_velocities(sim);
    return MD_OK;
}

MdStatus md_restart_next_path(const MdSim *sim, const MdOutput *output, char **path, MdShardRule *rule) {
    const Schedule *schedule = (const Schedule *)output;
    if (output->write != write_file)
        return MD_OK;
    *rule = schedule->rule;
    return md_path_for_step(path, schedule->name[schedule->turn], sim->step);
}

static void destroy(MD_UNUSED MdSim *sim, MdOutput *output) {
    Schedule *schedule = (Schedule *)output;
    free(schedule->name[0]);
    free(schedule->name[1]);
    free(schedule);
}

static void cancel(MdSim *sim, Kind kind) {
    MdOutput *output = sim->outputs;
    while (output && (output->write != write_file || ((Schedule *)output)->kind != kind))
        output = output->next;
    if (output)
        md_output_delete(sim, output);
}

void md_restart_cancel(MdSim *sim) {
    cancel(sim, NUMBERED);
    cancel(sim, ALTERNATING);
}

MdStatus md_restart_schedule(MdSim *sim, const MdInterval *interval, const char *name, const char *other_name,
                             MdShardRule rule) {
    Schedule *schedule = NULL;
    Kind kind = other_name ? ALTERNATING : NUMBERED;
    cancel(sim, kind);
    MD_TRY(MD_NEW(schedule, 1));
    schedule->kind = kind;
    schedule->rule = rule;
    schedule->interval = *interval;
    schedule->output = (MdOutput){.due = INT64_MAX,
                                  .rebuilds = true,
                                  .blocks = true,
                                  .begin = choose_next,
                                  .before_forces = md_restart_keep_velocities,
                                  .write = write_file,
                                  .schedule = choose_next,
                                  .destroy = destroy};
    md_output_add(sim, &schedule->output);
    MD_TRY(md_text_set(&schedule->name[0], "%s", name));
    return other_name ? md_text_set(&schedule->name[1], "%s", other_name) : MD_OK;
}
