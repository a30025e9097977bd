// Each person yields keys at several strengths. The strongest at which a wanted person meets anyone decides.

#include "intake/person.h"

#include "base/map.h"
#include "base/text.h"

#include <utf8proc.h>

enum strength {
    BY_ID,
    BY_ACCOUNT,
    BY_EXACT_NAME,
    BY_NAME,
    BY_LIKENESS,
    BY_ID_AS_NAME, // one of the two is named by nothing but the other's number
    STRENGTH_COUNT
};

static const enum person_match matches[STRENGTH_COUNT] = {
    PERSON_BY_ID, PERSON_BY_ACCOUNT, PERSON_BY_NAME, PERSON_BY_NAME, PERSON_BY_LIKENESS, PERSON_BY_LIKENESS};

// One of the people who have a key.
struct holder {
    size_t person;
    const struct holder *next;
};

struct person_index {
    const struct person *people;
    struct map *holders[STRENGTH_COUNT];
};

// The runs of letters and digits, without case.
static struct strings words_of(struct arena *arena, const char *text, bool keep_accents)
{
    struct strings words = {0};
    struct buffer word = {0};
    const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)text_fold(arena, text);
    for (int32_t character = ' '; character;) {
        at += utf8proc_iterate(at, -1, &character);
        utf8proc_category_t category = utf8proc_category(character);
        if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO) {
            int32_t parts[8] = {character == 0x131 && !keep_accents ? 'i' : character}; // the dotless i
            utf8proc_ssize_t count = 1;
            if (!keep_accents)
                count = utf8proc_decompose_char(parts[0], parts, COUNT_OF(parts),
                                                UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK, NULL);
            for (utf8proc_ssize_t i = 0; i < count && (size_t)i < COUNT_OF(parts); i++) {
                utf8proc_uint8_t spelling[4];
                buffer_add(&word, spelling, (size_t)utf8proc_encode_char(parts[i], spelling));
            }
        } else if (word.size) {
            strings_add(arena, &words, buffer_take(&word, arena).data);
        }
    }
    buffer_free(&word);
    return words;
}

char *person_squash(struct arena *arena, const char *text)
{
    return strings_join(arena, words_of(arena, text, true), "");
}

// Turning the words round covers "Given Family", "Family, Given" and Canvas's "familygiven".
static void add_likenesses(struct arena *arena, const char *name, struct strings *keys)
{
    enum {
        MOST_TURNS = 8
    };
    struct strings words = words_of(arena, name, false);
    if (strpbrk(name, "0123456789")) { // "student-1-12" is not "student-11-2", nor "s-12-1"
        strings_add(arena, keys, strings_join(arena, words, " "));
        if (words.count > 2)
            return;
    }
    for (size_t turn = 0; turn < words.count && turn < MOST_TURNS; turn++) {
        struct strings turned = {0};
        for (size_t i = 0; i < words.count; i++)
            strings_add(arena, &turned, words.items[(i + turn) % words.count]);
        strings_add(arena, keys, strings_join(arena, turned, ""));
    }
}

static void add_account(struct arena *arena, const char *account, struct strings *keys)
{
    const char *folded = text_fold(arena, account);
    size_t zeros = strspn(folded, "0");
    // Spreadsheets drop a number's leading zeros.
    strings_add(arena, keys, folded[strspn(folded, "0123456789")] ? folded : folded + zeros);
}

static void add_name_keys(struct arena *arena, const char *name, enum strength strength, struct strings *keys)
{
    if (strength == BY_EXACT_NAME)
        strings_add(arena, keys, name);
    else if (strength == BY_NAME)
        strings_add(arena, keys, strings_join(arena, words_of(arena, name, true), " "));
    else
        add_likenesses(arena, name, keys);
}

static struct strings keys_of(struct arena *arena, const struct person *person, enum strength strength,
                              bool is_wanted)
{
    struct strings keys = {0};
    if (strength == BY_ID) {
        if (person->id && person->platform)
            strings_add(arena, &keys, arena_printf(arena, "%s %s", person->platform, person->id));
    } else if (strength == BY_ID_AS_NAME) {
        strings_add(arena, &keys, arena_printf(arena, "%d %s", is_wanted, person->name));
        if (person->id)
            strings_add(arena, &keys, arena_printf(arena, "%d %s", !is_wanted, person->id));
    } else if (strength == BY_ACCOUNT) {
        for (size_t i = 0; i < person->accounts.count; i++)
            add_account(arena, person->accounts.items[i], &keys);
    } else {
        add_name_keys(arena, person->name, strength, &keys);
        for (size_t i = 0; strength != BY_EXACT_NAME && i < person->aliases.count; i++)
            add_name_keys(arena, person->aliases.items[i], strength, &keys);
        // A folder or a file may be named by a login, an address's first part or a number.
        for (size_t i = 0; strength != BY_EXACT_NAME && i < person->accounts.count; i++) {
            const char *account = person->accounts.items[i];
            size_t size = strength == BY_NAME ? strlen(account) : strcspn(account, "@");
            add_name_keys(arena, arena_strndup(arena, account, size), strength, &keys);
        }
    }
    return keys;
}

