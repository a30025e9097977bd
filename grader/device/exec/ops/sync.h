#ifndef WARPGRADE_DEVICE_EXEC_OPS_SYNC_H
#define WARPGRADE_DEVICE_EXEC_OPS_SYNC_H

// What the scheduler asks of the instructions that wait.

#include "device/exec/decode/binder.h"

// For a warp whose live lanes all wait, and that is no longer marked ready. True when it can go straight on.
bool barrier_arrive(struct warp *warp);
// Once each ready warp has had its turn, and some are `syncing`.
void barrier_end_pass(struct block *block);
// Opens the barriers that waited only for a warp that has now exited.
void barrier_note_exit(struct block *block, struct running_launch *launch);

// Runs each shuffle, vote or the like whose lanes have all come or exited.
void collective_settle(struct warp *warp);
// bar.warp.sync
bool collective_select_sync(struct binder *binder, const struct ptx_instruction *instruction);

#endif
