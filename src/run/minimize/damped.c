// Minimisation by damped dynamics: FIRE 2.0 (Guenole et al. 2020), with the option of the bias correction of Echeverri
// Restrepo and Andric (2023), and quickmin (Sheppard, Terrell and Henkelman 2008). Both use the atoms' own velocities.
#include "kernel/op/values.h"
#include "run/minimize/search.h"

// In units of dmax. FIRE chooses its timestep before the kick, which between overlapping atoms would then throw them
// out of the box.
static const double LONGEST_MOVE = 2;

static MdStatus change_velocities(MdSim *sim, MdSteer steer) {
    return md_plan_atoms(sim, steer_velocity, MD_GROUP_ALL, &steer, MD_NO_SUM);
}

static MdStatus kick(MdSim *sim, double time) {
    return change_velocities(sim, (MdSteer){time * sim->units->ftm2v, .keep = 1, .limit = INFINITY});
}

static MdStatus freeze(MdSim *sim) {
    return md_plan_map(sim, clear_field, MD_OWNED, MD_WRITE_V, &(MdClearField){MD_V}, MD_NO_SUM);
}

static MdStatus coast(MdSim *sim, double time) {
    return md_plan_atoms(sim, coast, MD_GROUP_ALL, &(MdCoast){time}, MD_NO_SUM);
}

MdStatus md_damped_prepare(MdSearch *search) {
    const MdMinSettings *settings = search->settings;
    if (search->relax)
        return md_fail("minimize: fix box/relax needs min_style cg or sd");
    if (settings->style == MD_MIN_FIRE && settings->tmax < settings->tmin)
        return md_fail("min_modify: tmax must not be less than tmin");
    search->measured = (MdVectorFields){MD_V, MD_V};
    return freeze(search->sim);
}

// The timestep, or less if the present velocities would carry an atom further than dmax.
static MdStatus limit_time(MdSearch *search, double *time) {
    double largest[2];
    MD_TRY(md_search_largest(search, MD_V, largest));
    *time = fmin(search->sim->dt, search->settings->dmax / largest[0]);
    return MD_OK;
}

typedef struct {
    MdSearch *search;
    double longest, shortest; // timesteps
    double alpha;             // how much of the velocity turns towards the force
    int64_t last_uphill;
    int uphill_in_a_row;
    bool at_rest;
} Fire;

// v = (1 - alpha) v + alpha |v| f / |f|
static MdSteer go_on(Fire *fire) {
    MdSim *sim = fire->search->sim;
    const MdMinSettings *settings = fire->search->settings;
    const MdProducts *products = &fire->search->products;
    int64_t downhill = sim->step - fire->last_uphill;
    double bias = 1;
    if (settings->abcfire) {
        fire->alpha = fmax(fire->alpha, 1e-10);
        bias = 1 - pow(1 - fire->alpha, (double)downhill);
    }
    MdSteer steer = {.keep = (1 - fire->alpha) / bias};
    steer.steer = products->ff > 1e-20 ? fire->alpha * sqrt(products->aa / products->ff) / bias : 0;
    fire->uphill_in_a_row = 0;
    if (downhill > settings->delaystep) {
        sim->dt = fmin(sim->dt * settings->dtgrow, fire->longest);
        fire->alpha *= settings->alphashrink;
    }
    return steer;
}

static MdStatus turn_back(Fire *fire) {
    MdSim *sim = fire->search->sim;
    const MdMinSettings *settings = fire->search->settings;
    fire->last_uphill = sim->step;
    if (!settings->initialdelay || sim->step - sim->run.first >= settings->delaystep) {
        fire->alpha = settings->alpha0;
        if (sim->dt * settings->dtshrink >= fire->shortest)
            sim->dt *= settings->dtshrink;
    }
    if (settings->vdfmax > 0 && ++fire->uphill_in_a_row > settings->vdfmax) {
        fire->search->stop = "max iterations with v.f negative";
        return MD_OK;
    }
    if (settings->halfstepback) {
        MD_TRY(change_velocities(sim, (MdSteer){.keep = 1, .limit = LONGEST_MOVE * settings->dmax / (0.5 * sim->dt)}));
        MD_TRY(coast(sim, -0.5 * sim->dt));
    }
    fire->at_rest = true;
    return freeze(sim);
}

