#ifndef WARPGRADE_RUBRIC_RUBRIC_H
#define WARPGRADE_RUBRIC_RUBRIC_H

// A rubric, read and checked, with every file that it names in memory. docs/rubrics.md has the language.

#include "cxx/gather.h"
#include "model/project.h"
#include "model/submission.h"
#include "rubric/kind.h"

struct rubric_origin;

struct check {
    const char *name;
    double points;
    const char *hint; // may be NULL
    bool hidden;
    bool on_device; // it must fail when the kernels do nothing
    bool partial;   // its rows share its points
    bool deferred;  // a handout's stand-in for a hidden check: it has no kind and no trials
    size_t *needs;  // indices in the rubric's checks, with no cycle
    size_t need_count;
    const struct check_kind *kind;
    struct trial
        *trials; // one for each row of its matrix, or one; none if it is marked by hand; see rubric/trial.h
    size_t trial_count;
};

static inline bool check_runs_program(const struct check *check)
{
    return check->kind && !check->kind->needs.compile_only;
}

struct rubric {
    const char *name; // of the exercise
    const char *path;
    const char *title; // the name, if it has none
    const char *topic; // may be NULL
    const char *hash;  // of its text, the files that it names, and the solution
    double order;      // in the course; infinite if it has none
    struct strings hints;

    const char *main_file; // "NAME.cu", unless `submit` lists other .cu files and not that one
    struct strings submit; // for submission_gather's `also`
    struct source_file *provided;
    size_t provided_count;
    struct strings flags, libraries;
    struct project project;
    struct submit_rules submit_rules;
    enum device_kind device;
    bool for_author; // findings may then point into the harness
    bool pins_seed;
    uint32_t seed;

    struct check *checks;
    size_t check_count;

    const char *solution_path; // NULL if there is none
    struct submission solution;
    struct bytes frozen; // NAME.frozen beside the rubric, which stands in for a missing solution

    // The files that `build` and the visible checks name, each once, by their paths from the rubric's folder.
    struct source_file *visible_files;
    size_t visible_file_count;
    const struct rubric_origin *origin;
};

// Each of these gives NULL for a bad rubric, with `mistakes` ready to print: all of them, each with its file,
// line and caret, and a newline at the end. That is always EXIT_USAGE.
//
// `course` and `answer`, the path of the file to be graded, may be NULL. They only help to find the solution
// and the harnesses of a rubric that lies outside the course.
struct rubric *rubric_load(struct arena *arena, const char *path, const char *course, const char *answer,
                           const char **mistakes);
// An unknown name is a mistake that suggests the nearest one.
struct rubric *rubric_load_named(struct arena *arena, const char *course, const char *name,
                                 const char **mistakes);
// As if `text` were saved at `path`.
struct rubric *rubric_parse(struct arena *arena, struct bytes text, const char *path, const char *course,
                            const char *answer, const char **mistakes);

// The names of a course's rubrics, sorted. It loads none of them.
struct strings rubric_names(struct arena *arena, const char *course);
// Its `order`, without the cost of reading its checks. Infinite if it has none that can be read.
double rubric_order(struct arena *arena, const char *course, const char *name);
// The exercise that a file of this name answers, or NULL.
const char *rubric_name_for_file(struct strings names, const char *file_name);

// The rubric as students get it: no comments or `solution`, each hidden check cut down to its
// name, points and `graded_later`, and the seed pinned. It goes with visible_files and grade_freeze's result.
struct bytes rubric_handout(struct arena *arena, const struct rubric *rubric, uint32_t seed);

#endif
