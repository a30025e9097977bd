#include "run/report_reader.h"

#include "base/map.h"
#include "base/spool.h"
#include "base/text.h"
#include "protocol/frame.h"
#include "sandbox/sandbox.h"

#include <inttypes.h>

#define JSON_LIMIT MIB
#define NAME_BYTES_LIMIT (16 * MIB) // of all names and messages together

enum {
    MOST_CALLS = 100000,
    MOST_FINDINGS = 1000,
    MOST_KERNELS = 4096,
    MOST_WORST_LINES = 256,
};

struct capture {
    struct byte_spool content;
    bool is_open; // to the content that is coming
};

// Until the places are resolved, each struct place holds only its number, in `line`.
struct report_reader {
    struct arena *arena;
    const struct run_request *request;
    struct report_state state;
    struct places *places;
    uint32_t stop_place, crash_place;
    uint32_t queued; // launches that were accepted and are not yet flushed
    struct observation seen;

    struct buffer pending;  // the start of a frame
    size_t content_to_come; // of the latest FRAME_BUFFER
    struct map *names, *call_numbers, *finding_numbers;
    size_t name_bytes;
    bool kinds_found[FINDING_KIND_COUNT];
    struct buffer launches, prints, text; // arrays that may be large, and so grow in place
    struct buffer flush_order;            // launch numbers
    struct buffer harness_text;
    struct capture *captures; // one for each requested buffer
};

#define ITEMS(buffer, type) ((type *)(void *)(buffer).data)
#define ITEM_COUNT(buffer, type) ((buffer).size / sizeof(type))

static void release_reader(void *object)
{
    struct report_reader *reader = object;
    struct buffer *buffers[] = {&reader->pending, &reader->launches,    &reader->prints,
                                &reader->text,    &reader->flush_order, &reader->harness_text};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    for (size_t i = 0; i < reader->seen.buffer_count; i++)
        spool_clear(&reader->captures[i].content);
}

struct report_reader *report_reader_new(struct arena *arena, const struct run_request *request,
                                        const char *folder)
{
    struct report_reader *reader = ARENA_NEW(arena, struct report_reader);
    *reader = (struct report_reader){
        .arena = arena,
        .request = request,
        .places = places_new(arena),
        .names = map_new(arena),
        .call_numbers = map_new(arena),
        .finding_numbers = map_new(arena),
        .seen.buffers = ARENA_ARRAY(arena, struct captured_buffer, request->buffer_count),
        .seen.buffer_count = request->buffer_count,
        .captures = ARENA_ARRAY(arena, struct capture, request->buffer_count),
    };
    for (size_t i = 0; i < request->buffer_count; i++) {
        const struct buffer_request *asked = &request->buffers[i];
        reader->seen.buffers[i] = (struct captured_buffer){
            .kernel = asked->kernel,
            .argument = asked->argument,
            .result = asked->result,
            .problem =
                asked->result ? "the program never handed it to warpgrade_result" : "the kernel never ran"};
        reader->captures[i].content.folder = folder;
    }
    arena_defer(arena, release_reader, reader);
    return reader;
}

static void stop(struct report_reader *reader, enum outcome outcome, const char *reason)
{
    if (reader->state.stopped)
        return;
    reader->state.stopped = true;
    reader->state.outcome = outcome;
    reader->state.reason = reason;
}

// The same names come again and again, so each is kept once. NULL if the field is missing.
static const char *take_name(struct report_reader *reader, const json_t *json, const char *key)
{
    const char *name = json_string_value(json_object_get(json, key));
    if (!name)
        return NULL;
    char *kept = map_find(reader->names, bytes_of(name));
    if (kept)
        return kept;
    if (reader->name_bytes > NAME_BYTES_LIMIT) {
        stop(reader, OUTCOME_OUTPUT_LIMIT, "The program's record grew past its limit of 16 MiB of names.");
        return "";
    }
    reader->name_bytes += strlen(name) + 128;
    kept = arena_strdup(reader->arena, name);
    return *map_slot(reader->names, bytes_of(kept)) = kept;
}

static void remember_index(struct report_reader *reader, struct map *map, struct bytes key, size_t index)
{
    size_t *kept = ARENA_NEW(reader->arena, size_t);
    *kept = index;
    *map_slot(map, arena_bytes(reader->arena, key.data, key.size)) = kept;
}

