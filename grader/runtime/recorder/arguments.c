// The memory that a launch's arguments point into.

#include "protocol/kernel_name.h"
#include "runtime/recorder/recorder.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    POINTER_MEMORY_TYPE = 2,
    POINTER_IS_MANAGED = 8,
    POINTER_RANGE_START = 11,
    POINTER_RANGE_SIZE = 12,
};

enum memory memory_at(word address)
{
    uint64_t type = 0, managed = 0;
    if (!address)
        return DEVICE_MEMORY;
    if (DRIVER("cuPointerGetAttribute", (word)&type, POINTER_MEMORY_TYPE, address) != CUDA_SUCCESS)
        return ORDINARY_MEMORY;
    DRIVER("cuPointerGetAttribute", (word)&managed, POINTER_IS_MANAGED, address);
    return managed ? MANAGED_MEMORY : type == TYPE_DEVICE ? DEVICE_MEMORY : PINNED_MEMORY;
}

struct address_span allocation_around(word address)
{
    struct address_span span = {0};
    bool known =
        DRIVER("cuPointerGetAttribute", (word)&span.address, POINTER_RANGE_START, address) == CUDA_SUCCESS &&
        DRIVER("cuPointerGetAttribute", (word)&span.size, POINTER_RANGE_SIZE, address) == CUDA_SUCCESS;
    return known && span.address ? span : (struct address_span){0};
}

const char *allocation_refuses(struct address_span span)
{
    struct address_span whole = allocation_around(span.address);
    if (!span.address && span.size)
        return "its pointer is in no allocation";
    return whole.size && span.size > whole.size - (span.address - whole.address)
               ? "it runs past the end of its allocation"
               : NULL;
}

static int find_size(void *function, size_t index, size_t *size)
{
    size_t offset;
    return DRIVER("cuFuncGetParamInfo", (word)function, index, &offset, size);
}

// Every whole word of the parameters, since a struct may hold pointers too.
static struct buffer possible_pointers(void *function, void **arguments)
{
    struct buffer words = {0};
    for (size_t i = 0, size; find_size(function, i, &size) == CUDA_SUCCESS; i++)
        buffer_add(&words, arguments[i], size - size % sizeof(uint64_t));
    return words;
}

static struct launch_buffer find(const struct registered_kernel *kernel, void **arguments, uint32_t index)
{
    void *function = NULL;
    word address;
    size_t size = sizeof address;
    REAL(int(void **, const void *), "cudaGetFuncBySymbol")(&function, kernel->function);
    int status = find_size(function, index, &size);
    // An old driver cannot tell, so then the pointer is at least checked before it is followed.
    word page = (word)sysconf(_SC_PAGESIZE);
    if (status == CUDA_NOT_FOUND && msync((void *)((word)arguments[index] / page * page), 1, MS_ASYNC) == 0)
        status = CUDA_SUCCESS;
    if (status != CUDA_SUCCESS)
        return (struct launch_buffer){.wanted = true, .problem = "the kernel has no such argument"};
    if (size != sizeof address)
        return (struct launch_buffer){.wanted = true, .problem = "that argument is not a pointer"};
    memcpy(&address, arguments[index], sizeof address);
    struct address_span span = allocation_around(address);
    if (!span.size)
        return (struct launch_buffer){.wanted = true,
                                      .problem = "that argument does not point into device memory"};
    // Without secret inputs, rubrics and frozen results count from the start of the allocation.
    struct buffer others =
        recorder.orders.input_count ? possible_pointers(function, arguments) : (struct buffer){0};
    span =
        argument_span(span, address, (const uint64_t *)(void *)others.data, others.size / sizeof(uint64_t));
    buffer_free(&others);
    return (struct launch_buffer){.wanted = true, .span = span};
}

struct launch_buffer *arguments_find(const struct registered_kernel *kernel, void **arguments)
{
    const struct orders *orders = &recorder.orders;
    size_t count = orders->buffer_count + orders->input_count;
    struct launch_buffer *found = NULL;
    for (size_t i = 0; kernel && i < count; i++) {
        const struct secret_input *input =
            i < orders->buffer_count ? NULL : &orders->inputs[i - orders->buffer_count];
        if (!kernel_name_matches(kernel->name, input ? input->kernel : orders->buffers[i].kernel))
            continue;
        if (!found)
            found = recorder_allocate(count * sizeof *found);
        found[i] = find(kernel, arguments, input ? input->argument : orders->buffers[i].argument);
    }
    return found;
}
