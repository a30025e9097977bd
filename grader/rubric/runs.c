#include "rubric/runs.h"

#include "base/file.h"
#include "base/text.h"
#include "cxx/lexer.h"
#include "profile/profile.h"
#include "rubric/elements.h"
#include "rubric/files.h"

#include <ctype.h>

const struct keys run_keys =
    KEYS("run", "args", "stdin", "files", "defines", "constants", "profile", "kernel", "grid", "block",
         "harness", "exit", "limits", "matrix", "inputs", "schedule");

const struct node *layers_get(struct layers layers, const char *key)
{
    for (size_t i = layers.count; i-- > 0;)
        if (node_get(layers.items[i], key))
            return node_get(layers.items[i], key);
    return NULL;
}

// Splits at blanks, as a shell would, keeping together what is in quotes.
static void split_words(struct arena *arena, const char *text, struct strings *words)
{
    char *out = arena_strdup(arena, text);
    while (*(text += strspn(text, " \t\n"))) {
        strings_add(arena, words, out);
        for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = quote ? '\0' : *text;
            else
                *out++ = *text;
        }
        *out++ = '\0';
    }
}

struct strings read_words(struct reader *reader, const struct node *node)
{
    struct strings words = {0};
    for (size_t i = 0; i < node_item_count(node); i++) {
        const char *text = read_template(reader, node_item(node, i), TEMPLATE_NAMES).data;
        if (text && node->kind == NODE_LIST)
            strings_add(reader->arena, &words, text);
        else if (text)
            split_words(reader->arena, text, &words);
    }
    return words;
}

static void define(struct reader *reader, const struct node *node, struct definition definition,
                   struct definition **definitions, size_t *count)
{
    if (!definition.name || !definition.value)
        return;
    if (!variable_name_is_valid(definition.name) || strchr(definition.name, '.') ||
        strchr(definition.value, '\n')) {
        reader_refuse(reader, node, "expected a name as in C and a value on one line, such as {N: 64}");
        return;
    }
    // In order of name, so that equal runs are spelled alike.
    size_t at = 0;
    while (at < *count && strcmp((*definitions)[at].name, definition.name) < 0)
        at++;
    reader_spend(reader, node, *count);
    if (at == *count || strcmp((*definitions)[at].name, definition.name) != 0) {
        (void)ARENA_PUSH(reader->arena, *definitions, *count);
        memmove(&(*definitions)[at + 1], &(*definitions)[at], (*count - 1 - at) * sizeof definition);
    }
    (*definitions)[at] = definition;
}

// C would read 010 as eight.
static const char *without_leading_zeros(const char *text)
{
    while (text && text[0] == '0' && text[1] && !text[strspn(text, "0123456789")])
        text++;
    return text;
}

// A map, or a list of maps and of NAME=VALUE.
static void read_definitions(struct reader *reader, const struct node *node, struct definition **definitions,
                             size_t *count)
{
    for (size_t i = 0; i < node_item_count(node); i++) {
        const struct node *item = node_item(node, i);
        for (size_t k = 0; item->kind == NODE_MAP && k < item->count; k++) {
            const struct node *value = item->items[k];
            const char *text = value->empty ? "1" : read_template(reader, value, TEMPLATE_NAMES).data;
            define(
                reader, item->keys[k],
                (struct definition){item->keys[k]->text, value->plain ? without_leading_zeros(text) : text},
                definitions, count);
        }
        const char *text = item->kind == NODE_MAP ? NULL : read_name(reader, item);
        size_t size = text ? strcspn(text, "=") : 0;
        if (text)
            define(reader, item,
                   (struct definition){arena_strndup(reader->arena, text, size),
                                       text[size] ? text + size + 1 : "1"},
                   definitions, count);
    }
}

static void bind(struct reader *reader, const char *name, struct value value)
{
    reader->scope = variable_constant(reader->arena, reader->scope, name, value);
}

static void bind_definitions(struct reader *reader, const struct definition *definitions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct value value = value_of_text(definitions[i].value), computed = {0};
        struct expression_problem problem;
        const struct expression *expression =
            value.kind == VALUE_TEXT ? expression_parse(reader->arena, value.text, NULL, NULL, &problem)
                                     : NULL;
        bind(reader, definitions[i].name,
             expression && !expression_evaluate(expression, NULL, &computed) ? computed : value);
    }
}

static void bind_size(struct reader *reader, const char *name, const uint32_t size[3])
{
    for (int axis = 0; size[0] && axis < 3; axis++)
        bind(reader, arena_printf(reader->arena, "%s.%c", name, "xyz"[axis]), value_integer(size[axis]));
    if (size[0])
        bind(reader, name, value_integer((int64_t)(((uint64_t)size[0] * size[1] * size[2]) & INT64_MAX)));
}

