// What must be known of a kernel before its first launch.
#include "device/exec/decode/passes.h"
#include "device/exec/isa/isa.h"
#include "device/exec/warp.h"

enum {
    MAX_STATIC_SHARED = 1 << 20,
    DYNAMIC_SHARED_ALIGNMENT = 16,
};

struct survey {
    struct kernel *kernel;
    struct arena *arena;
    const struct ptx_variable *dynamic; // the first `extern __shared__` array
    uint32_t dynamic_alignment;
    bool calls_indirectly;
};

const struct ptx_function *kernel_function(const struct kernel *kernel)
{
    return kernel->function;
}

uint32_t kernel_static_shared_bytes(struct kernel *kernel)
{
    kernel_prepare(kernel);
    return kernel->static_shared_bytes;
}

struct routine *kernel_routine(const struct kernel *kernel, const struct ptx_function *function)
{
    return map_find_object(kernel->routine_of, executor_link_function(kernel->executor, function));
}

const struct shared_variable *kernel_shared_variable(const struct kernel *kernel,
                                                     const struct ptx_variable *variable)
{
    if (variable->space != PTX_SHARED)
        return NULL;
    variable = executor_link_variable(kernel->executor, variable);
    size_t position = variable->is_extern ? kernel->shared_variable_count
                                          : (uintptr_t)map_find_object(kernel->shared_position, variable);
    return position ? &kernel->shared_variables[position - 1] : NULL;
}

static void release_kernel(void *kernel)
{
    activation_free_spares(kernel);
}

static void reach(struct survey *survey, const struct ptx_function *function)
{
    struct kernel *kernel = survey->kernel;
    function = executor_link_function(kernel->executor, function);
    if (!function->body_text || (function->is_kernel && kernel->routines) || kernel_routine(kernel, function))
        return;
    struct routine *routine = ARENA_NEW(survey->arena, struct routine);
    routine->function = function;
    routine->index = kernel->routine_count;
    *ARENA_PUSH(survey->arena, kernel->routines, kernel->routine_count) = routine;
    map_set_object(kernel->routine_of, function, routine);
}

// A pointer to any function may have been stored by another kernel.
static void reach_everything(struct survey *survey)
{
    const struct executor *executor = survey->kernel->executor;
    for (size_t i = 0; !survey->calls_indirectly && i < executor->module_count; i++)
        for (uint32_t j = 0; j < executor->modules[i].ptx->function_count; j++)
            reach(survey, executor->modules[i].ptx->functions[j]);
    survey->calls_indirectly = true;
}

static void add_shared(struct survey *survey, struct shared_variable variable)
{
    struct kernel *kernel = survey->kernel;
    *ARENA_PUSH(survey->arena, kernel->shared_variables, kernel->shared_variable_count) = variable;
}

static void place_shared(struct survey *survey, const struct ptx_variable *variable)
{
    struct kernel *kernel = survey->kernel;
    variable = executor_link_variable(kernel->executor, variable);
    if (variable->is_extern) {
        survey->dynamic = survey->dynamic ? survey->dynamic : variable;
        if (variable->alignment > survey->dynamic_alignment && variable->alignment <= SHARED_START)
            survey->dynamic_alignment = variable->alignment;
        return;
    }
    if (map_find_object(kernel->shared_position, variable))
        return;
    uint64_t offset = round_up(kernel->static_shared_bytes, variable->alignment);
    if (offset + variable->size > MAX_STATIC_SHARED) {
        kernel->routines[0]->problem = "this much shared memory";
        return;
    }
    add_shared(survey, (struct shared_variable){variable->name, (uint32_t)offset, (uint32_t)variable->size,
                                                variable->alignment, false, false});
    map_set_object(kernel->shared_position, variable, (void *)kernel->shared_variable_count);
    kernel->static_shared_bytes = (uint32_t)(offset + variable->size);
}

static void place_shared_tail(struct survey *survey)
{
    struct kernel *kernel = survey->kernel;
    uint32_t end = kernel->static_shared_bytes;
    if (kernel->has_scratch) {
        kernel->scratch_offset = (uint32_t)round_up(end, DYNAMIC_SHARED_ALIGNMENT);
        end = kernel->scratch_offset + SHARED_SCRATCH;
        add_shared(survey, (struct shared_variable){"reserved", kernel->scratch_offset, SHARED_SCRATCH, 1,
                                                    false, true});
    }
    kernel->dynamic_offset = end;
    if (!survey->dynamic)
        return;
    kernel->dynamic_offset = (uint32_t)round_up(end, survey->dynamic_alignment);
    add_shared(survey, (struct shared_variable){survey->dynamic->name, kernel->dynamic_offset, 0,
                                                survey->dynamic->alignment, true, false});
}

static void survey_operand(struct survey *survey, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_VARIABLE && operand->variable->space == PTX_SHARED)
        place_shared(survey, operand->variable);
    if (operand->kind == PTX_OPERAND_NAME && starts_with(operand->name, "%reserved_smem_offset"))
        survey->kernel->has_scratch = true;
    for (uint32_t i = 0; i < operand->count; i++)
        survey_operand(survey, &operand->items[i]);
}

