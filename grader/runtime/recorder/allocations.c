// Holds a graded program to the same limit on device memory as the CPU device does.

#include "runtime/recorder/recorder.h"

static size_t total;

void allocations_add(word address, size_t size)
{
    recorder_lock();
    total += size - (word)map_find_object(recorder.allocation_sizes, (void *)address);
    map_set_object(recorder.allocation_sizes, (void *)address, (void *)size);
    if (total > recorder.orders.memory_limit)
        report_limit("memory-limit", "The program asked for more than the limit of %zu MiB of device memory.",
                     recorder.orders.memory_limit / MIB);
    recorder_unlock();
}

void allocations_remove(word address)
{
    allocations_add(address, 0);
}

void allocations_forget_context(void)
{
    recorder_lock();
    recorder.allocation_sizes = map_new(recorder.arena);
    total = 0;
    recorder_unlock();
}
