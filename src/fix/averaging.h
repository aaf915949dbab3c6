// What the ave/ fixes share: when they sample, how they combine periods, and their files.
// Samples stay on the device. Only fetching them for a file stalls it.
#ifndef MD_FIX_AVERAGING_H
#define MD_FIX_AVERAGING_H

#include "base/format.h"
#include "expr/value.h"
#include "fix/fix.h"
#include "io/text_file.h"
#include "kernel/window.h"

typedef enum { MD_AVE_ONE, MD_AVE_RUNNING, MD_AVE_WINDOW } MdAveMode;

enum { MD_TITLES = 3, MD_LARGEST_AVERAGE = 1 << 28 }; // the numbers that one fix may keep in one table

typedef struct {
    MdFix fix;
    MdValue *values;
    int count;
    MdValue chunks; // of ave/chunk
    MdShape shape;  // of the values

    // A period ends on each multiple of `frequency` from `start` on, and has `repeats` samples `every` steps apart.
    int every, repeats, frequency;
    int64_t start;
    int64_t seen, next; // the step of the last call, and of the next sample
    int taken;          // samples of this period, with the one being taken

    MdAveMode mode;
    int window;
    int64_t periods;         // finished
    size_t size;             // of a period's results
    double *totals, *recent; // on the device: over the window, and of each of its periods

    bool overwrites;
    MdTextFile file;
    char *path; // on all ranks; NULL without a file
    char *title[MD_TITLES], *format;
    long body; // where the file goes on after its titles
} MdAveraging;

// The hooks of a style that samples at set-up and at the end of a step.
#define MD_AVERAGING_HOOKS(sample)                                                                                     \
    { [MD_INIT] = md_averaging_init, [MD_SETUP] = (sample), [MD_END_OF_STEP] = (sample) }
MdStatus md_averaging_init(MdSim *sim, MdFix *fix);

// A style's `create` begins with one of these. The first sets the source's `destroy`; the second also takes Nevery,
// Nrepeat and Nfreq; the third also checks that the samples fit into a period.
void md_averaging_start(MdAveraging *averaging);
MdStatus md_averaging_intervals(MdAveraging *averaging, MdArgs *args);
MdStatus md_averaging_create(MdAveraging *averaging, MdArgs *args);
void md_averaging_destroy(MdSim *sim, MdSource *source);
void md_averaging_start_over(MdSource *source);

// Takes at least one value of this shape.
MdStatus md_averaging_values(MdSim *sim, MdAveraging *averaging, MdArgs *args, MdShape shape);
// Takes one of ave, start, file, append, overwrite, format and title1 to title3.
MdStatus md_averaging_keyword(MdSim *sim, MdAveraging *averaging, MdArgs *args);
// The word after a keyword among those left, or "". The reading of values may depend on a later keyword.
const char *md_averaging_look_ahead(const MdArgs *args, const char *keyword);

// Whether this step has a sample; call it once at set-up and once at the end of each step.
bool md_averaging_due(const MdSim *sim, MdAveraging *averaging);
static inline bool md_averaging_ends(const MdAveraging *averaging) {
    return averaging->taken == averaging->repeats;
}
// After a sample: asks the inputs to keep their size and their chunks for as long as later samples are added to it.
void md_averaging_hold(MdSim *sim, const MdAveraging *averaging);
// Ends a period with this many results.
MdStatus md_averaging_window(MdSim *sim, MdAveraging *averaging, size_t size, MdWindow *window);
// How many periods the last results are the mean of.
double md_averaging_periods(const MdAveraging *averaging);
// Zeroed device values in place of *values, or a refusal if they are too many.
MdStatus md_averaging_table(MdSim *sim, MdAveraging *averaging, double count, double **values);
// Plans storing the values, as scalars, at `row`.
MdStatus md_averaging_store(MdSim *sim, const MdAveraging *averaging, double *row);

// Appends the names of the values to a text from the heap.
MdStatus md_title_append_values(char **text, const MdAveraging *averaging);
// Writes the script's titles, or else these. A NULL default leaves that line out.
MdStatus md_averaging_titles(MdAveraging *averaging, const char *first, const char *second, const char *third);
// Allocates *numbers and fetches `count` device values into them.
MdStatus md_averaging_fetch(MdSim *sim, const double *device, size_t count, double **numbers);

// It runs on the writer thread, and so may read only what never changes in the fix.
typedef void MdPrintRow(MdAveraging *averaging, int row, const double *numbers);
// Has the writer thread add one output to the file: the heading, and then each row of the table.
MdStatus md_averaging_write(const MdSim *sim, MdAveraging *averaging, const char *heading, const double *table,
                            int rows, int columns, MdPrintRow *print_row);
// Each in the script's format, and then the end of the line.
void md_averaging_print_row(MdAveraging *averaging, const double *numbers, int count);

#endif
