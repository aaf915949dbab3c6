#include "system/region.h"

#include "base/memory.h"
#include "system/boundary.h"

#include <string.h>

enum { DEEPEST = 32, MOST_NODES = 1 << 16 };

MdRegion *md_region_find(const MdSim *sim, const char *id) {
    MdRegion *region = sim->regions;
    while (region && strcmp(region->id, id) != 0)
        region = region->next;
    return region;
}

MdStatus md_region_need(const MdSim *sim, const char *id, const char *user, MdRegion **region) {
    *region = md_region_find(sim, id);
    return *region ? MD_OK : md_fail("%s: there is no region '%s'", user, id);
}

MdStatus md_region_arg(const MdSim *sim, MdArgs *args, MdRegion **region) {
    const char *id = NULL;
    MD_TRY(md_args_word(args, "the region", &id));
    return md_region_need(sim, id, args->command, region);
}

MdStatus md_region_new(MdSim *sim, const char *id, MdRegion **region) {
    MD_SCOPED MdRegion *made = NULL;
    MD_TRY(MD_NEW(made, 1));
    MD_TRY(md_text_set(&made->id, "%s", id));
    made->next = sim->regions;
    *region = sim->regions = made;
    made = NULL;
    return MD_OK;
}

void md_region_delete(MdSim *sim, MdRegion *region) {
    MdRegion **link = &sim->regions;
    while (*link != region)
        link = &(*link)->next;
    *link = region->next;
    for (int k = 0; k < MD_REGION_VALUES; k++) {
        free(region->solid.link[k].variable);
        free(region->motion.link[k].variable);
    }
    for (int k = 0; k < region->member_count; k++)
        free(region->members[k]);
    md_buffer_free(sim, &region->device);
    free(region->members);
    free(region->nodes);
    free((void *)region->parts);
    free(region->id);
    free(region);
    // Any other may have had this one as a member.
    for (MdRegion *other = sim->regions; other; other = other->next)
        other->count = 0;
}

void md_regions_free(MdSim *sim) {
    while (sim->regions)
        md_region_delete(sim, sim->regions);
}

static MdStatus add_node(MdRegion *root, const MdRegionPart *part) {
    if (root->count == MOST_NODES)
        return md_fail("Region %s has more than the limit of %d parts", root->id, MOST_NODES);
    MD_TRY(MD_RESIZE(root->nodes, root->count + 1));
    MD_TRY(MD_RESIZE(root->parts, root->count + 1));
    root->nodes[root->count] = part->node;
    root->parts[root->count++] = part;
    for (int k = 0; k < MD_REGION_VALUES; k++)
        root->varies |= part->link[k].variable != NULL;
    return MD_OK;
}

// Adds the nodes of a region, which jump to `miss` for a point outside it and to `hit` for one inside.
static MdStatus emit(const MdSim *sim, MdRegion *root, const MdRegion *region, int depth, int miss, int hit) {
    if (depth == DEEPEST)
        return md_fail("Region %s contains itself, or is nested more than %d deep", root->id, DEEPEST);
    int target[2] = {region->outside ? hit : miss, region->outside ? miss : hit};
    if (region->kind == MD_REGION_SOLID) {
        if (region->moves)
            MD_TRY(add_node(root, &region->motion));
        MD_TRY(add_node(root, &region->solid));
        memcpy(root->nodes[root->count - 1].next, target, sizeof target);
        root->nodes[root->count - 1].outside = region->outside;
        return MD_OK;
    }
    // One answer of a member leaves the question open. It jumps to a label, which becomes the next member's first node.
    int open = region->kind == MD_REGION_INTERSECTION, label = MD_REGION_INSIDE - 1 - depth, start = root->count;
    for (int m = 0; m < region->member_count; m++) {
        MdRegion *member = NULL;
        int first = root->count, jump[2] = {target[0], target[1]};
        if (m + 1 < region->member_count)
            jump[open] = label;
        MD_TRY(md_region_need(sim, region->members[m], "region", &member));
        MD_TRY(emit(sim, root, member, depth + 1, jump[0], jump[1]));
        for (int n = first; n < root->count; n++)
            for (int answer = 0; answer < 2; answer++)
                if (root->nodes[n].next[answer] == label)
                    root->nodes[n].next[answer] = root->count;
        if (region->kind == MD_REGION_UNION && member->kind == MD_REGION_SOLID)
            root->nodes[root->count - 1].united[1] = label;
    }
    for (int n = start; n < root->count; n++)
        if (root->nodes[n].united[1] == label)
            memcpy(root->nodes[n].united, (int[]){start, root->count}, sizeof root->nodes[n].united);
    return MD_OK;
}

