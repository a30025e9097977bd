#include "check/judgement.h"

#include "base/map.h"
#include "base/text.h"
#include "protocol/kernel_name.h"

#include <inttypes.h>

struct judgement judgement_failed(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return (struct judgement){VERDICT_FAILED, {.message = message}, message};
}

struct judgement judgement_ungraded(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return (struct judgement){VERDICT_UNGRADED, {.message = message}, message};
}

struct judgement judgement_of_finding(struct arena *arena, const struct finding *finding)
{
    struct explanation why = {
        .message = finding->message, .place = finding->place, .remedy = finding->remedy};
    return (struct judgement){VERDICT_FAILED, why,
                              arena_printf(arena, "finding %s", finding_kind_name(finding->kind))};
}

struct judgement judgement_unless_gave_up(struct arena *arena, const struct matcher *matcher,
                                          struct judgement judgement)
{
    const struct pattern *pattern = matcher_gave_up(matcher);
    if (!pattern)
        return judgement;
    return judgement_ungraded(arena,
                              "The rubric's pattern %s met PCRE2's match limit on this text. Its author can "
                              "anchor it, or take out nested repeats.",
                              pattern->text);
}

const char *words_for_range(struct arena *arena, struct range range)
{
    if (range.least == range.most)
        return range.least ? arena_printf(arena, "exactly %" PRId64, range.least) : "none";
    if (range.most == INT64_MAX)
        return arena_printf(arena, "at least %" PRId64, range.least);
    if (range.least == 0)
        return arena_printf(arena, "at most %" PRId64, range.most);
    return arena_printf(arena, "%" PRId64 " to %" PRId64, range.least, range.most);
}

const char *words_for_size(struct arena *arena, const uint32_t size[3])
{
    if (size[2] != 1)
        return arena_printf(arena, "dim3(%u, %u, %u)", size[0], size[1], size[2]);
    return size[1] != 1 ? arena_printf(arena, "dim3(%u, %u)", size[0], size[1])
                        : arena_printf(arena, "%u", size[0]);
}

const char *words_for_launch(struct arena *arena, const uint32_t grid[3], const uint32_t block[3])
{
    return arena_printf(arena, "<<<%s, %s>>>", words_for_size(arena, grid), words_for_size(arena, block));
}

const char *words_for_streams(struct arena *arena, uint64_t count)
{
    return count ? arena_printf(arena, "in %" PRIu64 " stream%s of its own", count, text_plural(count))
                 : "only in the default stream";
}

const char *words_for_condition(struct arena *arena, const struct expression *condition,
                                const struct value *slots)
{
    struct buffer words = {0};
    struct value bound = {0};
    buffer_add_string(&words, condition->text);
    if (expression_bound(condition, slots, &bound)) {
        buffer_add_string(&words, " (which is ");
        value_write(bound, &words);
        buffer_add_char(&words, ')');
    }
    const char *values = expression_describe(arena, condition, slots);
    if (values)
        buffer_printf(&words, ", but %s", values);
    return buffer_take(&words, arena).data;
}

const char *words_for_times(struct arena *arena, uint64_t count)
{
    return count == 1 ? "once" : arena_printf(arena, "%" PRIu64 " times", count);
}

void stream_set_add(struct arena *arena, struct stream_set *set, const uint64_t *stream)
{
    set->seen = set->seen ? set->seen : map_new(arena);
    void **slot = map_slot(set->seen, (struct bytes){(const char *)stream, sizeof *stream});
    set->count += *stream != 0 && !*slot;
    *slot = set;
}

const struct launch *find_launch(const struct observation *seen, const char *kernel)
{
    for (size_t i = seen->launch_count; i-- > 0;)
        if (!seen->launches[i].error && kernel_name_matches(seen->launches[i].kernel, kernel))
            return &seen->launches[i];
    return NULL;
}

static const struct launch *find_refused(const struct observation *seen, const char *kernel)
{
    for (size_t i = 0; i < seen->launch_count; i++)
        if (seen->launches[i].error && kernel_name_matches(seen->launches[i].kernel, kernel))
            return &seen->launches[i];
    return NULL;
}

