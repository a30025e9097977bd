#ifndef WARPGRADE_DEVICE_SERVER_LAUNCHES_H
#define WARPGRADE_DEVICE_SERVER_LAUNCHES_H

#include "device/server/work.h"

enum turn {
    TURN_DONE,
    TURN_RUNNING,
    TURN_STALLED,
};

struct launch_facts launch_describe(void *server, void *op);
// Records a launch that has been queued.
void launch_announce(struct server *server, struct queued_op *op, const struct stream *stream);
enum turn launch_take_turn(struct server *server, struct queued_op *op, uint64_t quantum);
void launch_abandon(struct server *server, struct queued_op *op);

#endif
