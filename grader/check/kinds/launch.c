#include "base/text.h"
#include "check/judgement.h"
#include "cxx/lexer.h"
#include "protocol/kernel_name.h"
#include "rubric/reader.h"

#include <inttypes.h>

// The slots of a launch's `assert`.
enum launch_slot {
    LAUNCH_SLOT_GRID, // x, y and z, as is the next
    LAUNCH_SLOT_BLOCK = 3,
    LAUNCH_SLOT_BLOCKS = 6,
    LAUNCH_SLOT_THREADS,
    LAUNCH_SLOT_WARPS,
    LAUNCH_SLOT_THREADS_PER_BLOCK,
    LAUNCH_SLOT_WARPS_PER_BLOCK,
    LAUNCH_SLOT_IDLE_LANES,
    LAUNCH_SLOT_SHARED_BYTES,
    LAUNCH_SLOT_STREAM,
    LAUNCH_SLOT_COUNT,
};

struct launch_spec {
    const char *kernel;
    uint32_t grid[3], block[3], covers[3]; // zeros if not given
    size_t cover_axes;
    bool tight;
    struct range count, shared_bytes, streams, queued;
    struct conditions conditions;
    bool wants_refused, forbids_refused;
    const char *error; // of a refused launch; NULL is any
};

static const struct keys launch_keys = KEYS("launch", "kernel", "grid", "block", "shared_bytes", "count",
                                            "streams", "queued", "covers", "tight", "assert", "error");

static const struct slot_name slot_names[] = {
    {"blocks", LAUNCH_SLOT_BLOCKS},
    {"threads", LAUNCH_SLOT_THREADS},
    {"total_threads", LAUNCH_SLOT_THREADS},
    {"warps", LAUNCH_SLOT_WARPS},
    {"threads_per_block", LAUNCH_SLOT_THREADS_PER_BLOCK},
    {"warps_per_block", LAUNCH_SLOT_WARPS_PER_BLOCK},
    {"idle_lanes", LAUNCH_SLOT_IDLE_LANES},
    {"shared_bytes", LAUNCH_SLOT_SHARED_BYTES},
    {"stream", LAUNCH_SLOT_STREAM},
    {"grid.", LAUNCH_SLOT_GRID},
    {"gridDim.", LAUNCH_SLOT_GRID},
    {"block.", LAUNCH_SLOT_BLOCK},
    {"blockDim.", LAUNCH_SLOT_BLOCK},
    {0},
};

static void read_error(struct reader *reader, const struct node *node, struct launch_spec *spec)
{
    static const char *const names[] = {"any",
                                        "none",
                                        "null",
                                        "cudaSuccess",
                                        "cudaErrorInvalidValue",
                                        "cudaErrorInvalidConfiguration",
                                        "cudaErrorLaunchOutOfResources",
                                        "cudaErrorCooperativeLaunchTooLarge",
                                        "cudaErrorInvalidResourceHandle",
                                        "cudaErrorIllegalAddress",
                                        "cudaErrorMisalignedAddress",
                                        "cudaErrorAssert",
                                        "cudaErrorLaunchFailure",
                                        NULL};
    if (!node)
        return;
    if (!node_flag(node, &spec->wants_refused)) {
        const char *name = read_choice(reader, node, names);
        spec->error = name && starts_with(name, "cudaError") ? name : NULL;
        spec->wants_refused = spec->error || word_is(name, "any");
    }
    spec->forbids_refused = !spec->wants_refused;
}

static const void *read_launch(struct reader *reader, const struct node *node, struct trial *trial)
{
    struct launch_spec *spec = ARENA_NEW(reader->arena, struct launch_spec);
    if (!read_map(reader, node, &launch_keys))
        return spec;
    spec->kernel = read_kernel(reader, node_get(node, "kernel"));
    read_size3(reader, node_get(node, "grid"), spec->grid);
    read_size3(reader, node_get(node, "block"), spec->block);
    read_size3(reader, node_get(node, "covers"), spec->covers);
    spec->cover_axes = node_item_count(node_get(node, "covers"));
    spec->tight = read_flag(reader, node_get(node, "tight"));
    if (spec->tight && !node_get(node, "covers"))
        reader_refuse(reader, node_key(node, "tight"),
                      "`tight` needs `covers`, the size that the launch must reach");
    spec->count = read_range(reader, node_get(node, "count"), RANGE_SOME);
    spec->shared_bytes = read_range(reader, node_get(node, "shared_bytes"), RANGE_ANY);
    spec->streams = read_range(reader, node_get(node, "streams"), RANGE_ANY);
    spec->queued = read_range(reader, node_get(node, "queued"), RANGE_ANY);
    spec->conditions = read_conditions(reader, node_get(node, "assert"),
                                       variables_in_slots(reader->arena, reader->scope, slot_names));
    read_error(reader, node_get(node, "error"), spec);
    trial->needs.refused_launch = spec->wants_refused;
    return spec;
}

