#ifndef WARPGRADE_DEVICE_EXEC_OPS_FAST_LANES_H
#define WARPGRADE_DEVICE_EXEC_OPS_FAST_LANES_H

// Any lanes, as long as all are aligned and within the region that the op used last.

#include "device/exec/ops/fast_access.h"
#include "device/exec/ops/unset.h"

// Whether the lanes are among those of a contiguous warp that would all be within bounds. `start` is its
// offset.
LANES_INLINE bool find_run(uint64_t *start, struct access_form form, struct bounds bounds,
                           const struct op *op, unsigned char *frame, lane_mask mask)
{
    size_t size = size_of(form), low = lanes_first(mask), high = lanes_last(mask);
    uint64_t first = address_of(form, op, frame, low) - low * size,
             room = bounds.end - bounds.begin - size * WARP_LANES;
    *start = first - bounds.origin;
    if (address_of(form, op, frame, high) != first + high * size || first % size || (int64_t)room < 0 ||
        *start - bounds.begin > room)
        return false;
    if (high - low < 2)
        return true;
    const void *row = OP_ROW(ACCESS_ADDRESS);
    uint64_t in_row = first - (uint64_t)(int32_t)op->rows[ACCESS_OFFSET];
    return !(mask & ~(form.space == PTX_SHARED ? lanes_in_step_32(row, (uint32_t)in_row, (uint32_t)size)
                                               : lanes_in_step_64(row, in_row, size)));
}

LANES_INLINE void describe_run(struct access *access, uint64_t start)
{
    EACH_PART(half, 2)
    {
        lane_mask lanes = lanes_in_half(access->mask, half);
        bool single = lanes && !(lanes & (lanes - 1));
        access->shapes[half] = !lanes ? SHAPE_NONE : single ? SHAPE_UNIFORM : SHAPE_CONTIGUOUS;
        access->first[half] =
            start + (half * HALF_WARP_LANES + (single ? lanes_first(lanes) : 0)) * access->size;
    }
}

// What `if (t < n)` leaves of a contiguous warp. A store may write the idle lanes' bytes back as they were,
// so it is not for memory that the host could be writing too.
LANES_INLINE bool try_run(struct access_form form, OP_PARAMETERS)
{
    struct bounds bounds = bounds_of(form, op, warp);
    uint64_t start;
    if (mask == ALL_LANES || form.space == PTX_LOCAL || size_of(form) != row_lane_size(form) ||
        form.elements > 1 || is_host_visible(form, op) || !find_run(&start, form, bounds, op, frame, mask))
        return false;
    struct access access;
    if (warp->watch) {
        describe(&access, form, bounds.bytes, op, mask, warp);
        describe_run(&access, start);
        access.values = OP_ROW(0);
    }
    if (form.kind == ACCESS_LOAD) {
        lanes_store(OP_ROW(0), bounds.bytes + start, form.element_size, mask);
        if (warp->watch)
            report_load(&access, form, op, warp);
        return true;
    }
    if (warp->watch)
        watch_store(warp->watch, &access);
    lanes_store(bounds.bytes + start, OP_ROW(0), form.element_size, mask);
    warp->launch->writes++;
    return true;
}

LANES_INLINE void read_lanes(struct access_form form, const unsigned char *bytes, size_t stride,
                             const uint64_t *offsets, const struct op *op, unsigned char *frame,
                             lane_mask mask)
{
    unsigned char *rows[MAX_ROW_ELEMENTS];
    for (size_t i = 0; i < form.elements; i++)
        rows[i] = OP_ROW(i);
    if (mask == ALL_LANES && form.elements == 1 && form.element_size == sizeof(uint32_t) && !stride) {
        gather_words(rows[0], bytes, offsets, WARP_LANES);
        return;
    }
    if (mask == ALL_LANES) {
#pragma GCC unroll 2
        EACH_LANE(lane)
        for (size_t i = 0; i < form.elements; i++)
            read_element(rows[i], lane, bytes + lane * stride + offsets[lane] + i * form.element_size, form);
        return;
    }
    EACH_LANE_IN(lane, mask)
    for (size_t i = 0; i < form.elements; i++)
        read_element(rows[i], lane, bytes + lane * stride + offsets[lane] + i * form.element_size, form);
}

