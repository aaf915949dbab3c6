// The shape of the cells. It depends on the box, the radius and the atom count alone, never on earlier rebuilds.
#include "comm/comm.h"
#include "domain/domain.h"
#include "system/capacity.h"

#include <inttypes.h>

enum {
    CELLS_PER_RADIUS_X = 4,
    CROWDED = 300,        // neighbours from which rows of half the width pay
    SMALL_GRID = 1 << 16, // cells allowed whatever the atom count
    MOST_GHOST_LAYERS = 16,
    LARGEST_REACH = 100 // periods; list entries hold 8-bit shifts
};

static MdStatus check_width(const MdSim *sim, int d, double radius) {
    const MdBox *box = &sim->box;
    double width = md_box_width(box, d);
    int64_t step = sim->backend->view.step;
    const char *cause =
        sim->box_changes ? ". A barostat's damping time may be too short, or its target out of reach" : "";
    if (!(width > 0) || !isfinite(width))
        return md_fail("Step %" PRId64 ": the box has collapsed or is not finite along %c%s", step, "xyz"[d], cause);
    if (d < box->dimension && box->periodic[d] && radius > LARGEST_REACH * width)
        return md_fail("Step %" PRId64
                       ": the cutoff plus the skin, %g, is more than the limit of %d box lengths along %c%s",
                       step, radius, LARGEST_REACH, "xyz"[d], cause);
    return MD_OK;
}

MdStatus md_domain_choose_cells(const MdSim *sim, double radius, MdGrid *grid) {
    const MdDomain *domain = sim->domain;
    const MdBox *box = &sim->box;
    double rows_per_radius = md_mean_neighbours(sim, radius) > CROWDED ? 2 : 1;
    double most_cells = fmin(fmax(2.0 * (double)sim->atom_count / md_comm_size(sim->comm), SMALL_GRID), 1 << 28);

    double fraction[3], width[3], cells[3];
    for (int d = 0; d < 3; d++) {
        const double *cut = md_domain_cuts(domain, d) + domain->at[d];
        grid->lo[d] = cut[0];
        fraction[d] = cut[1] - cut[0];
        width[d] = md_box_width(box, d) * fraction[d];
        MD_TRY(check_width(sim, d, radius));
        double ideal = floor(width[d] / radius * (d == 0 ? CELLS_PER_RADIUS_X : rows_per_radius));
        cells[d] = d < box->dimension ? fmin(fmax(ideal, 1), most_cells) : 1;
    }
    // A sparse system gets wider cells, along x first.
    while (cells[0] * cells[1] * cells[2] > most_cells) {
        int finest = 0;
        for (int d = 1; d < 3; d++)
            if (cells[finest] == 1 || (cells[d] > 1 && width[d] / cells[d] < width[finest] / cells[finest]))
                finest = d;
        cells[finest] = floor(cells[finest] * 0.8);
    }
    for (int d = 0; d < 3; d++) {
        bool split = domain->grid.ranks[d] > 1;
        double reach = d < box->dimension ? ceil(radius * cells[d] / width[d]) : 0;
        // Only a sub-domain of one thin cell needs more layers. The outermost then takes all ghosts beyond it.
        reach = split ? fmin(reach, MOST_GHOST_LAYERS) : reach;
        grid->cells[d] = (int)cells[d];
        grid->scale[d] = cells[d] / fraction[d];
        grid->wraps[d] = box->periodic[d] && !split;
        grid->reach[d] = (int)(box->periodic[d] || split ? reach : fmin(reach, cells[d] - 1));
        grid->pad[d] = split ? grid->reach[d] : 0;
    }
    return MD_OK;
}