// CUDA 12 and 13 give these two for the same refusals.
static bool is_bad_size(const char *error)
{
    return strcmp(error, "cudaErrorInvalidValue") == 0 || strcmp(error, "cudaErrorInvalidConfiguration") == 0;
}

static bool counts(const struct launch_spec *spec, const struct launch *launch)
{
    if (!kernel_name_matches(launch->kernel, spec->kernel))
        return false;
    if (!spec->error)
        return spec->wants_refused == (launch->error != NULL);
    const char *error = launch->error ? launch->error : launch->fault;
    return error && (strcmp(error, spec->error) == 0 || (is_bad_size(error) && is_bad_size(spec->error)));
}

static bool size_fits(const uint32_t wanted[3], const uint32_t size[3])
{
    return wanted[0] == 0 || memcmp(wanted, size, 3 * sizeof *size) == 0;
}

static const char *shape(struct arena *arena, const uint32_t size[3], const char *unit)
{
    if (size[2] != 1)
        return arena_printf(arena, "%u x %u x %u %ss", size[0], size[1], size[2], unit);
    if (size[1] != 1)
        return arena_printf(arena, "%u x %u %ss", size[0], size[1], unit);
    return arena_printf(arena, "%u %s%s", size[0], unit, text_plural(size[0]));
}

static const char *geometry(struct arena *arena, const uint32_t grid[3], const uint32_t block[3])
{
    return arena_printf(arena, "%s (%s of %s)", words_for_launch(arena, grid, block),
                        shape(arena, grid, "block"), shape(arena, block, "thread"));
}

static struct judgement judge_sizes(struct arena *arena, const struct launch_spec *spec,
                                    const struct launch *launch)
{
    if (size_fits(spec->grid, launch->grid) && size_fits(spec->block, launch->block))
        return JUDGEMENT_PASSED;
    const char *wanted = !spec->grid[0]
                             ? arena_printf(arena, "blocks of %s", shape(arena, spec->block, "thread"))
                         : !spec->block[0] ? shape(arena, spec->grid, "block")
                                           : geometry(arena, spec->grid, spec->block);
    struct judgement judgement =
        judgement_failed(arena, "The launch is %s%s.\nThe task asks for %s.", launch->kernel,
                         geometry(arena, launch->grid, launch->block), wanted);
    judgement.diagnosed = size_fits(spec->grid, launch->block) && size_fits(spec->block, launch->grid);
    if (judgement.diagnosed)
        judgement.why.remedy = "The two sizes are swapped: blocks come first, then threads.";
    return judgement;
}

static struct judgement judge_coverage(struct arena *arena, const struct launch_spec *spec,
                                       const struct launch *launch)
{
    const char *called =
        arena_printf(arena, "%s%s", launch->kernel, words_for_launch(arena, launch->grid, launch->block));
    for (size_t axis = 0; spec->cover_axes > 0 && axis < 3; axis++) {
        uint64_t blocks = launch->grid[axis], threads = launch->block[axis], wanted = spec->covers[axis];
        // One number is a count of elements, which a launch of any shape may cover.
        if (spec->cover_axes == 1 && axis > 0)
            break;
        if (spec->cover_axes == 1) {
            blocks = size_volume(launch->grid) < UINT32_MAX ? size_volume(launch->grid) : UINT32_MAX;
            threads = size_volume(launch->block) < UINT32_MAX ? size_volume(launch->block) : UINT32_MAX;
        }
        const char *along = spec->cover_axes > 1 ? arena_printf(arena, " along %c", "xyz"[axis]) : "";
        struct judgement judgement = JUDGEMENT_PASSED;
        if (blocks * threads < wanted) {
            judgement =
                judgement_failed(arena, "%s has %" PRIu64 " thread%s%s, too few to cover %" PRIu64 ".",
                                 called, blocks * threads, text_plural(blocks * threads), along, wanted);
            judgement.why.remedy = "Round the number of blocks up: (n + threads - 1) / threads.";
        } else if (spec->tight && (blocks - 1) * threads >= wanted) {
            judgement = judgement_failed(
                arena, "%s has %" PRIu64 " blocks%s, but %" PRIu64 " would cover %" PRIu64 ".", called,
                blocks, along, (wanted + threads - 1) / threads, wanted);
            judgement.why.remedy =
                "(n + threads - 1) / threads rounds up, and adds no block when n is a multiple.";
        }
        if (judgement.verdict != VERDICT_PASSED)
            return judgement;
    }
    return JUDGEMENT_PASSED;
}

