#include "course/draft.h"

#include "base/text.h"
#include "course/cut.h"
#include "course/variation.h"
#include "course/yaml.h"

#include <float.h>
#include <math.h>

// To keep the rubric short, only the last kernels, buffers and files get checks.
enum {
    MOST_KERNELS = 4,
    MOST_BUFFERS = 4,
    MOST_FILES = 3,
    // One draw catches a maximum over half of the array only half of the time.
    DRAWS_FOR_A_PICK = 16,
};

#define MOST_DRAWN_INSTRUCTIONS 50000000
// A solution is parallel if its busiest thread does less than this share of the work.
#define PARALLEL_SHARE 0.1
// Up to this many threads, one block that loops is a fair answer.
#define MOST_THREADS_FOR_ONE_BLOCK 4096

struct drafter {
    struct arena *arena;
    const struct sample *sample;
    struct draft *draft;
};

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

// A kernel's launches in all the runs.
struct launch_pattern {
    const struct launch *first;
    bool same_grid, same_block, same_count;
    size_t count;
};

static void note_launches(const struct observation *run, const char *kernel, struct launch_pattern *pattern)
{
    bool is_first_run = !pattern->first;
    size_t count = 0;
    for (const struct launch *launch = run->launches; launch < run->launches + run->launch_count; launch++) {
        if (launch->error || strcmp(launch->kernel, kernel) != 0)
            continue;
        pattern->first = pattern->first ? pattern->first : launch;
        pattern->same_grid &= memcmp(pattern->first->grid, launch->grid, sizeof launch->grid) == 0;
        pattern->same_block &= memcmp(pattern->first->block, launch->block, sizeof launch->block) == 0;
        count++;
    }
    pattern->same_count &= is_first_run || count == pattern->count;
    pattern->count = count;
}

static uint64_t volume(const uint32_t sizes[3])
{
    return (uint64_t)sizes[0] * sizes[1] * sizes[2];
}

// Students may choose a launch whose results are checked, unless there is one result for each block or warp.
static bool launch_is_free(const struct sample *sample, const struct launch *launch)
{
    uint64_t blocks = volume(launch->grid), warps = blocks * ((volume(launch->block) + 31) / 32);
    bool is_checked = false;
    for (const struct sampled_buffer *buffer = sample->buffers;
         buffer < sample->buffers + sample->buffer_count; buffer++) {
        if (buffer->problem || strcmp(buffer->kernel, launch->kernel) != 0)
            continue;
        if (buffer->count > 1 && volume(launch->block) > 1 &&
            (buffer->count == blocks || buffer->count == warps))
            return false;
        is_checked = true;
    }
    return is_checked && !sample->cases[0].first.device_text.size;
}

static void draft_launch(struct drafter *drafter, const char *kernel)
{
    struct arena *arena = drafter->arena;
    struct launch_pattern pattern = {.same_grid = true, .same_block = true, .same_count = true};
    for (size_t i = 0; i < drafter->sample->case_count; i++) {
        note_launches(&drafter->sample->cases[i].first, kernel, &pattern);
        note_launches(&drafter->sample->cases[i].second, kernel, &pattern);
    }
    const struct launch *first = pattern.first;
    if (!first)
        return;
    bool is_pinned = !launch_is_free(drafter->sample, first);
    struct strings keys = {0};
    strings_add(arena, &keys, arena_printf(arena, "kernel: %s", yaml_text(arena, kernel)));
    if (is_pinned && pattern.same_grid)
        strings_add(arena, &keys, arena_printf(arena, "grid: %s", sizes_text(arena, first->grid, true)));
    if (is_pinned && pattern.same_block)
        strings_add(arena, &keys, arena_printf(arena, "block: %s", sizes_text(arena, first->block, true)));
    if (is_pinned && pattern.same_count)
        strings_add(arena, &keys, arena_printf(arena, "count: %zu", pattern.count));
    bool has_sizes = is_pinned && pattern.same_grid && pattern.same_block;
    const char *name =
        !has_sizes ? arena_printf(arena, "Launches %s", kernel)
                   : arena_printf(arena, "Launches %s as %s block%s of %s thread%s", kernel,
                                  sizes_text(arena, first->grid, false), text_plural(volume(first->grid)),
                                  sizes_text(arena, first->block, false), text_plural(volume(first->block)));
    struct drafted_check *check =
        add_check(drafter, name, 1, arena_printf(arena, "launch: %s", yaml_map(arena, keys)));
    check->confirms = CONFIRMS_LAUNCH;
    check->one_case = !is_pinned;
    if (has_sizes)
        check->comment = "If students may choose the sizes, put `covers: N` in place of grid and block.";
}

