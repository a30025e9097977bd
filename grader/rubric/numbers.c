// The readers of numbers, ranges and quantities.

#include "rubric/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

const struct keys range_keys = KEYS("range", "min", "max");
const struct keys tolerance_keys = KEYS("tolerance", "abs", "rel");
const struct keys limits_keys = KEYS("limits", "time", "instructions", "output", "memory", "device_memory");

const struct expression *read_expression(struct reader *reader, const struct node *node,
                                         struct variable *scope)
{
    const char *text = read_template(reader, node, TEMPLATE_NAMES).data;
    if (!text)
        return NULL;
    struct expression_problem problem;
    const struct expression *expression = expression_parse(reader->arena, text, scope, NULL, &problem);
    if (!expression)
        reader_refuse_inside(reader, node, problem);
    return expression;
}

struct conditions read_conditions(struct reader *reader, const struct node *node, struct variable *scope)
{
    struct conditions conditions = {0};
    for (size_t i = 0; i < node_item_count(node); i++) {
        const struct expression *condition = read_expression(reader, node_item(node, i), scope);
        if (condition)
            *ARENA_PUSH(reader->arena, conditions.items, conditions.count) = condition;
    }
    return conditions;
}

static bool read_number(struct reader *reader, const struct node *node, struct value *value)
{
    if (node && node->text && !strpbrk(node->text, "0123456789({") && !node->empty) {
        struct expression_problem problem;
        if (!expression_parse(reader->arena, node->text, reader->scope, NULL, &problem))
            return reader_refuse(reader, node, "expected a number: %s", problem.message);
    }
    const struct expression *expression = read_expression(reader, node, reader->scope);
    if (!expression)
        return false;
    const char *problem = expression_evaluate(expression, NULL, value);
    if (problem)
        return reader_refuse(reader, node, "this has no value: %s", problem);
    bool flag;
    if (value->kind == VALUE_TEXT || node_flag(node, &flag))
        return reader_refuse(reader, node, "expected a number");
    return true;
}

double read_signed_real(struct reader *reader, const struct node *node, double fallback)
{
    struct value value = {0};
    return read_number(reader, node, &value) ? value_number(value) : fallback;
}

double read_real(struct reader *reader, const struct node *node, double fallback)
{
    double number = read_signed_real(reader, node, fallback);
    if (number >= 0)
        return number;
    reader_refuse(reader, node, "this cannot be negative");
    return fallback;
}

int64_t read_integer(struct reader *reader, const struct node *node, int64_t least, int64_t most)
{
    struct value value = {0};
    if (!read_number(reader, node, &value))
        return least;
    if (value.kind == VALUE_REAL && value.real == floor(value.real) && fabs(value.real) < 0x1p62)
        value = value_integer((int64_t)value.real);
    if (value.kind == VALUE_INTEGER && value.integer >= least && value.integer <= most)
        return value.integer;
    reader_refuse(reader, node, "expected a whole number from %" PRId64 " to %" PRId64, least, most);
    return least;
}

static int64_t read_bound(struct reader *reader, const struct node *node, int64_t fallback)
{
    if (!node || (node->text && !node->empty && !node->text[strspn(node->text, " ")]))
        return fallback;
    return read_integer(reader, node, 0, INT64_MAX / 2);
}

static struct range read_range_text(struct reader *reader, const struct node *node)
{
    const char *text = node->text, *dots = strstr(text, "..");
    if (dots) {
        size_t at = (size_t)(dots - text);
        return (struct range){
            read_bound(reader, node_part(reader, node, 0, at), 0),
            read_bound(reader, node_part(reader, node, at + 2, node->size - at - 2), INT64_MAX)};
    }
    if (ends_with(text, "+"))
        return (struct range){read_bound(reader, node_part(reader, node, 0, node->size - 1), 1), INT64_MAX};
    size_t sign = strspn(text, "<>=");
    int64_t bound = read_integer(reader, node_part(reader, node, sign, node->size - sign), 0, INT64_MAX / 2);
    if (*text == '>')
        return (struct range){bound + (sign == 1), INT64_MAX};
    return *text == '<' ? (struct range){0, bound - (sign == 1)} : (struct range){bound, bound};
}

struct range read_range(struct reader *reader, const struct node *node, struct range fallback)
{
    if (!node)
        return fallback;
    size_t reports = reader->mistakes.reports;
    struct range range = fallback;
    bool flag;
    if (node_flag(node, &flag))
        range = flag ? RANGE_SOME : (struct range){0, 0};
    else if (node->kind == NODE_LIST && node->count == 2)
        range = (struct range){read_bound(reader, node->items[0], 0),
                               read_bound(reader, node->items[1], INT64_MAX)};
    else if (node->kind == NODE_MAP && !(node->text && node->compact) && read_map(reader, node, &range_keys))
        range = (struct range){read_bound(reader, node_get(node, "min"), 0),
                               read_bound(reader, node_get(node, "max"), INT64_MAX)};
    else if (read_text(reader, node) && node->text)
        range = read_range_text(reader, node);
    if (range.least > range.most && reports == reader->mistakes.reports)
        reader_refuse(reader, node, "no number is in this range; put the smaller end first");
    return range;
}

