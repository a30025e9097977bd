// Rows for operands.
#include "device/exec/ops/select.h"

static const uint32_t ROW_BYTES[ROW_CLASSES] = {sizeof(lane_mask), WARP_LANES * sizeof(uint32_t), HIGH_HALF,
                                                2 * HIGH_HALF};

enum {
    PREDICATE_CHUNK = 64, // bytes, so that the rows after it stay aligned
    MAX_FRAME_BYTES = 1 << 24,
};

enum row_class row_class_of(enum ptx_type type)
{
    unsigned bits = ptx_type_bits(type);
    return type == PTX_PRED ? ROW_PREDICATE : bits <= 32 ? ROW_32 : bits == 64 ? ROW_64 : ROW_128;
}

void *bind_allocate(struct binder *binder, size_t size)
{
    return arena_alloc(binder->arena, size);
}

enum simd_level bind_simd_level(const struct binder *binder)
{
    return binder->kernel->executor->simd;
}

// The op that gets this row is never run.
uint32_t bind_fail(struct binder *binder)
{
    binder->failed = true;
    return 0;
}

uint32_t bind_lasting_row(struct binder *binder, enum row_class class)
{
    struct routine *routine = binder->routine;
    if (routine->frame_bytes > MAX_FRAME_BYTES) {
        routine->problem = "a function with this many registers";
        return bind_fail(binder);
    }
    uint32_t row = routine->frame_bytes;
    if (class != ROW_PREDICATE)
        routine->frame_bytes += ROW_BYTES[class];
    else if (binder->next_predicate % PREDICATE_CHUNK == 0)
        routine->frame_bytes += PREDICATE_CHUNK;
    else
        row = binder->next_predicate;
    if (class == ROW_PREDICATE)
        binder->next_predicate = row + ROW_BYTES[class];
    *ARENA_PUSH(binder->arena, routine->rows, routine->row_count) =
        (struct row_extent){row, ROW_BYTES[class]};
    return row;
}

static void push_row(struct binder *binder, struct row_list *list, uint32_t row)
{
    if (list->count == list->capacity)
        (void)ARENA_PUSH(binder->scratch, list->rows, list->capacity);
    list->rows[list->count++] = row;
}

static uint32_t take_free_row(struct binder *binder, enum row_class class)
{
    struct row_list *list = &binder->free_rows[class];
    return list->count ? list->rows[--list->count] : bind_lasting_row(binder, class);
}

uint32_t bind_scratch_row(struct binder *binder, enum row_class class)
{
    uint32_t row = take_free_row(binder, class);
    push_row(binder, &binder->borrowed_rows[class], row);
    return row;
}

static enum row_class register_class(const struct binder *binder, const struct ptx_operand *operand)
{
    return row_class_of(binder->routine->body->registers[operand->index]);
}

static uint32_t register_row(struct binder *binder, const struct ptx_operand *operand)
{
    struct register_use *use = &binder->registers[operand->index];
    if (!use->has_row) {
        enum row_class class = register_class(binder, operand);
        use->has_row = true;
        use->is_fixed = binder->in_setup;
        use->is_brief &= !use->is_fixed;
        use->row = use->is_brief ? take_free_row(binder, class) : bind_lasting_row(binder, class);
    }
    return use->row;
}

struct release {
    struct binder *binder;
    uint32_t instruction;
};

static void release_register(void *context, struct ptx_operand *operand, bool written)
{
    (void)written;
    struct release *release = context;
    struct binder *binder = release->binder;
    struct register_use *use = &binder->registers[operand->index];
    if (use->is_brief && use->has_row && use->last_instruction == release->instruction) {
        push_row(binder, &binder->free_rows[register_class(binder, operand)], use->row);
        use->is_brief = false;
    }
}

void bind_end_instruction(struct binder *binder, struct ptx_instruction *instruction, uint32_t index)
{
    for (unsigned class = 0; class < ROW_CLASSES; class ++)
        for (struct row_list *list = &binder->borrowed_rows[class]; list->count;)
            push_row(binder, &binder->free_rows[class], list->rows[--list->count]);
    if (instruction->indexing)
        ptx_visit_registers(instruction->indexing, release_register, &(struct release){binder, index});
    ptx_visit_registers(instruction, release_register, &(struct release){binder, index});
}

