// Widening the skin. Under `neigh_modify check yes` that changes no force, but it changes when atoms are wrapped and
// how many rebuilds there are. So only a long run does it.
//
// The choice follows from how often the lists have been rebuilt and how long they are, never from a clock. All that is
// known but the skin itself is forgotten at each rebuild afresh, so a run goes on bit for bit from a restart file.
#ifndef MD_PLAN_SKIN_H
#define MD_PLAN_SKIN_H

#include "system/sim.h"

enum { MD_LONG_RUN = 1000 }; // steps

typedef struct {
    bool is_chosen;       // in this run; else it is the script's
    double widest;        // that may still be tried
    double neighbours;    // of an atom, on average
    int grade;            // of the lists: higher for slower kinds of kernels
    int64_t since;        // the step from which rebuilds are counted
    int rebuilds, sample; // so far, and before the next choice
} MdSkin;

// After md_pair_init, before a run.
MdStatus md_skin_start(MdSim *sim);
// The skin of the present or last run if that has chosen it, else 0.
double md_skin_chosen(const MdSim *sim);
// How far cells and ghosts must reach.
double md_skin_reach(const MdSim *sim);

#endif
