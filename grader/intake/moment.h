#ifndef WARPGRADE_INTAKE_MOMENT_H
#define WARPGRADE_INTAKE_MOMENT_H

// Times and lengths of time, as people and platforms write them.

#include <stdbool.h>
#include <stdint.h>

enum {
    SECONDS_IN_DAY = 24 * 3600
};

struct moment {
    int64_t seconds; // since 1970
    char text[32];   // ISO 8601, with the zone only if one was given; empty if the time is unknown
};

// Reads "2026-03-01T23:59:00.5 -08:00", "Sunday, 1 March 2026, 11:59 PM", "1. März 2026" or "3/15/2026", but
// not "3/4/2026", which is two different days. Without a zone it is this machine's time. A day or a minute
// stands for its last second, as in a deadline.
bool moment_parse(const char *text, struct moment *moment);
// The same with its first second, for the time at which something was handed in.
bool moment_parse_start(const char *text, struct moment *moment);
// In this machine's zone.
struct moment moment_at(int64_t seconds);
// Reads "15m", "1.5 h" or "2 days 3 hours late". Every number needs a unit.
bool duration_parse(const char *text, int64_t *seconds);

#endif
