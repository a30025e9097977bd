#include "device/exec/ops/collective.h"
#include "device/exec/parallel/rehearsal.h"
#include "device/exec/taint.h"

LANES_INLINE lane_mask lanes_naming(const uint32_t *members, uint32_t wanted)
{
    int32_t same[WARP_LANES];
    EACH_LANE(lane)
    same[lane] = -(members[lane] == wanted);
    return lanes_from_signs(same);
}

LANES_INLINE void pick_lanes(uint32_t *picked, const uint32_t *values, const int32_t *sources)
{
#if defined(__AVX512F__)
    __m512i low = _mm512_loadu_si512(values), high = _mm512_loadu_si512(values + HALF_WARP_LANES);
    for (size_t first = 0; first < WARP_LANES; first += HALF_WARP_LANES)
        _mm512_storeu_si512(picked + first,
                            _mm512_permutex2var_epi32(low, _mm512_loadu_si512(sources + first), high));
#else
    EACH_LANE(lane)
    picked[lane] = values[sources[lane]];
#endif
}

static struct taint move_taint(struct taint value, const int32_t *sources)
{
    struct taint moved = {.origin = value.origin};
    EACH_LANE(lane)
    {
        moved.undefined |= (lane_mask)lanes_have(value.undefined, (unsigned)sources[lane]) << lane;
        moved.computed |= (lane_mask)lanes_have(value.computed, (unsigned)sources[lane]) << lane;
    }
    return moved;
}

LANES_INLINE struct taint absent_taint(const int32_t *sources, OP_PARAMETERS)
{
    int32_t flags[WARP_LANES];
    EACH_LANE(lane)
    flags[lane] = -(int32_t)(~mask >> sources[lane] & 1);
    lane_mask readers = lanes_from_signs(flags) & mask;
    if (!readers)
        return (struct taint){0};
    unsigned first = lanes_first(readers);
    uint32_t origin = watch_absent_lane(warp->watch, warp->index * WARP_LANES + first,
                                        (uint32_t)sources[first], warp_site(warp, op));
    return origin ? (struct taint){readers, readers, origin} : (struct taint){0};
}

// PTX leaves a read from a lane that takes no part undefined. An H100 gives 0.
LANES_INLINE struct taint shuffle(enum collective_kind kind, OP_PARAMETERS, struct taint taint)
{
    const int32_t *offsets = OP_ROW(COLLECTIVE_OFFSET), *bounds = OP_ROW(COLLECTIVE_BOUNDS);
    int32_t sources[WARP_LANES], in_range[WARP_LANES];
    for (int32_t lane = 0; lane < WARP_LANES; lane++) {
        int32_t offset = offsets[lane] & 31, segment = bounds[lane] >> 8 & 31;
        int32_t start = lane & segment, limit = start | (bounds[lane] & 31 & ~segment);
        int32_t source = kind == SHUFFLE_UP          ? lane - offset
                         : kind == SHUFFLE_DOWN      ? lane + offset
                         : kind == SHUFFLE_BUTTERFLY ? lane ^ offset
                                                     : start | (offset & ~segment);
        in_range[lane] = kind == SHUFFLE_UP ? -(source >= limit) : -(source <= limit);
        sources[lane] = in_range[lane] ? source : lane;
    }
    uint32_t values[WARP_LANES];
    pick_lanes(values, OP_ROW(COLLECTIVE_VALUE), sources);
    EACH_LANE(lane)
    values[lane] &= -(mask >> sources[lane] & 1);
    lanes_store32(OP_ROW(COLLECTIVE_RESULT), values, mask);
    OP_PREDICATE(COLLECTIVE_FLAG) =
        lanes_blend(OP_PREDICATE(COLLECTIVE_FLAG), lanes_from_signs(in_range), mask);
    if (taint.undefined)
        taint = move_taint(taint, sources);
    return warp->watch && mask != ALL_LANES ? taint_join(taint, absent_taint(sources, op, frame, mask, warp))
                                            : taint;
}

static void give_all(void *row, uint32_t value, lane_mask lanes)
{
    uint32_t values[WARP_LANES];
    EACH_LANE(lane)
    values[lane] = value;
    lanes_store32(row, values, lanes);
}

static void give_flag(lane_mask *row, bool holds, lane_mask lanes)
{
    *row = lanes_blend(*row, holds ? ALL_LANES : 0, lanes);
}

static void vote(const struct op *op, unsigned char *frame, lane_mask lanes, lane_mask voters,
                 lane_mask ballot)
{
    enum collective_kind kind = op->rows[COLLECTIVE_KIND];
    bool all = (ballot & voters) == voters, any = ballot & voters;
    if (kind == VOTE_BALLOT)
        give_all(OP_ROW(COLLECTIVE_RESULT), ballot & voters, lanes);
    else
        give_flag(OP_ROW(COLLECTIVE_RESULT),
                  kind == VOTE_ALL   ? all
                  : kind == VOTE_ANY ? any
                                     : all || !any,
                  lanes);
}

static void match(const struct op *op, unsigned char *frame, lane_mask lanes, lane_mask voters)
{
    const uint64_t *values = OP_ROW(COLLECTIVE_VALUE);
    for (lane_mask rest = lanes; rest;) {
        int32_t flags[WARP_LANES];
        uint64_t wanted = values[lanes_first(rest)];
        EACH_LANE(lane)
        flags[lane] = -(values[lane] == wanted);
        lane_mask same = lanes_from_signs(flags);
        bool all = (same & voters) == voters;
        bool tells = all || op->rows[COLLECTIVE_KIND] == MATCH_ANY;
        give_all(OP_ROW(COLLECTIVE_RESULT), tells ? same & voters : 0, same & rest);
        give_flag(OP_ROW(COLLECTIVE_FLAG), all, same & rest);
        rest &= ~same;
    }
}

