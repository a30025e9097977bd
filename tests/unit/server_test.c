// The CPU device's server, spoken to directly, as a hostile program could.
#include "device_session.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// The last record of the kind, or nothing.
static struct bytes last_record(const struct session *session, enum frame_kind kind)
{
    struct bytes found = bytes_of("");
    struct frame frame;
    for (struct bytes rest = session->report; frame_next(&rest, &frame);)
        if (frame.kind == kind)
            found = arena_bytes(session->arena, frame.payload.data, frame.payload.size);
    return found;
}

// Runs the session and ends it. An empty outcome means that the run was not stopped.
static void expect_stop(struct session *session, const char *outcome)
{
    session_run(session);
    const char *seen = json_get_text(session->arena,
                                     json_parse(session->arena, last_record(session, FRAME_STOP)), "outcome");
    assert_string_equal(seen ? seen : "", outcome);
    assert_int_equal(session_count(session, FRAME_END), 1);
    session_end(session);
}

static void a_request_cut_anywhere_is_a_crash(void **state)
{
    (void)state;
    const size_t whole = sizeof(struct request) + sizeof(struct launch_request) + sizeof(uint64_t);
    for (size_t missing = 0; missing < whole; missing += 7) {
        struct session session = session_begin("{}");
        session_launch(&session, KERNEL_GREET, 1, 0, 0);
        buffer_resize(&session.sent, session.sent.size - missing);
        expect_stop(&session, missing ? "crash" : "");
    }
}

static void a_repeated_or_blank_request_is_a_crash(void **state)
{
    (void)state;
    for (int blank = 0; blank < 2; blank++) {
        struct session session = session_begin("{}");
        SESSION_CALL(&session, cudaDeviceSynchronize, .stream = 0);
        struct request extra = {0};
        if (!blank)
            memcpy(&extra, session.sent.data + session.sent.size - sizeof extra, sizeof extra);
        buffer_add(&session.sent, &extra, sizeof extra);
        expect_stop(&session, "crash");
    }
}

static void a_copy_whose_data_never_comes_is_a_crash(void **state)
{
    (void)state;
    for (size_t supplied = 15; supplied <= 16; supplied++) {
        struct session session = session_begin("{}");
        SESSION_CALL(&session, cudaMalloc, .arguments = {16});
        struct copy_request copy = {.to.address = SESSION_DEVICE_ADDRESS,
                                    .from.address = SESSION_HOST_ADDRESS,
                                    .width = 16,
                                    .height = 1,
                                    .depth = 1,
                                    .kind = COPY_HOST_TO_DEVICE};
        session_add(&session, (struct request){.call = CALL_cudaMemcpy},
                    (struct bytes){(char *)&copy, sizeof copy});
        buffer_add(&session.sent, "0123456789abcdef", supplied);
        expect_stop(&session, supplied < 16 ? "crash" : "");
    }
}

static void only_a_stubbed_function_can_be_unsupported(void **state)
{
    (void)state;
    static const char *const claims[][2] = {
        {"cudaLacking", "unsupported"}, {"cudaMalloc", "crash"}, {"", "crash"}};
    for (size_t i = 0; i < COUNT_OF(claims); i++) {
        struct session session = session_begin("{}");
        session_add(&session, (struct request){.call = CALL_unsupported}, bytes_of(claims[i][0]));
        expect_stop(&session, claims[i][1]);
    }
}

static void a_launch_of_no_kernel_is_a_crash_and_not_recorded(void **state)
{
    (void)state;
    struct session session = session_begin("{}");
    session_launch(&session, 99, 1, 0, 0);
    session_run(&session);
    assert_int_equal(session_count(&session, FRAME_LAUNCH), 0);
    expect_stop(&session, "crash");
}

static void only_a_wait_flushes(void **state)
{
    (void)state;
    for (size_t waits = 0; waits < 2; waits++) {
        struct session session = session_begin("{}");
        session_launch(&session, KERNEL_GREET, 2, 0, 0);
        for (int i = 0; i < 20; i++)
            SESSION_CALL(&session, cudaStreamQuery, .stream = 0);
        if (waits)
            SESSION_CALL(&session, cudaDeviceSynchronize, .stream = 0);
        SESSION_CALL(&session, exit, .stream = 0);
        session_run(&session);
        assert_int_equal(session_count(&session, FRAME_PRINT), 8);
        assert_int_equal(session_count(&session, FRAME_FLUSHED), waits);
        assert_int_equal(session_count(&session, FRAME_FINDING), !waits);
        session_end(&session);
    }
}

static void each_limit_stops_the_run(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"launch_limit\": 3, \"output_limit\": 36}", ""}, {"{\"launch_limit\": 2}", "output-limit"},
        {"{\"output_limit\": 35}", "output-limit"},          {"{\"instruction_limit\": 8}", "timeout"},
        {"{\"memory_limit\": 4096}", "memory-limit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct session session = session_begin(cases[i][0]);
        SESSION_CALL(&session, cudaMalloc, .arguments = {4096});
        for (int launch = 0; launch < 3; launch++)
            session_launch(&session, KERNEL_GREET, 1, 0, 0);
        SESSION_CALL(&session, cudaDeviceSynchronize, .stream = 0);
        expect_stop(&session, cases[i][1]);
    }
}

// Otherwise a program that crashed could be reported as one that we could not run.
static void work_left_by_a_dead_program_does_not_decide_the_outcome(void **state)
{
    (void)state;
    for (int exits = 0; exits < 2; exits++) {
        struct session session = session_begin("{\"zeroed\": true}");
        SESSION_CALL(&session, cudaMalloc, .arguments = {4});
        session_launch(&session, KERNEL_SPIN, 1, 0, SESSION_DEVICE_ADDRESS);
        if (exits)
            SESSION_CALL(&session, exit, .stream = 0);
        expect_stop(&session, exits ? "timeout" : "");
    }
}

static void a_replaced_launch_fills_the_captured_buffer(void **state)
{
    (void)state;
    struct session session = session_begin("{\"replace\": {\"kernel\": \"store\", \"block\": [2, 1, 1]}}");
    SESSION_CALL(&session, cudaMalloc, .arguments = {12});
    session_launch(&session, KERNEL_STORE, 1, 0, SESSION_DEVICE_ADDRESS);
    SESSION_CALL(&session, cudaFree, .arguments = {SESSION_DEVICE_ADDRESS});
    session_run(&session);
    assert_non_null(strstr(last_record(&session, FRAME_LAUNCH).data, "\"block\":[2,1,1]"));
    struct bytes content = last_record(&session, FRAME_BUFFER), header;
    assert_true(bytes_next_line(&content, &header));
    assert_int_equal(content.size, 12);
    assert_memory_equal(content.data, ((uint32_t[]){0, 1, 0xcdcdcdcd}), 12);
    session_end(&session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_cut_anywhere_is_a_crash),
        cmocka_unit_test(a_repeated_or_blank_request_is_a_crash),
        cmocka_unit_test(a_copy_whose_data_never_comes_is_a_crash),
        cmocka_unit_test(only_a_stubbed_function_can_be_unsupported),
        cmocka_unit_test(a_launch_of_no_kernel_is_a_crash_and_not_recorded),
        cmocka_unit_test(only_a_wait_flushes),
        cmocka_unit_test(each_limit_stops_the_run),
        cmocka_unit_test(work_left_by_a_dead_program_does_not_decide_the_outcome),
        cmocka_unit_test(a_replaced_launch_fills_the_captured_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
