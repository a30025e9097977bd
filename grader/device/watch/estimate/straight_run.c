#include "device/watch/estimate/straight_run.h"

#include "profile/profile.h"

#include <stdlib.h>

enum {
    SCHEDULERS = 4,
    INTEGER_LANES = 64,
    SPECIAL_LANES = 16,
    LONGEST_GROUP_SEARCH = 64, // accesses
};

// The machine instructions that one of PTX becomes: in all, and for each kind of unit.
struct expansion {
    double slots, floats, integers, doubles, specials;
    double latency;
};

enum operand_class {
    ANY_TYPE,
    INTEGER_32, // or narrower
    INTEGER_64,
    FLOAT_32, // or narrower
    FLOAT_64,
};

// The first row that fits. The long ones are from the chains in bench/estimate/calibration.cu.
// clang-format off
static const struct {
    const char *opcodes, *modifier;
    enum operand_class operands;
    struct expansion expansion;
} EXPANSIONS[] = {
    {"mov cvta ret exit",                  NULL,          ANY_TYPE,   { 0,  0,  0,  0, 0,   0}},
    {"bra brx call",                       NULL,          ANY_TYPE,   { 1,  0,  0,  0, 0,   0}},
    {"abs neg",                            NULL,          FLOAT_32,   { 0,  0,  0,  0, 0,   0}},
    {"abs neg",                            NULL,          FLOAT_64,   { 0,  0,  0,  0, 0,   0}},
    {"div rcp sqrt rsqrt",                 "approx",      FLOAT_64,   { 1,  0,  0,  0, 1,  20}},
    {"div rcp sqrt rsqrt sin cos ex2 lg2 tanh", "approx full", ANY_TYPE, { 2,  1,  0,  0, 1,  23}},
    {"div",                                NULL,          FLOAT_32,   {16,  6,  3,  0, 2,  58}},
    {"rcp sqrt",                           NULL,          FLOAT_32,   {12,  4,  3,  0, 1,  57}},
    {"div rcp sqrt",                       NULL,          FLOAT_64,   {28,  1,  6,  9, 1, 110}},
    {"div rem",                            NULL,          INTEGER_32, {30, 14, 17,  0, 3, 136}},
    {"div rem",                            NULL,          INTEGER_64, {34, 14, 17,  0, 3, 170}},
    {"add sub mul mad fma",                NULL,          FLOAT_32,   { 1,  1,  0,  0, 0,   4}},
    {"add sub mul mad fma min max setp",   NULL,          FLOAT_64,   { 1,  0,  0,  1, 0,   8}},
    {"mul mad",                            NULL,          INTEGER_64, { 4,  8,  0,  0, 0,  16}},
    {"mul mad mul24 mad24 dp4a",           NULL,          INTEGER_32, { 1,  2,  0,  0, 0,   4}},
    {"add sub",                            NULL,          INTEGER_32, { 1,  1, .5,  0, 0,   4}},
    {"add sub",                            NULL,          INTEGER_64, { 2,  2,  1,  0, 0,   8}},
    {"popc clz brev bfind",                NULL,          ANY_TYPE,   { 1,  0,  0,  0, 1,  18}},
    {"ld ldu st atom red tex tld4 suld sust shfl bar barrier wmma mma ldmatrix",
                                           NULL,          ANY_TYPE,   { 1,  0,  0,  0, 0,   0}},
    {"and or xor not",                     NULL,          INTEGER_32, {.7,  0, .7,  0, 0,   4}}, // two may be one
    {"setp",                               NULL,          ANY_TYPE,   { 1,  0,  1,  0, 0,   6}},
};
static const struct expansion
    FREE               = { 0, 0, 0, 0, 0,  0},
    OTHER              = { 1, 0, 1, 0, 0,  4},
    OTHER_64           = { 2, 0, 2, 0, 0,  6},
    CONVERSION         = { 1, 0, 0, 0, 1, 19},
    KNOWN_DIVISOR      = {12, 6, 8, 0, 0, 65}, // whose reciprocal is at hand
    CONSTANT_DIVISOR   = { 4, 4, 2, 0, 0, 18};
// clang-format on

