#ifndef WARPGRADE_DEVICE_EXEC_OPS_SHAPE_H
#define WARPGRADE_DEVICE_EXEC_OPS_SHAPE_H

// Tests of 32 addresses at once, and moves of half a row, for the *_simd.c files.

#include "device/exec/vector.h"
#include "device/watch/watch.h"

typedef uint32_t loose_uint32 __attribute__((aligned(1), may_alias));
typedef uint64_t loose_uint64 __attribute__((aligned(1), may_alias));

// In whole vectors: a row written in narrower pieces would stall the handler that reads it next.
LANES_INLINE void half_copy(unsigned char *to, const unsigned char *from, size_t size)
{
    if (size < VECTOR_BYTES)
        memcpy(to, from, size);
    for (size_t at = 0; at + VECTOR_BYTES <= size; at += VECTOR_BYTES)
        *(vector_32 *)(to + at) = *(const vector_32 *)(from + at);
}

LANES_INLINE void half_fill(unsigned char *to, uint64_t value, size_t lane_size)
{
    for (size_t at = 0; at < lane_size * HALF_WARP_LANES; at += VECTOR_BYTES) {
        if (lane_size == sizeof(uint64_t))
            *(vector_64 *)(to + at) = (vector_64){0} + value;
        else
            *(vector_32 *)(to + at) = (vector_32){0} + (uint32_t)value;
    }
}

// Through registers, for the same reason. The processor's own gather is slower on many models.
LANES_INLINE void gather_words(unsigned char *row, const unsigned char *bytes, const uint64_t *offsets,
                               size_t lanes)
{
    EACH_PART(part, lanes / VECTOR_LANES_32)
    {
        const uint64_t *at = offsets + part * VECTOR_LANES_32;
#define WORD(i) *(const loose_uint32 *)(bytes + at[i])
#define FOUR_WORDS(i) WORD(i), WORD((i) + 1), WORD((i) + 2), WORD((i) + 3)
#if VECTOR_BYTES == 64
        ((vector_32 *)row)[part] = (vector_32){FOUR_WORDS(0), FOUR_WORDS(4), FOUR_WORDS(8), FOUR_WORDS(12)};
#elif VECTOR_BYTES == 32
        ((vector_32 *)row)[part] = (vector_32){FOUR_WORDS(0), FOUR_WORDS(4)};
#else
        ((vector_32 *)row)[part] = (vector_32){FOUR_WORDS(0)};
#endif
#undef FOUR_WORDS
#undef WORD
    }
}

// Where several lanes store to one place, a GPU keeps the value of the lowest.
LANES_INLINE void scatter_lanes(unsigned char *bytes, size_t stride, const uint64_t *offsets,
                                const unsigned char *values, size_t size, lane_mask lanes)
{
    for (unsigned lane; lanes; lanes ^= UINT32_C(1) << lane) {
        lane = lanes_last(lanes);
        memcpy(bytes + lane * stride + offsets[lane], values + lane * size, size);
    }
}

// Whether each half of the row rises from its first address by `step`.
LANES_INLINE bool halves_rise_32(const uint32_t *addresses, uint32_t step)
{
    vector_32 differences = {0};
    EACH_PART(part, WARP_LANES / VECTOR_LANES_32)
    {
        size_t lane = part * VECTOR_LANES_32, in_half = lane % HALF_WARP_LANES;
        differences |= (vector_count_32(in_half) * step + addresses[lane - in_half]) ^
                       *(const vector_32 *)(addresses + lane);
    }
    return vector_is_zero(differences);
}

// The same for groups of `width` lanes.
LANES_INLINE bool groups_rise_64(const uint64_t *addresses, size_t width, uint32_t step)
{
    vector_64 differences = {0};
    EACH_PART(part, WARP_LANES / VECTOR_LANES_64)
    {
        size_t lane = part * VECTOR_LANES_64, within = lane % width;
        differences |= (vector_count_64(within) * step + addresses[lane - within]) ^
                       *(const vector_64 *)(addresses + lane);
    }
    return vector_is_zero((vector_32)differences);
}

