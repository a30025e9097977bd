// A result as JSON, and back.

#include "base/buffer.h"
#include "model/result.h"

enum {
    RESULT_VERSION = 1
};

static const char *const verdict_names[] = {
    [VERDICT_PASSED] = "passed",
    [VERDICT_FAILED] = "failed",
    [VERDICT_SKIPPED] = "skipped",
    [VERDICT_UNGRADED] = "ungraded",
};

const char *verdict_name(enum verdict verdict)
{
    return verdict_names[verdict];
}

static void set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_text(text));
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    if (count)
        json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void set_flag(json_t *object, const char *key, bool flag)
{
    if (flag)
        json_object_set_new(object, key, json_true());
}

static json_t *add_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    json_object_set_new(object, key, array);
    return array;
}

static void set_place(json_t *object, struct place place)
{
    set_text(object, "file", place.file);
    set_count(object, "line", place.line);
    set_text(object, "source", place.text);
}

// For readers that show only one field, "message" holds all of the feedback. Its parts follow.
static json_t *whole_message(const struct explanation *explanation)
{
    struct buffer text = {0};
    buffer_add_string(&text, explanation->message ? explanation->message : "");
    if (explanation->place.file && explanation->place.text)
        buffer_printf(&text, "\n%s:%u: %.200s", explanation->place.file, explanation->place.line,
                      explanation->place.text + strspn(explanation->place.text, " \t"));
    if (explanation->remedy)
        buffer_printf(&text, "\n%s", explanation->remedy);
    for (size_t i = 0; i < explanation->difference_count; i++)
        buffer_printf(&text, "\n%c %s", explanation->differences[i].sign, explanation->differences[i].text);
    if (explanation->hint)
        buffer_printf(&text, "\nHint: %s", explanation->hint);
    json_t *message = json_bytes(buffer_bytes(&text));
    buffer_free(&text);
    return message;
}

static json_t *set_explanation(json_t *object, const struct explanation *explanation)
{
    json_object_set_new(object, "message", whole_message(explanation));
    set_text(object, "cause", explanation->message);
    set_place(object, explanation->place);
    set_text(object, "remedy", explanation->remedy);
    set_text(object, "hint", explanation->hint);
    json_t *differences = explanation->difference_count ? add_array(object, "differences") : NULL;
    for (size_t i = 0; i < explanation->difference_count; i++) {
        const struct difference *line = &explanation->differences[i];
        json_array_append_new(differences,
                              json_pack("{s:s#, s:o, s:I}", "sign", &line->sign, 1, "text",
                                        json_text(line->text), "count", (json_int_t)line->count));
    }
    set_count(object, "differences_omitted", explanation->differences_omitted);
    json_t *rows = explanation->row_count ? add_array(object, "warps") : NULL;
    for (size_t i = 0; i < explanation->row_count; i++) {
        const struct warp_row *row = &explanation->rows[i];
        json_array_append_new(rows,
                              json_pack("{s:I, s:I, s:I, s:I, s:I}", "block", (json_int_t)row->block, "warp",
                                        (json_int_t)row->warp, "present", (json_int_t)row->present, "printed",
                                        (json_int_t)row->printed, "expected", (json_int_t)row->expected));
    }
    set_count(object, "warps_omitted", explanation->rows_omitted);
    return object;
}

static void set_grade(json_t *object, enum verdict verdict, double score, double max_score)
{
    set_text(object, "status", verdict_name(verdict));
    json_object_set_new(object, "score", json_quantity(score));
    json_object_set_new(object, "max_score", json_quantity(max_score));
}

