#ifndef WARPGRADE_PROTOCOL_FRAME_H
#define WARPGRADE_PROTOCOL_FRAME_H

// Writing and reading the frames of protocol/report.h. This needs only libc, so students' programs can link
// it.

#include "base/buffer.h"
#include "protocol/report.h"

// The largest payload in a report.
#define FRAME_LIMIT (PROTOCOL_LARGEST_BUFFER + 64 * KIB)

// Appends one frame, whose payload is `head` and then `tail`.
void frame_add(struct buffer *frames, enum frame_kind kind, struct bytes head, struct bytes tail);
// Writes one frame without copying a long payload. False if the reader has gone.
bool frame_write(int descriptor, enum frame_kind kind, struct bytes head, struct bytes tail);

struct frame {
    uint32_t kind;
    struct bytes payload; // not aligned, and not followed by a NUL
};

// Takes the next frame off the front of `rest`. False, leaving `rest` alone, if it holds no whole frame.
bool frame_next(struct bytes *rest, struct frame *frame);

#endif
