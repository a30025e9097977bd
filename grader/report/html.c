#include "base/hash.h"
#include "base/text.h"
#include "report/html_parts.h"
#include "report/prose.h"

#include <nettle/base64.h>
#include <stdlib.h>

enum {
    LONGEST_TEXT = 8000
};

static const unsigned char shared_style[] = {
#include "report/html.css.inc"
    0};

static void add_escaped(struct buffer *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    struct bytes whole = bytes_of(text), cut = text_cut(whole, LONGEST_TEXT);
    struct arena *arena = NULL;
    size_t plain = 0;
    while (plain < whole.size && text[plain] >= ' ' && text[plain] < 0x7f)
        plain++;
    const char *at = whole.data;
    if (plain < whole.size || cut.size < whole.size)
        at = text_printable(arena = arena_new(), cut);
    while (*at) {
        size_t length = strcspn(at, special);
        buffer_add(out, at, length);
        at += length;
        if (*at)
            buffer_add_string(out, entities[strchr(special, *at++) - special]);
    }
    if (cut.size < whole.size)
        buffer_add_string(out, "...");
    arena_free(arena);
}

void html_add(const struct html *html, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *mark; (mark = strchr(format, '%')); format = mark + 2 + (mark[1] == 'z')) {
        buffer_add(html->out, format, (size_t)(mark - format));
        if (mark[1] == 's')
            add_escaped(html->out, va_arg(arguments, const char *));
        else if (mark[1] == 'z')
            buffer_printf(html->out, "%zu", va_arg(arguments, size_t));
        else if (mark[1] == 'u')
            buffer_printf(html->out, "%u", va_arg(arguments, unsigned));
        else if (mark[1] == 'g')
            buffer_add_string(html->out, prose_points(html->arena, va_arg(arguments, double)));
        else if (mark[1] == '%')
            buffer_add_char(html->out, '%');
        else
            abort();
    }
    buffer_add_string(html->out, format);
    va_end(arguments);
}

static const char *script_policy(struct arena *arena, const char *script)
{
    uint8_t digest[HASH_BYTES];
    char spelled[BASE64_ENCODE_RAW_LENGTH(HASH_BYTES) + 1] = "";
    hash_digest(bytes_of(script), digest);
    base64_encode_raw(spelled, sizeof digest, digest);
    return arena_printf(arena, "; script-src 'sha256-%s'", spelled);
}

// The policy stands behind the escaping: the page can load nothing, and run no script but its own.
void html_begin(const struct html *html, const char *title, const char *style, const char *script)
{
    html_add(html,
             "<!DOCTYPE html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n"
             "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
             "'unsafe-inline'%s\">\n"
             "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n<title>%s</title>\n",
             script ? script_policy(html->arena, script) : "", title);
    buffer_printf(html->out, "<style>\n%s%s</style>\n", (const char *)shared_style, style ? style : "");
    if (script)
        buffer_printf(html->out, "<script type=module>%s</script>\n", script);
    html_add(html, "</head>\n<body>\n");
}

// Red is for a score of nothing.
static const char *score_look(const struct result *result)
{
    if (result->incomplete)
        return verdict_name(VERDICT_UNGRADED);
    return result->verdict == VERDICT_FAILED && result->score > 0 ? "partial" : verdict_name(result->verdict);
}

void report_html(struct arena *arena, const struct report *report, struct buffer *out)
{
    const struct html html = {arena, out};
    html_begin(&html, report->count == 1 ? report->results[0].exercise : "warpgrade", NULL, NULL);
    html_add(&html, "<main class=narrow>\n");
    for (size_t i = 0; i < report->notes.count; i++)
        html_add(&html, "<p class=notice>%s</p>\n", report->notes.items[i]);
    for (const struct result *result = report->results; result < report->results + report->count; result++) {
        html_add(&html,
                 "<article class=card>\n<header class=spread><div><h1>%s</h1><p class=faint>%s</p></div>",
                 result->title ? result->title : result->exercise,
                 result->file ? prose_path(arena, result->folder, result->file) : result->exercise);
        html_add(&html, "<p class=\"score %s\">%s</p></header>\n", score_look(result),
                 prose_score(arena, result));
        html_result(&html, result, false);
        html_add(&html, "</article>\n");
    }
    html_add(&html, "</main>\n</body>\n</html>\n");
}
