// Which compiles and runs a grade asks for. Both are replaced here, so a GPU's part is tested without one.

#include "rubric_rig.h"

#include "base/file.h"
#include "base/hash.h"
#include "grade/grade.h"
#include "grade/observer.h"
#include "grade/timing.h"
#include "sandbox/sandbox.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// Shared with forked workers.
static struct counts {
    _Atomic int compiles, runs, solution_runs, gpu_runs;
} * counts;

enum {
    SOLUTION_INSTRUCTIONS = 10000000
};

char *compile_key(struct arena *arena, const struct toolkit *toolkit, const struct compile_request *request)
{
    (void)toolkit;
    return hash_of(arena, bytes_of(arena_printf(arena, "%d %s", request->for_gpu,
                                                request->submission->files->content.data)));
}

bool compile_program(struct arena *arena, const struct sandbox *sandbox, const struct toolkit *toolkit,
                     const struct cache *cache, const struct compile_request *request,
                     struct program *program, struct error *error)
{
    (void)arena, (void)sandbox, (void)toolkit, (void)cache, (void)error;
    counts->compiles++;
    *program = (struct program){.compiled = true, .executable = request->submission->files->content};
    return true;
}

// A "program" is a word that says what it does. Any real source is the solution.
bool run_observe(struct arena *arena, const struct sandbox *sandbox, const struct toolkit *toolkit,
                 const struct run_request *request, struct observation *seen, struct error *error)
{
    (void)sandbox, (void)toolkit;
    const char *word = request->program->executable.data;
    counts->runs++;
    counts->solution_runs += *word == '#';
    counts->gpu_runs += request->gpu != NULL;
    if (strcmp(word, "lost") == 0)
        return error_machine(error, "the GPU was lost");
    bool wrong = strcmp(word, "racy") == 0 || (strcmp(word, "unlucky") == 0 && request->gpu);
    *seen = *rig_printed(arena, wrong ? "wrong\n" : "right\n");
    if (request->findings && !request->gpu && (strcmp(word, "racy") == 0 || strcmp(word, "unlucky") == 0))
        *ARENA_PUSH(arena, seen->findings, seen->finding_count) =
            (struct finding){.kind = FINDING_SHARED_RACE, .message = "a race"};
    seen->instructions = *word == '#'                   ? SOLUTION_INSTRUCTIONS
                         : strcmp(word, "slow") == 0    ? 20 * SOLUTION_INSTRUCTIONS
                         : strcmp(word, "endless") == 0 ? UINT64_MAX
                                                        : 1;
    seen->met_wall_clock = strcmp(word, "crowded") == 0;
    if (seen->met_wall_clock ||
        (request->limits.instructions && seen->instructions > request->limits.instructions)) {
        seen->outcome = OUTCOME_TIMEOUT;
        seen->reason = arena_printf(arena, "past %llu", (unsigned long long)request->limits.instructions);
    }
    return true;
}

// The program's word is its time, as a multiple of the solution's.
struct timing timing_measure(struct observer *observer, struct job *job, const struct timing_judge *judge)
{
    (void)job;
    const char *word = observer->submission->files->content.data;
    bool is_right = strcmp(word, "hasty") != 0;
    if (!judge->accept(judge->context, rig_printed(observer->arena, is_right ? "right\n" : "wrong\n"),
                       rig_printed(observer->arena, "right\n")))
        return (struct timing){.refused = true};
    return (struct timing){.seconds = strtod(word, NULL) * 1e-3,
                           .solution_seconds = 1e-3,
                           .noise = 0.01,
                           .too_noisy = strcmp(word, "noisy") == 0,
                           .rounds = 5};
}

static struct machine machine_with(struct arena *arena, size_t gpu_count)
{
    static struct gpu gpu = {"A GPU", 90, "0", 0};
    *counts = (struct counts){0};
    return (struct machine){.settings.profile = "l40s",
                            .sandbox = sandbox_open(arena, (struct strings){0}, NULL),
                            .cache = cache_open(arena, folder_temporary(arena, "test", NULL)),
                            .gpus = &gpu,
                            .gpu_count = gpu_count,
                            .timers = &gpu,
                            .timer_count = gpu_count,
                            .why_no_gpu = "None.",
                            .gpu_queue = -1};
}

static struct result grade(struct arena *arena, const struct machine *machine, const char *rubric,
                           const char *word)
{
    struct source_file file = {"answer.cu", bytes_of(word)};
    struct result result;
    grade_submission(arena, machine, rig_rubric(arena, rubric),
                     &(struct submission){.files = &file, .file_count = 1}, &result);
    return result;
}

static const char by_lines[] = "checks: [{name: a, output: {lines: right}}]";
static const char by_solution[] = "checks: [{name: a, output: {same_as: solution}}]";

