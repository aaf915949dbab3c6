// Forces from outside the system. Where an operation has an energy, that is its first sum.
#ifndef MD_KERNEL_OP_EXTERNAL_H
#define MD_KERNEL_OP_EXTERNAL_H

#include "kernel/op/motion.h"
#include "kernel/operand.h"

// ---- setforce, addforce, aveforce and efield

typedef struct {
    MdOperand force[3], energy;
    MdOperand inside; // 0 for atoms outside the region
    int axes;         // bit d: the component is not NULL
    bool has_energy;
    int atom_virial;      // a field, or 0
    const double *totals; // of `total_force`
    // Of an electric field, whose components stand in `force`
    int charge; // field
    double qe2f;
    bool varies, is_potential; // the second: `energy` is in units of field times distance
} MdGivenForce;

#define MD_READS_GIVEN_FORCE MD_READS_OPERANDS(p->force, 3), MD_READS_OPERAND(p->energy)

// The sums are the force as it was.
MD_ATOM_OP(set_force, MdGivenForce, MD_WRITE_F | MD_SUMS, MD_READS_GIVEN_FORCE) {
    if (md_operand(&p->inside, s, a->i) == 0)
        return;
    for (int d = 0; d < 3; d++) {
        sum[d] += a->f[d];
        if (p->axes >> d & 1)
            a->f[d] = md_operand(&p->force[d], s, a->i);
    }
}

// After the energy come the force as it was and the virial.
enum { MD_ADD_FORCE_VIRIAL = 4, MD_ADD_FORCE_SUMS = 10 };

MD_INLINE void md_add_virial(const MdGivenForce *p, const MdView *s, int i, const double f[3], const double x[3],
                             double *sum) {
    double virial[6] = {f[0] * x[0], f[1] * x[1], f[2] * x[2], f[0] * x[1], f[0] * x[2], f[1] * x[2]};
    for (int k = 0; k < 6; k++) {
        sum[MD_ADD_FORCE_VIRIAL + k] += virial[k];
        if (p->atom_virial)
            md_reals(s, p->atom_virial, k)[i] = virial[k];
    }
}

MD_ATOM_OP(add_force, MdGivenForce, MD_READ_X | MD_WRITE_F | MD_SUMS, MD_READS_GIVEN_FORCE, MD_READS_BOX) {
    double x[3], f[3];
    if (md_operand(&p->inside, s, a->i) == 0)
        return;
    md_unwrap(s, a->i, a->x, x);
    for (int d = 0; d < 3; d++) {
        f[d] = md_operand(&p->force[d], s, a->i);
        sum[1 + d] += a->f[d];
        a->f[d] += f[d];
    }
    sum[0] += p->has_energy ? md_operand(&p->energy, s, a->i) : -md_dot(f, x);
    md_add_virial(p, s, a->i, f, x, sum);
}

// The sums are those of add_force, but with the force that it adds. As in LAMMPS, a field that varies has no virial,
// and only the energy that the script gives.
MD_ATOM_OP(electric_field, MdGivenForce, MD_READ_X | MD_WRITE_F | MD_SUMS, MD_READS_GIVEN_FORCE, MD_READS_BOX) {
    double x[3], f[3], charge = p->qe2f * md_reals(s, p->charge, 0)[a->i];
    if (md_operand(&p->inside, s, a->i) == 0)
        return;
    for (int d = 0; d < 3; d++) {
        f[d] = charge * md_operand(&p->force[d], s, a->i);
        sum[1 + d] += f[d];
        a->f[d] += f[d];
    }
    if (p->varies) {
        sum[0] += (p->is_potential ? charge : 1) * md_operand(&p->energy, s, a->i);
        return;
    }
    md_unwrap(s, a->i, a->x, x);
    sum[0] -= md_dot(f, x);
    md_add_virial(p, s, a->i, f, x, sum);
}

// The force, then the number of atoms.
MD_ATOM_OP(total_force, MdGivenForce, MD_READ_F | MD_SUMS) {
    if (md_operand(&p->inside, s, a->i) == 0)
        return;
    for (int d = 0; d < 3; d++)
        sum[d] += a->f[d];
    sum[3] += 1;
}

MD_ATOM_OP(average_force, MdGivenForce, MD_WRITE_F, MD_READS_GIVEN_FORCE, MD_READS_MANY(p->totals, 4)) {
    for (int d = 0; d < 3; d++)
        if (p->axes >> d & 1 && md_operand(&p->inside, s, a->i) != 0)
            a->f[d] = p->totals[d] / p->totals[3] + md_operand(&p->force[d], s, a->i);
}

// ---- spring