static void draft_buffer(struct drafter *drafter, const struct sampled_buffer *buffer)
{
    struct arena *arena = drafter->arena;
    const struct declared_array *array = buffer->array;
    if (buffer->problem) {
        add_note(drafter, "%s's argument %s is not checked, since %s.", buffer->kernel, array->name,
                 buffer->problem);
        return;
    }
    const char *body =
        arena_printf(arena, "buffer: {kernel: %s, arg: %u, type: %s, same_as: solution%s%s%s}",
                     yaml_text(arena, buffer->kernel), array->position, array->type,
                     buffer->in_any_order ? ", order: sorted" : "", buffer->tolerance.given ? ", " : "",
                     buffer->tolerance.given ? yaml_tolerance(arena, buffer->tolerance) : "");
    struct drafted_check *check = add_check(
        drafter, arena_printf(arena, "%s leaves the right values in %s", buffer->kernel, array->name), 3,
        body);
    check->confirms = CONFIRMS_KERNEL_RESULT;
    check->takes_inputs = true;
    double affordable =
        MOST_DRAWN_INSTRUCTIONS / fmax(1, (double)drafter->sample->largest->first.instructions);
    check->draws = buffer->picks_inputs && affordable >= 2 ? (int)fmin(DRAWS_FOR_A_PICK, affordable) : 0;
}

static void draft_kernels(struct drafter *drafter)
{
    const struct sample *sample = drafter->sample;
    if (sample->kernel_count > MOST_KERNELS || sample->buffer_count > MOST_BUFFERS)
        add_note(drafter, "Only the last %d kernels and the last %d arrays of results have checks.",
                 MOST_KERNELS, MOST_BUFFERS);
    for (size_t i = 0; i < sample->kernel_count; i++)
        if (sample->kernel_count - i <= MOST_KERNELS)
            draft_launch(drafter, sample->kernels[i].name);
    for (size_t i = 0; i < sample->buffer_count; i++)
        if (sample->buffer_count - i <= MOST_BUFFERS)
            draft_buffer(drafter, &sample->buffers[i]);
}

// Where a check's text comes from.
struct text_source {
    const char *name, *key;
    const char *path; // of a file; NULL for what is printed
    bool is_device;
};

static struct bytes text_in(const struct observation *run, const struct text_source *source)
{
    for (size_t i = 0; run && source->path && i < run->file_count; i++)
        if (strcmp(run->files[i].path, source->path) == 0 && !run->files[i].problem)
            return run->files[i].content;
    return !run || source->path ? bytes_of("") : source->is_device ? run->device_text : run->host_text;
}

static struct variation variation_in(const struct drafter *drafter, const struct sampled_case *run,
                                     const struct text_source *source)
{
    const struct sample *sample = drafter->sample;
    struct output_samples samples = {
        text_in(&run->first, source),
        text_in(&run->second, source),
        {text_in(run->rounded[ROUNDING_UP], source), text_in(run->rounded[ROUNDING_DOWN], source)},
        sample->reads_clock,
        sample_is_exact(sample, run),
        sample_arithmetic(sample, run, sample_precision(sample), 1),
    };
    bool is_text = !memchr(samples.first.data, '\0', samples.first.size) && text_is_utf8(samples.first);
    if (source->path && !is_text)
        return (struct variation){.comparable = bytes_equal(samples.first, samples.second),
                                  .has_content = true};
    return variation_between(drafter->arena, &samples);
}

