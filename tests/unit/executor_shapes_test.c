// Each short way for loads and stores against a model, on addresses and lanes that are regular or nearly so.
#include "executor_rig.h"

// The buffer, in bytes. The array ends with it, and indices count from the array's middle.
enum {
    INDICES = 0,
    ACTIVE = 128,
    VALUES = 256,
    ARRAY_BYTES = 2048,
    ARRAY = RIG_WORDS * sizeof(uint32_t) - ARRAY_BYTES,
    MIDDLE = ARRAY_BYTES / 2,
    TRIALS = 1500,
};

// PTX that makes `place` the address of element %r1, less `offset`.
struct way {
    const char *space, *place, *address;
    uint32_t offset;
};

static const struct way WAYS[] = {
    {"global", "%d1", "mad.wide.s32 %d1, %r1, SIZE, %out;", ARRAY + MIDDLE},
    {"global", "%d1", "cvt.s64.s32 %d2, %r1; mad.lo.s64 %d1, %d2, SIZE, %out;", ARRAY + MIDDLE},
    {"shared", "%r3", "mov.u32 %r2, s; mad.lo.s32 %r3, %r1, SIZE, %r2;", MIDDLE},
};

struct trial {
    int32_t indices[WARP_LANES];
    lane_mask mask;
};

static uint32_t draw(uint32_t below)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(state >> 33) % below;
}

static lane_mask draw_mask(void)
{
    lane_mask one = UINT32_C(1) << draw(WARP_LANES), other = UINT32_C(1) << draw(WARP_LANES);
    const lane_mask masks[] = {
        ALL_LANES, ALL_LANES, one, -one, 2 * one - 1, one | other, one | draw(1 << 16) << 16 | draw(1 << 16)};
    return masks[draw(COUNT_OF(masks))];
}

// Often at an end of the array, or just past its last element.
static struct trial draw_trial(uint32_t size)
{
    struct trial trial = {.mask = draw_mask()};
    int32_t end = (int32_t)(MIDDLE / size), rise = (int32_t)draw(4) ? 1 : 2 * (int32_t)draw(2);
    const int32_t starts[] = {-end, (int32_t)draw(32), end - 34 + (int32_t)draw(20), -(int32_t)draw(32)};
    int32_t start = starts[draw(COUNT_OF(starts))], jump = draw(2) ? 0 : (int32_t)draw(5);
    int32_t group = draw(2) ? HALF_WARP_LANES : HALF_WARP_LANES / 2;
    EACH_LANE(lane)
    trial.indices[lane] = start + rise * (int32_t)lane + (int32_t)lane / group * jump;
    if (!draw(4))
        trial.indices[draw(WARP_LANES)] += 1 + (int32_t)draw(2);
    return trial;
}

static void open_kernel(const struct way *way, uint32_t size, bool stores)
{
    struct buffer text = {0};
    const char *value = size == sizeof(uint64_t) ? "%d3" : "%r5", *multiply = strstr(way->address, "SIZE");
    buffer_printf(
        &text,
        ".entry k(.param .u64 out) { .reg .pred %%p1; .reg .b32 %%r<9>, %%t; .reg .b64 %%d<9>, %%out;"
        ".shared .align 8 .b8 s[%d]; ld.param.u64 %%out, [out]; mov.u32 %%t, %%tid.x;"
        "mad.wide.u32 %%d4, %%t, 8, %%out; mad.wide.u32 %%d5, %%t, 4, %%out; mov.u32 %%r6, s;"
        "mad.lo.u32 %%r7, %%t, 8, %%r6;",
        ARRAY_BYTES);
    bool shared = strcmp(way->space, "shared") == 0;
    for (int at = 0; shared && at < ARRAY_BYTES; at += 8 * WARP_LANES)
        buffer_printf(&text, "ld.b64 %%d6, [%%d4+%d]; st.shared.b64 [%%r7+%d], %%d6;", ARRAY + at, at);
    buffer_printf(&text,
                  "ld.u32 %%r1, [%%d5+%d]; ld.u32 %%r4, [%%d5+%d]; ld.b%u %s, [%%d4+%d];"
                  "setp.eq.u32 %%p1, %%r4, 0; @%%p1 bra DONE; %.*s%u%s",
                  INDICES, ACTIVE, 8 * size, value, VALUES, (int)(multiply - way->address), way->address,
                  size, multiply + strlen("SIZE"));
    if (stores)
        buffer_printf(&text, "st.%s.b%u [%s+%u], %s;", way->space, 8 * size, way->place, way->offset, value);
    else
        buffer_printf(&text, "ld.%s.b%u %s, [%s+%u];", way->space, 8 * size, value, way->place, way->offset);
    buffer_printf(&text, "DONE: st.b%u [%%d4+%d], %s;", 8 * size, VALUES, value);
    for (int at = 0; shared && stores && at < ARRAY_BYTES; at += 8 * WARP_LANES)
        buffer_printf(&text, "ld.shared.b64 %%d6, [%%r7+%d]; st.b64 [%%d4+%d], %%d6;", at, ARRAY + at);
    buffer_printf(&text, "}");
    rig_open(text.data, 1, WARP_LANES);
    buffer_free(&text);
}

