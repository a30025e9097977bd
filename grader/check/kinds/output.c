#include "check/kinds/output.h"

#include "base/text.h"
#include "check/judgement.h"
#include "check/lines.h"

#include <inttypes.h>

struct comparison {
    struct arena *arena;
    const struct evidence *evidence;
    const struct output_spec *spec;
    struct matcher *matcher;
    const char *subject;
    struct lines expected;
};

static const struct {
    const char *subject;
    size_t offset; // of its text in an observation
} streams[] = {
    [OUTPUT_ALL] = {"The output", offsetof(struct observation, all_text)},
    [OUTPUT_DEVICE] = {"The kernel's output", offsetof(struct observation, device_text)},
    [OUTPUT_HOST] = {"The host's output", offsetof(struct observation, host_text)},
    [OUTPUT_STDERR] = {"The output on stderr", offsetof(struct observation, stderr_text)},
    [OUTPUT_HARNESS] = {"The test program's output", offsetof(struct observation, harness_text)},
};

// NULL, or why there is no such text.
static const char *text_of(const struct observation *seen, const struct output_spec *spec, struct bytes *text)
{
    if (spec->source != OUTPUT_FILE) {
        memcpy(text, (const char *)seen + streams[spec->source].offset, sizeof *text);
        return NULL;
    }
    for (size_t i = 0; i < seen->file_count; i++) {
        *text = seen->files[i].content;
        if (strcmp(seen->files[i].path, spec->path) == 0)
            return seen->files[i].problem;
    }
    return "it was not written";
}

static struct lines split(const struct comparison *comparison, struct bytes text)
{
    return lines_split(comparison->arena, text, comparison->spec, comparison->matcher);
}

static bool spans_lines(const struct pattern *pattern)
{
    // Not [^\n], which keeps within a line.
    for (const char *at = pattern->text; (at = strchr(at, '\\')) && at[1]; at += 2)
        if ((at[1] == 'n' || at[1] == 'R') && (at == pattern->text || at[-1] != '^'))
            return true;
    return strchr(pattern->text, '\n') != NULL;
}

static bool line_matches(const struct comparison *comparison, const struct pattern *pattern,
                         const struct lines *lines, size_t index)
{
    struct bytes text = line_text(lines, index), plain = line_plain(lines, index);
    return matcher_find(comparison->matcher, pattern, plain, 0, NULL) ||
           (!bytes_equal(text, plain) && matcher_find(comparison->matcher, pattern, text, 0, NULL));
}

// Counts a pattern's matches, and marks the lines that hold them with 0.
static uint64_t count_matches(const struct comparison *comparison, const struct pattern *pattern,
                              const struct lines *lines, uint32_t *marks)
{
    uint64_t count = 0;
    if (!spans_lines(pattern)) {
        for (size_t i = 0; i < lines->count; i++) {
            if (line_matches(comparison, pattern, lines, i)) {
                marks[i] = 0;
                count++;
            }
        }
        return count;
    }
    struct bytes match;
    for (size_t from = 0, line = 0; matcher_find(comparison->matcher, pattern, lines->text, from, &match);
         count++) {
        size_t start = (size_t)(match.data - lines->text.data);
        from = start + (match.size ? match.size : 1);
        for (; line < lines->count && lines->items[line].start < from; line++)
            if (lines->items[line].start + line_text(lines, line).size >= start)
                marks[line] = 0;
    }
    return count;
}

static void show_lines(struct arena *arena, const struct lines *lines, const uint32_t *marks, uint32_t mark,
                       char sign, struct explanation *why)
{
    for (size_t i = 0; i < lines->count; i++) {
        if (marks[i] == mark && why->difference_count < 3)
            *ARENA_PUSH(arena, why->differences, why->difference_count) =
                (struct difference){sign, text_excerpt(arena, line_text(lines, i), 160), 1};
        else if (marks[i] == mark)
            why->differences_omitted++;
    }
}

