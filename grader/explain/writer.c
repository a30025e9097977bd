#include "explain/writer.h"

#include "check/judgement.h"
#include "explain/arrays.h"
#include "model/trace.h"
#include "protocol/kernel_name.h"
#include "rubric/elements.h"

#include <inttypes.h>
#include <nettle/base16.h>

// About a second's worth, when traced.
#define MOST_TRACED_INSTRUCTIONS 20000000

enum {
    MOST_READS = 4
};

static const char *index_text(struct arena *arena, uint64_t number, const uint32_t size[3])
{
    uint64_t x = number % size[0], y = number / size[0] % size[1], z = number / size[0] / size[1];
    return size[2] > 1   ? arena_printf(arena, "(%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", x, y, z)
           : size[1] > 1 ? arena_printf(arena, "(%" PRIu64 ", %" PRIu64 ")", x, y)
                         : arena_printf(arena, "%" PRIu64, x);
}

// " = 3", or nothing for what is not one number.
static const char *value_text(struct arena *arena, const struct declared_array *array, struct bytes digits)
{
    char bytes[sizeof(uint64_t)];
    struct base16_decode_ctx decoder;
    size_t size = sizeof bytes;
    base16_decode_init(&decoder);
    if (!array->type || digits.size != BASE16_ENCODE_LENGTH((size_t)array->element.size) ||
        !base16_decode_update(&decoder, &size, (uint8_t *)bytes, digits.size, digits.data))
        return "";
    return arena_printf(arena, " = %.*g", element_is_real(array->element) ? 6 : 17,
                        element_at(array->element, bytes, 0).real);
}

// "[3]", "[1][2]" or "[3].y"
static const char *subscript_text(struct arena *arena, const struct declared_array *array, uint64_t offset,
                                  uint64_t size)
{
    static const char *const members[] = {".x", ".y", ".z", ".w"};
    uint64_t whole = (uint64_t)array->element.size * array->element.lanes;
    if ((int64_t)offset < 0)
        return arena_printf(arena, "[%" PRId64 "]", (int64_t)offset / (int64_t)whole);
    uint64_t index = offset / whole;
    const char *member = size == array->element.size && size < whole ? members[offset % whole / size] : "";
    return array->columns ? arena_printf(arena, "[%" PRIu64 "][%" PRIu64 "]%s", index / array->columns,
                                         index % array->columns, member)
                          : arena_printf(arena, "[%" PRIu64 "]%s", index, member);
}

static const char *read_text_of(struct arena *arena, const json_t *read, const json_t *traced,
                                const struct declared_array *arrays)
{
    size_t number = (size_t)json_get_integer(read, "array");
    int64_t size = json_get_integer(read, "size");
    if (number >= json_array_size(traced) || size <= 0)
        return NULL;
    const struct declared_array *array = &arrays[number];
    uint64_t offset = (uint64_t)json_integer_value(json_array_get(json_object_get(read, "offsets"), 0)) -
                      (uint64_t)json_get_integer(json_array_get(traced, number), "start");
    if (!array->type && !array->is_scalar)
        return arena_printf(arena, "byte %" PRId64 " of %s", (int64_t)offset, array->name);
    return arena_printf(arena, "%s%s%s", array->name,
                        array->is_scalar ? "" : subscript_text(arena, array, offset, (uint64_t)size),
                        value_text(arena, array, json_get_bytes(arena, read, "values")));
}

static const char *reads_text(struct arena *arena, const struct program *program, const char *kernel,
                              const json_t *writer)
{
    const json_t *reads = json_object_get(writer, "reads"), *traced = json_object_get(writer, "arrays");
    const struct declared_array *arrays = arrays_declared(arena, program, kernel, traced);
    struct strings texts = {0};
    size_t count = json_array_size(reads);
    for (size_t i = count > MOST_READS ? count - MOST_READS : 0; i < count; i++) {
        const char *text = read_text_of(arena, json_array_get(reads, i), traced, arrays);
        if (text)
            strings_add(arena, &texts, text);
    }
    if (!texts.count)
        return "";
    const char *last = texts.items[--texts.count];
    return arena_printf(arena, "%s %s%s%s", count > MOST_READS ? ". Its last reads were" : ", after it read",
                        strings_join(arena, texts, ", "), texts.count ? " and " : "", last);
}

