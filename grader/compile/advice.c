// What to change, for the compiler's messages that beginners meet most.

#include "base/text.h"
#include "compile/patterns.h"
#include "compile/products.h"
#include "cxx/syntax.h"

// The first row whose patterns match counts. $1 in the advice is the first group of the message's pattern.
static const struct {
    const char *message, *line, *advice;
} rows[] = {
    {"has no member \"(deviceOverlap)\"", NULL, "CUDA 13 removed $1. Test asyncEngineCount > 0 instead."},
    {"has no member \"(clockRate)\"", NULL,
     "CUDA 13 removed $1 from cudaDeviceProp. Call cudaDeviceGetAttribute(&value, cudaDevAttrClockRate, "
     "device)."},
    {"has no member \"(memoryClockRate)\"", NULL,
     "CUDA 13 removed $1 from cudaDeviceProp. Call cudaDeviceGetAttribute(&value, "
     "cudaDevAttrMemoryClockRate, device)."},
    {"has no member \"(computeMode)\"", NULL,
     "CUDA 13 removed $1 from cudaDeviceProp. Call cudaDeviceGetAttribute(&value, cudaDevAttrComputeMode, "
     "device)."},
    {"has no member \"(kernelExecTimeoutEnabled)\"", NULL,
     "CUDA 13 removed $1 from cudaDeviceProp. Call cudaDeviceGetAttribute(&value, "
     "cudaDevAttrKernelExecTimeout, device)."},
    {"has no member \"(maxTexture1DLinear|singleToDoublePrecisionPerfRatio|cooperativeMultiDeviceLaunch)\"",
     NULL, "CUDA 13 removed $1 from cudaDeviceProp. Ask cudaDeviceGetAttribute, or leave it out."},
    {"\"cudaThread(Synchronize|SetLimit|GetLimit|SetCacheConfig|GetCacheConfig)\" is undefined", NULL,
     "CUDA 13 removed cudaThread$1. Call cudaDevice$1 instead."},
    {"\"cudaThreadExit\" is undefined", NULL,
     "CUDA 13 removed cudaThreadExit. Call cudaDeviceReset instead."},
    {"cudaMemLocation|too few arguments|no instance of", "cudaMemPrefetchAsync",
     "In CUDA 13 it takes a location and flags: cudaMemPrefetchAsync(pointer, bytes, "
     "{cudaMemLocationTypeDevice, device}, 0, stream)."},
    {"cudaMemLocation|no instance of", "cudaMemAdvise",
     "In CUDA 13 its last argument is a location: cudaMemAdvise(pointer, bytes, advice, "
     "{cudaMemLocationTypeDevice, device})."},
    {"\"(__shfl(?:_up|_down|_xor)?|__ballot|__any|__all)\" is undefined", NULL,
     "Today's GPUs need $1_sync, whose first argument names the lanes that take part: $1_sync(0xffffffff, "
     "...)."},
    {"(?:'shfl'|'vote') without '.sync'", NULL,
     "Use the _sync form, whose first argument names the lanes that take part: __shfl_down_sync(0xffffffff, "
     "value, offset)."},
    {"\"main\" must (?:be|have).*int|main.* must return .int|return type of function \"main\"", NULL,
     "Write int main. Only Microsoft's compiler accepts void main."},
    {"\"(texture|surface)\" is (?:not a template|undefined)|texture is not a "
     "template|\"cudaBindTexture\\w*\" is undefined",
     NULL, "CUDA 12 removed texture references. Make a texture object with cudaCreateTextureObject."},
    {"requires separate compilation|requires -rdc", NULL,
     "A kernel may launch another only with nvcc -rdc=true, which this exercise does not use. Launch it from "
     "the host."},
    {"requires --extended-lambda", NULL,
     "This exercise is not built with --extended-lambda. In place of the __device__ lambda, pass a struct "
     "that has a __device__ operator()."},
    {"a __global__ function call must be configured", NULL,
     "Launch a kernel with its blocks and threads: kernel<<<blocks, threads>>>(arguments)."},
    {"function call cannot be configured", NULL,
     "Only a kernel can be launched with <<< >>>. Put __global__ before that function."},
    {"__global__ function must have a void return type", NULL,
     "A kernel returns void. Have it write its result through a pointer."},
    {"calling a __host__ function\\(\"(?:std::)?(?:__\\w+::)*basic_ostream|\"std::(?:cout|cerr|endl)\" is "
     "undefined in device code",
     NULL, "A kernel cannot use std::cout. Call printf."},
    {"calling a (?:constexpr )?__host__ function\\(\"(?:.* )?std::(min|max)", NULL,
     "Call $1 without std:: in a kernel: CUDA has its own."},
    {"calling a (?:constexpr )?__host__ function.* from a __(?:global|device)__", NULL,
     "A kernel can call only functions marked __device__. If this one is yours, put __device__ before it."},
    {"calling a __device__ function.* from a __host__", NULL,
     "Host code cannot call a __device__ function. Call it from a kernel, or mark it __host__ __device__."},
    {"\"(.*)\" is undefined in device code", NULL,
     "$1 lives on the host. Pass it to the kernel as an argument, or declare it __device__."},
    {"\"(?:__sync_?threads?|_?syncthreads?|__syncThreads)\" is undefined", NULL,
     "It is spelled __syncthreads(), with two underscores."},
    {"\"(?:printf|fprintf|puts|scanf|stderr|stdout|FILE|fopen)\" is undefined", NULL,
     "Add #include <stdio.h> at the top."},
    {"\"(?:u?int(?:8|16|32|64)_t|uintptr_t)\" is undefined", NULL, "Add #include <stdint.h> at the top."},
    {"\"assert\" is undefined", NULL, "Add #include <assert.h> at the top."},
    {"\"(?:FLT|DBL)_(?:MAX|MIN|EPSILON)\" is undefined", NULL, "Add #include <float.h> at the top."},
    {"\"(cout|cerr|endl)\" is undefined|\"std\" has no member \"(?:cout|cerr|endl)\"", NULL,
     "Add #include <iostream> at the top, and write std:: before the name."},
    {"\"(?:__half2?|half2?)\" is undefined", NULL, "Add #include <cuda_fp16.h> at the top."},
    {"expected a \";\"", NULL, "A semicolon is missing, often at the end of the line before."},
    {"expected a \"}\"", NULL, "A closing brace is missing. Check that each { above has its }."},
    {"expected an expression|expected a \">>>\"|expected a \"\\)\"|must have integral or",
     "<<[^<].*>>\\s*\\(|<<[^<].*>>>|<<<.*[^>]>>[^>]",
     "A launch has three angle brackets on each side: kernel<<<blocks, threads>>>(arguments)."},
    {"unrecognized token|extended character|stray '\\\\", "[\\x80-\\xff]",
     "This line has a character that only looks like code, such as a curly quote or a wide space, often from "
     "a slide or web page. Type it again."},
    {"expression must have a constant value|variable length array", "__shared__",
     "The size of a __shared__ array must be a constant. Use a constexpr, or declare it extern __shared__ "
     "and give its bytes as the launch's third argument."},
    {"initializer not allowed for __shared__", NULL,
     "Shared memory cannot be given a first value where it is declared. Have threads write it, then call "
     "__syncthreads()."},
    {"uses too much shared data", NULL,
     "A block has at most 48 KiB of static shared memory. Make the __shared__ arrays smaller."},
    {"no suitable conversion function from \"(?:const )?(?:uint3|dim3)\"|operand types "
     "are.*(?:uint3|dim3)|no operator .* matches",
     "(?:threadIdx|blockIdx|blockDim|gridDim)\\s*[^.\\s]",
     "threadIdx, blockIdx, blockDim and gridDim have three parts. Name one, as in threadIdx.x."},
    {"^(windows\\.h|Windows\\.h|conio\\.h|stdafx\\.h|pch\\.h|tchar\\.h|intrin\\.h): No such file", NULL,
     "$1 exists only on Windows. Remove the #include and what uses it."},
    {"^(helper_\\w+\\.h|cutil\\w*\\.h): No such file", NULL,
     "$1 belongs to NVIDIA's samples, not to the toolkit. Remove it, or hand it in beside your file."},
    {"^(\\.\\./.*): No such file", NULL,
     "Only the submission's own folder is compiled. Copy that header beside your file, and include it by its "
     "name."},
    {"^(.*): No such file", NULL,
     "Check the spelling. A header of your own must be beside your file, and included with quotes: #include "
     "\"$1\"."},
    {"Permission denied", NULL, "A submission can include only its own files and the system's headers."},
    {"multiple definition of .(.*)'", NULL,
     "$1 is defined in two files. Keep one definition; if the instructor's files have it, remove yours."},
    {"undefined reference to .main'", NULL,
     "The program has no main function. Add int main(), and launch the kernel from it."},
    {"undefined reference to .(cublas|cufft|curand|cusparse|cusolver|cudnn|nvrtc|cu(?=[A-Z]))", NULL,
     "That function is in a library that this exercise does not link. Solve it without."},
    {"undefined reference to .(.*)'", NULL,
     "$1 is declared but defined nowhere. Check that its definition has the same name and parameters, in a "
     "file that is handed in."},
    {"Unresolved extern function", NULL,
     "A __device__ function must be defined in the same file as the kernel that calls it, or in a header "
     "that the file includes."},
    {"format specifier|format string|argument is incompatible with corresponding format", NULL,
     "Give printf one argument of the right type for each %: %d for int, %u for unsigned, %f for float. In a "
     "kernel, cast a size_t and use %llu."},
    {"attribute \"__(constant|shared|device|managed)__\" does not apply "
     "here|__(?:constant|shared|device|managed)__.* (?:is ignored|not allowed on a (?:data )?member)",
     NULL,
     "nvcc ignores that word here, so this is an ordinary variable. It cannot apply to a member of a class "
     "or to a parameter: declare the variable on its own, outside the class."},
    {"attribute.* (?:does not apply|ignored)|(?:annotation|specifier|directive).* ignored|unknown attribute",
     NULL,
     "nvcc ignores that attribute here, so it has no effect. Check its spelling, and what it stands before."},
    {"is used before its value is set", NULL, "Give it a value where it is declared."},
};

