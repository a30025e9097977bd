// Accesses that the executor found to be outside their memory, misaligned or stale.
#include "base/text.h"
#include "device/watch/suspects.h"
#include "device/watch/words.h"

#include <inttypes.h>

// An address this near to zero is a null pointer plus an index.
#define NEAR_NULL (UINT64_C(1) << 22)
// How far past an argument an address may be, and still be put down to it.
#define NEAR_ARGUMENT (UINT64_C(1) << 32)

static bool is_device_address(uint64_t address)
{
    return address - MEMORY_DEVICE_BASE < MEMORY_DEVICE_SIZE + MEMORY_HEAP_SIZE;
}

static enum finding_kind kind_of(const struct bad_access *bad)
{
    switch (bad->problem) {
    case BAD_FREED:
    case BAD_FREE:
        return FINDING_USE_AFTER_FREE;
    case BAD_PRINTF:
    case BAD_CALL:
        return FINDING_HOST_POINTER;
    case BAD_TRAP:
        return FINDING_ASSERT;
    case BAD_MISALIGNED:
        return FINDING_MISALIGNED;
    case BAD_WILD:
        return bad->space == PTX_GLOBAL && !is_device_address(bad->address) ? FINDING_HOST_POINTER
                                                                            : FINDING_OUT_OF_BOUNDS;
    case BAD_OUT_OF_BOUNDS:
    case BAD_READ_ONLY:
    case BAD_STACK:
        break;
    }
    return FINDING_OUT_OF_BOUNDS;
}

static const char *remedy_for_overrun(const struct bad_access *bad)
{
    if (bad->variable && bad->variable->is_dynamic)
        return "The size of an extern __shared__ array is the third number in <<<blocks, threads, bytes>>>. "
               "Pass "
               "the count of elements times sizeof(element), and keep every index below that count.";
    if (bad->offset < 0)
        return "The index is negative. Treat the first elements apart, as in if (i > 0), and check that the "
               "index "
               "does not overflow.";
    if (bad->variable)
        return "Make the array large enough for every thread of the block and any border, or keep the "
               "threads at "
               "the edge from going past it.";
    if (!bad->allocation || bad->allocation->name)
        return "Keep the index below the array's length: the last element is length - 1.";
    return "A grid often has more threads than there are elements, so guard the access, as in if (i < n). "
           "Also "
           "check that the buffer's size was given in bytes: n * sizeof(element).";
}

static const char *describe_overrun(struct arena *arena, const struct bad_access *bad,
                                    struct log_entry *entry)
{
    entry->remedy = remedy_for_overrun(bad);
    const char *verb = words_verb(bad->kind);
    if (bad->space == PTX_LOCAL)
        return arena_printf(arena,
                            "%s outside its local arrays: at byte %" PRId64 " of their %" PRIu64 " bytes.",
                            verb, bad->offset, bad->extent);
    if (!bad->allocation && !bad->variable)
        return arena_printf(
            arena, "%s byte %" PRId64 " of %s, of which there are %" PRIu64 " bytes.", verb, bad->offset,
            bad->space == PTX_SHARED ? "shared memory" : "its arguments or constants", bad->extent);

    struct target target =
        bad->variable ? target_of_variable(bad->variable) : target_of_allocation(bad->allocation);
    int64_t size = bad->size ? bad->size : 1;
    bool whole = bad->offset % size == 0 && bad->extent % (uint64_t)size == 0;
    const char *part =
        whole ? arena_printf(arena, "element %" PRId64, bad->offset / size)
              : arena_printf(arena, "bytes %" PRId64 " to %" PRId64, bad->offset, bad->offset + size - 1);
    uint64_t length = whole ? bad->extent / (uint64_t)size : bad->extent;
    const char *unit = whole ? "element" : "byte";
    if (target.symbol)
        return arena_printf(arena, "%s %s of the %s %s, which has %" PRIu64 " %s%s.", verb, part, target.noun,
                            words_variable(arena, target.symbol), length, unit, text_plural(length));
    entry->other = target.origin;
    entry->other_label = "allocated here";
    return arena_printf(arena, "%s %s of %s %" PRIu64 "-%s %s allocated at line {other}.", verb, part,
                        words_article(length), length, unit, target.noun);
}

