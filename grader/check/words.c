#include "check/words.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

enum {
    MOST_FORMS = 6, // of one pattern
    LONGEST_PATTERN = 400,
};

const char *words_for_range(struct arena *arena, struct range range)
{
    if (range.least == range.most)
        return range.least ? arena_printf(arena, "exactly %" PRId64, range.least) : "none";
    if (range.most == INT64_MAX)
        return arena_printf(arena, "at least %" PRId64, range.least);
    if (range.least == 0)
        return arena_printf(arena, "at most %" PRId64, range.most);
    return arena_printf(arena, "%" PRId64 " to %" PRId64, range.least, range.most);
}

const char *words_for_size(struct arena *arena, const uint32_t size[3])
{
    if (size[2] != 1)
        return arena_printf(arena, "dim3(%u, %u, %u)", size[0], size[1], size[2]);
    return size[1] != 1 ? arena_printf(arena, "dim3(%u, %u)", size[0], size[1])
                        : arena_printf(arena, "%u", size[0]);
}

const char *words_for_launch(struct arena *arena, const uint32_t grid[3], const uint32_t block[3])
{
    return arena_printf(arena, "<<<%s, %s>>>", words_for_size(arena, grid), words_for_size(arena, block));
}

const char *words_for_streams(struct arena *arena, uint64_t count)
{
    return count ? arena_printf(arena, "in %" PRIu64 " stream%s of its own", count, text_plural(count))
                 : "only in the default stream";
}

const char *words_for_times(struct arena *arena, uint64_t count)
{
    return count == 1 ? "once" : arena_printf(arena, "%" PRIu64 " times", count);
}

const char *words_for_number(struct arena *arena, double number)
{
    return arena_printf(arena, number == floor(number) || fabs(number) >= 1000 ? "%.0f" : "%.4g", number);
}

const char *words_for_demand(struct arena *arena, const struct demand *demand)
{
    static const char *const relations[] = {
        [DEMAND_EQUAL] = "exactly",         [DEMAND_UNEQUAL] = "anything but", [DEMAND_LESS] = "less than",
        [DEMAND_AT_MOST] = "at most",       [DEMAND_GREATER] = "more than",    [DEMAND_AT_LEAST] = "at least",
        [DEMAND_MULTIPLE] = "a multiple of"};
    if (demand->bound == 0 && demand->relation == DEMAND_EQUAL)
        return "none";
    return arena_printf(arena, "%s %s", relations[demand->relation], words_for_number(arena, demand->bound));
}

// A pattern is spelled out by a small reader of the forms that rubrics use. Whatever may be left out is.

struct speller {
    struct arena *arena;
    const char *at;
    bool gave_up;
};

static struct strings one_form(struct speller *speller, const char *text)
{
    struct strings forms = {0};
    strings_add(speller->arena, &forms, text);
    return forms;
}

static struct strings spell_choice(struct speller *speller);

// class = "[" characters "]"
static const char *spell_class(struct speller *speller)
{
    const char *start = speller->at, *end = start + (*start != '\0');
    for (; *end && *end != ']'; end++)
        end += *end == '\\' && end[1];
    speller->gave_up |= !*end;
    speller->at = end + (*end != '\0');
    const char *members = arena_strndup(speller->arena, start, (size_t)(end - start));
    if (*members == '^' || strstr(members, "a-") || strstr(members, "A-") || strstr(members, "\\w"))
        return "...";
    if (strstr(members, "0-9") || strstr(members, "1-9") || strstr(members, "\\d"))
        return "<number>";
    return *members == '\\' ? " " : arena_strndup(speller->arena, members, 1);
}

static const char *spell_escape(struct speller *speller)
{
    char letter = *speller->at;
    speller->at += letter != '\0';
    if (!isalnum((unsigned char)letter))
        return arena_strndup(speller->arena, &letter, 1);
    speller->gave_up |= !strchr("dwSshtnRbBAzZ", letter);
    return letter == 'd' ? "<number>" : strchr("wS", letter) ? "..." : strchr("shtnR", letter) ? " " : "";
}

// atom = "(" choice ")" | class | "\" character | character
static struct strings spell_atom(struct speller *speller)
{
    char first = *speller->at++;
    if (first != '(')
        return one_form(speller, first == '['          ? spell_class(speller)
                                 : first == '\\'       ? spell_escape(speller)
                                 : first == '.'        ? "..."
                                 : strchr("^$", first) ? ""
                                                       : arena_strndup(speller->arena, &first, 1));
    if (*speller->at == '?') {
        speller->at += 1 + strspn(speller->at + 1, "ism");
        speller->gave_up |= *speller->at != ':' && *speller->at != ')';
        speller->at += *speller->at == ':';
    }
    struct strings forms = spell_choice(speller);
    speller->gave_up |= *speller->at != ')';
    speller->at += *speller->at == ')';
    return forms;
}

// Takes a repeat, if one follows, and says whether it allows none.
static bool skip_repeat(struct speller *speller)
{
    const char *at = speller->at;
    size_t size = *at == '{' && isdigit((unsigned char)at[1]) && strchr(at, '}') ? strcspn(at, "}") + 1
                                                                                 : *at && strchr("*+?", *at);
    speller->at += size + (size && at[size] && strchr("?+", at[size]));
    return size && (*at == '*' || *at == '?' || starts_with(at, "{0"));
}

static const char *join_forms(struct arena *arena, const char *left, const char *right)
{
    if (strcmp(right, "<number>") == 0 && ends_with(left, "<number>."))
        return arena_strndup(arena, left, strlen(left) - 1);
    bool repeats = (strcmp(right, "<number>") == 0 || strcmp(right, "...") == 0) && ends_with(left, right);
    return repeats ? left : arena_printf(arena, "%s%s", left, right);
}

// choice = sequence ("|" sequence)*;  sequence = (atom repeat?)*
static struct strings spell_choice(struct speller *speller)
{
    struct strings all = {0}, forms = one_form(speller, "");
    while (*speller->at && *speller->at != ')' && !speller->gave_up) {
        if (*speller->at == '|') {
            speller->at++;
            strings_extend(speller->arena, &all, forms);
            forms = one_form(speller, "");
            continue;
        }
        struct strings next = spell_atom(speller), joined = {0};
        if (skip_repeat(speller) && strcmp(next.items[0], "...") != 0)
            continue;
        for (size_t i = 0; i < forms.count * next.count; i++)
            strings_add(speller->arena, &joined,
                        join_forms(speller->arena, forms.items[i / next.count], next.items[i % next.count]));
        forms = joined;
        speller->gave_up |= forms.count > MOST_FORMS;
    }
    strings_extend(speller->arena, &all, forms);
    return all;
}

const char *words_for_pattern(struct arena *arena, const struct pattern *pattern)
{
    struct speller speller = {arena, pattern->text, strlen(pattern->text) > LONGEST_PATTERN};
    struct strings forms = spell_choice(&speller), quoted = {0};
    for (size_t i = 0; i < forms.count; i++) {
        const char *form = arena_printf(arena, "\"%s\"", forms.items[i]);
        speller.gave_up |= !forms.items[i][strspn(forms.items[i], ". ")];
        if (!strings_contain(quoted, form))
            strings_add(arena, &quoted, form);
    }
    return speller.gave_up || *speller.at || quoted.count > MOST_FORMS ? NULL
                                                                       : strings_join(arena, quoted, " or ");
}