LANES_INLINE lane_mask lanes_in_bounds(struct access_form form, struct bounds bounds, const uint64_t *offsets,
                                       const struct op *op, unsigned char *frame)
{
    size_t size = size_of(form);
    if (bounds.end < bounds.begin + size || bounds.origin % size)
        return 0;
    uint64_t most = bounds.end - bounds.begin - size;
    if (form.space == PTX_GLOBAL && all_within(offsets, most, size - 1))
        return ALL_LANES;
    if (form.space != PTX_SHARED)
        return lanes_within(offsets, bounds.begin, most, size - 1);
    uint32_t begin = (uint32_t)(bounds.origin + bounds.begin) - op->rows[ACCESS_OFFSET];
    return bounds.begin % size
               ? 0
               : lanes_within_32(OP_ROW(ACCESS_ADDRESS), begin, (uint32_t)most, (uint32_t)size - 1);
}

// False if a load needs the general path, to tell of what the lanes have not written.
LANES_INLINE bool note_unset_at(struct access_form form, struct warp *warp, uint64_t offset, lane_mask lanes)
{
    if (form.kind == ACCESS_STORE)
        unset_assign(warp, offset, size_of(form), lanes, false);
    for (size_t i = 0; form.kind == ACCESS_LOAD && i < form.elements; i++)
        if (RARELY(lanes & unset_lanes(warp, offset + i * form.element_size, form.element_size)))
            return false;
    return true;
}

LANES_INLINE bool note_unset(struct access_form form, struct warp *warp, const uint64_t *offsets,
                             lane_mask mask)
{
    uint64_t first = offsets[lanes_first(mask)];
    if (!(mask & ~lanes_in_step_64(offsets, first, 0)))
        return note_unset_at(form, warp, first, mask);
    EACH_LANE_IN(lane, mask)
    if (!note_unset_at(form, warp, offsets[lane], UINT32_C(1) << lane))
        return false;
    return true;
}

LANES_INLINE bool try_lanes(struct access_form form, OP_PARAMETERS)
{
    size_t size = size_of(form), stride = form.space == PTX_LOCAL ? warp->local_stride : 0;
    struct bounds bounds = bounds_of(form, op, warp);
    alignas(64) uint64_t offsets[WARP_LANES];
    EACH_LANE(lane)
    offsets[lane] = address_of(form, op, frame, lane) - bounds.origin;
    if (mask & ~lanes_in_bounds(form, bounds, offsets, op, frame))
        return false;
    prefetch_next(form, op, bounds.bytes, offsets[lanes_first(mask)], offsets[HALF_WARP_LANES],
                  offsets[lanes_last(mask)]);
    if (form.space == PTX_LOCAL && warp->local_unset && !note_unset(form, warp, offsets, mask))
        return false;
    if (is_host_visible(form, op))
        access_note_lanes(op->extra, form.kind, offsets, mask, size);

    struct access access;
    bool watched =
        form.space != PTX_LOCAL && warp->watch &&
        !(form.kind == ACCESS_LOAD && form.space == PTX_GLOBAL && watch_skips_loads(warp->watch, op->extra));
    if (watched) {
        describe(&access, form, bounds.bytes, op, mask, warp);
        access.offsets = offsets;
        find_shapes(&access);
    }
    if (form.kind == ACCESS_LOAD) {
        read_lanes(form, bounds.bytes, stride, offsets, op, frame, mask);
        if (watched)
            report_load(&access, form, op, warp);
        return true;
    }
    alignas(64) unsigned char packed[WARP_LANES * 2 * sizeof(uint64_t)];
    const unsigned char *values = access.values = pack_lanes(packed, op, frame, form);
    if (watched)
        watch_store(warp->watch, &access);
    scatter_lanes(bounds.bytes, stride, offsets, values, size, mask);
    warp->launch->writes++;
    return true;
}

#endif
