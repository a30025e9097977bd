// Turns a function's instructions into ops.
#include "device/exec/decode/block_layout.h"
#include "device/exec/decode/counting.h"
#include "device/exec/decode/passes.h"
#include "device/exec/isa/isa.h"
#include "device/exec/ops/branch.h"
#include "device/exec/ops/select.h"
#include "device/exec/ops/unset.h"

enum {
    MAX_RUN = 256, // ops between control ops; see CHAIN_FUEL
    OP_ALIGNMENT = 64,
};

// Every opcode that is not here is the instruction set's.
static const struct family {
    const char *opcodes;
    op_selector *select;
    bool controls; // it may end a chain, so a guard must branch around it
} FAMILIES[] = {
    {"ld ldu", select_load, false},
    {"st", select_store, false},
    {"mov", select_move, false},
    {"cvta", select_convert_address, false},
    {"isspacep", select_test_space, false},
    {"atom red", select_atomic, false},
    {"membar fence", select_fence, false},
    {"mbarrier", select_mbarrier, false},
    {"cp", select_copy, false},
    {"activemask", select_active_mask, false},
    {"alloca stacksave stackrestore", select_stack, false},
    {"nanosleep", select_sleep, false},
    {"prefetch prefetchu discard applypriority createpolicy griddepcontrol pmevent setmaxnreg", select_hint,
     false},
    {"trap brkpt", select_trap, false},
    {"ret exit", select_return, true},
    {"call", select_call, true},
    {"bar barrier", select_barrier, true},
    {"shfl vote match redux elect", select_collective, true},
    {"wmma mma ldmatrix stmatrix movmatrix", select_matrix, true},
};

// A jump whose distance is known only when every block is laid out.
struct patch {
    uint32_t op;
    uint32_t node;
    int32_t *entry; // in a jump table; NULL for the op's own target
};

struct decoder {
    struct binder binder;
    struct ptx_body *body;
    struct block_layout layout;
    uint32_t *node_ops; // where each block starts, and after those, each block's latch
    uint32_t *block_sites;
    struct patch *patches;
    size_t patch_count;
    const struct ptx_instruction **unset; // by register; NULL when unwatched
    struct code_mark *const *marks;       // by instruction, or NULL
    uint32_t instruction;                 // the one being counted
};

// What is known beforehand

static void count_register(void *context, struct ptx_operand *operand, bool written)
{
    struct decoder *decoder = context;
    struct register_use *use = &decoder->binder.registers[operand->index];
    use->writes += written;
    use->reads += !written;
}

static void keep_register(void *context, struct ptx_operand *operand, bool written)
{
    struct decoder *decoder = context;
    decoder->binder.registers[operand->index].is_kept |= !written;
}

// Not through visit_all_registers, which would take an index folded into a store for something stored.
static void find_kept_registers(struct decoder *decoder)
{
    for (uint32_t i = 0; i < decoder->body->instruction_count; i++)
        if (ptx_is(&decoder->body->instructions[i], "st mov selp and or"))
            ptx_visit_registers(&decoder->body->instructions[i], keep_register, decoder);
}

static void find_called_registers(struct decoder *decoder)
{
    for (uint32_t i = 0; i < decoder->body->instruction_count; i++) {
        const struct ptx_instruction *call = &decoder->body->instructions[i];
        for (uint32_t k = 0; k < call->operand_count && ptx_is(call, "call"); k++)
            if (call->operands[k].kind == PTX_OPERAND_REGISTER)
                decoder->binder.registers[call->operands[k].index].is_called = true;
    }
}

static void span_register(void *context, struct ptx_operand *operand, bool written)
{
    struct decoder *decoder = context;
    struct register_use *use = &decoder->binder.registers[operand->index];
    uint32_t block = decoder->layout.block_of[decoder->instruction] + 1;
    if (use->block == 0)
        use->is_brief = written && !decoder->body->instructions[decoder->instruction].guarded;
    else if (use->block != block)
        use->is_brief = false;
    use->block = block;
    use->last_instruction = decoder->instruction;
}

