// Decoding ld and st, and running those that name a parameter.
#include "device/exec/decode/passes.h"
#include "device/exec/ops/access.h"
#include "device/exec/ops/call.h"
#include "device/exec/ops/select.h"

#define SPACE_WORDS "global shared shared::cta shared::cluster local const param param::entry param::func "
#define ORDER_WORDS "weak volatile relaxed acquire release mmio cta cluster gpu sys "
#define CACHE_WORDS "nc ca cg cs lu cv wb wt "

// In place of rows, for an access that names a parameter.
enum {
    SLOT_OFFSET = 1,
    SLOT_SIZE,
};

enum access_scope access_scope_of(const struct ptx_instruction *instruction)
{
    return ptx_has(instruction, "cta cluster") ? SCOPE_BLOCK
           : ptx_has(instruction, "sys")       ? SCOPE_SYSTEM
                                               : SCOPE_DEVICE;
}

static void bind_shared_bounds(const struct binder *binder, const struct ptx_operand *address, struct op *op)
{
    const struct ptx_variable *variable = origins_shared_variable(binder->routine->origins, address);
    const struct shared_variable *shared = variable ? kernel_shared_variable(binder->kernel, variable) : NULL;
    op->rows[ACCESS_SHARED_BEGIN] = shared ? shared->offset : 0;
    op->rows[ACCESS_SHARED_END] = shared && !shared->is_dynamic ? shared->offset + shared->size : UINT32_MAX;
}

void access_bind(struct binder *binder, const struct ptx_instruction *instruction,
                 const struct ptx_operand *address, uint64_t extra_offset, struct op *op)
{
    if (address->kind != PTX_OPERAND_ADDRESS || address->count != 1) {
        bind_fail(binder);
        return;
    }
    union access_mode mode = {op->mode};
    enum ptx_space space = ptx_space_of(instruction);
    if (space == PTX_GENERIC && address->items->kind == PTX_OPERAND_VARIABLE)
        space = address->items->variable->space;
    mode.space = space == PTX_PARAM && !binder->routine->function->is_kernel ? PTX_LOCAL : space;
    mode.order = (unsigned)(ptx_choice(instruction, "volatile relaxed acquire release acq_rel") + 1);
    mode.scope = access_scope_of(instruction);
    op->mode = mode.bits;
    op->extra = (void *)&ACCESS_NO_ALLOCATION;

    uint64_t offset = address->value + extra_offset;
    bool fits = space == PTX_SHARED || (uint64_t)(int32_t)offset == offset;
    struct ptx_operand whole = *address;
    whole.value = offset;
    op->rows[ACCESS_OFFSET] = fits ? (uint32_t)offset : 0;
    op->rows[ACCESS_ADDRESS] =
        fits ? bind_source(binder, address->items, space == PTX_SHARED ? PTX_U32 : PTX_U64)
             : bind_address(binder, &whole);
    bind_shared_bounds(binder, address, op);
}

void access_forget_allocation(struct op *op, enum simd_level level)
{
    op_handler *general = op->flow->careful ? op->flow->careful : op->run;
    for (enum access_kind kind = ACCESS_LOAD; kind <= ACCESS_ATOMIC; kind++)
        if (general == SIMD_PICK(level, access_handler)(kind))
            op->extra = (void *)&ACCESS_NO_ALLOCATION;
}

// Parameters

static size_t row_spacing(uint32_t size)
{
    return size == sizeof(uint64_t) ? sizeof(uint64_t) : sizeof(uint32_t);
}

static void fill_row(void *row, const unsigned char *bytes, size_t spacing, uint32_t size, lane_mask mask)
{
    static const uint32_t ZERO;
    if (size < sizeof ZERO)
        copy_lanes_apart(row, sizeof ZERO, &ZERO, 0, sizeof ZERO, mask);
    copy_lanes_apart(row, row_spacing(size), bytes, spacing, size, mask);
}

OP_HANDLER(load_kernel_parameter)
{
    const unsigned char *parameters = warp->launch->config.parameters;
    fill_row(OP_ROW(0), parameters + op->rows[SLOT_OFFSET], 0, op->rows[SLOT_SIZE], mask);
}

