// The table of variables, for the files of this folder and the `variable` command.
#ifndef MD_EXPR_TABLE_H
#define MD_EXPR_TABLE_H

#include "base/random.h"
#include "expr/formula.h"

#define MD_VARIABLE_STYLES                                                                                             \
    "index loop world universe uloop file atomfile string getenv format timer internal equal vector atom"
typedef enum {
    // A new definition leaves these as they are.
    MD_STYLE_INDEX,
    MD_STYLE_LOOP,
    MD_STYLE_WORLD,
    MD_STYLE_UNIVERSE,
    MD_STYLE_ULOOP,
    MD_STYLE_FILE,
    MD_STYLE_ATOMFILE,
    // It replaces these.
    MD_STYLE_STRING,
    MD_STYLE_GETENV,
    MD_STYLE_FORMAT,
    MD_STYLE_TIMER,
    MD_STYLE_INTERNAL,
    MD_STYLE_EQUAL,
    MD_STYLE_VECTOR,
    MD_STYLE_ATOM
} MdVariableStyle;

// The sets of values of an atomfile variable, as a layer above reads them.
typedef struct MdAtomFile MdAtomFile;
struct MdAtomFile {
    int field; // holds the current set
    MdStatus (*read)(MdSim *sim, MdAtomFile *file, bool *found);
    void (*close)(MdSim *sim, MdAtomFile *file); // and frees it
};

typedef struct MdVariable {
    char *name;                      // first, for base/index.h
    struct MdVariable *next, **link; // `link` points to it
    MdVariableStyle style;
    char **words; // its values, or what else defines it
    int word_count;
    int64_t position, last; // among the words, or of a loop
    int pad;                // the digits of a loop's text
    int counter;            // from which a universe or uloop variable gets its next position
    double number;          // of a timer or an internal variable
    double *elements;       // of a vector that is written as a list
    int element_count;
    MdAtomFile *file;
    MdFormula formula; // compiled when first used, for a formula that is never used may be faulty
    MdStorage storage;
    bool busy; // being evaluated
} MdVariable;

typedef struct MdVariables {
    MdVariable *first;
    MdIndex index;
    int nesting, counters;
    MdRanmar random; // one stream for all equal-style formulas, started by the first seed that is used
    bool seeded;
    int64_t draw_step; // per-atom noise counts its draws within a step
    int draws;
} MdVariables;

// Makes sim->variables if there is none yet.
MdStatus md_variables_start(MdSim *sim);
// Adds a variable that is not there yet, or empties the one that is.
MdStatus md_variable_new(MdSim *sim, const char *name, MdVariableStyle style, MdVariable **variable);
// Appends a copy of the word, as its last value.
MdStatus md_variable_add_word(MdVariable *variable, const char *word);
// NULL if there is none.
MdVariable *md_variable_find(const MdSim *sim, const char *name);
MdStatus md_variable_need(const MdSim *sim, const char *name, const char *user, MdVariable **variable);
// Goes on to its next value, or deletes it and sets *exhausted.
MdStatus md_variable_advance(MdSim *sim, MdVariable *variable, bool *exhausted);

static inline MdShape md_variable_shape(const MdVariable *variable) {
    if (variable->style == MD_STYLE_ATOM || variable->style == MD_STYLE_ATOMFILE)
        return MD_PER_ATOM;
    return variable->style == MD_STYLE_VECTOR ? MD_VECTOR : MD_SCALAR;
}

// Compiles its formula unless that is done, and those of the variables that it names, to this depth.
MdStatus md_variable_compile(const MdSim *sim, MdVariable *variable, int depth);
// As part of another formula.
MdStatus md_push_variable(MdBuilder *builder, MdVariable *variable);
// Into its own storage, with its own shape; per-atom values for the atoms of a group. `length` may be NULL.
MdStatus md_variable_plan(MdSim *sim, MdVariable *variable, uint32_t group, MdOperand *operand, int *length);
MdStatus md_variable_plan_element(MdSim *sim, MdVariable *variable, int index, MdOperand *operand);

#endif
