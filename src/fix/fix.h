// Fixes. A style is one file here that defines MD_FIX_STYLE(name), with its operations in kernel/op/.
// Hooks run on the host ahead of the device and only plan work (plan/plan.h). What depends on the step alone, such as a
// ramp, they compute and pass as a parameter; what depends on the atoms stays in device memory.
#ifndef MD_FIX_FIX_H
#define MD_FIX_FIX_H

#include "base/args.h"
#include "expr/source.h"
#include "kernel/op/verlet.h"

typedef enum {
    // Once for each run
    MD_INIT,  // before the lists are built: look up IDs, set sim->box_changes
    MD_SETUP, // after the first forces
    // Each step
    MD_INITIAL_INTEGRATE,
    MD_POST_INTEGRATE,
    MD_PRE_EXCHANGE, // may add and remove atoms (fix/turnover.h)
    MD_PRE_NEIGHBOR, // may call md_plan_force_rebuild
    MD_PRE_FORCE,    // also before the first forces
    MD_POST_FORCE,
    MD_FINAL_INTEGRATE,
    MD_END_OF_STEP,
    // Once again, also if the run has failed, and then perhaps before MD_INIT
    MD_POST_RUN,
    // In a minimisation, after each evaluation of the forces, the first included
    MD_MIN_POST_FORCE,
    MD_HOOKS
} MdHook;

typedef struct MdFix MdFix;

typedef struct {
    const char *name;
    size_t bytes; // of the style's struct, which starts with an MdFix
    // Takes the arguments, and sets the outputs of the source.
    MdStatus (*create)(MdSim *sim, MdFix *fix, MdArgs *args);
    MdStatus (*hook[MD_HOOKS])(MdSim *sim, MdFix *fix);
    // Takes one fix_modify keyword of its own with its values, or fails with md_args_unknown. May be NULL.
    MdStatus (*modify)(MdSim *sim, MdFix *fix, MdArgs *args);
    // Brings its state up to date before a restart file gets it. May be NULL.
    MdStatus (*save)(MdSim *sim, MdFix *fix);
    // Sees a host copy of the state from a restart file before the fix gets it, and may change it. May be NULL.
    void (*restore)(const MdSim *sim, MdFix *fix, double *state);
    bool has_energy;     // its scalar is one, which `fix_modify energy` may count
    bool integrates;     // the equations of motion of its group
    bool is_coupling;    // its struct starts with an MdCoupling (fix/coupling.h)
    bool relaxes_box;    // in a minimisation (fix/box_relax.h)
    bool needs_timestep; // its hooks read sim->dt, so the host waits for each one that the device chooses
    bool changes_timestep;
    bool precedes_box; // it may be defined before the box is
    // For the warnings about the order of fixes
    bool follows_integrators, swaps_velocities, samples_profile;
    int variant; // tells apart the styles that share a `create`
} MdFixStyle;

struct MdFix {
    MdSource source;
    const MdFixStyle *style;
    bool changes_count; // of the atoms
    bool read_early;    // in this run, something uses its outputs of the step before
    // Device values that restart files keep for a fix of the same ID and style, with its fields marked
    // MD_FIELD_RESTART.
    double *state;
    int state_count;
    unsigned box_parts; // that it changes: a bit for each of lx, ly, lz, xy, xz and yz
    double *virial;     // 6 device values that `fix_modify virial yes` makes the source's; NULL if the style has none
    struct MdTextFile *file; // that it writes; NULL if the style has none
};

#define MD_FIX_STYLE(name) const MdFixStyle md_fix_style_##name

// NULL unless the source is a fix.
static inline const MdFixStyle *md_fix_style(const MdSource *source) {
    return source->kind == 'f' ? ((const MdFix *)source)->style : NULL;
}

static inline MdVerlet md_fix_verlet(const MdSim *sim) {
    return md_verlet(sim->dt, sim->units->ftm2v);
}

// From the words ID, group, style and the style's arguments.
MdStatus md_fix_create(MdSim *sim, MdArgs *args);
// Before a fix is deleted, so that a lost write is reported. It does nothing for a compute or for NULL.
MdStatus md_fix_close_file(MdSource *source);
// Takes one keyword of fix_modify with its values.
MdStatus md_fix_modify(MdSim *sim, MdFix *fix, MdArgs *args);
// An MD_SETUP hook for a fix that moves atoms or the box at the end of a step, so that the energies and virials of that
// step stay those of its forces.
MdStatus md_fix_keep_tallies(MdSim *sim, MdFix *fix);
// Whether a fix changes the timestep during dynamics.
bool md_fixes_change_timestep(const MdSim *sim);
// Whether a fix adds or removes atoms.
bool md_fixes_change_count(const MdSim *sim);
// Calls one hook of every fix, in order of definition.
MdStatus md_fixes_call(MdSim *sim, MdHook hook);

#endif