// A register's value within the run.
struct value {
    uint32_t run; // the rest holds only if this is the current one
    double ready; // in cycles from its start
    unsigned round;
    bool has_divided;
};

// The stores to one kind of memory so far. A load waits for them unless it plainly reads elsewhere.
struct stores {
    struct value latest;
    const struct ptx_operand *first; // its address
    bool has_other_base;
    int64_t lowest, end; // from the first's base
};

struct scheduler {
    struct code *code;
    const struct profile *profile;
    struct value *values; // by register, like the next
    const bool *is_read;
    uint32_t run_number;
    struct straight_run *run;
    const struct ptx_instruction **accesses; // beside run->accesses
    struct value sources, result;            // of the instruction in hand
    struct stores global_stores, shared_stores;
    double longest;
    bool has_indexed_constant;
};

static struct value *value_of(struct scheduler *scheduler, uint32_t index)
{
    if (scheduler->values[index].run != scheduler->run_number)
        scheduler->values[index] = (struct value){.run = scheduler->run_number};
    return &scheduler->values[index];
}

static void wait_for(struct value *waiter, const struct value *value)
{
    waiter->ready = MAX(waiter->ready, value->ready);
    waiter->round = MAX(waiter->round, value->round);
}

static void read_register(void *context, struct ptx_operand *operand, bool written)
{
    struct scheduler *scheduler = context;
    if (!written)
        wait_for(&scheduler->sources, value_of(scheduler, operand->index));
}

static void write_register(void *context, struct ptx_operand *operand, bool written)
{
    struct scheduler *scheduler = context;
    if (written)
        *value_of(scheduler, operand->index) = scheduler->result;
}

static bool is_float(enum ptx_type type)
{
    return ptx_type_class(type) == PTX_CLASS_FLOAT;
}

static struct expansion expand_conversion(enum ptx_type to, enum ptx_type from)
{
    if (!is_float(to) && !is_float(from))
        return FREE;
    bool is_narrow = ptx_type_bits(to) <= 32 && ptx_type_bits(from) <= 32;
    return is_narrow && is_float(to) && to != from ? OTHER : CONVERSION;
}

static struct expansion expand(struct scheduler *scheduler, const struct ptx_instruction *instruction)
{
    enum ptx_type type = instruction->types[0];
    bool is_wide = ptx_type_bits(type) == 64;
    enum operand_class operands = is_float(type) ? (is_wide ? FLOAT_64 : FLOAT_32)
                                  : is_wide      ? INTEGER_64
                                                 : INTEGER_32;
    if (ptx_is(instruction, "cvt"))
        return expand_conversion(type, instruction->types[1]);
    if (ptx_is(instruction, "div rem") && operands == INTEGER_32 && instruction->operand_count == 3) {
        const struct ptx_operand *divisor = &instruction->operands[2];
        if (divisor->kind != PTX_OPERAND_REGISTER)
            return CONSTANT_DIVISOR;
        struct value *value = value_of(scheduler, divisor->index);
        if (value->has_divided)
            return KNOWN_DIVISOR;
        value->has_divided = true;
    }
    for (size_t i = 0; i < COUNT_OF(EXPANSIONS); i++)
        if ((EXPANSIONS[i].operands == ANY_TYPE || EXPANSIONS[i].operands == operands) &&
            ptx_is(instruction, EXPANSIONS[i].opcodes) &&
            (!EXPANSIONS[i].modifier || ptx_has(instruction, EXPANSIONS[i].modifier)))
            return EXPANSIONS[i].expansion;
    return is_wide ? OTHER_64 : OTHER;
}

static const struct ptx_operand *address_of(const struct ptx_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_ADDRESS)
            return &instruction->operands[i];
    return NULL;
}

static bool share_base(const struct ptx_operand *a, const struct ptx_operand *b)
{
    return a->items->kind == b->items->kind &&
           (a->items->kind == PTX_OPERAND_REGISTER ? a->items->index == b->items->index
                                                   : a->items->variable == b->items->variable);
}

static unsigned bytes_accessed(const struct ptx_instruction *instruction)
{
    unsigned elements = ptx_has(instruction, "v4") ? 4 : ptx_has(instruction, "v2") ? 2 : 1;
    return elements * ptx_type_bits(instruction->types[0]) / 8;
}