static struct place take_place(struct report_reader *reader, const json_t *json, const char *key)
{
    return (struct place){.line = places_add(reader->places, json_object_get(json, key))};
}

static struct launch *launch_numbered(const struct report_reader *reader, uint64_t number)
{
    bool known = number < ITEM_COUNT(reader->launches, struct launch);
    return known ? &ITEMS(reader->launches, struct launch)[number] : NULL;
}

// Each of these returns false if the record is malformed.

static bool read_launch(struct report_reader *reader, const json_t *json)
{
    if (ITEM_COUNT(reader->launches, struct launch) == RUN_MOST_LAUNCHES) {
        if (!reader->state.stopped)
            stop(reader, OUTCOME_OUTPUT_LIMIT,
                 arena_printf(reader->arena, "The program launched kernels more than the limit of %d times.",
                              RUN_MOST_LAUNCHES));
        return true;
    }
    struct launch launch = {.kernel = take_name(reader, json, "kernel"),
                            .shared_bytes = (uint64_t)json_get_integer(json, "shared_bytes"),
                            .stream = (uint64_t)json_get_integer(json, "stream"),
                            .error = take_name(reader, json, "error"),
                            .refusal = take_name(reader, json, "refusal"),
                            .replaced = json_get_bool(json, "replaced"),
                            .place = take_place(reader, json, "place")};
    triple_from_json(json_object_get(json, "grid"), launch.grid);
    triple_from_json(json_object_get(json, "block"), launch.block);
    launch.queued = launch.error ? 0 : ++reader->queued;
    if (launch.kernel)
        buffer_add(&reader->launches, &launch, sizeof launch);
    return launch.kernel != NULL;
}

static bool read_fault(struct report_reader *reader, const json_t *json)
{
    struct launch *launch = launch_numbered(reader, (uint64_t)json_get_integer(json, "launch"));
    if (launch)
        launch->fault = take_name(reader, json, "fault");
    return launch != NULL;
}

static bool read_flushed(struct report_reader *reader, struct bytes rest)
{
    uint32_t number;
    for (size_t at = 0; at + sizeof number <= rest.size; at += sizeof number) {
        memcpy(&number, rest.data + at, sizeof number);
        struct launch *launch = launch_numbered(reader, number);
        if (!launch)
            return false;
        if (!launch->flushed)
            buffer_add(&reader->flush_order, &number, sizeof number);
        reader->queued -= !launch->flushed && !launch->error;
        launch->flushed = true;
    }
    return rest.size % sizeof number == 0;
}

static bool read_print(struct report_reader *reader, struct bytes rest)
{
    struct frame_print record;
    if (rest.size < sizeof record)
        return false;
    memcpy(&record, rest.data, sizeof record);
    size_t size = rest.size - sizeof record, limit = reader->request->limits.output_bytes;
    if (!launch_numbered(reader, record.launch))
        return false;
    if (reader->state.stopped && reader->state.outcome == OUTCOME_OUTPUT_LIMIT)
        return true;
    if (ITEM_COUNT(reader->prints, struct print) == RUN_MOST_PRINTS) {
        stop(reader, OUTCOME_OUTPUT_LIMIT,
             arena_printf(reader->arena, "The kernels called printf more than the limit of %d times.",
                          RUN_MOST_PRINTS));
    } else if (reader->text.size + size > limit) {
        stop(reader, OUTCOME_OUTPUT_LIMIT,
             arena_printf(reader->arena, "The kernels printed more than the limit of %s.",
                          process_describe_size(reader->arena, limit)));
    } else if (size) {
        struct print print = {(uint32_t)reader->text.size,
                              (uint32_t)size,
                              record.launch,
                              record.thread,
                              record.block,
                              record.line};
        buffer_add(&reader->prints, &print, sizeof print);
        buffer_add(&reader->text, rest.data + sizeof record, size);
    }
    return true;
}

