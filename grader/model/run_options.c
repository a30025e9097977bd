#include "model/run_options.h"

#include "base/hash.h"

static const char *const schedules[] = {
    [SCHEDULE_FORWARD] = "forward", [SCHEDULE_REVERSED] = "reversed", [SCHEDULE_SHUFFLED] = "shuffled"};
static const char *const kernel_modes[] = {
    [KERNELS_RUN] = "run", [KERNELS_IDLE] = "idle", [KERNELS_ZERO] = "zero"};

const char *schedule_name(enum schedule schedule)
{
    return schedules[schedule];
}

const char *kernel_mode_name(enum kernel_mode mode)
{
    return kernel_modes[mode];
}

static int index_of(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; name && i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return (int)i;
    return -1;
}

bool schedule_parse(const char *name, enum schedule *schedule)
{
    int index = index_of(name, schedules, COUNT_OF(schedules));
    if (index >= 0)
        *schedule = (enum schedule)index;
    return index >= 0;
}

bool kernel_mode_parse(const char *name, enum kernel_mode *mode)
{
    int index = index_of(name, kernel_modes, COUNT_OF(kernel_modes));
    if (index >= 0)
        *mode = (enum kernel_mode)index;
    return index >= 0;
}

void run_options_hash(struct hash *hash, const struct run_options *options)
{
    if (!options->input_count && !options->seed && !options->schedule && !options->kernels)
        return;
    hash_string(hash, schedule_name(options->schedule));
    hash_string(hash, kernel_mode_name(options->kernels));
    hash_number(hash, options->seed);
    hash_number(hash, options->input_count);
    for (size_t i = 0; i < options->input_count; i++) {
        const struct secret_input *input = &options->inputs[i];
        const uint32_t numbers[] = {input->argument, input->type.number_class, input->type.size,
                                    input->type.lanes};
        const double range[] = {input->least, input->most};
        hash_string(hash, input->kernel);
        hash_bytes(hash, (struct bytes){(const char *)numbers, sizeof numbers});
        hash_bytes(hash, (struct bytes){(const char *)range, sizeof range});
    }
}
