#include "rubric_rig.h"

#include "grade/gpu_queue.h"
#include "grade/run_plan.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void equal_runs_share_a_job(void **state)
{
    const struct rubric *rubric =
        rig_rubric(*state, "checks:\n"
                           "  - {name: a, exit: 2, run: {args: 1 2, defines: {A: 1, B: 2}}}\n"
                           "  - {name: b, buffer: {arg: 0}, run: {args: [1, 2], defines: {B: 2, A: 1}}}\n"
                           "  - {name: c, source: {require: x}}\n"
                           "  - {name: d, clean: true, run: {args: 12}}\n");
    struct run_plan plan = plan_jobs(*state, rubric, NULL, true);
    assert_int_equal(plan.job_count, 2);
    assert_ptr_equal(plan.job_of[0][0], plan.job_of[1][0]);
    assert_ptr_equal(plan.job_of[0][0], plan.job_of[2][0]);
    assert_true(plan.jobs[0]->statuses.accepts[2] && plan.jobs[0]->buffer_count == 1);
    assert_false(plan.jobs[1]->statuses.accepts[2]);
}

static void the_inside_view_is_on_the_cpu_device(void **state)
{
    static const struct {
        const char *device, *check;
        enum run_target with_gpu, without;
    } cases[] = {
        {"auto", "exit: 0", TARGET_GPU, TARGET_CPU},
        {"auto", "output: {same_as: solution}", TARGET_GPU, TARGET_CPU},
        {"auto", "clean: true", TARGET_CPU, TARGET_CPU},
        {"auto", "metrics: {assert: barriers > 0}", TARGET_CPU, TARGET_CPU},
        {"auto", "output: {lines: a, printed_by: lane == 0}", TARGET_CPU, TARGET_CPU},
        {"auto", "exit: 0\nrun: {profile: t4}", TARGET_CPU, TARGET_CPU},
        {"cpu", "exit: 0", TARGET_CPU, TARGET_CPU},
        {"gpu", "exit: 0", TARGET_GPU, TARGET_GPU},
        {"gpu", "clean: true", TARGET_SANITIZER, TARGET_SANITIZER},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct rubric *rubric =
            rig_rubric(*state, arena_printf(*state, "device: %s\n%s", cases[i].device,
                                            rig_text(*state, cases[i].check)));
        const struct check *check = rubric->checks;
        assert_int_equal(plan_target(&(struct machine){.gpu_count = 1}, rubric, check->trials),
                         cases[i].with_gpu);
        assert_int_equal(plan_target(&(struct machine){0}, rubric, check->trials), cases[i].without);
    }
}

static void workers_spread_over_gpus_and_free_their_places_by_dying(void **state)
{
    enum {
        GPUS = 2,
        PLACES = GPUS * GPU_QUEUE_PLACES
    };
    const struct gpu gpus[GPUS] = {{.identity = 7}, {.identity = UINT32_MAX}};
    int queue = gpu_queue_open(*state, "/nowhere"), channel[2];
    assert_int_equal(pipe(channel), 0);
    pid_t workers[PLACES + 1];
    char gpu;
    for (int i = 0; i <= PLACES; i++) {
        if ((workers[i] = fork()) == 0) {
            alarm(120);
            gpu = (char)(gpu_queue_enter(queue, gpus, GPUS) - gpus);
            _exit(write(channel[1], &gpu, 1) == 1 ? pause() : 1);
        }
        // The last must wait, and then gets the place of one on the second GPU.
        if (i == PLACES)
            kill(workers[1], SIGKILL);
        assert_int_equal(read(channel[0], &gpu, 1), 1);
        assert_int_equal(gpu, i == PLACES ? 1 : i % GPUS);
    }
    for (int i = 0; i <= PLACES; i++) {
        kill(workers[i], SIGKILL);
        waitpid(workers[i], NULL, 0);
    }
}

static void a_stored_observation_loses_nothing_and_refuses_damage(void **state)
{
    struct observation *seen = rig_printed(*state, "a\n"), loaded;
    struct finding finding = {.kind = FINDING_LEAK,
                              .advice = true,
                              .place = {"a.cu", 3, "x"},
                              .message = "message",
                              .other_label = "label",
                              .kernel = "k",
                              .block = {1, 2, 3},
                              .thread = {4, 5, 6},
                              .count = UINT64_MAX};
    struct kernel_metrics metrics = {.kernel = "k", .values[METRIC_OCCUPANCY] = 1.0 / 3};
    seen->findings = &finding;
    seen->metrics = &metrics;
    seen->prints = &(struct print){0, 2, 0, 33, 1, 7};
    seen->buffers = &(struct captured_buffer){.kernel = "k", .argument = 2, .content = {"\0\xff", 2}};
    seen->finding_count = seen->metric_count = seen->print_count = seen->buffer_count = 1;
    seen->exit_code = -1;
    seen->host_text = bytes_of("\xff");
    struct bytes stored = observation_store(*state, seen);
    assert_true(observation_load(*state, stored, &loaded, NULL));
    assert_true(loaded.exit_code == -1 && loaded.findings->count == UINT64_MAX &&
                loaded.findings->thread[2] == 6);
    assert_true(loaded.metrics->values[METRIC_OCCUPANCY] == 1.0 / 3 && !loaded.findings->remedy);
    assert_true(bytes_equal(loaded.buffers->content, seen->buffers->content) &&
                bytes_equal(loaded.host_text, seen->host_text));
    assert_true(bytes_equal(observation_store(*state, &loaded), stored));
    for (size_t size = 0; size < stored.size; size++)
        assert_false(observation_load(*state, (struct bytes){stored.data, size}, &loaded, NULL));
    seen->prints->size = 3;
    assert_false(observation_load(*state, observation_store(*state, seen), &loaded, NULL));
}

static void a_result_survives_json_and_withholds_what_is_hidden(void **state)
{
    struct explanation why = {"cause",
                              {"a.cu", 3, "line"},
                              "remedy",
                              &(struct difference){'-', "secret", 2},
                              1,
                              4,
                              &(struct warp_row){1, 2, UINT32_MAX, 1, 2},
                              1,
                              5,
                              "hint"};
    struct check_result check = {.name = "c",
                                 .verdict = VERDICT_FAILED,
                                 .max_score = 0.5,
                                 .hidden = true,
                                 .mistake = "m",
                                 .withheld = why};
    struct result result = {.exercise = "e",
                            .verdict = VERDICT_FAILED,
                            .max_score = 0.5,
                            .device = DEVICE_CPU,
                            .checks = &check,
                            .check_count = 1},
                  loaded;
    assert_null(strstr(json_format(*state, result_to_json(&result, false), false).data, "secret"));
    struct bytes text = json_format(*state, result_to_json(&result, true), false);
    assert_true(result_from_json(*state, json_parse(*state, text), &loaded, NULL));
    assert_string_equal(loaded.checks->withheld.differences->text, "secret");
    assert_string_equal(json_format(*state, result_to_json(&loaded, true), false).data, text.data);
    assert_false(result_from_json(
        *state, json_parse(*state, bytes_of("{\"version\": 1, \"exercise\": \"e\"}")), &loaded, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(equal_runs_share_a_job),
        ARENA_TEST(the_inside_view_is_on_the_cpu_device),
        ARENA_TEST(workers_spread_over_gpus_and_free_their_places_by_dying),
        ARENA_TEST(a_stored_observation_loses_nothing_and_refuses_damage),
        ARENA_TEST(a_result_survives_json_and_withholds_what_is_hidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
