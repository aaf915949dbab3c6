#include "run/run.h"
#include "input/dry/pass.h"
#include "plan/plan.h"
#include "plan/skin.h"

#include <inttypes.h>

typedef struct {
    int64_t last;
    int64_t start, stop; // -1 unless given
    bool pre, post;
    int64_t every;
    int first_command; // among the words; those from here on run after each stretch of `every` steps
} Request;

static MdStatus parse(const MdSim *sim, MdArgs *args, Request *request) {
    int64_t steps = 0;
    bool upto = false;
    *request = (Request){.start = -1, .stop = -1, .pre = true, .post = true, .first_command = args->count};
    MD_TRY(md_args_long(args, "the number of steps", 0, MD_LAST_STEP - sim->step, &steps));
    while (md_args_more(args)) {
        if (md_args_take(args, "upto")) {
            upto = true;
        } else if (md_args_take(args, "start")) {
            MD_TRY(md_args_long(args, "start", 0, MD_LAST_STEP, &request->start));
        } else if (md_args_take(args, "stop")) {
            MD_TRY(md_args_long(args, "stop", 0, MD_LAST_STEP, &request->stop));
        } else if (md_args_take(args, "pre")) {
            MD_TRY(md_args_bool(args, "pre", &request->pre));
        } else if (md_args_take(args, "post")) {
            MD_TRY(md_args_bool(args, "post", &request->post));
        } else if (md_args_take(args, "every")) {
            MD_TRY(md_args_long(args, "every", 1, MD_LAST_STEP, &request->every));
            if (!md_args_more(args))
                return md_fail("run: every needs commands, or NULL");
            md_args_take(args, "NULL");
            request->first_command = args->next;
            args->next = args->count;
        } else {
            return md_args_unknown(args);
        }
    }
    request->last = upto ? steps : sim->step + steps;
    return MD_OK;
}

static MdStatus check_steps(const MdSim *sim, const Request *request) {
    if (request->last < sim->step)
        return md_fail("run: upto %" PRId64 " is before the current step, %" PRId64, request->last, sim->step);
    if (request->start > sim->step)
        return md_fail("run: start is after the first step of the run, %" PRId64, sim->step);
    if (request->stop >= 0 && request->stop < request->last)
        return md_fail("run: stop is before the last step of the run, %" PRId64, request->last);
    return MD_OK;
}

// One stretch stands for all. Earlier runs may be halted, so the step numbers cannot be checked.
static MdStatus pretend(MdScript *script, const MdArgs *args, const Request *request) {
    MdSim *sim = script->sim;
    MdRunState run = {.last = request->last > sim->step ? request->last : sim->step, .start = sim->step};
    run.stop = run.last;
    if (!sim->skips_runs)
        MD_TRY(md_run_dynamics(sim, run));
    sim->step = run.last;
    return md_dry_repeat(script, args, request->first_command);
}

MD_COMMAND(run) {
    Request request;
    MD_TRY(parse(sim, args, &request));
    MD_TRY(md_sim_needs_box(sim, args->command));
    if (sim->dry)
        return pretend(script, args, &request);
    if (sim->skips_runs)
        return MD_OK;
    MD_TRY(check_steps(sim, &request));
    int64_t total = request.last - sim->step;
    for (int64_t left = total; (left > 0 || left == total) && !sim->skips_runs && !script->quits;) {
        int64_t steps = request.every && request.every < left ? request.every : left, last = sim->step + steps;
        bool may_continue = !request.pre && (!request.every || left < total);
        MD_TRY(md_sim_needs_box(sim, args->command));
        MD_TRY(md_run_dynamics(sim, (MdRunState){
                                        .last = last,
                                        .start = request.start >= 0 ? request.start : sim->step,
                                        .stop = request.stop >= 0 ? request.stop : last,
                                        .continues = may_continue && script->undisturbed,
                                        .is_long = total >= MD_LONG_RUN,
                                        .brief = !request.post && (!request.every || steps < left),
                                    }));
        script->undisturbed = true;
        MD_TRY(md_plan_end_command(sim));
        for (int k = request.first_command; k < args->count; k++)
            MD_TRY(md_script_execute(script, args->word[k]));
        left -= steps ? steps : 1;
    }
    return MD_OK;
}

MD_COMMAND(run_style) {
    int style = 0;
    return md_args_choice(args, "style", "verlet verlet/kk verlet/omp", &style);
}