static void order_after_stores(struct scheduler *scheduler, const struct ptx_instruction *instruction,
                               struct stores *stores, enum access_kind kind)
{
    const struct ptx_operand *address = address_of(instruction);
    int64_t start = (int32_t)address->value, end = start + bytes_accessed(instruction);
    bool is_comparable = stores->first && !stores->has_other_base && share_base(address, stores->first);
    if (!ptx_has(instruction, "nc") && !(is_comparable && (start >= stores->end || end <= stores->lowest)))
        wait_for(&scheduler->sources, &stores->latest);
    if (kind == ACCESS_LOAD)
        return;
    wait_for(&stores->latest, &scheduler->sources);
    if (stores->first)
        *stores = (struct stores){stores->latest, stores->first, !is_comparable, MIN(stores->lowest, start),
                                  MAX(stores->end, end)};
    else
        *stores = (struct stores){stores->latest, address, false, start, end};
}

static enum atomic_style style_of(const struct ptx_instruction *instruction)
{
    const struct ptx_operand *value = &instruction->operands[instruction->operand_count - 1];
    if (is_float(instruction->types[0]))
        return ATOMIC_FLOAT;
    if (ptx_has(instruction, "add") && value->kind == PTX_OPERAND_INTEGER && value->value == 1)
        return ATOMIC_COUNTING;
    // The instruction that combines a warp's values has only 32 bits.
    bool is_narrow = ptx_type_bits(instruction->types[0]) <= 32;
    return is_narrow && ptx_has(instruction, "add min max and or xor") ? ATOMIC_COMBINED : ATOMIC_PLAIN;
}

// Gives its latency.
static double plan_access(struct scheduler *scheduler, const struct ptx_instruction *instruction,
                          uint32_t site)
{
    enum ptx_space space = ptx_space_of(instruction);
    enum access_kind kind = ptx_is(instruction, "atom red")                              ? ACCESS_ATOMIC
                            : ptx_is(instruction, "st") || ptx_has(instruction, "store") ? ACCESS_STORE
                                                                                         : ACCESS_LOAD;
    bool is_awaited = kind == ACCESS_LOAD ||
                      (ptx_is(instruction, "atom") && instruction->operands->kind == PTX_OPERAND_REGISTER &&
                       scheduler->is_read[instruction->operands->index]);
    order_after_stores(scheduler, instruction,
                       space == PTX_SHARED ? &scheduler->shared_stores : &scheduler->global_stores, kind);
    struct straight_run *run = scheduler->run;
    size_t count = run->access_count;
    *ARENA_PUSH(scheduler->code->scratch, scheduler->accesses, count) = instruction;
    *ARENA_PUSH(scheduler->code->watch->arena, run->accesses, run->access_count) =
        (struct planned_access){.site = site,
                                .kind = kind,
                                .space = space,
                                .style = kind == ACCESS_ATOMIC ? style_of(instruction) : ATOMIC_PLAIN,
                                .is_awaited = is_awaited,
                                .round = (uint8_t)scheduler->sources.round,
                                .width = 1};
    scheduler->sources.round += is_awaited && space != PTX_SHARED;
    return !is_awaited ? 0 : space == PTX_SHARED ? LATENCY_SHARED : LATENCY_L1;
}

// Multiply-adds, from a shape such as m16n8k8.
static double products_of(const struct ptx_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->modifier_count; i++) {
        const char *shape = instruction->modifiers[i], *n = strchr(shape, 'n'), *k = strchr(shape, 'k');
        if (*shape == 'm' && n && k)
            return strtod(shape + 1, NULL) * strtod(n + 1, NULL) * strtod(k + 1, NULL);
    }
    return 0;
}

