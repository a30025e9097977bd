// A run as JSON, inside a page whose script draws it. Each part has a bound, and the page says what did not
// fit.

#include "explain/explain.h"

#include "base/text.h"
#include "compile/sources.h"
#include "explain/arrays.h"
#include "report/html_parts.h"
#include "report/prose.h"

// Bytes of JSON.
#define SOURCE_ROOM (400 * KIB)
#define PTX_ROOM (300 * KIB)
#define PRINTS_ROOM (400 * KIB)

enum {
    LONGEST_LINE = 400,
    LONGEST_MESSAGE = 2000,
    MOST_FINDINGS = 40,
    MOST_LISTED_LAUNCHES = 100,
    MOST_TIMED_LINES = 1000,
    LANES = 32,
};

static const unsigned char style[] = {
#include "explain/page/page.css.inc"
    0};

static const unsigned char script[] = {
#include "explain/page/run.js.inc"
    '\n',
#include "explain/page/parts.js.inc"
    '\n',
#include "explain/page/launch.js.inc"
    '\n',
#include "explain/page/source.js.inc"
    '\n',
#include "explain/page/memory.js.inc"
    '\n',
#include "explain/page/steps.js.inc"
    '\n',
#include "explain/page/main.js.inc"
    0};

struct page {
    struct arena *arena;
    const struct explained_run *run;
    json_t *trace;
    struct strings shown_files, left_out;
};

// Nothing in it can then end the element that holds it.
static struct bytes embeddable(struct arena *arena, json_t *json)
{
    struct bytes text = json_format(arena, json_incref(json), false);
    struct buffer out = {0};
    for (const char *at = text.data; *at; at++)
        if (*at == '<')
            buffer_add_string(&out, "\\u003c");
        else
            buffer_add_char(&out, *at);
    return buffer_take(&out, arena);
}

static size_t size_of(json_t *json)
{
    struct arena *arena = arena_new();
    size_t size = embeddable(arena, json).size + strlen(",");
    arena_free(arena);
    return size;
}

static json_t *printable(const struct page *page, struct bytes text, size_t most)
{
    struct bytes cut = text_cut(text, most);
    return json_text(arena_printf(page->arena, "%s%s", text_printable(page->arena, cut),
                                  cut.size < text.size ? "..." : ""));
}

static json_t *message(const struct page *page, const char *text)
{
    return text ? printable(page, bytes_of(text), LONGEST_MESSAGE) : json_null();
}

// A harness is the instructor's, so it has no lines here.
static json_t *place_json(struct page *page, struct place place)
{
    if (!place.file || !program_locate(page->arena, page->run->program, &place) ||
        ends_with(place.file, SOURCES_HARNESS_ENDING))
        return json_null();
    if (!strings_contain(page->shown_files, place.file))
        strings_add(page->arena, &page->shown_files, place.file);
    return json_pack("{so sI}", "file", message(page, place.file), "line", (json_int_t)place.line);
}

static json_t *thread_json(uint64_t block, uint64_t thread)
{
    return json_pack("{sI sI}", "block", (json_int_t)block, "thread", (json_int_t)thread);
}

static json_t *launch_json(const struct page *page, const struct launch *launch)
{
    return json_pack(
        "{sI so s[III] s[III] so so so}", "number", (json_int_t)(launch - page->run->seen.launches), "kernel",
        printable(page, bytes_of(launch->kernel), LONGEST_LINE), "grid", (json_int_t)launch->grid[0],
        (json_int_t)launch->grid[1], (json_int_t)launch->grid[2], "block", (json_int_t)launch->block[0],
        (json_int_t)launch->block[1], (json_int_t)launch->block[2], "error", message(page, launch->error),
        "refusal", message(page, launch->refusal), "fault", message(page, launch->fault));
}

static json_t *launches_json(const struct page *page)
{
    json_t *all = json_array();
    for (size_t i = 0; i < page->run->seen.launch_count && i < MOST_LISTED_LAUNCHES; i++)
        json_array_append_new(all, launch_json(page, &page->run->seen.launches[i]));
    return all;
}

