// Slips in the use of printf, which a diff shows only as garbled lines.

#include "base/text.h"
#include "check/judgement.h"
#include "check/lines.h"
#include "cxx/lexer.h"

#include <ctype.h>

enum {
    MOST_PRINTS = 4096, // that are searched for a line in pieces
    MOST_FORMATS = 200,
    LONGEST_FORMAT = 200,
};

static bool contains(struct bytes text, const char *part)
{
    return text.size > 0 && memmem(text.data, text.size, part, strlen(part));
}

// A kernel's printf writes what it does not know as it stands.
static const char *unknown_conversion(struct arena *arena, struct bytes printed, struct bytes expected)
{
    static const char *const conversions[] = {"%zu", "%zd", "%zi",  "%zx",  "%td",
                                              "%jd", "%ju", "%.*f", "%.*s", "%Lf"};
    for (size_t i = 0; i < COUNT_OF(conversions); i++)
        if (contains(printed, conversions[i]) && !contains(expected, conversions[i]))
            return arena_printf(
                arena, "printf in a kernel has no %s, and prints it as it stands. %s", conversions[i],
                strchr(conversions[i], '*') ? "Write the precision into the format."
                : strchr(conversions[i], 'L')
                    ? "Use %f."
                    : "Cast the value to unsigned long long and use %llu, or to int and use %d.");
    return NULL;
}

// A print that leaves its line open is followed by another thread's, and its own thread goes on later.
static const struct print *line_in_pieces(const struct observation *seen)
{
    size_t count = seen->print_count < MOST_PRINTS ? seen->print_count : MOST_PRINTS;
    for (const struct print *open = seen->prints; open && open + 1 < seen->prints + count; open++) {
        if (open->size == 0 || seen->device_text.data[open->offset + open->size - 1] == '\n')
            continue;
        for (const struct print *later = open + 1; later < seen->prints + count; later++) {
            if (later->launch != open->launch || later->block != open->block || later->thread != open->thread)
                continue;
            if (later > open + 1 &&
                contains((struct bytes){seen->device_text.data + later->offset, later->size}, "\n"))
                return open;
            break;
        }
    }
    return NULL;
}

static bool asked_twice_for_error(const struct observation *seen, struct bytes printed)
{
    bool got_error = false, got_none = false;
    for (size_t i = 0; i < seen->call_count; i++)
        if (strcmp(seen->calls[i].name, "cudaGetLastError") == 0)
            *(seen->calls[i].error ? &got_error : &got_none) = true;
    return got_error && got_none && (contains(printed, "cudaSuccess") || contains(printed, "no error"));
}

void diagnose_printing(struct arena *arena, const struct evidence *evidence, const struct lines *expected,
                       const struct lines *actual, struct judgement *symptom)
{
    const struct observation *seen = evidence->seen;
    const struct output_spec *spec = evidence->trial->spec;
    bool reads_device = spec->source == OUTPUT_DEVICE || spec->source == OUTPUT_ALL;
    const char *cause = reads_device ? unknown_conversion(arena, seen->device_text, expected->text) : NULL;
    const struct print *open = reads_device && !cause ? line_in_pieces(seen) : NULL;
    if (open) {
        cause = "A line is printed in pieces, and other threads print between them. Print each line with one "
                "printf.";
        symptom->why.place = place_of_print(arena, evidence, open->offset);
    }
    if (!cause && asked_twice_for_error(seen, actual->text) && !contains(expected->text, "cudaSuccess") &&
        !contains(expected->text, "no error"))
        cause = "The first call of cudaGetLastError() clears the error, so the second gives cudaSuccess. "
                "Keep the first answer in a variable.";
    if (!cause)
        return;
    symptom->why.remedy = symptom->why.message;
    symptom->why.message = symptom->mistake = cause;
    symptom->diagnosed = true;
}

// A harness that prints with printf shares its lines with the student. A note such as "adding... " that
// has no newline becomes the start of the harness's next line. It is known by the student's own format.

// What a string's last line would print, with its escapes read. Empty if it ends with a newline.
static const char *open_end(struct arena *arena, struct bytes literal)
{
    char *text = arena_alloc(arena, literal.size), *end = text;
    for (size_t i = 1; i + 1 < literal.size; i++) {
        bool escaped = literal.data[i] == '\\';
        char character = literal.data[i += escaped];
        if (escaped && character == 'n')
            end = text;
        else
            *end++ = escaped && (character == 't' || character == 'r') ? ' ' : character;
    }
    *end = '\0';
    return text;
}

static bool is_instructors(const struct evidence *evidence, const char *format)
{
    const struct source_file *harness = evidence->trial->run.harness;
    const char *quoted = format + strspn(format, " ");
    bool found = harness && contains(harness->content, quoted);
    for (size_t i = 0; !found && i < evidence->rubric->provided_count; i++)
        found = contains(evidence->rubric->provided[i].content, quoted);
    return found;
}

