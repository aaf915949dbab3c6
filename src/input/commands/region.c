// region
#include "system/region.h"
#include "base/memory.h"
#include "input/command.h"

#include <string.h>

static const double FAR = 1e20; // what INF stands for

typedef struct {
    const MdSim *sim;
    MdArgs *args;
    MdRegionPart *part;
    int count;                  // numbers read so far
    int axis[MD_REGION_VALUES]; // whose lattice spacing scales each; -1 for none
} Reader;

static bool is_variable(const char *word) {
    return strncmp(word, "v_", 2) == 0;
}

static MdStatus read_length(Reader *reader, const char *what, int axis) {
    int k = reader->count++;
    const char *word = md_args_peek(reader->args);
    reader->axis[k] = axis;
    if (!is_variable(word))
        return md_args_real(reader->args, what, &reader->part->node.p[k]);
    reader->args->next++;
    return md_text_set(&reader->part->link[k].variable, "%s", word);
}

static MdStatus read_lengths(Reader *reader, const char *what) {
    for (int d = 0; d < 3; d++)
        MD_TRY(read_length(reader, what, d));
    return MD_OK;
}

static MdStatus read_bounds(Reader *reader, int axis) {
    const MdBox *box = &reader->sim->box;
    double edge[2][3];
    memcpy(edge[0], box->lo, sizeof box->lo);
    memcpy(edge[1], box->hi, sizeof box->hi);
    if (reader->part->node.solid != MD_SOLID_PRISM)
        md_tilted_bounds(box->tilt, edge[0], edge[1]);
    for (int side = 0; side < 2; side++) {
        bool infinite = md_args_take(reader->args, "INF");
        if (!infinite && !md_args_take(reader->args, "EDGE")) {
            MD_TRY(read_length(reader, "a bound", axis));
            continue;
        }
        MD_TRY(md_sim_needs_box(reader->sim, "region with INF or EDGE"));
        reader->axis[reader->count] = -1;
        reader->part->node.p[reader->count++] = !infinite ? edge[side][axis] : side ? FAR : -FAR;
    }
    return MD_OK;
}

static MdStatus read_round(Reader *reader) {
    int *axis = &reader->part->node.axis;
    MD_TRY(md_args_choice(reader->args, "axis", "x y z", axis));
    int across = *axis == 0 ? 1 : 0;
    MD_TRY(read_length(reader, "the centre", across));
    MD_TRY(read_length(reader, "the centre", *axis == 2 ? 1 : 2));
    for (int k = 0; k <= (reader->part->node.solid == MD_SOLID_CONE); k++)
        MD_TRY(read_length(reader, "the radius", across));
    return read_bounds(reader, *axis);
}

static MdStatus read_solid(Reader *reader) {
    MdSolid solid = reader->part->node.solid;
    if (solid == MD_SOLID_CYLINDER || solid == MD_SOLID_CONE)
        return read_round(reader);
    if (solid == MD_SOLID_BLOCK || solid == MD_SOLID_PRISM) {
        for (int d = 0; d < 3; d++)
            MD_TRY(read_bounds(reader, d));
        for (int k = 0; k < 3 && solid == MD_SOLID_PRISM; k++)
            MD_TRY(read_length(reader, "a tilt", k == MD_YZ));
        return MD_OK;
    }
    reader->part->node.axis = reader->sim->box.dimension;
    MD_TRY(read_lengths(reader, "a coordinate"));
    if (solid == MD_SOLID_SPHERE)
        return read_length(reader, "the radius", 0);
    return read_lengths(reader, solid == MD_SOLID_PLANE ? "the normal" : "a half axis");
}

static MdStatus read_members(const MdSim *sim, MdArgs *args, MdRegion *region) {
    int count = 0;
    MD_TRY(md_args_int(args, "the number of regions", 2, md_max(args->count, 2), &count));
    MD_TRY(MD_NEW(region->members, count));
    while (region->member_count < count) {
        MdRegion *member = NULL;
        MD_TRY(md_region_arg(sim, args, &member));
        MD_TRY(md_text_set(&region->members[region->member_count++], "%s", member->id));
    }
    return MD_OK;
}

static MdStatus read_motion_variable(MdArgs *args, MdRegionLink *link) {
    const char *word = NULL;
    MD_TRY(md_args_word(args, "a variable", &word));
    if (!is_variable(word))
        return md_fail("region: move and rotate take a variable such as v_name, not '%s'", word);
    link->scale = 1;
    return md_text_set(&link->variable, "%s", word);
}

static MdStatus read_rotation(MdArgs *args, MdRegionPart *motion) {
    double *axis = motion->node.p + 7;
    MD_TRY(read_motion_variable(args, &motion->link[3]));
    for (int k = 4; k < 10; k++)
        MD_TRY(md_args_real(args, k < 7 ? "the point of rotation" : "the axis", &motion->node.p[k]));
    double length = sqrt(md_dot(axis, axis));
    for (int d = 0; d < 3 && length > 0; d++)
        axis[d] /= length;
    return length > 0 ? MD_OK : md_fail("region: the axis of rotation has no length");
}