static const char *const cuda_names[] = {
    "threadIdx",
    "blockIdx",
    "blockDim",
    "gridDim",
    "warpSize",
    "__global__",
    "__device__",
    "__shared__",
    "__constant__",
    "__syncthreads",
    "__syncwarp",
    "atomicAdd",
    "atomicMax",
    "atomicMin",
    "atomicCAS",
    "cudaMalloc",
    "cudaMallocManaged",
    "cudaMemcpy",
    "cudaMemset",
    "cudaFree",
    "cudaDeviceSynchronize",
    "cudaGetLastError",
    "cudaGetErrorString",
    "cudaMemcpyHostToDevice",
    "cudaMemcpyDeviceToHost",
    "cudaSuccess",
    "cudaError_t",
    "cudaDeviceProp",
    "cudaGetDeviceProperties",
    "cudaStreamSynchronize",
    "dim3",
    "printf",
};

static struct bytes source_named(const struct program *program, const char *name)
{
    for (size_t i = 0; name && i < program->source_count; i++)
        if (strcmp(program->sources[i].name, name) == 0)
            return program->sources[i].content;
    return bytes_of("");
}

// The compiler notices a missing semicolon only at what comes next, which may be lines further down. 0 unless
// it is such an error.
static uint32_t line_lacking_semicolon(struct arena *arena, struct bytes source,
                                       const struct diagnostic *diagnostic)
{
    struct place place = diagnostic->place;
    if (strcmp(diagnostic->message, "expected a \";\"") != 0 || !place.text ||
        diagnostic->column != strspn(place.text, " \t") + 1)
        return 0;
    struct lexemes lexemes = lexer_scan(arena, source, false);
    uint32_t line = 0;
    for (size_t i = 0; i < lexemes.count && lexemes.items[i].line < place.line; i++)
        line = lexemes.items[i].in_directive ? line : lexemes.items[i].line;
    return line;
}

