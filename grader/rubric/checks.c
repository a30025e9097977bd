#include "base/text.h"
#include "rubric/runs.h"

#include <math.h>

enum {
    MOST_CHECKS = 500,
    MOST_POINTS = 1000000,
};

#define X(name) #name,
const struct keys check_keys = KEYS("check", CHECK_KINDS(X) "name", "points", "hint", "needs", "hidden",
                                    "run", "matrix", "graded_later", "on_device", "partial");
static const char *const kind_names[] = {CHECK_KINDS(X) NULL};
#undef X

#define X(name) &name##_check,
const struct check_kind *const check_kinds[] = {CHECK_KINDS(X) NULL};
#undef X

static const struct node *read_kind(struct reader *reader, const struct node *node, bool keys_are_known,
                                    struct check *check)
{
    const struct node *found = NULL;
    for (const struct check_kind *const *kind = check_kinds; *kind; kind++) {
        const struct node *key = node_key(node, (*kind)->name);
        if (key && found) {
            reader_refuse(reader, key,
                          "a check has one kind, and this one has `%s` too; make two checks of it",
                          check->kind->name);
        } else if (key) {
            found = node_get(node, (*kind)->name);
            check->kind = *kind;
        }
    }
    if (!found && keys_are_known && !check->deferred)
        reader_refuse(reader, node, "this check tests nothing; give it a kind: %s",
                      reader_suggest(reader, "", kind_names));
    if (found && check->deferred)
        reader_refuse(reader, node_key(node, "graded_later"), "a check that is graded later has no `%s`",
                      check->kind->name);
    return found;
}

// A variable may be named `inputs` or `schedule` too, and is known by its values.
static bool is_run_cell(const struct node *cell)
{
    const char *key = cell->keys[0]->text;
    const struct node *value = cell->items[0];
    enum schedule schedule;
    if (word_is(key, "inputs"))
        return value->kind != NODE_TEXT && !value->text;
    if (word_is(key, "schedule"))
        return !value->text || schedule_parse(value->text, &schedule);
    return keys_contain(&run_keys, key) && !word_is(key, "matrix");
}

// Binds a row's variables, in the order of its cells, and adds its other cells to the run's layers.
static struct variable **apply_row(struct reader *reader, struct matrix_row row, struct layers *layers)
{
    struct variable **variables = ARENA_ARRAY(reader->arena, struct variable *, row.cells.count);
    for (size_t i = 0; i < row.cells.count; i++) {
        const struct node *cell = row.cells.items[i], *key = cell->keys[0];
        const char *text = NULL;
        if (is_run_cell(cell))
            *ARENA_PUSH(reader->arena, layers->items, layers->count) = cell;
        else if (!variable_name_is_valid(key->text) || !cell->items[0]->text)
            reader_refuse(reader, key,
                          "\"%s\" is neither a variable with simple values nor a key of `run`; %s", key->text,
                          reader_suggest(reader, key->text, run_keys.names));
        else if ((text = read_template(reader, cell->items[0], TEMPLATE_NAMES).data))
            variables[i] = reader->scope =
                variable_constant(reader->arena, reader->scope, key->text, value_of_text(text));
    }
    return variables;
}

// A check that judges the program on its own data goes without the default run's secret inputs.
static void keep_own_data(struct reader *reader, struct layers layers, const struct check *check,
                          struct run_spec *run)
{
    const struct node *inputs = layers_get(layers, "inputs");
    if (run->options.input_count && inputs != node_get(node_get(reader->origin->document, "run"), "inputs"))
        reader_refuse(
            reader, inputs,
            "this `%s` check cannot have `inputs`: they make a program's own test of its result fail, "
            "which changes what it prints and does next; check the result with `buffer`",
            check->kind->name);
    run->options.inputs = NULL;
    run->options.input_count = 0;
}

