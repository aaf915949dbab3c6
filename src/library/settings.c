// mdrun_get and mdrun_set: what a rank knows by itself, under the names that LAMMPS's library has for it.
#include "base/memory.h"
#include "base/names.h"
#include "bonded/bonded.h"
#include "command_list.h"
#include "compute/compute.h"
#include "domain/domain.h"
#include "expr/table.h"
#include "expr/variable.h"
#include "fix/external.h"
#include "io/dump/dump.h"
#include "io/thermo.h"
#include "library/data.h"
#include "pair/pair.h"
#include "style_list.h"
#include "system/atom_style.h"
#include "system/molecule.h"
#include "system/region.h"

#include <string.h>

MdStatus md_answer_rows(Mdrun *instance, int64_t rows, int columns, double **values) {
    MdAnswer *answer = &instance->answer;
    if (rows * columns >= answer->room) {
        MD_TRY(MD_RESIZE(answer->values, rows * columns + 1));
        answer->room = rows * columns + 1;
    }
    answer->array = (MdrunArray){ *values = answer->values, rows, columns};
    return MD_OK;
}

static MdStatus answer_vector(Mdrun *instance, const double *numbers, int count, bool is_integer) {
    double *values = NULL;
    MD_TRY(md_answer_rows(instance, count, 1, &values));
    for (int k = 0; k < count; k++)
        values[k] = numbers[k];
    instance->answer.array.is_integer = is_integer;
    return MD_OK;
}

MdStatus md_answer_number(Mdrun *instance, double number) {
    return answer_vector(instance, &number, 1, false);
}

// Adds a line to the text, unless it is NULL.
static MdStatus answer_line(Mdrun *instance, const char *line) {
    MdAnswer *answer = &instance->answer;
    const char *before = answer->array.text ? answer->array.text : "";
    MD_TRY(md_text_set(&answer->text, "%s%s%s", before, *before && line ? "\n" : "", line ? line : ""));
    answer->array.text = answer->text;
    return MD_OK;
}

static bool has_field(const MdSim *sim, const char *name) {
    return md_field_find(sim, name) >= 0;
}

// Each of the following leaves the answer empty if the name is not one of its own.

static MdStatus get_integers(Mdrun *instance, const char *name) {
    const MdSim *sim = &instance->sim;
    const int *ranks = sim->domain->grid.ranks, *periodic = sim->box.periodic;
    const MdTopology *topology = &sim->topology;
    const struct {
        const char *name;
        int64_t value[3];
        int more;
    } table[] = {
        {"ntimestep", {sim->step}},
        {"quit", {instance->script.quits}},
        {"nlocal", {sim->atoms.device_current ? sim->backend->view.count : sim->atoms.host.count}},
        {"natoms", {sim->atom_count}},
        {"nbonds", {topology->count[MD_BONDS]}},
        {"nangles", {topology->count[MD_ANGLES]}},
        {"ntypes", {sim->types}},
        {"nbondtypes", {topology->types[MD_BONDS]}},
        {"nangletypes", {topology->types[MD_ANGLES]}},
        {"atimestep", {sim->run.active ? sim->time_step : sim->step}},
        {"dimension", {sim->box.dimension}},
        {"box_exist", {sim->has_box}},
        {"box_change", {sim->box_changes || sim->run.box_changed || md_sim_shrinks(sim)}},
        {"triclinic", {sim->box.triclinic}},
        {"periodicity", {periodic[0], periodic[1], periodic[2]}, 2},
        {"procgrid", {ranks[0], ranks[1], ranks[2]}, 2},
        {"world_rank", {md_comm_rank(sim->comm)}},
        {"world_size", {md_comm_size(sim->comm)}},
        {"gpu", {sim->backend->has_own_memory ? sim->backend->info.index : -1}},
        {"last_thermo_step", {sim->thermo->has_row ? sim->thermo->row_step : -1}},
    };
    for (int k = 0; k < MD_COUNT(table); k++)
        if (strcmp(table[k].name, name) == 0) {
            const int64_t *value = table[k].value;
            return answer_vector(instance, (double[]){(double)value[0], (double)value[1], (double)value[2]},
                                 1 + table[k].more, true);
        }
    static const char *const flags[][2] = {
        {"q_flag", "q"}, {"molecule_flag", "molecule"}, {"rmass_flag", "mass"}, {"radius_flag", "radius"}};
    for (int k = 0; k < MD_COUNT(flags); k++)
        if (strcmp(flags[k][0], name) == 0)
            return answer_vector(instance, &(double){has_field(sim, flags[k][1])}, 1, true);
    return MD_OK;
}

