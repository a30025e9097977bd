// Remembers recent blocks from malloc, so that a copy which overruns one is blamed before the heap breaks.
// A block may be forgotten, but one that is remembered is certainly live.
#include "runtime/standin/standin.h"

#include <malloc.h>
#include <stdatomic.h>

#define SLOTS 4093

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static void *_Atomic blocks[SLOTS];

static void *_Atomic *slot_of(const void *block)
{
    return &blocks[address_of(block) % SLOTS];
}

static void *remember(void *block)
{
    atomic_store_explicit(slot_of(block), block, memory_order_relaxed);
    return block;
}

static void *forget(void *block)
{
    if (*slot_of(block) == block)
        atomic_store_explicit(slot_of(block), NULL, memory_order_relaxed);
    return block;
}

EXPORT void *malloc(size_t size)
{
    return remember(__libc_malloc(size));
}

EXPORT void *calloc(size_t count, size_t size)
{
    return remember(__libc_calloc(count, size));
}

EXPORT void *realloc(void *block, size_t size)
{
    return remember(__libc_realloc(forget(block), size));
}

EXPORT void free(void *block)
{
    __libc_free(forget(block));
}

size_t heap_block_size(const void *pointer)
{
    return pointer && *slot_of(pointer) == pointer ? malloc_usable_size((void *)pointer) : 0;
}
