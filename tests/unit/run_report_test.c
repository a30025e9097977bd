// What warpgrade makes of reports, stdout and compute-sanitizer's logs.

#include "unit.h"

#include "base/file.h"
#include "protocol/frame.h"
#include "protocol/kernel_name.h"
#include "run/report_reader.h"
#include "run/sanitizer_log.h"
#include "run/transcript.h"

#define MARKED(text) PROTOCOL_MARK_BEGIN text PROTOCOL_MARK_END
#define LAUNCH "{\"kernel\":\"k\",\"grid\":[2,1,1],\"block\":[96,1,1]}"

struct rig {
    struct source_file source;
    struct program program;
    struct gpu gpu;
    struct buffer_request buffer;
    struct run_request request;
    struct report_reader *reader;
};

static struct rig *rig_new(struct arena *arena, bool on_gpu)
{
    struct rig *rig = ARENA_NEW(arena, struct rig);
    rig->source = (struct source_file){"a.cu", bytes_of("one\ntwo\nthree\n")};
    rig->program = (struct program){.compiled = true, .sources = &rig->source, .source_count = 1};
    rig->buffer = (struct buffer_request){"k", 1, NULL};
    rig->request = (struct run_request){.program = &rig->program,
                                        .gpu = on_gpu ? &rig->gpu : NULL,
                                        .limits.output_bytes = 100,
                                        .buffers = &rig->buffer,
                                        .buffer_count = 1};
    rig->reader = report_reader_new(arena, &rig->request, NULL);
    return rig;
}

// One byte at a time, since a pipe may cut anywhere.
static void send_parts(struct rig *rig, enum frame_kind kind, struct bytes head, const char *tail)
{
    struct buffer frame = {0};
    frame_add(&frame, kind, head, bytes_of(tail));
    for (size_t i = 0; i < frame.size; i++)
        report_reader_feed(rig->reader, (struct bytes){frame.data + i, 1});
    buffer_free(&frame);
}

static void send_json(struct rig *rig, enum frame_kind kind, const char *json)
{
    send_parts(rig, kind, bytes_of(json), NULL);
}

static void send_print(struct rig *rig, uint32_t launch, uint32_t thread, const char *text)
{
    struct frame_print print = {.launch = launch, .thread = thread};
    send_parts(rig, FRAME_PRINT, (struct bytes){(const char *)&print, sizeof print}, text);
}

static void send_flushed(struct rig *rig, uint32_t launch)
{
    send_parts(rig, FRAME_FLUSHED, (struct bytes){(const char *)&launch, sizeof launch}, NULL);
}

static struct observation finish(struct arena *arena, struct rig *rig, const char *out, const char *lines)
{
    struct transcript transcript = {0};
    struct buffer relayed = {0};
    for (size_t i = 0; i <= strlen(out); i++) {
        struct bytes known =
            out[i] ? transcript_add(&transcript, (struct bytes){out + i, 1}) : transcript_end(&transcript);
        buffer_add(&relayed, known.data, known.size);
    }
    struct observation seen;
    places_resolve(report_reader_places(rig->reader), &rig->program, bytes_of(lines));
    assert_true(report_reader_finish(rig->reader, false, &seen, NULL));
    transcript_finish(&transcript, arena, rig->request.gpu != NULL, &seen);
    assert_string_equal(buffer_take(&relayed, arena).data, seen.stdout_text.data);
    return seen;
}

static void only_flushed_text_counts_in_the_order_of_flushing(void **state)
{
    struct rig *rig = rig_new(*state, false);
    for (int i = 0; i < 3; i++)
        send_json(rig, FRAME_LAUNCH, LAUNCH);
    send_print(rig, 0, 7, "a1\n");
    send_print(rig, 1, 0, "lost\n");
    send_print(rig, 2, 9, "c\n");
    send_print(rig, 0, 8, "a2\n");
    send_flushed(rig, 2);
    send_flushed(rig, 0);
    struct observation seen = finish(*state, rig, "x\n" MARKED("c\n") "y\n" MARKED("a1\na2\n"), "");
    assert_string_equal(seen.device_text.data, "c\na1\na2\n");
    assert_string_equal(seen.unflushed_text.data, "lost\n");
    assert_string_equal(seen.host_text.data, "x\ny\n");
    assert_string_equal(seen.all_text.data, "x\nc\ny\na1\na2\n");
    assert_int_equal(seen.print_count, 3);
    assert_int_equal(seen.prints[2].thread, 8);
    assert_int_equal(seen.prints[2].offset, 5);
    assert_false(seen.launches[1].flushed);
}

static void marks_that_the_report_does_not_bear_out_earn_nothing(void **state)
{
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        struct observation seen =
            finish(*state, rig_new(*state, on_gpu), MARKED("forged\n") "end\x1f\xf5warp", "");
        assert_string_equal(seen.device_text.data, "");
        assert_string_equal(seen.stdout_text.data, "forged\nend\x1f\xf5warp");
        assert_string_equal(seen.host_text.data, on_gpu ? "end\x1f\xf5warp" : seen.stdout_text.data);
        assert_string_equal(seen.unflushed_text.data, on_gpu ? "forged\n" : "");
    }
}

