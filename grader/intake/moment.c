#include "intake/moment.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

enum {
    LONGEST_TEXT = 200
};

// In English, German, French, Spanish, Portuguese, Italian, Dutch, Turkish, Polish and Russian. The first
// is the one that strptime knows.
static const char *const months[] = {
    (" jan january januar jänner janvier janv enero ene janeiro gennaio gen januari ocak stycznia января "
     "январь "),
    (" feb february februar février févr febrero fevereiro fev febbraio februari şubat lutego февраля "
     "февраль "),
    " mar march märz mrz mars marzo março maart mrt mart marca марта март ",
    " apr april avril avr abril abr aprile nisan kwietnia апреля апрель ",
    " may mai mayo maio maggio mag mei mayıs maja мая май ",
    " jun june juni juin junio junho giugno giu haziran czerwca июня июнь ",
    " jul july juli juillet juil julio julho luglio lug temmuz lipca июля июль ",
    " aug august août agosto ago augustus ağustos sierpnia августа август ",
    " sep sept september septembre septiembre setembro set settembre eylül września сентября сентябрь ",
    " oct october oktober okt octobre octubre outubro out ottobre ott ekim października октября октябрь ",
    " nov november novembre noviembre novembro kasım listopada ноября ноябрь ",
    " dec december dezember dez décembre déc diciembre dic dezembro dicembre aralık grudnia декабря декабрь ",
};

// By how their names begin. The longest start that fits decides.
static const struct {
    const char *starts;
    int seconds;
} units[] = {
    {"s сек 秒 초", 1},
    {"m dakika dk мин 分 분", 60},
    {"h stunde std ora ore uur uren saat godz час 小时 小時 時間 시간", 3600},
    {"d tag jour giorn gün дн день 天 日 일", SECONDS_IN_DAY},
    {"w semaine semana settiman", 7 * SECONDS_IN_DAY},
    {"mo mes mês maand work weekd werk", 0}, // months and working days have no one length
};

static bool read_zone(const char *text, long *seconds)
{
    struct tm zone = {0};
    bool is_utc = strcasecmp(text, "Z") == 0 || strcasecmp(text, "UTC") == 0 || strcasecmp(text, "GMT") == 0;
    const char *end = is_utc ? "" : strptime(text, "%z", &zone);
    *seconds = zone.tm_gmtoff;
    return end && !*end && labs(*seconds) < 15L * 3600;
}

static bool read_as(const char *text, const char *format, bool to_end, struct moment *moment)
{
    struct tm fields = {.tm_isdst = -1};
    if (to_end && !ends_with(format, "%I %p"))
        fields = (struct tm){.tm_hour = 23, .tm_min = 59, .tm_sec = 59, .tm_isdst = -1};
    const char *rest = strptime(text, format, &fields);
    if (!rest || fields.tm_year < 0)
        return false;
    if (*rest == '.' && ends_with(format, "%S"))
        rest += 1 + strspn(rest + 1, "0123456789");
    rest += strspn(rest, " ");
    long zone = 0;
    struct tm as_utc = fields;
    time_t seconds = timegm(&as_utc);
    if (as_utc.tm_mon != fields.tm_mon || (*rest && !read_zone(rest, &zone)))
        return false;
    size_t size = strftime(moment->text, sizeof moment->text, "%Y-%m-%dT%H:%M:%S", &as_utc);
    if (*rest)
        snprintf(moment->text + size, sizeof moment->text - size, "%c%02ld:%02ld", zone < 0 ? '-' : '+',
                 labs(zone) / 3600, labs(zone) / 60 % 60);
    moment->seconds = *rest ? seconds - zone : mktime(&fields);
    return true;
}

static bool is_letter(char character)
{
    return (character & 0x80) || isalpha((unsigned char)character);
}

// Without case, with plain spaces, and with "p.m." as "pm".
static char *simplified(struct arena *arena, const char *text)
{
    static const char *const respellings[][2] = {{"\xc2\xa0", " "}, {"\xe2\x80\xaf", " "}, {"p. m.", "pm"},
                                                 {"a. m.", "am"},   {"p.m.", "pm"},        {"a.m.", "am"}};
    char *simple = text_fold(arena, text);
    for (size_t i = 0; i < COUNT_OF(respellings); i++) {
        for (char *at; (at = strstr(simple, respellings[i][0]));) {
            memset(at, ' ', strlen(respellings[i][0]));
            memcpy(at, respellings[i][1], strlen(respellings[i][1]));
        }
    }
    return simple;
}

static size_t word_size(const char *text)
{
    size_t size = 0;
    while (is_letter(text[size]))
        size++;
    return size;
}

// The row of `months` that has the word with which the text begins, or NULL.
static const char *month_at(struct arena *arena, const char *text)
{
    const char *word = arena_printf(arena, " %.*s ", (int)word_size(text), text);
    for (size_t i = 0; i < COUNT_OF(months); i++)
        if (strstr(months[i], word))
            return months[i];
    return NULL;
}

