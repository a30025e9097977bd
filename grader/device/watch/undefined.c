#include "device/watch/undefined.h"

#include "device/watch/bits.h"
#include "device/watch/suspects.h"
#include "device/watch/words.h"

#include <stdlib.h>

enum {
    MOST_ORIGINS = 4096,
    ORIGIN_BUCKETS = 256,
};

// A line's first read of undefined bytes in one target. Taints name it by its index, from 1.
struct origin {
    uint32_t site;
    struct target target;
    struct operation launch;
    uint32_t block, thread;
    uint64_t offset;
    uint32_t size;
    enum access_kind kind;
    enum ptx_space space; // local stands for registers too
    uint32_t arguments;
    uint32_t next; // in its bucket
};

struct origins {
    struct origin *items;
    size_t count;
    uint32_t buckets[ORIGIN_BUCKETS];
    struct arena *arena;
};

struct origins *origins_new(struct arena *arena)
{
    struct origins *origins = ARENA_NEW(arena, struct origins);
    origins->arena = arena;
    return origins;
}

// The maps

static void drop_carried(struct definedness *defined)
{
    free(defined->carried);
    free(defined->computed);
    defined->carried = defined->computed = NULL;
}

void definedness_destroy(struct definedness *defined)
{
    drop_carried(defined);
    free(defined->map);
    defined->map = NULL;
}

static void make_map(struct shadow *shadow)
{
    struct definedness *defined = &shadow->defined;
    if (defined->map)
        return;
    defined->map = watch_allocate(bits_words(shadow->cells.size), sizeof *defined->map);
    if (defined->missing == 0)
        bits_assign(defined->map, 0, shadow->cells.size, true);
}

static void define(struct shadow *shadow, uint64_t from, uint64_t to)
{
    struct definedness *defined = &shadow->defined;
    if (defined->missing == 0)
        return;
    if (to - from == shadow->cells.size) {
        definedness_destroy(defined);
        defined->missing = 0;
        return;
    }
    make_map(shadow);
    defined->missing -= bits_assign(defined->map, from, to, true);
}

void undefined_begin_block(struct watch_block *block)
{
    const struct watch_launch_info *info = &block->launch->info;
    struct definedness *defined = &block->shared.defined;
    if (defined->map)
        memset(defined->map, 0, bits_words(info->shared_bytes) * sizeof *defined->map);
    if (defined->carried)
        drop_carried(defined);
    defined->missing = info->shared_bytes;
    for (size_t i = 0; i < info->shared_variable_count; i++) {
        const struct shared_variable *variable = &info->shared_variables[i];
        if (variable->starts_zeroed)
            define(&block->shared, variable->offset, variable->offset + variable->size);
    }
}

// `origin` is 0 when no kernel has read the bytes on their way here.
static void undefine(struct shadow *shadow, uint64_t from, uint64_t to, uint32_t origin, bool computed)
{
    struct definedness *defined = &shadow->defined;
    if (defined->host_writes)
        return;
    make_map(shadow);
    defined->missing += bits_assign(defined->map, from, to, false);
    shadow->gate.quiet_in = 0;
    if (origin && !defined->carried) {
        defined->carried = watch_allocate(bits_words(shadow->cells.size), sizeof *defined->carried);
        defined->computed = watch_allocate(bits_words(shadow->cells.size), sizeof *defined->computed);
    }
    if (defined->carried) {
        bits_assign(defined->carried, from, to, origin != 0);
        bits_assign(defined->computed, from, to, computed);
    }
    if (origin)
        defined->origin = origin;
}

// An element with some defined bytes counts as defined: it is a struct's field, loaded with its padding.
static bool is_undefined(const struct definedness *defined, uint64_t from, uint64_t to)
{
    return defined->missing && (!defined->map || !bits_any(defined->map, from, to));
}

// Findings

// The index for this line and target, or 0 if there are too many. `*is_new` if it is the launch's first read.
static uint32_t find_origin(struct watch_block *block, uint32_t site, uint64_t target, bool *is_new)
{
    struct origins *origins = block->watch->origins;
    uint32_t *bucket = &origins->buckets[site % ORIGIN_BUCKETS], index = *bucket;
    for (; index; index = origins->items[index - 1].next) {
        const struct origin *origin = &origins->items[index - 1];
        if (origin->site == site && origin->target.id == target &&
            origin->launch.kernel == block->launch->operation.kernel)
            break;
    }
    *is_new = index ? origins->items[index - 1].launch.serial != block->gate.operation
                    : origins->count < MOST_ORIGINS;
    if (!index && *is_new) {
        ARENA_PUSH(origins->arena, origins->items, origins->count)->next = *bucket;
        index = *bucket = (uint32_t)origins->count;
    }
    return index;
}

