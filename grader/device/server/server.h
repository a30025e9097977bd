#ifndef WARPGRADE_DEVICE_SERVER_SERVER_H
#define WARPGRADE_DEVICE_SERVER_SERVER_H

#include "base/bytes.h"
#include "base/error.h"

// Serves one program over `channel` until it closes or the run must stop, and writes the records of
// protocol/report.h to `report`. `setup` holds the frames that warpgrade sent. Nothing that the program does
// makes this false: only a setup that cannot be read, or a machine that will not let us work.
bool server_run(struct bytes setup, int channel, int report, struct error *error);

// On that signal the running kernel is left unfinished, and what was found so far is reported.
void server_stop_on_signal(int signal_number);

#endif
