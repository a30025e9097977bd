#ifndef WARPGRADE_RUBRIC_TRIAL_H
#define WARPGRADE_RUBRIC_TRIAL_H

// One run of a program and what must be true of it: a check at one row of its matrix and at one seed. Its
// templates are filled in, so only conditions on the observation are left as expressions.

#include "model/definition.h"
#include "model/limits.h"
#include "model/run_options.h"
#include "rubric/pattern.h"
#include "rubric/rubric.h"

struct range {
    int64_t least, most; // both included; INT64_MAX has no end
};

#define RANGE_ANY ((struct range){0, INT64_MAX})
#define RANGE_SOME ((struct range){1, INT64_MAX})

static inline bool range_holds(struct range range, uint64_t count)
{
    return count >= (uint64_t)range.least && count <= (uint64_t)range.most;
}

struct statuses {
    const char *text; // "1 or 2"; NULL if none were given
    bool accepts[256];
};

struct conditions {
    const struct expression **items;
    size_t count;
};

struct tolerance {
    bool given;
    double absolute, relative;
};

struct run_spec {
    struct strings arguments;
    struct bytes input;
    struct source_file *files;
    size_t file_count;
    struct definition *defines, *constants;
    size_t define_count, constant_count;
    const char *profile;               // NULL leaves it to the user
    const char *kernel;                // that must be launched; may be NULL
    struct geometry replace;           // its kernel is NULL if there is no grid or block
    const struct source_file *harness; // may be NULL
    struct statuses exit;
    struct run_limits limits;
};

enum output_source {
    OUTPUT_ALL,
    OUTPUT_DEVICE,
    OUTPUT_HOST,
    OUTPUT_STDERR,
    OUTPUT_FILE,
};

// The slots of `printed_by`. The line's `each` variables follow them.
enum printer_slot {
    PRINTER_LANE,
    PRINTER_WARP,
    PRINTER_THREAD,
    PRINTER_BLOCK,
    PRINTER_GLOBAL_THREAD,
    PRINTER_THREAD_INDEX, // x, y and z, as are the next three
    PRINTER_BLOCK_INDEX = PRINTER_THREAD_INDEX + 3,
    PRINTER_BLOCK_SIZE = PRINTER_BLOCK_INDEX + 3,
    PRINTER_GRID_SIZE = PRINTER_BLOCK_SIZE + 3,
    PRINTER_EACH = PRINTER_GRID_SIZE + 3,
    OUTPUT_MOST_VARIABLES = 8,
    PRINTER_SLOT_COUNT = PRINTER_EACH + OUTPUT_MOST_VARIABLES,
};

struct output_spec {
    enum output_source source;
    const char *path;
    bool compares; // with `expected`, or with the solution
    struct bytes expected;
    // Kept if printed_by names an `each` variable: a row of their values for each line that `each` wrote.
    const struct value *bindings;
    size_t binding_width, binding_first_line, binding_rows;
    struct patterns match, forbid, ignore;
    bool has_count;
    struct range count; // for each of `match`, or else of all lines
    bool exact_order, exact_whitespace, ignores_extra;
    struct tolerance tolerance;
    struct conditions printed_by;
};

// The slots of a launch's `assert`.
enum launch_slot {
    LAUNCH_SLOT_GRID, // x, y and z, as is the next
    LAUNCH_SLOT_BLOCK = 3,
    LAUNCH_SLOT_BLOCKS = 6,
    LAUNCH_SLOT_THREADS,
    LAUNCH_SLOT_WARPS,
    LAUNCH_SLOT_THREADS_PER_BLOCK,
    LAUNCH_SLOT_WARPS_PER_BLOCK,
    LAUNCH_SLOT_IDLE_LANES,
    LAUNCH_SLOT_SHARED_BYTES,
    LAUNCH_SLOT_STREAM,
    LAUNCH_SLOT_COUNT,
};

struct launch_spec {
    const char *kernel;
    uint32_t grid[3], block[3], covers[3]; // zeros if not given
    size_t cover_axes;
    bool tight;
    struct range count, shared_bytes, streams, queued;
    struct conditions conditions;
    bool wants_refused, forbids_refused;
    const char *error; // of a refused launch; NULL is any
};

enum number_class {
    NUMBER_SIGNED,
    NUMBER_UNSIGNED,
    NUMBER_FLOAT,
    NUMBER_BFLOAT,
};

struct element_type {
    enum number_class number_class;
    unsigned size, lanes; // a float4 is 4 lanes of 4 bytes
};

struct buffer_spec {
    struct buffer_request request;
    struct element_type type;
    const double *values; // NULL to compare with the solution
    size_t count;         // of numbers; 0 is all of the solution's
    size_t width;         // elements in a row, or 0
    double unwritten;     // what a harness fills it with; NaN if that is not known
    bool sorted;
    struct tolerance tolerance;
};

struct call_rule {
    struct strings names;  // alternatives, with *; none is every call and launch
    const char *direction; // may be NULL
    struct range count, streams;
};

struct calls_spec {
    struct call_rule *rules;
    size_t count;
};

struct clean_spec {
    bool forbids[FINDING_KIND_COUNT];
};

// The slots of its conditions are the metrics, and then the solution's.
struct metrics_spec {
    const char *kernel;
    struct conditions conditions;
};

struct source_spec {
    struct patterns require, forbid;
    const char *function; // may be NULL
};

struct trial {
    const char *label; // its row of the matrix, "n = 100"; NULL without one
    struct run_spec run;
    bool needs_solution;
    bool needs_inside_view; // which only the CPU device has
    union {
        struct output_spec output;
        struct launch_spec launch;
        struct buffer_spec buffer;
        struct statuses exit;
        struct calls_spec calls;
        struct clean_spec clean;
        struct metrics_spec metrics;
        struct source_spec source;
    };
};

// The rubric with its trials at this seed: itself, if nothing in it depends on one. NULL, with `mistakes`, if
// some expression has no value at this seed.
const struct rubric *rubric_at_seed(struct arena *arena, const struct rubric *rubric, uint32_t seed,
                                    const char **mistakes);

#endif
