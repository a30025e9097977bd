// A parsed PTX module: what nvcc made of one source file.
//
// The text is hostile. Parsing takes time and memory linear in its size, and everything lives in the arena
// that is passed in. A function's body is only skipped over at first, and parsed when it is about to run,
// because a Thrust program carries megabytes of kernels that it never launches.
#ifndef WARPGRADE_DEVICE_PTX_MODULE_H
#define WARPGRADE_DEVICE_PTX_MODULE_H

#include "device/ptx/instruction.h"

struct arena;

// An address that an initialiser holds, known only once variables are placed.
struct ptx_fixup {
    uint64_t offset;           // within the variable
    uint8_t size;              // bytes to write
    uint8_t shift;             // 0xFF00(name) takes the address shifted right by 8
    struct ptx_operand target; // a VARIABLE or a FUNCTION
};

// A variable in any state space, or a parameter.
struct ptx_variable {
    const char *name;
    enum ptx_space space;
    enum ptx_type type; // of an element
    uint64_t size;      // 0 for `extern __shared__ T name[]`
    uint32_t alignment;
    uint32_t index;  // among the module's variables, or among the body's when `in_body`
    uint32_t offset; // a parameter's place in its function's parameter bytes
    bool in_body;    // declared by a function: in its body or as a parameter
    bool is_extern;
    bool is_visible;
    bool is_managed;
    const struct ptx_module *module;
    const unsigned char *initial; // the first `initial_size` bytes; the rest are zero
    uint64_t initial_size;
    const struct ptx_fixup *fixups;
    size_t fixup_count;
};

struct ptx_function {
    const char *name; // mangled
    uint32_t index;   // among the module's functions
    const struct ptx_module *module;
    bool is_kernel;
    bool is_visible;
    struct ptx_variable *parameters; // `parameter_count` of them, then `result_count` results
    uint32_t parameter_count;
    uint32_t result_count;
    uint32_t parameter_bytes;
    uint32_t max_threads;         // .maxntid, multiplied out, or 0
    uint32_t required_threads[3]; // .reqntid, or zeros
    const char *body_text;        // NULL for a declaration
    size_t body_size;
    const struct ptx_function *alias_of;
    bool has_clusters; // of more than one block
};

struct ptx_label {
    uint32_t instruction;  // the one after the label; may equal the count
    uint32_t target_count; // for `.branchtargets`: labels that brx.idx chooses from
    const uint32_t *targets;
};

// Nested scopes are flattened: each declaration gets its own index.
struct ptx_body {
    const struct ptx_function *function;
    struct ptx_instruction *instructions;
    uint32_t instruction_count;
    enum ptx_type *registers; // only those that are used
    uint32_t register_count;
    struct ptx_variable **variables; // the function's parameters and results come first
    uint32_t variable_count;
    struct ptx_label *labels;
    uint32_t label_count;
};

struct ptx_file {
    const char *path; // for the student's own files, relative to the source root
    bool is_own;
};

struct ptx_module {
    uint32_t number; // the loader's, to tell modules apart
    unsigned target; // 89 for sm_89
    struct ptx_function **functions;
    uint32_t function_count;
    struct ptx_variable **variables;
    uint32_t variable_count;
    struct ptx_file *files;
    uint32_t file_count;
    struct map *names, *file_numbers; // the parser's own
};

// So that every count fits in 32 bits.
#define PTX_MAX_TEXT_SIZE ((size_t)1 << 30)

struct ptx_error {
    char message[200];
};

// `text` must outlive the module. The student's own files are those with a relative path or one under
// `source_root`; when that is NULL, all those outside an `include` folder. NULL on an error.
struct ptx_module *ptx_parse_module(struct arena *arena, const char *text, size_t size,
                                    const char *source_root, struct ptx_error *error);
// Each call gives a fresh copy, which passes may rewrite. NULL on an error.
struct ptx_body *ptx_parse_body(struct arena *arena, const struct ptx_function *function,
                                struct ptx_error *error);

const struct ptx_function *ptx_find_function(const struct ptx_module *module, const char *name);
const struct ptx_variable *ptx_find_variable(const struct ptx_module *module, const char *name);

static inline bool ptx_is_kernel_parameter(const struct ptx_function *function,
                                           const struct ptx_variable *variable)
{
    return function->is_kernel && variable->in_body && variable->index < function->parameter_count;
}

#endif
