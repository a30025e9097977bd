#include "device/watch/buffers.h"

#include "base/text.h"
#include "device/watch/bits.h"
#include "device/watch/words.h"

#include <inttypes.h>

enum {
    // Any gap that is shorter may be the padding of a struct.
    LEAST_RAGGED_TAIL = 64
};

void buffers_check_padding(struct watch_block *block, const struct access *access)
{
    const struct allocation *allocation = access->allocation;
    struct padding_access *padding = &block->launch->padding;
    struct shadow *shadow = allocation->shadow;
    uint64_t row_start = 0;
    EACH_LANE_IN(lane, access->mask)
    {
        uint64_t offset = access_offset(access, lane);
        if (offset - row_start >= allocation->pitch)
            row_start = offset - offset % allocation->pitch;
        if (row_start + allocation->pitch >= allocation->size)
            shadow->last_row_in = block->gate.operation;
        if (offset + access->size == allocation->size)
            shadow->last_byte_in = block->gate.operation;
        if (offset - row_start < allocation->row_bytes)
            continue;
        if (!padding->allocation)
            *padding = (struct padding_access){allocation,    access->kind,
                                               access->site,  access->size,
                                               block->number, access->warp * WARP_LANES + lane,
                                               offset,        0};
        padding->count++;
    }
}

// A kernel that steps by the width falls short of the last row. One that gets there and only reads too far is
// left to what becomes of the garbage. Sweeping over the whole allocation, padding and all, is allowed.
void buffers_report_padding(const struct watch_launch *launch)
{
    const struct padding_access *padding = &launch->padding;
    const struct allocation *allocation = padding->allocation;
    if (!allocation || !allocation->shadow || !padding->site)
        return;
    const struct operation *operation = &launch->operation;
    const struct shadow *shadow = allocation->shadow;
    if (padding->kind == ACCESS_LOAD && shadow->last_row_in == operation->serial)
        return;
    struct log_entry entry = {.kind = FINDING_OUT_OF_BOUNDS,
                              .advice = shadow->last_byte_in == operation->serial,
                              .place.site = padding->site,
                              .other = target_of_allocation(allocation).origin,
                              .other_label = "allocated here",
                              .count = padding->count};
    if (finding_log_repeat(launch->watch->config.log, &entry))
        return;
    struct arena *arena = launch->watch->arena;
    words_place_thread(&entry, operation, padding->block, padding->thread);
    entry.message = words_sentence(
        arena,
        "%s %s the padding after row %" PRIu64
        " of the pitched buffer allocated at line {other}. Its rows hold %" PRIu64
        " bytes, and start %" PRIu64 " bytes apart.%s",
        words_thread(arena, operation, padding->block, padding->thread), words_verb(padding->kind),
        padding->offset / allocation->pitch, allocation->row_bytes, allocation->pitch,
        words_arguments(arena, operation, words_find_arguments(launch, allocation)));
    entry.remedy = entry.advice ? "This does no harm unless the padding is taken for data."
                   : shadow->last_row_in == operation->serial
                       ? "Keep the column below the row's width, as in if (x < width)."
                       : REMEDY_FOR_PITCH;
    finding_log_add(launch->watch->config.log, &entry);
}

// The bytes at the end of the range that have no value, if its start has one.
static uint64_t unset_tail(const struct definedness *defined, uint64_t from, uint64_t to)
{
    if (!defined->missing || !defined->map || defined->carried || !bits_any(defined->map, from, from + 1) ||
        bits_any(defined->map, to - 1, to))
        return 0;
    uint64_t start = from, runs = 1;
    for (uint64_t end; (end = bits_run_end(defined->map, start, to)) < to; start = end)
        runs++;
    return runs == 2 || to - start >= LEAST_RAGGED_TAIL ? to - start : 0;
}

// Whether kernels have written the first `count` cells of the range, to judge by its ends, and no more.
static bool writes_end_at(const struct cells *cells, uint64_t from, uint64_t to, uint64_t count)
{
    const mark *marks = cells->planes[PLANE_WRITE];
    uint64_t first = from >> cells->shift, end = to >> cells->shift;
    return first + count < end && marks[first] && marks[first + count - 1] && !marks[first + count] &&
           !marks[end - 1];
}

// Results such as partial sums fill only the start of a buffer by design. So the tail must be the lesser
// part, or begin just where the threads ran out.
void buffers_check_tail(struct watch *watch, uint32_t call, struct watch_range from, uint64_t size)
{
    const struct shadow *shadow = from.allocation->shadow;
    const struct cells *cells = &shadow->cells;
    const struct operation *launch = tracks_find(watch->tracks, shadow->writer);
    if (!shadow->writer || !launch || launch->from_library || !cells->planes[PLANE_WRITE] ||
        (shadow->has_padding && size > from.allocation->row_bytes))
        return;
    uint64_t block = (uint64_t)launch->block[0] * launch->block[1] * launch->block[2],
             end = from.offset + size;
    uint64_t threads = block * launch->grid[0] * launch->grid[1] * launch->grid[2],
             elements = size >> cells->shift;
    uint64_t tail = unset_tail(&shadow->defined, from.offset, end) >> cells->shift;
    bool ran_out = threads > 1 && threads < elements &&
                   ((tail && !shadow->is_rewritten) || elements - threads < block) &&
                   writes_end_at(cells, from.offset, end, threads);
    if (ran_out)
        tail = elements - threads;
    if (!(ran_out || (tail && 2 * tail < elements)) || !finding_log_is_clean(watch->config.log))
        return;
    struct log_entry entry = {.kind = FINDING_UNINITIALIZED,
                              .advice = true,
                              .place.call = call,
                              .other.call = launch->call,
                              .other_label = "launched here"};
    if (finding_log_repeat(watch->config.log, &entry))
        return;
    entry.message =
        arena_printf(watch->arena,
                     "This copies back %" PRIu64 " elements, but no thread wrote the last %" PRIu64
                     ". The launch of %s at line {other} has %" PRIu64 " thread%s.",
                     elements, tail, launch->kernel, threads, text_plural(threads));
    entry.remedy =
        threads < elements
            ? "If each element needs a thread, round the number of blocks up: (n + threads - 1) / threads."
            : "If they should hold results, check the condition that guards the store, and the length that "
              "the kernel is given.";
    finding_log_add(watch->config.log, &entry);
}