static bool read_call(struct report_reader *reader, const json_t *json)
{
    struct observation *seen = &reader->seen;
    struct call call = {take_name(reader, json, "name"), take_name(reader, json, "direction"),
                        (uint64_t)json_get_integer(json, "stream"), take_name(reader, json, "error"),
                        (uint32_t)json_get_integer(json, "count")};
    if (!call.name)
        return false;
    const uint64_t fields[] = {(uintptr_t)call.name, (uintptr_t)call.direction, (uintptr_t)call.error,
                               call.stream};
    struct bytes key = {(const char *)fields, sizeof fields};
    const size_t *number = map_find(reader->call_numbers, key);
    if (number) {
        seen->calls[*number].count += call.count;
    } else if (seen->call_count == MOST_CALLS) {
        stop(reader, OUTCOME_OUTPUT_LIMIT,
             "The program made more than the limit of 100000 different CUDA calls.");
    } else {
        remember_index(reader, reader->call_numbers, key, seen->call_count);
        *ARENA_PUSH(reader->arena, seen->calls, seen->call_count) = call;
    }
    return true;
}

static bool is_asked_for(const struct captured_buffer *buffer, const json_t *json)
{
    const char *name = json_string_value(json_object_get(json, buffer->result ? "result" : "kernel"));
    return name && strcmp(name, buffer->result ? buffer->result : buffer->kernel) == 0 &&
           (buffer->result || buffer->argument == json_get_integer(json, "argument"));
}

static bool read_buffer(struct report_reader *reader, const json_t *json)
{
    for (size_t i = 0; i < reader->seen.buffer_count; i++) {
        struct captured_buffer *buffer = &reader->seen.buffers[i];
        reader->captures[i].is_open = false;
        if (!is_asked_for(buffer, json))
            continue;
        buffer->problem = reader->content_to_come > RUN_CAPTURE_BYTES ? RUN_CAPTURE_TOO_LARGE
                                                                      : take_name(reader, json, "problem");
        buffer->address = (uint64_t)json_get_integer(json, "address");
        spool_clear(&reader->captures[i].content);
        reader->captures[i].is_open = !buffer->problem;
    }
    return true;
}

static bool read_harness_text(struct report_reader *reader, struct bytes rest)
{
    size_t limit = reader->request->limits.output_bytes;
    if (reader->harness_text.size + rest.size <= limit)
        buffer_add(&reader->harness_text, rest.data, rest.size);
    else if (!reader->state.stopped)
        stop(reader, OUTCOME_OUTPUT_LIMIT,
             arena_printf(reader->arena, "The program printed more than the limit of %s.",
                          process_describe_size(reader->arena, limit)));
    return true;
}

static bool read_input_problem(struct report_reader *reader, const json_t *json)
{
    if (!reader->seen.input_problem)
        reader->seen.input_problem = take_name(reader, json, "problem");
    return reader->seen.input_problem != NULL;
}

static bool read_trace(struct report_reader *reader, struct bytes rest)
{
    if (reader->state.trace.data)
        return false;
    reader->state.trace = arena_bytes(reader->arena, rest.data, rest.size);
    return true;
}

static bool read_timing(struct report_reader *reader, const json_t *json)
{
    struct observation *seen = &reader->seen;
    seen->gpu_seconds = json_get_number(json, "seconds");
    seen->host_seconds = json_get_number(json, "host_seconds");
    seen->timing_problem = take_name(reader, json, "problem");
    const json_t *kernels = json_object_get(json, "kernels");
    for (size_t i = 0; i < json_array_size(kernels) && seen->kernel_time_count < MOST_KERNELS; i++) {
        const json_t *each = json_array_get(kernels, i);
        struct timed_kernel time = {take_name(reader, each, "kernel"),
                                    (uint64_t)json_get_integer(each, "launches"),
                                    json_get_number(each, "seconds")};
        if (!time.kernel || !time.launches)
            return false;
        *ARENA_PUSH(reader->arena, seen->kernel_times, seen->kernel_time_count) = time;
    }
    return true;
}

static bool read_progress(struct report_reader *reader, const json_t *json)
{
    reader->state.progress = (struct launch_progress){(uint64_t)json_get_integer(json, "launch"),
                                                      (uint64_t)json_get_integer(json, "blocks_done"),
                                                      (uint64_t)json_get_integer(json, "blocks")};
    return true;
}