static void read_trials(struct reader *reader, const struct node *node, const struct node *kind,
                        struct check *check)
{
    struct arena *arena = reader->arena;
    const struct node *runs[] = {node_get(reader->origin->document, "run"), node_get(node, "run")};
    read_map(reader, runs[1], &run_keys);
    const struct node *matrix = node_get(node, "matrix");
    if (matrix && node_get(runs[1], "matrix"))
        reader_refuse(reader, node_key(node, "matrix"),
                      "this check's `run` has a matrix too; keep one of them");
    struct matrix_row *rows;
    size_t count =
        read_matrix(reader, matrix ? matrix : layers_get((struct layers){runs, 2}, "matrix"), &rows);
    bool inherited = !matrix && !node_get(runs[1], "matrix");

    struct variable *outer = reader->scope;
    for (size_t i = 0; i < count && reader_spend(reader, node, 1); i++, reader->trials++) {
        size_t reports = reader->mistakes.reports;
        struct layers layers = {0};
        for (size_t k = 0; k < COUNT_OF(runs); k++)
            *ARENA_PUSH(arena, layers.items, layers.count) = runs[k];
        struct variable **variables = apply_row(reader, rows[i], &layers);
        struct trial *trial = ARENA_PUSH(arena, check->trials, check->trial_count);
        trial->label = rows[i].label;
        read_run(reader, layers, &trial->run);
        if (kind) {
            trial->needs = check->kind->needs;
            trial->needs.inside_view |= trial->run.profile || trial->run.options.schedule != SCHEDULE_FORWARD;
            trial->spec = check->kind->read(reader, kind, trial);
        }
        if (kind && trial->needs.own_data)
            keep_own_data(reader, layers, check, &trial->run);
        // With values of its own, a row differs from the others even if nothing uses its variable.
        bool is_draw = seed_run(reader, i, &trial->run);
        bool complete = kind && !inherited && reports == reader->mistakes.reports;
        for (size_t k = 0; complete && k < rows[i].cells.count; k++) {
            const struct node *key = rows[i].cells.items[k]->keys[0];
            if (variables[k] && !variables[k]->used && !is_draw)
                reader_refuse(
                    reader, key,
                    "nothing uses {%s}, so it changes nothing; put it in `args`, `defines` or `constants`. "
                    "If it is meant as a key of `run`, %s",
                    key->text, reader_suggest(reader, key->text, run_keys.names));
        }
        reader->scope = outer;
    }
}

static void read_by_hand(struct reader *reader, const struct node *node, const struct node *kind,
                         const struct check *check)
{
    check->kind->read(reader, kind, NULL);
    static const char *const useless[] = {"run", "matrix", "partial"};
    for (size_t i = 0; i < COUNT_OF(useless); i++)
        if (node_key(node, useless[i]))
            reader_refuse(reader, node_key(node, useless[i]), "a person marks this check, so it has no `%s`",
                          useless[i]);
    if (check->points == 0)
        reader_refuse(reader, node, "a person marks this check, so give it some points");
}

