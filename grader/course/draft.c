#include "course/draft.h"

#include "base/text.h"
#include "course/variation.h"

#include <ctype.h>
#include <math.h>

// To keep the rubric short, only the last kernels, buffers and files get checks.
enum {
    MOST_KERNELS = 4,
    MOST_BUFFERS = 4,
    MOST_FILES = 3
};

struct drafter {
    struct arena *arena;
    const struct sample *sample;
    struct draft *draft;
};

static bool is_name_byte(char c)
{
    return isalnum((unsigned char)c) || strchr("_-./", c);
}

// Plain where YAML allows it, even inside [ ] or { }.
static const char *yaml_text(struct arena *arena, const char *text)
{
    size_t size = strlen(text);
    bool plain =
        size && is_name_byte(text[0]) && text[0] != '-' && text[size - 1] != ' ' && strcmp(text, "null") != 0;
    bool controls = false;
    for (const char *at = text; *at; at++) {
        plain &= is_name_byte(*at) || *at == ' ' || *at == '\'';
        controls |= iscntrl((unsigned char)*at) != 0;
    }
    if (plain)
        return text;
    if (controls)
        return json_format(arena, json_text(text), false).data;
    struct buffer quoted = {0};
    buffer_add_char(&quoted, '\'');
    for (const char *at = text_valid_utf8(arena, bytes_of(text)).data; *at; at++)
        buffer_printf(&quoted, "%c%s", *at, *at == '\'' ? "'" : "");
    buffer_add_char(&quoted, '\'');
    return buffer_take(&quoted, arena).data;
}

static const char *yaml_list(struct arena *arena, struct strings items)
{
    struct strings quoted = {0};
    for (size_t i = 0; i < items.count; i++)
        strings_add(arena, &quoted, yaml_text(arena, items.items[i]));
    return arena_printf(arena, "[%s]", strings_join(arena, quoted, ", "));
}

// "1e-5", where printf would write "1e-05" or "0.00001".
static const char *power_text(struct arena *arena, double value)
{
    int exponent = (int)floor(log10(value) + 1e-9);
    return arena_printf(arena, "%ge%d", value / pow(10, exponent), exponent);
}

static const char *tolerance_text(struct arena *arena, double absolute, double relative)
{
    return arena_printf(arena, "tolerance: {abs: %s, rel: %s}", power_text(arena, absolute),
                        power_text(arena, relative));
}

static struct drafted_check *add_check(struct drafter *drafter, const char *name, int points,
                                       const char *body)
{
    struct drafted_check *check =
        ARENA_PUSH(drafter->arena, drafter->draft->checks, drafter->draft->check_count);
    *check = (struct drafted_check){.name = name, .points = points, .body = body};
    return check;
}

PRINTF_LIKE(2) static void add_note(struct drafter *drafter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add(drafter->arena, &drafter->draft->notes, arena_vprintf(drafter->arena, format, arguments));
    va_end(arguments);
}

static const char *sizes_text(struct arena *arena, const uint32_t sizes[3], bool as_yaml)
{
    const char *between = as_yaml ? ", " : " x ";
    const char *text = arena_printf(arena, "%u", sizes[0]);
    if (sizes[1] == 1 && sizes[2] == 1)
        return text;
    text = arena_printf(arena, "%s%s%u", text, between, sizes[1]);
    text = sizes[2] == 1 ? text : arena_printf(arena, "%s%s%u", text, between, sizes[2]);
    return as_yaml ? arena_printf(arena, "[%s]", text) : text;
}

