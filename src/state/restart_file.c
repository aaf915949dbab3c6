// The content of a restart file; docs/formats.md lists it. A change needs a new version in archive_array.h.
#include "base/log.h"
#include "base/memory.h"
#include "base/names.h"
#include "bonded/bonded.h"
#include "comm/comm.h"
#include "domain/domain.h"
#include "pair/pair.h"
#include "plan/skin.h"
#include "state/lineage.h"
#include "state/restart.h"
#include "state/restart_saved.h"
#include "system/atom_style.h"
#include "system/boundary.h"
#include "system/capacity.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// The settings that do not pass straight between the file and the simulation.
typedef struct {
    int types, ranks[3];
    int64_t time_step;
    double least_box[3][2], shrink_margin[3];
} Layout;

static MdStatus pass_numbers(MdSim *sim, MdArchive *archive, Layout *layout) {
    MdBox *box = &sim->box;
    const struct {
        const char *name;
        MdArchiveType type;
        int count;
        void *values;
    } table[] = {
        {"step", MD_ARCHIVE_LONG, 1, &sim->step},
        {"timestep", MD_ARCHIVE_REAL, 1, &sim->dt},
        {"time_base", MD_ARCHIVE_REAL, 1, &sim->time_base},
        {"time_base_step", MD_ARCHIVE_LONG, 1, &layout->time_step},
        {"atom_count", MD_ARCHIVE_LONG, 1, &sim->atom_count},
        {"types", MD_ARCHIVE_INT, 1, &layout->types},
        {"ghost_cutoff", MD_ARCHIVE_REAL, 1, &sim->neighbor.ghost_cutoff},
        {"ranks", MD_ARCHIVE_INT, 3, layout->ranks},
        {"box/dimension", MD_ARCHIVE_INT, 1, &box->dimension},
        {"box/triclinic", MD_ARCHIVE_INT, 1, &box->triclinic},
        {"box/boundary", MD_ARCHIVE_CHAR, 6, sim->boundary},
        {"box/lo", MD_ARCHIVE_REAL, 3, box->lo},
        {"box/hi", MD_ARCHIVE_REAL, 3, box->hi},
        {"box/tilt", MD_ARCHIVE_REAL, 3, box->tilt},
        {"box/least", MD_ARCHIVE_REAL, 6, layout->least_box},
        {"box/shrink_margin", MD_ARCHIVE_REAL, 3, layout->shrink_margin},
    };
    for (int k = 0; k < MD_COUNT(table); k++)
        MD_TRY(md_archive_values(archive, table[k].name, table[k].type, table[k].count, table[k].values));
    return MD_OK;
}

static MdStatus pass_cuts(const MdSim *sim, MdArchive *archive) {
    int64_t count = (int64_t)(md_domain_cut_bytes(sim->domain) / sizeof(double));
    return md_archive_values(archive, "cuts", MD_ARCHIVE_REAL, count, sim->domain->cuts);
}

static MdStatus pass_field(MdSim *sim, MdArchive *archive, const char *name, int field) {
    MD_SCOPED char *path = NULL;
    MD_TRY(md_text_set(&path, "atoms/%s", name));
    return md_archive_field(archive, path, &sim->atoms.host, field);
}

// The bonds, angles and special neighbours themselves are fields.
static MdStatus pass_topology(MdSim *sim, MdArchive *archive) {
    MdTopology *topology = &sim->topology;
    MD_SCOPED char *styles = NULL;
    if (archive->version < MD_RESTART_BONDED_VERSION)
        return MD_OK;
    MD_TRY(md_archive_values(archive, "bonded/types", MD_ARCHIVE_INT, MD_BONDED_KINDS, topology->types));
    MD_TRY(md_archive_values(archive, "bonded/weights", MD_ARCHIVE_REAL, 6, topology->weight));
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        if (topology->types[kind] < 0 || topology->types[kind] > MD_MAX_BONDED_TYPES)
            return md_archive_damaged(archive, "bonded/types");
    MD_TRY(md_bonded_describe(sim, &styles));
    MD_TRY(md_archive_text(archive, "bonded/styles", &styles));
    return archive->writes ? MD_OK : md_bonded_restore(sim, styles);
}

// ---- Writing

