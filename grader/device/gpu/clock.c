// The graded time: what the GPU spent from the first secret input to the last result, and what the host spent
// once it could have known the inputs.
//
// The host's share is the CPU time of all the program's threads, so that it cannot hide work behind the
// server's own, but never more than the wall time for which the GPU stood idle.
#include "device/gpu/driver.h"

#include "device/server/channel.h"
#include "device/server/reporter.h"

#include <math.h>
#include <time.h>

// Linux adds a running thread's time to its process's at each tick, and ticks are at most 10 ms apart.
#define LONGEST_TICK_NANOSECONDS 11000000

// What the program spends on forwarding a call is not its own work. The total is bounded, or a program could
// earn time by making calls.
#define FORWARDING_SECONDS 60e-6
#define MOST_FORWARDING_SECONDS 2e-3
// These need no bound, since the copy itself is timed.
#define FORWARDING_SECONDS_FOR_BYTE 0.3e-9

static double seconds_on(clockid_t clock)
{
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? (double)time.tv_sec + 1e-9 * (double)time.tv_nsec : NAN;
}

// NaN where the program's process cannot be seen from here. fmin then gives the wall time.
static double program_seconds(const struct server *server)
{
    clockid_t clock;
    pid_t program = channel_sender(server);
    return program && clock_getcpuclockid(program, &clock) == 0 ? seconds_on(clock) : NAN;
}

void gpu_clock_input(struct server *server)
{
    gpu_flush(server);
    server->gpu->clock.started = server->gpu->cache_is_warm = true;
}

void gpu_clock_host_has_read(struct server *server)
{
    struct graded_clock *clock = &server->gpu->clock;
    if (!clock->started || clock->host_has_read)
        return;
    clock->host_has_read = true;
    clock->requests_at_read = server->request_count;
    clock->gpu_at_read = clock->gpu_seconds;
    clock->wall_at_read = seconds_on(CLOCK_MONOTONIC);
    clock->cpu_at_read = program_seconds(server);
}

static void stop(struct server *server, bool waits_for_tick)
{
    struct graded_clock *clock = &server->gpu->clock;
    clock->has_result = clock->started;
    clock->graded_gpu = clock->gpu_seconds;
    if (!clock->host_has_read)
        return;
    double now = seconds_on(CLOCK_MONOTONIC);
    double idle = now - clock->wall_at_read - (clock->gpu_seconds - clock->gpu_at_read);
    if (waits_for_tick)
        nanosleep(&(struct timespec){.tv_nsec = LONGEST_TICK_NANOSECONDS}, NULL);
    double calls = (double)(server->request_count - clock->requests_at_read + 1);
    double forwarding = fmin(calls * FORWARDING_SECONDS, MOST_FORWARDING_SECONDS) +
                        (double)clock->bytes_forwarded * FORWARDING_SECONDS_FOR_BYTE;
    clock->graded_host = fmax(0, fmin(idle, program_seconds(server) - clock->cpu_at_read) - forwarding);
}

void gpu_clock_result(struct server *server, bool from_harness)
{
    if (from_harness)
        stop(server, true);
    else
        server->gpu->clock.result_in_batch = true;
}

void clock_add(struct server *server, double seconds)
{
    struct graded_clock *clock = &server->gpu->clock;
    clock->gpu_seconds += clock->started ? seconds : 0;
    if (clock->result_in_batch)
        stop(server, false);
    clock->result_in_batch = false;
}

void clock_add_kernel(struct server *server, const char *kernel, double seconds)
{
    struct gpu_backend *gpu = server->gpu;
    size_t i = 0;
    while (i < gpu->kernel_time_count && strcmp(gpu->kernel_times[i].kernel, kernel) != 0)
        i++;
    if (i == gpu->kernel_time_count)
        *ARENA_PUSH(server->arena, gpu->kernel_times, gpu->kernel_time_count) =
            (struct kernel_time){.kernel = kernel};
    gpu->kernel_times[i].launches++;
    gpu->kernel_times[i].seconds += seconds;
}

void gpu_report(struct server *server)
{
    const struct gpu_backend *gpu = server->gpu;
    const struct graded_clock *clock = &gpu->clock;
    const char *problem = !clock->started ? "the run had no secret input, from `inputs` or warpgrade_input"
                          : !clock->has_result
                              ? "no checked buffer or warpgrade_result followed the secret inputs"
                              : NULL;
    json_t *kernels = json_array();
    for (const struct kernel_time *time = gpu->kernel_times;
         time < gpu->kernel_times + gpu->kernel_time_count; time++)
        json_array_append_new(kernels, json_pack("{so sI sf}", "kernel", json_text(time->kernel), "launches",
                                                 (json_int_t)time->launches, "seconds", time->seconds));
    reporter_json(server, FRAME_TIMING,
                  json_pack("{sf sf ss? so}", "seconds", clock->graded_gpu + clock->graded_host,
                            "host_seconds", clock->graded_host, "problem", problem, "kernels", kernels));
}
