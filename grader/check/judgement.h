#ifndef WARPGRADE_CHECK_JUDGEMENT_H
#define WARPGRADE_CHECK_JUDGEMENT_H

// What the kinds of check share: making a judgement, and the causes behind a symptom.

#include "check/judge.h"
#include "check/words.h"

#define JUDGEMENT_PASSED ((struct judgement){.verdict = VERDICT_PASSED})

// The message is also the mistake, unless the caller gives a broader one.
struct judgement judgement_failed(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
struct judgement judgement_ungraded(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
struct judgement judgement_of_finding(struct arena *arena, const struct finding *finding);
struct judgement judgement_copy(struct arena *arena, const struct judgement *judgement);
// Ungraded if a pattern met its limit, and otherwise `judgement`.
struct judgement judgement_unless_gave_up(struct arena *arena, const struct matcher *matcher,
                                          struct judgement judgement);

static inline uint64_t size_volume(const uint32_t size[3])
{
    return (uint64_t)size[0] * size[1] * size[2];
}

// Above this size a buffer or a file is compared in parts, and never copied.
#define CHECK_LARGE_BYTES (64 * MIB)

bool bytes_are_uniform(struct bytes bytes);

// SplitMix64's step.
static inline uint64_t mix_bits(uint64_t bits)
{
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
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
const struct captured_buffer *find_buffer(const struct observation *seen, struct buffer_request request);
// In the student's files or the provided ones. NULL if it is not known.
const char *parameter_name(struct arena *arena, const struct evidence *evidence, const char *kernel,
                           uint32_t position);
// Why find_launch finds none: a refusal, another name, or no launch at all.
struct judgement explain_no_launch(struct arena *arena, const struct evidence *evidence, const char *kernel);
// A refused launch, a finding or a kernel's fault, which is likely to be behind wrong results. Passed if
// there is none.
struct judgement explain_cause(struct arena *arena, const struct evidence *evidence);
// Puts explain_cause's, if there is one, in front of a failure.
struct judgement with_cause(struct arena *arena, const struct evidence *evidence, struct judgement symptom);

#endif
