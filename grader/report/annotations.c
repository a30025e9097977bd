#include "report/annotations.h"

#include "report/prose.h"

static struct annotation *add(struct arena *arena, struct annotations *list, enum annotation_level level,
                              struct place place, const char *title, const char *message, const char *remedy)
{
    const char *text = remedy ? arena_printf(arena, "%s\n%s", message, remedy) : message;
    struct annotation *added = ARENA_PUSH(arena, list->items, list->count);
    *added = (struct annotation){level, place, .title = title, .brief = text, .whole = text};
    return added;
}

// A notebook's cells are no files, so there the cell and its line go into the title.
static void give_real_file(struct arena *arena, const struct result *result, struct annotation *annotation)
{
    struct place *place = &annotation->place;
    if (!place->file)
        *place = (struct place){.file = result->file ? result->file : result->exercise};
    const char *real = prose_real_file(arena, place->file);
    if (real != place->file && place->line) {
        annotation->title = arena_printf(arena, "%s, in%s, line %u", annotation->title,
                                         place->file + strlen(real), place->line);
        place->line = annotation->column = 0;
    }
    *place = (struct place){.file = prose_path(arena, result->folder, real),
                            .line = place->line ? place->line : 1};
}

struct annotations annotations_of(struct arena *arena, const struct result *result)
{
    struct annotations list = {0};
    if (result->reason)
        add(arena, &list, LEVEL_ERROR, (struct place){0}, "Could not grade", result->reason, NULL);
    bool compiles = true;
    for (size_t i = 0; i < result->diagnostic_count && !result->diagnostics[i].warning;
         i++, compiles = false) {
        const struct diagnostic *error = &result->diagnostics[i];
        add(arena, &list, LEVEL_ERROR, error->place, "Does not compile", error->message, error->remedy)
            ->column = error->column;
    }
    for (size_t i = 0; compiles && i < result->check_count; i++) {
        const struct check_result *check = &result->checks[i];
        if (check->verdict != VERDICT_FAILED || check->same_cause)
            continue;
        const struct explanation *why = &check->shown;
        struct annotation *added = add(arena, &list, LEVEL_ERROR, why->place, check->name,
                                       why->message ? why->message : "This check failed.", why->remedy);
        if (why->message)
            added->whole = prose_of_check(arena, result, check);
    }
    for (size_t i = 0; i < result->finding_count; i++) {
        const struct finding *finding = &result->findings[i];
        if (!prose_is_shown(result, finding))
            add(arena, &list, finding->advice ? LEVEL_NOTICE : LEVEL_WARNING, finding->place,
                finding_kind_name(finding->kind), finding->message, finding->remedy);
    }
    for (size_t i = 0; i < list.count; i++)
        give_real_file(arena, result, &list.items[i]);
    return list;
}
