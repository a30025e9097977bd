#ifndef WARPGRADE_TESTS_DEVICE_SESSION_H
#define WARPGRADE_TESTS_DEVICE_SESSION_H

// Plays a program to the CPU device's server within one process: the requests are written first, the replies
// are thrown away, and the report is kept.

#include "base/file.h"
#include "base/json.h"
#include "device/memory/memory.h"
#include "device/server/server.h"
#include "protocol/channel.h"
#include "protocol/frame.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

// It must fit in a socket's buffer.
#define SESSION_MOST_SENT (96 * KIB)

// The server is deterministic, so these are what it gives out first.
#define SESSION_HANDLE(number) (UINT64_C(0x1f0000000010) + UINT64_C(16) * (number))
#define SESSION_DEVICE_ADDRESS (MEMORY_DEVICE_BASE + 16 * GIB + 16 * MIB + 4 * KIB)
#define SESSION_SHARED_ADDRESS (MEMORY_SHARED_BASE + MEMORY_PAGE)
#define SESSION_HOST_ADDRESS UINT64_C(0x555500000000)

enum session_kernel {
    KERNEL_STORE = 1, // each thread stores its number in an array
    KERNEL_SPIN,      // waits for a flag
    KERNEL_GREET,     // prints
};

static const char session_ptx[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n"
    ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);\n"
    ".global .align 4 .b8 counter[4] = {104, 105, 10};\n"
    ".visible .entry store(.param .u64 p) { .reg .b32 %r; .reg .b64 %d<2>;\n"
    "  ld.param.u64 %d0, [p]; mov.u32 %r, %tid.x; mul.wide.u32 %d1, %r, 4; add.s64 %d0, %d0, %d1;\n"
    "  st.global.u32 [%d0], %r; ret; }\n"
    ".visible .entry spin(.param .u64 p) { .reg .b32 %r; .reg .b64 %d; .reg .pred %p; ld.param.u64 %d, [p];\n"
    "again: ld.volatile.global.u32 %r, [%d]; setp.eq.u32 %p, %r, 0; @%p bra again; ret; }\n"
    ".visible .entry greet(.param .u64 p) { .reg .b64 %d; mov.u64 %d, counter; cvta.global.u64 %d, %d;\n"
    "  { .param .b64 a; .param .b64 b; .param .b32 r; st.param.b64 [a], %d; st.param.b64 [b], 0;\n"
    "    call.uni (r), vprintf, (a, b); } ret; }\n";

struct session {
    struct arena *arena;
    struct buffer setup, sent;
    uint64_t request_count;
    struct bytes report;
};

static inline void session_add(struct session *session, struct request request, struct bytes tail)
{
    request.serial = REQUEST_FIRST_SERIAL + session->request_count++;
    request.tail_size = (uint32_t)tail.size;
    buffer_add(&session->sent, &request, sizeof request);
    buffer_add(&session->sent, tail.data, tail.size);
}

#define SESSION_CALL(session, name, ...) \
    session_add(session, (struct request){.call = CALL_##name, .thread = 1, __VA_ARGS__}, bytes_of(""))

// `changes` is a JSON object whose fields replace those of the usual setup.
static inline struct session session_begin(const char *changes)
{
    struct session session = {.arena = arena_new()};
    json_t *setup =
        json_parse(session.arena,
                   bytes_of("{\"findings\": true, \"metrics\": true, \"instruction_limit\": 20000,"
                            "\"output_limit\": 10000, \"memory_limit\": 1048576, \"launch_limit\": 200,"
                            "\"buffers\": [{\"kernel\": \"store\"}], \"unsupported\": [\"cudaLacking\"]}"));
    json_object_update(setup, json_parse(session.arena, bytes_of(changes)));
    frame_add(&session.setup, FRAME_SETUP, json_format(session.arena, json_incref(setup), false),
              bytes_of(""));
    frame_add(&session.setup, FRAME_PTX, bytes_of(session_ptx), bytes_of(""));
    static const char *const kernels[] = {"store", "spin", "greet"};
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        session_add(&session, (struct request){.call = CALL_find_kernel}, bytes_of(kernels[i]));
    return session;
}

static inline void session_launch(struct session *session, uint64_t kernel, uint32_t blocks, uint64_t stream,
                                  uint64_t pointer)
{
    struct {
        struct launch_request launch;
        uint64_t pointer;
    } tail = {{.kernel = kernel, .grid = {blocks, 1, 1}, .block = {4, 1, 1}}, pointer};
    session_add(session, (struct request){.call = CALL_launch, .thread = 1, .stream = stream},
                (struct bytes){(const char *)&tail, sizeof tail});
}

static inline void session_run(struct session *session)
{
    int ends[2];
    AUTO_CLOSE int report = memfd_create("report", 0);
    if (report < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 ||
        !descriptor_write(ends[0], session->sent.data, session->sent.size) || close(ends[0]) != 0 ||
        !server_run(buffer_bytes(&session->setup), ends[1], report, NULL) ||
        lseek(report, 0, SEEK_SET) != 0 ||
        !descriptor_read(session->arena, report, "the report", GIB, &session->report, NULL))
        abort();
    close(ends[1]);
}

static inline size_t session_count(const struct session *session, enum frame_kind kind)
{
    size_t count = 0;
    struct frame frame;
    for (struct bytes rest = session->report; frame_next(&rest, &frame);)
        count += frame.kind == kind;
    return count;
}

static inline void session_end(struct session *session)
{
    buffer_free(&session->setup);
    buffer_free(&session->sent);
    arena_free(session->arena);
}

#endif
