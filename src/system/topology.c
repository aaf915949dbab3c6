#include "system/topology.h"

#include "base/memory.h"
#include "system/atom_style.h"
#include "system/id_table.h"

#include <inttypes.h>
#include <string.h>

static const char *const FIELDS[] = {"bonds", "angles"};

const char *md_bonded_name(MdBondedKind kind) {
    return kind == MD_BONDS ? "bond" : "angle";
}

int md_topology_field(const MdSim *sim, MdBondedKind kind) {
    return md_field_find(sim, FIELDS[kind]);
}

MdStatus md_topology_needs(const MdSim *sim, MdBondedKind kind, const char *user) {
    if (md_atom_style_has(sim, kind))
        return MD_OK;
    return md_fail("%s: atom_style %s has no %s", user, md_atom_style_name(sim), FIELDS[kind]);
}

static int slots_in(const MdView *host, MdBondedKind kind, int field) {
    return field < 0 ? 0 : md_field(host, field)->columns / md_bonded_atoms(kind);
}

static int code_at(const MdView *host, MdBondedKind kind, int field, int i, int slot) {
    return md_ints(host, field, slot * md_bonded_atoms(kind))[i];
}

// Of the atom that counts and lists it.
static int owner_place(MdBondedKind kind) {
    return kind == MD_ANGLES;
}

// Those whose code has any of these bits.
static int64_t count_owned(const MdSim *sim, MdBondedKind kind, int bits) {
    const MdView *host = &sim->atoms.host;
    int field = md_topology_field(sim, kind);
    int64_t count = 0;
    for (int slot = 0; slot < slots_in(host, kind, field); slot++)
        for (int i = 0; i < host->count; i++) {
            int code = code_at(host, kind, field, i, slot);
            count += (code & bits) && (code & MD_CODE_PLACE) == owner_place(kind);
        }
    return count;
}

MdStatus md_topology_list(const MdSim *sim, MdBondedKind kind, MdBonded **list, int64_t *count) {
    const MdView *host = &sim->atoms.host;
    int field = md_topology_field(sim, kind), atoms = md_bonded_atoms(kind), place = owner_place(kind);
    MD_TRY(MD_RESIZE(*list, count_owned(sim, kind, ~0) + 1));
    *count = 0;
    for (int i = 0; i < host->count; i++)
        for (int slot = 0; slot < slots_in(host, kind, field); slot++) {
            int code = code_at(host, kind, field, i, slot);
            if (!code || (code & MD_CODE_PLACE) != place)
                continue;
            MdBonded item = {.type = code >> MD_CODE_TYPE_SHIFT, .off = code & MD_CODE_OFF};
            for (int k = 0, column = slot * atoms + 1; k < atoms; k++)
                item.atom[k] = md_ids(host)[i] + (k == place ? 0 : md_ints(host, field, column++)[i]);
            (*list)[(*count)++] = item;
        }
    return MD_OK;
}

bool md_topology_is_sound(const MdSim *sim) {
    const MdView *host = &sim->atoms.host;
    bool sound = true;
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++) {
        int field = md_topology_field(sim, kind);
        for (int slot = 0; slot < slots_in(host, kind, field); slot++)
            for (int i = 0; i < host->count; i++) {
                int code = code_at(host, kind, field, i, slot);
                sound &= code >= 0 && code >> MD_CODE_TYPE_SHIFT <= sim->topology.types[kind];
            }
    }
    return sound;
}

MdStatus md_topology_recount(MdSim *sim) {
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        sim->topology.count[kind] = count_owned(sim, kind, ~0);
    return md_comm_reduce_long(sim->comm, sim->topology.count, MD_BONDED_KINDS, MD_COMM_SUM);
}

MdStatus md_topology_count_off(const MdSim *sim, int64_t *count) {
    *count = count_owned(sim, MD_BONDS, MD_CODE_OFF) + count_owned(sim, MD_ANGLES, MD_CODE_OFF);
    return md_comm_reduce_long(sim->comm, count, 1, MD_COMM_SUM);
}

// A slot on its way to its atom.
typedef struct {
    int64_t id;
    int column[3];
} Slot;

static MdStatus check_item(const MdSim *sim, MdBondedKind kind, const MdBonded *item) {
    const char *name = md_bonded_name(kind);
    if (item->type < 1 || item->type > sim->topology.types[kind])
        return md_fail("There is no %s type %d: the box has %d", name, item->type, sim->topology.types[kind]);
    for (int a = 0; a < md_bonded_atoms(kind); a++)
        for (int b = 0; b < a; b++) {
            if (item->atom[a] == item->atom[b])
                return md_fail("Atom %" PRId64 " is twice in one %s", item->atom[a], name);
            if (llabs(item->atom[a] - item->atom[b]) > MD_MAX_ID_GAP)
                return md_fail("The IDs %" PRId64 " and %" PRId64 " in one %s differ by more than the limit of %d",
                               item->atom[b], item->atom[a], name, MD_MAX_ID_GAP);
        }
    return MD_OK;
}

static Slot slot_for(MdBondedKind kind, const MdBonded *item, int place) {
    Slot slot = {item->atom[place], {item->type << MD_CODE_TYPE_SHIFT | (item->off ? MD_CODE_OFF : 0) | place}};
    for (int k = 0, column = 1; k < md_bonded_atoms(kind); k++)
        if (k != place)
            slot.column[column++] = (int)(item->atom[k] - slot.id);
    return slot;
}

