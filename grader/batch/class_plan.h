#ifndef WARPGRADE_BATCH_CLASS_PLAN_H
#define WARPGRADE_BATCH_CLASS_PLAN_H

// Who handed in what. A batch is three steps, and each reads only the output folder's state/:
//
//   download ─► plan and submissions ─► records ─► grades.csv, feedback, index.html
//
// A record is one result, filed under a hash of all that it depends on. So resuming, regrading, shards and
// Slurm are all one thing: making the records that are not there yet.

#include "batch/store.h"
#include "grade/machine.h"
#include "intake/choice.h"

struct plan_check {
    const char *name;
    double points;
    bool manual;
};

struct plan_exercise {
    const char *name, *title, *rubric_hash;
    double max_score;
    const struct rubric *rubric; // NULL in a plan that was loaded
    struct plan_check *checks;
    size_t check_count;
    // Nobody asked for it, and so few handed it in that it may be another week's. It counts for them alone.
    bool is_stray;
};

enum adjustment_kind {
    ADJUST_COMMENT,
    ADJUST_SET,
    ADJUST_ADD,
    ADJUST_EXCUSE,
};

// One row of --adjust.
struct adjustment {
    struct person person;
    const char *exercise;
    const char *check; // NULL for the whole score
    enum adjustment_kind kind;
    double points;
    bool is_percentage;
    const char *reason; // may be ""
    const char *file;   // with `line`, what the reason is about; may be NULL
    uint32_t line;
    bool is_from_shard; // so that merging again replaces it
};

struct adjustments {
    struct adjustment *items;
    size_t count;
};

// One student's answer to one exercise: a row of grades.csv.
struct plan_entry {
    enum choice_kind kind;
    const char *submission, *record; // their keys in the store, for CHOICE_MADE
    const char *path, *submitted_at; // may be NULL
    const char *feedback_prefix;     // as in struct hand_in
    enum lateness lateness;
    const char *due;    // this student's; may be NULL
    uint32_t days_late; // that cost points
    struct strings notes;
    bool flagged, is_starter, may_be_misnamed;
    struct adjustments adjustments;
    // With a late penalty: their earlier attempts, of which one may score better.
    struct plan_entry *others;
    size_t other_count;
};

struct plan_student {
    const char *folder;         // a name that is safe on any disk
    bool covered;               // by the shards that this output folder holds
    bool unlisted;              // not on the roster
    bool is_group;              // as in struct student
    bool has_listed_group;      // as in struct member
    struct plan_entry *entries; // one for each exercise
};

struct class_plan {
    const char *download, *layout, *due; // the last two may be NULL
    double late_penalty;                 // of the maximum score, for each day
    size_t unowned_count;                // of sources and archives that are nobody's
    uint32_t seed;
    const char *options; // from plan_options
    struct strings warnings;
    struct encodings *encodings; // of its file names and tables
    struct plan_exercise *exercises;
    size_t exercise_count;
    struct person *people; // sorted by name
    struct plan_student *students;
    size_t student_count;
    bool is_of_first_release;   // which kept its adjustments in the plan; loading it makes them `waiting`
    struct adjustments waiting; // for a student, exercise or check that this run does not have
};

struct shard {
    size_t number, count; // from 1
};

struct plan_request {
    const struct settings *settings;
    struct download_options download;
    struct strings exercises;                    // none for all that anyone handed in
    const char *roster, *gradebook, *extensions; // each may be NULL
    const struct moment *due;                    // may be NULL
    int64_t grace;                               // seconds
    double late_penalty;
    struct shard shard;
};

// Reads the download, and puts this shard's submissions and the account of every file into the store.
bool plan_from_download(struct arena *arena, const struct plan_request *request, struct store *store,
                        struct class_plan *plan, struct error *error);
bool plan_load_rubric(struct arena *arena, const char *course, const char *name,
                      struct plan_exercise *exercise, struct error *error);
void plan_warn(struct arena *arena, struct class_plan *plan, const char *format, ...) PRINTF_LIKE(3);
// The exercise that a cell of the instructor's names. Gives exercise_count if it is another of `course`,
// since one file may serve a whole term. False, with an error at `path` and `line`, if it is neither.
bool plan_find_exercise(const struct class_plan *plan, struct strings course, const char *text,
                        const char *path, size_t line, size_t *exercise, struct error *error);
// The build and the settings that can change a grade, as text.
const char *plan_options(struct arena *arena, const struct settings *settings);

// What a run on this plan's folder knows of encodings. `earlier` and `given` may be NULL.
struct encodings *plan_encodings(struct arena *arena, const struct class_plan *earlier, const char *given);

json_t *plan_person_to_json(const struct person *person);
struct person plan_person_from_json(struct arena *arena, const json_t *json);
bool plan_save(const struct store *store, const struct class_plan *plan, struct error *error);
bool plan_load(struct arena *arena, const struct store *store, struct class_plan *plan, struct error *error);
// NULL if they are plans of one batch; else how they differ: "seeds".
const char *plan_difference(const struct class_plan *a, const struct class_plan *b);

// The distinct records that the covered students need.
struct plan_job {
    const char *record, *submission;
    size_t *students; // who share it
    size_t exercise, student_count;
};

struct plan_jobs {
    struct plan_job *items;
    size_t count;
};

// In order of record.
struct plan_jobs plan_list_jobs(struct arena *arena, const struct class_plan *plan);

#endif
