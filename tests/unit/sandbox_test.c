// Starting, limiting and ending processes, and how a run ended. Shell scripts stand in for programs.

#include "unit.h"

#include "base/file.h"
#include "run/run.h"
#include "sandbox/sandbox.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_RECORD "printf '\\033\\0\\0\\0\\0\\0\\0\\0' >&3\n"

static struct sandbox *open_sandbox(struct arena *arena)
{
    struct error error;
    struct sandbox *sandbox = sandbox_open(arena, (struct strings){0}, &error);
    if (!sandbox)
        fail_msg("%s", error.message);
    return sandbox;
}

static struct process_request script(struct arena *arena, const struct sandbox *sandbox, const char *text)
{
    struct process_request request = {.folder = sandbox ? sandbox_folder(arena, sandbox, "test", NULL) : NULL,
                                      .may_spawn = true};
    const char *words[] = {"sh", "-c", text};
    strings_extend(arena, &request.arguments, (struct strings){words, COUNT_OF(words)});
    return request;
}

static struct process_result run(struct arena *arena, const struct sandbox *sandbox,
                                 struct process_request request)
{
    struct process_result result;
    struct error error;
    if (!(sandbox ? process_run(arena, sandbox, &request, &result, &error)
                  : process_run_trusted(arena, &request, &result, &error)))
        fail_msg("%s", error.message);
    return result;
}

static void input_output_and_status_pass_through(void **state)
{
    struct sandbox *sandbox = open_sandbox(*state);
    struct process_request request = script(*state, sandbox, "cat; echo $GIVEN$NOT_GIVEN >&2; exit 7");
    request.input = bytes_of("in");
    strings_add(*state, &request.environment, "GIVEN=yes");
    setenv("NOT_GIVEN", "leaked", true);
    struct process_result result = run(*state, sandbox, request);
    assert_string_equal(result.output.data, "in");
    assert_string_equal(result.errors.data, "yes\n");
    assert_string_equal(process_describe_end(*state, &request, &result), "exited with status 7");
    assert_string_equal(run(*state, NULL, request).errors.data, "yesleaked\n");
    assert_int_equal(run(*state, sandbox, script(*state, sandbox, "kill -SEGV $$")).signal, SIGSEGV);
}

static void a_missing_program_is_our_error(void **state)
{
    struct sandbox *sandbox = open_sandbox(*state);
    static const char *const names[] = {"no-such-program", "/no/such/program"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct process_request request = script(*state, sandbox, "");
        struct error error;
        request.arguments.items[0] = names[i];
        assert_null(process_start(*state, sandbox, &request, &error));
        assert_int_equal(error.status, EXIT_UNGRADED);
        assert_contains(error.message, names[i]);
    }
}

static void each_limit_is_named(void **state)
{
    static const struct {
        const char *script;
        struct process_limits limits;
        enum process_limit met;
        const char *said;
    } cases[] = {
        {"sleep 60", {.wall_seconds = 0.1}, PROCESS_WALL_LIMIT, "0.1 s"},
        {"(while :; do :; done) & wait", {.cpu_seconds = 0.1}, PROCESS_CPU_LIMIT, "processor time"},
        {"sleep 60", {.idle_seconds = 0.1}, PROCESS_IDLE_LIMIT, "idle for 0.1 s"},
        {"yes", {.output_bytes = KIB}, PROCESS_OUTPUT_LIMIT, "1 KiB"},
        {"head -c 80000000 /dev/zero | tail -c 80000000 | sleep 60",
         {.memory_bytes = 32 * MIB},
         PROCESS_MEMORY_LIMIT,
         "32 MiB"},
        {"exec head -c 2000000 /dev/zero > large", {.file_bytes = MIB}, PROCESS_FILE_LIMIT, "1 MiB"},
        {"for i in 1 2 3; do head -c 500000 /dev/urandom > $i; done",
         {.file_bytes = MIB},
         PROCESS_FILE_LIMIT,
         "1 MiB"},
        {"for i in 1 2 3 4 5 6 7 8 9; do sleep 60 & done; wait",
         {.threads = 8},
         PROCESS_THREAD_LIMIT,
         "8 threads"},
    };
    struct sandbox *sandbox = open_sandbox(*state);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process_request request = script(*state, sandbox, cases[i].script);
        request.limits = cases[i].limits;
        struct process_result result = run(*state, sandbox, request);
        assert_int_equal(result.limit, cases[i].met);
        assert_false(result.succeeded);
        assert_true(result.output.size <= KIB);
        assert_contains(process_describe_end(*state, &request, &result), cases[i].said);
    }
}