// Collective. The slots that this rank's atoms get from the lists of all ranks.
static MdStatus send_slots(const MdIdTable *table, MdBondedKind kind, const MdBonded *list, int64_t count, bool skips,
                           Slot **slots, int64_t *arrived) {
    int atoms = md_bonded_atoms(kind), filled = 0;
    MD_SCOPED int64_t *ids = NULL;
    MD_SCOPED int *ranks = NULL;
    MD_SCOPED Slot *sent = NULL;
    if (count * atoms > INT32_MAX)
        return md_fail("One rank has too many %s; use more ranks", FIELDS[kind]);
    MD_TRY(MD_NEW(ids, count * atoms));
    MD_TRY(MD_NEW(ranks, count * atoms));
    MD_TRY(MD_NEW(sent, count * atoms));
    for (int64_t k = 0; k < count; k++) {
        MD_TRY(check_item(table->sim, kind, &list[k]));
        memcpy(ids + k * atoms, list[k].atom, (size_t)atoms * sizeof *ids);
    }
    MD_TRY(md_id_table_owners(table, ids, (int)(count * atoms), ranks));
    for (int64_t k = 0; k < count; k++) {
        int missing = 0;
        while (missing < atoms && ranks[k * atoms + missing] >= 0)
            missing++;
        if (missing < atoms && !skips)
            return md_fail("Atom %" PRId64 ", which has %s %s with atom %" PRId64 ", does not exist",
                           list[k].atom[missing], kind == MD_BONDS ? "a" : "an", md_bonded_name(kind),
                           list[k].atom[!missing]);
        for (int place = 0; place < atoms && missing == atoms; place++, filled++) {
            ranks[filled] = ranks[k * atoms + place];
            sent[filled] = slot_for(kind, &list[k], place);
        }
    }
    return md_directory_send(table->sim->comm, sent, sizeof *sent, ranks, filled, (void **)slots, arrived);
}

// An atom's slots are sorted, so that the order of its sums depends neither on the ranks nor on earlier edits.
static void insert(const MdView *host, int field, int width, int i, int used, const int *column) {
    int at = used;
    for (; at > 0; at--) {
        int order = 0;
        for (int c = width - 1; c >= 0 && !order; c--) {
            int other = md_ints(host, field, (at - 1) * width + c)[i];
            order = (other > column[c]) - (other < column[c]);
        }
        if (order <= 0)
            break;
        for (int c = 0; c < width; c++)
            md_ints(host, field, at * width + c)[i] = md_ints(host, field, (at - 1) * width + c)[i];
    }
    for (int c = 0; c < width; c++)
        md_ints(host, field, at * width + c)[i] = column[c];
}

static MdStatus store(MdSim *sim, MdBondedKind kind, const MdBonded *list, int64_t count, bool keeps, bool skips) {
    const MdView *host = &sim->atoms.host;
    int field = md_topology_field(sim, kind), width = md_bonded_atoms(kind);
    int kept = keeps ? slots_in(host, kind, field) : 0;
    MD_SCOPED_ID_TABLE table = {0};
    MD_SCOPED Slot *slots = NULL;
    MD_SCOPED int *used = NULL;
    int64_t arrived = 0, most = kept;
    MD_TRY(md_id_table_make(&table, sim));
    MD_TRY(send_slots(&table, kind, list, count, skips, &slots, &arrived));
    MD_TRY(MD_NEW(used, host->count));
    for (int slot = 0; slot < kept; slot++)
        for (int i = 0; i < host->count; i++)
            used[i] += code_at(host, kind, field, i, slot) != 0;
    for (int64_t k = 0; k < arrived; k++) {
        slots[k].id = md_id_table_find(&table, slots[k].id);
        most = md_max((int)most, ++used[slots[k].id]);
    }
    MD_TRY(md_comm_reduce_long(sim->comm, &most, 1, MD_COMM_MAX));
    MD_TRY(md_field_resize_ints(sim, FIELDS[kind], kept * width, (int)most * width, MD_FIELD_RESTART, &field));
    for (int64_t k = 0; k < arrived; k++)
        used[slots[k].id]--;
    for (int64_t k = 0; k < arrived; k++)
        insert(host, field, width, (int)slots[k].id, used[slots[k].id]++, slots[k].column);
    return md_topology_recount(sim);
}

MdStatus md_topology_add(MdSim *sim, MdBondedKind kind, const MdBonded *list, int64_t count) {
    return store(sim, kind, list, count, true, sim->dry);
}

MdStatus md_topology_replace(MdSim *sim, MdBondedKind kind, const MdBonded *list, int64_t count) {
    return store(sim, kind, list, count, false, sim->dry);
}

MdStatus md_topology_prune(MdSim *sim) {
    MD_SCOPED MdBonded *list = NULL;
    int64_t count = 0;
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        if (md_topology_field(sim, kind) >= 0) {
            MD_TRY(md_topology_list(sim, kind, &list, &count));
            MD_TRY(store(sim, kind, list, count, false, true));
        }
    return MD_OK;
}
