#include "device/watch/words.h"

#include "device/watch/code.h"
#include "protocol/kernel_name.h"

#include <ctype.h>
#include <inttypes.h>

struct target target_of_allocation(const struct allocation *allocation)
{
    static const char *const nouns[] = {
        [ALLOCATION_DEVICE] = "buffer",           [ALLOCATION_MANAGED] = "managed buffer",
        [ALLOCATION_PINNED] = "pinned buffer",    [ALLOCATION_VARIABLE] = "__device__ array",
        [ALLOCATION_CONSTANT] = "constant array", [ALLOCATION_HEAP] = "buffer",
    };
    struct target target = {
        .symbol = allocation->name, .noun = nouns[allocation->kind], .size = allocation->size};
    if (allocation->kind == ALLOCATION_HEAP)
        target.origin.site = allocation->origin;
    else if (!allocation->name)
        target.origin.call = allocation->origin;
    target.id = allocation->name ? (uintptr_t)allocation->name
                                 : (uint64_t)allocation->origin << 1 | (allocation->kind == ALLOCATION_HEAP);
    return target;
}

struct target target_of_variable(const struct shared_variable *variable)
{
    return (struct target){.id = (uintptr_t)variable->name,
                           .symbol = variable->name,
                           .noun = "shared array",
                           .start = variable->offset,
                           .size = variable->size};
}

struct target target_at(const struct watch_launch *launch, const struct allocation *allocation,
                        uint64_t offset)
{
    if (allocation)
        return target_of_allocation(allocation);
    for (size_t i = 0; i < launch->info.shared_variable_count; i++) {
        const struct shared_variable *variable = &launch->info.shared_variables[i];
        if (offset - variable->offset < variable->size)
            return target_of_variable(variable);
    }
    return (struct target){.id = UINT64_MAX, .noun = "shared array", .size = launch->info.shared_bytes};
}

const char *words_variable(struct arena *arena, const char *symbol)
{
    const char *name = kernel_name_of(arena, symbol), *scope = strrchr(name, ':');
    return scope ? scope + 1 : name;
}

const char *words_element(struct arena *arena, const struct target *target, uint64_t offset, uint32_t size)
{
    offset -= target->start;
    const char *name = target->symbol ? words_variable(arena, target->symbol) : NULL;
    if (name && offset == 0 && size == target->size)
        return arena_printf(arena, "the variable %s", name);

    bool whole = offset % size == 0 && target->size % size == 0;
    const char *part = whole
                           ? arena_printf(arena, "element %" PRIu64, offset / size)
                           : arena_printf(arena, "bytes %" PRIu64 " to %" PRIu64, offset, offset + size - 1);
    if (name)
        return arena_printf(arena, "%s of the %s %s", part, target->noun, name);
    return arena_printf(arena, "%s of the %" PRIu64 "-%s %s", part,
                        whole ? target->size / size : target->size, whole ? "element" : "byte", target->noun);
}

bool words_argument(const struct watch_launch *launch, uint32_t index, uint64_t *value)
{
    const struct launch_config *config = launch->info.config;
    const struct ptx_function *function = kernel_function(config->kernel);
    if (index >= function->parameter_count || function->parameters[index].size != sizeof *value)
        return false;
    memcpy(value, (const char *)config->parameters + function->parameters[index].offset, sizeof *value);
    return true;
}

uint32_t words_find_arguments(const struct watch_launch *launch, const struct allocation *allocation)
{
    uint32_t arguments = 0;
    uint64_t value;
    for (uint32_t i = 0; launch && allocation && !allocation->name && i < MOST_ARGUMENTS; i++)
        if (words_argument(launch, i, &value) && value - allocation->base < allocation->size)
            arguments |= 1u << i;
    return arguments;
}

const char *words_arguments(struct arena *arena, const struct operation *launch, uint32_t arguments)
{
    if (!arguments || launch->from_library)
        return "";
    uint32_t others = arguments & (arguments - 1);
    if (!others)
        return arena_printf(arena, " The buffer is argument %d of %s.", __builtin_ffs((int)arguments),
                            launch->kernel);
    return arena_printf(arena, " The buffer is both argument %d and argument %d of %s.",
                        __builtin_ffs((int)arguments), __builtin_ffs((int)others), launch->kernel);
}

static void split_index(uint32_t index[3], const uint32_t shape[3], uint32_t number)
{
    index[0] = number % shape[0];
    index[1] = number / shape[0] % shape[1];
    index[2] = number / shape[0] / shape[1];
}

static const char *index_words(struct arena *arena, const uint32_t shape[3], uint32_t number)
{
    uint32_t index[3];
    split_index(index, shape, number);
    if (shape[2] > 1)
        return arena_printf(arena, "(%u, %u, %u)", index[0], index[1], index[2]);
    if (shape[1] > 1)
        return arena_printf(arena, "(%u, %u)", index[0], index[1]);
    return arena_printf(arena, "%u", index[0]);
}

const char *words_thread(struct arena *arena, const struct operation *launch, uint32_t block, uint32_t thread)
{
    return arena_printf(arena, "thread %s of block %s", index_words(arena, launch->block, thread),
                        index_words(arena, launch->grid, block));
}

const char *words_verb(enum access_kind kind)
{
    return kind == ACCESS_LOAD ? "reads" : kind == ACCESS_STORE ? "writes" : "atomically updates";
}

const char *words_sentence(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    text[0] = (char)toupper((unsigned char)text[0]);
    return text;
}

void words_place_thread(struct log_entry *entry, const struct operation *launch, uint32_t block,
                        uint32_t thread)
{
    entry->kernel = launch->kernel;
    entry->launch = launch->number;
    entry->has_thread = true;
    split_index(entry->block, launch->grid, block);
    split_index(entry->thread, launch->block, thread);
}

void words_place_other_thread(struct log_entry *entry, const struct operation *launch, uint32_t block,
                              uint32_t thread)
{
    entry->has_other_thread = true;
    split_index(entry->other_block, launch->grid, block);
    split_index(entry->other_thread, launch->block, thread);
}

struct log_entry words_entry(const struct watch_block *block, enum finding_kind kind, uint32_t site,
                             uint32_t thread)
{
    // Library code that was inlined into no line of the student's is told at the call that launched it.
    struct log_entry entry = {.kind = kind, .place = {site, site ? 0 : block->launch->operation.call}};
    words_place_thread(&entry, &block->launch->operation, block->number, thread);
    return entry;
}

const char *words_article(uint64_t number)
{
    while (number >= 1000)
        number /= 1000;
    return number == 8 || number == 11 || number == 18 || number / 10 == 8 || number / 100 == 8 ? "an" : "a";
}