static MdStatus read_keywords(const MdSim *sim, MdArgs *args, MdRegion *region, double unit[3]) {
    memcpy(unit, sim->lattice.spacing, 3 * sizeof *unit);
    while (md_args_more(args)) {
        if (md_args_take(args, "units")) {
            MD_TRY(md_lattice_units_arg(&sim->lattice, args, unit));
        } else if (md_args_take(args, "side")) {
            int side = 0;
            MD_TRY(md_args_choice(args, "side", "in out", &side));
            region->outside = side;
        } else if (md_args_take(args, "open")) {
            MdRegionNode *node = &region->solid.node;
            int face = 0, faces = node->solid == MD_SOLID_CYLINDER || node->solid == MD_SOLID_CONE ? 3 : 6;
            MD_TRY(md_args_int(args, "the open face", 1, faces, &face));
            node->open |= 1 << (face - 1);
        } else if (md_args_take(args, "move")) {
            region->moves = true;
            for (int d = 0; d < 3; d++)
                if (!md_args_take(args, "NULL"))
                    MD_TRY(read_motion_variable(args, &region->motion.link[d]));
        } else if (md_args_take(args, "rotate")) {
            region->moves = true;
            MD_TRY(read_rotation(args, &region->motion));
        } else {
            return md_args_unknown(args);
        }
    }
    return MD_OK;
}

// What is wrong with a solid of constant size, or NULL.
static const char *fault_of(const MdRegionNode *node) {
    const double *p = node->p;
    switch (node->solid) {
    case MD_SOLID_BLOCK:
        return p[0] > p[1] || p[2] > p[3] || p[4] > p[5] ? "a lower bound is above the upper one" : NULL;
    case MD_SOLID_PRISM:
        return p[0] >= p[1] || p[2] >= p[3] || p[4] >= p[5] ? "each lower bound must be below the upper one" : NULL;
    case MD_SOLID_SPHERE:
        return p[3] < 0 ? "the radius is negative" : NULL;
    case MD_SOLID_ELLIPSOID:
        return p[3] < 0 || p[4] < 0 || p[5] < 0 ? "a half axis is negative" : NULL;
    case MD_SOLID_CYLINDER:
        return p[2] <= 0 ? "the radius must be positive" : NULL;
    case MD_SOLID_CONE:
        return p[2] < 0 || p[3] < 0 || p[2] + p[3] == 0 || p[4] >= p[5] ? "a cone needs a radius and a length" : NULL;
    default:
        return md_dot(p + 3, p + 3) == 0 ? "the normal has no length" : NULL;
    }
}

static MdStatus scale_solid(const Reader *reader, const double unit[3]) {
    MdRegionPart *part = reader->part;
    bool varies = false;
    for (int k = 0; k < reader->count; k++) {
        part->link[k].scale = reader->axis[k] < 0 ? 1 : unit[reader->axis[k]];
        part->node.p[k] *= part->link[k].scale;
        varies |= part->link[k].variable != NULL;
    }
    const char *fault = varies || !reader->count ? NULL : fault_of(&part->node);
    return fault ? md_fail("region: %s", fault) : MD_OK;
}

enum { UNION = MD_SOLID_MOTION, INTERSECT, DELETE };

static MdStatus define(MdSim *sim, MdArgs *args, int style, MdRegion *region) {
    region->kind = style == UNION ? MD_REGION_UNION : style == INTERSECT ? MD_REGION_INTERSECTION : MD_REGION_SOLID;
    region->solid.node.solid = style;
    region->motion.node.solid = MD_SOLID_MOTION;

    Reader reader = {sim, args, &region->solid};
    double unit[3];
    MD_TRY(region->kind == MD_REGION_SOLID ? read_solid(&reader) : read_members(sim, args, region));
    MD_TRY(read_keywords(sim, args, region, unit));
    if (region->moves && region->kind != MD_REGION_SOLID)
        return md_fail("region: a union or an intersection cannot move or rotate");
    for (int d = 0; d < 3; d++)
        region->motion.node.p[4 + d] *= unit[d];
    return scale_solid(&reader, unit);
}

MD_COMMAND(region) {
    const char *id = NULL;
    int style = 0;
    MdRegion *region = NULL;
    MD_TRY(md_args_word(args, "the ID", &id));
    MD_TRY(md_args_choice(args, "style", "block prism sphere ellipsoid cylinder cone plane union intersect delete",
                          &style));
    if (style == DELETE) {
        MD_TRY(md_region_need(sim, id, "region", &region));
        md_region_delete(sim, region);
        return MD_OK;
    }
    if (md_region_find(sim, id))
        return md_fail("region: there is already a region '%s'; delete it first", id);
    MD_TRY(md_region_new(sim, id, &region));
    MdStatus status = define(sim, args, style, region);
    if (status != MD_OK && !sim->dry) // the look-ahead goes on with what there is of it
        md_region_delete(sim, region);
    return status;
}
