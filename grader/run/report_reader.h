#ifndef WARPGRADE_RUN_REPORT_READER_H
#define WARPGRADE_RUN_REPORT_READER_H

// Reads the report of the CPU device or the recorder as it comes, in bounded memory, trusting none of it.

#include "run/places.h"
#include "run/run.h"

struct report_reader;

struct launch_progress {
    uint64_t launch, blocks_done, blocks;
};

struct report_state {
    const char *damage; // what was wrong with it, or NULL. Nothing after that is read
    bool stopped;       // by FRAME_STOP, or by a limit on the report itself
    enum outcome outcome;
    const char *reason;
    bool ended;                      // FRAME_END came
    bool started;                    // FRAME_START came
    bool printf_full;                // FRAME_PRINTF_FULL came
    const char *gpu_error;           // from FRAME_GPU_ERROR
    struct launch_progress progress; // the latest FRAME_PROGRESS
    struct bytes trace;
};

// `request` has its limits filled in. Large buffers are kept in `folder`, unless it is NULL.
struct report_reader *report_reader_new(struct arena *arena, const struct run_request *request,
                                        const char *folder);
void report_reader_feed(struct report_reader *reader, struct bytes data);
const struct report_state *report_reader_state(const struct report_reader *reader);
// Whether it stops in the middle of a frame.
bool report_reader_is_cut(const struct report_reader *reader);
struct places *report_reader_places(const struct report_reader *reader);

// Once the places are resolved: fills in all that the report tells. With `shorten`, only the start of the
// text. False if there was no room for a buffer.
bool report_reader_finish(struct report_reader *reader, bool shorten, struct observation *observation,
                          struct error *error);

// What is kept of a text that met the output limit.
#define REPORT_SHORTENED_BYTES (64 * KIB)

#endif
