// libcsv is fed a character at a time, so that each cell's place in the text is known and a gradebook
// can be filled in without touching anything else.

#include "batch/table.h"

#include "base/file.h"
#include "base/text.h"
#include "batch/exports.h"

#include <csv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define TABLE_LIMIT (16 * MIB)
#define ROWS_BEFORE_HEADER 20
#define BOM "\xef\xbb\xbf"

struct reader {
    struct arena *arena;
    struct table *table;
    size_t at, cell_start, line;
    struct table_row row;
    bool cell_open; // the file ended inside quotes
};

static const char *trim(struct arena *arena, const char *text)
{
    static const char *const blanks[] = {" ",        "\t",           "\r",           "\n",
                                         "\xc2\xa0", "\xe3\x80\x80", "\xe2\x80\x8b", "\xef\xbb\xbf"};
    const char *end = text + strlen(text);
    for (size_t i = 0; i < COUNT_OF(blanks);) {
        size_t size = strlen(blanks[i]);
        bool fits = (size_t)(end - text) >= size;
        if (fits && memcmp(text, blanks[i], size) == 0)
            text += size, i = 0;
        else if (fits && memcmp(end - size, blanks[i], size) == 0)
            end -= size, i = 0;
        else
            i++;
    }
    return *end ? arena_strndup(arena, text, (size_t)(end - text)) : text;
}

static void end_cell(void *data, size_t size, void *context)
{
    struct reader *reader = context;
    struct bytes cell = {size ? data : "", size};
    const char *text = text_is_utf8(cell) ? arena_strndup(reader->arena, cell.data, size)
                                          : text_printable(reader->arena, cell);
    *ARENA_PUSH(reader->arena, reader->row.cells, reader->row.count) =
        (struct table_cell){trim(reader->arena, text), reader->cell_start, reader->at};
    reader->cell_start = reader->at + 1;
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    struct reader *reader = context;
    size_t filled = 0;
    for (size_t i = 0; i < reader->row.count; i++)
        filled += *reader->row.cells[i].text != '\0';
    if (filled && !starts_with(reader->row.cells[0].text, "# ") &&
        !starts_with(reader->row.cells[0].text, "```"))
        *ARENA_PUSH(reader->arena, reader->table->rows, reader->table->row_count) = reader->row;
    reader->row = (struct table_row){.line = reader->line};
    reader->cell_start = reader->at + 1;
}

static void parse(struct reader *reader, size_t most_rows)
{
    struct table *table = reader->table;
    struct csv_parser parser;
    if (csv_init(&parser, CSV_REPALL_NL) != 0)
        error_out_of_memory();
    csv_set_delim(&parser, (unsigned char)table->delimiter);
    reader->cell_start = reader->at;
    reader->row.line = reader->line = 1;
    for (; reader->at < table->text.size && table->row_count < most_rows; reader->at++) {
        const char *next = table->text.data + reader->at;
        reader->line += *next == '\r' || (*next == '\n' && (reader->at == 0 || next[-1] != '\r'));
        if (csv_parse(&parser, next, 1, end_cell, end_row, reader) != 1)
            error_out_of_memory();
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI); // only now: a stray quote inside a cell is harmless
    reader->cell_open = csv_fini(&parser, end_cell, end_row, reader) != 0;
    csv_free(&parser);
}

// The first row with the most headings that we know, and how many those are.
static size_t find_header(const struct table *table, size_t *index)
{
    size_t most = 0;
    for (size_t i = 0; i < table->row_count && i < ROWS_BEFORE_HEADER; i++) {
        size_t known = 0;
        bool names_people = false;
        for (size_t column = 0; column < table->rows[i].count; column++) {
            enum column_role role = heading_role(table->rows[i].cells[column].text);
            known += role != COLUMN_UNKNOWN;
            names_people |= heading_names_people(role);
        }
        if (names_people && known > most) {
            most = known;
            *index = i;
        }
    }
    return most;
}

// The one that shows the most headings; without any, the first that parts every row.
static char find_delimiter(const struct reader *start)
{
    char best = ',';
    size_t best_merit = 0;
    for (const char *delimiter = "\t;,|"; *delimiter; delimiter++) {
        struct table trial = *start->table;
        struct reader reader = {arena_new(), &trial, .at = start->at};
        trial.delimiter = *delimiter;
        parse(&reader, ROWS_BEFORE_HEADER);
        size_t index = 0, headings = find_header(&trial, &index) + export_is_worksheet(&trial), parted = 0;
        for (size_t i = index; i < trial.row_count; i++)
            parted += trial.rows[i].count > 1;
        size_t merit = 2 * headings + (2 * parted > trial.row_count - index);
        if (merit > best_merit) {
            best = *delimiter;
            best_merit = merit;
        }
        arena_free(reader.arena);
    }
    return best;
}

static bool read_text(struct arena *arena, struct table *table, struct encodings *encodings,
                      struct error *error)
{
    struct bytes saved;
    if (!file_read(arena, table->path, TABLE_LIMIT, &saved, error))
        return false;
    if (starts_with(saved.data, "PK\3\4") || starts_with(saved.data, "\xd0\xcf\x11\xe0"))
        return error_usage(error, "%s is a spreadsheet's own file; save it as CSV", table->path);
    struct utf8_text read = encodings_read(arena, encodings, saved, table->path);
    if (memchr(read.text.data, '\0', read.text.size))
        read = text_to_utf8(arena, text_decode(arena, read.text), encodings->given);
    table->text = read.text;
    table->encoding = read.encoding;
    if (starts_with(saved.data, "%PDF") || (strchr(read.text.data, '\1') && strchr(read.text.data, '\2')))
        return error_usage(error, "%s is not a text file; save it as CSV", table->path);
    return true;
}

