// One simulation: all that `clear` forgets. Every rank holds the same, but for its atoms.
#ifndef MD_SYSTEM_SIM_H
#define MD_SYSTEM_SIM_H

#include "backend.h"
#include "base/index.h"
#include "base/log.h"
#include "comm/universe.h"
#include "kernel/op/timestep.h"
#include "system/atoms.h"
#include "system/device.h"
#include "system/forces.h"
#include "system/group.h"
#include "system/labels.h"
#include "system/lattice.h"
#include "system/topology.h"
#include "system/units.h"

enum { MD_MAX_TYPES = 1024, MD_MAX_TYPE_EXCLUSIONS = 256 };
#define MD_LAST_STEP (INT64_MAX / 2) // so that a step plus an interval cannot overflow

typedef struct {
    double skin;
    int every, delay;
    bool check, once;
    double resumed_skin; // that a restart file says the next run is to start with, or 0
    double ghost_cutoff; // cells and ghosts reach at least this far
    int type_exclusions; // pairs of types that do not interact
    int excluded_types[MD_MAX_TYPE_EXCLUSIONS][2];
} MdNeighborSettings;

typedef struct {
    bool active;
    int64_t first, last;              // of this run
    int64_t start, stop;              // between which ramps go
    bool stops;                       // set on all ranks to end the run after this step
    bool halts;                       // likewise, but without the output of a last step
    bool continues;                   // `pre no`: lists, forces and fixes are as the last run left them
    bool brief;                       // `post no`
    bool is_long;                     // its digits cannot match LAMMPS's (plan/skin.h)
    bool minimizes;                   // its steps are iterations of a minimiser
    bool retyped;                     // a fix may have changed the types of atoms since it began
    bool edited;                      // a callback has changed what the forces depend on
    int64_t next_poll;                // the step on which ranks next ask whether to stop
    int64_t agreements, silence_ends; // at the last poll; the step from which a poll needs a collective of its own
    bool box_changed;                 // box_changes of the last run
    double began;                     // md_clock() at the first step
    // Follows the output of each step. May be NULL.
    MdStatus (*after_step)(MdSim *sim, void *context);
    void *context;
} MdRunState;

// The timer command.
typedef struct {
    bool limited, expired;
    double deadline; // by this rank's md_clock()
    int every;       // a run stops only after a multiple of this many steps
} MdTimer;

#define MD_SHRINK_MARGIN 1e-4 // between the atoms and a shrink-wrapped face, relative to the box as it was defined

typedef enum { MD_LOST_ERROR, MD_LOST_WARN, MD_LOST_IGNORE } MdLostRule;

typedef enum { MD_NORM_BY_UNITS, MD_NORM_YES, MD_NORM_NO } MdNormRule;

// What thermo keywords depend on (expr/keyword.h).
typedef struct {
    MdNormRule norm;
    char *temperature, *pressure;
    struct MdStorage *storage; // one for each keyword
    struct {
        double seconds, amount;
    } last_rate[3]; // when tpcpu, spcpu and cpuuse were last evaluated
} MdKeywordState;

// A request to stop (run/stop.h). Signal handlers and other threads use the first two, with atomic access.
typedef struct {
    int signal;
    bool has_stepped;
    bool was_heeded;             // the signal has ended the script
    void (*poll)(void *context); // the caller's, or NULL
    void *context;
    double poll_due; // by md_clock()
} MdStopFlag;

// What an instance of the library keeps from one simulation to the next.
typedef struct {
    int64_t id;             // random (state/checkpoint.h)
    const char *checkpoint; // the name that --checkpoint gives, or NULL
    char *folder;           // from which that name counts
    MdStopFlag *stop;
    MdPartition partition;
    struct MdChannels *channels;
    struct MdReport *report; // NULL if this rank writes none
    bool keeps_skin;         // --skin script
    bool warned_of_pictures;
} MdJob;

// The restart file that a simulation was read from (state/lineage.h).
typedef struct {
    char *path; // NULL if there is none
    int64_t step, job;
    char *earlier_jobs;
} MdLineage;

struct MdSim {
    // Lent by the instance
    MdComm *comm;
    MdLog *log;
    struct MdWriter *writer;
    MdJob *job;
    MdBackend *backend;

    MdPrecision precision; // as chosen. The back end's is double from a minimisation until the next run
    const MdUnits *units;
    int64_t looks;       // how often the host has asked for atoms or device values
    bool groups_unknown; // in a dry pass: its few atoms may be in other groups than in a real run
    bool dry; // the script is only being checked: take all arguments, but make few atoms, run no step, write no file,
              // and give no warning that depends on the atoms

