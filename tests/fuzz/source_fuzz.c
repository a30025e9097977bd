// All that warpgrade itself does with a student's source, and with what the compilers make of it or say about
// it. One input serves as each.

#include "compile/products.h"
#include "compile/prune.h"
#include "cxx/functions.h"
#include "cxx/gather.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct bytes text = arena_bytes(arena, data, size);
    struct submission submission;
    submission_from_text(arena, "a.cu", text, &submission);
    submission_name_match(text.data, "a");
    functions_find(arena, text);
    struct compile_request request = {.submission = &submission,
                                      .harness =
                                          &(struct source_file){"h.cu", bytes_of("#ifdef N\n#endif\n")},
                                      .constants = &(struct definition){"N", "1"},
                                      .constant_count = size % 2};
    struct sources sources;
    sources_prepare(arena, &request, &sources);
    if (!sources.refusal)
        sources_with_harness(arena, &sources, false);
    if (prune_headers(arena, text, "a.cu", prune_first_own_line(text), true).size > size)
        abort();
    struct program program = {.sources = sources.files, .source_count = sources.count};
    diagnostics_read(arena, text, text, &program);
    arena_free(arena);
    return 0;
}