static void keep_origin(struct watch_block *block, uint32_t index, struct origin origin)
{
    struct origin *kept = &block->watch->origins->items[index - 1];
    origin.launch = block->launch->operation;
    origin.block = block->number;
    origin.next = kept->next;
    *kept = origin;
}

static uint32_t origin_of(struct watch_block *block, const struct access *access, unsigned lane,
                          uint64_t offset)
{
    struct target target = target_at(block->launch, access->allocation, offset);
    bool is_new;
    uint32_t index = find_origin(block, access->site, target.id, &is_new);
    if (is_new)
        keep_origin(block, index,
                    (struct origin){.site = access->site,
                                    .target = target,
                                    .thread = access->warp * WARP_LANES + lane,
                                    .offset = offset,
                                    .size = access->size / (access->elements ? access->elements : 1),
                                    .kind = access->kind,
                                    .space = access->allocation ? PTX_GLOBAL : PTX_SHARED,
                                    .arguments = words_find_arguments(block->launch, access->allocation)});
    return index;
}

// PTX names no local variable, so all of one kind count as one target.
uint32_t watch_unset_read(struct watch_block *block, enum unset_kind kind, uint32_t thread, uint32_t site)
{
    static const char *const DEEDS[] = {
        [UNSET_VARIABLE] = "computes with a local variable",
        [UNSET_ARRAY] = "reads an element of a local array",
    };
    // Libraries leave the spare slots of their arrays as they are.
    if (!block->watch->config.findings || !site)
        return 0;
    struct target target = {.id = UINT64_MAX - kind, .noun = DEEDS[kind]};
    bool is_new;
    uint32_t index = find_origin(block, site, target.id, &is_new);
    if (is_new)
        keep_origin(block, index,
                    (struct origin){.site = site, .target = target, .thread = thread, .space = PTX_LOCAL});
    return index;
}

static const char *deed_of(struct arena *arena, const struct origin *origin)
{
    return origin->space == PTX_LOCAL
               ? origin->target.noun
               : arena_printf(arena, "%s %s", words_verb(origin->kind),
                              words_element(arena, &origin->target, origin->offset, origin->size));
}

static const char *remedy_for(const struct origin *origin)
{
    if (origin->space == PTX_LOCAL)
        return "A kernel's variables do not start at 0. Give each a value where it is declared, as in `float "
               "sum = 0;` or `int counts[8] = {0};`. Each thread has its own copy: an array that threads "
               "fill together must be `__shared__`.";
    if (origin->space == PTX_SHARED)
        return "Shared memory starts with garbage in every block. Write each element that will be read, with "
               "0 for "
               "those that have no data, and then call __syncthreads().";
    if (origin->target.origin.site)
        return "Memory from malloc or new starts with garbage. Give it a value before it is read.";
    return "Memory from cudaMalloc starts with garbage. Fill it first with cudaMemcpy, cudaMemset or a "
           "kernel, and "
           "check that the size is in bytes and covers all of it.";
}

// `effect` completes "The garbage ...".
static void report(struct watch_block *block, uint32_t index, lane_mask lanes, const char *effect,
                   uint32_t site)
{
    struct watch *watch = block->watch;
    if (index == 0 || index > watch->origins->count || block->launch->diverged)
        return;
    const struct origin *origin = &watch->origins->items[index - 1];
    if (origin->launch.from_library && origin->space == PTX_SHARED && !origin->site)
        return;
    struct finding_log *log = watch->config.log;
    // A copy or a launch that was refused is why a buffer was left empty.
    if (origin->target.origin.call &&
        (finding_log_has(log, FINDING_BAD_COPY) || finding_log_has(log, FINDING_BAD_LAUNCH)))
        return;
    struct suspect_key key = {.kind = FINDING_UNINITIALIZED,
                              .kernel = origin->launch.kernel,
                              .target = origin->target.id,
                              .sites = {origin->site},
                              .spans_kernels = origin->space == PTX_GLOBAL};
    if (suspects_repeat(watch->suspects, &key, lanes_count(lanes)))
        return;

    struct arena *arena = watch->arena;
    bool has_other = origin->target.origin.call || origin->target.origin.site;
    struct log_entry entry = {.kind = FINDING_UNINITIALIZED,
                              .place = {origin->site, origin->site ? 0 : origin->launch.call},
                              .remedy = remedy_for(origin),
                              .other = origin->target.origin,
                              .other_label = has_other ? "allocated here" : NULL,
                              .count = lanes_count(lanes)};
    words_place_thread(&entry, &origin->launch, origin->block, origin->thread);
    const char *where =
        site && site != origin->site ? arena_printf(arena, " at line %u", finding_log_line(log, site)) : "";
    entry.message = words_sentence(arena, "%s %s%s, which nothing has given a value. The garbage %s%s.%s",
                                   words_thread(arena, &origin->launch, origin->block, origin->thread),
                                   deed_of(arena, origin), has_other ? " allocated at line {other}" : "",
                                   effect, where, words_arguments(arena, &origin->launch, origin->arguments));
    // With several streams, the write that this read ran ahead of may come after the launch.
    bool may_be_race = origin->space == PTX_GLOBAL && !tracks_are_one(watch->tracks);
    suspects_add(watch->suspects, &key, &entry, may_be_race ? LOG_AT_RUN_END : LOG_AT_LAUNCH_END);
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
    report(block, taint->origin, taint->undefined, effects[use], site);
    if (use == USE_ADDRESS)
        block->launch->garbage_site = site;
}

