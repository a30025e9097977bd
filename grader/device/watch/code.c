#include "device/watch/code.h"

#include "device/watch/estimate/estimate.h"
#include "device/watch/suspects.h"
#include "device/watch/words.h"

// Values pass round loops, so following them takes several passes over the code. This bounds hostile code.
enum {
    MOST_PASSES = 16
};

enum volatile_use {
    VOLATILE_UNSEEN,
    VOLATILE_DATA,
    VOLATILE_STEERS,
};

struct code_mark *code_mark_at(struct code *code, uint32_t instruction)
{
    if (!code->marks[instruction]) {
        code->marks[instruction] = ARENA_NEW(code->watch->arena, struct code_mark);
        code->marks[instruction]->site = code->sites[instruction];
    }
    return code->marks[instruction];
}

// Volatile data

struct steering {
    bool *registers;
    bool result_steers, grew;
};

static void find_steering_result(void *context, struct ptx_operand *operand, bool written)
{
    struct steering *steering = context;
    steering->result_steers |= written && steering->registers[operand->index];
}

static void spread_steering(void *context, struct ptx_operand *operand, bool written)
{
    struct steering *steering = context;
    steering->grew |= !written && !steering->registers[operand->index];
    steering->registers[operand->index] |= !written;
}

static bool is_volatile_load(const struct ptx_instruction *instruction)
{
    return ptx_is(instruction, "ld") && ptx_has(instruction, "volatile");
}

static bool result_steers(struct steering *steering, struct ptx_instruction *instruction)
{
    steering->result_steers = false;
    ptx_visit_registers(instruction, find_steering_result, steering);
    return steering->result_steers;
}

// A value that goes to a caller, a callee, or the block's other threads may decide a branch there.
static bool hands_on(const struct ptx_instruction *instruction)
{
    return ptx_is(instruction, "call") ||
           (ptx_is(instruction, "st") && ptx_space_of(instruction) != PTX_GLOBAL &&
            !ptx_has(instruction, "volatile"));
}

static void find_volatile_data(struct code *code)
{
    const struct ptx_body *body = code->body;
    struct ptx_instruction *instructions = body->instructions;
    struct watch *watch = code->watch;
    struct steering steering = {.registers = ARENA_ARRAY(code->scratch, bool, body->register_count)};
    for (uint32_t i = 0; i < body->instruction_count; i++)
        steering.grew |= is_volatile_load(&instructions[i]);
    for (unsigned pass = 0; steering.grew && pass < MOST_PASSES; pass++) {
        steering.grew = false;
        for (struct ptx_instruction *at = instructions + body->instruction_count; at-- > instructions;)
            if (layout_is_branch(at) || hands_on(at) || (at->guarded && ptx_is(at, "ret exit")) ||
                (!ptx_is(at, "ld") && result_steers(&steering, at)))
                ptx_visit_registers(at, spread_steering, &steering);
    }
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        uint32_t site = code->sites[i];
        if (!site || !is_volatile_load(&instructions[i]))
            continue;
        while (watch->volatile_site_count <= site)
            (void)ARENA_PUSH(watch->arena, watch->volatile_uses, watch->volatile_site_count);
        if (watch->volatile_uses[site] != VOLATILE_STEERS)
            watch->volatile_uses[site] =
                steering.grew || result_steers(&steering, &instructions[i]) ? VOLATILE_STEERS : VOLATILE_DATA;
    }
}

bool code_reads_data(const struct watch *watch, uint32_t site)
{
    return site < watch->volatile_site_count && watch->volatile_uses[site] == VOLATILE_DATA;
}

// Loads that choose where to store

enum {
    LOAD_PICKS_SLOT = 1,
    LOAD_HAS_OTHER_USE = 2,
};

static void steer_by_address(struct steering *steering, struct ptx_instruction *store)
{
    struct ptx_operand *address = store->operands;
    if (store->indexing)
        ptx_visit_registers(store->indexing, spread_steering, steering);
    else if (store->operand_count && address->kind == PTX_OPERAND_ADDRESS &&
             address->items->kind == PTX_OPERAND_REGISTER)
        spread_steering(steering, address->items, false);
}

