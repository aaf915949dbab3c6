// Makes a pair that is closer than its table starts an error that says so, at no cost to the force loops.
//
// Such a pair gets a force of NaN, which the fixes would spread to other atoms. So an operation looks at the forces in
// the pass that follows them. A step of plain velocity Verlet has no such pass, and gets none. There nothing but the
// table can make a NaN, so the faults that find it later blame the table.
#ifndef MD_RUN_TABLE_GUARD_H
#define MD_RUN_TABLE_GUARD_H

#include "system/sim.h"

// For one step. Without a table, the calls do nothing.
typedef struct {
    uint64_t first_ticket; // of the step
    uint64_t ticket;       // of the operation
    bool withdrawn;
} MdTableGuard;

MdTableGuard md_table_guard_begin(const MdSim *sim);
// Right after md_plan_forces.
MdStatus md_table_guard_plan(MdSim *sim, MdTableGuard *guard);
// Before the closing kick: takes the operation back if the step has been plain so far.
void md_table_guard_relax(MdSim *sim, MdTableGuard *guard);
// Before the outputs: plans it again if the step has turned out not to be plain.
MdStatus md_table_guard_end(MdSim *sim, MdTableGuard *guard);

#endif
