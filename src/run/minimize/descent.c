// Steepest descent and Polak-Ribiere conjugate gradients, with three line searches. A point of the line is
// origin + alpha * direction, for the atoms and for the freedoms of the box alike.
#include "kernel/op/values.h"
#include "run/minimize/search.h"

enum { DIRECTION, OLD_FORCE, ORIGIN };

static const double ENERGY_NOISE = 1e-8; // changes of energy below this count as none
static const char ZERO_ALPHA[] = "linesearch alpha is zero";

typedef struct {
    double alpha, energy;
    double slope; // -dE/dalpha
} Point;

typedef struct {
    MdSearch *search;
    double box_direction[MD_BOX_PARTS], old_box_force[MD_BOX_PARTS];
    MdBox box; // at the origin
    Point origin;
    bool is_measured; // else the next two are not known yet
    double largest;   // component of the direction
    double reach;     // the alpha at which an atom has moved by dmax, or the box by its vmax
} Line;

MdStatus md_descent_prepare(MdSearch *search) {
    static const char *const names[] = {"minimize.direction", "minimize.old_force", "minimize.origin"};
    for (int k = 0; k < MD_SEARCH_FIELDS; k++)
        MD_TRY(md_field_add(search->sim, names[k], 8, k == ORIGIN ? 6 : 3, MD_FIELD_KEPT, &search->field[k]));
    search->measured = (MdVectorFields){search->field[DIRECTION], search->field[OLD_FORCE]};
    return MD_OK;
}

static double force_squared(const MdSearch *search) {
    return search->products.ff + md_box_dot(search->box_force, search->box_force);
}

static double force_along(const Line *line) {
    return line->search->products.fa + md_box_dot(line->search->box_force, line->box_direction);
}

static MdStatus measure(Line *line) {
    MdSearch *search = line->search;
    MD_TRY(md_plan_read(search->sim, &line->largest, search->sums + MD_LARGEST_SUM, sizeof line->largest));
    line->reach = md_line_reach(search->settings->dmax, line->largest);
    line->is_measured = true;
    return MD_OK;
}

// The new direction is the force plus beta times the old one, or the force alone if that would lead uphill.
static MdStatus start_line(Line *line, double beta) {
    MdSearch *search = line->search;
    MdSim *sim = search->sim;
    if (force_squared(search) + beta * force_along(line) <= 0)
        beta = 0;
    line->origin = (Point){0, search->energy, (force_squared(search) + beta * force_along(line)) / search->per};
    MdStartLine start = {search->field[DIRECTION], search->field[OLD_FORCE], search->field[ORIGIN], beta};
    MD_TRY(md_plan_atoms(sim, start_line, MD_GROUP_ALL, &start, MD_MAXIMUM(search->sums + MD_LARGEST_SUM, 1)));
    line->box = sim->box;
    line->is_measured = false;
    line->reach = INFINITY;
    if (search->relax || search->settings->line == MD_LINE_FORCEZERO) // the others need not wait
        MD_TRY(measure(line));
    for (int k = 0; k < MD_BOX_PARTS && search->relax; k++) {
        line->old_box_force[k] = search->box_force[k];
        line->box_direction[k] = search->box_force[k] + beta * line->box_direction[k];
        line->largest = fmax(line->largest, fabs(line->box_direction[k]));
    }
    if (search->relax)
        line->reach = fmin(line->reach, md_box_relax_reach(search->relax, line->box_direction));
    return MD_OK;
}

// On a line that is not measured yet, the device stops at its reach.
static MdStatus move_to(Line *line, double alpha, Point *point) {
    MdSearch *search = line->search;
    MdSim *sim = search->sim;
    MdAlongLine move = {search->field[DIRECTION],
                        search->field[ORIGIN],
                        alpha,
                        line->is_measured ? NULL : search->sums + MD_LARGEST_SUM,
                        search->settings->dmax,
                        line->box};
    if (search->relax) {
        MdBox box = sim->box;
        MD_TRY(md_box_relax_move(search->relax, alpha, line->box_direction, &move.start, &box, &move.dilate));
        MD_TRY(md_plan_scalar(sim, set_box, &box));
    }
    MD_TRY(md_plan_atoms(sim, along_line, MD_GROUP_ALL, &move, MD_NO_SUM));
    MD_TRY(md_search_evaluate(search));
    if (!line->is_measured) {
        MD_TRY(measure(line));
        search->alpha = alpha = fmin(alpha, line->reach);
    }
    *point = (Point){alpha, search->energy, force_along(line) / search->per};
    return MD_OK;
}

static MdStatus give_up(Line *line, const char *why) {
    Point origin;
    line->search->stop = why;
    return move_to(line, 0, &origin);
}

