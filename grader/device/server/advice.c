#include "device/server/advice.h"

#include "device/server/kernels.h"
#include "device/server/reporter.h"
#include "protocol/kernel_name.h"

#include <inttypes.h>

#define MEMSETS_KEPT 8
#define SHORT_COPIES_KEPT 8
// Bytes from here up are the usual way to make every element very large, or -1.
#define LEAST_DELIBERATE_BYTE 0x3f
#define MEMSET_REMEDY \
    "It is right only for 0, and for -1 in integers. For any other value, use a kernel or a copy."

struct failed_call {
    const char *name; // NULL if there is none
    enum cuda_error error;
    uint32_t place;
    uint64_t size; // that an allocation asked for
};

struct recent_memset {
    uint64_t address;
    uint32_t value, place;
};

// A copy to the host of the first quarter or eighth of a buffer. It is a mistake unless the rest follows.
struct short_copy {
    uint64_t base, copied, size;
    const char *name;
    uint32_t place, origin;
};

struct call_advice {
    struct failed_call unheeded;
    // What the latest cudaGetLastError gave, and the one before it if no other call came between.
    struct failed_call fetched, fetched_before;
    struct recent_memset memsets[MEMSETS_KEPT];
    size_t memset_count;
    struct short_copy short_copies[SHORT_COPIES_KEPT];
    size_t short_copy_count;
};

struct call_advice *advice_new(struct arena *arena)
{
    return ARENA_NEW(arena, struct call_advice);
}

static struct log_entry advice_at(enum finding_kind kind, uint32_t place, const char *remedy)
{
    return (struct log_entry){.kind = kind, .advice = true, .place.call = place, .remedy = remedy};
}

void advice_hear_call(struct server *server, const struct exchange *call, enum cuda_error error)
{
    struct call_advice *advice = server->advice;
    advice->fetched = advice->fetched_before = (struct failed_call){0};
    // A program that tries until it succeeds has looked.
    if (advice->unheeded.name == call->name && advice->unheeded.place == call->place && !error)
        advice->unheeded.name = NULL;
    if (!error || error == cudaErrorNotReady || server->sticky_error || server->stopped ||
        advice->unheeded.name)
        return;
    advice->unheeded = (struct failed_call){call->name, error, call->place,
                                            error == cudaErrorMemoryAllocation ? server->failed_bytes : 0};
}

void advice_report_ignored_error(struct server *server)
{
    struct failed_call failed = server->advice->unheeded;
    server->advice->unheeded.name = NULL;
    if (!failed.name)
        return;
    struct log_entry entry = advice_at(
        FINDING_IGNORED_ERROR, failed.place,
        "Compare what each call returns with cudaSuccess, and print cudaGetErrorString() of anything else.");
    if (failed.size > INT64_MAX) {
        entry.remedy = "A product of ints overflows above 2,147,483,647. Compute sizes in size_t, as in "
                       "(size_t)n * n * sizeof(float), and check what the call returns.";
        reporter_finding(server, entry,
                         "%s was asked for %" PRId64
                         " bytes, a negative size. It failed, and the program went on.",
                         failed.name, (int64_t)failed.size);
    } else if (failed.size) {
        reporter_finding(server, entry,
                         "%s was asked for %" PRIu64
                         " bytes, more than the GPU has free. It failed, and the program went on.",
                         failed.name, failed.size);
    } else {
        reporter_finding(server, entry, "%s failed with %s (%s), and the program went on.", failed.name,
                         cuda_error_name(failed.error), cuda_error_text(failed.error));
    }
}

// cudaGetLastError and cudaPeekAtLastError. Arguments: what the stand-in answered.
enum cuda_error errors_fetch(struct server *server, struct exchange *call)
{
    struct call_advice *advice = server->advice;
    enum cuda_error error = device_accept(server, call);
    advice->unheeded.name = NULL;
    advice->fetched_before = advice->fetched;
    advice->fetched = (struct failed_call){call->name, error, call->place, 0};
    return error;
}

// cudaGetErrorName and cudaGetErrorString. Arguments: the error.
enum cuda_error errors_describe(struct server *server, struct exchange *call)
{
    struct call_advice *advice = server->advice;
    struct failed_call first = advice->fetched_before;
    bool was_cleared = first.error && !advice->fetched.error;
    advice->unheeded.name = NULL;
    advice->fetched = advice->fetched_before = (struct failed_call){0};
    if (was_cleared && !call->arguments[0])
        reporter_finding(
            server,
            advice_at(FINDING_IGNORED_ERROR, first.place,
                      "Call it once, and keep what it returns in a variable."),
            "cudaGetLastError returned %s and cleared it, so the next call returned cudaSuccess, "
            "which is what the program gave to %s.",
            cuda_error_name(first.error), call->name);
    return cudaSuccess;
}

void advice_forget_memset(struct server *server, uint64_t address)
{
    for (size_t i = 0; i < MEMSETS_KEPT; i++)
        if (server->advice->memsets[i].address == address)
            server->advice->memsets[i].address = 0;
}

