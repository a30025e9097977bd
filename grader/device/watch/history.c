#include "device/watch/history.h"

#include "base/bytes.h"
#include "base/error.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    FIRST_MARK = 1 << MARK_THREAD_BITS,
    FIRST_CAPACITY = 64,
    CACHE_LINE = 64,
};

#define LAST_MARK ((mark)(MARK_VISITS - 1) << MARK_THREAD_BITS)
#define HUGE_PAGE (2 * MIB)
#define LARGEST_EAGER_PLANE (256 * MIB)

void history_init(struct history *history, uint64_t plane_bytes)
{
    *history = (struct history){.next = FIRST_MARK, .spare_bytes = plane_bytes};
    history_forget(history);
}

void history_destroy(struct history *history)
{
    free(history->visits);
}

static size_t cell_count(const struct cells *cells)
{
    return (cells->size + cells->width - 1) >> cells->shift;
}

static size_t plane_bytes(const struct cells *cells)
{
    return (cell_count(cells) + 2 * PLANE_MARGIN) * sizeof(mark);
}

static mark *plane_new(const struct cells *cells, struct history *history)
{
    size_t size = plane_bytes(cells);
    char *block = size <= history->spare_bytes ? calloc(size + CACHE_LINE, 1) : NULL;
    if (!block)
        return NULL;
    // A row of marks then fills one line. The block's address goes just before the margin.
    mark *plane = (mark *)(block + CACHE_LINE - (uintptr_t)block % CACHE_LINE);
    ((char **)plane)[-1] = block;
    history->spare_bytes -= size;
    if (size >= 2 * HUGE_PAGE) {
        size_t skipped = -(uintptr_t)plane % HUGE_PAGE;
        madvise((char *)plane + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
        // A cell is read before it is written, and Linux may break up a huge page that was read first.
        for (size_t at = skipped; size <= LARGEST_EAGER_PLANE && at < size; at += HUGE_PAGE)
            ((volatile char *)plane)[at] = 0;
    }
    return plane + PLANE_MARGIN;
}

static void plane_drop(struct cells *cells, struct history *history, enum plane plane)
{
    if (cells->planes[plane]) {
        free(((char **)(cells->planes[plane] - PLANE_MARGIN))[-1]);
        history->spare_bytes += plane_bytes(cells);
    }
    cells->planes[plane] = NULL;
    cells->newest[plane] = 0;
}

// Reads and atomics need both of their planes or neither.
static void drop_lone_planes(struct cells *cells, struct history *history)
{
    for (enum plane plane = PLANE_READ; plane < PLANE_COUNT; plane += 2)
        if (!cells->planes[plane] || !cells->planes[plane + 1]) {
            plane_drop(cells, history, plane);
            plane_drop(cells, history, plane + 1);
        }
}

static mark lowered(mark who, mark cut)
{
    return who < cut ? 0 : who - cut + FIRST_MARK;
}

static mark lowered_bound(mark bound, mark cut)
{
    return bound < cut ? FIRST_MARK : lowered(bound, cut);
}

static void lower_cells(struct cells *cells, struct history *history, mark cut)
{
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++) {
        if (cells->newest[plane] < cut && !(history->keeps_planes && cells->planes[plane])) {
            plane_drop(cells, history, plane);
            continue;
        }
        mark *marks = cells->planes[plane];
        for (size_t i = 0, count = cell_count(cells); i < count; i++)
            if (marks[i])
                marks[i] = lowered(marks[i], cut);
        cells->newest[plane] = lowered(cells->newest[plane], cut);
    }
}

static void make_room(struct history *history)
{
    mark cut = (mark)(MARK_VISITS / 2) << MARK_THREAD_BITS;
    if (cut > history->oldest)
        memmove(history->visits, history_visit(history, cut),
                ((history->next - cut) >> MARK_THREAD_BITS) * sizeof *history->visits);
    else
        cut = history->oldest;

    for (struct cells *cells = history->members; cells; cells = cells->next)
        lower_cells(cells, history, cut);
    mark *bounds[] = {&history->horizon.settled, &history->horizon.own_from, &history->horizon.barrier_from,
                      &history->fresh_from,      &history->oldest,           &history->next};
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        *bounds[i] = lowered_bound(*bounds[i], cut);
    for (size_t warp = 0; warp < MARK_WARPS; warp++)
        history->warp_from[warp] = lowered(history->warp_from[warp], cut);
    history->dropped += cut - FIRST_MARK;
    memset(history->cache, 0, sizeof history->cache);
}

