#ifndef WARPGRADE_DEVICE_WATCH_TRACE_H
#define WARPGRADE_DEVICE_WATCH_TRACE_H

// The watcher that answers a trace_request. Each function takes NULL for its first argument, and then does
// nothing or gives NULL: so it is for a run, a launch or a block that is not traced.

#include "device/watch/log.h"
#include "device/watch/watch.h"

struct trace;
struct traced_launch;
struct traced_block;

struct trace *trace_new(const json_t *request, struct finding_log *log);
// The payload of FRAME_TRACE. It comes after the end of every launch.
json_t *trace_to_json(const struct trace *trace);
void trace_free(struct trace *trace);
// A range was allocated, or filled by a copy or a memset.
void trace_overwritten(struct trace *trace, const struct allocation *allocation, uint64_t offset,
                       uint64_t size);

// `info` must last until the launch ends. `number` is that of its FRAME_LAUNCH, from 0.
struct traced_launch *trace_launch_begin(struct trace *trace, const struct watch_launch_info *info,
                                         uint32_t number);
void trace_launch_end(struct traced_launch *launch);
struct traced_block *trace_block_begin(struct traced_launch *launch, uint64_t number);
void trace_block_end(struct traced_block *block);

// These lanes start on a line, of which they will now run this many instructions.
void trace_line(struct traced_block *block, uint32_t warp, uint32_t site, lane_mask mask,
                uint32_t instructions);
// Every load, store and atomic, at the time of its event in watch.h, with its bank conflicts as metrics count
// them.
void trace_access(struct traced_block *block, const struct access *access, unsigned conflicts);
void trace_bad_access(struct traced_block *block, const struct bad_access *access);
void trace_barrier(struct traced_block *block, const struct barrier_arrival *arrivals, size_t count);
void trace_divergent_branch(struct traced_block *block, uint32_t site);

#endif
