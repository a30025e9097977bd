#ifndef WARPGRADE_RUN_TRANSCRIPT_H
#define WARPGRADE_RUN_TRANSCRIPT_H

// A program's stdout as it comes, with the marks around device text taken out and their places remembered.

#include "base/buffer.h"
#include "model/observation.h"

// Start from {0}.
struct transcript {
    struct buffer text;
    struct buffer edges; // size_t offsets in the text: where marked text begins, ends, begins...
    size_t held;         // bytes at the end of the text that may yet turn out to be a mark
};

// Gives the new text that is known to be no mark. It is valid until the next call.
struct bytes transcript_add(struct transcript *transcript, struct bytes data);
// The same for what was held back, once nothing more will come.
struct bytes transcript_end(struct transcript *transcript);
void transcript_shorten(struct transcript *transcript, size_t most);

// Fills in stdout_text, host_text and all_text, given device_text. A program can write marks of its own, so
// marked text that the report does not bear out is the host's; or, with `unflushed_shows`, is unflushed_text.
void transcript_finish(struct transcript *transcript, struct arena *arena, bool unflushed_shows,
                       struct observation *observation);
void transcript_free(struct transcript *transcript);

#endif
