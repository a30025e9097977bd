#include "device/watch/trace_steps.h"

#include <nettle/base16.h>
#include <stdlib.h>

json_t *hex_to_json(const unsigned char *bytes, size_t size)
{
    char *digits = malloc(BASE16_ENCODE_LENGTH(size) + 1);
    if (!digits)
        error_out_of_memory();
    base16_encode_update(digits, size, bytes);
    json_t *json = json_stringn_nocheck(digits, BASE16_ENCODE_LENGTH(size));
    free(digits);
    return json;
}

json_t *step_to_json(const struct trace_step *step, lane_mask lanes)
{
    static const char *const kinds[] = {
        [STEP_LOAD] = "load", [STEP_STORE] = "store", [STEP_ATOMIC] = "atomic", [STEP_BARRIER] = "barrier"};
    json_t *json = json_pack("{sI sI}", "site", (json_int_t)step->site, "mask", (json_int_t)lanes);
    if (step->kind != STEP_LINE)
        json_object_update_new(
            json, json_pack("{ss sI}", "kind", kinds[step->kind], "barriers", (json_int_t)step->barriers));
    if (step->kind == STEP_LINE || step->kind == STEP_BARRIER)
        return json;
    unsigned char values[sizeof step->values];
    size_t kept = step->size < STEP_VALUE_BYTES ? step->size : STEP_VALUE_BYTES, filled = 0;
    json_t *offsets = json_array();
    EACH_LANE_IN(lane, lanes)
    {
        json_array_append_new(offsets, json_integer(step->offsets[lane]));
        memcpy(values + filled, step->values[lane], kept);
        filled += kept;
    }
    json_object_update_new(json, json_pack("{si si sI sI so so}", "array", step->array, "conflicts",
                                           (int)step->conflicts, "size", (json_int_t)step->size, "stray",
                                           (json_int_t)(step->stray & lanes), "offsets", offsets, "values",
                                           hex_to_json(values, filled)));
    return json;
}

static size_t size_in_list(const json_t *json)
{
    return json_dumpb(json, NULL, 0, JSON_COMPACT) + strlen(",");
}

struct trace_step *steps_add(struct warp_steps *steps, enum step_kind kind, uint32_t site, lane_mask mask,
                             uint32_t barriers)
{
    if (!steps->recent) {
        steps->recent = calloc(steps->capacity, sizeof *steps->recent);
        steps->first = json_array();
        if (!steps->recent || !steps->first)
            error_out_of_memory();
    }
    struct trace_step *step = &steps->recent[steps->count % steps->capacity];
    if (steps->count++ >= steps->capacity && steps->first_bytes < steps->room) {
        json_t *oldest = step_to_json(step, step->mask);
        steps->first_bytes += size_in_list(oldest);
        json_array_append_new(steps->first, oldest);
    }
    step->kind = kind;
    step->site = site;
    step->mask = mask;
    step->barriers = barriers;
    return step;
}

struct trace_step *steps_back(const struct warp_steps *steps, uint64_t back)
{
    bool is_recent = back < steps->count && back < steps->capacity;
    return is_recent ? &steps->recent[(steps->count - 1 - back) % steps->capacity] : NULL;
}

json_t *steps_to_json(const struct warp_steps *steps)
{
    json_t *last = json_array();
    size_t room = 2 * steps->room, used = steps->first_bytes;
    for (const struct trace_step *step; used < room && (step = steps_back(steps, json_array_size(last)));) {
        json_array_insert_new(last, 0, step_to_json(step, step->mask));
        used += size_in_list(json_array_get(last, 0));
    }
    uint64_t left_out = steps->count - json_array_size(steps->first) - json_array_size(last);
    return json_pack("{so sI so}", "first", steps->first ? json_incref(steps->first) : json_array(),
                     "left_out", (json_int_t)left_out, "last", last);
}

void steps_free(struct warp_steps *steps)
{
    free(steps->recent);
    json_decref(steps->first);
}
