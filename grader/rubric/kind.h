#ifndef WARPGRADE_RUBRIC_KIND_H
#define WARPGRADE_RUBRIC_KIND_H

// A kind of check is a row here and a descriptor in check/kinds. Nothing else asks which kind a check is.

#include "model/observation.h"
#include "model/run_options.h"

#define CHECK_KINDS(X) \
    X(output)          \
    X(launch)          \
    X(buffer)          \
    X(exit)            \
    X(calls)           \
    X(clean)           \
    X(metrics)         \
    X(source)          \
    X(speed)           \
    X(manual)

struct evidence;
struct judgement;
struct node;
struct reader;
struct trial;

// What a trial asks of its run.
struct needs {
    bool compile_only; // the program need not run
    bool solution;     // the same run of the solution
    bool inside_view;  // which only the CPU device has
    bool findings, metrics;
    bool leaks;          // among the findings
    bool own_data;       // secret inputs would change what it judges, since the program's own test then fails
    bool device_made;    // what the solution's kernels make must come from the student's
    bool timed;          // on a GPU, in turn with the solution
    bool right_result;   // by the checks that its own check needs, which are judged on this run too
    bool fits_any_run;   // it compares with the solution, at whatever size, so it can be one of those
    bool refused_launch; // the task asks for one, so it is no fault
    const struct statuses *statuses;     // to exit with; the trial itself judges any other
    const struct buffer_request *buffer; // may be NULL, as may the next
    const char *written_path;
};

struct check_kind {
    const char *name;
    const struct keys *keys; // of its map; may be NULL
    // Gives the trial's `spec`, and adds to its needs. Mistakes go to the reader.
    const void *(*read)(struct reader *reader, const struct node *node, struct trial *trial);
    struct needs needs; // of every trial
    // For a run that ended well.
    struct judgement (*judge)(struct arena *arena, const struct evidence *evidence);
    // Copies what `judge` reads of the solution's run, besides its launches, for a handout. May be NULL.
    void (*freeze)(const struct trial *trial, const struct observation *whole, struct observation *kept);
    bool by_hand;        // a person marks it, so it has no trials
    bool judges_result;  // which `on_device` can ask about
    bool names_kernel;   // so it can tell best which launch is missing
    bool spoils_results; // a failure is the likely cause of wrong results in the same run
};

#define X(name) extern const struct check_kind name##_check;
CHECK_KINDS(X)
#undef X

#endif