static void a_trusted_tool_leaves_no_daemon_behind(void **state)
{
    struct process_result result =
        run(*state, NULL, script(*state, NULL, "echo $(setsid sh -c 'echo $$; exec sleep 60 >&-' &)"));
    pid_t daemon = (pid_t)strtol(result.output.data, NULL, 10);
    assert_true(result.succeeded && daemon > 0);
    assert_true(kill(daemon, 0) != 0 && errno == ESRCH);
}

static void whichever_ends_first_is_given_first(void **state)
{
    struct sandbox *sandbox = open_sandbox(*state);
    struct process_request slow = script(*state, sandbox, "sleep 60"),
                           quick = script(*state, sandbox, "seq 100000");
    struct process *processes[] = {process_start(*state, sandbox, &slow, NULL), NULL,
                                   process_start(*state, sandbox, &quick, NULL)};
    assert_int_equal(process_wait_any(processes, 3), 2);
    assert_true(ends_with(process_result(processes[2])->output.data, "\n100000\n"));
    assert_null(process_result(processes[0]));
    process_stop(processes[0]);
    assert_true(process_result(processes[0])->stopped);
    assert_int_equal(process_wait_any((struct process *[]){NULL}, 1), 1);
}

// The loader of any process that gets these variables writes a file.
static void bubblewrap_itself_gets_no_variable_of_the_loaders(void **state)
{
    setenv(SANDBOX_BOUNDARY_VARIABLE, "bubblewrap", true);
    struct sandbox *sandbox = open_sandbox(*state);
    unsetenv(SANDBOX_BOUNDARY_VARIABLE);
    if (!sandbox_has_boundary(sandbox))
        skip();
    const char *outside = folder_temporary(*state, "test", NULL);
    struct process_request request = script(*state, sandbox, "echo $LD_DEBUG >&2");
    strings_add(*state, &request.environment, "LD_DEBUG=statistics");
    strings_add(*state, &request.environment, arena_printf(*state, "LD_DEBUG_OUTPUT=%s/log", outside));
    assert_contains(run(*state, sandbox, request).errors.data, "statistics");
    struct strings written;
    assert_true(folder_list(*state, outside, &written, NULL) && written.count == 0);
    run(*state, NULL, request);
    assert_true(folder_list(*state, outside, &written, NULL) && written.count > 0);
}

static bool is_readable(int descriptor, int milliseconds)
{
    return poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, milliseconds) == 1;
}

