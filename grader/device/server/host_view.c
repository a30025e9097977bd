// What the host can see without a call: managed, pinned and registered memory.
//
// While the host has not heard that some op is done, the shared mapping is guarded in the program. A touch is
// noted and let through, so the host sees the memory as it is, stale as on a GPU. When the op is retired, a
// touch of bytes that it used is a finding, unless the host was polling them.
#include "device/server/host_view.h"

#include "device/gpu/gpu.h"
#include "device/server/allocations.h"
#include "device/server/channel.h"
#include "device/server/kernels.h"
#include "device/server/queue.h"
#include "device/server/reporter.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_TOUCHES 256
// After this many touches, the rest of an allocation is opened at once.
#define MOST_TOUCHES_OF_ONE 8
// A host that polls many addresses may never be caught at the same one twice.
#define MOST_LOOKS 16
// Changing a page's protection takes the program's time, which is limited. After this much, about half a
// second's worth, later work goes unguarded.
#define MOST_BYTES_OPENED (4 * GIB)
#define TOUCH_IN_BYTES (256 * KIB)
// The latest freed allocations stay closed, each at the price of a system call whenever the guard is lifted.
#define MOST_CLOSED 16
// Larger registered ranges are copied in only when a launch begins.
#define MOST_REFRESHED (1 * MIB)

struct touch {
    uint64_t address, base;
    uint64_t before; // the id of the first op queued after it
    uint64_t guard;  // which raising of the guard it met
    uint32_t place;
    bool write;
    bool polled;
};

struct range {
    uint64_t base, size;
};

struct host_view {
    uint64_t page;
    bool shared;
    uint64_t exposed_ops;
    uint64_t excused; // the host has synchronised, through memory, with ops below this id
    bool guarded, guard_is_due;
    bool touched, polling;
    unsigned looks; // at an idle host that had touched something, since the latest op was queued
    uint64_t guard, bytes_opened;
    struct touch touches[MOST_TOUCHES];
    size_t touch_count;
    struct range closed[MOST_CLOSED];
    size_t next_closed;
};

struct host_view *host_view_new(struct arena *arena)
{
    struct host_view *host = ARENA_NEW(arena, struct host_view);
    host->page = (uint64_t)sysconf(_SC_PAGESIZE);
    return host;
}

bool host_shares_memory(const struct server *server)
{
    return memory_live_count(server->memory, REGION_SHARED) ||
           memory_live_count(server->memory, REGION_REGISTERED);
}

static void protect(struct server *server, struct range range, int protection)
{
    if (server->host->shared && range.size)
        channel_send(server,
                     (struct message){.kind = MESSAGE_PROTECT,
                                      .values = {range.base, range.size, (uint64_t)protection}},
                     (struct bytes){0});
}

static struct range pages_of(const struct host_view *host, uint64_t address, uint64_t size)
{
    uint64_t base = address / host->page * host->page;
    return (struct range){base, (address + size - base + host->page - 1) / host->page * host->page};
}

void host_update(struct server *server)
{
    struct host_view *host = server->host;
    struct shared_file file = memory_shared_file(server->memory);
    struct range all = {MEMORY_SHARED_BASE, file.size};
    if (!host->shared && file.descriptor >= 0) {
        channel_send_descriptor(
            server, (struct message){.kind = MESSAGE_SHARE, .values = {all.base, all.size}}, file.descriptor);
        host->shared = true;
    }
    if (host->exposed_ops && host->guard_is_due) {
        protect(server, all, PROT_NONE);
        host->guarded = true;
        host->guard++;
    } else if (!host->exposed_ops && host->guarded) {
        protect(server, all, PROT_READ | PROT_WRITE);
        for (size_t i = 0; i < MOST_CLOSED; i++)
            protect(server, host->closed[i], PROT_NONE);
        host->guarded = false;
        struct allocation_list list = memory_list(server->memory, REGION_SHARED);
        for (size_t i = 0; i < list.count; i++)
            host->bytes_opened += list.items[i]->live_size + host->page;
    }
    host->guard_is_due = false;
    if (!host->exposed_ops)
        host->touch_count = 0;
}

void host_memory_made(struct server *server, const struct allocation *allocation)
{
    struct range pages = pages_of(server->host, allocation->base, allocation->reach);
    for (struct range *closed = server->host->closed; closed < server->host->closed + MOST_CLOSED; closed++) {
        if (closed->base < pages.base + pages.size && pages.base < closed->base + closed->size) {
            protect(server, *closed, PROT_READ | PROT_WRITE);
            *closed = (struct range){0};
        }
    }
}

