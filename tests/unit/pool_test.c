#include "base/file.h"
#include "base/pool.h"

#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    KILLED_JOB = 3,
    EXITING_JOB = 5,
    LARGE_JOB = 7,
    EMPTY_JOB = 8,
    JOBS = 20
};

static void mixed_work(void *context, struct arena *arena, size_t job, struct buffer *output)
{
    (void)context, (void)arena;
    if (job == KILLED_JOB)
        raise(SIGKILL);
    if (job == EXITING_JOB)
        _exit(7);
    if (job == LARGE_JOB) {
        memset(buffer_reserve(output, 3 * MIB), 'x', 3 * MIB);
        buffer_resize(output, 3 * MIB);
    } else if (job != EMPTY_JOB) {
        buffer_printf(output, "%zu", job * job);
    }
}

static void a_death_costs_only_its_own_job(void **state)
{
    (void)state;
    struct arena *arena = arena_new();
    struct pool pool = {.job_count = JOBS, .workers = 3, .work = mixed_work};
    struct pool_outcome *outcomes = pool_collect(arena, &pool, NULL);
    assert_non_null(outcomes);
    assert_non_null(strstr(outcomes[KILLED_JOB].death, "signal 9"));
    assert_non_null(strstr(outcomes[EXITING_JOB].death, "status 7"));
    assert_int_equal(outcomes[LARGE_JOB].output.size, 3 * MIB);
    assert_int_equal(outcomes[EMPTY_JOB].output.size, 0);
    assert_null(outcomes[EMPTY_JOB].death);
    for (size_t job = EMPTY_JOB + 1; job < JOBS; job++)
        assert_string_equal(outcomes[job].output.data, arena_printf(arena, "%zu", job * job));
    arena_free(arena);
}

// Job 0 tells where its temporary files go; the others never end.
static void endless_work(void *context, struct arena *arena, size_t job, struct buffer *output)
{
    (void)context, (void)arena;
    if (job == 0)
        buffer_add_string(output, getenv("TMPDIR"));
    else
        sleep(60);
}

static bool interrupt(void *context, struct arena *arena, const struct pool_outcome *outcome,
                      struct error *error)
{
    (void)arena, (void)error;
    buffer_add_string(context, outcome->output.data);
    assert_true(folder_exists(outcome->output.data));
    raise(SIGINT);
    return true;
}

static void a_signal_ends_the_workers_and_removes_their_files(void **state)
{
    (void)state;
    struct buffer folder = {0};
    struct error error;
    signal(SIGINT, SIG_DFL);
    struct pool pool = {JOBS, 2, &folder, endless_work, interrupt, NULL};
    assert_false(pool_run(&pool, &error));
    assert_string_equal(error.message, "interrupted");
    assert_false(folder_exists(folder.data));
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    buffer_free(&folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_death_costs_only_its_own_job),
        cmocka_unit_test(a_signal_ends_the_workers_and_removes_their_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