// Findings come in the order that they happened, so the first is the likeliest cause of the rest.
static const struct finding *first_fault(const struct evidence *evidence, bool refusal)
{
    const struct observation *inside = evidence->inside;
    for (size_t i = 0; i < inside->finding_count; i++) {
        const struct finding *finding = &inside->findings[i];
        if (!finding->advice && finding->kind != FINDING_LEAK &&
            (finding->kind == FINDING_BAD_LAUNCH) == refusal)
            return finding;
    }
    return NULL;
}

static struct judgement explain_refusal(struct arena *arena, const struct evidence *evidence,
                                        const struct launch *launch)
{
    const struct finding *finding = first_fault(evidence, true);
    if (finding && finding->place.line == launch->place.line && launch == find_refused(evidence->seen, "*"))
        return judgement_of_finding(arena, finding);
    // A kernel's fault refuses every launch after it.
    if (!launch->refusal && first_fault(evidence, false))
        return judgement_of_finding(arena, first_fault(evidence, false));
    struct judgement judgement =
        judgement_failed(arena, "The launch %s%s was refused, so the kernel never ran: %s.", launch->kernel,
                         words_for_launch(arena, launch->grid, launch->block),
                         launch->refusal ? launch->refusal : launch->error);
    judgement.why.place = launch->place;
    judgement.why.remedy =
        "A refused launch is silent. Call cudaGetLastError() after a launch to see its error.";
    return judgement;
}

struct judgement explain_no_launch(struct arena *arena, const struct evidence *evidence, const char *kernel)
{
    const struct observation *seen = evidence->seen;
    const struct launch *refused = find_refused(seen, kernel);
    if (refused)
        return explain_refusal(arena, evidence, refused);
    if (seen->launch_count == 0) {
        struct judgement judgement = judgement_failed(arena, "The program never launched a kernel.");
        judgement.why.remedy = arena_printf(
            arena, "A kernel runs only when host code launches it: %s<<<blocks, threads>>>(...);",
            strcmp(kernel, "*") == 0 ? "name" : kernel);
        return judgement;
    }
    struct strings others = {0};
    for (size_t i = 0; i < seen->launch_count && others.count < 5; i++)
        if (!strings_contain(others, seen->launches[i].kernel))
            strings_add(arena, &others, seen->launches[i].kernel);
    struct judgement judgement =
        judgement_failed(arena, "The program launched %s, but no kernel named %s.",
                         text_excerpt(arena, bytes_of(strings_join(arena, others, ", ")), 300), kernel);
    judgement.why.place = seen->launches[0].place;
    judgement.why.remedy =
        arena_printf(arena, "Name the kernel %s, with exactly these letters, and launch it.", kernel);
    judgement.mistake = arena_printf(arena, "no kernel named %s", kernel);
    return judgement;
}

struct judgement explain_cause(struct arena *arena, const struct evidence *evidence)
{
    const struct launch *refused = find_refused(evidence->seen, "*");
    if (refused && !rubric_expects_refusal(evidence->rubric) &&
        !(evidence->solution && find_refused(evidence->solution, "*")))
        return explain_refusal(arena, evidence, refused);
    if (first_fault(evidence, false))
        return judgement_of_finding(arena, first_fault(evidence, false));
    for (size_t i = 0; i < evidence->seen->launch_count; i++) {
        const struct launch *launch = &evidence->seen->launches[i];
        if (launch->fault) {
            struct judgement judgement =
                judgement_failed(arena, "The kernel %s was stopped by %s.", launch->kernel, launch->fault);
            judgement.why.place = launch->place;
            return judgement;
        }
    }
    return JUDGEMENT_PASSED;
}

struct judgement with_cause(struct arena *arena, const struct evidence *evidence, struct judgement symptom)
{
    struct judgement cause =
        symptom.verdict == VERDICT_FAILED ? explain_cause(arena, evidence) : JUDGEMENT_PASSED;
    if (cause.verdict == VERDICT_PASSED)
        return symptom;
    // With nothing launched the symptom says nothing new.
    if (!find_launch(evidence->seen, "*") && evidence->seen->launch_count > 0)
        return cause;
    symptom.why.remedy = cause.why.remedy
                             ? arena_printf(arena, "%s\n%s", cause.why.remedy, symptom.why.message)
                             : symptom.why.message;
    symptom.why.message = cause.why.message;
    symptom.why.place = cause.why.place;
    symptom.mistake = cause.mistake;
    return symptom;
}
