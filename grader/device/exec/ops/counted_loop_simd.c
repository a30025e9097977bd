// Runs the rounds of a counted loop.
#include "device/exec/ops/counted_loop.h"
#include "device/exec/ops/fast_halves.h"
#include "device/exec/ops/fast_lanes.h"
#include "device/exec/ops/fast_quarters.h"

#include <sys/param.h>

enum {
    LEAST_ROUNDS = 8, // fewer do not repay the measuring
    LONGEST_REST = 1024,
    PREFETCH_ROUNDS = 4,
};

// In place of the shortcut's rows. After a try that fails, it lets some rounds pass before the next.
enum {
    REST_LEFT,
    REST_LENGTH,
};

// Values and steps beyond these are refused, so that no sum or product below overflows.
#define FARTHEST (INT64_C(1) << 61)
#define LONGEST_STEP (INT64_C(1) << 31)

// What a gauge shows.
struct reading {
    alignas(64) uint64_t values[2][WARP_LANES]; // in the first two rounds
    int64_t least, most, step;                  // of the active lanes
    const unsigned char *bytes;                 // a load's: its values are offsets from here, in this round
};

// Measuring

#define PROBE(name, type)                            \
    OP_HANDLER(name)                                 \
    {                                                \
        uint64_t *restrict values = op->extra;       \
        const type *restrict row = OP_ROW(0);        \
        EACH_LANE(lane)                              \
        values[lane] = (uint64_t)(int64_t)row[lane]; \
    }

PROBE(probe_wide, int64_t)
PROBE(probe_signed, int32_t)
PROBE(probe_unsigned, uint32_t)

static void copy_ops(struct op *to, const struct op *from, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        to[i] = from[i];
    to[count].run = op_stop;
}

static void probe_round(const struct counted_loop *loop, struct op *ops, struct reading *readings,
                        size_t round, unsigned char *frame, lane_mask mask, struct warp *warp)
{
    for (uint32_t i = 0; i < loop->gauge_count; i++) {
        const struct gauge *gauge = &loop->gauges[i];
        ops[gauge->probe].run = gauge->is_wide     ? probe_wide
                                : gauge->is_signed ? probe_signed
                                                   : probe_unsigned;
        ops[gauge->probe].extra = readings[i].values[round];
    }
    ops->run(ops, frame, mask, warp);
}

// False unless all the active lanes take the same step.
static bool summarise(struct reading *reading, lane_mask mask)
{
    uint64_t *first = reading->values[0], *second = reading->values[1];
    unsigned leader = lanes_first(mask);
    EACH_LANE_IN(lane, ~mask)
    {
        first[lane] = first[leader];
        second[lane] = second[leader];
    }
    uint64_t step = second[leader] - first[leader], differences = 0;
    int64_t least = INT64_MAX, most = INT64_MIN;
#pragma GCC unroll 1
    EACH_LANE(lane)
    {
        differences |= (second[lane] - first[lane]) ^ step;
        least = MIN(least, (int64_t)first[lane]);
        most = MAX(most, (int64_t)first[lane]);
    }
    reading->least = least;
    reading->most = most;
    reading->step = (int64_t)step;
    return !differences && least > -FARTHEST && most < FARTHEST && reading->step > -LONGEST_STEP &&
           reading->step < LONGEST_STEP;
}

// How many rounds are safe

// For how many of the `rounds` all lanes stay from `low` to `high`.
static int64_t rounds_within(const struct reading *reading, int64_t low, int64_t high, int64_t rounds)
{
    if (reading->least < low || reading->most > high)
        return 0;
    int64_t room = reading->step < 0 ? reading->least - low : high - reading->most;
    int64_t pace = reading->step < 0 ? -reading->step : reading->step;
    return pace * (rounds - 1) <= room ? rounds : room / pace + 1;
}

static int64_t lowest_of(const struct gauge *gauge)
{
    return !gauge->is_signed ? 0 : gauge->is_wide ? -FARTHEST : INT32_MIN;
}

static int64_t highest_of(const struct gauge *gauge)
{
    return gauge->is_wide ? FARTHEST : gauge->is_signed ? INT32_MAX : UINT32_MAX;
}

