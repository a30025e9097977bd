#ifndef WARPGRADE_CHECK_LINES_H
#define WARPGRADE_CHECK_LINES_H

// What the files behind the `output` check share: text as lines, and the pairing of expected lines with
// printed ones.

#include "check/judge.h"
#include "check/kinds/output.h"

struct line {
    uint32_t offset, size; // in the lines' `plain`
    uint32_t start;        // in their `text`
    uint32_t number;       // from 0, counting the lines that were dropped
};

struct lines {
    struct bytes text;
    const char *plain; // each line with the `ignore` patterns cut out and its blanks collapsed
    struct line *items;
    size_t count;
};

// `text` must be below 4 GiB.
struct lines lines_split(struct arena *arena, struct bytes text, const struct output_spec *spec,
                         struct matcher *matcher);

// For a file that is not made of lines: the `ignore` patterns cut out of the whole of it.
struct bytes lines_cut_ignored(struct arena *arena, struct bytes text, const struct output_spec *spec,
                               struct matcher *matcher);

static inline struct bytes line_plain(const struct lines *lines, size_t index)
{
    return (struct bytes){lines->plain + lines->items[index].offset, lines->items[index].size};
}

// As it was written.
struct bytes line_text(const struct lines *lines, size_t index);

#define PAIRING_NONE UINT32_MAX
#define PAIRING_SURPLUS (UINT32_MAX - 1) // one copy too many of an expected line
#define PAIRING_WANTED (UINT32_MAX - 2)  // by a pattern rather than by an expected line

struct pairing {
    uint32_t *of_expected, *of_actual; // each line's partner
    size_t missing, extra, surplus;    // `extra` includes `surplus`
    bool gave_up;                      // too many lines are nearly alike to be sure of `missing`
};

// `count` partners that are all PAIRING_NONE.
uint32_t *lines_unpaired(struct arena *arena, size_t count);
// Pairs as many lines as can be paired, in any order.
struct pairing lines_pair(struct arena *arena, const struct lines *expected, const struct lines *actual,
                          const struct output_spec *spec);
bool lines_agree(struct bytes expected, struct bytes actual, const struct output_spec *spec);
// Whether a word is "-0" or "-0.00" at its start, which is no different from zero.
bool starts_with_negative_zero(struct bytes text);
// The first expected line that does not follow the one before it, and the printed line where it should be.
bool lines_find_disorder(const struct lines *expected, const struct lines *actual,
                         const struct output_spec *spec, size_t *expected_at, size_t *actual_at);

// near.c: lines that agree in their words, and in their numbers within a tolerance.
bool near_lines_agree(struct bytes expected, struct bytes actual, const struct output_spec *spec);
// Fills in the partners of a pairing that has none yet.
void near_pair(struct arena *arena, const struct lines *expected, const struct lines *actual,
               const struct output_spec *spec, struct pairing *pairing);

// difference.c: short diffs. `subject` is what the lines are of: "The kernel's output".
struct judgement explain_lines(struct arena *arena, const char *subject, const struct lines *expected,
                               const struct lines *actual, const struct pairing *pairing, bool ignores_extra);
struct judgement explain_order(struct arena *arena, const char *subject, const struct lines *expected,
                               const struct lines *actual, size_t expected_at, size_t actual_at);
// Whether they differ only in numbers, capitals and punctuation.
bool lines_have_same_words(struct arena *arena, struct bytes a, struct bytes b);

// printing.c: gives a failure its cause, if that is a known slip in the use of printf.
void diagnose_printing(struct arena *arena, const struct evidence *evidence, const struct lines *expected,
                       const struct lines *actual, struct judgement *symptom);
// The text again, with the student's unfinished lines parted from the harness's. False if there are none.
bool part_debug_prints(struct arena *arena, const struct evidence *evidence, const struct lines *actual,
                       const struct pairing *pairing, struct bytes *parted);

// files.c: judges a written file that is not text, or is too large to be split into lines. False for any
// other.
bool judge_file(struct arena *arena, const struct output_spec *spec, const char *subject,
                struct matcher *matcher, struct bytes expected, struct bytes actual,
                struct judgement *judgement);

// printers.c: `printed_by`. `actual` is the device's text. `expected` is NULL if every line of it counts.
struct judgement judge_printers(struct arena *arena, const struct evidence *evidence,
                                const struct lines *expected, const struct lines *actual,
                                const struct pairing *pairing);
// The printf that wrote this byte of the device's text, if that is known.
struct place place_of_print(struct arena *arena, const struct evidence *evidence, size_t offset);
// Adds rows for one launch, if it is known who should have printed and that differs from who did.
void draw_lanes(struct arena *arena, const struct evidence *evidence, struct explanation *why);

#endif
