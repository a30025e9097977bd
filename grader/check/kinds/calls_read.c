#include "check/kinds/calls.h"

#include "base/text.h"
#include "protocol/calls.h"

#include <ctype.h>
#include <strings.h>

const struct keys call_keys = KEYS("call", "name", "any_of", "count", "min", "max", "direction", "streams");

// Each with the short forms that people write for it.
static const struct {
    const char *name, *forms;
} directions[] = {
    {"HostToDevice", "|hosttodevice|h2d|htod|todevice|"},
    {"DeviceToHost", "|devicetohost|d2h|dtoh|tohost|"},
    {"DeviceToDevice", "|devicetodevice|d2d|dtod|"},
    {"HostToHost", "|hosttohost|h2h|htoh|"},
};

static const char *direction_named(struct arena *arena, const char *word)
{
    char *form =
        arena_printf(arena, "|%s|", word + (starts_with(word, "cudaMemcpy") ? strlen("cudaMemcpy") : 0));
    char *end = form;
    for (const char *at = form; *at; at++)
        if (!strchr("-_ ", *at))
            *end++ = (char)tolower((unsigned char)*at);
    *end = '\0';
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        if (strstr(directions[i].forms, form))
            return directions[i].name;
    return NULL;
}

static const char *read_direction(struct reader *reader, const struct node *node)
{
    const char *word = read_name(reader, node),
               *direction = word ? direction_named(reader->arena, word) : NULL;
    if (word && !direction)
        reader_refuse(reader, node,
                      "unknown direction \"%s\"; the choices are HostToDevice, DeviceToHost, DeviceToDevice, "
                      "HostToHost",
                      word);
    return direction;
}

// A slip in a name would make a check that can never fail, or never pass.
static void check_name(struct reader *reader, const struct node *node, const char *name)
{
    const char *nearest = NULL;
    for (const char *const *call = call_names; *call && strlen(name) < 100 && !strchr(name, '*'); call++) {
        if (strcmp(name, *call) == 0)
            return;
        if (text_distance(name, *call) <= (nearest ? 0 : 1))
            nearest = *call;
    }
    if (nearest)
        reader_refuse(reader, node, "unknown call \"%s\"; did you mean \"%s\"?", name, nearest);
    else if (!starts_with(name, "cuda") && *name != '*')
        reader_refuse(
            reader, node,
            "\"%s\" is neither a call of the CUDA runtime, whose names start with cuda, nor a key; %s", name,
            reader_suggest(reader, name,
                           (const char *const[]){"require", "forbid", "streams", "any_of", NULL}));
}

// Alternatives: a list, or names joined by "|" or "or".
static struct strings read_names(struct reader *reader, const struct node *node)
{
    struct strings names = {0};
    for (size_t i = 0; i < node_item_count(node); i++) {
        char *text = arena_strdup(reader->arena, read_name(reader, node_item(node, i))), *rest = NULL;
        for (char *name = text ? strtok_r(text, "|, ()", &rest) : NULL; name;
             name = strtok_r(NULL, "|, ()", &rest)) {
            if (strcmp(name, "or") == 0 || !reader_spend(reader, node, 5000))
                continue;
            check_name(reader, node_item(node, i), name);
            strings_add(reader->arena, &names, call_counted_as(name) ? call_counted_as(name) : name);
        }
    }
    if (node && names.count == 0)
        reader_refuse(reader, node, "name at least one call");
    return names;
}

static void add_rule(struct reader *reader, struct calls_spec *spec, struct call_rule rule)
{
    *ARENA_PUSH(reader->arena, spec->rules, spec->count) = rule;
}

// `rule` holds the names and the count that stand unless the map has its own.
static void read_rule(struct reader *reader, const struct node *map, struct call_rule rule,
                      struct calls_spec *spec)
{
    read_map(reader, map, &call_keys);
    const struct node *names = node_get(map, "name") ? node_get(map, "name") : node_get(map, "any_of");
    if (names)
        rule.names = read_names(reader, names);
    rule.direction = read_direction(reader, node_get(map, "direction"));
    rule.streams = read_range(reader, node_get(map, "streams"), RANGE_ANY);
    rule.count = read_range(reader, node_get(map, "count"), rule.count);
    if (node_get(map, "min") || node_get(map, "max"))
        rule.count = (struct range){
            read_integer(reader, node_get(map, "min"), 0, INT32_MAX),
            node_get(map, "max") ? read_integer(reader, node_get(map, "max"), 0, INT32_MAX) : INT64_MAX};
    if (rule.count.least > rule.count.most)
        reader_refuse(reader, map, "no number is in this range; put the smaller end first");
    if (!rule.names.count && rule.direction)
        strings_add(reader->arena, &rule.names, "cudaMemcpy*");
    add_rule(reader, spec, rule);
}