static int64_t rounds_that_repeat(const struct counted_loop *loop, const struct reading *count,
                                  const struct reading *bound, int64_t rounds)
{
    int64_t low = lowest_of(loop->gauges), high = highest_of(loop->gauges);
    enum relation relation = loop->relation;
    if (bound->least < low)
        return 0;
    if (relation == RELATION_UNEQUAL)
        relation = count->most < bound->least ? RELATION_LESS : RELATION_GREATER;
    if (relation == RELATION_LESS || relation == RELATION_NOT_GREATER)
        return rounds_within(count, low, bound->least - (relation == RELATION_LESS), rounds);
    return rounds_within(count, bound->most + (relation == RELATION_GREATER), high, rounds);
}

static size_t size_loaded(const struct op *load)
{
    union access_mode mode = {load->mode};
    return (size_t)mode.element_size * mode.elements;
}

// From an address in the load's row to an offset in the allocation that it used last.
static int64_t shift_of(const struct op *load)
{
    return (int32_t)load->rows[ACCESS_OFFSET] - (int64_t)((const struct allocation *)load->extra)->base;
}

// Only the metrics look at constant memory.
static bool needs_no_event(const struct allocation *allocation, const struct warp *warp)
{
    return !warp->watch ||
           (allocation->kind == ALLOCATION_CONSTANT ? !watch_measures(warp->launch->executor->config.watch)
                                                    : watch_skips_loads(warp->watch, allocation));
}

static int64_t rounds_in_bounds(const struct op *load, const struct reading *reading, const struct warp *warp,
                                int64_t rounds)
{
    const struct allocation *allocation = load->extra;
    uint64_t bits = (uint64_t)reading->step, offset = (uint64_t)(int32_t)load->rows[ACCESS_OFFSET];
    EACH_LANE(lane)
    bits |= reading->values[0][lane] + offset;
    int64_t size = (int64_t)size_loaded(load), shift = shift_of(load);
    if (bits & (uint64_t)(size - 1) || !needs_no_event(allocation, warp))
        return 0;
    return rounds_within(reading, -shift, (int64_t)allocation->live_size - size - shift, rounds);
}

// The ordinary ops follow the shortcut.
static const struct op *reader_of(const struct op *shortcut, const struct gauge *gauge)
{
    return shortcut + 1 + gauge->reader;
}

static int64_t safe_rounds(const struct op *shortcut, struct reading *readings, lane_mask mask,
                           const struct warp *warp, int64_t rounds)
{
    const struct counted_loop *loop = shortcut->extra;
    for (uint32_t i = 0; i < loop->gauge_count && rounds >= LEAST_ROUNDS; i++) {
        const struct gauge *gauge = &loop->gauges[i];
        if (!summarise(&readings[i], mask))
            return 0;
        if (gauge->kind == GAUGE_ADDRESS)
            rounds = rounds_in_bounds(reader_of(shortcut, gauge), &readings[i], warp, rounds);
        else if (gauge->kind == GAUGE_INDEX)
            rounds = rounds_within(&readings[i], lowest_of(gauge), highest_of(gauge), rounds);
        else if (gauge->kind == GAUGE_BOUND)
            rounds = rounds_that_repeat(loop, &readings[i - 1], &readings[i], rounds);
    }
    return rounds >= LEAST_ROUNDS ? rounds : 0;
}

// Loads that need no check

enum fetch_shape {
    FETCH_SCATTERED,
    FETCH_UNIFORM_HALVES,
    FETCH_CONTIGUOUS_HALVES,
    // These are only for single words.
    FETCH_UNIFORM_QUARTERS,
    FETCH_CONTIGUOUS_QUARTERS,
    FETCH_EQUAL_HALVES,
    FETCH_SHAPES
};

