#ifndef WARPGRADE_COMPILE_SOURCES_H
#define WARPGRADE_COMPILE_SOURCES_H

// The private copy that nvcc is given: with the instructor's files, constants and harness. Source text
// is decoded, and every line stays on its number. Any other file stays as it is, byte for byte.

#include "compile/compile.h"

// Sources are compiled in a folder of this name, so that they can be told apart in any tool's paths.
#define SOURCES_FOLDER "warpgrade-sources"
#define SOURCES_HARNESS_ENDING ".harness.cu"
// The header that warpgrade offers to harnesses.
#define SOURCES_OWN_HEADER "warpgrade.h"
// What the student's main is called beside a harness.
#define SOURCES_SET_ASIDE_MAIN "warpgrade_student_main"

// A file lies in the copy at the source_path of its name.
struct sources {
    struct source_file *files;
    bool *is_provided; // for each file
    size_t count;
    struct strings units;     // the files that are compiled rather than included, by sources_safe_name
    size_t shared_unit_count; // those at the front, which include nothing of the student's
    struct strings included;  // every name in an #include
    const char *refusal;      // why there is nothing to compile
    bool moves_lines;         // some file has a #line, so that a tool's file names prove nothing
    const char *harness;      // its name among the files, or NULL
};

// It replaces any file of the same path.
void sources_add(struct arena *arena, struct sources *sources, struct source_file file, bool is_provided);
void sources_prepare(struct arena *arena, const struct compile_request *request, struct sources *sources);
// The first file's text followed by the harness. Unless `keep_macros`, the student's do not reach it.
struct bytes sources_with_harness(struct arena *arena, const struct sources *sources, bool keep_macros);
// The name for nvcc, which hands its arguments to a shell and picks the language by the extension.
const char *sources_safe_name(struct arena *arena, const char *name);

// Gives a #define, or else a constant or variable that is declared with a value, a new one.
bool constant_rewrite(struct arena *arena, struct source_file *files, size_t count,
                      struct definition constant);

#endif
