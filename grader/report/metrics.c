// A kernel's metrics, each with the source lines that are worst for it.

#include "base/text.h"
#include "report/prose.h"

#include <math.h>

static const char *figure(struct arena *arena, enum metric metric, double value)
{
    if (metric == METRIC_OCCUPANCY || metric == METRIC_IDLE_LANES || metric == METRIC_THREAD_SHARE ||
        metric == METRIC_BLOCK_SHARE)
        return arena_printf(arena, "%.3g (%.0f%%)", round(value * 1000) / 1000, 100 * value);
    return arena_printf(arena, value == floor(value) ? "%.0f" : "%.2f", value);
}

void prose_metrics(const struct prose *prose, const struct kernel_metrics *metrics)
{
    struct arena *arena = prose->arena;
    prose_lines(prose, INK_BOLD,
                arena_printf(arena, "Kernel %s", text_excerpt(arena, bytes_of(metrics->kernel), 200)));
    struct prose inner = *prose;
    inner.indent += 4;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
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
