// Device printf. The driver formats each conversion with the host's printf, but scans the format itself, and
// prints what it does not understand as it was written.
#include "base/buffer.h"
#include "device/exec/isa/isa.h"
#include "device/exec/isa/number.h"

#include <ctype.h>
#include <stdio.h>

enum {
    MOST_ARGUMENTS = 32,
    // Bounds on what one call may cost, far above anything that fits the GPU's buffer.
    LONGEST_STRING = 1 << 20,
    LONGEST_TEXT = 1 << 24,
    WIDEST_FIELD = 1 << 16,
};

struct printf_call {
    const struct isa_printf_reader *reader;
    uint64_t arguments;
    uint64_t offset;
    int taken;
    bool faulted;
    uint64_t fault_address;
};

struct conversion {
    char flags[8];
    int width, precision; // negative when there is no precision
    bool width_is_argument;
    unsigned bits; // of an integer
    char letter;
};

static void note_fault(struct printf_call *call, uint64_t address)
{
    if (!call->faulted)
        call->fault_address = address;
    call->faulted = true;
}

static void read_string(struct printf_call *call, uint64_t address, size_t longest, struct buffer *string)
{
    buffer_add(string, "", 0);
    for (char byte; string->size < longest; buffer_add_char(string, byte)) {
        bool readable = call->reader->read(call->reader->context, address + string->size, &byte, 1);
        if (!readable && string->size == 0)
            note_fault(call, address);
        if (!readable || !byte)
            return;
    }
}

static uint64_t take_argument(struct printf_call *call, size_t size)
{
    uint64_t value = 0;
    call->offset = (call->offset + size - 1) / size * size;
    if (!call->arguments)
        note_fault(call, 0);
    else if (!call->reader->read(call->reader->context, call->arguments + call->offset, &value, size))
        value = 0;
    call->offset += size;
    call->taken++;
    return value;
}

static int parse_number(const char **at)
{
    int number = 0;
    for (; isdigit((unsigned char)**at); ++*at)
        if ((number = number * 10 + (**at - '0')) > WIDEST_FIELD)
            number = WIDEST_FIELD;
    return number;
}

// conversion = flag* ("*" | digit*) ("." digit*)? ("h" | "l" | "ll")? letter
// Returns the end of the conversion, or NULL when there is none.
static const char *parse_conversion(const char *at, struct conversion *conversion)
{
    *conversion = (struct conversion){.precision = -1, .bits = 32};
    for (; *at && strchr("-+ #0", *at); at++)
        if (!strchr(conversion->flags, *at))
            conversion->flags[strlen(conversion->flags)] = *at;
    conversion->width_is_argument = *at == '*';
    if (conversion->width_is_argument)
        at++;
    else
        conversion->width = parse_number(&at);
    if (*at == '.') {
        at++;
        conversion->precision = parse_number(&at);
    }
    if (*at == 'h' || *at == 'l') {
        conversion->bits = *at == 'h' ? 16 : 64;
        at += at[0] == 'l' && at[1] == 'l' ? 2 : 1;
    }
    conversion->letter = *at;
    return *at && strchr("cdiouxXpeEfFgGaAs", *at) ? at + 1 : NULL;
}

static void print_conversion(struct buffer *text, struct printf_call *call,
                             const struct conversion *conversion)
{
    int width = conversion->width, precision = conversion->precision;
    if (conversion->width_is_argument) {
        width = (int)take_argument(call, sizeof(int));
        width = width > WIDEST_FIELD ? WIDEST_FIELD : width < -WIDEST_FIELD ? -WIDEST_FIELD : width;
    }
    bool is_integer = strchr("diouxX", conversion->letter);
    char format[24];
    snprintf(format, sizeof format, "%%%s*.*%s%c", conversion->flags, is_integer ? "ll" : "",
             conversion->letter);

    if (is_integer) {
        uint64_t value = take_argument(call, conversion->bits == 64 ? sizeof(uint64_t) : sizeof(int));
        buffer_printf(text, format, width, precision,
                      (long long)extend(value, conversion->bits, strchr("di", conversion->letter)));
    } else if (conversion->letter == 'c') {
        buffer_printf(text, format, width, precision, (int)take_argument(call, sizeof(int)));
    } else if (conversion->letter == 'p') {
        buffer_printf(text, format, width, precision,
                      (void *)(uintptr_t)take_argument(call, sizeof(uint64_t)));
    } else if (conversion->letter == 's') {
        struct buffer string = {0};
        uint64_t address = take_argument(call, sizeof(uint64_t));
        if (address)
            read_string(call, address, precision < 0 ? LONGEST_STRING : (size_t)precision, &string);
        const char *for_null = precision < 0 || precision >= (int)strlen("(null)") ? "(null)" : "";
        buffer_printf(text, format, width, precision, address ? string.data : for_null);
        buffer_free(&string);
    } else {
        buffer_printf(text, format, width, precision, as_double(take_argument(call, sizeof(double))));
    }
}

int isa_printf(struct buffer *text, const struct isa_printf_reader *reader, uint64_t format,
               uint64_t arguments)
{
    if (!format)
        return -1;
    struct buffer string = {0};
    struct printf_call call = {.reader = reader, .arguments = arguments};
    read_string(&call, format, LONGEST_STRING, &string);

    size_t limit = text->size + LONGEST_TEXT;
    for (const char *at = string.data; *at && text->size < limit;) {
        struct conversion conversion;
        const char *end =
            *at == '%' && call.taken < MOST_ARGUMENTS ? parse_conversion(at + 1, &conversion) : NULL;
        if (end) {
            print_conversion(text, &call, &conversion);
            at = end;
        } else {
            buffer_add_char(text, *at);
            at += at[0] == '%' && at[1] == '%' ? 2 : 1;
        }
    }
    buffer_free(&string);
    if (call.faulted && reader->fault)
        reader->fault(reader->context, call.fault_address);
    return call.taken;
}