static void draft_launch(struct drafter *drafter, const char *kernel, bool with_advice)
{
    struct arena *arena = drafter->arena;
    const struct launch *first = NULL;
    bool same_grid = true, same_block = true;
    size_t counts[SAMPLE_RUNS] = {0};
    for (size_t run = 0; run < SAMPLE_RUNS; run++) {
        const struct observation *observation = &drafter->sample->runs[run];
        for (size_t i = 0; i < observation->launch_count; i++) {
            const struct launch *launch = &observation->launches[i];
            if (launch->error || strcmp(launch->kernel, kernel) != 0)
                continue;
            first = first ? first : launch;
            same_grid &= memcmp(first->grid, launch->grid, sizeof first->grid) == 0;
            same_block &= memcmp(first->block, launch->block, sizeof first->block) == 0;
            counts[run]++;
        }
    }
    if (!first)
        return;
    struct buffer body = {0};
    buffer_printf(&body, "launch: {kernel: %s", yaml_text(arena, kernel));
    if (same_grid)
        buffer_printf(&body, ", grid: %s", sizes_text(arena, first->grid, true));
    if (same_block)
        buffer_printf(&body, ", block: %s", sizes_text(arena, first->block, true));
    if (counts[0] == counts[1])
        buffer_printf(&body, ", count: %zu", counts[0]);
    buffer_add_char(&body, '}');
    const char *name = arena_printf(arena, "Launches %s", kernel);
    if (same_grid && same_block)
        name = arena_printf(arena, "%s as %s block%s of %s thread%s", name,
                            sizes_text(arena, first->grid, false),
                            text_plural((uint64_t)first->grid[0] * first->grid[1] * first->grid[2]),
                            sizes_text(arena, first->block, false),
                            text_plural((uint64_t)first->block[0] * first->block[1] * first->block[2]));
    struct drafted_check *check = add_check(drafter, name, 1, buffer_take(&body, arena).data);
    check->confirms = CONFIRMS_LAUNCH;
    if (with_advice && same_grid && same_block)
        check->comment = "If students may choose the sizes, put `covers: N` in place of grid and block.";
}

static const struct captured_buffer *find_buffer(const struct observation *run, const char *kernel,
                                                 uint32_t position)
{
    for (size_t i = 0; i < run->buffer_count; i++)
        if (run->buffers[i].argument == position && strcmp(run->buffers[i].kernel, kernel) == 0)
            return &run->buffers[i];
    return NULL;
}

static const struct real_type {
    const char *name;
    double absolute, relative;
} real_types[] = {
    {"half", 1e-2, 1e-2},
    {"float", 1e-5, 1e-4},
    {"double", 1e-10, 1e-9},
};

static const struct real_type *find_real_type(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(real_types); i++)
        if (strcmp(real_types[i].name, name) == 0)
            return &real_types[i];
    return NULL;
}

// Sums of real numbers depend on their order, which a GPU or another grid may change.
static bool buffers_agree(struct bytes first, struct bytes second, const char *type)
{
    const struct real_type *real = find_real_type(type);
    bool is_single = strcmp(type, "float") == 0;
    if ((!is_single && strcmp(type, "double") != 0) || first.size != second.size)
        return bytes_equal(first, second);
    for (size_t i = 0; i < first.size / (is_single ? sizeof(float) : sizeof(double)); i++) {
        double a = is_single ? ((const float *)first.data)[i] : ((const double *)first.data)[i];
        double b = is_single ? ((const float *)second.data)[i] : ((const double *)second.data)[i];
        if (fabs(a - b) > real->absolute + real->relative * fabs(a) || isnan(a) != isnan(b))
            return false;
    }
    return true;
}

static void draft_buffer(struct drafter *drafter, const char *kernel, const struct output_argument *output)
{
    struct arena *arena = drafter->arena;
    const struct captured_buffer *first = find_buffer(&drafter->sample->runs[0], kernel, output->position);
    const struct captured_buffer *second = find_buffer(&drafter->sample->runs[1], kernel, output->position);
    if (!first || !second || first->problem || second->problem) {
        add_note(drafter, "%s's argument %s is not checked: %s", kernel, output->name,
                 first && first->problem ? first->problem : "it could not be read");
        return;
    }
    if (!buffers_agree(first->content, second->content, output->type)) {
        add_note(drafter, "%s's argument %s is not checked, since it differs from run to run.", kernel,
                 output->name);
        return;
    }
    const struct real_type *real = find_real_type(output->type);
    const char *tolerance =
        real ? arena_printf(arena, ", %s", tolerance_text(arena, real->absolute, real->relative)) : "";
    const char *body = arena_printf(arena, "buffer: {kernel: %s, arg: %u, type: %s, same_as: solution%s}",
                                    yaml_text(arena, kernel), output->position, output->type, tolerance);
    add_check(drafter, arena_printf(arena, "%s leaves the right values in %s", kernel, output->name), 3, body)
        ->confirms = CONFIRMS_KERNEL_RESULT;
}

