#ifndef WARPGRADE_CLI_EXPLAIN_PAGE_H
#define WARPGRADE_CLI_EXPLAIN_PAGE_H

// What `explain` and `check --watch` share: the page for an answer or a program, written to a file.

#include "cli/grade_answers.h"
#include "explain/explain.h"

struct page_outcome {
    bool is_written;
    enum exit_status status; // if it is not
    const char *text;        // for the terminal: where the page is, or why there is none
};

// For the first visible check that fails on a run of the answer. Its text is NULL if none does.
struct page_outcome explain_page_of_answer(struct arena *arena, const struct invocation *invocation,
                                           const struct machine *machine, const struct answer *answer);
// For the invocation's operands, as `run` takes them.
struct page_outcome explain_page_of_program(struct invocation *invocation);

#endif