static void visit_all_registers(struct decoder *decoder, ptx_register_visitor *visit)
{
    for (uint32_t i = 0; i < decoder->body->instruction_count; i++) {
        decoder->instruction = i;
        struct ptx_instruction *instruction = &decoder->body->instructions[i];
        if (instruction->indexing)
            ptx_visit_registers(instruction->indexing, visit, decoder);
        if (!instruction->removed)
            ptx_visit_registers(instruction, visit, decoder);
    }
}

static unsigned char traits_of(const struct binder *binder, const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    if (ptx_is(instruction, "ld ldu") && ptx_space_of(instruction) != PTX_PARAM)
        return ptx_has(instruction, "volatile relaxed acquire cv") ? TRAIT_POLLS : TRAIT_LOADS;
    if (ptx_is(instruction, "atom") && instruction->operand_count && !bind_is_unread(binder, operands))
        return TRAIT_POLLS;
    if (ptx_is(instruction, "st atom red"))
        return TRAIT_STORES;
    if (ptx_is(instruction, "call mbarrier"))
        return TRAIT_POLLS;
    if (ptx_is(instruction, "membar fence nanosleep"))
        return TRAIT_FENCES;
    bool reads_clock = instruction->operand_count == 2 && operands[1].kind == PTX_OPERAND_NAME &&
                       special_is_clock(operands[1].name);
    return reads_clock ? TRAIT_READS_CLOCK : 0;
}

static enum dependence dependence_of(const struct binder *binder, const struct ptx_instruction *instruction)
{
    unsigned char traits = traits_of(binder, instruction);
    if (traits == TRAIT_LOADS || ptx_is(instruction, "tex tld4 suld"))
        return DEPENDS_ON_MEMORY;
    bool is_plain =
        ptx_is(instruction,
               "bra ret exit mov cvta cvt add sub mul mad mul24 mad24 fma div rem neg abs min max and or "
               "xor not shl shr shf bfe bfi prmt popc clz setp set selp rcp sqrt rsqrt ex2 lg2");
    return is_plain && !traits ? 0 : DEPENDS_ON_ANYTHING;
}

static uint32_t site_of(const struct binder *binder, const struct ptx_instruction *instruction)
{
    if (instruction->location.line == 0)
        return 0;
    const struct ptx_file *file = &binder->routine->function->module->files[instruction->location.file];
    return site_intern(binder->kernel->executor->config.sites, file->path, instruction->location.line);
}

static void ask_for_marks(struct decoder *decoder)
{
    struct binder *binder = &decoder->binder;
    uint32_t *sites = ARENA_ARRAY(binder->scratch, uint32_t, decoder->body->instruction_count);
    for (uint32_t i = 0; i < decoder->body->instruction_count; i++)
        sites[i] = site_of(binder, &decoder->body->instructions[i]);
    decoder->marks = watch_mark_code(binder->kernel->executor->config.watch, decoder->body, sites);
}

static bool analyse(struct decoder *decoder)
{
    struct binder *binder = &decoder->binder;
    const struct ptx_body *body = decoder->body;
    binder->registers = ARENA_ARRAY(binder->scratch, struct register_use, body->register_count);
    visit_all_registers(decoder, count_register);
    unsigned char *traits = arena_alloc(binder->scratch, body->instruction_count);
    for (uint32_t i = 0; i < body->instruction_count; i++)
        traits[i] = traits_of(binder, &body->instructions[i]);
    if (!layout_blocks(binder->scratch, body, traits, &decoder->layout))
        return false;
    visit_all_registers(decoder, span_register);
    binder->routine->reads_leftovers = may_read_leftovers(binder->scratch, decoder->body, &decoder->layout);
    if (binder->kernel->executor->config.watch) {
        find_kept_registers(decoder);
        find_called_registers(decoder);
        ask_for_marks(decoder);
        decoder->unset = unset_find(binder->scratch, decoder->body);
    }
    return true;
}

static bool all_operands(const struct binder *binder, const struct ptx_operand *operand,
                         bool (*holds)(const struct binder *, const struct ptx_operand *))
{
    if (operand->kind != PTX_OPERAND_VECTOR && operand->kind != PTX_OPERAND_PAIR)
        return holds(binder, operand);
    for (uint32_t i = 0; i < operand->count; i++)
        if (!all_operands(binder, &operand->items[i], holds))
            return false;
    return true;
}

