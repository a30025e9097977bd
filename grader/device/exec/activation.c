// Frames and local memory.
#include "device/exec/warp.h"

#include <stdlib.h>

enum {
    FRAME_ALIGNMENT = 64,
    // PTX does not say how much stack a call takes on a GPU. No program that fits there may overflow here, so
    // a call is taken to cost only its return address, and a small stack counts for more than it is.
    BYTES_FOR_A_CALL = 8,
    LEAST_DEPTH = 1024,
};

static void fill_constants(const struct routine *routine, unsigned char *frame)
{
    for (uint32_t i = 0; i < routine->constant_count; i++) {
        const struct constant_row *constant = &routine->constants[i];
        void *row = frame + constant->row;
        if (constant->lane_bytes == 0)
            *(lane_mask *)row = constant->bits ? ALL_LANES : 0;
        for (unsigned lane = 0; constant->lane_bytes == sizeof(uint32_t) && lane < WARP_LANES; lane++)
            ((uint32_t *)row)[lane] = (uint32_t)constant->bits;
        for (unsigned lane = 0; constant->lane_bytes == sizeof(uint64_t) && lane < WARP_LANES; lane++)
            ((uint64_t *)row)[lane] = constant->bits;
    }
}

static size_t size_for(const struct routine *routine)
{
    size_t header = sizeof(struct activation) + routine->poll_count * sizeof(struct poll_record);
    return round_up(header, FRAME_ALIGNMENT) + round_up(routine->frame_bytes, FRAME_ALIGNMENT);
}

static struct activation *allocate(struct warp *warp, struct routine *routine, const struct op *op)
{
    size_t size = size_for(routine), header = size - round_up(routine->frame_bytes, FRAME_ALIGNMENT);
    if (!launch_charge(warp->launch, size))
        warp_fault(warp, op, lanes_first(warp->live), FAULT_OUT_OF_RESOURCES);
    struct activation *activation = aligned_alloc(FRAME_ALIGNMENT, size);
    if (!activation)
        error_out_of_memory();
    memset(activation, 0, size);
    activation->frame = (unsigned char *)activation + header;
    activation->routine = routine;
    fill_constants(routine, activation->frame);
    return activation;
}

static _Noreturn void overflow_stack(struct warp *warp, const struct op *op)
{
    lane_mask lanes = warp->group_count ? warp->groups[0].mask : warp->live;
    warp_fail(warp, op, lanes_first(lanes), BAD_STACK, 0, FAULT_ILLEGAL_ADDRESS);
}

static void grow_unset(struct warp *warp, uint32_t stride)
{
    unsigned char *unset = realloc(warp->local_unset, stride);
    if (!unset)
        error_out_of_memory();
    memset(unset + warp->local_stride, 0, stride - warp->local_stride);
    warp->local_unset = (lane_mask *)unset;
}

static void reserve_local(struct warp *warp, const struct op *op, uint64_t top)
{
    if (top - LOCAL_START <= warp->local_stride)
        return;
    if (top - LOCAL_START > LOCAL_LIMIT)
        overflow_stack(warp, op);
    uint32_t stride = (uint32_t)round_up(top - LOCAL_START + warp->local_stride / 2, FRAME_ALIGNMENT);
    if (!launch_charge(warp->launch, (uint64_t)(stride - warp->local_stride) * WARP_LANES))
        warp_fault(warp, op, lanes_first(warp->live), FAULT_OUT_OF_RESOURCES);
    unsigned char *local = calloc(WARP_LANES, stride);
    if (!local)
        error_out_of_memory();
    for (unsigned lane = 0; warp->local && lane < WARP_LANES; lane++)
        memcpy(local + (size_t)lane * stride, warp_local(warp, lane, LOCAL_START), warp->local_stride);
    if (warp->watch)
        grow_unset(warp, stride);
    free(warp->local);
    warp->local = local;
    warp->local_stride = stride;
}

void activation_grow(struct warp *warp, const struct op *op, struct activation *activation, uint64_t top)
{
    reserve_local(warp, op, top);
    if (top > activation->local_top)
        activation->local_top = (uint32_t)top;
}

void activation_forget_polls(struct activation *activation, const struct warp *warp)
{
    for (uint32_t i = 0; i < activation->routine->poll_count; i++)
        activation->polls[i] = (struct poll_record){warp->poll_total, 0};
}

struct activation *activation_new(struct warp *warp, struct routine *routine, struct activation *caller,
                                  const struct op *call)
{
    const struct op *blamed = call ? call : routine->ops;
    uint32_t depth = caller ? caller->depth + 1 : 0;
    if (depth > LEAST_DEPTH && depth > warp->launch->config.stack_bytes / BYTES_FOR_A_CALL)
        overflow_stack(warp, blamed);
    uint64_t base = caller ? round_up(caller->local_top, routine->local_alignment) : LOCAL_START;
    reserve_local(warp, blamed, base + routine->local_bytes);

    struct activation *activation = routine->spare;
    if (activation)
        routine->spare = activation->caller;
    else
        activation = allocate(warp, routine, blamed);
    // No launch may depend on the one before it.
    if (!caller && routine->reads_leftovers) {
        memset(activation->frame, 0, routine->frame_bytes);
        fill_constants(routine, activation->frame);
    }
    activation->caller = caller;
    activation->call = call;
    activation->serial = warp->calls++;
    activation->depth = depth;
    activation->site = call ? warp_site(warp, call) : 0;
    activation->local_base = (uint32_t)base;
    activation->local_top = (uint32_t)base + routine->local_bytes;
    activation->tainted = false;
    activation_forget_polls(activation, warp);
    return activation;
}

void activation_release(struct activation *activation)
{
    activation->caller = activation->routine->spare;
    activation->routine->spare = activation;
}

void activation_leave(struct activation *activation, lane_mask lanes)
{
    activation->lanes &= ~lanes;
    if (!activation->lanes && activation->caller)
        activation_release(activation);
}

void activation_free_spares(struct kernel *kernel)
{
    for (size_t i = 0; i < kernel->routine_count; i++) {
        struct routine *routine = kernel->routines[i];
        while (routine->spare) {
            struct activation *activation = routine->spare;
            routine->spare = activation->caller;
            kernel->executor->thread_bytes -= size_for(routine);
            free(activation->taints);
            free(activation);
        }
    }
}

void warp_free_local(struct warp *warp)
{
    warp->launch->executor->thread_bytes -= (uint64_t)warp->local_stride * WARP_LANES;
    free(warp->local);
    free(warp->local_unset);
    free(warp->local_taints);
}

void warp_replace_local(struct warp *warp, uint32_t stride)
{
    warp_free_local(warp);
    warp->launch->executor->thread_bytes += (uint64_t)stride * WARP_LANES;
    warp->local_stride = stride;
    warp->local_taints = NULL;
    warp->local = stride ? calloc(WARP_LANES, stride) : NULL;
    warp->local_unset = stride && warp->watch ? calloc(1, stride) : NULL;
    if (stride && (!warp->local || (warp->watch && !warp->local_unset)))
        error_out_of_memory();
}
