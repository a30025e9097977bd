#ifndef WARPGRADE_PROTOCOL_KERNEL_NAME_H
#define WARPGRADE_PROTOCOL_KERNEL_NAME_H

#include "base/arena.h"

// A kernel's name as its author wrote it, from its symbol: "scale<float>" from "_Z5scaleIfEvPT_". It has no
// parameters, return type or anonymous namespace. A symbol that is not mangled is its own name.
// Symbols are a student's text, so only confined processes call this.
const char *kernel_name_of(struct arena *arena, const char *symbol);
// Whether a rubric's `wanted` means this kernel: "k" matches k, k<float> and ns::k, and "*" matches any.
bool kernel_name_matches(const char *name, const char *wanted);

#endif
