// The statistics of timed runs, and having a GPU to oneself.

#include "unit.h"

#include "base/file.h"
#include "grade/gpu_queue.h"
#include "grade/timing.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void one_disturbed_round_moves_nothing(void **state)
{
    (void)state;
    struct timing timing = timing_summarize((double[]){2.01, 2, 9, 1.99, 2}, (double[]){1, 1, 1, 0.2, 1}, 5);
    assert_true(timing.seconds == 2 && timing.solution_seconds == 1);
    assert_true(timing.noise > 0 && timing.noise < TIMING_SETTLED_NOISE && !timing.too_noisy);
}

static void scattered_times_of_either_are_too_noisy(void **state)
{
    (void)state;
    const double steady[] = {1, 1, 1, 1, 1, 1}, scattered[] = {1, 1.3, 0.7, 1.5, 0.9, 2};
    assert_true(timing_summarize(scattered, steady, 6).too_noisy);
    assert_true(timing_summarize(steady, scattered, 6).too_noisy);
}

// It writes its letter once it is in, and stays until it is killed.
static pid_t enter(int queue, int channel, char letter, size_t (*how)(int queue, size_t gpu_count))
{
    pid_t worker = fork();
    if (worker == 0) {
        alarm(120);
        how(queue, 1);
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
    int queue = gpu_queue_open(*state), channel[2];
    assert_int_equal(pipe(channel), 0);
    pid_t first = enter(queue, channel[1], 'f', gpu_queue_enter);
    assert_int_equal(next_in(channel[0], 60000), 'f');
    pid_t timed = enter(queue, channel[1], 't', gpu_queue_enter_alone);
    assert_int_equal(next_in(channel[0], 200), 0);
    leave(first);
    assert_int_equal(next_in(channel[0], 60000), 't');
    pid_t last = enter(queue, channel[1], 'l', gpu_queue_enter);
    assert_int_equal(next_in(channel[0], 200), 0);
    leave(timed);
    assert_int_equal(next_in(channel[0], 60000), 'l');
    leave(last);
    close(channel[0]);
    close(channel[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(one_disturbed_round_moves_nothing),
        ARENA_TEST(scattered_times_of_either_are_too_noisy),
        ARENA_TEST(a_timed_run_waits_for_others_and_then_keeps_them_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
