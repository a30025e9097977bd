// Copies and memsets: every form becomes slices of rows, is checked when it is asked for, and is carried out
// when its turn comes.
#include "device/server/copies.h"
#include "device/server/advice.h"
#include "device/server/allocations.h"
#include "device/server/captures.h"
#include "device/server/channel.h"
#include "device/server/host_view.h"
#include "device/server/inputs.h"
#include "device/server/objects.h"
#include "device/server/queue.h"
#include "device/server/reporter.h"
#include "device/server/streams.h"
#include "device/server/textures.h"
#include "device/watch/watch.h"

#include <inttypes.h>
#include <stdlib.h>

// An asynchronous copy from ordinary host memory reads it at once. A larger one waits for its turn instead.
#define MOST_STAGED (64 * KIB)
#define HOST_PIECE (256 * KIB)
// The host's early touch of a strided copy is looked for only in its first rows.
#define MOST_NOTED_ROWS 256
#define COPY_TIME 2048
#define BYTES_PER_CYCLE 16
// No allocation is this large, and sums of such numbers cannot overflow.
#define TOO_FAR (UINT64_C(1) << 60)

static const char *const directions[] = {"HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice"};

// One side of a copy, while it is checked.
struct side {
    const char *role; // "source" or "destination"
    const struct copy_side *asked;
    const struct array *array;
    struct allocation *allocation; // NULL in the program's own memory
    struct copy_end *end;
};

static uint64_t times(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) || product > TOO_FAR ? TOO_FAR : product;
}

// From its first byte to the end of its last.
static uint64_t extent_of(const struct copy_work *copy, const struct copy_end *end)
{
    return times(copy->depth - 1, end->slice_pitch) + times(copy->height - 1, end->pitch) +
           times(copy->width, 1);
}

static bool is_on_device(const struct side *side)
{
    return side->allocation && side->allocation->kind != ALLOCATION_PINNED;
}

static struct log_entry bad_copy(uint32_t place, const char *remedy)
{
    return (struct log_entry){.kind = FINDING_BAD_COPY, .place.call = place, .remedy = remedy};
}

static enum cuda_error report_freed(struct server *server, const struct work *work, const char *role,
                                    const struct allocation *allocation)
{
    reporter_finding(server,
                     (struct log_entry){.kind = FINDING_USE_AFTER_FREE,
                                        .place.call = work->place,
                                        .remedy = "Free a buffer only after its last use.",
                                        .other = allocation_location(allocation, allocation->freed_by),
                                        .other_label = "freed here"},
                     "The %s of %s had already been freed at line {other}.", role, work->name);
    return cudaErrorInvalidValue;
}

// Turns a side as the program gave it into an address and pitches.
static enum cuda_error place_side(struct server *server, const struct work *work, uint32_t shape,
                                  struct side *side)
{
    const struct copy_side *asked = side->asked;
    const struct copy_work *copy = &work->copy;
    uint64_t base = asked->address, pitch = asked->pitch, rows = asked->rows, x = times(asked->x, 1);
    if (side->array) {
        const uint64_t *size = side->array->shape.size;
        base = side->array->address;
        pitch = size[0] * side->array->element_size;
        rows = size[1] ? size[1] : 1;
        x = shape == COPY_3D ? times(x, side->array->element_size) : x;
    }
    bool one_row = copy->height == 1 && copy->depth == 1;
    if (shape != COPY_LINEAR && x + times(copy->width, 1) > pitch && !(one_row && work->kind == WORK_FILL)) {
        reporter_finding(
            server,
            bad_copy(work->place, "A pitch is the bytes from one row to the next, and the width is in "
                                  "bytes too. On the device, use the pitch that cudaMallocPitch gave."),
            "%s was given rows of %" PRIu64 " bytes, but the %s's rows are only %" PRIu64 " bytes apart.",
            work->name, copy->width, side->role, pitch);
        bool bad_pitch = !side->array && work->kind == WORK_COPY && copy->width > pitch && !one_row;
        return bad_pitch ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue;
    }
    if (shape == COPY_3D && (copy->depth > 1 || side->array) &&
        times(asked->y, 1) + times(copy->height, 1) > rows) {
        reporter_finding(server,
                         bad_copy(work->place, "Give the height of a slice in rows, as it was allocated."),
                         "%s was given slices of %" PRIu64 " rows, but the %s's have only %" PRIu64 ".",
                         work->name, copy->height, side->role, rows);
        return cudaErrorInvalidValue;
    }
    *side->end = (struct copy_end){.pitch = pitch, .slice_pitch = times(pitch, rows)};
    side->end->address = base + x + times(asked->y, pitch) + times(asked->z, side->end->slice_pitch);
    side->allocation = allocation_at(server, base);
    if (!side->allocation && memory_reserves(server->memory, base))
        side->allocation = memory_nearest(server->memory, base);
    side->end->in_program = !side->allocation || side->allocation->registered;
    return cudaSuccess;
}