// What follows a call's name.
static void read_demands(struct reader *reader, const struct node *node, struct call_rule rule,
                         struct calls_spec *spec)
{
    bool is_list_of_maps = node->kind == NODE_LIST && node->count > 0 && node->items[0]->kind == NODE_MAP;
    if (is_list_of_maps) {
        for (size_t i = 0; i < node->count; i++)
            read_demands(reader, node->items[i], rule, spec);
    } else if (node->kind != NODE_MAP || (node->text && node->compact)) {
        rule.direction = node->text ? direction_named(reader->arena, node->text) : NULL;
        if (!rule.direction && !node->empty)
            rule.count = read_range(reader, node, rule.count);
        add_rule(reader, spec, rule);
    } else if (node->count > 0 && direction_named(reader->arena, node->keys[0]->text)) {
        for (size_t i = 0; i < node->count; i++)
            add_rule(reader, spec,
                     (struct call_rule){rule.names, read_direction(reader, node->keys[i]),
                                        read_range(reader, node->items[i], rule.count), RANGE_ANY});
    } else {
        read_rule(reader, node, rule, spec);
    }
}

static void read_entries(struct reader *reader, const struct node *node, struct range count,
                         struct calls_spec *spec);

static void read_entry_map(struct reader *reader, const struct node *map, struct range count,
                           struct calls_spec *spec)
{
    struct call_rule rule = {.count = count, .streams = RANGE_ANY};
    bool has_count = node_get(map, "count") || node_get(map, "min") || node_get(map, "max");
    if (node_get(map, "name") || node_get(map, "direction") || (node_get(map, "any_of") && has_count)) {
        read_rule(reader, map, rule, spec);
        return;
    }
    for (size_t i = 0; i < map->count; i++) {
        const char *barred = arena_printf(reader->arena, "|%s|", map->keys[i]->text);
        const struct node *value = map->items[i];
        if (strstr("|require|required|made|", barred)) {
            read_entries(reader, value, RANGE_SOME, spec);
        } else if (strstr("|forbid|forbidden|not_made|never|", barred)) {
            read_entries(reader, value, (struct range){0, 0}, spec);
        } else if (strstr("|streams|streams_used|", barred)) {
            add_rule(reader, spec,
                     (struct call_rule){.count = RANGE_ANY, .streams = read_range(reader, value, RANGE_ANY)});
        } else if (strstr("|any_of|one_of|any|", barred)) {
            add_rule(reader, spec, (struct call_rule){read_names(reader, value), NULL, count, RANGE_ANY});
        } else {
            rule.names = read_names(reader, map->keys[i]);
            read_demands(reader, value, rule, spec);
        }
    }
}

// An entry is a call's name, a list of alternatives, or a map. `count` is what a bare name asks for.
static void read_entries(struct reader *reader, const struct node *node, struct range count,
                         struct calls_spec *spec)
{
    for (size_t i = 0; i < node_item_count(node); i++) {
        const struct node *entry = node_item(node, i);
        if (entry->kind == NODE_MAP)
            read_entry_map(reader, entry, count, spec);
        else
            add_rule(reader, spec, (struct call_rule){read_names(reader, entry), NULL, count, RANGE_ANY});
    }
}

const void *calls_read(struct reader *reader, const struct node *node, struct trial *trial)
{
    (void)trial;
    struct calls_spec *spec = ARENA_NEW(reader->arena, struct calls_spec);
    read_entries(reader, node, RANGE_SOME, spec);
    if (spec->count == 0)
        reader_refuse(reader, node, "`calls` needs a call, as in {cudaMalloc: 2, cudaMallocManaged: 0}");
    return spec;
}