static struct judgement judge_forbidden(const struct comparison *comparison, const struct lines *actual)
{
    struct arena *arena = comparison->arena;
    const struct patterns *patterns = &comparison->spec->forbid;
    // What `ignore` cuts out is still forbidden.
    struct lines whole = patterns->count && comparison->spec->ignore.count
                             ? lines_split(arena, actual->text, &(struct output_spec){0}, comparison->matcher)
                             : *actual;
    uint32_t *marks = lines_unpaired(arena, patterns->count ? whole.count : 0);
    for (size_t i = 0; i < patterns->count; i++) {
        const struct pattern *pattern = &patterns->items[i];
        if (count_matches(comparison, pattern, &whole, marks) == 0)
            continue;
        struct judgement judgement =
            pattern->message ? judgement_failed(arena, "%s", pattern->message)
                             : judgement_failed(arena, "%s must have no line like the following (+).",
                                                comparison->subject);
        show_lines(arena, &whole, marks, 0, '+', &judgement.why);
        return judgement;
    }
    return JUDGEMENT_PASSED;
}

static struct judgement explain_count(const struct comparison *comparison, const struct pattern *pattern,
                                      uint64_t count)
{
    struct arena *arena = comparison->arena;
    const char *words = words_for_pattern(arena, pattern);
    return judgement_failed(arena, "%s has %" PRIu64 " line%s %s%s, and should have %s.", comparison->subject,
                            count, text_plural(count), words ? "with " : "of the form that the task gives",
                            words ? words : "", words_for_range(arena, comparison->spec->count));
}

static struct judgement judge_matches(const struct comparison *comparison, const struct lines *actual,
                                      uint32_t *marks)
{
    struct arena *arena = comparison->arena;
    const struct output_spec *spec = comparison->spec;
    if (spec->has_count && spec->match.count == 0 && !range_holds(spec->count, actual->count))
        return judgement_failed(arena, "%s has %zu line%s; it should have %s.", comparison->subject,
                                actual->count, text_plural(actual->count),
                                words_for_range(arena, spec->count));
    for (size_t i = 0; i < spec->match.count; i++) {
        const struct pattern *pattern = &spec->match.items[i];
        uint64_t count = count_matches(comparison, pattern, actual, marks);
        if (range_holds(spec->count, count))
            continue;
        struct judgement judgement = pattern->message ? judgement_failed(arena, "%s", pattern->message)
                                                      : explain_count(comparison, pattern, count);
        bool too_many = count > (uint64_t)spec->count.most;
        show_lines(arena, actual, marks, too_many ? 0 : PAIRING_NONE, '+', &judgement.why);
        return judgement;
    }
    return JUDGEMENT_PASSED;
}

// Judges one text. `pairing` tells which of its lines were wanted.
static struct judgement judge_lines(const struct comparison *comparison, const struct lines *actual,
                                    struct pairing *pairing)
{
    struct arena *arena = comparison->arena;
    const struct output_spec *spec = comparison->spec;
    const struct lines *expected = &comparison->expected;
    *pairing = lines_pair(arena, expected, actual, spec);
    uint32_t *marks =
        spec->compares ? lines_unpaired(arena, spec->match.count ? actual->count : 0) : pairing->of_actual;
    struct judgement judgement = judge_forbidden(comparison, actual);
    if (judgement.verdict == VERDICT_PASSED)
        judgement = judge_matches(comparison, actual, marks);
    if (judgement.verdict != VERDICT_PASSED)
        return judgement;
    // A line that `match` asked for is not extra; with nothing but a count or conditions, none is.
    bool all_wanted = !spec->compares && spec->match.count == 0;
    pairing->extra = 0;
    for (size_t i = 0; i < actual->count; i++) {
        if (all_wanted || (spec->match.count && marks[i] == 0 && pairing->of_actual[i] == PAIRING_NONE))
            pairing->of_actual[i] = PAIRING_WANTED;
        pairing->extra += pairing->of_actual[i] >= PAIRING_SURPLUS;
    }
    if (pairing->gave_up && pairing->missing > 0)
        return judgement_ungraded(arena, "Too many lines are nearly alike to pair them within this "
                                         "tolerance. The rubric can use `order: exact` or `buffer`.");
    if (pairing->missing > 0 || (spec->ignores_extra ? pairing->surplus : pairing->extra) > 0)
        return explain_lines(arena, comparison->subject, expected, actual, pairing, spec->ignores_extra);
    size_t expected_at = 0, actual_at = 0;
    if (spec->exact_order && lines_find_disorder(expected, actual, spec, &expected_at, &actual_at))
        return explain_order(arena, comparison->subject, expected, actual, expected_at, actual_at);
    return JUDGEMENT_PASSED;
}

