#include "rubric/reader.h"

#include "base/text.h"

#include <strings.h>

const struct keys pattern_keys = KEYS("pattern", "pattern", "message");

// Where a key belongs, for one that was indented wrongly.
static const struct keys *home_of(const char *key)
{
    static const struct keys *const homes[] = {&check_keys, &run_keys, &build_keys, &limits_keys};
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        if (keys_contain(homes[i], key))
            return homes[i];
    for (const struct check_kind *const *kind = check_kinds; *kind; kind++)
        if ((*kind)->keys && keys_contain((*kind)->keys, key))
            return (*kind)->keys;
    return NULL;
}

bool reader_refuse(struct reader *reader, const struct node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    mistakes_add(&reader->mistakes, node->position, arena_vprintf(reader->arena, format, arguments));
    va_end(arguments);
    return false;
}

const struct node *node_part(struct reader *reader, const struct node *node, size_t offset, size_t size)
{
    struct node *part = ARENA_NEW(reader->arena, struct node);
    *part = (struct node){.position = node->position, .plain = true, .size = size};
    part->text = arena_strndup(reader->arena, node->text + offset, size);
    part->compact = node->compact;
    part->position.column += node->compact && node->kind == NODE_TEXT && !node->plain;
    for (size_t i = 0; node->compact && i < offset; i++)
        part->position.column += (node->text[i] & 0xc0) != 0x80;
    return part;
}

void reader_refuse_inside(struct reader *reader, const struct node *node, struct expression_problem problem)
{
    size_t offset = problem.offset < node->size ? problem.offset : node->size;
    reader_refuse(reader, node_part(reader, node, offset, 0), "%s", problem.message);
}

const char *reader_suggest(struct reader *reader, const char *word, const char *const *choices)
{
    struct strings all = {0};
    for (; *choices; choices++)
        strings_add(reader->arena, &all, *choices);
    const char *nearest = strlen(word) < 200 ? text_nearest(word, all.items, all.count) : NULL;
    if (nearest)
        return arena_printf(reader->arena, "did you mean \"%s\"?", nearest);
    return arena_printf(reader->arena, "the choices are %s", strings_join(reader->arena, all, ", "));
}

bool reader_spend(struct reader *reader, const struct node *node, size_t steps)
{
    if (reader->exhausted)
        return false;
    reader->steps += steps;
    if (reader->lines > READER_MOST_LINES)
        reader_refuse(reader, node, "the rubric expands past the limit of %d lines; use smaller ranges",
                      READER_MOST_LINES);
    else if (reader->trials > READER_MOST_TRIALS)
        reader_refuse(reader, node, "the rubric is past the limit of %d checks and matrix rows",
                      READER_MOST_TRIALS);
    else if (reader->steps > READER_MOST_STEPS ||
             arena_size(reader->arena) > reader->arena_allowance + READER_EXPANSION_LIMIT)
        reader_refuse(reader, node,
                      "expanding the rubric goes past the limit of %d steps or %zu MiB; use smaller ranges",
                      READER_MOST_STEPS, READER_EXPANSION_LIMIT / MIB);
    else
        return true;
    reader->exhausted = true;
    return false;
}

bool keys_contain(const struct keys *keys, const char *name)
{
    for (const char *const *key = keys->names; *key; key++)
        if (strcmp(*key, name) == 0)
            return true;
    return false;
}

static void refuse_key(struct reader *reader, const struct node *map, size_t index, const struct keys *keys)
{
    const struct node *key = map->keys[index];
    const char *advice = reader_suggest(reader, key->text, keys->names);
    if (home_of(key->text))
        advice = arena_printf(reader->arena, "it belongs in `%s`, so check its indentation; here, %s",
                              home_of(key->text)->name, advice);
    if (map->compact && map->items[index]->empty)
        advice = strchr(key->text, ':')
                     ? "put a space after the colon"
                     : "inside {...} a comma ends a value, so put text with commas in quotes";
    reader_refuse(reader, key, "unknown key \"%s\" in `%s`; %s", key->text, keys->name, advice);
}

bool read_map(struct reader *reader, const struct node *node, const struct keys *keys)
{
    if (!node)
        return false;
    if (node->kind != NODE_MAP)
        return reader_refuse(reader, node, "`%s` must be a map of \"key: value\"; %s", keys->name,
                             reader_suggest(reader, "", keys->names));
    for (size_t i = 0; i < node->count; i++)
        if (!keys_contain(keys, node->keys[i]->text))
            refuse_key(reader, node, i, keys);
    return true;
}

const char *read_text(struct reader *reader, const struct node *node)
{
    if (!node || !reader_spend(reader, node, node->size))
        return NULL;
    if (node->empty)
        reader_refuse(reader, node, "a value is missing here; put text that starts with # in quotes");
    else if (!node->text)
        reader_refuse(reader, node, "expected one value, not a %s; put text with [, { or \": \" in quotes",
                      node->kind == NODE_LIST ? "list" : "map");
    return node->empty ? NULL : node->text;
}

struct strings read_texts(struct reader *reader, const struct node *node)
{
    struct strings texts = {0};
    for (size_t i = 0; i < node_item_count(node); i++) {
        const char *text = read_text(reader, node_item(node, i));
        if (text)
            strings_add(reader->arena, &texts, text);
    }
    return texts;
}