void host_close_memory(struct server *server, const struct allocation *allocation)
{
    protect(server, pages_of(server->host, allocation->base, allocation->size), PROT_NONE);
}

void host_memory_freed(struct server *server, const struct allocation *allocation)
{
    struct host_view *host = server->host;
    if (!allocation->own_pages)
        return;
    struct range *slot = &host->closed[host->next_closed++ % MOST_CLOSED];
    protect(server, *slot, PROT_READ | PROT_WRITE);
    *slot = pages_of(host, allocation->base, allocation->size);
    protect(server, *slot, PROT_NONE);
}

static bool is_shared(const struct server *server, uint64_t address)
{
    return address - MEMORY_SHARED_BASE < memory_shared_file(server->memory).size;
}

void host_op_queued(struct server *server, struct queued_op *op)
{
    const struct work *work = &op->work;
    if (work->kind == WORK_LAUNCH && work->launch.kernel->signals_host)
        server->host->excused = op->op_id + 1;
    else if (work->kind == WORK_LAUNCH || work->kind == WORK_LIBRARY)
        op->exposed = memory_live_count(server->memory, REGION_SHARED) > 0;
    else if (work->kind == WORK_COPY || work->kind == WORK_FILL)
        op->exposed = is_shared(server, work->copy.to.address) || is_shared(server, work->copy.from.address);
    op->exposed = op->exposed && server->setup.findings && server->host->bytes_opened < MOST_BYTES_OPENED;
    server->host->exposed_ops += op->exposed;
    // Whatever the host may now poll must be behind the guard, or it would never be seen to.
    if (op->exposed || (work->kind == WORK_LAUNCH && server->host->guarded)) {
        server->host->guard_is_due = true;
        server->host->touched = server->host->polling = false;
        server->host->looks = 0;
    }
}

void host_note_use(struct server *server, struct queued_op *op, const struct allocation *allocation,
                   uint64_t address, uint64_t size, bool written)
{
    if (!op->exposed || !allocation || !allocation_is_host_visible(allocation))
        return;
    struct memory_use use = {address, address + size, written, allocation->kind == ALLOCATION_MANAGED};
    buffer_add(&op->uses, &use, sizeof use);
    struct host_view *host = server->host;
    for (const struct touch *touch = host->touches; written && touch < host->touches + host->touch_count;
         touch++)
        if (touch->polled && touch->address - address < size && host->excused <= op->op_id)
            host->excused = op->op_id + 1;
}

void host_lend_memory(struct server *server, const struct queued_op *op)
{
    struct allocation_list list = memory_list(server->memory, REGION_REGISTERED);
    // With unified addressing a kernel may be given the host's own pointer.
    for (size_t at = 0; list.count && !op->launch && at + sizeof(uint64_t) <= op->work.data.size;
         at += sizeof(uint64_t)) {
        struct allocation *allocation =
            allocation_at(server, numbers_of(&op->work.data)[at / sizeof(uint64_t)]);
        if (allocation && allocation->registered)
            allocation->lent = true;
    }
    for (size_t i = 0; i < list.count; i++) {
        const struct allocation *allocation = list.items[i];
        if (allocation->lent && !allocation->freed && (!op->launch || allocation->size <= MOST_REFRESHED))
            channel_pull(server,
                         (struct transfer){allocation->base, 0, allocation->bytes, 0, allocation->size, 1});
    }
}

// The offsets that kernels have used since the last look, within the allocation.
static struct range take_range(const struct allocation *allocation, uint64_t *begin, uint64_t *end)
{
    uint64_t last = *end < allocation->live_size ? *end : allocation->live_size;
    struct range range = {*begin, *begin < last ? last - *begin : 0};
    *begin = UINT64_MAX;
    *end = 0;
    return range;
}

