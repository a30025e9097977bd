#ifndef WARPGRADE_DEVICE_EXEC_OPS_FAST_HALVES_H
#define WARPGRADE_DEVICE_EXEC_OPS_FAST_HALVES_H

// A whole warp whose halves are both uniform or both contiguous. Blocks that are 16 threads wide are why
// halves are looked at apart.

#include "device/exec/ops/fast_access.h"

LANES_INLINE void read_half(const struct op *op, unsigned char *frame, const unsigned char *restrict from,
                            size_t step, size_t half, struct access_form form)
{
    size_t half_bytes = row_lane_size(form) * HALF_WARP_LANES;
    alignas(64) unsigned char values[MAX_ROW_ELEMENTS][HALF_WARP_LANES * sizeof(uint64_t)];
    if (step == row_lane_size(form) && form.elements == 1) {
        half_copy((unsigned char *)OP_ROW(0) + half * half_bytes, from, half_bytes);
        return;
    }
    if (step == 0) {
        for (size_t i = 0; i < form.elements; i++) {
            uint64_t value = 0;
            memcpy(&value, from + i * form.element_size, form.element_size);
            half_fill((unsigned char *)OP_ROW(i) + half * half_bytes, value, row_lane_size(form));
        }
        return;
    }
#pragma GCC unroll 1
    for (size_t lane = 0; lane < HALF_WARP_LANES; lane++)
        for (size_t i = 0; i < form.elements; i++)
            read_element(values[i], lane, from + lane * step + i * form.element_size, form);
    for (size_t i = 0; i < form.elements; i++)
        half_copy((unsigned char *)OP_ROW(i) + half * half_bytes, values[i], half_bytes);
}

struct halves {
    unsigned char *bytes;
    uint64_t first[2];
};

// `low` and `high` are the halves' first addresses. `step` is 0 where each is uniform, and else the size of
// the access.
LANES_INLINE bool place_halves(struct halves *halves, struct access_form form, uint32_t step, uint64_t low,
                               uint64_t high, const struct op *op, const struct warp *warp)
{
    size_t size = size_of(form), span = step ? size * HALF_WARP_LANES : size;
    struct bounds bounds = bounds_of(form, op, warp);
    *halves = (struct halves){bounds.bytes, {low - bounds.origin, high - bounds.origin}};
    uint64_t room = bounds.end - bounds.begin - span;
    if (RARELY((low | high) % size) || RARELY((int64_t)room < 0) ||
        RARELY(halves->first[0] - bounds.begin > room) || RARELY(halves->first[1] - bounds.begin > room))
        return false;
    if (step)
        prefetch_next(form, op, bounds.bytes, halves->first[0], halves->first[1],
                      halves->first[1] + span - 1);
    return true;
}

LANES_INLINE void describe_halves(struct access *access, struct access_form form, uint32_t step,
                                  struct halves halves, const struct op *op, const struct warp *warp)
{
    describe(access, form, halves.bytes, op, ALL_LANES, warp);
    access->shapes[0] = access->shapes[1] = step ? SHAPE_CONTIGUOUS : SHAPE_UNIFORM;
    access->first[0] = halves.first[0];
    access->first[1] = halves.first[1];
}

LANES_INLINE void note_halves(struct access_form form, uint32_t step, struct halves halves,
                              const struct op *op)
{
    for (size_t half = 0; is_host_visible(form, op) && half < 2; half++)
        access_note_touch(op->extra, form.kind, halves.first[half],
                          halves.first[half] + size_of(form) * (step ? HALF_WARP_LANES : 1));
}

// What a few loads still need once they have their values. It is apart so that the rest need no stack frame.
__attribute__((noinline)) static void finish_load(const struct op *op, unsigned char *frame, uint32_t step,
                                                  struct warp *warp, uint64_t low, uint64_t high)
{
    union access_mode mode = {op->mode};
    struct access_form form = {ACCESS_LOAD, mode.space == PTX_SHARED ? PTX_SHARED : PTX_GLOBAL, true,
                               mode.element_size, mode.elements};
    struct halves halves = {bounds_of(form, op, warp).bytes, {low, high}};
    note_halves(form, step, halves, op);
    if (warp->watch) {
        struct access access;
        describe_halves(&access, form, step, halves, op, warp);
        report_load(&access, form, op, warp);
    }
    go_on(op, frame, ALL_LANES, warp);
}

LANES_INLINE bool is_load_finished(struct access_form form, uint32_t step, struct halves halves,
                                   const struct op *op, const struct warp *warp)
{
    const struct allocation *allocation = op->extra;
    if (is_host_visible(form, op))
        return false;
    if (!form.watched)
        return true;
    struct access access;
    describe_halves(&access, form, step, halves, op, warp);
    return (form.space == PTX_SHARED || allocation->kind != ALLOCATION_CONSTANT) &&
           watch_takes_load(warp->watch, &access);
}

