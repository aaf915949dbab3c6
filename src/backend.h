// What a device must provide. Nothing above this interface knows which device it runs on.
//
// Calls that launch work return at once and run in order. They read backend->view when they are made, and do nothing
// if the device has halted at or before its ticket (kernel/view.h).
#ifndef MD_BACKEND_H
#define MD_BACKEND_H

#include "base/error.h"
#include "kernel/meeting.h"
#include "kernel/pass.h"
#include "kernel/wrap.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { MD_MIXED, MD_DOUBLE } MdPrecision;

typedef enum {
    MD_DEVICE_MEMORY,
    MD_IPC_MEMORY,   // device memory that `share` accepts
    MD_PINNED_MEMORY // host memory that operations can read and write at the same address
} MdMemoryKind;

// For logs and reports. A CPU has only its name.
typedef struct {
    char name[256];
    int index;
    unsigned char uuid[16];
    int major, minor, multiprocessors;
    int single_to_double;       // ratio of FP32 to FP64 throughput
    double clock, memory_clock; // Hz
    int bus_bits;
    bool integrated; // it shares the memory of the host, as a Tegra does
    size_t memory;
} MdDeviceInfo;

typedef struct {
    double pairs;    // entries of the full lists, padding excluded
    double bytes;    // of list that one force evaluation reads
    bool is_general; // it is the general list
    char layout[128];
} MdListInfo;

// Rough times, for choosing the skin. The unit is that of one neighbour in the plainest force loop.
typedef struct {
    double atom;             // for each atom on each step
    double sorting, listing; // at a rebuild, for each atom and for each of its neighbours
    double wait;             // at a rebuild, for the whole system
    double fewest_atoms;     // a smaller system takes as long as one of this size
} MdStepCosts;

typedef struct {
    unsigned char bytes[64];
} MdIpcHandle;

// Events are points in the order of work. Some have a fixed use; timers take the rest.
enum { MD_EVENT_LISTS, MD_EVENT_HALO, MD_EVENT_OUTPUT, MD_EVENT_TIMERS, MD_EVENTS = MD_EVENT_TIMERS + 128 };

typedef struct MdBackend MdBackend;
typedef struct MdGhostExchange MdGhostExchange; // kernel/op/halo.h

typedef struct {
    // Comes first whenever another thread, or other code on this one, may have run since the last call. May be NULL.
    MdStatus (*select)(MdBackend *b);
    // Frees everything. It fails if anything went wrong with a release that no wait has reported.
    MdStatus (*close)(MdBackend *b);

    // Zeroed and aligned for any coefficient struct. Releasing waits for the device, and accepts NULL.
    MdStatus (*allocate)(MdBackend *b, MdMemoryKind kind, size_t bytes, void **block);
    void (*release)(MdBackend *b, MdMemoryKind kind, void *block);
    // Between any two kinds of memory, after all earlier work, halted or not. Waits for the copy.
    MdStatus (*copy)(MdBackend *b, void *to, const void *from, size_t bytes);
    // Likewise from ordinary host memory to device memory, but it need not wait. May be NULL.
    MdStatus (*upload)(MdBackend *b, void *to, const void *from, size_t bytes);
    // Starts copying device memory into pinned memory after all earlier work, beside later work.
    // The event is reached when the copy ends.
    MdStatus (*copy_aside)(MdBackend *b, void *to, const void *from, size_t bytes, int event);

    // Lets another process on this node write into a whole block of MD_IPC_MEMORY.
    // `attach` gives a NULL block, not an error, if that process's device is out of reach. Detach before the release.
    MdStatus (*share)(MdBackend *b, void *block, MdIpcHandle *handle);
    MdStatus (*attach)(MdBackend *b, const MdIpcHandle *handle, void **block);
    void (*detach)(MdBackend *b, void *block);

    MdStatus (*pass)(MdBackend *b, const MdPass *pass);
    MdStatus (*map)(MdBackend *b, MdOpId op, const void *params, int count, const MdReduction *reduction);
    // Orders atoms by cell of view.grid, then by ID, and sets that grid's table. Owned atoms move into the spares,
    // which then change places with the fields; MD_X_BUILT and box[1] take the new positions and the box.
    MdStatus (*sort)(MdBackend *b, const MdSortJob *job);
    // Unless `grow`, it does not wait, and lists that do not fit halt with MD_HALT_FULL: call again with `grow`,
    // which grows them and waits. With `afresh` too, the layout depends on this state alone and not on earlier ones.
    MdStatus (*list)(MdBackend *b, const MdListRule *rule, const MdBox *box, bool grow, bool afresh);
    MdStatus (*forces)(MdBackend *b, const MdForceJob *job);
    MdStatus (*list_info)(MdBackend *b, MdListInfo *info);
    // Launches the passes and force jobs that were held back while `in_persistent`. No other call may come between.
    MdStatus (*end_persistent)(MdBackend *b);

    // If the back end `meets`: a meeting with the other ranks' devices, and then the scalar operations of a pass, which
    // may be NULL. After a fault it tells them so instead, at any ticket.
    MdStatus (*meet)(MdBackend *b, const MdMeeting *meeting, const MdPass *then);
    // The map that packs ghosts, a meeting without values, and the map that unpacks. Unless the meeting `orders`,
    // the rows travel with tags. May be NULL.
    MdStatus (*exchange)(MdBackend *b, const MdGhostExchange *ghosts, const MdMeeting *meeting);

    MdStatus (*record)(MdBackend *b, int event);
    // For an event, or with -1 for all work. Another thread may wait for MD_EVENT_OUTPUT.
    MdStatus (*wait)(MdBackend *b, int event);
    // For all that other code in this process has launched on the device. May be NULL.
    MdStatus (*wait_for_others)(MdBackend *b);
    // Whether all work is done. It does not wait.
    MdStatus (*is_idle)(MdBackend *b, bool *idle);
    // Between two events that have been reached.
    MdStatus (*seconds)(MdBackend *b, int from, int to, double *seconds);
} MdBackendOps;

