#include "device/server/queue.h"

#include "device/gpu/gpu.h"
#include "device/library/library.h"
#include "device/server/allocations.h"
#include "device/server/captures.h"
#include "device/server/channel.h"
#include "device/server/copies.h"
#include "device/server/host_view.h"
#include "device/server/inputs.h"
#include "device/server/launches.h"
#include "device/server/objects.h"
#include "device/server/output.h"
#include "device/server/reporter.h"
#include "device/server/streams.h"
#include "device/watch/watch.h"

#include <stdlib.h>

// Ops that the host has not yet heard of. Past this, the oldest counts as known, as it long would be on a
// GPU.
#define RING 65536
// A program that is this far ahead of the device waits, as it does for a GPU.
#define MOST_UNFINISHED 4096
// A kernel lets other streams and other host threads in after this many instructions.
#define TURN_INSTRUCTIONS (UINT64_C(1) << 23)
// Kernels that take turns may each stall every time and still be getting on.
#define MOST_ROUNDS_OF_STALLS 20000
// While a callback runs nothing else does, so that the order is fixed, unless it seems to be waiting for us.
#define CALLBACK_PATIENCE_MS 200

struct queue {
    struct queued_op **ring;
    uint64_t first, first_unfinished, next; // ids of ops
    uint64_t unfinished, unfinished_callbacks;
    uint64_t running_callback;
    uint64_t clock;
    uint64_t host_time, poll_step; // how far the host has let the clock run, and will at its next query
    uint64_t rounds_of_stalls;
    uint64_t fault_op_id, suspect_id;
    uint32_t suspect_launch;
    enum cuda_error fault;
};

enum round {
    ROUND_PROGRESSED,
    ROUND_BLOCKED,
};

static void release(void *queue)
{
    free(((struct queue *)queue)->ring);
}

struct queue *queue_new(struct arena *arena)
{
    struct queue *queue = ARENA_NEW(arena, struct queue);
    queue->ring = server_allocate(RING * sizeof *queue->ring);
    queue->first = queue->first_unfinished = queue->next = 1;
    arena_defer(arena, release, queue);
    return queue;
}

struct queued_op *queue_find(const struct server *server, uint64_t op_id)
{
    const struct queue *queue = server->queue;
    return op_id >= queue->first && op_id < queue->next ? queue->ring[op_id % RING] : NULL;
}

uint64_t queue_first_op_id(const struct server *server)
{
    return server->queue->first;
}

uint64_t queue_next_op_id(const struct server *server)
{
    return server->queue->next;
}

void queue_spend(struct server *server, uint64_t time)
{
    server->queue->clock += time;
}

void queue_fault(struct server *server, const struct queued_op *op, enum cuda_error error)
{
    server->queue->fault = error;
    server->queue->fault_op_id = op->op_id;
}

void queue_suspect(struct server *server, const struct queued_op *launch)
{
    server->queue->suspect_id = launch->op_id;
    server->queue->suspect_launch = launch->printed.launch;
}

void queue_fault_on_gpu(struct server *server, enum cuda_error error)
{
    struct queue *queue = server->queue;
    if (queue->fault)
        return;
    queue->fault = error;
    queue->fault_op_id = queue->suspect_id;
    launch_report_fault(server, queue->suspect_launch, error);
}

bool queue_clear_fault(struct server *server)
{
    bool had_fault = server->queue->fault != cudaSuccess;
    server->queue->fault = server->sticky_error = cudaSuccess;
    return had_fault;
}

static bool is_done(const struct server *server, uint64_t op_id)
{
    const struct queued_op *op = queue_find(server, op_id);
    return !op || op->done;
}

static void retire(struct server *server, struct queued_op *op)
{
    struct queue *queue = server->queue;
    if (op->launch)
        launch_free(op->launch);
    host_op_retired(server, op);
    queue->ring[op->op_id % RING] = NULL;
    while (queue->first < queue->next && !queue->ring[queue->first % RING])
        queue->first++;
    buffer_free(&op->work.data);
    buffer_free(&op->after);
    buffer_free(&op->uses);
    buffer_free(&op->printed.text);
    buffer_free(&op->printed.error_text);
    free(op);
}

