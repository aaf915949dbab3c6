// Special neighbours. In each round an atom asks those that it found last for their bonded partners, so every pair is
// found by its shortest path.
#include "base/memory.h"
#include "system/id_table.h"
#include "system/topology.h"

#include <inttypes.h>

// Tells the atom `to` about the atom `other`.
typedef struct {
    int64_t to, other;
} Note;

int md_topology_specials(const MdSim *sim) {
    return md_field_find(sim, "specials");
}

static int columns_of(const MdView *host, int field) {
    return field < 0 ? 0 : md_field(host, field)->columns;
}

void md_topology_set_rule(const MdSim *sim, MdListRule *rule) {
    const MdTopology *topology = &sim->topology;
    rule->specials = md_topology_specials(sim);
    rule->special_columns = columns_of(&sim->atoms.host, rule->specials);
    rule->hidden = 0;
    for (int k = 0; k < 3; k++)
        rule->hidden |= (topology->weight[0][k] == 0 && topology->weight[1][k] == 0) << (k + 1);
}

static int distance_in(const MdView *host, int field, int i, int64_t id) {
    for (int c = 0; c < columns_of(host, field); c++)
        if (md_special_gap(md_ints(host, field, c)[i]) == id - md_ids(host)[i])
            return md_special_distance(md_ints(host, field, c)[i]);
    return 0;
}

int md_topology_distance(const MdSim *sim, int i, int64_t id) {
    return distance_in(&sim->atoms.host, md_topology_specials(sim), i, id);
}

static MdStatus append(Note **notes, int64_t *count, Note note) {
    MD_TRY(MD_GROW(*notes, *count));
    (*notes)[(*count)++] = note;
    return MD_OK;
}

// Tells `to` about the partners of this rank's atom i.
static MdStatus introduce(const MdView *host, int bonds, int i, int64_t to, Note **notes, int64_t *count) {
    for (int c = 0; c < columns_of(host, bonds) && md_ints(host, bonds, c)[i]; c += 2)
        MD_TRY(append(notes, count, (Note){to, md_ids(host)[i] + md_ints(host, bonds, c + 1)[i]}));
    return MD_OK;
}

// Being a special neighbour is mutual, so an atom knows who would ask, and answers unasked.
static MdStatus write_notes(const MdSim *sim, int distance, Note **notes, int64_t *count) {
    const MdView *host = &sim->atoms.host;
    int bonds = md_topology_field(sim, MD_BONDS), field = md_topology_specials(sim);
    for (int i = 0; i < host->count; i++) {
        if (distance == 1)
            MD_TRY(introduce(host, bonds, i, md_ids(host)[i], notes, count));
        for (int c = 0; c < columns_of(host, field) && distance > 1; c++) {
            int entry = md_ints(host, field, c)[i];
            if (md_special_distance(entry) == distance - 1)
                MD_TRY(introduce(host, bonds, i, md_ids(host)[i] + md_special_gap(entry), notes, count));
        }
    }
    return MD_OK;
}

static int compare_notes(const void *a, const void *b) {
    const Note *first = a, *second = b;
    return first->to != second->to ? md_compare_ids(a, b) : md_compare_ids(&first->other, &second->other);
}

static MdStatus find_at(MdSim *sim, const MdIdTable *table, int distance, int *used) {
    const MdView *host = &sim->atoms.host;
    int field = md_topology_specials(sim), had = columns_of(host, field);
    MD_SCOPED Note *notes = NULL;
    int64_t count = 0, kept = 0, most = had;
    MD_TRY(write_notes(sim, distance, &notes, &count));
    if (distance > 1) {
        MD_TRY(md_id_table_deliver(table, (void **)&notes, sizeof *notes, &count));
        qsort(notes, (size_t)count, sizeof *notes, compare_notes);
    }
    Note last = {0};
    for (int64_t k = 0; k < count; k++) {
        Note note = notes[k];
        int i = md_id_table_find(table, note.to);
        bool known = note.other == note.to || !compare_notes(&note, &last) || distance_in(host, field, i, note.other);
        last = note;
        if (known)
            continue;
        if (llabs(note.other - note.to) > MD_MAX_ID_GAP)
            return md_fail("The IDs of the special neighbours %" PRId64 " and %" PRId64
                           " differ by more than the limit of %d",
                           note.to, note.other, MD_MAX_ID_GAP);
        most = md_max((int)most, ++used[i]);
        notes[kept++] = (Note){i, 4 * (note.other - note.to) + distance};
    }
    MD_TRY(md_comm_reduce_long(sim->comm, &most, 1, MD_COMM_MAX));
    MD_TRY(md_field_resize_ints(sim, "specials", had, (int)most, MD_FIELD_RESTART, &field));
    for (int64_t k = 0; k < kept; k++)
        used[notes[k].to]--;
    for (int64_t k = 0; k < kept; k++)
        md_ints(host, field, used[notes[k].to]++)[notes[k].to] = (int)notes[k].other;
    return MD_OK;
}

MdStatus md_topology_find_specials(MdSim *sim) {
    const MdTopology *topology = &sim->topology;
    MD_SCOPED_ID_TABLE table = {0};
    MD_SCOPED int *used = NULL;
    int farthest = 3;
    if (md_topology_specials(sim) >= 0)
        md_field_remove(sim, md_topology_specials(sim));
    if (!topology->count[MD_BONDS])
        return MD_OK;
    while (farthest > 1 && topology->weight[0][farthest - 1] == 1 && topology->weight[1][farthest - 1] == 1)
        farthest--;
    MD_TRY(md_id_table_make(&table, sim));
    MD_TRY(MD_NEW(used, sim->atoms.host.count));
    for (int distance = 1; distance <= farthest; distance++)
        MD_TRY(find_at(sim, &table, distance, used));
    return MD_OK;
}
