#include "device/exec/decode/block_layout.h"

enum {
    EDGES_FOR_AN_INSTRUCTION = 16,
    SPARE_EDGES = 1 << 16,
};

struct flow_node {
    uint32_t *predecessors;
    uint32_t predecessor_count;
    uint32_t entered, left; // the times of the depth-first search; 0 when it is unreachable
    uint32_t next_successor;
    uint32_t loop;      // the header of the innermost loop around it, other than its own
    uint32_t outermost; // union-find: towards the header of the outermost loop found so far
    uint32_t first_member, next_member;
    unsigned traits;
};

struct sorter {
    struct arena *arena;
    const struct ptx_body *body;
    struct block_layout *layout;
    struct flow_node *nodes;
    uint32_t *postorder, *stack;
    uint32_t reached;
};

bool layout_is_branch(const struct ptx_instruction *instruction)
{
    uint32_t count = instruction->operand_count;
    return ((count == 1 && ptx_is(instruction, "bra")) || (count == 2 && ptx_is(instruction, "brx"))) &&
           instruction->operands[count - 1].kind == PTX_OPERAND_LABEL;
}

static bool ends_block(const struct ptx_instruction *instruction)
{
    return layout_is_branch(instruction) || (!instruction->guarded && ptx_is(instruction, "ret exit trap"));
}

static void split_blocks(struct sorter *sorter)
{
    const struct ptx_body *body = sorter->body;
    struct block_layout *layout = sorter->layout;
    uint32_t count = body->instruction_count;
    bool *starts = ARENA_ARRAY(sorter->arena, bool, (size_t)count + 1);
    starts[0] = starts[count] = true;
    for (uint32_t i = 0; i < count; i++) {
        const struct ptx_instruction *instruction = &body->instructions[i];
        starts[i + 1] |= ends_block(instruction);
        if (layout_is_branch(instruction) && instruction->operand_count == 1)
            starts[body->labels[instruction->operands[0].index].instruction] = true;
    }
    for (uint32_t i = 0; i < body->label_count; i++)
        for (uint32_t j = 0; j < body->labels[i].target_count; j++)
            starts[body->labels[body->labels[i].targets[j]].instruction] = true;

    layout->block_of = ARENA_ARRAY(sorter->arena, uint32_t, (size_t)count + 1);
    for (uint32_t i = 0; i <= count; i++) {
        if (starts[i])
            ARENA_PUSH(sorter->arena, layout->blocks, layout->block_count)->first = i;
        layout->block_of[i] = layout->block_count - 1;
        layout->blocks[layout->block_count - 1].end = i < count ? i + 1 : count;
    }
}

static void add_edge(struct sorter *sorter, uint32_t from, uint32_t instruction)
{
    struct basic_block *block = &sorter->layout->blocks[from];
    uint32_t to = sorter->layout->block_of[instruction];
    *ARENA_PUSH(sorter->arena, block->successors, block->successor_count) = to;
    *ARENA_PUSH(sorter->arena, sorter->nodes[to].predecessors, sorter->nodes[to].predecessor_count) = from;
}

static bool link_blocks(struct sorter *sorter)
{
    const struct ptx_body *body = sorter->body;
    uint64_t edges = 0;
    for (uint32_t from = 0; from + 1 < sorter->layout->block_count; from++) {
        struct basic_block *block = &sorter->layout->blocks[from];
        const struct ptx_instruction *last = &body->instructions[block->end - 1];
        if (layout_is_branch(last)) {
            const struct ptx_label *label = &body->labels[last->operands[last->operand_count - 1].index];
            if (last->operand_count == 1)
                add_edge(sorter, from, label->instruction);
            for (uint32_t i = 0; last->operand_count == 2 && i < label->target_count; i++)
                add_edge(sorter, from, body->labels[label->targets[i]].instruction);
        }
        block->falls_through = last->guarded || !ends_block(last);
        if (block->falls_through)
            add_edge(sorter, from, block->end);
        edges += block->successor_count;
        if (edges > (uint64_t)body->instruction_count * EDGES_FOR_AN_INSTRUCTION + SPARE_EDGES)
            return false;
    }
    return true;
}

// The block that a branch falls into is searched last, so that it comes first in reverse postorder.
static void search(struct sorter *sorter)
{
    uint32_t depth = 0, time = 0;
    sorter->stack[depth++] = 0;
    sorter->nodes[0].entered = ++time;
    while (depth) {
        uint32_t at = sorter->stack[depth - 1];
        const struct basic_block *block = &sorter->layout->blocks[at];
        struct flow_node *node = &sorter->nodes[at];
        if (node->next_successor == block->successor_count) {
            node->left = ++time;
            sorter->postorder[sorter->reached++] = at;
            depth--;
            continue;
        }
        uint32_t next = block->successors[node->next_successor++];
        if (!sorter->nodes[next].entered) {
            sorter->nodes[next].entered = ++time;
            sorter->stack[depth++] = next;
        }
    }
}