static struct judgement explain_lost_output(const struct comparison *comparison)
{
    const struct observation *seen = comparison->evidence->seen;
    size_t lines = bytes_count_lines(seen->unflushed_text);
    for (size_t i = 0; i < seen->launch_count; i++) {
        const struct launch *launch = &seen->launches[i];
        if (launch->error || launch->fault || launch->flushed || (lines == 0 && seen->device_text.size > 0))
            continue;
        // The finding has the same to say, and a report then says it once.
        for (size_t k = 0; lines > 0 && k < seen->finding_count; k++) {
            const struct finding *finding = &seen->findings[k];
            if (finding->kind == FINDING_MISSING_SYNC && finding->kernel &&
                strcmp(finding->kernel, launch->kernel) == 0 && finding->place.line == launch->place.line)
                return judgement_of_finding(comparison->arena, finding);
        }
        struct judgement judgement =
            lines
                ? judgement_failed(comparison->arena,
                                   "The kernel printed %zu line%s, but the program ended before %s flushed.",
                                   lines, text_plural(lines), lines == 1 ? "it was" : "they were")
                : judgement_failed(comparison->arena, "The program ended without waiting for the kernel, so "
                                                      "anything that it printed was lost.");
        judgement.why.place = launch->place;
        judgement.why.remedy = "Wait for the kernel with cudaDeviceSynchronize() before main returns.";
        judgement.mistake = "finding missing-sync";
        return judgement;
    }
    return JUDGEMENT_PASSED;
}

// Whether the lines that are missing here were printed by the other side.
static struct judgement explain_wrong_side(const struct comparison *comparison, const struct pairing *pairing)
{
    const struct output_spec *spec = comparison->spec;
    const struct observation *seen = comparison->evidence->seen;
    if (spec->source != OUTPUT_DEVICE && spec->source != OUTPUT_HOST)
        return JUDGEMENT_PASSED;
    bool wants_device = spec->source == OUTPUT_DEVICE, found = false;
    struct lines other = split(comparison, wants_device ? seen->host_text : seen->device_text);
    struct pairing there = lines_pair(comparison->arena, &comparison->expected, &other, spec);
    for (size_t i = 0; i < comparison->expected.count; i++)
        found |= pairing->of_expected[i] == PAIRING_NONE && there.of_expected[i] != PAIRING_NONE;
    for (size_t i = 0; i < spec->match.count && spec->count.least > 0; i++)
        found |= count_matches(comparison, &spec->match.items[i], &other, there.of_actual) > 0 &&
                 (wants_device ? seen->device_text : seen->host_text).size == 0;
    if (!found)
        return JUDGEMENT_PASSED;
    struct judgement judgement = judgement_failed(
        comparison->arena, wants_device ? "The expected lines were printed by the host, not by the kernel."
                                        : "The expected lines were printed by a kernel, not by the host.");
    judgement.why.remedy = wants_device
                               ? "Move the printf into the kernel, so that the GPU's threads print them."
                               : "Copy the results back, and print them in host code.";
    return judgement;
}

