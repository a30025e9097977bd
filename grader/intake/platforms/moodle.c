// NAME_NUMBER_assignsubmission_file, as a folder with or without a last underscore, or before a file's own
// name. The number is the participant's in this assignment, or the group's. Other plugins stand for "file".
// Feedback comes back in a folder of the same name.

#include "intake/layout.h"

#include <ctype.h>

#define MARK "_assignsubmission_"

static bool read_label(struct arena *arena, const char *name, bool is_folder, struct label *label)
{
    const char *mark = strstr(name, MARK);
    if (!mark || mark == name)
        return false;
    const char *number = mark, *plugin = mark + strlen(MARK), *rest = plugin + strcspn(plugin, "_");
    while (number > name && isdigit((unsigned char)number[-1]))
        number--;
    bool numbered = number < mark && number > name + 1 && number[-1] == '_';
    label->person.name = arena_strndup(arena, name, (size_t)((numbered ? number - 1 : mark) - name));
    label->person.platform = "Moodle";
    if (numbered) {
        label->person.id = arena_strndup(arena, number, (size_t)(mark - number));
        label->hand_in.feedback_prefix = arena_printf(arena, "%.*s" MARK "file%s/", (int)(mark - name), name,
                                                      is_folder && !*rest ? "" : "_");
    }
    if (numbered && strcmp(label->person.name, "Participant") == 0) // blind marking
        label->person.name = arena_printf(arena, "Participant %s", label->person.id);
    label->name = arena_strdup(arena, rest + (*rest == '_'));
    if (starts_with(plugin, "onlinetext"))
        label->ignored = "is online text, not an uploaded file";
    return is_folder || *label->name;
}

const struct platform platform_moodle = {"Moodle", .read_label = read_label};
