#ifndef WARPGRADE_COMPILE_COMPILATION_H
#define WARPGRADE_COMPILE_COMPILATION_H

// One try at a compile: a private folder, and the confined tools that work in it.
//
//   ROOT/warpgrade-sources/   the sources, and where every tool starts
//   ROOT/include/             <warpgrade.h>
//   ROOT/N/                   what is made of unit N: unit.o, its PTX, and the rest
//   ROOT/program

#include "base/buffer.h"
#include "compile/sources.h"
#include "sandbox/sandbox.h"

#define COMPILE_CPU_SECONDS 120
#define COMPILE_CPU_SECONDS_A_FILE 2 // more, for each source after the first
#define COMPILE_IDLE_SECONDS 5
#define COMPILE_MOST_PROCESSES 4
#define COMPILE_WALL_SECONDS 900
#define COMPILE_MEMORY_BYTES (4 * GIB)
#define COMPILE_FILE_BYTES (512 * MIB)
#define COMPILE_PRODUCT_BYTES (64 * MIB)

#define DRIVER_LIBRARY "cuda"

// Tools start in the sources' folder, and reach the rest by relative names that no shell can misread.
#define COMPILATION_UP "../"

// When the instructor's files seem to have been written: before anything that is made from them.
#define COMPILATION_PROVIDED_TIME 1000000000
// What the files that stand for the student's hold, while the instructor's part is built.
#define PREBUILT_PLACEHOLDER "warpgrade_placeholder_for_an_answer"
// How the build id of each file that a project links starts.
#define PROJECT_LINK_TAG "\x01warpgrade"
#define PROJECT_LINK_TAG_HEX "01776172706772616465"

struct prebuilt;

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

    bool is_prebuild; // of the instructor's part alone

    const char *root, *folder;
    size_t first_unit;          // those before it were prebuilt
    struct strings link_inputs; // objects, and a project's own libraries
    struct strings flags;       // for nvcc, less what names the files
    struct strings libraries;   // by name
    const char *driver_stub;    // ours, once a toolkit without one has needed it
    bool plain_flags;           // each is known to change nothing but the code that is generated
    struct buffer *log;         // what the tools have said
    const char *limit_met;      // a sentence, if a limit ended a tool
    const char *complaint;      // a sentence, if a project's command ended well without its program
    const char *program_path;   // where that command left it
    struct bytes refused_ptx;   // of the unit that nvcc refused, if it got that far
    double cpu_seconds;         // that the tools have used
};

bool compilation_open(struct compilation *compilation, bool keep_macros);
// Whether this errno from making a file only means that two names clash, as a file and as a folder.
bool compilation_names_clash(int cause);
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

enum step_end compilation_compile_plainly(struct compilation *compilation);

// flags.c: fills in `flags`, `libraries` and `plain_flags`.
void compilation_choose_flags(struct compilation *compilation);
// quick.c: makes every object by short cuts. A refusal proves nothing.
enum step_end compilation_compile_quickly(struct compilation *compilation);
// link.c: makes ROOT/program. A quick refusal proves nothing.
enum step_end compilation_link(struct compilation *compilation, bool quickly, struct strings *unsupported);

// project_build.c: a build script with our wrappers in the place of the compilers that it names by path.
struct bytes project_respell(const struct compilation *compilation, struct bytes script);
enum step_end project_run_command(struct compilation *compilation, bool quickly);
// project_links.c: fills in `link_inputs` and `libraries` from what the command linked.
enum step_end project_find_inputs(struct compilation *compilation, bool command_succeeded);

// prebuilt.c: `plan` is not open yet. `found` is NULL if nothing can be shared. False only when we failed.
bool prebuilt_get(const struct compilation *plan, bool quickly, const struct prebuilt **found);
bool prebuilt_restore(struct compilation *compilation, const struct prebuilt *prebuilt);

#endif
