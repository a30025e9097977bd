// Kernels and variables by name, and what the runtime tells of a kernel.
#include "device/server/kernels.h"

#include "device/server/reporter.h"
#include "protocol/kernel_name.h"

#define MOST_PLACEHOLDERS 4096

// As cudaFuncAttribute.
enum {
    ATTRIBUTE_MAX_DYNAMIC_SHARED = 8,
    ATTRIBUTE_CARVEOUT = 9,
    ATTRIBUTE_LAST = 16,
};

// Where host code's own copy of a device variable is.
struct placeholder {
    uint64_t address;
    const struct allocation *variable;
};

struct kernels {
    struct kernel_entry **entries; // a handle is an index plus 1
    size_t count;
    struct placeholder *placeholders;
    size_t placeholder_count;
};

struct kernels *kernels_new(struct arena *arena)
{
    return ARENA_NEW(arena, struct kernels);
}

struct kernel_entry *kernel_entry_find(const struct server *server, uint64_t handle)
{
    return handle - 1 < server->kernels->count ? server->kernels->entries[handle - 1] : NULL;
}

static bool signals_host(const struct ptx_function *function)
{
    static const char *const marks[] = {".volatile.global", ".volatile.u", ".volatile.s3", ".volatile.s6",
                                        ".volatile.b",      ".volatile.f", ".sys"};
    for (size_t i = 0; function->body_text && i < COUNT_OF(marks); i++)
        if (memmem(function->body_text, function->body_size, marks[i], strlen(marks[i])))
            return true;
    return false;
}

static const json_t *resources_of(const struct server *server, const char *symbol)
{
    for (size_t i = 0; i < json_array_size(server->setup.resources); i++) {
        const json_t *resources = json_array_get(server->setup.resources, i);
        const char *name = json_string_value(json_object_get(resources, "symbol"));
        if (name && strcmp(name, symbol) == 0)
            return resources;
    }
    return NULL;
}

static uint64_t handle_of(struct server *server, struct kernel *kernel)
{
    struct kernels *kernels = server->kernels;
    for (size_t i = 0; i < kernels->count; i++)
        if (kernels->entries[i]->kernel == kernel)
            return i + 1;
    const struct ptx_function *function = kernel_function(kernel);
    const json_t *resources = resources_of(server, function->name);
    struct kernel_entry *entry = ARENA_NEW(server->arena, struct kernel_entry);
    *entry = (struct kernel_entry){
        .handle = kernels->count + 1,
        .kernel = kernel,
        .name = kernel_name_of(server->arena, function->name),
        .needs = {.registers = (uint32_t)json_get_integer(resources, "registers"),
                  .static_shared_bytes = resources ? (uint32_t)json_get_integer(resources, "shared_bytes")
                                                   : kernel_static_shared_bytes(kernel),
                  .max_threads = function->max_threads},
        .spill_bytes = (uint32_t)json_get_integer(resources, "spill_store_bytes"),
        .stack_bytes = (uint32_t)json_get_integer(resources, "stack_bytes"),
        .carveout = -1,
        .signals_host = signals_host(function),
    };
    memcpy(entry->needs.required_threads, function->required_threads, sizeof function->required_threads);
    *ARENA_PUSH(server->arena, kernels->entries, kernels->count) = entry;
    return kernels->count;
}

static enum cuda_error not_found(struct server *server, const struct exchange *call, enum cuda_error error)
{
    if (server->setup.load_problem)
        return reporter_unsupported(server, (struct code_location){.call = call->place},
                                    server->setup.load_problem);
    return error;
}

static int module_of(const struct exchange *call)
{
    return call->arguments[0] < INT32_MAX ? (int)call->arguments[0] : -1;
}

// Arguments: the module. Tail: the symbol. Results: a handle and the size of the parameters.
enum cuda_error kernel_find(struct server *server, struct exchange *call)
{
    struct kernel *kernel = executor_find_kernel(server->executor, module_of(call), call->tail.data);
    if (!kernel)
        return not_found(server, call, cudaErrorInvalidDeviceFunction);
    const struct ptx_function *function = kernel_function(kernel);
    call->reply.values[0] = handle_of(server, kernel);
    call->reply.values[1] = function->parameter_bytes;
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        struct parameter_slot slot = {function->parameters[i].offset, (uint32_t)function->parameters[i].size};
        buffer_add(&call->reply_tail, &slot, sizeof slot);
    }
    return cudaSuccess;
}

const char *variable_at_host(const struct server *server, uint64_t address)
{
    const struct kernels *kernels = server->kernels;
    for (size_t i = 0; i < kernels->placeholder_count; i++)
        if (address - kernels->placeholders[i].address < kernels->placeholders[i].variable->size)
            return kernels->placeholders[i].variable->name;
    return NULL;
}

