// JUnit XML: a suite for each result and a case for each check. Points go in properties and messages.

#include "base/text.h"
#include "report/prose.h"

// Jenkins keeps 50,000 characters of a failure. With this, thousands of checks stay under GitLab's 30 MB.
#define LONGEST_TEXT (8 * KIB)

static const char *escaped(struct arena *arena, const char *text)
{
    struct buffer out = {0};
    struct bytes cut = text_cut(bytes_of(text_printable(arena, bytes_of(text))), LONGEST_TEXT);
    for (const char *at = cut.data; at < cut.data + cut.size; at++) {
        // XML has no U+FFFE and U+FFFF.
        if (starts_with(at, "\xef\xbf\xbe") || starts_with(at, "\xef\xbf\xbf")) {
            buffer_add_string(&out, "\xef\xbf\xbd");
            at += 2;
        } else if (strchr("&<>\"", *at)) {
            buffer_printf(&out, "&#%d;", *at);
        } else {
            buffer_add_char(&out, *at);
        }
    }
    return buffer_take(&out, arena).data;
}

struct tally {
    size_t of[VERDICT_UNGRADED + 1], all;
};

// A result that never reached its checks is one case, so that it cannot look green.
static void add_up(const struct result *result, struct tally *tally)
{
    for (size_t i = 0; i < result->check_count; i++)
        tally->of[result->checks[i].deferred ? VERDICT_SKIPPED : result->checks[i].verdict]++;
    tally->of[result->verdict] += result->check_count == 0;
    tally->all += result->check_count ? result->check_count : 1;
}

static void add_tally(struct buffer *out, struct tally tally)
{
    buffer_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n", tally.all,
                  tally.of[VERDICT_FAILED], tally.of[VERDICT_UNGRADED], tally.of[VERDICT_SKIPPED]);
}

static void add_case(struct arena *arena, const struct result *result, const char *suite,
                     const struct check_result *check, struct buffer *out)
{
    static const char *const elements[] = {
        [VERDICT_FAILED] = "failure", [VERDICT_SKIPPED] = "skipped", [VERDICT_UNGRADED] = "error"};
    buffer_printf(out, "    <testcase classname=\"%s\" name=\"%s\"", suite, escaped(arena, check->name));
    if (result->file)
        buffer_printf(
            out, " file=\"%s\"",
            escaped(arena, prose_path(arena, result->folder, prose_real_file(arena, result->file))));
    const char *element = elements[check->deferred ? VERDICT_SKIPPED : check->verdict];
    if (!element) {
        buffer_add_string(out, "/>\n");
        return;
    }
    const char *why = prose_of_check(arena, result, check);
    const char *summary = arena_printf(arena, "%s%s%.*s", prose_check_score(arena, check), *why ? ": " : "",
                                       (int)strcspn(why, "\n"), why);
    buffer_printf(out, ">\n      <%s message=\"%s\">%s</%s>\n    </testcase>\n", element,
                  escaped(arena, summary), escaped(arena, why), element);
}

static void add_suite(struct arena *arena, const struct result *result, const char *name, struct buffer *out)
{
    struct tally tally = {0};
    add_up(result, &tally);
    const char *suite = escaped(arena, name), *remarks = prose_of_remarks(arena, result);
    buffer_printf(out, "  <testsuite name=\"%s\"", suite);
    add_tally(out, tally);
    const char *const properties[][2] = {
        {"status", verdict_name(result->verdict)},
        {"complete", result->incomplete ? "false" : "true"},
        {"score", result->incomplete ? "" : prose_points(arena, result->score)},
        {"max_score", prose_points(arena, result->max_score)},
        {"device", prose_device(arena, result)},
        {"seed", arena_printf(arena, "%u", result->seed)},
        {"source_hash", result->source_hash},
        {"rubric_hash", result->rubric_hash},
        {"version", result->version},
    };
    buffer_add_string(out, "    <properties>\n");
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        buffer_printf(out, "      <property name=\"%s\" value=\"%s\"/>\n", properties[i][0],
                      escaped(arena, properties[i][1]));
    buffer_add_string(out, "    </properties>\n");
    for (size_t i = 0; i < result->check_count; i++)
        add_case(arena, result, suite, &result->checks[i], out);
    if (result->check_count == 0)
        add_case(
            arena, result, suite,
            &(struct check_result){.name = "Grading", .verdict = result->verdict, .shown.message = remarks},
            out);
    if (*remarks)
        buffer_printf(out, "    <system-out>%s</system-out>\n", escaped(arena, remarks));
    buffer_add_string(out, "  </testsuite>\n");
}

void report_junit(struct arena *arena, const struct report *report, struct buffer *out)
{
    struct tally tally = {0};
    for (size_t i = 0; i < report->count; i++)
        add_up(&report->results[i], &tally);
    buffer_add_string(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"warpgrade\"");
    add_tally(out, tally);
    // GitLab keeps only the first of two cases with the same names.
    struct strings names = {0};
    for (size_t i = 0; i < report->count; i++) {
        const char *name = report->results[i].exercise;
        strings_add(arena, &names,
                    strings_contain(names, name) ? arena_printf(arena, "%s (%zu)", name, i + 1) : name);
        add_suite(arena, &report->results[i], names.items[i], out);
    }
    buffer_add_string(out, "</testsuites>\n");
}
