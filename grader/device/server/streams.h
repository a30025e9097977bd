#ifndef WARPGRADE_DEVICE_SERVER_STREAMS_H
#define WARPGRADE_DEVICE_SERVER_STREAMS_H

#include "device/server/work.h"

struct stream {
    uint64_t handle; // 0 for a default stream
    uint64_t number; // as records have it
    uint64_t track;
    uint64_t last; // the id of its latest op
    uint32_t flags, thread;
    int32_t priority;
    bool destroyed;
    struct graph *capture;
    struct buffer frontier; // the nodes that the next captured one follows
};

struct streams *streams_new(struct arena *arena);
bool streams_are_several(const struct server *server);
struct stream *stream_find(struct server *server, uint64_t handle, uint32_t thread);
// Adds the work to the call's stream, or to the graph that the stream or the call builds, and takes over its
// data. `*queued`, if given, is the op, or NULL when the work became a node.
enum cuda_error stream_submit(struct server *server, struct exchange *call, struct work work,
                              struct queued_op **queued);
// Queues work that follows every stream, and makes the call wait for it.
enum cuda_error streams_join(struct server *server, struct exchange *call, struct work work);
// An error if the call may not be made while a stream is captured; the capture is then spoilt.
enum cuda_error streams_forbid_capture(struct server *server, const struct exchange *call, bool in_any_mode);
// Ends the capture on every stream. False if one of them had not joined `origin` again.
bool streams_end_capture(struct server *server, struct graph *graph, struct stream *origin);
void event_carry_out(struct server *server, const struct queued_op *op);

#endif
