#include "io/dump/load.h"

#include "base/memory.h"
#include "comm/directory.h"
#include "domain/domain.h"
#include "plan/plan.h"
#include "system/atom_style.h"

#include <inttypes.h>
#include <string.h>

enum { BLOCK_ATOMS = 1 << 16 };

// ---- Arguments

static int take_field(MdArgs *args) {
    for (int field = 0; field < MD_READ_FIELDS; field++)
        if (md_args_take(args, md_dump_field_names[field]))
            return field;
    return -1;
}

static MdStatus take_keyword(MdArgs *args, MdLoadRule *rule, bool *wrapped) {
    const struct {
        const char *name;
        bool *value;
    } flags[] = {
        {"box", &rule->box},   {"timestep", &rule->step}, {"replace", &rule->replace},      {"purge", &rule->purge},
        {"trim", &rule->trim}, {"wrapped", wrapped},      {"scaled", &rule->request.scaled}};
    for (int k = 0; k < MD_COUNT(flags); k++)
        if (md_args_take(args, flags[k].name))
            return md_args_bool(args, flags[k].name, flags[k].value);
    if (md_args_take(args, "add"))
        return md_args_choice(args, "add", "no yes keep", &rule->add);
    if (md_args_take(args, "format"))
        return md_args_choice(args, "the format", "native xyz h5md", &rule->request.format);
    if (md_args_take(args, "nfile"))
        return md_args_int(args, "the number of files", 1, INT32_MAX, &rule->request.files);
    if (!md_args_take(args, "label"))
        return md_args_unknown(args);
    int field = take_field(args);
    return field < 0 ? md_args_unknown(args) : md_args_word(args, "the title of a column", &rule->request.label[field]);
}

MdStatus md_load_args(const MdSim *sim, MdArgs *args, MdLoadRule *rule) {
    *rule = (MdLoadRule){.request.wanted[MD_READ_ID] = true, .box = true, .step = true, .replace = true};
    bool *wanted = rule->request.wanted, wrapped = true;
    int fields = 0, charges = 0;
    for (int field = 0; (field = take_field(args)) >= 0;) {
        fields += field >= MD_READ_POSITION; // id and type may be named, but are read whenever they are needed
        wanted[field] = true;
        if (sim->box.dimension == 2 && strchr(md_dump_field_names[field], 'z'))
            return md_fail("%s: a 2d simulation cannot read %s", args->command, md_dump_field_names[field]);
    }
    if (!fields)
        return md_fail("%s: expected fields to read, such as x y z", args->command);
    while (md_args_more(args))
        MD_TRY(take_keyword(args, rule, &wrapped));
    rule->request.unwrapped = !wrapped;
    wanted[MD_READ_TYPE] = rule->add != MD_ADD_NONE;
    if (rule->purge && (rule->replace || rule->trim))
        return md_fail("%s: purge yes needs replace no and trim no", args->command);
    return wanted[MD_READ_CHARGE] ? md_atom_style_field(sim, "q", args->command, &charges) : MD_OK;
}

// ---- Atoms

typedef struct {
    const MdLoadRule *rule;
    MdDumpReader *reader;
    int known;  // atoms that this rank had before, sorted by ID
    bool *seen; // for each of them
    int64_t last_id;
    int charge_field;
    int64_t strangers; // of a set: atoms that this rank has read, and that no rank had
} Load;

static bool is_whole(double value, double least, double most) {
    return value >= least && value <= most && value == floor(value);
}

static MdStatus check_atom(const MdSim *sim, const bool *wanted, const MdDumpAtom atom) {
    if (!is_whole(atom[MD_READ_ID], 1, (double)MD_LARGEST_ID))
        return md_fail("%.17g is no atom ID", atom[MD_READ_ID]);
    for (int field = MD_READ_TYPE; field < MD_READ_FIELDS; field++) {
        bool valid = isfinite(atom[field]);
        if (field == MD_READ_TYPE)
            valid = is_whole(atom[field], 1, sim->types);
        if (field >= MD_READ_IMAGE && field < MD_READ_CHARGE)
            valid = is_whole(atom[field], -(INT32_MAX >> 1), INT32_MAX >> 1);
        if (wanted[field] && !valid)
            return md_fail("atom %.0f cannot have %s %g", atom[MD_READ_ID], md_dump_field_names[field], atom[field]);
    }
    return MD_OK;
}

