#include "course/lazy.h"

#include "base/text.h"
#include "cxx/declared_arrays.h"
#include "cxx/functions.h"
#include "cxx/syntax.h"

static const char prelude[] = {
#include "course/lazy.cuh.inc"
    0};

// A kernel that names one of these cannot be run as a loop over its threads.
static const char cooperation[] =
    "__shared__ __syncthreads __syncthreads_count __syncthreads_and __syncthreads_or __syncwarp __activemask "
    "__shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync __ballot_sync __any_sync __all_sync "
    "__match_any_sync __match_all_sync __reduce_add_sync __reduce_min_sync __reduce_max_sync "
    "this_thread_block this_grid coalesced_threads tiled_partition wmma cub asm";

// With fewer threads than a warp, or than a block can have, one thread or one block is a fair answer.
static const char has_many_threads[] = "LAZY_COUNT(gridDim) * LAZY_COUNT(blockDim) >= 32";
static const char has_many_blocks[] = "LAZY_COUNT(gridDim) * LAZY_COUNT(blockDim) > 1024";

static const char spread_remedy[] = "If the exercise is about parallel work, say so in its text and add a "
                                    "`metrics` check such as `%s`.";

// One kernel of the solution.
struct subject {
    struct arena *arena;
    struct mutants *mutants;
    size_t file;
    struct function_definitions functions; // of its file
    const struct function_definition *kernel;
};

static bool same_lexemes(struct lexemes a, struct lexemes b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!bytes_equal(a.items[i].text, b.items[i].text))
            return false;
    return a.count == b.count;
}

static bool is_given(struct arena *arena, const struct submission *starter,
                     const struct function_definition *function)
{
    for (size_t i = 0; i < starter->file_count; i++) {
        struct function_definitions given =
            functions_find(arena, text_decode(arena, starter->files[i].content));
        for (size_t k = 0; k < given.count; k++)
            if (strcmp(given.items[k].name, function->name) == 0 &&
                same_lexemes(given.items[k].body, function->body))
                return true;
    }
    return false;
}

// Where its declaration starts, which is where an author writes a mark.
static size_t first_lexeme(struct lexemes lexemes, const struct function_definition *function)
{
    size_t at = function->parameters_open;
    while (at > 0 && !syntax_is_one_of(lexemes, at - 1, "; { }") && !lexemes.items[at - 1].in_directive)
        at--;
    return at;
}

static struct mutant *add(const struct subject *subject, const char *label, const char *remedy)
{
    struct lexemes lexemes = subject->functions.lexemes;
    struct mutant *mutant = ARENA_PUSH(subject->arena, subject->mutants->items, subject->mutants->count);
    *mutant = (struct mutant){.label = label,
                              .file = subject->file,
                              .line = lexemes.items[first_lexeme(lexemes, subject->kernel)].line,
                              .remedy = remedy};
    return mutant;
}

static bool writes_numbers(struct kernel_arrays arrays)
{
    for (size_t i = 0; i < arrays.pointer_count; i++)
        if (arrays.pointers[i].type && arrays.pointers[i].may_write)
            return true;
    return false;
}

void lazy_add_empty(struct arena *arena, const struct lazy_setting *setting, struct mutants *mutants)
{
    struct subject first = {0};
    bool is_task = false, writes = false;
    for (size_t file = 0; file < mutants->original.file_count; file++) {
        struct function_definitions functions = functions_find(arena, mutants->original.files[file].content);
        for (size_t i = 0; i < functions.count; i++) {
            const struct function_definition *function = &functions.items[i];
            if (!function->on_device || function->close == function->open + 1)
                continue;
            bool is_first_task = !is_task && !is_given(arena, setting->starter, function);
            if (!first.kernel || is_first_task)
                first = (struct subject){arena, mutants, file, functions, function};
            is_task |= is_first_task;
            writes |= function->is_kernel &&
                      writes_numbers(kernel_arrays_find(arena, &mutants->original, function->name));
        }
    }
    if (!first.kernel)
        return;
    struct mutant *idle =
        add(&first, "idle kernels", "Check the kernels' results with `buffer` or `output`.");
    idle->kernels = KERNELS_IDLE;
    idle->is_advice = !is_task;
    if (!writes || !setting->has_cpu_device)
        return;
    struct mutant *zeros =
        add(&first, "all zeros",
            "Check the results with `buffer`, on inputs that do not give zeros, and with a "
            "tolerance well below their size.");
    zeros->kernels = KERNELS_ZERO;
    zeros->is_advice = !is_task;
}