// A refused launch may ask for more than 64 bits can count.
static struct value product(struct value a, struct value b)
{
    int64_t result;
    return value_integer(__builtin_mul_overflow(a.integer, b.integer, &result) ? INT64_MAX : result);
}

static void fill_slots(const struct launch *launch, struct value slots[LAUNCH_SLOT_COUNT])
{
    struct value blocks = value_integer(1), threads = value_integer(1);
    for (int axis = 0; axis < 3; axis++) {
        blocks = product(blocks, slots[LAUNCH_SLOT_GRID + axis] = value_integer(launch->grid[axis]));
        threads = product(threads, slots[LAUNCH_SLOT_BLOCK + axis] = value_integer(launch->block[axis]));
    }
    slots[LAUNCH_SLOT_BLOCKS] = blocks;
    slots[LAUNCH_SLOT_THREADS_PER_BLOCK] = threads;
    slots[LAUNCH_SLOT_WARPS_PER_BLOCK] = value_integer(threads.integer / 32 + (threads.integer % 32 != 0));
    slots[LAUNCH_SLOT_THREADS] = product(blocks, threads);
    slots[LAUNCH_SLOT_WARPS] = product(blocks, slots[LAUNCH_SLOT_WARPS_PER_BLOCK]);
    slots[LAUNCH_SLOT_IDLE_LANES] = value_integer((32 - threads.integer % 32) % 32);
    slots[LAUNCH_SLOT_SHARED_BYTES] = value_integer((int64_t)(launch->shared_bytes & INT64_MAX));
    slots[LAUNCH_SLOT_STREAM] = value_integer((int64_t)launch->stream);
}

static const char *amount(struct arena *arena, unsigned slot, const struct value *slots)
{
    static const char *const labels[LAUNCH_SLOT_COUNT] = {
        [LAUNCH_SLOT_GRID] = "blocks along x",
        "blocks along y",
        "blocks along z",
        [LAUNCH_SLOT_BLOCK] = "threads along x in a block",
        "threads along y in a block",
        "threads along z in a block",
        [LAUNCH_SLOT_BLOCKS] = "blocks",
        [LAUNCH_SLOT_THREADS] = "threads in all",
        [LAUNCH_SLOT_WARPS] = "warps in all",
        [LAUNCH_SLOT_THREADS_PER_BLOCK] = "threads in a block",
        [LAUNCH_SLOT_WARPS_PER_BLOCK] = "warps in a block",
        [LAUNCH_SLOT_IDLE_LANES] = "idle lanes in each block's last warp",
        [LAUNCH_SLOT_SHARED_BYTES] = "bytes of dynamic shared memory",
        [LAUNCH_SLOT_STREAM] = "as the number of its stream"};
    return arena_printf(arena, "%" PRId64 " %s", slots[slot].integer, labels[slot]);
}

static struct judgement explain_condition(struct arena *arena, const struct launch *launch,
                                          const struct expression *condition, const struct value *slots)
{
    const char *sizes = words_for_launch(arena, launch->grid, launch->block);
    struct demand demand;
    if (expression_demand(condition, slots, LAUNCH_SLOT_COUNT, &demand))
        return judgement_failed(arena, "The launch %s%s has %s; the task asks for %s.", launch->kernel, sizes,
                                amount(arena, demand.slot, slots), words_for_demand(arena, &demand));
    struct strings amounts = {0};
    for (size_t i = 0; i < condition->variable_count; i++)
        if (condition->variables[i]->in_slot)
            strings_add(arena, &amounts, amount(arena, condition->variables[i]->slot, slots));
    return judgement_failed(arena, "The launch %s%s%s%s is not one that the task asks for.", launch->kernel,
                            sizes, amounts.count ? " with " : "", strings_join(arena, amounts, " and "));
}

static struct judgement judge_one(struct arena *arena, const struct launch_spec *spec,
                                  const struct launch *launch)
{
    struct judgement judgement = judge_sizes(arena, spec, launch);
    if (judgement.verdict == VERDICT_PASSED)
        judgement = judge_coverage(arena, spec, launch);
    if (judgement.verdict != VERDICT_PASSED)
        return judgement;
    if (!range_holds(spec->shared_bytes, launch->shared_bytes)) {
        judgement = judgement_failed(
            arena, "%s is launched with %" PRIu64 " bytes of dynamic shared memory; it should have %s.",
            launch->kernel, launch->shared_bytes, words_for_range(arena, spec->shared_bytes));
        judgement.why.remedy = "The third value in <<< >>> is that size, in bytes rather than elements.";
        return judgement;
    }
    struct value slots[LAUNCH_SLOT_COUNT];
    fill_slots(launch, slots);
    for (size_t i = 0; i < spec->conditions.count; i++) {
        const struct expression *condition = spec->conditions.items[i];
        if (!expression_holds(condition, slots))
            return explain_condition(arena, launch, condition, slots);
    }
    return JUDGEMENT_PASSED;
}

