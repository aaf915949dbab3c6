// fix ave/atom: means over time of per-atom values.
#include "fix/averaging.h"
#include "kernel/op/average.h"

typedef struct {
    MdAveraging averaging;
    int sums; // a field
} AveAtom;

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    MdAveraging *averaging = (MdAveraging *)fix;
    if (!md_averaging_due(sim, averaging))
        return MD_OK;
    MdSampleAtoms sample = {.group = fix->source.group,
                            .sums = ((AveAtom *)fix)->sums,
                            .means = fix->source.field,
                            .adds = averaging->taken > 1,
                            .samples = md_averaging_ends(averaging) ? averaging->repeats : 0};
    for (int first = 0; first < averaging->count; first += MD_BATCH) {
        MD_TRY(md_values_plan(sim, averaging->values, averaging->count, first, MD_PER_ATOM, &sample.batch, NULL));
        MD_TRY(md_plan_map(sim, sample_atoms, MD_OWNED, 0, &sample, MD_NO_SUM));
    }
    return MD_OK;
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    MdAveraging *averaging = (MdAveraging *)fix;
    MdSource *source = &fix->source;
    MD_TRY(md_averaging_create(averaging, args));
    MD_TRY(md_averaging_values(sim, averaging, args, MD_PER_ATOM));
    source->atom_columns = averaging->count > 1 ? averaging->count : 0;
    MD_TRY(md_source_field(sim, source, "sums", averaging->count, MD_FIELD_KEPT, &((AveAtom *)fix)->sums));
    return md_source_field(sim, source, "means", averaging->count, MD_FIELD_KEPT, &source->field);
}

MD_FIX_STYLE(ave_atom) = {"ave/atom", sizeof(AveAtom), create, MD_AVERAGING_HOOKS(end_of_step)};
