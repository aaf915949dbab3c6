// Fitting shrink-wrapped faces to the atoms, during a run and after a command.
#include "comm/comm.h"
#include "domain/domain.h"
#include "system/boundary.h"

// `extent` is this rank's, as the operation of that name gives it.
static MdStatus fit_box(MdSim *sim, double extent[6]) {
    MdBox *box = &sim->box;
    MD_TRY(md_comm_reduce(sim->comm, extent, 6, MD_COMM_MAX));
    for (int d = 0; d < 3; d++) {
        double origin = box->triclinic ? box->lo[d] : 0, scale = box->triclinic ? md_box_length(box, d) : 1;
        double lo = origin - scale * extent[d] - sim->shrink_margin[d];
        double hi = origin + scale * extent[3 + d] + sim->shrink_margin[d];
        if (!isfinite(hi - lo))
            continue; // there are no atoms, or wrapping will name one
        if (md_face_shrinks(sim->boundary[d][0]))
            box->lo[d] = sim->boundary[d][0] == 'm' ? fmin(lo, sim->least_box[d][0]) : lo;
        if (md_face_shrinks(sim->boundary[d][1]))
            box->hi[d] = sim->boundary[d][1] == 'm' ? fmax(hi, sim->least_box[d][1]) : hi;
    }
    return MD_OK;
}

MdStatus md_domain_shrink_wrap(MdSim *sim) {
    if (!sim->atom_count)
        return MD_OK;
    MdBackend *b = sim->backend;
    double extent[6];
    MdReduction reduction = {sim->domain->extent, 6, .maximum = true};
    MD_TRY(b->ops->map(b, md_op_id_extent, &(MdExtent){sim->box.triclinic}, b->view.count, &reduction));
    MD_TRY(md_device_copy(sim, extent, reduction.into, sizeof extent));
    MD_TRY(fit_box(sim, extent));
    return md_device_upload(sim, b->view.box, &sim->box, sizeof sim->box);
}

MdStatus md_domain_fit_box(MdSim *sim) {
    if (md_sim_shrinks(sim)) {
        MD_TRY(md_atoms_upload(sim));
        MD_TRY(md_device_send_settings(sim));
        MD_TRY(md_domain_shrink_wrap(sim));
        sim->atoms.device_current = false;
    }
    return md_domain_distribute(sim);
}

// LAMMPS measures the atoms as fractions of the old box, and ends with fractions of the new one.
static MdStatus shrink_tilted(MdSim *sim) {
    const MdView *host = &sim->atoms.host;
    double extent[6] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (int i = 0; i < host->count; i++) {
        double x[3], s[3];
        md_get3(host, MD_X, i, x);
        md_box_rounded_fraction(&sim->box, x, s);
        md_extent_add(extent, s);
    }
    md_box_round_atoms(host, true);
    MD_TRY(fit_box(sim, extent));
    md_box_round_atoms(host, true);
    return MD_OK;
}

MdStatus md_domain_fit_box_rounded(MdSim *sim, bool wraps) {
    if (!sim->box.triclinic)
        return md_domain_fit_box(sim);
    if (md_sim_shrinks(sim))
        MD_TRY(shrink_tilted(sim));
    else
        md_box_round_atoms(&sim->atoms.host, wraps);
    return wraps ? md_domain_distribute(sim) : md_domain_send_to_owners(sim);
}

MdStatus md_domain_fit_box_moved(MdSim *sim) {
    md_box_round_atoms(&sim->atoms.host, true);
    return md_domain_fit_box_rounded(sim, false);
}
