#ifndef WARPGRADE_DEVICE_SERVER_LAUNCHES_H
#define WARPGRADE_DEVICE_SERVER_LAUNCHES_H

#include "device/server/work.h"

enum turn {
    TURN_DONE,
    TURN_RUNNING,
    TURN_STALLED,
};

// What a pointer parameter stands for in one launch.
struct launch_argument {
    const char *problem; // why it stands for nothing, or NULL
    struct allocation *allocation;
    struct address_span span;
};

struct launch_argument launch_find_argument(const struct server *server, const struct queued_op *op,
                                            uint32_t index);
struct launch_facts launch_describe(void *server, void *op);
// Records a launch that has been queued.
void launch_announce(struct server *server, struct queued_op *op, const struct stream *stream);
enum turn launch_take_turn(struct server *server, struct queued_op *op, uint64_t quantum);
void launch_report_fault(struct server *server, uint32_t launch, enum cuda_error error);
void launch_abandon(struct server *server, struct queued_op *op);

#endif