uint32_t bind_constant(struct binder *binder, uint64_t bits, enum ptx_type type)
{
    enum row_class class = row_class_of(type);
    if (class == ROW_128)
        return bind_fail(binder);
    uint64_t key[2] = {class == ROW_PREDICATE ? bits != 0 : class == ROW_32 ? (uint32_t)bits : bits, class};
    struct routine *routine = binder->routine;
    uintptr_t position = (uintptr_t)map_find(binder->constants, (struct bytes){(char *)key, sizeof key});
    if (!position) {
        *ARENA_PUSH(binder->arena, routine->constants, routine->constant_count) =
            (struct constant_row){bind_lasting_row(binder, class), ROW_BYTES[class] / WARP_LANES, key[0]};
        position = routine->constant_count;
        *map_slot(binder->constants, arena_bytes(binder->scratch, key, sizeof key)) = (void *)position;
    }
    return routine->constants[position - 1].row;
}

bool bind_is_kernel_parameter(const struct binder *binder, const struct ptx_variable *variable)
{
    return ptx_is_kernel_parameter(binder->routine->function, variable);
}

static bool is_on_stack(const struct binder *binder, const struct ptx_variable *variable)
{
    return variable->in_body && (variable->space == PTX_LOCAL || variable->space == PTX_PARAM) &&
           !bind_is_kernel_parameter(binder, variable);
}

// In the variable's own space. Those of constant memory and of a kernel's parameters are also generic.
static uint32_t variable_address(struct binder *binder, const struct ptx_operand *operand, enum ptx_type type)
{
    const struct ptx_variable *variable = operand->variable;
    const struct shared_variable *shared = kernel_shared_variable(binder->kernel, variable);
    if (shared)
        return bind_constant(binder, SHARED_START + shared->offset + operand->value, type);
    if (bind_is_kernel_parameter(binder, variable))
        return bind_constant(binder, PARAMETER_WINDOW + variable->offset + operand->value, type);
    if (is_on_stack(binder, variable)) {
        uint64_t offset = binder->routine->local_offsets[variable->index] + operand->value;
        if (binder->routine->function->is_kernel)
            return bind_constant(binder, LOCAL_START + offset, type);
        uint32_t row = bind_scratch_row(binder, row_class_of(type));
        emit_move(binder, row_class_of(type) == ROW_64 ? MOVE_LOCAL_BASE_64 : MOVE_LOCAL_BASE_32, row,
                  bind_constant(binder, offset, type), 0);
        return row;
    }
    const struct allocation *allocation = executor_allocation_of(binder->kernel->executor, variable);
    if (allocation)
        return bind_constant(binder, allocation->base + operand->value, type);
    binder->problem = arena_printf(binder->arena, "the variable %.200s", variable->name);
    return bind_fail(binder);
}

bool bind_is_fixed(const struct binder *binder, const struct ptx_operand *operand)
{
    switch (operand->kind) {
    case PTX_OPERAND_REGISTER:
        return binder->registers[operand->index].is_fixed;
    case PTX_OPERAND_VARIABLE:
        return binder->routine->function->is_kernel || !is_on_stack(binder, operand->variable);
    case PTX_OPERAND_FUNCTION:
        return true;
    default:
        return ptx_is_literal(operand);
    }
}

bool bind_can_fix(const struct binder *binder, const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_REGISTER && !binder->is_guarded &&
           binder->registers[operand->index].writes == 1 && !binder->registers[operand->index].has_row;
}

bool bind_is_unread(const struct binder *binder, const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_SINK ||
           (operand->kind == PTX_OPERAND_REGISTER && binder->registers[operand->index].reads == 0);
}

static uint32_t register_source(struct binder *binder, const struct ptx_operand *operand, enum ptx_type type)
{
    enum row_class have = register_class(binder, operand), wanted = row_class_of(type);
    uint32_t row = register_row(binder, operand);
    enum move_kind kind;
    if (operand->value)
        return bind_fail(binder);
    if (have == wanted && !operand->negated)
        return row;
    if (have == ROW_PREDICATE && wanted == ROW_PREDICATE)
        kind = MOVE_NOT;
    else if (have == ROW_64 && wanted == ROW_32)
        kind = MOVE_LOW_32;
    else if (have == ROW_32 && wanted == ROW_64)
        kind = MOVE_ZERO_EXTEND;
    else
        return bind_fail(binder);
    uint32_t adapted = bind_scratch_row(binder, wanted);
    emit_move(binder, kind, adapted, row, 0);
    return adapted;
}

