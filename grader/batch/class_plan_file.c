// The plan as JSON lines: one about the batch, and one for each student. batch.json has the format's version.

#include "base/file.h"
#include "batch/class_plan.h"

#define LARGEST_PLAN GIB

static json_t *entry_to_json(const struct plan_entry *entry)
{
    json_t *others = json_array();
    for (size_t i = 0; i < entry->other_count; i++)
        json_array_append_new(others, entry_to_json(&entry->others[i]));
    return json_pack("{s:i, s:s*, s:s*, s:s*, s:s*, s:i, s:i, s:b, s:b, s:b, s:o, s:o, s:o, s:o}", "kind",
                     entry->kind, "submission", entry->submission, "record", entry->record, "submitted_at",
                     entry->submitted_at, "due", entry->due, "lateness", entry->lateness, "days_late",
                     entry->days_late, "flagged", entry->flagged, "is_starter", entry->is_starter,
                     "may_be_misnamed", entry->may_be_misnamed, "notes", json_strings(entry->notes), "path",
                     json_text(entry->path), "feedback_prefix", json_text(entry->feedback_prefix), "others",
                     others);
}

json_t *plan_person_to_json(const struct person *person)
{
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "name", json_text(person->name), "id",
                     json_text(person->id), "platform", json_text(person->platform), "accounts",
                     json_strings(person->accounts), "aliases", json_strings(person->aliases));
}

struct person plan_person_from_json(struct arena *arena, const json_t *json)
{
    return (struct person){
        json_get_text(arena, json, "name"),       json_get_text(arena, json, "id"),
        json_get_text(arena, json, "platform"),   json_get_strings(arena, json, "accounts"),
        json_get_strings(arena, json, "aliases"),
    };
}

static json_t *student_to_json(const struct class_plan *plan, size_t index)
{
    const struct plan_student *student = &plan->students[index];
    json_t *entries = json_array();
    for (size_t e = 0; e < plan->exercise_count; e++)
        json_array_append_new(entries, entry_to_json(&student->entries[e]));
    json_t *json =
        json_pack("{s:o, s:b, s:b, s:b, s:b, s:o}", "folder", json_text(student->folder), "covered",
                  student->covered, "unlisted", student->unlisted, "is_group", student->is_group,
                  "has_listed_group", student->has_listed_group, "entries", entries);
    json_object_update_new(json, plan_person_to_json(&plan->people[index]));
    return json;
}

static json_t *exercise_to_json(const struct plan_exercise *exercise)
{
    json_t *checks = json_array();
    for (size_t i = 0; i < exercise->check_count; i++)
        json_array_append_new(checks,
                              json_pack("{s:o, s:o, s:b}", "name", json_text(exercise->checks[i].name),
                                        "points", json_quantity(exercise->checks[i].points), "manual",
                                        exercise->checks[i].manual));
    return json_pack("{s:o, s:o, s:o, s:o, s:b, s:o}", "name", json_text(exercise->name), "title",
                     json_text(exercise->title), "rubric_hash", json_text(exercise->rubric_hash), "max_score",
                     json_quantity(exercise->max_score), "is_stray", exercise->is_stray, "checks", checks);
}

static json_t *head_to_json(const struct class_plan *plan)
{
    json_t *exercises = json_array();
    for (size_t e = 0; e < plan->exercise_count; e++)
        json_array_append_new(exercises, exercise_to_json(&plan->exercises[e]));
    return json_pack("{s:o, s:o, s:o, s:o, s:f, s:I, s:I, s:o, s:o, s:o, s:I}", "encodings",
                     json_strings(plan->encodings->used), "download", json_text(plan->download), "layout",
                     json_text(plan->layout), "due", json_text(plan->due), "late_penalty", plan->late_penalty,
                     "unowned", (json_int_t)plan->unowned_count, "seed", (json_int_t)plan->seed, "options",
                     json_text(plan->options), "warnings", json_strings(plan->warnings), "exercises",
                     exercises, "students", (json_int_t)plan->student_count);
}