static bool read_finding(struct report_reader *reader, const json_t *json)
{
    struct observation *seen = &reader->seen;
    struct finding finding = {.advice = json_get_bool(json, "advice"),
                              .place = take_place(reader, json, "place"),
                              .message = take_name(reader, json, "message"),
                              .remedy = take_name(reader, json, "remedy"),
                              .other = take_place(reader, json, "other"),
                              .other_label = take_name(reader, json, "other_label"),
                              .kernel = take_name(reader, json, "kernel"),
                              .count = (uint64_t)json_get_integer(json, "count")};
    finding_threads_from_json(json, &finding);
    if (!finding.message ||
        !finding_kind_parse(json_string_value(json_object_get(json, "kind")), &finding.kind))
        return false;
    int64_t id = json_get_integer(json, "id");
    struct bytes key = {(const char *)&id, sizeof id};
    const size_t *number = map_find(reader->finding_numbers, key);
    // However many there are, the first of each kind is kept, since a check may ask for just that kind.
    bool is_first = !finding.advice && !reader->kinds_found[finding.kind];
    if (number) {
        seen->findings[*number] = finding;
    } else if (seen->finding_count < MOST_FINDINGS || is_first) {
        remember_index(reader, reader->finding_numbers, key, seen->finding_count);
        *ARENA_PUSH(reader->arena, seen->findings, seen->finding_count) = finding;
    }
    reader->kinds_found[finding.kind] |= is_first;
    return true;
}

static bool read_metrics(struct report_reader *reader, const json_t *json)
{
    struct kernel_metrics metrics = {.kernel = take_name(reader, json, "kernel")};
    if (!metrics.kernel || reader->seen.metric_count == MOST_KERNELS)
        return metrics.kernel != NULL;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        metrics.values[metric] = json_get_number(json_object_get(json, "values"), metric_name(metric));
    const json_t *lines = json_object_get(json, "worst_lines");
    for (size_t i = 0; i < json_array_size(lines) && i < MOST_WORST_LINES; i++) {
        const json_t *line = json_array_get(lines, i);
        const char *name = json_string_value(json_object_get(line, "metric"));
        for (enum metric metric = 0; name && metric < METRIC_COUNT; metric++)
            if (strcmp(name, metric_name(metric)) == 0)
                *ARENA_PUSH(reader->arena, metrics.worst_lines, metrics.worst_line_count) =
                    (struct worst_line){metric, take_place(reader, line, "place"),
                                        json_get_number(line, "value")};
    }
    const char *bound = json_string_value(json_object_get(json, "bound_by"));
    for (enum bound each = 0; bound && each < BOUND_COUNT; each++)
        if (strcmp(bound, bound_name(each)) == 0)
            metrics.bound_by = each;
    const json_t *times = json_object_get(json, "line_times");
    for (size_t i = 0; i < json_array_size(times) && i < MOST_LINE_TIMES; i++)
        *ARENA_PUSH(reader->arena, metrics.line_times, metrics.line_time_count) =
            (struct line_time){take_place(reader, json_array_get(times, i), "place"),
                               json_get_number(json_array_get(times, i), "estimated_us")};
    *ARENA_PUSH(reader->arena, reader->seen.metrics, reader->seen.metric_count) = metrics;
    return true;
}

static bool may_stop_with(const struct report_reader *reader, enum outcome outcome)
{
    // The recorder shares the student's process, which must not be able to ask to be left ungraded.
    if (outcome == OUTCOME_UNSUPPORTED)
        return !reader->request->gpu;
    return outcome != OUTCOME_EXITED && outcome != OUTCOME_COMPILE_ERROR;
}

static bool read_stop(struct report_reader *reader, const json_t *json)
{
    const char *name = take_name(reader, json, "outcome"), *reason = take_name(reader, json, "reason");
    for (enum outcome outcome = 0; name && reason && outcome < OUTCOME_COUNT; outcome++) {
        if (strcmp(name, outcome_name(outcome)) != 0 || !may_stop_with(reader, outcome))
            continue;
        if (!reader->state.stopped)
            reader->stop_place = take_place(reader, json, "place").line;
        stop(reader, outcome, reason);
        return true;
    }
    return false;
}

static bool read_crash(struct report_reader *reader, const json_t *json)
{
    if (!reader->crash_place)
        reader->crash_place = take_place(reader, json, "place").line;
    return true;
}

static bool read_end(struct report_reader *reader, const json_t *json)
{
    reader->seen.instructions = (uint64_t)json_get_integer(json, "instructions");
    reader->seen.work = (uint64_t)json_get_integer(json, "work");
    reader->seen.used_library = json_is_true(json_object_get(json, "used_library"));
    reader->state.ended = true;
    return true;
}

static bool read_gpu_error(struct report_reader *reader, const json_t *json)
{
    reader->state.gpu_error = take_name(reader, json, "error");
    return reader->state.gpu_error != NULL;
}

