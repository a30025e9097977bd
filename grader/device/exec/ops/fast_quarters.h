#ifndef WARPGRADE_DEVICE_EXEC_OPS_FAST_QUARTERS_H
#define WARPGRADE_DEVICE_EXEC_OPS_FAST_QUARTERS_H

// A whole warp that loads words from global memory with every quarter uniform or every quarter contiguous, as
// in a block that is 8 threads wide. The watchers know no such shape, so it is only for loads that they skip.

#include "device/exec/ops/fast_access.h"

enum {
    QUARTER_LANES = 8,
    QUARTERS = WARP_LANES / QUARTER_LANES,
};

LANES_INLINE void read_quarters(unsigned char *row, const unsigned char *bytes, const uint64_t *first,
                                uint32_t step)
{
#if defined(__AVX512F__)
#define QUARTER(i)                                                  \
    (step ? _mm256_loadu_si256((const __m256i *)(bytes + first[i])) \
          : _mm256_set1_epi32((int)*(const loose_uint32 *)(bytes + first[i])))
    EACH_PART(half, 2)
    ((__m512i *)row)[half] =
        _mm512_inserti64x4(_mm512_castsi256_si512(QUARTER(2 * half)), QUARTER(2 * half + 1), 1);
#undef QUARTER
#else
    EACH_PART(part, WARP_LANES / VECTOR_LANES_32)
    {
        size_t lane = part * VECTOR_LANES_32;
        const unsigned char *from = bytes + first[lane / QUARTER_LANES] + lane % QUARTER_LANES * step;
        if (step)
            ((vector_32 *)row)[part] = *(const vector_32 *)from;
        else
            ((vector_32 *)row)[part] = (vector_32){0} + *(const loose_uint32 *)from;
    }
#endif
}

LANES_INLINE bool load_quarters(struct access_form form, uint32_t step, const struct op *op,
                                unsigned char *frame, const struct warp *warp)
{
    struct bounds bounds = bounds_of(form, op, warp);
    uint64_t room = bounds.end - (step ? step * QUARTER_LANES : size_of(form)), first[QUARTERS];
    if (!groups_rise_64(OP_ROW(ACCESS_ADDRESS), QUARTER_LANES, step) || (int64_t)room < 0)
        return false;
    EACH_PART(quarter, QUARTERS)
    {
        uint64_t address = address_of(form, op, frame, quarter * QUARTER_LANES);
        first[quarter] = address - bounds.origin;
        if (RARELY(first[quarter] > room) || RARELY(address % size_of(form)))
            return false;
    }
    if (step)
        prefetch_next(form, op, bounds.bytes, first[0], first[QUARTERS / 2], first[QUARTERS - 1]);
    read_quarters(OP_ROW(0), bounds.bytes, first, step);
    return true;
}

LANES_INLINE bool try_quarters(struct access_form form, OP_PARAMETERS)
{
    if (form.kind != ACCESS_LOAD || form.space != PTX_GLOBAL || form.element_size != sizeof(uint32_t) ||
        form.elements != 1 || mask != ALL_LANES || is_host_visible(form, op) ||
        (warp->watch && !watch_skips_loads(warp->watch, op->extra)))
        return false;
    const uint64_t *addresses = OP_ROW(ACCESS_ADDRESS);
    return addresses[0] == addresses[1] ? load_quarters(form, 0, op, frame, warp)
                                        : load_quarters(form, sizeof(uint32_t), op, frame, warp);
}

#endif
