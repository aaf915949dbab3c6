// fix balance: has rebuilds move the cuts between ranks.
#include "domain/balance.h"
#include "domain/domain.h"
#include "fix/fix.h"

typedef struct {
    MdFix base;
    MdBalancer balancer;
} Balance;

static void destroy(MdSim *sim, MdSource *source) {
    if (sim->domain->balancer == &((Balance *)source)->balancer)
        sim->domain->balancer = NULL;
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    MdBalancer *balancer = &((Balance *)fix)->balancer;
    MD_TRY(md_args_long(args, "the interval", 0, INT64_MAX, &balancer->every));
    MD_TRY(md_args_real(args, "the threshold", &balancer->threshold));
    MD_TRY(md_balance_parse_style(sim, args, balancer->axes));
    MD_TRY(md_balance_parse_keywords(sim, args));
    MD_TRY(md_source_values(sim, &fix->source, 4, &balancer->results));
    fix->source.scalar = balancer->results;
    fix->source.vector = balancer->results + 1;
    fix->source.length = 3;
    fix->source.destroy = destroy;
    return MD_OK;
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    sim->domain->balancer = &((Balance *)fix)->balancer;
    return MD_OK;
}

// As in LAMMPS, these steps rebuild whether or not the cuts move.
static MdStatus pre_neighbor(MdSim *sim, MdFix *fix) {
    int64_t every = ((Balance *)fix)->balancer.every;
    if (every && sim->step % every == 0)
        md_plan_force_rebuild(sim, false);
    return MD_OK;
}

MD_FIX_STYLE(balance) = {
    "balance",
    sizeof(Balance),
    create,
    .hook = {[MD_INIT] = init, [MD_PRE_NEIGHBOR] = pre_neighbor},
};