// In <<<(2, 4), 8>>> or `dim3 grid = (2, 4)`, C++ keeps only the last number in the parentheses.
static void blame_comma(struct arena *arena, const struct submission *submission, struct judgement *judgement)
{
    struct pattern pattern;
    struct expression_problem problem;
    pattern_compile(arena,
                    "(?:<<<(?:[^;>(]*(?:\\([^;()]*\\)[^;>(]*)*,)?|\\bdim3\\s+\\w+\\s*=)\\s*\\K\\([^;(),]+(?:,"
                    "[^;(),]+){1,2}\\)",
                    &pattern, &problem);
    struct matcher *matcher = matcher_new(arena);
    struct bytes list;
    for (size_t i = 0; i < submission->file_count; i++) {
        if (!matcher_find(matcher, &pattern,
                          lexer_blank(arena, text_decode(arena, submission->files[i].content)), 0, &list))
            continue;
        const char *text = text_excerpt(arena, list, 80);
        judgement->why.remedy = arena_printf(
            arena,
            "%s needs dim3 before it: dim3%s. Without it, C++ keeps only the last number in the parentheses.",
            text, text);
        judgement->diagnosed = true;
        return;
    }
}

static struct judgement explain_none(struct arena *arena, const struct evidence *evidence)
{
    const struct launch_spec *spec = evidence->trial->spec;
    const struct launch *accepted = find_launch(evidence->seen, spec->kernel);
    if (!accepted)
        return explain_no_launch(arena, evidence, spec->kernel);
    struct judgement judgement = judgement_failed(
        arena, "The launch %s%s was accepted, but the task asks for one that ends in %s.", accepted->kernel,
        words_for_launch(arena, accepted->grid, accepted->block), spec->error ? spec->error : "a refusal");
    judgement.why.place = accepted->place;
    return judgement;
}

static struct judgement judge_launch(struct arena *arena, const struct evidence *evidence)
{
    const struct launch_spec *spec = evidence->trial->spec;
    const struct observation *seen = evidence->seen;
    const struct launch *last = NULL;
    struct stream_set streams = {0};
    uint64_t count = 0;
    uint32_t queued = 0;
    for (size_t i = 0; i < seen->launch_count; i++) {
        const struct launch *launch = &seen->launches[i];
        if (spec->forbids_refused && launch->error && kernel_name_matches(launch->kernel, spec->kernel))
            return explain_no_launch(arena, evidence, spec->kernel);
        if (!counts(spec, launch))
            continue;
        struct judgement judgement = judge_one(arena, spec, launch);
        judgement.why.place = launch->place;
        if (judgement.verdict != VERDICT_PASSED) {
            blame_comma(arena, evidence->submission, &judgement);
            return judgement;
        }
        stream_set_add(arena, &streams, &launch->stream);
        queued = launch->queued > queued ? launch->queued : queued;
        last = launch;
        count++;
    }
    // A count of none needs evidence too: that something else was launched.
    if (!last && (spec->count.least > 0 || seen->launch_count == 0))
        return explain_none(arena, evidence);

    const char *kernel = strcmp(spec->kernel, "*") == 0 ? "a kernel" : spec->kernel;
    struct judgement judgement = JUDGEMENT_PASSED;
    if (!range_holds(spec->count, count))
        judgement = judgement_failed(arena, "The program launches %s %s; the task asks for %s.", kernel,
                                     words_for_times(arena, count), words_for_range(arena, spec->count));
    else if (!range_holds(spec->streams, streams.count))
        judgement =
            judgement_failed(arena, "The program launches %s %s; the number of streams should be %s.", kernel,
                             words_for_streams(arena, streams.count), words_for_range(arena, spec->streams));
    else if (!range_holds(spec->queued, queued))
        judgement = judgement_failed(
            arena, "The program makes at most %u launch%s before it waits; the task asks for %s.", queued,
            queued == 1 ? "" : "es", words_for_range(arena, spec->queued));
    if (last)
        judgement.why.place = last->place;
    return judgement;
}

const struct check_kind launch_check = {
    .name = "launch",
    .keys = &launch_keys,
    .read = read_launch,
    .needs = {.own_data = true},
    .judge = judge_launch,
    .names_kernel = true,
    .spoils_results = true,
};