static void find_slot_loads(struct code *code)
{
    const struct ptx_body *body = code->body;
    struct ptx_instruction *instructions = body->instructions;
    struct watch *watch = code->watch;
    struct steering steering = {.registers = ARENA_ARRAY(code->scratch, bool, body->register_count)};
    bool has_atomic = false;
    for (uint32_t i = 0; i < body->instruction_count; i++)
        has_atomic |= ptx_is(&instructions[i], "atom red");
    steering.grew = has_atomic;
    for (unsigned pass = 0; steering.grew && pass < MOST_PASSES; pass++) {
        steering.grew = false;
        for (struct ptx_instruction *at = instructions + body->instruction_count; at-- > instructions;)
            if (ptx_is(at, "st"))
                steer_by_address(&steering, at);
            // A comparison may only limit the slot, and what is loaded or drawn is a new value.
            else if (!ptx_is(at, "ld atom setp") && result_steers(&steering, at))
                ptx_visit_registers(at, spread_steering, &steering);
    }
    for (uint32_t i = 0; has_atomic && i < body->instruction_count; i++) {
        uint32_t site = code->sites[i];
        if (!site || !ptx_is(&instructions[i], "ld") || ptx_has(&instructions[i], "param"))
            continue;
        while (watch->load_site_count <= site)
            (void)ARENA_PUSH(watch->arena, watch->load_uses, watch->load_site_count);
        watch->load_uses[site] |=
            result_steers(&steering, &instructions[i]) ? LOAD_PICKS_SLOT : LOAD_HAS_OTHER_USE;
    }
}

bool code_picks_slot(const struct watch *watch, uint32_t site)
{
    return site < watch->load_site_count && watch->load_uses[site] == LOAD_PICKS_SLOT;
}

// Arrays that overlap

static const struct ptx_variable *variable_in(const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_ADDRESS)
        operand = operand->items;
    return operand->kind == PTX_OPERAND_VARIABLE ? operand->variable : NULL;
}

static void mark_overlap(struct code *code)
{
    const struct ptx_variable *first = NULL;
    for (uint32_t i = 0; i < code->body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &code->body->instructions[i];
        for (uint32_t k = 0; k < instruction->operand_count; k++) {
            const struct ptx_variable *variable = variable_in(&instruction->operands[k]);
            if (!variable || variable->space != PTX_SHARED || variable->size || variable == first)
                continue;
            if (first) {
                struct code_mark *code_mark = code_mark_at(code, i);
                code_mark->overlapping[0] = first->name;
                code_mark->overlapping[1] = variable->name;
                return;
            }
            first = variable;
        }
    }
}

static void report_overlap(struct watch_block *block, uint32_t thread, const struct code_mark *code_mark)
{
    if (block->launch->arrays_overlap)
        return;
    block->launch->arrays_overlap = true;
    struct log_entry entry = words_entry(block, FINDING_SHARED_OVERLAP, code_mark->site, thread);
    // A race in those arrays says the same, and is no mere advice.
    struct suspect_key key = {.kind = entry.kind,
                              .advice = true,
                              .kernel = entry.kernel,
                              .target =
                                  target_at(block->launch, NULL, block->launch->info.shared_bytes - 1).id};
    if (suspects_repeat(block->watch->suspects, &key, 1))
        return;
    struct arena *arena = block->watch->arena;
    entry.message = arena_printf(arena,
                                 "The extern __shared__ arrays %s and %s start at the same address, so "
                                 "writing one overwrites the other.",
                                 words_variable(arena, code_mark->overlapping[0]),
                                 words_variable(arena, code_mark->overlapping[1]));
    entry.remedy = "Unless you allow for that, declare one array and point into it at an offset, as in `int "
                   "*second = (int *)&first[count];`.";
    suspects_add(block->watch->suspects, &key, &entry, LOG_AT_LAUNCH_END);
}

// Where addresses come from

static uint64_t arguments_in(const uint64_t *by_register, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_ADDRESS)
        operand = operand->items;
    return operand->kind == PTX_OPERAND_REGISTER   ? by_register[operand->index]
           : operand->kind == PTX_OPERAND_VARIABLE ? UNTRACED
                                                   : 0;
}

static uint64_t arguments_of_result(const struct ptx_body *body, const uint64_t *by_register,
                                    const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    uint32_t last = instruction->operand_count - 1;
    if (ptx_is(instruction, "mad"))
        return arguments_in(by_register, &operands[last]);
    if (ptx_type_bits(instruction->types[0]) != 64 || ptx_is(instruction, "mul shl shr cvt div rem"))
        return 0;
    if (ptx_is(instruction, "ld")) {
        const struct ptx_variable *variable = variable_in(&operands[last]);
        bool is_argument = variable && ptx_is_kernel_parameter(body->function, variable) &&
                           variable->size == sizeof(uint64_t) && variable->index < MOST_ARGUMENTS;
        return is_argument ? UINT64_C(1) << variable->index : UNTRACED;
    }
    uint64_t arguments = ptx_is(instruction, "mov cvta add sub selp and or") ? 0 : UNTRACED;
    for (uint32_t i = 1; i <= last; i++)
        arguments |= arguments_in(by_register, &operands[i]);
    return arguments;
}