static void a_worker_that_is_alone_holds_the_others_back(void **state)
{
    struct sandbox *sandbox = open_sandbox(*state);
    struct process_request request = script(*state, sandbox, "sleep 60");
    int started[2];
    assert_int_equal(pipe(started), 0);
    sandbox_begin_alone(sandbox);
    pid_t worker = fork();
    if (worker == 0) {
        struct process *process = process_start(*state, sandbox, &request, NULL);
        descriptor_write(started[1], "x", 1);
        _exit(process_wait_any(&process, 1) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    bool was_held_back = !is_readable(started[0], 300) && !sandbox_has_company(sandbox);
    sandbox_end_alone(sandbox);
    bool went_on = is_readable(started[0], 60000) && sandbox_has_company(sandbox);
    kill(worker, SIGKILL);
    waitpid(worker, NULL, 0);
    assert_true(was_held_back && went_on);
    assert_false(sandbox_has_company(sandbox));
    close(started[0]);
    close(started[1]);
}

// The GPU is one that no machine has, so a test of it fails everywhere.
static bool observe_in(struct arena *arena, const struct sandbox *sandbox, const char *text,
                       struct observation *seen, struct error *error)
{
    const char *whole = arena_printf(arena, "#!/bin/sh\n" START_RECORD "%s\n", text);
    struct program program = {.compiled = true, .executable = bytes_of(whole)};
    struct run_request request = {.program = &program, .gpu = &(struct gpu){"none", 90, "999", 0}};
    struct toolkit toolkit = {.cudart = "libcudart.so", .version = "13.0"};
    return run_observe(arena, sandbox, &toolkit, &request, seen, error);
}

static bool observe_on_gpu(struct arena *arena, const char *text, struct observation *seen,
                           struct error *error)
{
    return observe_in(arena, open_sandbox(arena), text, seen, error);
}

// SIGKILL is what the kernel sends when the neighbours have used up the memory.
static void a_run_that_load_may_have_failed_is_tried_again_alone(void **state)
{
    struct sandbox *sandbox = open_sandbox(*state);
    struct process_request request = script(*state, sandbox, "sleep 1");
    pid_t worker = fork();
    if (worker == 0) {
        run(*state, sandbox, request);
        _exit(EXIT_SUCCESS);
    }
    while (!sandbox_has_company(sandbox) && waitpid(worker, NULL, WNOHANG) == 0)
        poll(NULL, 0, 1);
    struct observation seen;
    assert_true(observe_in(*state, sandbox, "kill -9 $$", &seen, NULL));
    assert_false(sandbox_has_company(sandbox));
    assert_int_equal(seen.outcome, OUTCOME_CRASH);
    waitpid(worker, NULL, 0);
}

static void a_forged_record_is_the_students_crash(void **state)
{
    static const char *const forgeries[] = {
        "echo nonsense >&3",
        "printf '\\020\\0\\0\\0\\377\\0\\0\\0{\"kern' >&3",
        "printf '\\030\\0\\0\\0\\046\\0\\0\\0{\"outcome\":\"unsupported\",\"reason\":\"x\"}' >&3",
        "exec yes >&3",
    };
    struct observation seen;
    assert_true(observe_on_gpu(*state, "echo fine", &seen, NULL));
    assert_int_equal(seen.outcome, OUTCOME_EXITED);
    assert_string_equal(seen.host_text.data, "fine\n");
    for (size_t i = 0; i < COUNT_OF(forgeries); i++) {
        assert_true(observe_on_gpu(*state, forgeries[i], &seen, NULL));
        assert_int_equal(seen.outcome, OUTCOME_CRASH);
        assert_contains(seen.reason, "damaged the record");
    }
}

static void a_program_cannot_pass_its_failure_off_as_the_loaders(void **state)
{
    struct observation seen;
    assert_true(observe_on_gpu(*state, "echo 'error while loading shared libraries: not found' >&2; exit 127",
                               &seen, NULL));
    assert_int_equal(seen.exit_code, 127);
}

static void a_lost_gpu_is_our_failure(void **state)
{
    struct observation seen;
    struct error error;
    assert_false(
        observe_on_gpu(*state, "printf '\\034\\0\\0\\0\\015\\0\\0\\0{\"error\":\"x\"}' >&3", &seen, &error));
    assert_int_equal(error.status, EXIT_UNGRADED);
    assert_contains(error.message, "GPU");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(input_output_and_status_pass_through),
        ARENA_TEST(a_missing_program_is_our_error),
        ARENA_TEST(each_limit_is_named),
        ARENA_TEST(a_trusted_tool_leaves_no_daemon_behind),
        ARENA_TEST(whichever_ends_first_is_given_first),
        ARENA_TEST(bubblewrap_itself_gets_no_variable_of_the_loaders),
        ARENA_TEST(a_worker_that_is_alone_holds_the_others_back),
        ARENA_TEST(a_run_that_load_may_have_failed_is_tried_again_alone),
        ARENA_TEST(a_forged_record_is_the_students_crash),
        ARENA_TEST(a_program_cannot_pass_its_failure_off_as_the_loaders),
        ARENA_TEST(a_lost_gpu_is_our_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
