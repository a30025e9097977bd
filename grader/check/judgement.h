#ifndef WARPGRADE_CHECK_JUDGEMENT_H
#define WARPGRADE_CHECK_JUDGEMENT_H

// What the kinds of check share: making a judgement, wording, and the causes behind a symptom.

#include "check/judge.h"

#define JUDGEMENT_PASSED ((struct judgement){.verdict = VERDICT_PASSED})

// The message is also the mistake, unless the caller gives a broader one.
struct judgement judgement_failed(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
struct judgement judgement_ungraded(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
struct judgement judgement_of_finding(struct arena *arena, const struct finding *finding);
// Ungraded if a pattern met its limit, and otherwise `judgement`.
struct judgement judgement_unless_gave_up(struct arena *arena, const struct matcher *matcher,
                                          struct judgement judgement);

// "exactly 2", "at least 1", "2 to 4".
const char *words_for_range(struct arena *arena, struct range range);
// "96" or "dim3(16, 16)".
const char *words_for_size(struct arena *arena, const uint32_t size[3]);
// "<<<2, 96>>>".
const char *words_for_launch(struct arena *arena, const uint32_t grid[3], const uint32_t block[3]);
// "in the default stream", "in 2 streams of its own".
const char *words_for_streams(struct arena *arena, uint64_t count);
// "threads <= 2 * 32 (which is 64), but threads is 96".
const char *words_for_condition(struct arena *arena, const struct expression *condition,
                                const struct value *slots);
// "once", "3 times".
const char *words_for_times(struct arena *arena, uint64_t count);

static inline uint64_t size_volume(const uint32_t size[3])
{
    return (uint64_t)size[0] * size[1] * size[2];
}

// Different streams, other than the default one.
struct stream_set {
    struct map *seen;
    uint64_t count;
};

// `stream` must outlive the set.
void stream_set_add(struct arena *arena, struct stream_set *set, const uint64_t *stream);

// The last launch of this kernel that was not refused, or NULL.
const struct launch *find_launch(const struct observation *seen, const char *kernel);
// Why find_launch finds none: a refusal, another name, or no launch at all.
struct judgement explain_no_launch(struct arena *arena, const struct evidence *evidence, const char *kernel);
// A refused launch, a finding or a kernel's fault, which is likely to be behind wrong results. Passed if
// there is none.
struct judgement explain_cause(struct arena *arena, const struct evidence *evidence);
// Puts explain_cause's, if there is one, in front of a failure.
struct judgement with_cause(struct arena *arena, const struct evidence *evidence, struct judgement symptom);

#endif
