#include "fix/fix.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/names.h"
#include "compute/compute.h"
#include "fix/dynamic_group.h"
#include "io/text_file.h"
#include "plan/time.h"
#include "style_list.h"

#include <string.h>

#define DECLARE(name) extern MD_FIX_STYLE(name);
MD_EACH_FIX_STYLE(DECLARE)
#define ADDRESS(name) &md_fix_style_##name,
static const MdFixStyle *const styles[] = {MD_EACH_FIX_STYLE(ADDRESS)};

MdStatus md_fix_create(MdSim *sim, MdArgs *args) {
    const char *id = NULL, *name = NULL;
    uint32_t group = 0;
    MD_TRY(md_args_id(args, "the ID", &id));
    MD_TRY(md_group_arg(&sim->groups, args, &group));
    MD_TRY(md_args_word(args, "the style", &name));
    int position = 0;
    MD_TRY(md_name_find("fix", name, styles, MD_COUNT(styles), &position));
    const MdFixStyle *style = styles[position];
    if (!style->precedes_box)
        MD_TRY(md_sim_needs_box(sim, args->command));
    MdSource *source = md_source_find(sim, 'f', id);
    if (source && ((MdFix *)source)->style != style)
        return md_fail("fix: '%s' is already a fix %s; unfix it first", id, source->style);
    if (source && source->group != group)
        md_warn(sim->log, "fix %s for group %s replaces the one for group %s. To have both, give them different IDs",
                id, md_group_name(&sim->groups, group), md_group_name(&sim->groups, source->group));

    MD_SCOPED char *command = NULL;
    MD_TRY(md_text_set(&command, "fix %s", style->name));
    MD_TRY(md_fix_close_file(source));
    MD_TRY(md_comm_agree(sim->comm)); // files fail on one rank only, and all must keep the same fixes
    MD_TRY(md_source_new(sim, 'f', id, style->bytes, &source));
    source->style = style->name;
    source->group = group;
    ((MdFix *)source)->style = style;
    MdArgs own = {command, args->word, args->count, args->next};
    args->next = args->count;
    if (style->create(sim, (MdFix *)source, &own) == MD_OK && md_args_end(&own) == MD_OK &&
        md_comm_agree(sim->comm) == MD_OK)
        return MD_OK;
    return md_source_abandon(sim, source);
}

MdStatus md_fix_close_file(MdSource *source) {
    MdTextFile *file = source && source->kind == 'f' ? ((MdFix *)source)->file : NULL;
    return file ? md_text_file_close(file, true) : MD_OK;
}

MdStatus md_fix_modify(MdSim *sim, MdFix *fix, MdArgs *args) {
    bool yes = false, energy = md_args_take(args, "energy");
    if (energy || md_args_take(args, "virial")) {
        const char *what = energy ? "energy" : "virial";
        MD_TRY(md_args_bool(args, what, &yes));
        if (yes && !(energy ? fix->style->has_energy : fix->virial != NULL))
            return md_fail("fix_modify: %s yes is not supported by fix %s", what, fix->style->name);
        if (energy)
            fix->source.adds_energy = yes;
        else
            fix->source.virial = yes ? fix->virial : NULL;
        return MD_OK;
    }
    if (md_args_take(args, "dynamic/dof")) // it concerns rigid bodies alone
        return md_args_bool(args, "dynamic/dof", &yes);
    int level = 0; // of an integrator that mdrun does not have
    if (md_args_take(args, "respa"))
        return md_args_int(args, "respa", 0, INT32_MAX, &level);
    return fix->style->modify ? fix->style->modify(sim, fix, args) : md_args_unknown(args);
}

MdStatus md_fix_keep_tallies(MdSim *sim, MD_UNUSED MdFix *fix) {
    bool per_atom = false;
    for (const MdSource *source = sim->sources; source; source = source->next)
        per_atom |= source->kind == 'c' && md_compute_style(source)->needs_atom_tallies;
    return md_plan_tally_at_stalls(sim, per_atom);
}

bool md_fixes_change_timestep(const MdSim *sim) {
    for (const MdSource *source = sim->sources; source; source = source->next)
        if (source->kind == 'f' && md_fix_style(source)->changes_timestep)
            return true;
    return false;
}

bool md_fixes_change_count(const MdSim *sim) {
    for (const MdSource *source = sim->sources; source; source = source->next)
        if (source->kind == 'f' && ((const MdFix *)source)->changes_count)
            return true;
    return false;
}

MdStatus md_fixes_call(MdSim *sim, MdHook hook) {
    if (sim->groups.dynamic && (hook == MD_SETUP || hook == MD_POST_FORCE))
        MD_TRY(md_dynamic_groups_update(sim, hook == MD_SETUP));
    if (hook == MD_SETUP)
        MD_TRY(md_computes_setup(sim));
    for (MdSource *source = sim->sources; source; source = source->next) {
        MdFix *fix = (MdFix *)source;
        if (source->kind != 'f')
            continue;
        if (hook == MD_INIT) {
            source->read_step = -1;
            fix->read_early = false;
        }
        // A wait at the start of the step spares a later one, which would part the forces from their pass.
        if (fix->style->needs_timestep && (fix->style->hook[hook] || hook == MD_INITIAL_INTEGRATE))
            MD_TRY(md_plan_sync_time(sim));
        if (fix->style->hook[hook])
            MD_TRY(fix->style->hook[hook](sim, fix));
    }
    return MD_OK;
}
