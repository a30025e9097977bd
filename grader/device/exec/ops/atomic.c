// atom, red and fences. One thread changes memory at a time, so only a system-wide atomic needs a lock, and a
// fence only tells the watchers.
#include "device/exec/isa/isa.h"
#include "device/exec/ops/access.h"
#include "device/exec/ops/select.h"

#include <math.h>

typedef unsigned __int128 uint128;

static uint32_t add_single(uint32_t a, uint32_t b, bool flushes)
{
    union {
        uint32_t bits;
        float value;
    } terms[2] = {{a}, {b}}, sum;
    for (unsigned i = 0; flushes && i < 2; i++)
        terms[i].bits &= terms[i].bits & 0x7f800000 ? UINT32_MAX : 0x80000000;
    sum.value = terms[0].value + terms[1].value;
    if (isnan(sum.value))
        return 0x7fffffff;
    return flushes && !(sum.bits & 0x7f800000) ? sum.bits & 0x80000000 : sum.bits;
}

static uint32_t in_pairs(uint16_t (*combine)(enum ptx_type, uint16_t, uint16_t), enum ptx_type type,
                         uint32_t a, uint32_t b)
{
    return combine(type, (uint16_t)a, (uint16_t)b) | (uint32_t)combine(type, a >> 16, b >> 16) << 16;
}

