// compute orientorder/atom: the order parameters Q_l and W_l.
#include "compute/orientorder_atom.h"

#include "base/memory.h"
#include "compute/nearby.h"

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdOrientOrder *order = (MdOrientOrder *)source;
    MD_TRY(md_nearby_plan(sim, source, order->cutoff, &order->orientation.nearby));
    return md_plan_map(sim, orientation, MD_OWNED, 0, &order->orientation, MD_NO_SUM);
}

static long double factorial(int n) {
    return tgammal(n + 1);
}

// The 3j symbol (l l l; a b c) with a + b + c = 0, by Racah's formula.
static double wigner(int l, int a, int b) {
    int c = -a - b;
    long double sum = 0;
    for (int t = md_max(0, md_max(-a, b)); t <= md_min(l, md_min(l - a, l + b)); t++)
        sum += (t % 2 ? -1 : 1) / (factorial(t) * factorial(t + a) * factorial(t - b) * factorial(l - t) *
                                   factorial(l - t - a) * factorial(l - t + b));
    long double square = powl(factorial(l), 3) / factorial(3 * l + 1) * factorial(l + a) * factorial(l - a) *
                         factorial(l + b) * factorial(l - b) * factorial(l + c) * factorial(l - c);
    return (double)((c % 2 ? -1 : 1) * sqrtl(square) * sum);
}

static MdStatus tabulate(MdSim *sim, MdSource *source, int l, const double **table) {
    int side = 2 * l + 1;
    size_t count = (size_t)side * (size_t)side;
    MD_SCOPED double *symbols = NULL;
    MD_TRY(MD_NEW(symbols, count));
    for (int a = -l; a <= l; a++)
        for (int b = md_max(-l, -l - a); b <= md_min(l, l - a); b++)
            symbols[(a + l) * side + b + l] = wigner(l, a, b);
    double *device = NULL;
    MD_TRY(md_source_values(sim, source, count, &device));
    *table = device;
    return md_plan_write(sim, device, symbols, count * sizeof *symbols);
}

MdStatus md_order_keyword(MdArgs *args, double *cutoff, int *neighbours) {
    if (md_args_take(args, "cutoff"))
        return md_args_positive(args, "the cutoff", cutoff);
    if (!md_args_take(args, "nnn"))
        return md_args_unknown(args);
    *neighbours = 0;
    return md_args_take(args, "NULL") ? MD_OK : md_args_int(args, "nnn", 1, MD_MOST_NEAREST, neighbours);
}

static MdStatus take_keyword(MdOrientOrder *order, MdArgs *args, bool *w, bool *w_hat) {
    MdOrientation *orientation = &order->orientation;
    int chunk = 0; // tunes LAMMPS on a GPU
    if (md_args_take(args, "wl"))
        return md_args_bool(args, "wl", w);
    if (md_args_take(args, "wl/hat"))
        return md_args_bool(args, "wl/hat", w_hat);
    if (md_args_take(args, "components"))
        return md_args_int(args, "components", 0, MD_HIGHEST_DEGREE, &orientation->components_degree);
    if (md_args_take(args, "chunksize"))
        return md_args_int(args, "chunksize", 1, INT32_MAX, &chunk);
    if (!md_args_take(args, "degrees"))
        return md_order_keyword(args, &order->cutoff, &orientation->neighbours);
    MD_TRY(md_args_int(args, "the number of degrees", 1, MD_MOST_DEGREES, &orientation->degrees));
    for (int k = 0; k < orientation->degrees; k++)
        MD_TRY(md_args_int(args, "a degree", 0, MD_HIGHEST_DEGREE, &orientation->degree[k]));
    return MD_OK;
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    MdOrientOrder *order = (MdOrientOrder *)compute;
    MdOrientation *orientation = &order->orientation;
    bool w = false, w_hat = false, has_components = false;
    *orientation =
        (MdOrientation){.neighbours = 12, .degrees = 5, .degree = {4, 6, 8, 10, 12}, .components_degree = -1};
    while (md_args_more(args))
        MD_TRY(take_keyword(order, args, &w, &w_hat));
    for (int k = 0; k < orientation->degrees; k++) {
        has_components |= orientation->degree[k] == orientation->components_degree;
        if (w || w_hat)
            MD_TRY(tabulate(sim, &compute->source, orientation->degree[k], &orientation->wigner[k]));
    }
    if (orientation->components_degree >= 0 && !has_components)
        return md_fail("compute orientorder/atom: components must name one of the degrees");

    int columns = orientation->degrees * (1 + w + w_hat);
    orientation->w_column = w ? orientation->degrees : 0;
    orientation->w_hat_column = w_hat ? columns - orientation->degrees : 0;
    orientation->components_column = has_components ? columns : 0;
    columns += has_components ? 2 * (2 * orientation->components_degree + 1) : 0;
    compute->source.update = update;
    MD_TRY(md_source_per_atom(sim, &compute->source, columns));
    compute->source.atom_columns = columns; // an array even with one column
    return MD_OK;
}

MD_COMPUTE_STYLE(orientorder_atom) = {"orientorder/atom", sizeof(MdOrientOrder), create,
                                      .gives = MD_GIVES_ORIENT_ORDER};
