#include "compute/bins.h"

#include "base/memory.h"

// The word for one of the kinds from `first` to `last`, or a number.
static MdStatus take_place(MdArgs *args, const char *what, int first, int last, MdBinPlace *place) {
    static const char *const words[] = {"lower", "center", "upper"};
    for (int kind = first; kind <= last; kind++)
        if (md_args_take(args, words[kind])) {
            place->kind = kind;
            return MD_OK;
        }
    place->kind = MD_AT_VALUE;
    return md_args_real(args, what, &place->value);
}

static MdStatus take_layers(const MdSim *sim, MdArgs *args, MdBinSettings *settings, int k) {
    MdBinAxis *axis = &settings->bins.axis[k];
    MD_TRY(md_args_choice(args, "the axis", sim->box.dimension == 3 ? "x y z" : "x y", &axis->coordinate));
    for (int earlier = 0; earlier < k; earlier++)
        if (settings->bins.axis[earlier].coordinate == axis->coordinate)
            return md_fail("%s: the bins have the same axis twice", args->command);
    MD_TRY(take_place(args, "the origin", MD_AT_LOWER, MD_AT_UPPER, &settings->origin[k]));
    return md_args_positive(args, "the width", &axis->width);
}

// The centre, but for its component along `skipped`, and the shells around it.
static MdStatus take_shells(MdArgs *args, MdBins *bins, int skipped) {
    MdBinAxis *axis = &bins->axis[0];
    double outer = 0;
    for (int d = 0; d < 3; d++)
        if (d != skipped)
            MD_TRY(md_args_real(args, "the centre", &bins->centre[d]));
    MD_TRY(md_args_nonnegative(args, "the inner radius", &axis->lo));
    MD_TRY(md_args_positive(args, "the outer radius", &outer));
    MD_TRY(md_args_int(args, "the number of shells", 1, MD_MAX_CHUNKS, &axis->layers));
    axis->width = (outer - axis->lo) / axis->layers;
    return axis->width > 0 ? MD_OK : md_fail("%s: the outer radius must exceed the inner one", args->command);
}

MdStatus md_bins_style_arg(const MdSim *sim, MdArgs *args, MdBinSettings *settings) {
    static const char *const grids[] = {"bin/1d", "bin/2d", "bin/3d"};
    MdBins *bins = &settings->bins;
    *settings = (MdBinSettings){.discard = MD_DISCARD_MIXED};
    for (int d = 0; d < 3; d++)
        settings->bound[d][1].kind = MD_AT_UPPER;
    bool sphere = md_args_take(args, "bin/sphere");
    if (sphere || md_args_take(args, "bin/cylinder")) {
        bins->axes = sphere ? 1 : 2;
        bins->axis[0].coordinate = MD_RADIUS;
        if (!sphere)
            MD_TRY(take_layers(sim, args, settings, 1));
        return take_shells(args, bins, sphere ? -1 : bins->axis[1].coordinate);
    }
    for (int k = 0; k < MD_COUNT(grids) && !bins->axes; k++)
        bins->axes = md_args_take(args, grids[k]) ? k + 1 : 0;
    for (int k = 0; k < bins->axes; k++)
        MD_TRY(take_layers(sim, args, settings, k));
    return MD_OK;
}

MdStatus md_bins_keyword_arg(MdArgs *args, MdBinSettings *settings) {
    int choice = 0;
    if (md_args_take(args, "pbc"))
        return md_args_bool(args, "pbc", &settings->bins.nearest_image);
    if (md_args_take(args, "bound")) {
        MD_TRY(md_args_choice(args, "the axis", "x y z", &choice));
        MD_TRY(take_place(args, "the lower bound", MD_AT_LOWER, MD_AT_LOWER, &settings->bound[choice][0]));
        return take_place(args, "the upper bound", MD_AT_UPPER, MD_AT_UPPER, &settings->bound[choice][1]);
    }
    if (md_args_take(args, "units")) {
        MD_TRY(md_args_choice(args, "units", "lattice box reduced", &choice));
        settings->units = choice;
        return MD_OK;
    }
    if (!md_args_take(args, "discard"))
        return md_args_unknown(args);
    MD_TRY(md_args_choice(args, "discard", settings->bins.axes ? "no yes mixed" : "no yes", &choice));
    settings->discard = choice;
    return MD_OK;
}

// Radii are in the unit of the first direction across the axis.
static int radial_direction(const MdBins *bins) {
    return bins->axes == 2 && bins->axis[1].coordinate == 0;
}

