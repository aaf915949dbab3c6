// fix box/relax. To the potential energy it adds P (V - V0) for the hydrostatic part P of the target stress, and for
// the rest the strain energy of Parrinello and Rahman (1981), Tr(sigma h h^T) / 2. The columns of h are the box's
// edges, and sigma = V0 h0^-1 (target - P) h0^-T belongs to the reference box h0.
#include "fix/box_relax.h"

#include "base/memory.h"
#include "fix/coupling.h"
#include "kernel/op/values.h"

#include <string.h>

typedef double Matrix[3][3];

struct MdBoxRelax {
    MdCoupling coupling;
    MdPressureControl control; // `start` is the target
    bool isotropic;
    bool tilt_scales[3]; // it follows the length of the edge that leans
    double hydrostatic;
    bool deviatoric;
    double vmax, fixed_point[3];
    int nreset;
    uint32_t dilate;

    Matrix h0, sigma;
    Matrix first; // h at the start of the run. LAMMPS keeps it as the unit of a move when nreset renews h0
    double volume0;
};

static bool is_free(const MdBoxRelax *relax, int part) {
    return relax->control.parts >> part & 1;
}

static double excess_target(const MdBoxRelax *relax, int part) {
    return is_free(relax, part) ? relax->control.start[part] - (part < 3) * relax->hydrostatic : 0;
}

// a b, or a b^T.
static void multiply(const Matrix a, const Matrix b, bool transposed, Matrix product) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            product[i][j] = 0;
            for (int k = 0; k < 3; k++)
                product[i][j] += a[i][k] * (transposed ? b[j][k] : b[k][j]);
        }
}

static void take_reference(MdBoxRelax *relax, const MdBox *box) {
    Matrix stress = {{0}}, inverse = {{0}};
    double(*h0)[3] = relax->h0;
    md_box_matrix(box, h0);
    relax->volume0 = md_box_volume(box);
    for (int d = 0; d < 3; d++)
        inverse[d][d] = 1 / h0[d][d];
    inverse[0][1] = -h0[0][1] / (h0[0][0] * h0[1][1]);
    inverse[1][2] = -h0[1][2] / (h0[1][1] * h0[2][2]);
    inverse[0][2] = (h0[1][2] * h0[0][1] - h0[1][1] * h0[0][2]) / (h0[0][0] * h0[1][1] * h0[2][2]);
    for (int k = 0; k < MD_BOX_PARTS; k++)
        stress[md_part_axis(k)][md_part_edge(k)] = stress[md_part_edge(k)][md_part_axis(k)] = excess_target(relax, k);
    // In a tilted box, shear targets also push on the coordinates before them; take that out.
    stress[1][1] -= stress[1][2] * inverse[1][2] * relax->first[1][1];
    stress[1][0] = stress[0][1] -= stress[0][2] * inverse[1][2] * relax->first[1][1];
    stress[0][0] -= (stress[0][1] * inverse[0][1] + stress[0][2] * inverse[0][2]) * relax->first[0][0];
    md_congruent(inverse, stress, relax->sigma);
}

// How much each free length has grown since the reference, and as the result the volume.
static double stretch_of(const MdBoxRelax *relax, const MdBox *box, double stretch[3]) {
    for (int d = 0; d < 3; d++) {
        int measured = relax->isotropic ? 0 : d;
        stretch[d] = is_free(relax, d) ? md_box_length(box, measured) / relax->h0[measured][measured] : 1;
    }
    return stretch[0] * stretch[1] * stretch[2];
}

static double energy_of(const MdSim *sim, const MdBoxRelax *relax) {
    double stretch[3], work = relax->hydrostatic * (stretch_of(relax, &sim->box, stretch) - 1);
    Matrix h, metric;
    md_box_matrix(&sim->box, h);
    multiply(h, h, true, metric);
    for (int d = 0; d < 3 && relax->deviatoric; d++)
        work += 0.5 * md_dot(relax->sigma[d], metric[d]);
    return work * relax->volume0 / sim->units->nktv2p;
}

