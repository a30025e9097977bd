// The program's end of the channel. One thread speaks at a time. While it does, it touches none of the
// program's memory but through system calls, so a bad pointer cannot fault in mid-conversation.
#include "runtime/standin/standin.h"

#include "base/file.h"
#include "protocol/report.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define SCRAP_SIZE 4096
#define MOST_NOTES 32

// Turns are taken in order, so that a thread that waits for a long kernel cannot starve the others.
static pthread_mutex_t turn_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static uint64_t turns_given, turn_now;

// Calls that need no reply go with the next one that does.
static struct request notes[MOST_NOTES];
static size_t note_count;
static uint64_t next_serial = REQUEST_FIRST_SERIAL;

static _Atomic uint32_t thread_count;
static _Atomic uint64_t shared_base, shared_size;
static _Atomic bool has_closed_pages;

static _Thread_local uint32_t thread_number;
static _Thread_local int last_error;
static _Thread_local bool speaking;

// What a conversation leaves to be done once the turn has been given up.
struct leftovers {
    struct buffer output, errors;
    struct message callback;
    uint64_t failed_copy; // its size
};

static void take_turn(void)
{
    speaking = true;
    pthread_mutex_lock(&turn_mutex);
    for (uint64_t mine = turns_given++; mine != turn_now;)
        pthread_cond_wait(&turn_changed, &turn_mutex);
    pthread_mutex_unlock(&turn_mutex);
}

static void end_turn(void)
{
    pthread_mutex_lock(&turn_mutex);
    turn_now++;
    pthread_cond_broadcast(&turn_changed);
    pthread_mutex_unlock(&turn_mutex);
    speaking = false;
    faults_raise_deferred();
}

// The device has stopped the run and said why.
static _Noreturn void lose_device(void)
{
    if (errno == EBADF || errno == ENOTSOCK)
        fputs("This program was linked for warpgrade's CPU device, and cannot reach it.\n", stderr);
    faults_die(SIGPIPE);
}

// How many bytes went before one that the program does not own.
static size_t send_bytes(const void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        struct iovec part = {(char *)bytes + done, size - done};
        ssize_t sent =
            sendmsg(PROTOCOL_CHANNEL_FD, &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1}, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno == EFAULT)
            break;
        else if (errno != EINTR)
            lose_device();
    }
    return done;
}