static void survey_call(struct survey *survey, const struct ptx_instruction *call)
{
    uint32_t position = ptx_writes_first_operand(call);
    if (position >= call->operand_count)
        return;
    const struct ptx_operand *target = &call->operands[position];
    if (target->kind == PTX_OPERAND_FUNCTION && starts_with(target->function->name, DEVICE_RUNTIME_PREFIX))
        survey->kernel->writes_known = false;
    if (target->kind == PTX_OPERAND_FUNCTION)
        reach(survey, target->function);
    else
        reach_everything(survey);
}

static void survey_write(struct survey *survey, const struct routine *routine,
                         const struct ptx_instruction *instruction)
{
    struct kernel *kernel = survey->kernel;
    enum ptx_space space = ptx_space_of(instruction);
    bool writes = ptx_is(instruction, "st atom red sust sured") || ptx_has(instruction, "store bulk");
    if (!writes || (space != PTX_GLOBAL && space != PTX_GENERIC))
        return;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].kind != PTX_OPERAND_ADDRESS)
            continue;
        if (ptx_is(instruction, "sust sured") ||
            !origins_note_write(routine->origins, &instruction->operands[i]))
            kernel->writes_known = false;
        return;
    }
}

static void survey_instruction(struct survey *survey, const struct routine *routine,
                               const struct ptx_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        survey_operand(survey, &instruction->operands[i]);
    if (ptx_is(instruction, "call"))
        survey_call(survey, instruction);
    if (ptx_is(instruction, "atom red membar fence mbarrier") ||
        ptx_has(instruction, "volatile relaxed acquire release"))
        survey->kernel->has_ordering = true;
    survey_write(survey, routine, instruction);
}

static bool *find_addressable(struct arena *arena, const struct ptx_body *body)
{
    bool *addressable = ARENA_ARRAY(arena, bool, body->variable_count);
    for (uint32_t i = 0; i < body->variable_count; i++)
        addressable[i] = body->variables[i]->space == PTX_LOCAL;
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &body->instructions[i];
        for (uint32_t j = 0; j < instruction->operand_count; j++) {
            const struct ptx_operand *operand = &instruction->operands[j];
            if (operand->kind == PTX_OPERAND_ADDRESS && ptx_space_of(instruction) != PTX_PARAM)
                operand = operand->items;
            if (operand->kind == PTX_OPERAND_VARIABLE && operand->variable->in_body)
                addressable[operand->variable->index] = true;
        }
    }
    return addressable;
}

static void place_locals(struct routine *routine, const bool *addressable, bool wanted)
{
    const struct ptx_body *body = routine->body;
    for (uint32_t i = routine->function->is_kernel ? routine->function->parameter_count : 0;
         i < body->variable_count; i++) {
        const struct ptx_variable *variable = body->variables[i];
        if (addressable[i] != wanted || (variable->space != PTX_LOCAL && variable->space != PTX_PARAM))
            continue;
        uint64_t offset = round_up(routine->local_bytes, variable->alignment);
        if (offset + variable->size > LOCAL_LIMIT || variable->alignment > LOCAL_START) {
            routine->problem = "this much local memory";
            return;
        }
        routine->local_offsets[i] = (uint32_t)offset;
        routine->local_bytes = (uint32_t)(offset + variable->size);
        if (variable->alignment > routine->local_alignment)
            routine->local_alignment = variable->alignment;
    }
}

static void lay_out_local(struct arena *arena, struct routine *routine)
{
    const bool *addressable = find_addressable(arena, routine->body);
    routine->local_offsets = ARENA_ARRAY(arena, uint32_t, routine->body->variable_count);
    place_locals(routine, addressable, false);
    routine->addressable = routine->local_bytes = (uint32_t)round_up(routine->local_bytes, 16);
    place_locals(routine, addressable, true);
}

static void survey_routine(struct survey *survey, struct routine *routine)
{
    struct kernel *kernel = survey->kernel;
    struct ptx_error error;
    routine->local_alignment = 16;
    routine->body = ptx_parse_body(survey->arena, routine->function, &error);
    if (!routine->body) {
        routine->problem =
            arena_printf(survey->arena, "the PTX of %.200s (its %s)", routine->function->name, error.message);
        return;
    }
    isa_fuse(survey->arena, routine->body);
    fold_indexing(survey->arena, routine->body);
    lay_out_local(survey->arena, routine);
    routine->origins = origins_trace(survey->arena, routine->body);
    fold_accesses(survey->arena, routine->function, routine->body);
    for (uint32_t i = 0; i < routine->body->instruction_count; i++)
        survey_instruction(survey, routine, &routine->body->instructions[i]);
    struct origin origin;
    for (unsigned position = 0; origins_next_written(routine->origins, &position, &origin);)
        *ARENA_PUSH(survey->arena, kernel->written, kernel->written_count) = origin;
}

void kernel_prepare(struct kernel *kernel)
{
    if (kernel->routines)
        return;
    struct survey survey = {kernel, kernel->executor->arena, .dynamic_alignment = DYNAMIC_SHARED_ALIGNMENT};
    kernel->routine_of = map_new(survey.arena);
    kernel->shared_position = map_new(survey.arena);
    kernel->writes_known = true;
    arena_defer(survey.arena, release_kernel, kernel);
    reach(&survey, kernel->function);
    for (size_t i = 0; i < kernel->routine_count; i++)
        survey_routine(&survey, kernel->routines[i]);
    place_shared_tail(&survey);
    if (kernel->function->has_clusters)
        kernel->routines[0]->problem = "thread block clusters";
}
