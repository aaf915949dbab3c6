#include "system/choose.h"

#include "base/random.h"
#include "comm/comm.h"
#include "system/atom_style.h"

#include <inttypes.h>

static const int64_t WIDEST_SPAN = (int64_t)1 << 33; // of IDs

MdStatus md_bits_merge(MdComm *comm, MdBits *bits, int64_t count) {
    return md_comm_reduce_long(comm, (int64_t *)bits, (int)(count / 64 + 1), MD_COMM_OR);
}

// Each round flips members of a shrinking pool, each with the chance that would make up the shortfall or the excess.
MdStatus md_choose_subset(int seed, int64_t count, int64_t wanted, MdBits **picked) {
    MD_SCOPED MdBits *retired = NULL;
    MD_TRY(md_bits_new(&retired, count));
    MD_TRY(md_bits_new(picked, count));
    MdRanmar ranmar = md_ranmar_seed(seed);
    for (int64_t marked = 0; marked != wanted;) {
        bool adds = marked < wanted;
        int64_t pool = count;
        for (int64_t w = 0; w <= count / 64; w++) {
            retired[w] |= adds ? (*picked)[w] : ~(*picked)[w];
            retired[w] &= w < count / 64 ? ~(MdBits)0 : ((MdBits)1 << count % 64) - 1;
            pool -= __builtin_popcountll(retired[w]);
        }
        double chance = fmin(fmax((double)llabs(wanted - marked) / (double)pool, 0.01), 0.99);
        for (int64_t k = 0; k < count; k++)
            if (!md_bit(retired, k) && md_ranmar_uniform(&ranmar) < chance) {
                md_bit_flip(*picked, k);
                marked += adds ? 1 : -1;
            }
    }
    return MD_OK;
}

MdStatus md_choose_places(const MdSim *sim, const bool *chosen, int64_t **places, int64_t *total) {
    const MdView *host = &sim->atoms.host;
    const int64_t *ids = md_ids(host);
    int64_t range[2] = {INT64_MAX, 0}; // the least ID, and minus the largest
    for (int i = 0; i < host->count; i++) {
        range[0] = ids[i] < range[0] ? ids[i] : range[0];
        range[1] = -ids[i] < range[1] ? -ids[i] : range[1];
    }
    MD_TRY(md_comm_reduce_long(sim->comm, range, 2, MD_COMM_MIN));
    int64_t least = range[0], span = range[1] ? -range[1] - least + 1 : 0;
    if (span > WIDEST_SPAN)
        return md_fail("This command needs atom IDs that differ by less than %" PRId64, WIDEST_SPAN);

    MD_SCOPED MdBits *present = NULL;
    MD_SCOPED int64_t *before = NULL;
    MD_TRY(md_bits_new(&present, span));
    MD_TRY(MD_NEW(before, span / 64 + 2));
    MD_TRY(MD_NEW(*places, host->count));
    for (int i = 0; i < host->count; i++)
        if (!chosen || chosen[i])
            md_bit_flip(present, ids[i] - least);
    MD_TRY(md_bits_merge(sim->comm, present, span));
    for (int64_t w = 0; w <= span / 64; w++)
        before[w + 1] = before[w] + __builtin_popcountll(present[w]);
    for (int i = 0; i < host->count; i++) {
        int64_t k = ids[i] - least;
        (*places)[i] = before[k / 64] + __builtin_popcountll(present[k / 64] & (((MdBits)1 << k % 64) - 1));
    }
    *total = before[span / 64 + 1];
    return MD_OK;
}

MdStatus md_choose_count(const MdSim *sim, const bool *chosen, int64_t *total) {
    *total = 0;
    for (int i = 0; i < sim->atoms.host.count; i++)
        *total += chosen[i];
    return md_comm_reduce_long(sim->comm, total, 1, MD_COMM_SUM);
}

MdStatus md_choose_atoms(const MdSim *sim, int seed, int64_t wanted, bool *chosen) {
    MD_SCOPED int64_t *places = NULL;
    MD_SCOPED MdBits *picked = NULL;
    int64_t total = 0;
    MD_TRY(md_choose_places(sim, chosen, &places, &total));
    if (wanted > total)
        return md_fail("It is not possible to pick %" PRId64 " atoms out of %" PRId64, wanted, total);
    MD_TRY(md_choose_subset(seed, total, wanted, &picked));
    for (int i = 0; i < sim->atoms.host.count; i++)
        chosen[i] = chosen[i] && md_bit(picked, places[i]);
    return MD_OK;
}

MdStatus md_choose_molecules(const MdSim *sim, const char *user, bool *chosen) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED MdBits *touched = NULL;
    int64_t largest = 0;
    int field = 0;
    MD_TRY(md_atom_style_field(sim, "molecule", user, &field));
    MD_TRY(md_atom_style_largest_molecule(sim, &largest));
    if (largest >= WIDEST_SPAN)
        return md_fail("%s: this needs molecule IDs below %" PRId64, user, WIDEST_SPAN);
    MD_TRY(md_bits_new(&touched, largest + 1));
    const double *molecule = md_reals(host, field, 0);
    for (int i = 0; i < host->count; i++)
        if (chosen[i] && molecule[i] > 0 && !md_bit(touched, (int64_t)molecule[i]))
            md_bit_flip(touched, (int64_t)molecule[i]);
    MD_TRY(md_bits_merge(sim->comm, touched, largest + 1));
    for (int i = 0; i < host->count; i++)
        chosen[i] |= molecule[i] > 0 && md_bit(touched, (int64_t)molecule[i]);
    return MD_OK;
}
