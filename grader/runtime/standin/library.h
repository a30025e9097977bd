#ifndef WARPGRADE_RUNTIME_STANDIN_LIBRARY_H
#define WARPGRADE_RUNTIME_STANDIN_LIBRARY_H

// What the stand-ins for cuBLAS, cuRAND and cuFFT share. Their calls are no runtime calls, so they are
// neither counted nor do they change the last error.

#include "protocol/library.h"
#include "runtime/standin/standin.h"

#include <stdio.h>

// Defines `symbol` as returning the expression.
#define LIBRARY_CALL(symbol, parameters, ...) \
    HOOK(int, symbol, parameters)             \
    {                                         \
        return __VA_ARGS__;                   \
    }

static inline struct library_operand operand_at(const char *name, enum data_type type, const void *address)
{
    struct library_operand operand = {.type = type, .address = address_of(address), .counts = {1, 1, 1}};
    strncpy(operand.name, name, sizeof operand.name - 1);
    return operand;
}

static inline struct library_operand operand_of(double real, double imaginary)
{
    return (struct library_operand){
        .type = DATA_F64, .flags = OPERAND_IMMEDIATE, .counts = {1, 1, 1}, .value = {real, imaginary}};
}

// Gives a cudaError_t.
static inline int library_ask(const char *name, uint64_t stream, struct library_request *request)
{
    strncpy(request->name, name, sizeof request->name - 1);
    return ASK(internal(CALL_library), .stream = stream, .tail = {(const char *)request, sizeof *request})
        .error;
}

static inline void library_stop_if_lacking(int constant)
{
    if (library_lacking((uint64_t)constant))
        library_ask("", 0,
                    &(struct library_request){.routine = LIBRARY_LACKING, .generator = (uint64_t)constant});
}

// Few programs check a library's status, so the device makes a finding of a call that did nothing.
PRINTF_LIKE(3) static inline int library_refuse(const char *name, int status, const char *format, ...)
{
    struct library_request request = {.routine = LIBRARY_REFUSAL};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(request.refusal, sizeof request.refusal, format, arguments);
    va_end(arguments);
    library_ask(name, 0, &request);
    return status;
}

#endif