typedef struct {
    const MdMotion *own, *other; // `other` is NULL for a tether
    double stiffness, rest, point[3];
    int axes;
    double *outputs; // the energy, the force on the fix's group, and its size, which is negative under compression
} MdSpring;

MD_SCALAR_OP(stretch_spring, MdSpring, MD_READS(p->own), MD_READS(p->other), MD_WRITES_MANY(p->outputs, 5)) {
    double pull[3];
    for (int d = 0; d < 3; d++) {
        double own = md_motion_centre(p->own, d);
        pull[d] = !(p->axes >> d & 1) ? 0
                  : p->other          ? md_motion_centre(p->other, d) - own - p->point[d]
                                      : p->point[d] - own;
    }
    double length = fmax(sqrt(md_dot(pull, pull)), 1e-10), stretch = length - p->rest, *force = p->outputs + 1;
    for (int d = 0; d < 3; d++)
        force[d] = p->stiffness * pull[d] * stretch / length;
    p->outputs[0] = 0.5 * p->stiffness * stretch * stretch;
    p->outputs[4] = copysign(sqrt(md_dot(force, force)), stretch);
}

typedef struct {
    const MdMotion *group;
    const double *force;
    double sign;
} MdShareForce;

MD_ATOM_OP(share_force_by_mass, MdShareForce, MD_WRITE_F, MD_READS(p->group), MD_READS_MANY(p->force, 3)) {
    for (int d = 0; d < 3; d++)
        a->f[d] += p->sign * p->force[d] / p->group->mass * md_mass(s, a->i, a->type);
}

// ---- spring/self

typedef struct {
    int anchor; // field: the unwrapped position at the start
    int axes;
    MdOperand stiffness;
    double own_weight, weight; // of the force so far, and of the spring's. The energy has none
} MdSelfSpring;

MD_MAP_OP(anchor_atoms, MdSelfSpring) {
    double x[3];
    md_get3(s, MD_X, i, x);
    md_unwrap(s, i, x, x);
    md_set3(s, p->anchor, i, x);
}

MD_ATOM_OP(self_spring, MdSelfSpring, MD_READ_X | MD_WRITE_F | MD_SUMS, MD_READS_OPERAND(p->stiffness), MD_READS_BOX) {
    double x[3], stiffness = md_operand(&p->stiffness, s, a->i);
    md_unwrap(s, a->i, a->x, x);
    for (int d = 0; d < 3; d++) {
        double stretch = p->axes >> d & 1 ? x[d] - md_reals(s, p->anchor, d)[a->i] : 0;
        a->f[d] = p->own_weight * a->f[d] - p->weight * stiffness * stretch;
        sum[0] += 0.5 * stiffness * stretch * stretch;
    }
}

// ---- viscous

typedef struct {
    const double *gamma; // by type
} MdViscous;

MD_ATOM_OP(viscous_drag, MdViscous, MD_READ_V | MD_WRITE_F, MD_READS_MANY(p->gamma, s->types + 1)) {
    for (int d = 0; d < 3; d++)
        a->f[d] -= p->gamma[a->type] * a->v[d];
}

// ---- gravity

typedef enum { MD_GRAVITY_CHUTE, MD_GRAVITY_SPHERICAL, MD_GRAVITY_VECTOR } MdGravityStyle;

// `given` is the magnitude, then the angle of the chute, phi and theta, or the vector. Angles are in degrees.
MD_INLINE void md_gravity_vector(int style, int dimension, const double given[4], double g[3]) {
    double phi = style == MD_GRAVITY_CHUTE ? 0 : given[1] * (M_PI / 180);
    double theta = (style == MD_GRAVITY_CHUTE ? 180 - given[1] : given[2]) * (M_PI / 180);
    if (style == MD_GRAVITY_VECTOR) {
        g[0] = given[1], g[1] = given[2], g[2] = dimension == 3 ? given[3] : 0;
    } else if (dimension == 3) {
        g[0] = sin(theta) * cos(phi), g[1] = sin(theta) * sin(phi), g[2] = cos(theta);
    } else {
        g[0] = sin(theta), g[1] = cos(theta), g[2] = 0;
    }
    double length = sqrt(md_dot(g, g));
    for (int d = 0; d < 3; d++)
        g[d] = length > 0 ? given[0] * (g[d] / length) : 0;
}

typedef struct {
    int style;
    MdOperand given[4];
    double *g;
} MdAimGravity;

MD_SCALAR_OP(aim_gravity, MdAimGravity, MD_READS_OPERANDS(p->given, 4), MD_READS_BOX, MD_WRITES_MANY(p->g, 3)) {
    double given[4];
    for (int k = 0; k < 4; k++)
        given[k] = md_operand(&p->given[k], s, 0);
    md_gravity_vector(p->style, s->box->dimension, given, p->g);
}

