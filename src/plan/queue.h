// The planner's own state, shared by the files of this folder.
#ifndef MD_PLAN_QUEUE_H
#define MD_PLAN_QUEUE_H

#include "plan/plan.h"
#include "plan/skin.h"

typedef enum {
    MD_ITEM_ATOMS,
    MD_ITEM_MAP,
    MD_ITEM_SCALAR,
    MD_ITEM_COMBINE,
    MD_ITEM_SHARE,
    MD_ITEM_NEIGHBOR,
    MD_ITEM_SWEEP
} MdItemKind;

typedef enum { MD_TALLY_NONE, MD_TALLY_TOTALS, MD_TALLY_ATOMS } MdTallyLevel;
typedef enum { MD_REBUILD_IF_DUE, MD_REBUILD_NOW, MD_REBUILD_MOVED, MD_REBUILD_AFRESH } MdRebuildOrder;

typedef struct {
    MdItemKind kind;
    bool evaluates; // it is part of an evaluation of the forces, up to the last sweep, and so can be repeated
    int64_t step;
    MdReduction reduction;
    union {
        struct {
            MdOpId id;
            uint32_t group;
            unsigned uses;
            int count, wave;
            size_t offset, bytes; // in MdPlan.params, where its ranges follow
            int ranges;
        } op;
        struct {
            MdRebuildOrder order;
            void *positions; // which block MD_X was here, to return to after a halt
        } neighbor;
        struct {
            const MdSweep *sweep; // NULL for a force field with none
            MdTallyLevel tally;
            bool keeps_forces;
            bool adds, closes; // it is not the first of its evaluation; it is the last
            double energy;     // the sweep's, when it was planned
            double *apart;     // its totals, if it is no part of an evaluation (md_plan_tally_apart)
        } forces;
        MdFieldList fields;
    };
} MdItem;

// Item k has the ticket first_ticket + k. Items stay until the device is known not to have halted before them.
typedef struct MdPlan {
    MdItem *items;
    int count, capacity;
    uint64_t first_ticket;
    char *params;
    size_t param_bytes, param_capacity;

    // Planning
    uint64_t epoch, velocity_epoch;
    unsigned edits; // that the other ranks have not heard of (plan/edits.h)
    bool settings_sent, mirror_current;
    bool owes_zero_forces; // md_plan_discard_forces
    bool awaits_forces;    // from then until they are planned
    int64_t forces_step;   // of the last md_plan_forces
    MdRebuildOrder next_order;
    int forces_item;      // where the last evaluation of the forces starts, or -1 once it has been launched
    int last_sweep;       // of an evaluation that is being planned, or -1
    MdTallyLevel tallied; // by the last forces, planned or run
    MdTallyLevel tally_at_stalls;
    double *totals;
    int tally_field;
    uint64_t reports_kept; // the ticket up to which md_plan_keep_reports has looked

    // Launching
    int next, end;           // the item to launch, and the first to leave for later
    int settled;             // no halt can lead back to an item before this
    uint64_t checked;        // the ticket of the neighbour item whose distance test the last launch included
    bool checks_in_flight;   // distance tests whose outcome is not known yet
    bool lists_in_flight;    // likewise, lists that may not have fitted
    bool halo_in_flight;     // between md_halo_begin and md_halo_finish
    int64_t built, horizon;  // the step of the last rebuild; the step past which not to run ahead of the tests
    int64_t atoms_afresh;    // their number when cells and tiles were last chosen anew
    int64_t interval[2];     // steps between the last three rebuilds
    bool hosts_are_here;     // since they last did other work than launching, all ranks have joined a collective
    bool has_old_velocities; // in the spare, from before tentative work (ranks.c)
    MdBuffer joined;         // the sums on their way through the host

    MdSkin skin;
    MdMeter meter;
    int64_t builds, dangerous;
    double cpu_began;
} MdPlan;

