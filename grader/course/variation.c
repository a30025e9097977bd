#include "course/variation.h"

#include "base/buffer.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum {
    MOST_PATTERNS = 8,
    LABEL_WORDS = 3,
    SHORTEST_LIST = 4, // numbers with no word between them
};

// Sums of real numbers depend on their order. Two runs that differ by more had different data.
#define ORDER_NOISE 1e-4

#define ANY_NUMBER "[-+.\\de]+"
#define ANY_LIST "-?\\d+(?:e?\\W+\\d+){3,}"
#define ANY_ADDRESS "0x[\\da-f]+"

// A number in a line, with the text between it and the number before.
struct field {
    struct bytes label, number;
    const char *after;
};

struct line {
    const char *text;
    const char *shape; // with '#' for each number
    struct field *fields;
    size_t field_count;
};

struct study {
    struct arena *arena;
    struct variation variation;
    const struct output_samples *samples;
    struct value_spread spread;
    int most_decimals;        // of a real number without an exponent
    int most_digits;          // of one with
    double least_exponential; // the smallest of those that rounding leaves much as it is
};

static bool is_digit(char c)
{
    return isdigit((unsigned char)c);
}

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

// The digits in a name, such as "float4" or "A100", are no number.
static size_t number_size(const char *line, const char *at)
{
    if ((at > line && is_word_byte(at[-1])) || !is_digit(at[*at == '-']))
        return 0;
    char *end;
    (void)strtod(at, &end);
    return (size_t)(end - at) - (end[-1] == '.');
}

static struct line read_line(struct arena *arena, const char *text)
{
    struct line line = {.text = text};
    struct buffer shape = {0};
    const char *label = text;
    for (const char *at = text; *at;) {
        size_t size = number_size(text, at);
        if (size) {
            *ARENA_PUSH(arena, line.fields, line.field_count) =
                (struct field){{label, (size_t)(at - label)}, {at, size}, at + size};
            label = at + size;
        }
        if (!isspace((unsigned char)*at))
            buffer_add_char(&shape, size ? '#' : *at);
        at += size ? size : 1;
    }
    line.shape = buffer_take(&shape, arena).data;
    return line;
}

// As a pattern that allows for padding of another width, and for other digits.
static void add_literal(struct buffer *pattern, struct bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        bool in_run = i > 0 && ((isspace((unsigned char)c) && isspace((unsigned char)text.data[i - 1])) ||
                                (is_digit(c) && is_digit(text.data[i - 1])));
        if (in_run)
            continue;
        if (c == ' ' && i > 0 && i + 1 < text.size && !isspace((unsigned char)text.data[i + 1]))
            buffer_add_char(pattern, c);
        else if (isspace((unsigned char)c))
            buffer_add_string(pattern, "\\s*");
        else if (is_digit(c))
            buffer_add_string(pattern, "\\d+");
        else if (iscntrl((unsigned char)c))
            buffer_printf(pattern, "\\x%02x", c);
        else
            buffer_printf(pattern, "%s%c", strchr("\\^$.|?*+()[]{}", c) ? "\\" : "", c);
    }
}

static void add_pattern(struct study *study, struct buffer *pattern)
{
    struct strings *ignore = &study->variation.ignore;
    if (ignore->count <= MOST_PATTERNS && !strings_contain(*ignore, buffer_bytes(pattern).data))
        strings_add(study->arena, ignore, arena_strdup(study->arena, buffer_bytes(pattern).data));
    buffer_free(pattern);
}

// The last few words before a number.
static struct bytes label_tail(struct bytes label)
{
    size_t start = label.size, words = 0;
    for (size_t i = label.size; i-- > 0 && words < LABEL_WORDS;) {
        if (is_word_byte(label.data[i]) && (i == 0 || !is_word_byte(label.data[i - 1]))) {
            start = i;
            words++;
        }
    }
    return (struct bytes){label.data + start, label.size - start};
}