void read_size3(struct reader *reader, const struct node *node, uint32_t size[3])
{
    if (!node)
        return;
    size_t count = node_item_count(node);
    if (count < 1 || count > 3)
        reader_refuse(reader, node, "expected a number or [x, y, z]");
    for (size_t axis = 0; axis < 3; axis++)
        size[axis] = axis < count ? (uint32_t)read_integer(reader, node_item(node, axis), 1, UINT32_MAX) : 1;
}

struct statuses read_statuses(struct reader *reader, const struct node *node)
{
    struct statuses statuses = {0};
    struct strings texts = {0};
    for (size_t i = 0; i < node_item_count(node); i++) {
        const struct node *item = node_item(node, i);
        const char *word = item->text ? item->text : "";
        struct range range;
        bool flag;
        if (node_flag(item, &flag)) {
            reader_refuse(reader, item, "expected a status such as 0, or nonzero, or any");
            continue;
        }
        if (strcmp(word, "any") == 0)
            range = RANGE_ANY;
        else if (strcmp(word, "nonzero") == 0 || strcmp(word, "non-zero") == 0 || strcmp(word, "!= 0") == 0)
            range = RANGE_SOME;
        else if (strcmp(word, "-1") == 0)
            range = (struct range){255, 255};
        else
            range = read_range(reader, item, RANGE_ANY);
        if (range.least > 255)
            reader_refuse(reader, item, "an exit status is at most 255");
        for (int64_t status = range.least; status <= range.most && status < 256; status++)
            statuses.accepts[status] = true;
        strings_add(reader->arena, &texts,
                    range.least == range.most ? arena_printf(reader->arena, "%" PRId64, range.least)
                    : range.least == 1 && range.most >= 255
                        ? "a status other than 0"
                        : arena_printf(reader->arena, "%" PRId64 " to %" PRId64, range.least,
                                       range.most < 255 ? range.most : 255));
    }
    if (node && node_item_count(node) == 0)
        reader_refuse(reader, node, "list at least one status");
    statuses.text = node ? strings_join(reader->arena, texts, " or ") : NULL;
    return statuses;
}

struct tolerance read_tolerance(struct reader *reader, const struct node *node)
{
    if (node && node->text)
        return (struct tolerance){true, read_real(reader, node, 0), 0};
    if (!read_map(reader, node, &tolerance_keys))
        return (struct tolerance){0};
    return (struct tolerance){true, read_real(reader, node_get(node, "abs"), 0),
                              read_real(reader, node_get(node, "rel"), 0)};
}

struct unit {
    const char *name;
    double scale;
};

static const struct unit time_units[] = {{"", 1},      {"s", 1},  {"sec", 1},  {"seconds", 1},
                                         {"ms", 1e-3}, {"m", 60}, {"min", 60}, {0}};
static const struct unit count_units[] = {{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {0}};
static const struct unit size_units[] = {
    {"", 1},     {"B", 1},     {"K", KIB}, {"KB", KIB}, {"KiB", KIB}, {"M", MIB},
    {"MB", MIB}, {"MiB", MIB}, {"G", GIB}, {"GB", GIB}, {"GiB", GIB}, {0},
};

static double read_quantity(struct reader *reader, const struct node *node, const struct unit *units,
                            double least, double most, const char *expected)
{
    const char *text = read_name(reader, node);
    if (!text)
        return least;
    char *digits = arena_strdup(reader->arena, text), *end = digits;
    for (; *text; text++)
        if (*text != '_')
            *end++ = *text;
    *end = '\0';
    double number = strtod(digits, &end);
    for (end += strspn(end, " "); units->name; units++)
        if (strcasecmp(end, units->name) == 0 && number * units->scale >= least &&
            number * units->scale <= most)
            return number * units->scale;
    reader_refuse(reader, node, "expected %s", expected);
    return least;
}

static void read_size(struct reader *reader, const struct node *node, size_t *size)
{
    if (node)
        *size =
            (size_t)read_quantity(reader, node, size_units, 1, 0x1p40, "a size such as 64MB, up to 1024GB");
}

void read_limits(struct reader *reader, const struct node *node, struct run_limits *limits)
{
    if (!read_map(reader, node, &limits_keys))
        return;
    if (node_get(node, "time"))
        limits->seconds = read_quantity(reader, node_get(node, "time"), time_units, 1e-3, 86400,
                                        "a time such as 5s or 500ms, up to a day");
    if (node_get(node, "instructions"))
        limits->instructions = (uint64_t)read_quantity(reader, node_get(node, "instructions"), count_units, 1,
                                                       1e18, "a count such as 50M or 2e9");
    read_size(reader, node_get(node, "output"), &limits->output_bytes);
    read_size(reader, node_get(node, "memory"), &limits->memory_bytes);
    read_size(reader, node_get(node, "device_memory"), &limits->device_memory_bytes);
}
