// An observation as bytes: a heading, a line with the schema, and the values. Handouts hold these, so a
// field may be added or dropped but never renamed.

#include "model/codec_fields.h"
#include "model/observation.h"

static const char heading[] = "warpgrade observation 2";

// Version 1 had no line with its schema, which was always this.
static const char first_heading[] = "warpgrade observation 1";
#define FIRST_PLACE "{'file':'text?','line':'number','text':'text?'}"
#define FIRST_METRICS(AFTER)                                                                         \
    "'launches'" AFTER ",'registers'" AFTER ",'spill_bytes'" AFTER ",'shared_bytes'" AFTER           \
    ",'occupancy'" AFTER ",'instructions'" AFTER ",'global_loads'" AFTER ",'global_stores'" AFTER    \
    ",'sectors_per_load'" AFTER ",'sectors_per_store'" AFTER ",'shared_loads'" AFTER                 \
    ",'shared_stores'" AFTER ",'constant_loads'" AFTER ",'bank_conflicts'" AFTER ",'branches'" AFTER \
    ",'divergent_branches'" AFTER ",'atomics'" AFTER ",'global_atomics'" AFTER ",'barriers'" AFTER   \
    ",'shuffles'" AFTER ",'votes'" AFTER ",'idle_lanes'" AFTER
// clang-format off
static const char first_schema[] =
    "{'outcome':['exited','compile-error','crash','timeout','output-limit','memory-limit','unsupported'],"
    "'reason':'text?','place':" FIRST_PLACE ",'exit_code':'number','signal':'number',"
    "'diagnostics':[{'place':" FIRST_PLACE ",'column':'number','warning':'number','message':'text',"
        "'remedy':'text?'}],"
    "'stdout_text':'bytes','stderr_text':'bytes','host_text':'echo','device_text':'echo','all_text':'echo',"
    "'unflushed_text':'echo',"
    "'launches':[{'kernel':'text','grid':'triple','block':'triple','shared_bytes':'number','stream':'number',"
        "'error':'text?','refusal':'text?','fault':'text?','replaced':'number','flushed':'number',"
        "'queued':'number','place':" FIRST_PLACE "}],"
    "'calls':[{'name':'text','direction':'text?','stream':'number','error':'text?','count':'number'}],"
    "'buffers':[{'kernel':'text','argument':'number','problem':'text?','content':'bytes'}],"
    "'files':[{'path':'text','problem':'text?','content':'bytes'}],"
    "'prints':[{'offset':'number','size':'number','launch':'number','thread':'number','block':'number',"
        "'line':'number'}],"
    "'findings':[{'kind':['out-of-bounds','misaligned','host-pointer','device-pointer','use-after-free',"
        "'uninitialized','shared-race','global-race','barrier-divergence','deadlock','bad-launch','bad-copy',"
        "'missing-sync','leak','assert'],'advice':'number','place':" FIRST_PLACE ",'message':'text',"
        "'remedy':'text?','other':" FIRST_PLACE ",'other_label':'text?','kernel':'text?','block':'triple',"
        "'thread':'triple','count':'number'}],"
    "'metrics':[{'kernel':'text','value_count':'number','values':{" FIRST_METRICS(":'real'") "},"
        "'worst_lines':[{'metric':[" FIRST_METRICS("") "],'place':" FIRST_PLACE ",'value':'real'}]}],"
    "'instructions':'number','seconds':'real'}";
// clang-format on

static const char *outcome_choice(size_t value)
{
    return value < OUTCOME_COUNT ? outcome_name((enum outcome)value) : NULL;
}

static const char *finding_choice(size_t value)
{
    return value < FINDING_KIND_COUNT ? finding_kind_name((enum finding_kind)value) : NULL;
}

static const char *metric_choice(size_t value)
{
    return value < METRIC_COUNT ? metric_name((enum metric)value) : NULL;
}

#define OWNER struct place
static const struct codec_field place[] = {
    FIELD(file, OPTIONAL_TEXT), FIELD(line, NUMBER), FIELD(text, OPTIONAL_TEXT), {0}};
#undef OWNER

#define OWNER struct diagnostic
static const struct codec_field diagnostic[] = {RECORD(place, place),         FIELD(column, NUMBER),
                                                FIELD(warning, NUMBER),       FIELD(message, TEXT),
                                                FIELD(remedy, OPTIONAL_TEXT), {0}};
#undef OWNER

#define OWNER struct launch
static const struct codec_field launch[] = {FIELD(kernel, TEXT),
                                            FIELD(grid, TRIPLE),
                                            FIELD(block, TRIPLE),
                                            FIELD(shared_bytes, NUMBER),
                                            FIELD(stream, NUMBER),
                                            FIELD(error, OPTIONAL_TEXT),
                                            FIELD(refusal, OPTIONAL_TEXT),
                                            FIELD(fault, OPTIONAL_TEXT),
                                            FIELD(replaced, NUMBER),
                                            FIELD(flushed, NUMBER),
                                            FIELD(queued, NUMBER),
                                            RECORD(place, place),
                                            {0}};
#undef OWNER

#define OWNER struct call
static const struct codec_field call[] = {FIELD(name, TEXT),     FIELD(direction, OPTIONAL_TEXT),
                                          FIELD(stream, NUMBER), FIELD(error, OPTIONAL_TEXT),
                                          FIELD(count, NUMBER),  {0}};
#undef OWNER