static bool is_steady(const struct binder *binder, const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_NAME ? special_is_steady(operand->name)
                                             : bind_is_fixed(binder, operand);
}

// Whether a warp would compute the same in every block, so that once is enough.
static bool belongs_in_setup(const struct binder *binder, const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    if (!binder->routine->function->is_kernel || instruction->operand_count < 2 ||
        !all_operands(binder, operands, bind_can_fix))
        return false;
    if (ptx_is(instruction, "ld"))
        return ptx_space_of(instruction) == PTX_PARAM && operands[1].kind == PTX_OPERAND_ADDRESS &&
               operands[1].items->kind == PTX_OPERAND_VARIABLE &&
               bind_is_kernel_parameter(binder, operands[1].items->variable);
    if (ptx_has(instruction, "cc") ||
        !ptx_is(instruction,
                "mov cvta add mul mad setp shl shr and or xor not sub cvt selp min max div rem neg "
                "abs fma rcp sqrt bfe bfi"))
        return false;
    for (uint32_t i = 1; i < instruction->operand_count; i++)
        if (!all_operands(binder, &operands[i], is_steady))
            return false;
    return true;
}

// Instructions

static enum flow_kind flow_of(const struct binder *binder, const struct ptx_instruction *instruction)
{
    if (ptx_is(instruction, "selp"))
        return FLOW_SELECT;
    if (ptx_is(instruction, "prmt bfi"))
        return FLOW_MERGE;
    if (instruction->types[0] == PTX_PRED && ptx_is(instruction, "and or"))
        return ptx_is(instruction, "and") ? FLOW_AND : FLOW_OR;
    if (ptx_is(instruction, "and or") && instruction->operands->kind == PTX_OPERAND_REGISTER &&
        binder->registers[instruction->operands->index].is_kept)
        return FLOW_SET_BITS;
    bool has_float = ptx_type_class(instruction->types[0]) == PTX_CLASS_FLOAT ||
                     ptx_type_class(instruction->types[1]) == PTX_CLASS_FLOAT;
    return ptx_is(instruction, "cvt") && !has_float ? FLOW_COPY : FLOW_COMPUTE;
}

bool select_arithmetic(struct binder *binder, const struct ptx_instruction *instruction)
{
    struct op op = {0};
    if (!isa_select(binder, instruction, &op))
        return false;
    emit(binder, op, flow_of(binder, instruction));
    return true;
}

static struct family family_of(const struct ptx_instruction *instruction)
{
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++)
        if (ptx_is(instruction, FAMILIES[i].opcodes))
            return FAMILIES[i];
    return (struct family){.select = select_arithmetic};
}

static void forget_operands(struct binder *binder)
{
    binder->source_count = binder->result_count = binder->adapter_count = 0;
    binder->failed = false;
    binder->problem = NULL;
}

static void replace_with_unsupported(struct binder *binder, const struct ptx_instruction *instruction)
{
    const char *what = binder->problem
                           ? binder->problem
                           : arena_printf(binder->arena, "the instruction %s", instruction->spelling);
    forget_operands(binder);
    emit_unsupported(binder, what);
}

static void select_or_refuse(struct binder *binder, const struct ptx_instruction *instruction,
                             op_selector *select)
{
    uint32_t op_count = binder->ops.count, setup_count = binder->setup.count;
    uint32_t cost = binder->cost, run_start = binder->run_start;
    binder->in_setup = belongs_in_setup(binder, instruction);
    bool selected = select(binder, instruction) && !binder->failed;
    binder->in_setup = false;
    if (!selected) {
        binder->ops.count = op_count;
        binder->setup.count = setup_count;
        binder->cost = cost;
        binder->run_start = run_start;
        replace_with_unsupported(binder, instruction);
    }
    forget_operands(binder);
}

static void aim(struct binder *binder, uint32_t op, uint32_t target)
{
    binder->ops.ops[op].rows[BRANCH_DISTANCE] = target - op;
}

static void emit_step_on(struct binder *binder)
{
    uint32_t jump = emit_jump(binder);
    aim(binder, jump, jump + 1);
}

