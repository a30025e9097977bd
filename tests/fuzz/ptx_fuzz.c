// Parses the input as a module, then decodes each of its kernels and runs it for a while, watched and not.
#include "device/exec/kernel.h"
#include "device/watch/setup.h"
#include "profile/profile.h"

#include <ctype.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

enum {
    MOST_KERNELS = 4,
    INSTRUCTIONS = 3000,
    BUFFER_BYTES = 4096,
};

static struct launch_facts describe_launch(void *context, void *tag)
{
    (void)context;
    (void)tag;
    return (struct launch_facts){.kernel = "k"};
}

static void drop_record(void *context, enum frame_kind kind, struct bytes payload)
{
    (void)context;
    (void)kind;
    (void)payload;
}

// Every parameter points to the buffer.
static void run_kernel(struct arena *arena, struct executor *executor, struct kernel *kernel, uint64_t buffer)
{
    size_t words = kernel_function(kernel)->parameter_bytes / sizeof buffer + 1;
    uint64_t *parameters = ARENA_ARRAY(arena, uint64_t, words);
    for (size_t i = 0; i < words; i++)
        parameters[i] = buffer;
    struct launch_config config = {kernel, {2, 1, 1}, {35, 1, 1}, 256, parameters, .cooperative = true};
    struct running_launch *launch = launch_start(executor, &config);
    for (size_t i = 0; i < kernel->routine_count; i++)
        routine_decode(kernel, kernel->routines[i]);
    if (launch_run(launch, INSTRUCTIONS) == LAUNCH_STALLED)
        launch_give_up(launch);
    launch_free(launch);
}

static void run_kernels(struct arena *arena, struct executor *executor)
{
    struct allocation *buffer = memory_allocate(executor->config.memory, ALLOCATION_DEVICE, BUFFER_BYTES);
    if (!buffer)
        return;
    watch_allocated(executor->config.watch, buffer, false);
    const struct ptx_module *module = executor->modules->ptx;
    for (uint32_t i = 0, runs = 0; i < module->function_count && runs < MOST_KERNELS; i++) {
        struct kernel *kernel = executor_find_kernel(executor, 0, module->functions[i]->name);
        if (kernel)
            run_kernel(arena, executor, kernel, buffer->base);
        runs += kernel != NULL;
    }
}

static void run_module(const char *text, size_t size, bool watched)
{
    struct arena *arena = arena_new();
    struct site_table *sites = site_table_new(arena);
    struct finding_log *log = finding_log_new(sites, true, drop_record, NULL);
    struct watch *watch = watch_new(&(struct watch_config){.findings = watched,
                                                           .metrics = watched,
                                                           .log = log,
                                                           .profile = profile_find("h100"),
                                                           .describe_launch = describe_launch});
    struct device_memory *memory = memory_new(MIB);
    struct executor *executor =
        executor_new(&(struct executor_config){memory, sites, watch, .multiprocessors = 1});
    struct ptx_error error;
    if (executor_load(executor, text, size, NULL, &error) && executor_place_variables(executor))
        run_kernels(arena, executor);
    watch_finish(watch);
    watch_free(watch);
    finding_log_free(log);
    executor_free(executor);
    memory_destroy(memory);
    arena_free(arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    // The executor parses a copy, which would hide a read past the end.
    struct arena *arena = arena_new();
    struct ptx_error error;
    bool parses = ptx_parse_module(arena, (const char *)data, size, NULL, &error);
    arena_free(arena);
    for (int watched = 0; parses && watched < 2; watched++)
        run_module((const char *)data, size, watched);
    return 0;
}

struct span {
    size_t begin, end;
};

static bool is_inside(uint8_t byte, bool of_statement)
{
    return of_statement ? !strchr(";{}\n", byte) : isalnum(byte) || byte == '_' || byte == '%';
}

static struct span span_around(const uint8_t *data, size_t size, size_t at, bool of_statement)
{
    struct span span = {at, at};
    while (span.begin > 0 && is_inside(data[span.begin - 1], of_statement))
        span.begin--;
    while (span.end < size && is_inside(data[span.end], of_statement))
        span.end++;
    return span;
}

// Changed bytes seldom get past the parser, so most changes put one word or statement in the place of
// another.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    unsigned choice = (unsigned)rand_r(&seed) % 4;
    if (choice == 0 || size == 0)
        return LLVMFuzzerMutate(data, size, most);
    struct span from = span_around(data, size, (size_t)rand_r(&seed) % size, choice == 1);
    struct span to = span_around(data, size, (size_t)rand_r(&seed) % size, choice == 1);
    uint8_t piece[256];
    size_t length = from.end - from.begin, new_size = size - (to.end - to.begin) + length;
    if (length > sizeof piece || new_size > most)
        return size;
    memcpy(piece, data + from.begin, length);
    memmove(data + to.begin + length, data + to.end, size - to.end);
    memcpy(data + to.begin, piece, length);
    return new_size;
}
