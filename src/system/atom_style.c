#include "system/atom_style.h"

#include "base/memory.h"
#include "base/names.h"
#include "comm/comm.h"

#include <string.h>

enum { CHARGE = 1, MOLECULE = 2, RADIUS = 4, MASS = 8, BONDS = 16, ANGLES = 32 };

// Bit k of `has` stands for field k.
static const char *const FIELDS[] = {"q", "molecule", "radius", "mass"};
static const struct Style {
    const char *name;
    unsigned has;
} ATOMIC = {"atomic"}, CHARGED = {"charge", CHARGE}, BOND = {"bond", MOLECULE | BONDS},
  ANGLE = {"angle", MOLECULE | BONDS | ANGLES}, MOLECULAR = {"molecular", MOLECULE | BONDS | ANGLES},
  FULL = {"full", CHARGE | MOLECULE | BONDS | ANGLES}, SPHERE = {"sphere", RADIUS | MASS};
static const struct Style *const STYLES[] = {&ATOMIC, &CHARGED, &BOND, &ANGLE, &MOLECULAR, &FULL, &SPHERE};

static bool style_has(int style, int k) {
    return STYLES[style]->has >> k & 1;
}

void md_atom_style_find_sizes(MdSim *sim) {
    sim->atoms.host.mass_field = md_max(md_field_find(sim, "mass"), 0);
    sim->atoms.radius_field = md_max(md_field_find(sim, "radius"), 0);
}

MdStatus md_atom_style_set(MdSim *sim, const char *name) {
    int old = sim->atom_style, style = 0, field = 0;
    MD_TRY(md_name_find("atom_style", name, STYLES, MD_COUNT(STYLES), &style));
    for (int k = 0; k < MD_COUNT(FIELDS); k++)
        if (style_has(style, k) && !style_has(old, k) && md_field_find(sim, FIELDS[k]) >= 0)
            return md_fail("atom_style %s has a %s for each atom, which a fix property/atom adds already", name,
                           FIELDS[k]);
    sim->atom_style = style;
    for (int k = 0; k < MD_COUNT(FIELDS); k++) {
        if (style_has(old, k) && !style_has(style, k))
            md_field_remove(sim, md_field_find(sim, FIELDS[k]));
        if (style_has(style, k) && !style_has(old, k))
            MD_TRY(md_field_add(sim, FIELDS[k], 8, 1, MD_FIELD_KEPT | MD_FIELD_RESTART, &field));
    }
    md_atom_style_find_sizes(sim);
    return MD_OK;
}

int md_atom_style_own_field(const MdSim *sim, const char *name) {
    for (int k = 0; k < MD_COUNT(FIELDS); k++)
        if (style_has(sim->atom_style, k) && strcmp(FIELDS[k], name) == 0)
            return md_field_find(sim, name);
    return -1;
}

const char *md_atom_style_name(const MdSim *sim) {
    return STYLES[sim->atom_style]->name;
}

bool md_atom_style_has(const MdSim *sim, MdBondedKind kind) {
    return STYLES[sim->atom_style]->has & (kind == MD_BONDS ? BONDS : ANGLES);
}

MdStatus md_atom_style_field(const MdSim *sim, const char *name, const char *user, int *field) {
    *field = md_field_find(sim, name);
    return *field >= 0 ? MD_OK
                       : md_fail("%s: atom_style %s has no %s%s", user, md_atom_style_name(sim), name,
                                 strcmp(name, "mass") == 0 ? " for each atom" : "");
}

MdStatus md_atom_style_needs_type_masses(const MdSim *sim, const char *user) {
    if (!sim->atoms.radius_field)
        return MD_OK;
    return md_fail("%s: with atom_style %s each atom has its own mass. Use set with mass or density", user,
                   md_atom_style_name(sim));
}

MdStatus md_atom_style_largest_molecule(const MdSim *sim, int64_t *largest) {
    int field = md_field_find(sim, "molecule");
    double most = 0;
    for (int i = 0; i < sim->atoms.host.count && field >= 0; i++)
        most = fmax(most, md_reals(&sim->atoms.host, field, 0)[i]);
    *largest = (int64_t)most;
    return md_comm_reduce_long(sim->comm, largest, 1, MD_COMM_MAX);
}
