#include "base/text.h"
#include "intake/moment.h"
#include "intake/naming.h"
#include "intake/person.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include <cmocka.h>

static void only_what_is_not_unicode_follows_the_given_encoding(void **state)
{
    (void)state;
    struct arena *arena = arena_new();
    const struct bytes ways[] = {{"\xc3\xbc", 2}, {"\x81", 1}, {"\xff\xfe\xfc\0", 4}, {"\xfe\xff\0\xfc", 4}};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        assert_string_equal(text_to_utf8(arena, ways[i], "CP850").text.data, "ü");
    assert_string_equal(text_to_utf8(arena, (struct bytes){"a\0", 2}, "UTF-16LE").text.data, "a");
    assert_null(text_to_utf8(arena, bytes_of("a\x81"), "CP1252").encoding);
    arena_free(arena);
}

static void times_are_read_with_their_zones(void **state)
{
    (void)state;
    setenv("TZ", "EST5", 1);
    tzset();
    static const char *const same[] = {"2026-03-01",
                                       "2026-03-01 23:59",
                                       "2026-03-01-23-59-59",
                                       "2026-03-02T04:59:59Z",
                                       "2026-03-01 20:59:59.999 -08:00",
                                       "2026-03-02T10:29+0530",
                                       "Sunday, 1 March 2026, 11:59 PM",
                                       "March 1st, 2026 at 11:59\u202fp.m.",
                                       "1-Mar-26",
                                       "Sonntag, 1. März 2026, 23:59 Uhr",
                                       "domingo, 1 de marzo de 2026, 23:59",
                                       "1 Mart 2026, Pazar, 23:59",
                                       "2026年03月1日 星期日 23:59",
                                       "01.03.2026",
                                       "2026/3/1",
                                       "2 Mar 2026 4:59 am UTC",
                                       "1 March 2026 20:59 -0800",
                                       "2026-03-01T23:59-05"};
    static const char *const wrong[] = {"",
                                        "2026-02-30",
                                        "2026-13-01",
                                        "2026-00-10",
                                        "2026-03-01 24:00",
                                        "01/03/2026",
                                        "2026-03-01 noon",
                                        "1 March 2026 23:59 PST",
                                        "1 March",
                                        "2026-03-01 23",
                                        "2026-03-01 23:59 +1"};
    struct moment moment;
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_true(moment_parse(same[i], &moment));
        assert_int_equal(moment.seconds, 1772427599);
    }
    assert_string_equal(moment.text, "2026-03-01T23:59:59-05:00");
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(moment_parse(wrong[i], &moment));
}

static void lengths_of_time_need_units(void **state)
{
    (void)state;
    static const char *const same[] = {"26h",
                                       "1d2h",
                                       "+1 day 2 hours",
                                       "1 Tag 2 Stunden später",
                                       "1 gün 2 saat sonrası",
                                       "1 天 2 小时之后",
                                       "1560 mins",
                                       "25.5h 30m"};
    static const char *const wrong[] = {"", "26", "soon", "-1d", "1 month", "3/4/2026"};
    int64_t seconds;
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_true(duration_parse(same[i], &seconds));
        assert_int_equal(seconds, 26 * 3600);
    }
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(duration_parse(wrong[i], &seconds));
}

static void copy_numbers_come_off(void **state)
{
    (void)state;
    struct arena *arena = arena_new();
    assert_string_equal(naming_without_copy_number(arena, "a-1.b.cu"), "a.b.cu");
    assert_string_equal(naming_without_copy_number(arena, "a.tar-1.gz"), "a.tar.gz");
    assert_string_equal(naming_without_copy_number(arena, "a (2)-13.cu"), "a.cu");
    assert_string_equal(naming_without_copy_number(arena, "a-0f8fad5b-d9cb-469f-a165-70867728950e.cu"),
                        "a.cu");
    assert_null(naming_without_copy_number(arena, "warp-2blocks.cu"));
    assert_null(naming_without_copy_number(arena, ""));
    arena_free(arena);
}

static void people_are_found_however_they_are_spelled(void **state)
{
    (void)state;
    const struct person people[] = {
        {.name = "onestudent", .id = "101", .platform = "Canvas"},
        {.name = "Élève Deux"},
        {.name = "login3"},
        {.name = "student-1-12"},
        {.name = "Twin A"},
        {.name = "twin-a"},
        {.name = "Numbered", .accounts = {(const char *[]){"0071"}, 1}},
    };
    const struct {
        struct person wanted;
        enum person_match match;
        size_t found;
    } cases[] = {
        {{.name = "A New Name", .id = "101", .platform = "Canvas"}, PERSON_BY_ID, 0},
        {{.name = "One, Student", .id = "102", .platform = "Canvas"}, PERSON_UNKNOWN, 0},
        {{.name = "Other", .id = "101", .platform = "Moodle"}, PERSON_UNKNOWN, 0},
        {{.name = "Other", .accounts = {(const char *[]){"101"}, 1}}, PERSON_UNKNOWN, 0},
        {{.name = "101"}, PERSON_BY_LIKENESS, 0},
        {{.name = "Student One"}, PERSON_BY_LIKENESS, 0},
        {{.name = "E\xcc\x81le\xcc\x80ve deux"}, PERSON_BY_NAME, 1},
        {{.name = "Deux, Eleve"}, PERSON_BY_LIKENESS, 1},
        {{.name = "Third", .accounts = {(const char *[]){"Login3@example.edu"}, 1}}, PERSON_BY_LIKENESS, 2},
        {{.name = "student-11-2"}, PERSON_UNKNOWN, 0},
        {{.name = "TWIN A"}, PERSON_AMBIGUOUS, 0},
        {{.name = "twin-a"}, PERSON_BY_NAME, 5},
        {{.name = "Other", .accounts = {(const char *[]){"71"}, 1}}, PERSON_BY_ACCOUNT, 6},
        {{.name = ""}, PERSON_UNKNOWN, 0},
    };
    struct arena *arena = arena_new();
    const struct person_index *index = person_index_new(arena, people, COUNT_OF(people));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t found = 0;
        assert_int_equal(person_find(index, &cases[i].wanted, &found), cases[i].match);
        if (cases[i].match > PERSON_AMBIGUOUS)
            assert_int_equal(found, cases[i].found);
    }
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_is_not_unicode_follows_the_given_encoding),
        cmocka_unit_test(times_are_read_with_their_zones),
        cmocka_unit_test(lengths_of_time_need_units),
        cmocka_unit_test(copy_numbers_come_off),
        cmocka_unit_test(people_are_found_however_they_are_spelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
