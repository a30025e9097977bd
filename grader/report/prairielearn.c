// PrairieLearn's results.json.

#include "base/text.h"
#include "report/prose.h"

// The file may have 1 MiB. Its texts share a sixth of that, since JSON's escapes can multiply them.
#define TEXT_BYTES (160 * KIB)

static json_t *text_of(struct arena *arena, const char *text, size_t most)
{
    return json_bytes(text_cut(bytes_of(text_printable(arena, bytes_of(text))), most));
}

void report_prairielearn(struct arena *arena, const struct report *report, struct buffer *out)
{
    size_t texts = 1;
    for (size_t i = 0; i < report->count; i++)
        texts += 2 * report->results[i].check_count;
    size_t share = TEXT_BYTES / texts;
    struct buffer output = {0};
    json_t *tests = json_array();
    double score = 0, max_score = 0;
    bool gradable = report->count > 0, passed = true;
    for (size_t i = 0; i < report->notes.count; i++)
        buffer_printf(&output, "%s\n", report->notes.items[i]);
    for (size_t i = 0; i < report->count; i++) {
        const struct result *result = &report->results[i];
        for (size_t j = 0; j < result->check_count; j++) {
            const struct check_result *check = &result->checks[j];
            const char *name = report->count > 1
                                   ? arena_printf(arena, "%s: %s", result->exercise, check->name)
                                   : check->name;
            const char *why = check->deferred ? "Graded later." : prose_of_check(arena, result, check);
            json_array_append_new(tests, json_pack("{so so so so}", "name", text_of(arena, name, share),
                                                   "points", json_quantity(check->score), "max_points",
                                                   json_quantity(check->deferred ? 0 : check->max_score),
                                                   "output", text_of(arena, why, share)));
        }
        score += result->score;
        max_score += result->max_score;
        gradable &= !result->incomplete;
        passed &= result->verdict == VERDICT_PASSED;
        buffer_printf(&output, "%s%s\n", prose_of_remarks(arena, result), prose_provenance(arena, result));
    }
    json_t *top = json_pack("{sb so so}", "gradable", gradable, "output",
                            text_of(arena, buffer_take(&output, arena).data, share), "tests", tests);
    // An attempt that is not gradable is not used up.
    if (gradable)
        json_object_set_new(top, "score", json_quantity(passed ? 1 : max_score > 0 ? score / max_score : 0));
    else
        json_object_set_new(
            top, "format_errors",
            json_string(
                "The grader could not finish, through no fault of this submission. Tell your instructor."));
    buffer_printf(out, "%s\n", json_format(arena, top, false).data);
}