LANES_INLINE void store_halves(struct access_form form, uint32_t step, struct halves halves,
                               const struct op *op, unsigned char *frame, struct warp *warp)
{
    size_t size = size_of(form), span = step ? size * HALF_WARP_LANES : size;
    alignas(64) unsigned char packed[WARP_LANES * 2 * sizeof(uint64_t)];
    const unsigned char *values = pack_lanes(packed, op, frame, form);
    note_halves(form, step, halves, op);
    if (form.watched) {
        struct access access;
        describe_halves(&access, form, step, halves, op, warp);
        access.values = values;
        watch_store(warp->watch, &access);
    }
    // The low half goes last, as in scatter_lanes.
    half_copy(halves.bytes + halves.first[1], values + HALF_WARP_LANES * size, span);
    half_copy(halves.bytes + halves.first[0], values, span);
    warp->launch->writes++;
}

LANES_INLINE void transfer_halves(struct access_form form, uint32_t step, struct halves halves,
                                  const struct op *op, unsigned char *frame, struct warp *warp)
{
    if (form.kind == ACCESS_STORE) {
        store_halves(form, step, halves, op, frame, warp);
    } else {
        read_half(op, frame, halves.bytes + halves.first[0], step, 0, form);
        read_half(op, frame, halves.bytes + halves.first[1], step, 1, form);
        if (RARELY(!is_load_finished(form, step, halves, op, warp))) {
            finish_load(op, frame, step, warp, halves.first[0], halves.first[1]);
            return;
        }
    }
    op[1].run(op + 1, frame, ALL_LANES, warp);
}

LANES_INLINE void run_halves(struct access_form form, uint32_t step, op_handler *fallback,
                             const struct op *op, unsigned char *frame, struct warp *warp)
{
    struct halves halves;
    if (RARELY(form.space == PTX_SHARED ? !halves_rise_32(OP_ROW(ACCESS_ADDRESS), step)
                                        : !groups_rise_64(OP_ROW(ACCESS_ADDRESS), HALF_WARP_LANES, step)) ||
        RARELY(!place_halves(&halves, form, step, address_of(form, op, frame, 0),
                             address_of(form, op, frame, HALF_WARP_LANES), op, warp)))
        fallback(op, frame, ALL_LANES, warp);
    else
        transfer_halves(form, step, halves, op, frame, warp);
}

LANES_INLINE void run_regular(struct access_form form, op_handler *fallback, OP_PARAMETERS)
{
    const uint32_t *words = OP_ROW(ACCESS_ADDRESS);
    if (RARELY(mask != ALL_LANES))
        fallback(op, frame, mask, warp);
    else if (words[0] == words[form.space == PTX_SHARED ? 1 : 2])
        run_halves(form, 0, fallback, op, frame, warp);
    else
        run_halves(form, (uint32_t)size_of(form), fallback, op, frame, warp);
}

// Indices below this are the same signed and unsigned, and do not wrap within a half.
#define PLAIN_INDEX_LIMIT (UINT32_C(1) << 30)

LANES_INLINE void run_indexed_halves(struct access_form form, uint32_t rise, const struct op *op,
                                     unsigned char *frame, struct warp *warp)
{
    const struct op *access = op + INDEXED_LENGTH;
    const uint32_t *indices = OP_ROW(INDEXED_INDEX);
    uint64_t size = size_of(form), low = indices[0], high = indices[HALF_WARP_LANES];
    uint64_t array =
        *(const uint64_t *)OP_ROW(INDEXED_ARRAY) + (uint64_t)(int32_t)access->rows[ACCESS_OFFSET];
    uint32_t step = rise * (uint32_t)size;
    struct halves halves;
    if (RARELY(!halves_rise_32(indices, rise)) || RARELY((low | high) >= PLAIN_INDEX_LIMIT) ||
        RARELY(!place_halves(&halves, form, step, array + low * size, array + high * size, access, warp)))
        op[1].run(op + 1, frame, ALL_LANES, warp);
    else
        transfer_halves(form, step, halves, access, frame, warp);
}

LANES_INLINE void run_indexed(struct access_form form, OP_PARAMETERS)
{
    const uint32_t *indices = OP_ROW(INDEXED_INDEX);
    if (RARELY(mask != ALL_LANES))
        op[1].run(op + 1, frame, mask, warp);
    else if (indices[0] == indices[1])
        run_indexed_halves(form, 0, op, frame, warp);
    else
        run_indexed_halves(form, 1, op, frame, warp);
}

#endif
