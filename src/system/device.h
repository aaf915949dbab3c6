// Device memory and direct launches for the layers above the back end.
#ifndef MD_SYSTEM_DEVICE_H
#define MD_SYSTEM_DEVICE_H

#include "backend.h"

typedef struct MdSim MdSim;

// A block that grows. Zero it, and set its kind, to start.
typedef struct {
    MdMemoryKind kind;
    void *data;
    size_t bytes;
} MdBuffer;

// Growing loses the content. Nothing that is planned but not launched may still point to the block.
MdStatus md_buffer_reserve(MdSim *sim, MdBuffer *buffer, size_t bytes);
MdStatus md_buffer_upload(MdSim *sim, MdBuffer *buffer, const void *data, size_t bytes);
void md_buffer_free(MdSim *sim, MdBuffer *buffer);

// Global values: the box, results of computes, state of fixes. The small ones share one block, so that a single copy
// brings them all to the host.
enum { MD_GLOBAL_SLOTS = 4096 };

typedef struct {
    double *device, *mirror;
    bool taken[MD_GLOBAL_SLOTS];
    int used; // no slot from here on is taken
    MdBuffer masses;
} MdGlobals;

MdStatus md_device_start(MdSim *sim);
void md_device_stop(MdSim *sim);

// Zeroed device memory.
MdStatus md_globals_new(MdSim *sim, size_t count, double **values);
void md_globals_free(MdSim *sim, double *values, size_t count);
// The position of a device address in the shared block, or -1.
int md_globals_slot(const MdSim *sim, const void *address);

// Sends the box and the masses.
MdStatus md_device_send_settings(MdSim *sim);

// These act at once, so only the planner and what it calls may use them. Everything else uses plan/plan.h.
MdStatus md_device_copy(MdSim *sim, void *to, const void *from, size_t bytes);
// The same from host memory that is not pinned. It need not wait for the device.
MdStatus md_device_upload(MdSim *sim, void *to, const void *from, size_t bytes);
#define md_device_map(sim, name, params, count)                                                                        \
    (sim)->backend->ops->map((sim)->backend, md_op_id_##name, (const MdParams_##name *){params}, count,                \
                             &(MdReduction){0})
// Waits for an event, or with -1 for everything. Fails if the device has recorded a fault.
MdStatus md_device_wait(MdSim *sim, int event);
// The same for everything, but a halt ends the wait at once: what is skipped after it need not hold up the host.
MdStatus md_device_wait_or_halt(MdSim *sim);
// The halt that the host has yet to deal with, as far as it has arrived; 0 for none.
uint64_t md_device_halt(const MdSim *sim);

#endif