static json_t *finding_json(struct page *page, const struct finding *finding)
{
    const struct launch *launch = page->run->launch;
    json_t *json =
        json_pack("{ss sb so so so so so}", "kind", finding_kind_name(finding->kind), "advice",
                  finding->advice, "message", message(page, finding->message), "remedy",
                  message(page, finding->remedy), "place", place_json(page, finding->place), "other",
                  place_json(page, finding->other), "other_label", message(page, finding->other_label));
    if (!launch || launch->error || finding->launch != launch - page->run->seen.launches + 1)
        return json;
    json_object_set_new(
        json, "thread",
        thread_json(number_in(finding->block, launch->grid), number_in(finding->thread, launch->block)));
    if (finding->has_other_thread)
        json_object_set_new(json, "other_thread",
                            thread_json(number_in(finding->other_block, launch->grid),
                                        number_in(finding->other_thread, launch->block)));
    return json;
}

// A grade has already told the student's findings from the instructor's.
static const struct observation *judged_run(const struct explained_run *run)
{
    const struct failed_run *failure = run->request->failure;
    const struct observation *judged = failure ? failure->job->submission[TARGET_CPU].observation : NULL;
    return judged && judged->finding_count ? judged : &run->seen;
}

static json_t *findings_json(struct page *page)
{
    const struct observation *seen = judged_run(page->run);
    json_t *all = json_array();
    for (int advice = 0; advice < 2; advice++)
        for (size_t i = 0; i < seen->finding_count && json_array_size(all) < MOST_FINDINGS; i++)
            if (seen->findings[i].advice == advice &&
                !(seen->findings[i].kind == FINDING_LEAK && page->run->request->failure))
                json_array_append_new(all, finding_json(page, &seen->findings[i]));
    if (seen->finding_count > MOST_FINDINGS)
        strings_add(page->arena, &page->left_out,
                    arena_printf(page->arena, "Only %d of the %zu findings are shown.", MOST_FINDINGS,
                                 seen->finding_count));
    return all;
}

static json_t *wrong_printers(const struct explanation *why)
{
    json_t *threads = json_array();
    for (const struct warp_row *row = why->rows; row < why->rows + why->row_count; row++) {
        for (unsigned lane = 0; lane < LANES; lane++) {
            if (!((row->printed ^ row->expected) >> lane & 1))
                continue;
            json_t *thread = thread_json(row->block, row->warp * LANES + lane);
            bool is_silent = row->expected >> lane & 1;
            json_object_update_new(
                thread, json_pack("{ss sb}", "reason",
                                  is_silent ? "it should print, and does not" : "it prints, and should not",
                                  "is_silent", is_silent));
            json_array_append_new(threads, thread);
        }
    }
    return threads;
}

static json_t *failure_json(struct page *page)
{
    const struct explained_run *run = page->run;
    const struct failed_run *failure = run->request->failure;
    if (!failure)
        return json_null();
    struct explanation why = failure->judgement->why;
    json_t *threads = wrong_printers(&why), *writer = json_null();
    why.row_count = why.rows_omitted = 0;
    struct buffer text = {0};
    struct prose prose = {page->arena, &text, {.unicode = true}, .file = run->program->sources[0].name};
    // The findings have cards of their own.
    const struct observation *seen = judged_run(run);
    bool is_finding = false;
    for (size_t i = 0; why.message && i < seen->finding_count; i++)
        is_finding |= strstr(why.message, seen->findings[i].message) != NULL;
    if (!is_finding)
        prose_explanation(&prose, &why);
    prose_lines(&prose, INK_PLAIN, run->writer.sentence);
    if (run->writer.has_thread && run->launch == run->seen.launches + run->writer.launch) {
        writer = json_pack("{so so}", "thread", thread_json(run->writer.block, run->writer.thread), "place",
                           place_json(page, run->writer.place));
        json_t *thread = thread_json(run->writer.block, run->writer.thread);
        json_object_set_new(thread, "reason",
                            json_text(arena_printf(page->arena, "it wrote the wrong value in %s",
                                                   failure->judgement->wrong_name)));
        json_array_append_new(threads, thread);
    }
    const char *label = failure->trial->label;
    return json_pack(
        "{so so so so so}", "place", place_json(page, why.place), "check",
        message(page, arena_printf(page->arena, "Failed: %s%s%s%s", failure->check->name,
                                   label ? " (with " : "", label ? label : "", label ? ")" : "")),
        "text", printable(page, buffer_take(&text, page->arena), 4 * (size_t)LONGEST_MESSAGE), "threads",
        threads, "writer", writer);
}

