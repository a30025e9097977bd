#include "base/text.h"
#include "check/judgement.h"
#include "check/lines.h"

#include <ctype.h>

enum {
    SHOWN_LINES = 5, // of each sign
    LONGEST_LINE = 160,
    CONTEXT_BYTES = 40,
    MOST_CANDIDATES = 100000, // wrong lines among which a missing one's counterpart is sought
};

// The first few different lines of one sign, with how often each occurs.
struct shown_lines {
    size_t lines[SHOWN_LINES];
    uint64_t counts[SHOWN_LINES];
    size_t count;
    uint64_t omitted;
};

static struct shown_lines take_sample(const struct lines *lines, const uint32_t *partners, uint32_t least,
                                      uint32_t most)
{
    struct shown_lines sample = {0};
    for (size_t i = 0; i < lines->count; i++) {
        if (partners[i] < least || partners[i] > most)
            continue;
        size_t at = 0;
        while (at < sample.count && !bytes_equal(line_plain(lines, sample.lines[at]), line_plain(lines, i)))
            at++;
        if (at == sample.count && at < SHOWN_LINES)
            sample.lines[sample.count++] = i;
        if (at < SHOWN_LINES)
            sample.counts[at]++;
        else
            sample.omitted++;
    }
    return sample;
}

// A long line is shown from just before where it leaves `other`, so that the cut hides nothing that matters.
static const char *excerpt(struct arena *arena, struct bytes line, struct bytes other)
{
    size_t same = 0;
    while (same < line.size && same < other.size && line.data[same] == other.data[same])
        same++;
    if (same + CONTEXT_BYTES < LONGEST_LINE || (line.size <= LONGEST_LINE && other.size <= LONGEST_LINE))
        return text_excerpt(arena, line, LONGEST_LINE);
    size_t skipped = text_cut(line, same - CONTEXT_BYTES).size;
    return arena_printf(
        arena, "...%s",
        text_excerpt(arena, (struct bytes){line.data + skipped, line.size - skipped}, LONGEST_LINE));
}

static struct bytes sampled(const struct lines *lines, const struct shown_lines *sample, size_t at)
{
    return at < sample->count ? line_text(lines, sample->lines[at]) : bytes_of("");
}

// What is left of a line when only its letters and digits count, in lower case.
static const char *essence(struct arena *arena, struct bytes line, bool with_digits)
{
    line = text_cut(line, 4 * KIB);
    char *kept = arena_alloc(arena, line.size + 1), *end = kept;
    for (size_t i = 0; i < line.size; i++) {
        unsigned char byte = (unsigned char)line.data[i];
        if (isalpha(byte) || byte >= 0x80 || (with_digits && (isdigit(byte) || strchr("-.", byte))))
            *end++ = (char)tolower(byte);
    }
    return kept;
}

bool lines_have_same_words(struct arena *arena, struct bytes a, struct bytes b)
{
    return strcmp(essence(arena, a, false), essence(arena, b, false)) == 0;
}

static void diagnose(struct arena *arena, struct bytes missing, struct bytes extra, bool lacks_lines,
                     struct judgement *judgement)
{
    const char *wanted = essence(arena, missing, true), *got = essence(arena, extra, true);
    if (missing.size == 0 || extra.size == 0)
        return;
    if (strcmp(wanted, got) == 0)
        judgement->why.remedy =
            "These differ only in capitals, spaces or punctuation. Copy the format from the task.";
    else if (lacks_lines && strlen(got) > strlen(wanted) * 3 / 2 && strstr(got, wanted))
        judgement->why.remedy = "Several lines have run together. End each one with \\n.";
    judgement->diagnosed = judgement->why.remedy != NULL;
    if (!judgement->diagnosed && lines_have_same_words(arena, missing, extra))
        judgement->why.remedy = "The words are right, so look at how the numbers are worked out.";
}

// The bytes that two lines have in common at their starts and their ends. The start counts twice, since it
// usually says which line this is.
static size_t likeness(struct bytes a, struct bytes b)
{
    size_t shorter = a.size < b.size ? a.size : b.size, start = 0, end = 0;
    while (start < shorter && a.data[start] == b.data[start])
        start++;
    while (start + end < shorter && a.data[a.size - 1 - end] == b.data[b.size - 1 - end])
        end++;
    return 2 * start + end;
}

// The wrong line that was most likely meant for this expected one, or PAIRING_NONE.
static size_t find_counterpart(struct arena *arena, struct bytes wanted, const struct lines *actual,
                               const struct pairing *pairing, const struct shown_lines *taken)
{
    size_t best = PAIRING_NONE, best_likeness = 0;
    for (size_t i = 0, tries = 0; i < actual->count && tries < MOST_CANDIDATES; i++) {
        if (pairing->of_actual[i] != PAIRING_NONE)
            continue;
        tries++;
        size_t score = likeness(wanted, line_plain(actual, i)) + 1;
        for (size_t k = 0; k < taken->count; k++)
            score = bytes_equal(line_plain(actual, taken->lines[k]), line_plain(actual, i)) ? 0 : score;
        best = score > best_likeness ? i : best;
        best_likeness = score > best_likeness ? score : best_likeness;
    }
    if (best == PAIRING_NONE)
        return best;
    return best_likeness > wanted.size / 2 + 1 ||
                   lines_have_same_words(arena, wanted, line_plain(actual, best))
               ? best
               : PAIRING_NONE;
}

