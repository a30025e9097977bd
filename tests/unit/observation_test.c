// Stored observations, as builds with other fields wrote them.

#include "unit.h"

#include "base/buffer.h"
#include "model/observation.h"

#define LITERAL(text) ((struct bytes){text, sizeof(text) - 1})
#define NO_PLACE "\0\0\0"
#define TWO "\x80\x80\x80\x80\x80\x80\x80\x80\x40" // as a double

static void version_1_keeps_its_findings_and_metrics(void **state)
{
    static const char stored[] =
        "warpgrade observation 1\n"
        "\3\0" NO_PLACE "\7\0\0" // a timeout, with status 7 and no diagnostic
        "\2hi\0\1\0\0\1\0\0"     // stdout, which the host printed
        "\0\0\0\0\0"
        "\1\16\0" NO_PLACE "\1m\0" NO_PLACE "\0\0\0\0\0\0\0\0\5" // the last kind
        "\1\1k\26" TWO "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0" TWO "\1\25" NO_PLACE TWO "\11" TWO;
    struct observation seen;
    assert_true(observation_load(*state, LITERAL(stored), &seen, NULL));
    assert_true(seen.outcome == OUTCOME_TIMEOUT && seen.exit_code == 7 && seen.instructions == 9);
    assert_string_equal(seen.host_text.data, "hi");
    assert_string_equal(seen.device_text.data, "");
    assert_true(seen.findings->kind == FINDING_ASSERT && seen.findings->count == 5);
    assert_true(seen.metrics->values[METRIC_LAUNCHES] == 2 && seen.metrics->values[METRIC_IDLE_LANES] == 2);
    assert_true(seen.metrics->values[METRIC_VOTES] == 0);
    assert_int_equal(seen.metrics->worst_lines->metric, METRIC_IDLE_LANES);
}

static bool load(struct arena *arena, const char *schema, struct bytes values, struct observation *seen)
{
    struct buffer stored = {0};
    buffer_printf(&stored, "warpgrade observation 2\n%s\n", schema);
    buffer_add(&stored, values.data, values.size);
    return observation_load(arena, buffer_take(&stored, arena), seen, NULL);
}

static void fields_are_found_by_name(void **state)
{
    struct observation seen;
    assert_true(load(*state,
                     "{\"later\": [{\"a\": \"text\", \"b\": [\"x\"]}], \"outcome\": [\"later\", \"crash\"], "
                     "\"metrics\": [{\"values\": {\"later\": \"real\", \"votes\": \"real\"}}]}",
                     LITERAL("\1\1a\0\1\1\7" TWO), &seen));
    assert_true(seen.outcome == OUTCOME_CRASH && seen.metrics->values[METRIC_VOTES] == 2);
    assert_string_equal(seen.metrics->kernel, "");
    assert_string_equal(seen.all_text.data, "");
}

static void a_damaged_schema_is_refused(void **state)
{
    static const char *const schemas[] = {"",
                                          "{}",
                                          "{\"signal\": \"word\"}",
                                          "{\"calls\": [{}]}",
                                          "{\"all_text\": \"echo\"}",
                                          "{\"outcome\": [\"exited\", \"later\"]}"};
    struct observation seen;
    for (size_t i = 0; i < COUNT_OF(schemas); i++)
        assert_false(load(*state, schemas[i], LITERAL("\1"), &seen));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(version_1_keeps_its_findings_and_metrics),
        ARENA_TEST(fields_are_found_by_name),
        ARENA_TEST(a_damaged_schema_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
