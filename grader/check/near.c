// Sorting both sides and zipping them is wrong here: (1.00, 5) and (1.01, 9) may be printed as (1.02, 5) and
// (0.99, 9). So this finds a maximum matching. Lines are grouped by their words. In a group, each expected
// line looks only at the printed lines that are close enough in one column, a window of them once they are
// sorted. Most take the first free line of their window; the rest search for a chain of exchanges.

#include "check/lines.h"
#include "check/tolerance.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum {
    LONGEST_NUMBER = 400,
    FIRST_TRIES = 64,
    SAMPLE_LINES = 512,
    // Comparisons. Once some line is missing for certain, more of them only improve the feedback.
    MOST_STEPS = 2000000000,
    STEPS_AFTER_A_MISS = 20000000,
};

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static size_t digits_at(struct bytes text, size_t at)
{
    size_t start = at;
    while (at < text.size && isdigit((unsigned char)text.data[at]))
        at++;
    return at - start;
}

static size_t special_at(struct bytes text, size_t at)
{
    static const char *const words[] = {"infinity", "inf", "nan"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t size = strlen(words[i]);
        if (size <= text.size - at && strncasecmp(text.data + at, words[i], size) == 0 &&
            (at + size == text.size || !is_word_character(text.data[at + size])))
            return size;
    }
    return 0;
}

// The size of the number that starts here, or 0. The 4 of "float4" is part of a word.
static size_t number_size(struct bytes text, size_t start)
{
    if (start > 0 && is_word_character(text.data[start - 1]))
        return 0;
    size_t at = start + (text.data[start] == '-' || text.data[start] == '+'), whole = digits_at(text, at);
    if (whole == 0 && special_at(text, at))
        return at + special_at(text, at) - start;
    at += whole;
    if (at < text.size && text.data[at] == '.' && digits_at(text, at + 1))
        at += 1 + digits_at(text, at + 1);
    else if (whole == 0)
        return 0;
    if (at + 1 < text.size && tolower((unsigned char)text.data[at]) == 'e') {
        size_t exponent = at + 1 + (text.data[at + 1] == '-' || text.data[at + 1] == '+');
        at = digits_at(text, exponent) ? exponent + digits_at(text, exponent) : at;
    }
    return at - start;
}

struct scanner {
    struct bytes text;
    size_t at;
    bool drops_padding; // "%8.3f" pads 9.999 but not 1000.000
};

// Takes the words up to the next number, and that number. False at the last words, which none follows.
static bool scan(struct scanner *scanner, struct bytes *words, double *number)
{
    struct bytes text = scanner->text;
    size_t start = scanner->at, size = 0;
    while (scanner->at < text.size &&
           ((size = number_size(text, scanner->at)) == 0 || size > LONGEST_NUMBER)) {
        scanner->at += size ? size : 1;
        size = 0;
    }
    *words = (struct bytes){text.data + start, scanner->at - start};
    if (size == 0)
        return false;
    words->size -= scanner->drops_padding && words->size > 0 && words->data[words->size - 1] == ' ';
    char digits[LONGEST_NUMBER + 1];
    memcpy(digits, text.data + scanner->at, size);
    digits[size] = '\0';
    *number = strtod(digits, NULL);
    scanner->at += size;
    return true;
}

bool near_lines_agree(struct bytes expected, struct bytes actual, const struct output_spec *spec)
{
    struct scanner left = {expected, 0, !spec->exact_whitespace},
                   right = {actual, 0, !spec->exact_whitespace};
    for (;;) {
        struct bytes left_words, right_words;
        double wanted = 0, got = 0;
        bool more = scan(&left, &left_words, &wanted);
        if (more != scan(&right, &right_words, &got) || !bytes_equal(left_words, right_words) ||
            !tolerance_accepts(spec->tolerance, wanted, got))
            return false;
        if (!more)
            return true;
    }
}

// A line taken apart. Its words have a newline for each number.
struct row {
    uint32_t words, word_size, numbers, index;
};

struct side {
    struct row *rows;
    size_t count;
    const char *words;
    const double *numbers;
    size_t width, column; // of the group being sorted
};

static struct bytes words_of(const struct side *side, const struct row *row)
{
    return (struct bytes){side->words + row->words, row->word_size};
}

static int compare_bytes(struct bytes a, struct bytes b)
{
    return a.size != b.size ? (a.size > b.size) - (a.size < b.size) : memcmp(a.data, b.data, a.size);
}

static int by_words(const void *a, const void *b, void *side)
{
    return compare_bytes(words_of(side, a), words_of(side, b));
}

static int by_numbers(const void *a, const void *b, void *context)
{
    const struct side *side = context;
    const double *left = side->numbers + ((const struct row *)a)->numbers;
    const double *right = side->numbers + ((const struct row *)b)->numbers;
    int order = side->width ? compare_reals(left[side->column], right[side->column]) : 0;
    for (size_t i = 0; order == 0 && i < side->width; i++)
        order = compare_reals(left[i], right[i]);
    return order;
}

