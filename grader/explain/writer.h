#ifndef WARPGRADE_EXPLAIN_WRITER_H
#define WARPGRADE_EXPLAIN_WRITER_H

// Where a wrong value came from: which thread last wrote it, at which line, and after which reads.

#include "grade/grader.h"

struct element_writer {
    bool is_known;   // the run could be traced
    bool has_thread; // some thread wrote the element
    uint32_t
        launch; // its index; without a thread, the launch that should have written it, or TRACE_LAST_LAUNCH
    uint64_t block;
    uint32_t thread;
    struct place place;
    const char *sentence;
};

// Runs the submission once more, if the judgement has a wrong element and the run is short.
struct element_writer writer_find(struct arena *arena, const struct failed_run *run);
// Adds the sentence to the judgement.
void writer_tell(struct arena *arena, const struct failed_run *run);

#endif