static struct bytes unit_of(const struct field *field)
{
    struct bytes unit = {field->after + strspn(field->after, " \t"), 0};
    while (is_word_byte(unit.data[unit.size]) || unit.data[unit.size] == '/')
        unit.size++;
    return unit;
}

// The pattern names the number by the words before it, or else by its unit or its place at the line's end.
static void mask_field(struct study *study, const struct field *field)
{
    struct buffer pattern = {0};
    struct bytes label = label_tail(field->label), unit = unit_of(field);
    add_literal(&pattern, label);
    buffer_add_string(&pattern,
                      memchr(field->number.data, 'x', field->number.size) ? ANY_ADDRESS : ANY_NUMBER);
    if (label.size == 0 && unit.size) {
        buffer_add_string(&pattern, "\\s*");
        add_literal(&pattern, unit);
    } else if (label.size == 0 && !*unit.data) {
        buffer_add_string(&pattern, "\\s*$");
    } else if (label.size == 0) {
        buffer_add_string(&pattern, "\\s*");
        add_literal(&pattern, (struct bytes){unit.data, 1});
    }
    add_pattern(study, &pattern);
}

static bool is_among(struct bytes word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strlen(words[i]) == word.size && strncasecmp(word.data, words[i], word.size) == 0)
            return true;
    return false;
}

static bool is_real(struct bytes number)
{
    return !memchr(number.data, 'x', number.size) &&
           (memchr(number.data, '.', number.size) || memchr(number.data, 'e', number.size));
}

static bool looks_like_timing(const struct field *field)
{
    static const char *const units[] = {
        "s",      "ms",      "us",           "\xc2\xb5s", "ns",           "sec",         "secs",   "msec",
        "usec",   "seconds", "milliseconds", "GB/s",      "MB/s",         "GiB/s",       "GFLOPS", "GFLOP/s",
        "TFLOPS", "TFLOP/s", "cycles",       "ticks",     "microseconds", "nanoseconds",
    };
    static const char *const labels[] = {"time",       "elapsed", "took",    "bandwidth",
                                         "throughput", "speedup", "runtime", "duration",
                                         "latency",    "gflops",  "ms",      "seconds"};
    if (is_among(unit_of(field), units, COUNT_OF(units)))
        return true;
    // The label starts with the unit of the number before, which says nothing about this one.
    struct bytes label = field->label;
    const char *comma = memrchr(label.data, ',', label.size);
    for (size_t i = comma ? (size_t)(comma - label.data) : 0; i < label.size; i++) {
        struct bytes word = {label.data + i, 0};
        for (; i < label.size && isalpha((unsigned char)label.data[i]); i++)
            word.size++;
        if (is_real(field->number) && is_among(word, labels, COUNT_OF(labels)))
            return true;
    }
    return false;
}

// Longer than a 32-bit word and shorter than a 64-bit one. The CPU device's addresses never vary; a GPU's do.
static bool looks_like_address(struct bytes number)
{
    return starts_with(number.data, "0x") && number.size > 2 + 8 && number.size <= 2 + 12;
}

static double value_of(const struct field *field)
{
    return strtod(field->number.data, NULL);
}

// A number that looks whole is real too if another rounding changes it, as %g prints 0 for what may be 1e-07.
static void note_kept_number(struct study *study, const struct field *field, double moved)
{
    struct bytes number = field->number;
    if (!is_real(number) && (moved == 0 || moved >= 1))
        return;
    double size = fabs(value_of(field));
    const char *point = memchr(number.data, '.', number.size);
    int decimals = point ? (int)strspn(point + 1, "0123456789") : 0;
    spread_add(study->arena, &study->spread, size, moved);
    if (!memchr(number.data, 'e', number.size)) {
        study->most_decimals = decimals > study->most_decimals ? decimals : study->most_decimals;
        return;
    }
    study->most_digits = decimals + 1 > study->most_digits ? decimals + 1 : study->most_digits;
    if (size > 10 * moved && size < study->least_exponential)
        study->least_exponential = size;
}