struct MdBackend {
    const MdBackendOps *ops;
    MdDeviceInfo info;
    bool has_own_memory;         // of info.memory bytes, which only a CUDA-aware MPI can send; else it uses the host's
    double atom_steps_ahead;     // that the host may plan: it notices a request to stop only after so many
    double atom_steps_per_timer; // that make the cost of one timer negligible
    MdStepCosts costs;
    MdPrecision precision;
    MdView view;                 // filled by the layers above, but for the grid's tables
    void *spare[MD_CORE_FIELDS]; // a second block for each of those fields that a sort moves
    double *globals;             // the block that has the small global values, the boxes first
    int globals_used;
    double uniform_inverse_mass; // of all types, or 0 if they differ
    // A small system is quicker if one launch of a *persistent kernel* runs many passes and force jobs. Its sums have
    // an order of their own. It is for one rank and one sweep, or the two of EAM. It lasts from `list`, which offers
    // it, to the next `sort`.
    bool offers_persistent, in_persistent;
    // Outside the persistent kernel, each step of a force job that moves atoms leaves them in the spare of MD_X, and
    // the two change places whether or not the device has halted.
    bool moves_to_spare;
    // While this is set too, such a job leaves the velocities that it stores in the spare of MD_V. Those do not change
    // places.
    bool keeps_velocities;
    bool meets;        // it has `meet`
    int ranks_on_card; // the most on any card of the job; 1 on the CPU
    bool has_mps;      // so they run at the same time, and can wait for each other
    int replicas;      // simulations that this process runs on the card at once; 0 counts as 1
    bool meets_next;   // `meet` follows this call, which may leave it to complete the sums
    // The cells and lists of the last rebuild still describe the atoms. Passes may then sum tile by tile.
    bool has_lists;
    size_t bytes_held;     // of device memory
    struct MdLoans *loans; // system/loans.h
};

static inline void md_backend_swap(MdBackend *b, int field) {
    void *current = b->view.field[field];
    b->view.field[field] = b->spare[field];
    b->spare[field] = current;
}

// After a sort has filled the spare blocks of the kept fields.
static inline void md_backend_swap_kept(MdBackend *b) {
    for (int f = 0; f < MD_CORE_FIELDS; f++)
        if (b->view.table[f].flags & MD_FIELD_KEPT)
            md_backend_swap(b, f);
    b->view.turn = !b->view.turn;
}

MdStatus md_cpu_open(MdPrecision precision, MdBackend **backend);

// No driver or no device is a count of 0 and a reason; a GPU that is present but unusable is an error.
MdStatus md_gpu_count(int *count, const char **why_none);
MdStatus md_gpu_describe(int device, MdDeviceInfo *info); // takes milliseconds
MdStatus md_gpu_open(const MdDeviceInfo *info, int rank, MdPrecision precision, MdBackend **backend);

#ifdef __cplusplus
}
#endif
#endif
