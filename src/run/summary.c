#include "run/summary.h"

#include "base/log.h"
#include "comm/comm.h"
#include "plan/plan.h"

#include <inttypes.h>

MdStatus md_summary_print(MdSim *sim, double seconds) {
    static const char *const names[MD_KERNELS] = {"step", "forces", "pass", "map", "sort", "list"};
    int64_t steps = sim->step - sim->run.first;
    MdPlanCounts counts;
    MD_TRY(md_plan_counts(sim, &counts));
    md_log("Loop time of %g on %d procs for %" PRId64 " steps with %" PRId64 " atoms\n\n", seconds, md_comm_size(),
           steps, sim->atom_count);
    md_log("%.4g atom-steps/s; %s\n", (double)steps * (double)sim->atom_count / seconds, counts.list.layout);
    for (int k = 0; k < MD_KERNELS; k++)
        if (counts.kernel[k].calls)
            md_log("%-7s %8" PRId64 " calls %10.2f us each\n", names[k], counts.kernel[k].calls,
                   1e6 * counts.kernel[k].seconds / (double)counts.kernel[k].calls);
    md_log("Neighbor list builds = %" PRId64 "\n", counts.builds);
    return md_log_flush();
}