static const char *describe_freed(struct arena *arena, const struct bad_access *bad, struct log_entry *entry)
{
    entry->remedy = "Free a buffer only after the last kernel that uses it.";
    if (!bad->allocation)
        return arena_printf(arena, "%s memory that has been freed.", words_verb(bad->kind));
    bool heap = bad->allocation->kind == ALLOCATION_HEAP;
    entry->other = heap ? (struct code_location){.site = bad->allocation->freed_by}
                        : (struct code_location){.call = bad->allocation->freed_by};
    entry->other_label = "freed here";
    struct target target = target_of_allocation(bad->allocation);
    bool inside = bad->offset >= 0 && (uint64_t)bad->offset < target.size && bad->size;
    return arena_printf(arena, "%s %s that was freed at line {other}.", words_verb(bad->kind),
                        inside ? words_element(arena, &target, (uint64_t)bad->offset, bad->size)
                               : "a buffer");
}

static const char *describe_misaligned(struct arena *arena, const struct bad_access *bad,
                                       struct log_entry *entry)
{
    entry->remedy =
        "A pointer that is cast to a wider type, such as int4 or double, must point at a multiple of "
        "that type's size. Move the data to such an offset, or use the narrower type.";
    const char *verb = words_verb(bad->kind);
    if (!bad->allocation && !bad->variable)
        return arena_printf(
            arena, "%s %u bytes at once at the address 0x%" PRIx64 ", which is not a multiple of %u.", verb,
            bad->size, bad->address, bad->size);
    struct target target =
        bad->variable ? target_of_variable(bad->variable) : target_of_allocation(bad->allocation);
    entry->other = target.origin;
    entry->other_label = target.symbol ? NULL : "allocated here";
    const char *name = target.symbol ? words_variable(arena, target.symbol) : "allocated at line {other}";
    return arena_printf(
        arena, "%s %u bytes at once at byte %" PRId64 " of the %s %s. That address is not a multiple of %u.",
        verb, bad->size, bad->offset, target.noun, name, bad->size);
}

// The argument, from 1, that the address most likely came from; or 0.
static uint32_t argument_behind(const struct watch_launch *launch, uint64_t address)
{
    uint32_t best = 0;
    uint64_t least = NEAR_ARGUMENT, value;
    for (uint32_t i = 0; i < MOST_ARGUMENTS; i++) {
        if (!words_argument(launch, i, &value))
            continue;
        // A small number is a count, not a pointer.
        if ((value == 0 || value >= NEAR_NULL) && address - value < least &&
            (value == 0) == (address < NEAR_NULL)) {
            least = address - value;
            best = i + 1;
        }
    }
    return best;
}

static const char *describe_wild(struct arena *arena, const struct watch_block *block,
                                 const struct bad_access *bad, struct log_entry *entry)
{
    const char *verb = words_verb(bad->kind);
    if (entry->kind == FINDING_OUT_OF_BOUNDS) {
        entry->remedy = "Check how the index is computed: it is far too large, or negative.";
        return arena_printf(arena, "%s the address 0x%" PRIx64 ", far outside every buffer.", verb,
                            bad->address);
    }
    uint32_t argument = argument_behind(block->launch, bad->address);
    entry->other.call = block->launch->operation.call;
    entry->other_label = "launched here";
    const char *source =
        argument ? arena_printf(arena, " It comes from argument %u of the launch at line {other}.", argument)
                 : "";
    if (bad->address < NEAR_NULL) {
        entry->remedy =
            "Give the pointer a buffer with cudaMalloc(&pointer, bytes) before the launch, and check that "
            "the call succeeded.";
        return arena_printf(arena, "%s through a null pointer.%s", verb, source);
    }
    entry->remedy =
        argument ? "A kernel cannot use memory from malloc, new or a host array. Pass the pointer that "
                   "cudaMalloc gave, after copying the data there with cudaMemcpy."
                 : "A kernel cannot use the host's memory. Every pointer that it follows, also one inside "
                   "a struct or an array of pointers, must come from cudaMalloc or cudaMallocManaged.";
    // The address itself would differ from run to run.
    return arena_printf(arena, "%s through a pointer that is not to device memory.%s", verb, source);
}

