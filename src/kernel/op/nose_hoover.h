// Nose-Hoover chains (Martyna, Klein and Tuckerman, J. Chem. Phys. 97, 2635): one on the atoms, one on the box.
#ifndef MD_KERNEL_OP_NOSE_HOOVER_H
#define MD_KERNEL_OP_NOSE_HOOVER_H

#include "kernel/op/barostat.h"

// The usual length has code of its own, in which the chain stays in registers.
enum { MD_MAX_LINKS = 20, MD_USUAL_LINKS = 3 };

typedef struct {
    double position, velocity, acceleration;
} MdChainLink;

typedef struct {
    double first_mass, mass; // of the first link, and of each other one
    double kT, target;       // the target is for twice the kinetic energy of what the chain acts on
    MdChainLink link[MD_MAX_LINKS];
} MdChain;

typedef struct {
    int links, loops;
    double dt; // divided by the loops
    double drag, period;
} MdChainRule;

// The explicit fma gives the same bits wherever this is inlined, which restarts rely on.
MD_INLINE double md_link_acceleration(double driving_mass, double driving_velocity, double kT, double mass) {
    return fma(driving_mass * driving_velocity, driving_velocity, -kT) * md_reciprocal_d(mass);
}

// Half a step, given twice the kinetic energy of what the chain acts on. Returns the factor for its velocities.
MD_INLINE double md_chain_advance(MdChain *chain, const MdChainRule *rule, int links, double kinetic) {
    MdChainLink link[MD_MAX_LINKS];
    double damping[MD_MAX_LINKS], total = 1;
    double first_mass = chain->first_mass, mass = chain->mass, kT = chain->kT, target = chain->target;
    double response = first_mass > 0 ? md_reciprocal_d(first_mass) : 0;
    int last = links - 1;
    for (int j = 0; j <= last; j++)
        link[j] = chain->link[j];
    link[0].acceleration = (kinetic - target) * response;
    for (int loop = 0; loop < rule->loops; loop++) {
        for (int j = last; j >= 0; j--) {
            double e = damping[j] = j == last ? 1 : md_exp_near_zero(-0.125 * rule->dt * link[j + 1].velocity);
            link[j].velocity = (link[j].velocity * e + 0.25 * rule->dt * link[j].acceleration) * rule->drag * e;
            link[j].position += 0.5 * rule->dt * link[j].velocity;
        }
        total *= md_exp_near_zero(-0.5 * rule->dt * link[0].velocity);
        for (int j = 0; j <= last; j++) {
            link[j].acceleration = j ? md_link_acceleration(j == 1 ? first_mass : mass, link[j - 1].velocity, kT, mass)
                                     : (kinetic * total * total - target) * response;
            link[j].velocity = (link[j].velocity * damping[j] + 0.25 * rule->dt * link[j].acceleration) * damping[j];
        }
    }
    for (int j = 0; j <= last; j++)
        chain->link[j] = link[j];
    return total;
}

// All that fix nvt, npt or nph remembers.
typedef struct {
    double started;    // 0 before the first run
    double factor[2];  // for the velocities, from the closing and from the opening half of a step
    MdReading reading; // the last one, rescaled since
    MdChain atoms, box;
    MdPiston piston;
} MdNoseHoover;

typedef struct {
    MdNoseHoover *state;
    MdChainRule atoms, box; // with no links, there is no such chain
    const MdReading *from;
    double boltzmann;
    double kT; // the target; 0 keeps the last
    bool opening;
} MdChains;

MD_INLINE void md_chains_aim(const MdChains *p, double dof) {
    MdChain *chain = &p->state->atoms;
    chain->kT = p->kT;
    chain->mass = p->kT * p->atoms.period * p->atoms.period;
    chain->first_mass = dof * chain->mass;
    if (p->opening)
        chain->target = dof * p->kT;
}

// Half a step for each chain. The box's meets a new target temperature only in the closing half.
MD_INLINE void md_box_chain(const MdChains *p, int links) {
    MdChain *chain = &p->state->box;
    MdPiston *piston = &p->state->piston;
    double rate[MD_BOX_PARTS], kinetic = 0;
    for (int k = 0; k < MD_BOX_PARTS; k++) {
        rate[k] = piston->rate[k];
        kinetic += piston->mass[k] * rate[k] * rate[k];
    }
    if (MD_SELDOM(p->atoms.links && !p->opening && p->kT != chain->kT)) {
        chain->target *= p->kT * md_reciprocal_d(chain->kT);
        chain->kT = p->kT;
    }
    double factor = md_chain_advance(chain, &p->box, links, kinetic);
    for (int k = 0; k < MD_BOX_PARTS; k++)
        piston->rate[k] = factor * rate[k];
}

