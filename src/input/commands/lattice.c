// lattice
#include "base/log.h"
#include "input/command.h"

#include <string.h>

typedef enum { NONE, SC, BCC, FCC, HCP, DIAMOND, SQ, SQ2, HEX, CUSTOM } Style;

static const struct {
    int count;
    double site[8][3];
} BASES[CUSTOM + 1] = {
    [SC] = {1},
    [BCC] = {2, {{0, 0, 0}, {0.5, 0.5, 0.5}}},
    [FCC] = {4, {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}},
    [HCP] = {4, {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 5.0 / 6, 0.5}, {0, 1.0 / 3, 0.5}}},
    [DIAMOND] = {8,
                 {{0, 0, 0},
                  {0, 0.5, 0.5},
                  {0.5, 0, 0.5},
                  {0.5, 0.5, 0},
                  {0.25, 0.25, 0.25},
                  {0.25, 0.75, 0.75},
                  {0.75, 0.25, 0.75},
                  {0.75, 0.75, 0.25}}},
    [SQ] = {1},
    [SQ2] = {2, {{0, 0, 0}, {0.5, 0.5, 0}}},
    [HEX] = {2, {{0, 0, 0}, {0.5, 0.5, 0}}},
};

static void start(MdLattice *lattice, Style style) {
    *lattice = (MdLattice){.basis_count = BASES[style].count};
    memcpy(lattice->basis, BASES[style].site, sizeof BASES[style].site);
    for (int d = 0; d < 3; d++)
        lattice->edge[d][d] = lattice->rotation[d][d] = 1;
    if (style == HEX || style == HCP)
        lattice->edge[1][1] = sqrt(3);
    if (style == HCP)
        lattice->edge[2][2] = sqrt(8.0 / 3);
}

static MdStatus read_fractions(MdArgs *args, const char *what, double fraction[3]) {
    MD_TRY(md_args_reals(args, what, 3, fraction));
    for (int d = 0; d < 3; d++)
        if (fraction[d] < 0 || fraction[d] >= 1)
            return md_fail("lattice: %s must be at least 0 and less than 1, not %g", what, fraction[d]);
    return MD_OK;
}

static MdStatus read_orientation(MdArgs *args, MdLattice *lattice) {
    int axis = 0, index = 0;
    MD_TRY(md_args_choice(args, "axis", "x y z", &axis));
    for (int k = 0; k < 3; k++) {
        MD_TRY(md_args_int(args, "a direction index", -10000, 10000, &index));
        lattice->rotation[axis][k] = index;
    }
    return MD_OK;
}

static MdStatus read_keyword(MdArgs *args, Style style, MdLattice *lattice, double spacing[3]) {
    if (md_args_take(args, "origin"))
        return read_fractions(args, "the origin", lattice->origin);
    if (md_args_take(args, "orient"))
        return read_orientation(args, lattice);
    if (md_args_take(args, "spacing")) {
        for (int d = 0; d < 3; d++)
            MD_TRY(md_args_positive(args, "a spacing", &spacing[d]));
        return MD_OK;
    }
    int edge = md_args_take(args, "a1") ? 0 : md_args_take(args, "a2") ? 1 : md_args_take(args, "a3") ? 2 : -1;
    if (edge < 0 && !md_args_take(args, "basis"))
        return md_args_unknown(args);
    if (style != CUSTOM)
        return md_fail("lattice: a1, a2, a3 and basis are for style custom only");
    if (edge >= 0)
        return md_args_reals(args, "a cell edge", 3, lattice->edge[edge]);
    if (lattice->basis_count == MD_MAX_BASIS)
        return md_fail("lattice: there are more than the limit of %d basis atoms", MD_MAX_BASIS);
    return read_fractions(args, "a basis coordinate", lattice->basis[lattice->basis_count++]);
}

static bool is_planar(const MdLattice *lattice) {
    bool planar = lattice->origin[2] == 0;
    for (int d = 0; d < 2; d++)
        planar &= lattice->rotation[d][2] == 0 && lattice->rotation[2][d] == 0 && lattice->edge[d][2] == 0 &&
                  lattice->edge[2][d] == 0;
    for (int k = 0; k < lattice->basis_count; k++)
        planar &= lattice->basis[k][2] == 0;
    return planar;
}

static MdStatus normalise_rotation(double rotation[3][3]) {
    double normal[3];
    md_cross(rotation[0], rotation[1], normal);
    for (int d = 0; d < 3; d++)
        if (md_dot(rotation[d], rotation[(d + 1) % 3]) != 0)
            return md_fail("lattice: the orient vectors are not at right angles");
    if (md_dot(normal, rotation[2]) <= 0)
        return md_fail("lattice: the orient vectors are not right-handed");
    for (int d = 0; d < 3; d++) {
        double length = sqrt(md_dot(rotation[d], rotation[d]));
        for (int k = 0; k < 3; k++)
            rotation[d][k] /= length;
    }
    return MD_OK;
}

// Unless given, a spacing is the extent of one rotated cell.
static void set_spacing(MdLattice *lattice, const double given[3]) {
    double lo[3] = {0, 0, 0}, hi[3] = {0, 0, 0}, x[3];
    for (int corner = 1; corner < 8; corner++) {
        md_lattice_to_box(lattice, (double[]){corner & 1, corner >> 1 & 1, corner >> 2}, x);
        for (int d = 0; d < 3; d++)
            lo[d] = fmin(lo[d], x[d]), hi[d] = fmax(hi[d], x[d]);
    }
    for (int d = 0; d < 3; d++)
        lattice->spacing[d] = given[d] > 0 ? given[d] * lattice->scale : hi[d] - lo[d];
}

static MdStatus read_lattice(const MdSim *sim, MdArgs *args, Style style, MdLattice *lattice) {
    int dimension = sim->box.dimension;
    double spacing[3] = {0, 0, 0};
    if (style != CUSTOM && (style >= SQ) != (dimension == 2))
        return md_fail("lattice: this style is not one for %d dimensions", dimension);
    while (md_args_more(args))
        MD_TRY(read_keyword(args, style, lattice, spacing));
    double volume = fabs(md_lattice_cell_volume(lattice));
    if (!lattice->basis_count)
        return md_fail("lattice: style custom needs at least one basis atom");
    if (!(volume > 0))
        return md_fail("lattice: a1, a2 and a3 lie in one plane");
    if (dimension == 2 && !is_planar(lattice))
        return md_fail("lattice: in 2d the origin, orientation, edges and basis must stay in the xy plane");
    MD_TRY(normalise_rotation(lattice->rotation));
    if (strcmp(sim->units->name, "lj") == 0)
        lattice->scale = pow(lattice->basis_count / volume / lattice->scale, 1.0 / dimension);
    set_spacing(lattice, spacing);
    return MD_OK;
}

MD_COMMAND(lattice) {
    MdLattice draft, *lattice = &draft;
    int style = 0;
    MD_TRY(md_args_choice(args, "style", "none sc bcc fcc hcp diamond sq sq2 hex custom", &style));
    start(lattice, style);
    MD_TRY(md_args_positive(args, "the scale", &lattice->scale));
    if (style == NONE)
        set_spacing(lattice, (double[]){1, 1, 1});
    else
        MD_TRY(read_lattice(sim, args, style, lattice));
    md_log(sim->log, "Lattice spacing in x,y,z = %.8g %.8g %.8g\n", lattice->spacing[0], lattice->spacing[1],
           lattice->spacing[2]);
    sim->lattice = draft;
    return MD_OK;
}