void host_collect_uses(struct server *server, struct queued_op *op)
{
    for (enum memory_region region = server->setup.findings ? REGION_SHARED : REGION_REGISTERED;
         region <= REGION_REGISTERED; region++) {
        struct allocation_list list = memory_list(server->memory, region);
        for (size_t i = 0; i < list.count; i++) {
            struct allocation *allocation = list.items[i];
            struct range read = take_range(allocation, &allocation->read_begin, &allocation->read_end);
            struct range written =
                take_range(allocation, &allocation->written_begin, &allocation->written_end);
            if (read.size)
                host_note_use(server, op, allocation, allocation->base + read.base, read.size, false);
            if (written.size)
                host_note_use(server, op, allocation, allocation->base + written.base, written.size, true);
            if (written.size && allocation->lent)
                channel_push(server, (struct transfer){allocation->base + written.base, 0,
                                                       allocation->bytes + written.base, 0, written.size, 1});
        }
    }
}

static void report_early_touch(struct server *server, const struct queued_op *op, const struct touch *touch,
                               const struct memory_use *use)
{
    bool is_launch = op->work.kind == WORK_LAUNCH;
    const char *actor = is_launch ? op->work.launch.kernel->name : op->work.name;
    reporter_finding(
        server,
        (struct log_entry){
            .kind = FINDING_MISSING_SYNC,
            .place.call = touch->place,
            .remedy = is_launch
                          ? "A launch returns before its kernel has run. Call cudaDeviceSynchronize() after "
                            "the launch and before the host uses this memory."
                          : "This call returns before its work is done. Call cudaStreamSynchronize() on "
                            "its stream before the host uses this memory.",
            .other.call = op->work.place,
            .other_label = is_launch ? "launched here" : "queued here",
            .kernel = is_launch ? actor : NULL,
        },
        "The host %s %s memory without waiting for %s%s at line {other}, which %s it.",
        touch->write ? "writes" : "reads", use->managed ? "managed" : "pinned", actor,
        is_launch ? ", launched" : "", use->written ? "writes" : "reads");
}

void host_op_retired(struct server *server, const struct queued_op *op)
{
    struct host_view *host = server->host;
    host->exposed_ops -= op->exposed;
    const struct memory_use *uses = (const void *)op->uses.data;
    for (size_t t = 0; op->op_id >= host->excused && t < host->touch_count; t++) {
        const struct touch *touch = &host->touches[t];
        for (size_t u = 0; op->op_id < touch->before && u < op->uses.size / sizeof *uses; u++) {
            if (touch->address >= uses[u].begin && touch->address < uses[u].end &&
                (touch->write || uses[u].written)) {
                // One missing wait is one finding, however much the host goes on to touch.
                report_early_touch(server, op, touch, &uses[u]);
                return;
            }
        }
    }
}

// An idle host that is polling keeps coming back to one address, so the guard is raised again to find out.
// Until then the work is held back, and so what the host sees does not depend on when it was found idle.
bool host_may_be_waiting(struct server *server)
{
    struct host_view *host = server->host;
    if (!host->guarded || host->polling || host->looks >= MOST_LOOKS)
        return true;
    host->looks += host->touched;
    host->guard_is_due |= host->touched;
    host->touched = false;
    return memory_live_count(server->memory, REGION_REGISTERED) > 0;
}

static void forget_settled_touches(struct server *server)
{
    struct host_view *host = server->host;
    size_t kept = 0;
    for (size_t i = 0; i < host->touch_count; i++)
        if (host->touches[i].before > queue_first_op_id(server))
            host->touches[kept++] = host->touches[i];
    host->touch_count = kept;
}

static void open_all_of(struct server *server, const struct allocation *allocation)
{
    server->host->bytes_opened += server->host->guarded ? allocation->size : 0;
    protect(server, pages_of(server->host, allocation->base, allocation->size), PROT_READ | PROT_WRITE);
}

static void note_touch(struct server *server, const struct allocation *allocation, struct touch touch)
{
    struct host_view *host = server->host;
    forget_settled_touches(server);
    size_t of_allocation = 0;
    bool page_was_opened = false;
    for (const struct touch *earlier = host->touches; earlier < host->touches + host->touch_count;
         earlier++) {
        touch.polled |= !touch.write && !earlier->write && earlier->address == touch.address &&
                        earlier->before == touch.before && earlier->guard != touch.guard;
        of_allocation += earlier->base == touch.base && earlier->guard == touch.guard;
        page_was_opened |=
            earlier->guard == touch.guard && earlier->address / host->page == touch.address / host->page;
    }
    host->polling |= touch.polled;
    host->bytes_opened += TOUCH_IN_BYTES;
    if (host->touch_count == MOST_TOUCHES || of_allocation >= MOST_TOUCHES_OF_ONE)
        open_all_of(server, allocation);
    else
        protect(server, pages_of(host, touch.address, 1),
                touch.write || page_was_opened ? PROT_READ | PROT_WRITE : PROT_READ);
    if (host->touch_count < MOST_TOUCHES)
        host->touches[host->touch_count++] = touch;
}