static void decode_guarded(struct binder *binder, const struct ptx_instruction *instruction,
                           struct family family)
{
    uint32_t guard = family.controls ? emit_branch(binder, &instruction->guard, true)
                                     : emit_guard(binder, &instruction->guard);
    if (binder->failed) {
        binder->ops.count = guard;
        binder->run_start = guard;
        replace_with_unsupported(binder, instruction);
        return;
    }
    select_or_refuse(binder, instruction, family.select);
    if (family.controls)
        emit_step_on(binder);
    else
        emit_unguard(binder);
    aim(binder, guard, binder->ops.count);
}

// Blocks

static uint32_t node_of_step(const struct decoder *decoder, uint32_t step)
{
    if (step >= decoder->layout.step_count)
        return NO_BLOCK;
    const struct layout_step *at = &decoder->layout.steps[step];
    return at->block + (at->ends_loop ? decoder->layout.block_count : 0);
}

// An edge that goes back passes through the loop's latch, if it has one.
static uint32_t edge_node(const struct decoder *decoder, const struct basic_block *from, uint32_t edge)
{
    uint32_t to = from->successors[edge];
    const struct basic_block *target = &decoder->layout.blocks[to];
    return target->latch != LATCH_NONE && target->position <= from->position
               ? decoder->layout.block_count + to
               : to;
}

static void add_patch(struct decoder *decoder, uint32_t op, uint32_t node, int32_t *entry)
{
    *ARENA_PUSH(decoder->binder.scratch, decoder->patches, decoder->patch_count) =
        (struct patch){op, node, entry};
}

static void decode_branch(struct decoder *decoder, const struct basic_block *block,
                          const struct ptx_instruction *instruction)
{
    struct binder *binder = &decoder->binder;
    uint32_t start = binder->ops.count;
    if (instruction->operand_count == 1) {
        uint32_t op =
            instruction->guarded ? emit_branch(binder, &instruction->guard, false) : emit_jump(binder);
        if (!binder->failed)
            add_patch(decoder, op, edge_node(decoder, block, 0), NULL);
    } else {
        uint32_t count = block->successor_count - block->falls_through;
        int32_t *table = bind_allocate(binder, count * sizeof *table);
        uint32_t guard = instruction->guarded ? emit_branch(binder, &instruction->guard, true) : 0;
        uint32_t op = emit_jump_table(binder, &instruction->operands[0], table, count);
        if (instruction->guarded)
            aim(binder, guard, op + 1);
        for (uint32_t i = 0; !binder->failed && i < count; i++)
            add_patch(decoder, op, edge_node(decoder, block, i), &table[i]);
    }
    if (binder->failed) {
        binder->ops.count = binder->run_start = start;
        replace_with_unsupported(binder, instruction);
        emit_return(binder);
    }
}

// Whether the instruction makes the predicate of the branch after it, which nothing else reads.
static bool only_steers(const struct decoder *decoder, const struct basic_block *block, uint32_t index)
{
    const struct ptx_instruction *instruction = &decoder->body->instructions[index], *next = instruction + 1;
    if (index + 2 != block->end || instruction->guarded || !instruction->operand_count || !next->guarded ||
        !layout_is_branch(next) || next->operand_count != 1 || (decoder->marks && decoder->marks[index + 1]))
        return false;
    const struct ptx_operand *result = instruction->operands;
    return result->kind == PTX_OPERAND_REGISTER && next->guard.kind == PTX_OPERAND_REGISTER &&
           result->index == next->guard.index && decoder->body->registers[result->index] == PTX_PRED &&
           decoder->binder.registers[result->index].reads == 1 &&
           !belongs_in_setup(&decoder->binder, instruction) &&
           !(decoder->unset && decoder->unset[result->index]);
}

// The ordinary ops stay, for a warp that tracks undefined values. Where they are not just the two, the
// shortcut is taken out again.
static void decode_steering(struct binder *binder, const struct ptx_instruction *instruction)
{
    uint32_t start = binder->ops.count;
    bool usable = emit_shortcut(binder, instruction) && !binder->failed;
    forget_operands(binder);
    if (usable)
        select_or_refuse(binder, instruction, select_arithmetic);
    if (usable && binder->ops.count == start + SHORTCUT_LENGTH)
        return;
    binder->ops.count = start;
    select_or_refuse(binder, instruction, family_of(instruction).select);
}

