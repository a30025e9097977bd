// Everything that warpgrade reads from a run: the report, stdout, addr2line's answer and compute-sanitizer's
// log.
//
// The first byte holds flags. Each line after it is a frame, its kind in its first byte and its payload in
// the rest, so that a mutation seldom breaks the framing. A line of no known kind goes to the reader as it
// is.

#include "protocol/frame.h"
#include "run/report_reader.h"
#include "run/sanitizer_log.h"
#include "run/transcript.h"

#include <stdlib.h>

enum flag {
    ON_GPU = 1,
    SHORTENED = 2,
    BYTE_BY_BYTE = 4,
};

enum {
    KIND_OFFSET = 'A' - FRAME_LAUNCH
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void check_promises(struct arena *arena, const struct observation *seen)
{
    size_t offset = 0;
    for (size_t i = 0; i < seen->print_count; offset += seen->prints[i++].size)
        require(seen->prints[i].offset == offset && seen->launches[seen->prints[i].launch].flushed);
    require(seen->print_count == 0 || offset == seen->device_text.size);
    require(seen->all_text.size == seen->host_text.size + seen->device_text.size);
    for (size_t i = 0; i < seen->launch_count; i++)
        require(json_format(arena, launch_to_json(&seen->launches[i]), false).size > 0);
    for (size_t i = 0; i < seen->finding_count; i++)
        require(json_format(arena, finding_to_json(&seen->findings[i]), false).size > 0);
    for (size_t i = 0; i < seen->metric_count; i++)
        require(json_format(arena, kernel_metrics_to_json(&seen->metrics[i]), false).size > 0);
    struct observation loaded;
    require(observation_load(arena, observation_store(arena, seen), &loaded, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    struct arena *arena = arena_new();
    struct bytes input = {(const char *)data + 1, size - 1};
    struct source_file source = {"a.cu", bytes_of("one\ntwo\n")};
    struct program program = {.compiled = true, .sources = &source, .source_count = 1};
    struct run_request request = {.program = &program,
                                  .gpu = data[0] & ON_GPU ? &(struct gpu){0} : NULL,
                                  .limits.output_bytes = KIB,
                                  .buffers = &(struct buffer_request){.kernel = "k"},
                                  .buffer_count = 1};
    struct buffer frames = {0};
    for (struct bytes rest = input, line; bytes_next_line(&rest, &line);) {
        int kind = line.size ? line.data[0] - KIND_OFFSET : 0;
        if (kind >= FRAME_LAUNCH && kind <= FRAME_PRINTF_FULL)
            frame_add(&frames, kind, (struct bytes){line.data + 1, line.size - 1}, (struct bytes){0});
        else
            buffer_add(&frames, line.data, line.size);
    }
    // A buffer's record needs a newline of its own, which is spelled with a carriage return here.
    for (char *at = frames.data; at && (at = memmem(at, frames.size - (size_t)(at - frames.data), "}\r", 2));)
        *++at = '\n';

    struct report_reader *reader = report_reader_new(arena, &request, NULL);
    struct transcript transcript = {0};
    size_t step = data[0] & BYTE_BY_BYTE ? 1 : 4096;
    for (size_t at = 0; at < frames.size; at += step)
        report_reader_feed(
            reader, (struct bytes){frames.data + at, frames.size - at < step ? frames.size - at : step});
    for (size_t at = 0; at < input.size; at += step)
        transcript_add(&transcript,
                       (struct bytes){input.data + at, input.size - at < step ? input.size - at : step});
    transcript_end(&transcript);
    buffer_free(&frames);
    require(!request.gpu || report_reader_state(reader)->outcome != OUTCOME_UNSUPPORTED);

    struct observation seen;
    const char *problem;
    places_resolve(report_reader_places(reader), &program, input);
    if (data[0] & SHORTENED)
        transcript_shorten(&transcript, 16);
    report_reader_finish(reader, data[0] & SHORTENED, &seen, NULL);
    transcript_finish(&transcript, arena, request.gpu != NULL, &seen);
    sanitizer_log_read(arena, &program, input, &seen, &problem);
    check_promises(arena, &seen);
    arena_free(arena);
    return 0;
}
