#include "device/watch/garbage.h"

#include "device/watch/bits.h"
#include "device/watch/pending.h"
#include "device/watch/suspects.h"
#include "device/watch/words.h"

enum {
    MOST_ORIGINS = 4096,
    ORIGIN_BUCKETS = 256,
    MOST_READS = 1024, // by warps, of an origin that has been reported
};

enum source {
    FROM_GLOBAL,
    FROM_MANAGED,
    FROM_SHARED,
    FROM_PENDING_COPY,
    FROM_OWN_VARIABLE,
    FROM_OWN_ARRAY,
    FROM_ABSENT_LANE,
};

// A line's first read of undefined bytes in one target, in the latest launch that made one.
struct first_read {
    enum source source;
    uint32_t site;
    struct target target;
    struct operation launch;
    uint32_t block, thread;
    uint64_t offset; // or the lane that a shuffle read
    uint32_t size;
    enum access_kind kind;
    uint32_t arguments;
    bool may_be_padding, in_row_padding;
    const struct allocation *tail_of; // the buffer, if nothing from here to its end was set
};

struct garbage_origin {
    struct first_read read;
    uint32_t next; // in its bucket
    bool reported;
    uint32_t reads; // since then
    // Results in global memory that are still being followed:
    uint64_t result_count;
    uint32_t result_site;
    bool stays_in_tail;
    uint64_t copies_before; // to the host, before the first
};

struct garbage_origins {
    struct garbage_origin *items;
    size_t count;
    uint32_t buckets[ORIGIN_BUCKETS]; // by site, since every read of garbage looks here
    uint64_t reads, copies_back;
    struct arena *arena;
};

struct garbage_origins *garbage_origins_new(struct arena *arena)
{
    struct garbage_origins *origins = ARENA_NEW(arena, struct garbage_origins);
    origins->arena = arena;
    return origins;
}

static struct garbage_origin *origin_numbered(const struct watch *watch, uint32_t number)
{
    return number && number <= watch->origins->count ? &watch->origins->items[number - 1] : NULL;
}

// Reads

uint64_t garbage_reads(const struct watch *watch)
{
    return watch->origins->reads;
}

// The number for this line and target. `*fresh` is the read to fill in if it is the launch's first, else
// NULL.
static uint32_t find_origin(struct watch_block *block, uint32_t site, struct target target, uint32_t thread,
                            struct first_read **fresh)
{
    struct garbage_origins *origins = block->watch->origins;
    const struct operation *launch = &block->launch->operation;
    origins->reads++;
    uint32_t *bucket = &origins->buckets[site % ORIGIN_BUCKETS], number = *bucket;
    for (; number; number = origins->items[number - 1].next) {
        const struct first_read *read = &origins->items[number - 1].read;
        if (read->site == site && read->target.id == target.id && read->launch.kernel == launch->kernel)
            break;
    }
    if (!number && origins->count < MOST_ORIGINS) {
        ARENA_PUSH(origins->arena, origins->items, origins->count)->next = *bucket;
        number = *bucket = (uint32_t)origins->count;
    }
    *fresh = number && origins->items[number - 1].read.launch.serial != launch->serial
                 ? &origins->items[number - 1].read
                 : NULL;
    if (*fresh)
        **fresh = (struct first_read){
            .site = site, .target = target, .launch = *launch, .block = block->number, .thread = thread};
    return number;
}

uint32_t garbage_origin_of(struct watch_block *block, const struct access *access, unsigned lane,
                           uint64_t offset)
{
    const struct allocation *allocation = access->allocation;
    const struct shadow *shadow = shadow_of(block, access);
    struct target target = target_at(block->launch, allocation, offset);
    struct first_read *read;
    uint32_t number = find_origin(block, access->site, target, access->warp * WARP_LANES + lane, &read);
    if (!read)
        return number;
    if (allocation)
        read->source = shadow->defined.host_writes ? FROM_MANAGED : FROM_GLOBAL;
    else
        read->source = pending_covers(block, offset) ? FROM_PENDING_COPY : FROM_SHARED;
    read->offset = offset;
    read->size = access->size / MAX(access->elements, 1);
    read->kind = access->kind;
    read->arguments = words_find_arguments(block->launch, allocation);
    read->in_row_padding = shadow->has_padding && offset % allocation->pitch >= allocation->row_bytes;
    if (allocation && shadow->defined.map && !bits_any(shadow->defined.map, offset, allocation->size) &&
        !shadow->has_padding)
        read->tail_of = allocation;
    // Padding comes after data, and a later block may hold nothing else.
    bool follows_data =
        shadow->defined.map && offset > target.start && bits_any(shadow->defined.map, target.start, offset);
    read->may_be_padding =
        read->source != FROM_PENDING_COPY && (follows_data || (!allocation && block->number > 0));
    return number;
}

