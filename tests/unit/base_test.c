#include "unit.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/spool.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define LITERAL(text) ((struct bytes){text, sizeof(text) - 1})

static void pushed_items_survive_growth(void **state)
{
    size_t *items = NULL, count = 0;
    for (size_t i = 0; i < 10000; i++)
        *ARENA_PUSH(*state, items, count) = i * i;
    for (size_t i = 0; i < count; i++)
        assert_int_equal(items[i], i * i);
}

static void printable_text_has_no_controls(void **state)
{
    assert_string_equal(text_printable(*state, LITERAL("a\x1b[2J\0\xff\r\tü\n\xe2\x80\xae\xe2\x80\xac")),
                        "a\\x1b[2J\\x00\\xff\\x0d\tü\n\\u202e\\u202c");
    assert_int_equal(text_cut(bytes_of("aü"), 2).size, 1);
    assert_int_equal(text_width("a线"), 3);
}

static void saved_text_decodes_alike(void **state)
{
    const struct bytes ways[] = {LITERAL("a\nü\n"),
                                 LITERAL("\xef\xbb\xbf"
                                         "a\r\nü\r\n"),
                                 LITERAL("a\rü\r"),
                                 LITERAL("\xff\xfe"
                                         "a\0\r\0\n\0\xfc\0\n\0"),
                                 LITERAL("\xfe\xff\0a\0\n\0\xfc\0\n")};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        assert_string_equal(text_decode(*state, ways[i]).data, "a\nü\n");
}

static void only_a_near_word_is_suggested(void **state)
{
    (void)state;
    const char *const keys[] = {"points", "hint", "launch"};
    assert_string_equal(text_nearest("pionts", keys, COUNT_OF(keys)), "points");
    assert_null(text_nearest("tolerance", keys, COUNT_OF(keys)));
}

static void paths_cannot_climb_out(void **state)
{
    assert_string_equal(path_inside(*state, "a/./b/../c"), "a/c");
    assert_null(path_inside(*state, "a/../../c"));
    assert_null(path_inside(*state, "/c"));
    assert_false(path_is_under("/ab", "/a"));
}

static void reading_beneath_follows_no_link(void **state)
{
    const char *folder = folder_temporary(*state, "test", NULL);
    struct bytes content;
    assert_true(file_create(path_join(*state, folder, "real/file"), bytes_of("text"), 0600, NULL));
    assert_int_equal(symlink("real", path_join(*state, folder, "link")), 0);
    assert_int_equal(mkfifo(path_join(*state, folder, "pipe"), 0600), 0);
    assert_true(file_read_beneath(*state, folder, "real/file", 4, &content, NULL));
    assert_false(file_read_beneath(*state, folder, "link/file", 4, &content, NULL));
    assert_false(file_read_beneath(*state, folder, "pipe", 4, &content, NULL));
    assert_false(file_read_beneath(*state, folder, "real/file", 3, &content, NULL));
    assert_int_equal(errno, EFBIG);
}

static void removal_takes_deep_trees_and_spares_link_targets(void **state)
{
    const char *folder = folder_temporary(*state, "test", NULL);
    const char *kept = path_join(*state, folder, "kept/file"), *doomed = path_join(*state, folder, "doomed");
    assert_true(file_create(kept, bytes_of(""), 0600, NULL) && folder_make(doomed, NULL));
    assert_int_equal(symlink("../kept", path_join(*state, doomed, "link")), 0);
    int at = open(doomed, O_DIRECTORY);
    for (int depth = 0; depth < 3000; depth++) {
        assert_int_equal(mkdirat(at, "down", 0700), 0);
        int next = openat(at, "down", O_DIRECTORY);
        close(at);
        at = next;
    }
    close(at);
    folder_remove(doomed);
    assert_false(folder_exists(doomed));
    assert_true(file_exists(kept));
}

static const char *hash_of_two(struct arena *arena, const char *a, const char *b)
{
    struct hash hash;
    hash_start(&hash);
    hash_string(&hash, a);
    hash_string(&hash, b);
    return hash_finish(&hash, arena);
}

static void hashed_fields_keep_their_borders(void **state)
{
    assert_string_not_equal(hash_of_two(*state, "ab", "c"), hash_of_two(*state, "a", "bc"));
    assert_string_not_equal(hash_of_two(*state, "", "c"), hash_of_two(*state, NULL, "c"));
    assert_true(starts_with(hash_of(*state, bytes_of("abc")), "ba7816bf8f01cfea"));
}

static void json_takes_any_bytes(void **state)
{
    json_t *list =
        json_pack("[ooo]", json_bytes(LITERAL("\0\xff")), json_quantity(2), json_quantity(__builtin_nan("")));
    const json_t *parsed = json_parse(*state, json_format(*state, list, false));
    assert_int_equal(json_string_length(json_array_get(parsed, 0)), 4);
    assert_true(json_is_integer(json_array_get(parsed, 1)) && json_is_null(json_array_get(parsed, 2)));
}

static void a_spool_gives_back_all_that_it_took(void **state)
{
    struct byte_spool spool = {.folder = folder_temporary(*state, "test", NULL)};
    static char piece[MIB + 1];
    for (size_t count = 2; count <= 12; count += 10) {
        for (size_t i = 0; i < count; i++)
            spool_add(&spool, (struct bytes){memset(piece, (int)i + 1, sizeof piece), sizeof piece});
        struct arena *first = arena_new();
        struct bytes content;
        assert_true(spool_take(&spool, first, &content, NULL));
        assert_int_equal(spool_is_mapped(content), content.size > SPOOL_MEMORY_BYTES);
        spool_release(content);
        assert_int_equal(content.size, count * sizeof piece);
        assert_true(content.data[sizeof piece] == 2 && content.data[content.size - 1] == (char)count);
        assert_int_equal(content.data[content.size], 0);
        arena_free(first);
        assert_false(spool_is_mapped(content));
    }
}

static void a_spool_without_room_says_so(void **state)
{
    struct byte_spool spool = {.folder = "/no/such/folder"};
    struct bytes content = {arena_alloc(*state, SPOOL_MEMORY_BYTES + 1), SPOOL_MEMORY_BYTES + 1};
    struct error error;
    spool_add(&spool, content);
    assert_false(spool_take(&spool, *state, &content, &error));
    assert_int_equal(error.status, EXIT_UNGRADED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(pushed_items_survive_growth),
        ARENA_TEST(printable_text_has_no_controls),
        ARENA_TEST(saved_text_decodes_alike),
        ARENA_TEST(only_a_near_word_is_suggested),
        ARENA_TEST(paths_cannot_climb_out),
        ARENA_TEST(reading_beneath_follows_no_link),
        ARENA_TEST(removal_takes_deep_trees_and_spares_link_targets),
        ARENA_TEST(hashed_fields_keep_their_borders),
        ARENA_TEST(a_spool_gives_back_all_that_it_took),
        ARENA_TEST(a_spool_without_room_says_so),
        ARENA_TEST(json_takes_any_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
