// fix external, as the library sees it.
#ifndef MD_FIX_EXTERNAL_H
#define MD_FIX_EXTERNAL_H

#include "fix/fix.h"

typedef struct MdExternal MdExternal;

struct MdExternal {
    MdFix fix; // its per-atom array is the force, and its scalar the energy
    int call_every, apply_every;
    double *given_virial;
    // Collective, with the device idle. NULL until the library's caller has set its callback.
    MdStatus (*call)(MdExternal *self);
    struct Mdrun *instance;
    int (*callback)(void *context);
    void *context;
};

MdStatus md_external_need(const MdSim *sim, const char *id, MdExternal **external);

#endif