// The corner of this rank's part of the box, as a fraction or not.
static void find_corner(const MdSim *sim, int upper, double fraction[3], double x[3]) {
    for (int d = 0; d < 3; d++)
        fraction[d] = sim->has_box ? md_domain_cuts(sim->domain, d)[sim->domain->at[d] + upper] : upper;
    md_box_point(&sim->box, fraction, x);
}

static MdStatus get_reals(Mdrun *instance, const char *name) {
    const MdSim *sim = &instance->sim;
    const MdUnits *units = sim->units;
    const MdBox *box = &sim->box;
    const double *lj = sim->topology.weight[0], *coulomb = sim->topology.weight[1];
    double fraction[2][3], corner[2][3];
    for (int upper = 0; upper < 2; upper++)
        find_corner(sim, upper, fraction[upper], corner[upper]);
    const struct {
        const char *name;
        const double *value;
        int more;
    } table[] = {
        {"dt", &sim->dt},
        {"atime", &(double){sim->run.active ? sim->time_base : md_sim_time(sim)}},
        {"boxlo", box->lo, 2},
        {"boxhi", box->hi, 2},
        {"xy", &box->tilt[MD_XY]},
        {"xz", &box->tilt[MD_XZ]},
        {"yz", &box->tilt[MD_YZ]},
        {"sublo", corner[0], 2},
        {"subhi", corner[1], 2},
        {"sublo_lambda", fraction[0], 2},
        {"subhi_lambda", fraction[1], 2},
        {"xlattice", &sim->lattice.spacing[0]},
        {"ylattice", &sim->lattice.spacing[1]},
        {"zlattice", &sim->lattice.spacing[2]},
        {"special_lj", (double[]){1, lj[0], lj[1], lj[2]}, 3},
        {"special_coul", (double[]){1, coulomb[0], coulomb[1], coulomb[2]}, 3},
        {"neigh_skin", &sim->neighbor.skin},
        {"boltz", &units->boltzmann},
        {"mvv2e", &units->mvv2e},
        {"ftm2v", &units->ftm2v},
        {"mv2d", &units->mv2d},
        {"nktv2p", &units->nktv2p},
        {"qqr2e", &units->qqr2e},
        {"qe2f", &units->qe2f},
        {"qqrd2e", &(double){md_sim_coulomb(sim)}},
        {"dielectric", &(double){units->qqr2e / md_sim_coulomb(sim)}},
        {"angstrom", &units->angstrom},
        {"femtosecond", &(double){units->femtosecond > 0 ? units->femtosecond : 1}},
        {"qelectron", &units->proton_charge},
        {"mass", sim->atoms.host.mass_field ? NULL : sim->mass, sim->types},
    };
    for (int k = 0; k < MD_COUNT(table); k++)
        if (table[k].value && strcmp(table[k].name, name) == 0)
            return answer_vector(instance, table[k].value, 1 + table[k].more, false);
    return MD_OK;
}

static MdStatus get_words(Mdrun *instance, const char *name) {
    const MdSim *sim = &instance->sim;
    const char *const table[][2] = {
        {"version", MD_VERSION},
        {"device", sim->backend->info.name},
        {"units", sim->units->name},
        {"atom_style", md_atom_style_name(sim)},
        {"pair_style", sim->pair ? sim->pair->name : NULL},
        {"bond_style", md_bonded_style_name(sim, MD_BONDS)},
        {"angle_style", md_bonded_style_name(sim, MD_ANGLES)},
    };
    for (int k = 0; k < MD_COUNT(table); k++)
        if (strcmp(table[k][0], name) == 0)
            return answer_line(instance, table[k][1] ? table[k][1] : "none");
    return MD_OK;
}

static MdStatus get_last_thermo(Mdrun *instance) {
    const MdThermo *thermo = instance->sim.thermo;
    int count = thermo->has_row ? thermo->shown : 0;
    double *values = NULL;
    MD_TRY(md_answer_rows(instance, 2, count, &values));
    for (int k = 0; k < count; k++) {
        values[k] = thermo->numbers[k];
        values[count + k] = md_thermo_is_integer(thermo, k);
        MD_TRY(answer_line(instance, md_thermo_title(thermo, k)));
    }
    return MD_OK;
}

// ---- Names with a second word

static MdStatus list_variables(Mdrun *instance) {
    MD_SCOPED const char **names = NULL;
    const MdVariables *all = instance->sim.variables;
    int count = 0;
    for (const MdVariable *variable = all ? all->first : NULL; variable; variable = variable->next) {
        MD_TRY(MD_RESIZE(names, count + 1));
        names[count++] = variable->name;
    }
    while (count--) // the newest is first
        MD_TRY(answer_line(instance, names[count]));
    return MD_OK;
}

