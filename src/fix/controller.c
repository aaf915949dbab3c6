// fix controller: steers an internal variable c so that a measured value approaches its set point. With the error e and
// the time t between updates, each update lowers c by alpha (Kp t e + Ki t^2 sum(e) + Kd (e - the last e)).
#include "expr/value.h"
#include "expr/variable.h"
#include "fix/fix.h"

enum { PROPORTIONAL, INTEGRAL, DERIVATIVE, TERMS };

typedef struct {
    MdFix fix;
    int every;
    double alpha, gain[TERMS], set_point;
    MdValue measured, steered;
    double control, last_error, error_sum;
    bool has_error;
} Controller;

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    Controller *self = (Controller *)fix;
    double measured = 0, time = self->every * sim->dt;
    if (sim->step % self->every != 0)
        return MD_OK;
    MD_TRY(md_value_get(sim, &self->measured, &measured));

    double error = measured - self->set_point, change = self->has_error ? error - self->last_error : 0;
    self->error_sum += error;
    self->last_error = error;
    self->has_error = true;

    double terms[TERMS] = {time * error, time * time * self->error_sum, change};
    for (int k = 0; k < TERMS; k++) {
        terms[k] *= -self->alpha * self->gain[k];
        self->control += terms[k];
    }
    MD_TRY(md_variable_set(sim, self->steered.id, self->control));
    return md_plan_write(sim, fix->source.vector, terms, sizeof terms);
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    return md_value_check(sim, &((Controller *)fix)->measured, MD_SCALAR, NULL);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Controller *self = (Controller *)fix;
    const char *word = NULL;
    MD_TRY(md_args_int(args, "Nevery", 1, INT32_MAX, &self->every));
    MD_TRY(md_args_real(args, "alpha", &self->alpha));
    MD_TRY(md_args_reals(args, "a gain", TERMS, self->gain));
    MD_TRY(md_args_word(args, "the process variable", &word));
    MD_TRY(md_value_parse(word, MD_VALUE_REFERENCE, args->command, &self->measured));
    MD_TRY(md_args_real(args, "the set point", &self->set_point));
    MD_TRY(md_variable_name_arg(args, &self->steered));
    MD_TRY(md_value_get(sim, &self->steered, &self->control));
    MD_TRY(md_variable_set(sim, self->steered.id, self->control)); // fails unless it is internal
    fix->source.length = TERMS;
    return md_source_values(sim, &fix->source, TERMS, &fix->source.vector);
}

MD_FIX_STYLE(controller) = {"controller", sizeof(Controller), create,
                            .hook = {[MD_INIT] = init, [MD_END_OF_STEP] = end_of_step}, .needs_timestep = true};
