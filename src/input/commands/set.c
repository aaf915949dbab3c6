// set
#include "base/log.h"
#include "base/random.h"
#include "input/command.h"
#include "input/select.h"
#include "system/atom_style.h"
#include "system/choose.h"
#include "system/lookup.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

typedef enum {
    X,
    VX = X + 3,
    TYPE = VX + 3,
    CHARGE,
    MOLECULE,
    DIAMETER,
    MASS,
    DENSITY,
    DISC_DENSITY,
    IMAGE,
    FRACTION,
    RATIO,
    SUBSET,
    BOND,
    ANGLE,
    INTEGER_PROPERTY,
    REAL_PROPERTY
} Keyword;
static const char KEYWORDS[] = "x y z vx vy vz type charge mol diameter mass density density/disc image type/fraction "
                               "type/ratio type/subset bond angle";

// N, *, *N, N* or M*N.
static MdStatus read_range(MdArgs *args, int64_t range[2]) {
    MD_SCOPED char *first = NULL;
    const char *word = NULL;
    MD_TRY(md_args_word(args, "the range", &word));
    MD_TRY(md_text_set(&first, "%.*s", (int)strcspn(word, "*"), word));
    const char *last = strchr(word, '*') ? strchr(word, '*') + 1 : first;
    range[0] = 0, range[1] = INT64_MAX;
    if (!*word || (*first && !md_parse_integer(first, range)) || (*last && !md_parse_integer(last, range + 1)) ||
        range[0] < 0 || range[0] > range[1])
        return md_fail("set: '%s' is not a number or a range such as 1*3", word);
    return MD_OK;
}

static MdStatus read_selection(MdSim *sim, MdArgs *args, bool **chosen) {
    enum { BY_ID, BY_TYPE, BY_MOLECULE, BY_GROUP, BY_REGION };
    const MdView *host = &sim->atoms.host;
    uint32_t group = MD_GROUP_ALL;
    MdRegion *region = NULL;
    int style = 0, molecule = 0, first = 0, last = 0;
    int64_t range[2] = {0, 0};
    MD_TRY(md_args_choice(args, "style", "atom type mol group region", &style));
    if (style == BY_MOLECULE)
        MD_TRY(md_atom_style_field(sim, "molecule", "set", &molecule));
    if (style == BY_GROUP) {
        MD_TRY(md_group_arg(&sim->groups, args, &group));
    } else if (style == BY_REGION) {
        MD_TRY(md_region_arg(sim, args, &region));
    } else if (style == BY_TYPE) {
        MD_TRY(md_types_arg(sim, args, MD_ATOM_TYPES, &first, &last));
        range[0] = first, range[1] = last;
    } else {
        MD_TRY(read_range(args, range));
    }
    MD_TRY(md_select_atoms(sim, group, region, chosen));
    for (int i = 0; i < host->count && style < BY_GROUP; i++) {
        int64_t key = style == BY_ID     ? md_ids(host)[i]
                      : style == BY_TYPE ? md_types(host)[i]
                                         : (int64_t)md_reals(host, molecule, 0)[i];
        (*chosen)[i] = key >= range[0] && key <= range[1];
    }
    return MD_OK;
}

// What the field of atom i gets for a number of the script.
static double stored(const MdSim *sim, Keyword keyword, int i, double number) {
    if (keyword != DENSITY && keyword != DISC_DENSITY)
        return keyword == DIAMETER ? number / 2 : number;
    double radius = sim->atoms.radius_field ? md_reals(&sim->atoms.host, sim->atoms.radius_field, 0)[i] : 0;
    return number * (keyword == DISC_DENSITY && radius > 0 ? M_PI * radius * radius : md_sphere_volume(radius));
}

