#include "check/lines.h"

#include "base/map.h"

#include <ctype.h>

// Gives the size that is left.
static size_t cut_matches(char *line, size_t size, const struct pattern *pattern, struct matcher *matcher,
                          struct buffer *before)
{
    struct bytes match;
    if (!matcher_find(matcher, pattern, (struct bytes){line, size}, 0, &match))
        return size;
    buffer_resize(before, 0);
    buffer_add(before, line, size);
    match.data = before->data + (match.data - line);
    size_t kept = 0, from = 0, next;
    do {
        size_t start = (size_t)(match.data - before->data);
        memcpy(line + kept, before->data + from, start - from);
        kept += start - from;
        from = start + match.size;
        next = from + (match.size == 0);
    } while (matcher_find(matcher, pattern, buffer_bytes(before), next, &match));
    memcpy(line + kept, before->data + from, size - from);
    return kept + size - from;
}

static bool is_blank(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static size_t collapse(char *line, size_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        if (!is_blank(line[i]))
            line[kept++] = line[i];
        else if (kept > 0 && line[kept - 1] != ' ')
            line[kept++] = ' ';
    }
    return kept - (kept > 0 && line[kept - 1] == ' ');
}

bool starts_with_negative_zero(struct bytes text)
{
    if (text.size < 2 || text.data[0] != '-' || text.data[1] != '0')
        return false;
    size_t end = 2;
    if (end + 1 < text.size && text.data[end] == '.' && isdigit((unsigned char)text.data[end + 1]))
        for (end++; end < text.size && text.data[end] == '0';)
            end++;
    bool has_exponent = end + 1 < text.size && tolower((unsigned char)text.data[end]) == 'e' &&
                        (text.data[end + 1] == '+' || text.data[end + 1] == '-');
    return end == text.size || has_exponent || !isalnum((unsigned char)text.data[end]);
}

// The sign in "5-0" or "f(x)-0" is no number's own.
static size_t drop_signs_of_zeros(char *line, size_t size)
{
    if (!memmem(line, size, "-0", 2))
        return size;
    size_t kept = 0;
    char before = ' ';
    for (size_t i = 0; i < size; i++) {
        char character = line[i];
        if (isalnum((unsigned char)before) || before == ')' || before == ']' ||
            !starts_with_negative_zero((struct bytes){line + i, size - i}))
            line[kept++] = character;
        before = character;
    }
    return kept;
}

struct bytes lines_cut_ignored(struct arena *arena, struct bytes text, const struct output_spec *spec,
                               struct matcher *matcher)
{
    if (spec->ignore.count == 0)
        return text;
    char *rest = arena_strndup(arena, text.data, text.size);
    struct buffer scratch = {0};
    for (size_t i = 0; i < spec->ignore.count; i++)
        text.size = cut_matches(rest, text.size, &spec->ignore.items[i], matcher, &scratch);
    buffer_free(&scratch);
    return (struct bytes){rest, text.size};
}

struct lines lines_split(struct arena *arena, struct bytes text, const struct output_spec *spec,
                         struct matcher *matcher)
{
    char *plain = arena_alloc(arena, text.size + 1);
    struct buffer items = {0}, scratch = {0};
    size_t used = 0;
    uint32_t number = 0;
    for (struct bytes rest = text, raw; bytes_next_line(&rest, &raw); number++) {
        char *line = memcpy(plain + used, raw.data, raw.size);
        size_t size = raw.size;
        for (size_t i = 0; i < spec->ignore.count; i++)
            size = cut_matches(line, size, &spec->ignore.items[i], matcher, &scratch);
        bool cut_away = size == 0 && raw.size > 0;
        size = drop_signs_of_zeros(line, size);
        if (!spec->exact_whitespace)
            size = collapse(line, size);
        if (cut_away || (size == 0 && !spec->exact_whitespace))
            continue;
        struct line item = {(uint32_t)used, (uint32_t)size, (uint32_t)(raw.data - text.data), number};
        buffer_add(&items, &item, sizeof item);
        used += size;
    }
    buffer_free(&scratch);
    struct lines lines = {text, plain, (struct line *)(void *)items.data, items.size / sizeof(struct line)};
    buffer_take(&items, arena);
    return lines;
}

struct bytes line_text(const struct lines *lines, size_t index)
{
    uint32_t start = lines->items[index].start;
    struct bytes rest = {lines->text.data + start, lines->text.size - start}, line = bytes_of("");
    bytes_next_line(&rest, &line);
    return line;
}

bool lines_agree(struct bytes expected, struct bytes actual, const struct output_spec *spec)
{
    return bytes_equal(expected, actual) ||
           (spec->tolerance.given && near_lines_agree(expected, actual, spec));
}

bool lines_find_disorder(const struct lines *expected, const struct lines *actual,
                         const struct output_spec *spec, size_t *expected_at, size_t *actual_at)
{
    size_t next = 0;
    for (size_t i = 0; i < expected->count; i++, next++) {
        *expected_at = i;
        *actual_at = next;
        while (next < actual->count && !lines_agree(line_plain(expected, i), line_plain(actual, next), spec))
            next = actual->count > expected->count ? next + 1 : actual->count;
        if (next == actual->count)
            return true;
    }
    return false;
}

// Each text of an expected line leads to the first of its copies that is still free.
static void pair_equal(struct arena *arena, const struct lines *expected, const struct lines *actual,
                       struct pairing *pairing)
{
    struct map *first_free = map_new(arena);
    uint32_t *heads = ARENA_ARRAY(arena, uint32_t, expected->count);
    uint32_t *following = ARENA_ARRAY(arena, uint32_t, expected->count);
    for (uint32_t i = (uint32_t)expected->count; i-- > 0;) {
        void **slot = map_slot(first_free, line_plain(expected, i));
        following[i] = *slot ? *(uint32_t *)*slot : PAIRING_SURPLUS;
        heads[i] = i;
        *slot = &heads[i];
    }
    for (uint32_t i = 0; i < actual->count; i++) {
        uint32_t *head = map_find(first_free, line_plain(actual, i));
        if (head && (pairing->of_actual[i] = *head) != PAIRING_SURPLUS) {
            pairing->of_expected[*head] = i;
            *head = following[*head];
        }
    }
}

uint32_t *lines_unpaired(struct arena *arena, size_t count)
{
    return memset(ARENA_ARRAY(arena, uint32_t, count), 0xff, count * sizeof(uint32_t));
}

struct pairing lines_pair(struct arena *arena, const struct lines *expected, const struct lines *actual,
                          const struct output_spec *spec)
{
    struct pairing pairing = {.of_expected = lines_unpaired(arena, expected->count),
                              .of_actual = lines_unpaired(arena, actual->count)};
    size_t same = 0;
    while (same < expected->count && expected->count == actual->count &&
           lines_agree(line_plain(expected, same), line_plain(actual, same), spec))
        same++;
    if (same == expected->count) {
        for (uint32_t i = 0; i < same; i++)
            pairing.of_expected[i] = pairing.of_actual[i] = i;
    } else if (spec->tolerance.given) {
        near_pair(arena, expected, actual, spec, &pairing);
    } else {
        pair_equal(arena, expected, actual, &pairing);
    }
    for (size_t i = 0; i < expected->count; i++)
        pairing.missing += pairing.of_expected[i] == PAIRING_NONE;
    for (size_t i = 0; i < actual->count; i++) {
        pairing.extra += pairing.of_actual[i] >= PAIRING_SURPLUS;
        pairing.surplus += pairing.of_actual[i] == PAIRING_SURPLUS;
    }
    return pairing;
}
