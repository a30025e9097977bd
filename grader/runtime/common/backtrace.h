#ifndef WARPGRADE_RUNTIME_COMMON_BACKTRACE_H
#define WARPGRADE_RUNTIME_COMMON_BACKTRACE_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The calling thread's frames in the executable, as protocol/report.h has them. It allocates nothing, so a
// signal handler may call it when the heap is damaged.
size_t backtrace_take(uint64_t *frames, size_t most);
// Handles crashes, and warpgrade's signal at the time limit. `flags` are added to sigaction's.
void backtrace_catch_signals(void (*handle)(int number, siginfo_t *signal, void *context), int flags);
// Another process sent it, so it is no crash of the program's.
bool signal_is_from_outside(const siginfo_t *signal);

#endif
