// change_box. The atoms are wrapped first, and the keywords then act one after the other.
#include "base/log.h"
#include "domain/domain.h"
#include "input/command.h"
#include "plan/plan.h"
#include "system/boundary.h"

#include <string.h>

typedef enum { X, XY = X + 3, BOUNDARY = XY + 3, ORTHO, TRICLINIC, SET, REMAP, UNITS } Keyword;
typedef enum { FINAL, DELTA, SCALE } Change;

typedef struct {
    uint32_t group;
    double unit[3];
    MdBox saved; // from which `remap` maps
} Job;

static void scale_about_centre(MdBox *box, int d, double factor) {
    double centre = 0.5 * (box->lo[d] + box->hi[d]);
    box->lo[d] = centre + factor * (box->lo[d] - centre);
    box->hi[d] = centre + factor * (box->hi[d] - centre);
}

// Takes `x volume` or the like for one or two other axes, and scales those so that the volume is as before.
static MdStatus keep_volume(MdSim *sim, MdArgs *args, int changed, double volume) {
    MdBox *box = &sim->box;
    int axes[2], count = 0;
    while (count < 2 && args->next + 1 < args->count && strcmp(args->word[args->next + 1], "volume") == 0) {
        int *axis = &axes[count++];
        MD_TRY(md_args_choice(args, "axis", box->dimension == 3 ? "x y z" : "x y", axis));
        args->next++;
        if (*axis == changed || (count == 2 && *axis == axes[0]))
            return md_fail("change_box: volume must be on an axis that has not just changed");
    }
    if (count)
        MD_TRY(md_boundary_apply(sim));
    double factor = volume / md_box_volume(box);
    for (int k = 0; k < count; k++)
        scale_about_centre(box, axes[k], count == 2 ? sqrt(factor) : factor);
    return MD_OK;
}

static MdStatus change_length(MdSim *sim, MdArgs *args, int d, double unit) {
    MdBox *box = &sim->box;
    double volume = md_box_volume(box), value[2];
    int change = 0;
    if (d >= box->dimension)
        return md_fail("change_box: z cannot change in 2d");
    MD_TRY(md_args_choice(args, "style", "final delta scale", &change));
    if (change == SCALE) {
        MD_TRY(md_args_positive(args, "the factor", value));
        scale_about_centre(box, d, value[0]);
    } else {
        MD_TRY(md_args_reals(args, "a bound", 2, value));
        box->lo[d] = (change == DELTA ? box->lo[d] : 0) + unit * value[0];
        box->hi[d] = (change == DELTA ? box->hi[d] : 0) + unit * value[1];
    }
    return keep_volume(sim, args, d, volume);
}

static MdStatus change_tilt(MdBox *box, MdArgs *args, int k, double unit) {
    double value = 0;
    int change = 0;
    if (!box->triclinic)
        return md_fail("change_box: the box must be made triclinic before it can tilt");
    MD_TRY(md_args_choice(args, "style", "final delta", &change));
    MD_TRY(md_args_real(args, "the tilt", &value));
    box->tilt[k] = (change == DELTA ? box->tilt[k] : 0) + unit * value;
    return MD_OK;
}

static MdStatus change_boundary(MdSim *sim, MdArgs *args) {
    const MdView *host = &sim->atoms.host;
    MdBox old = sim->box;
    MD_TRY(md_boundary_arg(sim, args));
    for (int d = 0; d < 3; d++)
        if (old.periodic[d] && !sim->box.periodic[d] && host->count)
            memset(md_ints(host, MD_IMAGE, d), 0, (size_t)host->count * sizeof(int));
    return MD_OK;
}

static void remap(MdSim *sim, const Job *job) {
    const MdView *host = &sim->atoms.host;
    for (int i = 0; i < host->count; i++)
        if (md_masks(host)[i] & job->group) {
            double x[3], s[3];
            md_get3(host, MD_X, i, x);
            md_box_rounded_fraction(&job->saved, x, s);
            md_box_point(&sim->box, s, x);
            md_set3(host, MD_X, i, x);
        }
}

static MdStatus change_shape(MdSim *sim, MdArgs *args, const Job *job, Keyword keyword) {
    MdBox *box = &sim->box;
    if (keyword < XY)
        return change_length(sim, args, keyword, job->unit[keyword]);
    if (keyword < BOUNDARY)
        return change_tilt(box, args, (int)keyword - XY, job->unit[keyword == XY + MD_YZ]);
    if (keyword == BOUNDARY)
        return change_boundary(sim, args);
    box->triclinic = keyword == TRICLINIC;
    if (keyword == ORTHO && md_dot(box->tilt, box->tilt) != 0)
        return md_fail("change_box: a box with tilt cannot be made orthogonal");
    return MD_OK;
}

static MdStatus apply_keyword(MdSim *sim, MdArgs *args, Job *job) {
    int keyword = 0;
    MD_TRY(md_args_choice(args, "keyword", "x y z xy xz yz boundary ortho triclinic set remap units", &keyword));
    if (keyword == UNITS)
        return md_lattice_units_arg(&sim->lattice, args, job->unit);
    if (keyword == REMAP || keyword == BOUNDARY)
        sim->incomplete = "change_box has failed";
    if (keyword == REMAP) {
        remap(sim, job);
    } else if (keyword != SET) {
        MD_TRY(change_shape(sim, args, job, keyword));
        MD_TRY(md_box_check(sim, "change_box"));
        MD_TRY(md_boundary_apply(sim));
        md_box_log(sim->log, &sim->box, "  ");
    }
    if (keyword >= SET)
        job->saved = sim->box;
    return MD_OK;
}

// A failure leaves the old box, unless atoms have changed with it.
static MdStatus apply_keywords(MdSim *sim, MdArgs *args, Job *job) {
    MdBox old = sim->box;
    double least[3][2], margin[3];
    memcpy(least, sim->least_box, sizeof least);
    memcpy(margin, sim->shrink_margin, sizeof margin);
    while (apply_keyword(sim, args, job) == MD_OK)
        if (!md_args_more(args))
            return MD_OK;
    sim->box = old;
    memcpy(sim->least_box, least, sizeof least);
    memcpy(sim->shrink_margin, margin, sizeof margin);
    return MD_ERROR;
}

MD_COMMAND(change_box) {
    Job job = {0};
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_group_arg(&sim->groups, args, &job.group));
    // `units` comes after the lengths that it applies to.
    memcpy(job.unit, sim->lattice.spacing, sizeof job.unit);
    for (MdArgs ahead = *args; md_args_more(&ahead);)
        if (strcmp(ahead.word[ahead.next++], "units") == 0)
            MD_TRY(md_lattice_units_arg(&sim->lattice, &ahead, job.unit));
    md_log(sim->log, "Changing box ...\n");
    MD_TRY(md_edit_atoms(sim));
    MD_TRY(md_domain_fit_box_rounded(sim, true));
    job.saved = sim->box;
    MD_TRY(apply_keywords(sim, args, &job));
    if (md_sim_shrinks(sim))
        MD_TRY(md_domain_fit_box_rounded(sim, true));
    return md_domain_fit_box_moved(sim);
}
