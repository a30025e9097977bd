#include "intake/moment.h"

#include "base/bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

static bool read_zone(const char *text, long *seconds)
{
    struct tm zone = {0};
    bool is_utc = strcasecmp(text, "Z") == 0 || strcasecmp(text, "UTC") == 0 || strcasecmp(text, "GMT") == 0;
    const char *end = is_utc ? "" : strptime(text, "%z", &zone);
    *seconds = zone.tm_gmtoff;
    return end && !*end && labs(*seconds) < 15L * 3600;
}

static bool read_as(const char *text, const char *format, struct moment *moment)
{
    struct tm fields = {.tm_hour = 23, .tm_min = 59, .tm_sec = 59, .tm_isdst = -1};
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

bool moment_parse(const char *text, struct moment *moment)
{
    static const char *const formats[] = {"%F-%H-%M-%S", "%F-%H-%M", "%FT%H:%M:%S", "%F %H:%M:%S",
                                          "%FT%H:%M",    "%F %H:%M", "%F"};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (read_as(text, formats[i], moment))
            return true;
    return false;
}
