// compute temp/chunk. With u an atom's velocity less its bias, a chunk of mass M and momentum P = sum m u has the
// kinetic energy P^2 / 2M in its centre of mass, and the rest of sum m u^2 / 2 is internal.
#ifndef MD_KERNEL_OP_CHUNK_HEAT_H
#define MD_KERNEL_OP_CHUNK_HEAT_H

#include "kernel/op/temperature.h"

// A chunk's sums start with its momentum.
enum { MD_CHUNK_HEAT_MASS = 3, MD_CHUNK_HEAT_ATOMS, MD_CHUNK_HEAT_SQUARES, MD_CHUNK_HEAT_SUMS };
enum { MD_CHUNK_HEAT_TEMPERATURE, MD_CHUNK_HEAT_OF_CENTRE, MD_CHUNK_HEAT_INTERNAL };
enum { MD_CHUNK_HEAT_COLUMNS = 8 };

typedef struct {
    uint32_t group;
    int field, count; // of the chunks
    int bias;
    bool drifts; // a chunk's temperature is that of its internal energy
    double atom_dof, chunk_dof, mvv2e, boltzmann;
    double *sums, *table;
    int columns, value[MD_CHUNK_HEAT_COLUMNS];
} MdChunkHeat;

// As `kinetic`, for the atoms that are in a chunk.
MD_ATOM_OP(chunk_kinetic, MdChunkHeat, MD_READ_V | MD_SUMS) {
    double flow[3], thermal[3];
    if (md_reals(s, p->field, 0)[a->i] < 1)
        return;
    md_split_velocity(s, p->bias, a, flow, thermal);
    md_add_kinetic(p->mvv2e * md_mass(s, a->i, a->type), thermal, sum);
    sum[6] += 1;
}

MD_MAP_OP(chunk_heat, MdChunkHeat) {
    int64_t row = (int64_t)md_reals(s, p->field, 0)[i] - 1;
    if (!(md_masks(s)[i] & p->group) || row < 0 || row >= p->count)
        return;
    MdAtom a;
    double flow[3], thermal[3], mass = md_mass(s, i, md_types(s)[i]), *sums = p->sums + MD_CHUNK_HEAT_SUMS * row;
    a.i = i;
    md_get3(s, MD_V, i, a.v);
    md_split_velocity(s, p->bias, &a, flow, thermal);
    for (int d = 0; d < 3; d++)
        md_table_add(sums + d, mass * thermal[d]);
    md_table_add(sums + MD_CHUNK_HEAT_MASS, mass);
    md_table_add(sums + MD_CHUNK_HEAT_ATOMS, 1);
    md_table_add(sums + MD_CHUNK_HEAT_SQUARES, mass * md_dot(thermal, thermal));
}

// For each chunk.
MD_MAP_OP(chunk_heat_table, MdChunkHeat) {
    const double *sums = p->sums + MD_CHUNK_HEAT_SUMS * (int64_t)i;
    double whole = 0.5 * p->mvv2e * sums[MD_CHUNK_HEAT_SQUARES],
           dof = p->chunk_dof + p->atom_dof * sums[MD_CHUNK_HEAT_ATOMS];
    double centre = sums[MD_CHUNK_HEAT_MASS] > 0 ? 0.5 * p->mvv2e * md_dot(sums, sums) / sums[MD_CHUNK_HEAT_MASS] : 0;
    double internal = sums[MD_CHUNK_HEAT_ATOMS] > 1 ? fmax(whole - centre, 0.0) : 0;
    double temperature = dof > 0 ? 2 * (p->drifts ? internal : whole) / (dof * p->boltzmann) : 0;
    for (int k = 0; k < p->columns; k++)
        p->table[(int64_t)i * p->columns + k] = p->value[k] == MD_CHUNK_HEAT_TEMPERATURE ? temperature
                                                : p->value[k] == MD_CHUNK_HEAT_OF_CENTRE ? centre
                                                                                         : internal;
}

#endif
