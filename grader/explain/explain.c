#include "explain/explain.h"

#include "compile/sources.h"
#include "cxx/declared_arrays.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    LANES = 32
};

static void choose_thread(struct explained_run *run, uint64_t block, uint64_t thread)
{
    run->has_thread = true;
    run->thread = (uint32_t)thread;
    run->trace.chosen[0] = run->trace.chosen[1] = (struct chosen_warp){block, run->thread / LANES};
}

static const struct launch *launch_of(const struct observation *seen, const struct finding *finding)
{
    return finding->launch > 0 && finding->launch <= seen->launch_count ? &seen->launches[finding->launch - 1]
                                                                        : NULL;
}

// With `within`, only that launch's findings count.
static bool open_on_finding(struct explained_run *run, const struct launch *within)
{
    for (const struct finding *finding = run->seen.findings;
         finding < run->seen.findings + run->seen.finding_count; finding++) {
        const struct launch *launch = launch_of(&run->seen, finding);
        if (finding->advice || !launch || launch->error || (within && launch != within))
            continue;
        run->launch = launch;
        choose_thread(run, number_in(finding->block, launch->grid),
                      number_in(finding->thread, launch->block));
        if (finding->has_other_thread)
            run->trace.chosen[1] =
                (struct chosen_warp){number_in(finding->other_block, launch->grid),
                                     (uint32_t)(number_in(finding->other_thread, launch->block) / LANES)};
        return true;
    }
    return false;
}

static bool open_on_failed_launch(struct explained_run *run)
{
    for (size_t i = 0; !run->launch && i < run->seen.launch_count; i++)
        if (run->seen.launches[i].error || run->seen.launches[i].fault)
            run->launch = &run->seen.launches[i];
    return run->launch;
}

static bool open_on_writer(struct explained_run *run)
{
    if (!run->writer.is_known || run->writer.launch >= run->seen.launch_count)
        return false;
    run->launch = &run->seen.launches[run->writer.launch];
    if (run->writer.has_thread)
        choose_thread(run, run->writer.block, run->writer.thread);
    return true;
}

// NULL for a kernel that only other kernels launch.
static const struct launch *first_launch(const struct observation *seen, const char *kernel)
{
    for (size_t i = 0; i < seen->launch_count; i++)
        if (strcmp(seen->launches[i].kernel, kernel) == 0)
            return &seen->launches[i];
    return NULL;
}

// The first launch of the kernel that does most, where the user's own kernels come before a library's or a
// harness's.
static void open_on_main_kernel(struct arena *arena, struct explained_run *run)
{
    struct submission own = {0};
    for (size_t i = 0; i < run->program->source_count; i++)
        if (!ends_with(run->program->sources[i].name, SOURCES_HARNESS_ENDING))
            *ARENA_PUSH(arena, own.files, own.file_count) = run->program->sources[i];
    double most = -1;
    bool most_is_own = false;
    run->launch = run->seen.launch_count ? run->seen.launches : NULL;
    for (const struct kernel_metrics *kernel = run->seen.metrics;
         kernel < run->seen.metrics + run->seen.metric_count; kernel++) {
        const struct launch *launch = first_launch(&run->seen, kernel->kernel);
        bool is_own = kernel_arrays_find(arena, &own, kernel->kernel).found;
        if (launch && (is_own != most_is_own ? is_own : kernel->values[METRIC_INSTRUCTIONS] > most)) {
            run->launch = launch;
            most = kernel->values[METRIC_INSTRUCTIONS];
            most_is_own = is_own;
        }
    }
    const struct explanation *why = run->request->failure ? &run->request->failure->judgement->why : NULL;
    for (size_t i = 0; why && run->launch && i < why->row_count && !run->has_thread; i++)
        if (why->rows[i].printed != why->rows[i].expected)
            choose_thread(run, why->rows[i].block,
                          why->rows[i].warp * LANES +
                              (unsigned)__builtin_ctz(why->rows[i].printed ^ why->rows[i].expected));
}

