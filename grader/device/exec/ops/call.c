// Calls, returns and the stack.
#include "device/exec/ops/call.h"
#include "device/exec/ops/branch.h"
#include "device/exec/ops/select.h"
#include "device/exec/ops/unset.h"

LANES_INLINE void copy_each(char *to, size_t to_spacing, const char *from, size_t from_spacing, size_t size,
                            lane_mask mask)
{
    if (mask != ALL_LANES) {
        EACH_LANE_IN(lane, mask)
        memcpy(to + lane * to_spacing, from + lane * from_spacing, size);
        return;
    }
#pragma GCC unroll 8
    EACH_LANE(lane)
    memcpy(to + lane * to_spacing, from + lane * from_spacing, size);
}

void copy_lanes_apart(void *to, size_t to_spacing, const void *from, size_t from_spacing, size_t size,
                      lane_mask mask)
{
    if (size == sizeof(uint32_t))
        copy_each(to, to_spacing, from, from_spacing, sizeof(uint32_t), mask);
    else if (size == sizeof(uint64_t))
        copy_each(to, to_spacing, from, from_spacing, sizeof(uint64_t), mask);
    else
        copy_each(to, to_spacing, from, from_spacing, size, mask);
}

// The callee's parameter or result at `index`.
static struct slot callee_slot(const struct routine *routine, uint32_t index)
{
    return (struct slot){routine->local_offsets[index], (uint32_t)routine->function->parameters[index].size};
}

static void copy_taint(struct warp *warp, unsigned lane, uint32_t to, uint32_t from, uint32_t size)
{
    for (uint32_t at = 0; at < size; at += sizeof(uint32_t)) {
        struct taint taint = {0};
        taint_load_local(warp, lane, from + at, 1, &taint);
        taint_store_local(warp, lane, to + at, size - at < sizeof(uint32_t) ? 1 : sizeof(uint32_t), taint);
    }
}

static void copy_slot(struct warp *warp, lane_mask mask, const struct activation *to, struct slot to_slot,
                      const struct activation *from, struct slot from_slot)
{
    uint32_t size = to_slot.size < from_slot.size ? to_slot.size : from_slot.size;
    uint32_t target = to->local_base + to_slot.offset, source = from->local_base + from_slot.offset;
    if (size == 0)
        return;
    copy_lanes_apart(warp_local(warp, 0, target), warp->local_stride, warp_local(warp, 0, source),
                     warp->local_stride, size, mask);
    EACH_LANE_IN(lane, warp->local_taints ? mask : 0)
    copy_taint(warp, lane, target, source, size);
}

static void enter(const struct op *op, struct routine *routine, struct warp *warp)
{
    const struct device_call *call = op->extra;
    struct group *group = warp->groups;
    struct kernel *kernel = warp->launch->config.kernel;
    routine = kernel->routines[routine->index]; // a rehearsal has its own
    if (!routine->ops || routine->reads_leftovers)
        launch_needs_its_turn(warp->launch);
    routine_decode(kernel, routine);
    if (routine->problem)
        warp_unsupported(warp, op, routine->problem);
    struct activation *callee = activation_new(warp, routine, group->activation, op);
    callee->lanes = group->mask;
    for (uint32_t i = 0; i < call->argument_count && i < routine->function->parameter_count; i++)
        copy_slot(warp, group->mask, callee, callee_slot(routine, i), group->activation, call->arguments[i]);
    group->activation = callee;
    group->op = routine->ops;
}

static void call_function(const struct op *op, const struct ptx_function *function, struct routine *routine,
                          struct warp *warp)
{
    if (routine) {
        enter(op, routine, warp);
        return;
    }
    builtin_call(warp, op, function, warp->groups[0].mask);
    warp->groups[0].op = op + 1;
}

static void call_directly(OP_PARAMETERS)
{
    const struct device_call *call = op->extra;
    warp_pay(warp, op);
    call_function(op, call->function, call->routine, warp);
}

// Lanes with other targets stay behind, and come to this op again.
static void call_indirectly(OP_PARAMETERS)
{
    const uint64_t *targets = OP_ROW(0);
    unsigned first = lanes_first(mask);
    lane_mask others = 0;
    EACH_LANE_IN(lane, mask)
    others |= (lane_mask)(targets[lane] != targets[first]) << lane;
    warp_pay(warp, op);
    const struct ptx_function *function = executor_function_at(warp->launch->executor, targets[first]);
    if (!function || function->is_kernel)
        warp_fail(warp, op, first, BAD_CALL, targets[first],
                  targets[first] ? FAULT_ILLEGAL_ADDRESS : FAULT_INVALID_PC);
    if (others)
        warp_split(warp, warp->groups, others, op);
    struct routine *routine = kernel_routine(warp->launch->config.kernel, function);
    call_function(op, function, routine && !routine->function->is_kernel ? routine : NULL, warp);
}

static void leave_function(OP_PARAMETERS)
{
    struct activation *callee = warp_activation(warp);
    const struct device_call *call = callee->call->extra;
    const struct ptx_function *function = callee->routine->function;
    warp_pay(warp, op);
    for (uint32_t i = 0; i < call->result_count && i < function->result_count; i++)
        copy_slot(warp, mask, callee->caller, call->results[i], callee,
                  callee_slot(callee->routine, function->parameter_count + i));
    warp->groups[0].activation = callee->caller;
    warp->groups[0].op = callee->call + 1;
    activation_leave(callee, mask);
}