LANES_INLINE void fetch(struct access_form form, enum fetch_shape shape, OP_PARAMETERS)
{
    struct reading *reading = op->extra;
    const uint64_t *offsets = reading->values[0];
    const unsigned char *bytes = reading->bytes;
    uintptr_t ahead = (uintptr_t)bytes + (uintptr_t)(reading->step * PREFETCH_ROUNDS);
    bool rises = shape == FETCH_CONTIGUOUS_HALVES || shape == FETCH_CONTIGUOUS_QUARTERS;
    uint32_t step = rises ? (uint32_t)size_of(form) : 0;
    reading->bytes = (const unsigned char *)((uintptr_t)bytes + (uintptr_t)reading->step);
    if (rises) {
        __builtin_prefetch((const void *)(ahead + offsets[0]));
        __builtin_prefetch((const void *)(ahead + offsets[WARP_LANES - 1]));
    }
    if (shape == FETCH_SCATTERED) {
        read_lanes(form, bytes, 0, offsets, op, frame, mask);
    } else if (shape == FETCH_EQUAL_HALVES) {
        unsigned char *row = OP_ROW(0);
        gather_words(row, bytes, offsets, HALF_WARP_LANES);
        half_copy(row + HALF_WARP_LANES * sizeof(uint32_t), row, HALF_WARP_LANES * sizeof(uint32_t));
    } else if (shape == FETCH_UNIFORM_HALVES || shape == FETCH_CONTIGUOUS_HALVES) {
        EACH_PART(half, 2)
        read_half(op, frame, bytes + offsets[half * HALF_WARP_LANES], step, half, form);
    } else {
        uint64_t first[QUARTERS];
        EACH_PART(quarter, QUARTERS)
        first[quarter] = offsets[quarter * QUARTER_LANES];
        read_quarters(OP_ROW(0), bytes, first, step);
    }
}

#define ANY_SHAPES(X, size, elements) \
    X(SCATTERED, size, elements) X(UNIFORM_HALVES, size, elements) X(CONTIGUOUS_HALVES, size, elements)
#define FETCHES(X) \
    FAST_SIZES(ANY_SHAPES, X) X(UNIFORM_QUARTERS, 4, 1) X(CONTIGUOUS_QUARTERS, 4, 1) X(EQUAL_HALVES, 4, 1)

