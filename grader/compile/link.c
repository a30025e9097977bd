// Links the objects to the stand-in, or to the recorder and the toolkit's libraries.

#include "base/file.h"
#include "base/install.h"
#include "compile/compilation.h"

#include <ctype.h>

#define STUBS_NAME "stubs.c"
#define DRIVER_STUB_NAME "driver.c"
#define MOST_STUBS 4096
#define DEVICE_OBJECT (COMPILATION_UP "device.o")
#define PROGRAM (COMPILATION_UP "program")

enum target {
    TARGET_STANDIN,
    TARGET_STANDIN_AND_STUBS,
    TARGET_TOOLKIT, // behind the stand-in, for the verdict
    TARGET_RECORDER,
};

static const char *own_library(const struct compilation *compilation, const char *name)
{
    return path_join(compilation->arena, sandbox_library_folder(compilation->sandbox), name);
}

static bool has_flag(const struct compilation *compilation, const char *part)
{
    for (size_t i = 0; i < compilation->flags.count; i++)
        if (strstr(compilation->flags.items[i], part))
            return true;
    return false;
}

// A project's build links its device code itself.
static bool is_relocatable(const struct compilation *compilation)
{
    return !compilation->request->project.command &&
           (has_flag(compilation, "-rdc") || has_flag(compilation, "-relocatable-device-code")) &&
           !has_flag(compilation, "-rdc=false") && !has_flag(compilation, "-relocatable-device-code=false");
}

static enum step_end link_device_code(struct compilation *compilation)
{
    struct arena *arena = compilation->arena;
    struct strings command = {0};
    strings_add(arena, &command, compilation->toolkit->nvcc);
    strings_extend(arena, &command, compilation->flags);
    strings_extend(arena, &command, compilation->link_inputs);
    const char *rest[] = {"-dlink", "-o", DEVICE_OBJECT, "-L", compilation->toolkit->library_folder};
    strings_extend(arena, &command, (struct strings){rest, COUNT_OF(rest)});
    return compilation_run(compilation, command);
}

// Of the flags that nvcc would hand on to the linker, those that courses use.
static void add_link_flags(const struct compilation *compilation, struct strings *command)
{
    struct strings flags = compilation->flags;
    if (has_flag(compilation, "-fopenmp"))
        strings_add(compilation->arena, command, "-fopenmp");
    for (size_t i = 0; i < flags.count; i++) {
        bool takes_next = strcmp(flags.items[i], "-L") == 0 || strcmp(flags.items[i], "-Xlinker") == 0;
        if (starts_with(flags.items[i], "-Xlinker="))
            strings_add(compilation->arena, command,
                        arena_printf(compilation->arena, "-Wl,%s", strchr(flags.items[i], '=') + 1));
        else if (takes_next || starts_with(flags.items[i], "-L"))
            strings_add(compilation->arena, command, flags.items[i]);
        if (takes_next && i + 1 < flags.count)
            strings_add(compilation->arena, command, flags.items[++i]);
    }
}

static void add_libraries(const struct compilation *compilation, enum target target, struct strings *command)
{
    struct arena *arena = compilation->arena;
    const struct toolkit *toolkit = compilation->toolkit;
    bool uses_toolkit = target == TARGET_TOOLKIT || target == TARGET_RECORDER;
    if (is_relocatable(compilation)) {
        strings_add(arena, command, DEVICE_OBJECT);
        strings_add(arena, command, path_join(arena, toolkit->library_folder, "libcudadevrt.a"));
    }
    if (target == TARGET_STANDIN_AND_STUBS)
        strings_add(arena, command, COMPILATION_UP STUBS_NAME);
    strings_add(arena, command, "-Wl,--no-as-needed");
    strings_add(arena, command,
                own_library(compilation, target == TARGET_RECORDER ? INSTALL_RECORDER : INSTALL_STANDIN));
    if (uses_toolkit)
        strings_add(arena, command,
                    toolkit->cudart ? toolkit->cudart
                                    : path_join(arena, toolkit->library_folder, "libcudart_static.a"));
    strings_add(arena, command, "-Wl,--as-needed");
    for (size_t i = 0; i < compilation->libraries.count; i++) {
        const char *name = compilation->libraries.items[i], *path = toolkit_library(arena, toolkit, name);
        if (starts_with(name, "cudart") || strcmp(name, "cudadevrt") == 0 ||
            (path ? !uses_toolkit : toolkit_owns_library(name)))
            continue;
        strings_add(arena, command, path ? path : arena_printf(arena, "-l%s", name));
    }
    if (uses_toolkit && compilation->driver_stub)
        strings_add(arena, command, compilation->driver_stub);
    const char *system[] = {"-lstdc++", "-lm", "-lrt", "-lpthread", "-ldl"};
    strings_extend(arena, command, (struct strings){system, COUNT_OF(system)});
}

static enum step_end link_to(struct compilation *compilation, enum target target, bool quickly)
{
    struct arena *arena = compilation->arena;
    const char *start[] = {
        compilation->toolkit->host_compiler, "-pie", "-fPIE", "-shared-libgcc", "-fno-use-linker-plugin",
        "-Wl,--allow-shlib-undefined",       "-o",   PROGRAM};
    struct strings command = {0};
    strings_extend(arena, &command, (struct strings){start, COUNT_OF(start)});
    if (quickly && compilation->toolkit->quick_linker)
        strings_add(arena, &command, arena_printf(arena, "-fuse-ld=%s", compilation->toolkit->quick_linker));
    if (target == TARGET_STANDIN)
        strings_add(arena, &command, "-Wl,--no-demangle");
    strings_extend(arena, &command, compilation->link_inputs);
    add_link_flags(compilation, &command);
    add_libraries(compilation, target, &command);
    return compilation_run(compilation, command);
}

