#ifndef WARPGRADE_DEVICE_WATCH_CHILD_LAUNCH_H
#define WARPGRADE_DEVICE_WATCH_CHILD_LAUNCH_H

#include "device/watch/watch.h"

// A thread's launch of another kernel was refused.
void watch_refused_child(struct watch_block *block, uint32_t thread, uint32_t site, const char *reason);

#endif
