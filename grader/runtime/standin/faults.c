// How the program ends, and what happens when it touches a guarded page of managed or pinned memory.
#include "runtime/standin/standin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

static _Thread_local volatile sig_atomic_t out_of_time;

// False where the processor does not say. A write then faults again once its page can be read.
static bool was_write(const ucontext_t *context)
{
#if defined(__x86_64__)
    return context->uc_mcontext.gregs[REG_ERR] & 2;
#elif defined(__aarch64__)
    const unsigned char *record = context->uc_mcontext.__reserved;
    for (const struct _aarch64_ctx *head; (head = (const void *)record)->magic && head->size;
         record += head->size)
        if (head->magic == ESR_MAGIC)
            return ((const struct esr_context *)head)->esr & 64;
    return false;
#else
    (void)context;
    return false;
#endif
}

static bool touch(const void *address, bool write, size_t size)
{
    return !ASK(internal(CALL_touch),
                .arguments = {address_of(address), write, size, helper_is_this_thread()})
                .error;
}

// What the host printed until now may help to explain its end.
static void save_output(void)
{
    if (ftrylockfile(stdout) != 0)
        return;
    fflush_unlocked(stdout);
    funlockfile(stdout);
}

void faults_die(int signal_number)
{
    save_output();
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal_number);
    sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    pthread_kill(pthread_self(), signal_number);
    _exit(128 + signal_number);
}

static void on_fault(int signal_number, siginfo_t *info, void *context)
{
    if (signal_is_from_outside(info))
        faults_die(SIGTERM);
    if (standin_is_speaking() && signal_number == SIGXCPU) {
        save_output();
        out_of_time = true;
        return;
    }
    if (standin_is_speaking())
        faults_die(signal_number);
    bool is_access = signal_number == SIGSEGV && info->si_code > 0, write = is_access && was_write(context);
    if (is_access && info->si_code == SEGV_ACCERR && standin_is_shared(info->si_addr) &&
        touch(info->si_addr, write, 0))
        return;
    ASK(internal(CALL_crash),
        .arguments = {(uint64_t)signal_number, is_access ? address_of(info->si_addr) : 0,
                      !is_access ? CRASH_ELSEWHERE
                      : write    ? CRASH_WRITE
                                 : CRASH_READ});
    faults_die(signal_number);
}

void faults_raise_deferred(void)
{
    if (!out_of_time)
        return;
    out_of_time = false;
    pthread_kill(pthread_self(), SIGXCPU);
}

void faults_crash_in_copy(uint64_t size)
{
    ASK(internal(CALL_crash), .arguments = {SIGSEGV, 0, CRASH_IN_COPY, size});
    faults_die(SIGSEGV);
}

static void on_leaving(int status, void *unused)
{
    (void)unused;
    if (!standin_is_speaking())
        ASK(internal(CALL_exit), .arguments = {(uint64_t)status});
}

__attribute__((constructor)) static void watch_for_the_end(void)
{
    backtrace_catch_signals(on_fault, 0);
    // Being first to register, this runs after the program's own destructors have freed their memory.
    on_exit(on_leaving, NULL);
}

// The link makes each toolkit function that is missing here a call of this.
HOOK(void, warpgrade_unsupported, (const char *name))
{
    ASK(internal(CALL_unsupported), .tail = bytes_of(name));
    faults_die(SIGABRT);
}

// Left to fail, it would look like a machine with no GPU, and the program would be graded on that.
EXPORT void *checking_dlopen(const char *path, int flags) __asm__("dlopen");
EXPORT void *checking_dlopen(const char *path, int flags)
{
    const char *name = path && strchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (name && !(flags & RTLD_NOLOAD) && call_library_needs_gpu(name))
        warpgrade_unsupported(name);
    // As a tail call, it still searches the caller's own folders.
    return ((void *(*)(const char *, int))dlsym(RTLD_NEXT, "dlopen"))(path, flags);
}

// A system call does not fault on a guarded page: it fails. So the functions that hand the kernel a whole
// buffer announce it first. They have other names here so as not to clash with the C library's declarations.
#define ANNOUNCING(result, name, parameters, arguments, size, written)             \
    EXPORT result announcing_##name parameters __asm__(#name);                     \
    EXPORT result announcing_##name parameters                                     \
    {                                                                              \
        static result(*_Atomic real) parameters;                                   \
        if (!real)                                                                 \
            real = (result(*) parameters)dlsym(RTLD_NEXT, #name);                  \
        if ((size) != 0 && standin_has_closed_pages() && standin_is_shared(bytes)) \
            touch(bytes, written, size);                                           \
        return real arguments;                                                     \
    }

// clang-format off
ANNOUNCING(ssize_t, read, (int fd, void *bytes, size_t n), (fd, bytes, n), n, true)
ANNOUNCING(ssize_t, pread, (int fd, void *bytes, size_t n, off_t at), (fd, bytes, n, at), n, true)
ANNOUNCING(ssize_t, write, (int fd, const void *bytes, size_t n), (fd, bytes, n), n, false)
ANNOUNCING(ssize_t, pwrite, (int fd, const void *bytes, size_t n, off_t at), (fd, bytes, n, at), n, false)
ANNOUNCING(size_t, fread, (void *bytes, size_t each, size_t n, FILE *file), (bytes, each, n, file), each * n, true)
ANNOUNCING(size_t, fwrite, (const void *bytes, size_t each, size_t n, FILE *file), (bytes, each, n, file), each * n, false)
// clang-format on

// Large writes through a C++ stream come here.
EXPORT ssize_t announcing_writev(int fd, const struct iovec *parts, int count) __asm__("writev");
EXPORT ssize_t announcing_writev(int fd, const struct iovec *parts, int count)
{
    for (int i = 0; standin_has_closed_pages() && i < count; i++)
        if (parts[i].iov_len && standin_is_shared(parts[i].iov_base))
            touch(parts[i].iov_base, false, parts[i].iov_len);
    return syscall(SYS_writev, fd, parts, count);
}
