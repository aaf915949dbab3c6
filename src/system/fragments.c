// Each rank joins its own atoms into trees. The lowest name then crosses one border between ranks in each round.
#include "system/fragments.h"

#include "base/memory.h"
#include "system/id_table.h"

typedef struct {
    int64_t to, name;
} Offer;

typedef struct {
    int own; // an atom of this rank
    int64_t other;
} Crossing;

static int root_of(int *parent, int i) {
    while (parent[i] != i)
        i = parent[i] = parent[parent[i]];
    return i;
}

static void offer(MdFragmentAtom *root, int64_t name, int64_t *renamed) {
    *renamed += name < root->name;
    root->name = name < root->name ? name : root->name;
}

// Lists the bonds that lead to other ranks.
static MdStatus join_own(const MdIdTable *table, uint32_t group, int *parent, MdFragmentAtom *atoms,
                         Crossing **crossings, int64_t *count) {
    const MdView *host = &table->sim->atoms.host;
    int field = md_topology_field(table->sim, MD_BONDS), columns = field < 0 ? 0 : md_field(host, field)->columns;
    for (int i = 0; i < host->count; i++)
        for (int c = 0; c < columns && md_ints(host, field, c)[i] && md_masks(host)[i] & group; c += 2) {
            int64_t other = md_ids(host)[i] + md_ints(host, field, c + 1)[i];
            int j = md_id_table_find(table, other);
            atoms[i].bonded = true;
            if (j >= 0 && md_masks(host)[j] & group) {
                int a = root_of(parent, i), b = root_of(parent, j);
                *(atoms[a].name < atoms[b].name ? &parent[b] : &parent[a]) = atoms[a].name < atoms[b].name ? a : b;
            }
            if (j >= 0)
                continue;
            MD_TRY(MD_GROW(*crossings, *count));
            (*crossings)[(*count)++] = (Crossing){i, other};
        }
    return MD_OK;
}

MdStatus md_fragments_find(MdSim *sim, uint32_t group, MdFragmentAtom **atoms) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED_ID_TABLE table = {0};
    MD_SCOPED int *parent = NULL;
    MD_SCOPED Crossing *crossings = NULL;
    int64_t count = 0;
    MD_TRY(md_id_table_make(&table, sim));
    MD_TRY(MD_NEW(parent, host->count));
    MD_TRY(MD_NEW(*atoms, host->count));
    for (int i = 0; i < host->count; i++) {
        parent[i] = i;
        (*atoms)[i].name = md_ids(host)[i];
    }
    MD_TRY(join_own(&table, group, parent, *atoms, &crossings, &count));
    for (int64_t renamed = 1; renamed;) {
        MD_SCOPED Offer *offers = NULL;
        int64_t arrived = count;
        MD_TRY(MD_NEW(offers, count));
        for (int64_t k = 0; k < count; k++)
            offers[k] = (Offer){crossings[k].other, (*atoms)[root_of(parent, crossings[k].own)].name};
        MD_TRY(md_id_table_deliver(&table, (void **)&offers, sizeof *offers, &arrived));
        renamed = 0;
        for (int64_t k = 0; k < arrived; k++) {
            int i = md_id_table_find(&table, offers[k].to);
            if (md_masks(host)[i] & group)
                offer(&(*atoms)[root_of(parent, i)], offers[k].name, &renamed);
        }
        MD_TRY(md_comm_reduce_long(sim->comm, &renamed, 1, MD_COMM_SUM));
    }
    for (int i = 0; i < host->count; i++)
        (*atoms)[i].name = (*atoms)[root_of(parent, i)].name;
    return MD_OK;
}
