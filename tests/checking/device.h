// The checking back end's own state, shared by the files of this folder.
#ifndef MD_TESTS_CHECKING_DEVICE_H
#define MD_TESTS_CHECKING_DEVICE_H

#include "checking.h"

#include <pthread.h>

// A NaN as a float and, twice over, as a double; negative as an integer.
#define POISON UINT32_C(0xfff8dead)
enum { UNDECLARED = -1 }; // the `uses` of a map that the planner did not launch, such as those of a rebuild

typedef struct {
    char *data;
    size_t bytes;
    MdMemoryKind kind;
} Block;

typedef enum {
    LAUNCH_PASS,
    LAUNCH_MAP,
    LAUNCH_SORT,
    LAUNCH_LIST,
    LAUNCH_STEP,
    LAUNCH_MEETING,
    LAUNCH_EVENT
} LaunchKind;

// A call, with copies of all that was valid only while it lasted.
typedef struct Launch {
    struct Launch *next;
    LaunchKind kind;
    MdView view;
    void *spare[MD_CORE_FIELDS];
    MdPrecision precision;
    MdPass pass; // also the one that follows a step, if it has operations
    union {
        struct {
            MdOpId op;
            int count, uses;
            MdReduction reduction;
        } map;
        MdSortJob sort;
        struct {
            MdListRule rule;
            MdBox box;
            bool grow, afresh;
        } list;
        struct {
            MdSweep sweep;
            MdForceJob job; // of this one step, without its pass
            bool swaps, keeps_velocities;
        } step;
        MdMeeting meeting;
        int event;
    };
    _Alignas(8) char copies[]; // parameters and ranges
} Launch;

typedef struct {
    void *to;
    const void *from;
    size_t bytes;
    int event;
} LateCopy;

typedef struct {
    MdOpBody body; // a map has none
    size_t bytes;
    unsigned uses;
    int audits;
} Operation;

enum { SHAPES = 1 << 16 };

typedef struct {
    MdBackend base;
    MdBackend *cpu;
    MdCheckingSettings settings;
    MdCheckingCounts counts;
    MdError failure; // the first, which every later call repeats
    bool failure_told;
    Block *blocks;
    int block_count;

    // As far as the host has got
    Launch *first, *last;
    int queued, pending[MD_EVENTS];
    uint64_t random, lists_asked;
    int map_uses;
    bool holds;                // launches for the persistent kernel
    const MdSweep *held_sweep; // among them
    double held_energy;        // its unit, which has the factor of hybrid/scaled
    pthread_mutex_t lock;      // held while the device works, since another thread may finish the late copies
    LateCopy *late;
    int late_count;

    // As far as the device has got
    uint64_t lists_tried;
    bool lists_fit, forces_are_stale;
    int64_t sorted; // the step of the last sort
    uint16_t calls[SHAPES];
    Operation op[]; // by number
} Device;

// ---- operations.c

extern const Operation md_checking_ops[];
extern const int md_checking_op_count;

// ---- run.c

MdStatus md_checking_run(Device *device, const Launch *launch);

// ---- meet.c

// False if it is skipped or fails.
bool md_checking_meet(const MdMeeting *m, const MdView *s);

// ---- audit.c. An audit changes nothing. It sees the CPU back end's view, which is that of the launch.

MdStatus md_audit_atom_ops(Device *device, const MdPass *pass);
MdStatus md_audit_scalar_op(Device *device, const MdPassOp *op);
MdStatus md_audit_map(Device *device, const Launch *launch);

static inline void poison(void *data, size_t bytes) {
    for (size_t k = 0; k < bytes / sizeof(uint32_t); k++)
        ((uint32_t *)data)[k] = POISON;
}

static inline size_t field_bytes(const MdView *s, int field) {
    return (size_t)s->stride * (size_t)md_field(s, field)->columns * md_field(s, field)->bytes;
}

static inline uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 29;
}

static inline uint64_t mix_words(uint64_t hash, const void *data, size_t bytes) {
    for (size_t k = 0; k < bytes; k += sizeof(uint32_t)) {
        uint32_t word = 0;
        __builtin_memcpy(&word, (const char *)data + k, sizeof word);
        hash = mix(hash, word);
    }
    return hash;
}

static inline void load_atom(const MdView *s, int i, unsigned uses, MdAtom *a) {
    *a = (MdAtom){{NAN, NAN, NAN}, {NAN, NAN, NAN}, {NAN, NAN, NAN}, i, md_types(s)[i], md_masks(s)[i]};
    if (uses & MD_READ_X)
        md_get3(s, MD_X, i, a->x);
    if (uses & MD_READ_V)
        md_get3(s, MD_V, i, a->v);
    if (uses & MD_READ_F)
        md_get3(s, MD_F, i, a->f);
}

static inline void store_atom(const MdView *s, const MdAtom *a, unsigned uses) {
    if (uses & MD_STORE_X)
        md_set3(s, MD_X, a->i, a->x);
    if (uses & MD_STORE_V)
        md_set3(s, MD_V, a->i, a->v);
    if (uses & MD_STORE_F)
        md_set3(s, MD_F, a->i, a->f);
}

// What both the operation and its pass declare. A pass leaves out the forces that expire.
static inline unsigned uses_in(const Device *device, const MdPass *pass, const MdPassOp *op) {
    return device->op[op->id].uses & (pass->uses | (pass->forces_expire ? MD_STORE_F : 0));
}

#endif