mark history_add(struct history *history, const struct visit *visit)
{
    if (history->next == LAST_MARK)
        make_room(history);
    size_t index = (history->next - history->oldest) >> MARK_THREAD_BITS;
    if (index == history->capacity) {
        history->capacity = index ? 2 * index : FIRST_CAPACITY;
        struct visit *visits = realloc(history->visits, history->capacity * sizeof *visits);
        if (!visits)
            error_out_of_memory();
        history->visits = visits;
    }
    history->visits[index] = *visit;

    mark added = history->next;
    history->next += FIRST_MARK;
    size_t slot = history_slot(visit->site, visit->flags);
    history->cache[slot].key = history_key(visit->site, visit->flags);
    history->cache[slot].visit = added;
    return added;
}

uint64_t history_position(const struct history *history)
{
    return history->dropped + history->next;
}

mark history_mark_at(const struct history *history, uint64_t position)
{
    return position < history->dropped + history->oldest ? history->oldest
                                                         : (mark)(position - history->dropped);
}

void history_reassign(struct history *history, uint64_t position, uint32_t operation)
{
    for (mark who = history_mark_at(history, position); who < history->next; who += FIRST_MARK)
        history->visits[(who - history->oldest) >> MARK_THREAD_BITS].operation = operation;
}

void cells_init(struct cells *cells, struct history *history, uint64_t size)
{
    *cells = (struct cells){.size = size, .next = history->members};
    if (cells->next)
        cells->next->previous = cells;
    history->members = cells;
}

void cells_destroy(struct cells *cells, struct history *history)
{
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++)
        plane_drop(cells, history, plane);
    *(cells->previous ? &cells->previous->next : &history->members) = cells->next;
    if (cells->next)
        cells->next->previous = cells->previous;
}

// Every part of a wide cell inherits its marks. False if some were lost.
static bool narrow(struct cells *cells, struct history *history, uint32_t width)
{
    struct cells wide = *cells;
    cells->width = width;
    cells->shift = (uint32_t)__builtin_ctz(width);
    bool complete = true;

    for (enum plane plane = 0; plane < PLANE_COUNT; plane++) {
        bool matters = wide.newest[plane] >= history->oldest;
        mark *marks = cells->planes[plane] = matters ? plane_new(cells, history) : NULL;
        cells->newest[plane] = marks ? wide.newest[plane] : 0;
        complete &= !matters || marks;
        for (size_t i = 0, count = marks ? cell_count(cells) : 0; i < count; i++) {
            mark inherited = wide.planes[plane][i >> (wide.shift - cells->shift)];
            if (inherited >= history->oldest)
                marks[i] = inherited;
        }
        plane_drop(&wide, history, plane);
    }
    drop_lone_planes(cells, history);
    return complete;
}

// Planes outlive their marks, since the next launch mostly needs them again.
static bool reclaim_stale_planes(struct history *history)
{
    if (history->reclaimed_at == history->dropped + history->oldest)
        return false;
    history->reclaimed_at = history->dropped + history->oldest;
    for (struct cells *cells = history->members; cells; cells = cells->next)
        for (enum plane plane = 0; plane < PLANE_COUNT; plane++)
            if (cells->newest[plane] < history->oldest)
                plane_drop(cells, history, plane);
    return true;
}

static bool make_planes(struct cells *cells, struct history *history, enum plane first)
{
    enum plane last = first == PLANE_WRITE ? first : first + 1;
    if (plane_bytes(cells) * (last - first + 1) > history->spare_bytes)
        return false;
    for (enum plane plane = first; plane <= last; plane++)
        cells->planes[plane] = plane_new(cells, history);
    drop_lone_planes(cells, history);
    return cells->planes[first];
}

bool cells_prepare(struct cells *cells, struct history *history, uint32_t width, enum plane plane)
{
    if ((cells->width == 0 || width < cells->width) && !narrow(cells, history, width))
        return false;
    return cells->planes[plane] || make_planes(cells, history, plane) ||
           (reclaim_stale_planes(history) && make_planes(cells, history, plane));
}