static void device_text_counts_although_stdout_was_closed(void **state)
{
    struct rig *rig = rig_new(*state, false);
    send_json(rig, FRAME_LAUNCH, LAUNCH);
    send_print(rig, 0, 0, "device\n");
    send_flushed(rig, 0);
    assert_string_equal(finish(*state, rig, "host\n", "").all_text.data, "host\ndevice\n");
}

static void malformed_records_are_damage(void **state)
{
    static const struct {
        bool on_gpu;
        enum frame_kind kind;
        const char *payload;
    } cases[] = {
        {false, FRAME_LAUNCH, "{\"grid\":[1,1,1]}"},
        {false, FRAME_LAUNCH, "[]"},
        {false, FRAME_LAUNCH_FAULT, "{\"launch\":0}"},
        {false, FRAME_FLUSHED, "abcd"},
        {false, FRAME_PRINT, "short"},
        {false, FRAME_FINDING, "{\"kind\":\"no-such-kind\",\"message\":\"m\"}"},
        {false, FRAME_STOP, "{\"outcome\":\"exited\",\"reason\":\"r\"}"},
        {false, FRAME_SETUP, "{}"},
        {false, 999, ""},
        {true, FRAME_STOP, "{\"outcome\":\"unsupported\",\"reason\":\"Leave me ungraded.\"}"},
        {true, FRAME_METRICS, "{\"kernel\":\"k\"}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = rig_new(*state, cases[i].on_gpu);
        send_json(rig, cases[i].kind, cases[i].payload);
        assert_non_null(report_reader_state(rig->reader)->damage);
        assert_false(report_reader_state(rig->reader)->stopped);
    }
}

static void a_huge_frame_is_refused_before_it_is_held(void **state)
{
    struct rig *rig = rig_new(*state, true);
    struct frame_header header = {FRAME_LAUNCH, 2 * MIB};
    report_reader_feed(rig->reader, (struct bytes){(const char *)&header, sizeof header});
    assert_non_null(report_reader_state(rig->reader)->damage);
}

static void text_past_the_limit_stops_the_run(void **state)
{
    struct rig *rig = rig_new(*state, false);
    send_json(rig, FRAME_LAUNCH, LAUNCH);
    for (int i = 0; i < 11; i++) {
        assert_false(report_reader_state(rig->reader)->stopped);
        send_print(rig, 0, 0, "ten bytes\n");
    }
    assert_int_equal(report_reader_state(rig->reader)->outcome, OUTCOME_OUTPUT_LIMIT);
    assert_contains(report_reader_state(rig->reader)->reason, "100 bytes");
}

static void later_records_add_to_calls_and_replace_findings_and_buffers(void **state)
{
    struct rig *rig = rig_new(*state, false);
    send_json(rig, FRAME_CALL, "{\"name\":\"cudaMemcpy\",\"direction\":\"HostToDevice\",\"count\":2}");
    send_json(rig, FRAME_CALL, "{\"name\":\"cudaMemcpy\",\"direction\":\"DeviceToHost\",\"count\":1}");
    send_json(rig, FRAME_CALL, "{\"name\":\"cudaMemcpy\",\"direction\":\"HostToDevice\",\"count\":3}");
    send_json(rig, FRAME_BUFFER, "{\"kernel\":\"k\",\"argument\":1}\nold");
    send_json(rig, FRAME_BUFFER, "{\"kernel\":\"k\",\"argument\":1}\nnew\n");
    send_json(rig, FRAME_BUFFER, "{\"kernel\":\"k\",\"argument\":2}\nunasked");
    send_json(rig, FRAME_FINDING, "{\"id\":4,\"kind\":\"leak\",\"message\":\"old\",\"count\":1}");
    send_json(rig, FRAME_FINDING,
              "{\"id\":4,\"kind\":\"leak\",\"message\":\"made at line {other}\",\"count\":9,"
              "\"place\":{\"file\":\"a.cu\",\"line\":3},\"other\":{\"frames\":[17,33,49]}}");
    assert_string_equal(places_addresses(report_reader_places(rig->reader)).data, "0x10\n0x20\n0x30\n");
    struct observation seen =
        finish(*state, rig, "",
               "0x10\n__device_stub__Z1kv\na.cu:1\n"
               "0x20\ncudaMalloc\n/usr/include/cuda_runtime.h:9\nmain\na.cu:2 (discriminator 1)\n"
               "0x30\n_start\n??:?\n");
    assert_int_equal(seen.call_count, 2);
    assert_int_equal(seen.calls[0].count, 5);
    assert_string_equal(seen.buffers[0].content.data, "new\n");
    assert_int_equal(seen.finding_count, 1);
    assert_int_equal(seen.findings[0].count, 9);
    assert_string_equal(seen.findings[0].message, "made at line 2");
    assert_string_equal(seen.findings[0].place.text, "three");

    struct finding copy;
    json_t *json = finding_to_json(&seen.findings[0]);
    assert_true(finding_from_json(*state, json, &copy));
    json_decref(json);
    assert_int_equal(copy.other.line, 2);
    assert_string_equal(copy.place.file, "a.cu");
}

static void a_flood_of_findings_hides_no_kind(void **state)
{
    struct rig *rig = rig_new(*state, false);
    for (int id = 0; id < 1100; id++)
        send_json(rig, FRAME_FINDING,
                  arena_printf(*state, "{\"id\":%d,\"kind\":\"%s\",\"message\":\"m\"}", id,
                               id < 1099 ? "leak" : "shared-race"));
    struct observation seen = finish(*state, rig, "", "");
    assert_int_equal(seen.finding_count, 1001);
    assert_int_equal(seen.findings[1000].kind, FINDING_SHARED_RACE);
}

static void kernels_are_named_as_written(void **state)
{
    static const char *const cases[][2] = {
        {"_Z10warpStartsv", "warpStarts"},
        {"_Z5scaleIfEvPT_", "scale<float>"},
        {"_ZN4math3addEPii", "math::add"},
        {"_ZN37_GLOBAL__N__0a1b2c3d_4_a_cu_main_12346hiddenEv", "hidden"},
        {"_Z4tileILi16EjEvPT0_", "tile<16, unsigned int>"},
        {"__nv_static_21__b6c524a0_4_s_cu_main__Z1kPi", "k"},
        {"plain_c", "plain_c"},
        {"_Z99x", "_Z99x"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(kernel_name_of(*state, cases[i][0]), cases[i][1]);
    assert_true(kernel_name_matches("math::scale<ns::T>", "scale"));
    assert_true(kernel_name_matches("scale<float>", "scale<float>"));
    assert_true(kernel_name_matches("any", "*"));
    assert_false(kernel_name_matches("rescale", "scale"));
    assert_false(kernel_name_matches("scale2", "scale"));
    assert_false(kernel_name_matches("k<ns::scale>", "scale"));
}

// The logs are from an H200, for the samples of the same names.
static void the_sanitizers_logs_become_findings(void **state)
{
    static const struct {
        const char *name;
        size_t count;
        enum finding_kind kind;
        uint32_t line;
    } cases[] = {
        {"missing_bounds_check", 1, FINDING_OUT_OF_BOUNDS, 7},
        {"misaligned_vector_load", 1, FINDING_MISALIGNED, 6},
        {"reverse_through_shared", 1, FINDING_SHARED_RACE, 8},
        {"barrier_in_branch", 1, FINDING_BARRIER_DIVERGENCE, 10},
        {"output_never_freed", 1, FINDING_LEAK, 11},
        {"copy_wrong_direction", 1, FINDING_BAD_COPY, 11},
        {"assert_on_zero_divisor", 1, FINDING_ASSERT, 6},
        {"global_counter", 0, 0, 0},
    };
    struct arena *arena = *state;
    const char *problem;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct source_file source = {arena_printf(arena, "%s.cu", cases[i].name), {0}};
        struct bytes log;
        assert_true(file_read(arena, path_join(arena, "tests/samples/faulty", source.name), MIB,
                              &source.content, NULL));
        assert_true(file_read(arena, arena_printf(arena, "tests/fixtures/sanitizer/%s.txt", cases[i].name),
                              MIB, &log, NULL));
        struct observation seen = {0};
        assert_true(sanitizer_log_read(arena, &(struct program){.sources = &source, .source_count = 1}, log,
                                       &seen, &problem));
        assert_int_equal(seen.finding_count, cases[i].count);
        for (size_t at = 0; at < seen.finding_count; at++) {
            assert_int_equal(seen.findings[at].kind, cases[i].kind);
            assert_int_equal(seen.findings[at].place.line, cases[i].line);
            assert_null(strstr(seen.findings[at].message, "0x"));
        }
    }
    static const char *const unchecked[] = {
        "", "========= Error: Device not supported.\n========= ERROR SUMMARY: 1 error\n"};
    for (size_t i = 0; i < COUNT_OF(unchecked); i++)
        assert_false(sanitizer_log_read(arena, &(struct program){0}, bytes_of(unchecked[i]),
                                        &(struct observation){0}, &problem));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(only_flushed_text_counts_in_the_order_of_flushing),
        ARENA_TEST(marks_that_the_report_does_not_bear_out_earn_nothing),
        ARENA_TEST(device_text_counts_although_stdout_was_closed),
        ARENA_TEST(malformed_records_are_damage),
        ARENA_TEST(a_huge_frame_is_refused_before_it_is_held),
        ARENA_TEST(text_past_the_limit_stops_the_run),
        ARENA_TEST(later_records_add_to_calls_and_replace_findings_and_buffers),
        ARENA_TEST(a_flood_of_findings_hides_no_kind),
        ARENA_TEST(kernels_are_named_as_written),
        ARENA_TEST(the_sanitizers_logs_become_findings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
