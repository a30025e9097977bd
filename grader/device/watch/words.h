#ifndef WARPGRADE_DEVICE_WATCH_WORDS_H
#define WARPGRADE_DEVICE_WATCH_WORDS_H

// The phrases that findings are made of. Strings live in the arena that is passed in.

#include "device/watch/state.h"

#define REMEDY_FOR_BARRIER                                                                              \
    "All threads of a block must reach the same __syncthreads(). Move it out of the if, or out of the " \
    "loop whose count differs between threads, and keep the condition around the work alone."

#define REMEDY_FOR_PITCH                                                                              \
    "Step from row to row by the pitch that cudaMallocPitch gave, which counts bytes, not elements: " \
    "row y starts at (T *)((char *)buffer + y * pitch)."

// A buffer, a variable, or a shared array.
struct target {
    uint64_t id;        // equal for the same variable, or for buffers from the same call
    const char *symbol; // mangled; NULL for a buffer
    const char *noun;   // "buffer", "shared array"
    uint64_t start;     // within the allocation or the block's shared memory
    uint64_t size;
    struct code_location origin;
};

struct target target_of_allocation(const struct allocation *allocation);
struct target target_of_variable(const struct shared_variable *variable);
// `allocation` is NULL for shared memory.
struct target target_at(const struct watch_launch *launch, const struct allocation *allocation,
                        uint64_t offset);

// "element 3 of the shared array tile", "count", or "bytes 2 to 5 of a 10-byte buffer".
const char *words_element(struct arena *arena, const struct target *target, uint64_t offset, uint32_t size);
// A bit for each of the launch's arguments that points into the allocation, which may be NULL.
uint32_t words_find_arguments(const struct watch_launch *launch, const struct allocation *allocation);
// " The buffer is argument 2 of scale.", or nothing.
const char *words_arguments(struct arena *arena, const struct operation *launch, uint32_t arguments);
// False if that argument is not as wide as a pointer.
bool words_argument(const struct watch_launch *launch, uint32_t index, uint64_t *value);
// "tile" for _ZZ4blurPfE4tile.
const char *words_variable(struct arena *arena, const char *symbol);
// "thread 3 of block 1", or "thread (3, 0) of block (1, 2)".
const char *words_thread(struct arena *arena, const struct operation *launch, uint32_t block,
                         uint32_t thread);
// "a" or "an", as the number is spoken.
const char *words_article(uint64_t number);
// "reads", "writes" or "atomically updates".
const char *words_verb(enum access_kind kind);
// As printf, with the first letter made a capital.
const char *words_sentence(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

// An entry that names this thread and its kernel, and has no words yet.
struct log_entry words_entry(const struct watch_block *block, enum finding_kind kind, uint32_t site,
                             uint32_t thread);
void words_place_other_thread(struct log_entry *entry, const struct operation *launch, uint32_t block,
                              uint32_t thread);
void words_place_thread(struct log_entry *entry, const struct operation *launch, uint32_t block,
                        uint32_t thread);

#endif
