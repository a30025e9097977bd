// Finds what moves by a steady step in a counted loop: see ops/counted_loop.h.
#include "device/exec/decode/counting.h"

#include "device/exec/ops/branch.h"
#include "device/exec/ops/counted_loop.h"

#include <sys/param.h>

enum {
    MOST_SOURCES = 3,
    NO_ROW = UINT32_MAX,
};

// Of a value, as a polynomial in the number of the round.
enum degree {
    FIXED,
    LINEAR,
    OTHER,
};

enum rule {
    RULE_NONE,
    RULE_SUM,
    RULE_DIFFERENCE,
    RULE_PRODUCT, // of the first two sources, plus any third
    RULE_SHIFT,
    RULE_CONVERSION,
    RULE_COMPARISON,
    RULE_LOAD,
    RULE_SHORTCUT,
};

struct value {
    enum degree degree;
    uint32_t grows_from; // it is what this row held at the head of the loop, plus something fixed; or NO_ROW
};

struct step {
    enum rule rule;
    const struct ptx_instruction *instruction; // unless it made other ops too
    struct value result;
    enum degree sources[MOST_SOURCES];
};

// The last op is the branch, and is not counted.
struct counting {
    const struct op *ops;
    uint32_t count;
    struct step steps[COUNTED_MOST_OPS];
    struct counted_loop *loop;
};

static bool is_integer(enum ptx_type type)
{
    return (ptx_type_bits(type) == 32 || ptx_type_bits(type) == 64) &&
           ptx_type_class(type) != PTX_CLASS_FLOAT && type != PTX_S16X2 && type != PTX_U16X2;
}

static enum rule rule_of(const struct ptx_instruction *instruction)
{
    if (!is_integer(instruction->types[0]) || instruction->operands->kind != PTX_OPERAND_REGISTER)
        return RULE_NONE;
    if (ptx_is(instruction, "setp") && instruction->modifier_count == 1)
        return RULE_COMPARISON;
    if (ptx_is(instruction, "mul mad") && instruction->modifier_count == 1 && ptx_has(instruction, "lo wide"))
        return RULE_PRODUCT;
    if (ptx_is(instruction, "mov cvta") && ptx_has_only(instruction, "to global"))
        return instruction->operands[1].kind == PTX_OPERAND_REGISTER ? RULE_SUM : RULE_NONE;
    if (instruction->modifier_count)
        return RULE_NONE;
    if (ptx_is(instruction, "cvt") && is_integer(instruction->types[1]) &&
        ptx_type_bits(instruction->types[0]) != ptx_type_bits(instruction->types[1]))
        return RULE_CONVERSION;
    return ptx_is(instruction, "add")   ? RULE_SUM
           : ptx_is(instruction, "sub") ? RULE_DIFFERENCE
           : ptx_is(instruction, "shl") ? RULE_SHIFT
                                        : RULE_NONE;
}

// False unless it is a shortcut or a load from an allocation.
static bool sort_own_op(struct step *step, const struct op *op, op_handler *general_load)
{
    union access_mode mode = {op->mode};
    step->rule = op->flow->careful == general_load ? RULE_LOAD : RULE_SHORTCUT;
    bool is_global = mode.space == PTX_GLOBAL || mode.space == PTX_GENERIC || mode.space == PTX_CONST;
    return op->flow->careful && (step->rule != RULE_LOAD || is_global);
}

static bool sort_ops(struct counting *counting, const struct ptx_instruction *const *makers,
                     op_handler *general_load)
{
    for (uint32_t begin = 0, end; begin < counting->count; begin = end) {
        struct step *computing = NULL;
        uint32_t computing_count = 0;
        for (end = begin; end < counting->count && makers[end] == makers[begin]; end++) {
            if (counting->ops[end].flow->kind != FLOW_OWN) {
                computing = &counting->steps[end];
                computing_count++;
            } else if (!sort_own_op(&counting->steps[end], &counting->ops[end], general_load)) {
                return false;
            }
        }
        if (computing_count == 1) {
            computing->instruction = makers[begin]->indexing ? makers[begin]->indexing : makers[begin];
            computing->rule = rule_of(computing->instruction);
        }
    }
    return true;
}

// Values

// The op before `reader` that wrote the row last, or `count` if none has in this round.
static uint32_t writer_of(const struct counting *counting, uint32_t reader, uint32_t row)
{
    while (reader--)
        if (flow_writes(counting->ops[reader].flow, row))
            return reader;
    return counting->count;
}

static bool is_counter(const struct counted_loop *loop, uint32_t row)
{
    for (uint32_t i = 0; i < loop->counter_count; i++)
        if (loop->counters[i].row == row)
            return true;
    return false;
}

static struct value value_of(const struct counting *counting, uint32_t reader, uint32_t row)
{
    uint32_t writer = writer_of(counting, reader, row);
    if (writer < counting->count)
        return counting->steps[writer].result;
    if (writer_of(counting, counting->count, row) == counting->count)
        return (struct value){FIXED, NO_ROW};
    return (struct value){is_counter(counting->loop, row) ? LINEAR : OTHER, row};
}