void advice_hear_memset(struct server *server, const struct work *fill)
{
    struct call_advice *advice = server->advice;
    int32_t value = (int32_t)fill->copy.value;
    uint32_t byte = (uint32_t)value & UINT8_MAX;
    advice_forget_memset(server, fill->copy.to.address);
    // Such as 0x3f3f3f3f, which gives what it seems to.
    if (fill->copy.value_size != 1 || (uint32_t)value == byte * 0x01010101)
        return;
    if (value < INT8_MIN || value > UINT8_MAX)
        reporter_finding(server, advice_at(FINDING_BAD_COPY, fill->place, MEMSET_REMEDY),
                         "%s sets bytes, not elements. It was given %" PRId32
                         ", so every byte became %" PRIu32 ".",
                         fill->name, value, byte);
    else if (byte < LEAST_DELIBERATE_BYTE)
        advice->memsets[advice->memset_count++ % MEMSETS_KEPT] =
            (struct recent_memset){fill->copy.to.address, byte, fill->place};
}

// A small value is a mistake only if the elements are wider than a byte, which a kernel's parameter tells.
static void judge_memset(struct server *server, const struct work *launch, struct recent_memset *filled)
{
    static const char *const wide_types[] = {"int",   "unsigned int",  "float",     "double",
                                             "long",  "unsigned long", "long long", "unsigned long long",
                                             "short", "unsigned short"};
    const struct ptx_function *function = kernel_function(launch->launch.kernel->kernel);
    for (uint32_t i = 0; filled->address && i < function->parameter_count; i++) {
        if (function->parameters[i].size != sizeof filled->address ||
            memcmp(launch->data.data + function->parameters[i].offset, &filled->address,
                   sizeof filled->address) != 0)
            continue;
        filled->address = 0;
        const char *type = kernel_pointee_type(server->arena, function->name, i);
        for (size_t k = 0; type && k < COUNT_OF(wide_types); k++)
            if (strcmp(type, wide_types[k]) == 0)
                reporter_finding(server, advice_at(FINDING_BAD_COPY, filled->place, MEMSET_REMEDY),
                                 "cudaMemset sets bytes, not elements. Every byte became %" PRIu32
                                 ", so no %s that %s gets from this buffer is %" PRIu32 ".",
                                 filled->value, type, launch->launch.kernel->name, filled->value);
    }
}

void advice_hear_launch(struct server *server, const struct work *launch)
{
    server->advice->fetched = server->advice->fetched_before = (struct failed_call){0};
    advice_report_ignored_error(server);
    for (size_t i = 0; i < MEMSETS_KEPT; i++)
        judge_memset(server, launch, &server->advice->memsets[i]);
}

// Fresh memory holds one byte over and over, and so does what cudaMemset left.
static bool ends_in_data(const struct allocation *allocation)
{
    const unsigned char *tail = allocation->bytes + allocation->size - allocation->size / 4;
    return memcmp(tail, tail + 1, allocation->size / 4 - 1) != 0;
}

void advice_hear_copy(struct server *server, const struct work *work, const struct allocation *from)
{
    struct call_advice *advice = server->advice;
    const struct copy_work *copy = &work->copy;
    for (struct short_copy *kept = advice->short_copies; kept < advice->short_copies + SHORT_COPIES_KEPT;
         kept++)
        if (kept->base == from->base)
            kept->name = copy->from.address == from->base && copy->width <= kept->copied ? kept->name : NULL;
    // One element is what a reduction in place leaves.
    bool is_count = copy->width > sizeof(double) &&
                    (from->size == copy->width * sizeof(float) || from->size == copy->width * sizeof(double));
    if (is_count && server->setup.findings && copy->to.in_program && copy->from.address == from->base &&
        copy->height == 1 && copy->depth == 1 && from->kind == ALLOCATION_DEVICE && ends_in_data(from))
        advice->short_copies[advice->short_copy_count++ % SHORT_COPIES_KEPT] =
            (struct short_copy){from->base, copy->width, from->size, work->name, work->place, from->origin};
}

void advice_finish(struct server *server)
{
    struct call_advice *advice = server->advice;
    if (server->exit_status == 0)
        advice_report_ignored_error(server);
    for (struct short_copy *kept = advice->short_copies; kept < advice->short_copies + SHORT_COPIES_KEPT;
         kept++) {
        if (!kept->name)
            continue;
        struct log_entry entry = advice_at(FINDING_BAD_COPY, kept->place,
                                           "Sizes are in bytes: multiply the count by sizeof(element).");
        entry.other.call = kept->origin;
        entry.other_label = "allocated here";
        reporter_finding(server, entry,
                         "%s brings back only %" PRIu64 " of the %" PRIu64
                         " bytes allocated at line {other}, and nothing copies the rest.",
                         kept->name, kept->copied, kept->size);
    }
}
