// TITLE_USER_attempt_YYYY-MM-DD-HH-MM-SS_FILE, and the same up to the time with .txt for the attempt's
// receipt. Both TITLE and USER may hold underscores, so it takes the receipt or the whole class to part them.

#include "base/text.h"
#include "intake/layout.h"

#define MARK "_attempt_"
#define STAMP_SIZE (sizeof "2026-01-31-23-59-59" - 1)

static const char receipt[] = "is Blackboard's receipt for an attempt";

static bool read_label(struct arena *arena, const char *name, bool is_folder, struct label *label)
{
    (void)is_folder;
    for (const char *mark = strstr(name, MARK); mark; mark = strstr(mark + 1, MARK)) {
        const char *stamp = mark + strlen(MARK);
        if (mark == name || strlen(stamp) < STAMP_SIZE ||
            !moment_parse(arena_strndup(arena, stamp, STAMP_SIZE), &label->hand_in.at))
            continue;
        const char *rest = stamp + STAMP_SIZE;
        label->person.name = arena_strndup(arena, name, (size_t)(mark - name));
        label->hand_in.order = label->hand_in.at.seconds;
        label->name = *rest == '_' ? arena_strdup(arena, rest + 1) : is_folder ? "" : "receipt.txt";
        label->ignored = strcmp(rest, ".txt") == 0 ? receipt : NULL;
        return true;
    }
    return false;
}

// Its first line is "Name: FULL NAME (USER)", with the first word in the site's language.
static bool name_from_receipt(struct arena *arena, struct bytes text, struct person *person)
{
    struct bytes line;
    if (!bytes_next_line(&text, &line) || !text_is_utf8(line))
        return false;
    const char *colon = memchr(line.data, ':', line.size), *open = memrchr(line.data, '(', line.size),
               *close = memrchr(line.data, ')', line.size);
    if (!open || !close || close <= open + 1)
        return false;
    const char *user = arena_strndup(arena, open, (size_t)(close - open)) + 1;
    size_t size = strlen(person->name);
    if (!ends_with(person->name, user) || size == strlen(user) ||
        person->name[size - strlen(user) - 1] != '_')
        return false;
    person->name = user;
    if (colon && colon + 2 < open)
        strings_add(arena, &person->aliases, arena_strndup(arena, colon + 2, (size_t)(open - colon - 3)));
    return true;
}

static bool name_from_receipts(struct arena *arena, const struct download *download, struct student *student)
{
    bool named = false;
    for (size_t i = 0; !named && i < student->files.count; i++) {
        struct arena *scratch = arena_new();
        struct bytes text;
        named = student->files.items[i]->reason == receipt &&
                download_read(scratch, download, student->files.items[i], KIB, &text) &&
                name_from_receipt(arena, text_decode(scratch, text), &student->person);
        arena_free(scratch);
    }
    return named;
}

// The longest start that all share and that ends in an underscore, or less if that is an exercise's name.
static const char *shared_title(struct arena *arena, const struct download *download)
{
    char *title = arena_strdup(arena, download->students[0]->person.name);
    for (size_t i = 1; i < download->student_count; i++) {
        size_t same = 0;
        while (title[same] && title[same] == download->students[i]->person.name[same])
            same++;
        title[same] = '\0';
    }
    *(strrchr(title, '_') ? strrchr(title, '_') + 1 : title) = '\0';
    const char *longest = NULL;
    for (size_t i = 0; i < download->options.exercises.count; i++) {
        const char *start = arena_printf(arena, "%s_", download->options.exercises.items[i]);
        if (starts_with(title, start) && (!longest || strlen(start) > strlen(longest)))
            longest = start;
    }
    return longest ? longest : title;
}

static bool name_students(struct arena *arena, struct download *download, struct error *error)
{
    (void)error;
    const char *title = shared_title(arena, download);
    bool *named = ARENA_ARRAY(arena, bool, download->student_count);
    for (size_t i = 0; i < download->student_count; i++) {
        struct person *person = &download->students[i]->person;
        const char *whole = person->name;
        if ((named[i] = name_from_receipts(arena, download, download->students[i])))
            title = arena_strndup(arena, whole, strlen(whole) - strlen(person->name));
    }
    for (size_t i = 0; i < download->student_count; i++) {
        struct person *person = &download->students[i]->person;
        const char *last = strrchr(person->name, '_');
        if (!named[i] && *title && starts_with(person->name, title) && person->name[strlen(title)])
            person->name += strlen(title);
        else if (!named[i] && last && last[1])
            person->name = last + 1;
        strings_add(arena, &person->accounts, person->name);
    }
    return true;
}

const struct platform platform_blackboard = {"Blackboard", .read_label = read_label,
                                             .name_students = name_students};
