#ifndef WARPGRADE_DEVICE_GPU_GPU_H
#define WARPGRADE_DEVICE_GPU_GPU_H

// The server's second back end, which runs the work on a real GPU through the driver API and times it.
//
// The server still checks and queues every call, and its table of memory still chooses every address: the
// GPU's memory is mapped at those addresses. The program has no way to the GPU but the server, and no way to
// this clock. Call these only when server->gpu is set.

#include "device/server/work.h"

// `frames` are the setup's modules, which the executor has already read for their names and parameters.
void gpu_open(struct server *server, struct bytes frames);
void gpu_set_limit(struct server *server, enum device_limit limit, uint64_t value);
void gpu_reset(struct server *server);

// Takes an op into the batch that the next flush runs. If the op is not the GPU's, it flushes and gives
// false.
bool gpu_take(struct server *server, struct queued_op *op);
void gpu_flush(struct server *server);

void gpu_allocated(struct server *server, const struct allocation *allocation);
void gpu_released(struct server *server, const struct allocation *allocation);
// Whether the GPU has the allocation's content, so that its `bytes` are stale.
bool gpu_holds(const struct server *server, const struct allocation *allocation);
// These three flush first, and are not timed.
bool gpu_read(struct server *server, const struct allocation *allocation, uint64_t offset, uint64_t size,
              void *into);
void gpu_write(struct server *server, const struct allocation *allocation, uint64_t offset, uint64_t size,
               const void *from);
// The host wants managed memory that the GPU holds.
void gpu_give_to_host(struct server *server, const struct allocation *allocation);

// The graded time runs from the first input to the last result.
void gpu_clock_input(struct server *server);
void gpu_clock_result(struct server *server, bool from_harness);
// From now on the host may know the inputs, so its own time counts.
void gpu_clock_host_has_read(struct server *server);
void gpu_report(struct server *server);

#endif
