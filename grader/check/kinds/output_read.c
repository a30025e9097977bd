#include "check/kinds/output.h"

#include "base/file.h"
#include "base/text.h"
#include "rubric/files.h"

const struct keys output_keys =
    KEYS("output", "from", "path", "lines", "file", "each", "line", "where", "same_as", "match", "count",
         "forbid", "ignore", "order", "extra", "whitespace", "tolerance", "printed_by");

static void read_origin(struct reader *reader, const struct node *node, struct output_spec *spec)
{
    static const char *const sources[] = {"all", "device", "host", "stderr", "stdout", "harness", NULL};
    const struct node *from = node_get(node, "from"), *path = node_get(node, "path");
    const char *source = read_choice(reader, from, sources);
    spec->source = word_is(source, "device")    ? OUTPUT_DEVICE
                   : word_is(source, "host")    ? OUTPUT_HOST
                   : word_is(source, "harness") ? OUTPUT_HARNESS
                   : word_is(source, "stderr")  ? OUTPUT_STDERR
                                                : OUTPUT_ALL;
    if (!from && node_get(node, "printed_by"))
        spec->source = OUTPUT_DEVICE;
    if (from && path)
        reader_refuse(reader, node_key(node, "path"), "give `from` or `path`, not both");
    const char *name = read_name(reader, path);
    if (!name)
        return;
    spec->source = OUTPUT_FILE;
    spec->path = path_inside(reader->arena, name);
    if (!spec->path)
        reader_refuse(reader, path,
                      "the program can write only inside its own folder; give a path from there");
}

static const struct slot_name printer_names[] = {
    {"lane", PRINTER_LANE},
    {"warp", PRINTER_WARP},
    {"thread", PRINTER_THREAD},
    {"block", PRINTER_BLOCK},
    {"global_thread", PRINTER_GLOBAL_THREAD},
    {"threadIdx.", PRINTER_THREAD_INDEX},
    {"thread.", PRINTER_THREAD_INDEX},
    {"blockIdx.", PRINTER_BLOCK_INDEX},
    {"block.", PRINTER_BLOCK_INDEX},
    {"blockDim.", PRINTER_BLOCK_SIZE},
    {"gridDim.", PRINTER_GRID_SIZE},
    {0},
};

// Says whether the conditions name a variable of `each`.
static bool read_printed_by(struct reader *reader, const struct node *node, struct output_spec *spec)
{
    const struct node *conditions = node_get(node, "printed_by");
    if (!conditions)
        return false;
    if (spec->source != OUTPUT_DEVICE && spec->source != OUTPUT_ALL)
        reader_refuse(reader, conditions,
                      "`printed_by` is about a kernel's threads; use it with `from: device`");
    struct variable *own = each_variables(reader, node_get(node, "each"), reader->scope);
    spec->printed_by =
        read_conditions(reader, conditions, variables_in_slots(reader->arena, own, printer_names));
    bool uses_each = false;
    for (; own != reader->scope; own = own->outer, spec->binding_width++)
        uses_each |= own->used;
    return uses_each;
}

static void add_lines(struct buffer *text, struct bytes lines)
{
    buffer_add(text, lines.data, lines.size);
    if (lines.size > 0 && lines.data[lines.size - 1] != '\n')
        buffer_add_char(text, '\n');
}

static void add_templates(struct reader *reader, const struct node *node, const struct node *lines,
                          bool keep_bindings, struct output_spec *spec, struct buffer *text)
{
    size_t reports = reader->mistakes.reports, start = text->size;
    struct buffer bindings = {0};
    spec->binding_first_line = bytes_count_lines(buffer_bytes(text));
    // One `line` with a plain `count` is that line so many times.
    size_t copies = 1;
    if (!node_get(node, "each") && spec->has_count && spec->match.count == 0 &&
        spec->count.least == spec->count.most) {
        copies = (size_t)spec->count.least;
        spec->has_count = false;
    }
    do
        each_expand(reader, node_get(node, "each"), node_get(node, "where"), lines, text,
                    keep_bindings ? &bindings : NULL);
    while (copies-- > 1 && text->size > start && reports == reader->mistakes.reports && !reader->exhausted);
    if (node_get(node, "count") && !spec->has_count && spec->count.most == 0)
        buffer_resize(text, start);
    if (bindings.size > 0) {
        spec->binding_rows = bindings.size / (spec->binding_width * sizeof(struct value));
        spec->bindings = (const struct value *)(const void *)buffer_take(&bindings, reader->arena).data;
    }
}

