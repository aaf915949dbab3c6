// compute heat/flux: the heat flux times the volume, from three per-atom computes.
#include "base/memory.h"
#include "compute/compute.h"
#include "kernel/op/per_atom.h"

enum { INPUTS = 3 };

typedef struct {
    MdCompute compute;
    char *input[INPUTS]; // their IDs
} HeatFlux;

static MdStatus find_input(const MdSim *sim, const HeatFlux *flux, int k, MdSource **input) {
    static const struct {
        MdGives gives;
        const char *style;
    } wanted[INPUTS] = {{MD_GIVES_ATOM_KINETIC_ENERGY, "ke/atom"},
                        {MD_GIVES_ATOM_POTENTIAL_ENERGY, "pe/atom"},
                        {MD_GIVES_ATOM_STRESS, "stress/atom"}};
    MD_TRY(md_source_need(sim, 'c', flux->input[k], "compute heat/flux", input));
    if (md_compute_style(*input)->gives != wanted[k].gives)
        return md_fail("compute heat/flux: compute '%s' must have the style %s", flux->input[k], wanted[k].style);
    return MD_OK;
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdSource *input[INPUTS];
    for (int k = INPUTS - 1; k >= 0; k--) { // what the stress needs first would else split the pass
        MD_TRY(find_input(sim, (HeatFlux *)source, k, &input[k]));
        MD_TRY(md_source_update(sim, input[k], MD_PER_ATOM));
    }
    MdHeatFlux terms = {input[0]->field, input[1]->field, input[2]->field, 1 / sim->units->nktv2p};
    return md_plan_atoms(sim, heat_flux, source->group, &terms, MD_SUM(source->vector, 6));
}

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    for (int k = 0; k < INPUTS; k++)
        free(((HeatFlux *)source)->input[k]);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    HeatFlux *flux = (HeatFlux *)compute;
    MdSource *source = &compute->source, *input = NULL;
    source->update = update;
    source->destroy = destroy;
    source->length = 6;
    source->vector_extensive = UINT64_MAX;
    for (int k = 0; k < INPUTS; k++) {
        const char *id = NULL;
        MD_TRY(md_args_word(args, "the ID of a compute", &id));
        MD_TRY(md_text_set(&flux->input[k], "%s", id));
        MD_TRY(find_input(sim, flux, k, &input));
    }
    return md_source_values(sim, source, 6, &source->vector);
}

MD_COMPUTE_STYLE(heat_flux) = {"heat/flux", sizeof(HeatFlux), create};
