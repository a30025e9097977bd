// NAME[_LATE]_USER_ATTACHMENT_FILE, or [LATE_]anon_CODE_ATTACHMENT_FILE. NAME may hold underscores. Text and
// links end in _text.html and _link.html in place of the attachment. Attachments are numbered as they come.
// A group's NAME is the group's, with one member as USER. Feedback that is uploaded again goes by the first
// two numbers between underscores in its name.

#include "intake/layout.h"
#include "intake/naming.h"

#include <stdlib.h>

#define DIGITS "0123456789"

static bool is_entry(const char *text)
{
    return strcmp(text, "text.html") == 0 || strcmp(text, "link.html") == 0;
}

// 0 unless the text is "ATTACHMENT_FILE".
static size_t attachment_digits(const char *text)
{
    size_t digits = strspn(text, DIGITS);
    return text[digits] == '_' && text[digits + 1] ? digits : 0;
}

// What follows the user.
static bool read_upload(struct arena *arena, const char *text, struct label *label)
{
    size_t digits = attachment_digits(text);
    if (is_entry(text)) {
        label->name = arena_strdup(arena, text);
        label->ignored = "is a text or link entry, not an uploaded file";
        return true;
    }
    if (digits == 0)
        return false;
    label->hand_in.order = strtoll(text, NULL, 10);
    label->name = arena_strdup(arena, text + digits + 1);
    label->plain_name = naming_without_copy_number(arena, label->name);
    return true;
}

static const char *feedback_prefix(struct arena *arena, const char *owner, const struct label *label)
{
    return label->ignored ? NULL : arena_printf(arena, "%s_%lld_", owner, (long long)label->hand_in.order);
}

static bool read_anonymous(struct arena *arena, const char *name, struct label *label)
{
    bool late = starts_with(name, "LATE_");
    name += late ? strlen("LATE_") : 0;
    const char *end = starts_with(name, "anon_") ? strchr(name + strlen("anon_"), '_') : NULL;
    if (!end || !read_upload(arena, end + 1, label))
        return false;
    label->person.name = arena_strndup(arena, name, (size_t)(end - name));
    strings_add(arena, &label->person.aliases, label->person.name + strlen("anon_"));
    label->hand_in.feedback_prefix = feedback_prefix(arena, label->person.name, label);
    label->hand_in.lateness = late ? LATENESS_LATE : LATENESS_ON_TIME;
    return true;
}

// `mark` is the underscore before the user's number, and the name is the first `size` bytes.
static bool read_user(struct arena *arena, const char *name, size_t size, const char *mark,
                      struct label *label)
{
    size_t digits = strspn(mark + 1, DIGITS);
    if (digits == 0 || mark[1 + digits] != '_' || !read_upload(arena, mark + digits + 2, label))
        return false;
    label->person.id = arena_strndup(arena, mark + 1, digits);
    label->person.platform = "Canvas";
    label->person.name = size ? arena_strndup(arena, name, size) : label->person.id;
    const char *letters = person_squash(arena, label->person.name); // "team_1" would pass for user 1
    label->hand_in.feedback_prefix =
        feedback_prefix(arena,
                        arena_printf(arena, "%s_%s", letters[strspn(letters, DIGITS)] ? letters : "student",
                                     label->person.id),
                        label);
    label->hand_in.lateness = name + size < mark ? LATENESS_LATE : LATENESS_ON_TIME;
    return true;
}

// A name may end in a number, and a file's may begin with one. Canvas's own have no leading zero, and are
// seldom shorter than three digits.
static const char *find_user(const char *name)
{
    enum {
        USUAL_DIGITS = 3
    };
    const char *best = NULL;
    size_t best_digits = 0;
    for (const char *mark = strchr(name, '_'); mark; mark = strchr(mark + 1, '_')) {
        size_t digits = strspn(mark + 1, DIGITS);
        const char *next = mark + 1 + digits;
        if (digits == 0 || *next != '_' || !(is_entry(next + 1) || attachment_digits(next + 1)))
            continue;
        digits = mark[1] == '0' ? 1 : digits < USUAL_DIGITS ? digits : USUAL_DIGITS;
        if (digits > best_digits) {
            best = mark;
            best_digits = digits;
        }
    }
    return best;
}

static bool read_label(struct arena *arena, const char *name, bool is_folder, struct label *label)
{
    if (is_folder && !naming_archive_suffix(name))
        return false;
    if (read_anonymous(arena, name, label))
        return true;
    // Names are in small letters, so LATE is the mark; older versions wrote it in small letters too.
    const char *late = strstr(name, "_LATE_") ? strstr(name, "_LATE_") : strstr(name, "_late_");
    const char *mark = find_user(name);
    if (late && (!mark || late < mark) &&
        read_user(arena, name, (size_t)(late - name), late + strlen("_LATE"), label))
        return true;
    return mark && read_user(arena, name, (size_t)(mark - name), mark, label);
}

const struct platform platform_canvas = {"Canvas", .pools_uploads = true, .has_common_names = true,
                                         .read_label = read_label};