static struct side take_apart(struct arena *arena, const struct lines *lines, const struct output_spec *spec)
{
    struct side side = {.rows = ARENA_ARRAY(arena, struct row, lines->count), .count = lines->count};
    struct buffer words = {0}, numbers = {0};
    buffer_reserve(&numbers, sizeof(double));
    for (uint32_t i = 0; i < lines->count; i++) {
        struct row row = {(uint32_t)words.size, 0, (uint32_t)(numbers.size / sizeof(double)), i};
        struct scanner scanner = {line_plain(lines, i), 0, !spec->exact_whitespace};
        struct bytes part;
        for (double number; scan(&scanner, &part, &number);) {
            buffer_add(&words, part.data, part.size);
            buffer_add_char(&words, '\n');
            buffer_add(&numbers, &number, sizeof number);
        }
        buffer_add(&words, part.data, part.size);
        row.word_size = (uint32_t)words.size - row.words;
        side.rows[i] = row;
    }
    side.words = buffer_take(&words, arena).data;
    side.numbers = (const double *)(const void *)buffer_take(&numbers, arena).data;
    qsort_r(side.rows, side.count, sizeof *side.rows, by_words, &side);
    return side;
}

// Lines are known by their places in the two sides.
struct group {
    struct side expected, actual;
    struct tolerance tolerance;
    uint32_t *partner, *owner; // of an expected line, and of a printed one
    uint32_t *came_from;       // the expected line through which a search reached a printed one
    uint32_t *skip;            // leads past the printed lines that are taken, or that a search has reached
    uint32_t *queue, *reached;
    int64_t *steps_left;
    bool *missed;
};

static const double *numbers_at(const struct side *side, size_t place)
{
    return side->numbers + side->rows[place].numbers;
}

static bool fits(const struct group *group, size_t expected, size_t actual)
{
    const double *wanted = numbers_at(&group->expected, expected), *got = numbers_at(&group->actual, actual);
    --*group->steps_left;
    for (size_t i = 0; i < group->expected.width; i++)
        if (!tolerance_accepts(group->tolerance, wanted[i], got[i]))
            return false;
    return true;
}

