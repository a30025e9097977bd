// USER-ASSIGNMENT - NAME - TIME, as a folder for each attempt or followed by " - FILE". TIME is like "Sep 24,
// 2026 926 PM". A group's has the group's number, and its name before that of the member who handed in. USER
// is not in the gradebook's export, so people are matched by name. Feedback comes back under the same names.

#include "intake/layout.h"
#include "intake/naming.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define JOINER " - "

// The clock has lost its colon, which no file's name may have, or has an underscore for it.
static bool read_time(struct arena *arena, const char *text, struct moment *at)
{
    size_t end = strlen(text);
    while (end > 0 && !isdigit((unsigned char)text[end - 1]))
        end--;
    if (end < strlen(" 926"))
        return false;
    int hours_end = (int)end - 2 - (text[end - 3] == '_');
    return moment_parse_start(arena_printf(arena, "%.*s:%s", hours_end, text, text + end - 2), at);
}

static bool read_label(struct arena *arena, const char *name, bool is_folder, struct label *label)
{
    size_t user = strspn(name, DIGITS),
           assignment = user && name[user] == '-' ? strspn(name + user + 1, DIGITS) : 0;
    if (assignment == 0 || !starts_with(name + user + 1 + assignment, JOINER))
        return false;
    // The parts up to the time, or where that is in an unknown language, all but the last.
    const char *next = name + user + 1 + assignment + strlen(JOINER), *file = NULL;
    size_t names = 0;
    for (bool is_time = false; next && !is_time;) {
        const char *end = strstr(next, JOINER);
        const char *part = arena_strndup(arena, next, end ? (size_t)(end - next) : strlen(next));
        const char *plain = ends_with(part, ")") ? naming_without_copy_number(arena, part) : NULL;
        is_time = names > 0 && read_time(arena, plain ? plain : part, &label->hand_in.at);
        label->hand_in.order = is_time ? label->hand_in.at.seconds + (plain != NULL) : 0;
        if (names == 0)
            label->person.name = part;
        names += !is_time && (end || names == 0);
        file = is_time ? end ? end + strlen(JOINER) : NULL : next;
        next = end ? end + strlen(JOINER) : NULL;
    }
    label->person.id = arena_strndup(arena, name, user);
    label->person.platform = "Brightspace";
    label->is_group = names > 1 && *label->hand_in.at.text;
    label->name = is_folder || !file ? "" : arena_strdup(arena, file);
    label->hand_in.feedback_prefix = is_folder
                                         ? arena_printf(arena, "%s/", name)
                                         : arena_strndup(arena, name, strlen(name) - strlen(label->name));
    return *label->person.name && (is_folder || *label->name);
}

const struct platform platform_brightspace = {"Brightspace", .read_label = read_label};
