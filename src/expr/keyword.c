#include "expr/keyword.h"

#include "base/memory.h"
#include "expr/source.h"

#include <string.h>

static MdStatus locate(MdSim *sim, const char *id, int element, const double **address) {
    MdSource *compute = NULL;
    MD_TRY(md_source_need(sim, 'c', id, "thermo", &compute));
    *address = element ? compute->vector + element - 1 : compute->scalar;
    return md_source_update(sim, compute, element ? MD_VECTOR : MD_SCALAR);
}

static MdStatus read_compute(MdSim *sim, const char *id, int element, double *value) {
    const double *address = NULL;
    MD_TRY(locate(sim, id, element, &address));
    return md_plan_read(sim, value, address, sizeof *value);
}

static MdStatus computed(MdSim *sim, const MdKeyword *keyword, double *value) {
    return read_compute(sim, keyword->compute, keyword->element, value);
}

static MdStatus kinetic(MdSim *sim, MD_UNUSED const MdKeyword *keyword, double *value) {
    *value = 0;
    for (int d = 1; d <= 3; d++) {
        double twice = 0;
        MD_TRY(read_compute(sim, "thermo_temp", d, &twice));
        *value += 0.5 * twice;
    }
    return MD_OK;
}

static MdStatus total(MdSim *sim, const MdKeyword *keyword, double *value) {
    double potential = 0;
    MD_TRY(computed(sim, keyword, &potential));
    MD_TRY(kinetic(sim, keyword, value));
    *value += potential;
    return MD_OK;
}

static double total_mass(const MdSim *sim) {
    return sim->mass[1] * (double)sim->atom_count;
}

#define PLAIN(name, expression)                                                                                        \
    static MdStatus name(MD_UNUSED MdSim *sim, MD_UNUSED const MdKeyword *keyword, double *value) {                    \
        *value = (double)(expression);                                                                                 \
        return MD_OK;                                                                                                  \
    }
PLAIN(zero, 0)
PLAIN(step, sim->step)
PLAIN(atoms, sim->atom_count)
PLAIN(elapsed_time, md_sim_time(sim))
PLAIN(volume, md_box_volume(&sim->box))
PLAIN(density, sim->units->mv2d *total_mass(sim) / md_box_volume(&sim->box))

static const MdKeyword keywords[] = {
    {"step", "Step", step, .integer = true},
    {"atoms", "Atoms", atoms, .integer = true},
    {"time", "Time", elapsed_time},
    {"vol", "Volume", volume},
    {"density", "Density", density},
    {"temp", "Temp", computed, "thermo_temp"},
    {"ke", "KinEng", kinetic, "thermo_temp", .extensive = true},
    {"pe", "PotEng", computed, "thermo_pe", .extensive = true},
    {"epair", "E_pair", computed, "thermo_pe", .extensive = true},
    {"emol", "E_mol", zero},
    {"etotal", "TotEng", total, "thermo_pe", .extensive = true},
    {"press", "Press", computed, "thermo_press"},
    {"pxx", "Pxx", computed, "thermo_press", 1},
    {"pyy", "Pyy", computed, "thermo_press", 2},
    {"pzz", "Pzz", computed, "thermo_press", 3},
    {"pxy", "Pxy", computed, "thermo_press", 4},
    {"pxz", "Pxz", computed, "thermo_press", 5},
    {"pyz", "Pyz", computed, "thermo_press", 6},
};

const MdKeyword *md_keyword_find(const char *name) {
    for (int k = 0; k < MD_COUNT(keywords); k++)
        if (strcmp(keywords[k].name, name) == 0)
            return &keywords[k];
    return NULL;
}

MdStatus md_keyword_prepare(MdSim *sim, const MdKeyword *keyword) {
    const double *address = NULL;
    return keyword->compute ? locate(sim, keyword->compute, keyword->element, &address) : MD_OK;
}