bool plan_save(const struct store *store, const struct class_plan *plan, struct error *error)
{
    struct arena *arena = arena_new();
    struct store_stream stream;
    store_stream_open(arena, store, STORE_PLAN, &stream);
    for (size_t i = 0; i <= plan->student_count; i++) {
        struct arena *brief = arena_new();
        json_t *line = i == 0 ? head_to_json(plan) : student_to_json(plan, i - 1);
        buffer_printf(&stream.pending, "%s\n", json_format(brief, line, false).data);
        store_stream_flush(&stream);
        arena_free(brief);
    }
    bool saved = store_stream_close(&stream, error);
    arena_free(arena);
    return saved;
}

// These become parts of paths, and a shard's folder comes from another machine.
static bool is_plain_name(const char *name)
{
    return name && *name && *name != '.' && !strchr(name, '/');
}

static bool entry_from_json(struct arena *arena, const json_t *json, struct plan_entry *entry)
{
    const json_t *others = json_object_get(json, "others");
    *entry = (struct plan_entry){
        .kind = (enum choice_kind)json_get_integer(json, "kind"),
        .submission = json_get_text(arena, json, "submission"),
        .record = json_get_text(arena, json, "record"),
        .path = json_get_text(arena, json, "path"),
        .submitted_at = json_get_text(arena, json, "submitted_at"),
        .lateness = (enum lateness)json_get_integer(json, "lateness"),
        .notes = json_get_strings(arena, json, "notes"),
        .flagged = json_get_bool(json, "flagged"),
        .is_starter = json_get_bool(json, "is_starter"),
        .may_be_misnamed = json_get_bool(json, "may_be_misnamed"),
        .feedback_prefix = json_get_text(arena, json, "feedback_prefix"),
        .due = json_get_text(arena, json, "due"),
        .days_late = (uint32_t)json_get_integer(json, "days_late"),
    };
    for (size_t i = 0; i < json_array_size(others); i++)
        if (!entry_from_json(arena, json_array_get(others, i),
                             ARENA_PUSH(arena, entry->others, entry->other_count)))
            return false;
    if (entry->kind == CHOICE_MADE)
        return is_plain_name(entry->submission) && is_plain_name(entry->record);
    return json && !entry->record && !entry->submission &&
           (entry->kind == CHOICE_MISSING || (entry->kind == CHOICE_UNDECIDED && entry->notes.count));
}

static bool student_from_json(struct arena *arena, const json_t *json, struct class_plan *plan)
{
    size_t count = plan->student_count;
    struct person person = *ARENA_PUSH(arena, plan->people, count) = plan_person_from_json(arena, json);
    struct plan_student *student = ARENA_PUSH(arena, plan->students, plan->student_count);
    *student = (struct plan_student){
        json_get_text(arena, json, "folder"),    json_get_bool(json, "covered"),
        json_get_bool(json, "unlisted"),         json_get_bool(json, "is_group"),
        json_get_bool(json, "has_listed_group"), ARENA_ARRAY(arena, struct plan_entry, plan->exercise_count)};
    bool whole = person.name && is_plain_name(student->folder);
    for (size_t e = 0; whole && e < plan->exercise_count; e++) {
        const json_t *entry = json_array_get(json_object_get(json, "entries"), e);
        const json_t *adjustment = json_object_get(entry, "adjustment"); // version 0.1.0 kept them here
        whole = entry_from_json(arena, entry, &student->entries[e]);
        if (adjustment)
            *ARENA_PUSH(arena, plan->waiting.items, plan->waiting.count) =
                (struct adjustment){person, plan->exercises[e].name,
                                    .kind = json_get_bool(adjustment, "relative") ? ADJUST_ADD : ADJUST_SET,
                                    .points = json_get_number(adjustment, "points"),
                                    .reason = json_get_bytes(arena, adjustment, "reason").data};
    }
    return whole;
}

