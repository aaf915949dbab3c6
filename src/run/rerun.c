#include "run/rerun.h"

#include "base/clock.h"
#include "fix/fix.h"
#include "io/output.h"
#include "run/run.h"
#include "run/stop.h"
#include "run/summary.h"

#include <inttypes.h>

typedef struct {
    MdDumpReader *reader;
    int files; // opened so far
    int64_t frames, last_step;
} Place;

// Goes on from file to file.
static MdStatus next_frame(const MdSim *sim, const MdRerun *rerun, Place *place) {
    if (place->reader)
        MD_TRY(place->reader->next(place->reader));
    while ((!place->reader || place->reader->ended) && place->files < rerun->path_count) {
        md_dump_reader_close(&place->reader);
        MD_TRY(md_dump_reader_open(sim, rerun->paths[place->files++], &rerun->rule.request, &place->reader));
        MD_TRY(place->reader->next(place->reader));
    }
    return MD_OK;
}

// `every` and `skip` count from the first frame, which is always taken. Steps never go back.
static MdStatus next_wanted(const MdSim *sim, const MdRerun *rerun, Place *place, bool *found) {
    for (int passed = 0;;) {
        MD_TRY(next_frame(sim, rerun, place));
        int64_t step = place->reader->step;
        *found = !place->reader->ended && step <= rerun->last;
        if (!*found || (!place->frames && step >= rerun->first))
            return MD_OK;
        if (place->frames && step > place->last_step && (!rerun->every || step % rerun->every == 0) &&
            ++passed == rerun->skip)
            return MD_OK;
    }
}

static MdStatus evaluate(MdSim *sim, const MdRerun *rerun, Place *place) {
    place->last_step = place->reader->step;
    if (place->last_step < rerun->start || (rerun->stop >= 0 && place->last_step > rerun->stop))
        return md_fail("rerun: step %" PRId64 " is not between start and stop", place->last_step);
    MD_TRY(md_load_frame(sim, &rerun->rule, place->reader));
    md_sim_set_step(sim, place->last_step);
    MD_TRY(md_run_set_up(sim));
    MD_TRY(md_fixes_call(sim, MD_END_OF_STEP));
    if (place->frames++ == 0)
        return md_outputs_begin(sim);
    MD_TRY(md_outputs_catch_up(sim));
    return md_outputs_write(sim, false);
}

static MdStatus run_frames(MdSim *sim, const MdRerun *rerun, Place *place) {
    bool found = false;
    MD_TRY(next_wanted(sim, rerun, place, &found));
    if (!found)
        return md_fail("rerun: there is no frame from step %" PRId64 " to step %" PRId64, rerun->first, rerun->last);
    while (found && !sim->run.stops && !sim->run.halts) {
        MD_TRY(evaluate(sim, rerun, place));
        MD_TRY(md_stop_poll_signals(sim));
        MD_TRY(next_wanted(sim, rerun, place, &found));
    }
    MD_TRY(md_outputs_write(sim, true));
    return md_outputs_end(sim);
}

MdStatus md_rerun(MdSim *sim, const MdRerun *rerun) {
    Place place = {0};
    sim->run = (MdRunState){
        .active = true,
        .first = rerun->first,
        .last = rerun->last,
        .start = rerun->start >= 0 ? rerun->start : rerun->first,
        .stop = rerun->stop >= 0 ? rerun->stop : rerun->last,
        .began = md_clock(),
    };
    if (sim->dry) {
        MdStatus status = md_run_prepare(sim);
        sim->run.active = sim->box_changes = false;
        return status;
    }
    MD_TRY(md_plan_reset_counts(sim));
    MdStatus status = run_frames(sim, rerun, &place);
    md_dump_reader_close(&place.reader);
    MD_TRY(status);
    double seconds = md_clock() - sim->run.began;
    MD_TRY(md_fixes_call(sim, MD_POST_RUN));
    sim->run.active = sim->box_changes = false;
    sim->run.first = sim->step - place.frames; // the summary counts frames as steps
    return rerun->post ? md_summary_print(sim, seconds) : md_summary_print_brief(sim, seconds);
}