static struct value apply(enum rule rule, struct value a, struct value b, struct value c)
{
    switch (rule) {
    case RULE_SUM:
    case RULE_DIFFERENCE:
        return (struct value){MAX(a.degree, b.degree), b.degree == FIXED                       ? a.grows_from
                                                       : a.degree == FIXED && rule == RULE_SUM ? b.grows_from
                                                                                               : NO_ROW};
    case RULE_PRODUCT:
        return (struct value){MAX(MIN(a.degree + b.degree, OTHER), c.degree),
                              a.degree == FIXED && b.degree == FIXED ? c.grows_from : NO_ROW};
    case RULE_SHIFT:
    case RULE_CONVERSION:
        return (struct value){b.degree == FIXED ? a.degree : OTHER, NO_ROW};
    default:
        return (struct value){OTHER, NO_ROW};
    }
}

static void find_values(struct counting *counting)
{
    for (uint32_t at = 0; at < counting->count; at++) {
        struct step *step = &counting->steps[at];
        const struct op_flow *flow = counting->ops[at].flow;
        struct value sources[MOST_SOURCES];
        for (uint32_t i = 0; i < MOST_SOURCES; i++) {
            sources[i] =
                i < flow->read_count ? value_of(counting, at, flow->rows[i]) : (struct value){FIXED, NO_ROW};
            step->sources[i] = sources[i].degree;
        }
        step->result = apply(step->rule, sources[0], sources[1], sources[2]);
    }
}

static void find_counters(struct counting *counting)
{
    struct counted_loop *loop = counting->loop;
    for (uint32_t at = 0; at < counting->count && loop->counter_count < COUNTED_MOST_COUNTERS; at++) {
        const struct step *step = &counting->steps[at];
        uint32_t row = step->result.grows_from;
        if (row == NO_ROW || writer_of(counting, counting->count, row) != at)
            continue;
        bool is_wide = ptx_type_bits(step->instruction->types[0]) == 64 || ptx_has(step->instruction, "wide");
        loop->counters[loop->counter_count++] = (struct row_extent){row, is_wide ? HIGH_HALF : HIGH_HALF / 2};
    }
}

// Gauges

static bool add_gauge(struct counting *counting, enum gauge_kind kind, uint32_t reader, uint32_t row,
                      enum ptx_type type)
{
    struct counted_loop *loop = counting->loop;
    if (loop->gauge_count == COUNTED_MOST_GAUGES || value_of(counting, reader, row).degree == OTHER)
        return false;
    loop->gauges[loop->gauge_count++] = (struct gauge){
        kind, row, ptx_type_bits(type) == 64, ptx_type_class(type) != PTX_CLASS_UNSIGNED, .reader = reader};
    return true;
}

static bool gauge_exit(struct counting *counting)
{
    const struct op *branch = &counting->ops[counting->count];
    uint32_t at = writer_of(counting, counting->count, branch->rows[BRANCH_CONDITION]);
    if (at == counting->count || counting->steps[at].rule != RULE_COMPARISON)
        return false;
    const struct step *step = &counting->steps[at];
    int relation = relation_of(step->instruction);
    bool swapped = step->sources[0] == FIXED;
    if (relation < 0 || step->sources[!swapped] != FIXED)
        return false;
    relation ^= branch->rows[BRANCH_INVERSION] != 0;
    if (swapped && relation >= RELATION_LESS)
        relation ^= RELATION_LESS ^ RELATION_GREATER;
    counting->loop->relation = (enum relation)relation;
    // Either reading serves for "ne", and a count that ends at 0 often starts below it.
    enum ptx_type type = step->instruction->types[0];
    if (relation == RELATION_UNEQUAL)
        type = ptx_type_bits(type) == 64 ? PTX_S64 : PTX_S32;
    const uint32_t *rows = counting->ops[at].flow->rows;
    return relation != RELATION_EQUAL && add_gauge(counting, GAUGE_COUNT, at, rows[swapped], type) &&
           add_gauge(counting, GAUGE_BOUND, at, rows[!swapped], type);
}

// The type of the sources that the step makes wider, or PTX_NONE.
static enum ptx_type type_widened(const struct step *step)
{
    if (step->rule == RULE_CONVERSION && ptx_type_bits(step->instruction->types[0]) == 64)
        return step->instruction->types[1];
    return step->rule == RULE_PRODUCT && ptx_has(step->instruction, "wide") ? step->instruction->types[0]
                                                                            : PTX_NONE;
}

static bool gauge_loads(struct counting *counting)
{
    for (uint32_t at = 0; at < counting->count; at++) {
        const struct step *step = &counting->steps[at];
        const struct op *op = &counting->ops[at];
        if (step->rule == RULE_LOAD &&
            !add_gauge(counting, GAUGE_ADDRESS, at, op->rows[ACCESS_ADDRESS], PTX_U64))
            return false;
        enum ptx_type type = step->result.degree == LINEAR ? type_widened(step) : PTX_NONE;
        for (uint32_t i = 0; type != PTX_NONE && i < 2; i++)
            if (step->sources[i] == LINEAR && !add_gauge(counting, GAUGE_INDEX, at, op->flow->rows[i], type))
                return false;
    }
    return true;
}

