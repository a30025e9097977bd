// An entry is a stored observation, less its large contents. Then come the size of each content that was left
// out, or 0, and the count of those numbers.

#include "grade/run_cache.h"

#include "base/hash.h"
#include "base/spool.h"
#include "sandbox/sandbox.h"

#define PIECE_BYTES (2 * MIB)

static size_t content_count(const struct observation *seen)
{
    return seen->buffer_count + seen->file_count;
}

static struct bytes *content_of(const struct observation *seen, size_t index)
{
    return index < seen->buffer_count ? &seen->buffers[index].content
                                      : &seen->files[index - seen->buffer_count].content;
}

bool run_cache_is_large(const struct observation *seen)
{
    for (size_t i = 0; i < content_count(seen); i++)
        if (spool_is_mapped(*content_of(seen, i)))
            return true;
    return false;
}

static const char *piece_key(struct arena *arena, const char *key, size_t index, size_t offset)
{
    return hash_of(arena, bytes_of(arena_printf(arena, "%s %zu %zu", key, index, offset)));
}

static struct observation *load(struct arena *arena, struct bytes stored)
{
    struct observation *observation = ARENA_NEW(arena, struct observation);
    return observation_load(arena, stored, observation, NULL) ? observation : NULL;
}

static void put_pieces(struct arena *scratch, const struct cache *cache, const char *key, size_t index,
                       struct bytes content)
{
    for (size_t at = 0; cache && at < content.size; at += PIECE_BYTES) {
        struct bytes piece = {content.data + at,
                              content.size - at < PIECE_BYTES ? content.size - at : PIECE_BYTES};
        cache_put(cache, piece_key(scratch, key, index, at), piece);
        spool_release(piece);
    }
}

const struct observation *run_cache_put(struct arena *arena, const struct cache *cache, const char *key,
                                        struct observation *seen)
{
    struct arena *scratch = arena_new();
    size_t count = content_count(seen);
    struct bytes *large = ARENA_ARRAY(scratch, struct bytes, count);
    for (size_t i = 0; i < count; i++) {
        if (spool_is_mapped(*content_of(seen, i))) {
            large[i] = *content_of(seen, i);
            *content_of(seen, i) = bytes_of("");
        }
    }
    struct buffer entry = {0};
    observation_write(&entry, seen);
    const struct observation *copy = load(arena, buffer_bytes(&entry));
    for (size_t i = 0; copy && i < count; i++) {
        buffer_add(&entry, &large[i].size, sizeof large[i].size);
        put_pieces(scratch, cache, key, i, large[i]);
        if (large[i].size)
            spool_share(*content_of(copy, i) = large[i], arena);
    }
    buffer_add(&entry, &count, sizeof count);
    if (copy)
        cache_put(cache, key, buffer_bytes(&entry));
    buffer_free(&entry);
    arena_free(scratch);
    return copy;
}

static bool get_pieces(struct arena *arena, const struct machine *machine, const struct cache *cache,
                       const char *key, size_t index, size_t size, struct bytes *content)
{
    struct arena *scratch = arena_new();
    struct byte_spool spool = {.folder = sandbox_folder(scratch, machine->sandbox, "large", NULL)};
    bool found = spool.folder != NULL;
    while (found && spool.size < size) {
        struct arena *brief = arena_new();
        struct bytes piece;
        if ((found = cache_get(cache, brief, piece_key(brief, key, index, spool.size), &piece) && piece.size))
            spool_add(&spool, piece);
        arena_free(brief);
    }
    found = found && spool.size == size && spool_take(&spool, arena, content, NULL);
    spool_clear(&spool);
    arena_free(scratch);
    return found;
}

static size_t number_at(const char *at)
{
    size_t number;
    memcpy(&number, at, sizeof number);
    return number;
}

const struct observation *run_cache_get(struct arena *arena, const struct machine *machine,
                                        const struct cache *cache, const char *key)
{
    struct arena *scratch = arena_new();
    struct bytes entry;
    struct observation *seen = NULL;
    // The cache has checked the entry, and the key holds the build's id, so its form is sure.
    if (cache_get(cache, scratch, key, &entry)) {
        size_t count = number_at(entry.data + entry.size - sizeof count);
        entry.size -= (count + 1) * sizeof count;
        seen = load(arena, entry);
    }
    for (size_t i = 0; seen && i < content_count(seen); i++) {
        size_t size = number_at(entry.data + entry.size + i * sizeof size);
        if (size && !get_pieces(arena, machine, cache, key, i, size, content_of(seen, i)))
            seen = NULL;
    }
    arena_free(scratch);
    return seen;
}