static uint32_t combine(enum collective_kind kind, uint32_t a, uint32_t b)
{
    switch (kind) {
    case REDUCE_ADD:
        return a + b;
    case REDUCE_MIN:
        return a < b ? a : b;
    case REDUCE_MAX:
        return a > b ? a : b;
    case REDUCE_SIGNED_MIN:
        return (int32_t)a < (int32_t)b ? a : b;
    case REDUCE_SIGNED_MAX:
        return (int32_t)a > (int32_t)b ? a : b;
    case REDUCE_AND:
        return a & b;
    case REDUCE_OR:
        return a | b;
    default:
        return a ^ b;
    }
}

static void reduce(const struct op *op, unsigned char *frame, lane_mask lanes, lane_mask voters)
{
    const uint32_t *values = OP_ROW(COLLECTIVE_VALUE);
    uint32_t total = values[lanes_first(voters)];
    EACH_LANE_IN(lane, voters & (voters - 1))
    total = combine(op->rows[COLLECTIVE_KIND], total, values[lane]);
    give_all(OP_ROW(COLLECTIVE_RESULT), total, lanes);
}

// `lanes` all name the same members, and `voters` are those of the members that are here.
static void run_team(const struct op *op, unsigned char *frame, lane_mask lanes, lane_mask voters)
{
    enum collective_kind kind = op->rows[COLLECTIVE_KIND];
    if (kind & ANY_VOTE) {
        vote(op, frame, lanes, voters, OP_PREDICATE(COLLECTIVE_VALUE));
    } else if (kind & ANY_MATCH) {
        match(op, frame, lanes, voters);
    } else if (kind & ANY_REDUCE) {
        reduce(op, frame, lanes, voters);
    } else {
        give_all(OP_ROW(COLLECTIVE_RESULT), lanes_first(voters), lanes);
        OP_PREDICATE(COLLECTIVE_FLAG) = lanes_blend(OP_PREDICATE(COLLECTIVE_FLAG), voters & -voters, lanes);
    }
}

static void run_teams(OP_PARAMETERS)
{
    enum collective_kind kind = op->rows[COLLECTIVE_KIND];
    const uint32_t *members = OP_ROW(COLLECTIVE_MEMBERS);
    for (lane_mask rest = mask; rest;) {
        uint32_t named = members[lanes_first(rest)];
        lane_mask lanes = lanes_naming(members, named) & rest;
        if (warp->watch && lanes & ~named)
            watch_unnamed_lanes(warp->watch, warp->index, lanes & ~named, named, warp_site(warp, op));
        if (warp->watch && warp->launch->rehearsal)
            rehearsal_note_warp_sync(warp->launch->rehearsal, warp->index, named, kind == SYNC_WARP);
        if (warp->watch)
            watch_warp_sync(warp->watch, warp->index, named, warp_site(warp, op), kind == SYNC_WARP);
        if (!(kind & (ANY_SHUFFLE | ANY_WAIT)))
            run_team(op, frame, lanes, named & mask ? named & mask : lanes);
        rest &= ~lanes;
    }
}

struct taint SIMD_NAME(collective_run)(OP_PARAMETERS, struct taint value)
{
    enum collective_kind kind = op->rows[COLLECTIVE_KIND];
    warp->launch->counts.shuffles += (kind & (ANY_SHUFFLE | ANY_REDUCE)) != 0;
    warp->launch->counts.votes += (kind & (ANY_VOTE | ANY_MATCH)) != 0;
    if (kind & ANY_MATCH)
        warp_charge(warp, lanes_count(mask));
    if (!(kind & ANY_SHUFFLE) || warp->watch)
        run_teams(op, frame, mask, warp);
    switch (kind) {
    case SHUFFLE_UP:
        return shuffle(SHUFFLE_UP, op, frame, mask, warp, value);
    case SHUFFLE_DOWN:
        return shuffle(SHUFFLE_DOWN, op, frame, mask, warp, value);
    case SHUFFLE_BUTTERFLY:
        return shuffle(SHUFFLE_BUTTERFLY, op, frame, mask, warp, value);
    case SHUFFLE_INDEX:
        return shuffle(SHUFFLE_INDEX, op, frame, mask, warp, value);
    default:
        return (struct taint){0};
    }
}

static bool lacks_members(const uint32_t *members, lane_mask mask, lane_mask absent)
{
    int32_t lacks[WARP_LANES];
    EACH_LANE(lane)
    lacks[lane] = -((members[lane] & absent) != 0);
    return lanes_from_signs(lacks) & mask;
}

static void collective(OP_PARAMETERS)
{
    warp_pay(warp, op);
    if (mask != warp->live && lacks_members(OP_ROW(COLLECTIVE_MEMBERS), mask, warp->live & ~mask)) {
        warp->groups[0].op = op;
        warp->groups[0].state = GROUP_GATHERING;
        warp->gathering |= mask;
        return;
    }
    struct taint taint =
        warp->tracking ? collective_value_taint(warp_activation(warp), op, mask) : (struct taint){0};
    taint = SIMD_NAME(collective_run)(op, frame, mask, warp, taint);
    if (warp->tracking || taint.undefined)
        collective_taint_results(warp, warp_activation(warp), op, mask, taint);
    warp_go(op + 1, frame, mask, warp);
}

op_handler *SIMD_NAME(collective_handler)(void)
{
    return collective;
}
