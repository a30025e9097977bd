#ifndef WARPGRADE_DEVICE_WATCH_BUFFERS_H
#define WARPGRADE_DEVICE_WATCH_BUFFERS_H

// Mistakes that stay within an allocation: using the padding of its rows, and leaving its end unwritten.

#include "device/watch/state.h"

// For an access to a buffer whose shadow `has_padding`.
void buffers_check_padding(struct watch_block *block, const struct access *access);
void buffers_report_padding(const struct watch_launch *launch);
// For a copy to the host.
void buffers_check_tail(struct watch *watch, uint32_t call, struct watch_range from, uint64_t size);

#endif
