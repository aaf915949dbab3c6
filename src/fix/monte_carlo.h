// What fix gcmc, atom/swap and widom share: the energy of a change, and a chain of trials (kernel/op/trials.h).
//
// With pair potentials and EAM that energy is *local*: a sum over the atoms around the change. Otherwise each trial is
// made, the forces are evaluated, and it is taken back unless it is accepted.
#ifndef MD_FIX_MONTE_CARLO_H
#define MD_FIX_MONTE_CARLO_H

#include "fix/turnover.h"
#include "kernel/op/trials.h"

typedef struct {
    MdTurnover base;
    double kT, overlap;
    double insertion_kT;
    bool full_energy; // the keyword
    MdTrials trials;  // the style sets what the trials are

    // From md_monte_carlo_prepare
    bool counts_all; // tails, self energies and the energies of fixes
    bool is_local;
    double volume;     // of the space
    MdBox measured[2]; // the bounds and the box that it holds for

    double *sum;
    MdBuffer sweeps, tails, type_atoms, species, zeroed, indices, window, saved;
    int densities; // a field, or 0 until EAM needs it
    double pace;   // trials in a round, lately
} MdMonteCarlo;

typedef struct {
    double tried[MD_TRY_KINDS], accepted[MD_TRY_KINDS];
    double boltzmann; // the sum of the Boltzmann factors, if the trials only probe
} MdTrialCounts;

// Comes first in `create`, as md_turnover_create.
MdStatus md_monte_carlo_create(MdSim *sim, MdMonteCarlo *self, int length);
// Takes the seed and the temperature.
MdStatus md_monte_carlo_bath_args(const MdSim *sim, MdMonteCarlo *self, MdArgs *args);
// Takes a keyword that gcmc and widom have in common, or fails.
MdStatus md_monte_carlo_keyword(const MdSim *sim, MdMonteCarlo *self, MdArgs *args);

MdStatus md_monte_carlo_init(MdSim *sim, MdFix *fix);
// On a step that is due: waits for the device, and describes the force field and the space as they now are.
MdStatus md_monte_carlo_prepare(MdSim *sim, MdMonteCarlo *self);
// After it, kernel/walk.h finds every neighbour.
MdStatus md_monte_carlo_plan_rebuild(MdSim *sim);
// For EAM, after a rebuild.
MdStatus md_monte_carlo_plan_densities(MdSim *sim, const MdMonteCarlo *self);
// Whether the box is at least so wide wherever it is periodic.
bool md_monte_carlo_box_spans(const MdSim *sim, double width);
// Makes so many trials. Those that only `probe` are never accepted; they are for an energy that is not local.
MdStatus md_monte_carlo_run(MdSim *sim, MdMonteCarlo *self, int64_t count, bool probe, MdTrialCounts *outcome);

#endif
