#include "check/judgement.h"

#include "base/map.h"
#include "base/spool.h"
#include "base/text.h"
#include "cxx/functions.h"
#include "protocol/kernel_name.h"

struct judgement judgement_failed(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return (struct judgement){VERDICT_FAILED, {.message = message}, .mistake = message};
}

struct judgement judgement_ungraded(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return (struct judgement){VERDICT_UNGRADED, {.message = message}, .mistake = message};
}

struct judgement judgement_of_finding(struct arena *arena, const struct finding *finding)
{
    struct explanation why = {
        .message = finding->message, .place = finding->place, .remedy = finding->remedy};
    return (struct judgement){VERDICT_FAILED, why,
                              .mistake = arena_printf(arena, "finding %s", finding_kind_name(finding->kind)),
                              .diagnosed = true};
}

struct judgement judgement_copy(struct arena *arena, const struct judgement *judgement)
{
    struct judgement copy = *judgement;
    copy.why = explanation_copy(arena, &judgement->why);
    copy.mistake = arena_strdup(arena, judgement->mistake);
    copy.wrong_name = arena_strdup(arena, judgement->wrong_name);
    return copy;
}

struct judgement judgement_unless_gave_up(struct arena *arena, const struct matcher *matcher,
                                          struct judgement judgement)
{
    const struct pattern *pattern = matcher_gave_up(matcher);
    if (!pattern)
        return judgement;
    return judgement_ungraded(arena,
                              "A pattern in the rubric, on its line %u, met PCRE2's match limit on this "
                              "text. Its author can anchor it, or take out nested repeats.",
                              pattern->line);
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

const struct captured_buffer *find_buffer(const struct observation *seen, struct buffer_request request)
{
    for (const struct captured_buffer *each = seen->buffers;
         each && each < seen->buffers + seen->buffer_count; each++)
        if (request.result ? each->result && strcmp(each->result, request.result) == 0
                           : !each->result && each->argument == request.argument &&
                                 strcmp(each->kernel, request.kernel) == 0)
            return each;
    return NULL;
}

const char *parameter_name(struct arena *arena, const struct evidence *evidence, const char *kernel,
                           uint32_t position)
{
    const struct submission *submission = evidence->submission;
    struct strings names = functions_parameters(arena, submission->files, submission->file_count, kernel);
    if (names.count == 0)
        names =
            functions_parameters(arena, evidence->rubric->provided, evidence->rubric->provided_count, kernel);
    return position < names.count && *names.items[position] ? names.items[position] : NULL;
}

bool bytes_are_uniform(struct bytes bytes)
{
    for (size_t at = 1, size; at < bytes.size; at += size) {
        size = bytes.size - at < 4 * MIB ? bytes.size - at : 4 * MIB;
        if (memcmp(bytes.data + at - 1, bytes.data + at, size) != 0)
            return false;
        spool_release((struct bytes){bytes.data + at, size});
    }
    return true;
}

static const struct launch *find_refused(const struct observation *seen, const char *kernel)
{
    for (size_t i = 0; i < seen->launch_count; i++)
        if (seen->launches[i].error && kernel_name_matches(seen->launches[i].kernel, kernel))
            return &seen->launches[i];
    return NULL;
}

// The device puts a cause before the findings that follow from it.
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
    judgement.diagnosed = true;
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
    symptom.diagnosed = true;
    symptom.wrong_address = 0;
    return symptom;
}
