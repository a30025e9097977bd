#include "check/kinds/calls.h"

#include "base/text.h"
#include "check/judgement.h"

#include <fnmatch.h>
#include <inttypes.h>

struct tally {
    uint64_t made, failed;
    const char *name, *error; // of one that was made, and of one that failed
    struct stream_set streams;
};

// A rule that names the first also means the second, which does the same. CUDA's headers turn some into
// others.
static const char *const equivalents[][2] = {
    {"cudaMallocHost", "cudaHostAlloc"},
    {"cudaHostAlloc", "cudaMallocHost"},
    {"cudaEventCreate", "cudaEventCreateWithFlags"},
    {"cudaStreamCreate", "cudaStreamCreateWithFlags"},
    {"cudaStreamCreate", "cudaStreamCreateWithPriority"},
};

static bool name_covers(const char *wanted, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(equivalents); i++)
        if (strcmp(equivalents[i][0], wanted) == 0 && strcmp(equivalents[i][1], name) == 0)
            return true;
    return fnmatch(wanted, name, 0) == 0;
}

static bool is_about(const struct call_rule *rule, const struct call *call)
{
    if (rule->direction && (!call->direction || strcmp(call->direction, rule->direction) != 0))
        return false;
    for (size_t i = 0; i < rule->names.count; i++)
        if (name_covers(rule->names.items[i], call->name))
            return true;
    // To make a stream, or to wait for it, is not to use it.
    return rule->names.count == 0 && !starts_with(call->name, "cudaStream");
}

static struct tally count_calls(struct arena *arena, const struct call_rule *rule,
                                const struct observation *seen)
{
    struct tally tally = {0};
    for (size_t i = 0; i < seen->call_count; i++) {
        const struct call *call = &seen->calls[i];
        if (!is_about(rule, call))
            continue;
        // These report another's error, or that work is still going on.
        bool reports =
            call->error && (strstr(call->name, "LastError") || strcmp(call->error, "cudaErrorNotReady") == 0);
        tally.name = call->name;
        if (call->error && !reports) {
            tally.failed += call->count;
            tally.error = call->error;
        } else {
            tally.made += call->count;
            stream_set_add(arena, &tally.streams, &call->stream);
        }
    }
    for (size_t i = 0; rule->names.count == 0 && i < seen->launch_count; i++)
        if (!seen->launches[i].error)
            stream_set_add(arena, &tally.streams, &seen->launches[i].stream);
    return tally;
}

static struct judgement judge_rule(struct arena *arena, const struct evidence *evidence,
                                   const struct call_rule *rule)
{
    struct tally tally = count_calls(arena, rule, evidence->seen);
    const char *direction = rule->direction ? arena_printf(arena, " with cudaMemcpy%s", rule->direction) : "";
    const char *what =
        arena_printf(arena, "%s%s",
                     rule->names.count ? strings_join(arena, rule->names, " or ") : "the runtime", direction);
    const char *wanted = words_for_range(arena, rule->count);
    if (rule->count.most == 0 && tally.name)
        return judgement_failed(arena, "The program calls %s%s, which this task does not allow.", tally.name,
                                direction);
    if (tally.made < (uint64_t)rule->count.least && tally.failed > 0)
        return with_cause(
            arena, evidence,
            judgement_failed(arena,
                             "A call of %s failed with %s, so it does not count; the task asks for %s.", what,
                             tally.error, wanted));
    if (tally.made == 0 && rule->count.least > 0)
        return judgement_failed(arena, "The program never calls %s; the task asks for %s.", what, wanted);
    if (!range_holds(rule->count, tally.made))
        return judgement_failed(arena, "The program calls %s %s; the task asks for %s.", what,
                                words_for_times(arena, tally.made), wanted);
    uint64_t streams = tally.streams.count;
    if (range_holds(rule->streams, streams))
        return JUDGEMENT_PASSED;
    struct judgement judgement =
        judgement_failed(arena, "The program %s%s %s; the number of streams should be %s.",
                         rule->names.count ? "calls " : "queues work", rule->names.count ? what : "",
                         words_for_streams(arena, streams), words_for_range(arena, rule->streams));
    judgement.why.remedy = "Work goes to the default stream unless it is given one from cudaStreamCreate.";
    return judgement;
}

static struct judgement judge_calls(struct arena *arena, const struct evidence *evidence)
{
    const struct calls_spec *spec = evidence->trial->spec;
    bool demands = false;
    for (size_t i = 0; i < spec->count; i++) {
        struct judgement judgement = judge_rule(arena, evidence, &spec->rules[i]);
        if (judgement.verdict != VERDICT_PASSED)
            return judgement;
        demands |= spec->rules[i].count.least > 0;
    }
    // Doing nothing is no way to avoid a call.
    if (!demands && !find_launch(evidence->seen, "*"))
        return explain_no_launch(arena, evidence, "*");
    return JUDGEMENT_PASSED;
}

const struct check_kind calls_check = {
    .name = "calls",
    .keys = &call_keys,
    .read = calls_read,
    .needs = {.own_data = true},
    .judge = judge_calls,
};