static bool head_from_json(struct arena *arena, const json_t *json, struct class_plan *plan)
{
    *plan = (struct class_plan){
        .download = json_get_text(arena, json, "download"),
        .layout = json_get_text(arena, json, "layout"),
        .due = json_get_text(arena, json, "due"),
        .late_penalty = json_get_number(json, "late_penalty"),
        .unowned_count = (size_t)json_get_integer(json, "unowned"),
        .seed = (uint32_t)json_get_integer(json, "seed"),
        .options = json_get_text(arena, json, "options"),
        .warnings = json_get_strings(arena, json, "warnings"),
        .encodings = plan_encodings(arena, NULL, NULL),
        .is_of_first_release = json && !json_object_get(json, "encodings"),
    };
    plan->encodings->used = json_get_strings(arena, json, "encodings");
    if (plan->is_of_first_release)
        strings_extend(arena, &plan->encodings->used, encodings_of_first_release());
    const json_t *exercises = json_object_get(json, "exercises");
    bool whole = plan->download && plan->options && json_array_size(exercises);
    for (size_t i = 0; whole && i < json_array_size(exercises); i++) {
        const json_t *item = json_array_get(exercises, i);
        struct plan_exercise *exercise = ARENA_PUSH(arena, plan->exercises, plan->exercise_count);
        *exercise = (struct plan_exercise){
            json_get_text(arena, item, "name"), json_get_text(arena, item, "title"),
            json_get_text(arena, item, "rubric_hash"), json_get_number(item, "max_score"),
            .is_stray = json_get_bool(item, "is_stray")};
        const json_t *checks = json_object_get(item, "checks"), *check;
        for (size_t at = 0; (check = json_array_get(checks, at)); at++)
            *ARENA_PUSH(arena, exercise->checks, exercise->check_count) =
                (struct plan_check){json_get_bytes(arena, check, "name").data,
                                    json_get_number(check, "points"), json_get_bool(check, "manual")};
        whole = is_plain_name(exercise->name) && exercise->title && exercise->rubric_hash;
    }
    return whole;
}

bool plan_load(struct arena *arena, const struct store *store, struct class_plan *plan, struct error *error)
{
    struct arena *scratch = arena_new();
    const char *path = store_path(arena, store, STORE_PLAN);
    struct bytes rest, line;
    bool whole = file_read(scratch, path, LARGEST_PLAN, &rest, NULL) && bytes_next_line(&rest, &line);
    const json_t *head = whole ? json_parse(scratch, line) : NULL;
    whole = head_from_json(arena, head, plan);
    while (whole && bytes_next_line(&rest, &line)) {
        struct arena *brief = arena_new();
        whole = student_from_json(arena, json_parse(brief, line), plan);
        arena_free(brief);
    }
    whole = whole && (int64_t)plan->student_count == json_get_integer(head, "students");
    arena_free(scratch);
    return whole || error_usage(error, "%s is missing or damaged; run the batch that wrote %s again", path,
                                store->folder);
}

static bool differ(const char *a, const char *b)
{
    return !bytes_equal(bytes_of(a), bytes_of(b));
}

const char *plan_difference(const struct class_plan *a, const struct class_plan *b)
{
    if (a->exercise_count != b->exercise_count)
        return "exercises";
    for (size_t e = 0; e < a->exercise_count; e++)
        if (differ(a->exercises[e].name, b->exercises[e].name))
            return "exercises";
    if (a->student_count != b->student_count)
        return "students";
    for (size_t i = 0; i < a->student_count; i++) {
        if (differ(a->people[i].name, b->people[i].name))
            return "students";
        for (size_t e = 0; e < a->exercise_count; e++) {
            const struct plan_entry *first = &a->students[i].entries[e], *second = &b->students[i].entries[e];
            if (differ(first->submission, second->submission))
                return "submissions";
            if (first->days_late != second->days_late || first->other_count != second->other_count)
                return "deadlines";
        }
    }
    for (size_t e = 0; e < a->exercise_count; e++)
        if (differ(a->exercises[e].rubric_hash, b->exercises[e].rubric_hash))
            return "rubrics";
    return differ(a->due, b->due) || a->late_penalty != b->late_penalty ? "deadlines"
           : differ(a->options, b->options) ? "versions of warpgrade, or --device, --profile or --timeout"
           : a->seed != b->seed             ? "seeds"
                                            : NULL;
}