enum sender {
    FROM_DEVICE = 1,
    FROM_RECORDER = 2,
    FROM_EITHER = 3,
};

static const struct kind {
    enum sender senders;
    bool (*read_json)(struct report_reader *reader, const json_t *json);
    bool (*read_bytes)(struct report_reader *reader, struct bytes rest);
} kinds[] = {
    [FRAME_LAUNCH] = {FROM_EITHER, read_launch, NULL},
    [FRAME_LAUNCH_FAULT] = {FROM_EITHER, read_fault, NULL},
    [FRAME_FLUSHED] = {FROM_EITHER, NULL, read_flushed},
    [FRAME_PRINT] = {FROM_EITHER, NULL, read_print},
    [FRAME_CALL] = {FROM_EITHER, read_call, NULL},
    [FRAME_BUFFER] = {FROM_EITHER, read_buffer, NULL},
    [FRAME_HARNESS_TEXT] = {FROM_EITHER, NULL, read_harness_text},
    [FRAME_INPUT_PROBLEM] = {FROM_EITHER, read_input_problem, NULL},
    [FRAME_PROGRESS] = {FROM_DEVICE, read_progress, NULL},
    [FRAME_TRACE] = {FROM_DEVICE, NULL, read_trace},
    [FRAME_TIMING] = {FROM_DEVICE, read_timing, NULL},
    [FRAME_FINDING] = {FROM_DEVICE, read_finding, NULL},
    [FRAME_METRICS] = {FROM_DEVICE, read_metrics, NULL},
    [FRAME_STOP] = {FROM_EITHER, read_stop, NULL},
    [FRAME_CRASH] = {FROM_EITHER, read_crash, NULL},
    [FRAME_END] = {FROM_DEVICE, read_end, NULL},
    [FRAME_START] = {FROM_RECORDER, NULL, NULL},
    [FRAME_GPU_ERROR] = {FROM_RECORDER, read_gpu_error, NULL},
    [FRAME_PRINTF_FULL] = {FROM_RECORDER, NULL, NULL},
};

static void read_frame(struct report_reader *reader, struct frame frame)
{
    const struct kind *kind = &kinds[frame.kind];
    struct bytes text = frame.payload;
    json_t *json = kind->read_json && text.size <= JSON_LIMIT
                       ? json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL)
                       : NULL;
    bool sound = (!kind->read_json || (json_is_object(json) && kind->read_json(reader, json))) &&
                 (!kind->read_bytes || kind->read_bytes(reader, text));
    reader->state.started |= frame.kind == FRAME_START;
    reader->state.printf_full |= frame.kind == FRAME_PRINTF_FULL;
    json_decref(json);
    // After a limit, records may name launches that were not kept.
    if (!sound && !reader->state.stopped)
        reader->state.damage =
            arena_printf(reader->arena, "a record of kind %" PRIu32 " is malformed", frame.kind);
}

static bool may_be_honest(const struct report_reader *reader, struct frame_header header)
{
    enum sender sender = reader->request->gpu ? FROM_RECORDER : FROM_DEVICE;
    if (header.kind >= COUNT_OF(kinds) || !(kinds[header.kind].senders & sender) || reader->state.ended)
        return false;
    if (header.kind == FRAME_BUFFER)
        return header.size <= (reader->seen.buffer_count ? RUN_CAPTURE_BYTES + JSON_LIMIT : JSON_LIMIT);
    if (header.kind == FRAME_TRACE)
        return reader->request->trace && header.size <= TRACE_MOST_BYTES;
    bool is_text = header.kind == FRAME_PRINT || header.kind == FRAME_HARNESS_TEXT;
    return header.size <= JSON_LIMIT + (is_text ? reader->request->limits.output_bytes : 0);
}

// A buffer's content may be too large for memory, so its frame is read as soon as the line of JSON has come.
static bool begin_buffer(struct report_reader *reader, struct frame_header header, struct bytes *rest)
{
    size_t longest = header.size < JSON_LIMIT ? header.size : JSON_LIMIT, here = rest->size - sizeof header;
    struct bytes line = {rest->data + sizeof header, longest};
    const char *end = memchr(line.data, '\n', here < longest ? here : longest);
    if (!end && here < longest)
        return false;
    line.size = end ? (size_t)(end - line.data) + 1 : longest;
    reader->content_to_come = header.size - line.size;
    read_frame(reader, (struct frame){header.kind, line});
    *rest = (struct bytes){line.data + line.size, here - line.size};
    return true;
}