static MdStatus write_names(const MdSim *sim, MdArchive *archive) {
    MD_SCOPED char *text = NULL;
    MD_TRY(md_text_set(&text, "%s", sim->units->name));
    MD_TRY(md_archive_text(archive, "units", &text));
    MD_TRY(md_text_set(&text, "%s", md_atom_style_name(sim)));
    return md_archive_text(archive, "atom_style", &text);
}

// One line for each bit of the mask.
static MdStatus write_groups(const MdSim *sim, MdArchive *archive) {
    MD_SCOPED char *text = NULL;
    for (int k = 0; k < MD_MAX_GROUPS; k++)
        MD_TRY(md_text_set(&text, "%s%s\n", text ? text : "", sim->groups.name[k] ? sim->groups.name[k] : ""));
    return md_archive_text(archive, "groups", &text);
}

// One line for each: the kind of type, its number and the label.
static MdStatus write_labels(const MdSim *sim, MdArchive *archive) {
    MD_SCOPED char *text = NULL;
    for (MdTypeKind kind = 0; kind < MD_TYPE_KINDS; kind++)
        for (int type = 1; type <= md_type_count(sim, kind); type++)
            if (md_label_of(&sim->labels, kind, type))
                MD_TRY(md_text_set(&text, "%s%d %d %s\n", text ? text : "", kind, type,
                                   md_label_of(&sim->labels, kind, type)));
    return text ? md_archive_text(archive, "labels", &text) : MD_OK;
}

// "fields" has a line for each, with the bytes of an element, the columns and the name.
static MdStatus write_atoms(MdSim *sim, MdArchive *archive) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED char *list = NULL;
    MD_FOR_FIELDS (f, sim, MD_FIELD_RESTART)
        if (md_field(host, f)->flags & MD_FIELD_KEPT) {
            MD_TRY(md_text_set(&list, "%s%d %d %s\n", list ? list : "", md_field(host, f)->bytes,
                               md_field(host, f)->columns, sim->atoms.name[f]));
            MD_TRY(pass_field(sim, archive, sim->atoms.name[f], f));
        }
    return md_archive_text(archive, "fields", &list);
}

static MdStatus write_content(MdSim *sim, MdArchive *archive, bool within_run) {
    Layout layout = {sim->types, .time_step = sim->time_lapses ? sim->step : sim->time_step};
    memcpy(layout.ranks, sim->domain->grid.ranks, sizeof layout.ranks);
    memcpy(layout.least_box, sim->least_box, sizeof layout.least_box);
    for (int d = 0; d < 3; d++) // LAMMPS derives the margin anew from the box that it reads
        layout.shrink_margin[d] = within_run ? sim->shrink_margin[d] : MD_SHRINK_MARGIN * md_box_length(&sim->box, d);
    MD_SCOPED char *pair = NULL;
    MD_TRY(md_pair_describe(sim, &pair));

    MD_TRY(write_names(sim, archive));
    MD_TRY(pass_numbers(sim, archive, &layout));
    MD_TRY(md_lineage_write(sim, archive));
    MD_TRY(pass_cuts(sim, archive));
    MD_TRY(md_archive_values(archive, "masses", MD_ARCHIVE_REAL, sim->types, sim->mass + 1));
    MD_TRY(write_groups(sim, archive));
    MD_TRY(md_archive_text(archive, "pair", &pair));
    MD_TRY(md_archive_values(archive, "dielectric", MD_ARCHIVE_REAL, 1, &sim->dielectric));
    MD_TRY(md_archive_values(archive, "skin", MD_ARCHIVE_REAL, 1, &(double){within_run ? md_skin_chosen(sim) : 0}));
    MD_TRY(pass_topology(sim, archive));
    MD_TRY(write_labels(sim, archive));
    MD_TRY(write_atoms(sim, archive));
    return md_saved_write(sim, archive);
}

MdStatus md_restart_write(MdSim *sim, const MdArchiveTarget *target, bool within_run) {
    __attribute__((cleanup(md_archive_close))) MdArchive archive = {0};
    if (sim->dry)
        return MD_OK;
    MD_TRY(md_host_atoms(sim));
    MD_TRY(md_archive_create(sim, &archive, target));
    MD_TRY(write_content(sim, &archive, within_run));
    return md_archive_commit(&archive);
}

// ---- Reading

