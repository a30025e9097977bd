// Gradescope's results.json.

#include "base/text.h"
#include "report/prose.h"

#include <math.h>

#define LONGEST_OUTPUT (16 * KIB)

static json_t *output_of(const char *text)
{
    return json_bytes(text_cut(bytes_of(text), LONGEST_OUTPUT));
}

// A hidden check's result holds only its name and verdict, so it can stay visible, and with it the total.
static json_t *test_of(struct arena *arena, const struct result *result, const struct check_result *check,
                       const char *prefix)
{
    const char *why = check->deferred ? "Graded later." : prose_of_check(arena, result, check);
    json_t *test = json_pack(
        "{so ss so ss ss}", "name",
        json_text(arena_printf(arena, "%s%s", prefix, text_excerpt(arena, bytes_of(check->name), KIB))),
        "name_format", "text", "output", output_of(why), "output_format", "text", "visibility", "visible");
    if (check->deferred)
        return test;
    json_object_set_new(test, "status", json_string(check->verdict == VERDICT_PASSED ? "passed" : "failed"));
    if (check->verdict != VERDICT_UNGRADED) {
        json_object_set_new(test, "score", json_quantity(check->score));
        json_object_set_new(test, "max_score", json_quantity(check->max_score));
    }
    return test;
}

// A ratio, unlike a time, compares across the machines of an autograder.
static void add_to_leaderboard(struct arena *arena, const struct check_result *check, const char *prefix,
                               json_t *leaderboard)
{
    const struct speed_figures *speed = &check->speed;
    if (speed->seconds <= 0 || check->hidden)
        return;
    const char *name =
        arena_printf(arena, "%s%s (%stime, with the solution's as 1)", prefix,
                     text_excerpt(arena, bytes_of(check->name), KIB), speed->estimated ? "estimated " : "");
    json_array_append_new(
        leaderboard, json_pack("{so so ss}", "name", json_text(name), "value",
                               json_quantity(round(1000 * speed->seconds / speed->solution_seconds) / 1000),
                               "order", "asc"));
}

void report_gradescope(struct arena *arena, const struct report *report, struct buffer *out)
{
    struct buffer output = {0};
    json_t *tests = json_array(), *results = json_array(), *leaderboard = json_array();
    double score = 0;
    bool complete = true;
    for (size_t i = 0; i < report->notes.count; i++)
        buffer_printf(&output, "%s\n", text_printable(arena, bytes_of(report->notes.items[i])));
    for (size_t i = 0; i < report->count; i++) {
        const struct result *result = &report->results[i];
        const char *prefix = report->count > 1 ? arena_printf(arena, "%s: ", result->exercise) : "";
        for (size_t j = 0; j < result->check_count; j++) {
            json_array_append_new(tests, test_of(arena, result, &result->checks[j], prefix));
            add_to_leaderboard(arena, &result->checks[j], prefix, leaderboard);
        }
        score += result->score;
        complete &= !result->incomplete;
        buffer_printf(&output, "%s: %s\n%s\n", result->exercise,
                      text_printable(arena, bytes_of(prose_provenance(arena, result))),
                      prose_of_remarks(arena, result));
        json_array_append_new(results, json_pack("{so ss}", "exercise", json_text(result->exercise), "status",
                                                 verdict_name(result->verdict)));
    }
    // The format has no way to give no score, so ours must not pass for one in silence.
    const char *warning =
        complete ? ""
                 : "NOT GRADED: the grader could not finish, through no fault of this submission. The "
                   "score shown is not your grade. Tell your instructor, who can run it again.\n\n";
    json_t *top = json_pack("{so so ss ss ss ss so s{sb so}}", "score", json_quantity(score), "output",
                            output_of(arena_printf(arena, "%s%s", warning, buffer_take(&output, arena).data)),
                            "output_format", "text", "test_output_format", "text", "test_name_format", "text",
                            "stdout_visibility", "hidden", "tests", tests, "extra_data", "ungraded",
                            !complete, "results", results);
    if (json_array_size(leaderboard) > 0)
        json_object_set(top, "leaderboard", leaderboard);
    json_decref(leaderboard);
    buffer_printf(out, "%s\n", json_format(arena, top, true).data);
}