static uint64_t count_copies(const struct lines *actual, const struct pairing *pairing, size_t line)
{
    uint64_t copies = 0;
    for (size_t i = 0; i < actual->count; i++)
        copies += pairing->of_actual[i] == PAIRING_NONE &&
                  bytes_equal(line_plain(actual, i), line_plain(actual, line));
    return copies;
}

static void add_difference(struct arena *arena, struct explanation *why, char sign, struct bytes line,
                           struct bytes other, uint64_t count)
{
    *ARENA_PUSH(arena, why->differences, why->difference_count) =
        (struct difference){sign, excerpt(arena, line, other), count};
}

static const char *lines_are(struct arena *arena, size_t count, const char *kind)
{
    return arena_printf(arena, "%zu %s line%s", count, kind, text_plural(count));
}

struct judgement explain_lines(struct arena *arena, const char *subject, const struct lines *expected,
                               const struct lines *actual, const struct pairing *pairing, bool ignores_extra)
{
    // Lines that would be ignored are still the best clue to a missing one.
    bool only_surplus = ignores_extra && pairing->missing == 0;
    struct shown_lines missing = take_sample(expected, pairing->of_expected, PAIRING_NONE, PAIRING_NONE);
    struct shown_lines extra = take_sample(actual, pairing->of_actual, PAIRING_SURPLUS,
                                           only_surplus ? PAIRING_SURPLUS : PAIRING_NONE);
    size_t extra_count = only_surplus ? pairing->surplus : pairing->extra;
    const char *lacks = pairing->missing ? lines_are(arena, pairing->missing, "missing") : NULL;
    const char *adds = extra_count ? lines_are(arena, extra_count, "extra") : NULL;
    struct judgement judgement =
        lacks && adds
            ? judgement_failed(arena, "%s has %s (-) and %s (+).", subject, lacks, adds)
            : judgement_failed(arena, "%s has %s (%c).", subject, lacks ? lacks : adds, lacks ? '-' : '+');
    struct explanation *why = &judgement.why;
    struct shown_lines shown = {0};
    struct bytes first_got = sampled(actual, &extra, 0);
    why->differences_omitted = missing.omitted + extra_count;
    for (size_t i = 0; i < missing.count; i++) {
        struct bytes wanted = sampled(expected, &missing, i);
        size_t line =
            find_counterpart(arena, line_plain(expected, missing.lines[i]), actual, pairing, &shown);
        add_difference(arena, why, '-', wanted,
                       line == PAIRING_NONE ? sampled(actual, &extra, i) : line_text(actual, line),
                       missing.counts[i]);
        if (line == PAIRING_NONE)
            continue;
        uint64_t copies = count_copies(actual, pairing, line);
        add_difference(arena, why, '+', line_text(actual, line), wanted, copies);
        why->differences_omitted -= copies;
        shown.lines[shown.count++] = line;
        first_got = i == 0 ? line_text(actual, line) : first_got;
    }
    for (size_t i = 0, paired = shown.count; i < extra.count && shown.count < SHOWN_LINES; i++) {
        size_t k = 0;
        while (k < paired &&
               !bytes_equal(line_plain(actual, shown.lines[k]), line_plain(actual, extra.lines[i])))
            k++;
        if (k < paired)
            continue;
        add_difference(arena, why, '+', sampled(actual, &extra, i), sampled(expected, &missing, i),
                       extra.counts[i]);
        why->differences_omitted -= extra.counts[i];
        shown.count++;
    }
    if (!lacks && extra_count == pairing->surplus)
        why->remedy = "These lines are right, but are printed too often.";
    else
        diagnose(arena, sampled(expected, &missing, 0), first_got, actual->count < expected->count,
                 &judgement);
    return judgement;
}

struct judgement explain_order(struct arena *arena, const char *subject, const struct lines *expected,
                               const struct lines *actual, size_t expected_at, size_t actual_at)
{
    struct judgement judgement =
        judgement_failed(arena, "%s has the right lines, but in the wrong order.", subject);
    struct explanation *why = &judgement.why;
    struct bytes wanted = line_text(expected, expected_at);
    struct bytes got =
        actual_at < actual->count ? line_text(actual, actual_at) : bytes_of("(the end of the output)");
    if (actual_at > 0)
        *ARENA_PUSH(arena, why->differences, why->difference_count) =
            (struct difference){' ', text_excerpt(arena, line_text(actual, actual_at - 1), LONGEST_LINE), 1};
    *ARENA_PUSH(arena, why->differences, why->difference_count) =
        (struct difference){'-', excerpt(arena, wanted, got), 1};
    *ARENA_PUSH(arena, why->differences, why->difference_count) =
        (struct difference){'+', excerpt(arena, got, wanted), 1};
    return judgement;
}