bool table_read(struct arena *arena, const char *path, struct encodings *encodings, struct table *table,
                struct error *error)
{
    *table = (struct table){.path = path};
    if (!read_text(arena, table, encodings, error))
        return false;
    struct reader reader = {arena, table, .at = starts_with(table->text.data, BOM) ? strlen(BOM) : 0};
    table->delimiter = find_delimiter(&reader);
    parse(&reader, SIZE_MAX);
    if (reader.cell_open)
        return error_usage(error, "%s:%zu: a quotation mark is never closed", path, reader.row.line);
    size_t index = 0;
    if (export_is_worksheet(table) || find_header(table, &index)) {
        table->header = table->rows[index++];
        table->roles = ARENA_ARRAY(arena, enum column_role, table->header.count);
        for (size_t i = 0; i < table->header.count; i++)
            table->roles[i] = heading_role(table->header.cells[i].text);
    } else if (table->row_count && strncasecmp(table->rows[0].cells[0].text, "sep=", 4) == 0) {
        index = 1; // Excel's note of the delimiter
    }
    table->rows = index ? table->rows + index : table->rows;
    table->row_count -= index;
    export_place_worksheet_columns(table);
    return true;
}

size_t table_column(const struct table *table, enum column_role role)
{
    for (size_t i = 0; i < table->header.count; i++)
        if (table->roles[i] == role)
            return i;
    return TABLE_NO_COLUMN;
}

const char *table_text(const struct table_row *row, size_t column)
{
    return column < row->count ? row->cells[column].text : "";
}

const char *table_rest(struct arena *arena, const struct table *table, const struct table_row *row,
                       size_t column)
{
    struct strings parts = {0};
    for (size_t i = column; i < row->count && (i == column || column + 1 >= table->header.count); i++)
        if (*row->cells[i].text)
            strings_add(arena, &parts, row->cells[i].text);
    return strings_join(arena, parts, table->delimiter == ';' ? "; " : ", ");
}

const char *table_literal(struct arena *arena, const char *text)
{
    size_t size = strlen(text);
    if (size >= 3 && starts_with(text, "=\"") && text[size - 1] == '"')
        return arena_strndup(arena, text + 2, size - 3);
    return text + (text[0] == '\'' && text[1] && strchr("=+-@#`0123456789", text[1]));
}

bool table_number(const char *text, double *number)
{
    static const char *const minuses[] = {"-", "\xe2\x88\x92", "\xe2\x80\x93"};
    double sign = 1;
    text += *text == '\'';
    for (size_t i = 0; i < COUNT_OF(minuses) && sign > 0; i++) {
        if (starts_with(text, minuses[i])) {
            text += strlen(minuses[i]);
            sign = -1;
        }
    }
    text += sign > 0 && *text == '+';
    text += strspn(text, " ");
    char plain[48];
    size_t size = 0;
    const char *comma = strrchr(text, ','), *point = strrchr(text, '.');
    const char *thousands = comma && point ? (comma < point ? "," : ".") : "";
    if (strlen(text) >= sizeof plain || !strchr("0123456789,.", *text) || !*text ||
        text[strspn(text, "0123456789,.Ee+-")])
        return false;
    for (; *text; text++)
        if (*text != *thousands || strspn(text + 1, "0123456789") != 3)
            plain[size++] = *text == ',' ? '.' : *text;
    plain[size] = '\0';
    char *end;
    double value = strtod(plain, &end);
    if (*end || value >= 1e9)
        return false;
    *number = sign * value;
    return true;
}

static bool starts_formula(const char *text)
{
    static const char *const starts[] = {"=", "+", "-", "@", "# ", "```", "＝", "＋", "－", "＠"};
    text += strspn(text, " \"");
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(text, starts[i]))
            return true;
    return false;
}

// Where the list separator is a semicolon, a spreadsheet begins a new cell after each one, quoted or not.
void table_write_cell(struct buffer *out, const char *text)
{
    struct buffer cell = {0};
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == ';') && starts_formula(at))
            buffer_add_char(&cell, '\'');
        buffer_add_char(&cell, *at);
    }
    size_t room = 2 * cell.size + 2;
    if (strpbrk(text, ",;|\"") || *text == ' ')
        buffer_resize(out, out->size + csv_write(buffer_reserve(out, room), room, cell.data, cell.size));
    else
        buffer_add(out, cell.data, cell.size);
    buffer_free(&cell);
}

void table_write_row(struct buffer *out, const char *const *cells, size_t count)
{
    struct arena *arena = arena_new();
    for (size_t i = 0; i < count; i++) {
        table_write_cell(out, text_excerpt(arena, bytes_of(cells[i]), 4 * KIB));
        buffer_add_char(out, i + 1 < count ? ',' : '\n');
    }
    arena_free(arena);
}

char *table_format_number(struct arena *arena, double number)
{
    char *text = arena_printf(arena, "%.4f", number + 0.0), *end = text + strlen(text);
    while (end[-1] == '0')
        end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';
    return text;
}
