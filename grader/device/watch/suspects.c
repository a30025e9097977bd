#include "device/watch/suspects.h"

enum {
    MOST_SUSPECTS = 64, // of each kind, and as much advice
    MOST_PEEKS = 256,
};

enum rank {
    RANK_CERTAIN,
    RANK_PEEK,
    RANK_UNDEFINED,
    RANK_ADVICE,
    RANK_COUNT
};

struct suspect {
    struct suspect_key key;
    struct log_entry entry; // its count is what has not been logged yet
    enum log_point due;
    bool logged;
    uint64_t latest_target; // it may have gained others through a shared site
};

struct suspects {
    struct arena *arena;
    struct finding_log *log;
    struct suspect *items;
    size_t count;
    size_t latest;
    uint64_t offers;
    size_t counts[FINDING_KIND_COUNT][2];
    unsigned waiting; // a bit for each log_point
    struct {
        uint32_t site;
        enum peek peek;
    } peeks[MOST_PEEKS];
    size_t peek_count;
};

struct suspects *suspects_new(struct arena *arena, struct finding_log *log)
{
    struct suspects *suspects = ARENA_NEW(arena, struct suspects);
    suspects->arena = arena;
    suspects->log = log;
    return suspects;
}

uint64_t suspects_offers(const struct suspects *suspects)
{
    return suspects->offers;
}

static bool same_cause(const struct suspect_key *a, const struct suspect_key *b)
{
    if (a->kind != b->kind || a->advice != b->advice || a->peek_site != b->peek_site)
        return false;
    if (a->kernel != b->kernel)
        return a->spans_kernels && b->spans_kernels && a->target == b->target;
    for (size_t i = 0; i < 2; i++)
        if (a->sites[i] && (a->sites[i] == b->sites[0] || a->sites[i] == b->sites[1]))
            return true;
    return a->target == b->target;
}

bool suspects_repeat(struct suspects *suspects, const struct suspect_key *key, uint64_t count)
{
    suspects->offers++;
    for (size_t step = 0, i = suspects->latest; step < suspects->count; step++) {
        struct suspect *suspect = &suspects->items[i];
        if (same_cause(&suspect->key, key)) {
            suspect->entry.count += count;
            if (key->target != suspect->key.target)
                suspect->latest_target = key->target;
            suspects->waiting |= 1u << suspect->due;
            suspects->latest = i;
            return true;
        }
        i = i + 1 == suspects->count ? 0 : i + 1;
    }
    return suspects->counts[key->kind][key->advice] == MOST_SUSPECTS;
}

void suspects_add(struct suspects *suspects, const struct suspect_key *key, const struct log_entry *entry,
                  enum log_point due)
{
    suspects->offers++;
    struct suspect *suspect = ARENA_PUSH(suspects->arena, suspects->items, suspects->count);
    *suspect = (struct suspect){.key = *key, .entry = *entry, .due = due, .latest_target = key->target};
    suspect->entry.advice = key->advice;
    suspect->entry.count = entry->count ? entry->count : 1;
    suspects->counts[key->kind][key->advice]++;
    suspects->waiting |= 1u << due;
}

static size_t find_peek(const struct suspects *suspects, uint32_t site)
{
    size_t i = 0;
    while (i < suspects->peek_count && suspects->peeks[i].site != site)
        i++;
    return i;
}

void suspects_note_peek(struct suspects *suspects, uint32_t site, enum peek peek)
{
    suspects->offers++;
    size_t i = find_peek(suspects, site);
    if (i == MOST_PEEKS)
        return;
    suspects->peek_count += i == suspects->peek_count;
    suspects->peeks[i].site = site;
    if (suspects->peeks[i].peek < peek)
        suspects->peeks[i].peek = peek;
}

static bool is_race(enum finding_kind kind)
{
    return kind == FINDING_SHARED_RACE || kind == FINDING_GLOBAL_RACE;
}

void suspects_revise_race(struct suspects *suspects, uint32_t site, const char *remedy)
{
    for (struct suspect *race = suspects->items; race < suspects->items + suspects->count; race++)
        if (is_race(race->key.kind) && !race->key.advice &&
            (race->key.sites[0] == site || race->key.sites[1] == site))
            race->entry.remedy = remedy;
}

// A race that has been logged is the cause of whatever else is odd about the same memory or line.
static bool is_explained(const struct suspects *suspects, const struct suspect *suspect)
{
    for (const struct suspect *race = suspects->items; race < suspects->items + suspects->count; race++) {
        if (race == suspect || !race->logged || !is_race(race->key.kind) || race->entry.advice)
            continue;
        if (race->key.kernel && race->key.kernel != suspect->key.kernel)
            continue;
        uint32_t site = suspect->key.sites[0];
        if (race->key.target == suspect->key.target || race->latest_target == suspect->key.target ||
            (site && (race->key.sites[0] == site || race->key.sites[1] == site)))
            return true;
    }
    return false;
}

// Advice adds nothing to a finding of its kind about the same memory or line.
static bool is_outdone(const struct suspects *suspects, const struct suspect *advice)
{
    struct suspect_key key = advice->key;
    key.advice = false;
    for (const struct suspect *other = suspects->items; other < suspects->items + suspects->count; other++)
        if (advice->key.advice && other->logged && same_cause(&other->key, &key))
            return true;
    return false;
}

// Certain races go first, since they explain the rest.
static enum rank rank_of(const struct suspect *suspect)
{
    if (suspect->key.advice)
        return RANK_ADVICE;
    if (!is_race(suspect->key.kind))
        return RANK_UNDEFINED;
    return suspect->key.peek_site ? RANK_PEEK : RANK_CERTAIN;
}

static void log_suspect(struct suspects *suspects, struct suspect *suspect)
{
    size_t found =
        suspect->key.peek_site ? find_peek(suspects, suspect->key.peek_site) : suspects->peek_count;
    enum peek peek = found < suspects->peek_count ? suspects->peeks[found].peek : PEEK_NONE;
    bool excused = peek == PEEK_BEFORE_RETRY || is_outdone(suspects, suspect) ||
                   (rank_of(suspect) != RANK_CERTAIN && is_explained(suspects, suspect));
    if (suspect->logged || !excused) {
        suspect->entry.advice |= !suspect->logged && peek == PEEK_BEFORE_SUM;
        finding_log_add(suspects->log, &suspect->entry);
        suspect->logged = true;
    }
    suspect->entry.count = 0;
}

void suspects_log(struct suspects *suspects, enum log_point reached)
{
    unsigned due = suspects->waiting & ((2u << reached) - 1);
    if (!due)
        return;
    suspects->waiting &= ~due;
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        for (struct suspect *suspect = suspects->items; suspect < suspects->items + suspects->count;
             suspect++)
            if (suspect->entry.count && suspect->due <= reached && rank_of(suspect) == rank)
                log_suspect(suspects, suspect);
}

bool suspects_blame_barrier(struct watch_launch *launch, uint32_t site)
{
    if (launch->diverged && launch->diverged_at != site)
        return false;
    launch->diverged = true;
    launch->diverged_at = site;
    struct suspects *suspects = launch->watch->suspects;
    for (size_t i = 0; i < suspects->count; i++)
        if (suspects->items[i].key.kernel == launch->operation.kernel)
            suspects->items[i].entry.count = 0;
    return true;
}
