#include "model/codec.h"

#include "base/json.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a number is copied by its first bytes");

static const char *const type_names[] = {
    [CODEC_NUMBER] = "number", [CODEC_REAL] = "real", [CODEC_TRIPLE] = "triple",      [CODEC_BYTES] = "bytes",
    [CODEC_ECHO] = "echo",     [CODEC_TEXT] = "text", [CODEC_OPTIONAL_TEXT] = "text?"};

static json_t *schema_of(const struct codec_field *field)
{
    json_t *record = json_object();
    for (; field->name; field++) {
        json_t *type = field->type == CODEC_RECORD ? schema_of(field->fields)
                       : field->type == CODEC_LIST ? json_pack("[o]", schema_of(field->fields))
                       : field->choice             ? json_array()
                                                   : json_string(type_names[field->type]);
        for (size_t value = 0; field->choice && field->choice(value); value++)
            json_array_append_new(type, json_string(field->choice(value)));
        json_object_set_new(record, field->name, type);
    }
    return record;
}

struct bytes codec_schema(struct arena *arena, const struct codec_field *fields)
{
    return json_format(arena, schema_of(fields), false);
}

// Writing

static void write_number(struct buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_add_char(out, (char)(value | 0x80));
    buffer_add_char(out, (char)value);
}

static void write_bytes(struct buffer *out, struct bytes bytes)
{
    write_number(out, bytes.size);
    if (bytes.size)
        buffer_add(out, bytes.data, bytes.size);
}

static void write_field(struct buffer *out, const struct codec_field *field, const char *record,
                        struct bytes *original)
{
    const void *at = record + field->offset;
    const struct bytes *bytes = at;
    const char *const *pointer = at;
    uint64_t number = 0;
    switch (field->type) {
    case CODEC_NUMBER:
    case CODEC_REAL:
    case CODEC_CHOICE:
        memcpy(&number, at, field->size);
        write_number(out, number);
        break;
    case CODEC_TRIPLE:
        for (int axis = 0; axis < 3; axis++)
            write_number(out, ((const uint32_t *)at)[axis]);
        break;
    case CODEC_BYTES:
        write_bytes(out, *bytes);
        *original = original->data ? *original : bytes->size ? *bytes : bytes_of("");
        break;
    case CODEC_ECHO:
        write_number(out, number = bytes_equal(*bytes, *original));
        if (!number)
            write_bytes(out, *bytes);
        break;
    case CODEC_TEXT:
        write_bytes(out, bytes_of(*pointer));
        break;
    case CODEC_OPTIONAL_TEXT:
        write_number(out, *pointer != NULL);
        if (*pointer)
            write_bytes(out, bytes_of(*pointer));
        break;
    case CODEC_RECORD:
        codec_write(out, field->fields, at);
        break;
    case CODEC_LIST:
        memcpy(&number, record + field->count_offset, sizeof(size_t));
        write_number(out, number);
        for (size_t i = 0; i < number; i++)
            codec_write(out, field->fields, *pointer + i * field->size);
    }
}

void codec_write(struct buffer *out, const struct codec_field *fields, const void *record)
{
    struct bytes original = {0};
    for (const struct codec_field *field = fields; field->name; field++)
        write_field(out, field, record, &original);
}

// Reading

// A field of the schema, matched with ours.
struct stored_field {
    enum codec_type type;
    const struct codec_field *ours; // NULL if we have none of its name and type
    const json_t *choices;
    struct stored_field *parts;
    size_t part_count;
};

struct decoder {
    struct arena *arena;
    struct bytes rest;
    bool damaged;
};

static bool type_of(const json_t *json, enum codec_type *type)
{
    const char *name = json_string_value(json);
    for (*type = 0; name && *type < COUNT_OF(type_names); ++*type)
        if (strcmp(name, type_names[*type]) == 0)
            return true;
    *type = json_is_object(json)                      ? CODEC_RECORD
            : json_is_object(json_array_get(json, 0)) ? CODEC_LIST
                                                      : CODEC_CHOICE;
    return json_is_object(json) || json_is_array(json);
}

// Every record has a field and so takes a byte, which keeps a damaged count from asking for much memory.
static bool match(struct arena *arena, json_t *schema, const struct codec_field *ours,
                  struct stored_field *record)
{
    const char *name;
    json_t *type;
    json_object_foreach(schema, name, type)
    {
        struct stored_field *part = ARENA_PUSH(arena, record->parts, record->part_count);
        if (!type_of(type, &part->type))
            return false;
        part->choices = type;
        for (const struct codec_field *field = ours; field && field->name; field++)
            if (field->type == part->type && strcmp(field->name, name) == 0)
                part->ours = field;
        json_t *inner = part->type == CODEC_LIST ? json_array_get(type, 0) : type;
        if (json_is_object(inner) && !match(arena, inner, part->ours ? part->ours->fields : NULL, part))
            return false;
    }
    return record->part_count > 0;
}

