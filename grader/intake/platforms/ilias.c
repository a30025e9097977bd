// FAMILY_GIVEN_LOGIN_NUMBER, as a folder, with underscores for spaces and without accents. A team's are under
// "Team NUMBER/", which has a folder only for the members who uploaded something.

#include "intake/layout.h"

#include <ctype.h>

#define DIGITS "0123456789"

static bool read_label(struct arena *arena, const char *name, bool is_folder, struct label *label)
{
    struct strings words = {0};
    for (char *rest = arena_strdup(arena, name), *word; (word = strsep(&rest, "_"));)
        strings_add(arena, &words, word);
    if (!is_folder || words.count < 4)
        return false;
    const char *number = words.items[--words.count];
    if (strlen(number) < 2 || number[strspn(number, DIGITS)] || *number == '0' || !*words.items[0] ||
        !*words.items[words.count - 1] || strchr(name, ' '))
        return false;
    label->person = (struct person){.id = number, .platform = "ILIAS"};
    strings_add(arena, &label->person.aliases, arena_strdup(arena, name));
    // With more than three words, any of the later ones may begin the login.
    for (size_t split = 2; split < words.count; split++) {
        label->person.name = strings_join(arena, (struct strings){words.items, split}, " ");
        strings_add(arena, &label->person.aliases, label->person.name);
        strings_add(arena, words.count == 3 ? &label->person.accounts : &label->person.aliases,
                    strings_join(arena, (struct strings){words.items + split, words.count - split}, "_"));
    }
    return true;
}

static bool name_students(struct arena *arena, struct download *download, struct error *error)
{
    (void)arena, (void)error;
    for (size_t i = 0; i < download->student_count; i++) {
        struct student *student = download->students[i];
        const char *path = student->files.count ? student->files.items[0]->path : "",
                   *team = strstr(path, "Team");
        student->is_group = team && strchr(" _", team[4]) && team[4] && isdigit((unsigned char)team[5]) &&
                            team < strstr(path, student->person.aliases.items[0]);
    }
    return true;
}

const struct platform platform_ilias = {"ILIAS", .has_common_names = true, .has_one_label_each = true,
                                        .read_label = read_label, .name_students = name_students};