static void mark_if_unset(void *context, struct ptx_operand *operand, bool written)
{
    struct decoder *decoder = context;
    const struct ptx_instruction *source = decoder->unset[operand->index];
    if (!written && source)
        emit_unset_register(&decoder->binder, operand, site_of(&decoder->binder, source));
}

// Tracking is slow, so it starts only where garbage leaves the registers that always hold it.
static void mark_unset_sources(struct decoder *decoder, struct ptx_instruction *instruction)
{
    if (!decoder->unset || unset_passes_on(decoder->unset, instruction))
        return;
    if (instruction->indexing)
        ptx_visit_registers(instruction->indexing, mark_if_unset, decoder);
    ptx_visit_registers(instruction, mark_if_unset, decoder);
}

OP_HANDLER(reach_mark)
{
    watch_reached(warp->watch, warp->index, mask, op->extra);
}

static void decode_instruction(struct decoder *decoder, const struct basic_block *block, uint32_t index)
{
    struct binder *binder = &decoder->binder;
    struct ptx_instruction *instruction = &decoder->body->instructions[index];
    if (binder->ops.count - binder->run_start >= MAX_RUN && !layout_is_branch(instruction))
        emit_step_on(binder);
    binder->cost++;
    if (decoder->marks && decoder->marks[index])
        emit(binder, (struct op){.run = reach_mark, .extra = decoder->marks[index]}, FLOW_OWN);
    if (instruction->removed)
        return;
    binder->site = site_of(binder, instruction);
    binder->is_guarded = instruction->guarded;
    binder->dependence = dependence_of(binder, instruction);
    mark_unset_sources(decoder, instruction);
    if (layout_is_branch(instruction))
        decode_branch(decoder, block, instruction);
    else if (instruction->guarded)
        decode_guarded(binder, instruction, family_of(instruction));
    else if (only_steers(decoder, block, index))
        decode_steering(binder, instruction);
    else
        select_or_refuse(binder, instruction, family_of(instruction).select);
    bind_end_instruction(binder, instruction, index);
    binder->dependence = 0;
}

// A conditional branch falls into the op after it by itself, so it needs no jump to the block that is next.
static bool flows_into(const struct decoder *decoder, const struct basic_block *block, uint32_t node)
{
    uint32_t next = block->position + 1;
    while (next < decoder->layout.step_count && decoder->layout.steps[next].ends_loop &&
           decoder->layout.blocks[decoder->layout.steps[next].block].latch == LATCH_NONE)
        next++;
    return layout_is_branch(&decoder->body->instructions[block->end - 1]) &&
           node_of_step(decoder, next) == node;
}

static bool may_be_counted(const struct decoder *decoder, uint32_t number)
{
    const struct basic_block *block = &decoder->layout.blocks[number];
    if (block->successor_count != 2 || block->successors[0] != number || block->latch != LATCH_NONE)
        return false;
    for (uint32_t i = block->first; i + 1 < block->end; i++) {
        const struct ptx_instruction *instruction = &decoder->body->instructions[i];
        bool loads = traits_of(&decoder->binder, instruction) == TRAIT_LOADS;
        if (instruction->guarded || (!loads && dependence_of(&decoder->binder, instruction)))
            return false;
    }
    return decoder->body->instructions[block->end - 1].operand_count == 1;
}

// Where it proves not to be a counted loop, its back edge passes the idle shortcut by.
static void decode_counted(struct decoder *decoder, uint32_t number)
{
    struct binder *binder = &decoder->binder;
    const struct basic_block *block = &decoder->layout.blocks[number];
    const struct ptx_instruction **makers = NULL;
    size_t count = 0;
    binder->site = site_of(binder, &decoder->body->instructions[block->first]);
    uint32_t shortcut = emit_shortcut_op(binder, (struct op){0});
    for (uint32_t i = block->first; i < block->end; i++) {
        decode_instruction(decoder, block, i);
        while (shortcut + 1 + count < binder->ops.count)
            *ARENA_PUSH(binder->scratch, makers, count) = &decoder->body->instructions[i];
    }
    decoder->node_ops[number] += !counting_fill_shortcut(binder, shortcut, makers);
}