// "Sonntag, 1. März 2026 um 23:59" becomes "1 mar 2026 23:59". NULL if it ends in a word that would matter,
// such as "noon" or "PST".
static const char *without_words(struct arena *arena, const char *text)
{
    struct strings parts = {0};
    bool understood = true, has_clock = false;
    for (const char *at = simplified(arena, text); *at;) {
        size_t size = word_size(at);
        const char *word = arena_printf(arena, " %.*s ", (int)size, at), *month = month_at(arena, at);
        if (isdigit((unsigned char)*at) ||
            (has_clock && strchr("+-", *at) && isdigit((unsigned char)at[1]))) {
            size = 1 + strspn(at + 1, "0123456789:/.-");
            while (!isdigit((unsigned char)at[size - 1]))
                size--;
            strings_add(arena, &parts, arena_strndup(arena, at, size));
            understood = understood || !has_clock;
            has_clock |= memchr(at, ':', size) != NULL;
        } else if (month) {
            strings_add(arena, &parts, arena_strndup(arena, month + 1, 3));
        } else if (strstr(" am pm utc gmt z ", word)) {
            strings_add(arena, &parts, arena_strndup(arena, at, size));
        } else if (size && !strstr(" uhr h 日 일 г ", word)) {
            understood = false;
        }
        at += size ? size : 1;
    }
    return understood ? strings_join(arena, parts, " ") : NULL;
}

// Every format that fits must give the same time.
static bool read_spelled(struct arena *arena, const char *text, bool to_end, struct moment *moment)
{
    static const char *const days[] = {"%F",       "%Y/%m/%d", "%Y.%m.%d", "%Y %m %d", "%d %b %Y",
                                       "%d %b %y", "%b %d %Y", "%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y",
                                       "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y"};
    static const char *const clocks[] = {"", " %H:%M", " %H:%M:%S", " %I %p", " %I:%M %p", " %I:%M:%S %p"};
    size_t fitting = 0;
    for (size_t i = 0; text && i < COUNT_OF(days) * COUNT_OF(clocks); i++) {
        struct moment reading;
        const char *format =
            arena_printf(arena, "%s%s", days[i / COUNT_OF(clocks)], clocks[i % COUNT_OF(clocks)]);
        if (!read_as(text, format, to_end, &reading))
            continue;
        if (fitting++ && reading.seconds != moment->seconds)
            return false;
        *moment = reading;
    }
    return fitting > 0;
}

static bool parse(const char *text, bool to_end, struct moment *moment)
{
    static const char *const formats[] = {"%F-%H-%M-%S", "%F-%H-%M", "%FT%H:%M:%S", "%F %H:%M:%S",
                                          "%FT%H:%M",    "%F %H:%M", "%F"};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (read_as(text, formats[i], to_end, moment))
            return true;
    struct arena *arena = arena_new();
    struct moment read;
    bool is_read =
        strlen(text) <= LONGEST_TEXT && read_spelled(arena, without_words(arena, text), to_end, &read);
    if (is_read)
        *moment = read;
    arena_free(arena);
    return is_read;
}

bool moment_parse(const char *text, struct moment *moment)
{
    return parse(text, true, moment);
}

bool moment_parse_start(const char *text, struct moment *moment)
{
    return parse(text, false, moment);
}

struct moment moment_at(int64_t seconds)
{
    struct moment moment = {.seconds = seconds};
    struct tm fields;
    if (localtime_r(&(time_t){seconds}, &fields))
        strftime(moment.text, sizeof moment.text, "%Y-%m-%dT%H:%M:%S", &fields);
    return moment;
}

static int unit_of(const char *word)
{
    size_t longest = 0;
    int seconds = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        for (const char *start = units[i].starts; *start; start += *start == ' ') {
            size_t size = strcspn(start, " ");
            if (size > longest && strncmp(word, start, size) == 0) {
                longest = size;
                seconds = units[i].seconds;
            }
            start += size;
        }
    }
    return seconds;
}

bool duration_parse(const char *text, int64_t *seconds)
{
    struct arena *arena = arena_new();
    double sum = 0;
    bool is_read = strpbrk(text, "0123456789") && !strchr(text, '-');
    for (char *at = simplified(arena, text); is_read && (at = strpbrk(at, "0123456789"));) {
        size_t size = strspn(at, "0123456789.");
        double number = strtod(arena_strndup(arena, at, size), NULL);
        at += size + strspn(at + size, " ");
        int unit = month_at(arena, at) ? 0 : unit_of(at); // "15 March" is not 15 minutes
        sum += number * unit;
        is_read = (unit || strcmp(text, "0") == 0) && sum < 1000.0 * SECONDS_IN_DAY;
    }
    arena_free(arena);
    if (is_read)
        *seconds = (int64_t)sum;
    return is_read;
}
