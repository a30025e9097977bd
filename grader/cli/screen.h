#ifndef WARPGRADE_CLI_SCREEN_H
#define WARPGRADE_CLI_SCREEN_H

// The terminal under `check --watch`: a grade that fits it, and keys that need no Enter.

#include "report/report.h"

// Redraws the whole terminal: the grades, cut to their scores and first failure if need be, then `message`,
// and then the line of `keys`. With no results, the message has all the room.
void screen_draw(struct arena *arena, const struct result *results, size_t count, const char *message,
                 const char *keys);
// The next key, or 0 if none comes in that time. The terminal is as it was found only after screen_release.
int screen_wait_for_key(int milliseconds);
void screen_release(void);

#endif
