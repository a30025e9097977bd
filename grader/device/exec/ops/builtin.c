// The functions that a GPU's driver supplies. They run for one lane after another.
#include "device/exec/isa/isa.h"
#include "device/exec/ops/access.h"
#include "device/exec/ops/call.h"
#include "device/exec/taint.h"

#include <stdio.h>

enum {
    LANE_WORK = 64, // see warp_charge
    HEAP_WORK = 256,
    MAX_ASSERT_TEXT = 1024, // for each of its strings
};

static struct executor *executor_of(const struct lane_call *invocation)
{
    return invocation->warp->launch->executor;
}

static struct thread_place place_of(const struct lane_call *invocation)
{
    return warp_place(invocation->warp, invocation->lane, warp_site(invocation->warp, invocation->op));
}

static uint32_t thread_of(const struct lane_call *invocation)
{
    return invocation->warp->index * WARP_LANES + invocation->lane;
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    struct lane_call *invocation = context;
    const struct allocation *format = invocation->format;
    if (size == 1 && format && address - format->base < format->live_size) {
        *(unsigned char *)bytes = format->bytes[address - format->base];
        return true;
    }
    return access_peek(invocation->warp, invocation->lane, address, bytes, size, &invocation->printed);
}

static void read_stray(void *context, uint64_t address)
{
    const struct lane_call *invocation = context;
    uint64_t addresses[WARP_LANES] = {0};
    addresses[invocation->lane] = address;
    struct access_request request =
        access_prepare(invocation->warp, invocation->op, ACCESS_LOAD, PTX_GENERIC, addresses, 1);
    request.if_wild = BAD_PRINTF;
    struct region region = access_region(&request, address);
    access_stray(&request, &region, invocation->lane);
}

static uint64_t print(struct lane_call *invocation)
{
    struct executor *executor = executor_of(invocation);
    const struct executor_hooks *hooks = &executor->config.hooks;
    struct isa_printf_reader reader = {.context = invocation, .read = read_memory, .fault = read_stray};
    invocation->format = memory_find(executor->config.memory, invocation->arguments[0]);
    buffer_resize(&executor->text, 0);
    int result = isa_printf(&executor->text, &reader, invocation->arguments[0], invocation->arguments[1]);
    struct thread_place place = place_of(invocation);
    struct bytes text = buffer_bytes(&executor->text);
    if (hooks->print)
        hooks->print(hooks->context, invocation->warp->launch->config.tag, &place, text.data, text.size);
    return (uint64_t)result;
}

static void read_string(struct lane_call *invocation, uint64_t address, char text[MAX_ASSERT_TEXT])
{
    size_t length = 0;
    while (length + 1 < MAX_ASSERT_TEXT && read_memory(invocation, address + length, &text[length], 1) &&
           text[length])
        length++;
    text[length] = '\0';
}

// __assertfail(expression, file, line, function, size of a character)
static uint64_t fail_assertion(struct lane_call *invocation)
{
    char expression[MAX_ASSERT_TEXT], file[MAX_ASSERT_TEXT], function[MAX_ASSERT_TEXT];
    read_string(invocation, invocation->arguments[0], expression);
    read_string(invocation, invocation->arguments[1], file);
    read_string(invocation, invocation->arguments[3], function);
    struct executor *executor = executor_of(invocation);
    const struct executor_hooks *hooks = &executor->config.hooks;
    struct thread_place place = place_of(invocation);
    buffer_resize(&executor->text, 0);
    buffer_printf(&executor->text,
                  "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file,
                  (unsigned)invocation->arguments[2], function, place.block[0], place.block[1],
                  place.block[2], place.thread[0], place.thread[1], place.thread[2], expression);
    if (hooks->assert_failed)
        hooks->assert_failed(hooks->context, invocation->warp->launch->config.tag, &place,
                             executor->text.data);
    if (invocation->warp->watch)
        watch_assert(invocation->warp->watch, thread_of(invocation), place.site, expression);
    return 0;
}

uint64_t builtin_malloc(struct lane_call *invocation)
{
    warp_charge(invocation->warp, HEAP_WORK);
    const struct executor_config *config = &executor_of(invocation)->config;
    uint64_t size = invocation->arguments[0];
    struct allocation *allocation = memory_allocate(config->memory, ALLOCATION_HEAP, size ? size : 1);
    if (!allocation)
        return 0;
    allocation->origin = warp_site(invocation->warp, invocation->op);
    if (config->watch)
        watch_allocated(config->watch, allocation, false);
    return allocation->base;
}

