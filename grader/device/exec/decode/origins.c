#include "device/exec/decode/passes.h"

// A bit for each entry of the table, and these two.
typedef uint64_t origin_set;
#define PLAIN (UINT64_C(1) << 63)  // may be a number that no variable's address went into
#define LOADED (UINT64_C(1) << 62) // may be a pointer from anywhere
#define UNKNOWN UINT64_MAX

enum {
    MAX_ORIGINS = 62,
    MAX_PASSES = 12,
};

enum rule {
    RULE_NONE,
    RULE_PARAMETER,
    RULE_LOAD,
    RULE_CHOICE, // one of its sources
    RULE_ADD,
    RULE_SUBTRACT,
    RULE_MULTIPLY_ADD,
    RULE_SCALE, // an index
    RULE_OTHER,
};

struct origins {
    origin_set *registers;
    struct origin table[MAX_ORIGINS];
    unsigned count;
    origin_set shared, written;
    bool changed;
};

static origin_set find_origin(const struct origins *origins, const struct ptx_variable *variable,
                              uint32_t offset)
{
    for (unsigned i = 0; i < origins->count; i++)
        if (origins->table[i].variable == variable && origins->table[i].offset == offset)
            return UINT64_C(1) << i;
    return UNKNOWN;
}

static origin_set add_origin(struct origins *origins, const struct ptx_variable *variable, uint32_t offset)
{
    origin_set bit = find_origin(origins, variable, offset);
    if (bit != UNKNOWN || origins->count == MAX_ORIGINS)
        return bit;
    bit = UINT64_C(1) << origins->count;
    origins->table[origins->count++] = (struct origin){variable, offset};
    origins->shared |= variable->space == PTX_SHARED ? bit : 0;
    return bit;
}

static origin_set origins_of(const struct origins *origins, const struct ptx_operand *operand)
{
    switch (operand->kind) {
    case PTX_OPERAND_REGISTER:
        return origins->registers[operand->index];
    case PTX_OPERAND_VARIABLE:
        return operand->variable->space == PTX_PARAM ? PLAIN | LOADED
                                                     : find_origin(origins, operand->variable, 0);
    case PTX_OPERAND_ADDRESS:
        return origins_of(origins, operand->items);
    case PTX_OPERAND_VECTOR: // halves put together
        return PLAIN | LOADED;
    default:
        return PLAIN;
    }
}

static bool loads_kernel_pointers(const struct ptx_body *body, const struct ptx_instruction *instruction)
{
    if (!body->function->is_kernel || !ptx_is(instruction, "ld") || instruction->operand_count != 2 ||
        instruction->operands[1].kind != PTX_OPERAND_ADDRESS || ptx_type_bits(instruction->types[0]) != 64)
        return false;
    const struct ptx_operand *address = &instruction->operands[1], *base = address->items;
    uint64_t size = sizeof(uint64_t) * (instruction->operands[0].count ? instruction->operands[0].count : 1);
    return base->kind == PTX_OPERAND_VARIABLE && base->variable->in_body &&
           base->variable->index < body->function->parameter_count && address->value < base->variable->size &&
           address->value + size <= base->variable->size;
}

static enum rule rule_for(const struct ptx_body *body, const struct ptx_instruction *instruction)
{
    uint32_t count = instruction->operand_count;
    if (instruction->removed || !ptx_writes_first_operand(instruction))
        return RULE_NONE;
    if (loads_kernel_pointers(body, instruction))
        return RULE_PARAMETER;
    if (ptx_is(instruction, "ld ldu atom shfl call"))
        return RULE_LOAD;
    if (instruction->operands[0].kind != PTX_OPERAND_REGISTER)
        return RULE_OTHER;
    if ((count == 2 && ptx_is(instruction, "mov cvta cvt")) || (count == 4 && ptx_is(instruction, "selp")))
        return RULE_CHOICE;
    if (count == 3 && ptx_is(instruction, "add sub"))
        return ptx_is(instruction, "add") ? RULE_ADD : RULE_SUBTRACT;
    if (count == 4 && ptx_is(instruction, "mad"))
        return RULE_MULTIPLY_ADD;
    return ptx_is(instruction, "mul shl") ? RULE_SCALE : RULE_OTHER;
}

static origin_set sum_of(origin_set a, origin_set b)
{
    return ((a | b) & ~PLAIN) | (a & b & PLAIN);
}