// NULL unless the message quotes a name that only the student's copy of a file has.
static const char *name_only_in(struct arena *arena, const char *message, struct bytes own, struct bytes used)
{
    struct lexemes words = lexer_scan(arena, text_decode(arena, own), false);
    struct lexemes used_words = lexer_scan(arena, used, false);
    for (const char *at = message; (at = strpbrk(at, "\"'`"));) {
        const char *name = patterns_substitute(arena, "^(?:\\w+::)*([A-Za-z_]\\w*)[\"'(]", ++at, "$1");
        if (name && syntax_mentions(words, name) && !syntax_mentions(used_words, name))
            return name;
    }
    return NULL;
}

void advice_on_replaced_files(struct arena *arena, const struct submission *submission,
                              const struct sources *sources, struct program *program)
{
    for (size_t i = 0; i < sources->count; i++) {
        const struct source_file *used = &sources->files[i], *own = submission->files;
        while (own < submission->files + submission->file_count && strcmp(own->name, used->name) != 0)
            own++;
        if (!sources->is_provided[i] || own == submission->files + submission->file_count)
            continue;
        struct arena *scratch = arena_new();
        for (size_t k = 0; k < program->diagnostic_count; k++) {
            const char *name =
                name_only_in(scratch, program->diagnostics[k].message, own->content, used->content);
            if (name)
                program->diagnostics[k].remedy =
                    arena_printf(arena,
                                 "%s is in your copy of %s, but your answer is built with the course's copy. "
                                 "Move what you added there into a file of your own.",
                                 name, used->name);
        }
        arena_free(scratch);
    }
}

