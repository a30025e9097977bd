#include "compile/products.h"

#include "base/file.h"

#include <errno.h>
#include <stdlib.h>

bool products_read_ptx(const struct compilation *compilation, struct arena *arena, size_t unit,
                       struct bytes *ptx)
{
    *ptx = bytes_of("");
    const char *name = compilation->sources->units.items[unit];
    const char *path = arena_printf(arena, "%zu/%s.ptx", unit, path_stem(arena, name));
    return compilation_read(compilation, arena, path, COMPILE_PRODUCT_BYTES, ptx) || errno == ENOENT;
}

// So that the PTX is the same wherever it was compiled, and the student's files are the relative ones.
static struct bytes without_folder(struct arena *arena, struct bytes ptx)
{
    static const char folder[] = "/" SOURCES_FOLDER "/";
    struct buffer text = {0};
    const char *copied = ptx.data, *end = ptx.data + ptx.size;
    for (const char *found; (found = memmem(copied, (size_t)(end - copied), folder, strlen(folder)));) {
        const char *start = found;
        while (start > copied && start[-1] != '"' && start[-1] != '\n')
            start--;
        bool is_quoted = start > copied && start[-1] == '"';
        buffer_add(&text, copied, (size_t)((is_quoted ? start : found + strlen(folder)) - copied));
        copied = found + strlen(folder);
    }
    buffer_add(&text, copied, (size_t)(end - copied));
    return buffer_take(&text, arena);
}

static void read_figure(const char *line, const char *label, uint32_t *figure)
{
    const char *end = strstr(line, label), *start = end;
    while (start && start > line && start[-1] >= '0' && start[-1] <= '9')
        start--;
    if (start != end)
        *figure = (uint32_t)strtoul(start, NULL, 10);
}

// ptxas info    : Compiling entry function '_Z3addPi' for 'sm_89'
// ptxas info    : Function properties for _Z3addPi
//     8 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
// ptxas info    : Used 24 registers, used 1 barriers, 1024 bytes smem, 360 bytes cmem[0]
static void read_resources(struct arena *arena, struct bytes said, struct program *program)
{
    static const char entry[] = "ptxas info    : Compiling entry function '";
    static const char properties[] = "ptxas info    : Function properties for ";
    struct arena *scratch = arena_new();
    struct kernel_resources *kernel = NULL;
    bool frame_follows = false;
    for (struct bytes next; bytes_next_line(&said, &next);) {
        const char *line = arena_strndup(scratch, next.data, next.size);
        if (starts_with(line, entry)) {
            const char *symbol =
                arena_strndup(arena, line + strlen(entry), strcspn(line + strlen(entry), "'"));
            // A source can make the earlier tools print such lines, but ptxas has the last word.
            for (size_t i = 0; i < program->resource_count && i < 4096; i++)
                if (strcmp(program->resources[i].symbol, symbol) == 0)
                    program->resources[i] = program->resources[--program->resource_count];
            kernel = ARENA_PUSH(arena, program->resources, program->resource_count);
            *kernel = (struct kernel_resources){.symbol = symbol};
        } else if (kernel && frame_follows) {
            read_figure(line, " bytes stack frame", &kernel->stack_bytes);
            read_figure(line, " bytes spill stores", &kernel->spill_store_bytes);
            read_figure(line, " bytes spill loads", &kernel->spill_load_bytes);
        } else if (kernel && !kernel->registers && starts_with(line, "ptxas info    : Used ")) {
            read_figure(line, " registers", &kernel->registers);
            read_figure(line, " bytes smem", &kernel->shared_bytes);
            read_figure(line, " bytes cmem[0]", &kernel->constant_bytes);
        }
        frame_follows = kernel && !kernel->registers && starts_with(line, properties) &&
                        strcmp(line + strlen(properties), kernel->symbol) == 0;
    }
    arena_free(scratch);
}

// A project's objects may come from any folder, and go into any of its programs, so its PTX is taken from the
// program itself, where the wrapper has had it left uncompressed.
static void read_embedded_ptx(struct arena *arena, struct program *program)
{
    static const char magic[] = "\x50\xed\x55\xba\x01\x00\x10\x00";
    enum {
        MAGIC_SIZE = sizeof magic - 1,
        KIND_PTX = 1
    };
    struct {
        uint16_t kind, version;
        uint32_t header_size;
        uint64_t size;
    } entry;
    const char *at = program->executable.data, *end = at + program->executable.size;
    while ((at = memmem(at, (size_t)(end - at), magic, MAGIC_SIZE)) &&
           (size_t)(end - at) > MAGIC_SIZE + sizeof(uint64_t)) {
        uint64_t left;
        memcpy(&left, at + MAGIC_SIZE, sizeof left);
        at += MAGIC_SIZE + sizeof left;
        while (left >= sizeof entry && left <= (size_t)(end - at)) {
            memcpy(&entry, at, sizeof entry);
            if (entry.header_size < sizeof entry || entry.size > left ||
                entry.header_size > left - entry.size)
                break;
            struct bytes text = {at + entry.header_size, strnlen(at + entry.header_size, entry.size)};
            if (entry.kind == KIND_PTX && text.size + 16 >= entry.size &&
                memmem(text.data, text.size, "\n.target ", strlen("\n.target ")))
                *ARENA_PUSH(arena, program->ptx, program->ptx_count) = without_folder(arena, text);
            at += entry.header_size + entry.size;
            left -= entry.header_size + entry.size;
        }
    }
}

enum step_end products_collect(struct compilation *compilation, struct arena *arena, struct program *program)
{
    bool read = compilation_read(compilation, arena, "program", COMPILE_PRODUCT_BYTES, &program->executable);
    for (size_t unit = 0, total = 0; read && unit < compilation->sources->units.count; unit++) {
        struct bytes ptx;
        read = products_read_ptx(compilation, compilation->arena, unit, &ptx);
        if (read && (total += ptx.size) > COMPILE_PRODUCT_BYTES) {
            read = false;
            errno = EFBIG;
        }
        if (read && ptx.size)
            *ARENA_PUSH(arena, program->ptx, program->ptx_count) = without_folder(arena, ptx);
    }
    if (read && compilation->request->project.command)
        read_embedded_ptx(arena, program);
    if (read) {
        program->path = arena_strdup(arena, compilation->program_path);
        read_resources(arena, buffer_bytes(compilation->log), program);
        return STEP_DONE;
    }
    if (errno != EFBIG) {
        error_errno(compilation->error, "cannot read what the compiler made");
        return STEP_BROKEN;
    }
    compilation->limit_met =
        arena_printf(arena,
                     "The compiled program is larger than the limit of %zu MiB. Allocate large "
                     "arrays while the program runs.",
                     COMPILE_PRODUCT_BYTES / MIB);
    return STEP_REFUSED;
}
