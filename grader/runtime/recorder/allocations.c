// Holds a graded program to the same limit on device memory as the CPU device does.

#include "runtime/recorder/recorder.h"

static struct address_table sizes; // by address
static size_t total;

void allocations_add(word address, size_t size)
{
    recorder_lock();
    void **slot = table_slot(&sizes, (void *)address);
    total += size - (word)*slot;
    *slot = (void *)size;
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
    sizes = (struct address_table){0};
    total = 0;
    recorder_unlock();
}
