#ifndef WARPGRADE_BATCH_TABLE_H
#define WARPGRADE_BATCH_TABLE_H

// CSV as spreadsheets and people save it, and as we write it.

#include "intake/encodings.h"

// What a column holds, by its heading in any of several languages.
enum column_role {
    COLUMN_UNKNOWN,
    COLUMN_NAME,
    COLUMN_GIVEN_NAME,
    COLUMN_FAMILY_NAME,
    COLUMN_ID,
    COLUMN_ACCOUNT,
    COLUMN_GROUP,
    COLUMN_EXERCISE,
    COLUMN_POINTS,
    COLUMN_MAXIMUM,
    COLUMN_REASON,
    COLUMN_CHECK,
    COLUMN_FILE,
    COLUMN_LINE,
    COLUMN_DUE,
    COLUMN_SUBMITTED,
    COLUMN_STATUS,
    COLUMN_OTHER, // known to be none of these, and no assignment either
};

enum column_role heading_role(const char *heading);

static inline bool heading_names_people(enum column_role role)
{
    return role == COLUMN_NAME || role == COLUMN_GIVEN_NAME || role == COLUMN_FAMILY_NAME ||
           role == COLUMN_ID || role == COLUMN_ACCOUNT;
}

struct table_cell {
    const char *text;  // UTF-8, trimmed
    size_t start, end; // in the table's text, with its quotes
};

struct table_row {
    struct table_cell *cells;
    size_t count, line;
};

struct table {
    const char *path;
    struct bytes text;    // UTF-8, unless `encoding` is NULL
    const char *encoding; // that it was saved in
    char delimiter;
    bool is_worksheet;       // Moodle's, for grading offline
    struct table_row header; // has no cells if no heading is known
    enum column_role *roles;
    struct table_row *rows; // below the header, less empty rows and comments
    size_t row_count;
};

#define TABLE_NO_COLUMN ((size_t)-1)

bool table_read(struct arena *arena, const char *path, struct encodings *encodings, struct table *table,
                struct error *error);
size_t table_column(const struct table *table, enum column_role role);
const char *table_text(const struct table_row *row, size_t column); // "" if the row has no such cell
// The cell and, if its column is the last, those after it: text with a comma may have been left unquoted.
const char *table_rest(struct arena *arena, const struct table *table, const struct table_row *row,
                       size_t column);
// Less what keeps a spreadsheet from reading a cell as a number or a formula: '007 or ="007".
const char *table_literal(struct arena *arena, const char *text);
// With a decimal point or comma, and perhaps a sign. Thousands may be parted if there are decimals too.
bool table_number(const char *text, double *number);

// Adds a row that a spreadsheet shows as it is, and never takes for a formula. NULL is an empty cell.
void table_write_row(struct buffer *out, const char *const *cells, size_t count);
void table_write_cell(struct buffer *out, const char *text);
// "7" or "7.25".
char *table_format_number(struct arena *arena, double number);

#endif