#define OWNER struct captured_buffer
static const struct codec_field buffer[] = {FIELD(kernel, TEXT),
                                            FIELD(argument, NUMBER),
                                            FIELD(result, OPTIONAL_TEXT),
                                            FIELD(address, NUMBER),
                                            FIELD(problem, OPTIONAL_TEXT),
                                            FIELD(content, BYTES),
                                            {0}};
#undef OWNER

#define OWNER struct written_file
static const struct codec_field file[] = {
    FIELD(path, TEXT), FIELD(problem, OPTIONAL_TEXT), FIELD(content, BYTES), {0}};
#undef OWNER

#define OWNER struct print
static const struct codec_field print[] = {FIELD(offset, NUMBER),
                                           FIELD(size, NUMBER),
                                           FIELD(launch, NUMBER),
                                           FIELD(thread, NUMBER),
                                           FIELD(block, NUMBER),
                                           FIELD(line, NUMBER),
                                           {0}};
#undef OWNER

#define OWNER struct finding
static const struct codec_field finding[] = {CHOICE(kind, finding_choice),
                                             FIELD(advice, NUMBER),
                                             RECORD(place, place),
                                             FIELD(message, TEXT),
                                             FIELD(remedy, OPTIONAL_TEXT),
                                             RECORD(other, place),
                                             FIELD(other_label, OPTIONAL_TEXT),
                                             FIELD(kernel, OPTIONAL_TEXT),
                                             FIELD(block, TRIPLE),
                                             FIELD(thread, TRIPLE),
                                             FIELD(launch, NUMBER),
                                             FIELD(has_other_thread, NUMBER),
                                             FIELD(other_block, TRIPLE),
                                             FIELD(other_thread, TRIPLE),
                                             FIELD(count, NUMBER),
                                             {0}};
#undef OWNER

#define OWNER struct worst_line
static const struct codec_field worst_line[] = {
    CHOICE(metric, metric_choice), RECORD(place, place), FIELD(value, REAL), {0}};
#undef OWNER

#define OWNER struct line_time
static const struct codec_field line_time[] = {RECORD(place, place), FIELD(estimated_us, REAL), {0}};
#undef OWNER

#define X(constant, name, ...) \
    {#name, CODEC_REAL, METRIC_##constant * sizeof(double), sizeof(double), NULL, 0, NULL},
static const struct codec_field values[] = {METRICS(X){0}};
#undef X

#define OWNER struct kernel_metrics
static const struct codec_field metrics[] = {FIELD(kernel, TEXT),
                                             RECORD(values, values),
                                             LIST(worst_lines, worst_line_count, worst_line),
                                             CHOICE(bound_by, bound_name),
                                             LIST(line_times, line_time_count, line_time),
                                             {0}};
#undef OWNER

#define OWNER struct observation
static const struct codec_field whole[] = {
    CHOICE(outcome, outcome_choice),
    FIELD(reason, OPTIONAL_TEXT),
    RECORD(place, place),
    FIELD(exit_code, NUMBER),
    FIELD(signal, NUMBER),
    LIST(diagnostics, diagnostic_count, diagnostic),
    FIELD(stdout_text, BYTES),
    FIELD(stderr_text, BYTES),
    FIELD(host_text, ECHO),
    FIELD(device_text, ECHO),
    FIELD(all_text, ECHO),
    FIELD(unflushed_text, ECHO),
    FIELD(harness_text, ECHO),
    FIELD(input_problem, OPTIONAL_TEXT),
    LIST(launches, launch_count, launch),
    LIST(calls, call_count, call),
    LIST(buffers, buffer_count, buffer),
    LIST(files, file_count, file),
    LIST(prints, print_count, print),
    LIST(findings, finding_count, finding),
    LIST(metrics, metric_count, metrics),
    FIELD(instructions, NUMBER),
    FIELD(work, NUMBER),
    FIELD(used_library, NUMBER),
    FIELD(shortage, OPTIONAL_TEXT),
    FIELD(seconds, REAL),
    {0},
};

void observation_write(struct buffer *out, const struct observation *observation)
{
    struct arena *scratch = arena_new();
    buffer_printf(out, "%s\n%s\n", heading, codec_schema(scratch, whole).data);
    codec_write(out, whole, observation);
    arena_free(scratch);
}

struct bytes observation_store(struct arena *arena, const struct observation *observation)
{
    struct buffer out = {0};
    observation_write(&out, observation);
    return buffer_take(&out, arena);
}

static bool prints_are_sound(const struct observation *seen)
{
    for (size_t i = 0; i < seen->print_count; i++) {
        const struct print *each = &seen->prints[i];
        if (each->launch >= seen->launch_count || (size_t)each->offset + each->size > seen->device_text.size)
            return false;
    }
    return true;
}

static struct bytes with_double_quotes(struct arena *arena, const char *text)
{
    char *copy = arena_strdup(arena, text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return bytes_of(copy);
}

bool observation_load(struct arena *arena, struct bytes stored, struct observation *observation,
                      struct error *error)
{
    struct bytes version = {0}, schema;
    bytes_next_line(&stored, &version);
    if (bytes_equal(version, bytes_of(first_heading)))
        schema = with_double_quotes(arena, first_schema);
    else if (!bytes_equal(version, bytes_of(heading)) || !bytes_next_line(&stored, &schema))
        return error_machine(error, "a stored run is from another version of warpgrade");
    *observation = (struct observation){0};
    if (!codec_read(arena, schema, stored, whole, observation) || !prints_are_sound(observation))
        return error_machine(error, "a stored run is damaged");
    return true;
}