static json_t *check_to_json(const struct check_result *check, bool withheld)
{
    json_t *object = json_object();
    set_text(object, "name", check->name);
    set_grade(object, check->verdict, check->score, check->max_score);
    set_explanation(object, &check->shown);
    set_flag(object, "hidden", check->hidden);
    set_flag(object, "graded_later", check->deferred);
    set_flag(object, "manual", check->manual);
    set_flag(object, "same_cause", check->same_cause);
    const struct speed_figures *speed = &check->speed;
    if (speed->seconds > 0 && (withheld || !check->hidden))
        json_object_set_new(object, "speed",
                            json_pack("{s:s, s:o, s:o, s:o, s:o}", "by",
                                      speed->estimated ? "estimate" : "gpu", "seconds",
                                      json_quantity(speed->seconds), "solution_seconds",
                                      json_quantity(speed->solution_seconds), "ratio",
                                      json_quantity(speed->seconds / speed->solution_seconds), "noise",
                                      json_quantity(speed->noise)));
    if (withheld)
        set_text(object, "mistake", check->mistake);
    if (withheld && check->hidden)
        json_object_set_new(object, "withheld", set_explanation(json_object(), &check->withheld));
    return object;
}

json_t *result_to_json(const struct result *result, bool withheld)
{
    json_t *object = json_pack("{s:i}", "version", RESULT_VERSION);
    set_text(object, "exercise", result->exercise);
    set_text(object, "title", result->title);
    set_text(object, "file", result->file);
    set_text(object, "folder", result->folder);
    set_grade(object, result->verdict, result->score, result->max_score);
    json_object_set_new(object, "complete", json_boolean(!result->incomplete));
    set_text(object, "reason", result->reason);

    json_t *device = json_pack("{s:s, s:o}", "kind", device_kind_name(result->device), "profile",
                               json_text(result->profile));
    set_text(device, "name", result->device_name);
    json_object_set_new(object, "device", device);

    json_t *checks = add_array(object, "checks");
    for (size_t i = 0; i < result->check_count; i++)
        json_array_append_new(checks, check_to_json(&result->checks[i], withheld));
    json_t *findings = add_array(object, "findings");
    for (size_t i = 0; i < result->finding_count; i++)
        json_array_append_new(findings, finding_to_json(&result->findings[i]));
    json_object_set_new(object, "diagnostics",
                        diagnostics_to_json(result->diagnostics, result->diagnostic_count));
    json_object_set_new(object, "notes", json_strings(result->notes));

    json_object_set_new(object, "seed", json_integer(result->seed));
    set_text(object, "source_hash", result->source_hash);
    set_text(object, "rubric_hash", result->rubric_hash);
    set_text(object, "toolkit", result->toolkit);
    set_text(object, "warpgrade", result->version);
    json_object_set_new(object, "confinement", json_strings(result->confinement));
    return object;
}

static bool text_is(const json_t *object, const char *key, const char *text)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value && strcmp(value, text) == 0;
}

static struct place get_place(struct arena *arena, const json_t *object)
{
    return (struct place){.file = json_get_text(arena, object, "file"),
                          .line = (uint32_t)json_get_integer(object, "line"),
                          .text = json_get_text(arena, object, "source")};
}

static struct explanation get_explanation(struct arena *arena, const json_t *object)
{
    struct explanation explanation = {
        .message = json_get_text(arena, object, "cause"),
        .place = get_place(arena, object),
        .remedy = json_get_text(arena, object, "remedy"),
        .hint = json_get_text(arena, object, "hint"),
        .differences_omitted = (uint64_t)json_get_integer(object, "differences_omitted"),
        .rows_omitted = (uint64_t)json_get_integer(object, "warps_omitted"),
    };
    const json_t *differences = json_object_get(object, "differences");
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const json_t *item = json_array_get(differences, i);
        *ARENA_PUSH(arena, explanation.differences, explanation.difference_count) = (struct difference){
            text_is(item, "sign", "-")   ? '-'
            : text_is(item, "sign", "+") ? '+'
                                         : ' ',
            json_get_bytes(arena, item, "text").data, (uint64_t)json_get_integer(item, "count")};
    }
    const json_t *rows = json_object_get(object, "warps");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *item = json_array_get(rows, i);
        *ARENA_PUSH(arena, explanation.rows, explanation.row_count) = (struct warp_row){
            (uint64_t)json_get_integer(item, "block"), (uint32_t)json_get_integer(item, "warp"),
            (uint32_t)json_get_integer(item, "present"), (uint32_t)json_get_integer(item, "printed"),
            (uint32_t)json_get_integer(item, "expected")};
    }
    return explanation;
}