static void take_content(struct report_reader *reader, struct bytes *rest)
{
    size_t size = reader->content_to_come < rest->size ? reader->content_to_come : rest->size;
    for (size_t i = 0; size && i < reader->seen.buffer_count; i++)
        if (reader->captures[i].is_open)
            spool_add(&reader->captures[i].content, (struct bytes){rest->data, size});
    reader->content_to_come -= size;
    *rest = (struct bytes){rest->data + size, rest->size - size};
}

// False if `rest` holds too little to go on.
static bool read_next(struct report_reader *reader, struct bytes *rest)
{
    struct frame_header header;
    struct frame frame;
    take_content(reader, rest);
    if (rest->size < sizeof header)
        return false;
    memcpy(&header, rest->data, sizeof header);
    if (!may_be_honest(reader, header)) {
        reader->state.damage = "it holds something that is not a record";
        return false;
    }
    if (header.kind == FRAME_BUFFER)
        return begin_buffer(reader, header, rest);
    if (!frame_next(rest, &frame))
        return false;
    read_frame(reader, frame);
    return true;
}

void report_reader_feed(struct report_reader *reader, struct bytes data)
{
    struct buffer *pending = &reader->pending;
    if (reader->state.damage || data.size == 0)
        return;
    buffer_add(pending, data.data, data.size);
    struct bytes rest = buffer_bytes(pending);
    while (!reader->state.damage && read_next(reader, &rest))
        continue;
    size_t taken = pending->size - rest.size;
    if (taken) {
        memmove(pending->data, pending->data + taken, pending->size - taken);
        buffer_resize(pending, pending->size - taken);
    }
}

const struct report_state *report_reader_state(const struct report_reader *reader)
{
    return &reader->state;
}

bool report_reader_is_cut(const struct report_reader *reader)
{
    return reader->pending.size || reader->content_to_come;
}

struct places *report_reader_places(const struct report_reader *reader)
{
    return reader->places;
}

// Finishing

// Each launch's turn in the order of flushing, from 1; 0 if it was never flushed.
static uint32_t *flush_turns(struct arena *arena, const struct report_reader *reader)
{
    uint32_t *turns = ARENA_ARRAY(arena, uint32_t, ITEM_COUNT(reader->launches, struct launch));
    for (size_t i = 0; i < ITEM_COUNT(reader->flush_order, uint32_t); i++)
        turns[ITEMS(reader->flush_order, uint32_t)[i]] = (uint32_t)i + 1;
    return turns;
}

static bool prints_are_in_order(const struct report_reader *reader, const uint32_t *turns)
{
    uint32_t last = 1;
    for (size_t i = 0; i < ITEM_COUNT(reader->prints, struct print); i++) {
        uint32_t turn = turns[ITEMS(reader->prints, struct print)[i].launch];
        if (turn < last)
            return false;
        last = turn;
    }
    return true;
}

// A counting sort of the flushed prints by turn, which sets the other prints' text aside.
static void order_prints(struct arena *scratch, struct report_reader *reader, const uint32_t *turns,
                         struct buffer *unflushed)
{
    const struct print *prints = ITEMS(reader->prints, struct print);
    size_t count = ITEM_COUNT(reader->prints, struct print),
           turn_count = ITEM_COUNT(reader->flush_order, uint32_t);
    size_t *starts = ARENA_ARRAY(scratch, size_t, turn_count + 2);
    for (size_t i = 0; i < count; i++)
        starts[turns[prints[i].launch] + 1] += turns[prints[i].launch] != 0;
    for (size_t turn = 1; turn <= turn_count + 1; turn++)
        starts[turn] += starts[turn - 1];
    size_t flushed_count = starts[turn_count + 1];
    struct buffer sorted = {0}, text = {0};
    struct print *items = (void *)buffer_reserve(&sorted, flushed_count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        if (turns[prints[i].launch])
            items[starts[turns[prints[i].launch]]++] = prints[i];
        else
            buffer_add(unflushed, reader->text.data + prints[i].offset, prints[i].size);
    }
    buffer_resize(&sorted, flushed_count * sizeof *items);
    buffer_free(&reader->prints);
    for (size_t i = 0; i < flushed_count; i++) {
        buffer_add(&text, reader->text.data + items[i].offset, items[i].size);
        items[i].offset = (uint32_t)text.size - items[i].size;
    }
    buffer_free(&reader->text);
    reader->prints = sorted;
    reader->text = text;
}