static void leave_kernel(OP_PARAMETERS)
{
    warp_pay(warp, op);
    warp_exit(warp);
}

bool call_is_return(const struct op *op)
{
    return op->run == leave_kernel || op->run == leave_function;
}

void emit_return(struct binder *binder)
{
    op_handler *run = binder->routine->function->is_kernel ? leave_kernel : leave_function;
    emit_control(binder, (struct op){.run = run}, FLOW_CONTROL);
}

bool select_return(struct binder *binder, const struct ptx_instruction *instruction)
{
    if (ptx_is(instruction, "exit"))
        emit_control(binder, (struct op){.run = leave_kernel}, FLOW_CONTROL);
    else
        emit_return(binder);
    return true;
}

static struct slot *bind_slots(struct binder *binder, const struct ptx_operand *list)
{
    struct slot *slots = bind_allocate(binder, list->count * sizeof *slots);
    for (uint32_t i = 0; i < list->count; i++) {
        const struct ptx_variable *variable =
            list->items[i].kind == PTX_OPERAND_VARIABLE ? list->items[i].variable : NULL;
        if (variable && variable->in_body && variable->space == PTX_PARAM &&
            !bind_is_kernel_parameter(binder, variable))
            slots[i] =
                (struct slot){binder->routine->local_offsets[variable->index], (uint32_t)variable->size};
        else
            bind_fail(binder);
    }
    return slots;
}

// call [(results),] target [, (arguments)] [, prototype]
bool select_call(struct binder *binder, const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    uint32_t position = ptx_writes_first_operand(instruction);
    if (position >= instruction->operand_count)
        return false;
    struct device_call *call = bind_allocate(binder, sizeof *call);
    if (position) {
        call->results = bind_slots(binder, &operands[0]);
        call->result_count = operands[0].count;
    }
    if (position + 1 < instruction->operand_count && operands[position + 1].kind == PTX_OPERAND_LIST) {
        call->arguments = bind_slots(binder, &operands[position + 1]);
        call->argument_count = operands[position + 1].count;
    }
    const struct ptx_operand *target = &operands[position];
    if (target->kind != PTX_OPERAND_FUNCTION) {
        emit_control(binder,
                     (struct op){call_indirectly, {bind_source(binder, target, PTX_U64)}, .extra = call},
                     FLOW_BRANCH);
        return true;
    }
    call->function = target->function;
    call->routine = kernel_routine(binder->kernel, target->function);
    emit_control(binder, (struct op){.run = call_directly, .extra = call}, FLOW_CONTROL);
    return !call->routine || !call->routine->function->is_kernel;
}

// Each lane has a stack pointer of its own, in a row. The activation only knows the highest.

OP_HANDLER(start_stack)
{
    EACH_LANE(lane)
    ((uint64_t *)OP_ROW(0))[lane] = warp_activation(warp)->local_top;
}

OP_HANDLER(allocate_on_stack)
{
    uint64_t *results = OP_ROW(0), *tops = OP_ROW(2);
    const uint64_t *sizes = OP_ROW(1);
    EACH_LANE_IN(lane, mask)
    {
        uint64_t start = round_up((uint32_t)tops[lane], op->mode);
        tops[lane] = start + (sizes[lane] <= LOCAL_LIMIT ? sizes[lane] : LOCAL_LIMIT + 1);
        if (start < LOCAL_START)
            warp_fault(warp, op, lane, FAULT_ILLEGAL_ADDRESS);
        activation_grow(warp, op, warp_activation(warp), tops[lane]);
        if (warp->local_unset)
            unset_assign(warp, start - LOCAL_START, tops[lane] - start, UINT32_C(1) << lane, false);
        results[lane] = start;
    }
}

void emit_entry(struct binder *binder)
{
    const struct ptx_body *body = binder->routine->body;
    emit_unset_locals(binder);
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        if (ptx_is(&body->instructions[i], "alloca stacksave stackrestore")) {
            binder->stack_pointer = bind_lasting_row(binder, ROW_64);
            emit(binder, (struct op){start_stack, .rows = {binder->stack_pointer}}, FLOW_OWN);
            return;
        }
    }
}

static bool select_alloca(struct binder *binder, const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    uint64_t alignment = instruction->operand_count == 3 ? operands[2].value : sizeof(uint64_t);
    if (instruction->operand_count < 2 || !alignment || alignment > LOCAL_START ||
        (alignment & (alignment - 1)))
        return false;
    struct op op = {.run = allocate_on_stack, .mode = (uint32_t)alignment};
    op.rows[1] = bind_source(binder, &operands[1], PTX_U64);
    op.rows[0] = bind_result(binder, &operands[0], PTX_U64);
    op.rows[2] = binder->stack_pointer;
    emit(binder, op, FLOW_COMPUTE);
    return true;
}

bool select_stack(struct binder *binder, const struct ptx_instruction *instruction)
{
    if (ptx_is(instruction, "alloca"))
        return select_alloca(binder, instruction);
    if (instruction->operand_count != 1)
        return false;
    struct op op = {SIMD_PICK(bind_simd_level(binder), move_handler)(MOVE_COPY_64),
                    .rows = {binder->stack_pointer, binder->stack_pointer}};
    if (ptx_is(instruction, "stacksave"))
        op.rows[0] = bind_result(binder, instruction->operands, PTX_U64);
    else
        op.rows[1] = bind_source(binder, instruction->operands, PTX_U64);
    emit(binder, op, FLOW_COPY);
    return true;
}
