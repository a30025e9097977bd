#ifndef WARPGRADE_CLI_WATCH_H
#define WARPGRADE_CLI_WATCH_H

#include "cli/command.h"

// `check --watch`: grades the operands each time that they are saved, until the key q or a signal.
void watch_answers(struct invocation *invocation, struct machine *machine);

#endif
