#include "device/exec/taint.h"

#include <stdlib.h>

// The smallest row is a predicate's, and local memory is tracked in words of the same size.
enum {
    TAINT_GRAIN = sizeof(lane_mask)
};

static struct taint *new_taints(size_t bytes)
{
    struct taint *taints = calloc(bytes / TAINT_GRAIN + 1, sizeof *taints);
    if (!taints)
        error_out_of_memory();
    return taints;
}

static void overwrite(struct taint *kept, lane_mask mask, struct taint taint)
{
    *kept = taint_join(taint_within(taint, mask), taint_within(*kept, ~mask));
}

struct taint taint_get_in(const struct activation *activation, uint32_t row, lane_mask mask)
{
    return activation->tainted ? taint_within(activation->taints[row / TAINT_GRAIN], mask)
                               : (struct taint){0};
}

struct taint taint_get(const struct warp *warp, uint32_t row, lane_mask mask)
{
    return taint_get_in(warp_activation(warp), row, mask);
}

void taint_set_in(struct warp *warp, struct activation *activation, uint32_t row, lane_mask mask,
                  struct taint taint)
{
    if (!activation->tainted) {
        if (!(taint.undefined & mask))
            return;
        uint32_t bytes = activation->routine->frame_bytes;
        if (activation->taints)
            memset(activation->taints, 0, bytes / TAINT_GRAIN * sizeof *activation->taints);
        else
            activation->taints = new_taints(bytes);
        activation->tainted = true;
        warp->tracking = true;
        warp->horizon = 0;
    }
    overwrite(&activation->taints[row / TAINT_GRAIN], mask, taint);
}

void taint_set(struct warp *warp, uint32_t row, lane_mask mask, struct taint taint)
{
    taint_set_in(warp, warp_activation(warp), row, mask, taint);
}

void taint_use(struct warp *warp, const struct op *op, enum undefined_use use, struct taint taint)
{
    if (taint.undefined)
        watch_undefined_use(warp->watch, warp->index, warp_site(warp, op), use, &taint);
}

void taint_clear_results(struct activation *activation, const struct op *op, lane_mask mask)
{
    const struct op_flow *flow = op->flow;
    for (uint32_t i = 0; activation->tainted && i < flow->write_count; i++)
        overwrite(&activation->taints[flow->rows[flow->read_count + i] / TAINT_GRAIN], mask,
                  (struct taint){0});
}

// A value that is partly defined, such as a struct with padding, counts as defined.
void taint_load_local(const struct warp *warp, unsigned lane, uint32_t address, uint32_t size,
                      struct taint *taint)
{
    if (!warp->local_taints)
        return;
    const struct taint *first = &warp->local_taints[(address - LOCAL_START) / TAINT_GRAIN];
    const struct taint *last = &warp->local_taints[(address - LOCAL_START + size - 1) / TAINT_GRAIN];
    *taint = taint_join(*taint, taint_within(*first, last->undefined & UINT32_C(1) << lane));
}

void taint_store_local(struct warp *warp, unsigned lane, uint32_t address, uint32_t size, struct taint taint)
{
    if (size < TAINT_GRAIN)
        taint = (struct taint){0};
    if (!warp->local_taints && !lanes_have(taint.undefined, lane))
        return;
    if (!warp->local_taints)
        warp->local_taints = new_taints(LOCAL_LIMIT);
    for (uint32_t at = 0; at < size; at += TAINT_GRAIN)
        overwrite(&warp->local_taints[(address - LOCAL_START + at) / TAINT_GRAIN], UINT32_C(1) << lane,
                  taint);
}

static struct taint computed(struct taint taint)
{
    taint.computed = taint.undefined;
    return taint;
}

static lane_mask predicate_at(const unsigned char *frame, uint32_t row)
{
    return *(const lane_mask *)(frame + row);
}

static struct taint selected_taint(const struct op_flow *flow, const unsigned char *frame, lane_mask mask,
                                   const struct warp *warp)
{
    lane_mask first = predicate_at(frame, flow->rows[2]);
    struct taint chosen = taint_join(taint_get(warp, flow->rows[0], mask & first),
                                     taint_get(warp, flow->rows[1], mask & ~first));
    return taint_join(chosen, computed(taint_get(warp, flow->rows[2], mask)));
}

static struct taint result_taint(const struct op_flow *flow, const unsigned char *frame, lane_mask mask,
                                 const struct warp *warp)
{
    if (flow->kind == FLOW_SELECT)
        return selected_taint(flow, frame, mask, warp);
    if (flow->kind == FLOW_SET_BITS)
        return (struct taint){0};
    struct taint result = {0};
    lane_mask defined = 0;
    for (uint32_t i = 0; i < flow->read_count; i++) {
        struct taint source = taint_get(warp, flow->rows[i], mask);
        result = taint_join(result, source);
        if (flow->kind == FLOW_MERGE)
            defined |= ~source.undefined;
        else if (flow->kind == FLOW_AND)
            defined |= ~source.undefined & ~predicate_at(frame, flow->rows[i]);
        else if (flow->kind == FLOW_OR)
            defined |= ~source.undefined & predicate_at(frame, flow->rows[i]);
    }
    result = taint_within(result, ~defined);
    return flow->kind == FLOW_COPY || flow->kind == FLOW_MERGE ? result : computed(result);
}

static void step(const struct op *op, unsigned char *frame, lane_mask mask, struct warp *warp)
{
    const struct op_flow *flow = op->flow;
    if (flow->kind != FLOW_OWN) {
        struct taint result = result_taint(flow, frame, mask, warp);
        for (uint32_t i = 0; i < flow->write_count; i++)
            taint_set(warp, flow->rows[flow->read_count + i], mask, result);
    }
    warp_run_alone(op, flow->careful ? flow->careful : op->run, frame, mask, warp);
}

// The horizon of a warp that tracks is 0, so a control op always ends the chain.
void taint_run(const struct op *op, unsigned char *frame, lane_mask mask, struct warp *warp)
{
    for (; op->flow->kind != FLOW_BRANCH && op->flow->kind != FLOW_CONTROL; op++) {
        if (op->flow->kind == FLOW_UNGUARD) {
            mask = warp->groups[0].mask;
        } else if (op->flow->kind == FLOW_GUARD) {
            taint_use(warp, op, USE_BRANCH, taint_get(warp, op->rows[0], mask));
            mask &= OP_PREDICATE(0) ^ op->rows[1];
        } else if (mask) {
            step(op, frame, mask, warp);
        }
    }
    if (op->flow->kind == FLOW_BRANCH)
        taint_use(warp, op, USE_BRANCH, taint_get(warp, op->rows[0], mask));
    op->run(op, frame, mask, warp);
}
