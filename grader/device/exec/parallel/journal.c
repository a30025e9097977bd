#include "device/exec/parallel/journal.h"

#include "device/watch/bits.h"

#include <stdlib.h>

enum entry_kind {
    ENTRY_ACCESS,
    ENTRY_BARRIER,
    ENTRY_WARP_SYNC,
    ENTRY_TOUCH,
};

struct entry {
    enum entry_kind kind;
    uint32_t size; // with what follows
};

// Followed by the offsets if a half is scattered, and then by the values.
struct access_entry {
    struct entry entry;
    struct access access;
    atomic_rule *rule;
    bool has_values;
    uint64_t rest[];
};

struct sync_entry {
    struct entry entry;
    uint32_t count; // a barrier's: of the synchronisations that it stands for
    uint32_t warp;
    lane_mask mask;
    bool orders_memory;
};

struct touch_entry {
    struct entry entry;
    struct allocation *allocation;
    enum access_kind kind;
    uint64_t begin, end;
};

#define EACH_ENTRY(entry, span)                                                                         \
    for (const struct entry *entry = entry_at(span, (span).begin); entry != entry_at(span, (span).end); \
         entry = (const struct entry *)((const char *)entry + entry->size))

static const struct entry *entry_at(struct journal_span span, size_t position)
{
    return span.begin == span.end ? NULL : (const struct entry *)(span.journal->entries.data + position);
}

static const struct access_entry *as_access(const struct entry *entry)
{
    return entry->kind == ENTRY_ACCESS ? (const struct access_entry *)entry : NULL;
}

static size_t offset_count(const struct access *access)
{
    return access_has_offsets(access) ? WARP_LANES : 0;
}

// The journal may have moved since the entry was made.
static struct access access_of(const struct access_entry *entry)
{
    struct access access = entry->access;
    access.offsets = entry->rest;
    access.values = entry->rest + offset_count(&access);
    return access;
}

// Lanes side by side in memory, as they are among the values.
struct lane_run {
    uint64_t offset;
    size_t position, size;
};

// Takes the last run out of `lanes`.
static inline struct lane_run take_run(const struct access *access, lane_mask *lanes)
{
    unsigned first = lanes_last(*lanes), half = first / HALF_WARP_LANES, count = 1;
    if (access->shapes[half] == SHAPE_CONTIGUOUS && lanes_in_half(*lanes, half) == UINT16_MAX) {
        first = half * HALF_WARP_LANES;
        count = HALF_WARP_LANES;
    }
    *lanes &= (UINT32_C(1) << first) - 1;
    return (struct lane_run){access_offset(access, first), (size_t)first * access->size,
                             (size_t)count * access->size};
}

// Writing

static void *append(struct journal *journal, enum entry_kind kind, size_t size)
{
    struct entry *entry = (struct entry *)buffer_reserve(&journal->entries, size);
    buffer_resize(&journal->entries, journal->entries.size + size);
    *entry = (struct entry){kind, (uint32_t)size};
    return entry;
}

size_t journal_begin_block(struct journal *journal)
{
    journal->syncs = 0;
    return journal->kept = journal->entries.size;
}

void journal_add_access(struct journal *journal, const struct access *access, atomic_rule *rule,
                        bool may_change)
{
    bool loads = access->kind == ACCESS_LOAD;
    size_t offsets = offset_count(access), bytes = loads && !may_change ? 0 : WARP_LANES * access->size;
    struct access_entry *entry =
        append(journal, ENTRY_ACCESS, sizeof *entry + offsets * sizeof *entry->rest + bytes);
    entry->access = *access;
    entry->access.taint = NULL;
    entry->rule = rule;
    entry->has_values = bytes != 0;
    memcpy(entry->rest, access->offsets, offsets * sizeof *entry->rest);
    unsigned char *values = (unsigned char *)(entry->rest + offsets);
    for (lane_mask lanes = bytes ? access->mask : 0; lanes;) {
        struct lane_run run = take_run(access, &lanes);
        memcpy(values + run.position,
               loads ? access->bytes + run.offset : (const unsigned char *)access->values + run.position,
               run.size);
    }
    journal->length++;
    journal_begin_block(journal);
}

// With no access between, a barrier orders all that the synchronisations before it did.
void journal_add_barrier(struct journal *journal)
{
    buffer_resize(&journal->entries, journal->kept);
    struct sync_entry *entry = append(journal, ENTRY_BARRIER, sizeof *entry);
    entry->count = ++journal->syncs;
}

void journal_add_warp_sync(struct journal *journal, uint32_t warp, lane_mask mask, bool orders_memory)
{
    struct sync_entry *entry = append(journal, ENTRY_WARP_SYNC, sizeof *entry);
    *entry = (struct sync_entry){entry->entry, 1, warp, mask, orders_memory};
    journal->syncs++;
}

static void add_touch(struct journal *journal, struct allocation *allocation, enum access_kind kind,
                      uint64_t *begin, uint64_t *end)
{
    if (*begin < *end) {
        struct touch_entry *entry = append(journal, ENTRY_TOUCH, sizeof *entry);
        *entry = (struct touch_entry){entry->entry, allocation, kind, *begin, *end};
    }
    *begin = UINT64_MAX;
    *end = 0;
}