static void finish_prints(struct report_reader *reader, bool shorten)
{
    struct observation *seen = &reader->seen;
    for (size_t i = 0; shorten && i < ITEM_COUNT(reader->prints, struct print); i++) {
        const struct print *print = &ITEMS(reader->prints, struct print)[i];
        if (print->offset + print->size > REPORT_SHORTENED_BYTES) {
            buffer_resize(&reader->text, print->offset);
            buffer_resize(&reader->prints, i * sizeof *print);
        }
    }
    struct arena *scratch = arena_new();
    struct buffer unflushed = {0};
    const uint32_t *turns = flush_turns(scratch, reader);
    if (!prints_are_in_order(reader, turns))
        order_prints(scratch, reader, turns, &unflushed);
    arena_free(scratch);
    seen->unflushed_text = buffer_take(&unflushed, reader->arena);
    seen->device_text = buffer_take(&reader->text, reader->arena);
    // The recorder cannot tell which thread printed.
    if (reader->request->gpu || reader->prints.size == 0)
        return;
    seen->print_count = ITEM_COUNT(reader->prints, struct print);
    seen->prints = (struct print *)(void *)buffer_take(&reader->prints, reader->arena).data;
}

static void resolve(const struct report_reader *reader, struct place *place)
{
    *place = places_get(reader->places, place->line);
}

static const char *name_other_line(struct arena *arena, const struct finding *finding, const char *text)
{
    static const char slot[] = "line {other}";
    if (!text || !strstr(text, slot))
        return text;
    struct buffer named = {0};
    for (const char *at; (at = strstr(text, slot)); text = at + strlen(slot)) {
        buffer_add(&named, text, (size_t)(at - text));
        if (!finding->other.file)
            buffer_add_string(&named, "an unknown line");
        else if (finding->place.file && strcmp(finding->place.file, finding->other.file) == 0)
            buffer_printf(&named, "line %" PRIu32, finding->other.line);
        else
            buffer_printf(&named, "line %" PRIu32 " of %s", finding->other.line, finding->other.file);
    }
    buffer_add_string(&named, text);
    return buffer_take(&named, arena).data;
}

bool report_reader_finish(struct report_reader *reader, bool shorten, struct observation *observation,
                          struct error *error)
{
    struct observation *seen = &reader->seen;
    buffer_free(&reader->pending);
    finish_prints(reader, shorten);
    seen->launch_count = ITEM_COUNT(reader->launches, struct launch);
    if (seen->launch_count)
        seen->launches = (struct launch *)(void *)buffer_take(&reader->launches, reader->arena).data;
    for (size_t i = 0; i < seen->launch_count; i++)
        resolve(reader, &seen->launches[i].place);
    for (size_t i = 0; i < seen->finding_count; i++) {
        struct finding *finding = &seen->findings[i];
        resolve(reader, &finding->place);
        resolve(reader, &finding->other);
        finding->message = name_other_line(reader->arena, finding, finding->message);
        finding->remedy = name_other_line(reader->arena, finding, finding->remedy);
    }
    for (size_t i = 0; i < seen->metric_count; i++) {
        for (size_t line = 0; line < seen->metrics[i].line_time_count; line++)
            resolve(reader, &seen->metrics[i].line_times[line].place);
        for (size_t line = 0; line < seen->metrics[i].worst_line_count; line++)
            resolve(reader, &seen->metrics[i].worst_lines[line].place);
    }
    if (shorten && reader->harness_text.size > REPORT_SHORTENED_BYTES)
        buffer_resize(&reader->harness_text, REPORT_SHORTENED_BYTES);
    seen->harness_text = buffer_take(&reader->harness_text, reader->arena);
    for (size_t i = 0; reader->content_to_come && i < seen->buffer_count; i++)
        if (reader->captures[i].is_open)
            seen->buffers[i].problem = "the run ended before all of it was read";
    bool kept = true;
    for (size_t i = 0; kept && i < seen->buffer_count; i++)
        kept = spool_take(&reader->captures[i].content, reader->arena, &seen->buffers[i].content, error);
    seen->place =
        places_get(reader->places, reader->state.stopped ? reader->stop_place : reader->crash_place);
    *observation = *seen;
    return kept;
}