MD_INLINE void md_atom_chain(const MdChains *p, int links) {
    MdNoseHoover *state = p->state;
    MdReading reading = *p->from;
    state->reading = reading;
    if (!links)
        return;
    md_chains_aim(p, reading.dof);
    double factor = md_chain_advance(&state->atoms, &p->atoms, links, reading.dof * p->boltzmann * reading.temperature);
    state->factor[p->opening] = factor;
    state->reading.temperature *= factor * factor;
    for (int k = 0; k < 6; k++)
        reading.tensor[k] = state->reading.tensor[k] * (factor * factor);
    for (int k = 0; k < 6; k++)
        state->reading.tensor[k] = reading.tensor[k];
}

MD_OUTLINE void md_unusual_chain(const MdChains *p, bool of_box) {
    if (of_box)
        md_box_chain(p, p->box.links);
    else
        md_atom_chain(p, p->atoms.links);
}

MD_SCALAR_OP(box_chain, MdChains, MD_WRITES_PART(p->state->box), MD_WRITES_PART(p->state->piston.rate),
             MD_READS_PART(p->state->piston.mass)) {
    if (p->box.links == MD_USUAL_LINKS)
        md_box_chain(p, MD_USUAL_LINKS);
    else
        md_unusual_chain(p, true);
}

MD_SCALAR_OP(atom_chain, MdChains, MD_READS(p->from), MD_WRITES_PART(p->state->atoms),
             MD_WRITES_PART(p->state->reading), MD_WRITES_PART(p->state->factor[p->opening])) {
    if (p->atoms.links == MD_USUAL_LINKS)
        md_atom_chain(p, MD_USUAL_LINKS);
    else
        md_unusual_chain(p, false);
}

// ---- Before a run

typedef struct {
    MdChains chains;
    MdBarostat barostat;
    double period[MD_BOX_PARTS], fixed_point[3];
    const char *too_cold; // a fault message
} MdNoseHooverStart;

MD_INLINE void md_chain_start(MdChain *chain, int links) {
    for (int j = 1; j < links; j++)
        chain->link[j].acceleration = md_link_acceleration(j == 1 ? chain->first_mass : chain->mass,
                                                           chain->link[j - 1].velocity, chain->kT, chain->mass);
}

// Whether a value found anew is the remembered one but for rounding. That one then stays, so that a run which starts
// from a restart file goes on as the run that wrote it did.
MD_INLINE bool md_same_but_for_rounding(double found, double remembered, double scale) {
    return fabs(found - remembered) <= 1e-11 * scale;
}

MD_INLINE void md_nose_hoover_take_reading(MdNoseHoover *state, const MdReading *found) {
    double scale = found->tensor[0] + found->tensor[1] + found->tensor[2];
    bool same = found->dof == state->reading.dof;
    for (int k = 0; k < 6; k++)
        same &= md_same_but_for_rounding(found->tensor[k], state->reading.tensor[k], scale);
    if (!same)
        state->reading = *found;
}

MD_INLINE void md_piston_start(const MdNoseHooverStart *p, const MdBox *box, double kT) {
    const MdBarostat *barostat = &p->barostat;
    MdNoseHoover *state = p->chains.state;
    MdPiston *piston = &state->piston;
    for (int d = 0; d < 3; d++)
        if (!md_same_but_for_rounding(p->fixed_point[d], piston->fixed_point[d], 100 * md_box_length(box, d)))
            piston->fixed_point[d] = p->fixed_point[d];
    if (!state->started)
        md_piston_take_reference(piston, box);
    md_piston_aim(barostat, box);
    for (int k = 0; k < MD_BOX_PARTS; k++)
        piston->mass[k] = barostat->goal.parts >> k & 1 ? (barostat->atoms + 1) * kT * p->period[k] * p->period[k] : 0;
    state->box.kT = kT;
    state->box.target = barostat->goal.isotropic ? kT : md_count_parts(barostat->goal.parts) * kT;
    state->box.first_mass = state->box.mass = kT * p->chains.box.period * p->chains.box.period;
    md_chain_start(&state->box, p->chains.box.links);
}

MD_SCALAR_OP(nose_hoover_start, MdNoseHooverStart, MD_WRITES(p->chains.state), MD_READS(p->chains.from), MD_READS_BOX) {
    const MdChains *chains = &p->chains;
    MdNoseHoover *state = chains->state;
    double kT = chains->kT;
    md_nose_hoover_take_reading(state, chains->from);
    if (chains->atoms.links) {
        md_chains_aim(chains, state->reading.dof);
        md_chain_start(&state->atoms, chains->atoms.links);
    } else if (state->started) {
        kT = state->box.kT;
    } else if (kT == 0) {
        kT = chains->boltzmann * state->reading.temperature;
        if (state->reading.temperature < 1e-6)
            md_fault(s, p->too_cold, 0);
    }
    if (p->barostat.goal.parts)
        md_piston_start(p, s->box, kT);
    state->started = 1;
}

// ---- Output

typedef struct {
    const MdNoseHoover *state;
    double *energy, *vector;
    int atom_links, box_links;
    unsigned parts;
    int listed_parts; // 0, 1, 3 or 6
    double nktv2p;
} MdNoseHooverReport;

