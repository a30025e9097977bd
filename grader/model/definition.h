#ifndef WARPGRADE_MODEL_DEFINITION_H
#define WARPGRADE_MODEL_DEFINITION_H

#include <stddef.h>

struct hash;

// A macro or a constant that a rubric gives a value.
struct definition {
    const char *name, *value;
};

void definitions_hash(struct hash *hash, const struct definition *definitions, size_t count);

#endif
