// fix property/atom: more values for each atom. They are fields, which others find by name: those that some atom styles
// have (system/atom_style.h), and the script's own properties (expr/value.h).
#include "fix/property_atom.h"

#include "base/memory.h"
#include "expr/value.h"
#include "fix/fix.h"
#include "kernel/op/checks.h"
#include "system/atom_style.h"

#include <string.h>

static const struct { const char *keyword, *field; } standard[] = {{"mol", "molecule"}, {"q", "q"}, {"rmass", "mass"}};

bool md_property_is_integer(const char *name) {
    return name[0] == 'i' || strcmp(name, "molecule") == 0;
}

const char *md_property_keyword(const char *name) {
    for (int k = 0; k < MD_COUNT(standard); k++)
        if (strcmp(standard[k].field, name) == 0)
            return standard[k].keyword;
    return name;
}

// Two properties must differ in more than their prefixes, as in LAMMPS.
static MdStatus check_unused(const MdSim *sim, const char *name) {
    MD_FOR_FIELDS (f, sim, MD_FIELD_USED) {
        const char *other = sim->atoms.name[f];
        bool both_own = md_is_property(name) && md_is_property(other);
        if (both_own ? strcmp(strchr(name, '_'), strchr(other, '_')) == 0 : strcmp(name, other) == 0)
            return md_fail("fix property/atom: the atoms have %s already", md_property_keyword(other));
    }
    return MD_OK;
}

static MdStatus add_field(MdSim *sim, MdFix *fix, MdArgs *args) {
    const char *name = NULL;
    int columns = 1, field = 0;
    for (int k = 0; k < MD_COUNT(standard) && !name; k++)
        name = md_args_take(args, standard[k].keyword) ? standard[k].field : NULL;
    if (!name && !md_is_property(md_args_peek(args)))
        return md_args_unknown(args);
    if (!name)
        MD_TRY(md_args_id(args, "the name of a property", &name));
    if (name[1] == '2')
        MD_TRY(md_args_int(args, "the number of columns", 1, UINT16_MAX, &columns));
    MD_TRY(check_unused(sim, name));
    return md_owned_field_add(sim, &fix->source.owned_fields, name, columns, MD_FIELD_KEPT | MD_FIELD_RESTART, &field);
}

// The forces of the last run may have read the fields, so they cannot be evaluated again.
static void destroy(MdSim *sim, MdSource *source) {
    for (int k = 0; k < source->owned_fields.count; k++)
        sim->backend->has_lists &= md_is_property(sim->atoms.name[source->owned_fields.field[k]]);
    md_owned_fields_remove(sim, &source->owned_fields);
    md_atom_style_find_sizes(sim);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    fix->source.destroy = destroy;
    fix->source.adopt = md_source_adopt_zeros;
    while (md_args_more(args)) // ghosts always get what the forces need
        MD_TRY(md_args_take(args, "ghost") ? md_args_bool(args, "ghost", &(bool){false}) : add_field(sim, fix, args));
    md_atom_style_find_sizes(sim);
    return fix->source.owned_fields.count ? MD_OK : md_values_missing(args);
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    MdMassCheck check = {
        "it has no mass: with rmass in fix property/atom, each atom needs one from set or a data file"};
    for (int k = 0; k < fix->source.owned_fields.count && !sim->dry; k++)
        if (fix->source.owned_fields.field[k] == sim->atoms.host.mass_field)
            MD_TRY(md_plan_map(sim, check_masses, MD_OWNED, 0, &check, MD_NO_SUM));
    return MD_OK;
}

MD_FIX_STYLE(property_atom) = {"property/atom", sizeof(MdFix), create, .hook[MD_INIT] = init, .precedes_box = true};

bool md_fix_adds_properties(const MdSource *source) {
    return md_fix_style(source) == &md_fix_style_property_atom;
}
