#include "device/watch/undefined.h"

#include "device/watch/bits.h"
#include "device/watch/garbage.h"

#include <stdlib.h>

enum {
    MOST_LOOKS = 16 // for the untouched pages of one managed buffer
};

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

static void define_touched_pages(struct watch *watch, struct shadow *shadow)
{
    uint64_t size = shadow->cells.size, at = 0;
    if (shadow->defined.looks++ == MOST_LOOKS)
        define(shadow, 0, size);
    while (shadow->defined.missing && at < size &&
           (at = memory_next_touched(watch->config.memory, shadow->allocation, at)) < size) {
        define(shadow, at, MIN(at + MEMORY_PAGE, size));
        at += MEMORY_PAGE;
    }
}

static void update_managed(struct watch *watch, bool trusts_host)
{
    struct cells *cells = watch->has_unset_managed ? watch->global.members : NULL;
    for (watch->has_unset_managed = false; cells; cells = cells->next) {
        struct shadow *shadow = shadow_with_cells(cells);
        if (!shadow->defined.host_writes || !shadow->defined.missing)
            continue;
        if (trusts_host)
            define(shadow, 0, cells->size);
        else
            define_touched_pages(watch, shadow);
        watch->has_unset_managed |= shadow->defined.missing != 0;
    }
}

void undefined_begin_launch(struct watch *watch)
{
    update_managed(watch, false);
}

void undefined_trust_host(struct watch *watch)
{
    update_managed(watch, true);
}

// `origin` is 0 when no kernel has read the bytes on their way here.
static void undefine(struct shadow *shadow, uint64_t from, uint64_t to, uint32_t origin, bool computed)
{
    struct definedness *defined = &shadow->defined;
    if (defined->host_writes) {
        define(shadow, from, to);
        return;
    }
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

void undefined_set_shared(struct watch_block *block, uint64_t offset, uint64_t size, bool is_defined)
{
    if (is_defined)
        define(&block->shared, offset, offset + size);
    else
        undefine(&block->shared, offset, offset + size, 0, false);
}

// Accesses

// Those of the lanes whose `size` bytes, from `within` their access, have some bit set.
static lane_mask lanes_with_any(const uint64_t *map, const struct access *access, lane_mask lanes,
                                uint32_t within, uint32_t size)
{
    lane_mask found = 0;
    for (unsigned half = 0; map && half < 2; half++) {
        lane_mask these = lanes_in_half(lanes, half) << half * HALF_WARP_LANES;
        if (these && access->shapes[half] != SHAPE_SCATTERED) {
            uint64_t from = access_offset(access, lanes_first(these)),
                     to = access_offset(access, lanes_last(these)) + access->size;
            if (!bits_any(map, from, to))
                continue;
            if (bits_all(map, from, to)) {
                found |= these;
                continue;
            }
        }
        EACH_LANE_IN(lane, these)
        {
            uint64_t from = access_offset(access, lane) + within;
            found |= (lane_mask)bits_any(map, from, from + size) << lane;
        }
    }
    return found;
}

// An element with some defined bytes counts as defined: it is a struct's field, loaded with its padding.
bool undefined_load(struct watch_block *block, const struct access *access, struct taint *loaded)
{
    struct shadow *shadow = shadow_of(block, access);
    const struct definedness *defined = &shadow->defined;
    if (defined->missing == 0)
        return false;
    uint32_t elements = MAX(access->elements, 1), size = access->size / elements;
    struct taint taints[ACCESS_MAX_ELEMENTS];
    bool any = false;
    for (uint32_t element = 0, within = 0; element < elements; element++, within += size) {
        lane_mask undefined =
            access->mask & ~lanes_with_any(defined->map, access, access->mask, within, size);
        taints[element] = (struct taint){0};
        if (!undefined)
            continue;
        lane_mask carried = lanes_with_any(defined->carried, access, undefined, within, size);
        unsigned lane = lanes_first(undefined);
        uint32_t origin = lanes_have(carried, lane)
                              ? defined->origin
                              : garbage_origin_of(block, access, lane, access_offset(access, lane) + within);
        if (garbage_is_exhausted(block->watch, origin)) {
            define(shadow, 0, shadow->cells.size);
            shadow->judged_in = 0;
            return false;
        }
        taints[element] = (struct taint){
            undefined, lanes_with_any(defined->computed, access, carried, within, size), origin};
        any = true;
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
    lane_mask undefined = taint->undefined & access->mask, computed = undefined & taint->computed;
    if (access->allocation && computed && !garbage_note_result(block, taint->origin, computed, access))
        undefined &= ~computed;
    // Lanes that are alike and store side by side go as one range.
    for (lane_mask rest = undefined || shadow->defined.missing ? access->mask : 0; rest;) {
        unsigned lane = lanes_first(rest);
        lane_mask alike = !lanes_have(undefined, lane) ? ~undefined
                          : lanes_have(computed, lane) ? computed
                                                       : undefined & ~computed;
        uint64_t from = access_offset(access, lane) + within, to = from;
        for (; rest & -rest & alike && access_offset(access, lanes_first(rest)) + within == to;
             rest &= rest - 1)
            to += size;
        if (lanes_have(undefined, lane))
            undefine(shadow, from, to, taint->origin, lanes_have(computed, lane));
        else
            define(shadow, from, to);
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

// The end of the run of bytes from `from` that are all defined or all not.
static uint64_t run_end(const struct definedness *defined, uint64_t from, uint64_t to, bool *is_defined)
{
    *is_defined = !defined->missing || (defined->map && bits_any(defined->map, from, from + 1));
    return defined->missing && defined->map ? bits_run_end(defined->map, from, to) : to;
}

uint64_t undefined_leading_bytes(struct watch_range range, uint64_t size)
{
    const struct definedness *defined = &((const struct shadow *)range.allocation->shadow)->defined;
    bool is_defined;
    uint64_t end = run_end(defined, range.offset, range.offset + size, &is_defined);
    return defined->host_writes ? size : is_defined ? end - range.offset : 0;
}

void undefined_copy_back(struct watch *watch, struct watch_range from, uint64_t size)
{
    const struct definedness *defined = &((const struct shadow *)from.allocation->shadow)->defined;
    bool has_results = false, is_defined;
    for (uint64_t at = from.offset, end; defined->computed && !has_results && at < from.offset + size;
         at = end) {
        end = run_end(defined, at, from.offset + size, &is_defined);
        has_results = !is_defined && bits_any(defined->computed, at, end);
    }
    garbage_note_copy_back(watch, has_results ? defined->origin : 0);
}

void undefined_transfer(struct watch_range to, struct watch_range from, uint64_t size)
{
    struct shadow *target = to.allocation->shadow;
    const struct shadow *shadow = from.allocation ? from.allocation->shadow : NULL;
    const struct definedness *source =
        shadow && !shadow->defined.host_writes ? &shadow->defined : &(struct definedness){0};
    for (uint64_t at = from.offset, end, shift = to.offset - from.offset; at < from.offset + size; at = end) {
        bool is_defined;
        end = run_end(source, at, from.offset + size, &is_defined);
        bool computed = !is_defined && source->computed && bits_any(source->computed, at, end);
        if (is_defined)
            define(target, at + shift, end + shift);
        else
            undefine(target, at + shift, end + shift, computed ? source->origin : 0, computed);
    }
}