static void set_fields(MdSim *sim, const Load *load, int i, const MdDumpAtom atom) {
    MdView *host = &sim->atoms.host;
    const bool *wanted = load->rule->request.wanted;
    double x[3];
    memcpy(x, atom + MD_READ_POSITION, sizeof x);
    if (load->reader->scaled)
        md_box_point(&load->reader->box, atom + MD_READ_POSITION, x);
    for (int d = 0; d < 3; d++) {
        if (wanted[MD_READ_POSITION + d])
            md_reals(host, MD_X, d)[i] = x[d];
        if (wanted[MD_READ_VELOCITY + d])
            md_reals(host, MD_V, d)[i] = atom[MD_READ_VELOCITY + d];
        if (wanted[MD_READ_FORCE + d])
            md_reals(host, MD_F, d)[i] = atom[MD_READ_FORCE + d];
        if (wanted[MD_READ_IMAGE + d] || load->reader->unwrapped)
            md_ints(host, MD_IMAGE, d)[i] = load->reader->unwrapped ? 0 : (int)atom[MD_READ_IMAGE + d];
    }
    if (wanted[MD_READ_CHARGE])
        md_reals(host, load->charge_field, 0)[i] = atom[MD_READ_CHARGE];
}

// Sets *found to 1 if this rank has the atom.
static MdStatus replace_atom(MdSim *sim, Load *load, const MdDumpAtom atom, int64_t *found) {
    MD_TRY(check_atom(sim, load->rule->request.wanted, atom));
    const int64_t id = (int64_t)atom[MD_READ_ID], *ids = md_ids(&sim->atoms.host);
    const int64_t *match = load->known ? bsearch(&id, ids, (size_t)load->known, sizeof id, md_compare_ids) : NULL;
    if (!(*found = match != NULL))
        return MD_OK;
    if (load->seen[match - ids])
        return md_fail("atom %" PRId64 " appears twice", id);
    load->seen[match - ids] = true;
    if (load->rule->replace)
        set_fields(sim, load, (int)(match - ids), atom);
    return MD_OK;
}

// The ranks share out new atoms by ID, and send them to their owners in the end.
static MdStatus add_atom(MdSim *sim, Load *load, const MdDumpAtom atom) {
    int64_t id = load->rule->add == MD_ADD_WITH_IDS ? (int64_t)atom[MD_READ_ID] : ++load->last_id;
    if (id % md_comm_size(sim->comm) != md_comm_rank(sim->comm))
        return MD_OK;
    MD_TRY(md_atoms_append(sim, id, (int)atom[MD_READ_TYPE], (double[3]){0}));
    set_fields(sim, load, sim->atoms.host.count - 1, atom);
    return MD_OK;
}

static MdStatus load_block(MdSim *sim, Load *load, int count) {
    MD_SCOPED MdDumpAtom *atoms = NULL;
    MD_SCOPED int64_t *found = NULL;
    MD_TRY(MD_NEW(atoms, count));
    MD_TRY(MD_NEW(found, count));
    MD_TRY(load->reader->read(load->reader, count, atoms));
    for (int k = 0; k < count; k++)
        if (replace_atom(sim, load, atoms[k], &found[k]) != MD_OK)
            return md_fail_within("%s, step %" PRId64, load->reader->path, load->reader->step);
    if (load->rule->add == MD_ADD_NONE)
        return MD_OK;
    MD_TRY(md_comm_reduce_long(sim->comm, found, count, MD_COMM_MAX));
    for (int k = 0; k < count; k++)
        if (!found[k])
            MD_TRY(add_atom(sim, load, atoms[k]));
    return MD_OK;
}

// ---- Atoms of a set, of which each rank reads a part and sends it on

