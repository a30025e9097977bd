// Accesses that the executor found to be outside their memory, misaligned or stale.
#include "base/text.h"
#include "device/watch/code.h"
#include "device/watch/suspects.h"
#include "device/watch/words.h"

#include <inttypes.h>

// An address this near to zero is a null pointer plus an index.
#define NEAR_NULL (UINT64_C(1) << 22)
// How far past an argument an address may be, and still be put down to it.
#define NEAR_ARGUMENT (UINT64_C(1) << 32)

// An unsigned index this little below 2^32 is a negative number.
#define NEAR_WRAP (INT64_C(1) << 20)
#define WRAP (INT64_C(1) << 32)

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

// The negative index that an unsigned one stands for, or 0.
static int64_t wrapped_index(int64_t offset, uint32_t size)
{
    int64_t index = offset / MAX(size, 1);
    return index >= WRAP - NEAR_WRAP && index < WRAP ? index - WRAP : 0;
}

static const char *remedy_for_overrun(const struct bad_access *bad, bool follows_condition)
{
    if (bad->variable && bad->variable->is_dynamic)
        return "The size of an extern __shared__ array is the third number in <<<blocks, threads, bytes>>>. "
               "Pass the count of elements times sizeof(element), and keep every index below that count.";
    if (wrapped_index(bad->offset, bad->size))
        return "threadIdx and blockIdx are unsigned, so threadIdx.x - 1 is never negative, and a test for >= "
               "0 always holds. Put the index in an int first, or test threadIdx.x > 0.";
    if (bad->offset < 0)
        return "The index is negative. Treat the first elements apart, as in if (i > 0), and check that the "
               "index does not overflow.";
    if (bad->variable)
        return "Make the array large enough for every thread of the block and any border, or keep the "
               "threads at the edge from going past it.";
    if (!bad->allocation || bad->allocation->name)
        return "Keep the index below the array's length: the last element is length - 1.";
    if (bad->allocation->pitch)
        return REMEDY_FOR_PITCH;
    if (!follows_condition)
        return "A grid often has more threads than there are elements, so guard the access, as in if (i < "
               "n). Also check that the buffer's size was given in bytes: n * sizeof(element).";
    if ((uint64_t)bad->offset == bad->extent)
        return "This is one past the end, so the condition before it needs <, not <=. If it has that, check "
               "that it tests this very index against this buffer's length, and that the buffer's size was "
               "given in bytes: n * sizeof(element).";
    return "The conditions before it let this index through. Check how it is computed, that it is tested "
           "against this buffer's length, and that the buffer's size was given in bytes: n * "
           "sizeof(element).";
}

