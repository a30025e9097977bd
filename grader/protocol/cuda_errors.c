#include "protocol/cuda_errors.h"

#include "base/bytes.h"

static const struct error_row {
    int code;
    const char *name, *text;
} rows[] = {
#define X(name, code, text) {code, #name, text},
    CUDA_ERRORS(X)
#undef X
};

static struct error_row row_of(int error)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].code == error)
            return rows[i];
    return (struct error_row){error, "unrecognized error code", "unrecognized error code"};
}

bool cuda_error_is_fault(int error)
{
    return error == cudaErrorIllegalAddress || error == cudaErrorLaunchTimeout || error == cudaErrorAssert ||
           (error >= cudaErrorHardwareStackError && error <= cudaErrorLaunchFailure);
}

const char *cuda_error_name(int error)
{
    return row_of(error).name;
}

const char *cuda_error_text(int error)
{
    return row_of(error).text;
}