// As on a GPU, the copy goes ahead. Reading past the block seldom does harm, so that is only advice.
static void report_host_overrun(struct server *server, const struct work *work, const struct side *side,
                                uint64_t extent)
{
    struct log_entry entry = bad_copy(work->place, "Sizes are in bytes for malloc too: allocate count * "
                                                   "sizeof(element), and copy the same number.");
    entry.advice = side->end == &work->copy.from;
    reporter_finding(
        server, entry, "%s %s %" PRIu64 " bytes, but its %s on the host has room for at most %" PRIu64 ".%s",
        work->name, entry.advice ? "reads" : "writes", extent, side->role, side->asked->block_size,
        entry.advice ? "" : " It overwrites other memory, so the program may crash later.");
}

static enum cuda_error check_bounds(struct server *server, const struct work *work, const struct side *side)
{
    const struct allocation *allocation = side->allocation;
    uint64_t extent = extent_of(&work->copy, side->end);
    if (!allocation && (side->asked->address == 0 || memory_reserves(server->memory, side->end->address))) {
        reporter_finding(server,
                         bad_copy(work->place,
                                  "Allocate it first, and check that the allocation succeeded. "
                                  "cudaMalloc needs the address of the pointer: cudaMalloc(&p, bytes)."),
                         "The %s of %s is %s.", side->role, work->name,
                         side->asked->address ? "in no allocation" : "a null pointer");
        return cudaErrorInvalidValue;
    }
    if (!allocation && side->asked->block_size && extent > side->asked->block_size)
        report_host_overrun(server, work, side, extent);
    if (!allocation)
        return extent < TOO_FAR ? cudaSuccess : cudaErrorInvalidValue;
    if (allocation->freed)
        return report_freed(server, work, side->role, allocation);
    uint64_t offset = side->end->address - allocation->base;
    if (offset <= allocation->size && extent <= allocation->size - offset)
        return cudaSuccess;
    struct log_entry entry =
        bad_copy(work->place, "Sizes are in bytes: use count * sizeof(element), and the same "
                              "number for the allocation and for the copy.");
    entry.other = allocation_location(allocation, allocation->origin);
    entry.other_label = "allocated here";
    reporter_finding(
        server, entry,
        "%s was asked for %" PRIu64 " bytes at offset %" PRId64 " of its %s, which %s only %" PRIu64
        " bytes. It returned cudaErrorInvalidValue and did nothing.",
        work->name, extent, (int64_t)offset, side->role,
        entry.other.call || entry.other.site ? "line {other} allocated with" : "has", allocation->size);
    return cudaErrorInvalidValue;
}