static void fill_buffer(const struct trial *trial)
{
    for (uint32_t i = 0; i < RIG_WORDS; i++)
        rig.out[i] = i < ARRAY / sizeof(uint32_t) && i >= 2 * VALUES / sizeof(uint32_t) ? 0 : draw(1 << 30);
    memcpy(rig.buffer->bytes + INDICES, trial->indices, sizeof trial->indices);
    EACH_LANE(lane)
    rig.out[ACTIVE / sizeof(uint32_t) + lane] = lanes_have(trial->mask, lane);
}

// False if a lane is past the end. The lowest lane's store is the one that stays.
static bool model(unsigned char *bytes, const struct trial *trial, uint32_t size, bool stores)
{
    for (size_t lane = WARP_LANES; lane--;) {
        if (!lanes_have(trial->mask, (unsigned)lane))
            continue;
        if (trial->indices[lane] >= (int32_t)(MIDDLE / size))
            return false;
        unsigned char *element = bytes + ARRAY + MIDDLE + (ptrdiff_t)trial->indices[lane] * size;
        unsigned char *value = bytes + VALUES + lane * sizeof(uint64_t);
        memcpy(stores ? element : value, stores ? value : element, size);
    }
    return true;
}

static void check_event(const struct way *way, const struct trial *trial, uint32_t size)
{
    assert_int_equal(rig.last_load.mask, trial->mask);
    EACH_LANE_IN(lane, trial->mask)
    assert_int_equal(rig.last_offsets[lane], way->offset + (int64_t)trial->indices[lane] * size);
}

// The launches share one decoded kernel, so after the first each op knows its allocation.
static void check_way(const struct way *way, uint32_t size, bool stores)
{
    static unsigned char expected[RIG_WORDS * sizeof(uint32_t)];
    unsigned overruns = 0;
    open_kernel(way, size, stores);
    for (unsigned i = 0; i < TRIALS; i++) {
        struct trial trial = draw_trial(size);
        fill_buffer(&trial);
        bool fits = model(memcpy(expected, rig.out, sizeof expected), &trial, size, stores);
        rig.bad_count = 0;
        enum launch_state state = rig_launch(1000);
        assert_int_equal(rig.bad_count > 0, rig_watched && !fits);
        overruns += !fits;
        if (!fits)
            continue;
        assert_int_equal(state, LAUNCH_DONE);
        assert_memory_equal(rig.out, expected, sizeof expected);
        if (rig_watched && !stores)
            check_event(way, &trial, size);
    }
    assert_in_range(overruns, TRIALS / 20, TRIALS / 2);
}

RIG_CASE(loads_and_stores_do_what_the_model_does)
{
    for (size_t i = 0; i < 4 * COUNT_OF(WAYS); i++)
        check_way(&WAYS[i / 4], i & 1 ? sizeof(uint64_t) : sizeof(uint32_t), i & 2);
}

// With two blocks, since an op's first run takes the general path.
RIG_CASE(an_index_counts_as_it_was_when_the_address_was_made)
{
    rig_run(
        KERNEL("mov.u32 %r1, %t; mad.wide.u32 %d1, %r1, 4, %out; add.u32 %r1, %r1, 32; st.u32 [%d1], %r1;"),
        2, 32);
    assert_each(64, t < 32 ? t + 32 : 0);
}

RIG_CASE(an_array_that_differs_between_lanes_is_not_taken_from_the_first)
{
    rig_run(KERNEL("mad.wide.u32 %d1, %t, 4, %mine; st.u32 [%d1], 1;"), 2, 32);
    assert_each(64, t % 2 == 0);
}

RIG_CASE(an_address_that_is_also_a_value_is_still_made)
{
    rig_run(KERNEL("mad.wide.u32 %d1, %t, 4, %out; ld.u32 %r1, [%d1]; sub.s64 %d2, %d1, %out;"
                   "cvt.u32.u64 %r2, %d2; add.u32 %r3, %r1, %r2; st.u32 [%d1], %r3;"),
            2, 32);
    assert_each(32, 8 * t);
}

// The buffer is 2^32 elements into the array. In the second block, lane 24's index comes back to 0.
RIG_CASE(an_index_that_wraps_within_a_half_is_not_contiguous)
{
    rig_open(KERNEL("sub.u32 %r1, %t, 64; mad.lo.u32 %r2, %b, 40, %r1; mad.wide.u32 %d1, %r2, 4, %out;"
                    "ld.u32 %r3, [%d1+1024];"),
             2, 32);
    uint64_t array = rig.buffer->base - (UINT64_C(4) << 32);
    rig.config.parameters = &array;
    assert_int_equal(rig_launch(1000), LAUNCH_FAULTED);
    assert_true(rig.status.place.block[0] == 1 && rig.status.place.thread[0] == 24);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(loads_and_stores_do_what_the_model_does),
        RIG_TEST(an_index_counts_as_it_was_when_the_address_was_made),
        RIG_TEST(an_array_that_differs_between_lanes_is_not_taken_from_the_first),
        RIG_TEST(an_address_that_is_also_a_value_is_still_made),
        RIG_TEST(an_index_that_wraps_within_a_half_is_not_contiguous),
    };
    return rig_main(tests, COUNT_OF(tests), true);
}