static void describe(struct arena *arena, const char *element, const struct program *program,
                     const struct launch *launch, const json_t *json, struct element_writer *writer)
{
    const json_t *place = json_object_get(json, "place");
    writer->has_thread = true;
    writer->block = (uint64_t)json_get_integer(json, "block");
    writer->thread = (uint32_t)json_get_integer(json, "thread");
    writer->place =
        (struct place){json_get_text(arena, place, "file"), (uint32_t)json_get_integer(place, "line"), NULL};
    if (!writer->place.file || !program_locate(arena, program, &writer->place))
        writer->place = (struct place){0};
    const char *who =
        arena_printf(arena, "thread %s of block %s", index_text(arena, writer->thread, launch->block),
                     index_text(arena, writer->block, launch->grid));
    const char *where =
        writer->place.file
            ? arena_printf(arena, ", at line %u%s%s", writer->place.line,
                           strcmp(writer->place.file, program->sources[0].name) ? " of " : "",
                           strcmp(writer->place.file, program->sources[0].name) ? writer->place.file : "")
            : arena_printf(arena, ", in %s", launch->kernel);
    int64_t writes = json_get_integer(json, "writes");
    const char *how = json_get_bool(json, "atomic") ? "changed by an atomic" : "written";
    const char *times = writes > 1 ? arena_printf(arena, " %" PRId64 " times, last", writes) : "";
    writer->sentence =
        json_get_bool(json, "overwritten")
            ? arena_printf(arena, "No thread wrote %s after the host last filled it. Before that, %s did%s.",
                           element, who, where)
            : arena_printf(arena, "%s was %s%s by %s%s%s.", element, how, times, who, where,
                           reads_text(arena, program, launch->kernel, json));
}

// A kernel's argument is captured after that kernel's last launch, and a harness's result after them all.
static uint32_t last_launch(const struct observation *seen, const struct buffer_request *buffer)
{
    for (size_t i = seen->launch_count; buffer && !buffer->result && i-- > 0;)
        if (!seen->launches[i].error && kernel_name_matches(seen->launches[i].kernel, buffer->kernel))
            return (uint32_t)i;
    return TRACE_LAST_LAUNCH;
}

struct element_writer writer_find(struct arena *arena, const struct failed_run *run)
{
    const struct observation *judged = run->job->submission[TARGET_CPU].observation;
    struct element_writer writer = {0};
    if (!run->judgement->wrong_address || !judged || judged->instructions > MOST_TRACED_INSTRUCTIONS)
        return writer;
    struct trace_request trace = {.address = run->judgement->wrong_address,
                                  .launch = last_launch(judged, run->trial->needs.buffer)};
    struct observation seen;
    const struct program *program;
    const json_t *json = observe_traced(run->observer, run->job, &trace, &seen, &program, NULL)
                             ? json_parse(arena, trace.recorded)
                             : NULL;
    // A program that draws its own random sizes may not repeat what was judged.
    if (!json || seen.instructions != judged->instructions)
        return writer;
    json = json_object_get(json, "writer");
    writer.launch = json ? (uint32_t)json_get_integer(json, "launch") : trace.launch;
    writer.is_known = !json || (writer.launch < seen.launch_count && !seen.launches[writer.launch].error);
    if (!json)
        writer.sentence = arena_printf(arena, "No thread wrote %s.", run->judgement->wrong_name);
    else if (writer.is_known)
        describe(arena, run->judgement->wrong_name, program, &seen.launches[writer.launch], json, &writer);
    // What a harness's own kernel puts there is only the start.
    if (writer.has_thread && place_is_harness(run->observer, writer.place))
        return (struct element_writer){
            true, .launch = trace.launch,
            .sentence = arena_printf(arena, "No thread of yours wrote %s.", run->judgement->wrong_name)};
    return writer;
}

void writer_tell(struct arena *arena, const struct failed_run *run)
{
    struct element_writer writer = writer_find(arena, run);
    struct explanation *why = &run->judgement->why;
    if (!writer.is_known)
        return;
    why->message = arena_printf(arena, "%s\n%s", why->message, writer.sentence);
    if (!why->place.file)
        why->place = writer.place;
}
