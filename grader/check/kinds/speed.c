#include "check/judgement.h"
#include "rubric/reader.h"

#include <math.h>

// Both are multiples of the solution's time.
struct speed_spec {
    double full, zero;
};

static const struct keys speed_keys = KEYS("speed", "full", "zero", "by");

static const void *read_speed(struct reader *reader, const struct node *node, struct trial *trial)
{
    struct speed_spec *spec = ARENA_NEW(reader->arena, struct speed_spec);
    size_t reports = reader->mistakes.reports;
    if (!read_map(reader, node, &speed_keys))
        return spec;
    spec->full = read_real(reader, node_get(node, "full"), 0);
    spec->zero = read_real(reader, node_get(node, "zero"), spec->full);
    if (spec->full == 0 && reports == reader->mistakes.reports)
        reader_refuse(reader, node,
                      "`speed` needs `full`: the multiple of the solution's time that still earns all of the "
                      "points, such as 1.5");
    else if (spec->zero < spec->full)
        reader_refuse(reader, node_get(node, "zero"),
                      "`zero` is the slower end, so it cannot be below `full`");
    bool estimated = read_either(reader, node_get(node, "by"), "gpu", "estimate");
    trial->needs.timed = !estimated;
    trial->needs.metrics = trial->needs.inside_view = trial->needs.device_made = estimated;
    if (!estimated && (trial->run.profile || trial->run.options.schedule != SCHEDULE_FORWARD))
        reader_refuse(reader, node,
                      "a run's `profile` and `schedule` are for the CPU device, so they need `by: estimate`");
    reader_need_solution(reader, node);
    return spec;
}

static double estimated_seconds(const struct observation *seen)
{
    double microseconds = 0;
    for (size_t i = 0; i < seen->metric_count; i++)
        microseconds += seen->metrics[i].values[METRIC_ESTIMATED_US];
    return microseconds / 1e6;
}

static const char *words_for_time(struct arena *arena, double seconds)
{
    if (seconds >= 0.9995)
        return arena_printf(arena, "%.3g s", seconds);
    return seconds >= 0.9995e-3 ? arena_printf(arena, "%.3g ms", seconds * 1e3)
                                : arena_printf(arena, "%.3g us", seconds * 1e6);
}

static const char *describe_times(struct arena *arena, const struct speed_figures *speed)
{
    const char *own = words_for_time(arena, speed->seconds),
               *solution = words_for_time(arena, speed->solution_seconds);
    const char *ratio = words_for_number(arena, round(100 * speed->seconds / speed->solution_seconds) / 100);
    if (speed->estimated)
        return arena_printf(arena,
                            "Its kernels take an estimated %s, and the solution's %s: %s times as long.", own,
                            solution, ratio);
    return arena_printf(
        arena, "Timed on the GPU, it took %s and the solution %s: %s times as long, give or take %.1f%%.",
        own, solution, ratio, 100 * speed->noise);
}

// The kernel that takes longest, and the line and the resource that cost it most.
static void add_advice(struct arena *arena, const struct observation *seen, struct explanation *why)
{
    const struct kernel_metrics *slowest = seen->metrics;
    for (size_t i = 1; i < seen->metric_count; i++)
        if (seen->metrics[i].values[METRIC_ESTIMATED_US] > slowest->values[METRIC_ESTIMATED_US])
            slowest = &seen->metrics[i];
    if (slowest->line_time_count > 0)
        why->place = slowest->line_times[0].place;
    if (metrics_speed_advice(slowest))
        why->remedy = arena_printf(arena,
                                   seen->metric_count > 1 ? "The slowest kernel, %s, is bound by %s. %s"
                                                          : "The kernel %s is bound by %s. %s",
                                   arena_strndup(arena, slowest->kernel, strcspn(slowest->kernel, "<")),
                                   metrics_bound_words(slowest), metrics_speed_advice(slowest));
}

static struct judgement judge_figures(struct arena *arena, const struct speed_spec *spec,
                                      const struct speed_figures *speed)
{
    double ratio = speed->seconds / speed->solution_seconds;
    struct judgement judgement = {VERDICT_PASSED, {.message = describe_times(arena, speed)}, .speed = *speed};
    if (ratio <= spec->full)
        return judgement;
    judgement.verdict = VERDICT_FAILED;
    judgement.mistake = "too slow";
    judgement.credit = ratio < spec->zero ? (spec->zero - ratio) / (spec->zero - spec->full) : 0;
    const char *none =
        spec->zero > spec->full ? arena_printf(arena, ", and %g times or more earns none", spec->zero) : "";
    judgement.why.message = arena_printf(arena, "%s\nUp to %g times earns all of the points%s.",
                                         judgement.why.message, spec->full, none);
    return judgement;
}

static struct judgement judge_speed(struct arena *arena, const struct evidence *evidence)
{
    const struct trial *trial = evidence->trial;
    const struct observation *seen = evidence->seen;
    if (evidence->measured)
        return judge_figures(arena, trial->spec, evidence->measured);
    if (trial->needs.timed && trial->result_check_count == 0)
        return judgement_ungraded(
            arena, "Nothing tells whether the timed run's result is right. In the rubric, this check must "
                   "need a `buffer` check that compares with the solution, under the same harness.");
    if (!find_launch(seen, "*"))
        return explain_no_launch(arena, evidence, "*");
    // A kernel that was stopped has done only part of its work.
    for (size_t i = 0; i < seen->launch_count; i++)
        if (seen->launches[i].fault)
            return explain_cause(arena, evidence);
    if (evidence->idle && trial->result_check_count == 0)
        return judgement_failed(arena, "There is no result to tell by.");
    // One round of a timed trial, or an idle run, which had only to be right.
    if (trial->needs.timed || evidence->idle)
        return JUDGEMENT_PASSED;
    // A harness may use one in both runs, to make its inputs.
    if (seen->used_library && !evidence->solution->used_library)
        return judgement_ungraded(arena, "The time of cuBLAS, cuRAND and cuFFT cannot be estimated.");
    struct speed_figures speed = {estimated_seconds(seen), estimated_seconds(evidence->solution),
                                  .estimated = true};
    if (speed.solution_seconds <= 0)
        return judgement_ungraded(arena, "The solution runs no kernel, so there is no time to compare with.");
    if (speed.seconds <= 0)
        return judgement_failed(arena, "A kernel was launched, but never ran.");
    struct judgement judgement = judge_figures(arena, trial->spec, &speed);
    if (judgement.verdict == VERDICT_FAILED)
        add_advice(arena, seen, &judgement.why);
    return judgement;
}

static void freeze_speed(const struct trial *trial, const struct observation *whole, struct observation *kept)
{
    (void)trial;
    kept->metrics = whole->metrics;
    kept->metric_count = whole->metric_count;
    kept->used_library = whole->used_library;
}

const struct check_kind speed_check = {
    .name = "speed",
    .keys = &speed_keys,
    .read = read_speed,
    .needs = {.solution = true, .right_result = true},
    .judge = judge_speed,
    .freeze = freeze_speed,
};
