#include "unit.h"

#include "device/watch/log.h"
#include "device/watch/words.h"

struct fixture {
    struct arena *arena;
    struct site_table *sites;
    struct finding_log *log;
    json_t *last;
    size_t sent;
};

static void receive(void *context, enum frame_kind kind, struct bytes payload)
{
    struct fixture *fixture = context;
    assert_int_equal(kind, FRAME_FINDING);
    fixture->last = json_parse(fixture->arena, payload);
    fixture->sent++;
}

static void free_log(void *fixture)
{
    finding_log_free(((struct fixture *)fixture)->log);
}

static struct fixture *fixture_new(struct arena *arena, bool enabled)
{
    struct fixture *fixture = ARENA_NEW(arena, struct fixture);
    fixture->arena = arena;
    fixture->sites = site_table_new(arena);
    fixture->log = finding_log_new(fixture->sites, enabled, receive, fixture);
    arena_defer(arena, free_log, fixture);
    return fixture;
}

static void add(struct fixture *fixture, enum finding_kind kind, uint32_t line, const char *message)
{
    struct code_location place = {.site = site_intern(fixture->sites, "a.cu", line)};
    finding_log_add(fixture->log, &(struct log_entry){.kind = kind, .place = place, .message = message});
}

static void a_finding_is_sent_at_once_and_its_count_later(void **state)
{
    struct fixture *fixture = fixture_new(*state, true);
    add(fixture, FINDING_OUT_OF_BOUNDS, 7, "first");
    assert_int_equal(fixture->sent, 1);
    assert_int_equal(json_get_integer(json_object_get(fixture->last, "place"), "line"), 7);

    for (int i = 1; i < 1000000; i++)
        add(fixture, FINDING_OUT_OF_BOUNDS, 7, "later");
    assert_true(json_get_integer(fixture->last, "count") > 500000);
    finding_log_flush(fixture->log);
    assert_true(fixture->sent < 25);
    assert_int_equal(json_get_integer(fixture->last, "id"), 0);
    assert_int_equal(json_get_integer(fixture->last, "count"), 1000000);
    assert_string_equal(json_get_text(*state, fixture->last, "message"), "first");
}

static void a_flood_of_one_kind_hides_no_other(void **state)
{
    struct fixture *fixture = fixture_new(*state, true);
    for (uint32_t line = 1; line < 5000; line++)
        add(fixture, FINDING_LEAK, line, "leak");
    assert_in_range(fixture->sent, 10, 100);
    assert_false(finding_log_has(fixture->log, FINDING_ASSERT));
    add(fixture, FINDING_ASSERT, 1, "\xff is not UTF-8");
    assert_string_equal(json_get_text(*state, fixture->last, "kind"), "assert");
    assert_true(finding_log_has(fixture->log, FINDING_ASSERT));
}

static void a_disabled_log_still_numbers_calls(void **state)
{
    struct fixture *fixture = fixture_new(*state, false);
    add(fixture, FINDING_ASSERT, 1, "dropped");
    assert_int_equal(fixture->sent, 0);

    const uint64_t frames[] = {16, 32, 48};
    uint32_t call = finding_log_call(fixture->log, frames, 3);
    assert_int_not_equal(call, finding_log_call(fixture->log, frames, 2));
    assert_int_equal(call, finding_log_call(fixture->log, frames, 3));
    struct bytes place =
        json_format(*state, finding_log_place(fixture->log, (struct code_location){.call = call}), false);
    assert_int_equal(
        json_integer_value(json_array_get(json_object_get(json_parse(*state, place), "frames"), 2)), 48);
    assert_true(json_is_null(finding_log_place(fixture->log, (struct code_location){.call = 99})));
}

static void variables_get_the_names_that_were_written(void **state)
{
    static const char *const names[][2] = {
        {"table", "table"},         {"_ZZ4blurPfE4tile", "tile"},      {"_ZZ5pass2PiE5tile2_0", "tile2"},
        {"_ZN3ns13sumE", "sum"},    {"_ZZ3sumILi16EEvPfE3s_1", "s_1"}, {"my_Z2ab", "my_Z2ab"},
        {"_Z99short", "_Z99short"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(words_variable(*state, names[i][0]), names[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_finding_is_sent_at_once_and_its_count_later),
        ARENA_TEST(a_flood_of_one_kind_hides_no_other),
        ARENA_TEST(a_disabled_log_still_numbers_calls),
        ARENA_TEST(variables_get_the_names_that_were_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