// `lines`, `file` and `line` follow one another in the order that they are written.
static void read_expected(struct reader *reader, const struct node *node, bool keep_bindings,
                          struct output_spec *spec, struct trial *trial)
{
    const struct node *each = node_get(node, "each"), *where = node_get(node, "where");
    const struct node *templates = node_get(node, each && !node_get(node, "line") ? "lines" : "line");
    if (!templates && (each || where))
        reader_refuse(reader, node_key(node, each ? "each" : "where"), "this needs a `line` to fill in");
    size_t reports = reader->mistakes.reports;
    struct buffer text = {0};
    for (size_t i = 0; i < node->count; i++) {
        const char *key = node->keys[i]->text;
        const struct node *value = node->items[i];
        if (value == templates && starts_with(key, "line")) {
            add_templates(reader, node, templates, keep_bindings, spec, &text);
        } else if (strcmp(key, "lines") == 0) {
            add_lines(&text, read_content(reader, value));
        } else if (strcmp(key, "file") == 0) {
            const struct known_file *file = read_file(reader, value);
            if (file && spec->source == OUTPUT_FILE && !node_get(node, "lines") && !templates)
                spec->expected = file->content; // it may be binary, so the check decodes it
            else if (file && reader_spend(reader, value, file->content.size))
                add_lines(&text, text_decode(reader->arena, file->content));
        } else {
            continue;
        }
        spec->compares = true;
        if (node_get(node, "same_as"))
            reader_refuse(reader, node->keys[i], "give `%s` or `same_as`, not both", key);
    }
    if (each && templates && text.size == 0 && !trial->label && reports == reader->mistakes.reports &&
        !reader->exhausted)
        reader_refuse(reader, each,
                      "this gives no line at all; a range runs upwards, and includes both ends");
    if (!spec->expected.data)
        spec->expected = buffer_take(&text, reader->arena);
    trial->needs.solution = read_same_as(reader, node_get(node, "same_as"));
    spec->compares |= trial->needs.solution;
}

const void *output_read(struct reader *reader, const struct node *node, struct trial *trial)
{
    struct output_spec *spec = ARENA_NEW(reader->arena, struct output_spec);
    size_t reports = reader->mistakes.reports;
    if (!read_map(reader, node, &output_keys))
        return spec;
    read_origin(reader, node, spec);
    spec->match = read_patterns(reader, node_get(node, "match"));
    spec->forbid = read_patterns(reader, node_get(node, "forbid"));
    spec->ignore = read_patterns(reader, node_get(node, "ignore"));
    spec->has_count = node_get(node, "count") != NULL;
    spec->count = read_range(reader, node_get(node, "count"), RANGE_SOME);
    spec->tolerance = read_tolerance(reader, node_get(node, "tolerance"));
    spec->exact_order = read_either(reader, node_get(node, "order"), "sorted", "exact");
    spec->exact_whitespace = read_either(reader, node_get(node, "whitespace"), "collapse", "exact");
    read_expected(reader, node, read_printed_by(reader, node, spec), spec, trial);
    trial->needs.inside_view |= spec->printed_by.count > 0;
    trial->needs.fits_any_run =
        trial->needs.solution && !spec->has_count && !spec->match.count && !spec->printed_by.count;
    trial->needs.written_path = spec->path;

    const struct node *extra = node_get(node, "extra");
    spec->ignores_extra = extra ? read_either(reader, extra, "fail", "ignore") : !spec->compares;
    bool tests_something = spec->compares || spec->match.count || spec->forbid.count || spec->has_count ||
                           spec->printed_by.count;
    if (!tests_something && reports == reader->mistakes.reports)
        reader_refuse(
            reader, node,
            "say what to expect, with `lines`, `file`, `each` and `line`, `same_as`, `match` or `forbid`");
    return spec;
}