// Accesses

bool undefined_load(struct watch_block *block, const struct access *access, struct taint *loaded)
{
    const struct definedness *defined = &shadow_of(block, access)->defined;
    if (defined->missing == 0)
        return false;
    uint32_t elements = access->elements ? access->elements : 1, size = access->size / elements;
    struct taint taints[ACCESS_MAX_ELEMENTS] = {0};
    bool any = false;
    EACH_LANE_IN(lane, access->mask)
    {
        uint64_t from = access_offset(access, lane);
        for (struct taint *taint = taints; taint < taints + elements; taint++, from += size) {
            if (!is_undefined(defined, from, from + size))
                continue;
            bool carried = defined->carried && bits_any(defined->carried, from, from + size);
            if (!taint->origin)
                taint->origin = carried ? defined->origin : origin_of(block, access, lane, from);
            taint->undefined |= 1u << lane;
            if (carried && bits_any(defined->computed, from, from + size))
                taint->computed |= 1u << lane;
            any = true;
        }
    }
    if (any)
        memcpy(loaded, taints, elements * sizeof *taints);
    return any;
}

// Garbage may be computed with in shared memory and then ignored, as a scan does with its padding.
static void store_element(struct watch_block *block, const struct access *access, const struct taint *taint,
                          uint32_t within, uint32_t size)
{
    struct shadow *shadow = shadow_of(block, access);
    lane_mask undefined = taint->undefined & access->mask;
    if (access->allocation && undefined & taint->computed) {
        report(block, taint->origin, undefined & taint->computed, "goes into a result", access->site);
        undefined &= ~taint->computed;
    }
    EACH_LANE_IN(lane, access->mask)
    {
        uint64_t from = access_offset(access, lane) + within;
        if (lanes_have(undefined, lane))
            undefine(shadow, from, from + size, taint->origin, lanes_have(taint->computed, lane));
        else
            define(shadow, from, from + size);
    }
}

void undefined_store(struct watch_block *block, const struct access *access)
{
    if (!access->taint) {
        if (shadow_of(block, access)->defined.missing)
            store_element(block, access, &(struct taint){0}, 0, access->size);
        return;
    }
    uint32_t elements = access->elements ? access->elements : 1, size = access->size / elements;
    for (uint32_t element = 0; element < elements; element++)
        store_element(block, access, &access->taint[element], element * size, size);
}

bool undefined_atomic(struct watch_block *block, const struct access *access, struct taint *loaded)
{
    bool any = undefined_load(block, access, loaded);
    if (access->operation == ATOMIC_EXCHANGE) {
        undefined_store(block, access);
        return any;
    }
    if (!any && !access->taint)
        return false;

    uint32_t elements = access->elements ? access->elements : 1, size = access->size / elements;
    for (uint32_t element = 0; element < elements; element++) {
        struct taint result = access->taint ? access->taint[element] : (struct taint){0};
        if (any && loaded[element].undefined) {
            result.undefined |= loaded[element].undefined;
            result.origin = loaded[element].origin;
        }
        result.computed = result.undefined;
        store_element(block, access, &result, element * size, size);
    }
    return any;
}

void undefined_transfer(struct watch_range to, struct watch_range from, uint64_t size)
{
    struct shadow *target = to.allocation->shadow;
    const struct shadow *source = from.allocation ? from.allocation->shadow : NULL;
    for (uint64_t done = 0, end; done < size; done = end) {
        bool has_map = source && source->defined.missing && source->defined.map;
        end = has_map
                  ? bits_run_end(source->defined.map, from.offset + done, from.offset + size) - from.offset
                  : size;
        if (source && is_undefined(&source->defined, from.offset + done, from.offset + done + 1))
            undefine(target, to.offset + done, to.offset + end, 0, false);
        else
            define(target, to.offset + done, to.offset + end);
    }
}