MdStatus md_bins_finish(const MdSim *sim, MdBinSettings *settings) {
    MdBins *bins = &settings->bins;
    bins->reduced = settings->units == MD_UNITS_REDUCED;
    if (bins->axes && sim->box.triclinic && !bins->reduced)
        return md_fail("compute chunk/atom: bins in a tilted box need 'units reduced'");
    // Whatever its manual says, LAMMPS leaves the centre and the radii of a cylinder in box units. And it scales the
    // bounds along x by the unit of the first layers, y by the second and z by the third, if there are such layers.
    bool cylinder = bins->axes == 2 && bins->axis[0].coordinate == MD_RADIUS;
    double scale[3];
    for (int d = 0; d < 3; d++) {
        scale[d] = settings->units == MD_UNITS_LATTICE ? sim->lattice.spacing[d] : 1;
        bins->centre[d] *= cylinder ? 1 : scale[d];
    }
    for (int k = 0; k < bins->axes; k++) {
        MdBinAxis *axis = &bins->axis[k];
        bool radial = axis->coordinate == MD_RADIUS;
        double unit = radial && cylinder ? 1 : scale[radial ? 0 : axis->coordinate];
        axis->lo *= unit;
        axis->width *= unit;
        settings->origin[k].value *= unit;
        for (int end = 0; end < 2 && !radial; end++)
            settings->bound[k - cylinder][end].value *= unit;
        // With `mixed`, LAMMPS keeps an atom that is below the box, but not one that is above it.
        bool keeps = settings->discard == MD_DISCARD_NO, mixed = settings->discard == MD_DISCARD_MIXED;
        axis->clamps[0] = keeps || (mixed && (radial || settings->bound[axis->coordinate][0].kind == MD_AT_LOWER));
        axis->clamps[1] = keeps || (mixed && radial);
    }
    return MD_OK;
}

static double locate(MdBinPlace place, double lo, double hi) {
    double places[] = {lo, 0.5 * (lo + hi), hi, place.value};
    return places[place.kind];
}

// Whole layers from the origin, outwards until they cover the bounds.
static double lay_out_layers(const MdBinSettings *settings, int k, const MdBox *box, MdBinAxis *axis) {
    int d = axis->coordinate;
    double box_lo = settings->bins.reduced ? 0 : box->lo[d], box_hi = settings->bins.reduced ? 1 : box->hi[d];
    double from = locate(settings->bound[d][0], box_lo, box_hi), to = locate(settings->bound[d][1], box_lo, box_hi);
    double origin = locate(settings->origin[k], from, to), width = axis->width, inverse = 1 / width;
    double lo = origin + trunc((from - origin) * inverse) * width, hi = origin + trunc((to - origin) * inverse) * width;
    lo -= origin >= from && lo > from ? width : 0;
    hi += origin < to && hi < to ? width : 0;
    axis->lo = lo;
    return from < to ? trunc((hi - lo) * inverse + 0.5) : 0;
}

static MdStatus lay_out_shells(const MdBox *box, MdBins *bins) {
    MdBinAxis *axis = &bins->axis[0];
    if (bins->reduced) {
        double fraction[3] = {bins->centre[0], bins->centre[1], bins->centre[2]};
        md_box_point(box, fraction, bins->centre);
        axis->lo *= md_box_length(box, radial_direction(bins));
        axis->width *= md_box_length(box, radial_direction(bins));
    }
    for (int d = 0; d < box->dimension && bins->nearest_image; d++) {
        bool across = bins->axes == 1 || d != bins->axis[1].coordinate;
        if (across && box->periodic[d] &&
            axis->lo + axis->layers * axis->width > 0.5 * (1 + 1e-12) * md_box_length(box, d))
            return md_fail("compute chunk/atom: with 'pbc yes' the outer radius must be within half the box");
    }
    return MD_OK;
}

MdStatus md_bins_lay_out(const MdBinSettings *settings, const MdBox *box, MdBins *bins, int *count) {
    *bins = settings->bins;
    bins->box = *box;
    *count = 1;
    for (int k = 0; k < bins->axes; k++) {
        MdBinAxis *axis = &bins->axis[k];
        double layers = axis->layers;
        if (axis->coordinate == MD_RADIUS)
            MD_TRY(lay_out_shells(box, bins));
        else
            layers = lay_out_layers(settings, k, box, axis);
        if (!(layers >= 1))
            return md_fail("compute chunk/atom: the bounds leave no room for a bin");
        if (layers * *count > MD_MAX_CHUNKS)
            return md_fail("compute chunk/atom: there are more bins than the limit of %d", MD_MAX_CHUNKS);
        axis->layers = (int)layers;
        *count *= axis->layers;
    }
    return MD_OK;
}