// Likewise. `descriptor` gets one if it comes with the bytes.
static size_t receive_bytes(void *bytes, size_t size, int *descriptor)
{
    size_t done = 0;
    while (done < size) {
        _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
        struct iovec part = {(char *)bytes + done, size - done};
        struct msghdr packet = {
            .msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
        errno = 0;
        ssize_t got = recvmsg(PROTOCOL_CHANNEL_FD, &packet, MSG_CMSG_CLOEXEC);
        if (got > 0 && descriptor && CMSG_FIRSTHDR(&packet))
            memcpy(descriptor, CMSG_DATA(CMSG_FIRSTHDR(&packet)), sizeof *descriptor);
        if (got > 0)
            done += (size_t)got;
        else if (errno == EFAULT)
            break;
        else if (errno != EINTR)
            lose_device();
    }
    return done;
}

// Keeps the channel in step for bytes that have no place in the program.
static void skip_bytes(enum message_kind kind, uint64_t size)
{
    static char scrap[SCRAP_SIZE];
    for (uint64_t piece; size; size -= piece) {
        piece = size < SCRAP_SIZE ? size : SCRAP_SIZE;
        if (kind == MESSAGE_PULL)
            send_bytes(scrap, piece);
        else
            receive_bytes(scrap, piece, NULL);
    }
}

static void transfer(const struct message *message, struct leftovers *leftovers)
{
    uint64_t width = message->values[1], rows = message->values[2], pitch = message->values[3];
    for (uint64_t row = 0; row < rows; row++) {
        void *bytes = pointer_to(message->values[0] + row * pitch);
        size_t done =
            message->kind == MESSAGE_PULL ? send_bytes(bytes, width) : receive_bytes(bytes, width, NULL);
        if (done < width) {
            skip_bytes(message->kind, width - done);
            leftovers->failed_copy = width * rows;
        }
    }
}

static void receive_tail(const struct message *message, struct buffer *into)
{
    if (!into) {
        skip_bytes(message->kind, message->tail_size);
    } else if (message->tail_size) {
        receive_bytes(buffer_reserve(into, message->tail_size), message->tail_size, NULL);
        buffer_resize(into, into->size + message->tail_size);
    }
}

static void share(const struct message *message, int descriptor)
{
    void *wanted = pointer_to(message->values[0]);
    if (mmap(wanted, message->values[1], PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0) != wanted) {
        fputs("warpgrade could not map managed memory into this program.\n", stderr);
        // warpgrade takes this signal for the machine's doing.
        faults_die(SIGKILL);
    }
    shared_base = message->values[0];
    shared_size = message->values[1];
}

static struct message listen_until_done(struct buffer *reply_tail, struct leftovers *leftovers)
{
    for (;;) {
        struct message message;
        AUTO_CLOSE int descriptor = -1;
        receive_bytes(&message, sizeof message, &descriptor);
        switch ((enum message_kind)message.kind) {
        case MESSAGE_DONE:
            receive_tail(&message, reply_tail);
            return message;
        case MESSAGE_STDOUT:
        case MESSAGE_STDERR:
            receive_tail(&message, message.kind == MESSAGE_STDOUT ? &leftovers->output : &leftovers->errors);
            break;
        case MESSAGE_PULL:
        case MESSAGE_PUSH:
            transfer(&message, leftovers);
            break;
        case MESSAGE_SHARE:
            share(&message, descriptor);
            break;
        case MESSAGE_PROTECT:
            has_closed_pages = true;
            mprotect(pointer_to(message.values[0]), message.values[1], (int)message.values[2]);
            break;
        case MESSAGE_CALLBACK:
            leftovers->callback = message;
            break;
        }
    }
}

// Through stdio, as the driver does it, so that the host's and the device's lines keep their order.
static void finish_leftovers(struct leftovers *leftovers)
{
    if (leftovers->output.size) {
        flockfile(stdout);
        fputs(PROTOCOL_MARK_BEGIN, stdout);
        fwrite(leftovers->output.data, 1, leftovers->output.size, stdout);
        fputs(PROTOCOL_MARK_END, stdout);
        fflush(stdout);
        funlockfile(stdout);
    }
    if (leftovers->errors.size)
        fwrite(leftovers->errors.data, 1, leftovers->errors.size, stderr);
    buffer_free(&leftovers->output);
    buffer_free(&leftovers->errors);
    if (leftovers->failed_copy)
        faults_crash_in_copy(leftovers->failed_copy);
    if (leftovers->callback.kind == MESSAGE_CALLBACK)
        helper_call_back(&leftovers->callback);
}

static struct request request_for(enum call_id id)
{
    if (!thread_number)
        thread_number = ++thread_count;
    return (struct request){.call = id, .thread = thread_number, .relaxed = graphs_capture_is_relaxed()};
}

// In one write, so that a program that is killed does not leave half a request behind.
static void send_request(struct request *request, struct bytes tail)
{
    for (size_t i = 0; i < note_count; i++)
        notes[i].serial = next_serial++;
    request->serial = next_serial++;
    struct iovec parts[] = {
        {notes, note_count * sizeof *notes}, {request, sizeof *request}, {(void *)tail.data, tail.size}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    ssize_t sent = sendmsg(PROTOCOL_CHANNEL_FD, &packet, MSG_NOSIGNAL);
    size_t done = sent < 0 ? 0 : (size_t)sent;
    for (const struct iovec *part = parts; part < parts + COUNT_OF(parts); part++) {
        if (done < part->iov_len)
            send_bytes((const char *)part->iov_base + done, part->iov_len - done);
        done -= done < part->iov_len ? done : part->iov_len;
    }
    note_count = 0;
}

static struct message converse(struct request *request, struct bytes tail, struct buffer *reply_tail)
{
    struct leftovers leftovers = {0};
    take_turn();
    send_request(request, tail);
    struct message reply = listen_until_done(reply_tail, &leftovers);

    // These two come from signal handlers, where no thread may be started.
    if (request->call != CALL_touch && request->call != CALL_crash)
        helper_observe(&reply);
    end_turn();
    finish_leftovers(&leftovers);
    return reply;
}

static int wait_for_op(struct message reply)
{
    struct request request = request_for(CALL_wait);
    while (reply.op_id && !reply.error) {
        request.arguments[2] = reply.flags & REPLY_BLOCKED ? request.arguments[2] + 1 : 0;
        if (reply.flags & REPLY_BLOCKED)
            helper_pause(reply.progress);
        request.arguments[0] = reply.op_id;
        request.arguments[1] = reply.wait_mode;
        request.arguments[3] = !helper_has_company();
        reply = converse(&request, (struct bytes){0}, NULL);
    }
    return (int)reply.error;
}

static bool needs_place(enum call_id id)
{
    return id != CALL_idle && id != CALL_callback_done && id != CALL_exit && id != CALL_cudaEventQuery &&
           id != CALL_cudaStreamQuery;
}

struct device_reply standin_ask(struct caller caller, struct question question)
{
    int saved_errno = errno;
    struct request request = request_for(caller.id);
    request.tail_size = (uint32_t)question.tail.size;
    request.stream = question.stream ? question.stream : caller.default_stream;
    memcpy(request.arguments, question.arguments, sizeof request.arguments);
    if (needs_place(caller.id))
        request.frame_count = (uint16_t)backtrace_take(request.frames, REQUEST_MOST_FRAMES);
    struct message reply = converse(&request, question.tail, question.reply_tail);
    struct device_reply answer = {.error = wait_for_op(reply)};
    memcpy(answer.values, reply.values, sizeof answer.values);
    errno = saved_errno;
    return answer;
}

int standin_give(struct device_reply answer, size_t index, void *into, size_t size)
{
    if (!answer.error && !into)
        return cudaErrorInvalidValue;
    uint32_t narrow = (uint32_t)answer.values[index];
    if (!answer.error)
        memcpy(into, size == sizeof narrow ? (void *)&narrow : &answer.values[index], size);
    return answer.error;
}

int standin_note(struct caller caller, int error)
{
    struct request request = request_for(caller.id);
    request.arguments[0] = (uint64_t)error;
    if (error)
        request.frame_count = (uint16_t)backtrace_take(request.frames, REQUEST_MOST_FRAMES);
    take_turn();
    if (note_count == MOST_NOTES)
        send_request(&request, (struct bytes){0});
    else
        notes[note_count++] = request;
    end_turn();
    return error;
}

int standin_remember(int error)
{
    if (error && error != cudaErrorNotReady)
        last_error = error;
    return error;
}

int standin_last_error(bool clear)
{
    int error = last_error;
    last_error = clear ? cudaSuccess : error;
    return error;
}

int standin_cudart_version(void)
{
    const char *text = getenv(PROTOCOL_CUDART_VARIABLE);
    return text ? (int)strtol(text, NULL, 10) : 13000;
}

bool standin_is_shared(const void *address)
{
    return address_of(address) - shared_base < shared_size;
}

bool standin_has_closed_pages(void)
{
    return has_closed_pages;
}

bool standin_is_speaking(void)
{
    return speaking;
}
