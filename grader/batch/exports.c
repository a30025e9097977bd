#include "batch/exports.h"

#include "intake/person.h"

#define DIGITS "0123456789"

enum {
    ROWS_COMPARED = 20
};

static const struct export_form by_hand = {.excused = "EX"};
static const struct export_form forms[] = {
    {"Brightspace", " endoflineindicator orgdefinedid ", .account_mark = '#', .title_end = " Points Grade <",
     .maximum_start = "Points:",
     .computed = {" Subtotal ", " Numerator", " Denominator", " Scheme Symbol", " Weighted Grade",
                  " Text Grade"}},
    {"Blackboard", " lastaccess availability childcourseid ", .title_end = " [", .maximum_start = ": ",
     .parts_thousands = true, .computed = {"Weighted Total", "Total [Total Pts", ": up to "}},
    {"Sakai", " displayid ", .title_end = " [", .maximum_start = "[", .computed = {"Course Grade"}},
    {"Moodle", " lastdownloadedfromthiscourse maximumgrade gradecanbechanged ",
     .computed = {"Course total", " total (", "(Feedback)", "(Percentage)", "(Letter)"}},
    {"ILIAS", " usrid commentforlearner ", .takes_comments = true, .computed = {"Total Passed"}},
    {"Canvas", " section sisuserid sisloginid canvasuserid ", .excused = "EX",
     .computed = {"Current Score", "Final Score", "Current Points", "Final Points", "Current Grade",
                  "Final Grade", "Override "}},
};

const struct export_form *export_form_of(const struct table *table)
{
    const struct export_form *found = &by_hand;
    struct arena *arena = arena_new();
    for (const struct export_form *form = forms; found == &by_hand && form < forms + COUNT_OF(forms);
         form++) {
        bool fits = table->is_worksheet && strcmp(form->platform, "Moodle") == 0;
        for (size_t i = 0; i < table->header.count; i++)
            fits |= strstr(form->telltales,
                           arena_printf(arena, " %s ", person_squash(arena, table->header.cells[i].text))) !=
                    NULL;
        found = fits ? form : found;
    }
    arena_free(arena);
    return found;
}

// Canvas ends an assignment's heading in its number: "Lab 1 (4711)".
static size_t length_less_number(const char *heading)
{
    const char *open = strrchr(heading, '(');
    size_t digits = open ? strspn(open + 1, DIGITS) : 0;
    return digits && strcmp(open + 1 + digits, ")") == 0 ? (size_t)(open - heading) : strlen(heading);
}

// Where the last `mark` begins, or NULL.
static const char *find_last(const char *text, const char *mark)
{
    const char *last = NULL;
    for (; mark && (text = strcasestr(text, mark)); text++)
        last = text;
    return last;
}

const char *export_title(struct arena *arena, const char *heading)
{
    for (size_t i = 0; length_less_number(heading) == strlen(heading) && i < COUNT_OF(forms); i++)
        if (find_last(heading, forms[i].title_end))
            return arena_strndup(arena, heading, (size_t)(find_last(heading, forms[i].title_end) - heading));
    return arena_strndup(arena, heading, length_less_number(heading));
}

// "1,000" and "1.000" are a thousand where the platform writes no needless decimals.
static double read_points(const char *text, bool parts_thousands)
{
    char number[32] = "";
    size_t size = 0;
    for (; size + 1 < sizeof number && *text; text++) {
        size_t mark = starts_with(text, "\xc2\xa0")       ? 2
                      : starts_with(text, "\xe2\x80\xaf") ? 3
                                                          : strchr(",.' ", *text) != NULL;
        if (parts_thousands && mark && size && *number != '0' && strspn(text + mark, DIGITS) == 3)
            text += mark - 1;
        else if (strchr(DIGITS ",.", *text))
            number[size++] = *text;
        else
            break;
    }
    double points = 0;
    table_number(number, &points);
    return points;
}

