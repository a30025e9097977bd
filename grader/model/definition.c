#include "model/definition.h"

#include "base/hash.h"

void definitions_hash(struct hash *hash, const struct definition *definitions, size_t count)
{
    hash_number(hash, count);
    for (size_t i = 0; i < count; i++) {
        hash_string(hash, definitions[i].name);
        hash_string(hash, definitions[i].value);
    }
}
