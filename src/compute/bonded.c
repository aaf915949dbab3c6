// compute bond and angle: the energy of each sub-style of a hybrid.
#include "bonded/bonded.h"

#include "compute/compute.h"

typedef struct {
    MdCompute compute;
    MdBondedKind kind;
} Energies;

static int sub_styles(const MdSim *sim, MdBondedKind kind) {
    return sim->bonded && sim->bonded->styles[kind].hybrid ? sim->bonded->styles[kind].count : 0;
}

static MdStatus init(MdSim *sim, MdCompute *compute) {
    const char *name = compute->source.style;
    int count = sub_styles(sim, ((Energies *)compute)->kind);
    if (!count)
        return md_fail("compute %s needs %s_style hybrid", name, name);
    return count == compute->source.length ? MD_OK : md_fail("compute %s: the number of sub-styles has changed", name);
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MD_TRY(init(sim, (MdCompute *)source));
    return md_bonded_plan_energies(sim, ((Energies *)source)->kind, source->length, source->vector);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MD_UNUSED MdArgs *args) {
    MdSource *source = &compute->source;
    MdBondedKind kind = ((Energies *)compute)->kind = source->style[0] == 'b' ? MD_BONDS : MD_ANGLES;
    source->length = sub_styles(sim, kind);
    source->vector_extensive = UINT64_MAX;
    source->update = update;
    MD_TRY(init(sim, compute));
    return md_source_values(sim, source, (size_t)source->length, &source->vector);
}

MD_COMPUTE_STYLE(bond) = {"bond", sizeof(Energies), create, init};
MD_COMPUTE_STYLE(angle) = {"angle", sizeof(Energies), create, init};
