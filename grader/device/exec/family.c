#include "device/exec/family.h"

#include <stdlib.h>

#define MOST_WAITING_BYTES (UINT64_C(1) << 28)

enum {
    LAUNCH_WORK = 2048,
    BYTES_FOR_AN_INSTRUCTION = 32,
};

struct children {
    struct child *first, **end;
};

struct family {
    struct child *drafts;
    struct children launched, tails; // by the running grid
    struct child *waiting;           // in the order in which they will run
    uint64_t waiting_bytes;
    struct running_launch *running; // the root, and then each descendant in turn
    struct launch_status earlier;   // the counts of those before it
};

static size_t size_of(const struct child *child)
{
    return sizeof *child + (child->config.kernel ? child->config.kernel->function->parameter_bytes : 0);
}

static void clear(struct children *children)
{
    *children = (struct children){NULL, &children->first};
}

struct child *family_draft(struct warp *warp, const struct op *op, size_t parameter_bytes)
{
    struct running_launch *launch = warp->launch;
    if (!launch->family) {
        launch->family = ARENA_NEW(launch->arena, struct family);
        launch->family->running = launch;
        clear(&launch->family->launched);
        clear(&launch->family->tails);
    }
    struct family *family = launch->family;
    if ((family->waiting_bytes += sizeof(struct child) + parameter_bytes) > MOST_WAITING_BYTES)
        warp_unsupported(warp, op, "this many launches from kernels at once");
    struct child *child = calloc(1, sizeof *child + parameter_bytes);
    if (!child)
        error_out_of_memory();
    warp_charge(warp, LAUNCH_WORK);
    child->next = family->drafts;
    return family->drafts = child;
}

struct child *family_find_draft(const struct warp *warp, uint64_t buffer)
{
    struct child *child = warp->launch->family ? warp->launch->family->drafts : NULL;
    while (child && !(child->buffer && child->buffer->base == buffer))
        child = child->next;
    return child;
}

static void release_buffer(const struct executor *executor, struct child *child)
{
    if (!child->buffer)
        return;
    if (executor->config.watch)
        watch_released(executor->config.watch, child->buffer);
    memory_release(executor->config.memory, child->buffer);
    child->buffer = NULL;
}

void family_add(struct warp *warp, struct child *child, bool is_tail)
{
    struct family *family = warp->launch->family;
    struct child **link = &family->drafts;
    while (*link != child)
        link = &(*link)->next;
    *link = child->next;
    child->next = NULL;
    if (child->buffer)
        memcpy(child->parameters, child->buffer->bytes, size_of(child) - sizeof *child);
    release_buffer(warp->launch->executor, child);
    struct children *children = is_tail ? &family->tails : &family->launched;
    *children->end = child;
    children->end = &child->next;
}

static void put_first(struct family *family, struct children *children)
{
    *children->end = family->waiting;
    family->waiting = children->first;
    clear(children);
}

static bool find_range(struct device_memory *memory, uint64_t address, uint64_t size,
                       struct watch_range *range)
{
    struct allocation *allocation = memory_find(memory, address);
    *range = (struct watch_range){allocation, allocation ? address - allocation->base : 0};
    return allocation && size <= allocation->live_size && range->offset <= allocation->live_size - size;
}

// It counts as the last deed of the grid before it.
static void copy(struct running_launch *grid, const struct child *child)
{
    const struct executor_config *config = &grid->executor->config;
    struct watch_range to, from;
    if (!find_range(config->memory, child->to, child->size, &to) ||
        !find_range(config->memory, child->from, child->size, &from)) {
        grid->status.state = LAUNCH_FAULTED;
        grid->status.cuda_error = FAULT_ILLEGAL_ADDRESS;
        return;
    }
    memmove(to.allocation->bytes + to.offset, from.allocation->bytes + from.offset, child->size);
    if (config->watch)
        watch_copy(config->watch, grid->config.stream, 0, to, from, child->size);
    grid->executor->work += child->size / BYTES_FOR_AN_INSTRUCTION;
}

static void add_counts(struct launch_status *to, const struct launch_status *more)
{
    to->instructions += more->instructions;
    to->work += more->work;
    to->blocks_done += more->blocks_done;
    to->block_count += more->block_count;
}

static void start_next(struct running_launch *root)
{
    struct family *family = root->family;
    struct child *child = family->waiting;
    family->waiting = child->next;
    family->waiting_bytes -= size_of(child);
    if (child->config.kernel) {
        struct launch_status status = grid_status(family->running);
        add_counts(&family->earlier, &status);
        if (family->running != root)
            grid_free(family->running);
        child->config.parameters = child->parameters;
        family->running = grid_start(root->executor, &child->config, family);
    } else {
        copy(family->running, child);
    }
    free(child);
}

void family_run(struct running_launch *root, uint64_t quantum)
{
    struct family *family = root->family;
    for (uint64_t start = root->executor->work, done = 0; done < quantum;
         done = root->executor->work - start) {
        if (family->running->status.state == LAUNCH_DONE) {
            put_first(family, &family->tails);
            put_first(family, &family->launched);
            if (!family->waiting)
                return;
            start_next(root);
        } else if (grid_run(family->running, quantum - done) != LAUNCH_DONE) {
            return;
        }
    }
}

struct launch_status family_status(const struct running_launch *root)
{
    const struct family *family = root->family;
    struct launch_status status = grid_status(family->running);
    add_counts(&status, &family->earlier);
    bool more_wait = family->waiting || family->launched.first;
    if (status.state == LAUNCH_DONE && (more_wait || family->tails.first))
        status.state = LAUNCH_RUNNING;
    // A GPU may well have run the two side by side.
    if (status.state == LAUNCH_STALLED && more_wait) {
        status.state = LAUNCH_UNSUPPORTED;
        status.unsupported = "waiting in a kernel for one that a kernel has launched";
    }
    return status;
}

void family_give_up(struct running_launch *root)
{
    grid_give_up(root->family->running);
}

void family_free(struct running_launch *root)
{
    struct family *family = root->family;
    if (family->running != root)
        grid_free(family->running);
    struct child *lists[] = {family->drafts, family->launched.first, family->tails.first, family->waiting};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (struct child *child = lists[i], *next; child; child = next) {
            next = child->next;
            release_buffer(root->executor, child);
            free(child);
        }
    }
}
