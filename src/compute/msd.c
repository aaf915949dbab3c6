// compute msd: the mean squared displacement along each axis, and their sum.
// compute msd/nongauss: the means of r^2 and r^4, and the non-Gaussian parameter.
#include "compute/com.h"
#include "compute/origin.h"
#include "kernel/op/diffusion.h"

typedef struct {
    MdOriginCompute base;
    bool averages;    // the origin is the mean of the first position and of one for each step of use
    double samples;   // in that mean
    int64_t last_use; // in this run, or -1
} Msd;

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    Msd *msd = (Msd *)source;
    MdSquaredDisplacement squares = {{msd->base.centre}, msd->base.origin};
    MdWeightedSums sums = {source->vector, 4};
    if (msd->averages && msd->last_use != sim->step)
        squares.weight = 1 / ++msd->samples;
    msd->last_use = sim->step;
    if (msd->base.centre)
        MD_TRY(md_com_plan(sim, source->group, msd->base.centre));
    MD_TRY(md_plan_atoms(sim, squared_displacement, source->group, &squares, MD_SUM(source->vector, 5)));
    return md_plan_scalar(sim, divide_by_weight, &sums);
}

static MdStatus update_moments(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    const MdOriginCompute *base = (MdOriginCompute *)source;
    MdSquaredDisplacement moments = {{base->centre}, base->origin};
    MdWeightedSums sums = {source->vector, 2};
    if (base->centre)
        MD_TRY(md_com_plan(sim, source->group, base->centre));
    MD_TRY(md_plan_atoms(sim, displacement_moments, source->group, &moments, MD_SUM(source->vector, 3)));
    MD_TRY(md_plan_scalar(sim, divide_by_weight, &sums));
    return md_plan_scalar(sim, non_gaussian, &sums);
}

static MdStatus init(MdSim *sim, MdCompute *compute) {
    ((Msd *)compute)->last_use = -1;
    return md_origin_init(sim, compute);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    Msd *msd = (Msd *)compute;
    MdSource *source = &compute->source;
    bool com = false, plain = compute->style->init == init;
    while (md_args_more(args)) {
        if (md_args_take(args, "com"))
            MD_TRY(md_args_bool(args, "com", &com));
        else if (plain && md_args_take(args, "average"))
            MD_TRY(md_args_bool(args, "average", &msd->averages));
        else
            return md_args_unknown(args);
    }
    if (source->group & sim->groups.dynamic)
        return md_fail("compute %s: the group must not be dynamic", source->style);
    msd->samples = 1;
    compute->state = &msd->samples;
    compute->state_count = msd->averages;
    source->update = plain ? update : update_moments;
    source->length = plain ? 4 : 3;
    MD_TRY(md_source_values(sim, source, 5, &source->vector));
    if (com)
        MD_TRY(md_source_values(sim, source, MD_COM_VALUES, &msd->base.centre));
    return md_origin_create(sim, &msd->base);
}

MD_COMPUTE_STYLE(msd) = {"msd", sizeof(Msd), create, init};
MD_COMPUTE_STYLE(msd_nongauss) = {"msd/nongauss", sizeof(Msd), create, md_origin_init};
