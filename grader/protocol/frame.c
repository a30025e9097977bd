#include "protocol/frame.h"

#include "base/file.h"

void frame_add(struct buffer *frames, enum frame_kind kind, struct bytes head, struct bytes tail)
{
    struct frame_header header = {kind, (uint32_t)(head.size + tail.size)};
    buffer_add(frames, &header, sizeof header);
    if (head.size)
        buffer_add(frames, head.data, head.size);
    if (tail.size)
        buffer_add(frames, tail.data, tail.size);
}

bool frame_write(int descriptor, enum frame_kind kind, struct bytes head, struct bytes tail)
{
    struct frame_header header = {kind, (uint32_t)(head.size + tail.size)};
    char whole[4 * KIB];
    if (head.size + tail.size > sizeof whole - sizeof header)
        return descriptor_write(descriptor, &header, sizeof header) &&
               descriptor_write(descriptor, head.data, head.size) &&
               descriptor_write(descriptor, tail.data, tail.size);
    memcpy(whole, &header, sizeof header);
    if (head.size)
        memcpy(whole + sizeof header, head.data, head.size);
    if (tail.size)
        memcpy(whole + sizeof header + head.size, tail.data, tail.size);
    return descriptor_write(descriptor, whole, sizeof header + header.size);
}

bool frame_next(struct bytes *rest, struct frame *frame)
{
    struct frame_header header;
    if (rest->size < sizeof header)
        return false;
    memcpy(&header, rest->data, sizeof header);
    if (header.size > rest->size - sizeof header)
        return false;
    *frame = (struct frame){header.kind, {rest->data + sizeof header, header.size}};
    *rest = (struct bytes){frame->payload.data + header.size, rest->size - sizeof header - header.size};
    return true;
}
