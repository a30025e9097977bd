#ifndef WARPGRADE_DEVICE_EXEC_OPS_FAST_ACCESS_H
#define WARPGRADE_DEVICE_EXEC_OPS_FAST_ACCESS_H

// What the fast loads and stores share: their form, their bounds and their events.

#include "device/exec/ops/access.h"
#include "device/exec/ops/shape.h"

#include <stdalign.h>

// A taken branch costs as much as several vector instructions.
#define RARELY(condition) __builtin_expect((condition) != 0, false)

enum {
    PREFETCH_STRIDES = 4
};

// The size of an element, and how many.
#define FAST_SIZES(X, with) \
    X(with, 1, 1) X(with, 2, 1) X(with, 4, 1) X(with, 8, 1) X(with, 4, 2) X(with, 4, 4) X(with, 8, 2)

// All are constants in each handler.
struct access_form {
    enum access_kind kind;
    enum ptx_space space; // global, which stands for generic and constant too; shared; or local
    bool watched;
    size_t element_size, elements;
};

// Addresses from `origin + begin` up to `origin + end` are at `bytes + offset`.
struct bounds {
    unsigned char *bytes;
    uint64_t origin, begin, end;
};

LANES_INLINE size_t size_of(struct access_form form)
{
    return form.element_size * form.elements;
}

LANES_INLINE size_t row_lane_size(struct access_form form)
{
    return form.element_size == sizeof(uint64_t) ? sizeof(uint64_t) : sizeof(uint32_t);
}

LANES_INLINE struct bounds bounds_of(struct access_form form, const struct op *op, const struct warp *warp)
{
    if (form.space == PTX_SHARED) {
        uint32_t end = op->rows[ACCESS_SHARED_END];
        return (struct bounds){warp->shared, SHARED_START, op->rows[ACCESS_SHARED_BEGIN],
                               end < warp->shared_bytes ? end : warp->shared_bytes};
    }
    if (form.space == PTX_LOCAL) {
        const struct activation *activation = warp_activation(warp);
        return (struct bounds){warp->local, LOCAL_START,
                               activation->local_base + activation->routine->addressable - LOCAL_START,
                               activation->local_top - LOCAL_START};
    }
    const struct allocation *allocation = op->extra;
    return (struct bounds){allocation->bytes, allocation->base, 0, allocation->live_size};
}

LANES_INLINE uint64_t address_of(struct access_form form, const struct op *op, const unsigned char *frame,
                                 size_t lane)
{
    const void *row = frame + op->rows[ACCESS_ADDRESS];
    return form.space == PTX_SHARED
               ? ((const uint32_t *)row)[lane] + op->rows[ACCESS_OFFSET]
               : ((const uint64_t *)row)[lane] + (uint64_t)(int32_t)op->rows[ACCESS_OFFSET];
}

LANES_INLINE void read_element(unsigned char *row, size_t lane, const unsigned char *element,
                               struct access_form form)
{
    uint16_t two;
    if (form.element_size == sizeof(uint64_t))
        ((uint64_t *)row)[lane] = *(const loose_uint64 *)element;
    else if (form.element_size == sizeof(uint32_t))
        ((uint32_t *)row)[lane] = *(const loose_uint32 *)element;
    else if (form.element_size == sizeof two)
        ((uint32_t *)row)[lane] = *(uint16_t *)memcpy(&two, element, sizeof two);
    else
        ((uint32_t *)row)[lane] = *element;
}

// A warp tends to follow the one before it, or its own last round, at a steady stride. The processor does not
// see that, since one handler serves every load. The offsets are of three of the bytes that it touches now.
LANES_INLINE void prefetch_next(struct access_form form, const struct op *op, const unsigned char *bytes,
                                uint64_t first, uint64_t middle, uint64_t last)
{
    if (form.space != PTX_GLOBAL || form.elements == MAX_ROW_ELEMENTS)
        return;
    intptr_t stride = (int32_t)((uint32_t)first - op->rows[ACCESS_LAST_OFFSET]);
    ((struct op *)op)->rows[ACCESS_LAST_OFFSET] = (uint32_t)first;
    uintptr_t ahead = (uintptr_t)bytes + (uintptr_t)(stride * PREFETCH_STRIDES);
    __builtin_prefetch((const void *)(ahead + first));
    __builtin_prefetch((const void *)(ahead + middle));
    __builtin_prefetch((const void *)(ahead + last));
}

// A store's values, lane after lane.
LANES_INLINE const unsigned char *pack_lanes(unsigned char *restrict to, const struct op *op,
                                             unsigned char *frame, struct access_form form)
{
    if (form.elements == 1 && form.element_size >= sizeof(uint32_t))
        return OP_ROW(0);
    const unsigned char *rows[MAX_ROW_ELEMENTS];
    for (size_t i = 0; i < form.elements; i++)
        rows[i] = OP_ROW(i);
#pragma GCC unroll 1
    EACH_LANE(lane)
    for (size_t i = 0; i < form.elements; i++)
        memcpy(to + (lane * form.elements + i) * form.element_size, rows[i] + lane * row_lane_size(form),
               form.element_size);
    return to;
}

// Events

LANES_INLINE void describe(struct access *access, struct access_form form, const unsigned char *bytes,
                           const struct op *op, lane_mask mask, const struct warp *warp)
{
    access->kind = form.kind;
    access->order = ORDER_PLAIN;
    access->scope = SCOPE_BLOCK;
    access->site = warp_site(warp, op);
    access->warp = warp->index;
    access->mask = mask;
    access->size = (uint32_t)size_of(form);
    access->elements = (uint32_t)form.elements;
    access->continues = false;
    access->allocation = form.space == PTX_SHARED ? NULL : op->extra;
    access->bytes = bytes;
    access->taint = NULL;
}

__attribute__((noinline, cold)) static void take_taint(const struct op *op, lane_mask mask, struct warp *warp,
                                                       const struct taint *taints, size_t elements)
{
    for (size_t i = 0; i < elements; i++)
        taint_set(warp, op->rows[i], mask, taints[i]);
}

LANES_INLINE void report_load(const struct access *access, struct access_form form, const struct op *op,
                              struct warp *warp)
{
    struct taint taints[MAX_ROW_ELEMENTS];
    if (form.space == PTX_GLOBAL && access->allocation->kind == ALLOCATION_CONSTANT) {
        warp->launch->counts.constant_loads++;
        watch_constant_load(warp->watch, access);
    } else if (watch_load(warp->watch, access, taints)) {
        take_taint(op, access->mask, warp, taints, form.elements);
    }
}

LANES_INLINE bool is_host_visible(struct access_form form, const struct op *op)
{
    return form.space == PTX_GLOBAL && RARELY(access_is_host_visible(op->extra));
}

// A load may have met the warp's first undefined value.
LANES_INLINE void go_on(OP_PARAMETERS)
{
    (RARELY(warp->tracking) ? taint_run : op[1].run)(op + 1, frame, mask, warp);
}

#endif