// Lists the links' positions and velocities, and `apart` further on their energies. Returns the sum of those.
MD_INLINE double md_chain_report(const MdChain *chain, int links, double first_weight, double *list, int apart) {
    double energy = 0;
    for (int j = 0; j < links; j++) {
        double position = list[j] = chain->link[j].position, velocity = list[links + j] = chain->link[j].velocity;
        energy += list[apart + j] = (j ? chain->kT : first_weight) * position;
        energy += list[apart + links + j] = 0.5 * (j ? chain->mass : chain->first_mass) * velocity * velocity;
    }
    return energy;
}

// Likewise. The list has the tilts in the order yz, xz, xy, and one entry for all axes of an isotropic box.
MD_INLINE double md_piston_report(const MdNoseHooverReport *p, const MdBox *box, double *list, int apart) {
    const MdPiston *piston = &p->state->piston;
    int listed = p->listed_parts, axes = md_count_parts(p->parts & MD_BOX_LENGTHS), weight = listed == 1 ? axes : 1;
    double work = piston->hydrostatic * (md_box_volume(box) - piston->volume0) / p->nktv2p, energy = 0;
    for (int j = 0; j < listed; j++) {
        int k = j < 3 ? j : 8 - j;
        list[j] = piston->strain[k];
        list[listed + j] = piston->rate[k];
        energy += list[apart + j] = k < 3 && p->parts >> k & 1 ? weight * work / axes : 0;
        list[apart + listed + j] = 0.5 * weight * piston->mass[k] * piston->rate[k] * piston->rate[k];
    }
    for (int k = 0; k < MD_BOX_PARTS; k++) // after a restart, the axes of an isotropic box may have different rates
        energy += 0.5 * piston->mass[k] * piston->rate[k] * piston->rate[k];
    return energy;
}

// trace(h^T sigma h) / 2
MD_INLINE double md_strain_energy(const MdPiston *piston, const MdBox *box) {
    double h[3][3], energy = 0;
    md_box_matrix(box, h);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            energy += 0.5 * piston->sigma[row][column] * md_dot(h[row], h[column]);
    return energy;
}

MD_SCALAR_OP(nose_hoover_report, MdNoseHooverReport, MD_READS(p->state), MD_READS_BOX, MD_WRITES(p->energy),
             MD_WRITES_MANY(p->vector, 4 * (p->atom_links + p->listed_parts + p->box_links) + 1)) {
    const MdNoseHoover *state = p->state;
    int apart = 2 * (p->atom_links + p->listed_parts + p->box_links);
    double *piston_list = p->vector + 2 * p->atom_links, *box_list = piston_list + 2 * p->listed_parts;
    double energy = md_chain_report(&state->atoms, p->atom_links, state->atoms.target, p->vector, apart);
    energy += md_piston_report(p, s->box, piston_list, apart);
    energy += md_chain_report(&state->box, p->box_links, state->box.kT, box_list, apart);
    // LAMMPS weights the first link of the box's chain by the number of parts in the scalar, but not in the vector.
    if (p->box_links)
        energy += (md_count_parts(p->parts) - 1) * box_list[apart];
    energy += p->vector[2 * apart] = md_strain_energy(&state->piston, s->box) / p->nktv2p;
    *p->energy = energy;
}

// ---- SLLOD (Evans and Morriss, Phys. Rev. A 30, 1528): thermal velocities also feel the gradient of the flow.

// The change in the flow along each axis.
typedef struct {
    double along[3][3];
} MdFlowGradient;

typedef struct {
    MdFlowGradient *gradient;
    const double *rate; // the MD_BOX_RATES
} MdFindGradient;

MD_SCALAR_OP(find_flow_gradient, MdFindGradient, MD_WRITES(p->gradient), MD_READS_MANY(p->rate, MD_BOX_RATES),
             MD_READS_BOX) {
    MdFlowGradient gradient;
    for (int d = 0; d < 3; d++) {
        double unit[3] = {(double)(d == 0), (double)(d == 1), (double)(d == 2)};
        md_box_stream(s->box, p->rate, unit, gradient.along[d]);
    }
    *p->gradient = gradient;
}

typedef struct {
    const double *factor;
    const MdFlowGradient *gradient;
    double half_dt;
    int bias;
    bool whole_velocity; // p-SLLOD
} MdSllod;

MD_ATOM_OP(sllod, MdSllod, MD_WRITE_V, MD_READS(p->factor), MD_READS(p->gradient)) {
    double flow[3], thermal[3], change[3] = {0, 0, 0};
    md_split_velocity(s, p->bias, a, flow, thermal);
    for (int axis = 0; axis < 3; axis++)
        for (int d = 0; d <= axis; d++)
            change[d] += p->gradient->along[axis][d] * (p->whole_velocity ? a->v[axis] : thermal[axis]);
    for (int d = 0; d < 3; d++)
        a->v[d] = flow[d] + (*p->factor * thermal[d] - p->half_dt * change[d]);
}

#endif
