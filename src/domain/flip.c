// Box flips, which keep a box that is being sheared from leaning ever further.
#include "domain/domain.h"
#include "kernel/op/reshape.h"

MdStatus md_domain_flip(MdSim *sim) {
    MdFlip flip;
    if (!md_box_flip(&sim->box, sim->flip_beyond, &flip))
        return MD_OK;
    MD_TRY(md_device_upload(sim, sim->backend->view.box, &sim->box, sizeof sim->box));
    return md_device_map(sim, follow_flip, &flip, sim->backend->view.count);
}