static MdStatus read_names(MdSim *sim, MdArchive *archive) {
    MD_SCOPED char *text = NULL;
    MD_TRY(md_archive_text(archive, "units", &text));
    const MdUnits *units = md_units_find(text);
    if (!units)
        return md_archive_damaged(archive, "units");
    if (units != sim->units)
        sim->neighbor.skin = units->skin;
    sim->units = units;
    MD_TRY(md_archive_text(archive, "atom_style", &text));
    return md_atom_style_set(sim, text);
}

// As many ranks as wrote the file divide the box as those did, unless the script says otherwise.
static MdStatus lay_out_ranks(MdSim *sim, MdArchive *archive, const Layout *layout) {
    int *wanted = sim->domain->wanted;
    bool as_before = (double)layout->ranks[0] * layout->ranks[1] * layout->ranks[2] == md_comm_size(sim->comm) &&
                     !wanted[0] && !wanted[1] && !wanted[2];
    if (!as_before)
        return md_domain_create_box(sim, layout->types);
    memcpy(wanted, layout->ranks, sizeof layout->ranks);
    MD_TRY(md_domain_create_box(sim, layout->types));
    memset(wanted, 0, sizeof layout->ranks);
    return pass_cuts(sim, archive);
}

static MdStatus read_box(MdSim *sim, MdArchive *archive) {
    Layout layout = {0};
    MD_TRY(pass_numbers(sim, archive, &layout));
    if (layout.types < 1 || layout.types > MD_MAX_TYPES)
        return md_archive_damaged(archive, "types");
    sim->time_step = layout.time_step;
    sim->restarted = true;
    for (int d = 0; d < 3; d++)
        sim->box.periodic[d] = sim->boundary[d][0] == 'p';
    MdBox box = sim->box;
    md_box_log(sim->log, &box, "  ");
    MD_TRY(lay_out_ranks(sim, archive, &layout));
    sim->box = box; // it has its margins already
    memcpy(sim->least_box, layout.least_box, sizeof layout.least_box);
    memcpy(sim->shrink_margin, layout.shrink_margin, sizeof layout.shrink_margin);
    return md_archive_values(archive, "masses", MD_ARCHIVE_REAL, sim->types, sim->mass + 1);
}

static MdStatus read_groups(MdSim *sim, MdArchive *archive) {
    MD_SCOPED char *text = NULL;
    MD_TRY(md_archive_text(archive, "groups", &text));
    char *rest = text, *name = NULL;
    for (int k = 0; k < MD_MAX_GROUPS && (name = strsep(&rest, "\n")); k++)
        if (name[0])
            MD_TRY(md_text_set(&sim->groups.name[k], "%s", name));
    return MD_OK;
}

static MdStatus read_labels(MdSim *sim, MdArchive *archive) {
    MD_SCOPED char *text = NULL;
    if (archive->version < MD_RESTART_LABELS_VERSION)
        return MD_OK;
    MD_TRY(md_archive_text(archive, "labels", &text));
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        long kind = strtol(line, &line, 10), type = strtol(line, &line, 10);
        if (kind < 0 || kind >= MD_TYPE_KINDS || type < 1 || type > md_type_count(sim, kind) || *line++ != ' ')
            return md_archive_damaged(archive, "labels");
        MD_TRY(md_label_set(&sim->labels, kind, (int)type, line, "read_restart"));
    }
    return MD_OK;
}

static MdStatus run_pair_command(MdSim *sim, const MdArchive *archive, char *line) {
    MD_SCOPED char **words = NULL;
    MD_TRY(MD_NEW(words, strlen(line) + 1));
    MdArgs args = {strsep(&line, " "), words};
    while (line)
        words[args.count++] = strsep(&line, " ");
    if (strcmp(args.command, "pair_style") == 0) {
        md_pair_free(sim);
        return md_pair_style(sim, &args);
    }
    if (strcmp(args.command, "pair_modify") == 0)
        return md_pair_modify(sim, &args);
    return strcmp(args.command, "pair_coeff") == 0 ? md_pair_restore_coeff(sim, &args)
                                                   : md_archive_damaged(archive, "pair");
}

static MdStatus read_pair(MdSim *sim, MdArchive *archive) {
    MD_SCOPED char *text = NULL;
    MD_TRY(md_archive_text(archive, "pair", &text));
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        MD_TRY(run_pair_command(sim, archive, line));
    return MD_OK;
}