// Where the slope's secant through two points is zero, if the energy between them is close to a parabola; else 0.
static double secant_zero(const Point *before, const Point *now) {
    double width = now->alpha - before->alpha;
    double misfit = fabs(1 - (0.5 * width * (now->slope + before->slope) + now->energy) / before->energy);
    return misfit <= 0.1 ? now->alpha - width * now->slope / (now->slope - before->slope) : 0;
}

// Halves the step until the energy falls by 0.4 of what the first slope promises (Armijo's rule). The quadratic search
// also tries the zero of the slope, which stays accurate when differences of energy no longer are.
static MdStatus backtrack(Line *line, bool quadratic) {
    const double least_slope = 1e-28;
    MdSearch *search = line->search;
    Point before = line->origin, now;
    for (search->alpha = fmin(1, line->reach);; before = now) {
        MD_TRY(move_to(line, search->alpha, &now));
        if (quadratic && (fabs(now.slope) < least_slope || fabs(now.slope - before.slope) < least_slope))
            return give_up(line, "quadratic factors are zero");
        double zero = quadratic ? secant_zero(&before, &now) : 0;
        if (zero > 0 && zero < fmin(1, line->reach)) {
            Point guess;
            MD_TRY(move_to(line, zero, &guess));
            if (guess.energy - line->origin.energy < ENERGY_NOISE)
                return MD_OK;
            now.energy = guess.energy;
        }
        double change = now.energy - line->origin.energy, wanted = -0.4 * now.alpha * line->origin.slope;
        if (change <= wanted)
            return MD_OK;
        search->alpha /= 2;
        if (wanted >= -ENERGY_NOISE)
            return give_up(line, !quadratic && change < 0 ? MD_ENERGY_TOLERANCE : ZERO_ALPHA);
    }
}

// Walks on, by the secant of the slope, until the slope is a tenth of the first. Overshooting shortens the stride.
static MdStatus find_zero_slope(Line *line) {
    MdSearch *search = line->search;
    Point before = line->origin, now;
    double stride = 0.1 * fabs(before.energy) / before.slope;
    if (stride > line->reach || stride == 0)
        stride = 0.5 * line->reach;
    for (search->alpha = 0; before.alpha + stride <= line->reach; search->alpha = before.alpha) {
        MD_TRY(move_to(line, search->alpha = before.alpha + stride, &now));
        bool rose = now.energy - before.energy >= 1e-12;
        if (!rose && fabs(now.slope / line->origin.slope) <= 0.1)
            return MD_OK;
        if (rose || now.slope < 0) {
            stride *= now.slope < 0 ? before.slope / (before.slope - now.slope) : 0.5;
            if (line->largest * stride <= 1e-14)
                return give_up(line, ZERO_ALPHA);
        } else {
            stride *= before.slope > now.slope ? fmin(4, now.slope / (before.slope - now.slope)) : 4;
            before = now;
        }
    }
    return MD_OK;
}

static MdStatus search_line(Line *line, double beta) {
    MdSearch *search = line->search;
    MdLineStyle style = search->settings->line;
    MD_TRY(start_line(line, beta));
    if (line->origin.slope <= 0) {
        search->stop = "search direction is not downhill";
        return MD_OK;
    }
    MD_TRY(style == MD_LINE_FORCEZERO ? find_zero_slope(line) : backtrack(line, style == MD_LINE_QUADRATIC));
    if (!search->stop && search->relax && md_box_relax_renew(search->sim, search->relax))
        MD_TRY(md_search_refresh(search));
    if (!search->stop && search->evaluations >= search->limits.evaluations)
        search->stop = "max force evaluations";
    return search->stop ? MD_OK : md_search_test(search, true);
}

MdStatus md_descent_iterate(MdSearch *search) {
    const MdSim *sim = search->sim;
    // Conjugacy is used up after as many iterations as there are freedoms.
    int64_t freedoms = 3 * sim->atom_count + (search->relax ? md_box_relax_freedoms(search->relax) : 0);
    Line line = {search};
    MD_TRY(md_search_next(search));
    for (double beta = 0; !search->stop;) {
        double old_squared = force_squared(search);
        MD_TRY(search_line(&line, beta));
        double overlap = search->products.fb + md_box_dot(search->box_force, line.old_box_force);
        bool conjugate =
            !search->stop && search->settings->style == MD_MIN_CG && (sim->step - sim->run.first + 1) % freedoms != 0;
        beta = conjugate ? fmax(0, (force_squared(search) - overlap) / old_squared) : 0;
        MD_TRY(md_search_next(search));
    }
    return MD_OK;
}
