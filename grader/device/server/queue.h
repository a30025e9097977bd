#ifndef WARPGRADE_DEVICE_SERVER_QUEUE_H
#define WARPGRADE_DEVICE_SERVER_QUEUE_H

#include "device/server/work.h"

struct queue *queue_new(struct arena *arena);
// Takes over the work's data and the list. NULL, having stopped the run, if the program ignored its waits.
struct queued_op *queue_add(struct server *server, struct work work, uint64_t track, struct buffer after);
// NULL once the op is known.
struct queued_op *queue_find(const struct server *server, uint64_t op_id);
uint64_t queue_first_op_id(const struct server *server);
uint64_t queue_next_op_id(const struct server *server);
// Whether the host may now take all of these as done. Asking again and again makes it so.
enum cuda_error queue_poll(struct server *server, const struct buffer *op_ids);
// Starts on the wait that a handler asked for in reply.op_id, and fills in the state of the queue.
enum cuda_error queue_finish_call(struct server *server, struct exchange *call, enum cuda_error error);
// Time passes in warp instructions.
void queue_spend(struct server *server, uint64_t time);
// A kernel faulted: nothing more runs again.
void queue_fault(struct server *server, const struct queued_op *op, enum cuda_error error);
// A GPU does not say which kernel faulted, so the latest launch is blamed.
void queue_suspect(struct server *server, const struct queued_op *launch);
void queue_fault_on_gpu(struct server *server, enum cuda_error error);
// Whether there was one.
bool queue_clear_fault(struct server *server);
// After the program has gone: runs what is left, for the findings.
void queue_drain(struct server *server);
void queue_clear(struct server *server);

#endif
