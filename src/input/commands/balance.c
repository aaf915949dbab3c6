// balance and comm_style.
#include "domain/balance.h"
#include "base/log.h"
#include "base/memory.h"
#include "domain/domain.h"
#include "input/command.h"
#include "plan/plan.h"

#include <string.h>

// -1 if the next word is not x, y or z.
static int take_axis(MdArgs *args) {
    for (int d = 0; d < 3; d++)
        if (md_args_take(args, (char[]){"xyz"[d], '\0'}))
            return d;
    return -1;
}

// `uniform`, or one fraction for each cut between the slabs.
static MdStatus parse_cuts(const MdSim *sim, MdArgs *args, int d, int slabs, double *cuts) {
    bool uniform = md_args_take(args, "uniform");
    int given = 0;
    for (double cut = 0; !uniform && md_parse_real(md_args_peek(args), &cut); args->next++)
        if (++given < slabs)
            cuts[given] = cut;
    if (!uniform && given != slabs - 1 && !sim->dry) // a dry pass has one rank
        return md_fail("balance: the rank grid has %d cuts along %c, not %d", slabs - 1, "xyz"[d], given);
    for (int k = 1; k < slabs && uniform; k++)
        cuts[k] = (double)k / slabs;
    for (int k = 0; k < slabs; k++)
        if (cuts[k] >= cuts[k + 1])
            return md_fail("balance: the cuts along %c must rise, and lie between 0 and 1", "xyz"[d]);
    return MD_OK;
}

// Sets the axes to shift, or else changes the cuts of `wanted`.
static MdStatus parse_styles(const MdSim *sim, MdArgs *args, bool axes[3], MdDomain *wanted) {
    int d = take_axis(args);
    if (d < 0)
        return md_balance_parse_style(sim, args, axes);
    for (; d >= 0; d = take_axis(args))
        MD_TRY(parse_cuts(sim, args, d, wanted->grid.ranks[d], md_domain_cuts(wanted, d)));
    return MD_OK;
}

static void log_outcome(const MdSim *sim, const MdDomain *domain, MdLoad before, MdLoad after) {
    md_log(sim->log, "Balancing ...\n  initial/final maximal load/proc = %.0f %.0f\n", before.most, after.most);
    md_log(sim->log, "  initial/final imbalance factor  = %.8g %.8g\n", before.imbalance, after.imbalance);
    for (int d = 0; d < 3; d++) {
        md_log(sim->log, "  %c cuts:", "xyz"[d]);
        for (int k = 0; k <= domain->grid.ranks[d]; k++)
            md_log(sim->log, " %.8g", md_domain_cuts(domain, d)[k]);
        md_log(sim->log, "\n");
    }
}

MD_COMMAND(balance) {
    MD_TRY(md_sim_needs_box(sim, "balance"));
    MdDomain *domain = sim->domain;
    size_t bytes = md_domain_cut_bytes(domain);
    MD_SCOPED double *cuts = NULL;
    MD_TRY(MD_NEW(cuts, bytes / sizeof *cuts));
    memcpy(cuts, domain->cuts, bytes);
    double threshold = 0;
    bool axes[3] = {false};
    MD_TRY(md_args_real(args, "the threshold", &threshold));
    MD_TRY(parse_styles(sim, args, axes, &(MdDomain){.grid = domain->grid, .cuts = cuts}));
    MD_TRY(md_balance_parse_keywords(sim, args));

    MdLoad before, after;
    MD_TRY(md_edit_atoms(sim));
    MD_TRY(md_domain_fit_box(sim));
    MD_TRY(md_balance_load(sim, sim->atoms.host.count, &before));
    if (before.imbalance >= threshold) {
        memcpy(domain->cuts, cuts, bytes);
        MD_TRY(md_balance_shift(sim, axes));
        MD_TRY(md_domain_distribute(sim));
    }
    MD_TRY(md_balance_load(sim, sim->atoms.host.count, &after));
    log_outcome(sim, domain, before, after);
    return MD_OK;
}

MD_COMMAND(comm_style) {
    int tiled = 0;
    MD_TRY(md_args_choice(args, "the style", "brick tiled", &tiled));
    if (tiled)
        md_log(sim->log, "Note: comm_style tiled keeps the grid of ranks, whose cuts balance can shift\n");
    return MD_OK;
}
