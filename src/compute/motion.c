#include "compute/motion.h"

MdStatus md_motion_new(MdSim *sim, MdSource *owner, MdMotion **motion) {
    double *values = NULL;
    MD_TRY(md_source_values(sim, owner, sizeof(MdMotion) / sizeof(double), &values));
    *motion = (MdMotion *)values;
    return MD_OK;
}

MdStatus md_motion_measure(MdSim *sim, uint32_t group, MdMotion *motion) {
    return md_plan_atoms(sim, sum_linear_motion, group, &(MdMotionJob){motion}, MD_SUM(&motion->mass, MD_LINEAR_SUMS));
}

MdStatus md_motion_stop(MdSim *sim, uint32_t group, MdMotion *motion, int axes, bool angular) {
    MdMotionJob job = {motion, axes};
    if (axes)
        MD_TRY(md_plan_atoms(sim, stop_drift, group, &job, MD_NO_SUM));
    if (!angular)
        return MD_OK;
    MD_TRY(md_plan_atoms(sim, sum_angular_motion, group, &job, MD_SUM(motion->spin, MD_ANGULAR_SUMS)));
    MD_TRY(md_plan_scalar(sim, solve_angular_velocity, &job));
    return md_plan_atoms(sim, stop_spin, group, &job, MD_NO_SUM);
}
