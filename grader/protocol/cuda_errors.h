#ifndef WARPGRADE_PROTOCOL_CUDA_ERRORS_H
#define WARPGRADE_PROTOCOL_CUDA_ERRORS_H

// The values of cudaError_t that the CPU device returns or that programs commonly name. Programs print these
// names and texts, so they must be the runtime's own, to the letter.

#include <stddef.h>

#define CUDA_ERRORS(X)                                                                                      \
    X(cudaSuccess, 0, "no error")                                                                           \
    X(cudaErrorInvalidValue, 1, "invalid argument")                                                         \
    X(cudaErrorMemoryAllocation, 2, "out of memory")                                                        \
    X(cudaErrorInitializationError, 3, "initialization error")                                              \
    X(cudaErrorCudartUnloading, 4, "driver shutting down")                                                  \
    X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                                   \
    X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                                             \
    X(cudaErrorInvalidSymbol, 13, "invalid device symbol")                                                  \
    X(cudaErrorInvalidHostPointer, 16, "invalid host pointer")                                              \
    X(cudaErrorInvalidDevicePointer, 17, "invalid device pointer")                                          \
    X(cudaErrorInvalidTexture, 18, "invalid texture reference")                                             \
    X(cudaErrorInvalidChannelDescriptor, 20, "invalid channel descriptor")                                  \
    X(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                             \
    X(cudaErrorInvalidFilterSetting, 26, "linear filtering not supported for non-float type")               \
    X(cudaErrorInvalidNormSetting, 27, "read as normalized float not supported for data type")              \
    X(cudaErrorStubLibrary, 34, "CUDA driver is a stub library")                                            \
    X(cudaErrorInsufficientDriver, 35, "CUDA driver version is insufficient for CUDA runtime version")      \
    X(cudaErrorDevicesUnavailable, 46, "CUDA-capable device(s) is/are busy or unavailable")                 \
    X(cudaErrorMissingConfiguration, 52, "__global__ function call is not configured")                      \
    X(cudaErrorInvalidDeviceFunction, 98, "invalid device function")                                        \
    X(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")                                         \
    X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                                                \
    X(cudaErrorInvalidKernelImage, 200, "device kernel image is invalid")                                   \
    X(cudaErrorDeviceUninitialized, 201, "invalid device context")                                          \
    X(cudaErrorNoKernelImageForDevice, 209, "no kernel image is available for execution on the device")     \
    X(cudaErrorECCUncorrectable, 214, "uncorrectable ECC error encountered")                                \
    X(cudaErrorUnsupportedLimit, 215, "limit is not supported on this architecture")                        \
    X(cudaErrorPeerAccessUnsupported, 217, "peer access is not supported between these two devices")        \
    X(cudaErrorInvalidPtx, 218, "a PTX JIT compilation failed")                                             \
    X(cudaErrorUnsupportedPtxVersion, 222, "the provided PTX was compiled with an unsupported toolchain.")  \
    X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                                       \
    X(cudaErrorIllegalState, 401, "the operation cannot be performed in the present state")                 \
    X(cudaErrorSymbolNotFound, 500, "named symbol not found")                                               \
    X(cudaErrorNotReady, 600, "device not ready")                                                           \
    X(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")                             \
    X(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch")                        \
    X(cudaErrorLaunchTimeout, 702, "the launch timed out and was terminated")                               \
    X(cudaErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled")                             \
    X(cudaErrorPeerAccessNotEnabled, 705, "peer access has not been enabled")                               \
    X(cudaErrorSetOnActiveProcess, 708, "cannot set while device is active in this process")                \
    X(cudaErrorContextIsDestroyed, 709, "context is destroyed")                                             \
    X(cudaErrorAssert, 710, "device-side assert triggered")                                                 \
    X(cudaErrorHostMemoryAlreadyRegistered, 712,                                                            \
      "part or all of the requested memory range is already mapped")                                        \
    X(cudaErrorHostMemoryNotRegistered, 713, "pointer does not correspond to a registered memory region")   \
    X(cudaErrorHardwareStackError, 714, "hardware stack error")                                             \
    X(cudaErrorIllegalInstruction, 715, "an illegal instruction was encountered")                           \
    X(cudaErrorMisalignedAddress, 716, "misaligned address")                                                \
    X(cudaErrorInvalidAddressSpace, 717, "operation not supported on global/shared address space")          \
    X(cudaErrorInvalidPc, 718, "invalid program counter")                                                   \
    X(cudaErrorLaunchFailure, 719, "unspecified launch failure")                                            \
    X(cudaErrorCooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch")                     \
    X(cudaErrorNotPermitted, 800, "operation not permitted")                                                \
    X(cudaErrorNotSupported, 801, "operation not supported")                                                \
    X(cudaErrorStreamCaptureUnsupported, 900, "operation not permitted when stream is capturing")           \
    X(cudaErrorStreamCaptureInvalidated, 901, "operation failed due to a previous error during capture")    \
    X(cudaErrorStreamCaptureMerge, 902, "operation would result in a merge of separate capture sequences")  \
    X(cudaErrorStreamCaptureUnmatched, 903, "capture was not ended in the same stream as it began")         \
    X(cudaErrorStreamCaptureUnjoined, 904, "capturing stream has unjoined work")                            \
    X(cudaErrorStreamCaptureIsolation, 905, "dependency created on uncaptured work in another stream")      \
    X(cudaErrorStreamCaptureImplicit, 906,                                                                  \
      "operation would make the legacy stream depend on a capturing blocking stream")                       \
    X(cudaErrorCapturedEvent, 907,                                                                          \
      "operation not permitted on an event last recorded in a capturing stream")                            \
    X(cudaErrorStreamCaptureWrongThread, 908,                                                               \
      "attempt to terminate a thread-local capture sequence from another thread")                           \
    X(cudaErrorGraphExecUpdateFailure, 910,                                                                 \
      "the graph update was not performed because it included changes which violated constraints specific " \
      "to instantiated graph update")                                                                       \
    X(cudaErrorInvalidClusterSize, 912,                                                                     \
      "a kernel launch error has occurred due to cluster misconfiguration")                                 \
    X(cudaErrorUnknown, 999, "unknown error")

enum cuda_error {
#define X(name, code, text) name = code,
    CUDA_ERRORS(X)
#undef X
};

// Both give "unrecognized error code" for any other value, as the runtime does.
const char *cuda_error_name(int error);
const char *cuda_error_text(int error);

#endif
