#ifndef WARPGRADE_COMPILE_COMPILATION_H
#define WARPGRADE_COMPILE_COMPILATION_H

// One attempt at a compile: a private folder, and the confined tools that work in it.
//
//   ROOT/warpgrade-sources/   the sources, and where every tool starts
//   ROOT/N/                   what is made of unit N: unit.o, its PTX, and the rest
//   ROOT/program

#include "base/buffer.h"
#include "compile/sources.h"
#include "sandbox/sandbox.h"

#define COMPILE_CPU_SECONDS 120
#define COMPILE_WALL_SECONDS 900
#define COMPILE_MEMORY_BYTES (4 * GIB)
#define COMPILE_FILE_BYTES (512 * MIB)
#define COMPILE_PRODUCT_BYTES (64 * MIB)

#define DRIVER_LIBRARY "cuda"

// Tools start in the sources' folder, and reach the rest by relative names that no shell can misread.
#define COMPILATION_UP "../"

enum step_end {
    STEP_DONE,
    STEP_REFUSED, // a tool said no; the log has why
    STEP_BROKEN,  // we failed; `error` has why
};

struct compilation {
    struct arena *arena;
    const struct sandbox *sandbox;
    const struct toolkit *toolkit;
    const struct cache *cache;
    const struct compile_request *request;
    const struct sources *sources;
    struct error *error;

    const char *root, *folder;
    struct strings flags;     // for nvcc, less what names the files
    struct strings libraries; // by name
    const char *driver_stub;  // ours, once a toolkit without one has needed it
    bool plain_flags;         // each is known to change nothing but the code that is generated
    struct buffer *log;       // what the tools have said
    const char *limit_met;    // a sentence, if a limit ended a tool
    double cpu_seconds;       // that the tools have used
};

bool compilation_open(struct compilation *compilation, bool keep_macros);
struct process_request compilation_request(const struct compilation *compilation, struct strings arguments);
struct process_limits compilation_limits(const struct compilation *compilation);
void compilation_set_variable(const struct compilation *compilation, struct process_request *request,
                              const char *name, const char *value);
// Adds what the tool said to the log.
enum step_end compilation_judge(struct compilation *compilation, const struct process_request *request,
                                const struct process_result *result);
enum step_end compilation_run(struct compilation *compilation, struct strings arguments);
bool compilation_read(const struct compilation *compilation, struct arena *arena, const char *name,
                      size_t limit, struct bytes *content);
// The nvcc command that makes a unit's object and keeps its PTX.
struct strings compilation_unit_command(const struct compilation *compilation, size_t unit);
const char *compilation_object(const struct compilation *compilation, size_t unit);

// flags.c: fills in `flags`, `libraries` and `plain_flags`.
void compilation_choose_flags(struct compilation *compilation);
// quick.c: makes every object by short cuts. A refusal proves nothing.
enum step_end compilation_compile_quickly(struct compilation *compilation);
// link.c: makes ROOT/program. A quick refusal proves nothing.
enum step_end compilation_link(struct compilation *compilation, bool quickly, struct strings *unsupported);

#endif
