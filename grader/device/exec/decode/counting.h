#ifndef WARPGRADE_DEVICE_EXEC_DECODE_COUNTING_H
#define WARPGRADE_DEVICE_EXEC_DECODE_COUNTING_H

#include "device/exec/decode/binder.h"

// The ops emitted since the shortcut are one basic block that only loads and computes, and that branches back
// to its start. `makers` has the instruction of each. False if it is not a counted loop after all.
bool counting_fill_shortcut(struct binder *binder, uint32_t shortcut,
                            const struct ptx_instruction *const *makers);

#endif
