// read_data, write_data and write_coeff.
#include "state/data.h"
#include "base/memory.h"
#include "base/names.h"
#include "domain/domain.h"
#include "fix/property_atom.h"
#include "input/command.h"
#include "pair/pair.h"
#include "plan/plan.h"
#include "state/path.h"

static MdStatus take_add(const MdSim *sim, MdArgs *args, MdDataOptions *options) {
    options->mode = md_args_take(args, "append") ? MD_DATA_APPEND : MD_DATA_ADD;
    if (options->mode == MD_DATA_APPEND || md_args_take(args, "merge"))
        return MD_OK;
    MD_TRY(md_args_long(args, "the ID offset (or append or merge)", 0, MD_LARGEST_ID, &options->id_offset));
    if (md_field_find(sim, "molecule") >= 0)
        MD_TRY(md_args_long(args, "the molecule ID offset", 0, INT32_MAX, &options->molecule_offset));
    return MD_OK;
}

static MdStatus take_fix(const MdSim *sim, MdArgs *args, MdDataOptions *options) {
    MdDataFix *fix = &options->fixes[options->fix_count++];
    MdSource *source = NULL;
    const char *id = NULL;
    MD_TRY(md_args_word(args, "the ID of a fix", &id));
    MD_TRY(md_source_need(sim, 'f', id, args->command, &source));
    if (!md_fix_adds_properties(source))
        return md_fail("read_data: fix %s reads no section of a data file; only fix property/atom does", source->style);
    *fix = (MdDataFix){source, .title = id};
    if (!md_args_take(args, "NULL"))
        MD_TRY(md_args_word(args, "a header string or NULL", &fix->header));
    return md_args_take(args, "NULL") ? MD_OK : md_args_word(args, "the title of the section", &fix->title);
}

static MdStatus take_read_keyword(MdSim *sim, MdArgs *args, MdDataOptions *options) {
    static const char unused_space[] = "extra/@(bond|angle|dihedral|improper|special)/@(types|per/atom)";
    const char *word = NULL;
    int unused = 0;
    if (md_args_take(args, "add")) {
        MD_TRY(take_add(sim, args, options));
    } else if (md_args_take(args, "offset")) {
        MD_TRY(md_args_int(args, "a type offset", 0, MD_MAX_TYPES, &options->type_offset));
        for (int k = 0; k < 4; k++) // the last two are for dihedrals and impropers
            MD_TRY(md_args_int(args, "a type offset", 0, MD_MAX_BONDED_TYPES,
                               k < MD_BONDED_KINDS ? &options->bonded_offset[k] : &unused));
    } else if (md_args_take(args, "shift")) {
        for (int d = 0; d < 3; d++)
            MD_TRY(md_args_real(args, "the shift", &options->shift[d]));
    } else if (md_args_take(args, "extra/atom/types")) {
        MD_TRY(md_args_int(args, "extra/atom/types", 0, MD_MAX_TYPES, &options->extra_types));
    } else if (md_args_take(args, "extra/bond/types")) {
        MD_TRY(md_args_int(args, "extra/bond/types", 0, MD_MAX_BONDED_TYPES, &options->extra_bonded[MD_BONDS]));
    } else if (md_args_take(args, "extra/angle/types")) {
        MD_TRY(md_args_int(args, "extra/angle/types", 0, MD_MAX_BONDED_TYPES, &options->extra_bonded[MD_ANGLES]));
    } else if (md_name_matches(unused_space, md_args_peek(args))) {
        MD_TRY(md_args_word(args, "a keyword", &word));
        MD_TRY(md_args_int(args, word, 0, INT32_MAX, &unused));
    } else if (md_args_take(args, "group")) {
        MD_TRY(md_args_word(args, "the group", &word));
        MD_TRY(md_group_define(&sim->groups, word, &options->group));
    } else if (md_args_take(args, "fix")) {
        MD_TRY(take_fix(sim, args, options));
    } else if (md_args_take(args, "nocoeff")) {
        options->skips_coeffs = true;
    } else {
        return md_args_unknown(args);
    }
    return MD_OK;
}

static MdStatus check_options(const MdSim *sim, const MdDataOptions *options) {
    bool adds = options->mode != MD_DATA_NEW;
    if (adds && !sim->has_box)
        return md_fail("read_data: the keyword add needs a simulation box to add to");
    if (!adds && sim->has_box)
        return md_fail("read_data: once the simulation box is defined, the keyword add is needed");
    if (!adds && (options->type_offset || options->bonded_offset[MD_BONDS] || options->bonded_offset[MD_ANGLES] ||
                  md_dot(options->shift, options->shift) > 0))
        return md_fail("read_data: offset and shift need the keyword add");
    if (adds && options->extra_types)
        return md_fail("read_data: extra/atom/types is only possible when the file defines the box");
    if (sim->box.dimension == 2 && options->shift[2] != 0)
        return md_fail("read_data: the shift along z must be 0 in 2d");
    return MD_OK;
}

MD_COMMAND(read_data) {
    const char *path = NULL;
    MD_SCOPED MdDataFix *fixes = NULL;
    MD_TRY(MD_NEW(fixes, args->count));
    MdDataOptions options = {MD_DATA_NEW, .fixes = fixes};
    MD_TRY(md_args_word(args, "the file", &path));
    while (md_args_more(args))
        MD_TRY(take_read_keyword(sim, args, &options));
    MD_TRY(check_options(sim, &options));
    return md_data_read(sim, path, &options);
}

MD_COMMAND(write_data) {
    const char *name = NULL;
    int pairs = MD_COEFFS_II, types = 0;
    bool coeffs = true, lists_labels = true, with_fixes = true;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_args_word(args, "the file", &name));
    while (md_args_more(args)) {
        if (md_args_take(args, "pair"))
            MD_TRY(md_args_choice(args, "pair", "ii ij", &pairs));
        else if (md_args_take(args, "types"))
            MD_TRY(md_args_choice(args, "types", "numeric labels", &types));
        else if (md_args_take(args, "nocoeff"))
            coeffs = false;
        else if (md_args_take(args, "nolabelmap"))
            lists_labels = false;
        else if (md_args_take(args, "nofix"))
            with_fixes = false;
        else if (!md_args_take(args, "noinit"))
            return md_args_unknown(args);
    }
    if (coeffs && pairs == MD_COEFFS_II)
        md_pair_warn_if_unmixed(sim);
    if (sim->dry)
        return MD_OK;
    MD_SCOPED char *path = NULL;
    MD_TRY(md_path_for_step(&path, name, sim->step));
    MD_TRY(md_edit_atoms(sim));
    MD_TRY(md_domain_fit_box(sim));
    return md_data_write(sim, path, coeffs ? pairs : MD_COEFFS_NONE, (MdDataLabels){lists_labels, types}, with_fixes);
}

MD_COMMAND(write_coeff) {
    const char *path = NULL;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_args_word(args, "the file", &path));
    MD_TRY(md_args_end(args));
    return sim->dry ? MD_OK : md_data_write_coeffs(sim, path);
}