struct bytes read_template(struct reader *reader, const struct node *node,
                           enum template_strictness strictness)
{
    if (!read_text(reader, node))
        return (struct bytes){0};
    struct bytes text = {node->text, node->size};
    if (!memchr(text.data, '{', text.size))
        return text;
    struct text_template parsed;
    struct expression_problem problem;
    if (!template_parse(reader->arena, text, reader->scope, strictness, &parsed, &problem)) {
        reader_refuse_inside(reader, node, problem);
        return (struct bytes){0};
    }
    struct buffer out = {0};
    const char *why = template_write(&parsed, NULL, &out);
    if (why)
        reader_refuse(reader, node, "this template has no value: %s", why);
    text = why ? (struct bytes){0} : arena_bytes(reader->arena, out.data, out.size);
    buffer_free(&out);
    return text;
}

const char *read_name(struct reader *reader, const struct node *node)
{
    const char *name = read_template(reader, node, TEMPLATE_NAMES).data;
    if (name && !*name)
        reader_refuse(reader, node, "expected a name, but this is empty");
    return name && *name ? name : NULL;
}

bool node_flag(const struct node *node, bool *flag)
{
    static const char *const spellings[][2] = {{"true", "false"}, {"yes", "no"}, {"on", "off"}};
    for (size_t i = 0; node && node->text && i < COUNT_OF(spellings); i++) {
        bool yes = strcasecmp(node->text, spellings[i][0]) == 0;
        if (yes || strcasecmp(node->text, spellings[i][1]) == 0) {
            *flag = yes;
            return true;
        }
    }
    return false;
}

bool read_flag(struct reader *reader, const struct node *node)
{
    bool flag = false;
    if (node && !node_flag(node, &flag))
        reader_refuse(reader, node, "expected true or false");
    return flag;
}

const char *read_choice(struct reader *reader, const struct node *node, const char *const *choices)
{
    const char *word = read_name(reader, node);
    for (size_t i = 0; word && choices[i]; i++)
        if (strcasecmp(word, choices[i]) == 0)
            return choices[i];
    if (word)
        reader_refuse(reader, node, "unknown value \"%s\"; %s", word, reader_suggest(reader, word, choices));
    return NULL;
}

bool read_either(struct reader *reader, const struct node *node, const char *usual, const char *other)
{
    return read_choice(reader, node, (const char *const[]){usual, other, NULL}) == other;
}

const char *read_kernel(struct reader *reader, const struct node *node)
{
    const char *name = read_name(reader, node);
    if (name && name[strcspn(name, "( <")] && name[strcspn(name, "( <")] != '<')
        reader_refuse(reader, node, "give only the kernel's name, with no type or parameters");
    return name ? name : "*";
}

void reader_need_solution(struct reader *reader, const struct node *node)
{
    if (!reader->rubric->solution_path && !reader->rubric->frozen.size)
        reader_refuse(reader, node,
                      "this needs the solution; save it as %s, or name it with `solution: PATH`",
                      reader->origin->solution_places);
}

bool read_same_as(struct reader *reader, const struct node *node)
{
    if (!node)
        return false;
    read_choice(reader, node, (const char *const[]){"solution", NULL});
    reader_need_solution(reader, node);
    return true;
}

// In double quotes YAML makes a backspace of \b, which nobody means in a pattern.
static const char *restore_boundaries(struct arena *arena, const char *text)
{
    if (!strchr(text, '\b'))
        return text;
    struct buffer out = {0};
    for (; *text; text++)
        buffer_add(&out, *text == '\b' ? "\\b" : text, *text == '\b' ? 2 : 1);
    return buffer_take(&out, arena).data;
}

struct patterns read_patterns(struct reader *reader, const struct node *node)
{
    struct patterns patterns = {0};
    for (size_t i = 0; i < node_item_count(node); i++) {
        const struct node *item = node_item(node, i), *message = NULL;
        if (node_get(item, "pattern") && read_map(reader, item, &pattern_keys)) {
            message = node_get(item, "message");
            item = node_get(item, "pattern");
        }
        const char *text = read_text(reader, item);
        struct pattern pattern;
        struct expression_problem problem;
        // Compiled patterns live outside the arena, so their size counts as steps.
        if (!text || !reader_spend(reader, item, 2000 + 100 * item->size))
            continue;
        if (!*text) {
            reader_refuse(reader, item, "an empty pattern matches everything");
        } else if (!pattern_compile(reader->arena, restore_boundaries(reader->arena, text), &pattern,
                                    &problem)) {
            reader_refuse_inside(reader, item, problem);
        } else {
            pattern.message = read_text(reader, message);
            pattern.line = item->position.line + 1;
            *ARENA_PUSH(reader->arena, patterns.items, patterns.count) = pattern;
        }
    }
    return patterns;
}

struct variable *variables_in_slots(struct arena *arena, struct variable *outer,
                                    const struct slot_name *names)
{
    for (; names->name; names++) {
        if (!ends_with(names->name, "."))
            outer = variable_slot(arena, outer, names->name, names->slot);
        for (unsigned axis = 0; ends_with(names->name, ".") && axis < 3; axis++)
            outer = variable_slot(arena, outer, arena_printf(arena, "%s%c", names->name, "xyz"[axis]),
                                  names->slot + axis);
    }
    return outer;
}