// PTX names no local variable, so all from one source count as one target.
static uint32_t own_origin(struct watch_block *block, enum source source, uint32_t thread, uint32_t site,
                           uint32_t lane)
{
    // Libraries leave the spare slots of their arrays as they are.
    if (!block->watch->config.findings || !site)
        return 0;
    struct first_read *read;
    uint32_t number = find_origin(block, site, (struct target){.id = UINT64_MAX - source}, thread, &read);
    if (read) {
        read->source = source;
        read->offset = lane;
        read->may_be_padding = source != FROM_OWN_VARIABLE;
    }
    return garbage_is_exhausted(block->watch, number) ? 0 : number;
}

uint32_t watch_unset_read(struct watch_block *block, enum unset_kind kind, uint32_t thread, uint32_t site)
{
    return own_origin(block, kind == UNSET_VARIABLE ? FROM_OWN_VARIABLE : FROM_OWN_ARRAY, thread, site, 0);
}

uint32_t watch_absent_lane(struct watch_block *block, uint32_t thread, uint32_t source_lane, uint32_t site)
{
    return own_origin(block, FROM_ABSENT_LANE, thread, site, source_lane);
}

bool garbage_is_exhausted(struct watch *watch, uint32_t number)
{
    struct garbage_origin *origin = origin_numbered(watch, number);
    watch->origins->reads++;
    if (origin && origin->reported && origin->reads < MOST_READS)
        origin->reads++;
    return origin && origin->reads == MOST_READS;
}

// Findings

static const char *deed_of(struct arena *arena, const struct first_read *read)
{
    const uint32_t *shape = read->launch.block;
    switch (read->source) {
    case FROM_OWN_VARIABLE:
        return "computes with a local variable, which nothing has given a value";
    case FROM_OWN_ARRAY:
        return "reads an element of a local array, which nothing has given a value";
    case FROM_ABSENT_LANE:
        return arena_printf(
            arena, "shuffles from lane %u, which %s, so the value is undefined", (unsigned)read->offset,
            read->thread / WARP_LANES * WARP_LANES + read->offset >= (uint64_t)shape[0] * shape[1] * shape[2]
                ? "does not exist in a block of this size"
                : "has returned or takes no part in the call");
    case FROM_PENDING_COPY:
        return arena_printf(arena, "%s %s, which an asynchronous copy may not have filled yet",
                            words_verb(read->kind),
                            words_element(arena, &read->target, read->offset, read->size));
    default:
        return arena_printf(
            arena, "%s %s%s, which nothing has given a value", words_verb(read->kind),
            words_element(arena, &read->target, read->offset, read->size),
            read->target.origin.call || read->target.origin.site ? " allocated at line {other}" : "");
    }
}

static const char *remedy_for(const struct first_read *read)
{
    switch (read->source) {
    case FROM_OWN_VARIABLE:
    case FROM_OWN_ARRAY:
        return "A kernel's variables do not start at 0. Give each a value where it is declared, as in `float "
               "sum = 0;` or `int counts[8] = {0};`. Each thread has its own copy: an array that threads "
               "fill together must be `__shared__`.";
    case FROM_ABSENT_LANE:
        return "Let all 32 lanes make the call: launch whole warps, and give the threads that have no data a "
               "neutral value, such as 0 for a sum, where they now return. Or use the shuffled value only if "
               "its lane takes part.";
    case FROM_SHARED:
        return "Shared memory starts with garbage in every block. Write each element that will be read, with "
               "0 for those that have no data, and then call __syncthreads().";
    case FROM_PENDING_COPY:
        return "__syncthreads() does not wait for such a copy. The thread that began it must commit it and "
               "wait for it, as with __pipeline_commit() and __pipeline_wait_prior(0). Other threads may "
               "read it after a __syncthreads() that follows the wait.";
    case FROM_MANAGED:
        return "Memory from cudaMallocManaged often holds zeros, but nothing promises that. Give it a value "
               "on the host, or with cudaMemset, before the launch.";
    case FROM_GLOBAL:
        break;
    }
    if (read->target.origin.site)
        return "Memory from malloc or new starts with garbage. Give it a value before it is read.";
    return "Memory from cudaMalloc starts with garbage. Fill it first with cudaMemcpy, cudaMemset or a "
           "kernel, and check that the size is in bytes and covers all of it.";
}

static bool has_other_cause(const struct finding_log *log, const struct first_read *read)
{
    // A copy or a launch that was refused is why a buffer was left empty.
    if (read->target.origin.call &&
        (finding_log_has(log, FINDING_BAD_COPY) || finding_log_has(log, FINDING_BAD_LAUNCH)))
        return true;
    return (read->in_row_padding && finding_log_has(log, FINDING_OUT_OF_BOUNDS)) ||
           (read->launch.from_library && read->source == FROM_SHARED && !read->site);
}

// What became of the garbage.
struct effect {
    const char *words; // completes "The garbage ..."
    uint32_t site;
    uint64_t count;
    const char *excuse; // makes it advice, and leads the remedy
};

