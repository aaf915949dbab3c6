#include "run/minimize/search.h"

#include "io/output.h"
#include "run/stop.h"

static MdStatus plan_products(MdSearch *search) {
    return md_plan_atoms(search->sim, force_products, MD_GROUP_ALL, &search->measured, MD_SUM(search->sums, 4));
}

MdStatus md_search_measure(MdSearch *search) {
    MD_TRY(plan_products(search));
    return md_plan_read(search->sim, &search->products, search->sums, sizeof search->products);
}

MdStatus md_search_refresh(MdSearch *search) {
    MdSim *sim = search->sim;
    MdSource *energy = NULL;
    double box_energy = 0;
    MD_TRY(md_source_need(sim, 'c', "thermo_pe", "minimize", &energy));
    MD_TRY(md_plan_neighbor(sim));
    MD_TRY(md_plan_forces(sim));
    MD_TRY(md_fixes_call(sim, MD_MIN_POST_FORCE));
    MD_TRY(plan_products(search));
    MD_TRY(md_source_update(sim, energy, MD_SCALAR));
    if (search->relax)
        MD_TRY(md_box_relax_evaluate(sim, search->relax, &box_energy, search->box_force));
    MD_TRY(md_plan_read(sim, &search->energy, energy->scalar, sizeof search->energy));
    MD_TRY(md_plan_read(sim, &search->products, search->sums, sizeof search->products));
    search->energy = (search->energy + box_energy) / search->per;
    if (!isfinite(search->products.ff + search->energy))
        return md_fail("minimize: the energy or the forces overflow. Atoms may lie almost on top of each other");
    return MD_OK;
}

MdStatus md_search_evaluate(MdSearch *search) {
    search->evaluations++;
    return md_search_refresh(search);
}

MdStatus md_search_largest(MdSearch *search, int field, double largest[2]) {
    MD_TRY(md_plan_map(search->sim, largest_vector, MD_OWNED, 0, &(MdVectorField){field}, MD_MAXIMUM(search->sums, 2)));
    MD_TRY(md_plan_read(search->sim, largest, search->sums, 2 * sizeof *largest));
    for (int k = 0; k < 2; k++) // there may be no atom
        largest[k] = fmax(largest[k], 0);
    return MD_OK;
}

MdStatus md_search_next(MdSearch *search) {
    MdSim *sim = search->sim;
    if (search->stop)
        return MD_OK;
    if (sim->step > sim->run.first)
        MD_TRY(md_outputs_write(sim, sim->step == sim->run.last || sim->run.stops));
    if (sim->step == sim->run.last) {
        search->stop = MD_MAX_ITERATIONS;
    } else if (sim->run.stops || sim->run.halts) {
        search->stop = "walltime limit reached";
    } else {
        MD_TRY(md_stop_poll(sim));
        md_plan_next_step(sim);
        search->previous_energy = search->energy;
    }
    return MD_OK;
}

MdStatus md_search_force_norm(MdSearch *search, MdForceNorm norm, double *length) {
    double largest[2] = {0, 0};
    if (norm != MD_NORM_TWO)
        MD_TRY(md_search_largest(search, MD_F, largest));
    *length = norm == MD_NORM_TWO   ? sqrt(search->products.ff + md_box_dot(search->box_force, search->box_force))
              : norm == MD_NORM_INF ? largest[0]
                                    : sqrt(largest[1]);
    for (int k = 0; k < MD_BOX_PARTS; k++)
        *length = fmax(*length, fabs(search->box_force[k]));
    return MD_OK;
}

MdStatus md_search_test(MdSearch *search, bool tests_energy) {
    const double least_energy = 1e-8; // so that an energy of zero can converge
    double now = search->energy, before = search->previous_energy, length = 0;
    if (tests_energy && fabs(now - before) < search->limits.energy * 0.5 * (fabs(now) + fabs(before) + least_energy)) {
        search->stop = MD_ENERGY_TOLERANCE;
        return MD_OK;
    }
    if (search->limits.force > 0)
        MD_TRY(md_search_force_norm(search, search->settings->norm, &length));
    if (length < search->limits.force)
        search->stop = "force tolerance";
    return MD_OK;
}
