// displace_atoms
#include "base/log.h"
#include "base/memory.h"
#include "base/random.h"
#include "domain/domain.h"
#include "input/command.h"
#include "input/select.h"

#include <string.h>

typedef enum { MOVE, RAMP, RANDOM, ROTATE } Style;

typedef struct {
    int style, seed;
    uint32_t group;
    MdValue step[3];
    MdRamp ramp;
    double vector[3]; // the largest random step, or the point of rotation
    double axis[3], angle, unit[3];
} Job;

static MdStatus read_rotation(const MdSim *sim, MdArgs *args, Job *job) {
    MD_TRY(md_args_reals(args, "the point", 3, job->vector));
    MD_TRY(md_args_reals(args, "the axis", 3, job->axis));
    MD_TRY(md_args_real(args, "the angle", &job->angle));
    double length = sqrt(md_dot(job->axis, job->axis));
    if (length == 0)
        return md_fail("displace_atoms: the axis has no length");
    if (sim->box.dimension == 2 && (job->axis[0] != 0 || job->axis[1] != 0))
        return md_fail("displace_atoms: in 2d the axis must be z");
    for (int d = 0; d < 3; d++)
        job->axis[d] /= length;
    job->angle = M_PI * job->angle / 180;
    return MD_OK;
}

static MdStatus read_values(const MdSim *sim, MdArgs *args, Job *job) {
    if (job->style == RAMP)
        return md_ramp_arg(sim, args, "x y z", &job->ramp);
    if (job->style == ROTATE)
        return read_rotation(sim, args, job);
    for (int d = 0; d < 3; d++)
        MD_TRY(job->style == MOVE ? md_value_arg(args, "a displacement", &job->step[d])
                                  : md_args_real(args, "a displacement", &job->vector[d]));
    if (sim->box.dimension == 2 &&
        (job->vector[2] != 0 || job->step[2].kind == MD_VALUE_VARIABLE || job->step[2].constant != 0))
        return md_fail("displace_atoms: atoms cannot move along z in 2d");
    return job->style == RANDOM ? md_args_int(args, "the seed", 1, INT32_MAX, &job->seed) : MD_OK;
}

// A variable sees the moves along the earlier axes.
static MdStatus move_along(MdSim *sim, const Job *job, int d) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED double *steps = NULL;
    MD_TRY(md_select_values(sim, &job->step[d], &steps));
    MD_TRY(md_edit_atoms(sim));
    for (int i = 0; i < host->count; i++)
        if (md_masks(host)[i] & job->group)
            md_reals(host, MD_X, d)[i] += job->unit[d] * (steps ? steps[i] : job->step[d].constant);
    return MD_OK;
}

static void displace(const Job *job, const MdView *host, int i) {
    double x[3];
    md_get3(host, MD_X, i, x);
    if (job->style == RAMP) {
        x[job->ramp.component] += md_ramp_at(&job->ramp, x[job->ramp.axis]);
    } else if (job->style == RANDOM) {
        MdPark park = md_park_at(job->seed, x);
        for (int d = 0; d < 3; d++)
            x[d] += job->vector[d] * 2 * (md_park_uniform(&park) - 0.5);
    } else {
        md_unwrap(host, i, x, x);
        for (int d = 0; d < 3; d++)
            md_ints(host, MD_IMAGE, d)[i] = 0;
        md_rotate_about(job->vector, job->axis, job->angle, x);
        x[2] = host->box->dimension == 3 ? x[2] : md_reals(host, MD_X, 2)[i];
    }
    md_set3(host, MD_X, i, x);
}

MD_COMMAND(displace_atoms) {
    const MdView *host = &sim->atoms.host;
    Job job = {0};
    memcpy(job.unit, sim->lattice.spacing, sizeof job.unit);
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_group_arg(&sim->groups, args, &job.group));
    MD_TRY(md_args_choice(args, "style", "move ramp random rotate", &job.style));
    MD_TRY(read_values(sim, args, &job));
    while (md_args_take(args, "units"))
        MD_TRY(md_lattice_units_arg(&sim->lattice, args, job.unit));
    md_ramp_scale(&job.ramp, job.unit);
    md_log(sim->log, "Displacing atoms ...\n");
    for (int d = 0; d < 3; d++) {
        job.vector[d] *= job.unit[d];
        MD_TRY(job.style == MOVE ? move_along(sim, &job, d) : md_edit_atoms(sim));
    }
    for (int i = 0; i < host->count && job.style != MOVE; i++)
        if (md_masks(host)[i] & job.group)
            displace(&job, host, i);
    return md_domain_fit_box_moved(sim);
}
