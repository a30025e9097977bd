// An observation as bytes. One set of functions lists the fields, and a codec either writes or reads each, so
// the two directions cannot drift apart. Numbers are base-128, least significant first.

#include "base/buffer.h"
#include "model/observation.h"

static const char magic[] = "warpgrade observation 1\n";

struct codec {
    struct buffer *out; // NULL when reading
    struct arena *arena;
    struct bytes rest;
    bool damaged;
};

static uint64_t code_number(struct codec *codec, uint64_t value)
{
    if (codec->out) {
        uint64_t rest = value;
        for (; rest >= 0x80; rest >>= 7)
            buffer_add_char(codec->out, (char)(rest | 0x80));
        buffer_add_char(codec->out, (char)rest);
        return value;
    }
    value = 0;
    for (unsigned shift = 0; shift < 64 && codec->rest.size > 0; shift += 7) {
        unsigned char byte = (unsigned char)*codec->rest.data;
        codec->rest = (struct bytes){codec->rest.data + 1, codec->rest.size - 1};
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    codec->damaged = true;
    return 0;
}

#define NUMBER(field) ((field) = (__typeof__(field))code_number(codec, (uint64_t)(field)))

// A number that must be below `limit`.
static uint64_t code_below(struct codec *codec, uint64_t value, uint64_t limit)
{
    value = code_number(codec, value);
    if (codec->out || value < limit)
        return value;
    codec->damaged = true;
    return 0;
}

// A count of things that each take at least a byte, so that a damaged one cannot ask for much memory.
static size_t code_count(struct codec *codec, size_t count)
{
    return code_below(codec, count, codec->rest.size);
}

#define EACH(items, count, code_item)                                       \
    do {                                                                    \
        (count) = code_count(codec, count);                                 \
        if (!codec->out && (count))                                         \
            (items) = arena_array(codec->arena, count, sizeof *(items));    \
        for (size_t index = 0; index < (count) && !codec->damaged; index++) \
            code_item(codec, &(items)[index]);                              \
    } while (0)

static void code_real(struct codec *codec, double *value)
{
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    NUMBER(bits);
    memcpy(value, &bits, sizeof bits);
}

static void code_bytes(struct codec *codec, struct bytes *bytes)
{
    size_t size = code_number(codec, bytes->size);
    if (codec->out) {
        if (size)
            buffer_add(codec->out, bytes->data, size);
    } else if (size > codec->rest.size) {
        codec->damaged = true;
    } else {
        *bytes = arena_bytes(codec->arena, codec->rest.data, size);
        codec->rest = (struct bytes){codec->rest.data + size, codec->rest.size - size};
    }
}

static void code_text(struct codec *codec, const char **text)
{
    struct bytes bytes = bytes_of(*text);
    code_bytes(codec, &bytes);
    if (!codec->out)
        *text = bytes.data;
}

static void code_optional(struct codec *codec, const char **text)
{
    if (code_number(codec, *text != NULL))
        code_text(codec, text);
}

static void code_triple(struct codec *codec, uint32_t triple[3])
{
    for (int axis = 0; axis < 3; axis++)
        NUMBER(triple[axis]);
}

static void code_place(struct codec *codec, struct place *place)
{
    code_optional(codec, &place->file);
    NUMBER(place->line);
    code_optional(codec, &place->text);
}

static void code_diagnostic(struct codec *codec, struct diagnostic *diagnostic)
{
    code_place(codec, &diagnostic->place);
    NUMBER(diagnostic->column);
    NUMBER(diagnostic->warning);
    code_text(codec, &diagnostic->message);
    code_optional(codec, &diagnostic->remedy);
}

static void code_launch(struct codec *codec, struct launch *launch)
{
    code_text(codec, &launch->kernel);
    code_triple(codec, launch->grid);
    code_triple(codec, launch->block);
    NUMBER(launch->shared_bytes);
    NUMBER(launch->stream);
    code_optional(codec, &launch->error);
    code_optional(codec, &launch->refusal);
    code_optional(codec, &launch->fault);
    NUMBER(launch->replaced);
    NUMBER(launch->flushed);
    NUMBER(launch->queued);
    code_place(codec, &launch->place);
}

static void code_call(struct codec *codec, struct call *call)
{
    code_text(codec, &call->name);
    code_optional(codec, &call->direction);
    NUMBER(call->stream);
    code_optional(codec, &call->error);
    NUMBER(call->count);
}

static void code_buffer(struct codec *codec, struct captured_buffer *buffer)
{
    code_text(codec, &buffer->kernel);
    NUMBER(buffer->argument);
    code_optional(codec, &buffer->problem);
    code_bytes(codec, &buffer->content);
}

static void code_file(struct codec *codec, struct written_file *file)
{
    code_text(codec, &file->path);
    code_optional(codec, &file->problem);
    code_bytes(codec, &file->content);
}

static void code_print(struct codec *codec, struct print *print)
{
    NUMBER(print->offset);
    NUMBER(print->size);
    NUMBER(print->launch);
    NUMBER(print->thread);
    NUMBER(print->block);
    NUMBER(print->line);
}

static void code_finding(struct codec *codec, struct finding *finding)
{
    finding->kind = (enum finding_kind)code_below(codec, finding->kind, FINDING_KIND_COUNT);
    NUMBER(finding->advice);
    code_place(codec, &finding->place);
    code_text(codec, &finding->message);
    code_optional(codec, &finding->remedy);
    code_place(codec, &finding->other);
    code_optional(codec, &finding->other_label);
    code_optional(codec, &finding->kernel);
    code_triple(codec, finding->block);
    code_triple(codec, finding->thread);
    NUMBER(finding->count);
}

static void code_worst_line(struct codec *codec, struct worst_line *line)
{
    line->metric = (enum metric)code_below(codec, line->metric, METRIC_COUNT);
    code_place(codec, &line->place);
    code_real(codec, &line->value);
}

static void code_metrics(struct codec *codec, struct kernel_metrics *metrics)
{
    code_text(codec, &metrics->kernel);
    codec->damaged |= code_number(codec, METRIC_COUNT) != METRIC_COUNT;
    for (size_t i = 0; i < METRIC_COUNT; i++)
        code_real(codec, &metrics->values[i]);
    EACH(metrics->worst_lines, metrics->worst_line_count, code_worst_line);
}

static void code_observation(struct codec *codec, struct observation *seen)
{
    seen->outcome = (enum outcome)code_below(codec, seen->outcome, OUTCOME_UNSUPPORTED + 1);
    code_optional(codec, &seen->reason);
    code_place(codec, &seen->place);
    NUMBER(seen->exit_code);
    NUMBER(seen->signal);
    EACH(seen->diagnostics, seen->diagnostic_count, code_diagnostic);
    code_bytes(codec, &seen->stdout_text);
    code_bytes(codec, &seen->stderr_text);
    // These are mostly stdout over again, or empty.
    struct bytes *const parts[] = {&seen->host_text, &seen->device_text, &seen->all_text,
                                   &seen->unflushed_text};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (code_number(codec, bytes_equal(*parts[i], seen->stdout_text)))
            *parts[i] = seen->stdout_text;
        else
            code_bytes(codec, parts[i]);
    }
    EACH(seen->launches, seen->launch_count, code_launch);
    EACH(seen->calls, seen->call_count, code_call);
    EACH(seen->buffers, seen->buffer_count, code_buffer);
    EACH(seen->files, seen->file_count, code_file);
    EACH(seen->prints, seen->print_count, code_print);
    EACH(seen->findings, seen->finding_count, code_finding);
    EACH(seen->metrics, seen->metric_count, code_metrics);
    NUMBER(seen->instructions);
    code_real(codec, &seen->seconds);
}

struct bytes observation_store(struct arena *arena, const struct observation *observation)
{
    struct buffer out = {0};
    buffer_add_string(&out, magic);
    struct observation copy = *observation;
    code_observation(&(struct codec){.out = &out}, &copy);
    return buffer_take(&out, arena);
}

static bool prints_are_sound(const struct observation *seen)
{
    for (size_t i = 0; i < seen->print_count; i++) {
        const struct print *print = &seen->prints[i];
        if (print->launch >= seen->launch_count ||
            (size_t)print->offset + print->size > seen->device_text.size)
            return false;
    }
    return true;
}

bool observation_load(struct arena *arena, struct bytes stored, struct observation *observation,
                      struct error *error)
{
    size_t head = sizeof magic - 1;
    if (stored.size < head || memcmp(stored.data, magic, head) != 0)
        return error_machine(error, "a stored run is from another version of warpgrade");
    struct codec codec = {.arena = arena, .rest = {stored.data + head, stored.size - head}};
    *observation = (struct observation){0};
    code_observation(&codec, observation);
    if (codec.damaged || codec.rest.size > 0 || !prints_are_sound(observation))
        return error_machine(error, "a stored run is damaged");
    return true;
}