static void draft_kernels(struct drafter *drafter)
{
    const struct sample *sample = drafter->sample;
    size_t first = sample->kernel_count > MOST_KERNELS ? sample->kernel_count - MOST_KERNELS : 0, buffers = 0;
    if (first)
        add_note(drafter, "Only the last %d of the %zu kernels have checks.", MOST_KERNELS,
                 sample->kernel_count);
    for (size_t i = first; i < sample->kernel_count; i++) {
        draft_launch(drafter, sample->kernels[i].name, i == first);
        buffers += sample->kernels[i].signature.output_count;
    }
    for (size_t i = first; i < sample->kernel_count; i++)
        for (size_t a = 0; a < sample->kernels[i].signature.output_count; a++)
            if (buffers-- <= MOST_BUFFERS)
                draft_buffer(drafter, sample->kernels[i].name, &sample->kernels[i].signature.outputs[a]);
}

static bool is_text(struct bytes content)
{
    return !memchr(content.data, '\0', content.size) && text_is_utf8(content);
}

// `source` is the YAML that says where the text comes from. NULL if there is nothing to compare.
static struct drafted_check *draft_output(struct drafter *drafter, const char *name, const char *source,
                                          struct bytes first, struct bytes second, bool ordered)
{
    struct arena *arena = drafter->arena;
    struct variation variation = {.comparable = bytes_equal(first, second), .has_content = true};
    if (first.size == 0)
        return NULL;
    if (is_text(first) || !starts_with(source, "path"))
        variation = variation_between(arena, first, second, drafter->sample->reads_clock);
    if (!variation.comparable || variation.masks_results)
        add_note(
            drafter, "%s \"%s\", since two runs differ. If the inputs are random, give them a fixed seed.",
            variation.comparable && variation.has_content ? "Some numbers are ignored in" : "Left out", name);
    if (!variation.comparable || !variation.has_content)
        return NULL;
    struct strings keys = {0};
    strings_add(arena, &keys, source);
    strings_add(arena, &keys, "same_as: solution");
    if (ordered)
        strings_add(arena, &keys, "order: exact");
    if (variation.has_reals)
        strings_add(arena, &keys, tolerance_text(arena, variation.absolute, variation.relative));
    if (variation.ignore.count == 0)
        return add_check(drafter, name, 3,
                         arena_printf(arena, "output: {%s}", strings_join(arena, keys, ", ")));
    const char *ignore = "ignore:";
    for (size_t i = 0; i < variation.ignore.count; i++)
        ignore = arena_printf(arena, "%s\n        - %s", ignore, yaml_text(arena, variation.ignore.items[i]));
    strings_add(arena, &keys, ignore);
    return add_check(drafter, name, 3,
                     arena_printf(arena, "output:\n      %s", strings_join(arena, keys, "\n      ")));
}

static void draft_outputs(struct drafter *drafter)
{
    struct arena *arena = drafter->arena;
    const struct observation *runs = drafter->sample->runs;
    struct drafted_check *check = draft_output(drafter, "The threads print the right lines", "from: device",
                                               runs[0].device_text, runs[1].device_text, false);
    if (check)
        check->confirms = CONFIRMS_KERNEL_RESULT;
    check = draft_output(drafter, "The program prints the right results", "from: host", runs[0].host_text,
                         runs[1].host_text, true);
    if (check)
        check->confirms = CONFIRMS_HOST_RESULT;
    for (size_t i = 0; i < runs[0].file_count && i < runs[1].file_count && i < MOST_FILES; i++) {
        const struct written_file *file = &runs[0].files[i];
        check = draft_output(drafter, arena_printf(arena, "Writes %s", file->path),
                             arena_printf(arena, "path: %s", yaml_text(arena, file->path)), file->content,
                             runs[1].files[i].content, true);
        if (check)
            check->confirms = CONFIRMS_HOST_RESULT;
    }
}

