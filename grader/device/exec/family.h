#ifndef WARPGRADE_DEVICE_EXEC_FAMILY_H
#define WARPGRADE_DEVICE_EXEC_FAMILY_H

// Dynamic parallelism. A family is a launch from the host and all that its kernels launch in turn.
//
// CUDA lets no kernel wait for its children, so they can all start once its last block has ended. They run
// one at a time, each with its own descendants, in the order of their launches and with the tail launches
// last. That keeps the order of every stream and event that a kernel can make.

#include "device/exec/warp.h"

// A launch that a kernel has asked for, or a copy when it has no kernel.
struct child {
    struct child *next;
    struct launch_config config;
    struct allocation *buffer; // where the thread writes the parameters, until it launches
    uint64_t to, from, size;   // of a copy
    unsigned char parameters[];
};

// It stops the launch if too many are waiting. Until family_add, the child is found by its buffer.
struct child *family_draft(struct warp *warp, const struct op *op, size_t parameter_bytes);
struct child *family_find_draft(const struct warp *warp, uint64_t buffer);
void family_add(struct warp *warp, struct child *child, bool is_tail);

// These take the launch from the host, which must have a family.
void family_run(struct running_launch *root, uint64_t quantum);
struct launch_status family_status(const struct running_launch *root);
void family_give_up(struct running_launch *root);
void family_free(struct running_launch *root);

#endif
