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
    [METRIC_THREAD_ACCESSES] = "Share the work among the threads, so that none loops over most of the data.",
    [METRIC_THREAD_SHARE] = "Share the work among the threads, so that none loops over most of the data.",
    [METRIC_BLOCK_SHARE] = "Share the work among the blocks: each finds its own part through blockIdx.",
    [METRIC_WRITERS_PER_ELEMENT] =
        "Give each element to one thread, so that the threads do not repeat each other's work.",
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

static uint64_t blocks_of(const struct observation *seen, const char *kernel)
{
    uint64_t blocks = 0;
    for (size_t i = 0; i < seen->launch_count; i++)
        if (!seen->launches[i].error && strcmp(seen->launches[i].kernel, kernel) == 0)
            blocks += size_volume(seen->launches[i].grid);
    return blocks;
}

// A total over many blocks is easier to picture for one.
static const char *for_each_block(struct arena *arena, enum metric metric, double total, uint64_t blocks)
{
    static const bool adds_up[METRIC_COUNT] = {
        [METRIC_INSTRUCTIONS] = true,   [METRIC_GLOBAL_LOADS] = true,   [METRIC_GLOBAL_STORES] = true,
        [METRIC_SHARED_LOADS] = true,   [METRIC_SHARED_STORES] = true,  [METRIC_CONSTANT_LOADS] = true,
        [METRIC_BANK_CONFLICTS] = true, [METRIC_BRANCHES] = true,       [METRIC_DIVERGENT_BRANCHES] = true,
        [METRIC_ATOMICS] = true,        [METRIC_GLOBAL_ATOMICS] = true, [METRIC_BARRIERS] = true,
        [METRIC_SHUFFLES] = true,       [METRIC_VOTES] = true,          [METRIC_TENSOR_PRODUCTS] = true};
    if (!adds_up[metric] || blocks < 2 || total < (double)blocks)
        return "";
    return arena_printf(arena, " (%s for each block)", words_for_number(arena, total / (double)blocks));
}

// "the number of barriers is 3"
static const char *amount(struct arena *arena, const struct kernel_metrics *metrics, enum metric metric)
{
    const char *label = metric_label(metric);
    bool is_count = !starts_with(label, "most ") && !strstr(label, "share of") &&
                    !strstr(label, "occupancy") && !strstr(label, "time");
    return arena_printf(arena, "%s%s is %s",
                        starts_with(label, "the ") ? ""
                        : is_count                 ? "the number of "
                                                   : "the ",
                        label, words_for_number(arena, metrics->values[metric]));
}

static void point_at(const struct kernel_metrics *metrics, enum metric metric, struct explanation *why)
{
    if (metrics->values[metric] != 0 && remedies[metric])
        why->remedy = remedies[metric];
    for (size_t i = metrics->worst_line_count; i-- > 0;)
        if (metrics->worst_lines[i].metric == metric)
            why->place = metrics->worst_lines[i].place;
}

static struct judgement explain(struct arena *arena, const struct observation *seen,
                                const struct kernel_metrics *metrics, const struct expression *condition,
                                const struct value *slots)
{
    struct judgement judgement = {VERDICT_FAILED, .mistake = condition->text};
    struct demand demand;
    if (expression_demand(condition, slots, METRIC_COUNT, &demand)) {
        uint64_t blocks = blocks_of(seen, metrics->kernel);
        judgement.why.message = arena_printf(
            arena, "In the kernel %s, %s%s; the task asks for %s%s.", metrics->kernel,
            amount(arena, metrics, demand.slot),
            for_each_block(arena, demand.slot, metrics->values[demand.slot], blocks),
            words_for_demand(arena, &demand), for_each_block(arena, demand.slot, demand.bound, blocks));
        if (metrics->values[demand.slot] > demand.bound)
            point_at(metrics, demand.slot, &judgement.why);
        return judgement;
    }
    struct strings amounts = {0};
    for (size_t i = 0; i < condition->variable_count; i++) {
        const struct variable *variable = condition->variables[i];
        if (!variable->in_slot || variable->slot >= METRIC_COUNT)
            continue;
        strings_add(arena, &amounts, amount(arena, metrics, variable->slot));
        if (!judgement.why.place.file)
            point_at(metrics, variable->slot, &judgement.why);
    }
    judgement.why.message = arena_printf(
        arena, "The kernel %s does not work in the way that this check asks for.%s%s%s", metrics->kernel,
        amounts.count ? " In it, " : "", strings_join(arena, amounts, " and "), amounts.count ? "." : "");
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
                                    metrics->kernel, loads ? "reads" : "writes",
                                    metric_label(variable->slot));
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
                                         : explain(arena, evidence->seen, metrics, condition, slots);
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
