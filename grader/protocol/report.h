#ifndef WARPGRADE_PROTOCOL_REPORT_H
#define WARPGRADE_PROTOCOL_REPORT_H

// How warpgrade, the CPU device, the stand-in and the recorder talk: frames of a header and a payload, in
// this machine's byte order. warpgrade trusts none of what it reads.
//
//   warpgrade --SETUP--> device <--CHANNEL--> stand-in        warpgrade <--REPORT-- recorder
//   warpgrade <--REPORT-- device
//
// JSON payloads name their fields after the structs in observation.h, finding.h and metrics.h.
//
// A place is {"file": "a.cu", "line": 9} in device code. In host code it is {"frames": [N, ...]}: return
// addresses in the executable, less its load bias, innermost first, which warpgrade turns into a line when it
// needs one. A finding's message says "line {other}" for the line of its other place.

#include <stdint.h>

enum protocol_descriptor {
    PROTOCOL_SETUP_FD = 0,   // the device's
    PROTOCOL_REPORT_FD = 3,  // the device's and the recorder's
    PROTOCOL_CHANNEL_FD = 4, // a stream socket, in the device and in the program
};

// The recorder's orders, one a line: "report", "fill" (fresh memory), "can-retry", "output-limit BYTES",
// "memory-limit BYTES", "printf-buffer BYTES", "replace X Y Z X Y Z KERNEL", "buffer ARGUMENT KERNEL",
// "result NAME", "seed N", "idle", "input ARGUMENT CLASS SIZE LANES LEAST MOST KERNEL"; or only
// "probe LIBCUDART".
#define PROTOCOL_ORDERS_VARIABLE "WARPGRADE_ORDERS"
// The toolkit's CUDART_VERSION, for the stand-in.
#define PROTOCOL_CUDART_VARIABLE "WARPGRADE_CUDART_VERSION"
// Set when the program's stdout is relayed to a terminal.
#define PROTOCOL_TERMINAL_VARIABLE "WARPGRADE_TERMINAL"

// What one call of printf takes in a GPU's buffer, and the most that the recorder asks for.
#define PROTOCOL_PRINTF_BYTES 256
#define PROTOCOL_LARGEST_PRINTF_BUFFER ((size_t)1 << 30)

// The largest content of a FRAME_BUFFER.
#define PROTOCOL_LARGEST_BUFFER ((size_t)1 << 30)
#define PROTOCOL_BUFFER_TOO_LARGE "it is larger than the limit of 1 GiB"
#define PROTOCOL_RESULT_REPEATED "warpgrade_result was called with that name more than once"

// The stand-in and the recorder put these around device text in stdout, and warpgrade takes them out.
#define PROTOCOL_MARK_BEGIN "\x1f\xf5warpgrade[\x1f"
#define PROTOCOL_MARK_END "\x1f\xf5warpgrade]\x1f"

enum frame_kind {
    // JSON: profile, cudart_version, findings (bool), metrics (bool), instruction_limit, output_limit,
    // memory_limit, launch_limit, replace {kernel, grid?, block?}, buffers [{kernel, argument} or {result}],
    // seed, schedule, kernels (run, idle or zero), inputs [struct secret_input], instruction_cap, cores,
    // trace, files [the names of the submission's own files], resources [struct kernel_resources],
    // unsupported [the toolkit's functions that are linked to stubs], zeroed (bool).
    FRAME_SETUP = 1,
    // The PTX of one source file. The setup ends with the end of its descriptor.
    FRAME_PTX,

    // JSON, as soon as it is asked for: struct launch. They are numbered from 0 in this order.
    FRAME_LAUNCH = 16,
    // JSON: launch, fault.
    FRAME_LAUNCH_FAULT,
    // uint32_t launch numbers: a flushing call has followed these. Their text has gone to stdout, in the
    // order of its FRAME_PRINTs.
    FRAME_FLUSHED,
    // struct frame_print, then the text.
    FRAME_PRINT,
    // JSON: struct call. Counts of equal calls add up.
    FRAME_CALL,
    // A line of JSON (kernel and argument, or result; address, problem), then the content. The last for a
    // buffer counts.
    FRAME_BUFFER,
    // JSON: struct finding, and an id. A later one with the same id replaces it.
    FRAME_FINDING,
    // JSON: kernel, values {name: number}, worst_lines [{metric, place, value}].
    FRAME_METRICS,
    // JSON: outcome (by name), reason, place. The run cannot go on: a limit, a malformed request, or
    // something that the device lacks. warpgrade then ends the program.
    FRAME_STOP,
    // JSON: place. Where the host crashed; it comes from the student's process, through the device.
    FRAME_CRASH,
    // JSON: instructions, work, used_library. The device's last record, after the channel has closed.
    FRAME_END,
    // Empty. The recorder's first record, sent before any of the student's code runs.
    FRAME_START,
    // JSON: error. A call failed in a way that may be the machine's fault, so warpgrade tests the GPU.
    FRAME_GPU_ERROR,
    // Empty. Kernels' text may have been lost, so the run needs a larger printf buffer.
    FRAME_PRINTF_FULL,
    // What warpgrade_printf printed.
    FRAME_HARNESS_TEXT,
    // JSON: problem. Why a secret input was not filled.
    FRAME_INPUT_PROBLEM,
    // JSON: launch, kernel, blocks_done, blocks, instructions. It comes five times a second while kernels
    // run.
    FRAME_PROGRESS,
    // JSON, once, before FRAME_END: see model/trace.h.
    FRAME_TRACE,
    // JSON, before FRAME_END in a run whose "backend" is "gpu": seconds (from the first secret input to the
    // last result), host_seconds (a part of those), problem (why there is no such time), kernels [{kernel,
    // launches, seconds}] (only in a run that asks for no buffer).
    FRAME_TIMING,
};

struct frame_header {
    uint32_t kind;
    uint32_t size; // of the payload
};

struct frame_print {
    uint64_t block;
    uint32_t launch, thread, line, unused;
};

#endif