static void one_compile_serves_every_run_and_the_cache_every_regrade(void **state)
{
    struct machine machine = machine_with(*state, 0);
    const char *rubric = "checks:\n"
                         "  - {name: a, launch: {grid: 2}, points: %d, hint: hint %d}\n"
                         "  - {name: b, output: {lines: right}}\n"
                         "  - {name: c, output: {lines: right}, run: {block: 32}, needs: b}\n";
    assert_true(grade(*state, &machine, arena_printf(*state, rubric, 1, 1), "good").score == 3);
    assert_true(counts->compiles == 1 && counts->runs == 2);
    assert_true(grade(*state, &machine, arena_printf(*state, rubric, 5, 2), "good").score == 7);
    assert_true(counts->compiles == 1 && counts->runs == 2);
    assert_int_equal(grade(*state, &machine, arena_printf(*state, rubric, 1, 1), "racy").checks[2].verdict,
                     VERDICT_SKIPPED);
    assert_true(counts->runs == 3 && counts->solution_runs == 0);
    machine.fresh_runs = true;
    grade(*state, &machine, arena_printf(*state, rubric, 1, 1), "good");
    assert_int_equal(counts->runs, 5);
}

static void our_failures_and_wall_clocks_are_never_cached(void **state)
{
    struct machine machine = machine_with(*state, 0);
    for (int round = 1; round <= 2; round++) {
        assert_string_equal(grade(*state, &machine, by_solution, "lost").reason, "The GPU was lost.");
        assert_int_equal(grade(*state, &machine, by_solution, "crowded").verdict, VERDICT_FAILED);
        assert_int_equal(counts->runs, 2 * round);
    }
}

static void the_instruction_limit_follows_the_solution(void **state)
{
    struct machine machine = machine_with(*state, 0);
    assert_int_equal(grade(*state, &machine, by_lines, "slow").verdict, VERDICT_PASSED);
    assert_string_equal(
        grade(*state, &machine, by_lines, "endless").checks->shown.message,
        arena_printf(*state, "past %d", OBSERVER_INSTRUCTION_MULTIPLE * SOLUTION_INSTRUCTIONS));
    assert_int_equal(counts->solution_runs, 1);
    const char *own = arena_printf(*state, "limits: {instructions: 99}\n%s", by_lines);
    assert_string_equal(grade(*state, &machine, own, "slow").checks->shown.message, "past 99");
}

static void workers_run_a_solution_once(void **state)
{
    struct machine machine = machine_with(*state, 0);
    pid_t workers[6];
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        if ((workers[i] = fork()) == 0)
            _exit(grade(*state, &machine, by_solution, arena_printf(*state, "good %zu", i)).verdict);
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        int status = -1;
        waitpid(workers[i], &status, 0);
        assert_int_equal(status, 0);
    }
    assert_int_equal(counts->solution_runs, 1);
}

static void the_gpu_decides_and_the_cpu_device_explains(void **state)
{
    struct machine machine = machine_with(*state, 1);
    assert_int_equal(grade(*state, &machine, by_solution, "good").device, DEVICE_GPU);
    assert_true(counts->runs == 2 && counts->gpu_runs == 2);
    static const char *const words[] = {"racy", "unlucky"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        struct result result = grade(*state, &machine, by_lines, words[i]);
        assert_true(result.verdict == VERDICT_FAILED && result.device == DEVICE_GPU &&
                    result.finding_count == 1);
        assert_string_equal(result.checks->shown.message, "a race");
    }
}