OP_HANDLER(load_slot)
{
    uint32_t address = warp_activation(warp)->local_base + op->rows[SLOT_OFFSET], size = op->rows[SLOT_SIZE];
    fill_row(OP_ROW(0), warp_local(warp, 0, address), warp->local_stride, size, mask);
    if (!warp->tracking)
        return;
    struct taint taint = {0};
    EACH_LANE_IN(lane, mask)
    taint_load_local(warp, lane, address, size, &taint);
    taint_set(warp, op->rows[0], mask, taint);
}

OP_HANDLER(store_slot)
{
    uint32_t address = warp_activation(warp)->local_base + op->rows[SLOT_OFFSET], size = op->rows[SLOT_SIZE];
    copy_lanes_apart(warp_local(warp, 0, address), warp->local_stride, OP_ROW(0), row_spacing(size), size,
                     mask);
    if (!warp->tracking)
        return;
    struct taint taint = taint_get(warp, op->rows[0], mask);
    EACH_LANE_IN(lane, mask)
    taint_store_local(warp, lane, address, size, taint);
}

// Decoding

struct transfer {
    const struct ptx_instruction *instruction;
    enum access_kind kind;
    enum ptx_type type;
    uint32_t size; // of an element
    const struct ptx_operand *address, *elements;
    uint32_t count;
    uint32_t shortcut; // its position, if the instruction has `indexing`
};

static uint32_t bind_element(struct binder *binder, const struct transfer *transfer, uint32_t index)
{
    const struct ptx_operand *element = &transfer->elements[index];
    if (transfer->kind == ACCESS_STORE)
        return bind_source(binder, element, transfer->type);
    // A handler fills a narrow result with zeros, and a wider register may be filled from that in turn.
    uint32_t position = binder->adapter_count, row = bind_result(binder, element, transfer->type);
    if (ptx_type_class(transfer->type) == PTX_CLASS_SIGNED && transfer->size < sizeof(uint32_t)) {
        struct adapter *adapters = binder->adapters + position;
        memmove(adapters + 1, adapters, (binder->adapter_count++ - position) * sizeof *adapters);
        *adapters = (struct adapter){MOVE_SIGN_FILL, row, row, 32 - 8 * transfer->size};
    }
    return row;
}

static bool emit_parameter_transfer(struct binder *binder, const struct transfer *transfer)
{
    const struct ptx_variable *variable = transfer->address->items->variable;
    uint64_t offset = transfer->address->value;
    bool of_kernel = bind_is_kernel_parameter(binder, variable);
    if (offset > variable->size || (uint64_t)transfer->size * transfer->count > variable->size - offset ||
        transfer->size > sizeof(uint64_t) || (of_kernel && transfer->kind == ACCESS_STORE))
        return false;
    offset += of_kernel ? variable->offset : binder->routine->local_offsets[variable->index];
    for (uint32_t i = 0; i < transfer->count; i++) {
        struct op op = {.run = of_kernel                       ? load_kernel_parameter
                               : transfer->kind == ACCESS_LOAD ? load_slot
                                                               : store_slot};
        op.rows[0] = bind_element(binder, transfer, i);
        op.rows[SLOT_OFFSET] = (uint32_t)offset + i * transfer->size;
        op.rows[SLOT_SIZE] = transfer->size;
        emit(binder, op, of_kernel ? FLOW_COPY : FLOW_OWN);
    }
    return true;
}