MdStatus md_region_compile(MdSim *sim, MdRegion *region) {
    if (region->count)
        return MD_OK;
    region->varies = false;
    if (emit(sim, region, region, 0, MD_REGION_OUTSIDE, MD_REGION_INSIDE) != MD_OK) {
        region->count = 0;
        return MD_ERROR;
    }
    return md_buffer_upload(sim, &region->device, region->nodes, (size_t)region->count * sizeof *region->nodes);
}

static void round_bounds(const MdRegionNode *node, double lo[3], double hi[3]) {
    const double *p = node->p;
    bool cone = node->solid == MD_SOLID_CONE;
    double radius = cone ? fmax(p[2], p[3]) : p[2];
    for (int d = 0, across = 0; d < 3; d++) {
        lo[d] = d == node->axis ? p[3 + cone] : p[across] - radius;
        hi[d] = d == node->axis ? p[4 + cone] : p[across++] + radius;
    }
}

static void solid_bounds(const MdRegionNode *node, double lo[3], double hi[3]) {
    const double *p = node->p;
    bool cornered = node->solid == MD_SOLID_BLOCK || node->solid == MD_SOLID_PRISM;
    if (node->solid == MD_SOLID_PLANE)
        return;
    for (int d = 0; d < 3; d++) {
        double radius = node->solid == MD_SOLID_ELLIPSOID ? p[3 + d] : p[3];
        lo[d] = cornered ? p[2 * d] : p[d] - radius;
        hi[d] = cornered ? p[2 * d + 1] : p[d] + radius;
    }
    if (node->solid == MD_SOLID_PRISM)
        md_tilted_bounds(p + 6, lo, hi);
    if (node->solid == MD_SOLID_CYLINDER || node->solid == MD_SOLID_CONE)
        round_bounds(node, lo, hi);
}

static void bounds_within(const MdSim *sim, const MdRegion *root, const MdRegion *region, double lo[3], double hi[3]) {
    for (int d = 0; d < 3; d++)
        lo[d] = -INFINITY, hi[d] = INFINITY;
    if (region->outside || region->moves)
        return;
    for (int n = 0; n < root->count && region->kind == MD_REGION_SOLID; n++)
        if (root->parts[n] == &region->solid)
            solid_bounds(&root->nodes[n], lo, hi);
    for (int m = 0; m < region->member_count; m++) {
        double from[3], to[3];
        bool widens = m > 0 && region->kind == MD_REGION_UNION;
        bounds_within(sim, root, md_region_find(sim, region->members[m]), from, to);
        for (int d = 0; d < 3; d++) {
            lo[d] = widens ? fmin(lo[d], from[d]) : fmax(lo[d], from[d]);
            hi[d] = widens ? fmax(hi[d], to[d]) : fmin(hi[d], to[d]);
        }
    }
}

void md_region_bounds(const MdSim *sim, const MdRegion *region, double lo[3], double hi[3]) {
    bounds_within(sim, region, region, lo, hi);
}

// In a tilted box LAMMPS takes a point to fractions of the edges and back before it asks a region. The rounding decides
// about points on the surface.
bool md_region_holds(const MdRegionTest *region, const MdBox *box, const double x[3]) {
    if (!box->triclinic)
        return md_in_region(region, x);
    double s[3];
    MdBox open = *box; // the point is wrapped here, and must not be again
    md_box_rounded_fraction(box, x, s);
    for (int d = 0; d < 3; d++) {
        s[d] += box->periodic[d] && s[d] < 0;
        s[d] -= box->periodic[d] && s[d] >= 1;
        open.periodic[d] = false;
    }
    MdRegionTest test = *region;
    test.box = &open;
    double back[3] = {md_box_length(box, 0) * s[0] + box->tilt[MD_XY] * s[1] + box->tilt[MD_XZ] * s[2] + box->lo[0],
                      md_box_length(box, 1) * s[1] + box->tilt[MD_YZ] * s[2] + box->lo[1],
                      md_box_length(box, 2) * s[2] + box->lo[2]};
    return md_in_region(&test, back);
}
