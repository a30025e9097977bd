// Writes a rubric again, without what students must not see. Comments are gone once it has been parsed.

#include "rubric/reader.h"

#include <yaml.h>

struct writer {
    struct arena *arena;
    const struct rubric *rubric;
    yaml_emitter_t emitter;
    yaml_event_t event;
};

static int append(void *buffer, unsigned char *data, size_t size)
{
    buffer_add(buffer, data, size);
    return 1;
}

// Every text came from libyaml's own parser, so only memory can run out.
static void emit(struct writer *writer, int made)
{
    if (!made || !yaml_emitter_emit(&writer->emitter, &writer->event))
        error_out_of_memory();
}

static void write_scalar(struct writer *writer, struct bytes text, bool plain)
{
    yaml_scalar_style_t style = plain                                ? YAML_PLAIN_SCALAR_STYLE
                                : memchr(text.data, '\n', text.size) ? YAML_LITERAL_SCALAR_STYLE
                                                                     : YAML_SINGLE_QUOTED_SCALAR_STYLE;
    emit(writer, yaml_scalar_event_initialize(&writer->event, NULL, NULL, (yaml_char_t *)text.data,
                                              (int)text.size, 1, 1, style));
}

static void write_word(struct writer *writer, const char *word)
{
    write_scalar(writer, bytes_of(word), true);
}

static void open_map(struct writer *writer, bool compact)
{
    emit(writer,
         yaml_mapping_start_event_initialize(&writer->event, NULL, NULL, 1,
                                             compact ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE));
}

static void close_map(struct writer *writer)
{
    emit(writer, yaml_mapping_end_event_initialize(&writer->event));
}

static void open_list(struct writer *writer, bool compact)
{
    emit(writer,
         yaml_sequence_start_event_initialize(
             &writer->event, NULL, NULL, 1, compact ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE));
}

static void close_list(struct writer *writer)
{
    emit(writer, yaml_sequence_end_event_initialize(&writer->event));
}

static void write_node(struct writer *writer, const struct node *node)
{
    for (const struct known_argument *known = writer->rubric->origin->arguments; known; known = known->next) {
        if (known->node == node) {
            write_word(writer, arena_printf(writer->arena, "%u", known->position));
            return;
        }
    }
    if (node->kind == NODE_TEXT) {
        write_scalar(writer, (struct bytes){node->text, node->size}, node->plain);
    } else if (node->kind == NODE_LIST) {
        open_list(writer, node->compact);
        for (size_t i = 0; i < node->count; i++)
            write_node(writer, node->items[i]);
        close_list(writer);
    } else if (node->text && node->compact && node->count == 1) {
        write_scalar(writer, bytes_of(node->text), false);
    } else {
        open_map(writer, node->compact);
        for (size_t i = 0; i < node->count; i++) {
            write_node(writer, node->keys[i]);
            write_node(writer, node->items[i]);
        }
        close_map(writer);
    }
}

static void write_hidden_check(struct writer *writer, const struct check *check)
{
    open_map(writer, false);
    write_word(writer, "name");
    write_word(writer, check->name);
    write_word(writer, "points");
    write_word(writer, arena_printf(writer->arena, "%.10g", check->points));
    write_word(writer, "graded_later");
    write_word(writer, "true");
    close_map(writer);
}

static void write_rubric(struct writer *writer, uint32_t seed)
{
    const struct rubric *rubric = writer->rubric;
    const struct node *root = rubric->origin->document;
    bool any_visible = false;
    for (size_t i = 0; i < rubric->check_count; i++)
        any_visible |= !rubric->checks[i].hidden;
    open_map(writer, false);
    for (size_t i = 0; i < root->count; i++) {
        const char *key = root->keys[i]->text;
        if (strcmp(key, "solution") != 0 && strcmp(key, "seed") != 0 && strcmp(key, "checks") != 0 &&
            (any_visible || strcmp(key, "run") != 0)) {
            write_node(writer, root->keys[i]);
            write_node(writer, root->items[i]);
        }
    }
    write_word(writer, "seed");
    write_word(writer, arena_printf(writer->arena, "%u", seed));
    write_word(writer, "checks");
    open_list(writer, false);
    for (size_t i = 0; i < rubric->check_count; i++) {
        if (rubric->checks[i].hidden)
            write_hidden_check(writer, &rubric->checks[i]);
        else
            write_node(writer, node_get(root, "checks")->items[i]);
    }
    close_list(writer);
    close_map(writer);
}

struct bytes rubric_handout(struct arena *arena, const struct rubric *rubric, uint32_t seed)
{
    struct writer writer = {.arena = arena, .rubric = rubric};
    struct buffer out = {0};
    if (!yaml_emitter_initialize(&writer.emitter))
        error_out_of_memory();
    yaml_emitter_set_output(&writer.emitter, append, &out);
    yaml_emitter_set_unicode(&writer.emitter, 1);
    yaml_emitter_set_width(&writer.emitter, -1);
    emit(&writer, yaml_stream_start_event_initialize(&writer.event, YAML_UTF8_ENCODING));
    emit(&writer, yaml_document_start_event_initialize(&writer.event, NULL, NULL, NULL, 1));
    write_rubric(&writer, seed);
    emit(&writer, yaml_document_end_event_initialize(&writer.event, 1));
    emit(&writer, yaml_stream_end_event_initialize(&writer.event));
    yaml_emitter_delete(&writer.emitter);
    return buffer_take(&out, arena);
}