// Up to MAX_ROW_ELEMENTS elements, from `first`.
static void emit_access(struct binder *binder, const struct transfer *transfer, uint32_t first,
                        uint32_t count)
{
    struct op op = {0};
    access_bind(binder, transfer->instruction, transfer->address, (uint64_t)first * transfer->size, &op);
    for (uint32_t i = 0; i < count; i++)
        op.rows[ACCESS_DATA + i] = bind_element(binder, transfer, first + i);
    union access_mode mode = {op.mode};
    bool in_halves = transfer->type == PTX_B128;
    op.rows[ACCESS_DATA + 1] = in_halves ? op.rows[ACCESS_DATA] + HIGH_HALF : op.rows[ACCESS_DATA + 1];
    mode.element_size = in_halves ? sizeof(uint64_t) : transfer->size;
    mode.elements = in_halves ? 2 : count;
    mode.polls =
        transfer->kind == ACCESS_LOAD && (mode.order != ORDER_PLAIN || ptx_has(transfer->instruction, "cv"));
    mode.loads_callee = transfer->kind == ACCESS_LOAD && transfer->elements->kind == PTX_OPERAND_REGISTER &&
                        binder->registers[transfer->elements->index].is_called;
    op.mode = mode.bits;

    enum simd_level level = bind_simd_level(binder);
    op_handler *general = SIMD_PICK(level, access_handler)(transfer->kind);
    bool watched = binder->kernel->executor->config.watch;
    op.run = SIMD_PICK(level, fast_access_handler)(transfer->kind, mode, watched);
    op.run = op.run ? op.run : general;
    op_handler *indexed = SIMD_PICK(level, indexed_access_handler)(transfer->kind, mode, watched);
    if (transfer->instruction->indexing && indexed &&
        binder->ops.count == transfer->shortcut + INDEXED_LENGTH)
        binder->ops.ops[transfer->shortcut].run = indexed;
    emit_fast(binder, op, general);
}

static bool emit_indexing(struct binder *binder, struct transfer *transfer)
{
    const struct ptx_instruction *indexing = transfer->instruction->indexing;
    struct op op = {0};
    op.rows[INDEXED_INDEX] = bind_source(binder, &indexing->operands[1], PTX_U32);
    op.rows[INDEXED_ARRAY] = bind_source(binder, &indexing->operands[3], PTX_U64);
    transfer->shortcut = emit_shortcut_op(binder, op);
    return select_arithmetic(binder, indexing);
}

static bool has_known_modifiers(const struct ptx_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->modifier_count; i++) {
        const char *word = instruction->modifiers[i];
        if (ptx_word_position(word, SPACE_WORDS ORDER_WORDS CACHE_WORDS "v2 v4 v8") < 0 &&
            !starts_with(word, "L1::") && !starts_with(word, "L2::"))
            return false;
    }
    return true;
}

static bool select_transfer(struct binder *binder, const struct ptx_instruction *instruction,
                            enum access_kind kind)
{
    if (instruction->operand_count < 2 || !has_known_modifiers(instruction))
        return false;
    const struct ptx_operand *data = &instruction->operands[kind == ACCESS_STORE];
    struct transfer transfer = {
        .instruction = instruction,
        .kind = kind,
        .type = instruction->types[0],
        .size = ptx_type_bits(instruction->types[0]) / 8,
        .address = &instruction->operands[kind == ACCESS_LOAD],
        .elements = data->kind == PTX_OPERAND_VECTOR ? data->items : data,
        .count = UINT32_C(1) << (ptx_choice(instruction, "v2 v4 v8") + 1),
    };
    if (transfer.size == 0 || transfer.count != (data->kind == PTX_OPERAND_VECTOR ? data->count : 1) ||
        transfer.size * transfer.count > ACCESS_MAX_BYTES ||
        (transfer.type == PTX_B128 && transfer.count > 1) || transfer.address->kind != PTX_OPERAND_ADDRESS)
        return false;
    const struct ptx_operand *base = transfer.address->items;
    if (base->kind == PTX_OPERAND_VARIABLE && base->variable->space == PTX_PARAM && base->variable->in_body)
        return emit_parameter_transfer(binder, &transfer);
    if (instruction->indexing && !emit_indexing(binder, &transfer))
        return false;
    for (uint32_t first = 0; first < transfer.count; first += MAX_ROW_ELEMENTS)
        emit_access(binder, &transfer, first,
                    transfer.count < MAX_ROW_ELEMENTS ? transfer.count : MAX_ROW_ELEMENTS);
    return true;
}

bool select_load(struct binder *binder, const struct ptx_instruction *instruction)
{
    return select_transfer(binder, instruction, ACCESS_LOAD);
}

bool select_store(struct binder *binder, const struct ptx_instruction *instruction)
{
    return select_transfer(binder, instruction, ACCESS_STORE);
}