static inline size_t md_padded(size_t bytes) {
    return (bytes + 7) / 8 * 8;
}

static inline const MdRange *md_item_ranges(const MdPlan *plan, const MdItem *item) {
    return (const MdRange *)(plan->params + item->op.offset + md_padded(item->op.bytes));
}

MdStatus md_queue_append(MdSim *sim, MdItem item);
// Moves the scalar operation that was appended last to its place among the others.
void md_queue_place_scalar(MdPlan *plan);
// As md_plan_tally, before the host waits.
MdStatus md_queue_tally_at_stall(MdSim *sim);

// Launches every item, deals with halts, empties the queue, and brings the mirror of the global values up to date.
MdStatus md_queue_drain(MdSim *sim);
// Once a step: if enough is planned, launches some of it. The last forces stay, so they can still be asked to tally.
MdStatus md_queue_advance(MdSim *sim);

// Learns how the assumptions turned out. If one failed, it goes back and sets `halted`.
MdStatus md_queue_confirm(MdSim *sim, bool *halted);
// Makes the item at which the device has halted the next to launch.
MdStatus md_queue_go_back(MdSim *sim, uint64_t halt);

// Each launches the item at plan->next with those that fuse with it, and advances past them.
MdStatus md_launch_pass(MdSim *sim);
MdStatus md_launch_map(MdSim *sim);
MdStatus md_launch_forces(MdSim *sim);
// Makes a pass of the scalar operations from plan->next on, and advances past them.
void md_launch_take_scalars(MdSim *sim, MdPass *pass);
// The distance test alone, for the neighbour item at plan->next.
MdStatus md_launch_check(MdSim *sim);
MdStatus md_launch_finish_halo(MdSim *sim);
// Whether passes and forces go into the persistent kernel (backend.h). A launch that is open must end before any
// other use of the device.
bool md_launch_persists(const MdSim *sim);
MdStatus md_launch_end_persistent(MdSim *sim);

// ---- On several ranks (ranks.c)

bool md_ranks_use_hosts(const MdSim *sim);
// Before a launch that may hold a meeting. No device should wait for a host that is busy, say with a slow disk.
MdStatus md_ranks_gather_hosts(MdSim *sim);
// After lists that may not have fitted.
MdStatus md_ranks_share_lists(MdSim *sim);
// After a failure among such launches.
void md_ranks_leave(MdSim *sim);

bool md_ranks_owe_check(const MdSim *sim);
// Whether the test of this item may stay owed.
bool md_ranks_defer_check(const MdSim *sim, const MdItem *neighbor);
bool md_ranks_can_take_back(const MdPass *pass);
// Around a force job whose pass has these uses.
MdStatus md_ranks_begin_tentative(MdSim *sim, unsigned uses);
void md_ranks_end_tentative(MdSim *sim);
void md_ranks_take_back(MdSim *sim);
// The first halt on any rank among the items launched, or 0.
MdStatus md_ranks_await_outcome(MdSim *sim, uint64_t *halt);

// Around a launch that leaves each rank's sums. The second makes them those of all; it may go back after a halt, or
// launch the scalar operations that follow.
void md_ranks_expect_sums(MdSim *sim, bool any);
MdStatus md_ranks_sum(MdSim *sim, MdReduction totals, MdReduction sums);

// ---- Rebuilds

typedef enum { MD_KEEP_LISTS, MD_CHECK_LISTS, MD_BUILD_LISTS } MdListDecision;

MdListDecision md_rebuild_decide(const MdSim *sim, const MdItem *neighbor);
// With `afresh`, cells and tiles are chosen anew.
MdStatus md_rebuild(MdSim *sim, MdRebuildOrder order, bool afresh);
// The same, but it chooses the skin first if it is time to.
MdStatus md_skin_rebuild(MdSim *sim, MdRebuildOrder order, int64_t step);
MdStatus md_rebuild_lists(MdSim *sim, bool grow, bool afresh);

#endif
