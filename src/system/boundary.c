#include "system/boundary.h"

#include "base/log.h"
#include "kernel/region.h"

#include <string.h>

MdStatus md_boundary_arg(MdSim *sim, MdArgs *args) {
    for (int d = 0; d < 3; d++) {
        const char *word = NULL;
        MD_TRY(md_args_word(args, "a boundary", &word));
        size_t length = strlen(word);
        if (length < 1 || length > 2 || strspn(word, "pfsm") != length)
            return md_fail("%s: a boundary must be one or two of the letters p, f, s and m, not '%s'", args->command,
                           word);
        if ((word[0] == 'p') != (word[length - 1] == 'p'))
            return md_fail("%s: both faces along %c must be periodic, or neither", args->command, "xyz"[d]);
        sim->boundary[d][0] = word[0];
        sim->boundary[d][1] = word[length - 1];
        sim->box.periodic[d] = word[0] == 'p';
    }
    return MD_OK;
}

MdStatus md_boundary_apply(MdSim *sim) {
    MdBox *box = &sim->box;
    for (int d = 0; d < 3; d++) {
        if (!(md_box_length(box, d) > 0) || !isfinite(md_box_length(box, d)))
            return md_fail("The box must have a positive, finite length along %c", "xyz"[d]);
        sim->shrink_margin[d] = MD_SHRINK_MARGIN * md_box_length(box, d);
        sim->least_box[d][0] = box->lo[d];
        sim->least_box[d][1] = box->hi[d];
        box->lo[d] -= sim->boundary[d][0] == 's' ? sim->shrink_margin[d] : 0;
        box->hi[d] += sim->boundary[d][1] == 's' ? sim->shrink_margin[d] : 0;
    }
    return isnormal(md_box_volume(box)) ? MD_OK : md_fail("The volume of the box is too large or too small a number");
}

MdStatus md_box_check(const MdSim *sim, const char *user) {
    const MdBox *box = &sim->box;
    if (box->dimension == 3)
        return MD_OK;
    if (!box->periodic[2])
        return md_fail("%s: a 2d system must be periodic along z", user);
    if (box->tilt[MD_XZ] != 0 || box->tilt[MD_YZ] != 0)
        return md_fail("%s: a 2d box cannot have xz or yz tilt", user);
    return box->lo[2] < 0 && box->hi[2] > 0 ? MD_OK : md_fail("%s: the z bounds of a 2d box must straddle 0", user);
}

void md_box_rounded_fraction(const MdBox *box, const double x[3], double s[3]) {
    double length[3] = {md_box_length(box, 0), md_box_length(box, 1), md_box_length(box, 2)};
    md_prism_fraction(box->lo, length, box->tilt, x, s);
}

void md_box_round_atoms(const MdView *host, bool wraps) {
    const MdBox *box = host->box;
    for (int i = 0; i < host->count && box->triclinic; i++) {
        double x[3], s[3];
        md_get3(host, MD_X, i, x);
        md_box_rounded_fraction(box, x, s);
        for (int d = 0; d < 3 && wraps; d++)
            if (box->periodic[d] && fabs(s[d]) < 1e9) {
                int periods = (int)floor(s[d]) + (s[d] - floor(s[d]) >= 1);
                s[d] = fmax(s[d] - periods, 0);
                md_ints(host, MD_IMAGE, d)[i] += periods;
            }
        md_box_point(box, s, x);
        md_set3(host, MD_X, i, x);
    }
}

void md_box_log(MdLog *log, const MdBox *box, const char *title) {
    md_log(log, "%s%s box = (%.8g %.8g %.8g) to (%.8g %.8g %.8g)", title, box->triclinic ? "triclinic" : "orthogonal",
           box->lo[0], box->lo[1], box->lo[2], box->hi[0], box->hi[1], box->hi[2]);
    if (box->triclinic)
        md_log(log, " with tilt (%.8g %.8g %.8g)", box->tilt[MD_XY], box->tilt[MD_XZ], box->tilt[MD_YZ]);
    md_log(log, "\n");
}
