#include "grade/timing.h"

#include "grade/gpu_queue.h"
#include "sandbox/sandbox.h"

#include <math.h>
#include <stdlib.h>
#include <sys/random.h>

// For normal noise: the standard deviation over the median deviation, and the standard error of a median over
// that of a mean.
#define DEVIATIONS_PER_MEDIAN_DEVIATION 1.4826
#define ERROR_OF_MEDIAN 1.2533

static int ascending(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double median(const double *values, size_t count)
{
    double sorted[TIMING_MOST_ROUNDS];
    memcpy(sorted, values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, ascending);
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

static double error_of_median(const double *values, size_t count)
{
    double middle = median(values, count), deviations[TIMING_MOST_ROUNDS];
    for (size_t i = 0; i < count; i++)
        deviations[i] = fabs(values[i] - middle);
    double deviation = DEVIATIONS_PER_MEDIAN_DEVIATION * median(deviations, count);
    return middle > 0 ? ERROR_OF_MEDIAN * deviation / sqrt((double)count) / middle : 0;
}

struct timing timing_summarize(const double *own, const double *solution, size_t rounds,
                               const struct timing_judge *judge)
{
    double noise = hypot(error_of_median(own, rounds), error_of_median(solution, rounds));
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < rounds; i++) {
        least = fmin(least, own[i] / solution[i]);
        most = fmax(most, own[i] / solution[i]);
    }
    bool noise_matters = judge->credit(judge->context, least) != judge->credit(judge->context, most);
    return (struct timing){.seconds = median(own, rounds),
                           .solution_seconds = median(solution, rounds),
                           .noise = noise,
                           .is_hopeless = rounds >= TIMING_HOPELESS_ROUNDS &&
                                          judge->credit(judge->context, least / TIMING_HOPELESS_FACTOR) == 0,
                           .too_noisy = noise > TIMING_MOST_NOISE && noise_matters,
                           .rounds = rounds};
}

struct contest {
    struct observer *observer;
    struct run_request own, solution;
    const struct timing_judge *judge;
    double own_seconds[TIMING_MOST_ROUNDS], solution_seconds[TIMING_MOST_ROUNDS];
};

// NULL, or our failure.
static const char *run_one(const struct contest *contest, struct arena *arena,
                           const struct run_request *request, struct observation *seen)
{
    const struct machine *machine = contest->observer->machine;
    struct error error;
    if (!run_observe(arena, machine->sandbox, &machine->toolkit, request, seen, &error))
        return arena_strdup(arena, error.message);
    return seen->outcome == OUTCOME_UNSUPPORTED ? seen->reason : NULL;
}

static const char *run_solution(const struct contest *contest, struct arena *arena, struct observation *seen)
{
    const char *problem = run_one(contest, arena, &contest->solution, seen);
    if (problem || (problem = observer_fault_of_solution(arena, seen)))
        return problem;
    if (seen->timing_problem || !(seen->gpu_seconds > 0))
        return arena_printf(arena, "the instructor's solution cannot be timed: %s",
                            seen->timing_problem ? seen->timing_problem : "it took no time");
    return NULL;
}

static struct timing play_round(struct contest *contest, struct arena *arena, size_t round)
{
    // Not from the grade's seed, which a harness's arguments may give away.
    uint32_t seed;
    if (getrandom(&seed, sizeof seed, 0) != sizeof seed)
        return (struct timing){.problem = "cannot draw a seed"};
    contest->own.options.seed = contest->solution.options.seed = seed;
    struct observation own, solution;
    // In this order, so that no result for this seed has ever been on the GPU when the answer runs.
    const char *problem = run_one(contest, arena, &contest->own, &own);
    if (problem || (problem = run_solution(contest, arena, &solution)))
        return (struct timing){.problem = problem};
    if (!contest->judge->accept(contest->judge->context, &own, &solution))
        return (struct timing){.refused = true};
    if (own.timing_problem || !(own.gpu_seconds > 0))
        return (struct timing){.problem =
                                   arena_printf(arena, "the answer cannot be timed: %s",
                                                own.timing_problem ? own.timing_problem : "it took no time")};
    contest->own_seconds[round] = own.gpu_seconds;
    contest->solution_seconds[round] = solution.gpu_seconds;
    struct timing timing =
        timing_summarize(contest->own_seconds, contest->solution_seconds, round + 1, contest->judge);
    timing.host_share = own.host_seconds / own.gpu_seconds;
    return timing;
}

static bool is_decided(const struct timing *timing)
{
    return timing->problem || timing->refused || timing->is_hopeless ||
           timing->rounds == TIMING_MOST_ROUNDS ||
           (timing->rounds >= TIMING_LEAST_ROUNDS && timing->noise < TIMING_SETTLED_NOISE);
}

struct timing timing_measure(struct observer *observer, struct job *job, const struct timing_judge *judge)
{
    const struct machine *machine = observer->machine;
    struct contest contest = {.observer = observer, .judge = judge};
    struct timing timing = {.problem = observer_prepare_timed(observer, job, false, &contest.own)};
    if (timing.problem)
        return timing;
    if (!contest.own.program->compiled) {
        struct observation own;
        run_one(&contest, observer->arena, &contest.own, &own);
        judge->accept(judge->context, &own, NULL);
        return (struct timing){.refused = true};
    }
    if ((timing.problem = observer_prepare_timed(observer, job, true, &contest.solution)))
        return timing;

    struct arena *folders = arena_new();
    contest.own.driver_cache = sandbox_folder(folders, machine->sandbox, "driver", NULL);
    contest.solution.driver_cache = sandbox_folder(folders, machine->sandbox, "driver", NULL);
    // Only now, so that nobody waits for a compile.
    contest.own.timed_on = contest.solution.timed_on =
        gpu_queue_enter_alone(machine->gpu_queue, machine->timers, machine->timer_count);
    while (!is_decided(&timing)) {
        struct arena *arena = arena_new();
        timing = play_round(&contest, arena, timing.rounds);
        timing.problem = arena_strdup(observer->arena, timing.problem);
        arena_free(arena);
    }
    gpu_queue_leave(machine->gpu_queue);
    arena_free(folders);
    return timing;
}