// What holds for all of the cases.
static struct variation variation_of(const struct drafter *drafter, const struct text_source *source)
{
    struct variation all = {.comparable = true, .has_content = true};
    for (size_t i = 0; i < drafter->sample->case_count; i++) {
        struct variation one = variation_in(drafter, &drafter->sample->cases[i], source);
        all.comparable &= one.comparable;
        all.has_content &= one.has_content;
        all.masks_results |= one.masks_results;
        all.tolerance = tolerance_join(all.tolerance, one.tolerance);
        for (size_t k = 0; k < one.ignore.count; k++)
            if (!strings_contain(all.ignore, one.ignore.items[k]))
                strings_add(drafter->arena, &all.ignore, one.ignore.items[k]);
    }
    return all;
}

static void draft_output(struct drafter *drafter, struct text_source source)
{
    struct arena *arena = drafter->arena;
    if (!text_in(&drafter->sample->cases[0].first, &source).size)
        return;
    struct variation variation = variation_of(drafter, &source);
    if (!variation.comparable || variation.masks_results)
        add_note(drafter,
                 "%s \"%s\", since runs at two times and on two models of GPU differ. If results differ "
                 "because the inputs are random, give those a fixed seed.",
                 variation.comparable && variation.has_content ? "Some numbers are ignored in" : "Left out",
                 source.name);
    if (!variation.comparable || !variation.has_content)
        return;
    struct strings keys = {0};
    strings_add(arena, &keys, source.key);
    strings_add(arena, &keys, "same_as: solution");
    if (!source.is_device)
        strings_add(arena, &keys, "order: exact");
    // Where the instructor's driver prints the results, a student's own messages do no harm.
    if (!source.path && !source.is_device && drafter->sample->has_driver)
        strings_add(arena, &keys, "extra: ignore");
    if (variation.tolerance.given)
        strings_add(arena, &keys, yaml_tolerance(arena, variation.tolerance));
    const char *body = arena_printf(arena, "output: %s", yaml_map(arena, keys));
    if (variation.ignore.count)
        body = arena_printf(arena, "output:\n      %s\n      ignore:", strings_join(arena, keys, "\n      "));
    for (size_t i = 0; i < variation.ignore.count; i++)
        body = arena_printf(arena, "%s\n        - %s", body, yaml_text(arena, variation.ignore.items[i]));
    struct drafted_check *check = add_check(drafter, source.name, 3, body);
    check->confirms = source.is_device ? CONFIRMS_KERNEL_RESULT : CONFIRMS_HOST_RESULT;
    // Where only timings differ, the solution's own grade takes this back.
    const struct sampled_case *run = drafter->sample->largest;
    check->on_device = !source.is_device && run->first.launch_count &&
                       !bytes_equal(text_in(&run->first, &source), text_in(run->idle, &source));
}

// What the host prints follows from its data, which students may choose once the results are checked on
// secret inputs. It still counts if they are to write the host's part in fetching and finishing those
// results.
static bool host_is_free(const struct drafter *drafter)
{
    const struct sample *sample = drafter->sample;
    const struct assignment *assignment = sample->assignment;
    bool is_free = sample->input_count && !sample->has_fixed_data && !sample->has_driver;
    for (size_t i = 0; i < sample->buffer_count; i++)
        is_free &= !sample->buffers[i].problem;
    for (size_t i = 0; is_free && i < assignment->solution.file_count; i++)
        is_free = !cut_host_mentions(drafter->arena, assignment->solution.files[i].content,
                                     "cudaMemcpyDeviceToHost cudaMemcpyDefault cudaMemcpyFromSymbol printf "
                                     "fprintf puts cout fwrite for while");
    return is_free;
}