struct person_index *person_index_new(struct arena *arena, const struct person *people, size_t count)
{
    struct person_index *index = ARENA_NEW(arena, struct person_index);
    index->people = people;
    for (enum strength strength = 0; strength < STRENGTH_COUNT; strength++) {
        index->holders[strength] = map_new(arena);
        for (size_t person = 0; person < count; person++) {
            struct arena *scratch = arena_new();
            struct strings keys = keys_of(scratch, &people[person], strength, false);
            for (size_t i = 0; i < keys.count; i++) {
                if (!*keys.items[i])
                    continue;
                void **first =
                    map_slot(index->holders[strength], bytes_of(arena_strdup(arena, keys.items[i])));
                struct holder *holder = ARENA_NEW(arena, struct holder);
                *holder = (struct holder){person, *first};
                *first = holder;
            }
            arena_free(scratch);
        }
    }
    return index;
}

// Namesakes whom the platform numbers differently. Moodle numbers people anew for each assignment, so this
// also keeps one assignment's marks out of another's worksheet.
static bool are_distinct(const struct person *a, const struct person *b)
{
    return a->id && b->id && a->platform && b->platform && strcmp(a->platform, b->platform) == 0 &&
           strcmp(a->id, b->id) != 0;
}

static enum person_match find_at(const struct person_index *index, const struct person *wanted,
                                 enum strength strength, size_t *found)
{
    struct arena *arena = arena_new();
    struct strings texts = keys_of(arena, wanted, strength, true);
    enum person_match match = PERSON_UNKNOWN;
    for (size_t i = 0; i < texts.count; i++) {
        for (const struct holder *holder = map_find(index->holders[strength], bytes_of(texts.items[i]));
             holder && match != PERSON_AMBIGUOUS; holder = holder->next) {
            if (are_distinct(wanted, &index->people[holder->person]))
                continue;
            match =
                match == PERSON_UNKNOWN || *found == holder->person ? matches[strength] : PERSON_AMBIGUOUS;
            *found = holder->person;
        }
    }
    arena_free(arena);
    return match;
}

enum person_match person_find(const struct person_index *index, const struct person *wanted, size_t *found)
{
    enum person_match match = PERSON_UNKNOWN;
    for (enum strength strength = 0; strength < STRENGTH_COUNT && match == PERSON_UNKNOWN; strength++)
        match = find_at(index, wanted, strength, found);
    return match;
}

// The same line, written twice.
static bool are_same(const struct person *a, const struct person *b)
{
    bool same = strcmp(a->name, b->name) == 0 && strcmp(a->id ? a->id : "", b->id ? b->id : "") == 0 &&
                a->accounts.count == b->accounts.count;
    for (size_t i = 0; same && i < a->accounts.count; i++)
        same = strcmp(a->accounts.items[i], b->accounts.items[i]) == 0;
    return same;
}

struct person_pairing *person_pair(struct arena *arena, const struct person *people, size_t count,
                                   const struct person *wanted, size_t wanted_count)
{
    struct claim {
        enum person_match best;
        size_t by;
        bool contested;
    } *claims = ARENA_ARRAY(arena, struct claim, count);
    const struct person_index *index = person_index_new(arena, people, count);
    struct person_pairing *pairings = ARENA_ARRAY(arena, struct person_pairing, wanted_count);
    for (size_t i = 0; i < wanted_count; i++) {
        enum person_match match = pairings[i].match = person_find(index, &wanted[i], &pairings[i].found);
        if (match <= PERSON_AMBIGUOUS)
            continue;
        struct claim *claim = &claims[pairings[i].found];
        if (match > claim->best)
            *claim = (struct claim){match, i, false};
        else if (match == claim->best && match != PERSON_BY_ID && !are_same(&wanted[i], &wanted[claim->by]))
            claim->contested = true;
    }
    for (size_t i = 0; i < wanted_count; i++) {
        if (pairings[i].match <= PERSON_AMBIGUOUS)
            continue;
        const struct claim *claim = &claims[pairings[i].found];
        if (pairings[i].match < claim->best)
            pairings[i].match = PERSON_UNKNOWN;
        else if (claim->contested)
            pairings[i].match = PERSON_AMBIGUOUS;
    }
    return pairings;
}