// The owner of an atom that no rank has. Its ID is the one to add it with, or a provisional one that tells who has read
// it, and as which of its strangers.
static int adopt(const MdSim *sim, Load *load, MdDumpAtom atom) {
    int ranks = md_comm_size(sim->comm);
    if (load->rule->add == MD_ADD_NONE)
        return -1;
    if (load->rule->add == MD_ADD_WITH_IDS) // atoms with the same ID must meet
        return md_directory_home(sim->comm, (int64_t)atom[MD_READ_ID]);
    atom[MD_READ_ID] = (double)(load->last_id + 1 + load->strangers * ranks + md_comm_rank(sim->comm));
    return (int)(load->strangers++ % ranks);
}

static MdStatus take_arrival(MdSim *sim, Load *load, const MdDumpAtom atom) {
    int64_t found = 0;
    if (replace_atom(sim, load, atom, &found) != MD_OK)
        return md_fail_within("%s, step %" PRId64, load->reader->path, load->reader->step);
    if (found)
        return MD_OK;
    MD_TRY(md_atoms_append(sim, (int64_t)atom[MD_READ_ID], (int)atom[MD_READ_TYPE], (double[3]){0}));
    set_fields(sim, load, sim->atoms.host.count - 1, atom);
    return MD_OK;
}

static MdStatus send_block(MdSim *sim, Load *load, const MdDirectory *directory, int count) {
    MD_SCOPED MdDumpAtom *atoms = NULL, *arrived = NULL;
    MD_SCOPED int64_t *ids = NULL;
    MD_SCOPED int *owners = NULL;
    int64_t arrivals = 0;
    MD_TRY(MD_NEW(atoms, count));
    MD_TRY(MD_NEW(ids, count));
    MD_TRY(MD_NEW(owners, count));
    MD_TRY(load->reader->read(load->reader, count, atoms));
    for (int k = 0; k < count; k++) {
        if (check_atom(sim, load->rule->request.wanted, atoms[k]) != MD_OK)
            return md_fail_within("%s, step %" PRId64, load->reader->path, load->reader->step);
        ids[k] = (int64_t)atoms[k][MD_READ_ID];
    }
    MD_TRY(md_directory_find(directory, ids, count, owners));
    for (int k = 0; k < count; k++)
        owners[k] = owners[k] < 0 ? adopt(sim, load, atoms[k]) : owners[k];
    MD_TRY(md_directory_send(sim->comm, atoms, sizeof *atoms, owners, count, (void **)&arrived, &arrivals));
    for (int64_t k = 0; k < arrivals; k++)
        MD_TRY(take_arrival(sim, load, arrived[k]));
    return MD_OK;
}

// New atoms are numbered in the order of the files, on any number of ranks.
static MdStatus number_strangers(MdSim *sim, const Load *load) {
    int ranks = md_comm_size(sim->comm);
    int64_t own_before = 0, total = 0, *ids = md_ids(&sim->atoms.host);
    MD_SCOPED int64_t *before = NULL;
    MD_TRY(MD_NEW(before, ranks));
    MD_TRY(md_comm_prefix(sim->comm, load->strangers, &own_before, &total));
    MD_TRY(md_comm_gather_all(sim->comm, &own_before, sizeof own_before, before));
    for (int i = load->known; i < sim->atoms.host.count; i++) {
        int64_t provisional = ids[i] - load->last_id - 1;
        ids[i] = load->last_id + 1 + before[provisional % ranks] + provisional / ranks;
    }
    return MD_OK;
}

static MdStatus load_set(MdSim *sim, Load *load) {
    __attribute__((cleanup(md_directory_free))) MdDirectory directory = {0};
    int64_t left = load->reader->own_atoms, most = left;
    MD_TRY(md_directory_make(&directory, sim->comm, load->known ? md_ids(&sim->atoms.host) : NULL, load->known));
    MD_TRY(md_comm_reduce_long(sim->comm, &most, 1, MD_COMM_MAX));
    for (; most > 0; most -= BLOCK_ATOMS, left -= BLOCK_ATOMS)
        MD_TRY(send_block(sim, load, &directory, left < 0 ? 0 : left < BLOCK_ATOMS ? (int)left : BLOCK_ATOMS));
    return load->rule->add == MD_ADD_RENUMBERED ? number_strangers(sim, load) : MD_OK;
}

// ---- Frames

static MdStatus trim(MdSim *sim, const Load *load) {
    MD_SCOPED bool *unseen = NULL;
    MD_TRY(MD_NEW(unseen, sim->atoms.host.count));
    for (int i = 0; i < load->known; i++)
        unseen[i] = !load->seen[i];
    return md_atoms_remove(sim, unseen);
}

