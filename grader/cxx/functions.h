#ifndef WARPGRADE_CXX_FUNCTIONS_H
#define WARPGRADE_CXX_FUNCTIONS_H

// The functions that a source file defines, found from its tokens before preprocessing.

#include "cxx/lexer.h"
#include "model/submission.h"

struct function_definition {
    const char *name;                    // "" for a lambda or an operator
    bool is_kernel, on_device;           // the second: marked __global__ or __device__
    struct strings parameters;           // their names
    size_t parameters_open, open, close; // the lexemes of its "(", and of its body's braces
    struct lexemes body;                 // with its braces
};

struct function_definitions {
    struct lexemes lexemes; // of the whole source, less comments
    struct function_definition *items;
    size_t count;
};

// In order. Of the functions inside another, only a host function's __device__ lambdas are listed.
struct function_definitions functions_find(struct arena *arena, struct bytes source);
// The names of a kernel's parameters, from the first of these files that defines it.
struct strings functions_parameters(struct arena *arena, const struct source_file *files, size_t count,
                                    const char *kernel);
bool functions_have_main(struct arena *arena, const struct source_file *files, size_t count);
// `name` may have a namespace and template arguments, which are not compared. "*" is any kernel.
bool function_is_named(const struct function_definition *function, const char *name);

#endif
