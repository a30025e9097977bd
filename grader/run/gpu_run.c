// Starts a program on a GPU, with its orders for the recorder.

#include "protocol/report.h"
#include "run/attempt.h"

#include <inttypes.h>

static bool mentions(struct bytes text, const char *word)
{
    return memmem(text.data, text.size, word, strlen(word)) != NULL;
}

static bool kernels_may_print(const struct program *program)
{
    for (size_t i = 0; i < program->ptx_count; i++)
        if (mentions(program->ptx[i], "vprintf"))
            return true;
    return program->ptx_count == 0;
}

static bool may_use_streams(const struct program *program)
{
    static const char *const signs[] = {"cudaStreamCreate", "cuStreamCreate", "_ptsz", "cudaGraph"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (mentions(program->executable, signs[i]))
            return true;
    return false;
}

static void order_options(struct buffer *orders, const struct run_options *options)
{
    buffer_printf(orders, "seed %" PRIu32 "\n%s", options->seed,
                  options->kernels == KERNELS_IDLE ? "idle\n" : "");
    for (size_t i = 0; i < options->input_count; i++) {
        const struct secret_input *input = &options->inputs[i];
        buffer_printf(orders, "input %" PRIu32 " %u %u %u %.17g %.17g %s\n", input->argument,
                      input->type.number_class, input->type.size, input->type.lanes, input->least,
                      input->most, input->kernel);
    }
}

static const char *orders_for(const struct attempt *attempt, bool report)
{
    const struct run_request *request = attempt->request;
    struct buffer orders = {0};
    buffer_printf(&orders, PROTOCOL_ORDERS_VARIABLE "=output-limit %zu\n", request->limits.output_bytes);
    bool can_retry = report && !attempt->is_last && !attempt->prints_much;
    size_t printf_buffer = can_retry              ? 64 * MIB
                           : attempt->prints_much ? PROTOCOL_LARGEST_PRINTF_BUFFER
                                                  : 256 * MIB;
    if (kernels_may_print(request->program))
        buffer_printf(&orders, "printf-buffer %zu\n%s", printf_buffer, can_retry ? "can-retry\n" : "");
    const struct geometry *replace = &request->replace;
    if (replace->kernel)
        buffer_printf(&orders, "replace %u %u %u %u %u %u %s\n", replace->grid[0], replace->grid[1],
                      replace->grid[2], replace->block[0], replace->block[1], replace->block[2],
                      replace->kernel);
    if (report)
        buffer_add_string(&orders, "report\n");
    // A run that nobody grades may use the whole GPU, as it comes.
    if (report && !request->zeroed)
        buffer_printf(&orders, "fill\nmemory-limit %zu\n", request->limits.device_memory_bytes);
    order_options(&orders, &request->options);
    for (size_t i = 0; report && i < request->buffer_count; i++) {
        const struct buffer_request *buffer = &request->buffers[i];
        if (buffer->result)
            buffer_printf(&orders, "result %s\n", buffer->result);
        else
            buffer_printf(&orders, "buffer %" PRIu32 " %s\n", buffer->argument, buffer->kernel);
    }
    return buffer_take(&orders, attempt->arena).data;
}

void gpu_run_describe(const struct attempt *attempt, bool report, struct process_request *request)
{
    struct arena *arena = attempt->arena;
    gpu_grant(arena, attempt->request->gpu, attempt_libraries(attempt), request);
    strings_add(arena, &request->environment, orders_for(attempt, report));
    request->limits.memory_bytes += PROTOCOL_LARGEST_PRINTF_BUFFER;
    // One connection starts much sooner, but makes streams take turns, and a program may wait on that.
    if (!may_use_streams(attempt->request->program))
        strings_add(arena, &request->environment, "CUDA_DEVICE_MAX_CONNECTIONS=1");
    request->has_report = report;
}

bool gpu_run_start(struct attempt *attempt, struct error *error)
{
    gpu_run_describe(attempt, true, &attempt->program_request);
    attempt->program = process_start(attempt->arena, attempt->sandbox, &attempt->program_request, error);
    return attempt->program != NULL;
}