static void decode_block(struct decoder *decoder, uint32_t number)
{
    struct binder *binder = &decoder->binder;
    const struct basic_block *block = &decoder->layout.blocks[number];
    decoder->node_ops[number] = binder->ops.count;
    if (may_be_counted(decoder, number))
        decode_counted(decoder, number);
    else
        for (uint32_t i = block->first; i < block->end; i++)
            decode_instruction(decoder, block, i);
    decoder->block_sites[number] = binder->site;
    if (block->falls_through) {
        uint32_t node = edge_node(decoder, block, block->successor_count - 1);
        if (!flows_into(decoder, block, node))
            add_patch(decoder, emit_jump(binder), node, NULL);
    } else if (block->successor_count == 0) {
        emit_return(binder); // reached only at the end of the body
    }
}

static void decode_loop_end(struct decoder *decoder, uint32_t header)
{
    struct binder *binder = &decoder->binder;
    struct routine *routine = binder->routine;
    const struct basic_block *block = &decoder->layout.blocks[header];
    binder->site = decoder->block_sites[block->last_back_edge];
    decoder->node_ops[decoder->layout.block_count + header] = binder->ops.count;
    if (block->latch != LATCH_NONE)
        add_patch(decoder, emit_latch(binder, block->latch), header, NULL);
    *ARENA_PUSH(binder->arena, routine->loops, routine->loop_count) =
        (struct loop_range){decoder->node_ops[header], binder->ops.count, binder->site, NULL};
}

static void decode_body(struct decoder *decoder)
{
    struct binder *binder = &decoder->binder;
    const struct block_layout *layout = &decoder->layout;
    decoder->node_ops = ARENA_ARRAY(binder->scratch, uint32_t, 2 * (size_t)layout->block_count);
    decoder->block_sites = ARENA_ARRAY(binder->scratch, uint32_t, layout->block_count);
    emit_entry(binder);
    for (uint32_t i = 0; i < layout->step_count; i++) {
        if (layout->steps[i].ends_loop)
            decode_loop_end(decoder, layout->steps[i].block);
        else
            decode_block(decoder, layout->steps[i].block);
    }
    for (size_t i = 0; i < decoder->patch_count; i++) {
        const struct patch *patch = &decoder->patches[i];
        if (patch->entry)
            *patch->entry = (int32_t)(decoder->node_ops[patch->node] - patch->op);
        else
            aim(binder, patch->op, decoder->node_ops[patch->node]);
    }
}

struct op *ops_keep(struct arena *arena, const struct op *ops, uint32_t count)
{
    size_t size = count * sizeof *ops;
    unsigned char *room = arena_alloc(arena, size + OP_ALIGNMENT);
    return size ? memcpy(room + (-(uintptr_t)room % OP_ALIGNMENT), ops, size) : NULL;
}

static void decode_problem(struct binder *binder)
{
    struct routine *routine = binder->routine;
    binder->ops.count = binder->setup.count = binder->site = 0;
    routine->constant_count = routine->loop_count = routine->frame_bytes = 0;
    emit_unsupported(binder, routine->problem);
    emit_return(binder);
}

void routine_decode(struct kernel *kernel, struct routine *routine)
{
    if (routine->ops)
        return;
    struct arena *scratch = arena_new();
    struct decoder *decoder = ARENA_NEW(scratch, struct decoder);
    struct binder *binder = &decoder->binder;
    decoder->body = routine->body;
    binder->arena = kernel->executor->arena;
    binder->scratch = scratch;
    binder->kernel = kernel;
    binder->routine = routine;
    binder->constants = map_new(scratch);

    if (!routine->problem && !analyse(decoder))
        routine->problem = "a function with this many branches";
    if (!routine->problem)
        decode_body(decoder);
    if (routine->problem)
        decode_problem(binder);
    routine->ops = ops_keep(binder->arena, binder->ops.ops, binder->ops.count);
    routine->op_count = binder->ops.count;
    routine->setup = ops_keep(binder->arena, binder->setup.ops, binder->setup.count);
    routine->setup_count = binder->setup.count;
    arena_free(scratch);
}