double export_maximum(const char *heading)
{
    for (size_t i = 0; length_less_number(heading) == strlen(heading) && i < COUNT_OF(forms); i++) {
        const char *tail = find_last(heading, forms[i].title_end);
        const char *start = tail ? strcasestr(tail, forms[i].maximum_start) : NULL;
        if (start)
            return read_points(start + strlen(forms[i].maximum_start), forms[i].parts_thousands);
    }
    return 0;
}

bool export_is_computed(const char *heading)
{
    for (size_t i = 0; length_less_number(heading) == strlen(heading) && i < COUNT_OF(forms); i++)
        for (const char *const *words = forms[i].computed; *words; words++)
            if (strcasestr(heading, *words))
                return true;
    return starts_with(heading, "* ") || starts_with(heading, "# "); // Sakai's comments, and what it ignores
}

// Each row begins like "Participant 12", and repeats the maximum grade, with decimals, in one column. Gives
// that column, or 0.
static size_t worksheet_maximum_column(const struct table_row *rows, size_t count)
{
    count = count < ROWS_COMPARED ? count : ROWS_COMPARED;
    size_t word = count ? strcspn(table_text(rows, 0), DIGITS) : 0;
    for (size_t i = 0; i < count; i++) {
        const char *text = table_text(&rows[i], 0);
        if (word == 0 || strncmp(text, table_text(rows, 0), word) != 0 || !text[word] ||
            text[word + strspn(text + word, DIGITS)])
            return 0;
    }
    for (size_t column = count ? rows->count : 0; column-- > 3;) {
        const char *text = table_text(rows, column), *changeable = table_text(rows, column + 1);
        size_t same = 0;
        while (same < count && strcmp(table_text(&rows[same], column), text) == 0)
            same++;
        if (same == count && strpbrk(text, ",.") && table_number(text, &(double){0}) && *changeable &&
            !strpbrk(changeable, DIGITS "-") && strpbrk(table_text(rows, column + 2), "-:") &&
            column + 3 < rows->count)
            return column;
    }
    return 0;
}

bool export_is_worksheet(const struct table *table)
{
    return table->row_count > 1 && !strpbrk(table_text(table->rows, 0), DIGITS) &&
           worksheet_maximum_column(table->rows + 1, table->row_count - 1);
}

// Identifier, [name, address...], status, [group], grade, maximum, whether it can be changed, the time of the
// submission, [online text], the time of the grade, [comments].
void export_place_worksheet_columns(struct table *table)
{
    size_t maximum = worksheet_maximum_column(table->rows, table->row_count), count = table->header.count;
    enum column_role *roles = table->roles;
    table->is_worksheet =
        table_column(table, COLUMN_MAXIMUM) != TABLE_NO_COLUMN && table_column(table, COLUMN_ID) == 0;
    if (maximum == 0 || maximum + 3 >= count || (table->is_worksheet && roles[maximum] != COLUMN_MAXIMUM))
        return;
    table->is_worksheet = true;
    roles[0] = COLUMN_ID;
    roles[maximum - 1] = COLUMN_POINTS;
    roles[maximum] = COLUMN_MAXIMUM;
    roles[maximum + 2] = COLUMN_SUBMITTED;
    const char *last = table_text(table->rows, count - 1);
    if (count > maximum + 4 && roles[count - 1] == COLUMN_UNKNOWN && strcmp(last, "-") != 0 &&
        !strchr(last, ':'))
        roles[count - 1] = COLUMN_REASON;
    size_t next = 1;
    for (size_t i = 1; i + 1 < maximum; i++) {
        if (roles[i] == COLUMN_UNKNOWN && strchr(table_text(table->rows, i), '@'))
            roles[i] = COLUMN_ACCOUNT;
        next = heading_names_people(roles[i]) ? i + 1 : next;
    }
    if (roles[1] == COLUMN_UNKNOWN && maximum > 3)
        roles[1] = COLUMN_NAME, next = next > 1 ? next : 2;
    static const enum column_role following[] = {COLUMN_STATUS, COLUMN_GROUP};
    for (size_t i = 0; i < COUNT_OF(following) && next + i + 1 < maximum; i++)
        if (roles[next + i] == COLUMN_UNKNOWN && table_column(table, following[i]) == TABLE_NO_COLUMN)
            roles[next + i] = following[i];
}
