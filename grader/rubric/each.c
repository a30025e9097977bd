#include "rubric/each.h"

// A variable's values: a range, or a list.
struct loop {
    const struct node *node;
    const struct expression *first, *last, *step;
    struct value *values;
    size_t value_count;
};

struct expansion {
    struct reader *reader;
    const struct node *lines;
    struct loop loops[EACH_MOST_VARIABLES];
    size_t loop_count;
    struct conditions where;
    struct text_template *templates;
    size_t template_count, steps_for_each;
    struct value slots[EACH_MOST_VARIABLES];
    struct buffer *text, *bindings;
};

static size_t variable_count(const struct node *each)
{
    size_t count = each && each->kind == NODE_MAP ? each->count : 0;
    return count < EACH_MOST_VARIABLES ? count : EACH_MOST_VARIABLES;
}

struct variable *each_variables(struct reader *reader, const struct node *each, struct variable *outer)
{
    for (size_t i = 0; i < variable_count(each); i++)
        outer = variable_slot(reader->arena, outer, each->keys[i]->text, (unsigned)i);
    return outer;
}

// range = first ".." last ("step" step)?, or one number
static struct loop read_loop(struct reader *reader, const struct node *node, struct variable *scope)
{
    struct loop loop = {.node = node};
    if (node->kind == NODE_LIST) {
        for (size_t i = 0; i < node->count; i++) {
            const char *text = read_template(reader, node->items[i], TEMPLATE_DATA).data;
            *ARENA_PUSH(reader->arena, loop.values, loop.value_count) = value_of_text(text ? text : "");
        }
        return loop;
    }
    if (!read_text(reader, node))
        return loop;
    const char *dots = strstr(node->text, "..");
    if (!dots) {
        loop.first = loop.last = read_expression(reader, node, scope);
        return loop;
    }
    const char *step = strstr(dots, " step ");
    size_t after_dots = (size_t)(dots - node->text) + 2,
           end = step ? (size_t)(step - node->text) : node->size;
    loop.first = read_expression(reader, node_part(reader, node, 0, after_dots - 2), scope);
    loop.last = read_expression(reader, node_part(reader, node, after_dots, end - after_dots), scope);
    if (step)
        loop.step = read_expression(reader, node_part(reader, node, end + 6, node->size - end - 6), scope);
    return loop;
}

static bool write_lines(struct expansion *expansion)
{
    struct reader *reader = expansion->reader;
    for (size_t i = 0; i < expansion->where.count; i++) {
        struct value value = {0};
        const char *problem = expression_evaluate(expansion->where.items[i], expansion->slots, &value);
        if (problem)
            return reader_refuse(reader, expansion->lines, "`where` has no value: %s", problem);
        if (value.kind != VALUE_TEXT && value_number(value) == 0)
            return true;
    }
    struct buffer *text = expansion->text;
    size_t start = text->size;
    for (size_t i = 0; i < expansion->template_count; i++) {
        size_t before = text->size;
        const char *problem = template_write(&expansion->templates[i], expansion->slots, text);
        if (problem)
            return reader_refuse(reader, node_item(expansion->lines, i), "this template has no value: %s",
                                 problem);
        if (text->size == before || text->data[text->size - 1] != '\n')
            buffer_add_char(text, '\n');
    }
    size_t row = expansion->bindings ? expansion->loop_count * sizeof(struct value) : 0, lines = 0;
    for (struct bytes rest = {text->data + start, text->size - start}, line; bytes_next_line(&rest, &line);
         lines++)
        if (row)
            buffer_add(expansion->bindings, expansion->slots, row);
    reader->lines += lines;
    // These bytes are outside the arena, so they count as steps.
    return reader_spend(reader, expansion->lines, 2 * (text->size - start + lines * row));
}