// The printf of the first line that should not be there, or else the only printf that ran, if the missing
// lines are of the kind that it prints.
static struct place place_of_mistake(const struct comparison *comparison, const struct lines *actual,
                                     const struct pairing *pairing)
{
    const struct observation *seen = comparison->evidence->seen;
    for (size_t i = 0; i < actual->count; i++)
        if (pairing->of_actual[i] == PAIRING_SURPLUS ||
            (pairing->of_actual[i] == PAIRING_NONE && comparison->spec->compares &&
             !comparison->spec->ignores_extra))
            return place_of_print(comparison->arena, comparison->evidence, actual->items[i].start);
    for (size_t i = 1; i < seen->print_count; i++)
        if (seen->prints[i].line != seen->prints[0].line)
            return (struct place){0};
    for (size_t i = 0; i < comparison->expected.count && actual->count > 0; i++)
        if (pairing->of_expected[i] == PAIRING_NONE)
            return lines_have_same_words(comparison->arena, line_text(&comparison->expected, i),
                                         line_text(actual, 0)) ||
                           pairing->extra > 0
                       ? place_of_print(comparison->arena, comparison->evidence, 0)
                       : (struct place){0};
    return place_of_print(comparison->arena, comparison->evidence, 0);
}

// Replaces a wrong text's diff by its cause, or adds to it where it was printed and by whom.
static struct judgement explain(const struct comparison *comparison, const struct lines *actual,
                                const struct pairing *pairing, struct judgement symptom)
{
    struct arena *arena = comparison->arena;
    const struct evidence *evidence = comparison->evidence;
    const struct output_spec *spec = comparison->spec;
    bool reads_device = spec->source == OUTPUT_DEVICE || spec->source == OUTPUT_ALL;
    struct judgement cause = explain_wrong_side(comparison, pairing);
    if (cause.verdict == VERDICT_PASSED &&
        (spec->source == OUTPUT_DEVICE || (reads_device && evidence->seen->unflushed_text.size)))
        cause = explain_lost_output(comparison);
    if (cause.verdict == VERDICT_PASSED && spec->source == OUTPUT_DEVICE && !find_launch(evidence->seen, "*"))
        cause = explain_no_launch(arena, evidence,
                                  evidence->trial->run.kernel ? evidence->trial->run.kernel : "*");
    cause.diagnosed = find_launch(evidence->seen, "*") != NULL || cause.diagnosed;
    if (cause.verdict != VERDICT_PASSED)
        return cause;
    if (actual->count == 0 && pairing->missing > 0)
        symptom.why.message =
            arena_printf(arena, "%s is empty; it should have %zu line%s (-).", comparison->subject,
                         pairing->missing, text_plural(pairing->missing));
    if (spec->source == OUTPUT_DEVICE)
        symptom.why.place = place_of_mistake(comparison, actual, pairing);
    if (reads_device)
        draw_lanes(arena, evidence, &symptom.why);
    diagnose_printing(arena, evidence, &comparison->expected, actual, &symptom);
    return with_cause(arena, evidence, symptom);
}

static struct judgement judge_threads(const struct comparison *comparison, struct lines actual,
                                      struct pairing pairing)
{
    const struct output_spec *spec = comparison->spec;
    if (spec->source != OUTPUT_DEVICE) {
        // A line from the host is from no thread, so it meets no condition on one.
        struct output_spec on_device = *spec;
        on_device.source = OUTPUT_DEVICE;
        struct comparison again = *comparison;
        again.spec = &on_device;
        again.subject = streams[OUTPUT_DEVICE].subject;
        actual = split(&again, comparison->evidence->seen->device_text);
        struct judgement judgement = judge_lines(&again, &actual, &pairing);
        if (judgement.verdict != VERDICT_PASSED)
            return explain(&again, &actual, &pairing, judgement);
    }
    return judge_printers(comparison->arena, comparison->evidence,
                          spec->compares ? &comparison->expected : NULL, &actual, &pairing);
}

