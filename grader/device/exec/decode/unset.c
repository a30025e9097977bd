#include "device/exec/decode/passes.h"

enum {
    MAX_PASSES = 16
};

struct analysis {
    bool *may_be_set;
    const struct ptx_instruction **computed_at;
    bool changed;
};

// Bit operations are left out, since they can mask garbage off.
static bool is_arithmetic(const struct ptx_instruction *instruction)
{
    return !ptx_has(instruction, "wide and or xor") &&
           ptx_is(instruction, "add sub mul mad fma div min max neg abs sqrt rsqrt rcp ex2 lg2 sin cos setp");
}

static bool is_unset(const struct analysis *analysis, const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_REGISTER && !analysis->may_be_set[operand->index];
}

static bool makes_garbage(const struct analysis *analysis, const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    uint32_t count = instruction->operand_count;
    if (instruction->removed || count < 2 || !is_unset(analysis, operands))
        return false;
    if (ptx_is(instruction, "selp") && count == 4)
        return is_unset(analysis, &operands[3]) ||
               (is_unset(analysis, &operands[1]) && is_unset(analysis, &operands[2]));
    if (ptx_is(instruction, "mov cvt"))
        return count == 2 && is_unset(analysis, &operands[1]);
    for (uint32_t i = 1; i < count; i++)
        if (is_unset(analysis, &operands[i]))
            return is_arithmetic(instruction);
    return false;
}

static void note_set(void *context, struct ptx_operand *operand, bool written)
{
    struct analysis *analysis = context;
    if (written && !analysis->may_be_set[operand->index])
        analysis->changed = analysis->may_be_set[operand->index] = true;
}

static void spread_values(struct analysis *analysis, struct ptx_instruction *instruction)
{
    if (!makes_garbage(analysis, instruction))
        ptx_visit_registers(instruction, note_set, analysis);
}

static void spread_arithmetic(struct analysis *analysis, struct ptx_instruction *instruction)
{
    if (!makes_garbage(analysis, instruction))
        return;
    const struct ptx_instruction **first = &analysis->computed_at[instruction->operands->index];
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const struct ptx_operand *source = &instruction->operands[i];
        const struct ptx_instruction *at = i == 0 ? (is_arithmetic(instruction) ? instruction : NULL)
                                           : is_unset(analysis, source) ? analysis->computed_at[source->index]
                                                                        : NULL;
        if (at && (!*first || at < *first)) {
            *first = at;
            analysis->changed = true;
        }
    }
}

// False if it did not settle.
static bool spread(struct analysis *analysis, struct ptx_body *body,
                   void (*rule)(struct analysis *, struct ptx_instruction *))
{
    analysis->changed = true;
    for (unsigned pass = 0; analysis->changed && pass < MAX_PASSES; pass++) {
        analysis->changed = false;
        for (uint32_t i = 0; i < body->instruction_count; i++)
            rule(analysis, &body->instructions[i]);
    }
    return !analysis->changed;
}

const struct ptx_instruction **unset_find(struct arena *arena, struct ptx_body *body)
{
    struct analysis analysis = {
        .may_be_set = ARENA_ARRAY(arena, bool, body->register_count),
        .computed_at = ARENA_ARRAY(arena, const struct ptx_instruction *, body->register_count),
    };
    if (spread(&analysis, body, spread_values))
        spread(&analysis, body, spread_arithmetic);
    return analysis.computed_at;
}

bool unset_passes_on(const struct ptx_instruction *const *unset, const struct ptx_instruction *instruction)
{
    return ptx_writes_first_operand(instruction) && instruction->operands->kind == PTX_OPERAND_REGISTER &&
           unset[instruction->operands->index];
}
