#include "plan/edits.h"

#include "base/memory.h"
#include "plan/queue.h"

#include <string.h>

static void apply(MdSim *sim, unsigned edits) {
    MdPlan *plan = sim->plan;
    plan->edits = 0;
    plan->epoch += edits != 0;
    plan->velocity_epoch += (edits & MD_EDITED_VELOCITIES) != 0;
    if (edits & MD_EDITED_SETTINGS)
        plan->settings_sent = false;
    sim->run.edited |= (edits & MD_EDITED_PAIRS) != 0;
    if (edits & MD_EDITED_PAIRS && !sim->run.active) // a run keeps to its own rule for rebuilds
        sim->backend->has_lists = false;
}

bool md_plan_is_synced(const MdSim *sim) {
    return sim->plan->mirror_current;
}

void md_plan_note_edit(MdSim *sim, MdEdit edit) {
    sim->plan->edits |= edit;
    if (md_comm_size(sim->comm) == 1)
        apply(sim, edit);
}

MdStatus md_plan_edit_values(MdSim *sim, double *device, const double *host, int count) {
    int slot = md_globals_slot(sim, device);
    if (slot >= 0)
        memcpy(sim->globals.mirror + slot, host, (size_t)count * sizeof *host);
    md_plan_note_edit(sim, MD_EDITED_VALUES);
    return md_device_upload(sim, device, host, (size_t)count * sizeof *host);
}

MdStatus md_plan_agree_on_edits(MdSim *sim, int call) {
    int64_t bits[] = {sim->plan->edits, INT64_C(1) << call};
    MD_TRY(md_comm_reduce_long(sim->comm, bits, MD_COUNT(bits), MD_COMM_OR));
    apply(sim, (unsigned)bits[0]);
    if (bits[1] != INT64_C(1) << call)
        return md_fail_for_good(
            "The ranks have made different calls of the library. All must make each collective call");
    return MD_OK;
}