static enum cuda_error check_side(struct server *server, const struct work *work, uint32_t shape,
                                  struct side *side)
{
    if (side->asked->form == SIDE_UNKNOWN_SYMBOL) {
        reporter_finding(server,
                         bad_copy(work->place,
                                  "Pass the variable itself, with no & and no quotes. For memory from "
                                  "cudaMalloc, use cudaMemcpy."),
                         "The %s of %s is not a __device__ or __constant__ variable, so it returned "
                         "cudaErrorInvalidSymbol.",
                         side->role, work->name);
        return cudaErrorInvalidSymbol;
    }
    if (side->asked->form == SIDE_POINTER && object_find(server, OBJECT_ARRAY, side->asked->address)) {
        reporter_finding(
            server,
            bad_copy(work->place, "Copy to a CUDA array with cudaMemcpy2DToArray, and from one with "
                                  "cudaMemcpy2DFromArray."),
            "The %s of %s is a CUDA array from cudaMallocArray, not a pointer to memory. It returned "
            "cudaErrorInvalidValue and did nothing.",
            side->role, work->name);
        return cudaErrorInvalidValue;
    }
    enum cuda_error error = place_side(server, work, shape, side);
    return error ? error : check_bounds(server, work, side);
}

static enum cuda_error refuse_host_memory(struct server *server, const struct work *work,
                                          const struct side *side, const char *kind, const char *remedy)
{
    if (side->asked->form == SIDE_SYMBOL_AS_POINTER)
        reporter_finding(
            server,
            bad_copy(work->place, "Use cudaMemcpyToSymbol or cudaMemcpyFromSymbol, or get its address "
                                  "with cudaGetSymbolAddress."),
            "The %s of %s is a __device__ or __constant__ variable, whose address host code cannot "
            "take. It returned cudaErrorInvalidValue and did nothing.",
            side->role, work->name);
    else
        reporter_finding(server, bad_copy(work->place, remedy),
                         "%s%s%s needs device memory as its %s, but was given host memory. It returned "
                         "cudaErrorInvalidValue and did nothing.",
                         work->name, kind ? " with cudaMemcpy" : "", kind ? kind : "", side->role);
    return cudaErrorInvalidValue;
}

static void advise_on_direction(struct server *server, const struct work *work, uint32_t kind,
                                const struct side *side)
{
    if (!side->allocation || allocation_is_host_visible(side->allocation))
        return;
    struct log_entry entry = bad_copy(
        work->place, "Check the order of the two pointers, and name the direction that the data goes in.");
    entry.advice = true;
    reporter_finding(server, entry,
                     "%s with cudaMemcpy%s was given device memory as its %s. It copied anyway.", work->name,
                     directions[kind], side->role);
}

// As on a GPU, a side that is called the device's must be memory that CUDA knows, and nothing else matters.
static enum cuda_error check_direction(struct server *server, const struct work *work, uint32_t kind,
                                       const struct side *to, const struct side *from)
{
    static const char *const remedies[] = {
        "Both are host pointers. Pass the pointer that cudaMalloc gave, with no & before it.",
        "The destination comes first, then the source. From host to device the kind is "
        "cudaMemcpyHostToDevice.",
        "The destination comes first, then the source. From device to host the kind is "
        "cudaMemcpyDeviceToHost.",
    };
    if (kind == COPY_DEFAULT)
        return cudaSuccess;
    bool to_device = kind & COPY_HOST_TO_DEVICE, from_device = kind & COPY_DEVICE_TO_HOST;
    const struct side *wrong = to_device && !to->allocation       ? to
                               : from_device && !from->allocation ? from
                                                                  : NULL;
    if (!wrong) {
        if (!to_device)
            advise_on_direction(server, work, kind, to);
        if (!from_device)
            advise_on_direction(server, work, kind, from);
        return cudaSuccess;
    }
    return refuse_host_memory(server, work, wrong, directions[kind],
                              remedies[(to->allocation != NULL) + 2 * (from->allocation != NULL)]);
}