#define X(shape, size, elements)                                                                       \
    OP_HANDLER(fetch_##shape##_##size##x##elements)                                                    \
    {                                                                                                  \
        fetch((struct access_form){ACCESS_LOAD, PTX_GLOBAL, false, size, elements}, FETCH_##shape, op, \
              frame, mask, warp);                                                                      \
    }
FETCHES(X)
#undef X

// NULL for a size that has none.
static op_handler *fetch_handler(const struct op *load, const uint64_t *offsets, lane_mask mask)
{
    static op_handler *const HANDLERS[sizeof(uint64_t) + 1][MAX_ROW_ELEMENTS + 1][FETCH_SHAPES] = {
#define X(shape, size, elements) [size][elements][FETCH_##shape] = fetch_##shape##_##size##x##elements,
        FETCHES(X)
#undef X
    };
    union access_mode mode = {load->mode};
    op_handler *const *of_size = HANDLERS[mode.element_size][mode.elements];
    bool rises = offsets[0] != offsets[1];
    uint32_t step = rises ? (uint32_t)size_loaded(load) : 0;
    if (mask != ALL_LANES)
        return of_size[FETCH_SCATTERED];
    if (groups_rise_64(offsets, HALF_WARP_LANES, step))
        return of_size[rises ? FETCH_CONTIGUOUS_HALVES : FETCH_UNIFORM_HALVES];
    op_handler *for_words = NULL;
    if (groups_rise_64(offsets, QUARTER_LANES, step))
        for_words = of_size[rises ? FETCH_CONTIGUOUS_QUARTERS : FETCH_UNIFORM_QUARTERS];
    else if (memcmp(offsets, offsets + HALF_WARP_LANES, HALF_WARP_LANES * sizeof *offsets) == 0)
        for_words = of_size[FETCH_EQUAL_HALVES];
    return for_words ? for_words : of_size[FETCH_SCATTERED];
}

static bool aim_fetches(const struct op *shortcut, struct op *ops, struct reading *readings, lane_mask mask)
{
    const struct counted_loop *loop = shortcut->extra;
    for (uint32_t i = 0; i < loop->gauge_count; i++) {
        const struct gauge *gauge = &loop->gauges[i];
        if (gauge->kind != GAUGE_ADDRESS)
            continue;
        const struct op *load = reader_of(shortcut, gauge);
        struct reading *reading = &readings[i];
        uint64_t least = (uint64_t)reading->least;
        EACH_LANE(lane)
        reading->values[0][lane] -= least;
        reading->bytes = ((const struct allocation *)load->extra)->bytes + (reading->least + shift_of(load));
        ops[gauge->fetch].extra = reading;
        if (!(ops[gauge->fetch].run = fetch_handler(load, reading->values[0], mask)))
            return false;
    }
    return true;
}

// All that the ordinary ops would have noted.
static void note_rounds(const struct op *shortcut, const struct reading *readings, int64_t rounds,
                        struct warp *warp)
{
    const struct counted_loop *loop = shortcut->extra;
    warp->fuel -= (int32_t)(rounds * loop->cost);
    warp->launch->counts.branches += (uint64_t)rounds;
    warp->launch->executor->counted_rounds += (uint64_t)rounds;
    for (uint32_t i = 0; i < loop->gauge_count; i++) {
        const struct op *load = reader_of(shortcut, &loop->gauges[i]);
        if (loop->gauges[i].kind != GAUGE_ADDRESS || !access_is_host_visible(load->extra))
            continue;
        int64_t shift = shift_of(load), travel = readings[i].step * (rounds - 1);
        access_note_touch(load->extra, ACCESS_LOAD, (uint64_t)(readings[i].least + shift + MIN(travel, 0)),
                          (uint64_t)(readings[i].most + shift + MAX(travel, 0)) + size_loaded(load));
    }
}

// Counters

// Their rows, at the head of the loop in the first two rounds.
struct counter_rows {
    alignas(64) unsigned char rows[2][COUNTED_MOST_COUNTERS][HIGH_HALF];
};

static void keep_counters(struct counter_rows *kept, size_t round, const struct counted_loop *loop,
                          const unsigned char *frame)
{
    for (uint32_t i = 0; i < loop->counter_count; i++)
        half_copy(kept->rows[round][i], frame + loop->counters[i].row, loop->counters[i].bytes);
}

// Idle lanes have a step of 0, so they stay as they are.
static void set_counters(const struct counter_rows *kept, int64_t round, const struct counted_loop *loop,
                         unsigned char *frame)
{
    for (uint32_t i = 0; i < loop->counter_count; i++) {
        for (size_t at = 0; at < loop->counters[i].bytes; at += VECTOR_BYTES) {
            const void *first = kept->rows[0][i] + at, *second = kept->rows[1][i] + at;
            void *to = frame + loop->counters[i].row + at;
#define ADVANCE(vector, type) \
    *(vector *)to = *(const vector *)first + (*(const vector *)second - *(const vector *)first) * (type)round
            if (loop->counters[i].bytes == HIGH_HALF)
                ADVANCE(vector_64, uint64_t);
            else
                ADVANCE(vector_32, uint32_t);
#undef ADVANCE
        }
    }
}

// The ordinary ops always run a round afterwards, which gives every other register its value.
__attribute__((noinline)) static bool run_rounds(OP_PARAMETERS, int64_t rounds)
{
    const struct counted_loop *loop = op->extra;
    alignas(64) struct op ops[COUNTED_MOST_OPS + COUNTED_MOST_GAUGES + 1];
    struct reading readings[COUNTED_MOST_GAUGES];
    struct counter_rows counters;
    copy_ops(ops, loop->probing, loop->probing_count);
    for (size_t round = 0; round < 2; round++) {
        keep_counters(&counters, round, loop, frame);
        probe_round(loop, ops, readings, round, frame, mask, warp);
    }
    set_counters(&counters, 0, loop, frame);

    copy_ops(ops, loop->rounds, loop->round_count);
    rounds = safe_rounds(op, readings, mask, warp, rounds);
    if (!rounds || !aim_fetches(op, ops, readings, mask))
        return false;
    for (int64_t round = 0; round < rounds; round++)
        ops->run(ops, frame, mask, warp);
    set_counters(&counters, rounds, loop, frame);
    note_rounds(op, readings, rounds, warp);
    return true;
}

// The turn must end where it would have, and endless.c must see the chains that it would have.
OP_HANDLER(count_rounds)
{
    uint32_t *rest = ((struct op *)op)->rows;
    if (rest[REST_LEFT]) {
        rest[REST_LEFT]--;
        return;
    }
    int64_t rounds = (warp_turn_left(warp) - 1) / (int32_t)((const struct counted_loop *)op->extra)->cost;
    if (rounds < LEAST_ROUNDS || warp->launch->samples_left)
        return;
    rest[REST_LEFT] = rest[REST_LENGTH] =
        run_rounds(op, frame, mask, warp, rounds) ? 0 : MIN(2 * rest[REST_LENGTH] + 1, LONGEST_REST);
}

op_handler *SIMD_NAME(counted_loop_handler)(void)
{
    return count_rounds;
}
