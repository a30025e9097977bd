#include "device/exec/decode/passes.h"

// These bound hostile code.
enum {
    MOST_WORDS = 1 << 20,
    MOST_PASSES = 32,
};

// Sets of registers, for one basic block.
struct block_registers {
    uint64_t *live; // may be read before they are written, from its start on
    uint64_t *written;
    bool is_guarded; // the instruction in hand
};

static void note_register(void *context, struct ptx_operand *operand, bool written)
{
    struct block_registers *sets = context;
    uint64_t word = operand->index / 64, bit = UINT64_C(1) << operand->index % 64;
    if (!written)
        sets->live[word] |= bit & ~sets->written[word];
    else if (!sets->is_guarded)
        sets->written[word] |= bit;
}

static bool spread_back(const struct block_layout *layout, struct block_registers *sets, size_t words)
{
    uint64_t added = 0;
    for (uint32_t number = layout->block_count; number-- > 0;) {
        const struct basic_block *block = &layout->blocks[number];
        for (uint32_t edge = 0; edge < block->successor_count; edge++) {
            for (size_t i = 0; i < words; i++) {
                uint64_t live = sets[block->successors[edge]].live[i] & ~sets[number].written[i];
                added |= live & ~sets[number].live[i];
                sets[number].live[i] |= live;
            }
        }
    }
    return added != 0;
}

bool may_read_leftovers(struct arena *arena, struct ptx_body *body, const struct block_layout *layout)
{
    size_t words = body->register_count / 64 + 1, edges = 0;
    for (uint32_t i = 0; i < layout->block_count; i++)
        edges += layout->blocks[i].successor_count + 1;
    if (words * edges > MOST_WORDS)
        return true;
    struct block_registers *sets = ARENA_ARRAY(arena, struct block_registers, layout->block_count);
    for (uint32_t i = 0; i < layout->block_count; i++) {
        sets[i].live = ARENA_ARRAY(arena, uint64_t, 2 * words);
        sets[i].written = sets[i].live + words;
    }
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        struct ptx_instruction *instruction = &body->instructions[i];
        struct block_registers *own = &sets[layout->block_of[i]];
        // These read the registers of lanes that have exited.
        if (ptx_is(instruction, "wmma mma ldmatrix stmatrix movmatrix"))
            return true;
        own->is_guarded = instruction->guarded;
        if (instruction->indexing)
            ptx_visit_registers(instruction->indexing, note_register, own);
        if (!instruction->removed)
            ptx_visit_registers(instruction, note_register, own);
    }
    for (unsigned pass = 0; spread_back(layout, sets, words); pass++)
        if (pass == MOST_PASSES)
            return true;
    uint64_t live = 0;
    for (size_t i = 0; i < words; i++)
        live |= sets[0].live[i];
    return live != 0;
}