static bool descends_from(const struct flow_node *node, const struct flow_node *ancestor)
{
    return node->entered >= ancestor->entered && node->left <= ancestor->left;
}

static uint32_t outermost(struct flow_node *nodes, uint32_t at)
{
    while (nodes[at].outermost != at) {
        nodes[at].outermost = nodes[nodes[at].outermost].outermost;
        at = nodes[at].outermost;
    }
    return at;
}

static enum latch_kind latch_for(unsigned traits, bool one_way_back)
{
    if ((traits & TRAIT_READS_CLOCK) && !(traits & (TRAIT_LOADS | TRAIT_STORES | TRAIT_POLLS)))
        return LATCH_TIMING;
    if (traits & TRAIT_POLLS)
        return LATCH_POLLING;
    if ((traits & TRAIT_FENCES) && !(traits & TRAIT_STORES))
        return LATCH_FENCING;
    return one_way_back ? LATCH_NONE : LATCH_PLAIN;
}

// Walks back from the edges that return to `header`, taking each inner loop as one block. A way in from the
// side is ignored: that can only make lanes meet later.
static void collect_loop(struct sorter *sorter, uint32_t header)
{
    struct flow_node *nodes = sorter->nodes;
    struct basic_block *block = &sorter->layout->blocks[header];
    uint32_t depth = 0, back_edges = 0;
    sorter->stack[depth++] = header;
    while (depth) {
        uint32_t at = sorter->stack[--depth];
        nodes[header].traits |= nodes[at].traits;
        for (uint32_t i = 0; i < nodes[at].predecessor_count; i++) {
            uint32_t from = nodes[at].predecessors[i];
            if (!descends_from(&nodes[from], &nodes[header]))
                continue;
            if (at == header) {
                back_edges++;
                block->last_back_edge = from;
            }
            uint32_t member = outermost(nodes, from);
            if (member == header)
                continue;
            nodes[member].loop = nodes[member].outermost = header;
            sorter->stack[depth++] = member;
        }
    }
    uint32_t from = block->last_back_edge;
    bool from_own_end =
        from == header || (nodes[from].loop == header && !sorter->layout->blocks[from].is_header);
    block->is_header = back_edges > 0;
    block->latch = back_edges ? latch_for(nodes[header].traits, back_edges == 1 && from_own_end) : LATCH_NONE;
}

static void add_step(struct sorter *sorter, uint32_t block, bool ends_loop)
{
    struct block_layout *layout = sorter->layout;
    if (!ends_loop)
        layout->blocks[block].position = layout->step_count;
    *ARENA_PUSH(sorter->arena, layout->steps, layout->step_count) = (struct layout_step){block, ends_loop};
}

// The members of each loop, and those of none, go in reverse postorder.
static void lay_out(struct sorter *sorter)
{
    struct flow_node *nodes = sorter->nodes;
    uint32_t at = NO_BLOCK;
    for (uint32_t i = 0; i < sorter->reached; i++) {
        uint32_t block = sorter->postorder[i];
        uint32_t *list = nodes[block].loop == NO_BLOCK ? &at : &nodes[nodes[block].loop].first_member;
        nodes[block].next_member = *list;
        *list = block;
    }
    while (at != NO_BLOCK) {
        add_step(sorter, at, false);
        if (nodes[at].first_member != NO_BLOCK) {
            at = nodes[at].first_member;
            continue;
        }
        for (;; at = nodes[at].loop) {
            if (sorter->layout->blocks[at].is_header)
                add_step(sorter, at, true);
            if (nodes[at].next_member != NO_BLOCK || nodes[at].loop == NO_BLOCK)
                break;
        }
        at = nodes[at].next_member;
    }
}

bool layout_blocks(struct arena *arena, const struct ptx_body *body, const unsigned char *traits,
                   struct block_layout *layout)
{
    *layout = (struct block_layout){0};
    struct sorter sorter = {.arena = arena, .body = body, .layout = layout};
    split_blocks(&sorter);
    sorter.nodes = ARENA_ARRAY(arena, struct flow_node, layout->block_count);
    sorter.postorder = ARENA_ARRAY(arena, uint32_t, layout->block_count);
    sorter.stack = ARENA_ARRAY(arena, uint32_t, layout->block_count);
    for (uint32_t i = 0; i < layout->block_count; i++)
        sorter.nodes[i] = (struct flow_node){.loop = NO_BLOCK, .outermost = i, .first_member = NO_BLOCK};
    for (uint32_t i = 0; i < body->instruction_count; i++)
        sorter.nodes[layout->block_of[i]].traits |= traits[i];
    if (!link_blocks(&sorter))
        return false;
    search(&sorter);
    for (uint32_t i = 0; i < sorter.reached; i++)
        collect_loop(&sorter, sorter.postorder[i]);
    lay_out(&sorter);
    return true;
}