// Lines that differ in more than their numbers, such as a GPU's name, are known by the words that they share.
static void mask_words(struct study *study, const char *first, const char *second)
{
    first += strspn(first, " \t");
    second += strspn(second, " \t");
    size_t start = 0, first_end = strlen(first), second_end = strlen(second);
    while (first[start] && first[start] == second[start])
        start++;
    while (start && is_word_byte(first[start - 1]))
        start--;
    // Both runs' GPUs have this in their names, but not every GPU does.
    const char *maker = memmem(first, start, "NVIDIA", strlen("NVIDIA"));
    start = maker ? (size_t)(maker - first) : start;
    struct buffer pattern = {0};
    if (start) {
        buffer_add_string(&pattern, "^\\s*");
        add_literal(&pattern, (struct bytes){first, start});
        buffer_add_string(&pattern, ".*");
        add_pattern(study, &pattern);
        return;
    }
    for (; first_end && second_end && first[first_end - 1] == second[second_end - 1]; second_end--)
        first_end--;
    while (is_word_byte(first[first_end]))
        first_end++;
    study->variation.comparable &= first[first_end] != '\0';
    buffer_add_string(&pattern, "^.*");
    add_literal(&pattern, bytes_of(first + first_end));
    add_pattern(study, &pattern);
}

static bool have_one_shape(const struct line *a, const struct line *b)
{
    return strcmp(a->shape, b->shape) == 0 && a->field_count == b->field_count;
}

static bool agree(const struct field *a, const struct field *b)
{
    return bytes_equal(a->number, b->number) ||
           (is_real(a->number) && fabs(value_of(b) - value_of(a)) <= ORDER_NOISE * fabs(value_of(a)));
}

static bool is_decimal(const struct field *field)
{
    return !memchr(field->number.data, 'x', field->number.size);
}

// Where the numbers end that follow this one with no word between them.
static size_t list_end(const struct line *line, size_t start)
{
    size_t end = start + 1;
    while (end < line->field_count && is_decimal(&line->fields[start]) && is_decimal(&line->fields[end]) &&
           !label_tail(line->fields[end].label).size)
        end++;
    return end;
}

// Some numbers of a random array agree by chance, so it is masked as a whole. False if this is no such list.
static bool mask_list(struct study *study, const struct line *first, const struct line *second, size_t start,
                      size_t end)
{
    size_t differing = 0;
    for (size_t i = start; i < end; i++)
        differing += !agree(&first->fields[i], &second->fields[i]);
    if (end - start < SHORTEST_LIST || differing < 2)
        return false;
    struct bytes label = first->fields[start].label;
    struct buffer pattern = {0};
    if (label_tail(label).size)
        label = label_tail(label);
    else
        buffer_add_string(&pattern, start ? "" : "^\\s*");
    for (; label.size && isspace((unsigned char)*label.data); label.size--)
        label.data++;
    while (label.size && isspace((unsigned char)label.data[label.size - 1]))
        label.size--;
    add_literal(&pattern, label);
    buffer_add_string(&pattern, label.size ? "\\s*" ANY_LIST : ANY_LIST);
    add_pattern(study, &pattern);
    study->variation.masks_results = true;
    return true;
}

static void compare_field(struct study *study, const struct line *first, const struct line *second,
                          const struct line rounded[ROUNDING_COUNT], size_t index)
{
    const struct field *field = &first->fields[index];
    double value = value_of(field), moved = fabs(value_of(&second->fields[index]) - value);
    bool is_timing = study->samples->reads_clock && looks_like_timing(field);
    bool is_address = looks_like_address(field->number);
    if (is_timing || is_address || !agree(field, &second->fields[index])) {
        mask_field(study, field);
        study->variation.masks_results |= !is_timing && !is_address;
        return;
    }
    for (size_t way = 0; way < ROUNDING_COUNT; way++)
        if (have_one_shape(first, &rounded[way]))
            moved = fmax(moved, fabs(value_of(&rounded[way].fields[index]) - value));
    note_kept_number(study, field, moved);
    study->variation.has_content = true;
}