static void report(struct watch *watch, struct garbage_origin *origin, struct effect effect)
{
    const struct first_read *read = &origin->read;
    struct finding_log *log = watch->config.log;
    origin->reported |= !effect.excuse;
    struct suspect_key key = {.kind = read->source == FROM_ABSENT_LANE ? FINDING_WARP_MASK
                                                                       : FINDING_UNINITIALIZED,
                              .advice = effect.excuse,
                              .kernel = read->launch.kernel,
                              .target = read->target.id,
                              .sites = {read->site},
                              .spans_kernels = read->source == FROM_GLOBAL || read->source == FROM_MANAGED};
    // A mask that leaves out its callers leaves out the lanes that they read too.
    if (has_other_cause(log, read) || (key.kind == FINDING_WARP_MASK && watch->has_unnamed_lanes) ||
        suspects_repeat(watch->suspects, &key, effect.count))
        return;

    struct arena *arena = watch->arena;
    bool has_other = read->target.origin.call || read->target.origin.site;
    struct log_entry entry = {
        .kind = key.kind,
        .place = {read->site, read->site ? 0 : read->launch.call},
        .remedy = effect.excuse ? arena_printf(arena, "%s Otherwise: %s", effect.excuse, remedy_for(read))
                                : remedy_for(read),
        .other = read->target.origin,
        .other_label = has_other ? "allocated here" : NULL,
        .count = effect.count};
    words_place_thread(&entry, &read->launch, read->block, read->thread);
    const char *where = effect.site && effect.site != read->site
                            ? arena_printf(arena, " at line %u", finding_log_line(log, effect.site))
                            : "";
    entry.message = words_sentence(
        arena, "%s %s. The garbage %s%s.%s", words_thread(arena, &read->launch, read->block, read->thread),
        deed_of(arena, read), effect.words, where, words_arguments(arena, &read->launch, read->arguments));
    // With several streams, the write that this read ran ahead of may come after the launch.
    bool may_be_race = key.spans_kernels && !tracks_are_one(watch->tracks);
    suspects_add(watch->suspects, &key, &entry,
                 may_be_race || key.advice ? LOG_AT_RUN_END : LOG_AT_LAUNCH_END);
}

void watch_undefined_use(struct watch_block *block, uint32_t warp, uint32_t site, enum undefined_use use,
                         const struct taint *taint)
{
    static const char *const effects[] = {
        [USE_BRANCH] = "decides a condition",
        [USE_ADDRESS] = "is used as an index or a pointer",
        [USE_PRINT] = "is printed",
    };
    (void)warp;
    struct garbage_origin *origin = origin_numbered(block->watch, taint->origin);
    if (use == USE_ADDRESS)
        block->launch->garbage_site = site;
    if (!origin || block->launch->diverged)
        return;
    // The upper lanes of a reduction compare what they get like the others, and nobody reads their answer.
    bool is_spare_lane = use == USE_BRANCH && origin->read.source == FROM_ABSENT_LANE;
    report(
        block->watch, origin,
        (struct effect){effects[use], site, lanes_count(taint->undefined),
                        is_spare_lane ? "This does no harm if that thread's result is never used." : NULL});
}

static void report_results(struct watch *watch, struct garbage_origin *origin, const char *excuse)
{
    report(watch, origin,
           (struct effect){excuse ? "is computed with and stored" : "goes into a result", origin->result_site,
                           MAX(origin->result_count, 1), excuse});
    origin->result_count = 0;
}

static const char PADDING_EXCUSE[] =
    "This does no harm if it is padding, and the host never uses what comes of it.";

bool garbage_note_result(struct watch_block *block, uint32_t number, lane_mask lanes,
                         const struct access *store)
{
    struct watch *watch = block->watch;
    struct garbage_origin *origin = origin_numbered(watch, number);
    if (!origin || block->launch->diverged)
        return false;
    if (!origin->result_count) {
        origin->result_site = store->site;
        origin->stays_in_tail = store->allocation == origin->read.tail_of;
        origin->copies_before = watch->origins->copies_back;
    }
    origin->result_count += lanes_count(lanes);
    bool may_be_padding = origin->read.may_be_padding && !origin->reported;
    if (may_be_padding && !shadow_of(block, store)->defined.host_writes)
        return true;
    // Which part of managed memory the host goes on to read is not seen.
    report_results(watch, origin,
                   may_be_padding && origin->read.source == FROM_MANAGED ? PADDING_EXCUSE : NULL);
    return false;
}

void garbage_note_copy_back(struct watch *watch, uint32_t number)
{
    struct garbage_origin *origin = origin_numbered(watch, number);
    watch->origins->copies_back++;
    if (!origin || origin->reported)
        return;
    report_results(watch, origin, NULL);
    if (tracks_are_one(watch->tracks))
        suspects_log(watch->suspects, LOG_AT_LAUNCH_END);
}

// Where the host took nothing at all, there is no telling which part was meant as the result. Only garbage
// that stays in the unset end of its own buffer then gets the benefit of the doubt.
void garbage_finish(struct watch *watch)
{
    struct garbage_origins *origins = watch->origins;
    for (struct garbage_origin *origin = origins->items; origin < origins->items + origins->count; origin++) {
        bool is_padding = origin->copies_before < origins->copies_back || origin->stays_in_tail ||
                          origin->read.source == FROM_MANAGED;
        if (origin->result_count && !origin->reported)
            report_results(watch, origin, is_padding ? PADDING_EXCUSE : NULL);
    }
}
