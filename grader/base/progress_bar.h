#ifndef WARPGRADE_BASE_PROGRESS_BAR_H
#define WARPGRADE_BASE_PROGRESS_BAR_H

// On stderr: a bar with an estimate on a terminal, and plain lines elsewhere.

#include <stdbool.h>
#include <stddef.h>

struct progress_bar {
    size_t done, total;
    size_t done_before; // by an earlier run, so no part of the estimate
    double started, drawn;
    bool on_terminal;
    const char *unit; // follows the counts
};

struct progress_bar progress_bar_new(size_t done, size_t total, const char *unit);
// The same, drawn at once.
void progress_bar_start(struct progress_bar *bar, size_t done, size_t total);
// `news` is printable, and makes the plain line.
void progress_bar_advance(struct progress_bar *bar, size_t count, const char *news);
void progress_bar_draw(struct progress_bar *bar);
// Takes the bar off the screen, so that something else can be printed.
void progress_bar_clear(struct progress_bar *bar);

#endif
