#include "runtime/common/backtrace.h"

#include "base/bytes.h"

#include <link.h>
#include <unistd.h>
#include <unwind.h>

#define MOST_UNWOUND 200

static uintptr_t load_bias, code_begin, code_end;

// The first object is the executable.
static int find_executable(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    load_bias = object->dlpi_addr;
    code_begin = UINTPTR_MAX;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        uintptr_t begin = load_bias + part->p_vaddr, end = begin + part->p_memsz;
        if (part->p_type == PT_LOAD && part->p_flags & PF_X) {
            code_begin = begin < code_begin ? begin : code_begin;
            code_end = end > code_end ? end : code_end;
        }
    }
    return 1;
}

__attribute__((constructor)) static void prepare_backtraces(void)
{
    dl_iterate_phdr(find_executable, NULL);
}

struct unwinding {
    uint64_t *frames;
    size_t count, most;
    unsigned depth;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    struct unwinding *unwinding = argument;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    // A faulting instruction is made to look like a return address, which follows its call.
    if (address >= code_begin && address < code_end)
        unwinding->frames[unwinding->count++] = address + (interrupted != 0) - load_bias;
    bool more = unwinding->count < unwinding->most && ++unwinding->depth < MOST_UNWOUND;
    return more ? _URC_NO_REASON : _URC_END_OF_STACK;
}

size_t backtrace_take(uint64_t *frames, size_t most)
{
    struct unwinding unwinding = {.frames = frames, .most = most};
    _Unwind_Backtrace(add_frame, &unwinding);
    return unwinding.count;
}

void backtrace_catch_signals(void (*handle)(int, siginfo_t *, void *), int flags)
{
    // Endless recursion leaves no stack to report from.
    static char spare_stack[256 * KIB];
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGXCPU};
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK | flags};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
}

bool signal_is_from_outside(const siginfo_t *signal)
{
    return signal->si_code == SI_USER && signal->si_pid != getpid() && signal->si_signo != SIGXCPU;
}
