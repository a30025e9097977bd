#include "device/exec/decode/binder.h"

static struct op *append(struct binder *binder, struct op op, const struct op_flow *flow)
{
    struct op_list *list = binder->in_setup ? &binder->setup : &binder->ops;
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 64;
        struct op *larger = ARENA_ARRAY(binder->scratch, struct op, list->capacity);
        list->ops = list->count ? memcpy(larger, list->ops, list->count * sizeof op) : larger;
    }
    op.site = binder->site;
    op.flow = flow;
    list->ops[list->count] = op;
    return &list->ops[list->count++];
}

static struct op_flow *new_flow(struct binder *binder, enum flow_kind kind, uint32_t reads, uint32_t writes)
{
    struct op_flow *flow = arena_alloc(binder->arena, sizeof *flow + (reads + writes) * sizeof *flow->rows);
    flow->kind = kind;
    flow->dependence = binder->dependence;
    flow->read_count = reads;
    flow->write_count = writes;
    return flow;
}

void emit_move(struct binder *binder, enum move_kind kind, uint32_t to, uint32_t from, uint32_t other)
{
    struct op_flow *flow = new_flow(binder, FLOW_COPY, 1, 1);
    flow->rows[0] = from;
    flow->rows[1] = to;
    op_handler *run = SIMD_PICK(bind_simd_level(binder), move_handler)(kind);
    append(binder, (struct op){.run = run, .rows = {to, from, other}}, flow);
}

void emit_source(struct binder *binder, struct op op)
{
    struct op_flow *flow = new_flow(binder, FLOW_COPY, 0, 1);
    flow->rows[0] = op.rows[0];
    append(binder, op, flow);
}

static void sort_sources(struct binder *binder)
{
    struct bound_source *sources = binder->sources;
    for (uint32_t i = 1; i < binder->source_count; i++) {
        for (uint32_t j = i; j > 0 && (uintptr_t)sources[j].operand < (uintptr_t)sources[j - 1].operand;
             j--) {
            struct bound_source later = sources[j - 1];
            sources[j - 1] = sources[j];
            sources[j] = later;
        }
    }
}

static struct op_flow *take_flow(struct binder *binder, enum flow_kind kind)
{
    if (kind == FLOW_SELECT && binder->source_count != 3)
        kind = FLOW_COMPUTE;
    if (kind == FLOW_SELECT)
        sort_sources(binder);
    struct op_flow *flow = new_flow(binder, kind, binder->source_count, binder->result_count);
    flow->read_count = 0;
    for (uint32_t i = 0; i < binder->source_count; i++)
        if (kind != FLOW_MERGE || !bind_is_fixed(binder, binder->sources[i].operand))
            flow->rows[flow->read_count++] = binder->sources[i].row;
    memcpy(flow->rows + flow->read_count, binder->results, binder->result_count * sizeof *flow->rows);
    binder->source_count = binder->result_count = 0;
    return flow;
}

static struct op *append_with_adapters(struct binder *binder, struct op op, const struct op_flow *flow)
{
    const struct op_list *list = binder->in_setup ? &binder->setup : &binder->ops;
    uint32_t position = list->count;
    append(binder, op, flow);
    for (uint32_t i = 0; i < binder->adapter_count; i++)
        emit_move(binder, binder->adapters[i].kind, binder->adapters[i].to, binder->adapters[i].from,
                  binder->adapters[i].other);
    binder->adapter_count = 0;
    return &list->ops[position];
}

struct op *emit(struct binder *binder, struct op op, enum flow_kind kind)
{
    return append_with_adapters(binder, op, take_flow(binder, kind));
}

struct op *emit_control(struct binder *binder, struct op op, enum flow_kind kind)
{
    op.mode = binder->cost;
    binder->cost = 0;
    binder->run_start = binder->ops.count;
    return emit(binder, op, kind);
}

OP_HANDLER(do_nothing)
{
}

void emit_fast(struct binder *binder, struct op op, op_handler *careful)
{
    struct op_flow *flow = take_flow(binder, FLOW_OWN);
    flow->careful = careful;
    append_with_adapters(binder, op, flow);
}

uint32_t emit_shortcut_op(struct binder *binder, struct op op)
{
    op.run = op.run ? op.run : do_nothing;
    emit_fast(binder, op, do_nothing);
    return binder->ops.count - 1;
}