// The column in which a sample of the expected lines is most often told apart.
static size_t best_column(const struct group *group)
{
    const struct side *side = &group->expected;
    size_t best = 0, best_score = 0, sample = side->count < SAMPLE_LINES ? side->count : SAMPLE_LINES;
    for (size_t column = 0; column < side->width && column < 16 && side->width > 1; column++) {
        size_t score = 0;
        for (size_t i = 0; i < sample; i++)
            for (size_t k = 0; k < i; k++)
                score += !tolerance_accepts(group->tolerance,
                                            numbers_at(side, i * 2654435761U % side->count)[column],
                                            numbers_at(side, k * 2654435761U % side->count)[column]);
        best = score > best_score ? column : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

// The first printed line whose number in the sorted column is at least `bound`, or above it.
static uint32_t search_column(const struct side *side, double bound, bool above)
{
    size_t low = 0, high = side->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_reals(numbers_at(side, middle)[side->column], bound) < (int)above)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

static void find_window(const struct group *group, size_t expected, uint32_t *from, uint32_t *to)
{
    *from = 0;
    *to = (uint32_t)group->actual.count;
    if (group->expected.width == 0)
        return;
    double centre = numbers_at(&group->expected, expected)[group->expected.column];
    // A little wide, so that rounding here excludes nothing that `fits` accepts.
    double reach =
        isfinite(centre) ? tolerance_around(group->tolerance, centre) * (1 + 1e-9) + fabs(centre) * 1e-15 : 0;
    *from = search_column(&group->actual, centre - reach, false);
    *to = search_column(&group->actual, centre + reach, true);
}

static uint32_t next_open(uint32_t *skip, uint32_t at)
{
    while (skip[at] != at)
        at = skip[at] = skip[skip[at]];
    return at;
}

static void pair_greedily(struct group *group)
{
    for (uint32_t expected = 0; expected < group->expected.count; expected++) {
        uint32_t at, to;
        find_window(group, expected, &at, &to);
        for (int tries = 0; tries < FIRST_TRIES && (at = next_open(group->skip, at)) < to; tries++, at++) {
            if (fits(group, expected, at)) {
                group->partner[expected] = at;
                group->owner[at] = expected;
                group->skip[at] = at + 1;
                break;
            }
        }
    }
}

// Breadth first. The lines that it reaches are closed, and listed in `reached`.
static bool exchange_for(struct group *group, uint32_t start, size_t *reached)
{
    size_t queued = 0;
    group->queue[queued++] = start;
    for (size_t next = 0; next<queued && * group->steps_left> 0; next++) {
        uint32_t expected = group->queue[next], at, to;
        find_window(group, expected, &at, &to);
        for (; (at = next_open(group->skip, at)) < to; at++) {
            if (!fits(group, expected, at))
                continue;
            group->came_from[at] = expected;
            group->skip[at] = at + 1;
            group->reached[(*reached)++] = at;
            if (group->owner[at] != PAIRING_NONE) {
                group->queue[queued++] = group->owner[at];
                continue;
            }
            while (at != PAIRING_NONE) {
                uint32_t taker = group->owner[at] = group->came_from[at], released = group->partner[taker];
                group->partner[taker] = at;
                at = released;
            }
            return true;
        }
    }
    return false;
}

static void pair_by_exchanges(struct group *group)
{
    for (uint32_t at = 0; at < group->actual.count; at++)
        group->skip[at] = at;
    size_t reached = 0;
    for (uint32_t expected = 0; expected<group->expected.count && * group->steps_left> 0; expected++) {
        if (group->partner[expected] != PAIRING_NONE)
            continue;
        // What a failed search reached leads to no free line, so it stays closed until the pairs change.
        if (exchange_for(group, expected, &reached)) {
            for (; reached > 0; reached--)
                group->skip[group->reached[reached - 1]] = group->reached[reached - 1];
        } else if (*group->steps_left > 0 && !*group->missed) {
            *group->missed = true;
            *group->steps_left = STEPS_AFTER_A_MISS;
        }
    }
}

static void pair_group(struct group *group, struct pairing *pairing)
{
    struct side *expected = &group->expected, *actual = &group->actual;
    struct bytes words = words_of(expected, expected->rows);
    expected->width = 0;
    for (size_t i = 0; i < words.size; i++)
        expected->width += words.data[i] == '\n';
    actual->width = expected->width;
    actual->column = expected->column = best_column(group);
    qsort_r(expected->rows, expected->count, sizeof(struct row), by_numbers, expected);
    qsort_r(actual->rows, actual->count, sizeof(struct row), by_numbers, actual);
    memset(group->partner, 0xff, expected->count * sizeof(uint32_t));
    memset(group->owner, 0xff, actual->count * sizeof(uint32_t));
    for (uint32_t at = 0; at <= actual->count; at++)
        group->skip[at] = at;

    pair_greedily(group);
    pair_by_exchanges(group);

    for (size_t first = 0, end; first < actual->count; first = end) {
        bool any_paired = false;
        for (end = first;
             end < actual->count && by_numbers(&actual->rows[first], &actual->rows[end], actual) == 0; end++)
            any_paired |= group->owner[end] != PAIRING_NONE;
        for (size_t at = first; at < end; at++) {
            uint32_t owner = group->owner[at], line = actual->rows[at].index;
            if (owner != PAIRING_NONE)
                pairing->of_expected[pairing->of_actual[line] = expected->rows[owner].index] = line;
            else if (any_paired)
                pairing->of_actual[line] = PAIRING_SURPLUS;
        }
    }
}

// Takes the rows with these words, and any that sort before them, off the front of `rest`.
static struct side take_group(struct side *rest, struct bytes words)
{
    for (; rest->count > 0 && compare_bytes(words_of(rest, rest->rows), words) < 0; rest->count--)
        rest->rows++;
    struct side group = *rest;
    for (; rest->count > 0 && compare_bytes(words_of(rest, rest->rows), words) == 0; rest->count--)
        rest->rows++;
    group.count -= rest->count;
    return group;
}

void near_pair(struct arena *arena, const struct lines *expected, const struct lines *actual,
               const struct output_spec *spec, struct pairing *pairing)
{
    struct side wanted = take_apart(arena, expected, spec), printed = take_apart(arena, actual, spec);
    bool missed = actual->count < expected->count;
    int64_t steps_left = missed ? STEPS_AFTER_A_MISS : MOST_STEPS;
    struct group group = {
        .tolerance = spec->tolerance,
        .partner = ARENA_ARRAY(arena, uint32_t, expected->count),
        .queue = ARENA_ARRAY(arena, uint32_t, expected->count),
        .owner = ARENA_ARRAY(arena, uint32_t, actual->count),
        .came_from = ARENA_ARRAY(arena, uint32_t, actual->count),
        .reached = ARENA_ARRAY(arena, uint32_t, actual->count),
        .skip = ARENA_ARRAY(arena, uint32_t, actual->count + 1),
        .steps_left = &steps_left,
        .missed = &missed,
    };
    while (wanted.count > 0) {
        struct bytes words = words_of(&wanted, wanted.rows);
        group.expected = take_group(&wanted, words);
        group.actual = take_group(&printed, words);
        pair_group(&group, pairing);
    }
    pairing->gave_up = steps_left <= 0 && !missed;
}