const char *advice_for(struct arena *arena, const struct program *program,
                       const struct diagnostic *diagnostic)
{
    struct arena *scratch = arena_new();
    const char *line = diagnostic->place.text ? diagnostic->place.text : "";
    struct bytes source = source_named(program, diagnostic->place.file);
    uint32_t number = diagnostic->place.line, unended = line_lacking_semicolon(scratch, source, diagnostic);
    const char *advice =
        diagnostic->warning ? NULL : characters_advice(scratch, source, unended ? unended : number, number);
    if (!advice && unended)
        advice = arena_printf(scratch, "Add a semicolon at the end of line %u.", unended);
    if (diagnostic->place.file && ends_with(diagnostic->place.file, SOURCES_HARNESS_ENDING))
        advice = "This line is in the instructor's main, which calls your code. Keep the names and "
                 "parameters that the starter has.";
    for (size_t i = 0; i < COUNT_OF(rows) && !advice; i++)
        if (!rows[i].line || patterns_substitute(scratch, rows[i].line, line, ""))
            advice = patterns_substitute(scratch, rows[i].message, diagnostic->message, rows[i].advice);
    const char *unknown = advice ? NULL
                                 : patterns_substitute(scratch, "identifier \"(\\w{4,})\" is undefined",
                                                       diagnostic->message, "$1");
    const char *nearest = unknown ? text_nearest(unknown, cuda_names, COUNT_OF(cuda_names)) : NULL;
    advice = nearest && strcmp(nearest, unknown) != 0 ? arena_printf(arena, "Did you mean %s?", nearest)
                                                      : arena_strdup(arena, advice);
    arena_free(scratch);
    return advice;
}
