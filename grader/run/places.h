#ifndef WARPGRADE_RUN_PLACES_H
#define WARPGRADE_RUN_PLACES_H

// The places that a report names, each kept once and known by a number until the run is over. Then all the
// host backtraces among them are turned into lines together.

#include "base/json.h"
#include "compile/program.h"

struct places;

struct places *places_new(struct arena *arena);
// Takes a place as protocol/report.h describes it. 0 stands for none.
uint32_t places_add(struct places *places, const json_t *place);

// The input for `addr2line -a -f -i`; empty if there is no backtrace.
struct bytes places_addresses(const struct places *places);
// Takes what that printed, which may be nothing, and finds each place in the program's sources.
void places_resolve(struct places *places, const struct program *program, struct bytes lines);
struct place places_get(const struct places *places, uint32_t number);

#endif
