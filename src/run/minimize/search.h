// What the minimisers share. Vectors stay on the device; the host reads a few sums after each force evaluation.
#ifndef MD_RUN_MINIMIZE_SEARCH_H
#define MD_RUN_MINIMIZE_SEARCH_H

#include "fix/box_relax.h"
#include "kernel/op/minimize.h"
#include "run/minimize/minimize.h"

enum { MD_SEARCH_FIELDS = 3 };
enum { MD_LARGEST_SUM = 4, MD_SEARCH_SUMS }; // after the products comes the largest component of a direction

#define MD_MAX_ITERATIONS "max iterations"
#define MD_ENERGY_TOLERANCE "energy tolerance"

// The sums of the operation force_products, in its order.
typedef struct {
    double ff, fa, fb, aa;
} MdProducts;

typedef struct {
    MdSim *sim;
    const MdMinSettings *settings;
    MdMinLimits limits;
    MdBoxRelax *relax; // or NULL
    double *sums;      // on the device
    int field[MD_SEARCH_FIELDS];
    MdVectorFields measured; // the fields a and b of `products`

    // After the last evaluation. The energy is divided by `per`, as thermo shows it.
    double energy, per;
    MdProducts products; // of the atoms alone
    double box_force[MD_BOX_PARTS];

    double previous_energy, alpha;
    int64_t evaluations;
    const char *stop; // why it has ended; NULL while it goes on
} MdSearch;

// Finds forces, the energy and the products for the present positions. Only the second counts as an evaluation.
MdStatus md_search_refresh(MdSearch *search);
MdStatus md_search_evaluate(MdSearch *search);
// The products alone.
MdStatus md_search_measure(MdSearch *search);
// Of any atom's vector in a field: the size of the largest component, and the largest squared length.
MdStatus md_search_largest(MdSearch *search, int field, double largest[2]);
// Of the forces on the atoms and the box.
MdStatus md_search_force_norm(MdSearch *search, MdForceNorm norm, double *length);

// Writes the output of the iteration before, if any, and starts the next unless that sets `stop`.
MdStatus md_search_next(MdSearch *search);
// Sets `stop` if a tolerance is met.
MdStatus md_search_test(MdSearch *search, bool tests_energy);

// The methods. Each prepares before the first evaluation, and then iterates until `stop` is set.
MdStatus md_descent_prepare(MdSearch *search);
MdStatus md_descent_iterate(MdSearch *search);
MdStatus md_damped_prepare(MdSearch *search);
MdStatus md_fire_iterate(MdSearch *search);
MdStatus md_quickmin_iterate(MdSearch *search);

#endif