static void read_check(struct reader *reader, const struct node *node, struct check *check)
{
    size_t reports = reader->mistakes.reports;
    *check = (struct check){.name = "", .points = 1};
    if (!read_map(reader, node, &check_keys))
        return;
    bool keys_are_known = reports == reader->mistakes.reports;
    const char *name = read_text(reader, node_get(node, "name"));
    if ((!node_get(node, "name") && keys_are_known) || (name && !*name))
        reader_refuse(reader, node, "this check needs a `name`, which the student will see");
    check->name = name ? name : "";
    // In whole thousandths, so that sums are exact and no check is too small to tell in the total.
    double points = read_real(reader, node_get(node, "points"), 1);
    check->points = round(points * 1000) / 1000;
    if (points > MOST_POINTS || (points > 0 && check->points == 0))
        reader_refuse(reader, node_get(node, "points"), "points are 0, or from 0.001 to %d", MOST_POINTS);
    check->hint = read_text(reader, node_get(node, "hint"));
    check->deferred = read_flag(reader, node_get(node, "graded_later"));
    check->hidden = read_flag(reader, node_get(node, "hidden")) || check->deferred;
    reader->hidden = check->hidden;
    const struct node *kind = read_kind(reader, node, keys_are_known, check);
    check->on_device = read_flag(reader, node_get(node, "on_device"));
    check->partial = read_flag(reader, node_get(node, "partial"));
    if (kind && check->on_device && !check->kind->judges_result)
        reader_refuse(reader, node_key(node, "on_device"),
                      "`on_device` asks where a result came from, and a `%s` check judges none",
                      check->kind->name);
    if (kind && check->kind->by_hand)
        read_by_hand(reader, node, kind, check);
    else if (!check->deferred)
        read_trials(reader, node, kind, check);
    if (check->partial && check->trial_count == 1 && !check->trials->label)
        reader_refuse(reader, node_key(node, "partial"),
                      "`partial` shares the points among rows, so it needs a `matrix`");
}

static size_t find_check(const struct rubric *rubric, const char *name)
{
    size_t index = 0;
    while (index < rubric->check_count && strcmp(rubric->checks[index].name, name) != 0)
        index++;
    return index;
}

// Whether check `from` needs check `to`, at any remove.
static bool reaches(const struct rubric *rubric, size_t from, size_t to, bool *seen)
{
    if (from == to)
        return true;
    if (seen[from])
        return false;
    seen[from] = true;
    for (size_t i = 0; i < rubric->checks[from].need_count; i++)
        if (reaches(rubric, rubric->checks[from].needs[i], to, seen))
            return true;
    return false;
}

static bool depends(const struct rubric *rubric, size_t from, size_t to)
{
    bool seen[MOST_CHECKS] = {0};
    return reaches(rubric, from, to, seen);
}

static void add_need(struct reader *reader, size_t index, size_t needed)
{
    struct check *check = &reader->rubric->checks[index];
    for (size_t i = 0; i < check->need_count; i++)
        if (check->needs[i] == needed)
            return;
    *ARENA_PUSH(reader->arena, check->needs, check->need_count) = needed;
}

static void read_needs(struct reader *reader, const struct node *node, size_t index, struct strings names)
{
    const struct rubric *rubric = reader->rubric;
    for (size_t i = 0; i < node_item_count(node) && reader_spend(reader, node, 20 * rubric->check_count);
         i++) {
        const struct node *item = node_item(node, i);
        const char *name = read_text(reader, item);
        size_t needed = name ? find_check(rubric, name) : 0;
        if (!name)
            continue;
        const char *whole = NULL;
        for (size_t k = 0; k < names.count; k++)
            if (strchr(names.items[k], ',') && strstr(names.items[k], name))
                whole = names.items[k];
        if (needed == rubric->check_count && whole)
            reader_refuse(reader, item, "no check is named \"%s\"; put a name with a comma in quotes: \"%s\"",
                          name, whole);
        else if (needed == rubric->check_count)
            reader_refuse(reader, item, "no check is named \"%s\"; %s", name,
                          reader_suggest(reader, name, names.items));
        else if (rubric->checks[needed].kind && rubric->checks[needed].kind->by_hand)
            reader_refuse(reader, item, "a person marks \"%s\" later, so no check can wait for it", name);
        else if (depends(rubric, needed, index))
            reader_refuse(reader, item, "this makes a cycle: \"%s\" would need itself",
                          rubric->checks[index].name);
        else
            add_need(reader, index, needed);
    }
}