static void read_geometry(struct reader *reader, struct layers layers, struct run_spec *run)
{
    const struct node *kernel = layers_get(layers, "kernel");
    const struct node *grid = layers_get(layers, "grid"), *block = layers_get(layers, "block");
    run->kernel = kernel || grid || block ? read_kernel(reader, kernel) : NULL;
    run->replace.kernel = grid || block ? run->kernel : NULL;
    read_size3(reader, block, run->replace.block);
    bind_size(reader, "block", run->replace.block);
    read_size3(reader, grid, run->replace.grid);
    bind_size(reader, "grid", run->replace.grid);

    const uint32_t one[3] = {1, 1, 1};
    struct launch_verdict verdict = profile_check_launch(
        &(struct kernel_needs){0}, grid ? run->replace.grid : one, block ? run->replace.block : one, 0);
    const struct node *culprit = verdict.problem == LAUNCH_GRID_TOO_LARGE ? grid : block;
    if (verdict.problem != LAUNCH_ACCEPTED && culprit)
        reader_refuse(reader, culprit, "no GPU accepts this launch: %s", verdict.reason);
}

// Fills in each {seed} of a harness, unless an earlier statement has a `seed`, which makes those braces C++.
static struct bytes with_seed(struct reader *reader, const struct node *node, struct bytes saved)
{
    if (!memmem(saved.data, saved.size, "{seed}", strlen("{seed}")) ||
        !reader_spend(reader, node, 10 * saved.size))
        return saved;
    struct lexemes lexemes = lexer_scan(reader->arena, saved, false);
    struct buffer filled = {0};
    const char *copied = saved.data;
    bool named = false, declared = false;
    for (size_t at = 0; at < lexemes.count && !(declared && filled.size == 0); at++) {
        const char *start = lexemes.items[at].text.data;
        if (lexer_is(lexemes, at, "{") && starts_with(start, "{seed}")) {
            const struct node hole = {.position = node->position, .text = "{seed}", .size = strlen("{seed}")};
            buffer_add(&filled, copied, (size_t)(start - copied));
            buffer_add_string(&filled, bytes_of(read_name(reader, &hole)).data);
            copied = start + hole.size;
        }
        named |= lexer_is(lexemes, at, "seed");
        declared |= named && (lexer_is(lexemes, at, ";") || lexer_is(lexemes, at, ")"));
    }
    buffer_add(&filled, copied, (size_t)(saved.data + saved.size - copied));
    return buffer_take(&filled, reader->arena);
}

static const struct source_file *read_harness(struct reader *reader, const struct node *node)
{
    bool flag = true;
    if (!node || (node_flag(node, &flag) && !flag) || (node->text && strcmp(node->text, "none") == 0))
        return NULL;
    struct source_file *harness = ARENA_NEW(reader->arena, struct source_file);
    if (node->text && strchr(node->text, '\n')) {
        *harness = (struct source_file){"harness.cu", with_seed(reader, node, bytes_of(node->text))};
        return harness;
    }
    const struct known_file *file = read_file(reader, node);
    if (!file)
        return NULL;
    *harness = (struct source_file){path_name(file->name), with_seed(reader, node, file->content)};
    return harness;
}

void read_run(struct reader *reader, struct layers layers, struct run_spec *run)
{
    read_limits(reader, node_get(reader->origin->document, "limits"), &run->limits);
    for (size_t i = 0; i < layers.count; i++) {
        read_definitions(reader, node_get(layers.items[i], "defines"), &run->defines, &run->define_count);
        read_definitions(reader, node_get(layers.items[i], "constants"), &run->constants,
                         &run->constant_count);
        read_limits(reader, node_get(layers.items[i], "limits"), &run->limits);
    }
    bind_definitions(reader, run->defines, run->define_count);
    bind_definitions(reader, run->constants, run->constant_count);
    const struct node *profile = layers_get(layers, "profile");
    run->profile = read_choice(reader, profile, profile_names());
    if (profile)
        bind(reader, "profile", value_of_text(run->profile ? run->profile : ""));
    const char *schedule = read_choice(reader, layers_get(layers, "schedule"),
                                       (const char *const[]){"forward", "reversed", "shuffled", NULL});
    if (schedule && schedule_parse(schedule, &run->options.schedule))
        bind(reader, "schedule", value_of_text(schedule));
    read_geometry(reader, layers, run);
    read_inputs(reader, layers_get(layers, "inputs"), &run->options);
    for (size_t i = 0; i < layers.count; i++)
        read_files(reader, node_get(layers.items[i], "files"), &run->files, &run->file_count);
    run->arguments = read_words(reader, layers_get(layers, "args"));
    run->input = read_input(reader, layers_get(layers, "stdin"));
    run->harness = read_harness(reader, layers_get(layers, "harness"));
    run->exit = read_statuses(reader, layers_get(layers, "exit"));
}

bool draws_inputs(const struct source_file *file)
{
    return file &&
           memmem(file->content.data, file->content.size, "warpgrade_input", strlen("warpgrade_input"));
}

// Only where it matters, since a run with a seed is cached for that seed alone.
bool seed_run(struct reader *reader, size_t row, struct run_spec *run)
{
    if (!run->options.input_count && run->options.schedule != SCHEDULE_SHUFFLED && !reader->provides_inputs &&
        !draws_inputs(run->harness))
        return false;
    reader->seed->used = true;
    run->options.seed = (uint32_t)reader->seed->value.integer + (uint32_t)row;
    return true;
}