void journal_add_touches(struct journal *journal, struct allocation *allocation, struct allocation *copy)
{
    add_touch(journal, allocation, ACCESS_LOAD, &copy->read_begin, &copy->read_end);
    add_touch(journal, allocation, ACCESS_STORE, &copy->written_begin, &copy->written_end);
}

// Checking

enum {
    LINE_BYTES = 64
};

// The bytes that have been written, in a table that is never more than half full.
struct written_lines {
    struct written_line {
        uint64_t number, bytes;
    } * slots;
    size_t capacity;
};

static struct written_line *find_line(struct written_lines lines, uint64_t number)
{
    size_t slot = hash_mix(0, number) & (lines.capacity - 1);
    while (lines.slots[slot].bytes && lines.slots[slot].number != number)
        slot = (slot + 1) & (lines.capacity - 1);
    return &lines.slots[slot];
}

// Adds the bytes of a write, or tells whether a load has any that were added.
static bool meets_lines(struct written_lines lines, const struct access *access)
{
    for (lane_mask lanes = access->mask; lanes;) {
        struct lane_run run = take_run(access, &lanes);
        uint64_t from = access->allocation->base + run.offset, to = from + run.size;
        for (uint64_t number = from / LINE_BYTES; number <= (to - 1) / LINE_BYTES; number++) {
            struct written_line *line = find_line(lines, number);
            if (access->kind != ACCESS_LOAD)
                *line = (struct written_line){number, line->bytes | bits_within(number, from, to)};
            else if (line->bytes & bits_within(number, from, to))
                return true;
        }
    }
    return false;
}

// No fewer than it touches.
static size_t line_count(const struct access *access)
{
    size_t count = 0;
    for (lane_mask lanes = access->mask; lanes;)
        count += take_run(access, &lanes).size / LINE_BYTES + 2;
    return count;
}

bool journal_reads_own_writes(struct journal_span span)
{
    size_t written = 0, needed = 0;
    const struct entry *last_load = NULL;
    EACH_ENTRY(entry, span)
    {
        const struct access_entry *noted = as_access(entry);
        if (noted && noted->access.kind != ACCESS_LOAD) {
            struct access access = access_of(noted);
            written += line_count(&access);
        } else if (noted && noted->has_values && written) {
            needed = written;
            last_load = entry;
        }
    }
    if (!last_load)
        return false;

    struct written_lines lines = {.capacity = (size_t)4 << (63 - __builtin_clzll(needed))};
    if (!(lines.slots = calloc(lines.capacity, sizeof *lines.slots)))
        error_out_of_memory();
    bool found = false;
    EACH_ENTRY(entry, span)
    {
        const struct access_entry *noted = as_access(entry);
        if (noted && noted->has_values) {
            struct access access = access_of(noted);
            found = meets_lines(lines, &access);
        }
        if (found || entry == last_load)
            break;
    }
    free(lines.slots);
    return found;
}

bool journal_is_current(struct journal_span span)
{
    EACH_ENTRY(entry, span)
    {
        const struct access_entry *noted = as_access(entry);
        if (!noted || noted->access.kind != ACCESS_LOAD || !noted->has_values)
            continue;
        struct access access = access_of(noted);
        for (lane_mask lanes = access.mask; lanes;) {
            struct lane_run run = take_run(&access, &lanes);
            if (memcmp(access.bytes + run.offset, (const char *)access.values + run.position, run.size) != 0)
                return false;
        }
    }
    return true;
}

// Replaying

static void replay_access(const struct access_entry *entry, struct watch_block *watch)
{
    struct access access = access_of(entry);
    unsigned char *bytes = access.allocation->bytes;
    const unsigned char *values = access.values;
    struct taint unused[ACCESS_MAX_ELEMENTS];
    if (access.kind == ACCESS_ATOMIC) {
        access.changed = 0;
        EACH_LANE_IN(lane, access.mask)
        {
            const unsigned char *operand = values + (size_t)lane * access.size;
            access.changed |= (lane_mask)entry->rule(bytes + access_offset(&access, lane), operand, operand)
                              << lane;
        }
        if (watch)
            watch_atomic(watch, &access, unused);
    } else if (access.kind == ACCESS_STORE) {
        if (watch)
            watch_store(watch, &access);
        // The lowest lane goes last, as in scatter_lanes.
        for (lane_mask lanes = access.mask; lanes;) {
            struct lane_run run = take_run(&access, &lanes);
            memcpy(bytes + run.offset, values + run.position, run.size);
        }
    } else if (watch) {
        watch_load(watch, &access, unused);
    }
}

void journal_replay(struct journal_span span, struct watch_block *watch)
{
    EACH_ENTRY(entry, span)
    {
        const struct sync_entry *sync = (const struct sync_entry *)entry;
        const struct touch_entry *touch = (const struct touch_entry *)entry;
        switch (entry->kind) {
        case ENTRY_ACCESS:
            replay_access(as_access(entry), watch);
            break;
        case ENTRY_BARRIER:
            watch_rehearsed_barrier(watch, sync->count);
            break;
        case ENTRY_WARP_SYNC:
            watch_warp_sync(watch, sync->warp, sync->mask, 0, sync->orders_memory);
            break;
        case ENTRY_TOUCH:
            access_note_touch(touch->allocation, touch->kind, touch->begin, touch->end);
            break;
        }
    }
}