static MdStatus check_new_ids(MdSim *sim, const MdDumpReader *reader) {
    MD_TRY(md_atoms_sort_by_id(sim));
    const int64_t *ids = md_ids(&sim->atoms.host);
    for (int i = 1; i < sim->atoms.host.count; i++)
        if (ids[i] == ids[i - 1])
            return md_fail("%s, step %" PRId64 ": atom %" PRId64 " appears twice", reader->path, reader->step, ids[i]);
    return MD_OK;
}

static MdStatus load_atoms(MdSim *sim, const MdLoadRule *rule, MdDumpReader *reader) {
    MD_SCOPED bool *seen = NULL;
    MD_TRY(rule->purge ? md_atoms_select(sim, NULL, 0) : md_atoms_sort_by_id(sim));
    MD_TRY(MD_NEW(seen, sim->atoms.host.count));
    Load load = {rule, reader, sim->atoms.host.count, seen, .charge_field = md_field_find(sim, "q")};
    MD_TRY(md_atoms_largest_id(sim, &load.last_id));
    if (reader->is_set)
        MD_TRY(load_set(sim, &load));
    for (int64_t left = reader->atoms; left > 0 && !reader->is_set; left -= BLOCK_ATOMS)
        MD_TRY(load_block(sim, &load, left < BLOCK_ATOMS ? (int)left : BLOCK_ATOMS));
    if (rule->trim)
        MD_TRY(trim(sim, &load));
    if (rule->add == MD_ADD_WITH_IDS)
        MD_TRY(check_new_ids(sim, reader));
    return md_atoms_recount(sim);
}

static MdStatus load_box(MdSim *sim, const MdDumpReader *reader) {
    if (!reader->has_box)
        return md_fail("%s has no box: add 'box no'", reader->path);
    if (reader->box.triclinic != sim->box.triclinic)
        return md_fail("%s has %s box, unlike the simulation", reader->path,
                       reader->box.triclinic ? "a triclinic" : "an orthogonal");
    for (int d = 0; d < sim->box.dimension; d++)
        if (!(md_box_length(&reader->box, d) > 0))
            return md_fail("%s, step %" PRId64 ": the box has no extent in %c", reader->path, reader->step, 'x' + d);
    for (int d = 0; d < sim->box.dimension; d++) {
        sim->box.lo[d] = reader->box.lo[d];
        sim->box.hi[d] = reader->box.hi[d];
    }
    memcpy(sim->box.tilt, reader->box.tilt, (sim->box.dimension == 3 ? 3 : 1) * sizeof(double));
    return md_domain_create_box(sim, sim->types);
}

static MdStatus check_scaling(const MdSim *sim, const MdDumpReader *reader) {
    const bool *wanted = reader->request->wanted + MD_READ_POSITION;
    if (!reader->has_box)
        return md_fail("%s has no box to scale positions with", reader->path);
    for (int d = 0; d < sim->box.dimension; d++) {
        if (wanted[d] && !(md_box_length(&reader->box, d) > 0))
            return md_fail("%s, step %" PRId64 ": the box has no extent in %c", reader->path, reader->step, 'x' + d);
        for (int other = d + 1; other < sim->box.dimension; other++)
            if (wanted[d] && !wanted[other] && reader->box.tilt[d + other - 1] != 0)
                return md_fail("%s has scaled positions in a tilted box, so %c cannot be read without %c", reader->path,
                               'x' + d, 'x' + other);
    }
    return MD_OK;
}

MdStatus md_load_frame(MdSim *sim, const MdLoadRule *rule, MdDumpReader *reader) {
    if (reader->scaled)
        MD_TRY(check_scaling(sim, reader));
    MD_TRY(md_edit_atoms(sim));
    if (rule->box)
        MD_TRY(load_box(sim, reader));
    sim->incomplete = "A frame of a dump could not be read";
    MD_TRY(load_atoms(sim, rule, reader));
    sim->incomplete = NULL;
    if (rule->step)
        md_sim_set_step(sim, reader->step);
    return md_domain_fit_box(sim);
}