static uint64_t read_number(struct decoder *decoder)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && decoder->rest.size > 0; shift += 7) {
        unsigned char byte = (unsigned char)*decoder->rest.data;
        decoder->rest = (struct bytes){decoder->rest.data + 1, decoder->rest.size - 1};
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    decoder->damaged = true;
    return 0;
}

static size_t read_count(struct decoder *decoder)
{
    uint64_t count = read_number(decoder);
    decoder->damaged |= count > decoder->rest.size;
    return decoder->damaged ? 0 : count;
}

static struct bytes read_bytes(struct decoder *decoder)
{
    size_t size = read_count(decoder);
    decoder->rest = (struct bytes){decoder->rest.data + size, decoder->rest.size - size};
    return arena_bytes(decoder->arena, decoder->rest.data - size, size);
}

static size_t read_choice(struct decoder *decoder, const struct stored_field *field)
{
    const char *name = json_string_value(json_array_get(field->choices, read_number(decoder)));
    for (size_t value = 0; name && field->ours && field->ours->choice(value); value++)
        if (strcmp(name, field->ours->choice(value)) == 0)
            return value;
    decoder->damaged |= field->ours != NULL;
    return 0;
}

static void read_record(struct decoder *decoder, const struct stored_field *stored, char *record);

static void *read_list(struct decoder *decoder, const struct stored_field *field, char *record)
{
    size_t count = read_count(decoder);
    char *items = field->ours && count ? arena_array(decoder->arena, count, field->ours->size) : NULL;
    for (size_t i = 0; i < count && !decoder->damaged; i++)
        read_record(decoder, field, items ? items + i * field->ours->size : NULL);
    if (record && field->ours)
        memcpy(record + field->ours->count_offset, &count, sizeof count);
    return items;
}

static void read_field(struct decoder *decoder, const struct stored_field *field, char *record,
                       struct bytes *original)
{
    union {
        uint64_t number;
        uint32_t triple[3];
        struct bytes bytes;
        const void *pointer;
    } value = {0};
    switch (field->type) {
    case CODEC_NUMBER:
    case CODEC_REAL:
        value.number = read_number(decoder);
        if (field->ours && field->ours->size == sizeof(bool))
            value.number = value.number != 0;
        break;
    case CODEC_CHOICE:
        value.number = read_choice(decoder, field);
        break;
    case CODEC_TRIPLE:
        for (int axis = 0; axis < 3; axis++)
            value.triple[axis] = (uint32_t)read_number(decoder);
        break;
    case CODEC_BYTES:
        value.bytes = read_bytes(decoder);
        *original = original->data ? *original : value.bytes;
        break;
    case CODEC_ECHO:
        value.bytes = read_number(decoder) ? *original : read_bytes(decoder);
        decoder->damaged |= !value.bytes.data;
        break;
    case CODEC_TEXT:
    case CODEC_OPTIONAL_TEXT:
        value.pointer = field->type == CODEC_TEXT || read_number(decoder) ? read_bytes(decoder).data : NULL;
        break;
    case CODEC_RECORD:
        read_record(decoder, field, field->ours ? record + field->ours->offset : NULL);
        return;
    case CODEC_LIST:
        value.pointer = read_list(decoder, field, record);
    }
    if (record && field->ours)
        memcpy(record + field->ours->offset, &value,
               field->type == CODEC_LIST ? sizeof value.pointer : field->ours->size);
}

static void read_record(struct decoder *decoder, const struct stored_field *stored, char *record)
{
    for (const struct codec_field *field = record ? stored->ours->fields : NULL; field && field->name;
         field++)
        if (field->type == CODEC_TEXT || field->type == CODEC_BYTES || field->type == CODEC_ECHO)
            *(const char **)(void *)(record + field->offset) = "";
    struct bytes original = {0};
    for (size_t i = 0; i < stored->part_count && !decoder->damaged; i++)
        read_field(decoder, &stored->parts[i], record, &original);
}

bool codec_read(struct arena *arena, struct bytes schema, struct bytes values,
                const struct codec_field *fields, void *record)
{
    struct arena *scratch = arena_new();
    struct stored_field stored = {.ours = &(struct codec_field){.fields = fields}};
    struct decoder decoder = {arena, values, !match(scratch, json_parse(scratch, schema), fields, &stored)};
    read_record(&decoder, &stored, record);
    arena_free(scratch);
    return !decoder.damaged && decoder.rest.size == 0;
}