// From rest, the limit comes from the velocities that a whole timestep would give.
static MdStatus choose_time(Fire *fire, double *time) {
    MdSearch *search = fire->search;
    MdSim *sim = search->sim;
    *time = sim->dt;
    if (fire->at_rest && !search->settings->abcfire) {
        MD_TRY(md_search_evaluate(search));
        MD_TRY(freeze(sim));
        MD_TRY(kick(sim, sim->dt));
    }
    if (!search->settings->abcfire)
        MD_TRY(limit_time(search, time));
    return fire->at_rest ? freeze(sim) : MD_OK;
}

static MdStatus integrate(MdSearch *search, MdSteer steer, double time) {
    MdSim *sim = search->sim;
    MdFireIntegrator integrator = search->settings->integrator;
    double before = integrator == MD_EULER_EXPLICIT ? 0 : integrator == MD_FIRE_VERLET ? 0.5 * time : time;
    steer.kick = before * sim->units->ftm2v;
    MD_TRY(change_velocities(sim, steer));
    MD_TRY(coast(sim, time));
    if (integrator == MD_EULER_EXPLICIT)
        MD_TRY(kick(sim, time));
    MD_TRY(md_search_evaluate(search));
    if (integrator != MD_FIRE_VERLET)
        return MD_OK;
    MD_TRY(kick(sim, 0.5 * time));
    return md_search_measure(search);
}

static MdStatus fire_iteration(Fire *fire) {
    MdSearch *search = fire->search;
    const MdMinSettings *settings = search->settings;
    bool downhill = search->products.fa > 0;
    double time = 0;
    MdSteer steer = downhill ? go_on(fire) : (MdSteer){.keep = 1};
    if (!downhill)
        MD_TRY(turn_back(fire));
    if (search->stop)
        return MD_OK;
    MD_TRY(choose_time(fire, &time));
    steer.limit = (downhill && settings->abcfire ? 1 : LONGEST_MOVE) * settings->dmax / time;
    MD_TRY(integrate(search, steer, time));
    fire->at_rest = false;
    return md_search_test(search, search->sim->step - fire->last_uphill > settings->delaystep);
}

MdStatus md_fire_iterate(MdSearch *search) {
    MdSim *sim = search->sim;
    const MdMinSettings *settings = search->settings;
    Fire fire = {search, settings->tmax * sim->dt, settings->tmin * sim->dt, settings->alpha0, sim->step};
    fire.at_rest = true;
    if (settings->integrator == MD_LEAPFROG) {
        MD_TRY(kick(sim, -0.5 * sim->dt));
        MD_TRY(md_search_evaluate(search));
    }
    for (;;) {
        MD_TRY(md_search_next(search));
        if (search->stop)
            return MD_OK;
        MD_TRY(fire_iteration(&fire));
    }
}

// Only the part of the velocity along the force is kept, and none if it leads uphill.
MdStatus md_quickmin_iterate(MdSearch *search) {
    enum { DELAY = 5 }; // iterations after a stop in which the energy changes too little to judge by
    MdSim *sim = search->sim;
    const MdProducts *products = &search->products;
    for (int64_t last_uphill = sim->step;;) {
        MD_TRY(md_search_next(search));
        if (search->stop)
            return MD_OK;
        double time = 0, along = products->fa > 0 ? products->fa / products->ff : 0;
        last_uphill = products->fa < 0 ? sim->step : last_uphill;
        MD_TRY(change_velocities(sim, (MdSteer){.steer = along, .limit = INFINITY}));
        MD_TRY(limit_time(search, &time));
        MD_TRY(coast(sim, time));
        MD_TRY(kick(sim, time));
        MD_TRY(md_search_evaluate(search));
        MD_TRY(md_search_test(search, sim->step - last_uphill > DELAY));
    }
}