static MdStatus read_stress(MdSim *sim, const MdBoxRelax *relax, double stress[MD_BOX_PARTS]) {
    MdCompute *pressure = NULL;
    unsigned coupled = relax->control.coupled;
    MD_TRY(md_coupling_pressure(sim, &relax->coupling, &pressure));
    MD_TRY(md_source_update(sim, &pressure->source, MD_VECTOR));
    MD_TRY(md_plan_read(sim, stress, pressure->source.vector, MD_BOX_PARTS * sizeof *stress));
    double sum = 0;
    for (int d = 0; d < 3; d++)
        sum += (coupled >> d & 1) * stress[d];
    for (int d = 0; d < 3; d++)
        if (coupled >> d & 1)
            stress[d] = sum / __builtin_popcount(coupled);
    return MD_OK;
}

MdStatus md_box_relax_evaluate(MdSim *sim, MdBoxRelax *relax, double *energy, double force[MD_BOX_PARTS]) {
    double stress[MD_BOX_PARTS], stretch[3];
    Matrix h, pull;
    MD_TRY(read_stress(sim, relax, stress));
    *energy = energy_of(sim, relax);
    double volume = stretch_of(relax, &sim->box, stretch) * relax->volume0;
    md_box_matrix(&sim->box, h);
    multiply(h, relax->sigma, false, pull);
    for (int k = 0; k < MD_BOX_PARTS; k++) {
        int row = md_part_axis(k), column = md_part_edge(k);
        double area = volume / (stretch[column] * relax->h0[column][column]);
        force[k] = (stress[k] - (k < 3) * relax->hydrostatic) * area;
        force[k] -= relax->deviatoric ? relax->volume0 * pull[row][column] : 0;
        force[k] *= is_free(relax, k) * relax->h0[row][row] / sim->units->nktv2p;
    }
    if (relax->isotropic) {
        force[0] *= sim->box.dimension;
        force[1] = force[2] = 0;
    }
    return MD_OK;
}

double md_box_relax_reach(const MdBoxRelax *relax, const double direction[MD_BOX_PARTS]) {
    double reach = relax->isotropic ? INFINITY : 1;
    for (int k = 0; k < MD_BOX_PARTS; k++)
        reach = fmin(reach, relax->vmax / fabs(direction[k]));
    return reach;
}

MdStatus md_box_relax_move(const MdBoxRelax *relax, double alpha, const double direction[MD_BOX_PARTS], MdBox *start,
                           MdBox *box, uint32_t *dilate) {
    for (int d = 0; d < 3; d++) {
        double growth = alpha * direction[relax->isotropic ? 0 : d] * relax->first[d][d] / md_box_length(start, d);
        if (!is_free(relax, d)) { // a shrink-wrapped face may have moved, and takes no atom along
            start->lo[d] = box->lo[d];
            start->hi[d] = box->hi[d];
            growth = 0;
        }
        box->lo[d] = start->lo[d] + (start->lo[d] - relax->fixed_point[d]) * growth;
        box->hi[d] = start->hi[d] + (start->hi[d] - relax->fixed_point[d]) * growth;
        if (!(box->lo[d] < box->hi[d]))
            return md_fail("fix box/relax: the box has collapsed along %s; use a smaller vmax", md_box_part_names[d]);
    }
    for (int k = 3; k < MD_BOX_PARTS; k++) {
        int row = md_part_axis(k), column = md_part_edge(k);
        if (is_free(relax, k))
            box->tilt[k - 3] = start->tilt[k - 3] + alpha * direction[k] * relax->h0[row][row];
        else if (relax->tilt_scales[k - 3])
            box->tilt[k - 3] = md_box_length(box, column) * relax->first[row][column] / relax->first[column][column];
    }
    *dilate = relax->dilate;
    return MD_OK;
}

bool md_box_relax_renew(const MdSim *sim, MdBoxRelax *relax) {
    bool due = relax->deviatoric && relax->nreset && (sim->step - sim->run.first) % relax->nreset == 0;
    if (due)
        take_reference(relax, &sim->box);
    return due;
}

