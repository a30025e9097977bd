#include "base/hash.h"

#include <nettle/base16.h>
#include <nettle/version.h>

void hash_start(struct hash *hash)
{
    sha256_init(&hash->state);
}

void hash_number(struct hash *hash, uint64_t field)
{
    sha256_update(&hash->state, sizeof field, (const uint8_t *)&field);
}

void hash_bytes(struct hash *hash, struct bytes field)
{
    hash_number(hash, field.size);
    if (field.size)
        sha256_update(&hash->state, field.size, (const uint8_t *)field.data);
}

void hash_string(struct hash *hash, const char *field)
{
    if (field)
        hash_bytes(hash, bytes_of(field));
    else
        hash_number(hash, UINT64_MAX);
}

void hash_strings(struct hash *hash, struct strings fields)
{
    hash_number(hash, fields.count);
    for (size_t i = 0; i < fields.count; i++)
        hash_string(hash, fields.items[i]);
}

static void take_digest(struct hash *hash, uint8_t digest[HASH_BYTES])
{
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(&hash->state, digest);
#else
    sha256_digest(&hash->state, HASH_BYTES, digest);
#endif
}

static char *in_hexadecimal(struct arena *arena, const uint8_t digest[HASH_BYTES])
{
    char *hexadecimal = arena_alloc(arena, 2 * HASH_BYTES + 1);
    base16_encode_update(hexadecimal, HASH_BYTES, digest);
    return hexadecimal;
}

char *hash_finish(struct hash *hash, struct arena *arena)
{
    uint8_t digest[HASH_BYTES];
    take_digest(hash, digest);
    return in_hexadecimal(arena, digest);
}

void hash_digest(struct bytes content, uint8_t digest[HASH_BYTES])
{
    struct hash hash;
    hash_start(&hash);
    if (content.size)
        sha256_update(&hash.state, content.size, (const uint8_t *)content.data);
    take_digest(&hash, digest);
}

char *hash_of(struct arena *arena, struct bytes content)
{
    uint8_t digest[HASH_BYTES];
    hash_digest(content, digest);
    return in_hexadecimal(arena, digest);
}
