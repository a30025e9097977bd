#include "course/verify.h"

#include "base/text.h"

#define VERIFICATION_VERSION 1

static void add_indented(struct buffer *out, struct strings texts)
{
    for (size_t i = 0; i < texts.count; i++) {
        struct bytes rest = bytes_of(texts.items[i]);
        for (struct bytes line; bytes_next_line(&rest, &line);)
            if (line.size)
                buffer_printf(out, "    %.*s\n", (int)line.size, line.data);
    }
}

static const char *summary(struct arena *arena, const struct verification *verification)
{
    struct strings parts = {0};
    if (verification->solution.check_count)
        strings_add(arena, &parts,
                    arena_printf(arena, "solution %g/%g", verification->solution.score,
                                 verification->solution.max_score));
    if (verification->starter.check_count)
        strings_add(arena, &parts,
                    arena_printf(arena, "starter %g/%g", verification->starter.score,
                                 verification->starter.max_score));
    const size_t *counts = verification->mutant_counts;
    size_t tried = verification->mutants.count - counts[MUTANT_NOT_COMPILED] - counts[MUTANT_NOT_APPLICABLE];
    if (tried)
        strings_add(arena, &parts,
                    arena_printf(arena, "%zu of %zu mutant%s caught", counts[MUTANT_CAUGHT], tried,
                                 text_plural(tried)));
    if (counts[MUTANT_HARMLESS])
        strings_add(arena, &parts, arena_printf(arena, "%zu harmless", counts[MUTANT_HARMLESS]));
    return strings_join(arena, parts, ", ");
}

static enum verdict verdict_of(const struct verification *verification)
{
    return verification->status == EXIT_PASSED     ? VERDICT_PASSED
           : verification->status == EXIT_UNGRADED ? VERDICT_UNGRADED
                                                   : VERDICT_FAILED;
}

const char *verification_text(struct arena *arena, const struct verification *verification, int name_width)
{
    static const char *const words[] = {
        [VERDICT_PASSED] = "ok", [VERDICT_FAILED] = "FAILED", [VERDICT_UNGRADED] = "UNGRADED"};
    const char *name = text_printable(arena, bytes_of(verification->exercise->name)),
               *figures = summary(arena, verification);
    int padding = name_width - (int)text_width(name);
    struct buffer out = {0};
    buffer_printf(&out, "%s%*s  %-*s%s\n", name, padding > 0 ? padding : 0, "", *figures ? 9 : 0,
                  words[verdict_of(verification)], figures);
    add_indented(&out, verification->problems);
    add_indented(&out, verification->notes);
    return buffer_take(&out, arena).data;
}

static json_t *grade_json(const struct result *result)
{
    return result->check_count ? result_to_json(result, true) : json_null();
}

json_t *verification_json(const struct verification *verification)
{
    static const char *const statuses[] = {
        [MUTANT_CAUGHT] = "caught",     [MUTANT_SURVIVED] = "survived",
        [MUTANT_HARMLESS] = "harmless", [MUTANT_NOT_COMPILED] = "not-compiled",
        [MUTANT_UNGRADED] = "ungraded", [MUTANT_NOT_APPLICABLE] = "not-applicable"};
    json_t *mutants = json_array();
    for (size_t i = 0; i < verification->mutants.count; i++) {
        const struct mutant *mutant = &verification->mutants.items[i];
        json_array_append_new(mutants,
                              json_pack("{so si so ss so}", "file",
                                        json_text(verification->mutants.original.files[mutant->file].name),
                                        "line", (int)mutant->line, "mutant", json_text(mutant->label),
                                        "status", statuses[verification->mutant_statuses[i]], "reason",
                                        json_text(mutant->harmless)));
    }
    return json_pack("{si so ss so so so so so}", "version", VERIFICATION_VERSION, "exercise",
                     json_text(verification->exercise->name), "status",
                     verdict_name(verdict_of(verification)), "problems", json_strings(verification->problems),
                     "notes", json_strings(verification->notes), "solution",
                     grade_json(&verification->solution), "starter", grade_json(&verification->starter),
                     "mutants", mutants);
}