// What is not arithmetic. Gives the latency that it adds.
static double add_other_costs(struct scheduler *scheduler, const struct ptx_instruction *instruction,
                              uint32_t site, double *costs)
{
    const struct ptx_operand *address = address_of(instruction);
    enum ptx_space space = ptx_space_of(instruction);
    if (ptx_is(instruction, "shfl")) {
        costs[RESOURCE_SHARED] = L1_PASS;
        return LATENCY_SHARED;
    }
    if (ptx_is(instruction, "wmma mma") && !address) {
        costs[RESOURCE_TENSOR] = products_of(instruction) / profile_tensor_products(scheduler->profile);
        return LATENCY_SHARED;
    }
    if (ptx_is(instruction, "tex tld4 suld sust")) {
        costs[RESOURCE_L1] = (double)WARP_LANES / L1_LINES_AT_ONCE;
        return LATENCY_L2;
    }
    if (!address || !ptx_is(instruction, "ld ldu st atom red wmma ldmatrix"))
        return 0;
    // An argument, or a constant at a fixed place, is an operand of the instruction that uses it.
    if (space == PTX_PARAM || (space == PTX_CONST && address->items->kind == PTX_OPERAND_VARIABLE)) {
        costs[RESOURCE_ISSUE] = 0;
        return 0;
    }
    if (space == PTX_CONST) {
        // ptxas sends these through the slower uniform unit, but not one that stands alone under a condition.
        costs[RESOURCE_CONSTANT] = (scheduler->has_indexed_constant ? CONSTANT_INDEXED : CONSTANT_ADDRESS) *
                                   (bytes_accessed(instruction) > 8 ? 2 : 1);
        scheduler->has_indexed_constant = true;
        return LATENCY_L1;
    }
    if (space != PTX_LOCAL)
        return plan_access(scheduler, instruction, site);
    unsigned lines = howmany(bytes_accessed(instruction), sizeof(uint32_t));
    bool stores = ptx_is(instruction, "st");
    costs[RESOURCE_L1] = lines * (stores ? L1_STORE_LINE : L1_PASS);
    costs[RESOURCE_L2] = stores ? lines * (L2_WRITE_LINE + 4 * L2_WRITE_SECTOR) : 0;
    return stores ? 0 : LATENCY_L1;
}

static void add_to_line(struct scheduler *scheduler, uint32_t site, const struct costs *costs)
{
    struct straight_run *run = scheduler->run;
    if (!run->line_count || run->lines[run->line_count - 1].site != site)
        ARENA_PUSH(scheduler->code->watch->arena, run->lines, run->line_count)->site = site;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        run->lines[run->line_count - 1].costs.of[resource] += costs->of[resource];
        run->costs.of[resource] += costs->of[resource];
    }
}

static void schedule(struct scheduler *scheduler, struct ptx_instruction *instruction, uint32_t site)
{
    const struct profile *profile = scheduler->profile;
    struct expansion expansion = expand(scheduler, instruction);
    double float_cycles = (double)WARP_LANES / profile_float_lanes(profile);
    struct costs costs = {{
        [RESOURCE_ISSUE] = (expansion.slots + (instruction->indexing != NULL)) / SCHEDULERS,
        [RESOURCE_FLOAT] = expansion.floats * float_cycles,
        [RESOURCE_INTEGER] = expansion.integers * WARP_LANES / INTEGER_LANES,
        [RESOURCE_DOUBLE] = expansion.doubles * float_cycles * profile->single_to_double_ratio,
        [RESOURCE_SPECIAL] = expansion.specials * WARP_LANES / SPECIAL_LANES,
    }};
    scheduler->sources = (struct value){.run = scheduler->run_number};
    if (instruction->indexing)
        ptx_visit_registers(instruction->indexing, read_register, scheduler);
    ptx_visit_registers(instruction, read_register, scheduler);
    double latency = expansion.latency + add_other_costs(scheduler, instruction, site, costs.of);
    scheduler->result = scheduler->sources;
    scheduler->result.ready += latency;
    ptx_visit_registers(instruction, write_register, scheduler);
    costs.of[RESOURCE_LATENCY] = MAX(scheduler->result.ready - scheduler->longest, 0);
    scheduler->longest += costs.of[RESOURCE_LATENCY];
    add_to_line(scheduler, site, &costs);
}

static bool is_single_word(const struct ptx_instruction *instruction)
{
    return ptx_is(instruction, "ld st") && ptx_space_of(instruction) == PTX_SHARED &&
           ptx_type_bits(instruction->types[0]) == 32 && !ptx_has(instruction, "v2 v4 volatile") &&
           !instruction->guarded;
}