static const char *describe_overrun(struct arena *arena, const struct bad_access *bad,
                                    struct log_entry *entry)
{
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
    if (whole && wrapped_index(bad->offset, bad->size))
        part = arena_printf(arena, "%s, which is %" PRId64 " wrapped round,", part,
                            wrapped_index(bad->offset, bad->size));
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

// The device's own memory at an argument, or NULL.
static const struct allocation *allocation_at(const struct watch_launch *launch, uint64_t address)
{
    return launch->watch->config.memory ? memory_find(launch->watch->config.memory, address) : NULL;
}

// The argument, from 1, that a null or host address came from; or 0. The line's first access through such an
// argument is the one that faults. Inside a function that was not inlined, only one argument may be near.
static uint32_t argument_behind(const struct watch_launch *launch, const struct site_accesses *accesses,
                                uint64_t address)
{
    for (size_t access = 0; access < MAX(accesses->count, 1); access++) {
        uint32_t found = 0, count = 0;
        uint64_t value;
        for (uint32_t i = 0; i < MOST_ARGUMENTS; i++) {
            if ((accesses->count && !(accesses->arguments[access] >> i & 1)) ||
                !words_argument(launch, i, &value))
                continue;
            // A small number is a count, not a pointer.
            if ((value == 0 || value >= NEAR_NULL) && address - value < NEAR_ARGUMENT &&
                (value == 0) == (address < NEAR_NULL) && !allocation_at(launch, value)) {
                found = i + 1;
                count++;
            }
        }
        if (count)
            return count == 1 ? found : 0;
    }
    return 0;
}

static bool is_near(const struct allocation *allocation, const struct bad_access *bad)
{
    uint64_t margin = 4 * allocation->size + 4 * MIB, offset = bad->address - allocation->base;
    return offset + margin < allocation->size + 2 * margin || wrapped_index((int64_t)offset, bad->size);
}

// The executor names the buffer nearest to a stray address, which far from all of them is only a guess. The
// code tells which buffers the line uses.
static const struct allocation *intended_buffer(const struct watch_launch *launch,
                                                const struct site_accesses *accesses,
                                                const struct bad_access *bad)
{
    uint64_t arguments = accesses->count ? 0 : UNTRACED, value;
    for (size_t i = 0; i < accesses->count; i++)
        arguments |= accesses->arguments[i];
    const struct allocation *only = NULL, *nearest = bad->allocation && is_near(bad->allocation, bad)
                                                         ? bad->allocation
                                                         : NULL;
    bool is_certain = !(arguments & UNTRACED), uses_nearest = !is_certain, is_one = true;
    for (uint32_t i = 0; i < MOST_ARGUMENTS; i++) {
        if (!(arguments >> i & 1) || !words_argument(launch, i, &value) || (value && value < NEAR_NULL))
            continue;
        const struct allocation *allocation = allocation_at(launch, value);
        is_certain &= allocation != NULL;
        uses_nearest |= !allocation || allocation == nearest;
        is_one &= !only || only == allocation;
        only = allocation;
    }
    return nearest && uses_nearest ? nearest : is_certain && is_one ? only : NULL;
}

static void blame_buffer(struct bad_access *bad, const struct allocation *allocation)
{
    bad->allocation = allocation;
    bad->problem = !allocation ? BAD_WILD : allocation->freed ? BAD_FREED : BAD_OUT_OF_BOUNDS;
    bad->offset = allocation ? (int64_t)(bad->address - allocation->base) : 0;
    bad->extent = allocation ? allocation->size : 0;
}

static const char *describe_wild(struct arena *arena, const struct watch_block *block,
                                 const struct site_accesses *accesses, const struct bad_access *bad,
                                 struct log_entry *entry)
{
    const char *verb = words_verb(bad->kind);
    if (entry->kind == FINDING_OUT_OF_BOUNDS) {
        entry->remedy = "Check how the index is computed: it is far too large, or negative.";
        return arena_printf(arena, "%s the address 0x%" PRIx64 ", far outside every buffer.", verb,
                            bad->address);
    }
    uint32_t argument = argument_behind(block->launch, accesses, bad->address);
    const struct launch_facts *facts = &block->launch->facts;
    entry->other.call = block->launch->operation.call;
    entry->other_label = "launched here";
    const char *source =
        argument ? arena_printf(arena, " It comes from argument %u of the launch at line {other}.", argument)
                 : "";
    if (bad->address < NEAR_NULL && facts->failed_allocation) {
        entry->other.call = facts->failed_allocation;
        entry->other_label = "failed here";
        entry->remedy =
            facts->failed_bytes >> 63
                ? "That size is a negative number: a product of ints has overflowed. Compute it as a size_t, "
                  "as in (size_t)n * n * sizeof(element), and check what cudaMalloc returns."
                : "Ask for less memory, and check what cudaMalloc returns.";
        return arena_printf(arena,
                            "%s through a null pointer. The allocation of %" PRId64
                            " bytes at line {other} had failed.",
                            verb, (int64_t)facts->failed_bytes);
    }
    if (argument && facts->host_variable && bad->address >= NEAR_NULL) {
        entry->remedy = "In host code, the name of such a variable is not its address on the device. Use it "
                        "by name inside the kernel, or get its address with cudaGetSymbolAddress.";
        return arena_printf(arena, "%s through the host's address for the device variable %s.%s", verb,
                            words_variable(arena, facts->host_variable), source);
    }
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
                            const struct site_accesses *accesses, const struct bad_access *bad,
                            struct log_entry *entry)
{
    switch (bad->problem) {
    case BAD_OUT_OF_BOUNDS:
        entry->remedy = remedy_for_overrun(bad, accesses->follows_condition);
        return describe_overrun(arena, bad, entry);
    case BAD_FREED:
        return describe_freed(arena, bad, entry);
    case BAD_MISALIGNED:
        return describe_misaligned(arena, bad, entry);
    case BAD_WILD:
        return describe_wild(arena, block, accesses, bad, entry);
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
            "Take a __device__ function's address, or make an object with virtual functions, in device code: "
            "an object that is copied from the host still points at the host's functions. The host can fetch "
            "a function's address from a __device__ variable, with cudaMemcpyFromSymbol.";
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
    trace_bad_access(block->trace, access);
    // An index that is garbage has its own finding.
    if (!watch->config.findings || (access->site && access->site == block->launch->garbage_site))
        return;
    struct log_entry entry = words_entry(block, kind_of(access), access->site, access->thread);
    if (finding_log_repeat(watch->config.log, &entry))
        return;
    suspects_log(watch->suspects, access->faults ? LOG_AT_LAUNCH_END : LOG_AT_BARRIER);

    struct bad_access bad = *access;
    struct site_accesses accesses = code_accesses_at(block->launch, bad.site, bad.kind);
    if (bad.space == PTX_GLOBAL &&
        (bad.problem == BAD_OUT_OF_BOUNDS || bad.problem == BAD_FREED || bad.problem == BAD_WILD))
        blame_buffer(&bad, intended_buffer(block->launch, &accesses, &bad));
    // A guess that was wrong must not decide the kind.
    if (bad.allocation != access->allocation)
        entry.kind = bad.allocation ? kind_of(&bad) : FINDING_OUT_OF_BOUNDS;

    struct arena *arena = arena_new();
    const struct operation *launch = &block->launch->operation;
    const char *deed = describe(arena, block, &accesses, &bad, &entry);
    entry.message =
        words_sentence(arena, "%s %s%s", words_thread(arena, launch, block->number, bad.thread), deed,
                       words_arguments(arena, launch, words_find_arguments(block->launch, bad.allocation)));
    finding_log_add(watch->config.log, &entry);
    arena_free(arena);
}
