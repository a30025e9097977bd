#ifndef WARPGRADE_DEVICE_SERVER_CHANNEL_H
#define WARPGRADE_DEVICE_SERVER_CHANNEL_H

// Once the program has gone, reads give false and writes do nothing.

#include "device/server/state.h"

#include <sys/types.h>

struct channel *channel_new(struct arena *arena, int descriptor, bool learns_sender);
// The program's process, as the kernel tells it. 0 if it is not known.
pid_t channel_sender(const struct server *server);
// The number of bytes read: fewer than `size` only at the end.
size_t channel_read(struct server *server, void *into, size_t size);
void channel_send(struct server *server, struct message message, struct bytes tail);
void channel_send_descriptor(struct server *server, struct message message, int descriptor);
void channel_flush(struct server *server);

// Rows of the program's own memory, and of ours.
struct transfer {
    uint64_t address, pitch;
    unsigned char *bytes;
    uint64_t bytes_pitch;
    uint64_t width, rows;
};

bool channel_pull(struct server *server, struct transfer transfer);
void channel_push(struct server *server, struct transfer transfer);

#endif