static struct strings undefined_symbols(struct arena *arena, const char *said)
{
    static const char label[] = "undefined reference to ";
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    struct strings symbols = {0};
    for (const char *at = said;
         symbols.count < MOST_STUBS && (at = strstr(at, label)) && *(at += strlen(label));) {
        const char *symbol = arena_strndup(arena, at + 1, strspn(at + 1, letters));
        if (*symbol && !strings_contain(symbols, symbol))
            strings_add(arena, &symbols, symbol);
    }
    return symbols;
}

static bool write_stubs(const struct compilation *compilation, struct strings symbols)
{
    struct buffer text = {0};
    buffer_add_string(&text, "void warpgrade_unsupported(const char *name);\n");
    for (size_t i = 0; i < symbols.count; i++)
        buffer_printf(&text, "void %s(void) { warpgrade_unsupported(\"%s\"); }\n", symbols.items[i],
                      symbols.items[i]);
    return file_create(path_join(compilation->arena, compilation->root, STUBS_NAME),
                       buffer_take(&text, compilation->arena), 0644, compilation->error);
}

// The library that the compile asks for and the toolkit lacks, if this symbol is one of its own. Else NULL.
static const char *absent_library(const struct compilation *compilation, const char *symbol)
{
    for (size_t i = 0; i < compilation->libraries.count; i++) {
        const char *name = compilation->libraries.items[i];
        const char *start = strcmp(name, DRIVER_LIBRARY) == 0 ? "cu" : name;
        if (starts_with(symbol, start) && isupper((unsigned char)symbol[strlen(start)]) &&
            !starts_with(name, "cudart") && toolkit_owns_library(name) &&
            !toolkit_library(compilation->arena, compilation->toolkit, name))
            return name;
    }
    return NULL;
}

// The wheels have no library to link the driver API against. Like the installer's, this one holds only names:
// on a GPU the driver's own takes its place. For the CPU device it also stands for any library of which only
// the headers are installed.
static enum step_end make_driver_stub(struct compilation *compilation, struct strings undefined)
{
    struct arena *arena = compilation->arena;
    struct buffer text = {0};
    for (size_t i = 0; i < undefined.count; i++) {
        const char *library = absent_library(compilation, undefined.items[i]);
        if (library && compilation->request->for_gpu && strcmp(library, DRIVER_LIBRARY) != 0) {
            buffer_free(&text);
            error_machine(compilation->error,
                          "the toolkit of %s lacks lib%s.so. Install that part of the CUDA Toolkit, or use "
                          "--device cpu",
                          compilation->toolkit->nvcc, library);
            return STEP_BROKEN;
        }
        if (library)
            buffer_printf(&text, "void %s(void) {}\n", undefined.items[i]);
    }
    if (text.size == 0)
        return STEP_DONE;
    if (!file_create(path_join(arena, compilation->root, DRIVER_STUB_NAME), buffer_take(&text, arena), 0644,
                     compilation->error))
        return STEP_BROKEN;
    compilation->driver_stub = COMPILATION_UP "libcuda.so.1";
    const char *command[] = {compilation->toolkit->host_compiler, "-shared", "-fPIC",
                             "-Wl,-soname,libcuda.so.1",          "-o",      compilation->driver_stub,
                             (COMPILATION_UP DRIVER_STUB_NAME)};
    struct strings words = {0};
    strings_extend(arena, &words, (struct strings){command, COUNT_OF(command)});
    return compilation_run(compilation, words);
}

// What the stand-in lacks is the student's error only if the toolkit lacks it too.
static enum step_end link_with_stubs(struct compilation *compilation, size_t said_before,
                                     struct strings symbols)
{
    enum step_end end = link_to(compilation, TARGET_TOOLKIT, false);
    if (end != STEP_DONE)
        return end;
    buffer_resize(compilation->log, said_before);
    if (!write_stubs(compilation, symbols))
        return STEP_BROKEN;
    end = link_to(compilation, TARGET_STANDIN_AND_STUBS, false);
    if (end == STEP_REFUSED)
        error_machine(compilation->error, "cannot link to the CPU device: %.600s",
                      buffer_bytes(compilation->log).data + said_before);
    return end == STEP_DONE ? STEP_DONE : STEP_BROKEN;
}

enum step_end compilation_link(struct compilation *compilation, bool quickly, struct strings *unsupported)
{
    if (compilation->request->for_gpu && !compilation->toolkit->cudart) {
        error_machine(compilation->error,
                      "running on a GPU needs libcudart.so, which %s lacks; use --device cpu",
                      compilation->toolkit->library_folder);
        return STEP_BROKEN;
    }
    enum step_end end = is_relocatable(compilation) ? link_device_code(compilation) : STEP_DONE;
    if (end != STEP_DONE)
        return end;
    size_t said_before = compilation->log->size;
    end = link_to(compilation, compilation->request->for_gpu ? TARGET_RECORDER : TARGET_STANDIN, quickly);
    if (end != STEP_REFUSED || quickly || compilation->limit_met)
        return end;
    struct strings undefined =
        undefined_symbols(compilation->arena, buffer_bytes(compilation->log).data + said_before);
    buffer_resize(compilation->log, said_before);
    if ((end = make_driver_stub(compilation, undefined)) != STEP_DONE)
        return end;
    if (compilation->request->for_gpu)
        return link_to(compilation, TARGET_RECORDER, false);
    *unsupported = undefined;
    return link_with_stubs(compilation, said_before, undefined);
}