typedef struct {
    MdOperand g[3]; // force for each unit of mass
} MdGravity;

MD_ATOM_OP(gravity, MdGravity, MD_READ_X | MD_WRITE_F | MD_SUMS, MD_READS_OPERANDS(p->g, 3)) {
    for (int d = 0; d < 3; d++) {
        double weight = md_mass(s, a->i, a->type) * md_operand(&p->g[d], s, 0);
        a->f[d] += weight;
        sum[0] -= weight * a->x[d];
    }
}

// ---- indent

// A sphere is measured along three axes, a cylinder or cone along two, and a plane along one.
typedef struct {
    MdOperand given[7]; // the centre, then the radius; for a cone, its radii at lo and hi, then lo and hi
    int axes;
    bool is_plane;
    double side; // 1 if atoms are kept outside, or above a plane; else -1
    double stiffness;
} MdIndenter;

// After the energy, the sums are the force on the indenter.
MD_INLINE void md_indenter_push(double size, const double arm[3], double length, MdAtom *a, double *sum) {
    double per_length = length != 0 ? size / length : 0;
    for (int d = 0; d < 3; d++) {
        double force = per_length * arm[d];
        a->f[d] += force;
        sum[1 + d] -= force;
    }
}

// E = K/3 depth^3.
MD_ATOM_OP(indent, MdIndenter, MD_READ_X | MD_WRITE_F | MD_SUMS, MD_READS_OPERANDS(p->given, 7), MD_READS_BOX) {
    double arm[3];
    for (int d = 0; d < 3; d++)
        arm[d] = p->axes >> d & 1 ? a->x[d] - md_operand(&p->given[d], s, 0) : 0;
    if (!p->is_plane)
        md_box_nearest_image(s->box, arm);
    double r = p->is_plane ? arm[0] + arm[1] + arm[2] : sqrt(md_dot(arm, arm));
    double depth = p->side * (md_operand(&p->given[3], s, 0) - r);
    if (!(depth > 0))
        return;
    sum[0] += p->stiffness * (1.0 / 3) * depth * depth * depth;
    md_indenter_push(p->side * p->stiffness * depth * depth, arm, r, a, sum);
}

// The square of the distance from the point (r, h) to the line from (r0, h0) to (r1, h1).
MD_INLINE double md_distance2_to_edge(double r, double h, double r0, double h0, double r1, double h1) {
    double dr = r1 - r0, dh = h1 - h0, length2 = dr * dr + dh * dh;
    double along = length2 > 0 ? fmin(fmax(((r - r0) * dr + (h - h0) * dh) / length2, 0.0), 1.0) : 0;
    return (r - r0 - along * dr) * (r - r0 - along * dr) + (h - h0 - along * dh) * (h - h0 - along * dh);
}

// As in LAMMPS, the force points along the line from the cone's middle, not along the normal, and E = -K/3 depth^3.
MD_ATOM_OP(indent_cone, MdIndenter, MD_READ_X | MD_WRITE_F | MD_SUMS, MD_READS_OPERANDS(p->given, 7), MD_READS_BOX) {
    double r_lo = md_operand(&p->given[3], s, 0), r_hi = md_operand(&p->given[4], s, 0);
    double lo = md_operand(&p->given[5], s, 0), hi = md_operand(&p->given[6], s, 0), half = 0.5 * (hi - lo);
    double arm[3], r2 = 0, h = 0;
    for (int d = 0; d < 3; d++)
        arm[d] = a->x[d] - (p->axes >> d & 1 ? md_operand(&p->given[d], s, 0) : lo + half);
    md_box_nearest_image(s->box, arm);
    for (int d = 0; d < 3; d++) {
        r2 += p->axes >> d & 1 ? arm[d] * arm[d] : 0;
        h += p->axes >> d & 1 ? 0 : arm[d];
    }
    double r = sqrt(r2), distance = sqrt(md_dot(arm, arm));
    bool inside = fabs(h) < half && r < r_lo + (h + half) * (r_hi - r_lo) / (hi - lo);
    if (inside != (p->side > 0))
        return;
    double depth2 =
        fmin(md_distance2_to_edge(r, h, r_lo, -half, r_hi, half),
             fmin(md_distance2_to_edge(r, h, 0, -half, r_lo, -half), md_distance2_to_edge(r, h, 0, half, r_hi, half)));
    sum[0] -= p->stiffness * (1.0 / 3) * depth2 * sqrt(depth2);
    md_indenter_push(p->side * p->stiffness * depth2, arm, distance, a, sum);
}

#endif