// Moves `text` past the digits.
static bool read_below(const char **text, uint64_t limit, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    bool is_valid = **text >= '0' && **text <= '9' && !errno && *number < limit;
    *text = end;
    return is_valid;
}

static bool read_block(const char *text, const uint32_t grid[3], uint64_t *block)
{
    if (!strchr(text, ','))
        return read_below(&text, (uint64_t)grid[0] * grid[1] * grid[2], block) && !*text;
    uint32_t index[3] = {0};
    for (size_t axis = 0; axis < 3; axis++) {
        if (!read_below(&text, grid[axis], block))
            return false;
        index[axis] = (uint32_t)*block;
        if (!*text || *text++ != ',')
            break;
    }
    *block = number_in(index, grid);
    return !*text;
}

static bool follow_choice(struct explained_run *run, struct error *error)
{
    struct explain_choice choice = run->request->choice;
    const struct launch *launch = run->launch;
    if (!launch || launch->error || (!choice.block && !choice.warp))
        return true;
    uint64_t block = run->trace.chosen[0].block, warp = 0;
    uint32_t warps = (launch->block[0] * launch->block[1] * launch->block[2] + LANES - 1) / LANES;
    if (choice.block && !read_block(choice.block, launch->grid, &block))
        return error_usage(error,
                           "--block %s is not in the grid of %s, which has %u x %u x %u blocks. Give a "
                           "number from 0, or X,Y,Z",
                           choice.block, launch->kernel, launch->grid[0], launch->grid[1], launch->grid[2]);
    const char *rest = choice.warp;
    if (rest && (!read_below(&rest, warps, &warp) || *rest))
        return error_usage(error, "--warp is from 0 to %u in this launch of %s, not '%s'", warps - 1,
                           launch->kernel, choice.warp);
    struct chosen_warp opened = run->trace.chosen[0];
    bool had_thread = run->has_thread;
    choose_thread(run, block, warp * LANES);
    run->trace.chosen[1] = had_thread ? opened : run->trace.chosen[1];
    return true;
}

static bool choose_launch(struct arena *arena, struct explained_run *run, struct error *error)
{
    const char *asked = run->request->choice.launch, *rest = asked;
    uint64_t number;
    if (!asked) {
        if (!open_on_finding(run, NULL) && !open_on_failed_launch(run) && !open_on_writer(run))
            open_on_main_kernel(arena, run);
        return true;
    }
    if (!read_below(&rest, run->seen.launch_count, &number) || *rest)
        return error_usage(error, "there is no launch '%s': the run makes %zu, counting from 0", asked,
                           run->seen.launch_count);
    run->launch = &run->seen.launches[number];
    open_on_finding(run, run->launch);
    return true;
}

bool explain_run(struct arena *arena, const struct explain_request *request, struct explained_run *run,
                 struct error *error)
{
    *run = (struct explained_run){.request = request};
    if (!request->run(request->context, NULL, &run->seen, &run->program, error))
        return false;
    if (run->seen.outcome == OUTCOME_COMPILE_ERROR)
        return true;
    if (request->failure)
        run->writer = writer_find(arena, request->failure);
    if (!choose_launch(arena, run, error) || !follow_choice(run, error))
        return false;
    if (!run->launch || run->launch->error)
        return true;
    run->trace.launch = (uint32_t)(run->launch - run->seen.launches);
    struct observation again;
    if (!request->run(request->context, &run->trace, &again, &run->program, error))
        return false;
    const struct launch *same =
        run->trace.launch < again.launch_count ? &again.launches[run->trace.launch] : NULL;
    // Tracing takes time, so a run that was near its limit may now end sooner.
    if (!same || same->error || strcmp(same->kernel, run->launch->kernel) != 0 ||
        memcmp(same->grid, run->launch->grid, sizeof same->grid) != 0 ||
        memcmp(same->block, run->launch->block, sizeof same->block) != 0)
        return error_machine(error,
                             "a second run did not make the same launch of %s. If the program draws random "
                             "sizes, give it a fixed seed",
                             run->launch->kernel);
    run->seen = again;
    run->launch = same;
    return true;
}
