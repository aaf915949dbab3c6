// A face-centred cubic crystal with thermal velocities.
#include "base/memory.h"
#include "base/random.h"
#include "comm/comm.h"
#include "domain/domain.h"
#include "input/command.h"
#include "plan/plan.h"
#include "system/region.h"

#include <string.h>

// Each rank makes one stretch of the sites, in the order of one LAMMPS rank, and sends the atoms to their owners.
MD_COMMAND(create_atoms) {
    const MdLattice *lattice = &sim->lattice;
    int type = 0, style = 0;
    int64_t first[3], cells[3];
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_args_int(args, "the type", 1, sim->types, &type));
    MD_TRY(md_args_choice(args, "style", "box", &style));
    MD_TRY(md_edit_atoms(sim));
    for (int d = 0; d < 3; d++) {
        first[d] = llround(sim->box.lo[d] / lattice->scale);
        cells[d] = llround(md_box_length(&sim->box, d) / lattice->scale);
    }
    int64_t sites = cells[0] * cells[1] * cells[2] * 4, share = sites / md_comm_size() + 1;
    MD_TRY(md_atoms_reserve(sim, share));
    for (int64_t site = share * md_comm_rank(); site < sites && site < share * (md_comm_rank() + 1); site++) {
        double x[3];
        for (int64_t d = 0, rest = site / 4; d < 3; rest /= cells[d++])
            x[d] = ((double)(first[d] + rest % cells[d]) + lattice->basis[site % 4][d]) * lattice->scale;
        MD_TRY(md_atoms_append(sim, site + 1, type, x));
    }
    MD_TRY(md_domain_distribute(sim));
    return md_atoms_recount(sim);
}

MD_COMMAND(velocity) {
    int seed = 0;
    double temperature = 0, sums[4] = {0};
    if (!md_args_take(args, "all") || !md_args_take(args, "create"))
        return md_args_unknown(args);
    MD_TRY(md_args_positive(args, "the temperature", &temperature));
    MD_TRY(md_args_int(args, "the seed", 1, INT32_MAX - 1, &seed));
    if (!md_args_take(args, "loop") || !md_args_take(args, "geom") || sim->types != 1)
        return md_args_unknown(args);
    MD_TRY(md_edit_atoms(sim));
    const MdView *host = &sim->atoms.host;
    double count = (double)sim->atom_count;
    for (int i = 0; i < host->count; i++) {
        double x[3];
        md_get3(host, MD_X, i, x);
        MdPark park = md_park_at(seed, x);
        for (int d = 0; d < 3; d++) {
            double v = md_reals(host, MD_V, d)[i] = md_park_uniform(&park) - 0.5;
            sums[d] += v / count;
            sums[3] += v * v;
        }
    }
    MD_TRY(md_comm_reduce(sums, 4, MD_COMM_SUM));
    double kinetic = sim->units->mvv2e * sim->mass[1] * (sums[3] - count * md_dot(sums, sums));
    double factor = sqrt(temperature * (3 * count - 3) * sim->units->boltzmann / kinetic);
    for (int d = 0; d < 3; d++)
        for (int i = 0; i < host->count; i++)
            md_reals(host, MD_V, d)[i] = (md_reals(host, MD_V, d)[i] - sums[d]) * factor;
    return MD_OK;
}