static enum cuda_error check_kind(struct server *server, const struct work *work,
                                  const struct copy_request *request)
{
    bool to_device = request->to.form == SIDE_SYMBOL || request->to.form == SIDE_ARRAY;
    bool from_device = request->from.form == SIDE_SYMBOL || request->from.form == SIDE_ARRAY;
    uint32_t needed = (to_device ? COPY_HOST_TO_DEVICE : 0) | (from_device ? COPY_DEVICE_TO_HOST : 0);
    if (request->kind == COPY_DEFAULT || (request->kind < COPY_DEFAULT && (request->kind & needed) == needed))
        return cudaSuccess;
    reporter_finding(server,
                     bad_copy(work->place, "Name the direction that the data goes in, or cudaMemcpyDefault."),
                     "%s cannot copy in the direction that it was given, and returned "
                     "cudaErrorInvalidMemcpyDirection.",
                     work->name);
    return cudaErrorInvalidMemcpyDirection;
}

static void move_rows(struct server *server, const struct copy_work *copy, struct transfer to,
                      struct transfer from)
{
    if (to.bytes && from.bytes) {
        for (uint64_t row = 0; row < copy->height; row++)
            memmove(to.bytes + row * to.bytes_pitch, from.bytes + row * from.bytes_pitch, copy->width);
    } else if (to.bytes) {
        channel_pull(server, (struct transfer){from.address, from.pitch, to.bytes, to.bytes_pitch,
                                               copy->width, copy->height});
    } else if (from.bytes) {
        channel_push(server, (struct transfer){to.address, to.pitch, from.bytes, from.bytes_pitch,
                                               copy->width, copy->height});
    } else {
        unsigned char *piece = server_allocate(HOST_PIECE);
        bool open = true;
        for (uint64_t row = 0; row < copy->height && open; row++) {
            for (uint64_t at = 0; at < copy->width && open; at += HOST_PIECE) {
                uint64_t size = copy->width - at < HOST_PIECE ? copy->width - at : HOST_PIECE;
                open = channel_pull(
                    server, (struct transfer){from.address + row * from.pitch + at, 0, piece, 0, size, 1});
                channel_push(server,
                             (struct transfer){to.address + row * to.pitch + at, 0, piece, 0, size, 1});
            }
        }
        free(piece);
    }
}

static void stage_source(struct server *server, struct work *work)
{
    struct copy_work *copy = &work->copy;
    uint64_t slice = copy->width * copy->height;
    unsigned char *bytes = (unsigned char *)buffer_reserve(&work->data, slice * copy->depth);
    memset(bytes, 0, slice * copy->depth);
    buffer_resize(&work->data, slice * copy->depth);
    for (uint64_t z = 0; z < copy->depth; z++)
        channel_pull(server,
                     (struct transfer){copy->from.address + z * copy->from.slice_pitch, copy->from.pitch,
                                       bytes + z * slice, copy->width, copy->width, copy->height});
    copy->from.pitch = copy->width;
    copy->from.slice_pitch = slice;
}

static bool read_request(struct server *server, const struct exchange *call, struct copy_request *request,
                         struct work *work)
{
    if (!exchange_read(server, call, request, sizeof *request))
        return false;
    if (request->shape > COPY_3D || (request->shape != COPY_3D && request->depth != 1) ||
        (request->shape == COPY_LINEAR && request->height != 1)) {
        reporter_malformed(server, "a copy of no known shape");
        return false;
    }
    work->copy =
        (struct copy_work){.width = request->width, .height = request->height, .depth = request->depth};
    return true;
}

static bool is_empty(const struct copy_work *copy)
{
    return !copy->width || !copy->height || !copy->depth;
}