static MdStatus get_ids(Mdrun *instance, char *category) {
    enum { COMPUTE, FIX, GROUP, REGION, MOLECULE, DUMP, VARIABLE };
    const MdSim *sim = &instance->sim;
    int which = 0;
    MD_TRY(md_args_choice(&(MdArgs){"ids", &category, 1}, "the category",
                          "compute fix group region molecule dump variable", &which));
    MD_TRY(answer_line(instance, NULL));
    for (const MdSource *source = sim->sources; source && which <= FIX; source = source->next)
        MD_TRY(answer_line(instance, source->kind == category[0] ? source->id : NULL));
    for (int k = 0; k < MD_MAX_GROUPS && which == GROUP; k++)
        MD_TRY(answer_line(instance, sim->groups.name[k]));
    for (const MdRegion *region = sim->regions; region && which == REGION; region = region->next)
        MD_TRY(answer_line(instance, region->id));
    for (const MdMolecule *molecule = sim->molecules; molecule && which == MOLECULE; molecule = molecule->next)
        MD_TRY(answer_line(instance, molecule->id));
    for (const MdOutput *output = sim->outputs; output && which == DUMP; output = output->next)
        MD_TRY(answer_line(instance, md_dump_id(output)));
    return which == VARIABLE ? list_variables(instance) : MD_OK;
}

#define PAIR(style) extern MD_PAIR_STYLE(style);
#define FIX(style) extern MD_FIX_STYLE(style);
#define COMPUTE(style) extern MD_COMPUTE_STYLE(style);
#define BOND(style) extern MD_BOND_STYLE(style);
#define ANGLE(style) extern MD_ANGLE_STYLE(style);
MD_EACH_PAIR_STYLE(PAIR)
MD_EACH_FIX_STYLE(FIX)
MD_EACH_COMPUTE_STYLE(COMPUTE)
MD_EACH_BOND_STYLE(BOND)
MD_EACH_ANGLE_STYLE(ANGLE)

static MdStatus get_styles(Mdrun *instance, const char *category) {
#define PAIR_ROW(style) {"pair", md_pair_style_##style.name},
#define FIX_ROW(style) {"fix", md_fix_style_##style.name},
#define COMPUTE_ROW(style) {"compute", md_compute_style_##style.name},
#define BOND_ROW(style) {"bond", md_bond_style_##style.name},
#define ANGLE_ROW(style) {"angle", md_angle_style_##style.name},
#define COMMAND_ROW(word) {"command", #word},
    const char *const table[][2] = {MD_EACH_PAIR_STYLE(PAIR_ROW) MD_EACH_FIX_STYLE(FIX_ROW) MD_EACH_COMPUTE_STYLE(
        COMPUTE_ROW) MD_EACH_BOND_STYLE(BOND_ROW) MD_EACH_ANGLE_STYLE(ANGLE_ROW) MD_EACH_COMMAND(COMMAND_ROW)};
    for (int k = 0; k < MD_COUNT(table); k++)
        MD_TRY(answer_line(instance, strcmp(table[k][0], category) == 0 ? table[k][1] : NULL));
    return MD_OK;
}

static MdStatus get_variable_style(Mdrun *instance, const char *name) {
    MdVariable *variable = NULL;
    MD_TRY(md_variable_need(&instance->sim, name, "mdrun_get", &variable));
    char styles[] = MD_VARIABLE_STYLES, *rest = styles;
    for (unsigned k = 0; k < variable->style; k++)
        strsep(&rest, " ");
    return answer_line(instance, strsep(&rest, " "));
}

static MdStatus get_variable(Mdrun *instance, const char *name) {
    MD_SCOPED char *text = NULL;
    MdVariable *variable = NULL;
    MD_TRY(md_variable_need(&instance->sim, name, "mdrun_get", &variable));
    if (variable->style == MD_STYLE_INTERNAL || variable->style == MD_STYLE_TIMER)
        return md_answer_number(instance, variable->number);
    if (variable->style >= MD_STYLE_FORMAT)
        return md_fail("The variable '%s' has a formula, which needs mdrun_evaluate", name);
    MD_TRY(md_variable_text(&instance->sim, name, &text));
    return answer_line(instance, text);
}

static MdStatus get_about(Mdrun *instance, const char *name, const char *word) {
    if (md_name_matches("ids?*", name))
        return get_ids(instance, (char *)word);
    if (md_name_matches("styles?*", name))
        return get_styles(instance, word);
    if (md_name_matches("variable?*", name))
        return get_variable_style(instance, word);
    const MdKeyword *keyword = md_name_matches("keyword?*", name) ? md_keyword_find(word) : NULL;
    return keyword ? answer_line(instance, keyword->title) : MD_OK;
}

