#include "device/watch/child_launch.h"

#include "device/watch/words.h"

void watch_refused_child(struct watch_block *block, uint32_t thread, uint32_t site, const char *reason)
{
    struct finding_log *log = block->watch->config.log;
    struct log_entry entry = words_entry(block, FINDING_BAD_LAUNCH, site, thread);
    if (!block->watch->config.findings || finding_log_repeat(log, &entry))
        return;
    struct arena *arena = arena_new();
    entry.message = words_sentence(
        arena, "%s launches a kernel that never runs. It was refused with cudaErrorInvalidConfiguration: %s.",
        words_thread(arena, &block->launch->operation, block->number, thread), reason);
    entry.remedy =
        "A kernel's launches have the same limits as the host's. Skip a launch that has no work, and call "
        "cudaGetLastError() in the kernel after the others.";
    finding_log_add(log, &entry);
    arena_free(arena);
}
