// Modules: loading, linking, and their variables.
#include "device/exec/warp.h"

enum {
    FUNCTION_SPACING = 16 // C++ keeps a flag in the low bit of a pointer to a member function
};

struct executor *executor_new(const struct executor_config *config)
{
    struct arena *arena = arena_new();
    struct executor *executor = ARENA_NEW(arena, struct executor);
    executor->config = *config;
    executor->config.multiprocessors = config->multiprocessors ? config->multiprocessors : 1;
    executor->arena = arena;
    executor->texts = map_new(arena);
    executor->simd = simd_best_level();
    return executor;
}

void executor_free(struct executor *executor)
{
    if (!executor)
        return;
    buffer_free(&executor->text);
    buffer_free(&executor->repeats.parameters);
    arena_free(executor->arena);
}

uint64_t executor_instructions(const struct executor *executor)
{
    return executor->instructions;
}

uint64_t executor_work(const struct executor *executor)
{
    return executor->work;
}

uint64_t executor_counted_rounds(const struct executor *executor)
{
    return executor->counted_rounds;
}

uint64_t executor_rehearsed_blocks(const struct executor *executor)
{
    return executor->rehearsed_blocks;
}

bool executor_load(struct executor *executor, const char *text, size_t size, const char *source_root,
                   struct ptx_error *error)
{
    struct arena *arena = executor->arena;
    struct ptx_module *ptx =
        ptx_parse_module(arena, arena_strndup(arena, text, size), size, source_root, error);
    if (!ptx)
        return false;
    ptx->number = (uint32_t)executor->module_count;
    *ARENA_PUSH(arena, executor->modules, executor->module_count) = (struct loaded_module){
        .ptx = ptx,
        .variables = ARENA_ARRAY(arena, struct allocation *, ptx->variable_count),
        .kernels = ARENA_ARRAY(arena, struct kernel *, ptx->function_count),
        .first_function = executor->function_count,
    };
    executor->function_count += ptx->function_count;
    return true;
}

const struct ptx_function *executor_link_function(const struct executor *executor,
                                                  const struct ptx_function *function)
{
    const struct ptx_function *found = function;
    for (size_t i = 0; !found->body_text && !found->alias_of && i < executor->module_count; i++) {
        const struct ptx_function *other = ptx_find_function(executor->modules[i].ptx, function->name);
        if (other && other->is_visible)
            found = other;
    }
    return found->alias_of ? found->alias_of : found;
}

const struct ptx_variable *executor_link_variable(const struct executor *executor,
                                                  const struct ptx_variable *variable)
{
    for (size_t i = 0; variable->is_extern && i < executor->module_count; i++) {
        const struct ptx_variable *other = ptx_find_variable(executor->modules[i].ptx, variable->name);
        if (other && other->is_visible && !other->is_extern && other->space == variable->space)
            return other;
    }
    return variable;
}

struct allocation *executor_allocation_of(const struct executor *executor,
                                          const struct ptx_variable *variable)
{
    variable = executor_link_variable(executor, variable);
    return variable->in_body ? NULL : executor->modules[variable->module->number].variables[variable->index];
}

uint64_t executor_function_address(const struct executor *executor, const struct ptx_function *function)
{
    function = executor_link_function(executor, function);
    uint64_t number = executor->modules[function->module->number].first_function + function->index;
    return CODE_WINDOW + number * FUNCTION_SPACING;
}

const struct ptx_function *executor_function_at(const struct executor *executor, uint64_t address)
{
    uint64_t number = (address - CODE_WINDOW) / FUNCTION_SPACING;
    for (size_t i = 0; address % FUNCTION_SPACING == 0 && i < executor->module_count; i++) {
        const struct loaded_module *module = &executor->modules[i];
        if (number - module->first_function < module->ptx->function_count)
            return module->ptx->functions[number - module->first_function];
    }
    return NULL;
}

