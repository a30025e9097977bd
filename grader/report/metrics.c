// A kernel's estimated time, and then its metrics, each with the source lines that are worst for it.

#include "base/text.h"
#include "report/prose.h"

#include <math.h>

static const char *figure(struct arena *arena, enum metric metric, double value)
{
    if (metric == METRIC_OCCUPANCY || metric == METRIC_IDLE_LANES || metric == METRIC_THREAD_SHARE ||
        metric == METRIC_BLOCK_SHARE)
        return value < 0.01 ? arena_printf(arena, "%.2g", value)
                            : arena_printf(arena, "%.3g (%.0f%%)", value, 100 * value);
    return arena_printf(arena, value == floor(value) ? "%.0f" : "%.2f", value);
}

static const char *duration(struct arena *arena, double microseconds)
{
    if (microseconds < 999.5)
        return arena_printf(arena, "%.3g microseconds", microseconds);
    return arena_printf(arena, microseconds < 999500 ? "%.3g milliseconds" : "%.0f milliseconds",
                        microseconds / 1000);
}

static void add_estimate(const struct prose *prose, const struct kernel_metrics *metrics)
{
    enum {
        COSTLIEST_LINES = 3
    };
    struct arena *arena = prose->arena;
    double time = metrics->values[METRIC_ESTIMATED_US], launches = metrics->values[METRIC_LAUNCHES];
    struct prose inner = *prose;
    inner.indent += 2;
    prose_lines(&inner, INK_PLAIN,
                arena_printf(arena, "Estimated time: %s%s, bound by %s.", duration(arena, time),
                             launches > 1 ? arena_printf(arena, " for %.0f launches", launches) : "",
                             metrics_bound_words(metrics)));
    inner.indent += 2;
    for (size_t i = 0; i < metrics->line_time_count && i < COSTLIEST_LINES; i++)
        if (metrics->line_times[i].estimated_us >= time / 50)
            prose_quote(
                &inner, metrics->line_times[i].place, 0,
                arena_printf(arena, "%.0f%% of the time", 100 * metrics->line_times[i].estimated_us / time));
    inner.indent -= 2;
    prose_lines(&inner, INK_PLAIN, metrics_speed_advice(metrics));
}

void prose_metrics(const struct prose *prose, const struct kernel_metrics *metrics)
{
    struct arena *arena = prose->arena;
    prose_lines(prose, INK_BOLD,
                arena_printf(arena, "Kernel %s", text_excerpt(arena, bytes_of(metrics->kernel), 200)));
    add_estimate(prose, metrics);
    struct prose inner = *prose;
    inner.indent += 4;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (metrics->values[metric] == 0 || metric == METRIC_ESTIMATED_US)
            continue;
        buffer_printf(prose->out, "%*s%-20s %14s  ", prose->indent + 2, "", metric_name(metric),
                      figure(arena, metric, metrics->values[metric]));
        prose_ink(prose, INK_FAINT, metric_label(metric));
        buffer_add_char(prose->out, '\n');
        for (size_t i = 0; i < metrics->worst_line_count; i++)
            if (metrics->worst_lines[i].metric == metric)
                prose_quote(&inner, metrics->worst_lines[i].place, 0,
                            figure(arena, metric, metrics->worst_lines[i].value));
    }
}