int md_box_relax_freedoms(const MdBoxRelax *relax) {
    return relax->isotropic ? 1 : relax->control.parts & MD_BOX_TILTS ? 6 : 3;
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    MD_TRY(md_plan_sync(sim));
    md_box_matrix(&sim->box, ((MdBoxRelax *)fix)->first);
    take_reference((MdBoxRelax *)fix, &sim->box);
    sim->box_changes |= sim->run.active && sim->run.minimizes;
    return MD_OK;
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MD_TRY(md_plan_sync(sim));
    double energy = sim->step ? energy_of(sim, (MdBoxRelax *)source) : 0; // as in LAMMPS
    return md_plan_scalar(sim, combine, (&(MdCombine){source->scalar, .count = 1, .constant = energy}));
}

MdStatus md_box_relax_find(const MdSim *sim, MdBoxRelax **relax) {
    *relax = NULL;
    for (MdSource *source = sim->sources; source; source = source->next)
        if (source->kind == 'f' && md_fix_style(source)->relaxes_box) {
            if (*relax)
                return md_fail("minimize: there can be only one fix box/relax");
            *relax = (MdBoxRelax *)source;
        }
    return MD_OK;
}

// ---- The command

static MdStatus take_keyword(const MdSim *sim, MdBoxRelax *relax, MdArgs *args) {
    static const char *const scales[] = {"scalexy", "scalexz", "scaleyz"};
    int choice = 0;
    for (int d = 0; d < 3; d++)
        if (md_args_take(args, scales[d]))
            return md_args_bool(args, scales[d], &relax->tilt_scales[d]);
    if (md_args_take(args, "vmax"))
        return md_args_positive(args, "vmax", &relax->vmax);
    if (md_args_take(args, "nreset"))
        return md_args_int(args, "nreset", 0, INT32_MAX, &relax->nreset);
    if (md_args_take(args, "dilate")) {
        MD_TRY(md_args_choice(args, "dilate", "all partial", &choice));
        relax->dilate = choice ? relax->coupling.fix.source.group : MD_GROUP_ALL;
    } else if (md_args_take(args, "fixedpoint")) {
        for (int d = 0; d < 3; d++)
            MD_TRY(md_args_real(args, "fixedpoint", &relax->fixed_point[d]));
    } else {
        return md_pressure_control_arg(sim, args, &relax->control);
    }
    return MD_OK;
}

static void split_target(MdBoxRelax *relax) {
    const double *target = relax->control.start;
    int lengths = __builtin_popcount(relax->control.parts & ~MD_BOX_TILTS);
    relax->hydrostatic = lengths ? (target[0] + target[1] + target[2]) / lengths : 0;
    for (int k = 0; k < MD_BOX_PARTS; k++)
        relax->deviatoric |= fabs(excess_target(relax, k)) > 1e-6;
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    MdBoxRelax *relax = (MdBoxRelax *)fix;
    const MdBox *box = &sim->box;
    const char *id = fix->source.id;
    relax->control.steady = true;
    relax->vmax = 1e-4;
    relax->dilate = MD_GROUP_ALL;
    for (int d = 0; d < 3; d++) {
        relax->fixed_point[d] = 0.5 * (box->lo[d] + box->hi[d]);
        relax->tilt_scales[d] = box->periodic[md_part_edge(3 + d)] && box->tilt[d] != 0;
    }
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, relax, args));
    if (!relax->control.parts)
        return md_fail("fix box/relax: no target pressure is given");
    MD_TRY(md_pressure_control_check(sim, &relax->control, args->command));
    relax->isotropic = md_pressure_control_isotropic(sim, &relax->control);
    split_target(relax);
    MD_TRY(init(sim, fix));

    fix->source.update = update;
    fix->source.scalar_extensive = true;
    MD_TRY(md_coupling_create(sim, &relax->coupling, "temp", MD_GROUP_ALL, false));
    MdWatched *pressure = &relax->coupling.pressure;
    MD_TRY(md_text_set(&pressure->id, "%s_press", id));
    MD_TRY(md_compute_define(sim, "%s all pressure %s_temp virial", pressure->id, id));
    pressure->owned = true;
    return md_source_values(sim, &fix->source, 1, &fix->source.scalar);
}

MD_FIX_STYLE(box_relax) = {"box/relax",        sizeof(MdBoxRelax), create,
                           {[MD_INIT] = init}, MD_COUPLING,        .relaxes_box = true};