static void report_bad_free(const struct lane_call *invocation, const struct allocation *allocation)
{
    uint64_t address = invocation->arguments[0];
    struct bad_access access = {
        .problem = BAD_FREE,
        .kind = ACCESS_STORE,
        .space = PTX_GLOBAL,
        .site = warp_site(invocation->warp, invocation->op),
        .thread = thread_of(invocation),
        .address = address,
        .offset = allocation ? (int64_t)(address - allocation->base) : 0,
        .extent = allocation ? allocation->size : 0,
        .allocation = allocation,
    };
    watch_bad_access(invocation->warp->watch, &access);
}

uint64_t builtin_free(struct lane_call *invocation)
{
    warp_charge(invocation->warp, HEAP_WORK);
    const struct executor_config *config = &executor_of(invocation)->config;
    uint64_t address = invocation->arguments[0];
    struct allocation *allocation = address ? memory_find(config->memory, address) : NULL;
    if (allocation && allocation->kind == ALLOCATION_HEAP && !allocation->freed &&
        allocation->base == address) {
        allocation->freed_by = warp_site(invocation->warp, invocation->op);
        if (config->watch)
            watch_released(config->watch, allocation);
        memory_release(config->memory, allocation);
    } else if (address && invocation->warp->watch) {
        report_bad_free(invocation, allocation);
    }
    return 0;
}

static const struct builtin BUILTINS[] = {
    {"vprintf", print, 0},
    {"malloc", builtin_malloc, 0},
    {"free", builtin_free, 0},
    {"__assertfail", fail_assertion, FAULT_ASSERT},
};

static const struct builtin *find_builtin(struct warp *warp, const struct op *op, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(BUILTINS); i++)
        if (ptx_word_position(name, BUILTINS[i].names) >= 0)
            return &BUILTINS[i];
    bool is_runtime = starts_with(name, DEVICE_RUNTIME_PREFIX);
    name += is_runtime ? strlen(DEVICE_RUNTIME_PREFIX) : 0;
    if (is_runtime && device_runtime_find(name))
        return device_runtime_find(name);
    char what[256];
    snprintf(what, sizeof what, is_runtime ? "cuda%s in a kernel" : "the device function %s", name);
    warp_unsupported(warp, op, what);
}

static size_t slot_bytes(struct slot slot)
{
    return slot.size < sizeof(uint64_t) ? slot.size : sizeof(uint64_t);
}

void builtin_read_argument(const struct lane_call *invocation, uint32_t index, void *into, size_t size)
{
    const struct device_call *call = invocation->op->extra;
    struct slot slot = index < call->argument_count ? call->arguments[index] : (struct slot){0};
    memset(into, 0, size);
    if (slot.size)
        memcpy(into,
               warp_local(invocation->warp, invocation->lane,
                          warp_activation(invocation->warp)->local_base + slot.offset),
               slot.size < size ? slot.size : size);
}

void builtin_call(struct warp *warp, const struct op *op, const struct ptx_function *function, lane_mask mask)
{
    launch_needs_its_turn(warp->launch);
    // The server stops a flood of output only between slices.
    launch_pause_soon(warp->launch);
    const struct builtin *builtin = find_builtin(warp, op, function->name);
    const struct device_call *call = op->extra;
    uint32_t base = warp_activation(warp)->local_base;
    struct lane_call invocation = {.warp = warp, .op = op};
    warp->launch->writes++;
    warp_charge(warp, LANE_WORK * lanes_count(mask));
    EACH_LANE_IN(lane, mask)
    {
        invocation.lane = lane;
        for (uint32_t i = 0; i < BUILTIN_ARGUMENTS; i++)
            builtin_read_argument(&invocation, i, &invocation.arguments[i], sizeof(uint64_t));
        uint64_t result = builtin->run(&invocation);
        if (call->result_count && call->results->size) {
            uint32_t address = base + call->results->offset, size = (uint32_t)slot_bytes(*call->results);
            memcpy(warp_local(warp, lane, address), &result, size);
            taint_store_local(warp, lane, address, size, (struct taint){0});
        }
    }
    taint_use(warp, op, USE_PRINT, invocation.printed);
    if (builtin->fault)
        warp_fault(warp, op, lanes_first(mask), builtin->fault);
}