// Arguments: the module, and the host's placeholder or 0. Tail: the symbol. Results: its address and size.
enum cuda_error variable_find(struct server *server, struct exchange *call)
{
    const struct allocation *variable =
        executor_find_variable(server->executor, module_of(call), call->tail.data);
    if (!variable)
        return not_found(server, call, cudaErrorInvalidSymbol);
    struct kernels *kernels = server->kernels;
    if (call->arguments[1] && kernels->placeholder_count < MOST_PLACEHOLDERS)
        *ARENA_PUSH(server->arena, kernels->placeholders, kernels->placeholder_count) =
            (struct placeholder){call->arguments[1], variable};
    call->reply.values[0] = variable->base;
    call->reply.values[1] = variable->size;
    return cudaSuccess;
}

static uint64_t constant_bytes_of(const struct ptx_module *module)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < module->variable_count; i++)
        if (module->variables[i]->space == PTX_CONST)
            total += module->variables[i]->size;
    return total;
}

// From here on, the first argument is a kernel.
enum cuda_error kernel_attributes(struct server *server, struct exchange *call)
{
    const struct kernel_entry *entry = kernel_entry_find(server, call->arguments[0]);
    if (!entry)
        return cudaErrorInvalidDeviceFunction;
    const struct ptx_module *module = kernel_function(entry->kernel)->module;
    struct kernel_attributes attributes = {
        .shared_bytes = entry->needs.static_shared_bytes,
        .constant_bytes = constant_bytes_of(module),
        .local_bytes = entry->stack_bytes,
        .max_threads = (int32_t)profile_max_block_threads(&entry->needs),
        .registers = (int32_t)entry->needs.registers,
        .ptx_version = (int32_t)module->target,
        .binary_version = server->setup.profile->architecture,
        .max_dynamic_shared = (int32_t)profile_max_dynamic_shared(&entry->needs),
        .carveout = entry->carveout,
    };
    buffer_add(&call->reply_tail, &attributes, sizeof attributes);
    return cudaSuccess;
}

// Then the attribute and its value.
enum cuda_error kernel_set_attribute(struct server *server, struct exchange *call)
{
    struct kernel_entry *entry = kernel_entry_find(server, call->arguments[0]);
    uint64_t attribute = call->arguments[1];
    int32_t value = (int32_t)call->arguments[2];
    if (!entry)
        return cudaErrorInvalidDeviceFunction;
    if (attribute == ATTRIBUTE_MAX_DYNAMIC_SHARED) {
        if (value < 0 || (uint64_t)value + entry->needs.static_shared_bytes >
                             server->setup.profile->shared_per_block_optin)
            return cudaErrorInvalidValue;
        entry->needs.opted_in = true;
        entry->needs.max_dynamic_shared_bytes = (uint32_t)value;
    } else if (attribute == ATTRIBUTE_CARVEOUT) {
        if (value < -1 || value > 100)
            return cudaErrorInvalidValue;
        entry->carveout = value;
    } else if (attribute < ATTRIBUTE_MAX_DYNAMIC_SHARED || attribute > ATTRIBUTE_LAST) {
        return cudaErrorInvalidValue;
    }
    return cudaSuccess;
}

static uint32_t resident_blocks(const struct server *server, const struct kernel_entry *entry,
                                uint32_t threads, uint64_t dynamic_shared)
{
    if (dynamic_shared > profile_max_dynamic_shared(&entry->needs))
        return 0;
    return profile_resident_blocks(server->setup.profile, threads, entry->needs.registers,
                                   entry->needs.static_shared_bytes + dynamic_shared);
}

// Then the threads in a block and its dynamic shared bytes. Result: blocks for each multiprocessor.
enum cuda_error kernel_occupancy(struct server *server, struct exchange *call)
{
    const struct kernel_entry *entry = kernel_entry_find(server, call->arguments[0]);
    if (!entry)
        return cudaErrorInvalidDeviceFunction;
    if ((int32_t)call->arguments[1] <= 0)
        return cudaErrorInvalidValue;
    call->reply.values[0] = resident_blocks(server, entry, (uint32_t)call->arguments[1], call->arguments[2]);
    return cudaSuccess;
}

// Then the blocks for each multiprocessor and the threads in a block. Result: the most dynamic shared bytes.
enum cuda_error kernel_spare_shared(struct server *server, struct exchange *call)
{
    const struct kernel_entry *entry = kernel_entry_find(server, call->arguments[0]);
    if (!entry)
        return cudaErrorInvalidDeviceFunction;
    uint32_t blocks = (uint32_t)call->arguments[1], threads = (uint32_t)call->arguments[2];
    if (blocks == 0 || resident_blocks(server, entry, threads, 0) < blocks)
        return cudaErrorInvalidValue;
    uint64_t low = 0, high = profile_max_dynamic_shared(&entry->needs);
    while (low < high) {
        uint64_t middle = high - (high - low) / 2;
        if (resident_blocks(server, entry, threads, middle) >= blocks)
            low = middle;
        else
            high = middle - 1;
    }
    call->reply.values[0] = low;
    return cudaSuccess;
}
