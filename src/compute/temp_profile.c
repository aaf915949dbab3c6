// compute temp/profile: the temperature relative to the mean velocity of each bin of a grid.
#include "compute/temp_profile.h"

#include <string.h>

enum { MOST_BINS = 1 << 24, FEW_BINS = 64 };

typedef struct {
    MdThermometer thermometer;
    MdProfile profile;
    int bins;
} Profile;

MdStatus md_profile_allocate(MdSim *sim, MdThermometer *thermometer, MdProfile *profile) {
    MdSource *source = &thermometer->compute.source;
    double *units = (double *)profile->units;
    profile->bias = thermometer->bias;
    MD_TRY(md_source_renew_values(sim, source, 2, &profile->largest));
    MD_TRY(md_source_renew_values(sim, source, (size_t)md_profile_sums(profile), &profile->sums));
    MD_TRY(md_source_renew_values(sim, source, (size_t)md_profile_sums(profile), &units));
    profile->units = (int64_t *)units;
    return MD_OK;
}

MdStatus md_profile_plan_bias(MdSim *sim, uint32_t group, MdProfile *profile) {
    int bins = md_profile_sums(profile) / MD_PROFILE_SUMS;
    // Atoms get lost at moments that the host does not know in advance, so their number must not set the rounding.
    profile->most_atoms = fmax(profile->most_atoms, (double)sim->atom_count);
    MD_TRY(md_plan_atoms(sim, profile_largest, MD_GROUP_ALL, profile, MD_MAXIMUM(profile->largest, 2)));
    MD_TRY(md_plan_atoms(sim, profile_add, group, profile, MD_NO_SUM));
    MD_TRY(bins <= FEW_BINS ? md_plan_scalar(sim, profile_collect_all, profile)
                            : md_plan_map(sim, profile_collect, bins, 0, profile, MD_NO_SUM));
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(profile->sums, MD_PROFILE_SUMS * bins)));
    return md_plan_atoms(sim, profile_bias, MD_GROUP_ALL, profile, MD_NO_SUM);
}

static MdStatus find_bias(MdSim *sim, MdThermometer *thermometer) {
    return md_profile_plan_bias(sim, thermometer->compute.source.group, &((Profile *)thermometer)->profile);
}

static MdStatus update(MdSim *sim, MdSource *source, MdShape shape) {
    Profile *self = (Profile *)source;
    MdThermometer *thermometer = &self->thermometer;
    MD_TRY(md_thermometer_measure(sim, source, shape));
    if (shape != MD_ARRAY)
        return MD_OK;
    MdProfileTable table = {
        self->profile,     source->group,        source->array, thermometer->reading, thermometer->compute.extra_dof,
        sim->units->mvv2e, sim->units->boltzmann};
    MD_TRY(md_plan_map(sim, profile_table_clear, self->bins, 0, &table, MD_NO_SUM));
    MD_TRY(md_plan_map(sim, profile_table_add, MD_OWNED, 0, &table, MD_NO_SUM));
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(source->array, 2 * self->bins)));
    return md_plan_map(sim, profile_table_finish, self->bins, 0, &table, MD_NO_SUM);
}

static MdStatus take_bins(const MdSim *sim, MdArgs *args, Profile *self) {
    const char *axes = md_args_peek(args);
    int style = 0;
    double total = 1;
    MD_TRY(md_args_choice(args, "the bin style", sim->box.dimension == 3 ? "x y z xy yz xz xyz" : "x y xy", &style));
    for (int d = 0; d < 3; d++) {
        int *bins = &self->profile.bins[d];
        *bins = 1;
        if (strchr(axes, "xyz"[d]))
            MD_TRY(md_args_int(args, "the number of bins", 1, MOST_BINS, bins));
        total *= *bins;
    }
    if (total > MOST_BINS)
        return md_fail("%s: %.0f bins are more than the limit of %d", args->command, total, MOST_BINS);
    self->bins = (int)total;
    return MD_OK;
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    Profile *self = (Profile *)compute;
    MdProfile *profile = &self->profile;
    MdSource *source = &compute->source;
    int by_bin = 0;
    MD_TRY(md_thermometer_flags_arg(sim, args, profile->streams));
    MD_TRY(take_bins(sim, args, self));
    while (md_args_take(args, "out"))
        MD_TRY(md_args_choice(args, "out", "tensor bin", &by_bin));

    MD_TRY(md_thermometer_create(sim, &self->thermometer, find_bias));
    int streaming = profile->streams[0] + profile->streams[1] + profile->streams[2];
    self->thermometer.streaming_dof = streaming * self->bins;
    compute->extra_dof -= streaming; // the bins already hold the total momentum along those axes
    source->update = update;
    MD_TRY(md_profile_allocate(sim, &self->thermometer, profile));
    if (!by_bin)
        return MD_OK;
    source->vector = NULL;
    source->length = 0;
    source->rows = self->bins;
    source->columns = 2;
    return md_source_values(sim, source, 2 * (size_t)self->bins, &source->array);
}

MD_COMPUTE_STYLE(temp_profile) = {"temp/profile", sizeof(Profile), create, md_thermometer_init};
