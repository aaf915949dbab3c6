#include "system/atom_style.h"

#include "base/memory.h"
#include "base/names.h"
#include "comm/comm.h"

// Bit k of a style's position says whether it has field k.
static const char *const FIELDS[] = {"q", "molecule"};
static const char *const ATOMIC = "atomic", *const CHARGE = "charge", *const MOLECULAR = "molecular",
                         *const FULL = "full";
static const char *const *const STYLES[] = {&ATOMIC, &CHARGE, &MOLECULAR, &FULL};

MdStatus md_atom_style_set(MdSim *sim, const char *name) {
    int style = 0;
    MD_TRY(md_name_find("atom_style", name, STYLES, MD_COUNT(STYLES), &style));
    for (int k = 0; k < MD_COUNT(FIELDS); k++) {
        int field = md_field_find(sim, FIELDS[k]);
        if (field >= 0 && !(style >> k & 1))
            md_field_remove(sim, field);
        if (field < 0 && style >> k & 1)
            MD_TRY(md_field_add(sim, FIELDS[k], 8, 1, MD_FIELD_KEPT | MD_FIELD_RESTART, &field));
    }
    return MD_OK;
}

const char *md_atom_style_name(const MdSim *sim) {
    int style = 0;
    for (int k = 0; k < MD_COUNT(FIELDS); k++)
        style |= (md_field_find(sim, FIELDS[k]) >= 0) << k;
    return *STYLES[style];
}

MdStatus md_atom_style_field(const MdSim *sim, const char *name, const char *user, int *field) {
    *field = md_field_find(sim, name);
    return *field >= 0 ? MD_OK : md_fail("%s: atom_style %s has no %s", user, md_atom_style_name(sim), name);
}

MdStatus md_atom_style_largest_molecule(const MdSim *sim, int64_t *largest) {
    int field = md_field_find(sim, "molecule");
    double most = 0;
    for (int i = 0; i < sim->atoms.host.count && field >= 0; i++)
        most = fmax(most, md_reals(&sim->atoms.host, field, 0)[i]);
    *largest = (int64_t)most;
    return md_comm_reduce_long(sim->comm, largest, 1, MD_COMM_MAX);
}
