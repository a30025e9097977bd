#ifndef WARPGRADE_DEVICE_WATCH_SUSPECTS_H
#define WARPGRADE_DEVICE_WATCH_SUSPECTS_H

// Races and uninitialised reads wait here before they are logged, because what happens next may show that
// they are harmless, or only the effect of another fault. A read that runs ahead of its write looks
// uninitialised until the write comes, and threads that skip a barrier race until they are caught at the
// next.

#include "device/watch/state.h"

// When a suspect is logged. Reaching one of these also logs what was due at those listed before it.
enum log_point {
    LOG_AT_BARRIER, // or the end of a block
    LOG_AT_LAUNCH_END,
    LOG_AT_RUN_END,
};

// What a thread did after a plain read that raced with an atomic.
enum peek {
    PEEK_NONE,
    PEEK_BEFORE_SUM,   // went on to add to that word: doubtful
    PEEK_BEFORE_RETRY, // went on to a compare-and-swap, a minimum or the like, which decides afresh: harmless
};

// Occurrences are one suspect when these agree, and they share the target or a site.
struct suspect_key {
    enum finding_kind kind;
    bool advice;
    const char *kernel; // NULL across streams
    uint32_t peek_site; // of a plain read that raced with an atomic
    uint64_t target;
    uint32_t sites[2];
    bool spans_kernels; // a buffer that was never filled is one fault, whichever kernels read it
};

struct suspects *suspects_new(struct arena *arena, struct finding_log *log);

// Grows with each suspect or peek that it is told of, new or not.
uint64_t suspects_offers(const struct suspects *suspects);

// False if it is new, and the caller should compose its words, in the watch's arena, and add it.
bool suspects_repeat(struct suspects *suspects, const struct suspect_key *key, uint64_t count);
void suspects_add(struct suspects *suspects, const struct suspect_key *key, const struct log_entry *entry,
                  enum log_point due);
// Gives races at this site that are still waiting another remedy, which must last.
void suspects_revise_race(struct suspects *suspects, uint32_t site, const char *remedy);
void suspects_note_peek(struct suspects *suspects, uint32_t site, enum peek peek);
void suspects_log(struct suspects *suspects, enum log_point reached);
// Puts what is waiting from this kernel down to threads that are out of step at a barrier. False if an
// earlier barrier is to blame, as they are then out of step at every other.
bool suspects_blame_barrier(struct watch_launch *launch, uint32_t site);

#endif
