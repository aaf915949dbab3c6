// Barostats: Berendsen's, and the box of Martyna, Tobias and Klein (J. Chem. Phys. 101, 4177) with the strain energy of
// Parrinello and Rahman, in the form of Shinoda, Shiga and Mikami (Phys. Rev. B 69, 134103).
#ifndef MD_KERNEL_OP_BAROSTAT_H
#define MD_KERNEL_OP_BAROSTAT_H

#include "kernel/op/reshape.h"
#include "kernel/op/temperature.h"

// What a barostat holds to which pressure. The masks have a bit for each part of the box.
typedef struct {
    unsigned parts, coupled;
    bool isotropic;
    const double *scalar, *tensor; // of the pressure compute
    double target[MD_BOX_PARTS];
} MdPressureGoal;

#define MD_READS_GOAL(goal) MD_READS((goal).scalar), MD_READS_MANY((goal).tensor, MD_BOX_PARTS)

MD_INLINE int md_count_parts(unsigned parts) {
    int count = 0;
    for (int k = 0; k < MD_BOX_PARTS; k++)
        count += parts >> k & 1;
    return count;
}

MD_INLINE double md_mean_of_axes(const double *values, unsigned axes) {
    double sum = 0;
    for (int d = 0; d < 3; d++)
        sum += axes >> d & 1 ? values[d] : 0;
    int count = md_count_parts(axes & MD_BOX_LENGTHS);
    return sum * (count == 3 ? 1.0 / 3 : count == 2 ? 0.5 : 1);
}

MD_INLINE void md_felt_pressure(const MdPressureGoal *goal, double felt[MD_BOX_PARTS]) {
    double shared = goal->isotropic ? *goal->scalar : md_mean_of_axes(goal->tensor, goal->coupled);
    for (int k = 0; k < MD_BOX_PARTS; k++)
        felt[k] = goal->coupled >> k & 1 ? shared : goal->tensor[k];
}

typedef struct {
    MdPressureGoal goal;
    double compliance[3]; // dt / (Pdamp * modulus)
    MdAffine *map;
    const char *collapse; // a fault message
} MdBerendsenBox;

MD_SCALAR_OP(berendsen_box, MdBerendsenBox, MD_READS_GOAL(p->goal), MD_WRITES(p->map), MD_WRITES_BOX) {
    MdBox old = s->box[0], now = old;
    double felt[MD_BOX_PARTS];
    md_felt_pressure(&p->goal, felt);
    for (int d = 0; d < 3; d++) {
        if (!(p->goal.parts >> d & 1))
            continue;
        double cube = 1 - p->compliance[d] * (p->goal.target[d] - felt[d]);
        if (cube > 0)
            md_box_dilate(&now, d, 0.5 * (old.lo[d] + old.hi[d]), cbrt(cube));
        else
            md_fault(s, p->collapse, 0);
    }
    *p->map = md_affine_between(&old, &now);
    s->box[0] = now;
}

// ---- The box as a dynamical variable

// Half a step's effect of the strain rate on a thermal velocity: scale, shear, and scale again.
typedef struct {
    double factor[3], shear[3];
} MdVelocityStrain;

typedef struct {
    double strain[MD_BOX_PARTS], rate[MD_BOX_PARTS], mass[MD_BOX_PARTS];
    double fixed_point[3];
    double volume0, inverse0[3][3]; // of the reference box
    double hydrostatic;             // the mean target pressure
    double sigma[3][3];             // the rest of the target, V0 inverse0 (P - hydrostatic) inverse0^T
    MdVelocityStrain on_velocity;
    MdAffine half_step[2];
} MdPiston;

typedef struct {
    MdPiston *piston;
    MdPressureGoal goal;
    unsigned scaled_tilts; // parts that stretch with their edge
    bool mtk, deviatoric;
    bool resets;  // the present box becomes the reference
    bool opening; // the first half of a step
    double half_dt, drag, atoms, boltzmann, nktv2p;
    const MdReading *tracked, *measured; // the isotropic MTK term uses the first, the others the second
    const char *too_tilted;              // a fault message
} MdBarostat;

// The edges as columns.
MD_INLINE void md_box_matrix(const MdBox *box, double h[3][3]) {
    for (int d = 0; d < 3; d++) {
        h[d][d] = md_box_length(box, d);
        h[md_part_axis(3 + d)][md_part_edge(3 + d)] = box->tilt[d];
        h[md_part_edge(3 + d)][md_part_axis(3 + d)] = 0;
    }
}

