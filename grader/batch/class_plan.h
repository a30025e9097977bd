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

struct plan_exercise {
    const char *name, *title, *rubric_hash;
    double max_score;
    const struct rubric *rubric; // NULL in a plan that was loaded
};

struct adjustment {
    bool given;
    bool relative; // the points are added to the score, rather than taking its place
    double points;
    const char *reason;
};

// One student's answer to one exercise: a row of grades.csv.
struct plan_entry {
    enum choice_kind kind;
    const char *submission, *record; // their keys in the store, for CHOICE_MADE
    const char *path, *submitted_at; // may be NULL
    enum lateness lateness;
    struct strings notes;
    bool flagged;
    struct adjustment adjustment;
};

struct plan_student {
    const char *folder;         // a name that is safe on any disk
    bool covered;               // by the shards that this output folder holds
    bool unlisted;              // not on the roster
    struct plan_entry *entries; // one for each exercise
};

struct class_plan {
    const char *download, *layout, *due; // the last two may be NULL
    uint32_t seed;
    const char *options; // from plan_options
    struct strings warnings;
    struct encodings *encodings; // of its file names and tables
    struct plan_exercise *exercises;
    size_t exercise_count;
    struct person *people; // sorted by name
    struct plan_student *students;
    size_t student_count;
};

struct shard {
    size_t number, count; // from 1
};

struct plan_request {
    const struct settings *settings;
    struct download_options download;
    struct strings exercises; // none for all that anyone handed in
    const char *roster;       // may be NULL
    const struct moment *due; // may be NULL
    struct shard shard;
};

// Reads the download, and puts this shard's submissions and the account of every file into the store.
bool plan_from_download(struct arena *arena, const struct plan_request *request, struct store *store,
                        struct class_plan *plan, struct error *error);
bool plan_load_rubric(struct arena *arena, const char *course, const char *name,
                      struct plan_exercise *exercise, struct error *error);
// Replaces the plan's adjustments with a file's. Rows for other exercises of `course` are passed over.
bool plan_adjust(struct arena *arena, struct class_plan *plan, const char *path, struct strings course,
                 struct error *error);
// Gives the same people the adjustments that they had in an earlier plan. Returns how many.
size_t plan_keep_adjustments(struct arena *arena, struct class_plan *plan, const struct class_plan *earlier);
// The build and the settings that can change a grade, as text.
const char *plan_options(struct arena *arena, const struct settings *settings);

// What a run on this plan's folder knows of encodings. `earlier` and `given` may be NULL.
struct encodings *plan_encodings(struct arena *arena, const struct class_plan *earlier, const char *given);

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