static bool helpers_mention(const struct subject *subject, const char *words)
{
    for (size_t file = 0; file < subject->mutants->original.file_count; file++) {
        struct function_definitions functions =
            functions_find(subject->arena, subject->mutants->original.files[file].content);
        for (size_t i = 0; i < functions.count; i++)
            if (functions.items[i].on_device && !functions.items[i].is_kernel &&
                syntax_mentions(functions.items[i].body, words))
                return true;
    }
    return false;
}

static const char *body_of(const struct subject *subject)
{
    return syntax_text(subject->arena, subject->functions.lexemes, subject->kernel->open,
                       subject->kernel->close);
}

// The kernel's file, with the prelude and with another body.
static const char *with_body(const struct subject *subject, const char *body)
{
    struct bytes source = subject->mutants->original.files[subject->file].content;
    struct bytes old = syntax_span(subject->functions.lexemes, subject->kernel->open, subject->kernel->close);
    return arena_printf(subject->arena, "%s%.*s{%s}%s", prelude, (int)(old.data - source.data), source.data,
                        body, old.data + old.size);
}

// The body becomes a lambda, so that `return` ends one thread's part and parameters start afresh.
static const char *loop_over_threads(const struct subject *subject)
{
    return arena_printf(subject->arena,
                        "LAZY_EACH(lazy_block, gridDim) LAZY_EACH(lazy_thread, blockDim) "
                        "[=](uint3 blockIdx, uint3 threadIdx) mutable %s(lazy_block, lazy_thread);",
                        body_of(subject));
}

static void add_serial(const struct subject *subject, const char *label, const char *example,
                       const char *body, const char *matters_if)
{
    struct arena *arena = subject->arena;
    struct mutant *mutant = add(subject, label, arena_printf(arena, spread_remedy, example));
    mutant->group = LAZY_SERIAL_LABEL;
    if (body) {
        mutant->replaced = subject->mutants->original.files[subject->file].content;
        mutant->replacement = with_body(subject, body);
    }
    mutant->probe =
        with_body(subject, arena_printf(arena, "if (%s) __trap(); %s", matters_if, body_of(subject)));
}

// One warp's worth of threads would pass for lanes that all store a total, and all of them would take too
// long.
static void add_thread_mutants(const struct subject *subject, const struct lazy_setting *setting,
                               bool is_loop)
{
    static const char first_threads[] =
        "if (LAZY_NUMBER(blockIdx, gridDim) * LAZY_COUNT(blockDim) + LAZY_NUMBER(threadIdx, blockDim) >= %d) "
        "return; %s";
    struct arena *arena = subject->arena;
    // Where no check can see how the results were made, the solution itself shows what a serial answer gets.
    if (is_loop || !setting->sees_inside)
        add_serial(subject, "one thread does everything", "thread_share <= 0.5",
                   is_loop ? arena_printf(arena, first_threads, 1, loop_over_threads(subject)) : NULL,
                   has_many_threads);
    if (is_loop)
        add_serial(subject, "every thread does everything", "writers_per_element <= 16",
                   arena_printf(arena, first_threads, 128, loop_over_threads(subject)), has_many_threads);
}

static void add_block_mutant(const struct subject *subject)
{
    struct lexemes body = subject->kernel->body;
    if (!syntax_mentions(body, "blockIdx") || syntax_mentions(body, "this_grid") ||
        helpers_mention(subject, "blockIdx"))
        return;
    add_serial(
        subject, "one block does everything", "block_share <= 0.75",
        arena_printf(subject->arena,
                     "if (LAZY_NUMBER(blockIdx, gridDim)) return; "
                     "LAZY_EACH(lazy_block, gridDim) { [=](uint3 blockIdx) mutable %s(lazy_block); %s }",
                     body_of(subject), syntax_mentions(body, "__shared__") ? "__syncthreads();" : ""),
        has_many_blocks);
}

