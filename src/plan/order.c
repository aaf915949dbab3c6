// Where a scalar operation runs. Each group of them costs a wait for all atoms, so one joins an earlier group if it has
// no global value in common with the atom operations between. Within a group, those that have none in common with each
// other run side by side.
#include "plan/queue.h"

#include <string.h>

static bool conflict(const MdPlan *plan, const MdItem *a, const MdItem *b) {
    return md_ranges_conflict(md_item_ranges(plan, a), a->op.ranges, md_item_ranges(plan, b), b->op.ranges);
}

static bool may_overtake(const MdPlan *plan, const MdItem *scalar, const MdItem *other) {
    const MdReduction *sums = &other->reduction;
    MdRange reported = {(const char *)sums->into, sums->count * (int)sizeof(double), .writes = true};
    return other->kind == MD_ITEM_ATOMS && (!sums->count || sums->optional) && !conflict(plan, scalar, other) &&
           !md_ranges_conflict(&reported, 1, md_item_ranges(plan, scalar), scalar->op.ranges);
}

static bool ends_pass(const MdItem *item) {
    return item->kind == MD_ITEM_SCALAR ||
           (item->kind == MD_ITEM_ATOMS && item->reduction.count && !item->reduction.optional);
}

void md_queue_place_scalar(MdPlan *plan) {
    MdItem *items = plan->items, scalar = items[plan->count - 1];
    int last = plan->count - 1, place = last, first = md_max(md_max(plan->next, plan->forces_item), last - MD_PASS_OPS);
    while (place > first && may_overtake(plan, &scalar, &items[place - 1]))
        place--;
    if (place == first || !ends_pass(&items[place - 1]))
        place = last;
    for (int k = place - 1; k >= md_max(place - MD_PASS_OPS, 0) && items[k].kind == MD_ITEM_SCALAR; k--)
        if (items[k].op.wave >= scalar.op.wave && conflict(plan, &scalar, &items[k]))
            scalar.op.wave = items[k].op.wave + 1;
    memmove(items + place + 1, items + place, (size_t)(last - place) * sizeof *items);
    items[place] = scalar;
}