// LAMMPS's files do not keep it, so one that the script has already given counts instead.
static MdStatus read_dielectric(MdSim *sim, MdArchive *archive) {
    if (archive->version < 3 || sim->dielectric > 0)
        return MD_OK;
    MD_TRY(md_archive_values(archive, "dielectric", MD_ARCHIVE_REAL, 1, &sim->dielectric));
    if (sim->dielectric > 0)
        md_log(sim->log, "  dielectric constant %.15g\n", sim->dielectric);
    return MD_OK;
}

static MdStatus read_field(MdSim *sim, MdArchive *archive, char *line) {
    long bytes = strtol(line, &line, 10), columns = strtol(line, &line, 10);
    if ((bytes != 4 && bytes != 8) || columns < 1 || columns > UINT16_MAX || *line++ != ' ')
        return md_archive_damaged(archive, "fields");
    int field = md_field_find(sim, line);
    if (field < 0 && bytes == sizeof(int) && md_name_matches("bonds angles specials", line))
        MD_TRY(md_field_resize_ints(sim, line, 0, (int)columns, MD_FIELD_RESTART, &field));
    if (field < 0) {
        MD_SCOPED char *saved = NULL;
        MD_TRY(md_text_set(&saved, MD_SAVED_FIELD "%s", line));
        MD_TRY(md_field_add(sim, saved, (int)bytes, (int)columns, MD_FIELD_KEPT, &field));
    }
    return pass_field(sim, archive, line, field);
}

static MdStatus read_atoms(MdSim *sim, MdArchive *archive) {
    MdView *host = &sim->atoms.host;
    MD_SCOPED char *list = NULL;
    MD_TRY(md_archive_text(archive, "fields", &list));
    if (sim->atom_count < 0)
        return md_archive_damaged(archive, "atom_count");
    MD_TRY(md_capacity_check(sim, (double)sim->atom_count, "read_restart"));
    int64_t share = 0;
    MD_TRY(md_archive_share(archive, sim->atom_count, &share));
    MD_TRY(md_atoms_reserve(sim, share));
    host->count = (int)share;
    char *rest = NULL;
    for (char *line = strtok_r(list, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        MD_TRY(read_field(sim, archive, line));
    for (int i = 0; i < host->count; i++)
        if (md_types(host)[i] < 1 || md_types(host)[i] > sim->types)
            return md_archive_damaged(archive, "atoms/type");
    if (!md_topology_is_sound(sim))
        return md_archive_damaged(archive, "bonded/types");
    MD_TRY(md_topology_recount(sim));
    int64_t off = 0;
    MD_TRY(md_topology_count_off(sim, &off));
    if (off)
        md_warn(sim->log,
                "read_restart: %" PRId64 " bonds and angles stay switched off. LAMMPS would switch them on, as "
                "'delete_bonds all multi undo' does",
                off);
    return md_domain_distribute(sim);
}

MdStatus md_restart_read(MdSim *sim, const char *name) {
    __attribute__((cleanup(md_archive_close))) MdArchive archive = {0};
    md_log(sim->log, "Reading restart file %s ...\n", name);
    MD_TRY(md_edit_atoms(sim));
    MD_TRY(md_archive_open(sim, &archive, name));
    sim->incomplete = "read_restart has failed";
    MD_TRY(read_names(sim, &archive));
    MD_TRY(read_box(sim, &archive));
    MD_TRY(md_lineage_read(sim, &archive));
    MD_TRY(read_groups(sim, &archive));
    MD_TRY(read_pair(sim, &archive));
    MD_TRY(pass_topology(sim, &archive));
    MD_TRY(read_labels(sim, &archive));
    MD_TRY(read_dielectric(sim, &archive));
    if (archive.version >= 3)
        MD_TRY(md_archive_values(&archive, "skin", MD_ARCHIVE_REAL, 1, &sim->neighbor.resumed_skin));
    if (sim->dry)
        return md_atoms_recount(sim);
    MD_TRY(read_atoms(sim, &archive));
    md_log(sim->log, "  %" PRId64 " atoms at step %" PRId64 "\n", sim->atom_count, sim->step);
    return md_saved_read(sim, &archive);
}