static void draft_clean(struct drafter *drafter)
{
    const struct observation *run = &drafter->sample->runs[0];
    if (drafter->sample->kernel_count == 0 || drafter->sample->needs_gpu)
        return;
    for (size_t i = 0; i < run->finding_count; i++) {
        const struct finding *finding = &run->findings[i];
        if (!finding->advice && finding->kind != FINDING_LEAK) {
            add_note(drafter,
                     "There is no `clean` check, since the solution has a fault of its own (%s, line %u): %s",
                     finding_kind_name(finding->kind), finding->place.line, finding->message);
            return;
        }
    }
    add_check(drafter, "Has no races or memory errors", 1, "clean: true");
}

static void add_section(struct arena *arena, struct buffer *out, const char *key, struct strings entries)
{
    if (entries.count)
        buffer_printf(out, "%s: {%s}\n", key, strings_join(arena, entries, ", "));
}

static const char *draft_preamble(struct arena *arena, const char *name, const struct sample *sample)
{
    const struct sample_inputs *inputs = &sample->inputs;
    struct strings build = {0}, run = {0}, files = {0};
    if (sample->flags.count)
        strings_add(arena, &build, arena_printf(arena, "flags: %s", yaml_list(arena, sample->flags)));
    if (sample->libraries.count)
        strings_add(arena, &build, arena_printf(arena, "libs: %s", yaml_list(arena, sample->libraries)));
    if (inputs->arguments.count)
        strings_add(arena, &run, arena_printf(arena, "args: %s", yaml_list(arena, inputs->arguments)));
    if (inputs->input.name)
        strings_add(arena, &run,
                    arena_printf(arena, "stdin: {file: %s}", yaml_text(arena, inputs->input.name)));
    for (size_t i = 0; i < inputs->file_count; i++) {
        const char *file = yaml_text(arena, inputs->files[i].name);
        strings_add(arena, &files, arena_printf(arena, "%s: %s", file, file));
    }
    if (files.count)
        strings_add(arena, &run, arena_printf(arena, "files: {%s}", strings_join(arena, files, ", ")));
    if (sample->runs[0].exit_code != 0)
        strings_add(arena, &run, arena_printf(arena, "exit: %d", sample->runs[0].exit_code));

    char *title = arena_strdup(arena, name);
    title[0] = (char)toupper((unsigned char)title[0]);
    for (char *at = title; (at = strchr(at, '_'));)
        *at = ' ';
    struct buffer out = {0};
    buffer_printf(&out, "version: 1\ntitle: %s\n%s", yaml_text(arena, title),
                  sample->needs_gpu ? "device: gpu\n" : "");
    if (sample->runs[0].seconds > RUN_DEFAULT_SECONDS / 4.0)
        buffer_printf(&out, "limits: {time: %.0fs}\n", 5 * sample->runs[0].seconds);
    add_section(arena, &out, "build", build);
    add_section(arena, &out, "run", run);
    return buffer_take(&out, arena).data;
}

struct draft draft_from_sample(struct arena *arena, const char *name, const struct sample *sample)
{
    struct draft draft = {.preamble = draft_preamble(arena, name, sample)};
    struct drafter drafter = {arena, sample, &draft};
    draft_kernels(&drafter);
    draft_outputs(&drafter);
    draft_clean(&drafter);
    if (sample->runs[0].exit_code != 0)
        add_note(&drafter, "The solution exits with status %d, so the rubric allows that.",
                 sample->runs[0].exit_code);
    return draft;
}

struct bytes draft_text(struct arena *arena, const struct draft *draft)
{
    struct buffer out = {0};
    buffer_printf(&out, "%schecks:", draft->preamble);
    const struct drafted_check *strongest = NULL;
    for (size_t i = 0; i < draft->check_count; i++) {
        const struct drafted_check *check = &draft->checks[i];
        if (check->dropped)
            continue;
        buffer_printf(&out, "\n  - name: %s\n    points: %d\n", yaml_text(arena, check->name), check->points);
        if (strongest && (check->confirms == CONFIRMS_NO_WORK || check->confirms == CONFIRMS_HOST_RESULT))
            buffer_printf(&out, "    needs: [%s]\n", yaml_text(arena, strongest->name));
        if (check->comment)
            buffer_printf(&out, "    # %s\n", check->comment);
        buffer_printf(&out, "    %s\n", check->body);
        if (!strongest || check->confirms >= strongest->confirms)
            strongest = check;
    }
    return buffer_take(&out, arena);
}
