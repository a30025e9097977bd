#include "protocol/calls.h"

#include <string.h>

const char *const call_names[] = {
#define RUNTIME_CALL(name, ...) #name,
#define CALL_ALIAS(alias, ...) #alias,
#define GPU_ONLY_CALL(name, ...) #name,
#include "protocol/calls.def"
    NULL,
};

const char *call_counted_as(const char *name)
{
#define CALL_ALIAS(alias, counted, ...) name = strcmp(name, #alias) == 0 ? #counted : name;
#include "protocol/calls.def"
    const char *const *known = call_names;
    while (*known && strcmp(*known, name) != 0)
        known++;
    return *known;
}