static void compare_lines(struct study *study, const char *first_text, const char *second_text,
                          const char *const rounded_texts[ROUNDING_COUNT])
{
    struct arena *scratch = arena_new();
    struct line first = read_line(scratch, first_text), second = read_line(scratch, second_text),
                rounded[ROUNDING_COUNT];
    for (size_t way = 0; way < ROUNDING_COUNT; way++)
        rounded[way] = read_line(scratch, rounded_texts[way]);
    if (!have_one_shape(&first, &second)) {
        mask_words(study, first_text, second_text);
        first.field_count = 0;
    } else {
        study->variation.has_content |= first.field_count == 0 && *first.shape;
    }
    for (size_t i = 0; i < first.field_count;) {
        size_t end = list_end(&first, i);
        if (mask_list(study, &first, &second, i, end))
            i = end;
        for (; i < end; i++)
            compare_field(study, &first, &second, rounded, i);
    }
    arena_free(scratch);
}

static struct strings split_lines(struct arena *arena, struct bytes text)
{
    struct strings lines = {0};
    for (struct bytes line; bytes_next_line(&text, &line);)
        strings_add(arena, &lines, arena_strndup(arena, line.data, line.size));
    return lines;
}

// Threads may print in any order, so two runs with the same lines are the same.
static bool same_lines(struct arena *arena, struct strings first, struct strings second)
{
    struct strings sorted[2] = {{0}};
    strings_extend(arena, &sorted[0], first);
    strings_extend(arena, &sorted[1], second);
    strings_sort(&sorted[0]);
    strings_sort(&sorted[1]);
    return strcmp(strings_join(arena, sorted[0], "\n"), strings_join(arena, sorted[1], "\n")) == 0;
}

// Inexact results also need room for a last digit that rounds the other way. %g drops trailing zeros, so a
// short number may stand for six digits.
static struct tolerance choose_tolerance(struct study *study)
{
    struct arithmetic arithmetic = study->samples->arithmetic;
    arithmetic.is_measured &= study->samples->kernels_are_exact;
    if (!study->spread.count)
        return (struct tolerance){0};
    struct tolerance tolerance = spread_tolerance(&study->spread, &arithmetic);
    if (arithmetic.is_measured && spread_is_exact(&study->spread))
        return tolerance;
    double last_decimal = study->most_decimals ? 1.5 * pow(10, -fmax(2, study->most_decimals)) : 0;
    bool is_short = study->most_digits >= 3 && study->most_digits < 6;
    return tolerance_join(tolerance,
                          (struct tolerance){true, fmin(last_decimal, study->least_exponential / 10),
                                             study->most_decimals > 6 && !study->most_digits &&
                                                     arithmetic.precision > FLT_MANT_DIG
                                                 ? 0
                                                 : 1.5 * pow(10, 1 - (is_short ? study->most_digits : 6))});
}

struct variation variation_between(struct arena *arena, const struct output_samples *samples)
{
    struct strings first = split_lines(arena, samples->first), second = split_lines(arena, samples->second),
                   rounded[ROUNDING_COUNT];
    struct study study = {
        arena, {.comparable = first.count == second.count}, samples, .least_exponential = INFINITY};
    for (size_t way = 0; way < ROUNDING_COUNT; way++)
        rounded[way] = split_lines(arena, samples->rounded[way]);
    if (study.variation.comparable && same_lines(arena, first, second))
        second = first;
    for (size_t i = 0; study.variation.comparable && i < first.count; i++) {
        const char *others[ROUNDING_COUNT];
        for (size_t way = 0; way < ROUNDING_COUNT; way++)
            others[way] = i < rounded[way].count ? rounded[way].items[i] : "";
        compare_lines(&study, first.items[i], second.items[i], others);
    }
    study.variation.comparable &= study.variation.ignore.count <= MOST_PATTERNS;
    study.variation.tolerance = choose_tolerance(&study);
    return study.variation;
}