// a b a^T
MD_INLINE void md_congruent(double a[3][3], double b[3][3], double result[3][3]) {
    for (int row = 0; row < 3; row++) {
        double ab[3];
        for (int k = 0; k < 3; k++)
            ab[k] = a[row][0] * b[0][k] + a[row][1] * b[1][k] + a[row][2] * b[2][k];
        for (int column = 0; column < 3; column++)
            result[row][column] = md_dot(ab, a[column]);
    }
}

MD_INLINE void md_piston_take_reference(MdPiston *piston, const MdBox *box) {
    MdBox unit = *box;
    for (int d = 0; d < 3; d++) {
        unit.lo[d] = unit.tilt[d] = 0;
        unit.hi[d] = 1;
    }
    MdAffine inverse = md_affine_between(box, &unit);
    for (int d = 0; d < 3; d++) {
        piston->inverse0[d][d] = inverse.stretch[d];
        piston->inverse0[md_part_axis(3 + d)][md_part_edge(3 + d)] = inverse.shear[d];
    }
    piston->volume0 = md_box_volume(box);
}

MD_INLINE void md_piston_aim(const MdBarostat *p, const MdBox *box) {
    MdPiston *piston = p->piston;
    double hydrostatic = piston->hydrostatic = md_mean_of_axes(p->goal.target, p->goal.parts), excess[3][3];
    if (!MD_SELDOM(p->deviatoric))
        return;
    if (p->resets)
        md_piston_take_reference(piston, box);
    for (int k = 0; k < MD_BOX_PARTS; k++)
        excess[md_part_axis(k)][md_part_edge(k)] = excess[md_part_edge(k)][md_part_axis(k)] =
            piston->volume0 * (p->goal.target[k] - (k < 3 ? hydrostatic : 0));
    md_congruent(piston->inverse0, excess, piston->sigma);
}

// Half a step for the strain rates, which it also leaves in `rate`.
MD_INLINE void md_piston_push(const MdBarostat *p, const MdBox *box, double rate[MD_BOX_PARTS]) {
    MdPiston *piston = p->piston;
    double felt[MD_BOX_PARTS], h[3][3], deviation[3][3] = {{0}}, mtk = 0;
    double volume = md_box_volume(box), hydrostatic = piston->hydrostatic;
    md_felt_pressure(&p->goal, felt);
    if (MD_SELDOM(p->deviatoric)) {
        md_box_matrix(box, h);
        md_congruent(h, piston->sigma, deviation);
    }
    if (p->mtk && p->goal.isotropic)
        mtk = p->tracked->dof * p->boltzmann * p->tracked->temperature * md_reciprocal_d(box->dimension * p->atoms);
    else if (p->mtk)
        mtk = md_mean_of_axes(p->measured->tensor, p->goal.parts) * md_reciprocal_d(p->atoms);
    for (int k = 0; k < MD_BOX_PARTS; k++) {
        double work = (felt[k] - (k < 3 ? hydrostatic : 0)) * volume - deviation[md_part_axis(k)][md_part_edge(k)];
        double force = work * md_reciprocal_d(p->nktv2p) + (k < 3 ? mtk : 0);
        double pushed = (piston->rate[k] + p->half_dt * force * md_reciprocal_d(piston->mass[k])) * p->drag;
        rate[k] = p->goal.parts >> k & 1 ? pushed : 0;
    }
    for (int k = 0; k < MD_BOX_PARTS; k++)
        piston->rate[k] = rate[k];
}

// exp(factor * (rate + offset)) for each axis. Equal rates, as in an isotropic box, share one call.
MD_INLINE void md_axis_exponentials(const double *rate, double offset, double factor, double result[3]) {
    result[0] = md_exp_near_zero(factor * (rate[0] + offset));
    for (int d = 1; d < 3; d++)
        result[d] = rate[d] == rate[d - 1] ? result[d - 1] : md_exp_near_zero(factor * (rate[d] + offset));
}