static uint32_t source_row(struct binder *binder, const struct ptx_operand *operand, enum ptx_type type)
{
    bool holds_address = row_class_of(type) == ROW_32 || row_class_of(type) == ROW_64;
    if (operand->kind == PTX_OPERAND_REGISTER)
        return register_source(binder, operand, type);
    if (ptx_is_literal(operand))
        return bind_constant(binder, ptx_literal_bits(operand, type), type);
    if (operand->kind == PTX_OPERAND_VARIABLE && holds_address)
        return variable_address(binder, operand, type);
    if (operand->kind == PTX_OPERAND_FUNCTION && holds_address)
        return bind_constant(binder, executor_function_address(binder->kernel->executor, operand->function),
                             type);
    if (operand->kind == PTX_OPERAND_VECTOR && operand->count == 1)
        return source_row(binder, operand->items, type);
    if (operand->kind != PTX_OPERAND_NAME)
        return bind_fail(binder);
    uint32_t row = bind_scratch_row(binder, row_class_of(type));
    return special_emit(binder, operand->name, row, type) ? row : bind_fail(binder);
}

uint32_t bind_source(struct binder *binder, const struct ptx_operand *operand, enum ptx_type type)
{
    if (binder->source_count == MAX_OP_OPERANDS)
        return bind_fail(binder);
    uint32_t row = source_row(binder, operand, type);
    binder->sources[binder->source_count++] = (struct bound_source){operand, row};
    return row;
}

bool bind_alias(struct binder *binder, const struct ptx_operand *result, const struct ptx_operand *source,
                enum ptx_type type)
{
    if (!bind_can_fix(binder, result) || !bind_is_fixed(binder, source) || source->negated ||
        register_class(binder, result) != row_class_of(type) ||
        (source->kind == PTX_OPERAND_REGISTER && register_class(binder, source) != row_class_of(type)))
        return false;
    uint32_t row = source_row(binder, source, type);
    if (binder->failed)
        return false;
    struct register_use *use = &binder->registers[result->index];
    use->row = row;
    use->has_row = use->is_fixed = true;
    use->is_brief = false;
    return true;
}

static uint32_t result_row(struct binder *binder, const struct ptx_operand *operand, enum ptx_type type)
{
    enum row_class made = row_class_of(type);
    if (!operand || operand->kind == PTX_OPERAND_SINK)
        return bind_scratch_row(binder, made);
    if (operand->kind == PTX_OPERAND_VECTOR && operand->count == 1)
        return result_row(binder, operand->items, type);
    if (operand->kind != PTX_OPERAND_REGISTER ||
        (binder->registers[operand->index].is_fixed && !binder->in_setup))
        return bind_fail(binder);
    enum row_class kept = register_class(binder, operand);
    uint32_t row = register_row(binder, operand);
    if (kept == made)
        return row;
    struct adapter adapter = {.to = row, .from = bind_scratch_row(binder, made)};
    if (made == ROW_32 && kept == ROW_64)
        adapter.kind = ptx_type_class(type) == PTX_CLASS_SIGNED ? MOVE_SIGN_EXTEND : MOVE_ZERO_EXTEND;
    else if (made == ROW_64 && kept == ROW_32)
        adapter.kind = MOVE_LOW_32;
    else
        return bind_fail(binder);
    binder->adapters[binder->adapter_count++] = adapter;
    return adapter.from;
}

uint32_t bind_result(struct binder *binder, const struct ptx_operand *operand, enum ptx_type type)
{
    if (binder->result_count == MAX_OP_OPERANDS || binder->adapter_count == MAX_OP_OPERANDS)
        return bind_fail(binder);
    uint32_t row = result_row(binder, operand, type);
    binder->results[binder->result_count++] = row;
    return row;
}

uint32_t bind_address(struct binder *binder, const struct ptx_operand *operand)
{
    if (operand->kind != PTX_OPERAND_ADDRESS)
        return bind_fail(binder);
    uint32_t base = bind_source(binder, operand->items, PTX_U64);
    if (operand->value == 0)
        return base;
    uint32_t sum = bind_scratch_row(binder, ROW_64);
    emit_move(binder, MOVE_ADD_64, sum, base, bind_constant(binder, operand->value, PTX_U64));
    return sum;
}
