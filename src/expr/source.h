// What fixes and computes have in common: an ID, a group, and values that others refer to as f_ID and c_ID.
// The values are in device memory, where other operations can use them without the host.
#ifndef MD_EXPR_SOURCE_H
#define MD_EXPR_SOURCE_H

#include "plan/plan.h"

typedef enum { MD_SCALAR, MD_VECTOR, MD_ARRAY, MD_PER_ATOM, MD_LOCAL, MD_SHAPES } MdShape;

typedef struct MdSource MdSource;

struct MdSource {
    char *id;                // first, for base/index.h
    MdSource *next, *before; // in order of definition; before the first is the last
    char kind;               // 'c' or 'f'
    const char *style;
    uint32_t group;

    double *scalar, *vector, *array; // NULL for what it does not have; the array is stored row by row
    int length, rows, columns;
    bool varies_in_size; // the length or the rows change, and the values may then move
    int field;           // of doubles, or -1
    int atom_columns;    // 0 for a per-atom or local vector
    int local_field;     // as md_operand_rows reads it
    int local_rows;      // that it has room for, for each atom and value; 0 if the source has no local values
    bool scalar_extensive, array_extensive;
    uint64_t vector_extensive; // bit k for element k; the last bit serves for all beyond

    bool adds_energy;  // the scalar is part of the potential energy
    bool is_reservoir; // the scalar is part of ecouple
    double *virial;    // 6 values that are part of the pressure, or NULL
    int atom_virial;   // a field with each atom's share of them; 0 until a compute stress/atom needs it
    int atom_energy;   // a field with each atom's share of the energy, or 0

    // Plans the operations that bring one shape up to date. NULL if the values always are.
    MdStatus (*update)(MdSim *sim, MdSource *source, MdShape shape);
    // Keeps the size of the values, and what each row stands for, up to a step. May be NULL.
    void (*hold)(MdSim *sim, MdSource *source, int64_t until);
    // After a run has failed: forgets what it has collected, since steps that it has planned for may not have run.
    // May be NULL.
    void (*start_over)(MdSource *source);
    // Plans starting values for atoms that a fix has just added, whose fields are zero. If it is NULL and a restart
    // file would keep one of its fields, no fix may add atoms to the group.
    MdStatus (*adopt)(MdSim *sim, MdSource *source);
    void (*destroy)(MdSim *sim, MdSource *source); // may be NULL; the source may be only partly made
    MdShape with_scalar;       // a shape that is always updated together with the scalar; MD_SCALAR for none
    uint64_t fresh[MD_SHAPES]; // the epoch of each shape's last update
    bool busy;                 // being updated
    int64_t read_step;         // of the last md_source_update in this run, or -1

    struct MdOwnedValues *owned_values;
    MdOwnedFields owned_fields;
};

// NULL if there is none.
MdSource *md_source_find(const MdSim *sim, char kind, const char *id);
// The same, but fails with a message from `user`.
MdStatus md_source_need(const MdSim *sim, char kind, const char *id, const char *user, MdSource **source);

// Appends a zeroed struct of `bytes` that starts with an MdSource. It takes the place of one with the same ID.
MdStatus md_source_new(MdSim *sim, char kind, const char *id, size_t bytes, MdSource **source);
void md_source_delete(MdSim *sim, MdSource *source);
// Deletes one whose command has failed, and returns MD_ERROR.
MdStatus md_source_abandon(MdSim *sim, MdSource *source);

// Zeroed device memory and per-atom fields of doubles that last as long as the source.
MdStatus md_source_values(MdSim *sim, MdSource *source, size_t count, double **values);
MdStatus md_source_field(MdSim *sim, MdSource *source, const char *name, int columns, unsigned flags, int *field);
// Gives the source its per-atom values: a vector for one column, else an array.
MdStatus md_source_per_atom(MdSim *sim, MdSource *source, int columns);
// Frees values early, unless they are NULL. This stalls the device.
MdStatus md_source_drop_values(MdSim *sim, MdSource *source, double *values);
// The same, and then replaces them by `count` zeros.
MdStatus md_source_renew_values(MdSim *sim, MdSource *source, size_t count, double **values);

// For `adopt`, if zeros will do.
MdStatus md_source_adopt_zeros(MdSim *sim, MdSource *source);

// Collective. Plans whatever is needed for that shape to be current at this point of the queue.
MdStatus md_source_update(MdSim *sim, MdSource *source, MdShape shape);

#endif