static void a_batch_makes_no_run_on_both_devices(void **state)
{
    const char *rubric = "checks:\n"
                         "  - {name: a, exit: 0}\n"
                         "  - {name: b, clean: true}\n"
                         "  - {name: c, exit: 0, run: {args: other}}\n";
    static const struct {
        enum device_kind device;
        const char *word;
        int gpu_runs;
    } cases[] = {{DEVICE_AUTO, "good", 1}, {DEVICE_GPU, "good", 2}, {DEVICE_AUTO, "crowded", 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct machine machine = machine_with(*state, 1);
        machine.spares_gpu = true;
        machine.settings.device = cases[i].device;
        counts->gpu_runs = 0;
        grade(*state, &machine, rubric, cases[i].word);
        assert_int_equal(counts->gpu_runs, cases[i].gpu_runs);
    }
}

static void a_failure_outweighs_what_could_not_be_graded(void **state)
{
    struct machine machine = machine_with(*state, 0);
    const char *rubric = "device: gpu\n"
                         "checks:\n"
                         "  - {name: a, exit: 0}\n"
                         "  - {name: b, exit: 0, run: {profile: t4}, needs: a}\n"
                         "  - {name: c, output: {lines: right}, run: {profile: t4}}\n";
    struct result good = grade(*state, &machine, rubric, "good"),
                  racy = grade(*state, &machine, rubric, "racy");
    assert_true(good.verdict == VERDICT_UNGRADED && good.checks[1].verdict == VERDICT_UNGRADED &&
                good.score == 1);
    assert_contains(good.reason, "needs a GPU");
    assert_true(racy.verdict == VERDICT_FAILED && racy.checks[0].verdict == VERDICT_UNGRADED);
    assert_true(racy.incomplete && good.incomplete);
    assert_contains(racy.reason, "needs a GPU");
}

static void a_check_worth_nothing_still_stands_in_the_way_of_full_marks(void **state)
{
    struct machine machine = machine_with(*state, 0);
    struct result result =
        grade(*state, &machine, "checks: [{name: a, exit: 0}, {name: b, points: 0, clean: true}]", "racy");
    assert_true(result.verdict == VERDICT_FAILED && result.score < result.max_score);
}

static void rows_share_the_points_and_the_smallest_comes_first(void **state)
{
    struct machine machine = machine_with(*state, 0);
    const char *rubric =
        "checks: [{name: a, points: 2, partial: %s, matrix: {n: [64, 500, 32, 8]}, launch: {block: n}}]";
    struct result result = grade(*state, &machine, arena_printf(*state, rubric, "true"), "good");
    assert_true(result.verdict == VERDICT_FAILED && result.score == 0.5);
    assert_string_equal(
        result.checks->shown.remedy,
        "This is from the run with n = 8.\nThe same goes for n = 32; n = 500.\n1 of its 4 runs passed.");
    result = grade(*state, &machine, arena_printf(*state, rubric, "false"), "good");
    assert_true(result.score == 0);
    assert_string_equal(result.checks->shown.remedy, "This is from the run with n = 8.");
}

static void a_manual_check_waits_for_its_mark(void **state)
{
    struct machine machine = machine_with(*state, 0);
    const char *rubric =
        "checks: [{name: a, output: {lines: right}}, {name: b, points: 4, manual: true, needs: a}]";
    struct result result = grade(*state, &machine, rubric, "good"), stored;
    assert_true(result_from_json(
        *state, json_parse(*state, json_format(*state, result_to_json(&result, true), false)), &stored,
        NULL));
    assert_true(stored.verdict == VERDICT_UNGRADED && stored.incomplete && result_awaits_only_marks(&stored));
    result_mark(*state, &stored, 1, 3, "Name your variables.");
    assert_true(stored.verdict == VERDICT_FAILED && !stored.incomplete && !stored.reason &&
                stored.score == 4);
    result_defer_marks(&result);
    assert_true(result.verdict == VERDICT_PASSED && result.max_score == 1 && result.checks[1].deferred);
    result = grade(*state, &machine, rubric, "racy");
    assert_true(result.checks[1].verdict == VERDICT_SKIPPED && !result.incomplete);
    result = grade(*state, &machine, rubric, "lost");
    assert_false(result_awaits_only_marks(&result));
}

static void points_for_speed_slide_and_need_a_right_result(void **state)
{
    struct machine machine = machine_with(*state, 1);
    const char *rubric = "checks:\n"
                         "  - {name: a, points: 0, output: {same_as: solution}}\n"
                         "  - {name: b, points: 4, speed: {full: 2, zero: 10}}\n";
    static const struct {
        const char *word;
        enum verdict verdict;
        double score;
        const char *message;
    } cases[] = {
        {"2", VERDICT_PASSED, 4, "it took 2 ms and the solution 1 ms: 2 times as long, give or take 1.0%"},
        {"2.000001", VERDICT_FAILED, 3.999, "Up to 2 times earns all of the points"},
        {"4", VERDICT_FAILED, 3, "4 times as long"},
        {"11", VERDICT_FAILED, 0, "10 times or more earns none"},
        {"hasty", VERDICT_FAILED, 0, "In the run that is timed, the result is wrong"},
        {"noisy", VERDICT_UNGRADED, 0, "too much to grade by"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct check_result check = grade(*state, &machine, rubric, cases[i].word).checks[1];
        assert_int_equal(check.verdict, cases[i].verdict);
        assert_true(check.score == cases[i].score &&
                    check.speed.seconds == strtod(cases[i].word, NULL) * 1e-3);
        assert_contains(check.shown.message, cases[i].message);
    }
    assert_contains(grade(*state, &machine, "checks: [{name: a, speed: {full: 2}}]", "1").reason,
                    "must need a `buffer` check");
}

int main(void)
{
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct CMUnitTest tests[] = {
        ARENA_TEST(one_compile_serves_every_run_and_the_cache_every_regrade),
        ARENA_TEST(our_failures_and_wall_clocks_are_never_cached),
        ARENA_TEST(the_instruction_limit_follows_the_solution),
        ARENA_TEST(workers_run_a_solution_once),
        ARENA_TEST(the_gpu_decides_and_the_cpu_device_explains),
        ARENA_TEST(rows_share_the_points_and_the_smallest_comes_first),
        ARENA_TEST(a_manual_check_waits_for_its_mark),
        ARENA_TEST(points_for_speed_slide_and_need_a_right_result),
        ARENA_TEST(a_batch_makes_no_run_on_both_devices),
        ARENA_TEST(a_failure_outweighs_what_could_not_be_graded),
        ARENA_TEST(a_check_worth_nothing_still_stands_in_the_way_of_full_marks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