// An empty kernel of the same name, and the kernel's work as a function of the host's.
static void add_host_versions(const struct subject *subject, struct buffer *out)
{
    struct lexemes lexemes = subject->functions.lexemes;
    const struct function_definition *kernel = subject->kernel;
    const char *parameters = syntax_text(subject->arena, lexemes, kernel->parameters_open,
                                         syntax_closing(lexemes, kernel->parameters_open));
    buffer_printf(out,
                  "\nnamespace lazy { __global__ void %s%s {}\n"
                  "static auto on_host(dim3 gridDim, dim3 blockDim, size_t = 0, cudaStream_t = 0) {\n"
                  "return [=]%s { cudaDeviceSynchronize();",
                  kernel->name, parameters, parameters);
    for (size_t i = 0; i < kernel->parameters.count; i++)
        if (*kernel->parameters.items[i] && strcmp(kernel->parameters.items[i], "void") != 0)
            buffer_printf(out, "%s = fetched(%s);", kernel->parameters.items[i], kernel->parameters.items[i]);
    buffer_printf(out, "%s send_back(); }; } }\n", loop_over_threads(subject));
}

static bool is_in_main(struct function_definitions functions, size_t at)
{
    for (size_t i = 0; i < functions.count; i++)
        if (functions.items[i].open < at && at < functions.items[i].close &&
            strcmp(functions.items[i].name, "main") == 0)
            return true;
    return false;
}

// The kernel stays as it is for a harness that launches it. Only the solution's own launches change.
static void add_host_mutant(const struct subject *subject, const struct lazy_setting *setting)
{
    struct arena *arena = subject->arena;
    struct lexemes lexemes = subject->functions.lexemes;
    struct bytes source = subject->mutants->original.files[subject->file].content;
    const char *copied = lexemes.items[subject->kernel->close].text.data + 1;
    struct buffer text = {0};
    buffer_printf(&text, "%s#define cudaMalloc lazy::allocate\n%.*s", prelude, (int)(copied - source.data),
                  source.data);
    add_host_versions(subject, &text);
    size_t launches = 0;
    for (size_t at = subject->kernel->close; at < lexemes.count; at++) {
        if (!lexer_is(lexemes, at, subject->kernel->name) || !lexer_is(lexemes, at + 1, "<<<") ||
            (!setting->in_main && is_in_main(subject->functions, at)))
            continue;
        size_t open = at + 2;
        while (open < lexemes.count && !lexer_is(lexemes, open - 1, ">>>"))
            open++;
        size_t close = open < lexemes.count ? syntax_closing(lexemes, open) : open;
        if (close >= lexemes.count || open < at + 4)
            break;
        buffer_printf(&text, "%.*s(lazy::on_host(%s)%s, lazy::%s)",
                      (int)(lexemes.items[at].text.data - copied), copied,
                      syntax_text(arena, lexemes, at + 2, open - 2), syntax_text(arena, lexemes, open, close),
                      syntax_text(arena, lexemes, at, close));
        copied = lexemes.items[close].text.data + 1;
        at = close;
        launches++;
    }
    buffer_add_string(&text, copied);
    const char *replacement = buffer_take(&text, arena).data;
    if (!launches)
        return;
    struct mutant *mutant = add(subject, "the host does the work",
                                "Add `on_device: true` to the checks of what the host prints or returns.");
    mutant->replaced = source;
    mutant->replacement = replacement;
}

void lazy_add_serial(struct arena *arena, const struct lazy_setting *setting, struct mutants *mutants)
{
    for (size_t file = 0; file < mutants->original.file_count; file++) {
        struct subject subject = {arena, mutants, file,
                                  functions_find(arena, mutants->original.files[file].content), NULL};
        for (size_t i = 0; i < subject.functions.count; i++) {
            const struct function_definition *kernel = subject.kernel = &subject.functions.items[i];
            if (!kernel->is_kernel || kernel->close == kernel->open + 1 ||
                kernel->close >= subject.functions.lexemes.count)
                continue;
            bool is_loop = !syntax_mentions(kernel->body, cooperation) &&
                           !helpers_mention(&subject, cooperation) &&
                           !helpers_mention(&subject, "threadIdx blockIdx");
            if (is_given(arena, setting->starter, kernel))
                continue;
            if (syntax_mentions(kernel->body, "threadIdx blockIdx") || !is_loop) {
                add_thread_mutants(&subject, setting, is_loop);
                add_block_mutant(&subject);
            }
            if (is_loop)
                add_host_mutant(&subject, setting);
        }
    }
}
