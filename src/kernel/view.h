// Everything that code on the device can see: the per-atom fields, the box and the cells.
#ifndef MD_KERNEL_VIEW_H
#define MD_KERNEL_VIEW_H

#include "kernel/box.h"
#include "kernel/grid.h"

// The fields that every system has. Styles add their own after these.
enum {
    MD_X,     // 3 doubles
    MD_V,     // 3 doubles
    MD_F,     // 3 doubles
    MD_ID,    // int64
    MD_TYPE,  // int, from 1; 0 marks an atom that the next sort drops
    MD_MASK,  // int, one bit for each group
    MD_IMAGE, // 3 ints
    MD_HELD,  // 3 doubles: the position at the last rebuild. Present only with `check yes`
    MD_CORE_FIELDS,
    MD_MAX_FIELDS = 64
};

typedef uint64_t MdFieldSet; // one bit for each field
#define MD_FIELD(field) ((MdFieldSet)1 << (field))

// Work is launched ahead of what the host knows. Each launch has a ticket, rising in launch order. The device halts
// by recording a ticket and a reason: launches with later tickets then do nothing, unless their view says that the host
// has dealt with that halt. So resuming takes no launch of its own.
typedef enum { MD_HALT_FULL, MD_HALT_MOVED, MD_HALT_REASONS } MdHaltReason;
#define MD_NO_FAULT UINT64_MAX

typedef struct {
    uint64_t halt;       // the latest: ticket * MD_HALT_REASONS + reason, or 0
    uint64_t fault;      // the ticket of the launch that recorded it, or MD_NO_FAULT
    const char *message; // a host address, which only the host reads
    int64_t atom, step;  // atom is an ID, or 0
} MdSignal;

// In host memory, so that the host need not fetch the signal unless there is a fault.
typedef struct {
    uint64_t halt;
    int faulted;
    MdBox box; // at the halt, if the box changes and an atom has moved
} MdAlarm;

typedef struct {
    void *field[MD_MAX_FIELDS]; // column c of a field starts at element c * stride
    uint16_t columns[MD_MAX_FIELDS];
    MdFieldSet wide; // the fields with 8-byte elements; the others have 4
    int count;       // owned atoms
    int ghosts;      // they follow the owned atoms
    int64_t stride;
    MdBox *box;                        // box[0] now, box[1] at the last rebuild
    const double *mass, *inverse_mass; // by type
    MdGrid grid;
    MdSignal *signal;
    MdAlarm *alarm;
    uint64_t resumed; // the last halt that the host has dealt with
    uint64_t ticket;
    int64_t step; // of the launch, for messages. Fused operations span steps, so each carries its own if it needs one
} MdView;

MD_INLINE double *md_reals(const MdView *s, int field, int column) {
    return (double *)s->field[field] + column * s->stride;
}

MD_INLINE int *md_ints(const MdView *s, int field, int column) {
    return (int *)s->field[field] + column * s->stride;
}

MD_INLINE int64_t *md_ids(const MdView *s) {
    return (int64_t *)s->field[MD_ID];
}

MD_INLINE uint32_t *md_masks(const MdView *s) {
    return (uint32_t *)s->field[MD_MASK];
}

MD_INLINE int *md_types(const MdView *s) {
    return md_ints(s, MD_TYPE, 0);
}

MD_INLINE void md_get3(const MdView *s, int field, int i, double value[3]) {
    for (int d = 0; d < 3; d++)
        value[d] = md_reals(s, field, d)[i];
}

MD_INLINE void md_set3(const MdView *s, int field, int i, const double value[3]) {
    for (int d = 0; d < 3; d++)
        md_reals(s, field, d)[i] = value[d];
}

// Atom i's position x with its image counts undone.
MD_INLINE void md_unwrap(const MdView *s, int i, const double x[3], double unwrapped[3]) {
    double shift[3];
    md_box_vector(s->box, md_ints(s, MD_IMAGE, 0)[i], md_ints(s, MD_IMAGE, 1)[i], md_ints(s, MD_IMAGE, 2)[i], shift);
    for (int d = 0; d < 3; d++)
        unwrapped[d] = x[d] + shift[d];
}

MD_INLINE bool md_halted(const MdView *s, uint64_t ticket) {
    const volatile MdSignal *signal = s->signal;
    uint64_t halt = signal->halt, fault = signal->fault;
    return fault < ticket || (halt != s->resumed && halt < ticket * MD_HALT_REASONS);
}

MD_INLINE void md_halt(const MdView *s, uint64_t ticket, MdHaltReason reason, bool sends_box) {
    uint64_t halt = ticket * MD_HALT_REASONS + reason;
    if (!md_atomic_replace(&s->signal->halt, s->resumed, halt))
        return;
    if (sends_box) {
        s->alarm->box = *s->box;
        md_order_for_host();
    }
    *(volatile uint64_t *)&s->alarm->halt = halt;
}

// A kernel that runs the operations of several steps says here how many are behind it.
#ifndef MD_STEPS_INTO_LAUNCH
#define MD_STEPS_INTO_LAUNCH 0
#endif

// Ends the run with an error. `message` is a host string that outlives the run, so it arrives in the operation's
// parameters; the host adds the step and, unless it is 0, the atom's ID. The first fault counts.
MD_INLINE void md_fault(const MdView *s, const char *message, int64_t atom) {
    if (!md_atomic_replace(&s->signal->fault, MD_NO_FAULT, s->ticket))
        return;
    s->signal->message = message;
    s->signal->atom = atom;
    s->signal->step = s->step + MD_STEPS_INTO_LAUNCH;
    s->alarm->faulted = 1;
}

#endif
