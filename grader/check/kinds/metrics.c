#include "check/judgement.h"
#include "protocol/kernel_name.h"
#include "rubric/reader.h"

// The slots of its conditions are the metrics, and then the solution's.
struct metrics_spec {
    const char *kernel;
    struct conditions conditions;
};

static const struct keys metrics_keys = KEYS("metrics", "kernel", "assert");

static const void *read_metrics(struct reader *reader, const struct node *node, struct trial *trial)
{
    struct metrics_spec *spec = ARENA_NEW(reader->arena, struct metrics_spec);
    size_t reports = reader->mistakes.reports;
    if (!read_map(reader, node, &metrics_keys))
        return spec;
    const struct node *conditions = node_get(node, "assert");
    if (node_item_count(conditions) == 0 && reports == reader->mistakes.reports)
        reader_refuse(reader, node, "`metrics` needs `assert`, such as: sectors_per_load <= 4");
    struct arena *arena = reader->arena;
    struct variable *solution = reader->scope;
    for (unsigned metric = 0; metric < METRIC_COUNT; metric++)
        solution = variable_slot(arena, solution, arena_printf(arena, "solution.%s", metric_name(metric)),
                                 METRIC_COUNT + metric);
    struct variable *scope = solution;
    for (unsigned metric = 0; metric < METRIC_COUNT; metric++)
        scope = variable_slot(arena, scope, metric_name(metric), metric);

    spec->kernel = read_kernel(reader, node_get(node, "kernel"));
    spec->conditions = read_conditions(reader, conditions, scope);
    for (; solution != reader->scope; solution = solution->outer)
        trial->needs.solution |= solution->used;
    if (trial->needs.solution)
        reader_need_solution(reader, conditions);
    return spec;
}

static const char *const remedies[METRIC_COUNT] = {
    [METRIC_SECTORS_PER_LOAD] = "Loads are coalesced when neighbouring lanes read neighbouring elements.",
    [METRIC_SECTORS_PER_STORE] = "Stores are coalesced when neighbouring lanes write neighbouring elements.",
    [METRIC_BANK_CONFLICTS] = "Lanes conflict when their shared words are a multiple of 32 apart.",
    [METRIC_DIVERGENT_BRANCHES] = "A branch diverges when the lanes of one warp go different ways.",
};

// The kernel of this very name, or else the only one, or the first, that `pattern` matches.
static const struct kernel_metrics *counterpart(const struct observation *solution, const char *kernel,
                                                const char *pattern)
{
    const struct kernel_metrics *first = NULL;
    for (size_t i = 0; i < solution->metric_count; i++) {
        const struct kernel_metrics *metrics = &solution->metrics[i];
        if (strcmp(metrics->kernel, kernel) == 0)
            return metrics;
        if (!first && kernel_name_matches(metrics->kernel, pattern))
            first = metrics;
    }
    return first;
}

static struct judgement explain(struct arena *arena, const struct kernel_metrics *metrics,
                                const struct expression *condition, const struct value *slots)
{
    struct judgement judgement = judgement_failed(arena, "The kernel %s should meet %s.", metrics->kernel,
                                                  words_for_condition(arena, condition, slots));
    judgement.mistake = condition->text;
    for (size_t i = condition->variable_count; i-- > 0;) {
        const struct variable *variable = condition->variables[i];
        if (!variable->in_slot || variable->slot >= METRIC_COUNT)
            continue;
        const char *remedy = metrics->values[variable->slot] != 0 ? remedies[variable->slot] : NULL;
        judgement.why.remedy =
            arena_printf(arena, "%s means %s.%s%s", variable->name, metric_label(variable->slot),
                         remedy ? " " : "", remedy ? remedy : "");
        for (size_t k = metrics->worst_line_count; k-- > 0;)
            if (metrics->worst_lines[k].metric == variable->slot)
                judgement.why.place = metrics->worst_lines[k].place;
    }
    return judgement;
}

// A ratio over no requests is 0, which must not pass for "well coalesced".
static struct judgement require_requests(struct arena *arena, const struct kernel_metrics *metrics,
                                         const struct expression *condition)
{
    for (size_t i = 0; i < condition->variable_count; i++) {
        const struct variable *variable = condition->variables[i];
        bool loads = variable->slot == METRIC_SECTORS_PER_LOAD;
        if (variable->in_slot && (loads || variable->slot == METRIC_SECTORS_PER_STORE) &&
            metrics->values[variable->slot] == 0)
            return judgement_failed(arena, "The kernel %s never %s global memory, so it has no %s.",
                                    metrics->kernel, loads ? "reads" : "writes", variable->name);
    }
    return JUDGEMENT_PASSED;
}

static struct judgement judge_kernel(struct arena *arena, const struct evidence *evidence,
                                     const struct kernel_metrics *metrics)
{
    const struct metrics_spec *spec = evidence->trial->spec;
    const struct kernel_metrics *reference =
        evidence->solution ? counterpart(evidence->solution, metrics->kernel, spec->kernel) : NULL;
    if (evidence->solution && !reference)
        return judgement_ungraded(arena, "The solution launches no kernel %s to compare with.", spec->kernel);
    struct value slots[2 * METRIC_COUNT];
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        slots[i] = value_real(metrics->values[i]);
        slots[METRIC_COUNT + i] = value_real(reference ? reference->values[i] : 0);
    }
    for (size_t i = 0; i < spec->conditions.count; i++) {
        const struct expression *condition = spec->conditions.items[i];
        struct judgement judgement = expression_holds(condition, slots)
                                         ? require_requests(arena, metrics, condition)
                                         : explain(arena, metrics, condition, slots);
        if (judgement.verdict != VERDICT_PASSED)
            return judgement;
    }
    return JUDGEMENT_PASSED;
}

static struct judgement judge_metrics(struct arena *arena, const struct evidence *evidence)
{
    const struct observation *seen = evidence->seen;
    const struct metrics_spec *spec = evidence->trial->spec;
    const char *kernel = spec->kernel;
    if (!find_launch(seen, kernel))
        return explain_no_launch(arena, evidence, kernel);
    // A kernel that was stopped has counted only part of its work, and those behind it none.
    for (size_t i = 0; i < seen->launch_count; i++)
        if (seen->launches[i].fault)
            return explain_cause(arena, evidence);
    struct judgement judgement =
        judgement_failed(arena, "The kernel %s was launched, but never ran.", kernel);
    for (size_t i = 0; i < seen->metric_count; i++) {
        if (!kernel_name_matches(seen->metrics[i].kernel, kernel))
            continue;
        judgement = judge_kernel(arena, evidence, &seen->metrics[i]);
        if (judgement.verdict != VERDICT_PASSED)
            break;
    }
    return judgement;
}

static void freeze_metrics(const struct trial *trial, const struct observation *whole,
                           struct observation *kept)
{
    (void)trial;
    kept->metrics = whole->metrics;
    kept->metric_count = whole->metric_count;
}

const struct check_kind metrics_check = {
    .name = "metrics",
    .keys = &metrics_keys,
    .read = read_metrics,
    .needs = {.metrics = true, .inside_view = true},
    .judge = judge_metrics,
    .freeze = freeze_metrics,
    .names_kernel = true,
};
