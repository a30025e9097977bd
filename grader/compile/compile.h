#ifndef WARPGRADE_COMPILE_COMPILE_H
#define WARPGRADE_COMPILE_COMPILE_H

// Sources to a program, with nvcc's verdict. For the CPU device the program is linked to the stand-in, and
// each toolkit function that the stand-in lacks becomes a call of its `warpgrade_unsupported(name)`. For a
// GPU it is linked to the recorder and, behind that, the toolkit's shared libcudart.

#include "compile/program.h"
#include "compile/toolkit.h"
#include "model/definition.h"
#include "model/project.h"

struct sandbox;
struct cache;

struct compile_request {
    const struct submission *submission;
    const struct source_file *provided; // the instructor's; they win over the student's
    size_t provided_count;
    // Compiled after the text of the student's first file, as one unit, with the student's main set aside.
    const struct source_file *harness;
    struct project project;
    // NULL, or an answer that must compile before a failure of the instructor's build is held against the
    // student.
    const struct submission *solution;
    struct strings flags, libraries; // "cublas"
    bool guess_libraries;            // from the headers that the sources include
    const struct definition *defines;
    size_t define_count;
    const struct definition *constants; // rewritten in the private copy; a missing one is a compile error
    size_t constant_count;
    bool for_gpu;
    int architecture; // of the GPU or the profile
    int jobs;         // how many processes may run at once; 0 is as many as help
};

// Adds the libraries and nvcc flags that the sources call for.
void compile_guess(struct arena *arena, const struct toolkit *toolkit, const struct submission *submission,
                   struct strings *libraries, struct strings *flags);
// Names the program without compiling it.
char *compile_key(struct arena *arena, const struct toolkit *toolkit, const struct compile_request *request);
// False only when we failed. `cache` may be NULL.
bool compile_program(struct arena *arena, const struct sandbox *sandbox, const struct toolkit *toolkit,
                     const struct cache *cache, const struct compile_request *request,
                     struct program *program, struct error *error);

#endif