static bool get_grade(const json_t *object, enum verdict *verdict, double *score, double *max_score)
{
    *score = json_get_number(object, "score");
    *max_score = json_get_number(object, "max_score");
    for (*verdict = 0; *verdict < COUNT_OF(verdict_names); ++*verdict)
        if (text_is(object, "status", verdict_names[*verdict]))
            return json_is_number(json_object_get(object, "score")) && *score >= 0 && *score <= *max_score;
    return false;
}

static bool check_from_json(struct arena *arena, const json_t *object, struct check_result *check)
{
    *check = (struct check_result){
        .name = json_get_text(arena, object, "name"),
        .hidden = json_get_bool(object, "hidden"),
        .deferred = json_get_bool(object, "graded_later"),
        .manual = json_get_bool(object, "manual"),
        .same_cause = json_get_bool(object, "same_cause"),
        .mistake = json_get_text(arena, object, "mistake"),
        .shown = get_explanation(arena, object),
        .withheld = get_explanation(arena, json_object_get(object, "withheld")),
    };
    const json_t *speed = json_object_get(object, "speed");
    check->speed =
        (struct speed_figures){json_get_number(speed, "seconds"), json_get_number(speed, "solution_seconds"),
                               json_get_number(speed, "noise"), text_is(speed, "by", "estimate")};
    return check->name && get_grade(object, &check->verdict, &check->score, &check->max_score);
}

bool result_from_json(struct arena *arena, const json_t *json, struct result *result, struct error *error)
{
    if (json_get_integer(json, "version") != RESULT_VERSION)
        return error_usage(error, "it is not a result of version %d", RESULT_VERSION);
    const json_t *device = json_object_get(json, "device");
    *result = (struct result){
        .exercise = json_get_text(arena, json, "exercise"),
        .title = json_get_text(arena, json, "title"),
        .file = json_get_text(arena, json, "file"),
        .folder = json_get_text(arena, json, "folder"),
        .reason = json_get_text(arena, json, "reason"),
        .device = text_is(device, "kind", "gpu") ? DEVICE_GPU : DEVICE_CPU,
        .profile = json_get_text(arena, device, "profile"),
        .device_name = json_get_text(arena, device, "name"),
        .notes = json_get_strings(arena, json, "notes"),
        .seed = (uint32_t)json_get_integer(json, "seed"),
        .source_hash = json_get_text(arena, json, "source_hash"),
        .rubric_hash = json_get_text(arena, json, "rubric_hash"),
        .toolkit = json_get_text(arena, json, "toolkit"),
        .version = json_get_text(arena, json, "warpgrade"),
        .confinement = json_get_strings(arena, json, "confinement"),
    };
    if (!result->exercise || !get_grade(json, &result->verdict, &result->score, &result->max_score))
        return error_usage(error, "the result lacks its exercise, status or score");

    const json_t *checks = json_object_get(json, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (!check_from_json(arena, json_array_get(checks, i),
                             ARENA_PUSH(arena, result->checks, result->check_count)))
            return error_usage(error, "check %zu of the result lacks its name, status or score", i + 1);
    result->incomplete = result->verdict == VERDICT_UNGRADED;
    for (size_t i = 0; i < result->check_count; i++)
        result->incomplete |= result->checks[i].verdict == VERDICT_UNGRADED && !result->checks[i].deferred;
    const json_t *findings = json_object_get(json, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!finding_from_json(arena, json_array_get(findings, i),
                               ARENA_PUSH(arena, result->findings, result->finding_count)))
            return error_usage(error, "finding %zu of the result is damaged", i + 1);
    const json_t *diagnostics = json_object_get(json, "diagnostics");
    for (size_t i = 0; i < json_array_size(diagnostics); i++)
        *ARENA_PUSH(arena, result->diagnostics, result->diagnostic_count) =
            diagnostic_from_json(arena, json_array_get(diagnostics, i));
    return true;
}