// Arguments: the address, whether it is written, a size if a system call is about to use a whole range, and
// whether this is a callback.
// An error tells the stand-in to let the program crash, as it would beside a GPU.
enum cuda_error host_touch(struct server *server, struct exchange *call)
{
    struct host_view *host = server->host;
    uint64_t address = call->arguments[0], size = call->arguments[2];
    if (!host->shared || !is_shared(server, address))
        return reporter_malformed(server, "a touch of memory that it does not share");
    bool write = call->arguments[1], by_callback = call->arguments[3];
    const struct allocation *allocation = allocation_at(server, address);
    host->touched = true;
    if (allocation && allocation->freed) {
        reporter_finding(server,
                         (struct log_entry){.kind = FINDING_USE_AFTER_FREE,
                                            .place.call = call->place,
                                            .remedy = "Free a buffer only after its last use.",
                                            .other.call = allocation->freed_by,
                                            .other_label = "freed here"},
                         "The host %s %s memory that was freed at line {other}.", write ? "writes" : "reads",
                         allocation_kind_name(allocation));
        // A small allocation shares its pages on a GPU's host, and they go only with the last one.
        if (!allocation->reach || memory_live_count(server->memory, REGION_SHARED) == 0)
            return cudaErrorIllegalAddress;
    }
    if (allocation && !allocation->freed && allocation_is_on_gpu(server, allocation)) {
        gpu_give_to_host(server, allocation);
        open_all_of(server, allocation);
    }
    // A callback runs in its stream's order, so later work cannot be racing with it.
    if (!allocation || allocation->freed || !host->guarded)
        protect(server, pages_of(host, address, 1), PROT_READ | PROT_WRITE);
    else if (!by_callback)
        note_touch(server, allocation,
                   (struct touch){address, allocation->base, queue_next_op_id(server), host->guard,
                                  call->place, write, false});
    if (allocation && (size || by_callback))
        open_all_of(server, allocation);
    return cudaSuccess;
}

static void report_device_pointer(struct server *server, const struct exchange *call,
                                  const struct allocation *allocation)
{
    uint64_t address = call->arguments[1];
    struct log_entry entry = {
        .kind = FINDING_DEVICE_POINTER,
        .place.call = call->place,
        .remedy =
            "Only kernels can use memory from cudaMalloc. Keep a host array as well and cudaMemcpy between "
            "the two, or allocate with cudaMallocManaged.",
        .other = allocation_location(allocation, allocation->origin),
        .other_label = "allocated here",
    };
    const char *where = entry.other.call || entry.other.site ? " that was allocated at line {other}" : "";
    // The C library keeps a block's size just before it.
    if (allocation->base - address == sizeof(uint64_t) && call->arguments[2] == CRASH_READ) {
        entry.remedy = "Memory from cudaMalloc goes to cudaFree, not to free or delete.";
        reporter_finding(server, entry, "The host frees, or reads just before, device memory%s, and crashes.",
                         where);
    } else {
        reporter_finding(server, entry, "The host %s device memory%s, and crashes.",
                         call->arguments[2] == CRASH_WRITE ? "writes" : "reads", where);
    }
}

enum cuda_error host_crash(struct server *server, struct exchange *call)
{
    uint64_t address = call->arguments[1];
    reporter_crash(server, call->place);
    if (call->arguments[2] == CRASH_IN_COPY) {
        reporter_finding(
            server,
            (struct log_entry){.kind = FINDING_BAD_COPY,
                               .place.call = call->place,
                               .remedy = "Check that the host pointer was set, and that its buffer is as "
                                         "large as the copy. Sizes are in bytes."},
            "A copy of %" PRIu64 " bytes ran into host memory that the program does not own, and crashed.",
            call->arguments[3]);
    } else if (call->arguments[0] == SIGSEGV && memory_reserves(server->memory, address) &&
               !is_shared(server, address) && memory_nearest(server->memory, address)) {
        report_device_pointer(server, call, memory_nearest(server->memory, address));
    }
    return cudaSuccess;
}