    // What has failed half way through changing the system, or NULL. No command but `clear` runs while it is set.
    const char *incomplete;
    bool has_box;
    MdBox box;              // while box_changes, current only after md_plan_sync
    bool box_changes;       // a fix changes it on the device during this run
    double flip_beyond;     // rebuilds then flip a tilt above this fraction of its edge; 0 for never
    char boundary[3][2];    // p, f, s or m for the lower and upper face
    double least_box[3][2]; // of m faces
    double shrink_margin[3];
    MdWrapRule wrap; // a fix sets its velocity remapping
    MdLostRule lost;

    int types;
    double *mass;       // by type, from 1; 0 until set
    int64_t atom_count; // on all ranks
    MdAtoms atoms;
    int atom_style; // system/atom_style.h
    MdTopology topology;
    MdGlobals globals;
    MdGroups groups;
    MdLabels labels;
    MdLattice lattice;
    struct MdRegion *regions;
    struct MdMolecule *molecules;

    int64_t step;
    bool restarted; // the steps go on from those of a restart file
    double dt;
    double time_base; // the time at step time_step; dt has not changed since
    int64_t time_step;
    bool time_lapses;    // the steps since then are iterations of a minimiser, whose time the next run does not count
    bool time_on_device; // dt and time_base are not known (plan/time.h)
    MdTimeBase *device_time;
    double longest_dt; // that a fix may choose during this run; 0 if none changes dt
    MdRunState run;
    bool skips_runs; // after a soft halt or a time-out
    MdTimer timer;
    MdLineage lineage;
    MdNeighborSettings neighbor;
    MdForceField forces;
    double dielectric; // 0 until it is given
    MdKeywordState keywords;
    char *said; // the lines of run/warnings.h so far, or NULL

    // Owned by the layers above.
    struct MdDomain *domain;
    struct MdPlan *plan;
    struct MdSource *sources;
    MdIndex fixes, computes;       // of the sources
    struct MdVariables *variables; // survives `clear`
    struct MdOutput *outputs;
    struct MdThermo *thermo;
    struct MdPair *pair;
    struct MdBondedForces *bonded;
    struct MdMinSettings *minimizer;
};

static inline double md_sim_time(const MdSim *sim) {
    return sim->time_base + (double)(sim->step - sim->time_step) * sim->dt;
}

// From this step on, the time counts from `time`.
static inline void md_sim_set_time(MdSim *sim, double time) {
    sim->time_base = time;
    sim->time_step = sim->step;
    sim->time_lapses = false;
}

// The time follows a jump ahead, and starts anew after a jump back.
static inline void md_sim_set_step(MdSim *sim, int64_t step) {
    bool back = step < sim->step;
    sim->step = step;
    sim->restarted &= !back;
    md_sim_set_time(sim, back ? 0 : md_sim_time(sim));
}

// From 0 at the start of the run to 1 at its end.
static inline double md_sim_progress(const MdSim *sim) {
    int64_t span = sim->run.stop - sim->run.start;
    return span ? (double)(sim->step - sim->run.start) / (double)span : 0;
}

// The energy of two unit charges at unit distance.
static inline double md_sim_coulomb(const MdSim *sim) {
    return sim->units->qqr2e / (sim->dielectric > 0 ? sim->dielectric : 1);
}

static inline bool md_face_shrinks(char boundary) {
    return boundary == 's' || boundary == 'm';
}

static inline bool md_sim_shrinks(const MdSim *sim) {
    bool any = false;
    for (int d = 0; d < 3; d++)
        any |= md_face_shrinks(sim->boundary[d][0]) || md_face_shrinks(sim->boundary[d][1]);
    return any;
}

// Whether the box may have changed, by a fix or by shrink-wrapping, in steps that are planned but have not run yet.
static inline bool md_sim_box_moves(const MdSim *sim) {
    return sim->run.active && (sim->box_changes || md_sim_shrinks(sim));
}

// Of atom i of the host's copy.
static inline double md_sim_mass(const MdSim *sim, int i) {
    const MdView *host = &sim->atoms.host;
    return host->mass_field ? md_reals(host, host->mass_field, 0)[i] : sim->mass[md_types(host)[i]];
}

static inline MdStatus md_sim_needs_masses(const MdSim *sim, const char *command) {
    for (int type = 1; type <= sim->types && !sim->atoms.host.mass_field; type++)
        if (sim->mass[type] == 0)
            return md_fail("%s: the mass of type %d is not set", command, type);
    return MD_OK;
}

// For what may be defined before the box, and so before the number of types is known.
static inline int md_sim_most_types(const MdSim *sim) {
    return sim->has_box ? sim->types : MD_MAX_TYPES;
}

static inline MdStatus md_sim_needs_box(const MdSim *sim, const char *command) {
    return sim->has_box ? MD_OK : md_fail("%s: the simulation box is not defined yet", command);
}

static inline MdStatus md_sim_needs_no_box(const MdSim *sim, const char *command) {
    return sim->has_box ? md_fail("%s: not possible once the simulation box is defined", command) : MD_OK;
}

#endif
