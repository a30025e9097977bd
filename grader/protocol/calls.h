#ifndef WARPGRADE_PROTOCOL_CALLS_H
#define WARPGRADE_PROTOCOL_CALLS_H

// The numbers and names of the calls in calls.def.

#include <stdbool.h>

enum call_trait {
    INTERNAL = 1,   // no call of the program's, so it is not counted
    FAULTPROOF = 2, // works after a kernel has faulted
    STREAMED = 4,   // `stream` names the stream that it works on
    ADDS_NODE = 8,  // `stream` names the graph that gets its work
    BLOCKING = 16,  // returns only when its work is done
    NOTED = 32,     // the stand-in has answered it, so it is counted and gets no reply
};

enum call_id {
#define REQUEST(name, ...) CALL_##name,
#define RUNTIME_CALL(name, ...) CALL_##name,
#include "protocol/calls.def"
    CALL_COUNT,
#define CALL_ALIAS(alias, name, ...) CALL_##alias = CALL_##name,
#include "protocol/calls.def"
};

// Every spelling that a run counts, and then NULL.
extern const char *const call_names[];
// The name that a run counts this spelling under, or NULL if it is not in the table.
const char *call_counted_as(const char *name);
// Whether a file's name, such as libcuda.so.1, is that of a library whose work needs a real GPU.
bool call_library_needs_gpu(const char *file_name);

#endif
