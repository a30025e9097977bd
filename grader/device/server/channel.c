// The device's end of the socket. Short messages are gathered; bulk data goes straight between the socket and
// device memory, so a copy needs no room of its own.
#include "device/server/channel.h"

#include "device/server/reporter.h"

#include <errno.h>
#include <sys/socket.h>

#define GATHERED (32 * KIB)

struct channel {
    int descriptor;
    bool learns_sender;
    pid_t sender;
    bool deaf; // the program no longer reads
    size_t input_begin, input_end, output_size;
    char input[GATHERED], output[GATHERED];
};

struct channel *channel_new(struct arena *arena, int descriptor, bool learns_sender)
{
    struct channel *channel = ARENA_NEW(arena, struct channel);
    channel->learns_sender =
        learns_sender && setsockopt(descriptor, SOL_SOCKET, SO_PASSCRED, &(int){true}, sizeof(int)) == 0;
    channel->descriptor = descriptor;
    return channel;
}

// After a call on the socket has failed: whether the channel is over, and the call not just interrupted.
static bool has_ended(struct server *server)
{
    if (errno == ENOMEM || errno == ENOBUFS || errno == ETOOMANYREFS)
        server_fail(server, "the device could not talk to the program: %s", strerror(errno));
    return errno != EINTR;
}

pid_t channel_sender(const struct server *server)
{
    return server->channel->sender;
}

// There is no room for a descriptor, so the kernel drops any that the program sends.
static ssize_t receive(struct channel *channel, void *into, size_t size)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
    struct iovec part = {into, size};
    struct msghdr packet = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = channel->learns_sender ? sizeof control : 0};
    ssize_t got = recvmsg(channel->descriptor, &packet, 0);
    const struct cmsghdr *header = got > 0 ? CMSG_FIRSTHDR(&packet) : NULL;
    struct ucred sender;
    if (header && header->cmsg_type == SCM_CREDENTIALS) {
        memcpy(&sender, CMSG_DATA(header), sizeof sender);
        channel->sender = sender.pid;
    }
    return got;
}

size_t channel_read(struct server *server, void *into, size_t size)
{
    struct channel *channel = server->channel;
    size_t filled = 0;
    while (filled < size && !server->closed) {
        size_t wanted = size - filled, held = channel->input_end - channel->input_begin;
        if (held) {
            size_t taken = held < wanted ? held : wanted;
            memcpy((char *)into + filled, channel->input + channel->input_begin, taken);
            channel->input_begin += taken;
            filled += taken;
            continue;
        }
        bool direct = wanted >= GATHERED;
        ssize_t got =
            receive(channel, direct ? (char *)into + filled : channel->input, direct ? wanted : GATHERED);
        if (got <= 0) {
            server->closed = got == 0 || has_ended(server);
        } else if (direct) {
            filled += (size_t)got;
        } else {
            channel->input_begin = 0;
            channel->input_end = (size_t)got;
        }
    }
    return filled;
}

static void send_all(struct server *server, const char *bytes, size_t size)
{
    struct channel *channel = server->channel;
    while (size && !channel->deaf && !server->closed) {
        ssize_t sent = send(channel->descriptor, bytes, size, MSG_NOSIGNAL);
        if (sent < 0) {
            channel->deaf = has_ended(server);
            continue;
        }
        bytes += sent;
        size -= (size_t)sent;
    }
}

void channel_flush(struct server *server)
{
    send_all(server, server->channel->output, server->channel->output_size);
    server->channel->output_size = 0;
}

static void add(struct server *server, const void *bytes, size_t size)
{
    struct channel *channel = server->channel;
    if (channel->output_size + size > GATHERED)
        channel_flush(server);
    if (size > GATHERED) {
        send_all(server, bytes, size);
    } else if (size) {
        memcpy(channel->output + channel->output_size, bytes, size);
        channel->output_size += size;
    }
}

void channel_send(struct server *server, struct message message, struct bytes tail)
{
    message.tail_size = tail.size;
    add(server, &message, sizeof message);
    add(server, tail.data, tail.size);
}

void channel_send_descriptor(struct server *server, struct message message, int descriptor)
{
    channel_flush(server);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
    struct iovec part = {&message, sizeof message};
    struct msghdr packet = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&packet);
    *header = (struct cmsghdr){
        .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS, .cmsg_len = CMSG_LEN(sizeof descriptor)};
    memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    while (!server->channel->deaf && sendmsg(server->channel->descriptor, &packet, MSG_NOSIGNAL) < 0)
        server->channel->deaf = has_ended(server);
}

static void announce(struct server *server, enum message_kind kind, struct transfer transfer)
{
    struct message message = {.kind = kind,
                              .values = {transfer.address, transfer.width, transfer.rows, transfer.pitch}};
    channel_send(server, message, (struct bytes){0});
}

bool channel_pull(struct server *server, struct transfer transfer)
{
    if (server->closed)
        return false;
    announce(server, MESSAGE_PULL, transfer);
    channel_flush(server);
    for (uint64_t row = 0; row < transfer.rows; row++) {
        if (channel_read(server, transfer.bytes + row * transfer.bytes_pitch, transfer.width) <
            transfer.width) {
            if (!server->exited)
                reporter_malformed(server, "half of a copy");
            return false;
        }
    }
    return true;
}

void channel_push(struct server *server, struct transfer transfer)
{
    announce(server, MESSAGE_PUSH, transfer);
    for (uint64_t row = 0; row < transfer.rows && !server->closed; row++)
        add(server, transfer.bytes + row * transfer.bytes_pitch, transfer.width);
}
