#include "comm/comm.h"
#include "plan/queue.h"

enum { FIRST_SAMPLE = 3, LARGEST_SAMPLE = 96 }; // rebuilds
static const double NOTCH = 0.02;               // of the cutoff
static const double LEAST_GAIN = 0.015;         // of the time of a step, for which a change is worth its cost
// The steps between rebuilds grow as this power of the skin: 1 in a gas, 2 if atoms diffuse, and more in a solid.
static const double CAGING = 1.25;
// An entry of the short list costs this many times as much as one of another, to use and to find. Three-body styles are
// mostly for solids.
static const double SHORT_ENTRY = 2.5, SHORT_LISTING = 8, SHORT_CAGING = 2.5;

MdStatus md_skin_start(MdSim *sim) {
    MdNeighborSettings *neighbor = &sim->neighbor;
    double resumed = neighbor->resumed_skin;
    bool may = sim->run.active && !sim->job->keeps_skin && neighbor->check && !neighbor->once && !sim->run.minimizes &&
               sim->forces.sweeps && sim->forces.cutoff > 0;
    neighbor->resumed_skin *= !sim->run.active;
    sim->plan->skin.is_chosen = may && (sim->run.is_long || resumed > 0);
    return may && resumed > neighbor->skin ? md_forces_set_skin(sim, resumed) : MD_OK;
}

double md_skin_chosen(const MdSim *sim) {
    return sim->plan->skin.is_chosen ? sim->forces.skin : 0;
}

double md_skin_reach(const MdSim *sim) {
    double widening = sim->plan->skin.is_chosen ? sim->forces.skin - sim->neighbor.skin : 0;
    return fmax(sim->forces.rule.radius, sim->neighbor.ghost_cutoff + widening);
}

static double neighbours_with(const MdSim *sim, double skin) {
    return sim->plan->skin.neighbours * pow((sim->forces.cutoff + skin) / sim->forces.rule.radius, sim->box.dimension);
}

// Of a step, in the unit of MdStepCosts, if the present skin lasts for `interval` steps.
static double cost_with(const MdSim *sim, double skin, double interval) {
    const MdStepCosts *costs = &sim->backend->costs;
    double devices = (double)md_comm_size(sim->comm) / sim->backend->ranks_on_card;
    double atoms = fmax((double)sim->atom_count / devices, costs->fewest_atoms);
    double neighbours = neighbours_with(sim, skin), per_neighbour = 0;
    for (const MdSweep *sweep = sim->forces.sweep; sweep < sim->forces.sweep + sim->forces.sweeps; sweep++)
        per_neighbour += (sweep->three_body ? SHORT_ENTRY : 1) * (sweep->embedding.table ? 2 : 1) *
                         (sweep->is_mixed ? 1 : 2.5) * (sweep->is_uniform && !sweep->inputs ? 1 : 1.5);
    double waits = md_comm_size(sim->comm) > 1 ? 2.5 : md_sim_shrinks(sim) ? 2 : 1;
    bool is_short = sim->forces.rule.only_short;
    double listing = costs->listing * (is_short ? SHORT_LISTING : 1), caging = is_short ? SHORT_CAGING : CAGING;
    double rebuild = waits * costs->wait / atoms + costs->sorting + listing * neighbours;
    return costs->atom + per_neighbour * neighbours + rebuild / (interval * pow(skin / sim->forces.skin, caging));
}

// At most three times the present one, since the interval says little about skins far from that.
static double best_skin(const MdSim *sim, double interval) {
    double now = sim->forces.skin, notch = NOTCH * sim->forces.cutoff, best = now;
    if (now < notch)
        return fmin(now + notch, sim->plan->skin.widest);
    double least = cost_with(sim, now, interval) * (1 - LEAST_GAIN), widest = fmin(sim->plan->skin.widest, 3 * now);
    for (int k = 0; sim->neighbor.skin + k * notch <= widest; k++) {
        double skin = sim->neighbor.skin + k * notch,
               cost = 2 * skin >= now ? cost_with(sim, skin, interval) : INFINITY;
        best = cost < least ? skin : best;
        least = fmin(least, cost);
    }
    return best;
}

// What the new lists are like on all ranks.
static MdStatus take_stock(MdSim *sim) {
    MdBackend *b = sim->backend;
    MdSkin *skin = &sim->plan->skin;
    MdListInfo list;
    MD_TRY(b->ops->list_info(b, &list));
    // Lists that would take over an eighth of a device's memory stay as they are.
    double worst[] = {2 * list.is_general + !b->offers_persistent,
                      b->has_own_memory ? 8 * list.bytes / (double)b->info.memory : 0};
    MD_TRY(md_comm_reduce(sim->comm, &list.pairs, 1, MD_COMM_SUM));
    MD_TRY(md_comm_reduce(sim->comm, worst, 2, MD_COMM_MAX));
    skin->neighbours = list.pairs / fmax((double)sim->atom_count, 1);
    skin->widest = worst[1] > 1 ? fmin(skin->widest, sim->forces.skin) : skin->widest;
    skin->grade = (int)worst[0];
    return MD_OK;
}

static MdStatus rebuild_with(MdSim *sim, double width, MdRebuildOrder order) {
    if (width != sim->forces.skin)
        MD_TRY(md_forces_set_skin(sim, width));
    MD_TRY(md_rebuild(sim, order, true));
    return take_stock(sim);
}

MdStatus md_skin_rebuild(MdSim *sim, MdRebuildOrder order, int64_t step) {
    MdSkin *skin = &sim->plan->skin;
    double now = sim->forces.skin;
    if (skin->is_chosen && order == MD_REBUILD_AFRESH) {
        *skin = (MdSkin){true, sim->forces.cutoff, .since = step, .sample = FIRST_SAMPLE};
        return rebuild_with(sim, now, order);
    }
    if (!skin->is_chosen || order == MD_REBUILD_NOW /* no skin would spare it */ || ++skin->rebuilds < skin->sample)
        return md_rebuild(sim, order, order == MD_REBUILD_AFRESH);

    double best = best_skin(sim, (double)(step - skin->since) / skin->rebuilds);
    int grade = skin->grade;
    skin->since = step;
    skin->rebuilds = 0;
    skin->sample = md_min(2 * skin->sample, LARGEST_SAMPLE);
    if (best == now)
        return md_rebuild(sim, order, false);
    MD_TRY(rebuild_with(sim, best, order));
    if (skin->grade <= grade || best < now)
        return MD_OK;
    skin->widest = 0.5 * (now + best);
    return rebuild_with(sim, now, MD_REBUILD_NOW);
}