// The chosen block's come first.
static json_t *prints_json(struct page *page)
{
    const struct explained_run *run = page->run;
    json_t *all = json_array();
    size_t used = 0, total = 0;
    for (int others = 0; run->launch && others < 2; others++) {
        for (const struct print *print = run->seen.prints; print < run->seen.prints + run->seen.print_count;
             print++) {
            if (print->launch != run->trace.launch || (print->block != run->trace.chosen[0].block) != others)
                continue;
            total++;
            if (used >= PRINTS_ROOM)
                continue;
            json_t *json = thread_json(print->block, print->thread);
            json_object_set_new(json, "line", json_integer(print->line));
            json_object_set_new(
                json, "text",
                printable(page, (struct bytes){run->seen.device_text.data + print->offset, print->size},
                          LONGEST_LINE));
            used += size_of(json);
            json_array_append_new(all, json);
        }
    }
    if (json_array_size(all) < total)
        strings_add(page->arena, &page->left_out,
                    arena_printf(page->arena, "Only %zu of the %zu calls of printf were kept.",
                                 json_array_size(all), total));
    return all;
}

// Gives the trace's arrays their names and types, and its places the files' own names.
static void annotate_trace(struct page *page)
{
    json_t *traced = json_object_get(page->trace, "arrays"), *site;
    const struct declared_array *arrays =
        arrays_declared(page->arena, page->run->program, page->run->launch->kernel, traced);
    for (size_t i = 0; i < json_array_size(traced); i++)
        json_object_update_new(
            json_array_get(traced, i),
            json_pack("{so ss? sI sI sb}", "name", printable(page, bytes_of(arrays[i].name), LONGEST_LINE),
                      "type", arrays[i].type, "element_size",
                      (json_int_t)arrays[i].element.size * arrays[i].element.lanes, "columns",
                      (json_int_t)arrays[i].columns, "is_scalar", arrays[i].is_scalar));
    const char *key;
    json_object_foreach(json_object_get(page->trace, "sites"), key, site)
    {
        const json_t *place = json_object_get(site, "place");
        json_object_set_new(
            site, "place",
            place_json(page, (struct place){json_get_text(page->arena, place, "file"),
                                            (uint32_t)json_get_integer(place, "line"), NULL}));
    }
}

static json_t *files_json(struct page *page)
{
    const struct program *program = page->run->program;
    json_t *all = json_array();
    size_t used = 0;
    for (size_t i = 0; i < program->source_count; i++) {
        const struct source_file *file = &program->sources[i];
        if (i > 0 && !strings_contain(page->shown_files, file->name))
            continue;
        json_t *lines = json_array();
        struct bytes rest = file->content, line;
        while (used < SOURCE_ROOM && bytes_next_line(&rest, &line)) {
            json_array_append_new(lines, printable(page, line, LONGEST_LINE));
            used += size_of(json_array_get(lines, json_array_size(lines) - 1));
        }
        if (rest.size)
            strings_add(page->arena, &page->left_out,
                        arena_printf(page->arena, "%s is shown only to line %zu.",
                                     text_excerpt(page->arena, bytes_of(file->name), LONGEST_LINE),
                                     json_array_size(lines)));
        json_array_append_new(all, json_pack("{so so}", "name", message(page, file->name), "lines", lines));
    }
    return all;
}

// The kernel's own text, after the names of the files that its lines refer to.
static json_t *ptx_json(struct page *page)
{
    const struct program *program = page->run->program;
    const char *symbol = json_get_text(page->arena, page->trace, "symbol");
    const char *entry = arena_printf(page->arena, ".entry %s(", symbol ? symbol : "");
    for (size_t i = 0; page->shown_files.count && i < program->ptx_count; i++) {
        const char *start = strstr(program->ptx[i].data, entry), *end = start ? strstr(start, "\n}\n") : NULL;
        if (!end)
            continue;
        struct buffer text = {0};
        for (const char *at = program->ptx[i].data;
             text.size < PTX_ROOM / 8 && (at = strstr(at, "\n\t.file\t")); at++)
            buffer_printf(&text, "%.*s\n", (int)strcspn(at + 2, "\n"), at + 2);
        buffer_add(&text, start, (size_t)(end - start) + strlen("\n}\n"));
        struct bytes whole = buffer_take(&text, page->arena);
        json_t *json = printable(page, whole, PTX_ROOM);
        if (whole.size > PTX_ROOM)
            strings_add(page->arena, &page->left_out, "The end of the PTX is left out.");
        return json;
    }
    return json_string("");
}

