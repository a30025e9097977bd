// The names and the JSON of an observation's parts.

#include "model/observation.h"

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {
        [OUTCOME_EXITED] = "exited",
        [OUTCOME_COMPILE_ERROR] = "compile-error",
        [OUTCOME_CRASH] = "crash",
        [OUTCOME_TIMEOUT] = "timeout",
        [OUTCOME_OUTPUT_LIMIT] = "output-limit",
        [OUTCOME_MEMORY_LIMIT] = "memory-limit",
        [OUTCOME_UNSUPPORTED] = "unsupported",
    };
    return names[outcome];
}

const char *device_kind_name(enum device_kind kind)
{
    static const char *const names[] = {[DEVICE_AUTO] = "auto", [DEVICE_CPU] = "cpu", [DEVICE_GPU] = "gpu"};
    return names[kind];
}

static json_t *triple_to_json(const uint32_t triple[3])
{
    return json_pack("[I, I, I]", (json_int_t)triple[0], (json_int_t)triple[1], (json_int_t)triple[2]);
}

void triple_from_json(const json_t *json, uint32_t triple[3])
{
    for (size_t axis = 0; axis < 3; axis++)
        triple[axis] = (uint32_t)json_integer_value(json_array_get(json, axis));
}

static json_t *with_place(json_t *object, struct place place)
{
    json_object_set_new(object, "file", json_text(place.file));
    json_object_set_new(object, "line", place.file ? json_integer(place.line) : json_null());
    if (place.text)
        json_object_set_new(object, "source", json_text(place.text));
    return object;
}

static struct place place_from_json(struct arena *arena, const json_t *object)
{
    return (struct place){json_get_text(arena, object, "file"), (uint32_t)json_get_integer(object, "line"),
                          json_get_text(arena, object, "source")};
}

static void set_if_given(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_text(text));
}

json_t *launch_to_json(const struct launch *launch)
{
    json_t *json =
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:b}", "kernel", json_text(launch->kernel), "grid",
                  triple_to_json(launch->grid), "block", triple_to_json(launch->block), "shared_bytes",
                  json_quantity((double)launch->shared_bytes), "error", json_text(launch->error), "stream",
                  json_quantity((double)launch->stream), "flushed", launch->flushed);
    set_if_given(json, "refusal", launch->refusal);
    set_if_given(json, "fault", launch->fault);
    if (launch->replaced)
        json_object_set_new(json, "replaced", json_true());
    return with_place(json, (struct place){launch->place.file, launch->place.line, NULL});
}

json_t *finding_to_json(const struct finding *finding)
{
    json_t *json = with_place(json_pack("{s:s}", "kind", finding_kind_name(finding->kind)), finding->place);
    json_object_set_new(json, "message", json_text(finding->message));
    json_object_set_new(json, "advice", json_boolean(finding->advice));
    set_if_given(json, "remedy", finding->remedy);
    json_object_set_new(json, "count", json_quantity((double)finding->count));
    if (finding->kernel) {
        json_object_set_new(json, "kernel", json_text(finding->kernel));
        json_object_set_new(json, "block", triple_to_json(finding->block));
        json_object_set_new(json, "thread", triple_to_json(finding->thread));
        json_object_set_new(json, "launch", json_integer(finding->launch));
    }
    if (finding->has_other_thread) {
        json_object_set_new(json, "other_block", triple_to_json(finding->other_block));
        json_object_set_new(json, "other_thread", triple_to_json(finding->other_thread));
    }
    if (finding->other.file) {
        json_t *other = with_place(json_object(), finding->other);
        set_if_given(other, "label", finding->other_label);
        json_object_set_new(json, "other", other);
    }
    return json;
}

void finding_threads_from_json(const json_t *json, struct finding *finding)
{
    finding->launch = (uint32_t)json_get_integer(json, "launch");
    triple_from_json(json_object_get(json, "block"), finding->block);
    triple_from_json(json_object_get(json, "thread"), finding->thread);
    finding->has_other_thread = json_object_get(json, "other_block") != NULL;
    triple_from_json(json_object_get(json, "other_block"), finding->other_block);
    triple_from_json(json_object_get(json, "other_thread"), finding->other_thread);
}

bool finding_from_json(struct arena *arena, const json_t *json, struct finding *finding)
{
    const json_t *other = json_object_get(json, "other");
    double count = json_get_number(json, "count");
    *finding = (struct finding){.advice = json_get_bool(json, "advice"),
                                .place = place_from_json(arena, json),
                                .message = json_get_text(arena, json, "message"),
                                .remedy = json_get_text(arena, json, "remedy"),
                                .other = place_from_json(arena, other),
                                .other_label = json_get_text(arena, other, "label"),
                                .kernel = json_get_text(arena, json, "kernel"),
                                .count = count > 0 && count < 0x1p63 ? (uint64_t)count : 0};
    finding_threads_from_json(json, finding);
    return finding->message && finding_kind_parse(json_get_text(arena, json, "kind"), &finding->kind);
}

json_t *diagnostics_to_json(const struct diagnostic *diagnostics, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct diagnostic *each = &diagnostics[i];
        json_t *json =
            json_pack("{s:i, s:b, s:o, s:o}", "column", (int)each->column, "warning", each->warning,
                      "message", json_text(each->message), "remedy", json_text(each->remedy));
        json_array_append_new(list, with_place(json, each->place));
    }
    return list;
}

struct diagnostic diagnostic_from_json(struct arena *arena, const json_t *json)
{
    return (struct diagnostic){.place = place_from_json(arena, json),
                               .column = (uint32_t)json_get_integer(json, "column"),
                               .warning = json_get_bool(json, "warning"),
                               .message = json_get_bytes(arena, json, "message").data,
                               .remedy = json_get_text(arena, json, "remedy")};
}

json_t *kernel_metrics_to_json(const struct kernel_metrics *metrics)
{
    json_t *json = json_pack("{s:o}", "kernel", json_text(metrics->kernel)), *lines = json_array();
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        json_object_set_new(json, metric_name(metric), json_quantity(metrics->values[metric]));
    for (size_t i = 0; i < metrics->worst_line_count; i++) {
        const struct worst_line *worst = &metrics->worst_lines[i];
        json_t *line = json_pack("{s:s, s:o}", "metric", metric_name(worst->metric), "value",
                                 json_quantity(worst->value));
        json_array_append_new(lines, with_place(line, worst->place));
    }
    json_object_set_new(json, "worst_lines", lines);
    json_t *times = json_array();
    for (size_t i = 0; i < metrics->line_time_count; i++) {
        const struct line_time *time = &metrics->line_times[i];
        json_array_append_new(
            times,
            with_place(json_pack("{s:o}", "estimated_us", json_quantity(time->estimated_us)), time->place));
    }
    json_object_set_new(json, "bound_by", json_string(bound_name(metrics->bound_by)));
    json_object_set_new(json, "line_times", times);
    return json;
}
