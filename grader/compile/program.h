#ifndef WARPGRADE_COMPILE_PROGRAM_H
#define WARPGRADE_COMPILE_PROGRAM_H

#include "model/diagnostic.h"
#include "model/submission.h"

// What ptxas reported.
struct kernel_resources {
    const char *symbol; // mangled
    uint32_t registers, shared_bytes, constant_bytes, stack_bytes, spill_store_bytes, spill_load_bytes;
};

// The result of a compile, all in memory. A run writes the executable into a folder of its own.
struct program {
    bool compiled;
    struct diagnostic *diagnostics; // at least one error if not compiled
    size_t diagnostic_count;
    struct bytes executable;     // position-independent, with line tables that name files as `sources` does
    struct strings library_path; // for LD_LIBRARY_PATH
    struct strings unsupported;  // toolkit functions that were linked to stubs, for the CPU device
    struct bytes *ptx;           // one for each source file with device code
    size_t ptx_count;
    struct kernel_resources *resources;
    size_t resource_count;
    struct source_file *sources; // decoded, with the instructor's files
    size_t source_count;
    struct source_file *libraries; // the shared ones among those, which a run needs; named without folders
    size_t library_count;
    const char *path; // where a project's build left it; else NULL
    const char *key;  // equal keys mean equal programs
};

// Gives a place from a tool (a PTX .file, addr2line, the compiler) its name in the submission and its text.
// False, leaving it as it was, if it is in no file that the student or the instructor wrote.
bool program_locate(struct arena *arena, const struct program *program, struct place *place);

#endif
