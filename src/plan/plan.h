// The step planner. Fixes, computes and the run loop say what is to be done, in LAMMPS's order, by appending operations
// to a queue. Nothing runs until the host needs a result or the queue is long; the planner then fuses what it can and
// launches it. It lets a scalar operation overtake atom operations that it has no global value in common with. Neither
// that, nor fusion, nor the moments at which the host looks change any bit of the trajectory.
//
// Every call is collective: all ranks must plan the same operations and read at the same points.
#ifndef MD_PLAN_PLAN_H
#define MD_PLAN_PLAN_H

#include "comm/comm.h"
#include "plan/meter.h"
#include "system/sim.h"

MdStatus md_plan_new(MdSim *sim);
void md_plan_free(MdSim *sim);

// ---- Operations of kernel/op/, by name. `params` points to that operation's struct, which is copied.

#define MD_SUM(values, n) ((MdReduction){.into = (values), .count = (n)})
#define MD_MAXIMUM(values, n) ((MdReduction){.into = (values), .count = (n), .maximum = true})
// A sum that a fix only reports. It costs nothing, and `values` keeps old numbers, on steps when nobody reads it.
#define MD_REPORT(values, n) ((MdReduction){.into = (values), .count = (n), .optional = true})
// In place of a reduction: the operation runs only on steps when the host, or a reader of some fix's output, looks.
#define MD_FOR_THE_HOST ((MdReduction){.optional = true})
#define MD_NO_SUM ((MdReduction){0})
enum { MD_OWNED = -1 }; // as a count, or a multiple of it: the atoms that the rank owns when the operation runs

#define MD_OP_WITH(name, params) md_op_id_##name, (const MdParams_##name *){params}, sizeof(MdParams_##name)
// A reduction covers all ranks, and its result is there for the next operation.
#define md_plan_atoms(sim, name, group, params, reduction)                                                             \
    md_plan_atom_op(sim, MD_OP_WITH(name, params), group, MD_USES_##name, reduction)
// `uses` has the MD_WRITE_ flags for any position, velocity or force that the operation changes, MD_STORE_MASK,
// MD_FEEDS_SWEEP, or 0.
#define md_plan_map(sim, name, count, uses, params, reduction)                                                         \
    md_plan_map_op(sim, MD_OP_WITH(name, params), count, uses, reduction)
#define md_plan_scalar(sim, name, params) md_plan_scalar_op(sim, MD_OP_WITH(name, params))

MdStatus md_plan_atom_op(MdSim *sim, MdOpId op, const void *params, size_t bytes, uint32_t group, unsigned uses,
                         MdReduction reduction);
MdStatus md_plan_map_op(MdSim *sim, MdOpId op, const void *params, size_t bytes, int count, unsigned uses,
                        MdReduction reduction);
MdStatus md_plan_scalar_op(MdSim *sim, MdOpId op, const void *params, size_t bytes);

// Sums, or takes the maximum of, device values that each rank has filled for itself, such as a histogram.
MdStatus md_plan_combine_ranks(MdSim *sim, MdReduction reduction);
// Copies these fields of the owned atoms to their ghosts.
MdStatus md_plan_share(MdSim *sim, MdFieldList fields);

// ---- The fixed parts of a step

void md_plan_next_step(MdSim *sim);
// Rebuilds at once, as at the start of a run, for the force field in sim->forces.
MdStatus md_plan_setup(MdSim *sim);
// After the positions have changed: rebuilds if LAMMPS would, or else refreshes the ghosts.
MdStatus md_plan_neighbor(MdSim *sim);
// Makes the next md_plan_neighbor rebuild. With `afresh`, exactly as a run that started here would.
void md_plan_force_rebuild(MdSim *sim, bool afresh);
bool md_plan_rebuilds_afresh(const MdSim *sim);
// After operations that have put so many atoms behind this rank's last one, and given so many the type 0. It waits for
// them, drops the second kind, and forces a rebuild.
MdStatus md_plan_recount(MdSim *sim, int added, int dropped);
// For the variables that the next md_plan_forces depends on. The old forces may not have followed their atoms, so until
// then operations read zeros, as in LAMMPS. It costs nothing unless an operation on the atoms is planned meanwhile.
void md_plan_discard_forces(MdSim *sim);
// One evaluation of the force field: each of its terms plans its part, with md_plan_sweep among the rest.
MdStatus md_plan_forces(MdSim *sim);
MdStatus md_plan_sweep(MdSim *sim, const MdSweep *sweep);
// Whether the cells and ghosts of the last rebuild still describe the atoms, as kernel/walk.h needs.
bool md_plan_has_cells(const MdSim *sim);

// Asks for the tallies of the last md_plan_forces: the MD_TOTALS over all ranks, or a field of each atom's MD_TALLIES.
// Those of the bonded term then come too (system/forces.h).
// Nobody has to announce this in advance: the forces are usually still in the queue, and else are evaluated again.
MdStatus md_plan_tally(MdSim *sim, const double **totals);
MdStatus md_plan_tally_atoms(MdSim *sim, int *field);
// Tallies the terms once more, with their factors and coefficients as they are now, and leaves the forces and their own
// tallies alone. It gives MD_TOTALS over all ranks for the sweeps, and as many for the weighted pairs if there are any.
MdStatus md_plan_tally_apart(MdSim *sim, double *totals);
// The maps and tallies that are planned between these two see the atoms as the last forces did, unless those have run.
MdStatus md_plan_begin_with_forces(MdSim *sim, int *mark);
void md_plan_end_with_forces(MdSim *sim, int mark);
// Until the next md_plan_setup, forces tally whenever the host waits for them, since they could not be evaluated again.
MdStatus md_plan_tally_at_stalls(MdSim *sim, bool per_atom);
// Keeps the MD_REPORT sums planned so far in this step. Any read by the host does so too.
void md_plan_keep_reports(MdSim *sim);

// Rises whenever atoms, the box, the step or settings may have changed: a result from the same epoch can be used again.
uint64_t md_plan_epoch(const MdSim *sim);
// Rises with each operation or edit that may change velocities, and with nothing else.
uint64_t md_plan_velocity_epoch(const MdSim *sim);

// ---- The host. These stall the device: not for every step.

// Runs all that is planned and waits for it.
MdStatus md_plan_sync(MdSim *sim);
// Small global values come over together, so plan everything first and then read.
MdStatus md_plan_read(MdSim *sim, void *host, const void *device, size_t bytes);
MdStatus md_plan_write(MdSim *sim, void *device, const void *host, size_t bytes);
// Ends a command: syncs, and has the box and the masses sent anew before the next operation.
MdStatus md_plan_end_command(MdSim *sim);

// Makes sim->atoms.host current. It is in the order of the device, so per-atom values read from there line up.
MdStatus md_host_atoms(MdSim *sim);
// The same, for changing it. The next operation uploads it, so plan none, and evaluate no variable, while editing.
MdStatus md_edit_atoms(MdSim *sim);

// ---- Since md_plan_reset_counts

typedef struct {
    int64_t builds, dangerous;
    double cpu_seconds;
    MdTraffic traffic;
    MdKernelUse kernel[MD_KERNELS];
    MdListInfo list;
} MdPlanCounts;

MdStatus md_plan_reset_counts(MdSim *sim);
MdStatus md_plan_counts(MdSim *sim, MdPlanCounts *counts);

#endif