#define HALF_RULES(X, operation, kind)                                                                       \
    X(operation##_f16, #operation, "f16", kind, uint16_t, isa_half_##operation(PTX_F16, a, b))               \
    X(operation##_bf16, #operation, "bf16", kind, uint16_t, isa_half_##operation(PTX_BF16, a, b))            \
    X(operation##_f16x2, #operation, "f16x2", kind, uint32_t, in_pairs(isa_half_##operation, PTX_F16, a, b)) \
    X(operation##_bf16x2, #operation, "bf16x2", kind, uint32_t,                                              \
      in_pairs(isa_half_##operation, PTX_BF16, a, b))

#define INTEGER_RULES(X, bits)                                                    \
    X(add_##bits, "add", "u" #bits " s" #bits, ACCUMULATE, uint##bits##_t, a + b) \
    X(min_u##bits, "min", "u" #bits, BOUND, uint##bits##_t, a < b ? a : b)        \
    X(max_u##bits, "max", "u" #bits, BOUND, uint##bits##_t, a > b ? a : b)        \
    X(min_s##bits, "min", "s" #bits, BOUND, int##bits##_t, a < b ? a : b)         \
    X(max_s##bits, "max", "s" #bits, BOUND, int##bits##_t, a > b ? a : b)         \
    X(and_##bits, "and", "b" #bits, BOUND, uint##bits##_t, (a) & (b))             \
    X(or_##bits, "or", "b" #bits, BOUND, uint##bits##_t, a | b)                   \
    X(xor_##bits, "xor", "b" #bits, ACCUMULATE, uint##bits##_t, a ^ b)            \
    X(exchange_##bits, "exch", "b" #bits, EXCHANGE, uint##bits##_t, b)            \
    X(compare_##bits, "cas", "b" #bits, COMPARE, uint##bits##_t, c)

// Name, modifier, types, kind, C type, and the new value from the old one `a` and the operands `b` and `c`.
#define RULES(X)                                                                  \
    INTEGER_RULES(X, 32)                                                          \
    INTEGER_RULES(X, 64)                                                          \
    X(increment, "inc", "u32", ACCUMULATE, uint32_t, a >= b ? 0 : a + 1)          \
    X(decrement, "dec", "u32", ACCUMULATE, uint32_t, a == 0 || a > b ? b : a - 1) \
    X(compare_16, "cas", "b16", COMPARE, uint16_t, c)                             \
    X(exchange_128, "exch", "b128", EXCHANGE, uint128, b)                         \
    X(compare_128, "cas", "b128", COMPARE, uint128, c)                            \
    X(add_f32, "add", "f32", ACCUMULATE, uint32_t, add_single(a, b, false))       \
    X(add_f32_flushing, "", "", ACCUMULATE, uint32_t, add_single(a, b, true))     \
    X(add_f64, "add", "f64", ACCUMULATE, double, a + b)                           \
    HALF_RULES(X, add, ACCUMULATE)                                                \
    HALF_RULES(X, min, BOUND)                                                     \
    HALF_RULES(X, max, BOUND)

#define X(name, modifier, types, kind, type, value)                        \
    static bool name(void *cell, const void *b_bytes, const void *c_bytes) \
    {                                                                      \
        type a, b, c;                                                      \
        memcpy(&a, cell, sizeof a);                                        \
        memcpy(&b, b_bytes, sizeof b);                                     \
        memcpy(&c, c_bytes, sizeof c);                                     \
        if (ATOMIC_##kind == ATOMIC_COMPARE && a != b)                     \
            return false;                                                  \
        a = value;                                                         \
        memcpy(cell, &a, sizeof a);                                        \
        return true;                                                       \
    }
RULES(X)
#undef X

static const struct {
    const char *modifier, *types;
    enum atomic_operation operation;
    atomic_rule *rule;
} TABLE[] = {
#define X(name, modifier, types, kind, type, value) {modifier, types, ATOMIC_##kind, name},
    RULES(X)
#undef X
};

#define COMPARE_AND_SWAP(type)                                                                              \
    if (size == sizeof(type) && (uintptr_t)cell % size == 0) {                                              \
        type seen, next;                                                                                    \
        memcpy(&seen, old, sizeof seen);                                                                    \
        bool writes;                                                                                        \
        do {                                                                                                \
            next = seen;                                                                                    \
            writes = rule(&next, b, c);                                                                     \
        } while (writes && !__atomic_compare_exchange_n((type *)cell, &seen, next, false, __ATOMIC_SEQ_CST, \
                                                        __ATOMIC_SEQ_CST));                                 \
        memcpy(old, &seen, sizeof seen);                                                                    \
        return writes;                                                                                      \
    }

bool atomic_beside_host(atomic_rule *rule, void *cell, void *old, const void *b, const void *c, size_t size)
{
    COMPARE_AND_SWAP(uint16_t)
    COMPARE_AND_SWAP(uint32_t)
    COMPARE_AND_SWAP(uint64_t)
    return rule(cell, b, c);
}

// Only in global memory does a float sum flush subnormal numbers to zero.
void atomic_prepare(struct access_request *request, unsigned rule)
{
    request->access.operation = TABLE[rule].operation;
    request->atomic.rule = TABLE[rule].rule;
    request->atomic.global_rule = TABLE[rule].rule == add_f32 ? add_f32_flushing : TABLE[rule].rule;
}

static int find_rule(const struct ptx_instruction *instruction)
{
    const char *type = ptx_type_spelling(instruction->types[0]);
    for (size_t i = 0; i < COUNT_OF(TABLE); i++)
        if (ptx_has(instruction, TABLE[i].modifier) && ptx_word_position(type, TABLE[i].types) >= 0)
            return (int)i;
    return -1;
}

static const struct ptx_operand *element_of(const struct ptx_operand *operand, uint32_t index)
{
    return operand->kind == PTX_OPERAND_VECTOR && index < operand->count ? &operand->items[index] : operand;
}

// Each element of a vector is an atomic of its own.
static void emit_atomic(struct binder *binder, const struct ptx_instruction *instruction, unsigned rule,
                        uint32_t index)
{
    enum ptx_type type = instruction->types[0];
    uint32_t size = ptx_type_bits(type) / 8;
    const struct ptx_operand *result =
        ptx_is(instruction, "atom") ? element_of(instruction->operands, index) : NULL;
    const struct ptx_operand *operands = instruction->operands + (result != NULL);
    struct op op = {.run = SIMD_PICK(bind_simd_level(binder), access_handler)(ACCESS_ATOMIC)};
    access_bind(binder, instruction, &operands[0], (uint64_t)index * size, &op);
    op.rows[1] = bind_source(binder, element_of(&operands[1], index), type);
    op.rows[2] =
        TABLE[rule].operation == ATOMIC_COMPARE ? bind_source(binder, &operands[2], type) : op.rows[1];
    union access_mode mode = {op.mode};
    mode.order = mode.order == ORDER_PLAIN ? ORDER_RELAXED : mode.order;
    mode.element_size = type == PTX_B128 ? sizeof(uint64_t) : size;
    mode.elements = type == PTX_B128 ? 2 : 1;
    mode.result_unused = !result || bind_is_unread(binder, result);
    mode.polls = !mode.result_unused;
    mode.rule = rule;
    op.mode = mode.bits;
    if (!mode.result_unused)
        op.rows[0] = bind_result(binder, result, type);
    emit(binder, op, FLOW_OWN);
}

bool select_atomic(struct binder *binder, const struct ptx_instruction *instruction)
{
    int rule = find_rule(instruction);
    if (rule < 0 || ptx_has(instruction, "async") ||
        instruction->operand_count <
            2U + ptx_is(instruction, "atom") + (TABLE[rule].operation == ATOMIC_COMPARE))
        return false;
    for (uint32_t i = 0; i < UINT32_C(1) << (ptx_choice(instruction, "v2 v4 v8") + 1); i++)
        emit_atomic(binder, instruction, (unsigned)rule, i);
    return true;
}

OP_HANDLER(fence)
{
    launch_needs_its_turn(warp->launch);
    watch_fence(warp->watch, warp->index, mask, (enum access_order)op->rows[0],
                (enum access_scope)op->rows[1]);
}

bool select_fence(struct binder *binder, const struct ptx_instruction *instruction)
{
    if (!binder->kernel->executor->config.watch || ptx_has(instruction, "proxy"))
        return true;
    enum access_order order = ptx_has(instruction, "acquire")   ? ORDER_ACQUIRE
                              : ptx_has(instruction, "release") ? ORDER_RELEASE
                                                                : ORDER_ACQUIRE_RELEASE;
    emit(binder, (struct op){fence, .rows = {order, access_scope_of(instruction)}}, FLOW_OWN);
    return true;
}