// The lanes whose offset, less `begin`, is at most `most`, and which have none of the bits in `stray_bits`.
LANES_INLINE lane_mask lanes_within(const uint64_t *offsets, uint64_t begin, uint64_t most,
                                    uint64_t stray_bits)
{
    lane_mask outside = 0;
    EACH_PART(part, WARP_LANES / VECTOR_LANES_64)
    {
        vector_64 values = ((const vector_64 *)offsets)[part];
        outside |= vector_truths_64((vector_64)((values - begin > most) | ((values & stray_bits) != 0)))
                   << part * VECTOR_LANES_64;
    }
    return ~outside;
}

// Whether that is so of all 32 with a `begin` of 0, which is quicker to tell. `most` is below 2^63.
LANES_INLINE bool all_within(const uint64_t *offsets, uint64_t most, uint64_t stray_bits)
{
    const uint64_t sign = UINT64_C(1) << 63;
    vector_64 bits = {0}, room = {0};
    EACH_PART(part, WARP_LANES / VECTOR_LANES_64)
    {
        bits |= ((const vector_64 *)offsets)[part];
        room |= most - ((const vector_64 *)offsets)[part];
    }
    return vector_is_zero((vector_32)((bits & (stray_bits | sign)) | (room & sign)));
}

LANES_INLINE lane_mask lanes_within_32(const uint32_t *addresses, uint32_t begin, uint32_t most,
                                       uint32_t stray_bits)
{
    lane_mask inside = 0;
    EACH_PART(part, WARP_LANES / VECTOR_LANES_32)
    {
        vector_32 values = ((const vector_32 *)addresses)[part] - begin;
        inside |= vector_truths_32((vector_32)((values <= most) & ((values & stray_bits) == 0)))
                  << part * VECTOR_LANES_32;
    }
    return inside;
}

LANES_INLINE lane_mask lanes_in_step_32(const uint32_t *addresses, uint32_t first, uint32_t step)
{
    lane_mask lanes = 0;
    vector_32 expected = vector_count_32(0) * step + first;
    EACH_PART(part, WARP_LANES / VECTOR_LANES_32)
    {
        lanes |= vector_truths_32((vector_32)(((const vector_32 *)addresses)[part] == expected))
                 << part * VECTOR_LANES_32;
        expected += step * VECTOR_LANES_32;
    }
    return lanes;
}

// The lanes of a half that are at `first`, plus `step` for each lane before them.
LANES_INLINE lane_mask half_in_step(const uint64_t *offsets, uint64_t first, uint64_t step)
{
    lane_mask lanes = 0;
    vector_64 expected = vector_small_product(vector_count_64(0), step) + first;
    EACH_PART(part, HALF_WARP_LANES / VECTOR_LANES_64)
    {
        lanes |= vector_truths_64((vector_64)(((const vector_64 *)offsets)[part] == expected))
                 << part * VECTOR_LANES_64;
        expected += step * VECTOR_LANES_64;
    }
    return lanes;
}

LANES_INLINE lane_mask lanes_in_step_64(const uint64_t *addresses, uint64_t first, uint64_t step)
{
    return half_in_step(addresses, first, step) |
           half_in_step(addresses + HALF_WARP_LANES, first + HALF_WARP_LANES * step, step) << HALF_WARP_LANES;
}

// From the mask, size and offsets. A half's first and last lanes tell which shape it might have.
LANES_INLINE void find_shapes(struct access *access)
{
    EACH_PART(half, 2)
    {
        const uint64_t *offsets = access->offsets + half * HALF_WARP_LANES;
        lane_mask lanes = lanes_in_half(access->mask, half);
        if (!lanes) {
            access->shapes[half] = SHAPE_NONE;
            access->first[half] = 0;
            continue;
        }
        unsigned low = lanes_first(lanes), high = lanes_last(lanes);
        uint64_t step = offsets[high] == offsets[low] ? 0 : access->size, first = offsets[low] - low * step;
        bool regular = offsets[high] == first + high * step &&
                       (high - low < 2 || !(lanes & ~half_in_step(offsets, first, step)));
        access->shapes[half] = !regular ? SHAPE_SCATTERED : step ? SHAPE_CONTIGUOUS : SHAPE_UNIFORM;
        access->first[half] = regular ? first : offsets[low];
    }
}

#endif