MdStatus md_library_get(Mdrun *instance, const char *name) {
    const MdrunArray *answer = &instance->answer.array;
    int field = md_library_field(&instance->sim, name);
    if (field >= 0)
        return md_library_get_field(instance, field, md_field(&instance->sim.atoms.host, field)->columns);
    if (strncmp(name, "v_", 2) == 0)
        return get_variable(instance, name + 2);
    if (strcmp(name, "last_thermo") == 0)
        return get_last_thermo(instance);
    if (strchr(name, ' '))
        MD_TRY(get_about(instance, name, strchr(name, ' ') + 1));
    static MdStatus (*const tables[])(Mdrun *, const char *) = {get_integers, get_reals, get_words};
    for (int k = 0; k < MD_COUNT(tables) && !answer->values && !answer->text; k++)
        MD_TRY(tables[k](instance, name));
    return answer->values || answer->text ? MD_OK : md_fail("This system has no setting or per-atom array '%s'", name);
}

// ---- Setting

static MdStatus check_numbers(const char *name, const MdrunArray *given, int64_t count) {
    if (!given->values || given->rows * given->columns != count)
        return md_fail("%s needs %lld numbers", name, (long long)count);
    for (int64_t k = 0; k < count; k++)
        if (!isfinite(given->values[k]))
            return md_fail("%s: a number is not finite", name);
    return MD_OK;
}

static MdStatus set_variable(MdSim *sim, const char *name, const MdrunArray *given) {
    MdVariable *variable = md_variable_find(sim, name);
    md_plan_note_edit(sim, MD_EDITED_VALUES);
    if (!given->text) {
        MD_TRY(check_numbers(name, given, 1));
        return md_variable_set(sim, name, given->values[0]);
    }
    if (!variable || variable->style != MD_STYLE_STRING)
        return md_fail("There is no variable '%s' of style string", name);
    return md_text_set(&variable->words[0], "%s", given->text);
}

static MdStatus set_masses(MdSim *sim, const MdrunArray *given) {
    MD_TRY(md_sim_needs_box(sim, "mass"));
    MD_TRY(md_atom_style_needs_type_masses(sim, "mass"));
    MD_TRY(check_numbers("mass", given, sim->types + 1));
    for (int type = 1; type <= sim->types; type++)
        if (given->values[type] <= 0 && given->values[type] != sim->mass[type])
            return md_fail("mass: that of type %d must be positive", type);
    memcpy(sim->mass + 1, given->values + 1, (size_t)sim->types * sizeof *sim->mass);
    md_plan_note_edit(sim, MD_EDITED_SETTINGS | MD_EDITED_VELOCITIES | MD_EDITED_PAIRS);
    return MD_OK;
}

MdStatus md_library_find_part(const MdSim *sim, const char *name, MdExternal **external, const char **part) {
    MD_SCOPED char *id = NULL;
    *part = strchrnul(name, '.');
    MD_TRY(md_text_set(&id, "%.*s", (int)(*part - name - 2), name + 2));
    return md_external_need(sim, id, external);
}

static MdStatus set_external(MdSim *sim, const char *name, const MdrunArray *given) {
    MdExternal *external = NULL;
    const char *part = NULL;
    MD_TRY(md_library_find_part(sim, name, &external, &part));
    MdSource *source = &external->fix.source;
    bool is_energy = strcmp(part, ".energy") == 0, is_virial = strcmp(part, ".virial") == 0;
    if (!is_energy && !is_virial && strcmp(part, ".vector") != 0)
        return md_fail("A fix external has no part '%s'", part);
    int count = is_energy ? 1 : is_virial ? 6 : (int)(given->rows * given->columns);
    MD_TRY(check_numbers(name, given, count));
    if (is_energy || is_virial)
        return md_plan_edit_values(sim, is_energy ? source->scalar : external->given_virial, given->values, count);
    if (count != source->length)
        MD_TRY(md_source_renew_values(sim, source, (size_t)count, &source->vector));
    source->length = count;
    return md_plan_edit_values(sim, source->vector, given->values, count);
}

MdStatus md_library_set(Mdrun *instance, const char *name, const MdrunArray *given) {
    MdSim *sim = &instance->sim;
    if (strncmp(name, "v_", 2) == 0)
        return set_variable(sim, name + 2, given);
    bool is_field = md_library_field(sim, name) >= 0;
    sim->thermo->row_holds &= md_comm_size(sim->comm) > 1; // several ranks must agree on that
    if (strcmp(name, "mass") == 0)
        return set_masses(sim, given);
    return is_field || strncmp(name, "f_", 2) != 0 ? md_library_set_field(instance, name, given)
                                                   : set_external(sim, name, given);
}