// Tail: a copy_request.
enum cuda_error copy_submit(struct server *server, struct exchange *call)
{
    struct copy_request request;
    struct work work = work_for(call, WORK_COPY);
    if (!read_request(server, call, &request, &work))
        return cudaErrorUnknown;
    struct copy_work *copy = &work.copy;
    struct side to = {.role = "destination", .asked = &request.to, .end = &copy->to};
    struct side from = {.role = "source", .asked = &request.from, .end = &copy->from};
    advice_report_ignored_error(server);
    call->direction = request.kind < COPY_DEFAULT ? directions[request.kind] : NULL;
    enum cuda_error error = check_kind(server, &work, &request);
    if (error || is_empty(copy))
        return error;
    if ((request.to.form == SIDE_ARRAY &&
         !(to.array = object_find(server, OBJECT_ARRAY, request.to.address))) ||
        (request.from.form == SIDE_ARRAY &&
         !(from.array = object_find(server, OBJECT_ARRAY, request.from.address))))
        return cudaErrorInvalidResourceHandle;
    if (request.shape == COPY_3D && (to.array || from.array))
        copy->width = times(copy->width, (to.array ? to.array : from.array)->element_size);
    if ((error = check_side(server, &work, request.shape, &to)) ||
        (error = check_side(server, &work, request.shape, &from)) ||
        (error = check_direction(server, &work, request.kind, &to, &from)))
        return error;
    advice_forget_memset(server, copy->to.address);
    if (!call->direction)
        call->direction = directions[is_on_device(&to) + 2 * is_on_device(&from)];

    // Between two device buffers even cudaMemcpy does not wait. With ordinary host memory even
    // cudaMemcpyAsync waits, unless it can read its source at once.
    bool recorded = call->graph || call->stream->capture;

    bool within_device = to.allocation && from.allocation && !allocation_is_host_visible(to.allocation) &&
                         !allocation_is_host_visible(from.allocation);
    bool waits = call->traits & BLOCKING ? !within_device : !to.allocation || !from.allocation;
    if (waits && !recorded && !(call->traits & BLOCKING) && to.allocation && !to.end->in_program &&
        times(times(copy->width, copy->height), copy->depth) <= MOST_STAGED) {
        stage_source(server, &work);
        waits = false;
    }
    struct queued_op *op;
    error = stream_submit(server, call, work, &op);
    call->reply.op_id = op && waits ? op->op_id : 0;
    call->reply.wait_mode = call->traits & BLOCKING ? WAIT_TO_FLUSH : WAIT_TO_KNOW;
    return error;
}

// Tail: a copy_request.
enum cuda_error fill_submit(struct server *server, struct exchange *call)
{
    struct copy_request request;
    struct work work = work_for(call, WORK_FILL);
    if (!read_request(server, call, &request, &work))
        return cudaErrorUnknown;
    if (request.value_size != 1 && request.value_size != 2 && request.value_size != 4)
        return cudaErrorInvalidValue;
    if (is_empty(&work.copy))
        return cudaSuccess;
    work.copy.width = times(request.width, request.value_size);
    work.copy.value = request.value;
    work.copy.value_size = request.value_size;
    struct side to = {.role = "destination", .asked = &request.to, .end = &work.copy.to};
    enum cuda_error error = check_side(server, &work, request.shape, &to);
    if (error)
        return error;
    if (!to.allocation)
        return refuse_host_memory(
            server, &work, &to, NULL,
            "Pass the pointer that cudaMalloc gave, with no & before it. For host memory, "
            "use memset.");
    advice_hear_memset(server, &work);
    struct queued_op *op;
    error = stream_submit(server, call, work, &op);
    call->reply.op_id =
        op && call->traits & BLOCKING && allocation_is_host_visible(to.allocation) ? op->op_id : 0;
    return error;
}

// The memory may have been freed, and its record even reused, since the work was checked.
static bool find_memory(struct server *server, const struct work *work, const struct copy_end *end,
                        const char *role, struct allocation **found)
{
    *found = end->in_program ? NULL : allocation_at(server, end->address);
    if (*found && (*found)->freed)
        report_freed(server, work, role, *found);
    return end->in_program ||
           (*found && !(*found)->freed &&
            extent_of(&work->copy, end) <= (*found)->size - (end->address - (*found)->base));
}

static struct transfer slice_of(const struct copy_end *end, struct allocation *allocation, uint64_t z)
{
    uint64_t address = end->address + z * end->slice_pitch;
    return (struct transfer){.address = address,
                             .pitch = end->pitch,
                             .bytes = allocation ? allocation->bytes + (address - allocation->base) : NULL,
                             .bytes_pitch = end->pitch};
}