static bool allocate_variable(struct executor *executor, const struct ptx_variable *variable,
                              struct allocation **place)
{
    if (*place || variable->is_extern || (variable->space != PTX_GLOBAL && variable->space != PTX_CONST))
        return true;
    enum allocation_kind kind = variable->space == PTX_CONST ? ALLOCATION_CONSTANT
                                : variable->is_managed       ? ALLOCATION_MANAGED
                                                             : ALLOCATION_VARIABLE;
    *place = memory_allocate(executor->config.memory, kind, variable->size ? variable->size : 1);
    if (!*place)
        return false;
    (*place)->name = variable->name;
    if (executor->config.watch)
        watch_allocated(executor->config.watch, *place, true);
    return true;
}

static uint64_t fixup_address(const struct executor *executor, const struct ptx_operand *target)
{
    if (target->kind == PTX_OPERAND_FUNCTION)
        return executor_function_address(executor, target->function);
    const struct allocation *allocation = executor_allocation_of(executor, target->variable);
    return allocation ? allocation->base + target->value : 0;
}

static void initialise_variable(const struct executor *executor, const struct ptx_variable *variable,
                                unsigned char *bytes)
{
    if (variable->initial_size)
        memcpy(bytes, variable->initial, variable->initial_size);
    for (size_t i = 0; i < variable->fixup_count; i++) {
        const struct ptx_fixup *fixup = &variable->fixups[i];
        uint64_t value = fixup_address(executor, &fixup->target) >> fixup->shift;
        memcpy(bytes + fixup->offset, &value, fixup->size);
    }
}

bool executor_place_variables(struct executor *executor)
{
    for (size_t i = 0; i < executor->module_count; i++) {
        struct loaded_module *module = &executor->modules[i];
        for (uint32_t j = 0; j < module->ptx->variable_count; j++) {
            if (module->variables[j])
                memset(module->variables[j]->bytes, 0, module->variables[j]->live_size);
            if (!allocate_variable(executor, module->ptx->variables[j], &module->variables[j]))
                return false;
        }
    }
    for (size_t i = 0; i < executor->module_count; i++) {
        struct loaded_module *module = &executor->modules[i];
        for (uint32_t j = 0; j < module->ptx->variable_count; j++)
            if (module->variables[j] && module->variables[j]->live_size >= module->ptx->variables[j]->size)
                initialise_variable(executor, module->ptx->variables[j], module->variables[j]->bytes);
    }
    return true;
}

// The module to try at each step of a search: the preferred one, then all in turn.
static struct loaded_module *search_order(struct executor *executor, int preferred, size_t step)
{
    size_t index = step ? step - 1 : (size_t)preferred;
    return index < executor->module_count ? &executor->modules[index] : NULL;
}

struct kernel *executor_find_kernel(struct executor *executor, int module, const char *name)
{
    for (size_t step = 0; step <= executor->module_count; step++) {
        struct loaded_module *loaded = search_order(executor, module, step);
        const struct ptx_function *function = loaded ? ptx_find_function(loaded->ptx, name) : NULL;
        if (!function || !function->is_kernel || !function->body_text)
            continue;
        struct kernel **kernel = &loaded->kernels[function->index];
        if (!*kernel) {
            *kernel = ARENA_NEW(executor->arena, struct kernel);
            **kernel = (struct kernel){.executor = executor, .function = function};
        }
        return *kernel;
    }
    return NULL;
}

struct allocation *executor_find_variable(struct executor *executor, int module, const char *name)
{
    for (size_t step = 0; step <= executor->module_count; step++) {
        const struct loaded_module *loaded = search_order(executor, module, step);
        const struct ptx_variable *variable = loaded ? ptx_find_variable(loaded->ptx, name) : NULL;
        struct allocation *allocation = variable ? executor_allocation_of(executor, variable) : NULL;
        if (allocation)
            return allocation;
    }
    return NULL;
}