// A check worth nothing could otherwise fail beside a full score.
static void link_conditions(struct reader *reader, const struct node *list)
{
    const struct rubric *rubric = reader->rubric;
    bool any_points = false;
    for (size_t i = 0; i < rubric->check_count; i++) {
        bool needed = rubric->checks[i].points > 0 || rubric->checks[i].deferred;
        any_points |= rubric->checks[i].points > 0;
        for (size_t k = 0; !needed && k < rubric->check_count; k++)
            needed = rubric->checks[k].points > 0 && !rubric->checks[k].deferred && depends(rubric, k, i);
        for (size_t k = 0; !needed && k < rubric->check_count; k++)
            if (rubric->checks[k].points > 0 && !depends(rubric, i, k))
                add_need(reader, k, i);
        for (size_t k = 0; !needed && k < rubric->check_count; k++)
            needed = rubric->checks[k].points > 0 && depends(rubric, k, i);
        if (!needed && reader->mistakes.count == 0)
            reader_refuse(reader, list->items[i],
                          "failing this check would cost nothing; give it some points");
    }
    if (!any_points && reader->mistakes.count == 0)
        reader_refuse(reader, list, "no check is worth any points");
}

static bool judges_run(const struct check *check, const struct run_spec *run)
{
    if (check->trial_count == 0 || !check->trials->needs.fits_any_run ||
        (check->trials->needs.own_data && run->options.input_count))
        return false;
    const struct source_file *harness = check->trials->run.harness;
    return harness && run->harness ? bytes_equal(harness->content, run->harness->content)
                                   : harness == run->harness;
}

static void link_results(struct reader *reader, size_t index, const struct node *node)
{
    const struct rubric *rubric = reader->rubric;
    const struct check *check = &rubric->checks[index];
    if (check->trial_count == 0 || !check->trials->needs.right_result)
        return;
    bool needed[MOST_CHECKS] = {0};
    reaches(rubric, index, SIZE_MAX, needed);
    for (struct trial *trial = check->trials;
         trial < check->trials + check->trial_count && reader_spend(reader, node, 1000 * rubric->check_count);
         trial++) {
        for (size_t i = 0; i < rubric->check_count; i++)
            if (needed[i] && judges_run(&rubric->checks[i], &trial->run))
                *ARENA_PUSH(reader->arena, trial->result_checks, trial->result_check_count) =
                    &rubric->checks[i];
    }
}

void read_checks(struct reader *reader, uint32_t seed)
{
    struct rubric *rubric = reader->rubric;
    const struct node *list = node_get(reader->origin->document, "checks");
    if (!list || list->kind != NODE_LIST || list->count == 0 || list->count > MOST_CHECKS) {
        if (list || reader->mistakes.count == 0)
            reader_refuse(reader, list ? list : reader->origin->document,
                          "a rubric needs `checks`: a list of 1 to %d, each starting with \"- name:\"",
                          MOST_CHECKS);
        return;
    }
    reader->scope = reader->seed = variable_constant(reader->arena, NULL, "seed", value_integer(seed));
    for (size_t i = 0; i < rubric->provided_count; i++)
        reader->provides_inputs |= draws_inputs(&rubric->provided[i]);
    read_map(reader, node_get(reader->origin->document, "run"), &run_keys);
    rubric->checks = ARENA_ARRAY(reader->arena, struct check, list->count);
    rubric->check_count = list->count;
    struct strings names = {0};
    for (size_t i = 0; i < list->count; i++) {
        read_check(reader, list->items[i], &rubric->checks[i]);
        const char *name = rubric->checks[i].name;
        if (*name && strings_contain(names, name))
            reader_refuse(reader, node_get(list->items[i], "name"),
                          "duplicate name: the check on line %u has it too; give each its own",
                          list->items[find_check(rubric, name)]->position.line + 1);
        strings_add(reader->arena, &names, name);
    }
    for (size_t i = 0; i < list->count; i++)
        read_needs(reader, node_get(list->items[i], "needs"), i, names);
    link_conditions(reader, list);
    for (size_t i = 0; i < list->count; i++)
        link_results(reader, i, list->items[i]);
    reader->origin->uses_seed = reader->seed->used;
}
