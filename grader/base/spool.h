#ifndef WARPGRADE_BASE_SPOOL_H
#define WARPGRADE_BASE_SPOOL_H

// Growing bytes that may be too many for memory. Past a few MiB they move to a nameless file, and are then
// read through a mapping of it.

#include "base/buffer.h"

#define SPOOL_MEMORY_BYTES (8 * MIB)

// Start from {folder}; end with spool_clear or spool_take.
struct byte_spool {
    const char *folder; // for the file; without one, all stays in memory
    struct buffer unwritten;
    size_t size;
    bool has_file;
    int file;
    int failure; // the errno of the first write that failed
};

void spool_add(struct byte_spool *spool, struct bytes more);
// Hands the bytes to the arena and leaves the spool empty. False if there was no room for them.
bool spool_take(struct byte_spool *spool, struct arena *arena, struct bytes *content, struct error *error);
void spool_clear(struct byte_spool *spool);

bool spool_is_mapped(struct bytes content);
// Says that this part has been read, so that it need not stay in memory. It can still be read again.
// Harmless for bytes that came from elsewhere.
void spool_release(struct bytes part);
// Makes the mapping that holds `content` last as long as this arena too.
void spool_share(struct bytes content, struct arena *arena);

#endif
