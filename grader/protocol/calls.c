#include "protocol/calls.h"

#include "base/bytes.h"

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

bool call_library_needs_gpu(const char *file_name)
{
    static const char *const starts[] = {
        "libcuda.so", "libcudart.",  "libcublas",  "libcufft", "libcurand.", "libcusparse", "libcusolver",
        "libcudnn",   "libcutensor", "libcufile.", "libnpp",   "libnvjpeg.", "libnccl."};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(file_name, starts[i]))
            return true;
    return false;
}
