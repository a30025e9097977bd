// A table as a roster, a gradebook, extensions and adjustments. Filling in a gradebook relies on the cells'
// places being in order.

#include "base/file.h"
#include "batch/adjust.h"
#include "batch/deadlines.h"
#include "batch/exports.h"
#include "batch/gradebook.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_places(const struct table *table)
{
    size_t before = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        for (size_t column = 0; column < table->rows[i].count; column++) {
            const struct table_cell *cell = &table->rows[i].cells[column];
            if (cell->start < before || cell->end < cell->start || cell->end > table->text.size)
                abort();
            before = cell->end;
            table_number(cell->text, &(double){0});
            moment_parse(cell->text, &(struct moment){0});
            duration_parse(cell->text, &(int64_t){0});
            export_maximum(cell->text);
        }
    }
}

// Two students, of whom one handed in the one exercise.
static struct class_plan small_class(struct arena *arena, struct roster *roster)
{
    static struct plan_check checks[] = {{"Runs", 8, false}, {"Is neat", 2, true}};
    static struct plan_exercise lab = {"lab", "Lab 1", .max_score = 10, .checks = checks,
                                       .check_count = COUNT_OF(checks)};
    static struct person people[] = {{.name = "Student One", .id = "11", .platform = "Moodle"},
                                     {.name = "two"}};
    struct class_plan plan = {.encodings = plan_encodings(arena, NULL, NULL),
                              .exercises = &lab,
                              .exercise_count = 1,
                              .people = people,
                              .students = ARENA_ARRAY(arena, struct plan_student, COUNT_OF(people)),
                              .student_count = COUNT_OF(people)};
    struct student *work = ARENA_NEW(arena, struct student);
    file_list_add(arena, &work->files, ARENA_NEW(arena, struct download_file));
    work->files.items[0]->hand_in = ARENA_NEW(arena, struct hand_in);
    *roster = (struct roster){ARENA_ARRAY(arena, struct member, COUNT_OF(people)), COUNT_OF(people)};
    for (size_t i = 0; i < COUNT_OF(people); i++) {
        roster->members[i] = (struct member){people[i], .student = i ? NULL : work};
        plan.students[i].entries = ARENA_NEW(arena, struct plan_entry);
        plan.students[i].entries->kind = i ? CHOICE_MISSING : CHOICE_MADE;
    }
    return plan;
}

static void read_in_every_role(struct arena *arena, const char *path)
{
    struct roster roster;
    struct class_plan plan = small_class(arena, &roster);
    struct strings course = {(const char *[]){"lab", "lab_two"}, 2};
    struct moment due = moment_at(1772409599);
    struct plan_request request = {
        .download.exercises = course, .roster = path, .extensions = path, .due = &due};
    deadlines_read(arena, arena, &request, &roster, &plan, NULL);
    gradebook_open(arena, &plan, &(struct gradebook_request){path, .course = course}, NULL);
    roster_make(arena, &(struct download){.options.encodings = plan.encodings}, path, &roster, &plan.warnings,
                NULL);
    if (!adjustments_read(arena, &plan, path, course, NULL))
        return;
    for (size_t i = 0; i < plan.student_count; i++) {
        double score = mark_make(arena, &plan, i, 0, NULL, NULL).score;
        if (!isfinite(score) || score < 0)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int file = memfd_create("table", 0);
    if (!descriptor_write(file, data, size))
        abort();
    struct arena *arena = arena_new();
    const char *path = arena_printf(arena, "/proc/self/fd/%d", file);
    struct table table;
    if (table_read(arena, path, &(struct encodings){.arena = arena}, &table, NULL)) {
        check_places(&table);
        read_in_every_role(arena, path);
    }
    arena_free(arena);
    return 0;
}