// Advances the tilts for a quarter of a step, in a symmetric order. `growth` is that of the lengths in half a step.
MD_INLINE void md_piston_shear(const MdBarostat *p, const double *rate, const double growth[3], double ly, double lz,
                               double tilt[3]) {
    const double *shear = rate + 3;
    unsigned tilts = p->goal.parts >> 3;
    if (!MD_SELDOM(tilts != 0))
        return;
    double x4 = sqrt(sqrt(growth[0])), x8 = sqrt(x4), y4 = sqrt(sqrt(growth[1])), time = 0.5 * p->half_dt;
    for (int turn = 0; turn < 2; turn++) {
        if (tilts >> MD_XZ & 1)
            tilt[MD_XZ] = (tilt[MD_XZ] * x8 + 0.5 * time * (shear[MD_XY] * tilt[MD_YZ] + shear[MD_XZ] * lz)) * x8;
        if (!turn && tilts >> MD_YZ & 1)
            tilt[MD_YZ] = (tilt[MD_YZ] * y4 + time * shear[MD_YZ] * lz) * y4;
        if (!turn && tilts >> MD_XY & 1)
            tilt[MD_XY] = (tilt[MD_XY] * x4 + time * shear[MD_XY] * ly) * x4;
    }
}

// Moves the box through the two halves of a step, between which the atoms drift.
MD_INLINE void md_piston_move(const MdBarostat *p, const MdView *s, const double rate[MD_BOX_PARTS], MdBox *box) {
    MdPiston *piston = p->piston;
    double growth[3], strain[MD_BOX_PARTS], fixed_point[3];
    for (int k = 0; k < MD_BOX_PARTS; k++)
        strain[k] = piston->strain[k] + 2 * p->half_dt * rate[k];
    for (int d = 0; d < 3; d++)
        fixed_point[d] = piston->fixed_point[d];
    md_axis_exponentials(rate, 0, p->half_dt, growth);
    for (int half = 0; half < 2; half++) {
        MdBox old = *box;
        md_piston_shear(p, rate, growth, md_box_length(&old, 1), md_box_length(&old, 2), box->tilt);
        for (int d = 0; d < 3; d++) {
            if (p->goal.parts >> d & 1)
                md_box_dilate(box, d, fixed_point[d], growth[d]);
            if (p->scaled_tilts >> (3 + d) & 1)
                box->tilt[d] *= growth[md_part_edge(3 + d)];
        }
        md_piston_shear(p, rate, growth, md_box_length(&old, 1), md_box_length(&old, 2), box->tilt);
        piston->half_step[half] = md_affine_between(&old, box);
    }
    bool too_tilted = false;
    for (int k = 0; k < MD_BOX_PARTS; k++) {
        piston->strain[k] = strain[k];
        too_tilted |= k >= 3 && fabs(box->tilt[k - 3]) > 1.5 * md_box_length(box, md_part_axis(k));
    }
    if (MD_SELDOM(too_tilted))
        md_fault(s, p->too_tilted, 0);
}

MD_SCALAR_OP(barostat, MdBarostat, MD_WRITES(p->piston), MD_READS_GOAL(p->goal), MD_READS(p->tracked),
             MD_READS(p->measured), p->opening ? MD_WRITES_BOX : MD_READS_BOX) {
    MdBox box = s->box[0];
    double rate[MD_BOX_PARTS];
    if (p->opening)
        md_piston_aim(p, &box);
    md_piston_push(p, &box, rate);
    if (!p->opening)
        return;
    MdVelocityStrain strain;
    double mtk = p->mtk ? md_mean_of_axes(rate, p->goal.parts) * md_reciprocal_d(p->atoms) : 0;
    md_axis_exponentials(rate, mtk, -0.5 * p->half_dt, strain.factor);
    for (int t = 0; t < 3; t++)
        strain.shear[t] = -p->half_dt * rate[3 + t];
    p->piston->on_velocity = strain;
    md_piston_move(p, s, rate, &box);
    s->box[0] = box;
}

typedef struct {
    const MdVelocityStrain *strain;
    int bias;
} MdStrainVelocity;

MD_ATOM_OP(strain_velocity, MdStrainVelocity, MD_WRITE_V, MD_READS(p->strain)) {
    const double *factor = p->strain->factor, *shear = p->strain->shear;
    double flow[3], v[3];
    md_split_velocity(s, p->bias, a, flow, v);
    for (int d = 0; d < 3; d++)
        v[d] *= factor[d];
    v[0] += shear[MD_XY] * v[1] + shear[MD_XZ] * v[2];
    v[1] += shear[MD_YZ] * v[2];
    for (int d = 0; d < 3; d++)
        a->v[d] = flow[d] + factor[d] * v[d];
}

#endif