static struct judgement judge_text(struct comparison *comparison, struct bytes expected, struct bytes text)
{
    const struct output_spec *spec = comparison->spec;
    comparison->expected = split(comparison, expected);
    struct lines actual = split(comparison, text);
    struct pairing pairing;
    struct judgement judgement = judge_lines(comparison, &actual, &pairing);
    struct bytes parted;
    if (judgement.verdict == VERDICT_FAILED && spec->ignores_extra &&
        (spec->source == OUTPUT_HOST || spec->source == OUTPUT_ALL) &&
        part_debug_prints(comparison->arena, comparison->evidence, &actual, &pairing, &parted)) {
        actual = split(comparison, parted);
        judgement = judge_lines(comparison, &actual, &pairing);
    }
    if (judgement.verdict != VERDICT_PASSED)
        return judgement.verdict == VERDICT_FAILED ? explain(comparison, &actual, &pairing, judgement)
                                                   : judgement;
    // A program that does nothing prints nothing wrong.
    const struct observation *seen = comparison->evidence->seen;
    bool demanded =
        comparison->expected.count > 0 || ((spec->match.count || spec->has_count) && spec->count.least > 0);
    bool active = find_launch(seen, "*") ||
                  (spec->source != OUTPUT_DEVICE && (seen->all_text.size > 0 || text.size > 0));
    if (!demanded && comparison->evidence->solution && !comparison->evidence->trial->label &&
        !spec->forbid.count)
        return judgement_ungraded(comparison->arena,
                                  "The solution prints nothing here, so there is nothing to compare. To "
                                  "demand silence, the rubric can say `lines: []`.");
    if (!demanded && !active)
        return explain_no_launch(comparison->arena, comparison->evidence, "*");
    if (!demanded && (spec->source == OUTPUT_DEVICE || spec->source == OUTPUT_ALL) && text.size == 0 &&
        (judgement = explain_lost_output(comparison)).verdict != VERDICT_PASSED)
        return judgement;
    return spec->printed_by.count ? judge_threads(comparison, actual, pairing) : JUDGEMENT_PASSED;
}

static struct judgement judge_output(struct arena *arena, const struct evidence *evidence)
{
    const struct output_spec *spec = evidence->trial->spec;
    struct comparison comparison = {arena, evidence, spec, matcher_new(arena),
                                    .subject = spec->source == OUTPUT_FILE
                                                   ? arena_printf(arena, "The file %s", spec->path)
                                                   : streams[spec->source].subject};
    struct bytes expected = spec->expected, text = {0};
    const char *problem = evidence->solution ? text_of(evidence->solution, spec, &expected) : NULL;
    if (problem)
        return judgement_ungraded(arena, "The solution gives no %s to compare with: %s", spec->path, problem);
    if ((problem = text_of(evidence->seen, spec, &text)))
        return with_cause(arena, evidence,
                          judgement_failed(arena, "The program should write %s: %s", spec->path, problem));
    struct judgement judgement;
    if (spec->source == OUTPUT_FILE && spec->compares) {
        if (judge_file(arena, spec, comparison.subject, comparison.matcher, expected, text, &judgement))
            return judgement_unless_gave_up(arena, comparison.matcher,
                                            with_cause(arena, evidence, judgement));
        expected = evidence->solution ? expected : text_decode(arena, expected);
    }
    // Its lines would take many times that in memory.
    if (spec->source == OUTPUT_FILE && text.size > CHECK_LARGE_BYTES + 2 * expected.size)
        return judgement_failed(arena, "%s has %zu bytes, far more than the task needs.", comparison.subject,
                                text.size);
    return judgement_unless_gave_up(arena, comparison.matcher, judge_text(&comparison, expected, text));
}

static void freeze_output(const struct trial *trial, const struct observation *whole,
                          struct observation *kept)
{
    const struct output_spec *spec = trial->spec;
    if (spec->source == OUTPUT_FILE) {
        kept->files = whole->files;
        kept->file_count = whole->file_count;
    } else {
        text_of(whole, spec, (struct bytes *)(void *)((char *)kept + streams[spec->source].offset));
    }
    if (spec->source == OUTPUT_DEVICE) {
        kept->prints = whole->prints;
        kept->print_count = whole->print_count;
    }
}

const struct check_kind output_check = {
    .name = "output",
    .keys = &output_keys,
    .read = output_read,
    .needs = {.own_data = true},
    .judge = judge_output,
    .judges_result = true,
    .freeze = freeze_output,
};
