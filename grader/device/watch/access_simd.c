// The short way for plain loads and stores: half a warp at a time, when it is uniform or contiguous and the
// horizon clears every mark that it meets. Any other lane goes the long way, so nothing is decided here.
#include "device/exec/vector.h"
#include "device/watch/bits.h"
#include "device/watch/buffers.h"
#include "device/watch/race.h"

enum {
    PREFETCH_CELLS = 4 * WARP_LANES
};

// A row is the 16 cells of a contiguous half warp, and `first` is the mark of its lane 0.
#if defined(__AVX512F__)

LANES_INLINE __m512i row_marks(mark first)
{
    return _mm512_add_epi32(_mm512_set1_epi32((int)first),
                            _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

LANES_INLINE unsigned row_uncleared(struct horizon horizon, const mark *row, mark first, unsigned lanes)
{
    __m512i earlier = _mm512_loadu_si512(row);
    __mmask16 open = _mm512_mask_cmpge_epu32_mask(lanes, earlier, _mm512_set1_epi32((int)horizon.settled));
    __mmask16 foreign = _mm512_mask_cmplt_epu32_mask(open, earlier, _mm512_set1_epi32((int)horizon.own_from));
    __mmask16 recent =
        _mm512_mask_cmpge_epu32_mask(open, earlier, _mm512_set1_epi32((int)horizon.barrier_from));
    __mmask16 warp_met = _mm512_cmplt_epu32_mask(earlier, _mm512_set1_epi32((int)horizon.warp_from));
    __m512i telling_bits =
        _mm512_mask_set1_epi32(_mm512_set1_epi32(MARK_THREAD), warp_met, MARK_THREAD & ~MARK_LANE);
    return foreign |
           _mm512_mask_test_epi32_mask(recent, _mm512_xor_si512(earlier, row_marks(first)), telling_bits);
}

// A whole store, unlike a masked one, is forwarded to the load that soon follows.
LANES_INLINE void row_assign(mark *row, mark first, unsigned lanes)
{
    _mm512_storeu_si512(row, _mm512_mask_mov_epi32(_mm512_loadu_si512(row), lanes, row_marks(first)));
}

#else

// As horizon_clears. Most rows hold only settled marks, which one comparison shows.
LANES_INLINE unsigned row_uncleared(struct horizon horizon, const mark *row, mark first, unsigned lanes)
{
    unsigned open = 0, uncleared = 0;
    EACH_PART(part, HALF_WARP_LANES / VECTOR_LANES_32)
    open |= vector_truths_32((vector_32)(((const vector_32 *)row)[part] >= horizon.settled))
            << part * VECTOR_LANES_32;
    if (!(open & lanes))
        return 0;
    EACH_PART(part, HALF_WARP_LANES / VECTOR_LANES_32)
    {
        vector_32 earlier = ((const vector_32 *)row)[part],
                  me = vector_count_32(part * VECTOR_LANES_32) + first;
        vector_32 telling_bits = MARK_THREAD & ~((vector_32)(earlier < horizon.warp_from) & MARK_LANE);
        vector_32 unordered =
            (vector_32)((earlier >= horizon.barrier_from) & (((earlier ^ me) & telling_bits) != 0));
        uncleared |= vector_truths_32(unordered | (vector_32)(earlier < horizon.own_from))
                     << part * VECTOR_LANES_32;
    }
    return uncleared & open & lanes;
}

LANES_INLINE void row_assign(mark *row, mark first, unsigned lanes)
{
    EACH_PART(part, HALF_WARP_LANES / VECTOR_LANES_32)
    {
        vector_32 *marks = (vector_32 *)row + part;
        *marks = vector_choose_32(vector_flags_32(lanes >> part * VECTOR_LANES_32),
                                  vector_count_32(part * VECTOR_LANES_32) + first, *marks);
    }
}

#endif

LANES_INLINE unsigned half_lanes(const struct access *access, unsigned half)
{
    return lanes_in_half(access->mask, half);
}

// From the first active lane's first byte to the last one's last.
LANES_INLINE void half_span(const struct access *access, unsigned half, uint64_t *from, uint64_t *to)
{
    unsigned lanes = half_lanes(access, half);
    uint64_t step = access->shapes[half] == SHAPE_CONTIGUOUS ? access->size : 0;
    *from = access->first[half] + step * lanes_first(lanes);
    *to = access->first[half] + step * lanes_last(lanes) + access->size;
}

// An access to shared memory is aligned, so each lane's bits lie in one word of the map.
LANES_INLINE bool are_shared_lanes_defined(const uint64_t *map, const struct access *access)
{
    uint64_t common = UINT64_MAX;
    EACH_LANE(lane)
    common &= map[access->offsets[lane] / 64] >> access->offsets[lane] % 64;
    return !(~common & ((UINT64_C(1) << access->size) - 1));
}

LANES_INLINE bool is_all_defined(const struct definedness *defined, const struct access *access)
{
    if (!defined->map)
        return false;
    if (!access->allocation && access->mask == ALL_LANES && access->shapes[0] == SHAPE_SCATTERED &&
        access->shapes[1] == SHAPE_SCATTERED)
        return are_shared_lanes_defined(defined->map, access);
    for (unsigned half = 0; half < 2; half++) {
        uint64_t from, to;
        if (access->shapes[half] == SHAPE_SCATTERED) {
            EACH_LANE_IN(lane, half_lanes(access, half) << half * HALF_WARP_LANES)
            {
                if (!bits_all(defined->map, access->offsets[lane], access->offsets[lane] + access->size))
                    return false;
            }
        } else if (half_lanes(access, half)) {
            half_span(access, half, &from, &to);
            if (!bits_all(defined->map, from, to))
                return false;
        }
    }
    return true;
}

LANES_INLINE bool is_one_run(const struct access *access)
{
    return access->mask == ALL_LANES && access->shapes[0] == SHAPE_CONTIGUOUS &&
           access->shapes[1] == SHAPE_CONTIGUOUS &&
           access->first[1] == access->first[0] + (uint64_t)HALF_WARP_LANES * access->size;
}

// False if the long way must do it.
LANES_INLINE bool define_all(struct definedness *defined, const struct access *access)
{
    if (!defined->map)
        return false;
    uint64_t start = access->first[0];
    if (is_one_run(access)) {
        defined->missing -=
            bits_assign(defined->map, start, start + (uint64_t)WARP_LANES * access->size, true);
        return true;
    }
    for (unsigned half = 0; half < 2; half++) {
        unsigned lanes = half_lanes(access, half);
        if (!lanes)
            continue;
        unsigned run = lanes >> lanes_first(lanes);
        uint64_t from, to;
        if (access->shapes[half] != SHAPE_SCATTERED && !(run & (run + 1))) {
            half_span(access, half, &from, &to);
            defined->missing -= bits_assign(defined->map, from, to, true);
            continue;
        }
        EACH_LANE_IN(lane, lanes << half * HALF_WARP_LANES)
        {
            from = access_offset(access, lane);
            defined->missing -= bits_assign(defined->map, from, from + access->size, true);
        }
    }
    return true;
}

// Which planes hold marks that the horizon has yet to clear.
struct open_planes {
    struct horizon horizon;
    bool writes, reads;
};

LANES_INLINE bool load_cell(struct open_planes open, mark *const *planes, size_t cell, mark me)
{
    if (open.writes && !horizon_clears(open.horizon, planes[PLANE_WRITE][cell], me))
        return false;
    horizon_remember(open.horizon, &planes[PLANE_READ][cell], &planes[PLANE_OTHER_READ][cell], me);
    return true;
}

LANES_INLINE bool store_cell(struct open_planes open, mark *const *planes, size_t cell, mark me)
{
    if (!horizon_clears(open.horizon, planes[PLANE_WRITE][cell], me) ||
        (open.reads && !(horizon_clears(open.horizon, planes[PLANE_READ][cell], me) &&
                         horizon_clears(open.horizon, planes[PLANE_OTHER_READ][cell], me))))
        return false;
    planes[PLANE_WRITE][cell] = me;
    return true;
}

// These return the lanes that are left for the long way. A store leaves all after the first that it cannot
// clear, since the long way compares the values of lanes in order.
LANES_INLINE unsigned each_lane(struct open_planes open, const struct cells *cells,
                                const struct access *access, unsigned half, unsigned lanes, mark first,
                                bool stores)
{
    size_t span = access->size >> cells->shift;
    for (; lanes; lanes &= lanes - 1) {
        unsigned lane = lanes_first(lanes);
        size_t cell = access_offset(access, half * HALF_WARP_LANES + lane) >> cells->shift;
        for (size_t end = cell + span; cell < end; cell++)
            if (!(stores ? store_cell : load_cell)(open, cells->planes, cell, first + lane))
                return lanes;
    }
    return 0;
}

LANES_INLINE unsigned load_half(struct open_planes open, const struct cells *cells,
                                const struct access *access, unsigned half, mark first)
{
    unsigned lanes = half_lanes(access, half);
    if (!lanes)
        return 0;
    mark *const *planes = cells->planes;
    ptrdiff_t cell = (int64_t)access->first[half] >> cells->shift;
    bool one_cell = access->size == cells->width;

    if (access->shapes[half] == SHAPE_CONTIGUOUS && one_cell) {
        if (open.writes && row_uncleared(open.horizon, planes[PLANE_WRITE] + cell, first, lanes))
            return lanes;
        unsigned others = row_uncleared(open.horizon, planes[PLANE_READ] + cell, first, lanes);
        if (others != lanes)
            row_assign(planes[PLANE_READ] + cell, first, lanes & ~others);
        if (others)
            row_assign(planes[PLANE_OTHER_READ] + cell, first, others);
        return 0;
    }
    if (access->shapes[half] != SHAPE_UNIFORM)
        return each_lane(open, cells, access, half, lanes, first, false);

    // A cell keeps only two readers, and a write that is cleared for two threads is cleared for all.
    for (ptrdiff_t end = cell + (one_cell ? 1 : access->size >> cells->shift); cell < end; cell++)
        if (!load_cell(open, planes, (size_t)cell, first + lanes_first(lanes)) ||
            !load_cell(open, planes, (size_t)cell, first + lanes_last(lanes)))
            return lanes;
    return 0;
}

LANES_INLINE unsigned store_half(struct open_planes open, const struct cells *cells,
                                 const struct access *access, unsigned half, mark first)
{
    unsigned lanes = half_lanes(access, half);
    if (access->shapes[half] != SHAPE_CONTIGUOUS || access->size != cells->width)
        return each_lane(open, cells, access, half, lanes, first, true);
    mark *const *planes = cells->planes;
    ptrdiff_t cell = (int64_t)access->first[half] >> cells->shift;
    unsigned uncleared = row_uncleared(open.horizon, planes[PLANE_WRITE] + cell, first, lanes);
    if (open.reads)
        uncleared |= row_uncleared(open.horizon, planes[PLANE_READ] + cell, first, lanes) |
                     row_uncleared(open.horizon, planes[PLANE_OTHER_READ] + cell, first, lanes);
    if (uncleared)
        return lanes;
    row_assign(planes[PLANE_WRITE] + cell, first, lanes);
    return 0;
}

// The access's visit, or 0 if all of it must go the long way, which also makes the planes.
LANES_INLINE mark visit_for(struct watch_block *block, struct history *history, const struct cells *cells,
                            const struct access *access, uint32_t flags, enum plane plane)
{
    // A store after a fence may raise a flag.
    if (plane == PLANE_WRITE && (access->order != ORDER_PLAIN || order_has_fenced(&block->order)))
        return 0;
    if (block->has_ordering && access->allocation && race_is_uniform(access))
        flags |= VISIT_UNIFORM;
    mark visit = race_visit(block, history, access->site, flags);
    bool ready = cells->planes[plane] && access->size >= cells->width &&
                 cells->newest[PLANE_ATOMIC] < history->horizon.settled;
    return ready ? visit : 0;
}

LANES_INLINE void raise_to(mark *newest, mark visit)
{
    *newest = *newest > (visit | MARK_THREAD) ? *newest : visit | MARK_THREAD;
}

// Shared memory's history holds one block and ends at each barrier, so its three bounds are one.
LANES_INLINE struct horizon horizon_of(const struct history *history, uint32_t warp, bool shared)
{
    mark settled = history->horizon.settled;
    return shared ? (struct horizon){settled, settled, settled, history->warp_from[warp]}
                  : history_horizon(history, warp);
}

// The next warps mostly touch the cells that follow, and a large buffer's are in no cache.
LANES_INLINE void prefetch_cells(const struct cells *cells, const struct access *access, enum plane plane)
{
    for (size_t half = 0; half < 2; half++)
        __builtin_prefetch(
            (const void *)((uintptr_t)cells->planes[plane] +
                           ((access->first[half] >> cells->shift) + PREFETCH_CELLS) * sizeof(mark)));
}

// `shared` is a constant, so that each kind of memory gets code of its own.
LANES_INLINE void record_load(struct watch_block *block, const struct access *access, struct cells *cells,
                              bool shared)
{
    struct history *history = shared ? &block->shared_history : race_history(block, access);
    mark visit = visit_for(block, history, cells, access, 0, PLANE_READ);
    lane_mask left = access->mask;
    if (visit) {
        struct open_planes open = {horizon_of(history, access->warp, shared),
                                   cells->newest[PLANE_WRITE] >= history->horizon.settled, true};
        if (!shared)
            prefetch_cells(cells, access, PLANE_READ);
        raise_to(&cells->newest[PLANE_READ], visit);
        cells->newest[PLANE_OTHER_READ] = cells->newest[PLANE_READ];
        mark first = visit | access->warp * WARP_LANES;
        left = load_half(open, cells, access, 0, first);
        left |= load_half(open, cells, access, 1, first + HALF_WARP_LANES) << HALF_WARP_LANES;
    }
    if (left)
        race_access(block, access, left);
}

LANES_INLINE void record_store(struct watch_block *block, const struct access *access, struct cells *cells,
                               bool shared)
{
    struct history *history = shared ? &block->shared_history : race_history(block, access);
    mark visit = visit_for(block, history, cells, access, VISIT_WRITES, PLANE_WRITE);
    lane_mask left = access->mask;
    if (visit) {
        struct open_planes open = {horizon_of(history, access->warp, shared), true,
                                   cells->newest[PLANE_READ] >= history->horizon.settled};
        if (!shared)
            prefetch_cells(cells, access, PLANE_WRITE);
        raise_to(&cells->newest[PLANE_WRITE], visit);
        mark first = visit | access->warp * WARP_LANES;
        unsigned low = store_half(open, cells, access, 0, first);
        unsigned high =
            low ? half_lanes(access, 1) : store_half(open, cells, access, 1, first + HALF_WARP_LANES);
        left = low | high << HALF_WARP_LANES;
    }
    if (left)
        race_access(block, access, left);
}

__attribute__((noinline)) void SIMD_NAME(watch_record_shared_load)(struct watch_block *block,
                                                                   const struct access *access)
{
    record_load(block, access, &block->shared.cells, true);
}

__attribute__((noinline)) static void record_global_load(struct watch_block *block,
                                                         const struct access *access)
{
    record_load(block, access, &shadow_of(block, access)->cells, false);
}

__attribute__((noinline)) static void record_shared_store(struct watch_block *block,
                                                          const struct access *access)
{
    defer_stop(block);
    record_store(block, access, &block->shared.cells, true);
}

__attribute__((noinline)) static void record_global_store(struct watch_block *block,
                                                          const struct access *access)
{
    record_store(block, access, &shadow_of(block, access)->cells, false);
}

bool SIMD_NAME(watch_quick_load)(struct watch_block *block, const struct access *access, struct taint *loaded)
{
    struct shadow *shadow = shadow_of(block, access);
    if (shadow->has_padding)
        buffers_check_padding(block, access);
    if (access->order != ORDER_PLAIN || shadow->judged_in != block->gate.operation ||
        (shadow->defined.missing && !is_all_defined(&shadow->defined, access)))
        return watch_check_load(block, access, loaded);
    if (access->allocation) {
        if (shadow->read_only_in != block->gate.operation)
            record_global_load(block, access);
    } else if (block->defers && block->gate.next < block->deferred + MOST_DEFERRED) {
        if (access_has_offsets(access)) {
            uint32_t *restrict kept = defer_next_offsets(block);
            EACH_LANE(lane)
            kept[lane] = (uint32_t)access->offsets[lane];
        }
        watch_defer_load(block->gate.next++, access);
    } else {
        SIMD_NAME(watch_record_shared_load)(block, access);
    }
    return false;
}

void SIMD_NAME(watch_quick_store)(struct watch_block *block, const struct access *access)
{
    struct shadow *shadow = shadow_of(block, access);
    if (shadow->has_padding)
        buffers_check_padding(block, access);
    if (access->taint || (shadow->defined.missing && !define_all(&shadow->defined, access)))
        watch_check_store(block, access);
    else if (access->allocation)
        record_global_store(block, access);
    else
        record_shared_store(block, access);
}