// The two lists of ops

// Marks the op that makes the row's value, in this round or the one before, and all that it needs in turn.
static void need_row(const struct counting *counting, bool *needed, uint32_t reader, uint32_t row)
{
    uint32_t at = writer_of(counting, reader, row);
    at = at < counting->count ? at : writer_of(counting, counting->count, row);
    if (at == counting->count || needed[at])
        return;
    needed[at] = true;
    const struct op_flow *flow = counting->ops[at].flow;
    for (uint32_t i = 0; i < flow->read_count && counting->steps[at].rule != RULE_LOAD; i++)
        need_row(counting, needed, at, flow->rows[i]);
}

// Probing runs in the warp's own frame, and only the counters are put back afterwards.
static bool disturbs_next_round(const struct counting *counting, const bool *probing)
{
    for (uint32_t reader = 0; reader < counting->count; reader++) {
        const struct op_flow *flow = counting->ops[reader].flow;
        for (const uint32_t *row = flow->rows; row < flow->rows + flow->read_count; row++) {
            if (writer_of(counting, reader, *row) < counting->count || is_counter(counting->loop, *row))
                continue;
            for (uint32_t at = reader; at < counting->count; at++)
                if (probing[at] && flow_writes(counting->ops[at].flow, *row))
                    return true;
        }
    }
    return false;
}

static bool list_probing(const struct counting *counting, struct arena *arena)
{
    struct counted_loop *loop = counting->loop;
    bool needed[COUNTED_MOST_OPS] = {0};
    for (uint32_t i = 0; i < loop->gauge_count; i++)
        need_row(counting, needed, loop->gauges[i].reader, loop->gauges[i].row);
    for (uint32_t i = 0; i < loop->counter_count; i++)
        need_row(counting, needed, counting->count, loop->counters[i].row);
    if (disturbs_next_round(counting, needed))
        return false;
    loop->probing = ARENA_ARRAY(arena, struct op, counting->count + loop->gauge_count);
    for (uint32_t at = 0; at < counting->count; at++) {
        for (struct gauge *gauge = loop->gauges; gauge < loop->gauges + loop->gauge_count; gauge++) {
            if (gauge->reader == at) {
                gauge->probe = loop->probing_count++;
                loop->probing[gauge->probe].rows[0] = gauge->row;
            }
        }
        if (needed[at])
            loop->probing[loop->probing_count++] = counting->ops[at];
    }
    return true;
}

// An op with no rule stays even if nothing needs its result, since it may count as more work than others.
static void list_rounds(const struct counting *counting, struct arena *arena)
{
    struct counted_loop *loop = counting->loop;
    bool needed[COUNTED_MOST_OPS] = {0};
    for (uint32_t at = 0; at < counting->count; at++) {
        const struct step *step = &counting->steps[at];
        const struct op_flow *flow = counting->ops[at].flow;
        if (step->result.degree != OTHER || step->rule == RULE_SHORTCUT || at == loop->gauges->reader)
            continue;
        needed[at] = true;
        for (uint32_t i = 0; i < flow->read_count && step->rule != RULE_LOAD; i++)
            need_row(counting, needed, at, flow->rows[i]);
    }
    loop->rounds = ARENA_ARRAY(arena, struct op, counting->count);
    for (uint32_t at = 0; at < counting->count; at++) {
        for (struct gauge *gauge = loop->gauges; gauge < loop->gauges + loop->gauge_count; gauge++)
            gauge->fetch = gauge->reader == at ? loop->round_count : gauge->fetch;
        if (needed[at])
            loop->rounds[loop->round_count++] = counting->ops[at];
    }
}

bool counting_fill_shortcut(struct binder *binder, uint32_t shortcut,
                            const struct ptx_instruction *const *makers)
{
    struct op *head = &binder->ops.ops[shortcut];
    uint32_t count = binder->ops.count - shortcut - 2;
    if (count >= COUNTED_MOST_OPS || head[1 + count].flow->kind != FLOW_BRANCH)
        return false;
    enum simd_level level = bind_simd_level(binder);
    struct counted_loop loop = {.cost = head[1 + count].mode};
    struct counting counting = {head + 1, count, .loop = &loop};
    if (!sort_ops(&counting, makers, SIMD_PICK(level, access_handler)(ACCESS_LOAD)))
        return false;
    find_values(&counting);
    find_counters(&counting);
    find_values(&counting);
    if (!gauge_exit(&counting) || !gauge_loads(&counting) || !list_probing(&counting, binder->arena))
        return false;
    list_rounds(&counting, binder->arena);
    head->run = SIMD_PICK(level, counted_loop_handler)();
    head->extra = memcpy(bind_allocate(binder, sizeof loop), &loop, sizeof loop);
    return true;
}