// Takes a number or a variable, and writes it to one column of the chosen atoms.
static MdStatus set_column(MdSim *sim, MdArgs *args, const bool *chosen, Keyword keyword, int field, int column) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED double *numbers = NULL;
    MdValue value;
    bool is_int = keyword == IMAGE || keyword == INTEGER_PROPERTY;
    bool whole = is_int || keyword == TYPE || keyword == MOLECULE;
    double least = keyword == TYPE                              ? 1
                   : keyword == MOLECULE || keyword == DIAMETER ? 0
                   : is_int                                     ? -INT32_MAX
                   : keyword >= MASS && keyword <= DISC_DENSITY ? DBL_MIN
                                                                : -INFINITY;
    double most = keyword == TYPE ? sim->types : is_int ? INT32_MAX : INFINITY;
    int type = 0;
    if (keyword == TYPE && md_label_take(&sim->labels, args, MD_ATOM_TYPES, &type))
        value = (MdValue){MD_VALUE_CONSTANT, .constant = type};
    else
        MD_TRY(md_value_arg(args, "the value", &value));
    MD_TRY(md_select_values(sim, &value, &numbers));
    if (whole && !numbers && value.constant != trunc(value.constant))
        return md_fail("set: %s is not an integer", value.text);
    MD_TRY(md_edit_atoms(sim));
    for (int i = 0; i < host->count; i++) {
        double number = numbers ? numbers[i] : value.constant;
        number = whole ? trunc(number) : number;
        if (chosen[i] && !(isfinite(number) && number >= least && number <= most))
            return md_fail("set: the value %g for atom %" PRId64 " is out of range", number, md_ids(host)[i]);
        if (chosen[i] && md_field(host, field)->bytes == sizeof(double))
            md_reals(host, field, column)[i] = stored(sim, keyword, i, number);
        else if (chosen[i])
            md_ints(host, field, column)[i] = (int)number;
    }
    return MD_OK;
}

// Narrows the chosen atoms to those whose type it changes.
static MdStatus set_random_types(MdSim *sim, MdArgs *args, Keyword keyword, bool *chosen) {
    const MdView *host = &sim->atoms.host;
    int type = 0, seed = 0;
    int64_t wanted = 0;
    double fraction = 0;
    MD_TRY(md_type_arg(sim, args, MD_ATOM_TYPES, &type));
    if (keyword == SUBSET)
        MD_TRY(md_args_long(args, "the subset", 0, INT64_MAX, &wanted));
    else
        MD_TRY(md_args_nonnegative(args, "the fraction", &fraction));
    if (fraction > 1)
        return md_fail("set: the fraction must be at most 1, not %g", fraction);
    MD_TRY(md_args_int(args, "the seed", 1, keyword == FRACTION ? INT32_MAX : MD_RANMAR_LARGEST_SEED, &seed));
    MD_TRY(md_edit_atoms(sim));
    if (keyword == RATIO) {
        MD_TRY(md_choose_count(sim, chosen, &wanted));
        wanted = (int64_t)(fraction * (double)wanted);
    }
    if (keyword != FRACTION && !sim->dry)
        MD_TRY(md_choose_atoms(sim, seed, wanted, chosen));
    for (int i = 0; i < host->count; i++) {
        if (chosen[i] && keyword == FRACTION) {
            double x[3];
            md_get3(host, MD_X, i, x);
            MdPark park = md_park_at(seed, x);
            chosen[i] = md_park_uniform(&park) <= fraction;
        }
        if (chosen[i])
            md_types(host)[i] = type;
    }
    return MD_OK;
}

