// Written files that are not compared as lines: those that are not text, and those too large to copy.

#include "base/spool.h"
#include "base/text.h"
#include "check/judgement.h"
#include "check/lines.h"

#include <ctype.h>
#include <stdlib.h>

#define PART_BYTES (4 * MIB) // that are in memory at once

static bool is_binary(struct arena *arena, struct bytes saved)
{
    struct bytes text =
        text_to_utf8(arena, saved.size > CHECK_LARGE_BYTES ? text_cut(saved, PART_BYTES) : saved, "UTF-8")
            .text;
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] < ' ' && (text.data[i] < '\t' || text.data[i] > '\r'))
            return true;
    return !text_is_utf8(text);
}

static struct judgement judge_bytes(struct arena *arena, const char *subject, double tolerance,
                                    struct bytes expected, struct bytes actual)
{
    if (expected.size != actual.size)
        return judgement_failed(arena, "%s has %zu bytes; it should have %zu.", subject, actual.size,
                                expected.size);
    size_t wrong = 0, first = 0;
    for (size_t from = 0, size; from < expected.size; from += size) {
        size = expected.size - from < PART_BYTES ? expected.size - from : PART_BYTES;
        bool same = memcmp(expected.data + from, actual.data + from, size) == 0;
        for (size_t i = from; !same && i < from + size; i++)
            if (abs((unsigned char)expected.data[i] - (unsigned char)actual.data[i]) > tolerance)
                first = wrong++ ? first : i;
        spool_release((struct bytes){expected.data + from, size});
        spool_release((struct bytes){actual.data + from, size});
    }
    if (wrong == 0)
        return JUDGEMENT_PASSED;
    return judgement_failed(
        arena, "%s differs in %zu of its %zu bytes. The first is byte %zu, which is %u and should be %u.",
        subject, wrong, expected.size, first, (unsigned char)actual.data[first],
        (unsigned char)expected.data[first]);
}

// A large text is read a word at a time, since even one line of it may be most of it.
struct cursor {
    struct bytes text;
    size_t at, released, line;
    struct bytes word; // empty at the end
    bool starts_line;
};

static void advance(struct cursor *cursor)
{
    const char *data = cursor->text.data;
    cursor->starts_line = cursor->at == 0;
    for (; cursor->at < cursor->text.size && isspace((unsigned char)data[cursor->at]); cursor->at++) {
        cursor->starts_line |= data[cursor->at] == '\n';
        cursor->line += data[cursor->at] == '\n';
    }
    size_t start = cursor->at;
    // Numbers may be parted by commas alone.
    while (cursor->at < cursor->text.size && !isspace((unsigned char)data[cursor->at]) &&
           (cursor->at == start || data[cursor->at - 1] != ','))
        cursor->at++;
    start += starts_with_negative_zero((struct bytes){data + start, cursor->at - start});
    cursor->word = (struct bytes){data + start, cursor->at - start};
    cursor->starts_line |= cursor->word.size == 0;
    if (start - cursor->released >= PART_BYTES) {
        spool_release((struct bytes){data + cursor->released, start - cursor->released});
        cursor->released = start;
    }
}

// Equal for the same lines in any order.
static uint64_t sum_of_lines(struct bytes text)
{
    struct cursor cursor = {.text = text};
    uint64_t sum = 0, line = 0;
    do {
        advance(&cursor);
        sum += cursor.starts_line ? line : 0;
        line = cursor.starts_line ? 0 : mix_bits(line);
        for (size_t i = 0; i < cursor.word.size; i++)
            line = mix_bits(line + (unsigned char)cursor.word.data[i]);
    } while (cursor.word.size);
    return sum;
}

static struct difference difference_at(struct arena *arena, char sign, const struct cursor *cursor)
{
    const char *word =
        cursor->word.size ? text_excerpt(arena, text_cut(cursor->word, KIB), 160) : "(the end of the file)";
    return (struct difference){
        sign,
        arena_printf(arena, "%s%s", word,
                     cursor->starts_line && cursor->word.size ? "   (at the start of a line)" : ""),
        1};
}

static struct judgement judge_words(struct arena *arena, const struct output_spec *spec, const char *subject,
                                    struct bytes expected, struct bytes actual)
{
    struct cursor wanted = {.text = expected}, got = {.text = actual};
    do {
        advance(&wanted);
        advance(&got);
    } while (wanted.word.size && wanted.starts_line == got.starts_line &&
             lines_agree(wanted.word, got.word, spec));
    if ((wanted.word.size == 0 && got.word.size == 0) ||
        (!spec->exact_order && sum_of_lines(expected) == sum_of_lines(actual)))
        return JUDGEMENT_PASSED;
    struct judgement judgement = judgement_failed(
        arena, "%s first differs from what it should hold in its line %zu.", subject, got.line + 1);
    *ARENA_PUSH(arena, judgement.why.differences, judgement.why.difference_count) =
        difference_at(arena, '-', &wanted);
    *ARENA_PUSH(arena, judgement.why.differences, judgement.why.difference_count) =
        difference_at(arena, '+', &got);
    return judgement;
}

bool judge_file(struct arena *arena, const struct output_spec *spec, const char *subject,
                struct matcher *matcher, struct bytes expected, struct bytes actual,
                struct judgement *judgement)
{
    bool is_large = expected.size > CHECK_LARGE_BYTES || actual.size > CHECK_LARGE_BYTES;
    bool needs_lines = spec->ignore.count || spec->match.count || spec->forbid.count || spec->has_count ||
                       spec->ignores_extra;
    if (is_binary(arena, expected))
        *judgement = judge_bytes(arena, subject, spec->tolerance.absolute,
                                 lines_cut_ignored(arena, expected, spec, matcher),
                                 lines_cut_ignored(arena, actual, spec, matcher));
    else if (is_large && !needs_lines && !spec->exact_whitespace)
        *judgement = judge_words(arena, spec, subject, expected, actual);
    else if (is_large && !needs_lines && !spec->tolerance.given)
        *judgement = judge_bytes(arena, subject, 0, expected, actual);
    else
        return false;
    return true;
}
