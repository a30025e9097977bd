#ifndef WARPGRADE_PROTOCOL_KERNEL_NAME_H
#define WARPGRADE_PROTOCOL_KERNEL_NAME_H

#include "base/arena.h"

// A kernel's name as its author wrote it, from its symbol: "scale<float>" from "_Z5scaleIfEvPT_". It has no
// parameters, return type or anonymous namespace. A symbol that is not mangled is its own name.
// Symbols are a student's text, so only confined processes call this.
const char *kernel_name_of(struct arena *arena, const char *symbol);
// What a parameter points to, without its qualifiers: "float" for a `const float *`. NULL if it is no
// pointer, or the symbol does not tell.
const char *kernel_pointee_type(struct arena *arena, const char *symbol, unsigned index);
// Whether a rubric's `wanted` means this kernel: "k" matches k, k<float> and ns::k, and "*" matches any.
bool kernel_name_matches(const char *name, const char *wanted);

#endif