static int compare_op_ids(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static void learn(struct server *server, uint64_t op_id, struct buffer *learnt)
{
    struct queued_op *op = queue_find(server, op_id);
    if (op && !op->known) {
        op->known = true;
        numbers_add(learnt, op_id);
    }
}

// Tells the host of an op that is done, and so of all that it followed.
static void make_known(struct server *server, uint64_t op_id)
{
    struct queue *queue = server->queue;
    const struct queued_op *last = queue_find(server, op_id);
    if (!last)
        return;
    watch_stream_order(server->watch, last->signal_track, TRACK_HOST);
    if (queue->host_time < last->finish_time)
        queue->host_time = last->finish_time;
    struct buffer learnt = {0};
    learn(server, op_id, &learnt);
    for (size_t i = 0; i < numbers_count(&learnt); i++) {
        const struct buffer *after = &queue_find(server, numbers_of(&learnt)[i])->after;
        for (size_t k = 0; k < numbers_count(after); k++)
            learn(server, numbers_of(after)[k], &learnt);
    }
    if (learnt.size)
        qsort(learnt.data, numbers_count(&learnt), sizeof(uint64_t), compare_op_ids);
    for (size_t i = 0; i < numbers_count(&learnt); i++) {
        struct queued_op *op = queue_find(server, numbers_of(&learnt)[i]);
        if (op->work.kind == WORK_LAUNCH)
            output_hold(server, op);
        retire(server, op);
    }
    buffer_free(&learnt);
}

// The host hears of a fault no sooner than it could be sure that the kernel had run.
static enum cuda_error conclude(struct server *server, uint64_t op_id, bool flushes)
{
    const struct queued_op *op = queue_find(server, op_id);
    bool skipped = op && !op->started;
    make_known(server, op_id);
    if (server->queue->fault && (skipped || server->queue->fault_op_id <= op_id))
        server->sticky_error = server->queue->fault;
    if (flushes || server->sticky_error)
        output_flush(server);
    return server->sticky_error;
}

struct queued_op *queue_add(struct server *server, struct work work, uint64_t track, struct buffer after)
{
    struct queue *queue = server->queue;
    if (queue->next - queue->first == RING && is_done(server, queue->first))
        make_known(server, queue->first);
    if (queue->next - queue->first == RING) {
        reporter_stop(
            server, "timeout", (struct code_location){.call = queue_find(server, queue->first)->work.place},
            "This work had still not finished when %d more operations had been queued after it.", RING);
        buffer_free(&work.data);
        buffer_free(&after);
        return NULL;
    }
    struct queued_op *op = server_allocate(sizeof *op);
    *op = (struct queued_op){
        .work = work, .op_id = queue->next++, .track = track, .signal_track = track, .after = after};
    queue->ring[op->op_id % RING] = op;
    queue->unfinished++;
    queue->unfinished_callbacks += work.kind == WORK_CALLBACK;
    watch_stream_order(server->watch, TRACK_HOST, track);
    host_op_queued(server, op);
    return op;
}

static void finish(struct server *server, struct queued_op *op)
{
    struct queue *queue = server->queue;
    op->done = true;
    op->finish_time = queue->clock;
    if (op->launch)
        launch_free(op->launch);
    op->launch = NULL;
    buffer_free(&op->work.data);
    if (op->work.kind == WORK_EVENT)
        event_carry_out(server, op);
    queue->unfinished--;
    queue->unfinished_callbacks -= op->work.kind == WORK_CALLBACK;
    queue->rounds_of_stalls = 0;
    while (queue->first_unfinished < queue->next && is_done(server, queue->first_unfinished))
        queue->first_unfinished++;
}

static bool is_ready(const struct server *server, const struct queued_op *op)
{
    for (size_t i = 0; i < numbers_count(&op->after); i++)
        if (!is_done(server, numbers_of(&op->after)[i]))
            return false;
    return op->work.kind != WORK_CALLBACK || !server->queue->running_callback;
}

static void follow_earlier_work(struct server *server, const struct queued_op *op)
{
    for (size_t i = 0; i < numbers_count(&op->after); i++) {
        const struct queued_op *earlier = queue_find(server, numbers_of(&op->after)[i]);
        // What the host has heard of since this op was queued is ordered through the host.
        uint64_t track = earlier ? earlier->signal_track : TRACK_HOST;
        if (track != op->track)
            watch_stream_order(server->watch, track, op->track);
    }
}

// A callback is host code that knows all before it to be done.
static enum turn start_callback(struct server *server, struct queued_op *op)
{
    if (server->closed || server->exited)
        return TURN_DONE;
    for (size_t i = 0; i < numbers_count(&op->after); i++)
        make_known(server, numbers_of(&op->after)[i]);
    output_flush(server);
    const struct callback_work *callback = &op->work.callback;
    struct message message = {.kind = MESSAGE_CALLBACK,
                              .values = {callback->function, callback->argument, callback->stream,
                                         callback->style, server->queue->fault}};
    channel_send(server, message, (struct bytes){0});
    server->queue->running_callback = op->op_id;
    return TURN_STALLED;
}

static bool survives_fault(const struct work *work)
{
    return work->kind == WORK_RESET ||
           (work->kind == WORK_CALLBACK && work->callback.style == CALLBACK_WITH_STATUS);
}

static enum turn take_turn(struct server *server, struct queued_op *op, uint64_t quantum)
{
    if (server->queue->fault && !survives_fault(&op->work)) {
        op->started = false;
        return TURN_DONE;
    }
    if (!op->started)
        follow_earlier_work(server, op);
    op->started = true;
    if (server->gpu && gpu_take(server, op))
        return TURN_DONE;
    // What the GPU ran just now may have faulted.
    if (server->queue->fault && !survives_fault(&op->work)) {
        op->started = false;
        return TURN_DONE;
    }
    switch (op->work.kind) {
    case WORK_LAUNCH:
        return launch_take_turn(server, op, quantum);
    case WORK_CALLBACK:
        return start_callback(server, op);
    case WORK_COPY:
    case WORK_FILL:
        copy_carry_out(server, op);
        break;
    case WORK_INPUT:
        inputs_carry_out(server, op);
        break;
    case WORK_RESULT:
        captures_carry_out(server, op);
        break;
    case WORK_LIBRARY:
        captures_preserve_all(server);
        library_carry_out(server, op);
        break;
    case WORK_FREE:
        allocation_release(server, allocation_at(server, op->work.target), op->work.place);
        break;
    case WORK_FORGET:
        executor_note_change(server->executor);
        object_remove(server, op->work.target);
        break;
    case WORK_RESET:
        // Work that another thread has begun since would be left with no memory.
        for (uint64_t op_id = op->op_id + 1; op_id < server->queue->next; op_id++)
            if (!is_done(server, op_id) && queue_find(server, op_id)->launch)
                finish(server, queue_find(server, op_id));
        device_carry_out_reset(server, op->work.place);
        break;
    case WORK_NOTHING:
    case WORK_EVENT:
        break;
    }
    return TURN_DONE;
}

// Gives each op that can run one turn, oldest first, and ends early once `goal` is done.
static enum round run_round(struct server *server, uint64_t goal, uint64_t quantum)
{
    struct queue *queue = server->queue;
    bool progressed = false;
    size_t stalled = 0;
    for (uint64_t op_id = queue->first_unfinished; op_id < queue->next && !server->stopped; op_id++) {
        struct queued_op *op = queue_find(server, op_id);
        if (!op || op->done || !is_ready(server, op))
            continue;
        enum turn turn = take_turn(server, op, quantum);
        if (turn == TURN_DONE)
            finish(server, op);
        if (turn == TURN_STALLED && op->work.kind == WORK_CALLBACK)
            return ROUND_BLOCKED;
        progressed |= turn != TURN_STALLED;
        stalled += turn == TURN_STALLED;
        if (goal && is_done(server, goal))
            break;
    }
    if (server->gpu)
        gpu_flush(server);
    if (progressed || (stalled > 1 && queue->rounds_of_stalls++ < MOST_ROUNDS_OF_STALLS))
        return ROUND_PROGRESSED;
    return ROUND_BLOCKED;
}

static void abandon_stalled_launches(struct server *server)
{
    for (uint64_t op_id = server->queue->first_unfinished; op_id < server->queue->next; op_id++) {
        struct queued_op *op = queue_find(server, op_id);
        if (op && op->launch)
            launch_abandon(server, op);
    }
}

// Arguments: the op's id, the wait mode, the milliseconds for which it has been blocked, and whether the
// program has no other thread.
enum cuda_error queue_wait(struct server *server, struct exchange *call)
{
    struct queue *queue = server->queue;
    uint64_t op_id = call->arguments[0], mode = call->arguments[1];
    bool patient = queue->running_callback && call->arguments[2] < CALLBACK_PATIENCE_MS;
    enum round round = ROUND_BLOCKED;
    if (!is_done(server, op_id) && !patient)
        round = run_round(server, op_id, TURN_INSTRUCTIONS);
    if (is_done(server, op_id))
        return mode == WAIT_TO_CATCH_UP ? cudaSuccess : conclude(server, op_id, mode == WAIT_TO_FLUSH);
    if (round == ROUND_BLOCKED && call->arguments[3] && !queue->running_callback)
        abandon_stalled_launches(server);
    call->reply.op_id = op_id;
    call->reply.wait_mode = (uint32_t)mode;
    call->reply.flags = round == ROUND_BLOCKED ? REPLY_BLOCKED : 0;
    return cudaSuccess;
}

enum cuda_error queue_idle(struct server *server, struct exchange *call)
{
    (void)call;
    if (host_may_be_waiting(server) || server->queue->unfinished_callbacks)
        run_round(server, 0, TURN_INSTRUCTIONS);
    return cudaSuccess;
}

enum cuda_error queue_callback_done(struct server *server, struct exchange *call)
{
    (void)call;
    struct queued_op *op = queue_find(server, server->queue->running_callback);
    if (!op)
        return reporter_malformed(server, "the end of a callback that had not begun");
    server->queue->running_callback = 0;
    finish(server, op);
    return cudaSuccess;
}

// The answer depends on the device's clock and on how often the host has asked, never on whether an idle host
// has let the work run early.
enum cuda_error queue_poll(struct server *server, const struct buffer *op_ids)
{
    struct queue *queue = server->queue;
    queue->host_time += queue->poll_step;
    for (size_t i = 0; i < numbers_count(op_ids); i++) {
        uint64_t op_id = numbers_of(op_ids)[i];
        while (!is_done(server, op_id) && queue->clock <= queue->host_time && !server->stopped)
            if (run_round(server, op_id, TURN_INSTRUCTIONS) == ROUND_BLOCKED)
                break;
        const struct queued_op *op = queue_find(server, op_id);
        if (op && (!op->done || op->finish_time > queue->host_time)) {
            if (queue->poll_step < TURN_INSTRUCTIONS)
                queue->poll_step = 4 * queue->poll_step + 256;
            return cudaErrorNotReady;
        }
    }
    queue->poll_step = 0;
    for (size_t i = 0; i < numbers_count(op_ids); i++)
        conclude(server, numbers_of(op_ids)[i], false);
    return server->sticky_error;
}

enum cuda_error queue_finish_call(struct server *server, struct exchange *call, enum cuda_error error)
{
    struct queue *queue = server->queue;
    uint64_t wait[REQUEST_ARGUMENTS] = {call->reply.op_id, call->reply.wait_mode};
    if (!wait[0] && queue->unfinished > MOST_UNFINISHED && call->traits & STREAMED) {
        wait[0] = queue->next - MOST_UNFINISHED / 2;
        wait[1] = WAIT_TO_CATCH_UP;
    }
    if (wait[0] && call->id != CALL_wait && !error) {
        call->reply.op_id = 0;
        call->arguments = wait;
        error = queue_wait(server, call);
        call->arguments = NULL;
    }
    if (queue->unfinished && !call->reply.op_id &&
        (queue->unfinished_callbacks || host_shares_memory(server)))
        call->reply.flags |= REPLY_WANTS_IDLE;
    call->reply.progress = 2 * queue->next - queue->unfinished + queue->clock;
    return error;
}

void queue_drain(struct server *server)
{
    struct queue *queue = server->queue;
    if (queue->running_callback)
        finish(server, queue_find(server, queue->running_callback));
    queue->running_callback = 0;
    while (queue->unfinished && !server->stopped)
        if (run_round(server, 0, TURN_INSTRUCTIONS) == ROUND_BLOCKED)
            break;
    if (!server->stopped)
        abandon_stalled_launches(server);
    if (!server->exited || server->stopped)
        return;
    for (uint64_t op_id = queue->first; op_id < queue->next; op_id++)
        if (queue_find(server, op_id) && queue_find(server, op_id)->work.kind == WORK_LAUNCH)
            output_hold(server, queue_find(server, op_id));
    output_report_lost(server);
}

void queue_clear(struct server *server)
{
    while (server->queue->first < server->queue->next)
        retire(server, queue_find(server, server->queue->first));
    output_discard(server);
}
