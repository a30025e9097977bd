// The statistics of timed runs, and having a GPU to oneself.

#include "unit.h"

#include "base/file.h"
#include "grade/gpu_queue.h"
#include "grade/timing.h"

#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// All of the points up to twice the solution's time, and none from 10 times.
static double sliding_credit(void *context, double ratio)
{
    (void)context;
    return ratio <= 2 ? 1 : ratio >= 10 ? 0 : (10 - ratio) / 8;
}

static const struct timing_judge JUDGE = {.credit = sliding_credit};

static void one_disturbed_round_moves_nothing(void **state)
{
    (void)state;
    struct timing timing =
        timing_summarize((double[]){2.01, 2, 9, 1.99, 2}, (double[]){1, 1, 1, 0.2, 1}, 5, &JUDGE);
    assert_true(timing.seconds == 2 && timing.solution_seconds == 1);
    assert_true(timing.noise > 0 && timing.noise < TIMING_SETTLED_NOISE && !timing.too_noisy);
}

static void scattered_times_of_either_are_too_noisy(void **state)
{
    (void)state;
    const double steady[] = {1, 1, 1, 1, 1, 1}, scattered[] = {1, 1.3, 0.4, 1.5, 0.7, 3};
    assert_true(timing_summarize(scattered, steady, 6, &JUDGE).too_noisy);
    assert_true(timing_summarize(steady, scattered, 6, &JUDGE).too_noisy);
}

static void noise_that_changes_no_points_is_graded(void **state)
{
    (void)state;
    const double steady[] = {1, 1, 1, 1, 1};
    assert_false(timing_summarize((double[]){1, 1.9, 0.5, 1.5, 0.7}, steady, 5, &JUDGE).too_noisy);
    assert_false(timing_summarize((double[]){11, 19, 50, 15, 70}, steady, 5, &JUDGE).too_noisy);
}

static void only_an_answer_that_is_always_far_too_slow_is_hopeless(void **state)
{
    (void)state;
    const double steady[] = {1, 1, 1};
    assert_true(timing_summarize((double[]){21, 30, 25}, steady, 3, &JUDGE).is_hopeless);
    assert_false(timing_summarize((double[]){21, 30}, steady, 2, &JUDGE).is_hopeless);
    assert_false(timing_summarize((double[]){90, 19, 90}, steady, 3, &JUDGE).is_hopeless);
}

// A grader with a queue of its own opening. It writes its letter once it is in, and stays until it is killed.
static pid_t enter(const char *folder, int channel, char letter, __typeof__(gpu_queue_enter) *how)
{
    pid_t worker = fork();
    if (worker == 0) {
        alarm(120);
        how(gpu_queue_open(arena_new(), folder), &(struct gpu){.identity = 12345}, 1);
        _exit(descriptor_write(channel, &letter, 1) ? pause() : 1);
    }
    return worker;
}

static char next_in(int channel, int milliseconds)
{
    char letter = 0;
    return poll(&(struct pollfd){channel, POLLIN, 0}, 1, milliseconds) == 1 && read(channel, &letter, 1) == 1
               ? letter
               : 0;
}

static void leave(pid_t worker)
{
    kill(worker, SIGKILL);
    waitpid(worker, NULL, 0);
}

static void a_timed_run_waits_for_others_and_then_keeps_them_out(void **state)
{
    const char *folder = folder_temporary(*state, "queue", NULL);
    int channel[2];
    assert_int_equal(pipe(channel), 0);
    pid_t first = enter(folder, channel[1], 'f', gpu_queue_enter);
    assert_int_equal(next_in(channel[0], 60000), 'f');
    pid_t timed = enter(folder, channel[1], 't', gpu_queue_enter_alone);
    assert_int_equal(next_in(channel[0], 200), 0);
    leave(first);
    assert_int_equal(next_in(channel[0], 60000), 't');
    pid_t last = enter(folder, channel[1], 'l', gpu_queue_enter);
    assert_int_equal(next_in(channel[0], 200), 0);
    leave(timed);
    assert_int_equal(next_in(channel[0], 60000), 'l');
    leave(last);
    close(channel[0]);
    close(channel[1]);
}

static void a_queue_that_others_can_open_is_not_used(void **state)
{
    const char *folder = folder_temporary(*state, "queue", NULL);
    struct stat status;
    assert_int_equal(fchmod(gpu_queue_open(*state, folder), 0666), 0);
    assert_int_equal(fstat(gpu_queue_open(*state, folder), &status), 0);
    assert_int_equal(status.st_nlink, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(one_disturbed_round_moves_nothing),
        ARENA_TEST(scattered_times_of_either_are_too_noisy),
        ARENA_TEST(noise_that_changes_no_points_is_graded),
        ARENA_TEST(only_an_answer_that_is_always_far_too_slow_is_hopeless),
        ARENA_TEST(a_queue_that_others_can_open_is_not_used),
        ARENA_TEST(a_timed_run_waits_for_others_and_then_keeps_them_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
