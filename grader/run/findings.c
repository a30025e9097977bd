#include "run/findings.h"

#include "cxx/functions.h"

#include <stdlib.h>

// Threads that overrun their part of a buffer meet other threads' elements before one leaves the buffer.
static bool may_cause(const struct finding *cause, const struct finding *effect)
{
    if (cause->kind != FINDING_OUT_OF_BOUNDS || cause->advice || !cause->kernel)
        return false;
    // That part may be what a copy in another stream is working on.
    if (!effect->kernel)
        return effect->kind == FINDING_GLOBAL_RACE;
    return strcmp(cause->kernel, effect->kernel) == 0 &&
           (effect->kind == FINDING_GLOBAL_RACE || effect->kind == FINDING_SHARED_RACE || effect->advice);
}

static void put_causes_first(struct finding *findings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct finding cause = findings[i];
        size_t effect = 0;
        while (effect < i && !may_cause(&cause, &findings[effect]))
            effect++;
        memmove(&findings[effect + 1], &findings[effect], (i - effect) * sizeof *findings);
        findings[effect] = cause;
    }
}

// The device ends a message with the arguments: "... argument 2 of scale." becomes "... argument 2 of scale
// (out)."
static void name_parameters(struct arena *arena, const struct program *program, struct finding *finding)
{
    static const char word[] = " argument ";
    const char *at = strstr(finding->message, word);
    size_t length = strlen(finding->message);
    if (!at || !finding->kernel || finding->message[length - 1] != '.' ||
        !(strstr(at, arena_printf(arena, " of %s.", finding->kernel)) || strstr(at, " of the launch ")))
        return;
    struct strings parameters =
                       functions_parameters(arena, program->sources, program->source_count, finding->kernel),
                   names = {0};
    for (; at; at = strstr(at + 1, word)) {
        unsigned long number = strtoul(at + strlen(word), NULL, 10);
        if (number == 0 || number > parameters.count || !*parameters.items[number - 1])
            return;
        strings_add(arena, &names, parameters.items[number - 1]);
    }
    finding->message = arena_printf(arena, "%.*s (`%s`).", (int)length - 1, finding->message,
                                    strings_join(arena, names, "` and `"));
}

void findings_finish(struct arena *arena, const struct program *program, struct observation *observation)
{
    put_causes_first(observation->findings, observation->finding_count);
    for (size_t i = 0; i < observation->finding_count; i++)
        name_parameters(arena, program, &observation->findings[i]);
}
