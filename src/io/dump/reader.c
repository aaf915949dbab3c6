#include "io/dump/reader.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "io/dump/h5md_layout.h"
#include "io/writer.h"

#include <string.h>
#include <unistd.h>

const char *const md_dump_field_names[MD_READ_FIELDS] = {"id", "type", "x",  "y",  "z",  "vx", "vy", "vz",
                                                         "fx", "fy",   "fz", "ix", "iy", "iz", "q"};

// A position may be scaled (xs), unwrapped (xu) or both (xsu): x is preferred, and then the first of those.
// Of two columns with one title, the last counts.
static int find_column(const MdArgs *titles, const char *name, bool is_position, const char **suffix) {
    int found = -1;
    for (int k = titles->count - 1; k >= titles->next; k--) {
        const char *title = titles->word[k], *rest = title + strnlen(title, strlen(name));
        bool variant = is_position && (strcmp(rest, "s") == 0 || strcmp(rest, "u") == 0 || strcmp(rest, "su") == 0);
        if (strncmp(title, name, strlen(name)) == 0 && (!*rest || variant) &&
            (found < 0 || (**suffix && strcmp(rest, *suffix) != 0))) {
            found = k - titles->next;
            *suffix = rest;
        }
    }
    return found;
}

MdStatus md_dump_find_columns(MdDumpReader *reader, const MdArgs *titles, int column_of[MD_READ_FIELDS]) {
    const MdDumpRequest *request = reader->request;
    int positions = 0;
    for (int field = 0; field < MD_READ_FIELDS; field++) {
        const char *label = request->label[field], *name = label ? label : md_dump_field_names[field], *suffix = "";
        bool is_position = field >= MD_READ_POSITION && field < MD_READ_VELOCITY;
        if (!request->wanted[field])
            continue;
        if ((column_of[field] = find_column(titles, name, is_position && !label, &suffix)) < 0)
            return md_fail("there is no column %s", name);
        if (!is_position)
            continue;
        bool scaled = label ? request->scaled : strchr(suffix, 's') != NULL;
        bool unwrapped = label ? request->unwrapped : strchr(suffix, 'u') != NULL;
        if (positions++ && (scaled != reader->scaled || unwrapped != reader->unwrapped))
            return md_fail("x, y and z must all be scaled and wrapped in the same way");
        reader->scaled = scaled;
        reader->unwrapped = unwrapped;
    }
    return MD_OK;
}

void md_dump_untilt_bounds(MdBox *box) {
    double below[3] = {0}, above[3] = {0};
    md_tilted_bounds(box->tilt, below, above);
    for (int d = 0; d < 3; d++) {
        box->lo[d] -= below[d];
        box->hi[d] -= above[d];
    }
}

// What rank 0 finds under a name.
typedef struct {
    bool is_h5md;
    int files; // to read; 0 unless it is a set
    int mark;
    MdH5mdMember member;
} Finding;

// Shards beyond the number of atoms have none.
static MdStatus look_at_h5md(const MdSim *sim, MdSetName *name, Finding *finding) {
    MD_HDF5_SCOPED hid_t file = H5I_INVALID_HID, ids = H5I_INVALID_HID;
    MD_SCOPED char *path = NULL;
    char group[MD_H5MD_PATH_BYTES];
    MD_TRY(md_hdf5_open_to_read(name->base, &file));
    MD_TRY(md_h5md_check_file(&(MdH5mdContent){file}, sim));
    MD_TRY(md_h5md_member_read(file, &finding->member));
    if (finding->member.shard != MD_SHARD_BASE)
        return name->mark < 0 ? MD_OK : md_fail("it is not the base of a set of shards");
    MD_TRY(md_set_name_find_mark(name));
    md_h5md_main_group(file, group);
    MD_TRY(md_text_set(&path, "parameters%s/id", group));
    MD_TRY(md_series_open(file, path, 0, 0, &ids));
    finding->files = (int)fmax(1, fmin(finding->member.shards, (double)md_series_size(ids, 0)));
    return MD_OK;
}

static MdStatus look(const MdSim *sim, const char *path, const MdDumpRequest *request, Finding *finding) {
    MD_HDF5_LOCKED;
    __attribute__((cleanup(md_set_name_free))) MdSetName name = {0};
    MD_TRY(md_set_name_make(&name, NULL, path));
    if (!request->files && access(path, F_OK) == 0) { // a file may have % in its own name
        name.mark = -1;
        MD_TRY(md_text_set(&name.base, "%s", path));
    }
    finding->is_h5md =
        request->format == MD_FORMAT_H5MD || (request->format == MD_FORMAT_NATIVE && H5Fis_hdf5(name.base) > 0);
    finding->files = request->files;
    if (finding->is_h5md && look_at_h5md(sim, &name, finding) != MD_OK)
        return md_fail_within("Cannot read %s", name.base);
    finding->mark = name.mark;
    if (name.mark >= 0 && !finding->files)
        return md_fail("Cannot read %s: text dumps with %% need the keyword nfile, and there is no H5MD file %s", path,
                       name.base);
    if (name.mark < 0 && request->files)
        return md_fail("Cannot read %s: the keyword nfile needs a name with %%", path);
    if (finding->is_h5md && request->files && request->files != finding->member.shards)
        return md_fail("Cannot read %s: it has %d shards, not %d", path, finding->member.shards, request->files);
    return MD_OK;
}

MdStatus md_dump_reader_open(const MdSim *sim, const char *path, const MdDumpRequest *request, MdDumpReader **reader) {
    MD_SCOPED char *base = NULL;
    Finding found = {0};
    MD_TRY(md_comm_agree_after(sim->comm, md_writer_finish(sim->writer))); // it may be writing this file
    if (md_comm_rank(sim->comm) == 0)
        MD_TRY(look(sim, path, request, &found));
    MD_TRY(md_comm_broadcast(sim->comm, &found, sizeof found, 0));
    if (!found.files)
        return found.is_h5md ? md_h5md_reader_open(sim, sim->comm, path, request, (MdH5mdMember){0}, reader)
                             : md_text_reader_open(sim, sim->comm, path, request, reader);
    MD_TRY(path[found.mark] == '%' ? md_shard_path(&base, path, MD_SHARD_BASE) : md_text_set(&base, "%s", path));
    return md_set_reader_open(sim, path, &(MdSetName){base, found.mark}, found.files, request, found.member, reader);
}

void md_dump_reader_close(MdDumpReader **reader) {
    if (*reader)
        (*reader)->close(*reader);
    *reader = NULL;
}