static struct strings open_formats(struct arena *arena, const struct evidence *evidence)
{
    struct strings formats = {0};
    for (size_t i = 0; i < evidence->submission->file_count; i++) {
        struct lexemes lexemes =
            lexer_scan(arena, text_decode(arena, evidence->submission->files[i].content), false);
        for (size_t k = 0; k < lexemes.count && formats.count < MOST_FORMATS; k++) {
            struct bytes literal = lexemes.items[k].text;
            if (lexemes.items[k].kind != LEXEME_STRING || !strchr("\"'", *literal.data) ||
                literal.size > LONGEST_FORMAT)
                continue;
            const char *format = open_end(arena, literal);
            bool has_words = strlen(format) > 2 && isalpha((unsigned char)format[strspn(format, " ")]);
            bool says_nothing = !format[strspn(format, " %s")];
            if (!says_nothing && !strings_contain(formats, format) &&
                !(has_words && is_instructors(evidence, format)))
                strings_add(arena, &formats, format);
        }
    }
    return formats;
}

static size_t number_at_start(const char *text)
{
    size_t sign = *text == '-',
           size = isdigit((unsigned char)text[sign]) ? sign + strspn(text + sign, "0123456789.") : 0;
    if (size && starts_with(text, "0x"))
        return 2 + strspn(text + 2, "0123456789abcdef");
    return size && text[size] == 'e' && text[size + 1] && strchr("+-", text[size + 1])
               ? size + 2 + strspn(text + size + 2, "0123456789")
               : size;
}

// How much of `text` this format can have printed, or 0. Blanks do not count.
static size_t printed_by_format(const char *format, const char *text)
{
    const char *at = text;
    for (; *(format += strspn(format, " ")); format++) {
        at += strspn(at, " \t\r");
        if (*format != '%' || *++format == '%') {
            if (*at++ != *format)
                return 0;
            continue;
        }
        format += strspn(format, "-+ #0123456789.hlzjt");
        size_t size = *format == 's'          ? strcspn(at, " ")
                      : strchr("xX", *format) ? strspn(at, "0123456789abcdefABCDEF")
                                              : number_at_start(at);
        if (!*format || size == 0)
            return 0;
        at += size;
    }
    return (size_t)(at - text);
}

static bool splits_number(const char *line, size_t at)
{
    bool ends_dots = at >= 2 && starts_with(line + at - 2, "..");
    return line[at] && strchr("0123456789.", line[at]) && strchr("0123456789.-", line[at - 1]) && !ends_dots;
}

// Bare numbers count only before a word, since a harness's line may start with numbers of its own.
static size_t debug_prefix(struct strings formats, const char *line)
{
    size_t at = 0, sure = 0;
    for (;;) {
        size_t longest = 0;
        for (size_t i = 0; i < formats.count; i++) {
            size_t size = printed_by_format(formats.items[i], line + at);
            longest = size > longest ? size : longest;
        }
        // As in cout << "n = " << n.
        if (longest == 0 && at > 0)
            longest = number_at_start(line + at);
        if (longest == 0)
            return sure;
        bool is_bare =
            strspn(line + at, "0123456789.,;-+ \t") >= longest && strcspn(line + at, "0123456789") < longest;
        at += longest + strspn(line + at + longest, " \t\r");
        if (splits_number(line, at))
            continue;
        if (isalpha((unsigned char)line[at]) ||
            (!is_bare && sure + longest + strspn(line + sure + longest, " \t\r") == at))
            sure = at;
    }
}

bool part_debug_prints(struct arena *arena, const struct evidence *evidence, const struct lines *actual,
                       const struct pairing *pairing, struct bytes *parted)
{
    if (!evidence->trial->run.harness && evidence->rubric->provided_count == 0)
        return false;
    struct strings formats = open_formats(arena, evidence);
    struct buffer text = {0};
    size_t copied = 0;
    for (size_t i = 0, tries = 0; formats.count && i < actual->count && tries < MOST_PRINTS; i++) {
        if (pairing->of_actual[i] != PAIRING_NONE)
            continue;
        tries++;
        struct bytes line = line_text(actual, i), start = text_cut(line, 64 * KIB);
        size_t size = debug_prefix(formats, arena_strndup(arena, start.data, start.size));
        if (size == 0 || size >= line.size)
            continue;
        buffer_add(&text, actual->text.data + copied, actual->items[i].start + size - copied);
        buffer_add_char(&text, '\n');
        copied = actual->items[i].start + size;
    }
    if (copied == 0)
        return false;
    buffer_add(&text, actual->text.data + copied, actual->text.size - copied);
    *parted = buffer_take(&text, arena);
    return true;
}