static bool evaluate_bound(struct expansion *expansion, const struct loop *loop,
                           const struct expression *expression, int64_t *bound)
{
    struct value value = {0};
    const char *problem = expression_evaluate(expression, expansion->slots, &value);
    if (!problem && value.kind != VALUE_INTEGER)
        problem = "it is not a whole number";
    *bound = value.integer;
    if (problem)
        return reader_refuse(expansion->reader, loop->node, "\"%s\" is no use in a range: %s",
                             expression->text, problem);
    return reader_spend(expansion->reader, loop->node, expression->term_count);
}

static bool expand(struct expansion *expansion, size_t depth)
{
    if (!reader_spend(expansion->reader, expansion->lines, expansion->steps_for_each))
        return false;
    if (depth == expansion->loop_count)
        return write_lines(expansion);
    const struct loop *loop = &expansion->loops[depth];
    struct value *slot = &expansion->slots[depth];
    for (size_t i = 0; i < loop->value_count; i++) {
        *slot = loop->values[i];
        if (!expand(expansion, depth + 1))
            return false;
    }
    if (!loop->first)
        return true;
    int64_t first, last, step = 1;
    if (!evaluate_bound(expansion, loop, loop->first, &first) ||
        !evaluate_bound(expansion, loop, loop->last, &last) ||
        (loop->step && !evaluate_bound(expansion, loop, loop->step, &step)))
        return false;
    if (step == 0)
        return reader_refuse(expansion->reader, loop->node, "the step cannot be 0");
    // Past the limit for certain, so say so without the wait.
    if (expansion->where.count == 0 && depth + 1 == expansion->loop_count &&
        ((double)last - (double)first) / (double)step > READER_MOST_LINES)
        expansion->reader->lines += READER_MOST_LINES + 1;
    for (int64_t number = first; step > 0 ? number <= last : number >= last;) {
        *slot = value_integer(number);
        if (!expand(expansion, depth + 1))
            return false;
        if (__builtin_add_overflow(number, step, &number))
            break;
    }
    return true;
}

void each_expand(struct reader *reader, const struct node *each, const struct node *where,
                 const struct node *lines, struct buffer *text, struct buffer *bindings)
{
    size_t reports = reader->mistakes.reports;
    struct expansion expansion = {reader, lines, .steps_for_each = 8, .text = text, .bindings = bindings};
    if (each && (each->kind != NODE_MAP || each->count == 0 || each->count > EACH_MOST_VARIABLES))
        reader_refuse(reader, each, "`each` is a map of 1 to %d variables, such as {b: 0..1, w: 0..2}",
                      EACH_MOST_VARIABLES);
    struct variable *scope = reader->scope;
    for (; expansion.loop_count < variable_count(each); expansion.loop_count++) {
        const struct node *key = each->keys[expansion.loop_count];
        if (!variable_name_is_valid(key->text))
            reader_refuse(reader, key, "\"%s\" is not a variable's name; put a space after the colon",
                          key->text);
        expansion.loops[expansion.loop_count] = read_loop(reader, each->items[expansion.loop_count], scope);
        scope = variable_slot(reader->arena, scope, key->text, (unsigned)expansion.loop_count);
    }
    expansion.where = read_conditions(reader, where, scope);
    for (size_t i = 0; i < expansion.where.count; i++)
        expansion.steps_for_each += expansion.where.items[i]->term_count;
    for (size_t i = 0; i < node_item_count(lines); i++) {
        const struct node *line = node_item(lines, i);
        struct text_template *parsed =
            ARENA_PUSH(reader->arena, expansion.templates, expansion.template_count);
        struct expression_problem problem;
        if (read_text(reader, line) && !template_parse(reader->arena, (struct bytes){line->text, line->size},
                                                       scope, TEMPLATE_STRICT, parsed, &problem))
            reader_refuse_inside(reader, line, problem);
        expansion.steps_for_each += parsed->term_count;
    }
    if (expansion.template_count == 0)
        reader_refuse(reader, lines, "list at least one line");
    if (reports == reader->mistakes.reports && !reader->exhausted)
        expand(&expansion, 0);
}
