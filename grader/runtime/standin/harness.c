// The functions behind <warpgrade.h>.
#include "runtime/standin/standin.h"

#include <stdio.h>

HOOK(void, warpgrade_fill_input,
     (void *pointer, size_t count, int number_class, int size, double least, double most))
{
    struct input_range range = {least, most};
    ASK(internal(CALL_harness_input), .arguments = {address_of(pointer), count, number_class, size},
        .tail = {(const char *)&range, sizeof range});
}

HOOK(void, warpgrade_take_result, (const char *name, const void *pointer, size_t size))
{
    ASK(internal(CALL_harness_result), .arguments = {address_of(pointer), size}, .tail = bytes_of(name));
}

HOOK(void, warpgrade_printf, (const char *format, ...))
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    for (size_t at = 0; at < text.size; at += REQUEST_MOST_TAIL) {
        size_t size = text.size - at < REQUEST_MOST_TAIL ? text.size - at : REQUEST_MOST_TAIL;
        ASK(internal(CALL_harness_text), .tail = {text.data + at, size});
        fwrite(text.data + at, 1, size, stdout);
    }
    buffer_free(&text);
}
