#ifndef WARPGRADE_BASE_HASH_H
#define WARPGRADE_BASE_HASH_H

// SHA-256, since submissions choose some of what is hashed.

#include "base/arena.h"

#include <nettle/sha2.h>
#include <stdint.h>

#define HASH_BYTES SHA256_DIGEST_SIZE

struct hash {
    struct sha256_ctx state;
};

void hash_start(struct hash *hash);
// Each field is hashed with its size, so ("ab", "c") differs from ("a", "bc"), and NULL from "".
void hash_bytes(struct hash *hash, struct bytes field);
void hash_string(struct hash *hash, const char *field);
void hash_strings(struct hash *hash, struct strings fields);
void hash_number(struct hash *hash, uint64_t field);
char *hash_finish(struct hash *hash, struct arena *arena); // in hexadecimal
// What sha256sum prints for this content.
char *hash_of(struct arena *arena, struct bytes content);
void hash_digest(struct bytes content, uint8_t digest[HASH_BYTES]);

#endif
