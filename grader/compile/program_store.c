#include "compile/program_store.h"

#include "model/codec_fields.h"

#define OWNER struct diagnostic
static const struct codec_field diagnostic[] = {FIELD(place.file, OPTIONAL_TEXT), FIELD(place.line, NUMBER),
                                                FIELD(place.text, OPTIONAL_TEXT), FIELD(column, NUMBER),
                                                FIELD(warning, NUMBER),           FIELD(message, TEXT),
                                                FIELD(remedy, OPTIONAL_TEXT),     {0}};
#undef OWNER

#define OWNER struct kernel_resources
static const struct codec_field resources[] = {FIELD(symbol, TEXT),
                                               FIELD(registers, NUMBER),
                                               FIELD(shared_bytes, NUMBER),
                                               FIELD(constant_bytes, NUMBER),
                                               FIELD(stack_bytes, NUMBER),
                                               FIELD(spill_store_bytes, NUMBER),
                                               FIELD(spill_load_bytes, NUMBER),
                                               {0}};
#undef OWNER

static const struct codec_field ptx[] = {{.name = "text", .type = CODEC_BYTES, .size = sizeof(struct bytes)},
                                         {0}};

#define OWNER struct program
static const struct codec_field whole[] = {FIELD(compiled, NUMBER),
                                           LIST(diagnostics, diagnostic_count, diagnostic),
                                           FIELD(executable, BYTES),
                                           FIELD(path, OPTIONAL_TEXT),
                                           STRINGS(unsupported),
                                           LIST(ptx, ptx_count, ptx),
                                           LIST(resources, resource_count, resources),
                                           {0}};

struct bytes program_store(struct arena *arena, const struct program *program)
{
    struct buffer stored = {0};
    codec_write(&stored, whole, program);
    return buffer_take(&stored, arena);
}

bool program_load(struct arena *arena, struct bytes stored, struct program *program)
{
    struct program loaded = *program;
    if (!codec_read(arena, codec_schema(arena, whole), stored, whole, &loaded))
        return false;
    *program = loaded;
    return true;
}
