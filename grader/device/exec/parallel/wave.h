#ifndef WARPGRADE_DEVICE_EXEC_PARALLEL_WAVE_H
#define WARPGRADE_DEVICE_EXEC_PARALLEL_WAVE_H

// One launch on several cores, with the very result that one core gives.
//
// Threads rehearse a wave of the next blocks, each apart from the others (rehearsal.h). The executor's thread
// then takes the blocks in their order. If memory still holds what a block read, it would have done the same
// in its turn, so its journal is replayed into memory and the watchers. The first block of which that is not
// so ends the wave, and runs in the ordinary way.

#include "device/exec/warp.h"

// Between two blocks of a launch that has `leftovers` and one place. Finishes as many of the next blocks as
// seems to pay, perhaps none, and only such as end before the launch must pause.
void waves_run(struct running_launch *launch);

#endif
