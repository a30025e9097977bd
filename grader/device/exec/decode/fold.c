#include "device/exec/decode/passes.h"

// Positions count instructions from 1, so that 0 is "never".
struct register_state {
    uint32_t reads, writes;
    uint32_t written_at;
    uint32_t indexed_reads;
    bool is_array; // it holds one address in every thread of a launch
};

struct folder {
    struct arena *arena;
    struct ptx_body *body;
    const struct ptx_function *function;
    struct register_state *registers;
    uint32_t position;
    uint32_t last_label; // control cannot join after this position
};

static void count_use(void *context, struct ptx_operand *operand, bool written)
{
    struct folder *folder = context;
    folder->registers[operand->index].reads += !written;
    folder->registers[operand->index].writes += written;
}

static void note_write(void *context, struct ptx_operand *operand, bool written)
{
    struct folder *folder = context;
    if (written)
        folder->registers[operand->index].written_at = folder->position;
}

// The wide `opcode` of a register and a literal that made the operand, if that register still holds the same.
static struct ptx_instruction *find_scaling(const struct folder *folder, const struct ptx_operand *operand,
                                            const char *opcode, uint32_t operand_count)
{
    uint32_t position =
        operand->kind == PTX_OPERAND_REGISTER ? folder->registers[operand->index].written_at : 0;
    if (position < folder->last_label)
        return NULL;
    struct ptx_instruction *scaling = &folder->body->instructions[position - 1];
    const struct ptx_operand *operands = scaling->operands;
    bool fits = !scaling->guarded && scaling->operand_count == operand_count &&
                ptx_type_bits(scaling->types[0]) == 32 && ptx_is(scaling, opcode) &&
                ptx_has(scaling, "wide") && operands[0].kind == PTX_OPERAND_REGISTER &&
                operands[1].kind == PTX_OPERAND_REGISTER && operands[2].kind == PTX_OPERAND_INTEGER;
    return fits && folder->registers[operands[1].index].written_at < position ? scaling : NULL;
}

static void fold_sum(struct folder *folder, struct ptx_instruction *sum)
{
    if (sum->operand_count != 3 || sum->modifier_count ||
        (sum->types[0] != PTX_S64 && sum->types[0] != PTX_U64) || !ptx_is(sum, "add"))
        return;
    for (unsigned side = 1; side <= 2; side++) {
        struct ptx_instruction *scaling = find_scaling(folder, &sum->operands[side], "mul", 3);
        if (!scaling)
            continue;
        const struct ptx_operand operands[] = {sum->operands[0], scaling->operands[1], scaling->operands[2],
                                               sum->operands[3 - side]};
        sum->operands = memcpy(arena_alloc(folder->arena, sizeof operands), operands, sizeof operands);
        sum->operand_count = COUNT_OF(operands);
        sum->opcode = "mad";
        sum->spelling = arena_printf(folder->arena, "mad%s", scaling->spelling + strlen("mul"));
        sum->modifiers = scaling->modifiers;
        sum->modifier_count = scaling->modifier_count;
        sum->types[0] = scaling->types[0];
        scaling->removed = --folder->registers[scaling->operands[0].index].reads == 0;
        return;
    }
}

static bool is_array(const struct folder *folder, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_VARIABLE)
        return operand->variable->space == PTX_GLOBAL || operand->variable->space == PTX_CONST;
    return operand->kind == PTX_OPERAND_REGISTER && folder->registers[operand->index].is_array;
}

static void note_array(struct folder *folder, const struct ptx_instruction *instruction)
{
    const struct ptx_operand *to = instruction->operands;
    if (instruction->guarded || instruction->operand_count != 2 || to->kind != PTX_OPERAND_REGISTER ||
        folder->registers[to->index].writes != 1)
        return;
    const struct ptx_operand *from = to + 1;
    if (ptx_is(instruction, "mov cvta"))
        folder->registers[to->index].is_array = is_array(folder, from);
    else if (ptx_is(instruction, "ld") && from->kind == PTX_OPERAND_ADDRESS &&
             from->items->kind == PTX_OPERAND_VARIABLE)
        folder->registers[to->index].is_array =
            ptx_is_kernel_parameter(folder->function, from->items->variable);
}

static void fold_access(struct folder *folder, struct ptx_instruction *access)
{
    note_array(folder, access);
    enum ptx_space space = ptx_space_of(access);
    if (access->guarded || access->operand_count != 2 || !ptx_is(access, "ld st") ||
        (space != PTX_GLOBAL && space != PTX_GENERIC && space != PTX_CONST))
        return;
    const struct ptx_operand *address = &access->operands[ptx_is(access, "ld")];
    struct ptx_instruction *indexing =
        address->kind == PTX_OPERAND_ADDRESS ? find_scaling(folder, address->items, "mad", 4) : NULL;
    unsigned size = ptx_type_bits(access->types[0]) / 8;
    if (!indexing || !is_array(folder, &indexing->operands[3]) || ptx_has(access, "v2 v4 v8") ||
        indexing->operands[2].value != size || (size != sizeof(uint32_t) && size != sizeof(uint64_t)))
        return;
    access->indexing = indexing;
    struct register_state *made = &folder->registers[address->items->index];
    indexing->removed = ++made->indexed_reads == made->reads && made->writes == 1;
}

static void fold_each(struct folder folder, void (*fold)(struct folder *, struct ptx_instruction *))
{
    struct ptx_body *body = folder.body;
    folder.registers = ARENA_ARRAY(folder.arena, struct register_state, body->register_count);
    folder.last_label = 1;
    bool *labelled = ARENA_ARRAY(folder.arena, bool, (size_t)body->instruction_count + 1);
    for (uint32_t i = 0; i < body->label_count; i++)
        labelled[body->labels[i].instruction] = true;
    for (uint32_t i = 0; i < body->instruction_count; i++)
        ptx_visit_registers(&body->instructions[i], count_use, &folder);
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        folder.position = i + 1;
        folder.last_label = labelled[i] ? folder.position : folder.last_label;
        fold(&folder, &body->instructions[i]);
        ptx_visit_registers(&body->instructions[i], note_write, &folder);
    }
}

void fold_indexing(struct arena *arena, struct ptx_body *body)
{
    fold_each((struct folder){.arena = arena, .body = body}, fold_sum);
}

void fold_accesses(struct arena *arena, const struct ptx_function *function, struct ptx_body *body)
{
    fold_each((struct folder){.arena = arena, .body = body, .function = function}, fold_access);
    for (struct ptx_instruction *at = body->instructions; at < body->instructions + body->instruction_count;
         at++)
        if (at->indexing && !at->indexing->removed)
            at->indexing = NULL;
}
