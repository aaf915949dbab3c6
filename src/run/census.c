#include "run/census.h"

#include "base/memory.h"
#include "comm/comm.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    MdCard card;
    int user; // the rank that saw it if that rank uses it, or else -1
} Sighting;

bool md_mps_runs(void) {
    const char *folder = getenv("CUDA_MPS_PIPE_DIRECTORY");
    char control[PATH_MAX];
    snprintf(control, sizeof control, "%s/control", folder ? folder : "/tmp/nvidia-mps");
    return access(control, F_OK) == 0;
}

static void look_at(const MdDeviceInfo *info, MdCard *card) {
    card->info = *info;
    gethostname(card->host, sizeof card->host - 1);
    char *next = stpcpy(card->uuid, "GPU");
    for (int k = 0; k < MD_COUNT(card->info.uuid); k++)
        next += sprintf(next, k == 0 || k == 4 || k == 6 || k == 8 || k == 10 ? "-%02x" : "%02x", card->info.uuid[k]);
    card->has_mps = md_mps_runs();
}

static MdStatus enter(MdCensus *census, const Sighting *sighting) {
    MdCard *card = census->cards;
    while (card < census->cards + census->count && strcmp(card->uuid, sighting->card.uuid) != 0)
        card++;
    if (card == census->cards + census->count)
        census->cards[census->count++] = sighting->card;
    if (sighting->user < 0)
        return MD_OK;
    MD_TRY(MD_RESIZE(card->ranks, card->rank_count + 1));
    card->ranks[card->rank_count++] = sighting->user;
    return MD_OK;
}

MdStatus md_census_take(MdComm *comm, const MdDeviceInfo *devices, int count, int chosen, MdCensus *census) {
    MD_SCOPED Sighting *mine = NULL;
    MD_SCOPED Sighting *all = NULL;
    MD_SCOPED int *counts = NULL;
    MD_TRY(MD_NEW(mine, count));
    MD_TRY(MD_NEW(counts, md_comm_size(comm)));
    for (int k = 0; k < count; k++) {
        look_at(&devices[k], &mine[k].card);
        mine[k].user = devices[k].index == chosen ? md_comm_rank(comm) : -1;
    }
    counts[0] = count;
    int64_t sightings = 0;
    MD_TRY(md_comm_route(comm, mine, counts, sizeof *mine, (void **)&all, &sightings));
    MD_TRY(MD_NEW(census->cards, sightings));
    for (int64_t k = 0; k < sightings; k++)
        MD_TRY(enter(census, &all[k]));
    return MD_OK;
}

void md_census_free(MdCensus *census) {
    for (int k = 0; k < census->count; k++)
        free(census->cards[k].ranks);
    free(census->cards);
}