static void draft_outputs(struct drafter *drafter)
{
    struct arena *arena = drafter->arena;
    const struct observation *run = &drafter->sample->cases[0].first;
    draft_output(drafter, (struct text_source){"The threads print the right lines", "from: device",
                                               .is_device = true});
    if (host_is_free(drafter)) {
        if (run->host_text.size || run->file_count)
            add_note(drafter,
                     "The host's output is not checked, so that students may use data of their own. If it is "
                     "part of "
                     "the task, put // BEGIN SOLUTION and // END SOLUTION around the code that prints it.");
        return;
    }
    draft_output(drafter, (struct text_source){"The program prints the right results", .key = "from: host"});
    for (size_t i = 0; i < run->file_count && i < MOST_FILES; i++) {
        const char *path = run->files[i].path;
        draft_output(drafter, (struct text_source){arena_printf(arena, "Writes %s", path),
                                                   arena_printf(arena, "path: %s", yaml_text(arena, path)),
                                                   .path = path});
    }
}

static uint64_t most_threads(const struct observation *run, const char *kernel)
{
    uint64_t most = 0;
    for (const struct launch *launch = run->launches; launch < run->launches + run->launch_count; launch++)
        if (strcmp(launch->kernel, kernel) == 0 && volume(launch->grid) * volume(launch->block) > most)
            most = volume(launch->grid) * volume(launch->block);
    return most;
}

// The bounds hold whatever the sizes, and are wide: they only tell parallel work from a loop pasted into a
// kernel.
static void draft_spread(struct drafter *drafter, const char *kernel)
{
    struct arena *arena = drafter->arena;
    const struct observation *run = &drafter->sample->largest->first;
    const double *metrics = sample_metrics(run, kernel);
    if (metrics[METRIC_THREAD_SHARE] == 0 || metrics[METRIC_THREAD_SHARE] > PARALLEL_SHARE)
        return;
    bool needs_blocks =
        most_threads(run, kernel) > MOST_THREADS_FOR_ONE_BLOCK && metrics[METRIC_BLOCK_SHARE] <= 0.25;
    const char *body =
        arena_printf(arena, "metrics: {kernel: %s, assert: [thread_share <= 0.5%s%s]}",
                     yaml_text(arena, kernel), needs_blocks ? ", block_share <= 0.75" : "",
                     metrics[METRIC_WRITERS_PER_ELEMENT] <= 2 && metrics[METRIC_GLOBAL_STORES] > 1
                         ? ", writers_per_element <= 16"
                         : "");
    add_check(drafter,
              arena_printf(arena, "%s shares the work among its %s", kernel,
                           needs_blocks ? "blocks and threads" : "threads"),
              1, body)
        ->one_case = true;
}

// A fault inside the instructor's own files costs students nothing, and verify tells of it.
static void draft_clean(struct drafter *drafter)
{
    const struct sample *sample = drafter->sample;
    if (!sample->largest->first.launch_count || sample->needs_gpu)
        return;
    for (const struct sampled_case *run = sample->cases; run < sample->cases + sample->case_count; run++) {
        for (size_t i = 0; i < run->first.finding_count; i++) {
            const struct finding *finding = &run->first.findings[i];
            if (finding->advice || finding->kind == FINDING_LEAK ||
                assignment_provides(sample->assignment, finding->place.file))
                continue;
            add_note(drafter,
                     "There is no `clean` check, since the solution has a fault of its own (%s, line %u): %s",
                     finding_kind_name(finding->kind), finding->place.line, finding->message);
            return;
        }
    }
    add_check(drafter, "Has no races or memory errors", 1, "clean: true");
}

struct draft draft_from_sample(struct arena *arena, const char *name, const struct sample *sample)
{
    struct draft draft = draft_begin(arena, name, sample);
    struct drafter drafter = {arena, sample, &draft};
    draft_kernels(&drafter);
    draft_outputs(&drafter);
    for (size_t i = 0; i < sample->kernel_count; i++)
        if (sample->kernel_count - i <= MOST_KERNELS)
            draft_spread(&drafter, sample->kernels[i].name);
    draft_clean(&drafter);
    for (size_t i = 0; i < sample->case_count; i++)
        if (sample->cases[i].first.exit_code != 0)
            add_note(&drafter, "The solution exits with status %d, so the rubric allows that.",
                     sample->cases[i].first.exit_code);
    return draft;
}