static const char *describe_printf(const struct bad_access *bad, struct log_entry *entry)
{
    if (bad->address == 0) {
        entry->remedy = "Pass a value for each % in the format, and write %% for a percent sign.";
        return "calls printf with a format that asks for a value, but passes none, so printf reads through a "
               "null pointer.";
    }
    entry->remedy = "%s needs a string literal, or text in device memory. Print a number with %d or %f, and "
                    "a character with %c.";
    return "gives printf's %s a pointer that is not to device memory.";
}

// What the thread does, as the rest of a sentence that names it. This also fills in the remedy and the other
// place.
static const char *describe(struct arena *arena, const struct watch_block *block,
                            const struct bad_access *bad, struct log_entry *entry)
{
    switch (bad->problem) {
    case BAD_OUT_OF_BOUNDS:
        return describe_overrun(arena, bad, entry);
    case BAD_FREED:
        return describe_freed(arena, bad, entry);
    case BAD_MISALIGNED:
        return describe_misaligned(arena, bad, entry);
    case BAD_WILD:
        return describe_wild(arena, block, bad, entry);
    case BAD_PRINTF:
        return describe_printf(bad, entry);
    case BAD_READ_ONLY:
        entry->remedy =
            "Fill __constant__ memory from the host, with cudaMemcpyToSymbol, or make it __device__.";
        return arena_printf(arena, "%s constant memory, which a kernel may only read.",
                            words_verb(bad->kind));
    case BAD_FREE:
        entry->remedy = "Let one thread free each pointer that malloc or new gave in a kernel, once.";
        return "frees a pointer that is already freed, or that did not come from malloc or new in a kernel.";
    case BAD_STACK:
        entry->remedy =
            "Check that the recursion ends. If it must go this deep, make it a loop, or raise the stack with "
            "cudaDeviceSetLimit(cudaLimitStackSize, bytes).";
        return "runs out of stack.";
    case BAD_CALL:
        entry->remedy =
            "Take a __device__ function's address, or make an object with virtual functions, in device code. "
            "The host can fetch such an address from a __device__ variable, with cudaMemcpyFromSymbol.";
        return bad->address ? "calls through a pointer that is not to a device function."
                            : "calls through a null pointer.";
    case BAD_TRAP:
        break;
    }
    entry->remedy =
        "__trap() does this, and so does a library call that cannot go on, such as grid.sync() in a kernel "
        "that cudaLaunchCooperativeKernel did not start.";
    return "stops the kernel with a trap.";
}

void watch_bad_access(struct watch_block *block, const struct bad_access *access)
{
    struct watch *watch = block->watch;
    // An index that is garbage has its own finding.
    if (!watch->config.findings || (access->site && access->site == block->launch->garbage_site))
        return;
    struct log_entry entry = words_entry(block, kind_of(access), access->site, access->thread);
    if (finding_log_repeat(watch->config.log, &entry))
        return;
    suspects_log(watch->suspects, access->faults ? LOG_AT_LAUNCH_END : LOG_AT_BARRIER);

    struct arena *arena = arena_new();
    const struct operation *launch = &block->launch->operation;
    const char *deed = describe(arena, block, access, &entry);
    entry.message = words_sentence(
        arena, "%s %s%s", words_thread(arena, launch, block->number, access->thread), deed,
        words_arguments(arena, launch, words_find_arguments(block->launch, access->allocation)));
    finding_log_add(watch->config.log, &entry);
    arena_free(arena);
}