static const uint64_t *trace_arguments(struct arena *arena, const struct ptx_body *body)
{
    uint64_t *by_register = ARENA_ARRAY(arena, uint64_t, body->register_count);
    bool grew = true;
    for (unsigned pass = 0; grew && pass < MOST_PASSES; pass++) {
        grew = false;
        for (const struct ptx_instruction *at = body->instructions;
             at < body->instructions + body->instruction_count; at++) {
            if (at->operand_count < 2 || at->operands->kind != PTX_OPERAND_REGISTER ||
                !ptx_writes_first_operand(at))
                continue;
            uint64_t more = arguments_of_result(body, by_register, at) & ~by_register[at->operands->index];
            by_register[at->operands->index] |= more;
            grew |= more != 0;
        }
    }
    return by_register;
}

struct site_accesses code_accesses_at(const struct watch_launch *launch, uint32_t site, enum access_kind kind)
{
    static const char *const opcodes[] = {
        [ACCESS_LOAD] = "ld ldu", [ACCESS_STORE] = "st", [ACCESS_ATOMIC] = "atom red"};
    struct site_accesses found = {0};
    const struct code *code =
        map_find_object(launch->watch->code, kernel_function(launch->info.config->kernel));
    if (!code || !site)
        return found;
    struct arena *arena = arena_new();
    const uint64_t *by_register = trace_arguments(arena, code->body);
    bool has_condition = false;
    for (uint32_t i = 0; i < code->body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &code->body->instructions[i];
        enum ptx_space space = ptx_space_of(instruction);
        has_condition |= instruction->guarded;
        if (code->sites[i] != site || !ptx_is(instruction, opcodes[kind]) ||
            (space != PTX_GLOBAL && space != PTX_GENERIC))
            continue;
        uint64_t arguments = 0;
        for (uint32_t k = 0; k < instruction->operand_count; k++)
            if (instruction->operands[k].kind == PTX_OPERAND_ADDRESS)
                arguments = instruction->indexing
                                ? arguments_of_result(code->body, by_register, instruction->indexing)
                                : arguments_in(by_register, &instruction->operands[k]);
        found.follows_condition |= has_condition;
        found.count += found.count < MOST_TRACED;
        found.arguments[found.count - 1] |= arguments ? arguments : UNTRACED;
    }
    arena_free(arena);
    return found;
}

static void mark_lines(struct code *code)
{
    struct code_mark *line = NULL;
    for (uint32_t i = 0; i < code->body->instruction_count; i++) {
        if (!line || code->layout.blocks[code->layout.block_of[i]].first == i ||
            (code->sites[i] && code->sites[i] != line->site))
            line = code_mark_at(code, i);
        line->line_length++;
    }
}

// The events

struct code_mark *const *watch_mark_code(struct watch *watch, const struct ptx_body *body,
                                         const uint32_t *sites)
{
    size_t count = body->instruction_count;
    struct code *code = ARENA_NEW(watch->arena, struct code);
    *code = (struct code){
        .body = body,
        .sites = memcpy(ARENA_ARRAY(watch->arena, uint32_t, count), sites, count * sizeof *sites),
        .watch = watch,
        .scratch = arena_new(),
        .marks = ARENA_ARRAY(watch->arena, struct code_mark *, count + 1)};
    map_set_object(watch->code, body->function, code);
    if (layout_blocks(code->scratch, body, arena_alloc(code->scratch, count), &code->layout)) {
        if (watch->config.metrics)
            straight_runs_mark(code);
        if (watch->trace)
            mark_lines(code);
        if (watch->config.findings) {
            find_volatile_data(code);
            find_slot_loads(code);
            mark_overlap(code);
            skipped_barriers_mark(code);
        }
    }
    arena_free(code->scratch);
    return code->marks;
}

void watch_reached(struct watch_block *block, uint32_t warp, lane_mask mask, struct code_mark *code_mark)
{
    if (code_mark->run)
        estimate_run(block, warp, code_mark->run);
    if (code_mark->barrier_count && mask != ALL_LANES)
        skipped_barriers_note_join(block, warp, mask, code_mark);
    if (code_mark->line_length)
        trace_line(block->trace, warp, code_mark->site, mask, code_mark->line_length);
    if (code_mark->overlapping[0])
        report_overlap(block, warp * WARP_LANES + lanes_first(mask), code_mark);
}