// The access after `first` to the word this far beyond its own, or 0.
static size_t find_neighbour(const struct scheduler *scheduler, size_t first, uint64_t distance)
{
    const struct planned_access *planned = scheduler->run->accesses;
    const struct ptx_operand *address = address_of(scheduler->accesses[first]);
    for (size_t i = first + 1; i < scheduler->run->access_count && i < first + LONGEST_GROUP_SEARCH; i++) {
        const struct ptx_operand *other = address_of(scheduler->accesses[i]);
        if (planned[i].space == PTX_SHARED && planned[i].kind != planned[first].kind)
            break;
        if (share_base(other, address) && other->value == address->value + distance &&
            planned[i].width == 1 && is_single_word(scheduler->accesses[i]))
            return i;
    }
    return 0;
}

// Whether they are aligned shows only when they run.
static void group_neighbours(struct scheduler *scheduler)
{
    struct planned_access *planned = scheduler->run->accesses;
    for (size_t first = 0; first < scheduler->run->access_count; first++) {
        if (planned[first].width > 1 || !is_single_word(scheduler->accesses[first]))
            continue;
        size_t members[4] = {first}, count = 1;
        while (count < COUNT_OF(members) &&
               (members[count] = find_neighbour(scheduler, first, count * sizeof(uint32_t))))
            count++;
        uint8_t width = (uint8_t)(count == 3 ? 2 : count);
        for (uint8_t position = 0; position < width; position++) {
            planned[members[position]].width = width;
            planned[members[position]].position = position;
        }
    }
}

// A warp alone has one scheduler and its quarter of each unit, so its own instructions can hold it up too.
static void end_run(struct scheduler *scheduler, uint32_t last, uint32_t site)
{
    const struct ptx_instruction *instruction = &scheduler->code->body->instructions[last];
    const double *costs = scheduler->run->costs.of;
    double busiest = MAX(MAX(costs[RESOURCE_ISSUE], costs[RESOURCE_INTEGER]),
                         MAX(costs[RESOURCE_DOUBLE], costs[RESOURCE_SPECIAL]));
    struct costs more = {{[RESOURCE_LATENCY] = MAX(SCHEDULERS * busiest - scheduler->longest, 0)}};
    if (layout_is_branch(instruction)) {
        bool goes_back = instruction->operand_count == 1 &&
                         scheduler->code->body->labels[instruction->operands->index].instruction <= last;
        more.of[RESOURCE_LATENCY] += goes_back ? LATENCY_LOOP : LATENCY_BRANCH;
    }
    add_to_line(scheduler, site, &more);
    group_neighbours(scheduler);
}

static void note_read(void *context, struct ptx_operand *operand, bool written)
{
    ((bool *)context)[operand->index] |= !written;
}

void straight_runs_mark(struct code *code)
{
    const struct ptx_body *body = code->body;
    struct scheduler scheduler = {.code = code};
    struct value *values = ARENA_ARRAY(code->scratch, struct value, body->register_count);
    bool *is_read = ARENA_ARRAY(code->scratch, bool, body->register_count);
    for (uint32_t i = 0; i < body->instruction_count; i++)
        ptx_visit_registers(&body->instructions[i], note_read, is_read);
    uint32_t site = 0;
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        struct ptx_instruction *instruction = &body->instructions[i];
        if (!scheduler.run) {
            scheduler = (struct scheduler){.code = code,
                                           .profile = code->watch->config.profile,
                                           .values = values,
                                           .is_read = is_read,
                                           .run_number = i + 1,
                                           .run = ARENA_NEW(code->watch->arena, struct straight_run)};
            code_mark_at(code, i)->run = scheduler.run;
        }
        site = code->sites[i] ? code->sites[i] : site;
        if (!instruction->removed)
            schedule(&scheduler, instruction, site);
        if (code->layout.block_of[i + 1] != code->layout.block_of[i] ||
            ptx_is(instruction, "bar barrier call")) {
            end_run(&scheduler, i, site);
            scheduler.run = NULL;
        }
    }
}