static origin_set result_of(const struct origins *origins, const struct ptx_instruction *instruction,
                            enum rule rule)
{
    origin_set sources[3] = {0}, all = 0;
    for (uint32_t i = 1; i < instruction->operand_count; i++) {
        origin_set source = origins_of(origins, &instruction->operands[i]);
        all |= source;
        if (i <= COUNT_OF(sources))
            sources[i - 1] = source;
    }
    switch (rule) {
    case RULE_LOAD:
        return ptx_type_bits(instruction->types[0]) >= 64 ? PLAIN | LOADED : PLAIN;
    case RULE_CHOICE:
        return sources[0] | sources[1];
    case RULE_ADD:
        return sum_of(sources[0], sources[1]);
    case RULE_SUBTRACT:
        return sources[1] & origins->shared ? all | PLAIN : sum_of(sources[0], sources[1]);
    case RULE_MULTIPLY_ADD:
        return sources[2] | ((sources[0] | sources[1]) & origins->shared ? PLAIN : 0);
    case RULE_SCALE:
        return PLAIN | (all & origins->shared);
    default:
        return PLAIN | all;
    }
}

static void widen(struct origins *origins, const struct ptx_operand *result, origin_set more)
{
    for (uint32_t i = 0; i < result->count; i++)
        widen(origins, &result->items[i], more);
    if (result->kind != PTX_OPERAND_REGISTER)
        return;
    origins->changed |= (more & ~origins->registers[result->index]) != 0;
    origins->registers[result->index] |= more;
}

static void seed(struct origins *origins, const struct ptx_instruction *instruction, enum rule rule)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const struct ptx_operand *operand = &instruction->operands[i];
        operand = operand->kind == PTX_OPERAND_ADDRESS ? operand->items : operand;
        if (operand->kind == PTX_OPERAND_VARIABLE && operand->variable->space != PTX_PARAM)
            add_origin(origins, operand->variable, 0);
    }
    if (rule != RULE_PARAMETER)
        return;
    const struct ptx_operand *result = &instruction->operands[0], *address = &instruction->operands[1];
    for (uint32_t i = 0; i == 0 || i < result->count; i++) {
        uint32_t offset = (uint32_t)(address->value + i * sizeof(uint64_t));
        widen(origins, result->count ? &result->items[i] : result,
              PLAIN | add_origin(origins, address->items->variable, offset));
    }
}

struct origins *origins_trace(struct arena *arena, const struct ptx_body *body)
{
    struct origins *origins = ARENA_NEW(arena, struct origins);
    origins->registers = ARENA_ARRAY(arena, origin_set, body->register_count);
    unsigned char *rules = arena_alloc(arena, body->instruction_count);
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        rules[i] = (unsigned char)rule_for(body, &body->instructions[i]);
        seed(origins, &body->instructions[i], rules[i]);
    }
    origins->changed = true;
    for (unsigned pass = 0; origins->changed && pass < MAX_PASSES; pass++) {
        origins->changed = false;
        for (uint32_t i = 0; i < body->instruction_count; i++)
            if (rules[i] != RULE_NONE && rules[i] != RULE_PARAMETER)
                widen(origins, body->instructions[i].operands,
                      result_of(origins, &body->instructions[i], rules[i]));
    }
    for (uint32_t i = 0; origins->changed && i < body->register_count; i++)
        origins->registers[i] = UNKNOWN;
    return origins;
}

const struct ptx_variable *origins_shared_variable(const struct origins *origins,
                                                   const struct ptx_operand *address)
{
    origin_set set = origins_of(origins, address), shared = set & origins->shared;
    if ((set & PLAIN) || !shared || (shared & (shared - 1)))
        return NULL;
    return origins->table[__builtin_ctzll(shared)].variable;
}

bool origins_note_write(struct origins *origins, const struct ptx_operand *address)
{
    origin_set set = origins_of(origins, address) & ~PLAIN;
    origins->written |= set;
    return set && !(set & LOADED);
}

bool origins_next_written(const struct origins *origins, unsigned *position, struct origin *origin)
{
    while (*position < origins->count) {
        unsigned at = (*position)++;
        if (origins->written >> at & 1) {
            *origin = origins->table[at];
            return true;
        }
    }
    return false;
}