// Of all the kernel's launches together, as its metrics are.
static void add_estimate(struct page *page, json_t *json)
{
    const struct observation *seen = &page->run->seen;
    json_t *lines = json_array();
    json_object_set_new(json, "line_times", lines);
    for (const struct kernel_metrics *kernel = seen->metrics;
         page->run->launch && kernel < seen->metrics + seen->metric_count; kernel++) {
        double total = kernel->values[METRIC_ESTIMATED_US];
        if (strcmp(kernel->kernel, page->run->launch->kernel) != 0 || !(total > 0))
            continue;
        json_object_set_new(json, "estimate",
                            json_pack("{so so so}", "microseconds", json_quantity(total), "launches",
                                      json_quantity(kernel->values[METRIC_LAUNCHES]), "bound_by",
                                      json_text(metrics_bound_words(kernel))));
        for (size_t i = 0; i < kernel->line_time_count && i < MOST_TIMED_LINES; i++)
            json_array_append_new(
                lines, json_pack("{so so}", "place", place_json(page, kernel->line_times[i].place), "share",
                                 json_quantity(kernel->line_times[i].estimated_us / total)));
    }
}

static json_t *run_json(struct page *page)
{
    const struct explained_run *run = page->run;
    const struct chosen_warp *chosen = run->trace.chosen;
    if (run->launch && json_is_object(page->trace))
        annotate_trace(page);
    json_t *json = json_pack("{so so so so sI s{sI sI} so}", "title", message(page, run->request->title),
                             "gpu", message(page, run->request->gpu), "ending",
                             message(page, run->seen.outcome == OUTCOME_EXITED ? NULL : run->seen.reason),
                             "launch", run->launch ? launch_json(page, run->launch) : json_null(),
                             "launch_count", (json_int_t)run->seen.launch_count, "chosen", "block",
                             (json_int_t)chosen->block, "warp", (json_int_t)chosen->warp, "thread",
                             run->has_thread ? thread_json(chosen->block, run->thread) : json_null());
    const struct explain_choice *choice = &run->request->choice;
    json_object_set_new(json, "is_asked_for", json_boolean(choice->block || choice->warp));
    json_object_set_new(json, "launches", launches_json(page));
    json_object_set_new(json, "ptx", ptx_json(page));
    json_object_set_new(json, "findings", findings_json(page));
    json_object_set_new(json, "failure", failure_json(page));
    json_object_set_new(json, "prints", prints_json(page));
    add_estimate(page, json);
    json_object_set_new(json, "files", files_json(page));
    json_object_set(json, "trace", json_is_object(page->trace) ? page->trace : json_null());
    return json;
}

static bool is_chosen(const struct explained_run *run, const json_t *block)
{
    uint64_t number = (uint64_t)json_get_integer(block, "number");
    return number == run->trace.chosen[0].block || number == run->trace.chosen[1].block;
}

// The device keeps a trace small enough for all but the longest sources. Blocks that nobody chose go first.
static void make_room(struct page *page, json_t *json)
{
    size_t room = EXPLAIN_PAGE_BYTES - sizeof script - sizeof style - 64 * KIB, size = size_of(json);
    json_t *blocks = json_object_get(page->trace, "blocks");
    for (int chosen_too = 0; chosen_too < 2; chosen_too++) {
        for (size_t i = json_array_size(blocks); size > room && i-- > 0;) {
            if (!chosen_too && is_chosen(page->run, json_array_get(blocks, i)))
                continue;
            size -= size_of(json_array_get(blocks, i));
            json_array_remove(blocks, i);
        }
    }
}

struct bytes explain_page(struct arena *arena, const struct explained_run *run)
{
    struct page page = {arena, run,
                        .trace = run->trace.recorded.size ? json_parse(arena, run->trace.recorded) : NULL};
    json_t *json = run_json(&page);
    if (run->launch && !run->launch->error && !json_object_get(page.trace, "sites"))
        strings_add(arena, &page.left_out, "The launch never ran, so it has no steps.");
    json_object_set_new(json, "left_out", json_strings(page.left_out));
    make_room(&page, json);
    struct buffer out = {0};
    const struct html html = {arena, &out};
    html_begin(&html, run->request->title, (const char *)style, (const char *)script);
    buffer_printf(&out,
                  "<main><noscript>This page draws the run with JavaScript, which is off.</noscript></main>\n"
                  "<script type=application/json id=run>%s</script>\n</body>\n</html>\n",
                  embeddable(arena, json).data);
    json_decref(json);
    return buffer_take(&out, arena);
}