// Of the bonds or angles whose atoms are all chosen, which it switches on. It counts them.
static MdStatus set_bonded_types(MdSim *sim, MdArgs *args, MdBondedKind kind, const bool *chosen, int64_t *changed) {
    MD_SCOPED MdBonded *list = NULL, *marked = NULL;
    MD_SCOPED int64_t *marks = NULL;
    int64_t count = 0;
    int type = 0;
    MD_TRY(md_topology_needs(sim, kind, args->command));
    MD_TRY(md_type_arg(sim, args, md_bonded_type_kind(kind), &type));
    MD_TRY(md_edit_atoms(sim));
    MD_TRY(MD_NEW(marks, sim->atoms.host.count));
    for (int i = 0; i < sim->atoms.host.count; i++)
        marks[i] = chosen[i];
    MD_TRY(md_topology_list(sim, kind, &list, &count));
    MD_TRY(md_lookup_bonded(sim, marks, kind, list, count, &marked));
    for (int64_t k = 0; k < count; k++)
        if (marked[k].atom[0] + marked[k].atom[1] + marked[k].atom[2] == md_bonded_atoms(kind)) {
            list[k].type = type;
            list[k].off = false;
            ++*changed;
        }
    MD_TRY(md_comm_reduce_long(sim->comm, changed, 1, MD_COMM_SUM));
    return md_topology_replace(sim, kind, list, count);
}

static MdStatus apply(MdSim *sim, MdArgs *args, Keyword keyword, bool *chosen) {
    int field = MD_TYPE;
    if (keyword >= FRACTION)
        return set_random_types(sim, args, keyword, chosen);
    if (keyword < TYPE)
        return set_column(sim, args, chosen, keyword, keyword < VX ? MD_X : MD_V, (int)keyword % 3);
    if (keyword == CHARGE || keyword == MOLECULE)
        MD_TRY(md_atom_style_field(sim, keyword == CHARGE ? "q" : "molecule", "set", &field));
    if (keyword >= DIAMETER && keyword <= DISC_DENSITY)
        MD_TRY(md_atom_style_field(sim, keyword == DIAMETER ? "radius" : "mass", "set", &field));
    if (keyword == DISC_DENSITY && sim->box.dimension != 2)
        return md_fail("set: density/disc is only for 2d");
    if (keyword != IMAGE)
        return set_column(sim, args, chosen, keyword, field, 0);
    for (int d = 0; d < 3; d++)
        if (!md_args_take(args, "NULL"))
            MD_TRY(set_column(sim, args, chosen, keyword, MD_IMAGE, d));
    return MD_OK;
}

static MdStatus set_property(MdSim *sim, MdArgs *args, const bool *chosen) {
    MdValue property;
    MdValueInfo info;
    MdOperand column;
    MD_TRY(md_value_parse(args->word[args->next++], MD_VALUE_ATTRIBUTE, args->command, &property));
    MD_TRY(md_value_check(sim, &property, MD_PER_ATOM, &info));
    MD_TRY(md_value_plan(sim, &property, MD_PER_ATOM, &column));
    return set_column(sim, args, chosen, info.integer ? INTEGER_PROPERTY : REAL_PROPERTY, column.field, column.at);
}

MD_COMMAND(set) {
    MD_SCOPED bool *selected = NULL, *chosen = NULL;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(read_selection(sim, args, &selected));
    MD_TRY(MD_NEW(chosen, sim->atoms.host.count));
    md_log(sim->log, "Setting atom values ...\n");
    do {
        const char *name = md_args_peek(args);
        int keyword = 0;
        int64_t count = 0;
        memcpy(chosen, selected, (size_t)sim->atoms.host.count * sizeof *chosen);
        if (!md_is_property(name))
            MD_TRY(md_args_choice(args, "keyword", KEYWORDS, &keyword));
        if (keyword == BOND || keyword == ANGLE) {
            MD_TRY(set_bonded_types(sim, args, keyword == BOND ? MD_BONDS : MD_ANGLES, chosen, &count));
        } else {
            MD_TRY(md_is_property(name) ? set_property(sim, args, chosen) : apply(sim, args, keyword, chosen));
            MD_TRY(md_choose_count(sim, chosen, &count));
        }
        md_log(sim->log, "  %" PRId64 " settings made for %s\n", count, name);
    } while (md_args_more(args));
    return MD_OK;
}
