// What warpgrade asks of the recorder; see protocol/report.h.

#include "runtime/recorder/recorder.h"

#include <stdlib.h>

static uint32_t take_number(char **rest)
{
    return (uint32_t)strtoul(*rest, rest, 10);
}

static struct dim3 take_triple(char **rest)
{
    uint32_t x = take_number(rest), y = take_number(rest), z = take_number(rest);
    return (struct dim3){x, y, z};
}

static struct secret_input take_input(char *rest)
{
    struct secret_input input = {.argument = take_number(&rest)};
    input.type.number_class = (enum number_class)take_number(&rest);
    input.type.size = take_number(&rest);
    input.type.lanes = take_number(&rest);
    input.least = strtod(rest, &rest);
    input.most = strtod(rest, &rest);
    input.kernel = rest + strspn(rest, " ");
    return input;
}

void orders_read(struct arena *arena, struct orders *orders)
{
    *orders = (struct orders){.output_limit = SIZE_MAX, .memory_limit = SIZE_MAX};
    char *given = getenv(PROTOCOL_ORDERS_VARIABLE), *lines = arena_strdup(arena, given);
    // Otherwise the seed would stay in /proc/self/environ.
    if (given)
        memset(given, 0, strlen(given));
    unsetenv(PROTOCOL_ORDERS_VARIABLE);
    for (char *rest; (rest = strsep(&lines, "\n"));) {
        const char *name = strsep(&rest, " ");
        if (strcmp(name, "report") == 0)
            orders->report = true;
        if (strcmp(name, "can-retry") == 0)
            orders->can_retry = true;
        if (strcmp(name, "fill") == 0)
            orders->fill = true;
        if (strcmp(name, "idle") == 0)
            orders->idle = true;
        if (!rest)
            continue;
        if (strcmp(name, "probe") == 0)
            orders->probe = rest;
        if (strcmp(name, "output-limit") == 0)
            orders->output_limit = strtoull(rest, NULL, 10);
        if (strcmp(name, "memory-limit") == 0)
            orders->memory_limit = strtoull(rest, NULL, 10);
        if (strcmp(name, "printf-buffer") == 0)
            orders->printf_buffer = strtoull(rest, NULL, 10);
        if (strcmp(name, "replace") == 0) {
            orders->grid = take_triple(&rest);
            orders->block = take_triple(&rest);
            orders->replace = rest + strspn(rest, " ");
        }
        if (strcmp(name, "buffer") == 0) {
            uint32_t argument = take_number(&rest);
            *ARENA_PUSH(arena, orders->buffers, orders->buffer_count) =
                (struct buffer_request){rest + strspn(rest, " "), argument, NULL};
        }
        if (strcmp(name, "result") == 0)
            *ARENA_PUSH(arena, orders->buffers, orders->buffer_count) = (struct buffer_request){"", 0, rest};
        if (strcmp(name, "seed") == 0)
            orders->seed = strtoull(rest, NULL, 10);
        if (strcmp(name, "input") == 0)
            *ARENA_PUSH(arena, orders->inputs, orders->input_count) = take_input(rest);
    }
}
