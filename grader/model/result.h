#ifndef WARPGRADE_MODEL_RESULT_H
#define WARPGRADE_MODEL_RESULT_H

// A grade, as data. Reports are functions of this alone. Every string may hold a student's raw text, which
// each report escapes in its own way.

#include "model/observation.h"

enum verdict {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_SKIPPED, // a check that it needs did not pass
    VERDICT_UNGRADED,
};

struct difference {
    char sign; // '-' missing, '+' extra, ' ' context
    const char *text;
    uint64_t count;
};

// One warp in the lane picture; bit N stands for lane N.
struct warp_row {
    uint64_t block;
    uint32_t warp;
    uint32_t present, printed, expected;
};

// Read in this order. Any part may be absent.
struct explanation {
    const char *message; // the cause; may have several lines
    struct place place;
    const char *remedy;
    struct difference *differences;
    size_t difference_count;
    uint64_t differences_omitted;
    struct warp_row *rows;
    size_t row_count;
    uint64_t rows_omitted;
    const char *hint; // the rubric's
};

// What a `speed` check found. `seconds` is 0 for any other check, and when the result was wrong.
struct speed_figures {
    double seconds, solution_seconds;
    double noise; // of their ratio, as a share of it
    bool estimated;
};

struct check_result {
    const char *name;
    enum verdict verdict;
    double score, max_score;
    bool hidden;
    bool deferred; // hidden and not in this handout: "graded later", and outside the totals
    bool manual;   // a person marks it, and until then it is ungraded
    // Equal for students who made the same mistake. NULL if it passed.
    const char *mistake;
    // Failed for the reason that an earlier check already explains.
    bool same_cause;
    struct speed_figures speed;
    struct explanation shown;
    struct explanation withheld; // a hidden check's, for instructors only
};

struct result {
    const char *exercise, *title;
    const char *file;   // the submission's first
    const char *folder; // before each file's name, to make the student's own path; may be NULL
    enum verdict verdict;
    double score, max_score;
    // Some check is ungraded, so whatever the verdict, the score is only what has been earned so far.
    bool incomplete;
    const char *reason; // why it is
    enum device_kind device;
    const char *profile;     // of the CPU device
    const char *device_name; // "L40S", "NVIDIA H100 80GB HBM3"
    struct check_result *checks;
    size_t check_count;
    // From visible runs only.
    struct finding *findings;
    size_t finding_count;
    struct diagnostic *diagnostics;
    size_t diagnostic_count;
    struct strings notes;

    // The largest share of its time limit, and of an instruction limit that the rubric sets, that a run used.
    double time_share, instruction_share;

    uint32_t seed;
    const char *source_hash, *rubric_hash, *toolkit, *version;
    struct strings confinement; // the layers in force
};

#define RESULT_AWAITS_MARK "A person has yet to mark this."

// Works out the score, the verdict, `incomplete` and its reason from the checks.
void result_total(struct result *result);
// Gives a manual check its points, from 0 to its maximum, and a comment, which may be NULL.
void result_mark(struct arena *arena, struct result *result, size_t index, double points,
                 const char *comment);
// Whether nothing is missing but marks by hand, if anything.
bool result_awaits_only_marks(const struct result *result);
// For where nobody will mark: those checks are "graded later", outside the totals.
void result_defer_marks(struct result *result);

struct place place_copy(struct arena *arena, struct place place);
struct explanation explanation_copy(struct arena *arena, const struct explanation *from);

const char *verdict_name(enum verdict verdict);
// `withheld` adds what only instructors may see.
json_t *result_to_json(const struct result *result, bool withheld);
bool result_from_json(struct arena *arena, const json_t *json, struct result *result, struct error *error);

#endif