static void fill_row(const struct copy_work *fill, unsigned char *bytes)
{
    if (fill->value_size == 1)
        memset(bytes, (int)(fill->value & 0xff), fill->width);
    for (uint64_t at = 0; fill->value_size > 1 && at < fill->width; at += fill->value_size)
        memcpy(bytes + at, &fill->value, fill->value_size);
}

static void fill_rows(struct server *server, const struct copy_work *fill, struct transfer to)
{
    if (to.bytes) {
        for (uint64_t row = 0; row < fill->height; row++)
            fill_row(fill, to.bytes + row * to.bytes_pitch);
        return;
    }
    // Registered memory is the program's own, so one row is made here and sent for each.
    unsigned char *row = server_allocate(fill->width);
    fill_row(fill, row);
    channel_push(server, (struct transfer){to.address, to.pitch, row, 0, fill->width, fill->height});
    free(row);
}

static struct watch_range range_of(struct allocation *allocation, struct transfer slice, uint64_t row)
{
    return (struct watch_range){allocation,
                                allocation ? slice.address + row * slice.pitch - allocation->base : 0};
}

// Rows that follow one another with no gap are one row.
static void merge_rows(struct work *work)
{
    struct copy_work *copy = &work->copy;
    if (copy->to.pitch == copy->width && (work->kind == WORK_FILL || copy->from.pitch == copy->width)) {
        copy->width *= copy->height;
        copy->height = 1;
    }
}

bool copy_prepare(struct server *server, struct work *work, struct allocation **to, struct allocation **from)
{
    const struct copy_work *copy = &work->copy;
    *from = NULL;
    if (!find_memory(server, work, &copy->to, "destination", to) ||
        (work->kind == WORK_COPY && !find_memory(server, work, &copy->from, "source", from)))
        return false;
    if (*to)
        captures_preserve(server, *to, copy->to.address - (*to)->base, extent_of(copy, &copy->to));
    if (*from)
        advice_hear_copy(server, work, *from);
    merge_rows(work);
    return true;
}

void copy_carry_out(struct server *server, struct queued_op *op)
{
    struct allocation *to, *from;
    if (!copy_prepare(server, &op->work, &to, &from))
        return;
    copy_move_bytes(server, op, to, from);
    inputs_hear_copy(server, &op->work, to, from);
    const struct copy_work *copy = &op->work.copy;
    queue_spend(server, COPY_TIME + copy->depth * (copy->width * copy->height / BYTES_PER_CYCLE));
}

void copy_move_bytes(struct server *server, struct queued_op *op, struct allocation *to,
                     struct allocation *from)
{
    const struct work *work = &op->work;
    const struct copy_work *copy = &work->copy;
    for (uint64_t z = 0; z < copy->depth && !server->stopped && (to || !server->closed); z++) {
        struct transfer target = slice_of(&copy->to, to, z), source = slice_of(&copy->from, from, z);
        if (work->data.size)
            source.bytes = (unsigned char *)work->data.data + z * copy->from.slice_pitch;
        for (uint64_t row = 0; server->watch && (to || from) && row < copy->height; row++) {
            if (work->kind == WORK_FILL)
                watch_memset(server->watch, op->track, work->place, range_of(to, target, row), copy->width);
            else
                watch_copy(server->watch, op->track, work->place, range_of(to, target, row),
                           range_of(from, source, row), copy->width);
        }
        if (work->kind == WORK_FILL)
            fill_rows(server, copy, target);
        else
            move_rows(server, copy, target, source);
    }
    for (uint64_t row = 0; row < copy->height && row < MOST_NOTED_ROWS; row++) {
        host_note_use(server, op, to, copy->to.address + row * copy->to.pitch, copy->width, true);
        host_note_use(server, op, from, copy->from.address + row * copy->from.pitch, copy->width, false);
    }
}
