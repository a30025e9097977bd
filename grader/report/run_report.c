#include "report/run_report.h"

#include "report/prose.h"

#include <inttypes.h>

enum {
    MOST_FINDINGS = 20
};

static void add_ending(const struct prose *prose, const struct observation *observation)
{
    if (observation->outcome == OUTCOME_EXITED && observation->exit_code != 0)
        prose_lines(prose, INK_BAD,
                    arena_printf(prose->arena, "The program exited with status %d.", observation->exit_code));
    if (observation->outcome == OUTCOME_EXITED || observation->outcome == OUTCOME_COMPILE_ERROR)
        return;
    prose_lines(prose, observation->outcome == OUTCOME_UNSUPPORTED ? INK_WARNING : INK_BAD,
                arena_printf(prose->arena, "%s: %s", outcome_name(observation->outcome),
                             observation->reason ? observation->reason : ""));
    struct prose inner = *prose;
    inner.file = NULL;
    prose_quote(&inner, observation->place, 0, NULL);
}

static const char *words_for_time(struct arena *arena, double seconds)
{
    return seconds < 1e-3 ? arena_printf(arena, "%.1f us", seconds * 1e6)
           : seconds < 1  ? arena_printf(arena, "%.3f ms", seconds * 1e3)
                          : arena_printf(arena, "%.3f s", seconds);
}

static void add_time(const struct prose *prose, const struct timed_kernel *time)
{
    struct arena *arena = prose->arena;
    const char *total = words_for_time(arena, time->seconds);
    prose_lines(prose, INK_PLAIN,
                time->launches == 1
                    ? arena_printf(arena, "%s took %s.", time->kernel, total)
                    : arena_printf(arena, "%s took %s in %" PRIu64 " launches, or %s each.", time->kernel,
                                   total, time->launches,
                                   words_for_time(arena, time->seconds / (double)time->launches)));
}

static json_t *times_to_json(const struct observation *observation)
{
    json_t *times = json_array();
    for (size_t i = 0; i < observation->kernel_time_count; i++) {
        const struct timed_kernel *time = &observation->kernel_times[i];
        json_array_append_new(times, json_pack("{so sI so}", "kernel", json_text(time->kernel), "launches",
                                               (json_int_t)time->launches, "measured_us",
                                               json_quantity(time->seconds * 1e6)));
    }
    return times;
}

void run_report_text(struct arena *arena, const struct run_report *report, struct buffer *out)
{
    const struct observation *observation = report->observation;
    struct prose prose = {.arena = arena,
                          .out = out,
                          .style = report->style,
                          .folder = report->setting->folder,
                          .file = report->setting->file};
    for (size_t i = 0; i < observation->diagnostic_count; i++)
        if (!observation->diagnostics[i].warning || observation->diagnostics[i].remedy)
            prose_diagnostic(&prose, &observation->diagnostics[i]);
    for (size_t i = 0; i < observation->finding_count && i < MOST_FINDINGS; i++)
        prose_finding(&prose, &observation->findings[i]);
    if (observation->finding_count > MOST_FINDINGS)
        buffer_printf(out, "... and %zu more findings; --format json has them all.\n",
                      observation->finding_count - MOST_FINDINGS);
    add_ending(&prose, observation);
    for (size_t i = 0; i < observation->metric_count; i++)
        prose_metrics(&prose, &observation->metrics[i]);
    for (size_t i = 0; i < observation->kernel_time_count; i++)
        add_time(&prose, &observation->kernel_times[i]);
    for (size_t i = 0; i < report->notes.count; i++)
        prose_lines(&prose, INK_WARNING, report->notes.items[i]);
    if (out->size && observation->outcome != OUTCOME_COMPILE_ERROR)
        prose_lines(&prose, INK_FAINT, arena_printf(arena, "(%s)", prose_device(arena, report->setting)));
}

void run_report_json(struct arena *arena, const struct run_report *report, struct buffer *out)
{
    const struct observation *observation = report->observation;
    const struct result *setting = report->setting;
    json_t *findings = json_array(), *launches = json_array(), *metrics = json_array();
    for (size_t i = 0; i < observation->finding_count; i++)
        json_array_append_new(findings, finding_to_json(&observation->findings[i]));
    for (size_t i = 0; i < observation->launch_count; i++)
        json_array_append_new(launches, launch_to_json(&observation->launches[i]));
    for (size_t i = 0; i < observation->metric_count; i++)
        json_array_append_new(metrics, kernel_metrics_to_json(&observation->metrics[i]));
    bool exited = observation->outcome == OUTCOME_EXITED;
    json_t *top =
        json_pack("{si ss so so so so so so so so so so so s{ss so so} so so so so}", "version", 1, "outcome",
                  outcome_name(observation->outcome), "exit_code",
                  exited ? json_integer(observation->exit_code) : json_null(), "signal",
                  observation->signal ? json_integer(observation->signal) : json_null(), "reason",
                  json_text(observation->reason), "file", json_text(observation->place.file), "line",
                  observation->place.line ? json_integer(observation->place.line) : json_null(), "stdout",
                  json_bytes(observation->stdout_text), "stderr", json_bytes(observation->stderr_text),
                  "findings", findings, "launches", launches, "metrics", metrics, "diagnostics",
                  diagnostics_to_json(observation->diagnostics, observation->diagnostic_count), "device",
                  "kind", device_kind_name(setting->device), "profile", json_text(setting->profile), "name",
                  json_text(setting->device_name), "instructions",
                  json_integer((json_int_t)observation->instructions), "toolkit", json_text(setting->toolkit),
                  "confinement", json_strings(setting->confinement), "notes", json_strings(report->notes));
    json_object_set_new(top, "times", times_to_json(observation));
    buffer_printf(out, "%s\n", json_format(arena, top, false).data);
}
